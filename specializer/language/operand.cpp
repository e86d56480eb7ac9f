#include "specializer/language/operand.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "specializer/ir/arithmetic.hpp"

namespace loopsmith {

std::string name_of(Type type) {
  const Lane lane = type.lane;
  std::string name = lane == Lane::boolean ? "bool" : is_signed(lane) ? "i" : is_integer(lane) ? "u" : "f";
  if (lane != Lane::boolean) name += std::to_string(ir::width_of(lane));
  if (type.channels != 1) name.append("x").append(std::to_string(type.channels));
  return name;
}

namespace language {
namespace {

std::string text_of(const Operand& number) {
  switch (number.kind()) {
    case Operand::Kind::integer: return std::to_string(number.integer());
    case Operand::Kind::negative_integer: return std::to_string(static_cast<std::int64_t>(number.integer()));
    default: return std::to_string(number.real());
  }
}

std::uint64_t bits_of(const ir::Graph& graph, Operand number, Lane lane, std::string_view use, Fit fit) {
  if (lane == Lane::f16) return ir::arithmetic::to_half(static_cast<float>(number.real())).bits;
  if (is_float(lane)) return ir::float_bits(lane, number.real());

  if (number.kind() == Operand::Kind::real && number.real() == std::trunc(number.real()) &&
      std::abs(number.real()) < 0x1p63) {
    number = static_cast<std::int64_t>(number.real());
  }
  const bool any_bits = fit == Fit::bits && lane != Lane::boolean;
  const bool fits = number.kind() == Operand::Kind::integer
                        ? number.integer() <= (any_bits ? ir::all_ones(lane) : ir::highest_bits(lane))
                        : number.kind() == Operand::Kind::negative_integer && (any_bits || is_signed(lane)) &&
                              ~number.integer() < ir::top_bit(lane);
  if (!fits)
    graph.fail(std::string(use) + ": the number " + text_of(number) + " does not fit " + name_of(lane));
  return number.integer();
}

}  // namespace

Type common_type(const ir::Graph& graph, std::span<const Operand> operands) {
  Type type = operands.front().natural_lane();
  bool found = false;
  for (const Operand& operand : operands) {
    if (operand.kind() != Operand::Kind::value) continue;
    const Type each = graph[graph.ref_of(operand.value())].type;
    type = {found ? type.lane : each.lane, std::max(type.channels, each.channels)};
    found = true;
  }
  return type;
}

ir::Ref conform(ir::Graph& graph, const Operand& operand, Type type, std::string_view use, Fit fit) {
  if (operand.kind() != Operand::Kind::value) {
    return in_default_mode(graph, [&] {
      return graph.constant(type, std::array{bits_of(graph, operand, type.lane, use, fit)});
    });
  }
  const ir::Ref ref = graph.ref_of(operand.value());
  const Type own = graph[ref].type;
  if (own == type) return ref;
  if (own != Type(type.lane)) {
    graph.fail(std::string(use) + ": expected " + name_of(type) + " but got " + name_of(own) +
               (own.lane != type.lane ? "; convert it with cast" : ""));
  }
  return make(graph, {.op = Op::swizzle, .type = type, .operands = {ref}});
}

void check_type(const ir::Graph& graph, Type type) {
  if (static_cast<int>(type.lane) >= lane_count) graph.fail("there is no such lane type");
  if (type.channels < 1 || type.channels > max_channels) {
    graph.fail("a value has one to four channels, not " + std::to_string(type.channels));
  }
}

}  // namespace language
}  // namespace loopsmith
