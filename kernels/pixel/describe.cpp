// The one description behind every composite: source, stages, blend, coverage and destination in a single
// loop.
#include <algorithm>

#include <loopsmith/loopsmith.hpp>

#include "kernels/pixel/blend.hpp"
#include "kernels/pixel/codec.hpp"
#include "kernels/pixel/gradient.hpp"
#include "kernels/pixel/sampler.hpp"
#include "kernels/pixel/stages.hpp"
#include "kernels/pixel/variant.hpp"
#include "kernels/pixel/yuv.hpp"

namespace loopsmith::pixel::detail {
namespace {

/// Whether opacity can be left until after the blend, where it acts like coverage.
bool fades_like_coverage(Blend blend) { return is_bounded(blend) && blend != Blend::plus; }

/// Whether the samples of a YUV source can go into whole blocks of a YUV destination as they are.
bool only_repacks(const Variant& v) {
  return v.copies() && v.kind == SourceKind::streamed && v.source.is_yuv() &&
         v.source.layout != Layout::p010 && v.source.matrix == v.destination.matrix &&
         v.source.range == v.destination.range && v.matrix == MatrixKind::none && !v.changes_alpha() &&
         !v.has_tint && v.block_columns * v.block_rows == 4;
}

class Description {
 public:
  Description(const Variant& variant, const Extras& extras, Builder& builder)
      : variant_(&variant),
        mode_(extras.blend),
        domain_(can_use_bytes(variant) ? Domain::bytes_for(variant.destination) : Domain::reals()),
        values_(builder, variant, extras.baked),
        stages_(builder, domain_, variant, values_, *extras.stage),
        decoder_(builder, domain_, variant) {
    mode_.built_in = variant.blend;
    if (variant.kind == SourceKind::streamed) {
      source_ = Streams(builder, variant, variant.source);
    } else if (variant.is_image()) {
      sampler_.emplace(builder, domain_, variant, values_, decoder_);
    } else if (variant.kind != SourceKind::solid) {
      gradient_.emplace(builder, domain_, variant, values_);
    }
    if (variant.fills_tile()) return;
    if (variant.has_backdrop) backdrop_ = Streams(builder, variant, variant.backdrop);
    if (variant.has_mask) mask_ = Streams(builder, variant, formats::a8);
  }

  void draw_pixel(Builder& builder) const;
  void draw_block(Builder& builder) const;
  void fill_tile(Builder& builder) const { sampler_->fill_tile(builder); }

 private:
  [[nodiscard]] Pixel source(Corner corner) const;
  [[nodiscard]] Pixel compose(Pixel source, Pixel backdrop, Corner corner) const;

  [[nodiscard]] Pixel other_backdrop(Corner corner) const {
    return decode(domain_, variant_->backdrop, backdrop_.at(corner)[0]);
  }

  [[nodiscard]] Threshold threshold(Position position) const {
    return variant_->dither ? Threshold(dither_threshold(position)) : std::nullopt;
  }

