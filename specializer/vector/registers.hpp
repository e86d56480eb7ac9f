// Register files, as any processor has them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace loopsmith::vector {

/// `narrow` is a second file of vector registers, 8 bytes wide. `mask` registers have a bit for each lane.
enum class Bank : std::uint8_t { general, narrow, vector, mask };

inline constexpr std::size_t bank_count = 4;

/// Registers of one bank, a bit each, by hardware number.
using RegisterSet = std::uint32_t;

template <class T>
struct PerBank : std::array<T, bank_count> {
  constexpr T& operator[](Bank bank) { return this->data()[static_cast<std::size_t>(bank)]; }
  constexpr const T& operator[](Bank bank) const { return this->data()[static_cast<std::size_t>(bank)]; }
};

struct alignas(4) Register {
  Bank bank = Bank::general;
  std::uint8_t number = 0;
  std::uint8_t size = 8;  ///< Bytes in use.

  friend constexpr bool operator==(Register, Register) = default;
};

}  // namespace loopsmith::vector
