#include "specializer/assembler/encoder.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>

#include <loopsmith/error.hpp>

namespace loopsmith::assembler {
namespace {

using inspect::Instruction;
using inspect::is_long_mode;
using Request = ZydisEncoderRequest;

struct Mnemonic {
  ZydisMnemonic value;
  std::optional<std::uint8_t> predicate = {};  ///< The last operand, which a name like cmpltps implies.
};

using MnemonicTable = std::unordered_map<std::string, Mnemonic>;

void add_synonyms(MnemonicTable& table) {
  using Pair = std::pair<std::string, std::string>;
  const std::array<Pair, 14> conditions{{{"e", "z"},
                                         {"ne", "nz"},
                                         {"a", "nbe"},
                                         {"ae", "nb"},
                                         {"c", "b"},
                                         {"nc", "nb"},
                                         {"na", "be"},
                                         {"nae", "b"},
                                         {"g", "nle"},
                                         {"ge", "nl"},
                                         {"ng", "le"},
                                         {"nge", "l"},
                                         {"pe", "p"},
                                         {"po", "np"}}};
  for (const std::string stem : {"j", "set", "cmov"}) {
    for (const auto& [synonym, known] : conditions) table.emplace(stem + synonym, table.at(stem + known));
  }
  const std::array<Pair, 8> others{{{"pushf", is_long_mode ? "pushfq" : "pushfd"},
                                    {"popf", is_long_mode ? "popfq" : "popfd"},
                                    {"sal", "shl"},
                                    {"movabs", "mov"},
                                    {"loopz", "loope"},
                                    {"loopnz", "loopne"},
                                    {"wait", "fwait"},
                                    {"xlatb", "xlat"}}};
  for (const auto& [synonym, known] : others) table.emplace(synonym, table.at(known));
}

void add_comparisons(MnemonicTable& table) {
  constexpr std::array predicates{"eq",    "lt",  "le",  "unord", "neq",    "nlt", "nle", "ord",
                                  "eq_uq", "nge", "ngt", "false", "neq_oq", "ge",  "gt",  "true"};
  const auto add = [&](const std::string& stem, std::uint8_t predicate, const char* type) {
    table.emplace(stem + predicates.at(predicate) + type, Mnemonic{table.at(stem + type).value, predicate});
  };
  for (const char* type : {"ps", "pd", "ss", "sd"}) {
    for (std::uint8_t predicate = 0; predicate < 16; ++predicate) add("vcmp", predicate, type);
    for (std::uint8_t predicate = 0; predicate < 8; ++predicate) add("cmp", predicate, type);
  }
  for (const char* type : {"b", "w", "d", "q", "ub", "uw", "ud", "uq"}) {
    for (const std::uint8_t predicate : {0, 1, 2, 4, 5, 6}) add("vpcmp", predicate, type);
  }
}

Mnemonic mnemonic_named(std::string_view name) {
  // Never destroyed, since text may be assembled during static destruction.
  static const auto* const mnemonics = [] {
    auto* table = new MnemonicTable;
    for (int number = ZYDIS_MNEMONIC_INVALID + 1; number <= ZYDIS_MNEMONIC_MAX_VALUE; ++number) {
      const auto mnemonic = static_cast<ZydisMnemonic>(number);
      table->emplace(inspect::spelling_of(mnemonic), Mnemonic{mnemonic});
    }
    add_synonyms(*table);
    add_comparisons(*table);
    return table;
  }();
  const auto found = mnemonics->find(lower_case(name));
  if (found == mnemonics->end()) throw Error("unknown instruction " + quoted(name));
  return found->second;
}

constexpr ZydisEncodableEncoding encodings(int bits) { return static_cast<ZydisEncodableEncoding>(bits); }

constexpr int before_evex = ZYDIS_ENCODABLE_ENCODING_LEGACY | ZYDIS_ENCODABLE_ENCODING_3DNOW |
                            ZYDIS_ENCODABLE_ENCODING_XOP | ZYDIS_ENCODABLE_ENCODING_VEX;

/// A line as it was written. Zydis wants to be told more: the size of every memory operand, the sign of an
/// immediate, a mask for most EVEX instructions, and which register goes in the immediate byte.
struct Statement {
  Request request = {};
  std::vector<Operand> operands;
  ZydisRegister mask = ZYDIS_REGISTER_NONE;
  bool allows_evex = true;
  bool needs_evex = false;
};

template <std::size_t N>
std::optional<int> position_of(const std::array<std::string_view, N>& names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  return found == names.end() || name.empty() ? std::nullopt : std::optional<int>(found - names.begin());
}

void decorate(Statement& statement, const std::string& decorator) {
  auto& evex = statement.request.evex;
  const ZydisRegister reg = register_named(decorator);
  if (decorator == "vex") {
    statement.allows_evex = false;
    return;
  }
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
  constexpr std::array<inspect::Prefix, 2> synonyms{
      {{"repz", ZYDIS_ATTRIB_HAS_REPE}, {"repnz", ZYDIS_ATTRIB_HAS_REPNE}}};
  const auto accept = [&](const inspect::Prefix& prefix) {
    if (!scanner.accept(prefix.keyword)) return false;
    statement.request.prefixes |= prefix.attribute;
    return true;
  };
  const std::optional<std::string> decorator = scanner.decorator();
  if (decorator) decorate(statement, *decorator);
  return decorator || std::ranges::any_of(inspect::prefixes, accept) || std::ranges::any_of(synonyms, accept);
}

void parse_operands(Scanner& scanner, const Constants& constants, Statement& statement) {
  if (scanner.at_end()) return;
  do {
    if (const std::optional<std::string> rounding = scanner.decorator()) {
      decorate(statement, *rounding);
      continue;
    }
    if (statement.operands.size() == ZYDIS_ENCODER_MAX_OPERANDS) throw Error("too many operands");
    // Every jump gets the shortest form that reaches, whatever it asks for.
    if (!scanner.accept("short")) scanner.accept("near");
    const Operand& operand = statement.operands.emplace_back(parse_operand(scanner, constants));
    for (const std::string& decorator : operand.decorators) {
      const bool masks = decorator == "z" || decorator.starts_with('k');
      if (masks && statement.operands.size() > 1) throw Error("a mask goes after the first operand");
      decorate(statement, decorator);
    }
    if (operand.segment == ZYDIS_REGISTER_FS) statement.request.prefixes |= ZYDIS_ATTRIB_HAS_SEGMENT_FS;
    if (operand.segment == ZYDIS_REGISTER_GS) statement.request.prefixes |= ZYDIS_ATTRIB_HAS_SEGMENT_GS;
  } while (scanner.accept(','));
  scanner.expect_end();
}

Operand* first_of(std::vector<Operand>& operands, ZydisOperandType type) {
  const auto found = std::ranges::find_if(operands, [&](const Operand& operand) { return operand.is(type); });
  return found == operands.end() ? nullptr : &*found;
}

bool is_relative_branch(Statement& statement) {
  const std::string_view name = inspect::spelling_of(statement.request.mnemonic);
  return (name.starts_with('j') || name.starts_with("loop") || name == "call" || name == "xbegin") &&
         first_of(statement.operands, ZYDIS_OPERAND_TYPE_IMMEDIATE);
}

bool is_general64(const Operand& operand) {
  return ZydisRegisterGetClass(operand.value.reg.value) == ZYDIS_REGCLASS_GPR64;
}

Operand immediate_operand(std::uint64_t value) {
  Operand operand;
  operand.value.type = ZYDIS_OPERAND_TYPE_IMMEDIATE;
  operand.value.imm.u = value;
  return operand;
}

/// Rewrites the shorthands that assemblers accept into the forms that Zydis knows.
void normalize(Statement& statement) {
  Request& request = statement.request;
  std::vector<Operand>& operands = statement.operands;
  const std::string_view name = inspect::spelling_of(request.mnemonic);
  const auto second_is = [&](ZydisOperandType type) { return operands.size() == 2 && operands[1].is(type); };

  if (name == "imul" && second_is(ZYDIS_OPERAND_TYPE_IMMEDIATE))
    operands.insert(operands.begin(), Operand(operands[0]));
  if ((name == "test" || name == "xchg") && second_is(ZYDIS_OPERAND_TYPE_MEMORY))
    std::swap(operands[0], operands[1]);
  if (name == "movsx" && operands.size() == 2 &&
      (operands[1].value.mem.size == 4 ||
       ZydisRegisterGetClass(operands[1].value.reg.value) == ZYDIS_REGCLASS_GPR32)) {
    request.mnemonic = ZYDIS_MNEMONIC_MOVSXD;
  }
  if (name == "movd" && std::ranges::any_of(operands, is_general64)) request.mnemonic = ZYDIS_MNEMONIC_MOVQ;
  if (is_one_of(name, {"shl", "shr", "sar", "rol", "ror", "rcl", "rcr"}) && operands.size() == 1) {
    operands.push_back(immediate_operand(1));
  }
  if ((name.starts_with("cmps") || name.starts_with("scas")) && request.prefixes == ZYDIS_ATTRIB_HAS_REP) {
    request.prefixes = ZYDIS_ATTRIB_HAS_REPE;
  }
  const bool implies_xmm0 = name == "pblendvb" || name.starts_with("blendvp") || name == "sha256rnds2";
  if (implies_xmm0 && operands.size() == 3 && operands[2].value.reg.value == ZYDIS_REGISTER_XMM0)
    operands.pop_back();
  if (is_one_of(name, {"jmp", "call", "ret"})) request.branch_type = ZYDIS_BRANCH_TYPE_NEAR;
  if (name == "push" && first_of(operands, ZYDIS_OPERAND_TYPE_IMMEDIATE)) {
    request.operand_size_hint = is_long_mode ? ZYDIS_OPERAND_SIZE_HINT_64 : ZYDIS_OPERAND_SIZE_HINT_32;
  }
  // These came to AVX-512 first, and their VEX forms are a later extension.
  if (name.starts_with("vpdp") && statement.allows_evex) statement.needs_evex = true;

  Operand* memory = first_of(operands, ZYDIS_OPERAND_TYPE_MEMORY);
  if (!memory) return;
  if (name == "lea" || name.starts_with("prefetch") || name.starts_with("cl")) memory->value.mem.size = 0;
  const bool pointer_sized = is_one_of(name, {"push", "pop", "jmp", "call"});
  if (pointer_sized && memory->value.mem.size == 0) memory->value.mem.size = sizeof(void*);
}

/// Zydis accepts the wrong size for some instructions, such as movq.
bool has_memory_size(const Instruction& instruction, const Request& request) {
  const ZydisDecodedOperand* memory = instruction.memory_operand();
  return !memory || std::ranges::any_of(request.operands, [&](const ZydisEncoderOperand& operand) {
    return 8 * operand.mem.size == memory->size;
  });
}

std::optional<Encoded> encode_exactly(const Request& request) {
  std::array<std::uint8_t, ZYDIS_MAX_INSTRUCTION_LENGTH> buffer;
  ZyanUSize size = buffer.size();
  if (!ZYAN_SUCCESS(ZydisEncoderEncodeInstruction(&request, buffer.data(), &size))) return std::nullopt;
  // Zydis takes `xchg eax, eax` for the one-byte no-op, which would leave the upper half of rax uncleared.
  if (request.mnemonic == ZYDIS_MNEMONIC_XCHG && size == 1 && buffer[0] == 0x90) {
    buffer = {0x87, 0xC0};
    size = 2;
  }
  const std::span bytes = std::span(buffer).first(size);
  const std::optional<Instruction> instruction = Instruction::decode(bytes);
  if (!instruction || instruction->size() != size || !has_memory_size(*instruction, request))
    return std::nullopt;
  return Encoded{{bytes.begin(), bytes.end()}, *instruction};
}

/// Tries the statement as a legacy or VEX instruction, and then as an EVEX one.
std::optional<Encoded> encode_in_any_form(const Statement& statement) {
  Request request = statement.request;
  request.operand_count = static_cast<std::uint8_t>(statement.operands.size());
  std::ranges::transform(statement.operands, request.operands, &Operand::value);

  if (!statement.needs_evex) {
    request.allowed_encodings = encodings(before_evex);
    if (auto encoded = encode_exactly(request)) return encoded;
    for (int index = 3; index >= 2 && request.operand_count >= 4; --index) {
      Request with_is4 = request;
      with_is4.operands[index].reg.is4 = ZYAN_TRUE;
      if (auto encoded = encode_exactly(with_is4)) return encoded;
    }
  }
  if (!statement.allows_evex || request.operand_count == 0) return std::nullopt;
  request.allowed_encodings = ZYDIS_ENCODABLE_ENCODING_EVEX;
  if (statement.mask == ZYDIS_REGISTER_NONE) {
    auto encoded = encode_exactly(request);
    // A mask register written as an operand must not be taken for {k}.
    if (encoded && encoded->instruction.operands()[1].encoding != ZYDIS_OPERAND_ENCODING_MASK) return encoded;
  }
  if (request.operand_count == ZYDIS_ENCODER_MAX_OPERANDS) return std::nullopt;
  std::copy_backward(request.operands + 1, request.operands + request.operand_count,
                     request.operands + request.operand_count + 1);
  ++request.operand_count;
  request.operands[1] = {};
  request.operands[1].type = ZYDIS_OPERAND_TYPE_REGISTER;
  request.operands[1].reg.value = statement.mask == ZYDIS_REGISTER_NONE ? ZYDIS_REGISTER_K0 : statement.mask;
  return encode_exactly(request);
}

/// Whether the instruction's last immediate has the value that was written, at the width where it acts.
bool has_immediate(const Instruction& instruction, std::uint64_t wanted) {
  const ZydisDecodedOperand& operand =
      instruction.operands()[instruction.details().operand_count_visible - 1];
  const int bits = operand.imm.is_signed != 0 ? instruction.details().operand_width : operand.size;
  return fits(wanted, bits) && (operand.imm.value.u ^ wanted) << (64 - bits) == 0;
}

/// 255 and -1 are the same byte, but to Zydis each instruction takes only one of them.
std::optional<Encoded> encode_with_either_sign(Statement statement) {
  if (statement.operands.empty() || !statement.operands.back().is(ZYDIS_OPERAND_TYPE_IMMEDIATE)) {
    return encode_in_any_form(statement);
  }
  std::uint64_t& immediate = statement.operands.back().value.imm.u;
  const std::uint64_t wanted = immediate;
  for (const int bits : {64, 8, 16, 32}) {
    const bool is_negative = static_cast<std::int64_t>(wanted) < 0;
    if (bits < 64 && (!fits(wanted, bits) || (wanted >> (bits - 1) & 1U) == 0)) continue;
    const std::uint64_t upper = bits == 64 ? 0 : ~std::uint64_t{0} << bits;
    immediate = is_negative ? wanted & ~upper : wanted | upper;
    if (auto encoded = encode_in_any_form(statement);
        encoded && has_immediate(encoded->instruction, wanted)) {
      return encoded;
    }
  }
  return std::nullopt;
}

std::optional<Encoded> encode_with_implied_size(Statement statement) {
  Operand* memory = first_of(statement.operands, ZYDIS_OPERAND_TYPE_MEMORY);
  if (!memory || memory->value.mem.size != 0) return encode_with_either_sign(statement);
  std::optional<Encoded> found;
  // The odd ones are those of far pointers, and of the instructions that save and restore processor state.
  for (const int size : {1, 2, 4, 8, 10, 16, 32, 64, 6, 28, 108, 512, 576}) {
    memory->value.mem.size = static_cast<std::uint16_t>(size);
    std::optional<Encoded> encoded = encode_with_either_sign(statement);
    if (!encoded) continue;
    if (found && found->bytes != encoded->bytes) {
      throw Error("the size of the memory operand is ambiguous: say which, as in dword ptr [rax]");
    }
    found = std::move(encoded);
  }
  return found;
}

[[noreturn]] void explain_failure(Statement statement, std::string_view name) {
  std::vector<Operand>& operands = statement.operands;
  const auto is_memory = [](const Operand& operand) { return operand.is(ZYDIS_OPERAND_TYPE_MEMORY); };
  if (std::ranges::count_if(operands, is_memory) > 1)
    throw Error("an instruction cannot have two memory operands");
  if (Operand* immediate = first_of(operands, ZYDIS_OPERAND_TYPE_IMMEDIATE)) {
    const std::int64_t value = std::exchange(immediate->value.imm.s, 1);
    if (encode_with_implied_size(statement)) {
      throw Error("the immediate " + std::to_string(value) + " is out of range for " + quoted(name));
    }
  }
  if (std::exchange(statement.request.prefixes, 0) != 0 && encode_with_implied_size(statement)) {
    throw Error(quoted(name) + " cannot take that prefix with these operands");
  }
  throw Error("no form of " + quoted(name) + " takes operands of this number, kind and size");
}

}  // namespace

Encoded encode_instruction(Scanner& scanner, const Constants& constants) {
  Statement statement;
  statement.request.machine_mode = inspect::machine_mode;
  while (accept_prefix(scanner, statement)) {
  }
  if (scanner.peek_name().empty()) scanner.fail_expecting("an instruction, a directive or a label");
  const std::string_view name = scanner.name();
  const Mnemonic mnemonic = mnemonic_named(name);
  statement.request.mnemonic = mnemonic.value;
  parse_operands(scanner, constants, statement);
  if (mnemonic.predicate && statement.operands.size() < ZYDIS_ENCODER_MAX_OPERANDS) {
    statement.operands.push_back(immediate_operand(*mnemonic.predicate));
  }
  normalize(statement);

  const bool branches = is_relative_branch(statement);
  std::string_view label;
  std::int64_t addend = 0;
  for (Operand& operand : statement.operands) {
    if (operand.label.empty()) continue;
    if (operand.is(ZYDIS_OPERAND_TYPE_IMMEDIATE) && !branches) {
      throw Error(quoted(operand.label) +
                  " is not a register or a constant that is defined above; "
                  "for a label, write [rip + label]");
    }
    label = operand.label;
    addend = std::exchange(
        operand.is(ZYDIS_OPERAND_TYPE_MEMORY) ? operand.value.mem.displacement : operand.value.imm.s, 0);
  }
  if (branches) {
    if (label.empty()) throw Error("a jump or call needs a label, a register or memory");
    const bool is_long = mnemonic.value == ZYDIS_MNEMONIC_CALL || mnemonic.value == ZYDIS_MNEMONIC_XBEGIN;
    statement.request.branch_type = ZYDIS_BRANCH_TYPE_NONE;
    statement.request.branch_width = is_long ? ZYDIS_BRANCH_WIDTH_NONE : ZYDIS_BRANCH_WIDTH_8;
  }

  std::optional<Encoded> encoded = encode_with_implied_size(statement);
  if (!encoded) explain_failure(std::move(statement), name);
  encoded->label = label;
  encoded->addend = addend;
  return std::move(*encoded);
}

}  // namespace loopsmith::assembler
