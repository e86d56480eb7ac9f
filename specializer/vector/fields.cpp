// Between lanes and a string of bit fields. Where each field lies in the string is known, so a byte shuffle
// and a constant shift for each lane move it. A bitmap is a mask already, on a target that can take it as
// one.
#include "specializer/vector/fields.hpp"

#include <algorithm>

#include "specializer/vector/bit_string.hpp"

namespace loopsmith::vector {
namespace {

/// Calls `visit(element, byte)` with the start of each lane in register `index` of a layout of one channel.
template <class Visit>
void for_each_lane(Body& body, const Layout& layout, int index, Visit visit) {
  const int width = body.geometry.width;
  for (int e = 0; e < body.geometry.step; ++e) {
    const int at = body.views.layouts().offsets(layout.order)[e] - index * width;
    for (int copy = 0; at >= 0 && at < width && copy <= layout.repeats; copy += layout.lane_size)
      visit(e, at + copy);
  }
}

/// Register `index` of `layout`, with the lane of each element e shifted left by `count_of(e)`.
template <class Count>
Vec shifted_left(Body& body, const Layout& layout, int index, Vec x, Count count_of) {
  const bool shifts = body.selector.has(Op::shl, x.lane);
  const Reg amounts =
      body.numbered(layout, index, [&](int e) { return shifts ? count_of(e) : 1 << count_of(e); });
  return apply(shifts ? Op::shl : Op::mul, x, {&body.selector, amounts, x.lane});
}

/// Bytes are shifted as halves of wider lanes.
int lane_size_for(const Argument& array) { return std::max(array.type.size(), array.bits % 8 == 0 ? 1 : 2); }

/// Each lane takes the bytes that end with its field, moves the field to its top and then down to its bottom.
View unpack(Body& body, const Argument& array, const BitString& string) {
  Selector& selector = body.selector;
  const int bits = array.bits;
  const int size = lane_size_for(array);
  const int window = std::min(selector.width(), power_at_most(string.size()));
  const Layout layout = body.views.layouts().canonical(size, 1, true);
  const auto first_byte = [&](int e) { return e * bits / 8; };
  const auto last_byte = [&](int e) { return (e * bits + bits - 1) / 8; };
  const View lanes = body.views.define(layout, 1, [&](int i) {
    int low = string.size();
    int high = 0;
    for_each_lane(body, layout, i, [&](int e, int) {
      low = std::min(low, first_byte(e));
      high = std::max(high, last_byte(e));
    });
    // Registers share their windows, unless one of its own saves a register a second source.
    const int start = high - low < window && low / window != high / window ? low : 0;
    const auto pick = [&](int byte) {
      const int at = std::min(start + ((byte - start) & -window), string.size() - window);
      return Pick(string.read_vector(at, window), byte - at);
    };
    ByteMap upper{};
    ByteMap lowest{};  // For a field that touches one byte more than a lane has.
    bool straddles = false;
    for_each_lane(body, layout, i, [&](int e, int at) {
      const int below = last_byte(e) - size;
      std::fill_n(&lowest[at], size, Pick::zero());
      for (int byte = first_byte(e); byte <= last_byte(e); ++byte)
        (byte == below ? lowest[at] : upper[at + byte - below - 1]) = pick(byte);
      straddles |= first_byte(e) == below;
    });
    const auto raised = [&](const ByteMap& map) {
      const Vec x{&selector, selector.shuffle(map, selector.width()), integer_lane(size, false)};
      return bits % 8 == 0 ? x : shifted_left(body, layout, i, x, [&](int e) { return -(e + 1) * bits & 7; });
    };
    const Vec top = straddles ? raised(upper) | raised(lowest) >> 8 : raised(upper);
    return (top.as(integer_lane(size, is_signed(array.type.lane))) >> (8 * size - bits)).reg;
  });
  return lanes.resized(array.type.size());
}

/// Each field is shifted to its place within a byte. A byte of the string is then the union of a few bytes of
/// neighbouring lanes, and one shuffle brings one of those for every byte.
void pack(Body& body, const Argument& array, const View& value, const BitString& string) {
  Selector& selector = body.selector;
  const int width = selector.width();
  const int bits = array.bits;
  const int size = lane_size_for(array);
  const Layout layout = body.views.layouts().canonical(size, 1, true);
  const Registers lanes = body.in_layout(value.resized(size, {}), layout);
  Sequence placed;
  Sequence overflow;  // In its top byte, what the shift pushes out of a lane.
  for (int i = 0; i < layout.registers(); ++i) {
    const Vec x = body.vec(lanes, i, integer_lane(size, false));
    const auto shifted = [&](Vec field) {
      return shifted_left(body, layout, i, field, [&](int e) { return e * bits % 8; }).reg;
    };
    const std::uint64_t ones = (std::uint64_t{1} << bits) - 1;
    placed.push_back(bits % 8 == 0 ? x.reg : shifted(x & ones));
    overflow.push_back(bits % 8 == 0 ? no_reg : shifted((x & ones) >> 8));
  }

  const auto first_field = [&](int byte) { return 8 * byte / bits; };
  const auto last_field = [&](int byte) { return (8 * byte + 7) / bits; };
  int rounds = 1;
  for (int byte = 0; byte < bits; ++byte) rounds = std::max(rounds, last_field(byte) - first_field(byte) + 1);
  Sequence registers;
  for (int offset = 0; offset < string.size(); offset += width) {
    std::array<ByteMap, 8> maps{};
    for (int byte = offset; byte < std::min(offset + width, string.size()); ++byte) {
      for (ByteMap& map : maps) map[byte - offset] = Pick::zero();
      for (int e = first_field(byte); e <= last_field(byte); ++e) {
        const int at = body.views.layouts().offsets(layout.order)[e];
        const int within = byte - e * bits / 8;
        maps[e % rounds][byte - offset] =
            Pick((within < size ? placed : overflow)[at / width], at % width + std::min(within, size - 1));
      }
    }
    Vec all = selector.splat(Lane::u8, 0);
    for (const ByteMap& map : std::span(maps).first(rounds)) {
      if (SourceList(map).count() > 0) all = all | Vec{&selector, selector.shuffle(map, width), Lane::u8};
    }
    registers.push_back(all.reg);
  }
  string.write_vectors(registers);
}

/// A mask, in lanes of `size` bytes, of the elements whose bit is `bit`.
View load_bitmap(Body& body, const BitString& string, int size, bool bit) {
  Selector& selector = body.selector;
  const int word_bits = 8 * string.word_size();
  const Layout layout = body.views.layouts().canonical(size, 1, true);
  const auto word_for = [&](int e) { return string.read_word(e / word_bits * string.word_size()); };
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
    const int part = shifts ? size : std::min({size, 4, string.word_size()});
    ByteMap map{};
    Bytes tested{};
    int last = 0;
    for_each_lane(body, layout, i, [&](int e, int at) {
      last = std::max(last, e);
      const Reg word = to_vector(word_for(e), string.word_size());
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

/// Stores `bit` where the mask is set, and the opposite elsewhere. False if the target cannot make bits of
/// masks with lanes of this size.
bool store_bitmap(Body& body, const View& mask, bool bit, const BitString& string) {
  const int width = body.geometry.width;
  const int total = body.geometry.step * mask.lane_size;
  const auto masks_at = [&](int offset) {
    return Vec{&body.selector, body.views.in_sequence(mask, offset, std::min(width, total)),
               integer_lane(mask.lane_size, false)};
  };
  if (body.selector.has_masks() && string.is_stored_unshifted()) {
    const int per_byte = 8 * mask.lane_size;
    for (int offset = 0; offset < total; offset += width)
      string.store(offset / per_byte, std::min(width, total) / per_byte,
                   *body.selector.condition(bit ? masks_at(offset) : ~masks_at(offset)));
    return true;
  }
  const int per_word = 8 * string.word_size() * mask.lane_size;
  Scratch<Word> words;
  for (int first = 0; first < total; first += per_word) {
    Scratch<Vec> masks;
    for (int offset = first; offset < first + per_word; offset += width) masks.push_back(masks_at(offset));
    const std::optional<Reg> word = body.selector.bits_of_masks(masks);
    if (!word) return false;
    const Word bits{&body.selector, *word};
    words.push_back(bit ? bits : bits ^ -1);
  }
  string.write_words(words);
  return true;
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

/// A mask that tells the lowest bit of a value, and what that bit is where the mask is set.
std::pair<View, bool> lowest_bit(Body& body, ir::Ref ref) {
  const Node& node = body.program[ref];
  const auto is_constant = [&](int i) { return body.operand(node, i).op == Op::constant; };
  const auto is_odd = [&](int i) { return body.operand(node, i).payload % 2 != 0; };
  if (node.op == Op::select && is_constant(1) && is_constant(2) && is_odd(1) != is_odd(2))
    return {body.view(node, 0), is_odd(1)};
  const Layout layout = body.views.layouts().canonical(node.type.size(), 1, true);
  const Registers lanes = body.in_layout(body.values[ref], layout);
  const auto is_set = [&](int i) {
    const Vec x = body.vec(lanes, i, node.type.lane);
    return apply(Op::eq, x & 1, x.like(1)).reg;
  };
  return {body.views.define(layout, 1, is_set), true};
}

}  // namespace

Word bit_offset(Body& body, std::uint32_t argument) {
  return parameter(body.selector, body.program.first_parameter(argument + 1) - 1);
}

View load_fields(Body& body, const Node& node) {
  const Argument& array = body.program.signature.arguments[node.argument];
  const BitString string(body, node.argument);
  if (array.bits > 1) return unpack(body, array, string);
  View mask = load_bitmap(body, string, node.type.size(), true);
  if (is_signed(node.type.lane)) return mask;
  return body.views.define(mask.ready_layout, 1,
                           [&](int i) { return (body.vec(mask.ready, i, node.type.lane) & 1).reg; });
}

/// The mask has lanes of the lead array's size: that is most likely what it selects between, and in those
/// lanes the elements are in order.
std::optional<View> test_bitmap(Body& body, const Node& node) {
  const auto is_constant = [&](const Node& user, std::uint64_t bits) {
    return body.operand(user, 1).op == Op::constant && body.operand(user, 1).payload == bits;
  };
  if (node.type != Lane::boolean || body.is_single()) return std::nullopt;
  const bool is_negated = node.op == Op::bit_xor && is_constant(node, 1);
  const Node& test = is_negated ? body.operand(node, 0) : node;
  if (test.op != Op::eq || !is_constant(test, 0)) return std::nullopt;
  const Node& load = body.operand(test, 0);
  if (load.op != Op::load || body.program.signature.arguments[load.argument].bits != 1) return std::nullopt;
  return load_bitmap(body, BitString(body, load.argument), std::min(body.geometry.lead_size, 8), is_negated);
}

void store_fields(Body& body, const ir::Effect& effect) {
  const Argument& array = body.program.signature.arguments[effect.argument];
  const BitString string(body, effect.argument);
  if (array.bits == 1) {
    const auto [mask, bit] = lowest_bit(body, effect.value);
    // Without mask registers it is cheaper to pack several vectors than to take the bits of each.
    const bool stays_wide =
        body.selector.has_masks() || body.geometry.step * mask.lane_size <= body.geometry.width;
    if ((stays_wide && store_bitmap(body, mask, bit, string)) ||
        store_bitmap(body, narrowed(body, mask), bit, string))
      return;
  }
  pack(body, array, body.values[effect.value], string);
}

}  // namespace loopsmith::vector
