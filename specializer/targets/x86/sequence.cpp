#include "specializer/targets/x86/sequence.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "specializer/targets/x86/encodings.hpp"
#include "specializer/targets/x86/gather.hpp"
#include "specializer/targets/x86/operands.hpp"

namespace loopsmith::x86 {
namespace {

using Kind = Inst::Kind;
using Xbyak::util::ptr;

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

}  // namespace

SequenceEmitter::SequenceEmitter(Workspace& workspace, const Schedule& schedule)
    : w_(&workspace), schedule_(&schedule), values_(workspace.loop.insts.size()) {
  uses_.reserve(values_.size());
  for (std::size_t reg = 0; reg < values_.size(); ++reg) values_[reg].outlives = schedule.outlives[reg] != 0;
}

void SequenceEmitter::pin() {
  Allocator& allocator = w_->allocator;
  // First those that are in a register already, so that none of them is evicted for another.
  for (const bool resident : {true, false}) {
    for (const Reg reg : schedule_->body.pressure.pinned) {
      if (values_[reg].pinned || is_resident(reg) != resident) continue;
      const Inst& inst = w_->loop[reg];
      w_->note_origin(Trace::no_node);
      if (!resident && inst.level != Level::call && !values_[reg].initialized) write(reg);
      allocator.pin(variable_of(reg));
      values_[reg].pinned = true;
      allocator.next_instruction();
    }
    w_->settle();
  }
}

void SequenceEmitter::look_ahead(const Sequence& sequence) {
  uses_.resize(sequence.size());
  for (auto position = static_cast<std::uint32_t>(sequence.size()); position-- > 0;) {
    const Reg reg = sequence[position];
    const Inst& inst = w_->loop[reg];
    uses_[position].back() = std::exchange(values_[reg].next_use, never);
    for (std::size_t i = 0; i < inst.sources.size(); ++i) {
      if (inst.sources[i] != no_reg) uses_[position][i] = values_[inst.sources[i]].next_use;
    }
    for (const Reg source : inst.sources) {
      if (source == no_reg) continue;
      Value& value = values_[source];
      value.assigned_to = inst.kind == Kind::assign && value.next_use == never ? inst.id : no_reg;
      value.stored |= inst.kind == Kind::store;
      value.next_use = position;
    }
  }
}

void SequenceEmitter::emit(const Sequence& sequence, MaskedAccess* masked) {
  masked_ = masked;
  look_ahead(sequence);
  Allocator& allocator = w_->allocator;
  for (std::size_t position = 0; position < sequence.size(); ++position) {
    position_ = static_cast<std::uint32_t>(position);
    const Reg reg = sequence[position];
    const Inst& inst = w_->loop[reg];
    const auto advance = [&](Reg value, std::uint32_t next_use) {
      values_[value].next_use = next_use;
      allocator.set_next_use(variable_of(value), next_use);
    };
    advance(reg, uses_[position].back());
    for (std::size_t i = 0; i < inst.sources.size(); ++i) {
      if (inst.sources[i] == no_reg) continue;
      advance(inst.sources[i], uses_[position][i]);
      std::ignore =
          is_resident(inst.sources[i]);  // Locks it, so that loading another source cannot evict it.
    }
    w_->note_origin(inst.origin);
    emit_one(reg);
    for (const Reg source : inst.sources) {
      if (source != no_reg && dies(source)) w_->release(variable_of(source));
    }
    allocator.next_instruction();
  }
  w_->note_origin(Trace::no_node);
}

void SequenceEmitter::emit_one(Reg reg) {
  const Inst& inst = w_->loop[reg];
  switch (inst.kind) {
    case Kind::native: return emit_encoded(reg);
    case Kind::load: return emit_load(reg);
    case Kind::store: return emit_store(inst);
    case Kind::assign: return emit_assignment(inst);
    case Kind::gather:
    case Kind::transfer: return through_stack(reg);
    default: return emit_scalar(reg);
  }
}

void SequenceEmitter::fetch(Register to, Reg reg) {
  const std::optional<Register> from = w_->allocator.find(variable_of(reg));
  from ? w_->emitter.copy(to, *from) : w_->load(to, variable_of(reg));
}

/// Where there is a choice, overwrites a source that dies and leaves in memory one that is not in a register.
void SequenceEmitter::arrange(Inst& inst, Reg target) {
  auto& [tied, a, b, mask] = inst.sources;
  const auto overwrite_cost = [&](Reg reg) {
    return reg == target ? 0 : !is_resident(reg) ? 2 : dies(reg) ? 1 : 3;
  };
  if (inst.instruction->is(traits::fused)) {
    if (overwrite_cost(b) < overwrite_cost(a)) std::swap(a, b);
    Fused form = Fused::a_b_plus_tied;
    if (overwrite_cost(a) < overwrite_cost(tied)) {
      std::swap(tied, a);  // `a` is the addend now.
      form = is_resident(a) ? Fused::tied_b_plus_a : Fused::a_tied_plus_b;
      if (form == Fused::a_tied_plus_b) std::swap(a, b);
    } else if (!is_resident(a)) {
      std::swap(a, b);
    }
    inst.immediate = static_cast<int>(form);
  } else if (inst.instruction->is(traits::commutes)) {
    const bool better_as_memory = !is_resident(a) && (is_resident(b) || (dies(a) && !dies(b)));
    if (w_->emitter.vex() ? better_as_memory : overwrite_cost(b) < overwrite_cost(a)) std::swap(a, b);
  }
}

/// Loads are scarcer than arithmetic, so an invariant that interleaved chains are all about to use is loaded
/// once.
bool SequenceEmitter::is_used_again_soon(Reg reg) const {
  return values_[reg].next_use - position_ <= reuse_distance;
}

std::optional<Xbyak::Address> SequenceEmitter::as_memory(const Inst& inst) {
  const Encoding& row = encoding_of(inst);
  const Reg reg = inst.sources[Inst::b];
  const Inst& source = w_->loop[reg];
  const int width = w_->loop.machine.width;
  if (row.is(traits::no_memory) || is_resident(reg) ||
      (source.level == Level::step && source.kind != Kind::carried && !dies(reg))) {
    return std::nullopt;
  }
  if (source.level != Level::step && is_used_again_soon(reg)) return std::nullopt;
  const int size = row.source_size(source.bank == Bank::vector ? std::max(width, 16) : width);
  if (source.kind == Kind::constant) {
    const int lane_size = std::max(size_of(inst.lane), row.is(traits::bitwise) ? 4 : 0);
    const bool broadcasts = w_->loop.machine.has_masks() && lane_size >= 4 && !row.is(traits::moves_lanes);
    return w_->pool.operand(source.id, size, broadcasts ? lane_size : 0);
  }
  if (!w_->is_in_stream(reg)) return w_->home(variable_of(reg));
  // A full SSE operand has to be aligned, and an array need not be.
  if (source.broadcast || source.size != size || (size == 16 && !w_->emitter.vex())) return std::nullopt;
  return w_->address_of(source);
}

Register SequenceEmitter::destination(Reg reg, const Inst& inst, Reg tied, Reg target) {
  if (target != no_reg && (tied == no_reg || tied == target)) {
    values_[reg].in_place = true;
    return w_->allocator.modify(variable_of(target));
  }
  const auto is_spent = [&](Reg source) {
    return source != no_reg && !values_[reg].pinned && dies(source) && w_->loop[source].bank == inst.bank &&
           is_resident(source);
  };
  for (const Reg source : {tied, inst.sources[Inst::a], inst.sources[Inst::b]}) {
    if ((tied == no_reg || source == tied) && is_spent(source))
      return w_->allocator.hand_over(variable_of(source), variable_of(reg));
  }
  // Copying a register is free, where a second load of an array may cross cache lines again.
  if (tied != no_reg && w_->is_in_stream(tied) && is_used_again_soon(tied)) std::ignore = read(tied);
  const Register to = write(reg);
  if (tied != no_reg) fetch(to, tied);
  return to;
}

void SequenceEmitter::emit_encoded(Reg reg) {
  Inst inst = w_->loop[reg];
  const Encoding& row = encoding_of(inst);
  // The next value of an accumulator or an index goes straight into its register, if nothing still needs the
  // old.
  Reg target = values_[reg].assigned_to;
  if (target != no_reg &&
      (!values_[target].pinned || values_[target].next_use != never || inst.level != Level::step))
    target = no_reg;
  arrange(inst, target);

  auto [tied, a, b, mask] = inst.sources;
  if (!w_->emitter.vex()) std::swap(tied, row.is(traits::overwrites_b) ? b : a);
  const std::optional<Xbyak::Address> memory = b == no_reg ? std::nullopt : as_memory(inst);
  const auto register_of = [&](Reg source) {
    static constexpr Register unused{Bank::vector, 0, 16};
    return source == no_reg ? unused : read(source);
  };
  const Register a_reg = register_of(a);
  const Register b_reg = register_of(memory ? no_reg : b);
  const Register mask_reg = register_of(mask);
  const Register to = destination(reg, inst, tied, target);

  Xbyak::Ymm result = as_operand(to, row.is(traits::half_result) ? to.size / 2 : to.size);
  if (mask_reg.bank == Bank::mask) {
    result.setOpmaskIdx(mask_reg.number);
    if (tied == no_reg ? !inst.is(Native::blend_by_mask) : inst.is(Native::permute_pair)) result.setZero();
  }
  const Xbyak::Operand& b_operand =
      memory ? static_cast<const Xbyak::Operand&>(*memory) : as_operand(b_reg, row.source_size(b_reg.size));
  row.emit(w_->emitter, {result, as_operand(a_reg, a_reg.size), b_operand,
                         as_operand(mask_reg, mask_reg.size), static_cast<std::uint8_t>(inst.immediate)});
}

/// Most loads wait for their use, and are read again rather than spilled. One that is stored as it is cannot
/// wait, since another store may come first and overwrite it.
void SequenceEmitter::emit_load(Reg reg) {
  const Inst& inst = w_->loop[reg];
  if (masked_ != nullptr && w_->argument_of(w_->loop.streams[inst.id]).is_array())
    return masked_->load(write(reg), inst);
  if (inst.level != Level::step || values_[reg].stored) w_->load(write(reg), variable_of(reg));
}

void SequenceEmitter::emit_store(const Inst& inst) {
  Emitter& e = w_->emitter;
  Register from = read(inst.sources[Inst::b]);
  if (masked_ != nullptr) return masked_->store(inst, from);
  if (inst.size < 4) {
    const Register word = w_->allocator.temporary(Bank::general, inst.size);
    const Xbyak::Xmm low = as_vector({from.bank, from.number, 16});
    e.vex() ? e.vmovd(as_general(word).cvt32(), low) : e.movd(as_general(word).cvt32(), low);
    from = word;
  }
  e.store(w_->address_of(inst), {from.bank, from.number, inst.size});
}

void SequenceEmitter::emit_assignment(const Inst& inst) {
  const Reg value = inst.sources[Inst::b];
  const Variable carried = variable_of(inst.id);
  values_[inst.id].initialized = true;
  if (std::exchange(values_[value].in_place, false)) return;
  if (values_[inst.id].pinned || inst.level == Level::call) return fetch(w_->allocator.write(carried), value);
  w_->store(carried, read(value));
  w_->allocator.free(carried);
}

void SequenceEmitter::emit_scalar(Reg reg) {
  Workspace& w = *w_;
  Emitter& e = w.emitter;
  const Inst& inst = w.loop[reg];
  const Variable source = inst.kind == Kind::uniform       ? w.parameter_of(inst.id)
                          : inst.kind == Kind::table_limit ? w.parameter_of(inst.id, 1)
                          : inst.kind == Kind::main_elements || inst.kind == Kind::nonempty ? w.width
                          : inst.kind == Kind::row                                          ? w.row
                                                                                            : w.count;
  std::optional<Register> from = w.allocator.find(source);
  if (inst.kind == Kind::main_elements) {
    const Word elements = w.copy_of(source);
    e.and_(elements, -w.loop.step);
    from = as_register(elements);
  }
  if (inst.kind == Kind::nonempty) {
    const Word flag = w.copy_of(source);
    e.neg(flag);
    e.sbb(flag, flag);
    from = as_register(flag);
  }
  if (inst.kind == Kind::table_limit) {
    // Without branches, and without cmov, which the first MMX processors lack.
    const Word limit = w.copy_of(source);
    const Word flag = w.temporary();
    e.sub(limit, inst.immediate);
    e.cmc();
    e.sbb(flag, flag);
    e.and_(limit, flag);
    if (inst.size < word_size) {
      e.mov(flag, static_cast<std::size_t>(ir::all_ones(integer_lane(inst.size, false))));
      e.cmp(flag, limit);
      e.sbb(flag, flag);
      e.or_(limit, flag);
    }
    from = as_register(limit);
  }
  if (from && from->bank == Bank::vector && inst.bank == Bank::narrow) {
    w.allocator.spill(source);
    from.reset();
  }
  Register to = write(reg);
  to.size = inst.size == 8 ? 8 : 4;
  if (!from) {
    e.load(to, ptr[w.home(source).getRegExp()]);
  } else if (from->bank == Bank::vector) {
    e.copy(to, *from);
  } else {
    e.to_vector(to, *from);
  }
  if (inst.kind == Kind::uniform) w.release(source);
}

void SequenceEmitter::through_stack(Reg reg) {
  const Inst& inst = w_->loop[reg];
  const auto size = static_cast<std::uint8_t>(w_->loop.machine.width);
  const Reg source = inst.sources[Inst::b];
  // A value of the step goes to its home, where the next gather with the same indices finds it.
  const bool has_home = w_->loop[source].level == Level::step && w_->loop[source].kind != Kind::carried &&
                        !w_->is_in_stream(source);
  const int slot = has_home ? w_->send_home(variable_of(source)) : w_->frame.take(size);
  if (!has_home) {
    const Register from = read(source);
    w_->emitter.store(ptr[Frame::slot(slot)], {from.bank, from.number, size});
  }
  if (dies(source)) w_->allocator.free(variable_of(source));
  w_->allocator.next_instruction();

  const Register to = write(reg);
  inst.kind == Kind::gather ? emit_gather(*w_, inst, to, slot)
                            : w_->emitter.load({to.bank, to.number, size}, Frame::slot(slot));
  if (!has_home) w_->frame.give_back(slot, size);
}

}  // namespace loopsmith::x86
