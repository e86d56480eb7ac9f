#include "specializer/assembler/operand_parser.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <unordered_map>
#include <utility>

#include <loopsmith/error.hpp>

#include "cache/unload.hpp"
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
  std::string_view base = {};  ///< A label that is subtracted.

  [[nodiscard]] bool is_number() const { return label.empty() && base.empty() && terms.empty(); }
};

[[noreturn]] void refuse_as_number(std::string_view label) {
  throw Error(quoted(label) + " is not a constant that is defined above, and a label is not a number");
}

std::uint64_t number_of(const Sum& sum) {
  if (!sum.label.empty() || !sum.base.empty()) refuse_as_number(sum.label.empty() ? sum.base : sum.label);
  if (!sum.terms.empty()) throw Error("a register is not a number");
  return sum.number;
}

Sum negated(const Sum& sum) {
  if (!sum.terms.empty()) throw Error("a register cannot be subtracted: an address can only add registers");
  return {0 - sum.number, sum.base, {}, sum.label};
}

Sum added(Sum left, const Sum& right) {
  if (!left.label.empty() && !right.label.empty()) throw Error("two labels cannot be added");
  if (left.terms.size() + right.terms.size() > 2) throw Error("an address can have at most two registers");
  if (left.label.empty()) left.label = right.label;
  if (!left.base.empty() && !right.base.empty()) throw Error("two labels cannot be subtracted");
  if (left.base.empty()) left.base = right.base;
  left.number += right.number;
  for (const Term& term : right.terms) left.terms.push_back(term);
  return left;
}

Sum multiplied(Sum left, Sum right) {
  if (left.is_number()) std::swap(left, right);
  if (!left.label.empty()) throw Error("label " + quoted(left.label) + " cannot be multiplied");
  if (!left.base.empty()) refuse_as_number(left.base);
  const std::uint64_t factor = number_of(right);
  left.number *= factor;
  for (Term& term : left.terms) term = {term.reg, term.scale * factor, true};
  return left;
}

/// Signed, as with GNU as.
std::uint64_t divided(std::uint64_t left, std::uint64_t right) {
  if (right == 0) throw Error("division by zero");
  const auto divisor = static_cast<std::int64_t>(right);
  return divisor == -1 ? 0 - left : static_cast<std::uint64_t>(static_cast<std::int64_t>(left) / divisor);
}

/// An operator that takes only numbers.
struct Operator {
  std::string_view symbol;
  std::string_view word;
  std::uint64_t (*apply)(std::uint64_t left, std::uint64_t right);
};

// The precedence is that of GNU as, not of C: these bind like `*`, then come the bitwise ones, and then `+`.
constexpr auto tight_operators = std::to_array<Operator>({
    {"/", "", divided},
    {"%", "mod", [](std::uint64_t a, std::uint64_t b) { return a - divided(a, b) * b; }},
    {"<<", "shl", [](std::uint64_t a, std::uint64_t b) { return b < 64 ? a << b : 0; }},
    {">>", "shr", [](std::uint64_t a, std::uint64_t b) { return b < 64 ? a >> b : 0; }},
});
constexpr auto bitwise_operators = std::to_array<Operator>({
    {"|", "or", [](std::uint64_t a, std::uint64_t b) { return a | b; }},
    {"&", "and", [](std::uint64_t a, std::uint64_t b) { return a & b; }},
    {"^", "xor", [](std::uint64_t a, std::uint64_t b) { return a ^ b; }},
});

/// In bytes, or 0 if none is given.
int parse_size(Scanner& scanner) {
  constexpr std::array<inspect::MemorySize, 6> synonyms{
      {{"fword", 6}, {"mmword", 8}, {"tword", 10}, {"oword", 16}, {"yword", 32}, {"zword", 64}}};
  for (const auto sizes :
       std::array<std::span<const inspect::MemorySize>, 2>{inspect::memory_sizes, synonyms}) {
    for (const auto& [keyword, bytes] : sizes) {
      if (scanner.accept(keyword)) return bytes;
    }
  }
  return 0;
}

/// What the words and brackets around an expression say about its operand.
struct Qualifiers {
  int size = 0;
  bool is_broadcast = false;
  bool has_brackets = false;
  ZydisRegister segment = ZYDIS_REGISTER_NONE;
};

class ExpressionParser {
 public:
  ExpressionParser(Scanner& scanner, const Constants& constants) : in_(&scanner), constants_(&constants) {}

  /// Brackets add what is in them, so `8[rax][rbx]` is `[8 + rax + rbx]`.
  Sum sum(int depth = 0) {
    Sum value = bitwise(depth);
    while (true) {
      if (in_->accept('+') || in_->peek() == '[') {
        value = added(value, bitwise(depth));
      } else if (in_->accept('-')) {
        value = added(value, negated(bitwise(depth)));
      } else {
        return value;
      }
    }
  }

  /// A size and a segment, if they come next. GCC also writes them inside brackets.
  void qualify() {
    if (const int size = parse_size(*in_); size != 0) {
      qualifiers.size = size;
      qualifiers.is_broadcast = !in_->accept("ptr") && in_->accept("bcst");
    }
    Scanner ahead = *in_;
    const ZydisRegister reg = register_named(ahead.word());
    if (ZydisRegisterGetClass(reg) != ZYDIS_REGCLASS_SEGMENT || !ahead.accept(':')) return;
    qualifiers.segment = reg;
    *in_ = ahead;
  }

  Qualifiers qualifiers;

