// Conversions, sums, lookups, and the instructions that are right only for operands of known size.
#include <bit>
#include <utility>

#include "specializer/targets/arm64/costs.hpp"
#include "specializer/targets/arm64/selector.hpp"
#include "specializer/vector/operations.hpp"

namespace loopsmith::arm64 {
namespace {

using ir::Node;
using Term = optimizer::Reduction::Term;

/// Computes a node, register by register, from two others in its own lanes.
template <class Compute>
View from_two(Body& body, const Node& node, ir::Ref first, ir::Ref second, Compute compute) {
  const Lane lane = node.type.lane;
  const Layout layout = body.canonical(size_of(lane), node);
  const Registers a = body.views.in_layout(body.values[first], layout);
  const Registers b = body.views.in_layout(body.values[second], layout);
  return body.with_known_zeros(node, body.views.define(layout, node.type.channels, [&](int i) {
    return compute(body.vec(a, i, lane), body.vec(b, i, lane)).reg;
  }));
}

bool is_small(const Node& x) { return x.magnitude_bits < ir::width_of(x.type.lane); }

std::optional<View> shift(NeonSelector& s, Body& body, const Node& node) {
  const Node& value = body.operand(node, 0);
  const Node& count = body.operand(node, 1);
  const Lane lane = node.type.lane;
  if (count.op != Op::constant) {
    if (count.significant_bits > 7) return std::nullopt;
    return from_two(body, node, node.operands[0], node.operands[1], [&](Vec a, Vec b) {
      return s.make(*instruction_for(node.op, lane), a, node.op == Op::shl ? b : s.make(A::neg, b));
    });
  }
  // A rounding shift adds without overflow, so the sum must not have any.
  const int room = ir::width_of(lane) - (is_signed(lane) ? 1 : 0);
  if (node.op != Op::shr || value.op != Op::add || count.payload == 0 ||
      std::cmp_greater_equal(count.payload, room) || body.operand(value, 1).op != Op::constant ||
      body.operand(value, 1).payload != std::uint64_t{1} << (count.payload - 1) ||
      body.operand(value, 0).magnitude_bits >= room)
    return std::nullopt;
  return from_two(body, node, value.operands[0], value.operands[0], [&](Vec a, Vec) {
    return s.make(is_signed(lane) ? A::srshr : A::urshr, a, {}, static_cast<int>(count.payload));
  });
}

/// x * 2^n with y in the bits below is a shift that inserts.
std::optional<View> insertion(NeonSelector& s, Body& body, const Node& node) {
  for (const int i : {0, 1}) {
    const Node& high = body.operand(node, i);
    const Node& low = body.operand(node, 1 - i);
    if (high.op != Op::mul || body.operand(high, 1).op != Op::constant || !high.varying || !low.varying)
      continue;
    const std::uint64_t factor = body.operand(high, 1).payload;
    if (!std::has_single_bit(factor) || low.significant_bits > std::countr_zero(factor)) continue;
    return from_two(body, node, node.operands[1 - i], high.operands[0],
                    [&](Vec a, Vec b) { return s.update(A::sli, a, b, {}, std::countr_zero(factor)); });
  }
  return std::nullopt;
}

/// The doubling multiplies take signed lanes, and saturate only the square of the lowest value.
std::optional<View> doubling_product(NeonSelector& s, Body& body, const Node& node) {
  const Lane lane = node.type.lane;
  const Node& a = body.operand(node, 0);
  const Node& b = body.operand(node, 1);
  if (size_of(lane) != 2 && size_of(lane) != 4) return std::nullopt;
  const auto by = [&](auto compute) {
    return from_two(body, node, node.operands[0], node.operands[1], compute);
  };
  if (node.op == Op::mul_high && b.op == Op::constant && b.payload % 2 == 0 &&
      (is_signed(lane) || is_small(a))) {
    const std::uint64_t half = is_signed(lane) ? ir::sign_extended(lane, b.payload) / 2 : b.payload / 2;
    return by([&](Vec x, Vec) { return s.make(A::sqdmulh, x, x.like(half)); });
  }
  if (is_signed(lane) ? !is_small(a) && !is_small(b) : !is_small(a) || !is_small(b)) return std::nullopt;
  return by([&](Vec x, Vec y) {
    return node.op == Op::mul_round ? s.make(A::sqrdmulh, x, y) : s.make(A::sqdmulh, x, y) >> 1;
  });
}

}  // namespace

std::optional<View> NeonSelector::special_form(Body& body, const Node& node) {
  if (!is_integer(node.type.lane)) return std::nullopt;
  switch (node.op) {
    case Op::shl:
    case Op::shr: return shift(*this, body, node);
    case Op::bit_or: return insertion(*this, body, node);
    case Op::mul_high:
    case Op::mul_round: return doubling_product(*this, body, node);
    default: return std::nullopt;
  }
}

/// The conversions saturate and turn NaN into 0, as `cast` does, and the signed ones round in any direction.
Vec NeonSelector::to_integer(Lane to, Vec x) {
  if (size_of(to) > x.size()) return to_integer(to, convert(Lane::f64, x));
  Vec whole = make(is_signed(to) ? A::fcvtzs : A::fcvtzu, x);
  for (const auto& [rounding, converting] :
       {std::pair(A::frintn, A::fcvtns), std::pair(A::frintm, A::fcvtms), std::pair(A::frintp, A::fcvtps),
        std::pair(A::frintz, A::fcvtzs)}) {
    if (const auto rounded = match(x, rounding); rounded && is_signed(to))
      whole = make(converting, rounded->a);
  }
  return size_of(to) < x.size() ? make(is_signed(to) ? A::sqxtn : A::uqxtn, whole.as(to)) : whole.as(to);
}

Vec NeonSelector::convert(Lane to, Vec x) {
  if (is_integer(to)) return to_integer(to, x);
  if (size_of(to) > x.size()) {
    // The upper half of a register need not be moved down first.
    int half = 0;
    if (const auto moved = match(x, A::zip2, 8)) {
      x = moved->a;
      half = upper_half;
    }
    if (!is_integer(x.lane)) return make(A::fcvtl, x, {}, half).as(to);
    x = make(is_signed(x.lane) ? A::sshll : A::ushll, x, {}, half).as(doubled(x.lane));
  }
  if (is_float(x.lane)) return make(A::fcvtn, x.as(to));
  if (size_of(to) < x.size()) refuse("cast to " + name_of(to), x.lane);
  if (to == Lane::f32 && has_zeros(x, 2)) {
    // Converting takes two passes through one pipe. A word in the fraction of 2^23 is that much more than it.
    const Vec power = x.as(to).like_float(0x1p23);
    const std::optional<Half> words = unextended(x, false);
    const Vec raised = !words
                           ? power | x
                           : make(words->side == Half::upper ? A::zip2 : A::zip1,
                                  {this, words->reg, Lane::u16}, splat(Lane::u16, *splat_bits(power) >> 16U));
    return knowing(not_minus_zero, raised.as(to) - power);
  }
  return knowing(not_minus_zero, make(is_signed(x.lane) ? A::scvtf : A::ucvtf, x.as(to)));
}

std::optional<SumForm> NeonSelector::sum_form(const optimizer::Reduction& sum) const {
  const bool has_dot = target().has(Feature::dotprod);
  if (sum.term == Term::product) {
    const Lane first = (*program_)[sum.inputs[0]].type.lane;
    const bool are_bytes = size_of(first) == 1 && first == (*program_)[sum.inputs[1]].type.lane;
    return SumForm{has_dot && are_bytes ? first : Lane::i16, Lane::i32};
  }
  if (size_of(sum.input) == 8) return std::nullopt;
  if (sum.term == Term::bits) return has_dot ? std::optional(SumForm{sum.input, Lane::i32}) : std::nullopt;
  return SumForm{sum.input, size_of(sum.input) == 1 && has_dot ? Lane::i32 : doubled(sum.input)};
}

Vec NeonSelector::accumulate(Term term, Vec partial, Vec x, Vec y) {
  if (term == Term::difference) x = make(A::uabd, x, y);
  if (term == Term::bits) x = make(A::cnt, x.as(Lane::u8));
  if (partial.size() == 4 * x.size())
    return update(is_signed(x.lane) ? A::sdot : A::udot, partial, x, term == Term::product ? y : x.like(1));
  if (term == Term::product) return update(A::smlal, update(A::smlal, partial, x, y), x, y, upper_half);
  return update(is_signed(x.lane) ? A::sadalp : A::uadalp, partial, x);
}

std::optional<TableForm> NeonSelector::table_form(const ir::Program&, const ir::Node& read, int size) const {
  const int entry_size = size_of(read.type.lane);
  const int parts = (size + register_size - 1) / register_size;
  if (lookup_in_registers(entry_size, parts) > lookup_in_memory(entry_size)) return std::nullopt;
  // Indices that are made in advance, as those of a window are, had better count bytes.
  if (entry_size > 1 && !read.varying) return std::nullopt;
  return TableForm{.period = register_size, .parts = parts, .permutes = entry_size > 1};
}

/// Each further part replaces the bytes whose index has counted down into its range.
Vec NeonSelector::look_up(const TableForm&, std::span<const Vec> parts, Vec index) {
  const Lane lane = index.lane;
  if (index.size() > 1) {
    // Entry n is the bytes from n * size: its first byte is repeated across the lane, and counted up.
    ByteMap repeated{};
    Bytes counting{};
    const Reg first = (index << log2_of(index.size())).reg;
    for (int i = 0; i < register_size; ++i) {
      repeated[i] = Pick(first, i & -index.size());
      counting[i] = static_cast<std::uint8_t>(i % index.size());
    }
    index = Vec{this, shuffle(repeated, register_size), Lane::u8} | Vec{this, constant(counting), Lane::u8};
  }
  Vec found = make(A::tbl, parts[0], index);
  for (const Vec part : parts.subspan(1)) {
    index = index - index.like(register_size);
    found = update(A::tbx, found, part, index);
  }
  return found.as(lane);
}

}  // namespace loopsmith::arm64
