#include "specializer/vector/bitmaps.hpp"

#include <algorithm>
#include <utility>

#include "specializer/vector/lanes.hpp"

namespace loopsmith::vector {
namespace {

/// How many operations of logic are followed, so that a long run of them takes no more than linear time.
constexpr int deepest_logic = 4;

/// A mask of the step, with a bit for each element. In a word that the step does not fill, the rest is
/// undefined.
struct Bits {
  Scratch<Word> words;
  bool truth = true;  ///< The bit of an element for which the mask is true.

  [[nodiscard]] Bits with_truth(bool wanted) const {
    Bits other{words, wanted};
    for (Word& word : other.words) word = wanted == truth ? word : word ^ -1;
    return other;
  }
};

/// In bytes.
int word_size_of(const Body& body) {
  return std::min(body.geometry.step / 8, body.selector.machine().word_size);
}

Bits read(const BitString& string, bool truth) {
  Bits bits{{}, truth};
  for (int offset = 0; offset < string.size(); offset += string.word_size())
    bits.words.push_back(string.read_word(offset));
  return bits;
}

/// As a mask in lanes of `size` bytes.
View expanded(Body& body, const Bits& bits, int size) {
  const bool bit = bits.truth;
  Selector& selector = body.selector;
  const int word_bits = 8 * word_size_of(body);
  const Layout layout = body.views.layouts().canonical(size, 1, true);
  const auto word_for = [&](int e) { return bits.words[e / word_bits]; };
  return body.views.define(layout, 1, [&](int i) {
    const int first = i * selector.width() / size;
    bool is_in_order = true;
    for_each_lane(body, layout, i, [&](int e, int at) { is_in_order &= at == (e - first) * size; });
    if (const std::optional<Vec> mask =
            is_in_order
                ? selector.mask_of_bits(word_for(first).reg, first % word_bits, integer_lane(size, false))
                : std::nullopt)
      return (bit ? *mask : ~*mask).reg;

    // Each lane gets the part of the bitmap that has its bit, and tests that bit. Quadwords would need too
    // many constants for that, so their bits are shifted into the sign.
    const bool shifts =
        size == 8 && word_bits == 64 && !selector.has_masks() && selector.has(Op::shl, Lane::u64);
    const int part = shifts ? size : std::min({size, 4, word_size_of(body)});
    ByteMap map{};
    Bytes tested{};
    int last = 0;
    for_each_lane(body, layout, i, [&](int e, int at) {
      last = std::max(last, e);
      const Reg word = to_vector(word_for(e), word_size_of(body));
      const int byte = e % word_bits / 8;
      for (int b = 0; b < size; ++b) {
        map[at + b] = Pick(word, (byte & -part) + b % part);
        if (b % part == byte % part) tested[at + b] = static_cast<std::uint8_t>(1U << (e % 8));
      }
    });
    if (shifts) {
      const Vec words{&selector, selector.shuffle(map, selector.width()), Lane::i64};
      const Vec raised = shifted_left(body, layout, i, words, [&](int e) { return last - e; })
                         << (63 - last % 64);
      return (bit ? raised < raised.like(0) : raised.like(-1) < raised).reg;
    }
    const Lane lane = integer_lane(selector.has_masks() ? size : std::min(size, 4), false);
    const Vec own{&selector, selector.constant(tested), lane};
    return apply(Op::eq, Vec{&selector, selector.shuffle(map, selector.width()), lane} & own,
                 bit ? own : own.like(0))
        .reg;
  });
}

/// A mask in lanes of one byte. Saturating packs narrow it, and leave the elements in an order of their own.
View narrowed(Body& body, const View& mask) {
  const int width = body.geometry.width;
  const int span = body.geometry.span;
  const int ratio = mask.lane_size;
  const int total = body.geometry.step * ratio;
  const auto packed = [&](const auto& self, int first, int count) -> Vec {
    if (count == 1)
      return {&body.selector,
              body.views.in_sequence(mask, first * width % std::max(total, width), std::min(width, total)),
              Lane::i16};
    const Vec low = self(self, first, count / 2);
    return body.selector.pack(Lane::i8, low, self(self, first + count / 2, count / 2)).as(Lane::i16);
  };
  const auto place_of = [&](int e) {
    const int from = e * ratio / width;
    const int within = e * ratio % width;
    return from / ratio * width + (within & -span) + (from % ratio * span + within % span) / ratio;
  };
  const Layout layout{.order = body.views.layouts().order_of(place_of),
                      .lane_size = 1,
                      .per_group = static_cast<std::uint16_t>(std::max(body.geometry.step / width, 1)),
                      .full = body.geometry.step >= width};
  return body.views.define(layout, 1, [&](int i) { return packed(packed, i * ratio, ratio).reg; });
}

/// The register of a mask at an offset, with its elements in order.
Vec masks_at(Body& body, const View& mask, int offset) {
  const int size = std::min(body.geometry.width, body.geometry.step * mask.lane_size);
  return {&body.selector, body.views.in_sequence(mask, offset, size), integer_lane(mask.lane_size, false)};
}

/// Unless the target cannot make bits of masks with lanes of this size.
std::optional<Bits> collected_as_it_is(Body& body, const View& mask) {
  const int per_word = 8 * word_size_of(body) * mask.lane_size;
  Bits bits;
  for (int first = 0; first < body.geometry.step * mask.lane_size; first += per_word) {
    Scratch<Vec> masks;
    for (int offset = first; offset < first + per_word; offset += body.geometry.width)
      masks.push_back(masks_at(body, mask, offset));
    const std::optional<Reg> word = body.selector.bits_of_masks(masks);
    if (!word) return std::nullopt;
    bits.words.push_back({&body.selector, *word});
  }
  return bits;
}

std::optional<Bits> collected(Body& body, const View& mask) {
  // Without mask registers it is cheaper to pack several vectors than to take the bits of each.
  const bool stays_wide =
      body.selector.has_masks() || body.geometry.step * mask.lane_size <= body.geometry.width;
  std::optional<Bits> bits = stays_wide ? collected_as_it_is(body, mask) : std::nullopt;
  return bits ? bits : collected_as_it_is(body, narrowed(body, mask));
}

/// Whether it is a comparison of a bitmap with zero.
bool tests_bit(const Body& body, const Node& node) {
  if (node.op != Op::eq || body.operand(node, 1).op != Op::constant || body.operand(node, 1).payload != 0)
    return false;
  const Node& load = body.operand(node, 0);
  return load.op == Op::load && body.program.signature.arguments[load.argument].bits == 1;
}

bool is_logic(const Node& node) {
  return node.op == Op::bit_and || node.op == Op::bit_or || node.op == Op::bit_xor || node.op == Op::and_not;
}

bool is_negation(const Body& body, const Node& node) {
  return node.op == Op::bit_xor && body.operand(node, 1).op == Op::constant &&
         body.operand(node, 1).payload == 1;
}

/// What the logic that gives a mask starts from.
struct Leaves {
  bool has_bitmaps = false;
  bool has_others = false;
};

Leaves leaves_of(const Body& body, const Node& node, int depth = 0) {
  if (tests_bit(body, node)) return {.has_bitmaps = true};
  if (!is_logic(node) || depth == deepest_logic) return {.has_others = true};
  const Leaves a = leaves_of(body, body.operand(node, 0), depth + 1);
  const Leaves b = is_negation(body, node) ? a : leaves_of(body, body.operand(node, 1), depth + 1);
  return {a.has_bitmaps || b.has_bitmaps, a.has_others || b.has_others};
}

std::optional<Bits> bits_of(Body& body, const Node& node, int depth = 0) {
  if (tests_bit(body, node)) return read(BitString(body, body.operand(node, 0).argument), false);
  if (!leaves_of(body, node, depth).has_bitmaps) return collected(body, body.values[body.ref_of(node)]);
  std::optional<Bits> a = bits_of(body, body.operand(node, 0), depth + 1);
  if (a && (is_negation(body, node) || node.op == Op::and_not)) a->truth = !a->truth;
  if (!a || is_negation(body, node)) return a;
  std::optional<Bits> b = bits_of(body, body.operand(node, 1), depth + 1);
  if (!b) return b;
  // By De Morgan's laws, two operands that are both negated need not be negated back.
  const bool differs = node.op == Op::bit_xor;
  const Op op = differs ? node.op : (node.op == Op::bit_or) == a->truth ? Op::bit_or : Op::bit_and;
  if (differs) {
    a->truth = a->truth == b->truth;
  } else {
    b = b->with_truth(a->truth);
  }
  for (std::size_t i = 0; i < a->words.size(); ++i) a->words[i] = compute(op, a->words[i], b->words[i]);
  return a;
}

/// A mask of the lanes whose lowest bit is set.
View odd_lanes(Body& body, ir::Ref ref) {
  const Type type = body.program[ref].type;
  const Layout layout = body.views.layouts().canonical(type.size(), 1, true);
  const Registers lanes = body.in_layout(body.values[ref], layout);
  return body.views.define(layout, 1, [&](int i) {
    const Vec x = body.vec(lanes, i, type.lane);
    return apply(Op::eq, x & 1, x.like(1)).reg;
  });
}

void store_mask_registers(Body& body, const View& mask, bool bit, const BitString& string) {
  const int width = body.geometry.width;
  const int total = body.geometry.step * mask.lane_size;
  const int per_byte = 8 * mask.lane_size;
  for (int offset = 0; offset < total; offset += width) {
    const Vec part = masks_at(body, mask, offset);
    string.store(offset / per_byte, std::min(width, total) / per_byte,
                 *body.selector.condition(bit ? part : ~part));
  }
}

}  // namespace

View load_bitmap(Body& body, const Node& node, const BitString& string) {
  View mask = expanded(body, read(string, true), node.type.size());
  if (is_signed(node.type.lane)) return mask;
  return body.views.define(mask.ready_layout, 1,
                           [&](int i) { return (body.vec(mask.ready, i, node.type.lane) & 1).reg; });
}

/// The mask has lanes of the lead array's size: that is most likely what it selects between, and in those
/// lanes the elements are in order.
std::optional<View> test_bitmap(Body& body, const Node& node) {
  if (node.type != Lane::boolean || body.is_single() || leaves_of(body, node).has_others) return std::nullopt;
  return expanded(body, bits_of(body, node).value(), std::min(body.geometry.lead_size, 8));
}

bool store_bitmap(Body& body, ir::Ref value, const BitString& string) {
  const Node& node = body.program[value];
  const auto is_constant = [&](int i) { return body.operand(node, i).op == Op::constant; };
  const auto is_odd = [&](int i) { return body.operand(node, i).payload % 2 != 0; };
  const bool is_mask = node.op == Op::select && is_constant(1) && is_constant(2) && is_odd(1) != is_odd(2);
  const bool bit = !is_mask || is_odd(1);
  const View mask = is_mask ? body.view(node, 0) : odd_lanes(body, value);
  const bool has_bitmaps = is_mask && leaves_of(body, body.operand(node, 0)).has_bitmaps;
  if (!has_bitmaps && body.selector.has_masks() && string.is_stored_unshifted()) {
    store_mask_registers(body, mask, bit, string);
    return true;
  }
  const std::optional<Bits> bits = has_bitmaps ? bits_of(body, body.operand(node, 0)) : collected(body, mask);
  if (bits) string.write_words(bits->with_truth(bit).words);
  return bits.has_value();
}

}  // namespace loopsmith::vector
