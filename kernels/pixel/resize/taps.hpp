// The weights of a filter along one axis.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include <loopsmith/pixel/source.hpp>

namespace loopsmith::pixel::detail {

/// Output i has its centre at origin + (i + phase) * extent / divisor, where input j spans j to j + 1. The
/// ratio is kept as two numbers, so that a centre which lies on a border is found exactly there.
struct Axis {
  std::int64_t inputs = 0;
  std::int64_t outputs = 0;
  double origin = 0;
  double phase = 0.5;
  double extent = 1;  ///< Negative for a mirror image.
  double divisor = 1;

  [[nodiscard]] double centre(std::int64_t i) const {
    return origin + (static_cast<double>(i) + phase) * extent / divisor;
  }
};

/// A filter's weight, before normalizing, at distances of less than the radius. Without one, it picks the
/// nearest input.
struct Profile {
  double radius = 0;
  std::function<double(double)> weight = {};
};

/// The index inside an array that stands for any index. `edge` is Edge::pad or reflect.
[[nodiscard]] std::int64_t folded(std::int64_t index, std::int64_t size, Edge edge);

/// Output i is the sum of inputs first[i] onwards times its weights, which add up to 1. Every window lies
/// inside the inputs: weights beyond an edge are folded onto the inputs that stand for them.
struct Taps {
  Taps(const Axis& axis, Filter filter, Edge edge);
  Taps(const Axis& axis, const Profile& profile, Edge edge);

  /// For a whole ratio: the mean of each output's inputs, of which the last may have fewer.
  [[nodiscard]] static Taps averaging(const Axis& axis);

  /// Whether each output is the input with the same index.
  [[nodiscard]] bool is_identity() const;

  /// The most bits of fraction with which every weight times `gain` fits 16 bits, and no sum of them times
  /// inputs up to `largest` comes near overflowing 32.
  [[nodiscard]] int fraction_bits(double gain, double largest) const;

  /// Integer weights. Those of each output add up to exactly `total`, so that flat areas stay flat.
  [[nodiscard]] std::vector<std::int16_t> rounded(std::int32_t total) const;

  std::int64_t inputs;
  std::size_t count = 1;
  std::vector<std::int32_t> first;
  std::vector<float> weights;
};

}  // namespace loopsmith::pixel::detail
