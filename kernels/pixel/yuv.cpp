#include "kernels/pixel/yuv.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/pixel/codec.hpp"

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
    case YuvMatrix::fcc: return {0.30, 0.11};
    case YuvMatrix::smpte240: return {0.212, 0.087};
    default: return {0.2627, 0.0593};
  }
}

/// Whole weights, which stand for real ones times 2^shift. Their sum is rounded as one number, so that greys
/// come out right.
struct FixedWeights {
  std::array<long, 3> of;
  int shift;
};

/// Each fits a word.
FixedWeights word_weights(const std::array<double, 3>& factors) {
  int shift = 15;
  while (std::ranges::any_of(factors,
                             [&](double factor) { return std::ldexp(std::abs(factor), shift) > 32767; }))
    --shift;
  const auto fixed = [shift](double value) { return std::lround(std::ldexp(value, shift)); };
  const long r = fixed(factors[red]);
  const long b = fixed(factors[blue]);
  return {{r, fixed(factors[red] + factors[green] + factors[blue]) - r - b, b}, shift};
}

/// Those of green and blue are one word times two bytes whose sum is at most 128, and that of red is a word
/// times a byte. Processors multiply and add in just these two steps.
FixedWeights nested_weights(const std::array<double, 3>& factors) {
  const double ratio = factors[blue] / factors[green];
  const auto blue_for = [&](long g) { return std::lround(ratio * static_cast<double>(g)); };
  const auto error = [&](long g) {
    return std::abs(static_cast<double>(blue_for(g)) / static_cast<double>(g) - ratio);
  };
  long g = 1;
  for (long next = 2; next + blue_for(next) <= 128; ++next) g = error(next) <= error(g) ? next : g;
  const long both = g + blue_for(g);
  constexpr long r = 64;
  const double unit = (factors[green] + factors[blue]) / static_cast<double>(both);
  const int shift = std::ilogb(32000 / std::max(unit, factors[red] / r));
  const long scale = std::lround(std::ldexp(unit, shift));
  const long rest =
      std::lround(std::ldexp(factors[red] + factors[green] + factors[blue], shift)) - both * scale;
  return {{(rest + r / 2) / r * r, g * scale, blue_for(g) * scale}, shift};
}

/// offset + the channels of `colour` times `factors`.
Expr weighted_sum(Expr colour, const std::array<double, 3>& factors, double offset) {
  if (is_float(colour.type().lane)) {
    return colour[0] * factors[0] + colour[2] * factors[2] + (colour[1] * factors[1] + offset);
  }
  const bool is_luma_of_bytes = colour.type().lane == Lane::u8 && std::ranges::min(factors) > 0;
  const auto [weights, shift] = is_luma_of_bytes ? nested_weights(factors) : word_weights(factors);
  const Expr wide = cast<std::int32_t>(colour);
  return (wide[0] * weights[0] + wide[2] * weights[2] + wide[1] * weights[1] +
          std::lround(std::ldexp(offset + 0.5, shift))) >>
         shift;
}

/// Luma and the two parts of chroma, as words in which 1 is 255 << bits.
class Words {
 public:
  Words(const Format& format, const Codes& codes)
      : format_(&format), codes_(&codes), fixed_(format.number == Number::fixed) {}

  /// Fixed samples leave two bits for their overshoot.
  [[nodiscard]] int bits() const { return fixed_ ? fine_bits - 2 : fine_bits; }

  /// With `offset` added.
  [[nodiscard]] Expr luma(long offset) const {
    const Levels levels = levels_of(*format_, green);
    const double gain = (255 << bits()) / levels.span;
    const Expr scaled =
        fixed_
            ? mul_round(cast<std::int16_t>((*codes_)[green]), std::lround(gain * 32768))
            : cast<std::int16_t>(mul_high(at_top(green), std::lround(std::ldexp(gain, format_->green.bits))));
    return scaled + (offset - std::lround(levels.zero * gain));
  }

