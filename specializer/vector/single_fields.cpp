// The bit field of a single element, in general registers.
#include "specializer/vector/fields.hpp"
#include "specializer/vector/operations.hpp"

namespace loopsmith::vector {
namespace {

/// A field touches as many bytes as it would from the start of one, and perhaps one more.
struct Field {
  Field(Body& body, std::uint32_t argument)
      : selector(&body.selector),
        stream(body.single_stream(argument)),
        bits(body.program.signature.arguments[argument].bits),
        size((bits + 7) / 8) {
    // Eight fields are whole bytes. Counting those first keeps a long row from overflowing a word.
    const Word position = leaf(*selector, Inst::Kind::position);
    const Word rest = (position & 7) * bits + (bit_offset(body, argument) & 7);
    address = (position >> 3) * bits + (rest >> 3) + row_address(body, argument, number(*selector, 0));
    phase = rest & 7;
  }

  [[nodiscard]] bool may_straddle() const { return bits % 8 != 1; }
  [[nodiscard]] Word ones() const {
    const Word top = number(*selector, 1) << (bits - 1);
    return top - 1 + top;
  }
  [[nodiscard]] Word read(Word from, int offset, int count) const {
    return count == 3 ? read(from, 0, 2) | read(from, 2, 1) << 16 : fetch_word(from, stream, offset, count);
  }
  /// The further byte begins this many bits into the field, less 8 * size - 7. Shifting in two parts keeps
  /// each count below the size of a word.
  [[nodiscard]] Word last_shift() const { return phase ^ 7; }

  Selector* selector;
  std::uint32_t stream;
  int bits;
  int size;
  Word address;
  Word phase;
};

}  // namespace

View load_single_field(Body& body, const Node& node) {
  const Field field(body, node.argument);
  Word value = field.read(field.address, 0, field.size) >> field.phase;
  if (field.may_straddle()) {
    // If there is no further byte, the last one is read again and lands above the field.
    const Word last = field.read(field.address + ((field.phase + (field.bits - 1)) >> 3), 0, 1);
    value = value | last << (8 * field.size - 7) << field.last_shift();
  }
  value = value & field.ones();
  if (is_signed(node.type.lane)) {
    const Word sign = number(body.selector, 1) << (field.bits - 1);
    value = (value ^ sign) - sign;
  }
  return body.from_word(value, node.type.size());
}

void store_single_field(Body& body, const ir::Effect& effect) {
  const Field field(body, effect.argument);
  const Word value = lowest_lane(
      {&body.selector, body.views.in_sequence(body.values[effect.value], 0, field.size), Lane::u32});
  const auto store = [&](Word address, int offset, int size, Word bytes) {
    body.stores.push_back(body.add_store(field.stream, offset, size, bytes.reg, address));
  };
  const Word merged =
      merge_bits(field.ones() << field.phase, value << field.phase, field.read(field.address, 0, field.size));
  store(field.address, 0, power_at_most(field.size), merged);
  if (field.size == 3) store(field.address, 2, 1, merged >> 16);
  if (!field.may_straddle()) return;

  const auto beyond = [&](Word word) { return word >> (8 * field.size - 7) >> field.last_shift(); };
  const Word further = or_discarded(body, field.address + field.size,
                                    compute(Op::lt, number(body.selector, 0), beyond(field.ones())));
  store(further, 0, 1, merge_bits(beyond(field.ones()), beyond(value), field.read(further, 0, 1)));
}

}  // namespace loopsmith::vector
