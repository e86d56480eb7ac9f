// A field of one byte is stored as it is. A wider one is LEB128: seven bits to a byte, lowest first.
#include "specializer/service/packed_nodes.hpp"

#include <bit>

namespace loopsmith::service {
namespace {

constexpr unsigned digit_bits = 7;
constexpr unsigned more_follow = 1U << digit_bits;

template <class Node, class Narrow, class Wide>
void for_each_field(Node& node, Narrow narrow, Wide wide) {
  // A binding, so that a new member of Node cannot be overlooked here.
  auto& [op, type, argument, operands, varying, significant_bits, magnitude_bits, payload] = node;
  const auto each = [&](auto&... fields) { (narrow(fields), ...); };
  each(op, type.lane, type.channels, argument, varying, significant_bits, magnitude_bits);
  for (auto& operand : std::span(operands).first(node.arity())) wide(operand);
  wide(payload);
}

template <class Put>
void encode(std::span<const ir::Node> nodes, Put put) {
  const auto narrow = [&](auto field) { put(std::bit_cast<std::uint8_t>(field)); };
  const auto wide = [&](std::uint64_t field) {
    for (; field >= more_follow; field >>= digit_bits) put(static_cast<std::uint8_t>(field | more_follow));
    put(static_cast<std::uint8_t>(field));
  };
  for (const ir::Node& node : nodes) for_each_field(node, narrow, wide);
}

}  // namespace

PackedNodes::PackedNodes(std::span<const ir::Node> nodes) : count_(static_cast<std::uint32_t>(nodes.size())) {
  std::uint32_t size = 0;
  encode(nodes, [&size](std::uint8_t) { ++size; });
  bytes_ = std::make_unique_for_overwrite<std::uint8_t[]>(size);
  size_ = size;
  encode(nodes, [next = bytes_.get()](std::uint8_t byte) mutable { *next++ = byte; });
}

std::vector<ir::Node> PackedNodes::unpack() const {
  const std::uint8_t* next = bytes_.get();
  const auto narrow = [&]<class Field>(Field& field) { field = std::bit_cast<Field>(*next++); };
  const auto wide = [&]<class Field>(Field& field) {
    field = 0;
    for (unsigned shift = 0;; shift += digit_bits) {
      field |= static_cast<Field>(*next % more_follow) << shift;
      if (*next++ < more_follow) return;
    }
  };
  std::vector<ir::Node> nodes(count_);
  for (ir::Node& node : nodes) for_each_field(node, narrow, wide);
  return nodes;
}

}  // namespace loopsmith::service
