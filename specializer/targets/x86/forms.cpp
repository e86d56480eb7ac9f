// Conversions, sums and products for which x86 has instructions of its own shape.
#include "specializer/targets/x86/selector.hpp"
#include "specializer/vector/operations.hpp"

namespace loopsmith::x86 {
namespace {

using ir::Node;
using Term = optimizer::Reduction::Term;

/// Every tier can shift all lanes by one run-time count.
std::optional<View> shift_by_scalar(Body& body, const Node& node) {
  if (node.op != Op::shl && node.op != Op::shr) return std::nullopt;
  const Lane lane = choose_lane(body, node);
  const View& count = body.view(node, 1);
  const Native opcode = node.op == Op::shl ? Native::shl_by_scalar : Native::shr_by_scalar;
  const Lane shifted = size_of(lane) == 1 && (node.op == Op::shl || lane == Lane::u8) ? Lane::u16 : lane;
  if (body.operand(node, 1).varying || body.operand(node, 1).is_constant() ||
      body.selector.has(node.op, lane) || !body.selector.has(opcode, shifted)) {
    return std::nullopt;
  }
  for (int i = count.lane_size; i < count.lane_size * count.channels; ++i) {
    if (count.bytes[i] != count.bytes[i % count.lane_size]) return std::nullopt;
  }
  const Vec amount{&body.selector, body.views.in_sequence(count.resized(8), 0, 8), shifted};
  const Layout layout = body.canonical(size_of(lane), node);
  const Registers source = body.views.in_layout(body.view(node, 0), layout);
  const Registers counts = body.views.in_layout(body.view(node, 1), layout);
  return body.views.define(layout, count.channels, [&](int i) {
    const Vec words = native(opcode, body.vec(source, i, shifted), amount).as(lane);
    // Bytes are shifted as words; the bits that crossed over are those that a shift of all ones clears.
    return (shifted == lane ? words : words & apply(node.op, words.like(0xFF), body.vec(counts, i, lane)))
        .reg;
  });
}

/// A 64-bit product of 32-bit numbers is one instruction, which ignores the upper halves.
std::optional<View> multiply_halves(Body& body, const Node& node) {
  if (node.op != Op::mul || !is_integer(node.type.lane) || size_of(node.type.lane) != 8) return std::nullopt;
  const auto is_dword = [&](int i) {
    return body.operand(node, i).op == Op::cast &&
           body.operand(body.operand(node, i), 0).type.lane == Lane::i32;
  };
  const auto fits = [&](int i, Lane lane) {
    const Node& x = body.operand(node, i);
    if (lane == Lane::u64) return x.significant_bits <= 32;
    return x.magnitude_bits < 32 || is_dword(i);
  };
  for (const Lane lane : {Lane::u64, Lane::i64}) {
    if (!fits(0, lane) || !fits(1, lane) || !body.selector.has(Native::mul_even, lane)) continue;
    const Layout layout = body.canonical(8, node);
    const auto low_half = [&](int i) {
      return body.in_layout(
          (is_dword(i) ? body.view(body.operand(node, i), 0) : body.view(node, i).resized(4)).resized(8, {}),
          layout);
    };
    const Registers a = low_half(0);
    const Registers b = low_half(1);
    return body.views.define(layout, node.type.channels, [&](int i) {
      return native(Native::mul_even, body.vec(a, i, lane), body.vec(b, i, lane)).reg;
    });
  }
  return std::nullopt;
}

/// Bytes that are the low or the high halves of words are extended and scaled by one multiply-add.
std::optional<View> scale_bytes(Body& body, const Node& node) {
  const bool negates =
      node.op == Op::sub && body.operand(node, 0).op == Op::constant && body.operand(node, 0).payload == 0;
  if (!negates && (node.op != Op::mul || body.operand(node, 1).op != Op::constant)) return std::nullopt;
  const Node& scaled = body.operand(node, negates ? 1 : 0);
  const std::int64_t factor = negates ? -1 : ir::sign_extended(Lane::i16, body.operand(node, 1).payload);
  if (size_of(node.type.lane) != 2 || !node.varying || factor < INT8_MIN || factor > INT8_MAX ||
      scaled.op != Op::cast || body.operand(scaled, 0).type.lane != Lane::u8 ||
      !body.selector.has(Op::dot_bytes, Lane::u16)) {
    return std::nullopt;
  }
  const Layout layout = body.canonical(2, node);
  Scratch<Reg> products;
  for (int i = 0; i < layout.registers(); ++i) {
    for (int half = 0; half < 2 && std::ssize(products) == i; ++half) {
      const View placed = View::of(2, node.type.channels, [&](int c, int b) {
        return b == half ? body.view(scaled, 0).at(c, 0) : ByteSource{};
      });
      if (const std::optional<Reg> words = body.views.find(placed, layout, i)) {
        const Vec bytes{&body.selector, *words, Lane::u16};
        products.push_back(apply(Op::dot_bytes, bytes, bytes.like((factor & 0xFF) << (8 * half))).reg);
      }
    }
    if (std::ssize(products) == i) return std::nullopt;
  }
  return body.views.define(layout, node.type.channels, [&](int i) { return products[i]; });
}

/// A number that has to be extended anyway is extended to quadwords, whose conversion moves no lanes.
std::optional<View> convert_quadwords(Body& body, const Node& node) {
  if (node.op != Op::cast || node.type.lane != Lane::f64 || !body.selector.has(Native::from_i64, Lane::f64))
    return std::nullopt;
  const Node& whole = body.operand(node, 0);
  if (whole.op != Op::cast || whole.type.lane != Lane::i32 || !is_integer(body.operand(whole, 0).type.lane) ||
      size_of(body.operand(whole, 0).type.lane) >= 4)
    return std::nullopt;
  const Layout layout = body.canonical(8, node);
  const Registers wide = body.in_layout(extended(body, whole.operands[0], 8), layout);
  return body.views.define(layout, node.type.channels, [&](int i) {
    return body.selector.convert(Lane::f64, body.vec(wide, i, Lane::i64)).reg;
  });
}

/// The masks of `count` registers from `first` as one whose lanes are that many times narrower. Mask
/// registers are joined end to end, and vectors packed within each span. Null beyond the last register.
Vec narrowed_masks(std::span<const Vec> masks, std::size_t first, std::size_t count, bool joins) {
  if (count == 1) return first < masks.size() ? masks[first] : Vec{};
  const Vec low = narrowed_masks(masks, first, count / 2, joins);
  const Vec high = narrowed_masks(masks, first + count / 2, count / 2, joins);
  if (low.selector == nullptr) return low;
  Selector& selector = *low.selector;
  const Lane lane = integer_lane(low.size() / 2, false);
  if (!joins) return selector.pack(Lane::i8, low, high.selector != nullptr ? high : low).as(lane);
  if (high.selector == nullptr) return from_mask(selector, to_mask(low), lane);
  // A negation is done last, where a select undoes it for nothing.
  const bool negates =
      selector[to_mask(low)].is(Native::mask_not) && selector[to_mask(high)].is(Native::mask_not);
  const Selector::Sources halves{.a = to_mask(negates ? ~high : high), .b = to_mask(negates ? ~low : low)};
  const Vec both = from_mask(selector, selector.native(Native::join_masks, low.lane, halves).reg, lane);
  return negates ? ~both : both;
}

/// A comparison of wide lanes that chooses between narrow ones, as it does for an output of `bool`.
std::optional<View> select_by_wider_mask(Body& body, const Node& node) {
  if (node.op != Op::select || node.type.channels > 1 || node.type.lane == Lane::boolean ||
      !body.operand(node, 0).varying)
    return std::nullopt;
  const int size = size_of(node.type.lane);
  const int ratio = body.view(node, 0).lane_size / size;
  if (ratio < 2) return std::nullopt;
  Layouts& layouts = body.views.layouts();
  const Layout wide = body.canonical(ratio * size, node);
  Layout layout = body.canonical(size, node);
  // Joining leaves the order of the wide lanes, which suits operands that have none of their own yet, and
  // the next select of a chain.
  const int width = body.geometry.width;
  const ElementOrder narrowed = layouts.order_of([&](int e) {
    const int at = layouts.offsets(wide.order)[e];
    return body.selector.has_masks() ? at / ratio
                                     : packed_offset(body.geometry, ratio, at / width, at % width);
  });
  const auto is_unordered = [&](int i) {
    const ElementOrder own = body.view(node, i).ready_layout.order;
    return own == no_order || own == narrowed || body.operand(node, i).op == Op::load;
  };
  const bool takes_any_order = wide.repeats == 0 && is_unordered(1) && is_unordered(2);
  const bool joins = takes_any_order && body.selector.has_masks();
  if (joins || (takes_any_order && body.geometry.is_dense)) {
    layout.order = narrowed;
    layout.full &= layout.repeats == 0;
    layout.repeats = 0;
  } else if (layouts.is_dense(1, true) || layout.repeats != 0 || body.geometry.widens_even_odd ||
             body.selector.bank_for(node.type.lane) != body.selector.bank_for(Lane::u8)) {
    return std::nullopt;
  }
  const Registers held = body.views.in_layout(body.view(node, 0), wide);
  Scratch<Vec> masks;
  for (int i = 0; i < wide.registers(); ++i)
    masks.push_back(body.vec(held, i, integer_lane(ratio * size, false)));
  const Registers then = body.views.in_layout(body.view(node, 1), layout);
  const Registers otherwise = body.views.in_layout(body.view(node, 2), layout);
  const Lane lane = node.type.lane == Lane::f16 ? Lane::u16 : node.type.lane;
  const View made = body.views.define(layout, 1, [&](int i) {
    const Vec mask = narrowed_masks(masks, static_cast<std::size_t>(i) * ratio, ratio, joins);
    return select(mask, body.vec(then, i, lane), body.vec(otherwise, i, lane)).reg;
  });
  return body.with_known_zeros(node, made);
}

}  // namespace

std::optional<View> X86Selector::special_form(Body& body, const Node& node) {
  for (const auto form :
       {shift_by_scalar, multiply_halves, scale_bytes, convert_quadwords, select_by_wider_mask}) {
    if (std::optional<View> view = form(body, node)) return view;
  }
  return std::nullopt;
}

Vec X86Selector::convert(Lane to, Vec x) {
  if (!has(conversion_from(x.lane), to)) refuse("cast to " + name_of(to), x.lane);
  return vector::native(conversion_from(x.lane), x.as(to));
}

std::optional<Vec> X86Selector::extend(Lane to, Vec x) {
  const int ratio = size_of(to) / x.size();
  const Native opcode = ratio == 2   ? Native::extend_twice
                        : ratio == 4 ? Native::extend_four_times
                                     : Native::extend_eight_times;
  return has(opcode, to) ? std::optional(vector::native(opcode, x.as(to))) : std::nullopt;
}

Vec X86Selector::pack(Lane to, Vec x, Vec y) {
  if (has(Native::pack, to)) return vector::native(Native::pack, x.as(to), y);
  // SSE2 has no unsigned pack of dwords: move the range onto the signed one and back.
  const auto centred = [](Vec v) { return vector::apply(Op::max, v, v.like(0)) - v.like(0x8000); };
  return (pack(Lane::i16, centred(x), centred(y)) ^ 0x8000).as(to);
}

std::optional<SumForm> X86Selector::sum_form(const optimizer::Reduction& sum) const {
  if (sum.term == Term::bits) return std::nullopt;
  if (sum.term == Term::product) {
    const bool as_bytes = sum.input == Lane::u8 && has(Native::accumulate_bytes, Lane::i32);
    return SumForm{as_bytes ? Lane::u8 : Lane::i16, Lane::i32};
  }
  // psadbw leaves each sum in the low word of a quadword, which reads the same in lanes of any size.
  if (size_of(sum.input) == 1)
    return SumForm{Lane::u8, has(Native::sum_abs_diff, Lane::u8) ? sum.result : Lane::u16};
  const bool fits_word = sum.input == Lane::i16 || (sum.input == Lane::u16 && sum.bits < 16);
  return fits_word ? std::optional(SumForm{Lane::i16, Lane::i32}) : std::nullopt;
}

Vec X86Selector::accumulate(Term term, Vec partial, Vec x, Vec y) {
  if (term == Term::value) y = x.like(x.size() == 1 ? 0 : 1);
  if (x.size() == 2) return vector::apply(Op::dot_words, x.as(partial.lane), y) + partial;
  if (term == Term::product)
    return native(Native::accumulate_bytes, partial.lane, {.tied = partial.reg, .a = x.reg, .b = y.reg});
  if (has(Native::sum_abs_diff, Lane::u8))
    return vector::native(Native::sum_abs_diff, x, y).as(partial.lane) + partial;
  const Vec pairs = (term == Term::value ? x : vector::apply(Op::abs_diff, x, y)).as(Lane::u16);
  return ((pairs & 0xFF) + (pairs >> 8)).as(partial.lane) + partial;
}

}  // namespace loopsmith::x86