  [[nodiscard]] Expr chroma(Channel channel, double weight) const {
    if (format_->blue.bits == 0) return constant(Lane::i16, 0);
    const Levels levels = levels_of(*format_, channel);
    const double gain = weight * (255 << bits()) / levels.span;
    if (fixed_) {
      const Expr centred = sub_sat(cast<std::int16_t>((*codes_)[channel]), std::lround(levels.zero));
      return mul_round(centred, std::lround(gain * 32768));
    }
    return mul_round(cast<std::int16_t>(at_top(channel) ^ 0x8000),
                     std::lround(std::ldexp(gain, fields_of(*format_)[channel].bits - 1)));
  }

 private:
  /// With a sample at the top of a word, the upper half of one product scales it.
  [[nodiscard]] Expr at_top(Channel channel) const {
    return cast<std::uint16_t>((*codes_)[channel]) << (16 - fields_of(*format_)[channel].bits);
  }

  const Format* format_;
  const Codes* codes_;
  bool fixed_;
};

Pixel decode_to_bytes(const Domain& domain, const Weights& w, const Words& words) {
  const auto colour = [&](long offset) {
    const Expr y = words.luma(offset);
    return std::array{add_sat(y, words.chroma(red, w.v_to_red())),
                      add_sat(y, words.chroma(blue, w.u_to_green()) + words.chroma(red, w.v_to_green())),
                      add_sat(y, words.chroma(blue, w.u_to_blue()))};
  };
  const auto [r, g, b] = colour(1 << (words.bits() - 1));
  const auto byte = [&](Expr word) { return saturate<std::uint8_t>(word >> words.bits()); };
  std::array fine = colour(0);
  for (Expr& word : fine) word = clamp(word, 0, 255 << words.bits()) << (fine_bits - words.bits());
  return {domain.pack(byte(r), byte(g), byte(b), domain.one()), Alpha::opaque, fine};
}

}  // namespace

Pixel decode_yuv(const Domain& domain, const Format& format, const Codes& codes) {
  const Weights w = weights_of(format.matrix);
  if (!domain.is_real()) return decode_to_bytes(domain, w, Words(format, codes));

  const auto part = [&](Channel channel, double weight) {
    if (fields_of(format)[channel].bits == 0) return constant(Lane::f32, 0);
    const Levels levels = levels_of(format, channel);
    return (level_of(format, channel, codes[channel]) - levels.zero) * (weight / levels.span);
  };
  const Expr y = part(green, 1);
  const Expr colour =
      combine(y + part(red, w.v_to_red()), y + (part(blue, w.u_to_green()) + part(red, w.v_to_green())),
              y + part(blue, w.u_to_blue()));
  return {domain.pack(colour, domain.one()), Alpha::opaque};
}

Expr grey_of(YuvMatrix matrix, Expr colour) {
  const Weights w = weights_of(matrix);
  if (!is_float(colour.type().lane))
    return cast<std::uint8_t>(weighted_sum(colour, {w.red, w.green(), w.blue}, 0));
  // In this form, a grey stays as it is to the last bit.
  return colour[1] + ((colour[0] - colour[1]) * w.red + (colour[2] - colour[1]) * w.blue);
}

Expr encode_yuv(const Format& format, Channel channel, Expr sum, int count) {
  const Weights w = weights_of(format.matrix);
  const Levels levels = levels_of(format, channel);
  const double scale = levels.span / (is_float(sum.type().lane) ? count : 255 * count);
  std::array factors = {scale * w.red, scale * w.green(), scale * w.blue};
  if (channel != green) {
    // B - Y or R - Y.
    factors[channel] -= scale;
    for (double& factor : factors) factor /= channel == blue ? -w.u_to_blue() : -w.v_to_red();
  }
  return weighted_sum(sum, factors, levels.zero);
}

}  // namespace loopsmith::pixel::detail
