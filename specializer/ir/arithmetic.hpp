// The scalar helpers that the meanings in the operation table are written with. None traps or is undefined.
#pragma once

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include <loopsmith/value.hpp>

namespace loopsmith::ir::arithmetic {

template <class T>
inline constexpr int width = 8 * sizeof(T);
template <class T>
inline constexpr T highest = std::numeric_limits<T>::max();
template <class T>
inline constexpr T lowest = std::numeric_limits<T>::lowest();

template <class T>
constexpr auto to_unsigned(T a) {
  return static_cast<std::make_unsigned_t<T>>(a);
}

/// `a` in a type whose arithmetic cannot overflow: unsigned, and too wide to be promoted to int.
template <class T>
constexpr auto modular(T a) {
  if constexpr (std::is_floating_point_v<T>) {
    return a;
  } else {
    return static_cast<std::common_type_t<unsigned, std::make_unsigned_t<T>>>(to_unsigned(a));
  }
}

template <class T>
constexpr auto widened(T a) {
  return static_cast<detail::CxxType<integer_lane(2 * sizeof(T), std::is_signed_v<T>)>>(a);
}

template <class T>
constexpr T negated(T a) {
  if constexpr (std::is_floating_point_v<T>) return -a;
  return T(0 - modular(a));
}

template <class T>
T magnitude(T a) {
  if constexpr (std::is_floating_point_v<T>) return std::abs(a);
  if constexpr (std::is_signed_v<T>) return a < 0 ? negated(a) : a;
  return a;
}

template <class T>
constexpr T quotient(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    if (b == 0) return 0;
    if (std::is_signed_v<T> && b == T(-1)) return negated(a);
  }
  return T(a / b);
}

template <class T>
constexpr T shifted_left(T a, T count) {
  return to_unsigned(count) < width<T> ? T(modular(a) << count) : T(0);
}

template <class T>
constexpr T shifted_right(T a, T count) {
  if (to_unsigned(count) < width<T>) return T(a >> count);
  return std::is_signed_v<T> ? T(a >> (width<T> - 1)) : T(0);
}

/// a * 2^exponent, for an exponent that has no fraction. An infinite one decides even if `a` is NaN.
template <class T>
T times_power_of_two(T a, T exponent) {
  if (std::isinf(exponent) && std::isnan(a)) return std::max<T>(exponent, 0);
  return std::isnan(exponent) ? exponent
                              : std::ldexp(a, static_cast<int>(std::clamp<T>(exponent, -4096, 4096)));
}

template <class T>
constexpr T byte_swapped(T a) {
  decltype(modular(a)) result = 0;
  for (int bit = 0; bit < width<T>; bit += 8) result = result << 8U | (modular(a) >> bit & 0xFFU);
  return T(result);
}

/// Of two integers. A baseline build may have a vector minimum of signed words, but none of unsigned ones.
template <class T>
constexpr T least_of(T a, T b) {
  if constexpr (std::is_same_v<T, std::uint16_t>)
    return T(std::min(std::int16_t(a ^ 0x8000), std::int16_t(b ^ 0x8000)) ^ 0x8000);
  return a < b ? a : b;
}

template <class T>
constexpr T saturating_sum(T a, T b) {
  const T sum = T(modular(a) + modular(b));
  if constexpr (std::is_signed_v<T>) {
    return T((a ^ sum) & (b ^ sum)) < 0 ? (a < 0 ? lowest<T> : highest<T>) : sum;
  }
  return T(a + least_of(b, T(~a)));
}

template <class T>
constexpr T saturating_difference(T a, T b) {
  const T difference = T(modular(a) - modular(b));
  if constexpr (std::is_signed_v<T>) {
    return T((a ^ b) & (a ^ difference)) < 0 ? (a < 0 ? lowest<T> : highest<T>) : difference;
  }
  return a > b ? difference : T(0);
}

