// A loop body as a flat SSA array: what the language produces and the back ends consume.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <loopsmith/op.hpp>
#include <loopsmith/options.hpp>
#include <loopsmith/signature.hpp>

namespace loopsmith::ir {

/// The position of a node. Operands always come before their users.
using Ref = std::uint32_t;

inline constexpr int max_operands = 4;
/// The payload of a swizzle names this many channels. Those of a wider result repeat them.
inline constexpr int swizzle_period = 8;

/// What `payload` and `argument` hold, by operation:
///
///   constant     payload: the lane's bits, repeated across channels
///   constants    payload: offset in Program::data of one lane per channel
///   uniform      argument
///   load         argument; payload: dx and dy. A type wider than the argument's is a run of consecutive
///   items. load_at      as load; two u32 operands, which do not vary along the row, are added to dx and dy
///   table_limit  argument; payload: n. The last index at which n entries fit, clamped to the lane.
///   gather       argument; payload: bytes to skip within the entry. The operand is an index in range for
///   each
///                channel, or one index at which all of more than four channels lie side by side.
///   lookup       payload: offset in Program::data and entry count. The operand is as for gather.
///   swizzle      payload: one byte per channel, naming a channel of the operand
///   state        (initial) what the previous element left; see Effect. payload: a serial number, with bit 32
///                set if it is the state of `argument`, which then gives the initial value.
///
/// `combine` has one operand of one channel for each of up to four channels; `concat` joins two values into
/// one of more than four. `guard` is `select`. Masks are lanes of 0 or 1.
///
/// An inner loop is linked by operands alone, so that liveness and order need no special case:
///
///   counter      (count, the enclosing loop's counter or else the count again). payload: the loop's id, from
///   1 carry        (initial, counter) an accumulator at the start of a pass. payload: its number in the loop
///   yield        (carry, its next value, the loop's previous yield or else the counter)
///   after        (carry, the loop's last yield) the final value, outside the loop
///
/// In a finished program each loop is contiguous: counter, carries, body, yields, afters. States and carries
/// are never masks.
struct Node {
  /// The payload of a guard that is almost never needed, and whose costly operand is right in every lane.
  static constexpr std::uint64_t speculation = 1;

  Op op = Op::constant;
  Type type = {};
  std::uint8_t argument = 0;
  std::array<Ref, max_operands> operands = {};

  // Derived by the graph.
  bool varying : 1 = false;            // False if the same for every element of a row.
  bool may_wrap : 1 = false;           // An integer may differ from the mathematical result.
  std::uint8_t significant_bits = 64;  // All higher bits of an integer lane are zero. See also mask_size.

  std::uint8_t magnitude_bits = 64;  // The absolute value of an integer is below 2 to this power.
  std::uint8_t scope = 0;            // The id of the innermost loop that it depends on; 0 for none.

  std::uint64_t payload = 0;

  [[nodiscard]] int arity() const { return op == Op::combine ? type.channels : info(op).arity; }
  [[nodiscard]] std::span<const Ref> inputs() const { return std::span(operands).first(arity()); }
  [[nodiscard]] bool is_constant() const { return op == Op::constant || op == Op::constants; }
  /// Whether each lane follows from the same lane of the operands alone.
  [[nodiscard]] bool is_lanewise() const {
    return info(op).kind == OpInfo::Kind::lanewise || op == Op::cast || op == Op::saturate;
  }
  [[nodiscard]] bool is_load() const { return op == Op::load || op == Op::load_at; }
  /// Whether it is a part of a state or an inner loop, whose value does not follow from its operands' values.
  [[nodiscard]] bool is_recurrent() const { return op >= Op::state && op <= Op::after; }
  [[nodiscard]] bool is_argument_state() const { return op == Op::state && payload >> 32U != 0; }
  [[nodiscard]] bool may_be_negative() const {
    return is_signed(type.lane) && significant_bits >= 8 * size_of(type.lane);
  }

  /// The bytes in the lanes whose comparison a mask comes from.
  [[nodiscard]] int mask_size() const { return significant_bits / 8; }
  /// The bytes of an element in a register.
  [[nodiscard]] int held_size() const {
    return type.lane == Lane::boolean ? mask_size() * type.channels : type.size();
  }

