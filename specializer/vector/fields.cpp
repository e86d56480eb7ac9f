// Between lanes and a string of bit fields. Where each field lies in the string is known, so a byte shuffle
// and a constant shift for each lane move it.
#include "specializer/vector/fields.hpp"

#include <algorithm>

#include "specializer/vector/bitmaps.hpp"
#include "specializer/vector/lanes.hpp"

namespace loopsmith::vector {
namespace {

/// Bytes are shifted as halves of wider lanes.
int lane_size_for(const Argument& array) { return std::max(array.type.size(), array.bits % 8 == 0 ? 1 : 2); }

/// Whether each byte is made of several whole fields.
bool shares_bytes(const Argument& array) { return array.bits == 2 || array.bits == 4; }

/// For such fields: a byte for each, where it lies in the string, with a copy of the string for each place in
/// a byte. A copy has `registers` registers.
Layout by_place_in_byte(Body& body, int bits, int registers) {
  const int places = 8 / bits;
  const int width = body.geometry.width;
  return {.order = body.views.layouts().order_of(
              [&](int e) { return e % places * registers * width + e / places; }),
          .lane_size = 1,
          .per_group = static_cast<std::uint16_t>(places * registers),
          .full = body.geometry.step >= places * width};
}

/// The fields are cut out while they are still packed, which takes the fewest registers.
View unpack_from_bytes(Body& body, const Argument& array, const BitString& string) {
  const int size = std::min(body.geometry.width, string.size());
  const int registers = string.size() / size;
  const View bytes = body.views.define(by_place_in_byte(body, array.bits, registers), 1, [&](int i) {
    const Vec packed{&body.selector, string.read_vector(i % registers * size, size), Lane::u16};
    return ((packed >> i / registers * array.bits).as(Lane::u8) & ((1U << array.bits) - 1)).reg;
  });
  return bytes.resized(array.type.size());
}

void pack_into_bytes(Body& body, const Argument& array, const View& value, const BitString& string) {
  const int registers = std::max(string.size() / body.geometry.width, 1);
  const Layout layout = by_place_in_byte(body, array.bits, registers);
  const Registers bytes = body.in_layout(value.resized(1), layout);
  Sequence packed;
  for (int i = 0; i < registers; ++i) {
    const auto field = [&](int place) {
      return (body.vec(bytes, place * registers + i, Lane::u8) & ((1U << array.bits) - 1)).as(Lane::u16);
    };
    Vec all = field(0);
    for (int place = 1; place < 8 / array.bits; ++place) all = all | field(place) << place * array.bits;
    packed.push_back(all.reg);
  }
  string.write_vectors(packed);
}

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

}  // namespace

Word bit_offset(Body& body, std::uint32_t argument) {
  return parameter(body.selector, body.program.first_parameter(argument + 1) - 1);
}

View load_fields(Body& body, const Node& node) {
  const Argument& array = body.program.signature.arguments[node.argument];
  const BitString string(body, node.argument);
  if (shares_bytes(array) && !is_signed(array.type.lane)) return unpack_from_bytes(body, array, string);
  if (array.bits > 1) return unpack(body, array, string);
  return load_bitmap(body, node, string);
}

void store_fields(Body& body, const ir::Effect& effect) {
  const Argument& array = body.program.signature.arguments[effect.argument];
  const BitString string(body, effect.argument);
  if (array.bits == 1 && store_bitmap(body, effect.value, string)) return;
  (shares_bytes(array) ? pack_into_bytes : pack)(body, array, body.values[effect.value], string);
}

}  // namespace loopsmith::vector
