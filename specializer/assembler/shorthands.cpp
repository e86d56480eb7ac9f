// What assemblers let one leave out or say differently, rewritten into the operands that Zydis lists.
#include <algorithm>
#include <optional>
#include <utility>

#include <loopsmith/error.hpp>

#include "specializer/assembler/prefixes.hpp"
#include "specializer/assembler/statement.hpp"
#include "specializer/inspect/instruction.hpp"

namespace loopsmith::assembler {
namespace {

constexpr int pointer_size = sizeof(void*);
constexpr int far_pointer_size = 6;

Operand immediate_operand(std::uint64_t value) {
  Operand operand;
  operand.value.type = ZYDIS_OPERAND_TYPE_IMMEDIATE;
  operand.value.imm.u = value;
  return operand;
}

Operand register_operand(ZydisRegister reg) {
  Operand operand;
  operand.value.type = ZYDIS_OPERAND_TYPE_REGISTER;
  operand.value.reg.value = reg;
  return operand;
}

ZydisRegisterClass class_of(const Operand& operand) { return ZydisRegisterGetClass(operand.value.reg.value); }
bool is_general64(const Operand& operand) { return class_of(operand) == ZYDIS_REGCLASS_GPR64; }
bool is_wide_general(const Operand& operand) {
  return is_general64(operand) || class_of(operand) == ZYDIS_REGCLASS_GPR32 ||
         class_of(operand) == ZYDIS_REGCLASS_GPR16;
}
int size_of(ZydisRegister reg) { return ZydisRegisterGetWidth(inspect::machine_mode, reg) / 8; }
ZydisRegister whole(ZydisRegister reg) {
  return ZydisRegisterGetLargestEnclosing(inspect::machine_mode, reg);
}

void resize(Operand& operand, ZydisRegisterClass to) {
  if (!is_wide_general(operand)) return;
  operand.value.reg.value = ZydisRegisterEncode(to, ZydisRegisterGetId(operand.value.reg.value));
}

/// `name`, less a suffix for the size, if it is a string instruction.
std::optional<std::string_view> string_stem(std::string_view name) {
  for (const std::string_view stem : {"movs", "cmps", "stos", "lods", "scas", "ins", "outs", "xlat"}) {
    if (name.starts_with(stem) && is_one_of(name.substr(stem.size()), {"", "b", "w", "d", "q"})) return stem;
  }
  return std::nullopt;
}

/// Checks one address of a string instruction, and adds the prefixes that it asks for.
void take_string_address(Statement& statement, const Operand& operand, ZydisRegister fixed) {
  const auto& memory = operand.value.mem;
  const bool is_destination = fixed == ZYDIS_REGISTER_EDI;
  if (whole(memory.base) != whole(fixed) || memory.index != ZYDIS_REGISTER_NONE || memory.displacement != 0 ||
      (is_destination && operand.segment != ZYDIS_REGISTER_NONE && operand.segment != ZYDIS_REGISTER_ES)) {
    throw Error("this operand of " + quoted(statement.name) + " is always [" +
                ZydisRegisterGetString(whole(fixed)) + "]");
  }
  std::vector<std::uint8_t>& prefixes = statement.prefixes;
  if (size_of(memory.base) != pointer_size && std::ranges::count(prefixes, prefix::address_size) == 0) {
    prefixes.push_back(prefix::address_size);
  }
  if (!is_destination && operand.segment != ZYDIS_REGISTER_NONE && operand.segment != ZYDIS_REGISTER_DS) {
    prefixes.push_back(prefix_named(ZydisRegisterGetString(operand.segment)).value_or(0));
  }
}

/// The operands of a string instruction are fixed, and written only for their size and segment.
void drop_string_operands(Statement& statement, std::string_view stem) {
  const std::size_t suffix = std::string_view("bwdq").find(statement.name.back());
  int size = stem == "xlat" ? 1 : statement.name.size() > stem.size() ? 1 << suffix : 0;
  for (std::size_t position = 0; const Operand& operand : statement.operands) {
    int own = operand.value.mem.size;
    if (operand.is(ZYDIS_OPERAND_TYPE_MEMORY)) {
      const bool is_destination = is_one_of(stem, {"stos", "scas", "ins"}) ||
                                  (stem == "movs" && position == 0) || (stem == "cmps" && position == 1);
      take_string_address(statement, operand,
                          stem == "xlat"   ? ZYDIS_REGISTER_EBX
                          : is_destination ? ZYDIS_REGISTER_EDI
                                           : ZYDIS_REGISTER_ESI);
    } else if (const ZydisRegister reg = operand.value.reg.value; is_one_of(stem, {"ins", "outs"})) {
      if (reg != ZYDIS_REGISTER_DX) throw Error("the port of " + quoted(statement.name) + " is always dx");
    } else if (whole(reg) == whole(ZYDIS_REGISTER_EAX) && reg != ZYDIS_REGISTER_AH) {
      own = size_of(reg);
    } else {
      throw Error("the register of " + quoted(statement.name) + " is always al, ax, eax or rax");
    }
    if (own != 0 && size != 0 && own != size)
      throw Error("the operands of " + quoted(statement.name) + " differ in size");
    size = std::max(size, own);
    ++position;
  }
  const std::string name = std::string(stem) + "?bw?d???q?"[std::min(size, 9)];
  const std::optional<Mnemonic> sized = mnemonic_named(name);
  if (!sized) throw Error(quoted(statement.name) + " needs a size that it has, as in byte ptr [rdi]");
  statement.mnemonic = *sized;
  statement.operands.clear();
}

/// Operands that are implied, or that may be written in either order.
void complete_operands(Statement& statement, std::string_view name) {
  std::vector<Operand>& operands = statement.operands;
  const auto second_is = [&](ZydisOperandType type) { return operands.size() == 2 && operands[1].is(type); };
  const auto is_accumulator = [](const Operand& operand) {
    return is_wide_general(operand) && ZydisRegisterGetId(operand.value.reg.value) == 0;
  };

  if (statement.mnemonic.predicate) operands.push_back(immediate_operand(*statement.mnemonic.predicate));
  if (name == "imul" && second_is(ZYDIS_OPERAND_TYPE_IMMEDIATE))
    operands.insert(operands.begin(), Operand(operands[0]));
  if (((name == "test" || name == "xchg") && second_is(ZYDIS_OPERAND_TYPE_MEMORY)) ||
      (name == "xchg" && second_is(ZYDIS_OPERAND_TYPE_REGISTER) && is_accumulator(operands[0]))) {
    std::swap(operands[0], operands[1]);
  }
  if (is_one_of(name, {"shl", "shr", "sar", "rol", "ror", "rcl", "rcr"}) && operands.size() == 1) {
    operands.push_back(immediate_operand(1));
  }
  if (is_one_of(name, {"shld", "shrd"}) && operands.size() == 2)
    operands.push_back(register_operand(ZYDIS_REGISTER_CL));
  if (name == "fnstsw" && operands.empty()) operands.push_back(register_operand(ZYDIS_REGISTER_AX));
  if (is_one_of(name, {"clzero", "vmload", "vmrun", "vmsave", "psmash"}) && operands.empty()) {
    operands.push_back(register_operand(whole(ZYDIS_REGISTER_EAX)));
  }
  const bool implies_xmm0 = name == "pblendvb" || name.starts_with("blendvp") || name == "sha256rnds2";
  if (implies_xmm0 && operands.size() == 3 && operands[2].value.reg.value == ZYDIS_REGISTER_XMM0)
    operands.pop_back();
  if (name == "enter" && !operands.empty() && operands[0].value.imm.s >= INT16_MIN &&
      operands[0].value.imm.s < 0) {
    operands[0].value.imm.u &= UINT16_MAX;
  }
}

/// Where the width of a general register makes no difference, assemblers take any and encode the shortest.
void resize_registers(std::vector<Operand>& operands, std::string_view name) {
  if (name.starts_with('v')) name.remove_prefix(1);
  const bool is_move = name == "mov" && operands.size() == 2;
  if (is_one_of(name, {"movmskps", "movmskpd", "pmovmskb", "pextrb", "pextrw", "pinsrb", "pinsrw",
                       "extractps", "sldt", "str"}) ||
      (is_move && class_of(operands[1]) == ZYDIS_REGCLASS_SEGMENT)) {
    for (Operand& operand : operands) {
      if (is_general64(operand)) resize(operand, ZYDIS_REGCLASS_GPR32);
    }
  }
  if (is_move && class_of(operands[0]) == ZYDIS_REGCLASS_SEGMENT) resize(operands[1], ZYDIS_REGCLASS_GPR16);
  if (is_one_of(name, {"lar", "lsl"}) && operands.size() == 2 && is_wide_general(operands[0])) {
    resize(operands[1],
           name == "lsl" && is_general64(operands[0]) ? ZYDIS_REGCLASS_GPR32 : class_of(operands[0]));
  }
}

/// Instructions that have another name for certain operands.
void rename(Statement& statement, std::string_view name) {
  std::vector<Operand>& operands = statement.operands;
  ZydisMnemonic& mnemonic = statement.mnemonic.value;
  if (name == "movsx" && operands.size() == 2 &&
      (operands[1].value.mem.size == 4 || class_of(operands[1]) == ZYDIS_REGCLASS_GPR32)) {
    mnemonic = ZYDIS_MNEMONIC_MOVSXD;
  }
  if (is_one_of(name, {"movd", "vmovd"}) && std::ranges::any_of(operands, is_general64)) {
    mnemonic = name == "movd" ? ZYDIS_MNEMONIC_MOVQ : ZYDIS_MNEMONIC_VMOVQ;
  }
  if (Operand* memory = statement.find(ZYDIS_OPERAND_TYPE_MEMORY);
      name == "movd" && memory && memory->value.mem.size == 8) {
    memory->value.mem.size = 4;
    statement.prefixes.push_back(prefix::rex_w);
  }
  const bool is_breakpoint = name == "int" && operands.size() == 1 && operands[0].value.imm.u == 3;
  const bool is_nop = name == "xchg" && operands.size() == 2 &&
                      operands[0].value.reg.value == ZYDIS_REGISTER_RAX &&
                      operands[1].value.reg.value == ZYDIS_REGISTER_RAX;
  if (is_breakpoint || is_nop) {
    mnemonic = is_nop ? ZYDIS_MNEMONIC_NOP : ZYDIS_MNEMONIC_INT3;
    operands.clear();
  }
}

/// A size in a suffix, or before an immediate, belongs to the memory operand or else to the instruction.
void place_operand_size(Statement& statement, std::string_view name) {
  int size = statement.mnemonic.operand_size;
  if (const Operand* immediate = statement.find(ZYDIS_OPERAND_TYPE_IMMEDIATE); immediate && size == 0) {
    size = immediate->immediate_size;
  }
  Operand* memory = statement.find(ZYDIS_OPERAND_TYPE_MEMORY);
  const bool uses_stack = is_one_of(name, {"push", "pop", "jmp", "call", "ret", "enter", "leave"});
  if (statement.mnemonic.operand_size == 8 && (!uses_stack || statement.mnemonic.is_far)) {
    statement.prefixes.push_back(prefix::rex_w);
  } else if (memory && memory->value.mem.size == 0) {
    memory->value.mem.size = size != 0                   ? size
                             : statement.mnemonic.is_far ? far_pointer_size
                             : uses_stack                ? pointer_size
                                                         : 0;
  } else if (!memory && uses_stack && size == 2) {
    statement.mnemonic.operand_size = size;
    // A general register or an immediate brings the prefix with it.
    const bool is_sized =
        name == "push" || name == "pop"
            ? !statement.operands.empty() && class_of(statement.operands[0]) != ZYDIS_REGCLASS_SEGMENT
            : statement.find(ZYDIS_OPERAND_TYPE_REGISTER) != nullptr;
    if (!is_sized) statement.prefixes.push_back(prefix::operand_size);
  }
}

void complete_address(Statement& statement, Operand& operand, std::string_view name) {
  auto& memory = operand.value.mem;
  const bool is_absolute = memory.base == ZYDIS_REGISTER_NONE && memory.index == ZYDIS_REGISTER_NONE;
  // No size applies to these. Disassemblers give a gather that of the vector, and Zydis that of one element.
  const bool has_vector_index = size_of(memory.index) > pointer_size;
  if (name == "lea" || name.starts_with("prefetch") || name.starts_with("cl") || has_vector_index)
    memory.size = 0;
  if (name == "lea" && is_absolute) {
    memory.size = pointer_size;
    if (!is_general64(statement.operands[0]) && fits(memory.displacement, 32)) {
      memory.displacement = static_cast<std::int32_t>(memory.displacement);
    }
  }
  if (is_one_of(name, {"jmp", "call"}) && memory.size == far_pointer_size) statement.mnemonic.is_far = true;

  const bool on_stack =
      whole(memory.base) == whole(ZYDIS_REGISTER_ESP) || whole(memory.base) == whole(ZYDIS_REGISTER_EBP);
  if (operand.segment != ZYDIS_REGISTER_NONE &&
      operand.segment != (on_stack ? ZYDIS_REGISTER_SS : ZYDIS_REGISTER_DS)) {
    statement.prefixes.push_back(prefix_named(ZydisRegisterGetString(operand.segment)).value_or(0));
  }
}

/// An x87 instruction may leave out st(0), and st(1) too. Zydis lists st(0) for some and not for others.
std::vector<Statement> x87_readings(Statement statement, std::string_view name) {
  const Operand top = register_operand(ZYDIS_REGISTER_ST0);
  std::vector<Statement> readings{statement};
  if (statement.operands.empty() && is_one_of(name, {"fadd", "fmul", "fsub", "fsubr", "fdiv", "fdivr"})) {
    statement.mnemonic = mnemonic_named(std::string(name) + "p").value_or(statement.mnemonic);
    name = inspect::spelling_of(statement.mnemonic.value);
  }
  const Operand other =
      statement.operands.empty() ? register_operand(ZYDIS_REGISTER_ST1) : statement.operands[0];
  if (class_of(other) != ZYDIS_REGCLASS_X87) return readings;
  const bool compares = name.find("com") != std::string_view::npos;
  if (statement.operands.empty() && !compares && name != "fxch" && !name.ends_with('p')) return readings;
  if (statement.operands.empty() && is_one_of(name, {"fstp", "ffreep"})) return readings;
  readings.emplace_back(statement).operands = {other};
  readings.emplace_back(statement).operands =
      name.ends_with('p') && !compares ? std::vector{other, top} : std::vector{top, other};
  return readings;
}

}  // namespace

std::vector<Statement> expand_shorthands(Statement statement) {
  const auto is_vector = [](const Operand& operand) { return class_of(operand) == ZYDIS_REGCLASS_XMM; };
  if (const auto stem = string_stem(statement.name);
      stem && std::ranges::none_of(statement.operands, is_vector)) {
    drop_string_operands(statement, *stem);
  }
  const std::string_view name = inspect::spelling_of(statement.mnemonic.value);
  complete_operands(statement, name);
  if (statement.operands.size() > ZYDIS_ENCODER_MAX_OPERANDS) throw Error("too many operands");
  resize_registers(statement.operands, name);
  rename(statement, name);
  place_operand_size(statement, name);
  if (Operand* memory = statement.find(ZYDIS_OPERAND_TYPE_MEMORY)) complete_address(statement, *memory, name);
  // These came to AVX-512 first, and their VEX forms are later extensions.
  if (statement.allows_evex && (name.starts_with("vpdpbusd") || name.starts_with("vpdpwssd") ||
                                name.starts_with("vpmadd52") || name == "vcvtneps2bf16")) {
    statement.needs_evex = true;
  }
  if (name.starts_with('f') && statement.operands.size() < 2) return x87_readings(std::move(statement), name);
  return {std::move(statement)};
}

}  // namespace loopsmith::assembler
