#include "kernels/pixel/codec.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/pixel/layout.hpp"
#include "kernels/pixel/yuv.hpp"

namespace loopsmith::pixel::detail {
namespace {

constexpr int deepest_dither = 10;

constexpr int highest(Field field) { return (1 << field.bits) - 1; }

Type stored_type(const Format& format) { return element_type(format, {.size = format.bytes}); }

Lane float_lane(Field field) { return field.bits == 16 ? Lane::f16 : Lane::f32; }

/// The order of a format whose four lanes are its four channels.
std::optional<Order> lane_order(const Format& format) {
  const int bits = lane_bits(format);
  if (bits == 0 || format.alpha.bits == 0 || format.red.bits == 0 || format.is_grey()) return std::nullopt;
  return Order{format.red.offset / bits, format.green.offset / bits, format.blue.offset / bits,
               format.alpha.offset / bits};
}

/// The bits of a field as an unsigned number.
Expr extract(const Format& format, Expr stored, Field field) {
  if (lane_bits(format) != 0) return stored[field.offset / field.bits];
  const Expr word = format.bytes == 3 ? bit_cast<std::uint32_t>(combine(stored, 0)) : stored;
  return word >> field.offset & highest(field);
}

/// From the bits of one or more fields of this depth to the lanes of the domain.
Expr expand(const Domain& domain, const Format& format, Field field, Expr bits) {
  if (format.number == Number::floating)
    return cast<float>(bit_cast(bits.type().with(float_lane(field)), bits));
  if (domain.is_real()) return cast<float>(cast<std::int32_t>(bits)) * (1.0F / highest(field));
  if (field.bits == 8) return cast<std::uint8_t>(bits);
  // round(bits * 255 / highest). The least shift that lets the factor fit leaves it the most digits.
  const int shift = 9 - field.bits;
  const long factor = std::lround(std::ldexp(255.0 / highest(field), 15 - shift));
  return cast<std::uint8_t>(mul_round(cast<std::int16_t>(bits) << shift, factor));
}

/// The inverse of `expand`.
Expr reduce(const Domain& domain, const Format& format, Field field, Expr value, const Threshold& threshold) {
  const Lane lane = integer_lane(field.bits == 32 ? 4 : field.bits > 8 ? 2 : 1, false);
  if (format.number == Number::floating)
    return bit_cast(value.type().with(lane), cast(float_lane(field), value));
  if (!domain.is_real()) return field.bits == 8 ? value : mul_norm(value, highest(field));
  const bool fills_lane = field.bits == 8 * size_of(lane);
  return quantize(lane, (fills_lane ? value : min(max(value, 0), 1)) * highest(field),
                  field.bits <= deepest_dither ? threshold : std::nullopt);
}

Expr assemble_lanes(const Format& format, const std::array<Expr, 4>& channels) {
  const Type type = stored_type(format);
  const std::uint32_t ones = ~std::uint32_t{0} >> (32 - lane_bits(format));
  const Expr padding = constant(type.lane, ones);
  std::array<Operand, max_channels> lanes{padding, padding, padding, padding};
  const std::array<Field, 4> fields = fields_of(format);
  for (std::size_t c = 0; c < fields.size(); ++c) {
    if (fields[c].bits != 0) lanes[fields[c].offset / fields[c].bits] = channels[c];
  }
  return combine(std::span<const Operand>(lanes).first(type.channels));
}

Expr assemble_word(const Format& format, const std::array<Expr, 4>& channels) {
  const Lane lane = format.bytes == 3 ? Lane::u32 : stored_type(format).lane;
  std::uint64_t padding = ~std::uint64_t{0} >> (64 - 8 * format.bytes);
  Expr word = constant(lane, 0);
  const std::array<Field, 4> fields = fields_of(format);
  for (std::size_t c = format.is_grey() ? blue : red; c < fields.size(); ++c) {
    if (fields[c].bits == 0) continue;
    word |= cast(lane, channels[c]) << fields[c].offset;
    padding &= ~(static_cast<std::uint64_t>(highest(fields[c])) << fields[c].offset);
  }
  word |= padding;
  return format.bytes == 3 ? swizzle<0, 1, 2>(bit_cast<std::uint8_t>(word)) : word;
}

}  // namespace

bool fits_bytes(const Format& format) {
  if (format.layout != Layout::packed) return true;
  return std::ranges::all_of(fields_of(format),
                             [](Field field) { return field.bits <= 6 || field.bits == 8; });
}

Pixel decode(const Domain& domain, const Format& format, Expr stored) {
  if (const std::optional<Order> order = lane_order(format)) {
    return {expand(domain, format, format.alpha, domain.arrange(stored, *order)), format.alpha_mode};
  }
  const auto channel = [&](Field field, Expr missing) {
    return field.bits == 0 ? missing : expand(domain, format, field, extract(format, stored, field));
  };
  const Expr one = domain.one();
  const Expr zero = constant(one.type(), 0);
  return {domain.pack(channel(format.red, zero), channel(format.green, zero), channel(format.blue, zero),
                      channel(format.alpha, one)),
          format.alpha_mode};
}

SourceDecoder::SourceDecoder(Builder& builder, const Domain& domain, const Variant& variant)
    : domain_(&domain), variant_(&variant) {
  if (variant.source.layout == Layout::palette) palette_.emplace(builder.add<Table<std::uint32_t>>());
}

Pixel SourceDecoder::operator()(const Samples& samples) const {
  const Variant& v = *variant_;
  const Format& format = v.source;
  if (format.is_yuv()) {
    // Between two YUV images, colours that RGB cannot show are carried over.
    const bool clamped = !v.destination.is_yuv() || v.blend != Blend::src || v.has_stage || v.linear_light;
    return decode_yuv(*domain_, format, yuv_of(format, samples), clamped);
  }
  if (!palette_) return decode(*domain_, format, samples[0]);
  const Format entry =
      format.alpha_mode == Alpha::opaque ? formats::rgbx8 : formats::rgba8.with(format.alpha_mode);
  return decode(*domain_, entry, bit_cast<std::uint8_t>((*palette_)[cast<std::uint32_t>(samples[0])]));
}

Expr dither_threshold(Position position) {
  // A cell's rank has the bits of x ^ y and y, interleaved and reversed.
  const auto spread = [](Expr v) { return (v & 1) << 4 | (v & 2) << 1 | (v & 4) >> 2; };
  const Expr rank = spread(position.x) << 1 ^ spread(position.y) * 3;
  return cast<float>(rank) * (1.0F / 64) + 1.0F / 128;
}

Expr quantize(Lane lane, Expr value, const Threshold& threshold) {
  if (is_integer(value.type().lane)) return saturate(lane, value);
  return cast(lane, threshold ? value + *threshold : round(value));
}

Expr encode(const Domain& domain, const Format& format, Pixel pixel, const Threshold& threshold) {
  const bool straight = format.alpha_mode == Alpha::straight && format.red.bits != 0;
  pixel = straight ? domain.straight(pixel) : domain.premultiplied(pixel);
  if (const std::optional<Order> order = lane_order(format)) {
    Order lanes{};
    for (const Channel each : {red, green, blue, alpha}) lanes[(*order)[each]] = domain.order()[each];
    const Expr value = lanes == rgba_order ? pixel.value : swizzle(pixel.value, lanes);
    return reduce(domain, format, format.alpha, value, threshold);
  }
  const std::array<Field, 4> fields = fields_of(format);
  std::array<Expr, 4> channels;
  for (const Channel each : {red, green, blue, alpha}) {
    if (fields[each].bits == 0) continue;
    const Expr value = each != alpha && format.is_grey()
                           ? grey_of(format.matrix, domain.colour_of(pixel.value))
                           : domain.channel(pixel.value, each);
    channels[each] = reduce(domain, format, fields[each], value, threshold);
  }
  return lane_bits(format) != 0 ? assemble_lanes(format, channels) : assemble_word(format, channels);
}

}  // namespace loopsmith::pixel::detail
