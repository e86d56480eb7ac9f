// The constants that follow a function's code.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "specializer/targets/x86/emitter.hpp"
#include "specializer/vector/loop.hpp"

namespace loopsmith::x86 {

/// A constant takes up only as much as its uses need: one period of it if they broadcast.
class Pool {
 public:
  Pool(Emitter& emitter, Allocator& allocator, const Loop& loop)
      : emitter_(&emitter), allocator_(&allocator), loop_(&loop), places_(loop.constants.size()) {}

  /// 32-bit code has no addresses relative to itself, so it works out the pool's into a new variable.
  template <class Create>
  void locate(Create create) {
    if (word_size == 4) locate_in(create());
  }

  void load(Register to, std::uint32_t constant);

  /// As a memory operand of `size` bytes, for an instruction that can broadcast `lane_size` if that is not 0.
  [[nodiscard]] Xbyak::Address operand(std::uint32_t constant, int size, int lane_size);

  /// Sets `to` to the address of the program's baked tables.
  void point_to_tables(const Word& to);

  /// A register's worth of zeros.
  [[nodiscard]] Xbyak::Address zeros();

  /// Appends the pool, and `data` if anything points to it.
  void emit(std::span<const std::byte> data);

 private:
  struct Place {
    int offset = 0;
    int size = 0;
  };

  struct Anchor {
    Xbyak::Label label;
    std::optional<std::size_t>
        origin;  // In 32-bit code, the offset that the distance to it is measured from.
  };

  [[nodiscard]] int period_of(std::uint32_t constant) const;
  /// Gives its offset in the pool.
  [[nodiscard]] int place(Place& known, const Bytes& bytes, int size);
  [[nodiscard]] Xbyak::Address address(const Xbyak::AddressFrame& frame, int offset);
  void locate_in(Variable base);
  void point_to(Anchor& anchor, const Word& to);
  void define(Anchor& anchor);

  Emitter* emitter_;
  Allocator* allocator_;
  const Loop* loop_;
  Scratch<Place> places_;
  Place zeros_;
  Scratch<std::uint8_t> bytes_;
  int alignment_ = 1;
  Anchor start_;
  std::optional<Anchor> tables_;
  Variable base_ = {};
};

}  // namespace loopsmith::x86
