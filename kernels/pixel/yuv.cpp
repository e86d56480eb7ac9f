#include "kernels/pixel/yuv.hpp"

#include <cmath>

namespace loopsmith::pixel::detail {
namespace {

constexpr double neutral = 128;

/// Y = red * R + green * G + blue * B; U and V are B - Y and R - Y, scaled to -1/2 to 1/2.
struct Weights {
  double red;
  double blue;

  [[nodiscard]] double green() const { return 1 - red - blue; }
  [[nodiscard]] double v_to_red() const { return 2 * (1 - red); }
  [[nodiscard]] double u_to_blue() const { return 2 * (1 - blue); }
  [[nodiscard]] double u_to_green() const { return -u_to_blue() * blue / green(); }
  [[nodiscard]] double v_to_green() const { return -v_to_red() * red / green(); }
};

Weights weights_of(YuvMatrix matrix) {
  switch (matrix) {
    case YuvMatrix::bt601: return {0.299, 0.114};
    case YuvMatrix::bt709: return {0.2126, 0.0722};
    default: return {0.2627, 0.0593};
  }
}

/// Where the stored numbers start, and how far they reach, in steps of 8 bits.
struct Levels {
  double black;
  double luma_span;

  double chroma_span;
};

Levels levels_of(const Format& format) {
  const double top = format.layout == Layout::p010 ? 1023.0 / 4 : 255;
  return format.range == YuvRange::full ? Levels{0, top, top} : Levels{16, 219, 224};
}

Expr as_high_byte(Expr sample) {
  return sample.type().lane == Lane::u8 ? cast<std::uint16_t>(sample) << 8 : sample;
}

/// offset + the channels of `colour` times `factors`, which are small enough for Q15 if the channels are
/// integers.
Expr weighted_sum(Expr colour, const std::array<double, 3>& factors, double offset) {
  if (is_float(colour.type().lane)) {
    return colour[0] * factors[0] + colour[2] * factors[2] + (colour[1] * factors[1] + offset);
  }
  const auto fixed = [](double value) { return std::lround(value * (1 << 15)); };
  // Green makes up for the rounding of the others, so that greys come out exactly.
  const long r = fixed(factors[0]);
  const long b = fixed(factors[2]);
  const long g = fixed(factors[0] + factors[1] + factors[2]) - r - b;
  const Expr wide = cast<std::int32_t>(colour);
  return (wide[0] * r + wide[2] * b + wide[1] * g + fixed(offset + 0.5)) >> 15;
}

Pixel decode_to_bytes(const Domain& domain, const Weights& w, const Levels& levels, const Yuv& yuv) {
  // Each sample is put in the high byte of a word, so that the upper half of one product scales it.
  constexpr double full = 255 << fine_bits;
  constexpr long half = 1 << (fine_bits - 1);
  const double luma_gain = full / levels.luma_span;
  const Expr y = cast<std::int16_t>(mul_high(as_high_byte(yuv.y), std::lround(luma_gain * 256))) +
                 (half - std::lround(levels.black * luma_gain));
  const auto part = [&](Expr chroma, double weight) {
    const Expr centred = cast<std::int16_t>(as_high_byte(chroma) ^ 0x8000);
    return mul_round(centred, std::lround(weight * full / levels.chroma_span * 128));
  };
  const Expr r = add_sat(y, part(yuv.v, w.v_to_red()));
  const Expr g = add_sat(y, part(yuv.u, w.u_to_green()) + part(yuv.v, w.v_to_green()));
  const Expr b = add_sat(y, part(yuv.u, w.u_to_blue()));
  const auto byte = [](Expr word) { return saturate<std::uint8_t>(word >> fine_bits); };
  return {domain.pack(byte(r), byte(g), byte(b), domain.one()), Alpha::opaque,
          std::array{sub_sat(r, half), sub_sat(g, half), sub_sat(b, half)}};
}

}  // namespace

Yuv yuv_of(const Format& format, const Samples& samples) {
  const auto& [first, second, third] = samples;
  switch (format.layout) {
    case Layout::i420: return {first, second, third};
    case Layout::nv12: return {first, second[0], second[1]};
    case Layout::yuy2: return {first[0], second[1], second[3]};
    default: return {first & 0xFFC0, second[0] & 0xFFC0, second[1] & 0xFFC0};
  }
}

Pixel decode_yuv(const Domain& domain, const Format& format, const Yuv& yuv, bool clamped) {
  const Weights w = weights_of(format.matrix);
  const Levels levels = levels_of(format);
  if (!domain.is_real()) return decode_to_bytes(domain, w, levels, yuv);

  const double step = format.layout == Layout::p010 ? 256 : 1;
  const Expr y = (cast<float>(yuv.y) - levels.black * step) * (1 / (levels.luma_span * step));
  const auto part = [&](Expr chroma, double weight) {
    return (cast<float>(chroma) - neutral * step) * (weight / (levels.chroma_span * step));
  };
  const Expr colour =
      combine(y + part(yuv.v, w.v_to_red()), y + (part(yuv.u, w.u_to_green()) + part(yuv.v, w.v_to_green())),
              y + part(yuv.u, w.u_to_blue()));
  return {domain.pack(clamped ? clamp(colour, 0, 1) : colour, domain.one()), Alpha::opaque};
}

Expr grey_of(YuvMatrix matrix, Expr colour) {
  const Weights w = weights_of(matrix);
  if (!is_float(colour.type().lane))
    return cast<std::uint8_t>(weighted_sum(colour, {w.red, w.green(), w.blue}, 0));
  // In this form, a grey stays as it is to the last bit.
  return colour[1] + ((colour[0] - colour[1]) * w.red + (colour[2] - colour[1]) * w.blue);
}

Yuv encode_yuv(const Format& format, Expr sum, int count) {
  const Weights w = weights_of(format.matrix);
  const Levels levels = levels_of(format);
  const double white = is_float(sum.type().lane) ? count : 255 * count;
  const double y = levels.luma_span / white;
  const double u = levels.chroma_span / white / w.u_to_blue();
  const double v = levels.chroma_span / white / w.v_to_red();
  return {weighted_sum(sum, {y * w.red, y * w.green(), y * w.blue}, levels.black),
          weighted_sum(sum, {-u * w.red, -u * w.green(), u * (1 - w.blue)}, neutral),
          weighted_sum(sum, {v * (1 - w.red), -v * w.green(), -v * w.blue}, neutral)};
}

}  // namespace loopsmith::pixel::detail
