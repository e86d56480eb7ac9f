// Arithmetic on numbers from 0 to 1, held as floats or as bytes, so that one formula serves both.
//
// On bytes, sums and differences saturate, and products stay exact until `rounded`.
#pragma once

#include <cstdint>

#include <loopsmith/operations.hpp>

namespace loopsmith::pixel::detail {

struct Fraction {
  Expr value;
};

/// A sum of products: a float, or a word in which 255 * 255 stands for 1.
struct Products {
  Expr value;
};

/// Kept as its factors, since rounding a single product has an operation of its own.
struct Product {
  Expr left;
  Expr right;

  operator Products() const {
    if (is_float(left.type().lane)) return {left * right};
    return {cast<std::uint16_t>(left) * cast<std::uint16_t>(right)};
  }
};

inline bool is_real(Expr value) { return is_float(value.type().lane); }

inline Expr saturating_sum(Expr a, Expr b) { return is_real(a) ? a + b : add_sat(a, b); }

/// 1 - a.
inline Fraction operator~(Fraction a) { return {is_real(a.value) ? 1 - a.value : 255 - a.value}; }
inline Fraction operator+(Fraction a, Fraction b) { return {saturating_sum(a.value, b.value)}; }
/// Stops at 0.
inline Fraction operator-(Fraction a, Fraction b) {
  return {is_real(a.value) ? max(a.value - b.value, 0) : sub_sat(a.value, b.value)};
}
inline Fraction distance(Fraction a, Fraction b) {
  return {is_real(a.value) ? abs(a.value - b.value) : abs_diff(a.value, b.value)};
}
inline Fraction lesser(Fraction a, Fraction b) { return {min(a.value, b.value)}; }
inline Fraction greater(Fraction a, Fraction b) { return {max(a.value, b.value)}; }

inline Product operator*(Fraction a, Fraction b) { return {a.value, b.value}; }
inline Products operator+(Products a, Products b) { return {saturating_sum(a.value, b.value)}; }
/// `b` is at most `a`.
inline Products operator-(Products a, Products b) { return {a.value - b.value}; }
inline Products lesser(Products a, Products b) { return {min(a.value, b.value)}; }
inline Products greater(Products a, Products b) { return {max(a.value, b.value)}; }

/// a * 1.
inline Products as_product(Fraction a) {
  return {is_real(a.value) ? a.value : cast<std::uint16_t>(a.value) * 255};
}

/// from * (1 - weight) + to * weight. The words may wrap on the way to it.
inline Products mixed(Fraction from, Fraction to, Fraction weight) {
  const auto wide = [](Fraction a) { return is_real(a.value) ? a.value : cast<std::uint16_t>(a.value); };
  return {as_product(from).value + (wide(to) - wide(from)) * wide(weight)};
}

inline Fraction rounded(Product a) {
  return {is_real(a.left) ? a.left * a.right : mul_norm(a.left, a.right)};
}
/// Dividing by 255 is multiplying by 257 and dropping 16 bits.
inline Fraction rounded(Products a) {
  return {is_real(a.value) ? a.value : saturate<std::uint8_t>(mul_high(add_sat(a.value, 128), 257))};
}

/// `a` is a whole number of steps, so rounding `b` alone rounds the sum.
inline Fraction operator+(Fraction a, Product b) { return a + rounded(b); }

}  // namespace loopsmith::pixel::detail
