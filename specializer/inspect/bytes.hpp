// Writing binary formats, all of which are little-endian here.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace loopsmith::inspect {

class Bytes : public std::vector<std::uint8_t> {
 public:
  Bytes& number(std::uint64_t value, int width) {
    for (int i = 0; i < width; ++i) push_back(static_cast<std::uint8_t>(value >> (8 * i)));
    return *this;
  }
  Bytes& u8(std::uint64_t value) { return number(value, 1); }
  Bytes& u16(std::uint64_t value) { return number(value, 2); }
  Bytes& u32(std::uint64_t value) { return number(value, 4); }
  Bytes& u64(std::uint64_t value) { return number(value, 8); }

  Bytes& uleb128(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7U) u8(value | 0x80U);
    return u8(value);
  }

  Bytes& append(std::span<const std::uint8_t> more) {
    for (const std::uint8_t byte : more) push_back(byte);
    return *this;
  }

  /// With its terminating zero.
  Bytes& string(std::string_view text) {
    for (const char c : text) u8(static_cast<unsigned char>(c));
    return u8(0);
  }

  /// Pads with zeros.
  Bytes& align(std::size_t boundary) {
    while (size() % boundary != 0) u8(0);
    return *this;
  }
};

}  // namespace loopsmith::inspect
