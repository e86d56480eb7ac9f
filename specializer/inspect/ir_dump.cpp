#include "specializer/inspect/ir_dump.hpp"

#include <array>
#include <map>
#include <string_view>

#include "specializer/inspect/text.hpp"

namespace loopsmith::inspect {
namespace {

std::string numbered(std::string_view prefix, std::uint64_t number) {
  return std::string(prefix).append(std::to_string(number));
}

std::string lane_text(Lane lane, std::uint64_t bits) {
  if (lane == Lane::f32) return decimal(static_cast<float>(ir::number_of(lane, bits)));
  if (lane == Lane::f64) return decimal(ir::number_of(lane, bits));
  if (is_signed(lane)) return std::to_string(ir::sign_extended(lane, bits));
  return bits > 0xFFFF || lane == Lane::f16 ? hex(bits) : std::to_string(bits);
}

std::string constant_text(const ir::Program& program, const ir::Node& node) {
  if (node.op == Op::constant) return lane_text(node.type.lane, node.payload);
  std::string text;
  for (int channel = 0; channel < node.type.channels; ++channel) {
    text.append(channel == 0 ? "{" : ", ");
    text.append(lane_text(node.type.lane, program.constant_bits(node, channel)));
  }
  return text + "}";
}

std::string operand_text(const ir::Program& program, ir::Ref ref) {
  return program[ref].is_constant() ? constant_text(program, program[ref]) : numbered("v", ref);
}

std::string offset_text(std::string axis, int offset) {
  return offset == 0 ? axis : axis.append(offset > 0 ? "+" : "").append(std::to_string(offset));
}

/// What the node's argument and payload say.
std::string payload_text(const ir::Program& program, const ir::Node& node) {
  std::string argument = numbered("arg", node.argument);
  switch (node.op) {
    case Op::constant:
    case Op::constants: return constant_text(program, node);
    case Op::uniform: return argument;
    case Op::load:
      if (node.payload == 0) return argument;
      return argument + "[" + offset_text("x", node.dx()) + ", " + offset_text("y", node.dy()) + "]";
    case Op::table_limit: return argument + numbered(", ", node.payload);
    case Op::gather: return node.payload == 0 ? argument : argument + numbered(" from byte ", node.payload);
    case Op::lookup: return numbered("a table of ", node.entries());
    case Op::swizzle: {
      std::string order;
      for (int channel = 0; channel < node.type.channels; ++channel) {
        order += numbered(channel == 0 ? "<" : " ", node.source_channel(channel));
      }
      return order + ">";
    }
    default: return {};
  }
}

}  // namespace

std::string describe(const ir::Program& program, ir::Ref ref) {
  const ir::Node& node = program[ref];
  std::string text = numbered("v", ref).append(" = ").append(info(node.op).name) + "." + name_of(node.type);
  std::string_view separator = " ";
  for (const ir::Ref input : node.inputs()) {
    text.append(separator).append(operand_text(program, input));
    separator = ", ";
  }
  if (const std::string rest = payload_text(program, node); !rest.empty())
    text.append(separator).append(rest);
  return text;
}

std::string dump(const ir::Program& program) {
  constexpr std::array<std::string_view, 6> roles{"in", "out", "in_out", "uniform", "table", "result"};
  std::string text = "kernel " + one_line(program.name) + "\n";
  for (std::size_t position = 0; const Argument& argument : program.signature.arguments) {
    text.append(numbered("  arg", position++)).append(": ");
    text.append(roles.at(static_cast<std::size_t>(argument.role))).append(" ");
    text.append(name_of(argument.type)).append("\n");
  }

  std::map<ir::Ref, std::string> remarks;
  for (const ir::Annotation& note : program.annotations) remarks[note.value] += "  # " + one_line(note.text);
  for (ir::Ref ref = 0; ref < program.nodes.size(); ++ref) {
    if (program[ref].is_constant() && !remarks.contains(ref)) continue;
    text.append(program[ref].varying ? "  " : "  hoisted ").append(describe(program, ref));
    text.append(remarks[ref]).append("\n");
  }

  for (const ir::Effect& effect : program.effects) {
    text.append(numbered("  arg", effect.argument)).append(" = ");
    if (program.is_reduction(effect)) text.append("reduce ").append(info(effect.op).name).append(" ");
    text.append(operand_text(program, effect.value)).append("\n");
  }
  return text;
}

}  // namespace loopsmith::inspect
