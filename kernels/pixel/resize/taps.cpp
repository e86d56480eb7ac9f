#include "kernels/pixel/resize/taps.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/pixel/filter.hpp"

namespace loopsmith::pixel::detail {
namespace {

/// A weight below this is a zero of the filter that rounding has missed, and need not take a tap.
constexpr double negligible = 1e-9;

/// The normalized weights around one centre, without zeros at either end.
struct Window {
  std::int64_t first = 0;
  std::vector<double> weights;

  Window(const Profile& profile, double centre) {
    const double radius = profile.radius;
    first = static_cast<std::int64_t>(std::floor(centre - 0.5 - radius)) + 1;
    for (std::int64_t i = first; static_cast<double>(i) + 0.5 < centre + radius; ++i) {
      const double weight = profile.weight(static_cast<double>(i) + 0.5 - centre);
      if (weights.empty() && std::abs(weight) < negligible) {
        ++first;
      } else {
        weights.push_back(weight);
      }
    }
    while (std::abs(weights.back()) < negligible) weights.pop_back();
    const double total = std::reduce(weights.begin(), weights.end());
    for (double& weight : weights) weight /= total;
  }
};

/// The outputs after which the windows repeat, further along; all of them if they do not.
std::int64_t period_of(const Axis& axis) {
  // Chroma grids make quarters.
  const double extent = std::abs(axis.extent) * 4;
  const double divisor = axis.divisor * 4;
  if (extent != std::floor(extent) || divisor != std::floor(divisor) || extent < 1 || extent > 0x1p40)
    return axis.outputs;
  const auto whole = static_cast<std::int64_t>(divisor);
  return std::min(axis.outputs, whole / std::gcd(static_cast<std::int64_t>(extent), whole));
}

Profile profile_for(const Axis& axis, Filter filter) {
  const double scale = std::abs(axis.extent / axis.divisor);
  const bool in_step = scale == 1 && axis.centre(0) - std::floor(axis.centre(0)) == 0.5;
  if (filter == Filter::nearest || in_step) return {};
  // A filter that is much wider than the image gives its mean either way.
  const double width = width_of(filter, std::min(scale, 4 * static_cast<double>(axis.inputs)));
  return {radius_of(filter, width),
          [=](double distance) { return real::weight_of(filter, distance, width); }};
}

}  // namespace

std::int64_t folded(std::int64_t index, std::int64_t size, Edge edge) {
  if (index >= 0 && index < size) return index;
  if (edge == Edge::pad) return std::clamp<std::int64_t>(index, 0, size - 1);
  const std::int64_t wrapped = (index % (2 * size) + 2 * size) % (2 * size);
  return std::min(wrapped, 2 * size - 1 - wrapped);
}

Taps::Taps(const Axis& axis, Filter filter, Edge edge) : Taps(axis, profile_for(axis, filter), edge) {}

Taps::Taps(const Axis& axis, const Profile& profile, Edge edge) : inputs(axis.inputs), first(axis.outputs) {
  const double margin = profile.radius + 1;
  const auto centre = [&](std::int64_t i) {
    return std::clamp(axis.centre(i), -margin, static_cast<double>(inputs) + margin);
  };
  if (!profile.weight) {
    for (std::int64_t i = 0; i < axis.outputs; ++i)
      first[i] =
          static_cast<std::int32_t>(folded(static_cast<std::int64_t>(std::floor(centre(i))), inputs, edge));
    weights.assign(first.size(), 1);
    return;
  }

  const bool inside =
      centre(0) == axis.centre(0) && centre(axis.outputs - 1) == axis.centre(axis.outputs - 1);
  const std::int64_t period = inside ? period_of(axis) : axis.outputs;
  std::vector<Window> windows;
  windows.reserve(period);
  for (std::int64_t i = 0; i < period; ++i) {
    count = std::max(count, windows.emplace_back(profile, centre(i)).weights.size());
  }
  count = std::min<std::int64_t>(count, inputs);
  weights.resize(first.size() * count);
  const std::int64_t advance = period < axis.outputs ? std::llround(axis.centre(period) - axis.centre(0)) : 0;
  std::vector<double> sums(count);
  for (std::int64_t i = 0; i < axis.outputs; ++i) {
    const Window& window = windows[i % period];
    const std::int64_t start = window.first + i / period * advance;
    const std::int64_t length = std::ssize(window.weights);
    float* row = &weights[i * count];
    if (start >= 0 && start + static_cast<std::int64_t>(count) <= inputs && length <= std::ssize(sums)) {
      first[i] = static_cast<std::int32_t>(start);
      std::ranges::transform(window.weights, row, [](double weight) { return static_cast<float>(weight); });
      continue;
    }
    // Folding brings no two inputs further apart.
    std::int64_t lowest = inputs - std::ssize(sums);
    for (std::int64_t k = 0; k < length; ++k) lowest = std::min(lowest, folded(start + k, inputs, edge));
    first[i] = static_cast<std::int32_t>(lowest);
    std::ranges::fill(sums, 0);
    for (std::int64_t k = 0; k < length; ++k)
      sums[folded(start + k, inputs, edge) - lowest] += window.weights[k];
    std::ranges::transform(sums, row, [](double weight) { return static_cast<float>(weight); });
  }
}

Taps Taps::averaging(const Axis& axis) {
  Taps taps(axis, Filter::area, Edge::pad);
  const std::int64_t left = axis.inputs - (axis.outputs - 1) * std::llround(axis.extent / axis.divisor);
  const auto last = taps.weights.end() - static_cast<std::ptrdiff_t>(taps.count);
  std::fill(last, taps.weights.end(), 0.0F);
  std::fill(taps.weights.end() - left, taps.weights.end(), 1.0F / static_cast<float>(left));
  return taps;
}

bool Taps::is_identity() const {
  if (count != 1 || std::ssize(first) != inputs) return false;
  return std::ranges::all_of(first,
                             [this](const std::int32_t& index) { return index == &index - first.data(); });
}

int Taps::fraction_bits(double gain, double largest) const {
  // No filter has a weight above 1.3, or weights whose magnitudes add up to more than 1.6. Short filters keep
  // to such bounds, so that a change of scale needs no other code.
  double heaviest = 1.3;
  if (count > 8) heaviest = std::max(std::ranges::max(weights), 1.0F / 64);
  const double most = std::min(32766 / (heaviest * gain), 0x1p31 / (1.9 * largest * gain));
  return std::ilogb(most);
}

std::vector<std::int16_t> Taps::rounded(std::int32_t total) const {
  std::vector<std::int16_t> integers(weights.size());
  for (std::size_t start = 0; start < weights.size(); start += count) {
    // Rounding the running sum carries each error on to the next weight. The bias keeps it positive.
    constexpr std::int32_t bias = 1 << 24;
    double sum = bias + 0.5;
    std::int32_t before = bias;
    for (std::size_t i = start; i < start + count; ++i) {
      sum += static_cast<double>(weights[i]) * total;
      const auto after = i + 1 == start + count ? bias + total : static_cast<std::int32_t>(sum);
      integers[i] = static_cast<std::int16_t>(after - before);
      before = after;
    }
  }
  return integers;
}

}  // namespace loopsmith::pixel::detail
