#include "specializer/inspect/unwind.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>
#include <vector>

#include "specializer/inspect/instruction.hpp"
#include "specializer/targets/arm64/instructions.hpp"

namespace loopsmith::inspect {
namespace {

enum Operation : std::uint8_t {
  advance_loc4 = 0x04,
  offset_extended = 0x05,
  restore_extended = 0x06,
  def_cfa = 0x0C,
  offset = 0x80,
  restore = 0xC0,
};

constexpr int word = 8;
constexpr int dwarf_rbp = 6;
constexpr int dwarf_rsp = 7;
constexpr int dwarf_return_address = 16;

struct Preserved {
  ZydisRegister reg;
  int dwarf;
};

constexpr std::array<Preserved, 6> preserved{{{ZYDIS_REGISTER_RBX, 3},
                                              {ZYDIS_REGISTER_RBP, dwarf_rbp},
                                              {ZYDIS_REGISTER_R12, 12},
                                              {ZYDIS_REGISTER_R13, 13},
                                              {ZYDIS_REGISTER_R14, 14},
                                              {ZYDIS_REGISTER_R15, 15}}};

/// Distances are in bytes below the caller's stack pointer. Zero means that there is none.
struct Rules {
  std::int64_t stack_pointer = word;
  std::int64_t frame_pointer = 0;
  std::array<std::int64_t, preserved.size()> saved = {};

  friend bool operator==(const Rules&, const Rules&) = default;
};

bool is(const ZydisDecodedOperand& operand, ZydisRegister reg) {
  return operand.type == ZYDIS_OPERAND_TYPE_REGISTER && operand.reg.value == reg;
}

class Tracker {
 public:
  [[nodiscard]] const Rules& rules() const { return now_; }

  void step(const Instruction& instruction) {
    const std::span operands = instruction.operands();
    switch (instruction.mnemonic()) {
      case ZYDIS_MNEMONIC_PUSH: save(operands[0], now_.stack_pointer += word); break;
      case ZYDIS_MNEMONIC_POP: pop(operands[0]); return;
      case ZYDIS_MNEMONIC_LEAVE: now_ = {}; return;
      case ZYDIS_MNEMONIC_RET: now_ = body_; return;
      case ZYDIS_MNEMONIC_SUB: now_.stack_pointer += stack_adjustment(operands); break;
      case ZYDIS_MNEMONIC_ADD: now_.stack_pointer -= stack_adjustment(operands); return;
      case ZYDIS_MNEMONIC_MOV: move(operands[0], operands[1]); break;
      default: break;
    }
    for (std::size_t i = 0; i < preserved.size(); ++i) {
      changed_[i] =
          changed_[i] || std::ranges::any_of(operands, [&](const ZydisDecodedOperand& operand) {
            return is_written(operand) && operand.type == ZYDIS_OPERAND_TYPE_REGISTER &&
                   ZydisRegisterGetLargestEnclosing(machine_mode, operand.reg.value) == preserved[i].reg;
          });
    }
    body_ = now_;
  }

 private:
  static std::int64_t stack_adjustment(std::span<const ZydisDecodedOperand> operands) {
    const bool constant =
        is(operands[0], ZYDIS_REGISTER_RSP) && operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    return constant ? operands[1].imm.value.s : 0;
  }

  void save(const ZydisDecodedOperand& source, std::int64_t depth) {
    for (std::size_t i = 0; i < preserved.size(); ++i) {
      if (is(source, preserved[i].reg) && !changed_[i] && now_.saved[i] == 0 && depth > 0)
        now_.saved[i] = depth;
    }
  }

  void pop(const ZydisDecodedOperand& destination) {
    if (now_.frame_pointer != 0 && is(destination, ZYDIS_REGISTER_RBP)) {
      now_.stack_pointer = now_.frame_pointer;
      now_.frame_pointer = 0;
    }
    now_.stack_pointer -= word;
    if (now_.frame_pointer != 0) return;
    for (std::int64_t& depth : now_.saved) {
      if (depth > now_.stack_pointer) depth = 0;
    }
  }

  void move(const ZydisDecodedOperand& to, const ZydisDecodedOperand& from) {
    if (is(to, ZYDIS_REGISTER_RBP) && is(from, ZYDIS_REGISTER_RSP)) now_.frame_pointer = now_.stack_pointer;
    if (to.type == ZYDIS_OPERAND_TYPE_MEMORY && to.mem.base == ZYDIS_REGISTER_RBP &&
        to.mem.index == ZYDIS_REGISTER_NONE && now_.frame_pointer != 0) {
      save(from, now_.frame_pointer - to.mem.disp.value);
    }
  }

