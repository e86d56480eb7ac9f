#include "specializer/assembler/operand_parser.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <unordered_map>
#include <utility>

#include <loopsmith/error.hpp>

#include "specializer/inspect/instruction.hpp"
#include "specializer/inspect/text.hpp"

namespace loopsmith::assembler {
namespace {

constexpr int deepest_nesting = 64;

struct Term {
  ZydisRegister reg;
  std::uint64_t scale = 1;
  bool is_scaled = false;
};

/// The value of an expression. Numbers wrap at 64 bits.
struct Sum {
  std::uint64_t number = 0;
  std::string_view label = {};
  std::vector<Term> terms = {};

  [[nodiscard]] bool is_number() const { return label.empty() && terms.empty(); }
};

std::uint64_t number_of(const Sum& sum) {
  if (!sum.label.empty()) {
    throw Error(quoted(sum.label) + " is not a constant that is defined above, and a label is not a number");
  }
  if (!sum.terms.empty()) throw Error("a register is not a number");
  return sum.number;
}

Sum negated(const Sum& sum) {
  if (!sum.terms.empty()) throw Error("a register cannot be subtracted: an address can only add registers");
  return {0 - number_of(sum)};
}

Sum added(Sum left, const Sum& right) {
  if (!left.label.empty() && !right.label.empty()) throw Error("two labels cannot be added");
  if (left.terms.size() + right.terms.size() > 2) throw Error("an address can have at most two registers");
  if (left.label.empty()) left.label = right.label;
  left.number += right.number;
  for (const Term& term : right.terms) left.terms.push_back(term);
  return left;
}

Sum multiplied(Sum left, Sum right) {
  if (left.is_number()) std::swap(left, right);
  if (!left.label.empty()) throw Error("label " + quoted(left.label) + " cannot be multiplied");
  const std::uint64_t factor = number_of(right);
  left.number *= factor;
  for (Term& term : left.terms) term = {term.reg, term.scale * factor, true};
  return left;
}

Sum divided(const Sum& left, const Sum& right) {
  const auto divisor = static_cast<std::int64_t>(number_of(right));
  if (divisor == 0) throw Error("division by zero");
  if (divisor == -1) return negated(left);
  return {static_cast<std::uint64_t>(static_cast<std::int64_t>(number_of(left)) / divisor)};
}

class ExpressionParser {
 public:
  ExpressionParser(Scanner& scanner, const Constants& constants) : in_(&scanner), constants_(&constants) {}

  Sum sum(int depth = 0) {
    Sum value = product(depth);
    while (true) {
      if (in_->accept('+')) {
        value = added(value, product(depth));
      } else if (in_->accept('-')) {
        value = added(value, negated(product(depth)));
      } else {
        return value;
      }
    }
  }

 private:
  Sum product(int depth) {
    Sum value = factor(depth);
    while (true) {
      if (in_->accept('*')) {
        value = multiplied(value, factor(depth));
      } else if (in_->accept('/')) {
        value = divided(value, factor(depth));
      } else {
        return value;
      }
    }
  }

  Sum factor(int depth) {
    if (depth > deepest_nesting) throw Error("an expression is nested more than 64 deep");
    if (in_->accept('+')) return factor(depth + 1);
    if (in_->accept('-')) return negated(factor(depth + 1));
    if (in_->accept('~')) return {~number_of(factor(depth + 1))};
    if (in_->accept('(')) {
      Sum inner = sum(depth + 1);
      in_->expect(')');
      return inner;
    }
    if (inspect::is_digit(in_->peek())) return {in_->integer()};
    if (in_->peek() == '\'') return character();
    if (in_->peek() == '%') throw Error("this looks like AT&T syntax, and only Intel syntax is read");
    if (in_->peek_name().empty()) in_->fail_expecting("a register, number or label");
    return named(in_->name());
  }

  Sum character() {
    const std::string text = in_->string();
    if (text.size() != 1) throw Error("a character constant must be one byte");
    return {static_cast<unsigned char>(text.front())};
  }

  Sum named(std::string_view name) {
    if (const ZydisRegister reg = register_named(name); reg != ZYDIS_REGISTER_NONE) return {0, {}, {{reg}}};
    if (lower_case(name) == "st") {
      const std::uint64_t index = in_->accept('(') ? stack_index() : 0;
      return {0, {}, {{ZydisRegisterEncode(ZYDIS_REGCLASS_X87, static_cast<std::uint8_t>(index))}}};
    }
    const auto constant = constants_->find(name);
    return constant == constants_->end() ? Sum{0, name} : Sum{constant->second};
  }

  std::uint64_t stack_index() {
    const std::uint64_t index = in_->integer();
    if (index > 7) throw Error("the x87 registers are st(0) to st(7)");
    in_->expect(')');
    return index;
  }

