#include "tests/video/reference.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "tests/pixel/filters.hpp"
#include "tests/video/colorimetry.hpp"

namespace loopsmith::test {
namespace {

using px::Alpha;
using px::Filter;

struct Scale {
  double zero;
  double span;
};

Scale scale_of(const px::Format& format, int channel) {
  if (format.number == px::Number::floating) return {0, 1};
  const bool fixed = format.number == px::Number::fixed;
  const double unit = fixed ? 64 : std::ldexp(1, field_of(format, channel).bits - 8);
  const double top = fixed ? 255 * 64 : 256 * unit - 1;
  const bool limited = format.is_yuv() && channel != alpha && format.range == px::YuvRange::limited;
  if (is_chroma(format, channel)) return {128 * unit, limited ? 224 * unit : top};
  return limited ? Scale{16 * unit, 219 * unit} : Scale{0, top};
}

/// Where the samples of a channel are along an axis, in pixels.
struct Grid {
  int count;
  double step;
  double first;
  bool stated;
};

Grid grid_of(const px::ImageShape& shape, int channel, int axis) {
  const px::Format& f = shape.format;
  const int shift = !is_chroma(f, channel) ? 0 : axis == 0 ? f.subsampling.x_shift : f.subsampling.y_shift;
  const double step = 1 << shift;
  // As a fraction of the way from the first pixel to the last, in the order of px::Siting.
  constexpr double places[2][7] = {{0.5, 0, 0.5, 0, 0.5, 0, 0.5}, {0.5, 0.5, 0.5, 0, 0, 1, 1}};
  return {static_cast<int>(-(-(axis == 0 ? shape.width : shape.height) >> shift)), step,
          0.5 + (step - 1) * places[axis][static_cast<int>(f.siting)],
          f.is_subsampled() && f.siting != px::Siting::unstated};
}

using Weights = std::vector<std::pair<int, double>>;

/// `stretch` is the origin and extent of the region, unless the size stays.
Weights weights_for(int index, const Grid& from, const Grid& to, double pixels, Filter filter,
                    std::optional<std::array<double, 2>> stretch) {
  if (!stretch) {
    if (from.step == to.step && !(from.stated && to.stated)) return {{index, 1}};
    if (from.step > to.step && !from.stated) return {{static_cast<int>(index * to.step / from.step), 1}};
    if (from.step < to.step && !to.stated) {
      const auto ratio = static_cast<int>(to.step / from.step);
      Weights all;
      for (int i = index * ratio; i < std::min((index + 1) * ratio, from.count); ++i) all.emplace_back(i, 1);
      return all;
    }
  }
  const auto [origin, extent] = stretch.value_or(std::array{0.0, pixels});
  const double centre = (origin + (to.first + index * to.step) * extent / pixels - from.first) / from.step;
  const double scale = extent / pixels * to.step / from.step;
  const auto mirrored = [&](int i) {
    const int wrapped = (i % (2 * from.count) + 2 * from.count) % (2 * from.count);
    return wrapped < from.count ? wrapped : 2 * from.count - 1 - wrapped;
  };
  if (filter == Filter::nearest || (scale == 1 && centre == std::floor(centre)))
    return {{mirrored(static_cast<int>(std::floor(centre + 0.5 + 1e-9))), 1}};
  Weights all;
  const double reach = 3 * std::max(scale, 1.0) + 1;
  for (auto i = static_cast<int>(centre - reach); i < centre + reach; ++i) {
    if (const double weight = filter_weight(filter, i - centre, scale); weight != 0)
      all.emplace_back(mirrored(i), weight);
  }
  return all;
}

/// The same channels at the size of `goal`, and with its chroma grid if they are YUV.
Exact resampled(const Exact& image, const px::ImageShape& goal, Filter filter,
                std::optional<px::Region> region) {
  Exact result{{goal.width, goal.height, image.shape.format}, {}};
  const bool has_chroma = image.shape.format.is_yuv() && !image.channels[blue].empty();
  result.shape.format.subsampling = has_chroma ? goal.format.subsampling : px::Subsampling{};
  result.shape.format.siting = goal.format.siting;
  for (int channel = 0; channel < 4; ++channel) {
    std::vector<double> values = image.channels[channel];
    // Each round filters the rows and turns them into columns.
    for (int axis = 0; axis < 2 && !values.empty(); ++axis) {
      const Grid from = grid_of(image.shape, channel, axis);
      const Grid to = grid_of(result.shape, channel, axis);
      const std::size_t lines = values.size() / from.count;
      std::optional<std::array<double, 2>> stretch;
      if (region)
        stretch = axis == 0 ? std::array{region->x, region->width} : std::array{region->y, region->height};
      std::vector<double> next(lines * to.count);
      for (int i = 0; i < to.count; ++i) {
        const Weights weights = weights_for(
            i, from, to, static_cast<double>(axis == 0 ? goal.width : goal.height), filter, stretch);
        double total = 0;
        for (const auto& [index, weight] : weights) total += weight;
        for (std::size_t line = 0; line < lines; ++line) {
          for (const auto& [index, weight] : weights)
            next[i * lines + line] += values[line * from.count + index] * weight / total;
        }
      }
      values = std::move(next);
    }
    result.channels[channel] = std::move(values);
  }
  return result;
}

Exact at_every_pixel(const Exact& image, Filter filter) {
  return resampled(image, {image.shape.width, image.shape.height, {}}, filter, {});
}

/// Kr, Kg and Kb.
Rgb luma_weights(px::YuvMatrix matrix) {
  constexpr double known[5][2] = {
      {0.299, 0.114}, {0.2126, 0.0722}, {0.2627, 0.0593}, {0.3, 0.11}, {0.212, 0.087}};
  const auto [kr, kb] = known[static_cast<int>(matrix)];
  return {kr, 1 - kr - kb, kb};
}

/// Converts an image that is not subsampled. `change(colour, alpha)` acts on straight RGB.
template <class Change>
Exact recoloured(const Exact& image, px::Format to, const Change& change) {
  const px::Format& from = image.shape.format;
  to.subsampling = {};
  Exact result{{image.shape.width, image.shape.height, to}, {}};
  for (std::int64_t i = 0; i < image.shape.width * image.shape.height; ++i) {
    const auto at = [&](int channel, double missing) {
      return image.channels[channel].empty() ? missing : image.channels[channel][i];
    };
    Rgb c = {at(red, 0), at(green, 0), at(blue, 0)};
    double a = at(alpha, 1);
    if (from.is_yuv()) {
      const Rgb k = luma_weights(from.matrix);
      const double r = c[green] + c[red] * (2 - 2 * k[red]);
      const double b = c[green] + c[blue] * (2 - 2 * k[blue]);
      c = {r, (c[green] - k[red] * r - k[blue] * b) / k[green], b};
    }
    if (from.alpha_mode == Alpha::premultiplied && a == 0) a = 1e-300;
    for (double& each : c) each /= from.alpha_mode == Alpha::premultiplied ? a : 1;
    change(c, a);
    for (double& each : c) each *= to.alpha_mode == Alpha::straight ? 1 : a;
    const Rgb k = luma_weights(to.matrix);
    const double y = k[red] * c[red] + k[green] * c[green] + k[blue] * c[blue];
    if (to.is_grey()) c = {y, y, y};
    if (to.is_yuv()) c = {(c[red] - y) / (2 - 2 * k[red]), y, (c[blue] - y) / (2 - 2 * k[blue])};
    for (int channel = 0; channel < 4; ++channel) {
      if (field_of(to, channel).bits != 0)
        result.channels[channel].push_back(channel == alpha ? a : c[channel]);
    }
  }
  return result;
}

bool differ(auto a, auto b) { return a != b && a != decltype(a){} && b != decltype(b){}; }

}  // namespace

Exact exact_of(const px::ConstImageView& image) {
  Exact exact{image, {}};
  for (int channel = 0; channel < 4; ++channel) {
    if (field_of(image.format, channel).bits == 0) continue;
    const auto [zero, span] = scale_of(image.format, channel);
    for (int y = 0; y < samples_of(image, channel, 1); ++y) {
      for (int x = 0; x < samples_of(image, channel, 0); ++x)
        exact.channels[channel].push_back((level_at(image, channel, x, y) - zero) / span);
    }
  }
  return exact;
}

Exact reference_resize(const px::ConstImageView& source, const px::ImageShape& destination,
                       const px::Resizing& resizing) {
  const px::Format& from = source.format;
  const px::Format& to = destination.format;
  const Filter filter = resizing.filter;
  const px::Region whole{0, 0, static_cast<double>(source.width), static_cast<double>(source.height)};
  std::optional<px::Region> region = resizing.region.value_or(whole);
  if (region == whole && source.width == destination.width && source.height == destination.height)
    region = {};
  const bool filters = region && filter != Filter::nearest;
  const bool linear = filters && resizing.linear_light;
  const bool recolours = differ(from.color_space.transfer, to.color_space.transfer) ||
                         differ(from.color_space.primaries, to.color_space.primaries);
  const bool has_alpha = from.alpha_mode != Alpha::opaque;

  Exact image = exact_of(source);
  if (from.is_yuv() && to.is_grey() && from.matrix == to.matrix && !resizing.linear_light && !recolours) {
    // Grey is the luma, whatever the colour.
    for (const int channel : {red, blue}) std::ranges::fill(image.channels[channel], 0);
  }
  if (region && from.alpha_mode == Alpha::premultiplied && to.alpha_mode == Alpha::opaque &&
      from.green.bits != 0 && !resizing.linear_light && !recolours) {
    image.channels[alpha].clear();
    image.shape.format.alpha_mode = Alpha::opaque;
  }
  const bool early_yuv = region && to.is_subsampled() && !linear && !recolours &&
                         !(has_alpha && to.alpha_mode == Alpha::straight);
  if (linear || (filters && from.alpha_mode == Alpha::straight) || (early_yuv && !from.is_yuv())) {
    const bool keeps_alpha = has_alpha && (to.alpha_mode != Alpha::opaque || linear || recolours);
    const Alpha mode = keeps_alpha ? Alpha::premultiplied : Alpha::opaque;
    const px::Format working =
        early_yuv ? formats::planar_yuv(8, {}, mode).with(to.matrix) : formats::planar_rgb(8, mode);
    image = recoloured(at_every_pixel(image, filter), working, [&](Rgb& c, double&) {
      if (linear) c = reference_light(from.color_space.transfer, c);
    });
  }

  const px::Format held = image.shape.format;
  const bool same_alpha = held.alpha_mode == Alpha::opaque ||
                          (held.alpha_mode == Alpha::straight) == (to.alpha_mode == Alpha::straight);
  const bool same_chroma = held.blue.bits == 0 || held.matrix == to.matrix;
  const bool sparse = to.subsampling.x_shift == 2;
  if (held.is_yuv() && to.is_yuv() && same_chroma && same_alpha && !recolours && !linear &&
      !(sparse && region && has_alpha && held.alpha.bits != 0)) {
    image = resampled(image, destination, filter, region);
    for (const int channel : {red, blue, alpha}) {
      const std::size_t size =
          grid_of(destination, channel, 0).count * grid_of(destination, channel, 1).count;
      if (image.channels[channel].empty()) image.channels[channel].assign(size, channel == alpha ? 1 : 0);
    }
    return image;
  }

  image = resampled(image, {destination.width, destination.height, {}}, filter, region);
  const bool clamps = !to.is_yuv() && to.number == px::Number::normalized;
  const bool rings = filters && filter >= Filter::bicubic && filter <= Filter::lanczos3 &&
                     held.alpha_mode == Alpha::premultiplied && !sparse;
  image = recoloured(image, to, [&](Rgb& c, double& a) {
    const auto clamp_to = [&](double white) {
      std::ranges::transform(c, c.begin(), [&](double v) { return std::clamp(v, 0.0, white); });
    };
    if (clamps && held.is_yuv() && !recolours) clamp_to(1);
    if (linear) c = a > 0 ? reference_signal(from.color_space.transfer, c) : Rgb{};
    if (linear && clamps) clamp_to(1);
    if (rings) {
      const double within = std::clamp(a, 1e-300, 1.0);
      for (double& each : c) each *= to.alpha_mode == Alpha::straight ? 1 : a / within;
      a = within;
      if (clamps) clamp_to(1);
    }
    if (recolours) c = reference_colour(c, from.color_space, to.color_space, resizing.tone_mapping);
    if (recolours && to.number != px::Number::floating) clamp_to(1);
  });
  if (!to.is_subsampled()) return image;

  // An average of chroma weighs each pixel by its alpha.
  const bool weighs = to.alpha_mode == Alpha::straight && to.siting == px::Siting::unstated;
  if (!weighs) return resampled(image, destination, filter, {});
  Exact weights = image;
  for (const int channel : {red, blue}) {
    weights.channels[channel] = image.channels[alpha];
    for (std::size_t i = 0; i < image.channels[alpha].size(); ++i)
      image.channels[channel][i] *= image.channels[alpha][i];
  }
  image = resampled(image, destination, filter, {});
  weights = resampled(weights, destination, filter, {});
  for (const int channel : {red, blue}) {
    for (std::size_t i = 0; i < image.channels[channel].size(); ++i)
      image.channels[channel][i] /= weights.channels[channel][i];
  }
  return image;
}

testing::AssertionResult is_near(const px::ConstImageView& actual, const Exact& exact, double steps) {
  const px::Format& format = actual.format;
  for (int channel = 0; channel < 4; ++channel) {
    const int bits = field_of(format, channel).bits;
    if (bits == 0) continue;
    const auto [zero, span] = scale_of(format, channel);
    const int width = samples_of(actual, channel, 0);
    for (int i = 0; i < width * samples_of(actual, channel, 1); ++i) {
      const int x = i % width;
      const int y = i / width;
      double wanted = exact.channels[channel][i] * span + zero;
      double step = std::max(1.0, std::ldexp(1, bits - 14));
      if (format.number == px::Number::normalized) wanted = std::clamp(wanted, 0.0, std::ldexp(1, bits) - 1);
      if (format.number == px::Number::fixed) wanted = std::clamp(wanted, -32768.0, 32767.0);
      if (format.number == px::Number::floating)
        step = std::max(1.0, std::abs(wanted)) * (bits == 16 ? 0x1p-10 : 0x1p-14);
      // Straight colour means little where there is next to no alpha.
      if (format.alpha_mode == Alpha::straight && channel != alpha) {
        const auto [across, down] = is_chroma(format, channel) ? format.subsampling : px::Subsampling{};
        const auto is_faint = [&](std::int64_t column, std::int64_t row) {
          return exact.channels[alpha][std::clamp<std::int64_t>(row, 0, actual.height - 1) * actual.width +
                                       std::clamp<std::int64_t>(column, 0, actual.width - 1)] < 0.01;
        };
        const int reach = across + down == 0 ? 0 : format.siting == px::Siting::unstated ? 1 : 7;
        bool faint = false;
        for (int j = 0; j < (2 * reach + 1) * (2 * reach + 1); ++j)
          faint |= is_faint((x << across) + j % (2 * reach + 1) - reach,
                            (y << down) + j / (2 * reach + 1) - reach);
        if (faint) continue;
      }
      const double got = level_at(actual, channel, x, y);
      if (std::abs(got - wanted) <= steps * step) continue;
      return testing::AssertionFailure()
             << "channel " << channel << " at (" << x << ", " << y << ") is " << got << ", not " << wanted;
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult resizes(const Frame& source, const px::ImageShape& destination,
                                 const px::Resizing& resizing, double steps) {
  const Frame actual = source.resized(static_cast<int>(destination.width),
                                      static_cast<int>(destination.height), destination.format, resizing);
  return is_near(actual.view(), reference_resize(source.view(), destination, resizing), steps)
         << " (" << source.view().width << " x " << source.view().height << " to " << destination.width
         << " x " << destination.height << ", " << px::name_of(resizing.filter) << ")";
}

}  // namespace loopsmith::test