 private:
  const Operator* accept_one_of(std::span<const Operator> operators) {
    const auto found = std::ranges::find_if(operators, [&](const Operator& each) {
      return in_->accept_symbol(each.symbol) || (!each.word.empty() && in_->accept(each.word));
    });
    return found == operators.end() ? nullptr : &*found;
  }

  Sum bitwise(int depth) {
    Sum value = product(depth);
    while (const Operator* next = accept_one_of(bitwise_operators)) {
      value = {next->apply(number_of(value), number_of(product(depth)))};
    }
    return value;
  }

  Sum product(int depth) {
    Sum value = factor(depth);
    while (true) {
      if (in_->accept('*')) {
        value = multiplied(value, factor(depth));
      } else if (const Operator* next = accept_one_of(tight_operators)) {
        value = {next->apply(number_of(value), number_of(factor(depth)))};
      } else {
        return value;
      }
    }
  }

  Sum factor(int depth) {
    if (depth > deepest_nesting) throw Error("an expression is nested more than 64 deep");
    if (in_->accept('+')) return factor(depth + 1);
    if (in_->accept('-')) return negated(factor(depth + 1));
    if (in_->accept('~') || in_->accept("not")) return {~number_of(factor(depth + 1))};
    if (in_->accept('(')) {
      Sum inner = sum(depth + 1);
      in_->expect(')');
      return inner;
    }
    if (in_->accept('[')) return bracketed(depth + 1);
    if (is_local_reference(in_->peek_word())) return {0, in_->word()};
    if (inspect::is_digit(in_->peek())) return {in_->integer()};
    if (in_->peek() == '\'') return character();
    if (in_->peek() == '%') throw Error("this looks like AT&T syntax, and only Intel syntax is read");
    if (in_->peek_name().empty()) in_->fail_expecting("a register, number or label");
    return named(in_->name());
  }

  Sum bracketed(int depth) {
    qualifiers.has_brackets = true;
    in_->accept("rel");
    // A label may be called `word`, so here a size needs its `ptr`.
    if (Scanner ahead = *in_; parse_size(ahead) == 0 || ahead.accept("ptr")) qualify();
    Sum inner = sum(depth);
    in_->expect(']');
    return inner;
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
    // Disassemblers show an absent index as a register that is always zero.
    if (qualifiers.has_brackets && is_one_of(name, {"riz", "eiz"})) return {};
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
  const bool wraps = !terms.empty() && ZydisRegisterGetClass(terms[0].reg) == ZYDIS_REGCLASS_GPR32;
  if (wraps && fits(address.number, 32)) memory.displacement = static_cast<std::int32_t>(memory.displacement);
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
  using Table = std::unordered_map<std::string_view, ZydisRegister>;
  static constinit cache::Lasting<Table> lasting;
  const Table& registers = lasting.get([] {
    Table table;
    for (int number = ZYDIS_REGISTER_NONE + 1; number <= ZYDIS_REGISTER_MAX_VALUE; ++number) {
      const auto reg = static_cast<ZydisRegister>(number);
      const ZydisRegisterClass kind = ZydisRegisterGetClass(reg);
      // Names such as "flags" are never operands, and so are free to be labels.
      const bool implicit = kind == ZYDIS_REGCLASS_INVALID || kind == ZYDIS_REGCLASS_FLAGS ||
                            kind == ZYDIS_REGCLASS_TABLE || reg == ZYDIS_REGISTER_IP;
      if (!implicit) table.emplace(ZydisRegisterGetString(reg), reg);
    }
    return table;
  });
  const auto found = registers.find(lower_case(name));
  return found == registers.end() ? ZYDIS_REGISTER_NONE : found->second;
}

bool is_local_reference(std::string_view word) {
  return word.size() > 1 && (word.back() == 'b' || word.back() == 'f') &&
         std::ranges::all_of(word.substr(0, word.size() - 1), inspect::is_digit);
}

Offset parse_offset(Scanner& scanner, const Constants& constants) {
  const Sum sum = ExpressionParser(scanner, constants).sum();
  if (!sum.terms.empty()) throw Error("a register is not a number");
  return {sum.number, sum.label, sum.base};
}

std::uint64_t parse_constant(Scanner& scanner, const Constants& constants) {
  return number_of(ExpressionParser(scanner, constants).sum());
}

Operand parse_operand(Scanner& scanner, const Constants& constants) {
  ExpressionParser expressions(scanner, constants);
  const std::optional<std::string_view> target = scanner.dumped_target();
  expressions.qualify();
  if (scanner.accept("offset")) throw Error("a label has no fixed address: use lea with [rip + label]");
  Sum value = target ? Sum{0, *target} : expressions.sum();
  if (!value.base.empty()) refuse_as_number(value.base);

  const auto [size, is_broadcast, has_brackets, segment] = expressions.qualifiers;
  Operand operand{.segment = segment, .is_broadcast = is_broadcast};
  if (has_brackets || segment != ZYDIS_REGISTER_NONE || (size != 0 && !value.label.empty())) {
    set_address(operand, std::move(value), size);
  } else if (is_broadcast || (size != 0 && !value.terms.empty())) {
    throw Error("a size goes before a memory operand, as in dword ptr [rax]");
  } else if (value.terms.empty()) {
    operand.value.type = ZYDIS_OPERAND_TYPE_IMMEDIATE;
    operand.value.imm.u = value.number;
    operand.label = value.label;
    operand.immediate_size = size;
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
