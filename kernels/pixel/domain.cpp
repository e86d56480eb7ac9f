#include "kernels/pixel/domain.hpp"

namespace loopsmith::pixel::detail {

Domain Domain::reals_for(const Format& format) {
  Domain domain;
  domain.clamps_ = !format.is_yuv() && format.number == Number::normalized;
  domain.unbounded_ = format.number == Number::floating;
  return domain;
}

Domain Domain::bytes_for(const Format& format) {
  // Planes are made from pixels in any order.
  const Format& destination = format.layout != Layout::packed ? formats::rgba8 : format;
  Domain domain;
  domain.real_ = false;
  if (destination.red.bits == 0) {
    domain.alpha_only_ = true;
    domain.order_ = {};
  } else if (lane_bits(destination) == 8 && !destination.is_grey()) {
    const int r = destination.red.offset / 8;
    const int g = destination.green.offset / 8;
    const int b = destination.blue.offset / 8;
    domain.order_ = {r, g, b, (0 + 1 + 2 + 3) - (r + g + b)};
  }
  return domain;
}

Expr Domain::alpha_of(const Pixel& pixel) const {
  return pixel.mode == Alpha::opaque ? one() : channel(pixel.value, alpha);
}

Expr Domain::colour_of(Expr value) const { return swizzle(value, std::span(order_).first(3)); }

Expr Domain::pack(Expr r, Expr g, Expr b, Expr a) const {
  if (alpha_only_) return a;
  std::array<Expr, 4> lanes;
  lanes[order_[red]] = r;
  lanes[order_[green]] = g;
  lanes[order_[blue]] = b;
  lanes[order_[alpha]] = a;
  return combine(lanes[0], lanes[1], lanes[2], lanes[3]);
}

Expr Domain::arrange(Expr value, const Order& order) const {
  if (alpha_only_) return value[order[alpha]];
  if (order == order_) return value;
  Order lanes{};
  for (const Channel each : {red, green, blue, alpha}) lanes[order_[each]] = order[each];
  return swizzle(value, lanes);
}

Pixel Domain::premultiplied(const Pixel& pixel) const {
  if (pixel.mode != Alpha::straight) return pixel;
  const Expr a = alpha_of(pixel);
  const Expr factors = pack(a, a, a, one());
  return {real_ ? pixel.value * factors : mul_norm(pixel.value, factors)};
}

Pixel Domain::straight(const Pixel& pixel) const {
  if (pixel.mode != Alpha::premultiplied) return pixel;
  const Expr a = alpha_of(pixel);
  return {pack(select(a > 0, colour_of(pixel.value) / a, 0), a), Alpha::straight};
}

Expr Domain::unbiased(Expr biased) const {
  return real_ ? biased : cast<std::int16_t>(bit_cast<std::uint32_t>(biased));
}

Expr Domain::weight_of_byte(Expr byte, Operand factor) const {
  const Expr fraction = constant(Lane::f32, factor);
  if (real_) return cast<float>(byte) * (1.0F / 255) * fraction;
  // 255 * 128.5 rounds down to 32767.
  return cast<std::int16_t>(
      mul_high(cast<std::uint16_t>(byte) << 8, round_to_word(fraction * (128.5F * 256))));
}

Expr Domain::scale(Expr value, Expr weight) const {
  return real_ ? value * weight : cast<std::uint8_t>(mul_round(cast<std::int16_t>(value), weight));
}

Expr Domain::mix(Expr from, Expr to, Expr weight) const {
  return real_ ? from * (1 - weight) + to * weight : advance(from, difference(from, to), weight);
}

Expr Domain::difference(Expr from, Expr to) const {
  return real_ ? to - from : cast<std::int16_t>(to) - cast<std::int16_t>(from);
}

Expr Domain::advance(Expr from, Expr difference, Expr weight) const {
  return from + (real_ ? difference * weight : cast<std::uint8_t>(mul_round(difference, weight)));
}

Expr round_to_word(Expr value) { return cast<std::uint16_t>(bit_cast<std::uint32_t>(value + rounding_bias)); }

}  // namespace loopsmith::pixel::detail
