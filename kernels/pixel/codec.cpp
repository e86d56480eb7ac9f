#include "kernels/pixel/codec.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/pixel/yuv.hpp"

namespace loopsmith::pixel::detail {
namespace {

constexpr int deepest_dither = 10;

constexpr std::uint32_t highest(Field field) { return ~std::uint32_t{0} >> (32 - field.bits); }

Lane float_lane(Field field) { return field.bits == 16 ? Lane::f16 : Lane::f32; }

/// The order of a format whose four lanes are its four channels.
std::optional<Order> lane_order(const Format& format) {
  const int bits = lane_bits(format);
  if (bits == 0 || format.alpha.bits == 0 || format.red.bits == 0 || format.is_grey()) return std::nullopt;
  return Order{format.red.offset / bits, format.green.offset / bits, format.blue.offset / bits,
               format.alpha.offset / bits};
}

/// From the codes of one or more channels of RGB or alpha, all of one depth, to the lanes of the domain.
Expr expand(const Domain& domain, const Format& format, Channel channel, Expr code) {
  const Field field = fields_of(format)[channel];
  if (format.number == Number::floating) return level_of(format, channel, code);
  if (domain.is_real())
    return level_of(format, channel, code) * (1 / static_cast<float>(levels_of(format, channel).span));
  if (field.bits == 8) return cast<std::uint8_t>(code);
  // round(code * 255 / highest). The least shift that lets the factor fit leaves it the most digits.
  const int shift = 9 - field.bits;
  const long factor = std::lround(std::ldexp(255.0 / highest(field), 15 - shift));
  return cast<std::uint8_t>(mul_round(cast<std::int16_t>(code) << shift, factor));
}

/// The inverse of `expand`.
Expr reduce(const Domain& domain, const Format& format, Channel channel, Expr value,
            const Threshold& threshold) {
  const Field field = fields_of(format)[channel];
  if (format.number == Number::floating) return code_of(format, channel, value, threshold);
  if (domain.is_real()) return code_of(format, channel, value * levels_of(format, channel).span, threshold);
  return field.bits == 8 ? value : mul_norm(value, highest(field));
}

Pixel decode_codes(const Domain& domain, const Format& format, const Codes& codes, bool clamped) {
  const auto channel = [&](Channel each, Expr missing) {
    return fields_of(format)[each].bits == 0 ? missing : expand(domain, format, each, codes[each]);
  };
  const Expr a = channel(alpha, domain.one());
  if (!format.is_yuv()) {
    const Expr zero = constant(a.type(), 0);
    return {domain.pack(channel(red, zero), channel(green, zero), channel(blue, zero), a), format.alpha_mode};
  }
  const Pixel opaque = decode_yuv(domain, format, codes);
  if (format.alpha.bits == 0 && !domain.is_real()) return opaque;
  if (domain.channels() == 1) return {a, format.alpha_mode};
  const Expr colour = domain.colour_of(opaque.value);
  const Expr white = format.alpha_mode == Alpha::premultiplied ? a : domain.one();
  return {domain.pack(clamped && domain.is_real() ? clamp(colour, 0, white) : colour, a), format.alpha_mode};
}

}  // namespace

bool fits_bytes(const Format& format) {
  if (format.layout == Layout::palette) return true;
  const auto fits = [](Field field) { return field.bits <= 6 || field.bits == 8; };
  if (!format.is_yuv()) return std::ranges::all_of(fields_of(format), fits);
  return format.number != Number::floating && depth_of(format) <= 16 && fits(format.alpha) &&
         format.green.bits >= 8 &&
         (format.blue.bits == 0 || std::min(format.blue.bits, format.red.bits) >= 8);
}

Expr level_of(const Format& format, Channel channel, Expr code) {
  const Field field = fields_of(format)[channel];
  code = field.bits < 32 && format.number == Number::normalized ? cast<std::int32_t>(code)
                                                                : cast(lane_for(field.bits), code);
  if (format.number == Number::floating) code = bit_cast(code.type().with(float_lane(field)), code);
  return cast<float>(format.number == Number::fixed ? cast<std::int16_t>(code) : code);
}

Expr code_of(const Format& format, Channel channel, Expr level, const Threshold& threshold) {
  const Field field = fields_of(format)[channel];
  const Lane lane = lane_for(field.bits);
  const bool whole = is_integer(level.type().lane);
  if (format.number == Number::floating)
    return bit_cast(level.type().with(lane), cast(float_lane(field), level));
  if (format.number == Number::fixed) return cast(lane, saturate<std::int16_t>(whole ? level : round(level)));
  if (field.bits != 8 * size_of(lane)) level = min(max(level, 0), highest(field));
  if (whole) return saturate(lane, level);
  return cast(lane, threshold && field.bits <= deepest_dither ? level + *threshold : round(level));
}

Pixel decode(const Domain& domain, const Format& format, const Samples& samples) {
  if (const std::optional<Order> order = lane_order(format)) {
    return {expand(domain, format, alpha, domain.arrange(in_order(format, samples[0]), *order)),
            format.alpha_mode};
  }
  return decode_codes(domain, format, codes_of(format, samples), false);
}

SourceDecoder::SourceDecoder(Builder& builder, const Domain& domain, const Variant& variant)
    : domain_(&domain), variant_(&variant) {
  if (variant.source.layout == Layout::palette) palette_.emplace(builder.add<Table<std::uint32_t>>());
}

Pixel SourceDecoder::operator()(const Samples& samples) const {
  const Format& format = variant_->source;
  if (format.is_yuv()) {
    // Colours that RGB cannot show are carried over to a destination that can hold them, or whose gamut they
    // may yet come into.
    const bool clamped =
        domain_->clamps() && !changes_colour(format.color_space, variant_->destination.color_space);
    return decode_codes(*domain_, format, codes_of(format, samples), clamped);
  }
  if (!palette_) return decode(*domain_, format, samples);
  return decode(*domain_, entry_format(format),
                {bit_cast<std::uint8_t>((*palette_)[cast<std::uint32_t>(samples[0])])});
}

Expr dither_threshold(Position position) {
  // A cell's rank has the bits of x ^ y and y, interleaved and reversed.
  const auto spread = [](Expr v) { return (v & 1) << 4 | (v & 2) << 1 | (v & 4) >> 2; };
  const Expr rank = spread(position.x) << 1 ^ spread(position.y) * 3;
  return cast<float>(rank) * (1.0F / 64) + 1.0F / 128;
}

Pixel with_alpha_of(const Domain& domain, const Format& format, const Pixel& pixel) {
  const bool straight = format.alpha_mode == Alpha::straight && format.green.bits != 0;
  return straight ? domain.straight(pixel) : domain.premultiplied(pixel);
}

Expr encode(const Domain& domain, const Format& format, Channel channel, const Pixel& pixel,
            const Threshold& threshold) {
  if (channel != alpha && format.is_yuv())
    return code_of(format, channel, encode_yuv(format, channel, domain.colour_of(pixel.value)), threshold);
  const Field field = fields_of(format)[channel];
  if (!domain.is_real() && field.bits > 8) {
    // can_use_bytes() allows this only for an opaque pixel that has its fine words.
    if (channel == alpha) return constant(lane_for(field.bits), highest(field));
    return mul_round((*pixel.fine)[channel], std::lround(highest(field) * 32768.0 / (255 << fine_bits)));
  }
  const Expr value = channel != alpha && format.is_grey()
                         ? grey_of(format.matrix, domain.colour_of(pixel.value))
                         : domain.channel(pixel.value, channel);
  return reduce(domain, format, channel, value, threshold);
}

Samples encode(const Domain& domain, const Format& format, Pixel pixel, const Threshold& threshold) {
  pixel = with_alpha_of(domain, format, pixel);
  if (const std::optional<Order> order = lane_order(format)) {
    Order lanes{};
    for (const Channel each : all_channels) lanes[(*order)[each]] = domain.order()[each];
    const Expr value = lanes == rgba_order ? pixel.value : swizzle(pixel.value, lanes);
    return {in_order(format, reduce(domain, format, alpha, value, threshold))};
  }
  Codes codes;
  for (const Channel each : channels_of(format)) codes[each] = encode(domain, format, each, pixel, threshold);
  return elements_of(format, codes);
}

bool shares_channels(const Format& from, const Format& to) {
  if (from.is_yuv() != to.is_yuv() || changes_colour(from.color_space, to.color_space)) return false;
  if (from.is_yuv() ? from.matrix != to.matrix && from.blue.bits != 0 : to.is_grey() && !from.is_grey())
    return false;
  return from.alpha_mode == Alpha::opaque ||
         (from.alpha_mode == Alpha::straight) == (to.alpha_mode == Alpha::straight);
}

Expr recode(const Format& from, const Format& to, Channel channel, std::span<const Codes> pixels,
            const Threshold& threshold) {
  const Levels in = levels_of(from, channel);
  const Levels out = levels_of(to, channel);
  const int bits = fields_of(from)[channel].bits;
  if (bits == 0)
    return code_of(to, channel, constant(Lane::f32, channel == alpha ? out.span : out.zero), std::nullopt);
  const double gain = out.span / in.span;
  const double offset = out.zero - in.zero * gain;
  if (pixels.size() == 1 && from.number == to.number && bits == fields_of(to)[channel].bits && gain == 1)
    return pixels[0][channel];

  int exponent = 0;
  const bool shifts = std::frexp(gain / static_cast<double>(pixels.size()), &exponent) == 0.5 &&
                      offset == 0 && from.number != Number::floating && to.number != Number::floating &&
                      std::max<int>(bits, fields_of(to)[channel].bits) <= 16 && (!threshold || exponent > 0);
  const auto sample = [&](const Codes& codes) {
    if (!shifts) return level_of(from, channel, codes[channel]);
    return cast<std::int32_t>(from.number == Number::fixed ? cast<std::int16_t>(codes[channel])
                                                           : codes[channel]);
  };
  Expr sum = sample(pixels[0]);
  for (const Codes& codes : pixels.subspan(1)) sum += sample(codes);
  if (!shifts)
    return code_of(to, channel, sum * (gain / static_cast<double>(pixels.size())) + offset, threshold);
  const int left = exponent - 1;
  return code_of(to, channel, left >= 0 ? sum << left : (sum + (1 << (-left - 1))) >> -left, std::nullopt);
}

}  // namespace loopsmith::pixel::detail
