#include "tests/pixel/oracle.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "tests/pixel/filters.hpp"

namespace loopsmith::test {
namespace {

using px::Blend;
using Rgb = std::array<double, 3>;

double unit(double value) { return std::clamp(value, 0.0, 1.0); }

const std::uint8_t* row_of(const void* data, std::ptrdiff_t stride, int y) {
  return static_cast<const std::uint8_t*>(data) + y * stride;
}

std::array<px::Field, 4> fields(const px::Format& f) { return {f.red, f.green, f.blue, f.alpha}; }

double full_scale(const px::Format& format, px::Field field) {
  return format.number == px::Number::floating ? 1 : (1 << field.bits) - 1;
}

double half_value(std::uint32_t bits) {
  const int exponent = static_cast<int>(bits >> 10U & 31U);
  const double size = std::ldexp((bits & 1023U) + (exponent == 0 ? 0 : 1024), std::max(exponent, 1) - 25);
  return (bits & 0x8000U) != 0 ? -size : size;
}

/// Kr and Kb of ITU-R BT.601, BT.709 and BT.2020.
Rgb luma_weights(px::YuvMatrix matrix) {
  constexpr double known[3][2] = {{0.299, 0.114}, {0.2126, 0.0722}, {0.2627, 0.0593}};
  const auto [kr, kb] = known[static_cast<int>(matrix)];
  return {kr, 1 - kr - kb, kb};
}

double dot(const Rgb& weights, const Real& c) {
  return weights[0] * c[0] + weights[1] * c[1] + weights[2] * c[2];
}

double separable(Blend mode, double cb, double cs) {
  switch (mode) {
    case Blend::multiply: return cb * cs;
    case Blend::screen: return cb + cs - cb * cs;
    case Blend::overlay: return separable(Blend::hard_light, cs, cb);  // NOLINT(*-suspicious-call-argument)
    case Blend::darken: return std::min(cb, cs);
    case Blend::lighten: return std::max(cb, cs);
    case Blend::color_dodge: return cb == 0 ? 0 : cs >= 1 ? 1 : std::min(1.0, cb / (1 - cs));
    case Blend::color_burn: return cb >= 1 ? 1 : cs == 0 ? 0 : 1 - std::min(1.0, (1 - cb) / cs);
    case Blend::hard_light:
      return cs <= 0.5 ? separable(Blend::multiply, cb, 2 * cs) : separable(Blend::screen, cb, 2 * cs - 1);
    case Blend::soft_light: {
      const double d = cb <= 0.25 ? ((16 * cb - 12) * cb + 4) * cb : std::sqrt(cb);
      return cs <= 0.5 ? cb - (1 - 2 * cs) * cb * (1 - cb) : cb + (2 * cs - 1) * (d - cb);
    }
    case Blend::difference: return std::abs(cb - cs);
    default: return cb + cs - 2 * cb * cs;
  }
}

double lum(const Rgb& c) { return 0.3 * c[0] + 0.59 * c[1] + 0.11 * c[2]; }
double sat(const Rgb& c) { return std::ranges::max(c) - std::ranges::min(c); }

Rgb set_lum(Rgb c, double wanted) {
  const double d = wanted - lum(c);
  for (double& each : c) each += d;
  const double l = lum(c);
  const auto [n, x] = std::ranges::minmax(c);
  for (double& each : c) {
    if (n < -1e-12) each = l + (each - l) * l / (l - n);
    if (x > 1 + 1e-12) each = l + (each - l) * (1 - l) / (x - l);
  }
  return c;
}

Rgb set_sat(Rgb c, double wanted) {
  const auto [n, x] = std::ranges::minmax(c);
  for (double& each : c) each = x > n ? (each - n) * wanted / (x - n) : 0;
  return c;
}

Rgb mixed(Blend mode, const Rgb& cb, const Rgb& cs) {
  switch (mode) {
    case Blend::hue: return set_lum(set_sat(cs, sat(cb)), lum(cb));
    case Blend::saturation: return set_lum(set_sat(cb, sat(cs)), lum(cb));
    case Blend::color: return set_lum(cs, lum(cb));
    case Blend::luminosity: return set_lum(cb, lum(cs));
    default:
      return {separable(mode, cb[0], cs[0]), separable(mode, cb[1], cs[1]), separable(mode, cb[2], cs[2])};
  }
}

/// Fa and Fb.
std::array<double, 2> porter_duff(Blend mode, double as, double ab) {
  switch (mode) {
    case Blend::clear: return {0, 0};
    case Blend::src: return {1, 0};
    case Blend::dst: return {0, 1};
    case Blend::dst_over: return {1 - ab, 1};
    case Blend::src_in: return {ab, 0};
    case Blend::dst_in: return {0, as};
    case Blend::src_out: return {1 - ab, 0};
    case Blend::dst_out: return {0, 1 - as};
    case Blend::src_atop: return {ab, 1 - as};
    case Blend::dst_atop: return {1 - ab, as};
    case Blend::xor_: return {1 - ab, 1 - as};
    case Blend::plus: return {1, 1};
    default: return {1, 1 - as};
  }
}

Real texel(const px::Transformed& source, double column, double row) {
  std::array index = {std::llround(column), std::llround(row)};
  const std::array<long long, 2> size = {source.image.width, source.image.height};
  for (int axis = 0; axis < 2; ++axis) {
    long long& i = index[axis];
    const long long n = size[axis];
    const bool fades = source.filter == px::Filter::nearest || source.filter == px::Filter::two_by_two;
    if (fades && source.edge == px::Edge::transparent && (i < 0 || i >= n)) return {};
    if (source.edge == px::Edge::repeat) i = (i % n + n) % n;
    if (source.edge == px::Edge::reflect) i = (i % (2 * n) + 2 * n) % (2 * n);
    if (source.edge == px::Edge::reflect && i >= n) i = 2 * n - 1 - i;
    i = std::clamp(i, 0LL, n - 1);
  }
  return color_at(source.image, static_cast<int>(index[0]), static_cast<int>(index[1]));
}

Real map_colour(const Real& color, double (*function)(double)) {
  const Real c = unpremultiply(color);
  return premultiply({function(c[0]), function(c[1]), function(c[2]), c[3]});
}

double to_linear(double c) { return c <= 0.04045 ? c / 12.92 : std::pow((c + 0.055) / 1.055, 2.4); }
double to_srgb(double c) { return c <= 0.0031308 ? c * 12.92 : 1.055 * std::pow(c, 1 / 2.4) - 0.055; }

Real through_stages(const Real& source, const px::Style& style, bool clamps) {
  Real c = unpremultiply(source);
  if (style.matrix) {
    const Real in = c;
    for (int i = 0; i < 4; ++i) {
      const auto& m = style.matrix->rows[i];
      c[i] = m[0] * in[0] + m[1] * in[1] + m[2] * in[2] + m[3] * in[3] + m[4];
      if (clamps || i == 3) c[i] = unit(c[i]);
    }
  }
  if (const px::Curves* curves = style.curves) {
    const std::array all = {&curves->red, &curves->green, &curves->blue, &curves->alpha};
    for (int i = 0; i < 4; ++i) {
      c[i] = unit(c[i]);
      const int below = std::min(static_cast<int>(c[i] * 255), 254);
      c[i] = std::lerp((*all[i])[below], (*all[i])[below + 1], c[i] * 255 - below) / 255;
    }
  }
  const px::Color tint = style.tint;
  return premultiply({c[0] * tint.red, c[1] * tint.green, c[2] * tint.blue, c[3] * tint.alpha});
}

}  // namespace

Real premultiply(Real straight) {
  const auto [r, g, b, a] = straight;
  return {r * a, g * a, b * a, a};
}

Real unpremultiply(Real color) {
  const auto [r, g, b, a] = color;
  return a == 0 ? Real{} : Real{r / a, g / a, b / a, a};
}

Real real_of(px::Color color) { return premultiply({color.red, color.green, color.blue, color.alpha}); }

Real lerp(const Real& from, const Real& to, double weight) {
  Real result;
  for (int c = 0; c < 4; ++c) result[c] = std::lerp(from[c], to[c], weight);
  return result;
}

std::array<double, 3> yuv_at(const px::ConstImageView& image, int x, int y) {
  const std::uint8_t* luma = row_of(image.data, image.stride, y);
  const auto chroma = [&](int plane) {
    return row_of(image.chroma[plane].data, image.chroma[plane].stride, y / 2);
  };
  const auto byte = [](const std::uint8_t* row, int i) -> double { return row[i]; };
  const auto word = [](const std::uint8_t* row, int i) -> double {
    return row[2 * i + 1] << 2 | row[2 * i] >> 6;
  };
  const int pair = x / 2;
  const px::Format layout = image.format.with(px::YuvMatrix::bt601);
  if (layout == px::formats::i420) return {byte(luma, x), byte(chroma(0), pair), byte(chroma(1), pair)};
  if (layout == px::formats::nv12)
    return {byte(luma, x), byte(chroma(0), 2 * pair), byte(chroma(0), 2 * pair + 1)};
  if (layout == px::formats::yuy2)
    return {byte(luma, 2 * x), byte(luma, 4 * pair + 1), byte(luma, 4 * pair + 3)};
  return {word(luma, x), word(chroma(0), 2 * pair), word(chroma(0), 2 * pair + 1)};
}

std::array<double, 3> rgb_to_yuv(const px::Format& format, const Real& color) {
  const Rgb k = luma_weights(format.matrix);
  const double y = dot(k, color);
  const double pb = (color[2] - y) / (2 - 2 * k[2]);
  const double pr = (color[0] - y) / (2 - 2 * k[0]);
  if (format.range == px::YuvRange::full) return {255 * y, 128 + 255 * pb, 128 + 255 * pr};
  return {16 + 219 * y, 128 + 224 * pb, 128 + 224 * pr};
}

Real yuv_to_rgb(const px::Format& format, const std::array<double, 3>& yuv) {
  const bool deep = format.green.bits == 10;
  const bool full = format.range == px::YuvRange::full;
  const double step = deep ? 4 : 1;
  const double top = deep ? 1023 : 255;
  const double y = full ? yuv[0] / top : (yuv[0] / step - 16) / 219;
  const auto centred = [&](double c) { return full ? (c - 128 * step) / top : (c / step - 128) / 224; };
  const Rgb k = luma_weights(format.matrix);
  const double r = y + centred(yuv[2]) * (2 - 2 * k[0]);
  const double b = y + centred(yuv[1]) * (2 - 2 * k[2]);
  return {r, (y - k[0] * r - k[2] * b) / k[1], b, 1};
}

Real fields_at(const px::ConstImageView& image, int x, int y) {
  const px::Format& format = image.format;
  std::array<std::uint8_t, 24> pixel{};
  std::memcpy(pixel.data(), row_of(image.data, image.stride, y) + x * format.bytes, format.bytes);
  Real numbers;
  std::ranges::transform(fields(format), numbers.begin(), [&](px::Field field) -> double {
    std::uint64_t word = 0;
    std::memcpy(&word, &pixel[field.offset / 8], sizeof word);
    const auto bits =
        static_cast<std::uint32_t>(word >> field.offset % 8 & ((std::uint64_t{1} << field.bits) - 1));
    if (format.number == px::Number::normalized) return bits;
    return field.bits == 32 ? std::bit_cast<float>(bits) : half_value(bits);
  });
  return numbers;
}

Real fields_for(const px::Format& format, const Real& color) {
  Real c = format.alpha_mode == px::Alpha::straight ? unpremultiply(color) : color;
  if (format.is_grey()) c[0] = c[1] = c[2] = dot(luma_weights(format.matrix), c);
  for (int i = 0; i < 4; ++i) {
    const px::Field field = fields(format)[i];
    c[i] = field.bits == 0                         ? 0
           : format.number == px::Number::floating ? c[i]
                                                   : unit(c[i]) * full_scale(format, field);
  }
  return c;
}

Real color_at(const px::ConstImageView& image, int x, int y, bool clamped) {
  const px::Format& format = image.format;
  Real c;
  if (format.is_yuv()) {
    c = yuv_to_rgb(format, yuv_at(image, x, y));
    if (clamped) std::ranges::transform(c, c.begin(), unit);
  } else if (format.layout == px::Layout::palette) {
    const std::size_t index = row_of(image.data, image.stride, y)[x];
    std::ranges::transform(image.palette[std::min(index, image.palette.size() - 1)], c.begin(),
                           [](int v) { return v / 255.0; });
  } else {
    c = fields_at(image, x, y);
    for (int i = 0; i < 4; ++i)
      c[i] = fields(format)[i].bits == 0 ? 0 : c[i] / full_scale(format, fields(format)[i]);
  }
  if (format.alpha_mode == px::Alpha::opaque) c[3] = 1;
  return format.alpha_mode == px::Alpha::straight ? premultiply(c) : c;
}

Real blend(Blend mode, const Real& source, const Real& backdrop, bool clamps) {
  const double as = source[3];
  const double ab = backdrop[3];
  Real s = source;
  if (mode > Blend::plus) {
    const Real cs = unpremultiply(source);
    const Real cb = unpremultiply(backdrop);
    const Rgb b = mixed(mode, {cb[0], cb[1], cb[2]}, {cs[0], cs[1], cs[2]});
    for (int c = 0; c < 3; ++c) s[c] = as * ((1 - ab) * cs[c] + ab * b[c]);
  }
  const auto [fa, fb] = porter_duff(mode, as, ab);
  Real result;
  for (int c = 0; c < 4; ++c) result[c] = fa * s[c] + fb * backdrop[c];
  if (mode == Blend::plus)
    std::transform(result.begin() + (clamps ? 0 : 3), result.end(), result.begin() + (clamps ? 0 : 3), unit);
  return result;
}

Real sample(const px::Transformed& source, int x, int y) {
  // Cramer's rule for the point that the transform takes to the pixel's centre.
  const px::Transform& t = source.transform;
  const double px = x + 0.5 - t.dx;
  const double py = y + 0.5 - t.dy;
  const double determinant = t.xx * t.yy - t.xy * t.yx;
  const double u = (px * t.yy - t.xy * py) / determinant;
  const double v = (t.xx * py - px * t.yx) / determinant;
  if (source.filter == px::Filter::nearest) return texel(source, std::floor(u), std::floor(v));

  // How far a step of one pixel can go along each axis of the source.
  const double across = std::hypot(t.yy, t.xy) / std::abs(determinant);
  const double down = std::hypot(t.xx, t.yx) / std::abs(determinant);
  Real sum{};
  double total = 0;
  const auto reach = [](double scale) { return static_cast<int>(3 * std::max(scale, 1.0)) + 1; };
  for (int j = -reach(down); j <= reach(down); ++j) {
    const double row = std::floor(v) + j;
    const double row_weight = filter_weight(source.filter, row + 0.5 - v, down);
    for (int i = -reach(across); i <= reach(across) && row_weight != 0; ++i) {
      const double column = std::floor(u) + i;
      const double weight = row_weight * filter_weight(source.filter, column + 0.5 - u, across);
      if (weight == 0) continue;
      const Real color = texel(source, column, row);
      for (int c = 0; c < 4; ++c) sum[c] += weight * color[c];
      total += weight;
    }
  }
  const double alpha = unit(sum[3] / total);
  for (double& each : sum) each = std::clamp(each / total, 0.0, alpha);
  if (source.edge != px::Edge::transparent || source.filter == px::Filter::two_by_two) return sum;
  const auto coverage = [](double centre, double scale, std::int64_t size) {
    return unit(
        (std::min(centre + scale / 2, static_cast<double>(size)) - std::max(centre - scale / 2, 0.0)) /
        scale);
  };
  return lerp({}, sum, coverage(u, across, source.image.width) * coverage(v, down, source.image.height));
}

Real gradient_color(const std::vector<px::Stop>& stops, px::Edge edge, double t) {
  if (edge == px::Edge::transparent && (t < 0 || t > 1)) return {};
  if (edge == px::Edge::repeat) t -= std::floor(t);
  if (edge == px::Edge::reflect) t = 1 - std::abs(std::fmod(std::abs(t), 2) - 1);
  const auto after = std::ranges::find_if(stops, [t](const px::Stop& stop) { return stop.position > t; });
  if (after == stops.begin()) return real_of(after->color);
  const px::Stop& before = after[-1];
  if (after == stops.end()) return real_of(before.color);
  return lerp(real_of(before.color), real_of(after->color),
              (t - before.position) / (after->position - before.position));
}

Real compose(Real source, Real backdrop, const px::Style& style, int x, int y, bool clamps) {
  if (style.matrix || style.curves || style.tint != px::Color{1, 1, 1, 1})
    source = through_stages(source, style, clamps);
  if (style.linear_light) {
    source = map_colour(source, to_linear);
    backdrop = map_colour(backdrop, to_linear);
  }
  Real result = blend(style.blend.built_in, lerp({}, source, style.opacity), backdrop, clamps);
  if (style.mask)
    result = lerp(backdrop, result, color_at(style.mask->image, x - style.mask->x, y - style.mask->y)[3]);
  return style.linear_light ? map_colour(result, to_srgb) : result;
}

}  // namespace loopsmith::test
