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

/// Whether each sample of the destination is a sample of the source, or the mean of a few. RGB does not come
/// into it, so nothing is lost but depth.
bool only_recodes(const Variant& v) {
  const Format& from = v.source;
  const Format& to = v.destination;
  // Between packed pixels, whole elements are quicker, and no less exact up to 16 bits.
  const bool by_sample = to.is_yuv() || depth_of(from) > 16;
  return v.copies() && v.kind == SourceKind::streamed && !v.alters_source() && by_sample &&
         shares_channels(from, to);
}

class Description {
 public:
  Description(const Variant& variant, const Extras& extras, Builder& builder)
      : variant_(&variant),
        mode_(extras.blend),
        domain_(can_use_bytes(variant) ? Domain::bytes_for(variant.destination)
                                       : Domain::reals_for(variant.destination)),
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
    if (variant.has_backdrop) backdrop_ = Streams(builder, variant, variant.backdrop);
    if (variant.has_mask) mask_ = Streams(builder, variant, mask_format(variant));
    destination_ = Streams(builder, variant, variant.destination, Role::in_out);
  }

  void recode_block();
  void draw_pixel();
  void draw_block();

 private:
  [[nodiscard]] Pixel source(Corner corner) const;
  [[nodiscard]] Pixel backdrop(Corner corner) const;
  [[nodiscard]] Expr mask(Corner corner) const;
  [[nodiscard]] Pixel compose(Pixel source, Pixel backdrop, Corner corner) const;
  /// `stored`, or else `old` if nothing is drawn on the pixel.
  [[nodiscard]] Expr unless_untouched(Expr stored, Expr old, const Pixel& drawn, Corner corner) const;
  /// Stores the components that are not subsampled, given their element at each pixel of the block.
  template <class ElementAt>
  void store_pixels(const ElementAt& element_at);
  void store_chroma(const Codes& codes);
  /// The chroma of a block whose drawn pixels have `code`, which is `level` rounded. Its other pixels, if the
  /// image has any, keep their part of the old chroma.
  [[nodiscard]] Expr shared_with_rest(Channel channel, Expr code, Expr level) const;

  [[nodiscard]] Threshold threshold(Corner corner) const { return threshold(values_.position(corner)); }
  [[nodiscard]] Threshold chroma_threshold() const {
    const Position first = values_.position({});
    const Subsampling block = variant_->destination.subsampling;
    return threshold(Position{first.x >> block.x_shift, first.y >> block.y_shift});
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
  Streams destination_;
};

Pixel Description::source(Corner corner) const {
  if (variant_->kind == SourceKind::streamed) {
    Pixel pixel = decoder_(source_.at(corner));
    // A NaN or an infinity would spread to the chroma of its neighbours.
    if (variant_->source.number == Number::floating && variant_->destination.is_subsampled())
      pixel.value = select(isnan(pixel.value), 0, clamp(pixel.value, -1e6F, 1e6F));
    pixel = stages_.after_filter(pixel);
    if (!variant_->has_outline) return stages_(pixel);
    const Position position = values_.source_position(corner, variant_->axis_aligned);
    const Expr coverage = coverage_of(values_, position.x, 0) * coverage_of(values_, position.y, 1);
    return stages_({domain_.scale(domain_.premultiplied(pixel).value, domain_.weight(coverage))});
  }
  if (sampler_) return stages_(sampler_->at(corner));
  if (gradient_) return stages_(gradient_->at(corner));
  const Expr colour = domain_.is_real() ? values_(&Parameters::color) : values_(&Parameters::color_bytes);
  return stages_({domain_.arrange(colour), variant_->source_alpha});
}

// YUV is not clamped to RGB, so the Porter-Duff operators act as if on YUV itself, and leave the samples
// under a transparent source as they are.
Pixel Description::backdrop(Corner corner) const {
  const Variant& v = *variant_;
  return v.has_backdrop ? decode(domain_, v.backdrop, backdrop_.at(corner))
                        : decode(domain_, v.destination, destination_.at(corner));
}

