// Positions here count pixels from 0 to size - 1. They are whole numbers at the centres of pixels for the
// bilinear filter, and at their top left corners for the nearest one.
#include "kernels/pixel/sampler.hpp"

namespace loopsmith::pixel::detail {
namespace {

Expr index_within(Expr position, Expr size) { return cast<std::int32_t>(clamp(position, 0, size - 1)); }

/// Brings a position into -1/2 to size - 1/2, if the edge repeats or reflects.
Expr fold(Edge edge, Expr position, Expr size) {
  if (edge != Edge::repeat && edge != Edge::reflect) return position;
  const Expr period = edge == Edge::repeat ? size : size + size;
  const Expr wrapped = position - period * floor((position + 0.5F) * (1 / period));
  return edge == Edge::repeat ? wrapped : min(wrapped, (period - 1) - wrapped);
}

}  // namespace

Expr coverage_of(const Values& values, Expr position, int axis) {
  const Expr scale = values(&Parameters::outline, axis);
  const auto beyond = [&](Expr edge) { return clamp((position - edge) * scale + 0.5F, 0, 1); };
  return max(beyond(constant(Lane::f32, -0.5F)) - beyond(values(&Parameters::size, axis) - 0.5F), 0);
}

/// The two pixels that the filter reads along one axis.
struct Sampler::Taps {
  std::array<Expr, 2> index;
  std::array<Expr, 2> weight;  ///< Floats; or, beside bytes, words in which 65535 stands for 1.
};

Sampler::Sampler(Builder& builder, const Domain& domain, const Variant& variant, const Values& values,
                 const SourceDecoder& decoder)
    : domain_(&domain), variant_(&variant), values_(&values), decoder_(&decoder) {
  auto plane = planes_.begin();  // NOLINT(readability-qualified-auto): only some libraries make it a pointer
  for_each_component(variant.source,
                     [&](const Component&) { plane++->emplace(builder.add<Table<std::uint8_t>>()); });
}

Pixel Sampler::at(Corner corner) const {
  const Position position = values_->source_position(corner, variant_->axis_aligned);
  return variant_->kind == SourceKind::nearest ? nearest(position) : bilinear(position);
}

// The clamp changes nothing, but tells the compiler that indices fit an integer.
Expr Sampler::size(int axis) const {
  return clamp((*values_)(&Parameters::size, axis), 1, largest_sampled_size);
}

Expr Sampler::offset(std::size_t index, const Component& component, Expr x, Expr y) const {
  const Lane lane = variant_->far_offsets ? Lane::u64 : Lane::u32;
  const Expr row = cast(lane, y >> component.y_shift) * cast(lane, (*values_)(&Parameters::strides, index)) +
                   cast(lane, (*values_)(&Parameters::first_rows, index));
  return cast(lane, (x >> component.x_shift()) * component.size) + row;
}

Samples Sampler::samples_at(Expr x, Expr y) const {
  Samples samples;
  std::size_t index = 0;
  for_each_component(variant_->source, [&](const Component& component) {
    samples[index] =
        planes_[index]->read(element_type(variant_->source, component), offset(index, component, x, y));
    ++index;
  });
  return samples;
}

Pixel Sampler::fetch_smoothly(Expr x, Expr y) const {
  const Format& format = variant_->source;
  if (!format.is_subsampled()) return fetch(x, y);
  // The pixels whose chroma samples lie on either side, and the weight of the second.
  const auto between = [&](Expr index, int axis) {
    const ChromaGrid grid = chroma_grid(format, axis);
    const Expr position = (cast<float>(index) + (0.5 - grid.first)) * (1.0 / grid.step);
    const Expr before = floor(position) * grid.step;
    return std::tuple(
        std::array{index_within(before, size(axis)), index_within(before + grid.step, size(axis))},
        position - floor(position));
  };
  const auto [columns, across] = between(x, 0);
  const auto [rows, down] = between(y, 1);
  const Domain reals = Domain::reals();
  const Format floats = planar_like(format, 32, Number::floating);
  Codes codes;
  for (const Channel each : channels_of(format)) {
    const auto at = [&](Expr column, Expr row) {
      return level_of(format, each, codes_of(format, samples_at(column, row))[each]);
    };
    const auto in_row = [&](Expr row) {
      return format.subsampling.x_shift == 0 ? at(x, row)
                                             : reals.mix(at(columns[0], row), at(columns[1], row), across);
    };
    const Expr level = !is_chroma(format, each)          ? at(x, y)
                       : format.subsampling.y_shift == 0 ? in_row(y)
                                                         : reals.mix(in_row(rows[0]), in_row(rows[1]), down);
    const Levels levels = levels_of(format, each);
    codes[each] = code_of(floats, each, (level - levels.zero) * (1 / levels.span), std::nullopt);
  }
  return decode(*domain_, floats, elements_of(floats, codes));
}

Expr Sampler::index_of(Expr position, int axis) const {
  const Edge edge = variant_->edge;
  return index_within(edge > Edge::pad ? fold(edge, floor(position), size(axis)) : position, size(axis));
}

Pixel Sampler::nearest(Position position) const {
  const Edge edge = variant_->edge;
  const Pixel pixel = fetch(index_of(position.x, 0), index_of(position.y, 1));
  if (edge != Edge::transparent) return pixel;
  const Expr inside = (position.x >= 0 && position.x < size(0)) && (position.y >= 0 && position.y < size(1));
  return {select(inside, pixel.value, 0), variant_->source_alpha};
}

Sampler::Taps Sampler::taps(Expr position, int axis) const {
  const Expr size = this->size(axis);
  const Edge edge = variant_->edge;
  const bool real = domain_->is_real();
  const auto weight = [&](Expr fraction) {
    return real ? fraction : splat(round_to_word(fraction * 65535), domain_->channels());
  };
  const auto shared = [&](Expr beyond) {
    return std::array{real ? 1 - beyond : ~weight(beyond), weight(beyond)};
  };
  if (edge == Edge::repeat) {
    const Expr whole = floor(position);
    const Expr first = index_within(fold(edge, whole, size), size);
    // The max is for the NaN that an infinite position makes.
    return {{first, select(first < cast<std::int32_t>(size - 1), first + 1, 0)},
            shared(max(position - whole, 0))};
  }
  // The taps stay next to each other and inside the image. At its far end, the second has all the weight.
  const Expr folded = fold(edge, position, size);
  const Expr inside = clamp(folded, 0, size - 1);
  const Expr first = cast<std::int32_t>(clamp(folded, 0, max(size - 2, 0)));
  const Expr second = first + cast<std::int32_t>(min(size - 1, 1));
  const Expr beyond = inside - cast<float>(first);
  if (edge != Edge::transparent) return {{first, second}, shared(beyond)};
  const Expr present =
      variant_->fades_out ? max(1 - abs(position - inside), 0) : coverage_of(*values_, position, axis);
  return {{first, second}, {weight(present - beyond * present), weight(beyond * present)}};
}

std::array<Expr, 2> Sampler::neighbours(const Taps& across, Expr y) const {
  const Format& format = variant_->source;
  std::array<Pixel, 2> pixels;
  if (format.layout >= Layout::planar || format.bytes > 4 || variant_->single_column ||
      variant_->edge == Edge::repeat) {
    pixels = {fetch(across.index[0], y), fetch(across.index[1], y)};
  } else {
    const Component component{.size = format.bytes};
    const Expr start = offset(0, component, across.index[0], y);
    std::array<Expr, 2> stored;
    if (format.bytes == 3) {
      stored = {swizzle<0, 1, 2>(planes_[0]->read<std::uint8_t, 4>(start)),
                swizzle<1, 2, 3>(planes_[0]->read<std::uint8_t, 4>(start + 2))};
    } else {
      const Expr pair = planes_[0]->read({integer_lane(format.bytes, false), 2}, start);
      const Type type = element_type(format, component);
      stored = {bit_cast(type, pair[0]), bit_cast(type, pair[1])};
    }
    pixels = {(*decoder_)({stored[0]}), (*decoder_)({stored[1]})};
  }
  return {domain_->premultiplied(pixels[0]).value, domain_->premultiplied(pixels[1]).value};
}

Expr Sampler::weighted(Expr value, Expr weight) const {
  return domain_->is_real() ? value * weight : mul_high(value, weight);
}

Expr Sampler::filtered_across(const Taps& across, Expr y) const {
  const std::array<Expr, 2> pixels = neighbours(across, y);
  const auto term = [&](int i) {
    return weighted(domain_->is_real() ? pixels[i] : cast<std::uint16_t>(pixels[i]) << 8, across.weight[i]);
  };
  const Expr first = term(0);
  return first + term(1);
}

Pixel Sampler::bilinear(Position position) const {
  const Taps across = taps(position.x, 0);
  const Taps down = taps(position.y, 1);
  const auto term = [&](int i) { return weighted(filtered_across(across, down.index[i]), down.weight[i]); };
  const Expr upper = term(0);
  const Expr sum = upper + term(1);
  const bool real = domain_->is_real();
  // Half a step to round, and 3 for what the products lose on average by being truncated.
  Expr value = real ? sum : cast<std::uint8_t>((sum + (128 + 3)) >> 8);
  if (real && variant_->source_alpha == Alpha::opaque) value = domain_->pack(value, domain_->one());
  return {value, variant_->source_alpha};
}

}  // namespace loopsmith::pixel::detail
