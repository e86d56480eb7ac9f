// Operands for the rows of the encoding table.
#include <algorithm>
#include <utility>

#include "specializer/targets/x86/encodings.hpp"
#include "specializer/targets/x86/operands.hpp"
#include "specializer/targets/x86/writer.hpp"
#include "specializer/vector/sequence.hpp"

namespace loopsmith::x86 {
namespace {

using Kind = Inst::Kind;

const Encoding& encoding_of(const Inst& inst) { return *static_cast<const Encoding*>(inst.instruction); }

/// By log2 of the size in quadwords, with MMX registers first, and then by number.
template <std::size_t... Index>
constexpr auto make_operands(std::index_sequence<Index...>) {
  using Xbyak::Operand;
  constexpr std::array kinds{Operand::MMX, Operand::XMM, Operand::YMM, Operand::ZMM};
  return std::array{Xbyak::Ymm(Index % 32, kinds[Index / 32], 64 << Index / 32)...};
}

constexpr auto operands = make_operands(std::make_index_sequence<4 * 32>());

const Xbyak::Ymm& as_operand(Register reg, int size) {
  const unsigned rank = reg.bank == Bank::narrow ? 0 : 1 + static_cast<unsigned>(size) / 32;
  return operands[32 * rank + reg.number];
}

/// Where there is a choice, overwrites a source that dies and leaves in memory one that is not in a register.
void arrange(SequenceEmitter& sequence, Inst& inst, Reg target, bool is_vex) {
  auto& [tied, a, b, mask] = inst.sources;
  const auto overwrite_cost = [&](Reg reg) {
    return reg == target ? 0 : !sequence.is_resident(reg) ? 2 : sequence.dies(reg) ? 1 : 3;
  };
  const auto is_better_as_memory = [&] {
    return !sequence.is_resident(a) && (sequence.is_resident(b) || (sequence.dies(a) && !sequence.dies(b)));
  };
  if (inst.instruction->is(traits::fused)) {
    if (overwrite_cost(b) < overwrite_cost(a)) std::swap(a, b);
    Fused form = Fused::a_b_plus_tied;
    if (overwrite_cost(a) < overwrite_cost(tied)) {
      std::swap(tied, a);  // `a` is the addend now.
      form = sequence.is_resident(a) ? Fused::tied_b_plus_a : Fused::a_tied_plus_b;
      if (form == Fused::a_tied_plus_b) std::swap(a, b);
    } else if (!sequence.is_resident(a)) {
      std::swap(a, b);
    }
    inst.immediate = static_cast<int>(form);
  } else if (inst.is(Native::ternary_logic) && mask == no_reg) {
    const auto exchange = [&](Inst::Source x, Inst::Source y) {
      std::swap(inst.sources[x], inst.sources[y]);
      auto columns = truth_columns;
      std::swap(columns[x], columns[y]);
      inst.immediate = composed_table(inst.immediate, columns);
    };
    for (const Inst::Source other : {Inst::a, Inst::b}) {
      if (overwrite_cost(inst.sources[other]) < overwrite_cost(tied)) exchange(Inst::tied, other);
    }
    if (is_better_as_memory()) exchange(Inst::a, Inst::b);
  } else if (inst.instruction->is(traits::commutes)) {
    if (is_vex ? is_better_as_memory() : overwrite_cost(b) < overwrite_cost(a)) std::swap(a, b);
  }
}

}  // namespace

std::optional<Xbyak::Address> Writer::as_memory(SequenceEmitter& sequence, const Inst& inst) {
  const Encoding& row = encoding_of(inst);
  const Reg reg = inst.sources[Inst::b];
  if (reg == no_reg || row.is(traits::no_memory) || sequence.is_resident(reg)) return std::nullopt;
  if (std::ranges::count(inst.sources, reg) > 1)
    return std::nullopt;  // It is loaded for its other use anyway.
  const Inst& source = w_->loop[reg];
  if (w_->loop.is_in_step(reg) ? !sequence.dies(reg)
                               : source.level != Level::step && sequence.is_used_again_soon(reg))
    return std::nullopt;
  const int width = w_->loop.machine.width;
  const int size = row.source_size(source.bank == Bank::vector ? std::max(width, 16) : width);
  if (source.kind == Kind::constant) {
    const int lane_size = std::max(size_of(inst.lane), row.is(traits::bitwise) ? 4 : 0);
    const bool broadcasts = e_.has(Feature::avx512) && lane_size >= 4 && !row.is(traits::moves_lanes) &&
                            w_->pool.period_of(source.id) <= lane_size;
    return operand(
        Address::in(Address::Base::constants, w_->pool.offset_of(source.id, broadcasts ? lane_size : size)),
        broadcasts ? Xbyak::util::ptr_b : Xbyak::util::ptr);
  }
  if (!w_->is_in_stream(reg)) return operand(w_->home(variable_of(reg)));
  // A full SSE operand has to be aligned, and an array need not be.
  if (source.broadcast || (size == 16 && !e_.vex())) return std::nullopt;
  // An extension of a shorter load can fill a narrower register.
  const bool fills_part = row.is(Instruction::extends) && inst.sources[Inst::mask] == no_reg &&
                          source.size < size && source.size * width >= 16 * size;
  if (source.size != size && !fills_part) return std::nullopt;
  return operand(w_->address_of(source));
}

void Writer::write_native(SequenceEmitter& sequence, Reg reg) {
  Inst inst = w_->loop[reg];
  const Encoding& row = encoding_of(inst);
  arrange(sequence, inst, sequence.target_of(reg), e_.vex());

  auto [tied, a, b, mask] = inst.sources;
  if (!e_.vex()) std::swap(tied, row.is(traits::overwrites_b) ? b : a);
  const std::optional<Xbyak::Address> memory = b == no_reg ? std::nullopt : as_memory(sequence, inst);
  const auto register_of = [&](Reg source) {
    return source == no_reg ? Register{Bank::vector, 0, 16} : sequence.read(source);
  };
  const Register a_reg = register_of(a);
  const Register b_reg = register_of(memory ? no_reg : b);
  const Register mask_reg = register_of(mask);
  const Register to = sequence.destination(reg, inst, tied);

  int size = row.is(traits::half_result) ? to.size / 2 : to.size;
  if (memory && row.is(Instruction::extends) && w_->is_in_stream(b))
    size = size * w_->loop[b].size / row.source_size(size);
  Xbyak::Ymm result = as_operand(to, size);
  if (mask_reg.bank == Bank::mask) {
    result.setOpmaskIdx(mask_reg.number);
    if (tied == no_reg ? !inst.is(Native::blend_by_mask) : inst.is(Native::permute_pair)) result.setZero();
  }
  const Xbyak::Operand& b_operand =
      memory ? static_cast<const Xbyak::Operand&>(*memory) : as_operand(b_reg, row.source_size(b_reg.size));
  row.emit(e_, {result, as_operand(a_reg, a_reg.size), b_operand, as_operand(mask_reg, mask_reg.size),
                static_cast<std::uint8_t>(inst.immediate)});
}

}  // namespace loopsmith::x86
