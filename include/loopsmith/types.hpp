// The types of kernel values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

#include <loopsmith/export.h>

namespace loopsmith {

/// An IEEE binary16 number. It is a storage type: cast it to float to compute.
struct Half {
  std::uint16_t bits;
};

/// Stands for a lane type that is known only at run time, as in `In<Any>`.
struct Any;

enum class Lane : std::uint8_t { boolean, u8, i8, u16, i16, u32, i32, u64, i64, f16, f32, f64 };

LOOPSMITH_LOCAL inline constexpr int lane_count = 12;
LOOPSMITH_LOCAL inline constexpr int max_channels = 64;

[[nodiscard]] constexpr bool is_integer(Lane lane) { return lane >= Lane::u8 && lane <= Lane::i64; }
[[nodiscard]] constexpr bool is_float(Lane lane) { return lane == Lane::f32 || lane == Lane::f64; }
[[nodiscard]] constexpr bool is_signed(Lane lane) {
  return is_integer(lane) && static_cast<int>(lane) % 2 == 0;
}

/// Size in bytes.
[[nodiscard]] constexpr int size_of(Lane lane) {
  if (lane == Lane::boolean) return 1;
  if (is_integer(lane)) return 1 << ((static_cast<int>(lane) - 1) / 2);
  return 2 << (static_cast<int>(lane) - static_cast<int>(Lane::f16));
}

/// The integer lane of `size` bytes.
[[nodiscard]] constexpr Lane integer_lane(int size, bool with_sign) {
  const int rank = size == 8 ? 3 : size / 2;
  return static_cast<Lane>(1 + 2 * rank + (with_sign ? 1 : 0));
}

/// C++ types that a lane can hold.
template <class T>
concept LaneType = (std::is_integral_v<T> && sizeof(T) <= 8) || std::is_same_v<T, float> ||
                   std::is_same_v<T, double> || std::is_same_v<T, Half>;

template <LaneType T>
LOOPSMITH_LOCAL inline constexpr Lane lane_of =
    std::is_same_v<T, bool>     ? Lane::boolean
    : std::is_same_v<T, Half>   ? Lane::f16
    : std::is_same_v<T, float>  ? Lane::f32
    : std::is_same_v<T, double> ? Lane::f64
                                : integer_lane(sizeof(T), std::is_signed_v<T>);

/// One to 64 channels of one lane type.
struct Type {
  Lane lane = Lane::u8;
  std::uint8_t channels = 1;

  constexpr Type() = default;
  constexpr Type(Lane lane_type, int channel_count = 1)
      : lane(lane_type),
        channels(static_cast<std::uint8_t>(channel_count < 0     ? 0
                                           : channel_count > 255 ? 255
                                                                 : channel_count)) {}

  /// Size in bytes of one element.
  [[nodiscard]] constexpr int size() const { return size_of(lane) * channels; }
  [[nodiscard]] constexpr Type with(Lane other) const { return {other, channels}; }
  friend constexpr bool operator==(Type, Type) = default;
};

/// "f32", or "u8x4" with several channels.
[[nodiscard]] LOOPSMITH_API std::string name_of(Type type);

}  // namespace loopsmith