/// One byte, or with component alpha a byte for each channel of the domain.
Expr Description::mask(Corner corner) const {
  const Expr bytes = mask_.at(corner)[0];
  if (variant_->mask_bytes == 1) return bytes;
  const auto of = [&](Channel each) { return bytes[variant_->mask_lanes >> 2 * each & 3]; };
  return domain_.pack(of(red), of(green), of(blue), max(max(of(red), of(green)), max(of(blue), of(alpha))));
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
    coverage =
        domain_.weight_of_byte(mask(corner), late_opacity ? Operand(values_(&Parameters::opacity)) : 1);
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

// Where nothing is drawn, the pixel must keep even what a round trip loses: colour without alpha, the last
// bit of a float, padding.
Expr Description::unless_untouched(Expr stored, Expr old, const Pixel& drawn, Corner corner) const {
  const Variant& v = *variant_;
  const Format& format = v.destination;
  if (v.has_backdrop) return stored;
  const bool straight = format.alpha_mode == Alpha::straight;
  const bool lossy = straight || v.linear_light || depth_of(format) > 16 ||
                     format.number == Number::floating ||
                     (format.layout == Layout::packed && has_padding(format));
  if (v.has_mask && lossy) {
    const Expr coverage = v.mask_bytes == 1 ? mask(corner) : domain_.channel(mask(corner), alpha);
    stored = select(coverage == 0, old, stored);
  }
  if (straight && is_bounded(v.blend) && drawn.mode != Alpha::opaque)
    stored = select(domain_.alpha_of(drawn) == 0, old, stored);
  return stored;
}

template <class ElementAt>
void Description::store_pixels(const ElementAt& element_at) {
  const Components components(variant_->destination);
  for (std::size_t i = 0; i < components.size(); ++i) {
    if (components[i].columns != 1 || components[i].y_shift != 0) continue;
    for (int row = 0; row < variant_->block_rows; ++row) {
      std::array<Expr, 2> elements;
      for (int column = 0; column < variant_->block_columns; ++column)
        elements[column] = element_at(i, Corner{column, row});
      destination_.store(i, row, elements);
    }
  }
}

void Description::store_chroma(const Codes& codes) {
  const Components components(variant_->destination);
  for (std::size_t i = 0; i < components.size(); ++i) {
    if (i == components.index_of(red) || i == components.index_of(blue))
      destination_.store(i, 0, std::array{element_of(variant_->destination, i, codes)});
  }
}

Expr Description::shared_with_rest(Channel channel, Expr code, Expr level) const {
  const Format& format = variant_->destination;
  const int pixels = variant_->block_columns * variant_->block_rows;
  if (pixels == 1 << (format.subsampling.x_shift + format.subsampling.y_shift)) return code;
  const Expr share = values_.share() * pixels;
  const Expr old = level_of(format, channel, codes_of(format, destination_.at({}))[channel]);
  const Expr mixed =
      code_of(format, channel, Domain::reals().mix(old, cast<float>(level), share), chroma_threshold());
  return select(share < 1, mixed, cast(mixed.type().lane, code));
}

void Description::recode_block() {
  const Format& from = variant_->source;
  const Format& to = variant_->destination;
  store_pixels([&](std::size_t component, Corner corner) {
    const Codes pixel = codes_of(from, source_.at(corner));
    Codes codes;
    for (const Channel each : channels_of(to))
      codes[each] = recode(from, to, each, std::span(&pixel, 1), threshold(corner));
    return element_of(to, component, codes);
  });
  if (!to.is_subsampled()) return;
  std::vector<Codes> pixels;
  for (int row = 0; row < variant_->block_rows; row += 1 + from.subsampling.y_shift) {
    for (int column = 0; column < variant_->block_columns; column += 1 + from.subsampling.x_shift)
      pixels.push_back(codes_of(from, source_.at({column, row})));
  }
  Codes codes;
  for (const Channel each : {blue, red}) {
    const Expr code = recode(from, to, each, pixels, chroma_threshold());
    codes[each] = shared_with_rest(each, code, level_of(to, each, code));
  }
  store_chroma(codes);
}

void Description::draw_pixel() {
  const Pixel drawn = source({});
  const Samples old = destination_.at({});
  const Samples stored = encode(domain_, variant_->destination, compose(drawn, backdrop({}), {}),
                                variant_->dither ? threshold(Corner{}) : std::nullopt);
  store_pixels(
      [&](std::size_t i, Corner corner) { return unless_untouched(stored[i], old[i], drawn, corner); });
}

void Description::draw_block() {
  const Variant& v = *variant_;
  const Format& format = v.destination;
  const bool straight = format.alpha_mode == Alpha::straight;
  std::array<std::array<Pixel, 2>, 2> drawn;
  std::array<std::array<Codes, 2>, 2> codes;
  std::optional<Expr> sum;
  for (int row = 0; row < v.block_rows; ++row) {
    for (int column = 0; column < v.block_columns; ++column) {
      const Corner corner{column, row};
      drawn[row][column] = source(corner);
      const Pixel result = compose(drawn[row][column], backdrop(corner), corner);
      for (const Channel each : {green, alpha}) {
        if (fields_of(format)[each].bits == 0) continue;
        codes[row][column][each] =
            encode(domain_, format, each, with_alpha_of(domain_, format, result), threshold(corner));
      }
      const Expr colour = domain_.premultiplied(result).value;
      const Expr wide = domain_.is_real() ? colour : cast<std::int16_t>(colour);
      sum = sum ? *sum + wide : wide;
    }
  }
  store_pixels([&](std::size_t i, Corner corner) {
    return unless_untouched(element_of(format, i, codes[corner.row][corner.column]),
                            destination_.at(corner)[i], drawn[corner.row][corner.column], corner);
  });

  const int pixels = v.block_columns * v.block_rows;
  const Codes old = codes_of(format, destination_.at({}));
  Codes chroma;
  for (const Channel each : {blue, red}) {
    // With straight alpha, each pixel counts as far as it is visible.
    Expr level = straight ? encode_yuv(format, each, domain_.straight({*sum}).value)
                          : encode_yuv(format, each, *sum, pixels);
    if (straight && !v.copies() && !v.has_backdrop)
      level = select((*sum)[alpha] > 0, level, level_of(format, each, old[each]));
    chroma[each] = shared_with_rest(each, code_of(format, each, level, chroma_threshold()), level);
  }
  store_chroma(chroma);
}

void describe(const Variant& variant, const Extras& extras, Builder& builder) {
  // Checked here, a format costs nothing on a cache hit.
  const Format& destination = variant.destination;
  check_format(destination, "the destination");
  if (variant.is_image()) check_format(variant.source, "the source");
  if (variant.has_backdrop) check_format(variant.backdrop, "the backdrop");
  if (variant.backdrop.layout != Layout::packed) refuse("the backdrop", "must be a packed format");
  if (variant.blend > Blend::luminosity || variant.edge > Edge::reflect) {
    refuse("the blend mode or the edge", "is outside its enumeration");
  }

  Description description(variant, extras, builder);
  if (only_recodes(variant)) return description.recode_block();
  destination.is_subsampled() ? description.draw_block() : description.draw_pixel();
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

}  // namespace

// Bytes are several times quicker than reals. They serve where they can, as long as no more than three
// roundings come together, which keeps the result within 1 of the formula's.
bool can_use_bytes(const Variant& variant) {
  const Variant& v = variant;
  const Format& out = v.destination;
  if (v.linear_light || v.dither || v.has_stage || v.has_cube || v.has_blend_function ||
      !is_polynomial(v.blend) || v.matrix == MatrixKind::general || v.curve != Curve::keep ||
      changes_colour(v.source.color_space, out.color_space) || (v.is_image() && !fits_bytes(v.source)) ||
      (v.has_backdrop && !fits_bytes(v.backdrop))) {
    return false;
  }
  const bool from_yuv = v.is_image() && v.source.is_yuv();
  const bool only_converts = v.copies() && v.kind == SourceKind::streamed && !v.alters_source();
  if (!fits_bytes(out)) {
    // The words from which YUV is rounded to bytes are fine enough for 10 bits.
    return only_converts && from_yuv && v.source.alpha_mode == Alpha::opaque && !out.is_yuv() &&
           !out.is_grey() && v.source.number == Number::normalized && depth_of(out) <= 10;
  }
  if (out.is_yuv()) {
    // Bytes would clamp the colours that YUV has and RGB lacks.
    if (from_yuv || !v.copies() || (out.alpha_mode == Alpha::straight && out.is_subsampled())) return false;
    // For deeper samples, nothing may have been rounded. Fixed ones go on to 8 bits if alpha is straight.
    const bool fixed = out.number == Number::fixed;
    const bool exact =
        only_converts && depth_of(v.source) == 8 && (fixed || v.source_alpha != Alpha::straight);
    if (depth_of(out) > 8 && !(exact && (fixed || depth_of(out) <= 10))) return false;
  }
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
                                v.has_outline,
                                straight && !stays_straight,
                                v.has_backdrop && v.backdrop.alpha_mode == Alpha::straight,
                                early_opacity,
                                v.blend != Blend::src,
                                v.has_mask || late_opacity,
                                out.is_grey() || out.is_yuv()};
  return std::ranges::count(roundings, true) <= 3;
}

[[gnu::flatten, gnu::noinline]] DynamicFunction compile(const Blit& blit, const Style& style) {
  return cache_of(style.specializer).specialize_2d(style.options, brief, blit);
}

DynamicFunction compile(const Variant& variant, const Style& style, const Parameters& parameters) {
  if (style.bake || variant.has_stage || variant.has_blend_function) {
    const Extras extras{variant.has_blend_function ? style.blend : BlendMode(), &style.stage,
                        style.bake ? &parameters : nullptr};
    return cache_of(style.specializer).specialize_2d(style.options, extended, variant, extras);
  }
  const Blit blit{&variant.destination, &variant.source,     variant.kind,    variant.source_alpha,
                  variant.blend,        variant.has_opacity, variant.has_mask};
  const bool is_blit =
      Blit::takes(variant.destination) && Blit::takes(variant.source) && variant == blit.variant();
  return is_blit ? compile(blit, style)
                 : cache_of(style.specializer).specialize_2d(style.options, plain, variant);
}

}  // namespace loopsmith::pixel::detail
