#include "specializer/ir/program.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

namespace loopsmith::ir {

static_assert(std::endian::native == std::endian::little, "lane bits are copied as the low bytes of a word");

std::uint64_t Program::constant_bits(const Node& node, int channel) const {
  if (node.op == Op::constant) return node.payload;
  const std::size_t size = size_of(node.type.lane);
  std::uint64_t bits = 0;
  std::memcpy(&bits, &data[node.data_offset() + channel * size], size);
  return bits;
}

std::size_t Program::entries_to_hold(const Node& read) const {
  // To pick a field out of more records would cost a short call too much.
  constexpr std::size_t most_record_bytes = 128;
  const Argument& table = signature.arguments[read.argument];
  const std::size_t pitch = table.type.size();
  const std::size_t size = size_of(read.type.lane);
  const int bits = nodes[read.operands[0]].significant_bits;
  const std::size_t entries =
      bits < 16 && pitch << bits >= 4 ? std::min<std::size_t>(table.entries, 1U << bits) : table.entries;
  const bool is_field = read.payload + size <= pitch;
  return is_field && (size == pitch || entries * pitch <= most_record_bytes) ? entries : 0;
}

std::size_t Program::position_of(const Argument& input, std::size_t column) const {
  std::uint32_t item = 0;
  const std::size_t entry = std::min<std::size_t>(column, input.positions.count - 1);
  std::memcpy(&item, &data[input.positions.offset + entry * sizeof item], sizeof item);
  return item;
}

std::size_t Program::first_parameter(std::size_t argument) const {
  std::size_t position = 0;
  for (std::size_t i = 0; i < argument; ++i) position += signature.parameters_of(signature.arguments[i]);
  return position;
}

std::size_t Program::bytes() const {
  const auto held = []<class T>(const std::vector<T>& items) { return items.capacity() * sizeof(T); };
  std::size_t total = name.capacity() + held(signature.arguments) + held(nodes) + held(effects) + held(data) +
                      held(annotations);
  for (const Annotation& annotation : annotations) total += annotation.text.capacity();
  return total;
}

std::uint64_t float_bits(Lane lane, double value) {
  return lane == Lane::f32 ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                           : std::bit_cast<std::uint64_t>(value);
}

double number_of(Lane lane, std::uint64_t bits) {
  if (lane == Lane::f32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  if (lane == Lane::f64) return std::bit_cast<double>(bits);
  return is_signed(lane) ? static_cast<double>(sign_extended(lane, bits)) : static_cast<double>(bits);
}

std::uint64_t identity_of(Op op, Lane lane) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  switch (op) {
    case Op::bit_and: return all_ones(lane);
    case Op::min: return is_float(lane) ? float_bits(lane, infinity) : highest_bits(lane);
    case Op::max: return is_float(lane) ? float_bits(lane, -infinity) : highest_bits(lane) ^ all_ones(lane);
    default: return 0;
  }
}

}  // namespace loopsmith::ir
