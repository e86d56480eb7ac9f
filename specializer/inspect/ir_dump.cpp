#include "specializer/inspect/ir_dump.hpp"

#include <array>
#include <map>
#include <string_view>

#include <loopsmith/expr.hpp>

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
    case Op::state: return node.is_argument_state() ? argument : "";
    case Op::counter: return numbered("loop ", node.payload);
    case Op::load_at:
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

std::string argument_text(const Argument& argument) {
  std::string text(argument.role == Role::in_out ? "in_out" : name_of(argument.role));
  text.append(" ").append(name_of(argument.type));
  if (argument.is_packed()) text += numbered(", bits ", argument.bits);
  if (!argument.rate.is_one())
    text += numbered(", rate ", argument.rate.items) + numbered(":", argument.rate.elements);
  if (argument.y_shift != 0) text += numbered(", rows 1:", 1U << argument.y_shift);
  if (argument.has_positions()) text += numbered(", positions ", argument.positions.count);
  if (argument.edge != EdgeMode::none) text += argument.edge == EdgeMode::clamp ? ", clamped" : ", mirrored";
  return text;
}

std::string effect_text(const ir::Program& program, const ir::Effect& effect) {
  using enum ir::Effect::Kind;
  const std::string value = operand_text(program, effect.value);
  if (effect.kind == carry) return "next " + operand_text(program, effect.other) + " = " + value;
  std::string target = numbered("arg", effect.argument);
  if (effect.kind == store) return target + " = " + value;
  if (effect.kind == keep) return target + " = keep " + value + " if " + operand_text(program, effect.other);
  if (program.signature.arguments[effect.argument].type.channels > 1)
    target += numbered("[", effect.channel) + "]";
  const std::string folded = std::string(info(effect.op).name) + " " + value;
  if (effect.kind == reduce) return target + " = reduce " + folded;
  return target + " = " + operand_text(program, effect.other) + " at the first " + folded;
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
  std::string text = "kernel " + one_line(program.name) + "\n";
  for (std::size_t position = 0; const Argument& argument : program.signature.arguments)
    text.append(numbered("  arg", position++)).append(": ").append(argument_text(argument)).append("\n");

  std::map<ir::Ref, std::string> remarks;
  for (const ir::Annotation& note : program.annotations) remarks[note.value] += "  # " + one_line(note.text);
  std::array<std::size_t, limits::loops + 1> depths{};
  for (ir::Ref ref = 0; ref < program.nodes.size(); ++ref) {
    const ir::Node& node = program[ref];
    if (node.is_constant() && !remarks.contains(ref)) continue;
    if (node.op == Op::counter) depths.at(node.scope) = depths.at(program[node.operands[1]].scope) + 1;
    text.append(2 + 2 * depths.at(node.scope), ' ').append(node.varying || node.scope != 0 ? "" : "hoisted ");
    text.append(describe(program, ref)).append(remarks[ref]).append("\n");
  }

  for (const ir::Effect& effect : program.effects)
    text.append("  ").append(effect_text(program, effect)).append("\n");
  return text;
}

}  // namespace loopsmith::inspect
