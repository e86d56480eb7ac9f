// Errors here are worst cases over all samples, in steps of the 16-bit result.
#include "kernels/audio/weighted_sum.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "kernels/audio/series.hpp"

namespace loopsmith::audio {
namespace {

using std::int16_t;
using std::int32_t;

constexpr int q15 = 15;
constexpr double full_scale = 1 << q15;

/// 3 is below -80 dB.
double allowed_error() { return target().fast() ? 3 : 1; }

/// The sum of `weights[k] * sample(k)` in T, without its zero weights.
template <class T, class Weight, class Sample>
Value<T> sum_of_products(std::span<const Weight> weights, const Samples<Sample>& sample) {
  std::vector<int32_t> places;
  std::vector<T> factors;
  for (int k = 0; k < std::ssize(weights); ++k) {
    if (weights[k] == 0) continue;
    places.push_back(k);
    factors.push_back(static_cast<T>(weights[k]));
  }
  if (places.empty()) return 0;
  const int count = static_cast<int>(places.size());
  const bool has_gaps = places.back() - places.front() >= count;
  return Value<T>(Series(count).sum([&](int i) -> Expr { return cast<T>(sample(places[i])) * factors[i]; },
                                    [&](const Value<int32_t>& i) -> Expr {
                                      const Value<int32_t> k =
                                          has_gaps ? lookup(places, i) : i + places.front();
                                      return cast<T>(sample(k)) * lookup(factors, i);
                                    }));
}

/// Weights rounded to multiples of 2^-shift.
struct FixedPoint {
  FixedPoint(std::span<const double> reals, int scale) : shift(scale) {
    for (const double real : reals) {
      const double whole = std::round(std::ldexp(real, shift));
      weights.push_back(static_cast<int>(std::clamp(whole, -0x1p20, 0x1p20)));
      residues.push_back(real - std::ldexp(whole, -shift));
      error += std::abs(residues.back()) * full_scale;
      total += std::abs(whole);
      largest = std::max(largest, std::abs(whole));
    }
  }

  /// Q15 if that fits and is within `tolerance`. Otherwise the scale that fits and comes closest.
  static FixedPoint fitted(std::span<const double> reals, double tolerance) {
    FixedPoint fixed(reals, q15);
    while (!fixed.fits()) fixed = FixedPoint(reals, fixed.shift - 1);
    while (fixed.error > tolerance) {
      FixedPoint finer(reals, fixed.shift + 1);
      if (!finer.fits()) break;
      fixed = std::move(finer);
    }
    return fixed;
  }

  /// Whether each weight fits 16 bits, and no sum of products can overflow 32.
  [[nodiscard]] bool fits() const { return largest <= INT16_MAX && total <= UINT16_MAX; }

  /// The sum of products, rounded down to `bits` fractional bits, which must not be more than `shift`.
  [[nodiscard]] Value<int32_t> sum(const Samples<int16_t>& sample, int bits) const {
    return sum_of_products<int32_t>(std::span(weights), sample) >> (shift - bits);
  }

  int shift;
  std::vector<int> weights;
  std::vector<double> residues;  // What the rounding left of each weight.
  double error = 0;
  double total = 0;
  double largest = 0;
};

/// One or two Q15 products, each rounded by itself, never leave 16-bit lanes.
std::optional<Value<int16_t>> narrow_sum(std::span<const double> reals, const Samples<int16_t>& sample,
                                         double tolerance) {
  constexpr int unity = 1 << q15;
  const FixedPoint fixed(reals, q15);
  double error = fixed.error;
  for (const int weight : fixed.weights) {
    if (weight <= -unity || weight > unity) return std::nullopt;
    error += weight % unity == 0 ? 0 : 0.5;
  }
  if (error > tolerance) return std::nullopt;
  Value<int16_t> total = 0;
  for (int k = 0; const int weight : fixed.weights) {
    const Value<int16_t> each = sample(k++);
    total = add_sat(total, weight == unity ? each : mul_round(each, weight));
  }
  return total;
}

/// 16-bit weights and a 32-bit sum. If they are too coarse, a second sum adds what their rounding left.
std::optional<Value<int16_t>> wide_sum(std::span<const double> reals, const Samples<int16_t>& sample,
                                       double tolerance) {
  const auto rounded = [](const Value<int32_t>& sum, int bits) {
    return saturate<int16_t>((sum + (1 << bits >> 1)) >> bits);
  };
  tolerance -= 0.5;  // For that rounding.
  const FixedPoint coarse = FixedPoint::fitted(reals, tolerance);
  int bits = std::min(coarse.shift, q15);
  if (bits < 0) return std::nullopt;
  if (coarse.error <= tolerance) return rounded(coarse.sum(sample, bits), bits);

  // One bit fewer leaves room to add the two. Each is rounded down to that many.
  --bits;
  tolerance -= std::ldexp(2.0, -bits);
  if (tolerance <= 0) return std::nullopt;
  const FixedPoint fine = FixedPoint::fitted(coarse.residues, tolerance);
  if (fine.error > tolerance) return std::nullopt;
  const Value<int32_t> first = coarse.sum(sample, bits);
  return rounded(first + fine.sum(sample, bits), bits);
}

template <class Real>
Value<int16_t> real_sum(std::span<const float> weights, const Samples<int16_t>& sample) {
  return cast<int16_t>(round(sum_of_products<Real>(weights, sample)));
}

}  // namespace

Value<float> weighted_sum(std::span<const float> weights, const Samples<float>& sample) {
  return sum_of_products<float>(weights, sample);
}

Value<int16_t> weighted_sum(std::span<const float> weights, const Samples<int16_t>& sample) {
  const Series series(static_cast<int>(std::ssize(weights) - std::ranges::count(weights, 0.0F)));
  // Integers are quicker only where the compiler sees the weights, and can pair the products.
  if (!series.is_loop()) {
    const std::vector<double> reals(weights.begin(), weights.end());
    if (const auto sum = wide_sum(reals, sample, allowed_error())) return *sum;
  }
  return float_suffices(weights, series.roundings()) ? real_sum<float>(weights, sample)
                                                     : real_sum<double>(weights, sample);
}

bool float_suffices(std::span<const float> weights, int roundings) {
  double largest_sum = 0;
  for (const float weight : weights) largest_sum += std::abs(weight) * full_scale;
  return largest_sum * roundings * 0x1p-24 <= allowed_error() - 0.5;
}

Value<int16_t> mixture(std::span<const float> gains, const Samples<int16_t>& sample) {
  const auto sum = narrow_sum(std::vector<double>(gains.begin(), gains.end()), sample, allowed_error());
  return sum ? *sum : weighted_sum(gains, sample);
}

}  // namespace loopsmith::audio
