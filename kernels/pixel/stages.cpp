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

/// Whether all colours are sRGB from 0 to 1, for which there are short polynomials.
bool is_plain_srgb(const Variant& v) {
  const Transfer transfer = v.destination.color_space.transfer;
  return (transfer == Transfer::unstated || transfer == Transfer::srgb) && !v.destination.is_yuv() &&
         v.destination.number != Number::floating && v.source.number != Number::floating &&
         v.backdrop.number != Number::floating;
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
  if (variant.has_curves) {
    for (auto& curve : curves_) curve.emplace(builder.add<Table<std::uint8_t, 256>>());
  }
  if (variant.has_cube) cube_.emplace(builder.add<Table<float>>());
  if (variant.has_stage_table) stage_table_.emplace(builder.add<Table<float>>());
}

Pixel Stages::after_filter(const Pixel& pixel) const {
  const Pixel curved = with_curve_changed(*domain_, *variant_, pixel);
  return variant_->overshoots ? within_range(curved) : curved;
}

Pixel Stages::operator()(Pixel pixel) const {
  const Variant& v = *variant_;
  if (v.matrix != MatrixKind::none)
    pixel = domain_->is_real() ? matrix_on_reals(pixel) : matrix_on_bytes(pixel);
  if (v.has_curves) pixel = curves(pixel);
  if (v.has_cube) pixel = map_straight_colour(*domain_, pixel, [&](Expr c) { return through_cube(c); });
  if (v.has_stage) {
    const Expr changed =
        stage_->function(Rgba(domain_->straight(pixel).value), Rgba((*values_)(&Parameters::stage_arguments)),
                         stage_table_ ? &*stage_table_ : nullptr);
    pixel = {domain_->pack(domain_->bounded(domain_->colour_of(changed)), clamp(changed[alpha], 0, 1)),
             Alpha::straight};
  }
  if (v.has_tint) pixel = tinted(pixel);
  if (!changes_colour(v.source.color_space, v.destination.color_space)) return pixel;
  return map_straight_colour(*domain_, pixel, [&](Expr c) {
    return domain_->bounded(change_colour(c, v.source.color_space, v.destination.color_space, v.peak,
                                          accuracy_for(v.destination)));
  });
}

Pixel Stages::within_range(const Pixel& pixel) const {
  if (!domain_->is_real()) return {min(pixel.value, domain_->alpha_of(pixel)), pixel.mode};
  // Where the colour is to be straight, dividing by the alpha as it was filtered keeps a flat colour flat.
  const Pixel in = variant_->destination.alpha_mode == Alpha::straight ? domain_->straight(pixel) : pixel;
  const Expr a = clamp(domain_->alpha_of(in), 0, 1);
  const Expr white = in.mode == Alpha::premultiplied ? a : domain_->one();
  const Expr colour = domain_->colour_of(in.value);
  return {domain_->pack(domain_->clamps() ? clamp(colour, 0, white) : colour, a), in.mode};
}

// The walk from the cell's darkest corner to its brightest takes the axes in the order of their fractions.
Expr Stages::through_cube(Expr colour) const {
  const Expr size = (*values_)(&Parameters::cube_size);
  const Expr last = clamp(cast<float>(size), 2, 256) - 1;
  const Expr position = clamp(colour, 0, 1) * last;
  const Expr cell = cast<std::int32_t>(min(position, last - 1));
  const Expr f = position - cast<float>(cell);
  const std::array steps = {constant(Lane::i32, 3), size * 3, size * size * 3};
  const Expr most = max(f[0], max(f[1], f[2]));
  const Expr least = min(f[0], min(f[1], f[2]));
  const Expr middle = max(min(f[0], f[1]), min(max(f[0], f[1]), f[2]));
  const Expr darkest = cell[0] * steps[0] + cell[1] * steps[1] + cell[2] * steps[2];
  const Expr brightest = darkest + (steps[0] + steps[1] + steps[2]);
  const Expr second = darkest + select(f[0] == most, steps[0], select(f[1] == most, steps[1], steps[2]));
  const Expr third = brightest - select(f[2] == least, steps[2], select(f[1] == least, steps[1], steps[0]));
  const auto at = [&](Expr index) { return cube_->read({Lane::f32, 3}, index); };
  return domain_->bounded((at(darkest) * (1 - most) + at(second) * (most - middle)) +
                          (at(third) * (middle - least) + at(brightest) * least));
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
    return out == alpha ? clamp(sum, 0, 1) : domain_->bounded(sum, white);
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
    if (pixel.fine) return (*pixel.fine)[each];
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

Pixel with_curve_changed(const Domain& domain, const Variant& variant, const Pixel& pixel) {
  if (variant.curve == Curve::keep) return pixel;
  return map_straight_colour(domain, pixel, [&](Expr c) {
    const Transfer transfer = variant.source.color_space.transfer;
    if (variant.curve == Curve::remove) return to_linear(transfer, c, Accuracy::full);
    const bool last = !changes_colour(variant.source.color_space, variant.destination.color_space);
    if (!last || !domain.clamps()) return from_linear(transfer, c, Accuracy::full);
    return clamp(from_linear(transfer, c, accuracy_for(variant.destination)), 0, 1);
  });
}

Pixel to_linear_light(const Domain& domain, const Variant& variant, const Pixel& pixel) {
  return map_straight_colour(domain, pixel, [&](Expr c) {
    if (!is_plain_srgb(variant))
      return to_linear(variant.destination.color_space.transfer, c, Accuracy::full);
    const Expr base = min(max(c, 0.04F) * (1 / 1.055F) + 0.055F / 1.055F, 1);
    return select(c <= 0.04045F, c * (1 / 12.92F), base * base * polynomial(power_4_5, sqrt(base)));
  });
}

Pixel from_linear_light(const Domain& domain, const Variant& variant, const Pixel& pixel) {
  return map_straight_colour(domain, pixel, [&](Expr c) {
    if (!is_plain_srgb(variant))
      return from_linear(variant.destination.color_space.transfer, c, Accuracy::full);
    return select(c <= 0.0031308F, c * 12.92F, polynomial(scaled_power_5_3, sqrt(sqrt(clamp(c, 0.003F, 1)))));
  });
}

}  // namespace loopsmith::pixel::detail
