// The last few elements of a row, without touching a byte beyond them. AVX-512 runs the body under masks.
// The other tiers run it on copies of the arrays' ends in the stack frame.
#pragma once

#include <cstdint>

#include "specializer/targets/x86/workspace.hpp"

namespace loopsmith::x86 {

/// Loads and stores of the bytes that `Workspace::count` elements have.
class MaskedAccess {
 public:
  explicit MaskedAccess(Workspace& workspace) : w_(&workspace) {}

  void load(Register to, const Inst& inst);
  void store(const Inst& inst, Register from);

  /// Frees the masks.
  void release() {
    for (const auto& [extent, mask] : masks_) w_->release(mask);
  }

 private:
  /// The valid bytes from some offset on are `pitch` for every 2^shift elements, plus `bias`.
  struct Extent {
    int pitch;
    int shift;
    int bias;
    friend bool operator==(Extent, Extent) = default;
  };

  Xbyak::Opmask mask_for(const Inst& inst);

  Workspace* w_;
  Scratch<std::pair<Extent, Variable>> masks_;
};

/// Copies what is left of each input to the frame, and points the workspace at the copies.
void copy_tail_in(Workspace& w);

/// Copies the outputs back, and points the workspace at the arrays again.
void copy_tail_out(Workspace& w);

}  // namespace loopsmith::x86
