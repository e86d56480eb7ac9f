// The steps of exp and log that other functions are built from.
#pragma once

#include "specializer/math/format.hpp"

namespace loopsmith::math {

/// The integer nearest to a number, as an exponent of two.
class Exponent {
 public:
  /// A `wide` one may reach twice as far as normal numbers do. Otherwise 2^-bias is 0 and 2^(bias + 1)
  /// infinite.
  Exponent(Expr x, bool wide);

  [[nodiscard]] Expr value() const { return sum_ - offset_; }

  /// 2^(value() + step), for an exponent that is not wide.
  [[nodiscard]] Expr power(int step = 0) const;

  /// x * 2^value(), rounded once.
  [[nodiscard]] Expr scale(Expr x) const;

 private:
  const Format* format_;
  bool wide_;
  double offset_;
  Expr sum_;  // Has the biased exponent in its low bits.
};

/// e^r for |r| <= ln 2 / 2.
[[nodiscard]] Expr exp_near_zero(Expr r);

/// 2^(x * scale) in f32, to the bound of Precision::fast.
[[nodiscard]] Expr quick_exp2(Expr x, double scale);

/// A positive finite number as (1 + fraction) * 2^exponent, with 1 + fraction between sqrt(1/2) and sqrt(2).
struct Decomposed {
  Expr fraction;
  Expr exponent;
};

[[nodiscard]] Decomposed decompose(Expr x);

/// ln x of a positive finite f32, to a few units in the last place.
[[nodiscard]] Expr quick_log(Expr x);

}  // namespace loopsmith::math
