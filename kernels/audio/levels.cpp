// Gain and mixing.
#include <loopsmith/audio.hpp>

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "kernels/audio/checks.hpp"
#include "kernels/audio/series.hpp"
#include "kernels/audio/weighted_sum.hpp"

namespace loopsmith::audio::detail {
namespace {

/// Each output is a sum of its own, and they are interleaved at the end.
template <class T>
Expr by_channels(std::span<const float> matrix, Expr frame) {
  const std::size_t inputs = frame.type().channels;
  const Samples<T> channels{[&](int c) { return Value<T>(frame[c]); }};
  std::vector<Operand> outputs;
  for (; !matrix.empty(); matrix = matrix.subspan(inputs))
    outputs.emplace_back(weighted_sum(matrix.first(inputs), channels));
  return combine(std::span<const Operand>(outputs));
}

/// The same sums of floats with fewer shuffles: term k of all the outputs is one product of whole frames.
/// That needs equally many terms in each.
std::optional<Expr> by_frames(std::span<const float> matrix, Expr frame) {
  const int inputs = frame.type().channels;
  const std::size_t outputs = matrix.size() / inputs;
  std::vector<std::vector<int>> sources(inputs);
  std::vector<std::vector<Operand>> gains(inputs);
  int terms = 0;
  for (std::size_t row = 0; row < outputs; ++row) {
    int k = 0;
    for (int c = 0; c < inputs; ++c) {
      const float gain = matrix[row * inputs + c];
      if (gain == 0) continue;
      sources[k].push_back(c);
      gains[k++].emplace_back(constant(Lane::f32, gain));
    }
    if (k == 0 || (row > 0 && k != terms)) return std::nullopt;
    terms = k;
  }
  return Series(terms).sum(
      [&](int k) { return swizzle(frame, sources[k]) * combine(std::span<const Operand>(gains[k])); }, {});
}

}  // namespace

template <class T>
Function<Out<T>, In<T>> Levels<T>::gain(float factor, const Options& options) {
  static constexpr Kernel kernel{"gain", [](float baked, Out<T> out, In<T> in) {
                                   check_weights<T>("gain", std::array{baked});
                                   if constexpr (std::same_as<T, float>) {
                                     out = in * baked;
                                   } else {
                                     out = mixture(std::array{baked}, {[&](int) -> Value<T> { return in; }});
                                   }
                                 }};
  return specialize(options, kernel, factor);
}

template <class T>
Function<Out<T>, In<T>, Uniform<float>, Uniform<float>> Levels<T>::ramp(const Options& options) {
  static constexpr Kernel kernel{"ramp", [](Out<T> out, In<T> in, Uniform<float> start, Uniform<float> step) {
                                   const Value<float> scaled =
                                       cast<float>(in) * (index<float>() * step + start);
                                   out = cast<T>(std::same_as<T, float> ? scaled : round(scaled));
                                 }};
  return specialize(options, kernel);
}

template <class T>
Function<Out<T>, In<T>, In<T>> Levels<T>::mix(float gain_a, float gain_b, const Options& options) {
  static constexpr Kernel kernel{"mix", [](float first, float second, Out<T> out, In<T> a, In<T> b) {
                                   check_weights<T>("mix", std::array{first, second});
                                   if constexpr (std::same_as<T, float>) {
                                     out = a * first + b * second;
                                   } else {
                                     out = mixture(std::array{first, second},
                                                   {[&](int k) -> Value<T> { return k == 0 ? a : b; }});
                                   }
                                 }};
  return specialize(options, kernel, gain_a, gain_b);
}

template <class T>
DynamicFunction Levels<T>::remix(int outputs, int inputs, std::span<const float> gains,
                                 const Options& options) {
  static constexpr Kernel kernel{
      "remix", [](int rows, int columns, std::span<const float> matrix, Builder& builder) {
        check_count("remix", "output channels", rows, max_channels);
        check_count("remix", "input channels", columns, max_channels);
        if (std::ssize(matrix) != rows * columns) {
          throw Error("kernel 'remix': " + std::to_string(rows) + " outputs of " + std::to_string(columns) +
                      " inputs take " + std::to_string(rows * columns) + " gains, not " +
                      std::to_string(matrix.size()));
        }
        check_weights<T>("remix", matrix);
        Out<Any> out = builder.out({lane_of<T>, rows});
        const Expr frame = builder.in({lane_of<T>, columns});
        const std::optional<Expr> whole = std::same_as<T, float> ? by_frames(matrix, frame) : std::nullopt;
        out = whole ? *whole : by_channels<T>(matrix, frame);
      }};
  return specialize(options, kernel, outputs, inputs, gains);
}

template struct Levels<std::int16_t>;
template struct Levels<float>;

}  // namespace loopsmith::audio::detail
