// Errors here are worst cases over all samples, in steps of the 16-bit result.
#include "kernels/audio/weighted_sum.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

namespace loopsmith::audio {
namespace {

using std::int16_t;
using std::int32_t;
using Samples = std::function<Value<int16_t>(int)>;

constexpr int q15 = 15;
constexpr double full_scale = 1 << q15;

/// 3 is below -80 dB.
double allowed_error() { return target().fast() ? 3 : 1; }

/// The sum of `weights[k] * term(k)` without its zero weights, added as a tree to keep chains short.
template <class T, class Weight, class Term>
Value<T> tree_sum(std::span<const Weight> weights, const Term& term) {
  std::vector<Value<T>> partial;
  std::size_t count = 0;
  const auto merge = [&] {
    partial[partial.size() - 2] += partial.back();
    partial.pop_back();
  };
  for (int k = 0; k < std::ssize(weights); ++k) {
    if (weights[k] == 0) continue;
    const Value<T> product = term(k) * weights[k];
    // Runs of eight are chained, so that their multiplications and additions can be fused.
    if (count++ % 8 == 0) {
      partial.push_back(product);
    } else {
      partial.back() += product;
    }
    for (std::size_t run = 16; count % run == 0; run *= 2) merge();
  }
  while (partial.size() > 1) merge();
  return partial.empty() ? Value<T>(0) : partial[0];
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
  [[nodiscard]] Value<int32_t> sum(const Samples& sample, int bits) const {
    return tree_sum<int32_t>(std::span(weights), [&](int k) { return cast<int32_t>(sample(k)); }) >>
           (shift - bits);
  }

  int shift;
  std::vector<int> weights;
  std::vector<double> residues;  // What the rounding left of each weight.
  double error = 0;
  double total = 0;
  double largest = 0;
};

/// One or two Q15 products, each rounded by itself, never leave 16-bit lanes.
std::optional<Value<int16_t>> narrow_sum(std::span<const double> reals, const Samples& sample,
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
std::optional<Value<int16_t>> wide_sum(std::span<const double> reals, const Samples& sample,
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
Value<int16_t> real_sum(std::span<const float> weights, const Samples& sample) {
  return cast<int16_t>(round(tree_sum<Real>(weights, [&](int k) { return cast<Real>(sample(k)); })));
}

}  // namespace

Value<float> weighted_sum(std::span<const float> weights, const std::function<Value<float>(int)>& sample) {
  return tree_sum<float>(weights, sample);
}

Value<int16_t> weighted_sum(std::span<const float> weights, const Samples& sample) {
  const double tolerance = allowed_error();
  const std::vector<double> reals(weights.begin(), weights.end());
  if (const auto sum = wide_sum(reals, sample, tolerance)) return *sum;

  // No term of the tree is rounded more often than this: once as a product, in its run, and on each level.
  const double roundings = 8 + std::log2(static_cast<double>(weights.size()));
  double largest_sum = 0;
  for (const double real : reals) largest_sum += std::abs(real) * full_scale;
  return largest_sum * roundings * 0x1p-24 <= tolerance - 0.5 ? real_sum<float>(weights, sample)
                                                              : real_sum<double>(weights, sample);
}

Value<int16_t> mixture(std::span<const float> gains, const Samples& sample) {
  const auto sum = narrow_sum(std::vector<double>(gains.begin(), gains.end()), sample, allowed_error());
  return sum ? *sum : weighted_sum(gains, sample);
}

}  // namespace loopsmith::audio
