// Operations that treat each lane alike.
#include <bit>

#include "specializer/vector/operations.hpp"

namespace loopsmith::vector {
namespace {

constexpr ByteSource zero = ByteSource::literal(0);

/// One channel of a wider element is worked on where it is, unless that takes more registers. It may, if that
/// saves packing it and unpacking it again.
Layout choose_layout(Body& body, const Node& node, int lane_size) {
  const Layout usual = body.canonical(lane_size, node);
  std::optional<Layout> shared;
  for (int i = 0; i < node.arity(); ++i) {
    if (!body.operand(node, i).varying) continue;
    const std::optional<Layout> own = body.view(node, i).lane_size == lane_size
                                          ? body.views.sparse_layout(body.view(node, i))
                                          : std::nullopt;
    const int allowed = (body.analysis.is_widened_soon[body.ref_of(node)] != 0 ? 4 : 1) * usual.registers();
    if (!own || own->registers() > allowed || (shared && *shared != *own)) return usual;
    shared = own;
  }
  return shared.value_or(usual);
}

/// A quadword that holds a 32-bit number has only its sign in the upper half. Operations that order such
/// numbers or shift them right give the same on each half alone.
bool works_on_halves(const Body& body, const Node& node, Lane lane) {
  const auto is_short = [&](int i) { return body.operand(node, i).magnitude_bits < 32; };
  if (!is_integer(lane) || size_of(lane) != 8 || body.selector.has(node.op, lane)) return false;
  if (node.op == Op::shr) return is_signed(lane) && is_short(0) && body.operand(node, 1).op == Op::constant;
  return (node.op == Op::min || node.op == Op::max) && is_short(0) && is_short(1);
}

}  // namespace

/// Shifts, masks and merges of whole bytes are views.
std::optional<View> move_bytes(Body& body, const Node& node) {
  if (!is_integer(node.type.lane) || node.op == Op::select) return std::nullopt;
  const int size = size_of(node.type.lane);
  const int channels = node.type.channels;
  const View& a = body.view(node, 0);
  if (node.op == Op::byte_swap)
    return View::of(size, channels, [&](int c, int b) { return a.at(c, size - 1 - b); });
  if (node.arity() != 2) return std::nullopt;

  const View& other = body.view(node, 1);
  const auto every_byte = [&](auto predicate) {
    for (int i = 0; i < size * channels; ++i) {
      if (!predicate(i / size, i % size)) return false;
    }
    return true;
  };
  if (node.op == Op::bit_and && every_byte([&](int c, int b) {
        return other.at(c, b) == zero || other.at(c, b) == ByteSource::literal(0xFF);
      })) {
    return View::of(size, channels, [&](int c, int b) { return other.at(c, b) == zero ? zero : a.at(c, b); });
  }
  const auto is_zero = [&](int i, int c, int b) {
    return body.view(node, i).at(c, b) == zero || 8 * b >= body.operand(node, i).significant_bits;
  };
  if ((node.op == Op::bit_or || node.op == Op::add) &&
      every_byte([&](int c, int b) { return is_zero(0, c, b) || is_zero(1, c, b); })) {
    return View::of(size, channels, [&](int c, int b) {
      return !is_zero(0, c, b) ? a.at(c, b) : !is_zero(1, c, b) ? other.at(c, b) : zero;
    });
  }

  if (body.operand(node, 1).op != Op::constant) return std::nullopt;
  const std::uint64_t amount = body.operand(node, 1).payload;
  int left = 0;
  if (node.op == Op::mul && std::has_single_bit(amount)) left = std::countr_zero(amount);
  if (node.op == Op::rotl) left = static_cast<int>(amount);
  if (node.op == Op::shr && !body.operand(node, 0).may_be_negative()) left = -static_cast<int>(amount);
  if (left == 0 || left % 8 != 0) return std::nullopt;
  return View::of(size, channels, [&](int c, int b) {
    const int from = b - left / 8;
    return node.op == Op::rotl        ? a.at(c, (from + size) % size)
           : from >= 0 && from < size ? a.at(c, from)
                                      : zero;
  });
}

/// Numbers that are not negative can be read with either signedness, so take the one that has an instruction.
Lane choose_lane(const Body& body, const Node& node) {
  const Lane lane = body.operand(node, node.arity() - 1).type.lane;
  if (!is_integer(lane)) return lane;
  const auto is_small = [&](int i) { return body.operand(node, i).significant_bits < ir::width_of(lane); };
  switch (node.op) {
    case Op::shr: return is_small(0) ? ir::unsigned_of(lane) : lane;
    case Op::lt: return is_small(0) && is_small(1) ? ir::signed_of(lane) : lane;
    case Op::abs_diff:
    case Op::average: return is_small(0) && is_small(1) ? ir::unsigned_of(lane) : lane;
    case Op::min:
    case Op::max:
    case Op::mul_high:
      if (!is_small(0) || !is_small(1) || body.selector.has(node.op, lane)) return lane;
      return integer_lane(size_of(lane), node.op == Op::mul_high ? size_of(lane) == 2 : size_of(lane) > 1);
    default: return lane;
  }
}

View lanewise(Body& body, const Node& node) {
  const int arity = node.arity();
  Lane lane = choose_lane(body, node);
  if (lane == Lane::f16) lane = Lane::u16;
  if (lane == Lane::boolean) lane = integer_lane(node.mask_size(), false);
  const Layout layout = choose_layout(body, node, size_of(lane));
  const bool in_halves = works_on_halves(body, node, lane);
  std::array<Registers, 3> in{};
  for (int i = 0; i < arity; ++i) {
    View& own = body.view(node, i);
    in[i] = own.lane_size == size_of(lane)
                ? body.views.in_layout(own, layout)
                : body.in_layout(mask_view(body, node.operands[i], size_of(lane)), layout);
  }
  const View made = body.views.define(layout, node.type.channels, [&](int i) {
    std::array<Vec, 3> x{};
    for (int n = 0; n < arity; ++n) {
      const Node& operand = body.operand(node, n);
      x[n] = body.vec(in[n], i, lane);
      // A fixed mask is tested once, so that those which meet it in each step can stay in mask registers.
      if (operand.type.lane == Lane::boolean && node.varying && !operand.varying && !operand.is_constant() &&
          body.selector.has_masks())
        x[n] = (x[n].as_signed() < x[n].like(0).as_signed()).as(lane);
      if (body.analysis.uses[node.operands[n]] > 1) body.selector.note_shared(x[n].reg);
    }
    if (in_halves) {
      const Vec a = x[0].as(Lane::i32);
      return apply(node.op, a, node.op == Op::shr ? a.like(body.operand(node, 1).payload) : x[1].as(a.lane))
          .reg;
    }
    return (node.op == Op::select ? select(x[0], x[1], x[2]) : body.selector.apply(node.op, x[0], x[1], x[2]))
        .reg;
  });
  return body.with_known_zeros(node, made);
}

}  // namespace loopsmith::vector
