// What the elementary functions share: the facts of a float type, and steps that need no conversion
// instruction, since old tiers have none for 64-bit integers.
#pragma once

#include <cmath>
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
  // The polynomials and constants of coefficients.hpp.
  Terms exp, exp2, expm1, log, pow, cbrt, sin, cos, tan, asin, atan, sinh, tanh, erf, erfc;
  Terms ln2, log10_2, half_pi, quarter_pi, pow_scale;

  /// Adding this rounds a smaller number to an integer, which then stands in the low bits of the sum.
  [[nodiscard]] double rounder() const { return 1.5 * static_cast<double>(hidden_bit()); }
  [[nodiscard]] std::uint64_t hidden_bit() const { return std::uint64_t{1} << fraction_bits; }
  [[nodiscard]] double least_normal() const { return std::ldexp(1.0, 1 - bias); }
  /// Past 2 to this power, up or down, every result has overflowed or vanished.
  [[nodiscard]] double reach() const { return bias + fraction_bits + 4; }
};

[[nodiscard]] const Format& format_of(Expr x);

/// Whether to take the cheaper form of a function, which f32 has under Precision::fast.
[[nodiscard]] bool is_quick(Expr x);

/// Whether the graph can prove low <= x <= high, NaN aside. That may drop steps but must never change a bit.
[[nodiscard]] bool known_within(Expr x, double low, double high);

/// Whether the target has one instruction for `op` on the lanes of `x`.
[[nodiscard]] bool is_native(Op op, Expr x);

/// `number` in the type of `x`.
[[nodiscard]] Expr like(Expr x, double number);

[[nodiscard]] Expr bits_of(Expr x);
[[nodiscard]] Expr from_bits(Expr bits);
/// All bits but the sign cleared.
[[nodiscard]] Expr sign_of(Expr x);
[[nodiscard]] Expr flip_sign(Expr x, Expr sign);

/// x rounded to 1/`parts` of its significant bits, so that the product of that many such numbers is exact.
[[nodiscard]] Expr head_of(Expr x, int parts = 2);

/// An unevaluated sum, more precise than one float.
struct Pair {
  Expr head;
  Expr tail;
};

/// As `clamp`, but NaN stays NaN.
[[nodiscard]] Expr limit(Expr x, double low, double high);

[[nodiscard]] Expr polynomial(Expr x, Terms terms);
/// x + x^3 P(x^2).
[[nodiscard]] Expr odd_polynomial(Expr x, Terms terms);

}  // namespace loopsmith::math
