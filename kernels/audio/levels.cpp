// Gain, mixing and filtering: weighted sums of samples.
#include <loopsmith/audio.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

namespace loopsmith::audio {
namespace {

using std::int16_t;
using std::int32_t;

constexpr int q15 = 15;

void check_weights(const std::string& kernel, std::span<const float> weights) {
  if (!std::ranges::all_of(weights, [](float weight) { return std::isfinite(weight); })) {
    throw Error("kernel '" + kernel + "': a gain or tap is not finite");
  }
}

/// Weights for 16-bit samples, as 16-bit integers over one power of two.
struct FixedPoint {
  /// The finest scale at which a sum of products cannot overflow 32 bits.
  FixedPoint(const std::string& kernel, std::span<const float> reals) : weights(reals.size()) {
    for (; shift >= 0; --shift) {
      const auto scaled = [&](float real) { return std::round(std::ldexp(double{real}, shift)); };
      double total = 0;
      double largest = 0;
      for (const float real : reals) {
        total += std::abs(scaled(real));
        largest = std::max(largest, std::abs(scaled(real)));
      }
      if (largest > INT16_MAX || total > UINT16_MAX) continue;
      std::ranges::transform(reals, weights.begin(),
                             [&](float real) { return static_cast<int>(scaled(real)); });
      return;
    }
    throw Error("kernel '" + kernel + "': its gains or taps are too large for 16-bit samples");
  }

  [[nodiscard]] Value<int32_t> rounded(const Value<int32_t>& products) const {
    return (products + (1 << shift >> 1)) >> shift;
  }

  std::vector<int> weights;
  int shift = q15;
};

/// One 16-bit sample times a gain.
class Scaled {
 public:
  Scaled(const std::string& kernel, const Value<int16_t>& sample, float factor)
      : sample_(sample), fixed_(kernel, std::span(&factor, 1)) {}

  /// Whether the product always fits 16 bits.
  [[nodiscard]] bool is_narrow() const { return fixed_.shift == q15 || is_unity(); }
  [[nodiscard]] Value<int16_t> narrow() const {
    return is_unity() ? sample_ : mul_round(sample_, fixed_.weights[0]);
  }
  [[nodiscard]] Value<int32_t> wide() const {
    return fixed_.rounded(cast<int32_t>(sample_) * fixed_.weights[0]);
  }

 private:
  [[nodiscard]] bool is_unity() const { return fixed_.weights[0] == 1 << fixed_.shift; }

  Value<int16_t> sample_;
  FixedPoint fixed_;
};

/// The sum of `weights[k] * term(k)` without its zero weights, added as a tree to keep chains short.
template <class T, class Weight, class Term>
Value<T> weighted_sum(std::span<const Weight> weights, Term term) {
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

}  // namespace

template <Sample T>
Function<Out<T>, In<T>> gain(float factor, const Options& options) {
  static constexpr Kernel kernel{"gain", [](float baked, Out<T> out, In<T> in) {
                                   check_weights("gain", std::array{baked});
                                   if constexpr (std::same_as<T, float>) {
                                     out = in * baked;
                                   } else {
                                     const Scaled scaled("gain", in, baked);
                                     out = scaled.is_narrow() ? scaled.narrow() : saturate<T>(scaled.wide());
                                   }
                                 }};
  return specialize(options, kernel, factor);
}

template <Sample T>
Function<Out<T>, In<T>, Uniform<float>, Uniform<float>> ramp(const Options& options) {
  static constexpr Kernel kernel{"ramp", [](Out<T> out, In<T> in, Uniform<float> start, Uniform<float> step) {
                                   const Value<float> scaled =
                                       cast<float>(in) * (index<float>() * step + start);
                                   out = cast<T>(std::same_as<T, float> ? scaled : round(scaled));
                                 }};
  return specialize(options, kernel);
}

template <Sample T>
Function<Out<T>, In<T>, In<T>> mix(float gain_a, float gain_b, const Options& options) {
  static constexpr Kernel kernel{"mix", [](float first, float second, Out<T> out, In<T> a, In<T> b) {
                                   check_weights("mix", std::array{first, second});
                                   if constexpr (std::same_as<T, float>) {
                                     out = a * first + b * second;
                                   } else {
                                     const Scaled x("mix", a, first);
                                     const Scaled y("mix", b, second);
                                     out = x.is_narrow() && y.is_narrow() ? add_sat(x.narrow(), y.narrow())
                                                                          : saturate<T>(x.wide() + y.wide());
                                   }
                                 }};
  return specialize(options, kernel, gain_a, gain_b);
}

template <Sample T>
Function<Out<T>, In<T>> fir(std::span<const float> taps, const Options& options) {
  static constexpr Kernel kernel{
      "fir", [](std::span<const float> baked, Out<T> out, In<T> in) {
        if (baked.empty() || baked.size() > limits::margin + 1) {
          throw Error("kernel 'fir': it takes 1 to " + std::to_string(limits::margin + 1) + " taps, not " +
                      std::to_string(baked.size()));
        }
        check_weights("fir", baked);
        in.declare_margins({.left = static_cast<int>(baked.size()) - 1});
        if constexpr (std::same_as<T, float>) {
          out = weighted_sum<float>(baked, [&](int k) { return in.at(-k); });
        } else {
          const FixedPoint fixed("fir", baked);
          const auto delayed = [&](int k) { return cast<int32_t>(in.at(-k)); };
          out = saturate<T>(fixed.rounded(weighted_sum<int32_t>(std::span(fixed.weights), delayed)));
        }
      }};
  return specialize(options, kernel, taps);
}

template Function<Out<int16_t>, In<int16_t>> gain<int16_t>(float, const Options&);
template Function<Out<float>, In<float>> gain<float>(float, const Options&);
template Function<Out<int16_t>, In<int16_t>, Uniform<float>, Uniform<float>> ramp<int16_t>(const Options&);
template Function<Out<float>, In<float>, Uniform<float>, Uniform<float>> ramp<float>(const Options&);
template Function<Out<int16_t>, In<int16_t>, In<int16_t>> mix<int16_t>(float, float, const Options&);
template Function<Out<float>, In<float>, In<float>> mix<float>(float, float, const Options&);
template Function<Out<int16_t>, In<int16_t>> fir<int16_t>(std::span<const float>, const Options&);
template Function<Out<float>, In<float>> fir<float>(std::span<const float>, const Options&);

}  // namespace loopsmith::audio