  const Variant* variant_;
  BlendMode mode_;
  Domain domain_;
  // These declare the kernel's arguments, in order.
  Values values_;
  Stages stages_;
  SourceDecoder decoder_;
  std::optional<Sampler> sampler_;
  std::optional<GradientSource> gradient_;
  Streams source_;
  Streams backdrop_;
  Streams mask_;
};

Pixel Description::source(Corner corner) const {
  if (variant_->kind == SourceKind::streamed) return stages_(decoder_(source_.at(corner)));
  if (sampler_) return stages_(sampler_->at(corner));
  if (gradient_) return stages_(gradient_->at(corner));
  const Expr colour = domain_.is_real() ? values_(&Parameters::color) : values_(&Parameters::color_bytes);
  return stages_({domain_.arrange(colour), variant_->source_alpha});
}

Pixel Description::compose(Pixel source, Pixel backdrop, Corner corner) const {
  const Variant& v = *variant_;
  if (v.copies()) return source;
  if (v.linear_light) {
    source = to_linear_light(domain_, v, source);
    backdrop = to_linear_light(domain_, v, backdrop);
  }
  source = domain_.premultiplied(source);
  backdrop = domain_.premultiplied(backdrop);

  std::optional<Expr> coverage;
  const bool late_opacity = v.has_opacity && fades_like_coverage(v.blend);
  if (v.has_mask) {
    coverage = domain_.weight_of_byte(mask_.at(corner)[0],
                                      late_opacity ? Operand(values_(&Parameters::opacity)) : 1);
  } else if (late_opacity) {
    coverage = domain_.weight(values_(&Parameters::opacity));
  }
  if (v.has_opacity && !late_opacity) {
    source = {domain_.scale(source.value, domain_.weight(values_(&Parameters::opacity)))};
  }

  Pixel result;
  if (!coverage) {
    result.value = blend(domain_, mode_, source, backdrop);
  } else if (v.blend == Blend::src_over && !v.has_blend_function && source.mode != Alpha::opaque) {
    result.value = faded_src_over(domain_, source, backdrop, *coverage);
  } else {
    result.value = domain_.mix(backdrop.value, blend(domain_, mode_, source, backdrop), *coverage);
  }
  return v.linear_light ? from_linear_light(domain_, v, result) : result;
}

void Description::draw_pixel(Builder& builder) const {
  const Variant& v = *variant_;
  const Format& format = v.destination;
  InOut<Any> out = builder.in_out(element_type(format, {.size = format.bytes}));
  const Pixel drawn = source({});
  const Pixel result = compose(drawn, v.has_backdrop ? other_backdrop({}) : decode(domain_, format, out), {});
  Expr stored = encode(domain_, format, result, v.dither ? threshold(values_.position({})) : std::nullopt);

  // Where nothing is drawn, the pixel must keep even what a round trip loses: colour without alpha, the last
  // bit of a float, padding.
  const bool straight = format.alpha_mode == Alpha::straight;
  const bool lossy = straight || v.linear_light || format.number == Number::floating || has_padding(format);
  if (!v.has_backdrop && v.has_mask && lossy) stored = select(mask_.at({})[0] == 0, out, stored);
  if (!v.has_backdrop && straight && is_bounded(v.blend) && drawn.mode != Alpha::opaque) {
    stored = select(domain_.alpha_of(drawn) == 0, out, stored);
  }
  out = stored;
}

// The backdrop is not clamped to RGB, so the Porter-Duff operators act as if on YUV itself, and leave the
// samples under a transparent source as they are.
void Description::draw_block(Builder& builder) const {
  const Variant& v = *variant_;
  const Format& format = v.destination;
  const bool planar = format.layout == Layout::i420;
  const Type luma_type{Lane::u8, v.block_columns};
  std::array lumas{builder.in_out(luma_type), builder.in_out(luma_type)};
  InOut<Any> chroma = builder.in_out({Lane::u8, planar ? 1 : 2});
  InOut<Any> last = planar ? builder.in_out(Lane::u8) : chroma;
  const Expr old_u = chroma[0];
  const Expr old_v = planar ? Expr(last) : chroma[1];

  const auto store_chroma = [&](Expr new_u, Expr new_v) {
    if (planar) {
      chroma = new_u;
      last = new_v;
    } else {
      chroma = combine(new_u, new_v);
    }
  };
  if (only_repacks(v)) {
    const auto at = [&](int column, int row) { return yuv_of(v.source, source_.at({column, row})); };
    for (const int row : {0, 1}) lumas[row] = combine(at(0, row).y, at(1, row).y);
    store_chroma(average(at(0, 0).u, at(0, 1).u), average(at(0, 0).v, at(0, 1).v));
    return;
  }

  std::optional<Expr> sum;
  for (int row = 0; row < v.block_rows; ++row) {
    std::array<Operand, 2> line{0, 0};
    for (int column = 0; column < v.block_columns; ++column) {
      const Corner corner{column, row};
      const Pixel backdrop = v.has_backdrop
                                 ? other_backdrop(corner)
                                 : decode_yuv(domain_, format, {lumas[row][column], old_u, old_v}, false);
      Pixel drawn = source(corner);
      if (v.source.number == Number::floating) drawn.value = clamp(drawn.value, 0, 1);
      const Expr result = domain_.premultiplied(compose(drawn, backdrop, corner)).value;
      const Expr colour = domain_.is_real() ? result : cast<std::int16_t>(result);
      line[column] = quantize(Lane::u8, encode_yuv(format, colour).y, threshold(values_.position(corner)));
      sum = sum ? *sum + colour : colour;
    }
    lumas[row] = combine(std::span<const Operand>(line).first(v.block_columns));
  }

  const int drawn_pixels = v.block_columns * v.block_rows;
  const Yuv mean = encode_yuv(format, *sum, drawn_pixels);
  const Position first = values_.position({});
  const auto sample = [&](Expr old, Expr drawn) {
    // The block's other pixels, if the image has any, keep their part of the old chroma.
    if (drawn_pixels < 4)
      drawn = Domain::reals().mix(cast<float>(old), cast<float>(drawn), values_.share() * drawn_pixels);
    return quantize(Lane::u8, drawn, threshold({first.x >> 1, first.y >> 1}));
  };
  const Expr new_u = sample(old_u, mean.u);
  store_chroma(new_u, sample(old_v, mean.v));
}

void describe(const Variant& variant, const Extras& extras, Builder& builder) {
  // Checked here, a format costs nothing on a cache hit.
  const Format& destination = variant.destination;
  check_format(destination, "the destination");
  if (variant.is_image()) check_format(variant.source, "the source");
  if (variant.has_backdrop) check_format(variant.backdrop, "the backdrop");
  if (destination.layout != Layout::packed && destination.layout != Layout::i420 &&
      destination.layout != Layout::nv12) {
    refuse("the destination",
           "must be a packed format, I420 or NV12; palettes, YUY2 and P010 are sources only");
  }
  if (variant.backdrop.layout != Layout::packed) refuse("the backdrop", "must be a packed format");
  if (variant.blend > Blend::luminosity || variant.edge > Edge::reflect) {
    refuse("the blend mode or the edge", "is outside its enumeration");
  }

  const Description description(variant, extras, builder);
  if (variant.fills_tile()) return description.fill_tile(builder);
  destination.is_yuv() ? description.draw_block(builder) : description.draw_pixel(builder);
}

constexpr Stage no_stage;

// One description under three keys, so that a request pays only for the length that it needs.
constexpr Kernel brief{"composite", [](const Blit& blit, Builder& builder) {
                         describe(blit.variant(), {{}, &no_stage, nullptr}, builder);
                       }};
constexpr Kernel plain{"composite", [](const Variant& variant, Builder& builder) {
                         describe(variant, {{}, &no_stage, nullptr}, builder);
                       }};
constexpr Kernel extended{"composite", [](const Variant& variant, const Extras& extras, Builder& builder) {
                            describe(variant, extras, builder);
                          }};

Specializer& cache_of(const Style& style) {
  return style.specializer ? *style.specializer : Specializer::shared();
}

}  // namespace

// Bytes are several times quicker than reals. They serve where they can, as long as no more than three
// roundings come together, which keeps the result within 1 of the formula's.
bool can_use_bytes(const Variant& variant) {
  const Variant& v = variant;
  const Format& out = v.destination;
  if (v.linear_light || v.dither || v.has_stage || v.has_blend_function || !is_polynomial(v.blend) ||
      v.matrix == MatrixKind::general || !fits_bytes(out) || (v.is_image() && !fits_bytes(v.source)) ||
      (v.has_backdrop && !fits_bytes(v.backdrop))) {
    return false;
  }
  const bool from_yuv = v.is_image() && v.source.is_yuv();
  // Bytes would clamp the colours that YUV has and RGB lacks.
  if (out.is_yuv() && (from_yuv || !v.copies())) return false;
  const bool premultiplied = v.source_alpha == Alpha::premultiplied;
  const bool stays_straight = out.alpha_mode == Alpha::straight;
  if (stays_straight && (premultiplied || !v.copies())) return false;

  const bool has_matrix = v.matrix != MatrixKind::none;
  // A curve can be steep enough to turn any rounding before it into a large error.
  if (v.has_curves && (premultiplied || from_yuv || has_matrix || v.kind != SourceKind::streamed))
    return false;

  const bool straight = v.source_alpha == Alpha::straight || v.has_curves;
  const bool early_opacity = v.has_opacity && !fades_like_coverage(v.blend);
  const bool late_opacity = v.has_opacity && !early_opacity;
  const std::array roundings = {from_yuv || has_matrix,
                                v.has_tint,
                                straight && !stays_straight,
                                v.has_backdrop && v.backdrop.alpha_mode == Alpha::straight,
                                early_opacity,
                                v.blend != Blend::src,
                                v.has_mask || late_opacity,
                                out.is_grey() || out.is_yuv()};
  return std::ranges::count(roundings, true) <= 3;
}

[[gnu::flatten]] DynamicFunction compile(const Blit& blit, const Style& style) {
  return cache_of(style).specialize_2d(style.options, brief, blit);
}

DynamicFunction compile(const Variant& variant, const Style& style, const Parameters& parameters) {
  if (style.bake || variant.has_stage || variant.has_blend_function) {
    const Extras extras{variant.has_blend_function ? style.blend : BlendMode(), &style.stage,
                        style.bake ? &parameters : nullptr};
    return cache_of(style).specialize_2d(style.options, extended, variant, extras);
  }
  const Blit blit{&variant.destination, &variant.source, variant.blend};
  const bool is_blit = variant.kind == SourceKind::streamed && !variant.has_mask && !variant.has_opacity &&
                       variant == blit.variant();
  return is_blit ? compile(blit, style) : cache_of(style).specialize_2d(style.options, plain, variant);
}

}  // namespace loopsmith::pixel::detail
