// The constants that follow a function's code.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "specializer/x86/emitter.hpp"
#include "specializer/x86/machine.hpp"

namespace loopsmith::x86 {

/// A constant takes up only as much as its uses need: one period of it if they broadcast.
class Pool {
 public:
  Pool(Emitter& emitter, const Loop& loop)
      : emitter_(&emitter), loop_(&loop), places_(loop.constants.size()) {}

  void load(Register to, std::uint32_t constant);

  /// As a memory operand of `size` bytes, for an instruction that can broadcast `lane_size` if that is not 0.
  [[nodiscard]] Xbyak::Address operand(std::uint32_t constant, int size, int lane_size);

  /// The program's baked tables.
  [[nodiscard]] Xbyak::Address tables();

  /// A register's worth of zeros.
  [[nodiscard]] Xbyak::Address zeros();

  /// Appends the pool, and `data` if `tables` was used.
  void emit(std::span<const std::byte> data);

 private:
  struct Place {
    int offset = 0;
    int size = 0;
  };

  [[nodiscard]] int period_of(std::uint32_t constant) const;
  [[nodiscard]] Xbyak::RegRip place(Place& known, const Bytes& bytes, int size);

  Emitter* emitter_;
  const Loop* loop_;
  std::vector<Place> places_;
  Place zeros_;
  std::vector<std::uint8_t> bytes_;
  int alignment_ = 1;
  Xbyak::Label start_;
  std::optional<Xbyak::Label> tables_;
};

}  // namespace loopsmith::x86
