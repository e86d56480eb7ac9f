#include "kernels/pixel/streams.hpp"

#include <bit>

namespace loopsmith::pixel::detail {
namespace {

constexpr Parameters unset = {};

bool is_one_lane(Type type) { return type.size() <= 8 && std::has_single_bit(unsigned(type.size())); }

/// Two pixels of `type`: as two lanes if they fit, otherwise in as many lanes as one has, of twice the width.
Type pair_of(Type type) {
  if (is_one_lane(type)) return {integer_lane(type.size(), false), 2};
  return type.with(integer_lane(2 * size_of(type.lane), false));
}

Expr half_of(Expr pair, Type type, int half) {
  if (is_one_lane(type)) return bit_cast(type, pair[half]);
  std::array<Operand, 4> lanes{0, 0, 0, 0};
  for (int i = 0; i < type.channels; ++i) {
    const int at = half * type.channels + i;
    lanes[i] = bit_cast({type.lane, 2}, pair[at / 2])[at % 2];
  }
  return combine(std::span<const Operand>(lanes).first(type.channels));
}

}  // namespace

Values::Values(Builder& builder, const Variant& variant, const Parameters* baked)
    : table_(builder.add<decltype(table_)>()),
      x_(builder.add<Uniform<std::int32_t>>()),
      y_(builder.add<Uniform<std::int32_t>>()),
      share_(builder.add<Uniform<float>>()),
      stored_(baked ? baked : &unset),
      baked_(baked != nullptr),
      block_(variant.destination.subsampling) {}

Position Values::position(Corner corner) const {
  return {(x() << block_.x_shift) + (x_ + corner.column), (y() << block_.y_shift) + (y_ + corner.row)};
}

Position Values::source_position(Corner corner, bool axis_aligned) const {
  const Position index = position(corner);
  const Expr column = cast<float>(index.x);
  const Expr row = cast<float>(index.y);
  const auto m = [this](std::size_t i) { return (*this)(&Parameters::inverse, i); };
  if (axis_aligned) return {m(0) * column + m(2), m(4) * row + m(5)};
  return {m(0) * column + (m(1) * row + m(2)), m(3) * column + (m(4) * row + m(5))};
}

Streams::Streams(Builder& builder, const Variant& variant, const Format& format, Role role) {
  const Subsampling block = variant.destination.subsampling;
  for (const Component& component : Components(format)) {
    Rows& rows = components_[count_++];
    rows.type = element_type(format, component);
    rows.paired = variant.block_columns == 2 && component.columns == 1;
    const Type type = rows.paired ? pair_of(rows.type) : rows.type;
    for (int row = 0; row < stream_count(component, block); ++row) {
      if (role == Role::in) {
        const In<Any> in = builder.in(type);
        const bool wider = component.x_shift() > block.x_shift;
        const bool taller = component.y_shift > block.y_shift;
        if (wider || taller) in.declare_subsampling(wider ? 2 : 1, taller ? 2 : 1);
        rows.elements[row] = in;
      } else {
        rows.elements[row] = rows.outputs[row].emplace(builder.in_out(type));
      }
      rows.elements[1] = rows.elements[row];
    }
  }
}

void Streams::store(std::size_t component, int row, std::span<const Expr> elements) {
  Rows& rows = components_[component];
  const auto whole = [&](Expr element) { return bit_cast(pair_of(rows.type).lane, element); };
  *rows.outputs[row] = rows.paired ? combine(whole(elements[0]), whole(elements[1])) : elements[0];
}

Format mask_format(const Variant& variant) {
  return variant.mask_bytes == 4 ? formats::rgba8 : variant.mask_bytes == 3 ? formats::rgb8 : formats::a8;
}

Samples Streams::at(Corner corner) const {
  Samples samples;
  for (std::size_t i = 0; i < count_; ++i) {
    const Rows& rows = components_[i];
    const Expr element = rows.elements[corner.row];
    samples[i] = rows.paired ? half_of(element, rows.type, corner.column) : element;
  }
  return samples;
}

}  // namespace loopsmith::pixel::detail
