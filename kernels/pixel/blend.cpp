// W3C Compositing and Blending Level 1. With premultiplied source s and backdrop d, their alphas sa and da,
// and their straight colours Cs and Cb, a blend function B gives
//
//   s (1 - da) + d (1 - sa) + sa da B(Cb, Cs)
//
// Most formulas below have B multiplied out, and give the right alpha when applied to that channel too.
#include "kernels/pixel/blend.hpp"

#include "kernels/pixel/fraction.hpp"

namespace loopsmith::pixel::detail {
namespace {

/// Stands in for a divisor of 0: then 0 / 0 is 0, and any other quotient is beyond what it is clamped to.
constexpr float tiny = 1e-30F;

/// B = 2 Cb Cs if Cb <= 1/2, otherwise 1 - 2 (1 - Cb) (1 - Cs).
Fraction overlay(Fraction s, Fraction sa, Fraction d, Fraction da) {
  const Fraction rest = da - d;
  return rounded(s * ~distance(d, rest) + d * ~sa + (d - rest) * sa);
}

Fraction polynomial(const Domain& domain, Blend mode, Fraction s, Fraction sa, Fraction d, Fraction da) {
  const auto without_alpha = [&]<class Number>(Number pixel) {
    return Number{domain.pack(domain.colour_of(pixel.value), constant(pixel.value.type().lane, 0))};
  };
  // s + d - overlap, in an order that leaves neither 0 to 1 nor the values of opaque pixels.
  const auto sum_less = [&](Products overlap) {
    return Fraction{greater(s, d).value - rounded(overlap).value} + lesser(s, d);
  };
  switch (mode) {
    case Blend::clear: return {constant(d.value.type(), 0)};
    case Blend::src: return s;
    case Blend::dst: return d;
    case Blend::src_over: return s + d * ~sa;
    case Blend::dst_over: return d + s * ~da;
    case Blend::src_in: return rounded(s * da);
    case Blend::dst_in: return rounded(d * sa);
    case Blend::src_out: return rounded(s * ~da);
    case Blend::dst_out: return rounded(d * ~sa);
    case Blend::src_atop: return rounded(s * da + d * ~sa);
    case Blend::dst_atop: return rounded(d * sa + s * ~da);
    case Blend::xor_: return rounded(s * ~da + d * ~sa);
    case Blend::plus:
      if (domain.clamps()) return lesser(s + d, {domain.one()});
      if (!domain.is_unbounded()) return lesser(s + d, greater(greater(s, d), {domain.one()}));
      return {domain.pack(domain.colour_of((s + d).value), min((sa + da).value, 1))};
    // B = Cb Cs
    case Blend::multiply: return rounded(s * (~da + d) + d * ~sa);
    // B = Cb + Cs - Cb Cs
    case Blend::screen: return s + d * ~s;
    case Blend::overlay: return overlay(s, sa, d, da);
    case Blend::hard_light: return overlay(d, da, s, sa);
    // B = min(Cb, Cs) and max(Cb, Cs)
    case Blend::darken: return sum_less(greater(s * da, d * sa));
    case Blend::lighten: return sum_less(lesser(s * da, d * sa));
    // B = |Cb - Cs|
    case Blend::difference: {
      const Products overlap = lesser(s * da, d * sa);
      return rounded((as_product(s) - overlap) + (as_product(d) - without_alpha(overlap)));
    }
    // Exclusion: B = Cb + Cs - 2 Cb Cs
    default: return rounded(mixed(s, ~without_alpha(s), d));
  }
}

Expr lowest(Expr colour) { return min(colour[0], min(colour[1], colour[2])); }
Expr highest(Expr colour) { return max(colour[0], max(colour[1], colour[2])); }
Expr saturation(Expr colour) { return highest(colour) - lowest(colour); }
Expr luminosity(Expr colour) { return colour[0] * 0.3F + colour[1] * 0.59F + colour[2] * 0.11F; }

Expr with_saturation(Expr colour, Expr wanted) {
  return (colour - lowest(colour)) * (min(wanted, 1) / max(saturation(colour), tiny));
}

/// SetLum and ClipColor, for colours that reach up to `white`. Clipping scales the distances from grey.
Expr with_luminosity(Expr colour, Expr wanted, Expr white) {
  const Expr chroma = colour - luminosity(colour);
  const Expr room = min(wanted / max(-lowest(chroma), tiny), (white - wanted) / max(highest(chroma), tiny));
  return wanted + chroma * clamp(room, 0, 1);
}

/// sa da B(Cb, Cs), for the modes that are not polynomial.
Expr blended_part(const Domain& domain, const BlendMode& mode, Expr s, Expr sa, Expr d, Expr da) {
  const Expr both = sa * da;
  if (mode.function != nullptr) {
    const auto straight = [&](Expr colour, Expr a) { return Rgb(domain.bounded(colour / max(a, tiny))); };
    const Expr mixed = domain.bounded(mode.function(straight(d, da), straight(s, sa)));
    return domain.is_unbounded() ? select(both > 0, both * mixed, 0) : both * mixed;
  }
  // The last four modes commute with scaling, so they take sa da Cs and sa da Cb and need no division.
  const auto cs = [&] { return s * da; };
  const auto cb = [&] { return d * sa; };
  switch (mode.built_in) {
    // B = min(1, Cb / (1 - Cs))
    case Blend::color_dodge: return min(max(d, 0) * (sa * sa) / max(sa - s, tiny), both);
    // B = 1 - min(1, (1 - Cb) / Cs)
    case Blend::color_burn: return both - min(max(da - d, 0) * (sa * sa) / max(s, tiny), both);
    // B = Cb + (2 Cs - 1) (Cb (1 - Cb) if Cs <= 1/2, otherwise D(Cb) - Cb)
    case Blend::soft_light: {
      const Expr b = clamp(d * (1 / max(da, tiny)), 0, 1);
      const Expr lifted = select(b <= 0.25F, ((16 * b - 12) * b + 4) * b, sqrt(b));
      const Expr contrast = s + s - sa;
      return cb() + contrast * da * select(contrast <= 0, b - b * b, lifted - b);
    }
    case Blend::hue: return with_luminosity(with_saturation(s, saturation(cb())), luminosity(cb()), both);
    case Blend::saturation:
      return with_luminosity(with_saturation(d, saturation(cs())), luminosity(cb()), both);
    case Blend::color: return with_luminosity(cs(), luminosity(cb()), both);
    default: return with_luminosity(cb(), luminosity(cs()), both);
  }
}

}  // namespace

Expr blend(const Domain& domain, const BlendMode& mode, const Pixel& source, const Pixel& backdrop) {
  const Expr sa = domain.alpha_of(source);
  const Expr da = domain.alpha_of(backdrop);
  if (mode.function == nullptr && is_polynomial(mode.built_in)) {
    return polynomial(domain, mode.built_in, {source.value}, {sa}, {backdrop.value}, {da}).value;
  }
  const Expr s = domain.colour_of(source.value);
  const Expr d = domain.colour_of(backdrop.value);
  return domain.pack(s * (1 - da) + d * (1 - sa) + blended_part(domain, mode, s, sa, d, da),
                     sa + da * (1 - sa));
}

// d + weight (s - d sa)
Expr faded_src_over(const Domain& domain, const Pixel& source, const Pixel& backdrop, Expr weight) {
  const Expr sa = domain.alpha_of(source);
  if (domain.is_real()) return source.value * weight + backdrop.value * (1 - sa * weight);
  const Expr s = cast<std::int16_t>(source.value);
  const Expr d = cast<std::int16_t>(backdrop.value);
  const Expr hidden = mul_round(d, domain.weight_of_byte(splat(sa, d.type().channels)));
  return saturate<std::uint8_t>(d + mul_round(s - hidden, weight));
}

}  // namespace loopsmith::pixel::detail
