#include "kernels/pixel/stages.hpp"

namespace loopsmith::pixel::detail {
namespace {

constexpr int matrix_columns = 5;
constexpr int offset_column = 4;

/// A mild matrix has factors below 4, which makes them Q13 words.
constexpr int factor_bits = 13;

// Interpolants at Chebyshev nodes, highest power first, over what the curved part of sRGB needs up to 1. Both
// are within 2.5e-6, a sixth of a 16-bit step.
using Coefficients = std::array<float, 7>;
/// x^(4/5)
constexpr Coefficients power_4_5 = {-0.103842522F, 0.498618242F, -1.03022121F, 1.2231011F,
                                    -0.998902081F, 1.37926013F,  0.0319863424F};
/// 1.055 x^(5/3) - 0.055
constexpr Coefficients scaled_power_5_3 = {0.0628991903F, -0.299593939F, 0.630678855F, -0.834129365F,
                                           1.35887969F,   0.140903314F,  -0.059637745F};

Expr polynomial(const Coefficients& coefficients, Expr x) {
  Expr sum = constant(x.type(), coefficients[0]);
  for (const float coefficient : std::span(coefficients).subspan(1)) sum = sum * x + coefficient;
  return sum;
}

bool may_exceed_one(const Variant& v) {
  return v.destination.is_yuv() || v.destination.number == Number::floating ||
         v.source.number == Number::floating || v.backdrop.number == Number::floating;
}

template <class Function>
Pixel map_straight_colour(const Domain& domain, const Pixel& pixel, const Function& function) {
  const Pixel straight = domain.straight(pixel);
  return {domain.pack(function(domain.colour_of(straight.value)), domain.alpha_of(straight)), straight.mode};
}

}  // namespace

Stages::Stages(Builder& builder, const Domain& domain, const Variant& variant, const Values& values,
               const Stage& stage)
    : domain_(&domain), variant_(&variant), values_(&values), stage_(&stage) {
  if (!variant.has_curves) return;
  for (auto& curve : curves_) curve.emplace(builder.add<Table<std::uint8_t, 256>>());
}

Pixel Stages::operator()(Pixel pixel) const {
  if (variant_->matrix != MatrixKind::none) {
    pixel = domain_->is_real() ? matrix_on_reals(pixel) : matrix_on_bytes(pixel);
  }
  if (variant_->has_curves) pixel = curves(pixel);
  if (variant_->has_stage) {
    const Expr changed = stage_->function(Rgba(domain_->straight(pixel).value),
                                          Rgba((*values_)(&Parameters::stage_arguments)));
    const bool deep = variant_->destination.number == Number::floating;
    const Expr colour = domain_->colour_of(changed);
    pixel = {domain_->pack(deep ? colour : clamp(colour, 0, 1), clamp(changed[alpha], 0, 1)),
             Alpha::straight};
  }
  return variant_->has_tint ? tinted(pixel) : pixel;
}

// A mild matrix is linear in the colour, so it applies to premultiplied pixels if alpha takes the place of 1.
Pixel Stages::matrix_on_reals(const Pixel& pixel) const {
  const bool mild = !variant_->changes_alpha();
  const Pixel in = mild ? pixel : domain_->straight(pixel);
  const Expr white = in.mode == Alpha::premultiplied ? domain_->alpha_of(in) : domain_->one();
  const auto row = [&](Channel out) {
    const auto factor = [&](int column) {
      return (*values_)(&Parameters::matrix, matrix_columns * out + column);
    };
    Expr sum = factor(offset_column) * white;
    for (const Channel each : {red, green, blue}) sum += factor(each) * in.value[each];
    if (!mild) sum += factor(alpha) * domain_->alpha_of(in);
    return clamp(sum, 0, white);
  };
  return {domain_->pack(row(red), row(green), row(blue), mild ? domain_->alpha_of(in) : row(alpha)),
          mild ? in.mode : Alpha::straight};
}

Pixel Stages::matrix_on_bytes(const Pixel& pixel) const {
  constexpr int full = 255 << fine_bits;
  constexpr int sum_bits = fine_bits + factor_bits - 15;
  const bool premultiplied = pixel.mode == Alpha::premultiplied;
  const Expr a = domain_->alpha_of(pixel);
  const auto word = [&](Channel each) {
    if (pixel.fine) return clamp((*pixel.fine)[each], 0, full);
    return cast<std::int16_t>(domain_->channel(pixel.value, each)) << fine_bits;
  };
  const auto row = [&](Channel out) {
    const auto factor = [&](int column) {
      return cast<std::int16_t>(
          round((*values_)(&Parameters::matrix, matrix_columns * out + column) * (1 << factor_bits)));
    };
    const Expr white = premultiplied ? word(alpha) : constant(Lane::i16, full);
    Expr sum = mul_round(white, factor(offset_column)) + (1 << (sum_bits - 1));
    for (const Channel each : {red, green, blue}) sum += mul_round(word(each), factor(each));
    return saturate<std::uint8_t>(sum >> sum_bits);
  };
  const Expr value = domain_->pack(row(red), row(green), row(blue), a);
  return {premultiplied ? min(value, a) : value, pixel.mode};
}

Pixel Stages::curves(const Pixel& pixel) const {
  const Pixel in = domain_->straight(pixel);
  const auto apply = [&](Channel each) {
    const auto& curve = *curves_[each];
    const Expr value = each == alpha ? domain_->alpha_of(in) : domain_->channel(in.value, each);
    if (!domain_->is_real()) return curve[value];
    const Expr position = clamp(value, 0, 1) * 255;
    const Expr below = cast<std::uint8_t>(min(position, 254));
    const Expr low = cast<float>(curve[below]);
    const Expr rise = cast<float>(curve[below + 1]) - low;
    return (low + rise * (position - cast<float>(below))) * (1.0F / 255);
  };
  return {domain_->pack(apply(red), apply(green), apply(blue), apply(alpha)), Alpha::straight};
}

Pixel Stages::tinted(const Pixel& pixel) const {
  const auto factor = [&](Channel each) { return (*values_)(&Parameters::tint, each); };
  const Expr factors = domain_->pack(factor(red), factor(green), factor(blue), constant(Lane::f32, 1));
  return {domain_->scale(pixel.value, domain_->weight(factors)), pixel.mode};
}

Pixel to_linear_light(const Domain& domain, const Variant& variant, const Pixel& pixel) {
  return map_straight_colour(domain, pixel, [&](Expr c) {
    const Expr base = max(c, 0.04F) * (1 / 1.055F) + 0.055F / 1.055F;
    const Expr within = min(base, 1);
    const Expr power = may_exceed_one(variant) ? exp(log(base) * 2.4F)
                                               : within * within * polynomial(power_4_5, sqrt(within));
    return select(c <= 0.04045F, c * (1 / 12.92F), power);
  });
}

Pixel from_linear_light(const Domain& domain, const Variant& variant, const Pixel& pixel) {
  return map_straight_colour(domain, pixel, [&](Expr c) {
    const Expr base = max(c, 0.003F);
    const Expr curved = may_exceed_one(variant) ? exp(log(base) * (1 / 2.4F)) * 1.055F - 0.055F
                                                : polynomial(scaled_power_5_3, sqrt(sqrt(min(base, 1))));
    return select(c <= 0.0031308F, c * 12.92F, curved);
  });
}

}  // namespace loopsmith::pixel::detail
