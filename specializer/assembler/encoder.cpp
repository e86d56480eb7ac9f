// Zydis wants to be told more than a line says: the size of every memory operand, the sign of an immediate, a
// mask for most EVEX instructions, and which register goes in the immediate byte. Each is found by trying.
#include "specializer/assembler/encoder.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <string>
#include <utility>

#include <loopsmith/error.hpp>

#include "specializer/assembler/prefixes.hpp"
#include "specializer/assembler/statement.hpp"

namespace loopsmith::assembler {
namespace {

using inspect::Instruction;
using inspect::is_long_mode;
using Request = ZydisEncoderRequest;
using Bytes = std::vector<std::uint8_t>;

struct Form {
  Bytes bytes;
  Instruction instruction;
};

std::optional<Form> form_of(Bytes bytes) {
  const std::optional<Instruction> instruction = Instruction::decode(bytes);
  if (!instruction || instruction->size() != bytes.size()) return std::nullopt;
  return Form{std::move(bytes), *instruction};
}

bool is_relative_branch(const Statement& statement) {
  const std::string_view name = inspect::spelling_of(statement.mnemonic.value);
  return (name.starts_with('j') || name.starts_with("loop") || name == "call" || name == "xbegin") &&
         !statement.operands.empty() && statement.operands[0].is(ZYDIS_OPERAND_TYPE_IMMEDIATE);
}

Request request_for(const Statement& statement) {
  Request request = {};
  request.machine_mode = inspect::machine_mode;
  request.mnemonic = statement.mnemonic.value;
  request.evex = statement.evex;
  request.operand_count = static_cast<std::uint8_t>(statement.operands.size());
  std::ranges::transform(statement.operands, request.operands, &Operand::value);

  const std::string_view name = inspect::spelling_of(request.mnemonic);
  if (is_relative_branch(statement)) {
    const bool is_long = name == "call" || name == "xbegin";
    request.branch_width = is_long                            ? ZYDIS_BRANCH_WIDTH_NONE
                           : statement.displacement_size == 4 ? ZYDIS_BRANCH_WIDTH_32
                                                              : ZYDIS_BRANCH_WIDTH_8;
  } else if (is_one_of(name, {"jmp", "call", "ret"})) {
    request.branch_type = statement.mnemonic.is_far ? ZYDIS_BRANCH_TYPE_FAR : ZYDIS_BRANCH_TYPE_NEAR;
  }
  for (const Operand& operand : statement.operands) {
    if (name == "push" && operand.is(ZYDIS_OPERAND_TYPE_IMMEDIATE)) {
      request.operand_size_hint = statement.mnemonic.operand_size == 2 ? ZYDIS_OPERAND_SIZE_HINT_16
                                  : is_long_mode                       ? ZYDIS_OPERAND_SIZE_HINT_64
                                                                       : ZYDIS_OPERAND_SIZE_HINT_32;
    }
  }
  return request;
}

/// Zydis accepts the wrong size for some instructions, such as movq.
bool has_memory_size(const Instruction& instruction, const Request& request) {
  const ZydisDecodedOperand* memory = instruction.memory_operand();
  return !memory || std::ranges::any_of(request.operands, [&](const ZydisEncoderOperand& operand) {
    return 8 * operand.mem.size == memory->size;
  });
}

std::optional<Form> encode_exactly(const Request& request) {
  Bytes bytes(ZYDIS_MAX_INSTRUCTION_LENGTH);
  ZyanUSize size = bytes.size();
  if (!ZYAN_SUCCESS(ZydisEncoderEncodeInstruction(&request, bytes.data(), &size))) return std::nullopt;
  bytes.resize(size);
  // Zydis takes `xchg eax, eax` for the one-byte no-op, which would leave the upper half of rax uncleared.
  if (is_long_mode && request.mnemonic == ZYDIS_MNEMONIC_XCHG && bytes == Bytes{0x90}) bytes = {0x87, 0xC0};
  std::optional<Form> form = form_of(std::move(bytes));
  return form && has_memory_size(form->instruction, request) ? form : std::nullopt;
}

std::optional<Form> encode_before_evex(Request request) {
  request.allowed_encodings =
      static_cast<ZydisEncodableEncoding>(ZYDIS_ENCODABLE_ENCODING_LEGACY | ZYDIS_ENCODABLE_ENCODING_3DNOW |
                                          ZYDIS_ENCODABLE_ENCODING_XOP | ZYDIS_ENCODABLE_ENCODING_VEX);
  if (auto form = encode_exactly(request); form || request.operand_count < 4) return form;
  // Either of two registers can go in the immediate byte. GNU as prefers the third operand only for FMA4.
  const bool is_fma4 = inspect::spelling_of(request.mnemonic).starts_with("vf");
  for (const int index : {is_fma4 ? 2 : 3, is_fma4 ? 3 : 2}) {
    Request with_is4 = request;
    with_is4.operands[index].reg.is4 = ZYAN_TRUE;
    if (auto form = encode_exactly(with_is4)) return form;
  }
  return std::nullopt;
}

/// Tries the statement as a legacy or VEX instruction, and then as an EVEX one.
std::optional<Form> encode_in_any_form(const Statement& statement) {
  Request request = request_for(statement);
  if (!statement.needs_evex) {
    if (auto form = encode_before_evex(request)) return form;
  }
  if (!statement.allows_evex || request.operand_count == 0) return std::nullopt;
  request.allowed_encodings = ZYDIS_ENCODABLE_ENCODING_EVEX;
  if (statement.mask == ZYDIS_REGISTER_NONE) {
    auto form = encode_exactly(request);
    // A mask register written as an operand must not be taken for {k}.
    if (form && form->instruction.operands()[1].encoding != ZYDIS_OPERAND_ENCODING_MASK) return form;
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
std::optional<Form> encode_with_either_sign(Statement statement) {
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
    if (auto form = encode_in_any_form(statement); form && has_immediate(form->instruction, wanted)) {
      return form;
    }
  }
  return std::nullopt;
}

/// The one encoding that `vary(value)` gives for any of the values. Throws Error if there are several.
template <class Values, class Vary>
std::optional<Form> only_encoding(const Values& values, const Vary& vary, const char* ambiguity) {
  std::optional<Form> found;
  for (const auto value : values) {
    std::optional<Form> form = vary(value);
    if (!form) continue;
    if (found && found->bytes != form->bytes) throw Error(ambiguity);
    found = std::move(form);
  }
  return found;
}

std::optional<Form> encode_with_implied_size(Statement statement) {
  Operand* memory = statement.find(ZYDIS_OPERAND_TYPE_MEMORY);
  if (memory && memory->is_broadcast && statement.evex.broadcast == ZydisBroadcastMode{}) {
    const auto with_broadcast = [&](ZydisBroadcastMode mode) {
      statement.evex.broadcast = mode;
      return encode_with_either_sign(statement);
    };
    return only_encoding(
        std::array{ZYDIS_BROADCAST_MODE_1_TO_2, ZYDIS_BROADCAST_MODE_1_TO_4, ZYDIS_BROADCAST_MODE_1_TO_8,
                   ZYDIS_BROADCAST_MODE_1_TO_16, ZYDIS_BROADCAST_MODE_1_TO_32},
        with_broadcast, "the width of the broadcast is ambiguous: say which, as in [rax]{1to4}");
  }
  if (!memory || memory->value.mem.size != 0) return encode_with_either_sign(statement);
  const auto with_size = [&](int size) {
    memory->value.mem.size = static_cast<std::uint16_t>(size);
    return encode_with_either_sign(statement);
  };
  // The odd ones are those of far pointers, of keys, and of the instructions that save processor state.
  return only_encoding(std::array{1, 2, 4, 8, 10, 16, 32, 64, 6, 24, 28, 48, 108, 512, 576}, with_size,
                       "the size of the memory operand is ambiguous: say which, as in dword ptr [rax]");
}

/// Zydis gives a number the shortest field that holds it. If the statement's number is to have a wider one,
/// this is a stand-in that needs that width.
std::optional<std::int64_t> stand_in_for(const Statement& statement, const Operand* memory) {
  if (statement.name == "movabs") return INT64_MAX;
  if (!memory) return std::nullopt;
  const auto& address = memory->value.mem;
  if (is_long_mode && address.base == ZYDIS_REGISTER_NONE && address.index == ZYDIS_REGISTER_NONE) {
    if (std::ranges::count(statement.prefixes, prefix::address_size) != 0) return std::nullopt;
    // Neither can be shortened by a prefix for a 32-bit address.
    return std::in_range<std::int32_t>(address.displacement) ? INT32_MIN : INT64_MAX;
  }
  if (statement.displacement_size == 4) return INT32_MAX;
  // 64 is a multiple of every unit that EVEX scales a short displacement by.
  return statement.displacement_size == 1 && address.displacement == 0 ? std::optional(64) : std::nullopt;
}

std::optional<Form> encode_with_field_width(Statement statement) {
  Operand* memory = statement.find(ZYDIS_OPERAND_TYPE_MEMORY);
  Operand* immediate = statement.find(ZYDIS_OPERAND_TYPE_IMMEDIATE);
  const std::optional<std::int64_t> stand_in = stand_in_for(statement, memory);
  if (!stand_in || (!memory && !immediate)) return encode_with_implied_size(statement);

  const std::int64_t wanted =
      std::exchange(memory ? memory->value.mem.displacement : immediate->value.imm.s, *stand_in);
  std::optional<Form> form = encode_with_implied_size(statement);
  if (!form) return std::nullopt;
  const auto& raw = form->instruction.details().raw;
  std::memcpy(&form->bytes.at(memory ? raw.disp.offset : raw.imm[0].offset), &wanted,
              (memory ? raw.disp.size : raw.imm[0].size) / 8);
  return form;
}

/// Where several encodings mean the same, changes Zydis's into that of GNU as.
void choose_as_gnu_does(const Statement& statement, Form& form) {
  const ZydisDecodedInstruction& details = form.instruction.details();
  Bytes& bytes = form.bytes;
  if (statement.mnemonic.value == ZYDIS_MNEMONIC_NOP && !statement.operands.empty()) {
    // 0F 1F /0 is the only long no-op that is certain to stay one.
    bytes.at(details.raw.modrm.offset - 1) = 0x1F;
    bytes.at(details.raw.modrm.offset) &= 0xC7U;
  }
  for (const Operand& operand : statement.operands) {
    // Moves of these registers ignore the field that says "not memory".
    const ZydisRegisterClass kind = ZydisRegisterGetClass(operand.value.reg.value);
    if (kind == ZYDIS_REGCLASS_CONTROL || kind == ZYDIS_REGCLASS_DEBUG)
      bytes.at(details.raw.modrm.offset) |= 0xC0U;
  }
  if (statement.evex.sae != 0 && statement.evex.rounding == ZydisRoundingMode{}) {
    bytes.at(details.raw.evex.offset + 3) &= 0x9FU;  // The vector length, which {sae} implies.
  }
  if (statement.needs_long_vex && details.encoding == ZYDIS_INSTRUCTION_ENCODING_VEX &&
      details.raw.vex.size == 2) {
    // C5 [R vvvv L pp] is C4 [R X B map] [W vvvv L pp], with X and B inverted, map 1 and W 0.
    const auto escape = bytes.begin() + details.raw.vex.offset;
    const std::uint8_t fields = escape[1];
    escape[0] = 0xC4;
    escape[1] = (fields & 0x80U) | 0x61U;
    bytes.insert(escape + 2, fields & 0x7FU);
  }
}

/// F2 and F3 would make most instructions into others. Compilers do put them on the ones named here.
bool can_repeat(const Instruction& prefixed, std::string_view name) {
  constexpr ZydisInstructionAttributes meanings = ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE |
                                                  ZYDIS_ATTRIB_HAS_REPNE | ZYDIS_ATTRIB_HAS_BND |
                                                  ZYDIS_ATTRIB_HAS_XACQUIRE | ZYDIS_ATTRIB_HAS_XRELEASE;
  return (prefixed.details().attributes & meanings) != 0 || prefixed.is_branch() ||
         is_one_of(name, {"nop", "bsf", "bsr"});
}

[[noreturn]] void explain_failure(Statement statement) {
  const auto is_memory = [](const Operand& operand) { return operand.is(ZYDIS_OPERAND_TYPE_MEMORY); };
  if (std::ranges::count_if(statement.operands, is_memory) > 1)
    throw Error("an instruction cannot have two memory operands");
  if (Operand* immediate = statement.find(ZYDIS_OPERAND_TYPE_IMMEDIATE)) {
    const std::int64_t value = std::exchange(immediate->value.imm.s, 1);
    if (encode_with_field_width(statement)) {
      throw Error("the immediate " + std::to_string(value) + " is out of range for " +
                  quoted(statement.name));
    }
  }
  throw Error("no form of " + quoted(statement.name) + " takes operands of this number, kind and size");
}

/// Moves the label of an operand, and the number that is added to it, into `encoded`.
void take_label(Statement& statement, Encoded& encoded) {
  const bool branches = is_relative_branch(statement);
  for (Operand& operand : statement.operands) {
    if (operand.label.empty()) continue;
    if (operand.is(ZYDIS_OPERAND_TYPE_IMMEDIATE) && !branches) {
      throw Error(quoted(operand.label) +
                  " is not a register or a constant that is defined above; "
                  "for a label, write [rip + label]");
    }
    encoded.label = operand.label;
    encoded.addend = std::exchange(
        operand.is(ZYDIS_OPERAND_TYPE_MEMORY) ? operand.value.mem.displacement : operand.value.imm.s, 0);
  }
  if (branches && encoded.label.empty()) throw Error("a jump or call needs a label, a register or memory");
}

void finish(const Statement& statement, Form form, Encoded& encoded) {
  choose_as_gnu_does(statement, form);
  const std::optional<Form> prefixed = form_of(with_prefixes(statement.prefixes, form.bytes));
  const bool repeats = std::ranges::any_of(
      statement.prefixes, [](int byte) { return byte == prefix::rep || byte == prefix::repne; });
  if (!prefixed || (repeats && !can_repeat(prefixed->instruction, statement.name))) {
    throw Error(quoted(statement.name) + " cannot take that prefix with these operands");
  }
  const int size = statement.mnemonic.operand_size;
  const bool moves_value = is_one_of(inspect::spelling_of(statement.mnemonic.value), {"push", "pop"});
  if (moves_value && size != 0 && 8 * size != prefixed->instruction.details().operand_width) {
    throw Error("the size that " + quoted(statement.name) + " names does not suit its operands or this mode");
  }
  constexpr std::uint8_t fwait = 0x9B;
  if (statement.mnemonic.waits) encoded.leading = {fwait};
  if (is_relative_branch(statement)) {
    encoded.leading = with_prefixes(statement.prefixes, {});
  } else {
    form = *prefixed;
  }
  encoded.bytes = std::move(form.bytes);
  encoded.instruction = form.instruction;
}

}  // namespace

Encoded encode_instruction(Scanner& scanner, const Constants& constants) {
  Statement statement = parse_statement(scanner, constants);
  if (statement.name.empty()) return {.leading = with_prefixes(statement.prefixes, {})};
  Encoded encoded;
  take_label(statement, encoded);
  const std::vector<Statement> readings = expand_shorthands(std::move(statement));
  for (const Statement& reading : readings) {
    if (std::optional<Form> form = encode_with_field_width(reading)) {
      finish(reading, *std::move(form), encoded);
      return encoded;
    }
  }
  explain_failure(readings.front());
}

}  // namespace loopsmith::assembler