  Rules now_;
  Rules body_;  // Before the latest run of instructions that take the frame down.
  std::array<bool, preserved.size()> changed_ = {};
};

void write_rules(Bytes& out, const Rules& rules) {
  const bool framed = rules.frame_pointer != 0;
  out.u8(def_cfa).uleb128(framed ? dwarf_rbp : dwarf_rsp);
  out.uleb128(framed ? rules.frame_pointer : std::max<std::int64_t>(rules.stack_pointer, word));
  for (std::size_t i = 0; i < preserved.size(); ++i) {
    out.u8((rules.saved[i] != 0 ? offset : restore) + preserved[i].dwarf);
    if (rules.saved[i] != 0) out.uleb128(rules.saved[i] / word);
  }
}

void write_rows(Bytes& out, std::span<const std::uint8_t> text) {
  Tracker tracker;
  Rules written;
  std::size_t row = 0;
  std::size_t at = 0;
  while (const std::optional<Instruction> instruction = Instruction::decode(text.subspan(at))) {
    at += instruction->size();
    tracker.step(*instruction);
    Rules rules = tracker.rules();
    if (rules.frame_pointer != 0) rules.stack_pointer = 0;  // It no longer matters.
    if (rules == written || at == text.size()) continue;
    out.u8(advance_loc4).u32(at - row);
    write_rules(out, rules);
    written = rules;
    row = at;
  }
}

constexpr int dwarf_x29 = 29;
constexpr int dwarf_x30 = 30;
constexpr int dwarf_sp = 31;
constexpr int dwarf_v0 = 64;

/// AArch64 code has one shape of frame: a record, which x29 then points to, with the saved registers below
/// it. The return address stays in x30.
void write_arm64_rows(Bytes& out, std::span<const std::uint8_t> text) {
  using arm64::S;
  constexpr int record = 2 * word;
  std::size_t row = 0;
  const auto row_after = [&](std::size_t at) -> Bytes& {
    const std::size_t previous = std::exchange(row, at + sizeof(arm64::Word));
    return out.u8(advance_loc4).u32(row - previous);
  };
  std::vector<int> saved;
  for (std::size_t at = 0; at < text.size(); at += sizeof(arm64::Word)) {
    arm64::Word bits = 0;
    std::memcpy(&bits, &text[at], sizeof bits);
    if (arm64::is(bits, S::push_frame)) {
      row_after(at)
          .u8(def_cfa)
          .uleb128(dwarf_sp)
          .uleb128(record)
          .u8(offset + dwarf_x29)
          .uleb128(record / word);
    } else if (bits == (S::add_number | arm64::registers(dwarf_x29, dwarf_sp))) {
      row_after(at).u8(def_cfa).uleb128(dwarf_x29).uleb128(record);
    } else if (arm64::is(bits, S::stur) && bits / 32 % 32 == dwarf_x29) {
      const bool is_vector = (bits >> 26U & 1U) != 0;
      saved.push_back(static_cast<int>(bits % 32) + (is_vector ? dwarf_v0 : 0));
      row_after(at).u8(offset_extended).uleb128(saved.back()).uleb128(record / word + saved.size());
    } else if (bits == (S::add_number | arm64::registers(dwarf_sp, dwarf_x29))) {
      row_after(at);
      for (const int reg : saved) out.u8(restore_extended).uleb128(reg);
    } else if (arm64::is(bits, S::pop_frame)) {
      row_after(at).u8(def_cfa).uleb128(dwarf_sp).uleb128(0).u8(restore + dwarf_x29);
    }
  }
}

/// Appends a record after its length, padded to a whole number of words with DW_CFA_nop.
void write_record(Bytes& out, Bytes record) {
  record.resize((record.size() + 4 + word - 1) / word * word - 4);
  out.u32(record.size()).append(record);
}

}  // namespace

EhFrame eh_frame(Architecture architecture, std::span<const std::uint8_t> text,
                 std::optional<std::uint64_t> address) {
  constexpr int version = 1;
  constexpr int code_unit = 1;
  constexpr int data_unit = 0x78;  // -8
  constexpr int absolute_pointer = 0x00;
  constexpr int relative_int32 = 0x1B;
  const int pointer_size = address ? word : 4;
  const bool is_arm = architecture == Architecture::arm64;

  Bytes common;
  common.u32(0).u8(version).string("zR").uleb128(code_unit).u8(data_unit).u8(is_arm ? dwarf_x30
                                                                                    : dwarf_return_address);
  common.uleb128(1).u8(address ? absolute_pointer : relative_int32);
  common.u8(def_cfa).uleb128(is_arm ? dwarf_sp : dwarf_rsp).uleb128(is_arm ? 0 : word);
  if (!is_arm) common.u8(offset + dwarf_return_address).uleb128(1);

  EhFrame frame;
  write_record(frame.bytes, common);
  const std::size_t back_to_common = frame.bytes.size() + 4;
  frame.address_field = back_to_common + 4;

  Bytes function;
  function.u32(back_to_common).number(address.value_or(0), pointer_size).number(text.size(), pointer_size);
  function.uleb128(0);
  is_arm ? write_arm64_rows(function, text) : write_rows(function, text);
  write_record(frame.bytes, function);
  return frame;
}

}  // namespace loopsmith::inspect
