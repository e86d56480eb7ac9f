#include "specializer/assembler/statement.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include <loopsmith/error.hpp>

#include "specializer/assembler/prefixes.hpp"
#include "specializer/inspect/instruction.hpp"

namespace loopsmith::assembler {
namespace {

template <std::size_t N>
std::optional<int> position_of(const std::array<std::string_view, N>& names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  return found == names.end() || name.empty() ? std::nullopt : std::optional<int>(found - names.begin());
}

/// False unless the decorator is one that only chooses among encodings.
bool choose_encoding(Statement& statement, const std::string& decorator) {
  if (is_one_of(decorator, {"vex", "vex2", "vex3"})) {
    statement.allows_evex = false;
    statement.needs_long_vex = decorator == "vex3";
  } else if (is_one_of(decorator, {"disp8", "disp32"})) {
    statement.displacement_size = decorator == "disp8" ? 1 : 4;
  } else if (decorator == "rex" && inspect::is_long_mode) {
    statement.prefixes.push_back(prefix::rex);
  } else {
    return false;
  }
  return true;
}

void decorate(Statement& statement, const std::string& decorator) {
  if (choose_encoding(statement, decorator)) return;
  auto& evex = statement.evex;
  const ZydisRegister reg = register_named(decorator);
  statement.needs_evex = true;
  if (decorator == "z") {
    evex.zeroing_mask = ZYAN_TRUE;
  } else if (ZydisRegisterGetClass(reg) == ZYDIS_REGCLASS_MASK && reg != ZYDIS_REGISTER_K0) {
    statement.mask = reg;
  } else if (const auto broadcast = position_of(inspect::broadcast_names, decorator)) {
    evex.broadcast = static_cast<ZydisBroadcastMode>(*broadcast);
  } else if (const auto rounding = position_of(inspect::rounding_names, decorator)) {
    evex.rounding = static_cast<ZydisRoundingMode>(*rounding);
    evex.sae = ZYAN_TRUE;
  } else if (decorator != "evex") {
    throw Error("unknown decorator " + quoted(decorator) + " in braces");
  }
}

bool accept_prefix(Scanner& scanner, Statement& statement) {
  if (const std::optional<std::string> decorator = scanner.decorator()) {
    decorate(statement, *decorator);
    return true;
  }
  const std::optional<std::uint8_t> byte = prefix_named(lower_case(scanner.peek_name()));
  if (!byte) return false;
  if (statement.prefixes.size() == ZYDIS_MAX_INSTRUCTION_LENGTH) throw Error("too many prefixes");
  scanner.name();
  statement.prefixes.push_back(*byte);
  return true;
}

void parse_operands(Scanner& scanner, const Constants& constants, Statement& statement) {
  if (scanner.at_end()) return;
  do {
    if (const std::optional<std::string> rounding = scanner.decorator()) {
      decorate(statement, *rounding);
      continue;
    }
    if (statement.operands.size() == ZYDIS_ENCODER_MAX_OPERANDS) throw Error("too many operands");
    // As with GNU as, these words do not keep a jump from getting the shortest form that reaches.
    if (!scanner.accept("short") && scanner.accept("near")) scanner.accept("ptr");
    const Operand& operand = statement.operands.emplace_back(parse_operand(scanner, constants));
    for (const std::string& decorator : operand.decorators) {
      const bool masks = decorator == "z" || decorator.starts_with('k');
      if (masks && statement.operands.size() > 1) throw Error("a mask goes after the first operand");
      decorate(statement, decorator);
    }
    statement.needs_evex = statement.needs_evex || operand.is_broadcast;
  } while (scanner.accept(','));
  scanner.expect_end();
}

}  // namespace

Operand* Statement::find(ZydisOperandType type) {
  const auto found = std::ranges::find_if(operands, [&](const Operand& operand) { return operand.is(type); });
  return found == operands.end() ? nullptr : &*found;
}

Statement parse_statement(Scanner& scanner, const Constants& constants) {
  Statement statement;
  while (accept_prefix(scanner, statement)) {
  }
  if (scanner.at_end() && !statement.prefixes.empty()) return statement;
  if (scanner.peek_name().empty()) scanner.fail_expecting("an instruction, a directive or a label");
  const std::string_view name = scanner.name();
  statement.name = lower_case(name);
  const std::optional<Mnemonic> mnemonic = mnemonic_named(statement.name);
  if (!mnemonic) throw Error("unknown instruction " + quoted(name));
  statement.mnemonic = *mnemonic;
  parse_operands(scanner, constants, statement);
  return statement;
}

}  // namespace loopsmith::assembler
