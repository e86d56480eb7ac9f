// Inner loops and guards. Both are code that runs any number of times, so both leave the registers as they
// found them, but for their own carried values.
#include <algorithm>

#include "specializer/vector/sequence.hpp"

namespace loopsmith::vector {

void SequenceEmitter::start_carried(const Region& region) {
  Allocator& allocator = w_->allocator;
  for (const Region::Carried& each : region.carried) {
    if (!each.is_needed) continue;
    allocator.next_instruction();
    const bool is_spent = dies(each.first) && !std::ranges::binary_search(region.captured, each.first) &&
                          each.first != w_->loop[region.inst].sources[Inst::b] &&
                          std::ranges::count(region.carried, each.first, &Region::Carried::first) == 1;
    if (is_resident(each.first) && is_spent) {
      allocator.hand_over(variable_of(each.first), variable_of(each.value));
    } else {
      w_->fetch(write(each.value), variable_of(each.first));
    }
    allocator.set_next_use(variable_of(each.value), 0);
  }
  allocator.next_instruction();
}

Sequence SequenceEmitter::pin_for(const Region& region) {
  Allocator& allocator = w_->allocator;
  Sequence pinned;
  const auto pin = [&](Reg reg, int reserved) {
    const Bank bank = w_->loop[reg].bank;
    if (!values_[reg].pinned &&
        allocator.unpinned(bank) > (bank == Bank::general ? scalar_temporaries : reserved)) {
      allocator.pin(variable_of(pinned.emplace_back(reg)));
      values_[reg].pinned = true;
      allocator.next_instruction();
    }
    return values_[reg].pinned;
  };
  const Reg count = w_->loop[region.inst].sources[Inst::b];
  if (!region.is_guard &&
      !(pin(region.carried[0].value, 0) && (w_->loop[count].kind == Inst::Kind::number || pin(count, 0))))
    throw Refusal{"its loops are nested too deeply for the registers"};
  for (const Region::Carried& each : region.carried) {
    const Bank bank = w_->loop[each.value].bank;
    if (each.is_needed && !pin(each.value, std::max(4, w_->loop.machine.registers[bank] / 4)))
      allocator.spill(variable_of(each.value));
  }
  if (region.is_guard) return pinned;
  for (const Reg reg : region.invariants) pin(reg, std::max(4, region.registers[w_->loop[reg].bank] + 2));
  // Better once now than in every pass.
  for (const Bank bank : {Bank::general, Bank::narrow, Bank::vector, Bank::mask}) {
    const int needed = region.registers[bank] + (region.registers[bank] > 0 ? 2 : 0);
    for (int i = std::min(needed, allocator.unpinned(bank)); i > 0; --i) allocator.temporary(bank, 0);
  }
  allocator.next_instruction();
  return pinned;
}

Allocation SequenceEmitter::keep_only_what_is_unsaved() {
  Allocation kept = w_->allocator.allocation();
  std::erase_if(kept, [&](const Resident& each) {
    if (w_->allocator.is_pinned(each.reg)) return true;
    if (!each.dirty) w_->allocator.free(each.variable);
    return !each.dirty;
  });
  return kept;
}

void SequenceEmitter::restore(const Allocation& kept) {
  Allocator& allocator = w_->allocator;
  for (const Resident& now : allocator.allocation()) {
    const bool stays = std::ranges::any_of(
        kept, [&](const Resident& old) { return old.variable == now.variable && old.reg == now.reg; });
    if (!stays && !allocator.is_pinned(now.reg)) allocator.spill(now.variable);
  }
  for (const Resident& old : kept) {
    if (!allocator.resident(old.variable)) w_->writer.load(old.reg, w_->home(old.variable));
    allocator.place(old.variable, old.reg.number);
  }
}

void SequenceEmitter::emit_region(const Region& region) {
  Allocator& allocator = w_->allocator;
  CodeWriter& writer = w_->writer;
  const Reg control = w_->loop[region.inst].sources[Inst::b];
  start_carried(region);
  const Sequence pinned = pin_for(region);

  const Label top = writer.new_label();
  const Label end = writer.new_label();
  const bool is_baked = w_->loop[control].kind == Inst::Kind::number;
  const Scalar limit = is_baked ? Scalar(w_->loop[control].immediate) : Scalar(read(control));
  const Register scratch = region.is_guard ? w_->temporary() : Register{};
  allocator.next_instruction();
  if (region.is_guard && dies(control) && !std::ranges::binary_search(region.captured, control))
    w_->release(variable_of(control));
  const Allocation kept = keep_only_what_is_unsaved();
  if (region.is_guard) {
    writer.jump_if_none(*limit.reg, scratch, end);
  } else if (!is_baked) {
    writer.jump_if(Condition::equal, *limit.reg, 0, end);
  } else if (limit.number == 0) {
    writer.jump(end);
  }
  writer.bind(top);

  // While the region runs, values from outside do not die, and those that it does not use are evicted first.
  Scratch<Value> outside;
  for (const Reg reg : region.captured) {
    outside.push_back(values_[reg]);
    values_[reg] = {.pinned = values_[reg].pinned, .outlives = true};
  }
  for (const Resident& each : kept) allocator.set_next_use(each.variable, never);
  const std::size_t known_masks = tail_ != nullptr ? tail_->known_masks() : 0;
  emit(region.sequence, tail_);
  if (tail_ != nullptr) tail_->forget_masks(known_masks);
  restore(kept);
  if (!region.is_guard) writer.jump_if(Condition::below, read(region.carried[0].value), limit, top);
  writer.bind(end);

  for (std::size_t i = 0; i < outside.size(); ++i) values_[region.captured[i]] = outside[i];
  for (const Reg reg : pinned) {
    values_[reg].pinned = false;
    allocator.unpin(variable_of(reg));
  }
  for (const Resident& each : allocator.allocation()) {
    if (const auto reg = static_cast<Reg>(each.variable); reg < values_.size())
      allocator.set_next_use(each.variable, values_[reg].next_use);
  }
  if (!region.is_guard) w_->release(variable_of(region.carried[0].value));
}

/// The last value of one of a region's carried ones.
void SequenceEmitter::emit_result(Reg reg) {
  const Reg carried = w_->loop[reg].id;
  if (is_resident(carried)) {
    w_->allocator.hand_over(variable_of(carried), variable_of(reg));
  } else {
    w_->load(write(reg), variable_of(carried));
  }
}

}  // namespace loopsmith::vector
