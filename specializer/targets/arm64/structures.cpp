// ld2 to ld4 and st2 to st4, whose registers have to be consecutive.
#include <algorithm>
#include <bit>
#include <utility>

#include "specializer/targets/arm64/writer.hpp"
#include "specializer/vector/sequence.hpp"

namespace loopsmith::arm64 {
namespace {

constexpr int register_count = 32;
/// Registers are set aside for a store only while so many are left for everything else.
constexpr int least_left = 10;

Register in_list(int first, int position) {
  return {Bank::vector, static_cast<std::uint8_t>((first + position) % register_count), register_size};
}
RegisterSet set_of(int first, int count) { return std::rotl((RegisterSet{1} << count) - 1, first); }

}  // namespace

/// Notes the place in a list that each stored value is for, and so each value that it overwrites.
void Writer::plan_lists() {
  const Loop& loop = w_->loop;
  for (const Reg store : loop.body) {
    for (int c = 0; c < loop.channels_of(loop[store]) && loop.is_structure(loop[store]); ++c) {
      for (Reg reg = loop[store].sources[c]; loop.is_in_step(reg) && loop[reg].kind == Inst::Kind::native;
           reg = loop[reg].sources[Inst::tied])
        wishes_.try_emplace(reg, store, c);
    }
  }
}

/// The first register of the list that takes the fewest moves and evictions to hold `values`, or to be
/// written if those are no_reg. Gives -1 if that is more than `most`.
int Writer::find_list(std::span<const Reg> values, int most) const {
  const Allocator& allocator = w_->allocator;
  const RegisterSet unsaved =
      abi_->callee_saved[Bank::vector] & ~(allocator.used()[Bank::vector] | clobbered_);
  int best = -1;
  for (int first = 0; first < register_count; ++first) {
    int cost = 0;
    for (int c = 0; c < std::ssize(values); ++c) {
      const Register reg = in_list(first, c);
      const RegisterSet bit = set_of(reg.number, 1);
      const std::optional<Resident> held = allocator.occupant(reg);
      if (held && held->variable == variable_of(values[c])) continue;
      const bool is_taken =
          allocator.is_pinned(reg) || ((allocator.locked(Bank::vector) | reserved_) & bit) != 0;
      cost += is_taken ? 1000
                       : (values[c] != no_reg ? 5 : 0) +
                             (!held         ? 0
                              : held->dirty ? 20
                                            : 10) +
                             ((unsaved & bit) != 0 ? 1 : 0);
    }
    if (cost > most) continue;
    best = first;
    most = cost - 1;
  }
  return best;
}

void Writer::reserve(RegisterSet registers) {
  reserved_ = registers;
  w_->allocator.set_available(Bank::vector, allocatable[Bank::vector] & ~reserved_);
}

/// Puts the value that is about to be computed where its store will want it, if that register is free.
std::optional<Register> Writer::place_in_list(SequenceEmitter& sequence, Reg reg, Reg tied) {
  const auto wish = wishes_.find(reg);
  if (wish == wishes_.end() || sequence.target_of(reg) != no_reg) return std::nullopt;
  const auto [store, position] = wish->second;
  const int count = w_->loop.channels_of(w_->loop[store]);
  if (!lists_.contains(store)) {
    const std::array<Reg, 4> none{no_reg, no_reg, no_reg, no_reg};
    const int first = w_->allocator.unpinned(Bank::vector) < least_left + count
                          ? -1
                          : find_list(std::span(none).first(count), count);
    if (first < 0) return std::nullopt;
    lists_[store] = first;
    reserve(reserved_ | set_of(first, count));
  }
  const Register wanted = in_list(lists_[store], position);
  if (w_->allocator.occupant(wanted) || (tied != no_reg && sequence.dies(tied))) return std::nullopt;
  w_->allocator.place(variable_of(reg), wanted.number);
  if (tied != no_reg) w_->fetch(wanted, variable_of(tied));
  return wanted;
}

void Writer::write_structure(Reg reg) {
  Inst inst = w_->loop[reg];
  const int count = w_->loop.channels_of(inst);
  const int channel = w_->loop.channel_of(inst);
  const bool loads = inst.kind == Inst::Kind::load;
  // One instruction serves the channels that follow it at once.
  if (!loads || last_load_.end != size() || last_load_.first_channel != reg - channel) {
    if (const auto list = lists_.find(reg); list != lists_.end()) {
      reserve(reserved_ & ~set_of(list->second, count));
      lists_.erase(list);
    }
    const std::array<Reg, 4> values = std::exchange(inst.sources, {no_reg, no_reg, no_reg, no_reg});
    const int first = find_list(std::span(values).first(count), 999);
    if (first < 0) throw NoList{};
    for (int c = 0; c < count; ++c) {
      const std::optional<Resident> held = w_->allocator.occupant(in_list(first, c));
      if (held && held->variable == variable_of(values[c])) continue;
      if (held) w_->allocator.spill(held->variable);
      if (!loads) w_->fetch(in_list(first, c), variable_of(values[c]));
    }
    clobbered_ |= set_of(first, count);
    const S op = (loads ? std::array{S::ld2, S::ld3, S::ld4} : std::array{S::st2, S::st3, S::st4})[count - 2];
    const unsigned address = whole_address(w_->address_of(inst) + -channel * size_of(inst.lane));
    put(op | log2_of(size_of(inst.lane)) << 10 | registers(first, address));
    last_load_ = {reg - channel, first, size()};
  }
  if (loads) w_->allocator.place(variable_of(reg), in_list(last_load_.first_register, channel).number);
}

}  // namespace loopsmith::arm64
