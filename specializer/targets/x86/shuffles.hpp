// Finds instructions for any rearrangement of bytes.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "specializer/targets/x86/selector.hpp"

namespace loopsmith::x86 {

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

/// A register whose bytes are as the first `size` picks of `map` say. If those are not all of it, each 128
/// bits are like the first.
[[nodiscard]] Reg shuffle(Selector& selector, const ByteMap& map, int size);

/// The same rearrangement in each 128 bits, or in the whole of an MMX register.
using LaneMap = std::array<Pick, 16>;

/// Always succeeds, unless `most` instructions are given as a limit.
[[nodiscard]] std::optional<Reg> shuffle_within_lanes(Selector& selector, const LaneMap& map,
                                                      std::optional<int> most = {});

}  // namespace loopsmith::x86
