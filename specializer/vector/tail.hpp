// The last few elements of a row, without touching a byte beyond them. Where there are masks, the body runs
// under them. Elsewhere, and for bit fields, it runs on copies of the arrays' ends in the stack frame.
#pragma once

#include <cstdint>

#include "specializer/vector/workspace.hpp"

namespace loopsmith::vector {

/// For the bytes that `Workspace::count` elements have.
class Tail {
 public:
  /// Without masks, copies what is left of each input to the frame, and points the workspace at the copies.
  explicit Tail(Workspace& workspace);
  /// Copies the outputs back, or frees the masks.
  void finish();

  /// Masks that were made in code that may not have run cannot be used after it.
  [[nodiscard]] std::size_t known_masks() const { return masks_.size(); }
  void forget_masks(std::size_t first);

  /// Whether the access has to go through load() or store().
  [[nodiscard]] bool is_masked(const Inst& access) const {
    return w_->loop.machine.has_masks() && w_->loop.streams[access.id].advances &&
           !w_->argument_of(w_->loop.streams[access.id]).is_packed();
  }
  /// Makes the mask of such an access ahead of it, while its address holds no registers yet.
  void prepare(const Inst& access);
  void load(Register to, const Inst& inst);
  void store(const Inst& inst, Register from);

 private:
  /// The valid lanes from some offset on are `pitch` for every item, plus `bias`.
  struct Extent {
    int pitch;
    Rate rate;
    int bias;
    friend bool operator==(Extent, Extent) = default;
  };

  /// How an access is masked: in lanes of `unit` bytes, by the mask of `extent` without its lowest bits.
  struct Masking {
    Extent extent;
    int unit;
    int skipped;
  };

  [[nodiscard]] Masking masking_of(const Inst& access) const;
  Register mask_of(const Extent& extent);
  Register mask_of(const Masking& masking);

  Workspace* w_;
  Scratch<std::pair<Extent, Variable>> masks_;
};

}  // namespace loopsmith::vector
