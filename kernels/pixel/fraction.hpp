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
inline Expr distance(Expr a, Expr b) { return is_real(a) ? abs(a - b) : abs_diff(a, b); }

/// 1 - a.
inline Fraction operator~(Fraction a) { return {is_real(a.value) ? 1 - a.value : 255 - a.value}; }
inline Fraction operator+(Fraction a, Fraction b) { return {saturating_sum(a.value, b.value)}; }
/// Stops at 0.
inline Fraction operator-(Fraction a, Fraction b) {
  return {is_real(a.value) ? max(a.value - b.value, 0) : sub_sat(a.value, b.value)};
}
inline Fraction distance(Fraction a, Fraction b) { return {distance(a.value, b.value)}; }
inline Fraction lesser(Fraction a, Fraction b) { return {min(a.value, b.value)}; }
inline Fraction greater(Fraction a, Fraction b) { return {max(a.value, b.value)}; }

inline Product operator*(Fraction a, Fraction b) { return {a.value, b.value}; }
inline Products operator+(Products a, Products b) { return {saturating_sum(a.value, b.value)}; }
inline Products distance(Products a, Products b) { return {distance(a.value, b.value)}; }

inline Fraction rounded(Product a) {
  return {is_real(a.left) ? a.left * a.right : mul_norm(a.left, a.right)};
}
inline Fraction rounded(Products a) {
  return {is_real(a.value) ? a.value : cast<std::uint8_t>((min(a.value, 255 * 255) + 127) / 255)};
}

/// `a` is a whole number of steps, so rounding `b` alone rounds the sum.
inline Fraction operator+(Fraction a, Product b) { return a + rounded(b); }

}  // namespace loopsmith::pixel::detail