  [[nodiscard]] int dx() const { return static_cast<std::int32_t>(payload); }
  [[nodiscard]] int dy() const { return static_cast<std::int32_t>(payload >> 32U); }
  [[nodiscard]] std::size_t data_offset() const { return static_cast<std::uint32_t>(payload); }
  [[nodiscard]] std::size_t entries() const { return static_cast<std::size_t>(payload >> 32U); }
  [[nodiscard]] int source_channel(int channel) const {
    return static_cast<std::uint8_t>(payload >> (8 * (channel % swizzle_period)));
  }
};

/// A payload of two halves: dx and dy, or a data offset and an entry count.
[[nodiscard]] constexpr std::uint64_t payload_of(std::int64_t low, std::int64_t high) {
  return static_cast<std::uint32_t>(low) | static_cast<std::uint64_t>(high) << 32U;
}

/// What an element does with `value`.
struct Effect {
  enum class Kind : std::uint8_t {
    store,   ///< Writes it to an array.
    reduce,  ///< Folds it with `op` into one channel of a result.
    locate,  ///< One channel of a result gets `other` of the first element whose value is the `op`: min or
             ///< max.
    carry,   ///< Leaves it for the next element, which sees it as the state node `other`.
    keep,    ///< Appends it to a list if the mask `other` is true.
  };
  static constexpr std::uint32_t no_argument = ~std::uint32_t{0};  ///< Of a local state.

  std::uint32_t argument = 0;
  Ref value = 0;
  Op op = Op::add;
  Kind kind = Kind::store;
  std::uint8_t channel = 0;
  Ref other = 0;

  [[nodiscard]] bool is_reduction() const { return kind == Kind::reduce; }
  [[nodiscard]] bool is_sum() const { return is_reduction() && op == Op::add; }
  [[nodiscard]] bool has_other() const { return kind >= Kind::locate; }

  /// The same effect on `replacement[node]` for each node.
  [[nodiscard]] Effect redirected(std::span<const Ref> replacement) const {
    return {argument, replacement[value], op, kind, channel, has_other() ? replacement[other] : 0};
  }
};

struct Annotation {
  Ref value = 0;
  std::string text;
};

struct Program {
  std::string name;
  Target target;
  Signature signature;
  std::vector<Node> nodes;
  std::vector<Effect> effects;
  std::vector<std::byte> data;  // Baked tables, positions and per-channel constants.
  std::vector<Annotation> annotations;

  [[nodiscard]] const Node& operator[](Ref ref) const { return nodes[ref]; }

  /// One channel of a constant node, zero-extended.
  [[nodiscard]] std::uint64_t constant_bits(const Node& node, int channel) const;

  /// Whether it is a cast between integers that drops no bits. One that only changes the sign counts.
  [[nodiscard]] bool is_extension(const Node& node) const {
    if (node.op != Op::cast) return false;
    const Lane from = nodes[node.operands[0]].type.lane;
    return is_integer(node.type.lane) && is_integer(from) && size_of(from) <= size_of(node.type.lane);
  }

  /// How many consecutive items a load reads.
  [[nodiscard]] int items_of(const Node& load) const {
    return load.type.channels / signature.arguments[load.argument].type.channels;
  }

  /// The item that `column` addresses in an input with positions. Columns past the last use that one's.
  [[nodiscard]] std::size_t position_of(const Argument& input, std::size_t column) const;

  /// How many entries of its table argument `read` can reach, if each call may take a field of them into
  /// registers; or 0.
  [[nodiscard]] std::size_t entries_to_hold(const Node& read) const;

  /// Position of an argument's first parameter. One past the last argument gives that of the count.
  [[nodiscard]] std::size_t first_parameter(std::size_t argument) const;

  /// Heap memory held.
  [[nodiscard]] std::size_t bytes() const;
};

/// The bits of the lane value that leaves any other unchanged under a reduction's `op`.
[[nodiscard]] std::uint64_t identity_of(Op op, Lane lane);

/// All bits of a lane set; 1 for a mask.
[[nodiscard]] constexpr std::uint64_t all_ones(Lane lane) {
  return lane == Lane::boolean ? 1 : ~std::uint64_t{0} >> (64 - 8 * size_of(lane));
}

[[nodiscard]] constexpr int width_of(Lane lane) { return 8 * size_of(lane); }
[[nodiscard]] constexpr std::uint64_t top_bit(Lane lane) { return std::uint64_t{1} << (width_of(lane) - 1); }
[[nodiscard]] constexpr Lane unsigned_of(Lane lane) { return integer_lane(size_of(lane), false); }
[[nodiscard]] constexpr Lane signed_of(Lane lane) { return integer_lane(size_of(lane), true); }

/// The largest value of an integer lane.
[[nodiscard]] constexpr std::uint64_t highest_bits(Lane lane) {
  return all_ones(lane) >> (is_signed(lane) ? 1 : 0);
}

[[nodiscard]] constexpr std::int64_t sign_extended(Lane lane, std::uint64_t bits) {
  return static_cast<std::int64_t>((bits ^ top_bit(lane)) - top_bit(lane));
}

/// `value` rounded to a float lane.
[[nodiscard]] std::uint64_t float_bits(Lane lane, double value);

/// The bits of the number 1.
[[nodiscard]] inline std::uint64_t one_of(Lane lane) { return is_float(lane) ? float_bits(lane, 1) : 1; }

/// The number that a lane's bits stand for, rounded if it is a large 64-bit integer.
[[nodiscard]] double number_of(Lane lane, std::uint64_t bits);

}  // namespace loopsmith::ir
