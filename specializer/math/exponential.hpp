// The steps of exp and log that other functions are built from.
#pragma once

#include "specializer/math/format.hpp"

namespace loopsmith::math {

/// The integer nearest to a number, as an exponent of two.
class Exponent {
 public:
  enum class Reach : std::uint8_t {
    normal,   ///< 2^-bias is 0 and 2^(bias + 1) infinite.
    wide,     ///< Twice as far.
    bounded,  ///< Known to give a normal number. Ties go as for `wide`, so that knowing it changes no result.
  };

  Exponent(Expr x, Reach reach);

  [[nodiscard]] Expr value() const { return sum_ - offset_; }

  /// 2^(value() + step), for one of `normal` reach.
  [[nodiscard]] Expr power(int step = 0) const;

  /// x * 2^value(), rounded once.
  [[nodiscard]] Expr scale(Expr x) const;

 private:
  const Format* format_;
  Reach reach_;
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