template <class T>
constexpr T high_product(T a, T b) {
  if constexpr (sizeof(T) < 8) {
    return T(widened(a) * b >> width<T>);
  } else {
    const auto low = [](std::uint64_t x) { return x & 0xFFFF'FFFFU; };
    const std::uint64_t x = modular(a);
    const std::uint64_t y = modular(b);
    const std::uint64_t first = (x >> 32U) * low(y) + (low(x) * low(y) >> 32U);
    const std::uint64_t second = low(x) * (y >> 32U) + low(first);
    const std::uint64_t high = (x >> 32U) * (y >> 32U) + (first >> 32U) + (second >> 32U);
    return T(high - (std::cmp_less(a, 0) ? y : 0) - (std::cmp_less(b, 0) ? x : 0));
  }
}

template <class T>
T nearest_even(T a) {
  if constexpr (FLT_EVAL_METHOD != 0) return std::rint(a);
  // From this size on every number is whole, so adding it rounds the fraction away. Unlike rint, this
  // vectorizes.
  constexpr T whole = 1 / std::numeric_limits<T>::epsilon();
  const T offset = std::abs(a) < whole ? whole : 0;
  return std::copysign(std::abs(a) + offset - offset, a);
}

template <class Integer, class T>
Integer whole_or_lowest(T a) {
  constexpr auto lowest = static_cast<T>(std::numeric_limits<Integer>::lowest());
  return static_cast<Integer>(std::abs(a) < -lowest ? a : lowest);
}

template <class T>
constexpr auto joined(T low, T high) {
  return static_cast<decltype(widened(low))>(widened(high) << width<T> | low);
}

/// The signed halves of `a` times those of `b`, added.
constexpr std::int32_t word_products(std::uint32_t a, std::uint32_t b) {
  const int low = static_cast<std::int16_t>(a) * static_cast<std::int16_t>(b);
  const int high = static_cast<std::int16_t>(a >> 16U) * static_cast<std::int16_t>(b >> 16U);
  return static_cast<std::int32_t>(modular(low) + modular(high));
}

/// The unsigned halves of `a` times the signed halves of `b`, added with saturation.
constexpr std::int16_t byte_products(std::uint16_t a, std::uint16_t b) {
  const int sum = (a & 0xFF) * static_cast<std::int8_t>(b) + (a >> 8) * static_cast<std::int8_t>(b >> 8);
  return static_cast<std::int16_t>(std::clamp<int>(sum, lowest<std::int16_t>, highest<std::int16_t>));
}

inline float from_half(Half half) {
  const std::uint32_t rest = half.bits & 0x7FFFU;
  const float size = rest >= 0x7C00U  ? std::bit_cast<float>(rest << 13U | 0x7F80'0000U)
                     : rest < 0x0400U ? static_cast<float>(rest) * 0x1p-24F
                                      : std::bit_cast<float>((rest << 13U) + (112U << 23U));
  return (half.bits & 0x8000U) != 0 ? -size : size;
}

inline Half to_half(float value) {
  const float size = std::abs(value);
  const auto bits = std::bit_cast<std::uint32_t>(size);
  std::uint32_t rest = (bits - (112U << 23U) + 0xFFFU + (bits >> 13U & 1U)) >> 13U;
  if (size < 0x1p-14F) rest = static_cast<std::uint32_t>(nearest_even(size * 0x1p24F));
  if (size >= 0x1p16F) rest = 0x7C00U;
  if (std::isnan(size)) rest = 0x7E00U;
  return {static_cast<std::uint16_t>(rest | (std::signbit(value) ? 0x8000U : 0U))};
}

/// The meaning of `cast`, and of `saturate` if `saturating`.
template <class To, bool saturating, class From>
To converted(From a) {
  if constexpr (std::is_same_v<To, From>) {
    return a;
  } else if constexpr (std::is_same_v<From, Half>) {
    return converted<To, saturating>(from_half(a));
  } else if constexpr (std::is_same_v<To, Half>) {
    return to_half(static_cast<float>(a));
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    if (std::isnan(a)) return 0;
    return a <= From(lowest<To>) ? lowest<To> : a >= From(highest<To>) ? highest<To> : static_cast<To>(a);
  } else if constexpr (std::is_integral_v<To> && saturating) {
    constexpr From low = std::in_range<From>(lowest<To>) ? From(lowest<To>) : lowest<From>;
    constexpr From high = std::in_range<From>(highest<To>) ? From(highest<To>) : highest<From>;
    return static_cast<To>(least_of(a > low ? a : low, high));
  } else {
    return static_cast<To>(a);
  }
}

/// (a * b + 2^(width - 2)) >> (width - 1), from the two halves of the product, which compilers vectorize.
template <class T>
T rounded_product(T a, T b) {
  const auto low = to_unsigned(T(modular(a) * modular(b)));
  return T(2 * modular(high_product(a, b)) + (((low >> (width<T> - 2)) + 1U) >> 1U));
}

}  // namespace loopsmith::ir::arithmetic
