#include "specializer/vector/sequence.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>
#include <utility>

#include "specializer/vector/clamped_entries.hpp"
#include "specializer/vector/gather.hpp"

namespace loopsmith::vector {

using Kind = Inst::Kind;

SequenceEmitter::SequenceEmitter(Workspace& workspace, const Schedule& schedule)
    : w_(&workspace), schedule_(&schedule), values_(workspace.loop.insts.size()) {
  uses_.reserve(4 * values_.size());
  for (std::size_t reg = 0; reg < values_.size(); ++reg) values_[reg].outlives = schedule.outlives[reg] != 0;
}

int SequenceEmitter::scalars_to_pin() const {
  return static_cast<int>(std::ranges::count_if(schedule_->body.pressure.pinned, [&](Reg reg) {
    return w_->loop[reg].bank == Bank::general && w_->loop[reg].kind == Kind::carried;
  }));
}

void SequenceEmitter::pin() {
  Allocator& allocator = w_->allocator;
  // First those that are in a register already, so that none of them is evicted for another.
  for (const bool resident : {true, false}) {
    for (const Reg reg : schedule_->body.pressure.pinned) {
      if (values_[reg].pinned || is_resident(reg) != resident) continue;
      const Inst& inst = w_->loop[reg];
      const int for_step = inst.kind == Kind::carried ? 0 : schedule_->body.pressure.held[Bank::general];
      if (inst.bank == Bank::general && allocator.unpinned(Bank::general) <= scalar_temporaries + for_step)
        continue;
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
  for (auto position = static_cast<std::uint32_t>(sequence.size()); position-- > 0;) {
    const Reg reg = sequence[position];
    const Inst& inst = w_->loop[reg];
    const std::span<const Reg> sources = w_->loop.sources_of(reg);
    for (const Reg source : std::views::reverse(sources)) {
      if (source != no_reg) uses_.push_back(values_[source].next_use);
    }
    uses_.push_back(std::exchange(values_[reg].next_use, never));
    for (const Reg source : sources) {
      if (source == no_reg) continue;
      Value& value = values_[source];
      const bool accumulates = inst.kind == Kind::native && source == inst.sources[Inst::tied] &&
                               w_->loop[source].kind == Kind::native;
      const Reg target = inst.kind == Kind::assign ? inst.id
                         : accumulates             ? values_[reg].assigned_to
                                                   : no_reg;
      value.assigned_to = value.next_use == never ? target : no_reg;
      value.stored |= inst.is_effect();
      value.next_use = position;
    }
  }
}

void SequenceEmitter::emit(const Sequence& sequence, Tail* tail) {
  tail_ = tail;
  look_ahead(sequence);
  Allocator& allocator = w_->allocator;
  const auto advance = [&](Reg value) {
    allocator.set_next_use(variable_of(value), values_[value].next_use = uses_.back());
    uses_.pop_back();
  };
  for (std::size_t position = 0; position < sequence.size(); ++position) {
    position_ = static_cast<std::uint32_t>(position);
    const Reg reg = sequence[position];
    const std::span<const Reg> sources = w_->loop.sources_of(reg);
    if (tail != nullptr && w_->loop[reg].kind == Kind::fetch && tail->is_masked(w_->loop[reg]))
      tail->prepare(w_->loop[reg]);
    advance(reg);
    for (const Reg source : sources) {
      if (source == no_reg) continue;
      advance(source);
      std::ignore = is_resident(source);  // Locks it, so that loading another source cannot evict it.
    }
    w_->note_origin(w_->loop[reg].origin);
    emit_one(reg);
    for (const Reg source : sources) {
      if (source == no_reg || !dies(source)) continue;
      w_->release(variable_of(source));
      values_[source].in_place = false;
    }
    allocator.next_instruction();
  }
  w_->note_origin(Trace::no_node);
}

void SequenceEmitter::emit_one(Reg reg) {
  const Inst& inst = w_->loop[reg];
  if (w_->loop.is_structure(inst)) return w_->writer.write_native(*this, reg);
  switch (inst.kind) {
    case Kind::native: return w_->writer.write_native(*this, reg);
    case Kind::load:
    case Kind::fetch: return emit_load(reg);
    case Kind::store: return emit_store(inst);
    case Kind::assign: return emit_assignment(inst);
    case Kind::gather: return through_stack(reg);
    case Kind::transfer: return emit_transfer(reg);
    case Kind::region: return emit_region(w_->loop.regions[inst.id]);
    case Kind::result: return emit_result(reg);
    case Kind::uniform: return emit_uniform(reg);
    default: return emit_word(reg);
  }
}

Register SequenceEmitter::destination(Reg reg, const Inst& inst, Reg tied) {
  const Reg target = target_of(reg);
  if (target != no_reg && (tied == no_reg || holder_of(tied) == target)) {
    values_[reg].in_place = true;
    return w_->allocator.modify(variable_of(target));
  }
  const auto is_spent = [&](Reg source) {
    return source != no_reg && !values_[reg].pinned && dies(source) && w_->loop[source].bank == inst.bank &&
           !values_[source].in_place && is_resident(source);
  };
  for (const Reg source : {tied, inst.sources[Inst::a], inst.sources[Inst::b]}) {
    if ((tied == no_reg || source == tied) && is_spent(source))
      return w_->allocator.hand_over(variable_of(source), variable_of(reg));
  }
  // Copying a register is free, where a second load of an array may cross cache lines again.
  if (tied != no_reg && w_->is_in_stream(tied) && is_used_again_soon(tied)) std::ignore = read(tied);
  const Register to = write(reg);
  if (tied != no_reg) w_->fetch(to, variable_of(holder_of(tied)));
  return to;
}

Reg SequenceEmitter::target_of(Reg reg) const {
  const Reg target = values_[reg].assigned_to;
  const bool is_free = target != no_reg && values_[target].pinned && values_[target].next_use == never;
  return is_free && w_->loop[reg].level == Level::step ? target : no_reg;
}

/// Most loads wait for their use, and are read again rather than spilled. One that is stored or assigned as
/// it is cannot wait, since another store may come first and overwrite it. Nor can one that is to be paired.
void SequenceEmitter::emit_load(Reg reg) {
  const Inst& inst = w_->loop[reg];
  if (tail_ != nullptr && tail_->is_masked(inst)) return tail_->load(write(reg), inst);
  if (inst.kind == Kind::load && inst.level == Level::step && !values_[reg].stored) {
    if (w_->loop.machine.pairs_accesses) std::ignore = read(reg);
    return;
  }
  const Address from = w_->address_of(inst);
  const Register to = write(reg);
  inst.broadcast ? w_->writer.broadcast(to, from, inst.size) : w_->load(sized(to, inst.size), from);
}

void SequenceEmitter::emit_store(const Inst& inst) {
  const Register from = sized(read(inst.sources[Inst::b]), inst.size);
  if (const Reg mask = inst.sources[Inst::mask]; mask != no_reg) {
    const Address to = w_->address_of(inst);
    return w_->loop[mask].bank == Bank::mask ? w_->writer.masks()->store(to, from, read(mask), 1)
                                             : w_->writer.store_lanes(to, from, read(mask));
  }
  tail_ != nullptr && tail_->is_masked(inst) ? tail_->store(inst, from)
                                             : w_->store(w_->address_of(inst), from);
}

void SequenceEmitter::emit_assignment(const Inst& inst) {
  const Reg value = inst.sources[Inst::b];
  const Variable carried = variable_of(inst.id);
  values_[inst.id].initialized = true;
  if (values_[value].in_place || value == inst.id) return;
  if (values_[inst.id].pinned || inst.level == Level::call)
    return w_->fetch(w_->allocator.write(carried), variable_of(value));
  w_->store(carried, read(value));
  w_->allocator.free(carried);
}

void SequenceEmitter::emit_uniform(Reg reg) {
  const Inst& inst = w_->loop[reg];
  const Variable source = w_->parameter_of(inst.id);
  const std::optional<Register> from = w_->allocator.find(source);
  const bool is_direct = from && (from->bank == Bank::general || from->bank == inst.bank);
  const Register to = sized(write(reg), inst.size == 8 ? 8 : 4);
  is_direct ? w_->writer.copy(to, *from) : w_->writer.load(to, w_->send_home(source));
  w_->release(source);
}

void SequenceEmitter::emit_word(Reg reg) {
  Workspace& w = *w_;
  const Inst& inst = w.loop[reg];
  switch (inst.kind) {
    case Kind::number: return w.writer.set(write(reg), inst.immediate);
    case Kind::parameter: return w.fetch(write(reg), w.parameter(inst.id));
    case Kind::mask_count:
    case Kind::lowest_mask: {
      const Register from = read(inst.sources[Inst::b]);
      const Register to = write(reg);
      return inst.kind == Kind::mask_count ? w.writer.masks()->count_set(to, from)
                                           : w.writer.masks()->set_lowest(to, from, w.temporary());
    }
    case Kind::row: return w.fetch(write(reg), w.row);
    case Kind::remaining: return w.fetch(write(reg), w.count);
    case Kind::reversal: return w.writer.set(write(reg), w.is_overlapping ? w.loop.short_step - 1 : 0);
    case Kind::pointer: {
      const Address address = w.address_of(inst);
      return w.writer.take_address(write(reg), address);
    }
    case Kind::data: {
      const Register data = write(reg);
      w.writer.take_address(data, Address::in(Address::Base::tables, 0));
      return w.writer.compute(Op::add, data, data, static_cast<int>(w.loop.tables.size()) + inst.immediate);
    }
    case Kind::entries: return emit_clamped_entries(w, reg);
    case Kind::position: {
      const Register position = write(reg);
      w.fetch(position, w.reached);
      if (w.is_indexed) w.writer.compute(Op::add, position, position, w.allocator.read(w.count));
      return;
    }
    default: break;
  }
  const auto op = static_cast<Op>(inst.id);
  Reg first = inst.sources[Inst::a];
  Reg second = inst.sources[Inst::b];
  if (inst.kind == Kind::scalar && second != no_reg && lanes::contains(info(op).commutes, inst.lane) &&
      !dies(first) && first != target_of(reg) && dies(second))
    std::swap(first, second);
  const Register a = read(first);
  const Scalar b = second == no_reg ? Scalar(inst.immediate) : Scalar(read(second));
  if (inst.kind == Kind::choice) {
    const Reg then = inst.sources[Inst::mask];
    const Reg otherwise = inst.sources[Inst::tied];
    const bool negates = dies(then) && !dies(otherwise);
    const Register from = read(negates ? otherwise : then);
    return w.writer.copy_if(inst.lane, op, a, b, negates, destination(reg, inst, negates ? then : otherwise),
                            from);
  }
  const bool overwrites = (dies(first) && !values_[reg].pinned) || first == target_of(reg);
  w.writer.compute_in(inst.lane, op, overwrites ? destination(reg, inst, first) : write(reg), a, b);
}

void SequenceEmitter::emit_transfer(Reg reg) {
  const Inst& inst = w_->loop[reg];
  const Reg source = inst.sources[Inst::b];
  const Bank bank = w_->loop[source].bank;
  if (bank != inst.bank && bank != Bank::general && inst.bank != Bank::general) return through_stack(reg);
  const Register from = read(source);
  if (bank == inst.bank && bank != Bank::general)
    return w_->writer.copy(destination(reg, inst, no_reg), from);
  w_->writer.copy(sized(write(reg), std::min<int>(inst.size, w_->word_size)), from);
}

void SequenceEmitter::through_stack(Reg reg) {
  const Inst& inst = w_->loop[reg];
  const int size = w_->loop.machine.width;
  const Reg source = inst.sources[Inst::b];
  if (const Inst& load = w_->loop[source]; inst.kind == Kind::gather && w_->is_in_stream(source) &&
                                           !load.broadcast && !w_->loop.is_structure(load) &&
                                           load.size >= w_->word_size && tail_ == nullptr &&
                                           w_->allocator.unpinned(Bank::general) > scalar_temporaries + 1) {
    const Address indices = w_->address_of(load);
    return emit_gather(*w_, inst, write(reg), indices);
  }
  // The indices, an upper span of them, the result, and two of its parts.
  constexpr int registers_to_extract = 5;
  if (inst.kind == Kind::gather && w_->extracts_words() &&
      w_->allocator.unpinned(inst.bank) >= registers_to_extract) {
    // Loading the indices may take general registers, which the gather needs again.
    std::ignore = read(source);
    w_->allocator.next_instruction();
    const Register indices = read(source);
    return emit_gather(*w_, inst, write(reg), indices);
  }
  // A value of the step goes to its home, where the next gather with the same indices finds it.
  const bool has_home = w_->loop.is_in_step(source) && !w_->is_in_stream(source);
  const Address slot =
      has_home ? w_->send_home(variable_of(source)) : Address::in(Address::Base::frame, w_->slots.take(size));
  if (!has_home) w_->writer.store(slot, sized(read(source), size));
  if (dies(source)) w_->allocator.free(variable_of(source));
  w_->allocator.next_instruction();

  const Register to = write(reg);
  inst.kind == Kind::gather ? emit_gather(*w_, inst, to, slot) : w_->writer.load(sized(to, size), slot);
  if (!has_home) w_->slots.give_back(slot.offset, size);
}

}  // namespace loopsmith::vector
