// What the elementary functions share: the facts of a float type, and steps that need no conversion
// instruction, since old tiers have none for 64-bit integers.
#pragma once

#include <cstdint>
#include <limits>
#include <span>

#include <loopsmith/operations.hpp>

namespace loopsmith::math {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

using Terms = std::span<const double>;

struct Format {
  int fraction_bits;
  int bias;
  Terms exp, log, pow, sin, cos, tanh, atan;
  Terms ln2, half_pi, quarter_pi, pow_scale;

  /// Adding this rounds a smaller number to an integer, which then stands in the low bits of the sum.
  [[nodiscard]] double rounder() const { return 1.5 * static_cast<double>(hidden_bit()); }
  [[nodiscard]] std::uint64_t hidden_bit() const { return std::uint64_t{1} << fraction_bits; }
};

[[nodiscard]] const Format& format_of(Expr x);

/// Whether to take the cheaper form of a function, which f32 has under Precision::fast.
[[nodiscard]] bool is_quick(Expr x);

/// Whether the graph can prove low <= x <= high, NaN aside. That may drop steps but must never change a bit.
[[nodiscard]] bool known_within(Expr x, double low, double high);

/// `number` in the type of `x`.
[[nodiscard]] Expr like(Expr x, double number);

[[nodiscard]] Expr bits_of(Expr x);
[[nodiscard]] Expr from_bits(Expr bits);
/// All bits but the sign cleared.
[[nodiscard]] Expr sign_of(Expr x);
[[nodiscard]] Expr flip_sign(Expr x, Expr sign);

/// As `clamp`, but NaN stays NaN.
[[nodiscard]] Expr limit(Expr x, double low, double high);

[[nodiscard]] Expr polynomial(Expr x, Terms terms);
/// x + x^3 P(x^2).
[[nodiscard]] Expr odd_polynomial(Expr x, Terms terms);

}  // namespace loopsmith::math
