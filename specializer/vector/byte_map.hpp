// A rearrangement of bytes from any number of registers into one.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "specializer/vector/loop.hpp"

namespace loopsmith::vector {

/// Where one byte of a result comes from.
class Pick {
 public:
  constexpr Pick() = default;
  constexpr Pick(Reg reg, int byte) : bits_(reg << 6U | static_cast<unsigned>(byte)) {}

  static constexpr Pick any() { return {}; }
  static constexpr Pick zero() { return {no_reg, 0}; }

  [[nodiscard]] constexpr bool is_byte() const { return reg() != no_reg; }
  [[nodiscard]] constexpr Reg reg() const { return bits_ >> 6U; }
  [[nodiscard]] constexpr int byte() const { return static_cast<int>(bits_ & 63U); }
  friend constexpr bool operator==(Pick, Pick) = default;

  /// Takes on `other` as well, unless the two disagree.
  constexpr bool merge(Pick other) {
    if (*this == any()) *this = other;
    return other == any() || *this == other;
  }

 private:
  std::uint32_t bits_ = ~0U;
};

using ByteMap = std::array<Pick, widest_register>;

/// The distinct registers that some picks read, in order of appearance.
class SourceList {
 public:
  SourceList() {}  // NOLINT(modernize-use-equals-default): that would have callers clear `regs_`
  explicit SourceList(std::span<const Pick> picks) {
    for (const Pick pick : picks) {
      if (pick.is_byte()) add(pick.reg());
    }
  }

  /// Gives its position.
  int add(Reg reg) {
    const int at = position(reg);
    if (at == count_) regs_[count_++] = reg;
    return at;
  }

  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] Reg operator[](int i) const { return regs_[i]; }
  [[nodiscard]] int position(Reg reg) const {
    int i = 0;
    while (i < count_ && regs_[i] != reg) ++i;
    return i;
  }

 private:
  std::array<Reg, widest_register> regs_;
  int count_ = 0;
};

}  // namespace loopsmith::vector
