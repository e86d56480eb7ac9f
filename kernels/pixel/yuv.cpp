#include "kernels/pixel/yuv.hpp"

#include <cmath>

namespace loopsmith::pixel::detail {
namespace {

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

/// Where the stored numbers start, and how far they reach.
struct Levels {
  double black;
  double luma_span;
  double neutral;
  double chroma_span;
};

Levels levels_of(const Format& format) {
  const double unit = format.layout == Layout::p010 ? 4 : 1;
  if (format.range == YuvRange::full) return {0, 256 * unit - 1, 128 * unit, 256 * unit - 1};
  return {16 * unit, 219 * unit, 128 * unit, 224 * unit};
}

Pixel decode_to_bytes(const Domain& domain, const Weights& w, const Levels& levels, const Yuv& yuv) {
  // Each sample is put in the high byte of a word, so that the upper half of one product scales it.
  constexpr double full = 255 << fine_bits;
  constexpr long half = 1 << (fine_bits - 1);
  const double luma_gain = full / levels.luma_span;
  const Expr y = cast<std::int16_t>(mul_high(cast<std::uint16_t>(yuv.y) << 8, std::lround(luma_gain * 256))) +
                 (half - std::lround(levels.black * luma_gain));
  const auto part = [&](Expr chroma, double weight) {
    const Expr centred = cast<std::int16_t>((cast<std::uint16_t>(chroma) << 8) ^ 0x8000);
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
    default: return {first >> 6, second[0] >> 6, second[1] >> 6};
  }
}

Pixel decode_yuv(const Domain& domain, const Format& format, const Yuv& yuv, bool clamped) {
  const Weights w = weights_of(format.matrix);
  const Levels levels = levels_of(format);
  if (!domain.is_real()) return decode_to_bytes(domain, w, levels, yuv);

  const Expr y = (cast<float>(yuv.y) - levels.black) * (1 / levels.luma_span);
  const auto part = [&](Expr chroma, double weight) {
    return (cast<float>(chroma) - levels.neutral) * (weight / levels.chroma_span);
  };
  const Expr colour =
      combine(y + part(yuv.v, w.v_to_red()), y + (part(yuv.u, w.u_to_green()) + part(yuv.v, w.v_to_green())),
              y + part(yuv.u, w.u_to_blue()));
  return {domain.pack(clamped ? clamp(colour, 0, 1) : colour, domain.one()), Alpha::opaque};
}

Expr luma(YuvMatrix matrix, Expr colour) {
  const Weights w = weights_of(matrix);
  // In this form, grey is its own luma to the last bit.
  return colour[1] + ((colour[0] - colour[1]) * w.red + (colour[2] - colour[1]) * w.blue);
}

Yuv encode_yuv(const Format& format, Expr colour) {
  const Weights w = weights_of(format.matrix);
  const Levels levels = levels_of(format);
  const Expr y = luma(format.matrix, colour);
  return {y * levels.luma_span + levels.black,
          (colour[2] - y) * (levels.chroma_span / w.u_to_blue()) + levels.neutral,
          (colour[0] - y) * (levels.chroma_span / w.v_to_red()) + levels.neutral};
}

}  // namespace loopsmith::pixel::detail