  Scanner* in_;
  const Constants* constants_;
};

/// In bytes, or 0 if none is given.
int parse_size(Scanner& scanner) {
  constexpr std::array<inspect::MemorySize, 5> synonyms{
      {{"mmword", 8}, {"tword", 10}, {"oword", 16}, {"yword", 32}, {"zword", 64}}};
  for (const auto sizes :
       std::array<std::span<const inspect::MemorySize>, 2>{inspect::memory_sizes, synonyms}) {
    for (const auto& [keyword, bytes] : sizes) {
      if (!scanner.accept(keyword)) continue;
      scanner.accept("ptr");
      return bytes;
    }
  }
  return 0;
}

void parse_segment(Scanner& scanner, Operand& operand) {
  Scanner ahead = scanner;
  const ZydisRegister reg = register_named(ahead.peek_name());
  if (ZydisRegisterGetClass(reg) != ZYDIS_REGCLASS_SEGMENT) return;
  ahead.name();
  if (!ahead.accept(':')) return;
  operand.segment = reg;
  scanner = ahead;
}

bool is_stack_pointer(ZydisRegister reg) { return reg == ZYDIS_REGISTER_RSP || reg == ZYDIS_REGISTER_ESP; }

bool can_be_base(const Term& term) {
  return !term.is_scaled && ZydisRegisterGetWidth(inspect::machine_mode, term.reg) <= 64;
}

void set_address(Operand& operand, Sum address, int size) {
  std::vector<Term>& terms = address.terms;
  if (!address.label.empty() && !inspect::is_long_mode)
    throw Error("32-bit code has no way to address a label");
  if (!address.label.empty() && terms.empty()) terms.push_back({ZYDIS_REGISTER_RIP});
  if (!address.label.empty() && (terms.size() > 1 || terms[0].reg != ZYDIS_REGISTER_RIP)) {
    throw Error("label " + quoted(address.label) +
                " can only be added to rip: load its address with lea first");
  }
  if (terms.size() == 2 &&
      (!can_be_base(terms[0]) || (is_stack_pointer(terms[1].reg) && can_be_base(terms[1])))) {
    std::swap(terms[0], terms[1]);
  }
  operand.value.type = ZYDIS_OPERAND_TYPE_MEMORY;
  operand.label = address.label;
  auto& memory = operand.value.mem;
  memory.size = static_cast<std::uint16_t>(size);
  memory.displacement = static_cast<std::int64_t>(address.number);
  if (!terms.empty() && memory.displacement != static_cast<std::int32_t>(memory.displacement)) {
    throw Error("a displacement must fit in 32 bits, with its sign");
  }
  for (const Term& term : terms) {
    if (memory.base == ZYDIS_REGISTER_NONE &&
        (can_be_base(term) || (term.scale == 1 && memory.index != ZYDIS_REGISTER_NONE))) {
      memory.base = term.reg;
      continue;
    }
    if (memory.index != ZYDIS_REGISTER_NONE) throw Error("only one register of an address can be scaled");
    if (is_stack_pointer(term.reg)) throw Error("the stack pointer cannot be an index");
    if (term.scale > 8 || !std::has_single_bit(term.scale)) throw Error("a scale must be 1, 2, 4 or 8");
    memory.index = term.reg;
    memory.scale = static_cast<std::uint8_t>(term.scale);
  }
}

}  // namespace

ZydisRegister register_named(std::string_view name) {
  // Never destroyed, since text may be assembled during static destruction.
  static const auto* const registers = [] {
    auto* table = new std::unordered_map<std::string_view, ZydisRegister>;
    for (int number = ZYDIS_REGISTER_NONE + 1; number <= ZYDIS_REGISTER_MAX_VALUE; ++number) {
      const auto reg = static_cast<ZydisRegister>(number);
      const ZydisRegisterClass kind = ZydisRegisterGetClass(reg);
      // Names such as "flags" are never operands, and so are free to be labels.
      const bool implicit = kind == ZYDIS_REGCLASS_INVALID || kind == ZYDIS_REGCLASS_FLAGS ||
                            kind == ZYDIS_REGCLASS_TABLE ||
                            (kind == ZYDIS_REGCLASS_IP && reg != ZYDIS_REGISTER_RIP);
      if (!implicit) table->emplace(ZydisRegisterGetString(reg), reg);
    }
    return table;
  }();
  const auto found = registers->find(lower_case(name));
  return found == registers->end() ? ZYDIS_REGISTER_NONE : found->second;
}

std::uint64_t parse_constant(Scanner& scanner, const Constants& constants) {
  return number_of(ExpressionParser(scanner, constants).sum());
}

Operand parse_operand(Scanner& scanner, const Constants& constants) {
  ExpressionParser expressions(scanner, constants);
  Operand operand;
  const int size = parse_size(scanner);
  parse_segment(scanner, operand);
  if (scanner.accept("offset")) throw Error("a label has no fixed address: use lea with [rip + label]");

  // Compilers write a displacement before the bracket.
  Sum value = scanner.peek() == '[' ? Sum() : expressions.sum();
  if (scanner.accept('[')) {
    scanner.accept("rel");
    parse_segment(scanner, operand);
    value = added(value, expressions.sum());
    scanner.expect(']');
    set_address(operand, std::move(value), size);
  } else if (operand.segment != ZYDIS_REGISTER_NONE || (size != 0 && !value.label.empty())) {
    set_address(operand, std::move(value), size);
  } else if (size != 0) {
    throw Error("a size goes before a memory operand, as in dword ptr [rax]");
  } else if (value.terms.empty()) {
    operand.value.type = ZYDIS_OPERAND_TYPE_IMMEDIATE;
    operand.value.imm.u = value.number;
    operand.label = value.label;
  } else if (value.terms.size() == 1 && !value.terms[0].is_scaled && value.number == 0 &&
             value.label.empty()) {
    operand.value.type = ZYDIS_OPERAND_TYPE_REGISTER;
    operand.value.reg.value = value.terms[0].reg;
  } else {
    throw Error("arithmetic on a register needs the brackets of an address");
  }
  while (std::optional<std::string> decorator = scanner.decorator()) operand.decorators.push_back(*decorator);
  return operand;
}

}  // namespace loopsmith::assembler
