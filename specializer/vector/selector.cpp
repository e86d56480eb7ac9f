#include "specializer/vector/selector.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "specializer/ir/hash.hpp"

namespace loopsmith::vector {
namespace {

constexpr std::size_t typical_insts = 64;
using Kind = Inst::Kind;

std::uint64_t word_at(const Bytes& bytes, std::size_t offset) {
  std::uint64_t word = 0;
  std::memcpy(&word, &bytes[offset], sizeof word);
  return word;
}

/// `bits` repeated to fill a word.
std::uint64_t repeated(Lane lane, std::uint64_t bits) {
  const std::uint64_t ones = ir::all_ones(ir::unsigned_of(lane));
  bits &= ones;
  for (int width = ir::width_of(lane); width < 64; width *= 2) bits |= bits << width;
  return bits;
}

}  // namespace

Vec Vec::like(std::uint64_t bits) const { return selector->splat(lane, bits); }

Loop Selector::take_loop() {
  Loop finished = std::exchange(loop_, {.machine = loop_.machine});
  table_.clear();
  return finished;
}

void Selector::resume(Loop loop) {
  loop_ = std::move(loop);
  rebuild_table();
}

std::string Selector::lack_of(std::string_view operation, Lane lane) const {
  return "the " + std::string(name_of(target_.isa)) + " tier has no " + std::string(operation) + " on " +
         name_of(lane);
}

Reg* Selector::find(const Inst& inst) {
  if (table_.empty()) {
    table_.assign(4 * typical_insts, no_reg);
    loop_.insts.reserve(typical_insts);
  }
  // A constant is known by its bytes, the last of Loop::constants until it is found to be new.
  const bool by_bytes = inst.kind == Kind::constant;
  const auto same = [&](const Inst& other) {
    return other.kind == inst.kind && other.bank == inst.bank &&
           (by_bytes
                ? are_equal(loop_.constants[other.id], loop_.constants[inst.id])
                : are_equal(other.sources, inst.sources) && other.instruction == inst.instruction &&
                      other.id == inst.id && other.immediate == inst.immediate && other.size == inst.size &&
                      other.broadcast == inst.broadcast && other.tap == inst.tap &&
                      other.scale == inst.scale && other.displacement == inst.displacement &&
                      (inst.kind == Kind::native || other.lane == inst.lane));
  };
  const auto hash_of_bytes = [&](const Bytes& bytes) {
    const auto folded = [&](std::size_t at) {
      return word_at(bytes, at) + std::rotl(word_at(bytes, at + 32), 23);
    };
    return ir::mix({folded(0), folded(8), folded(16), folded(24)});
  };
  const std::size_t hash = by_bytes
                               ? hash_of_bytes(loop_.constants[inst.id])
                               : ir::mix({ir::payload_of(inst.sources[0], inst.sources[1]),
                                          ir::payload_of(inst.sources[2], inst.sources[3]),
                                          ir::payload_of(inst.immediate ^ inst.displacement, inst.id),
                                          inst.instruction != nullptr ? 16 + inst.instruction->opcode.index()
                                                                      : static_cast<std::size_t>(inst.kind)});
  const std::size_t mask = table_.size() - 1;
  std::size_t at = hash & mask;
  while (table_[at] != no_reg && !same(loop_[table_[at]])) at = (at + 1) & mask;
  return &table_[at];
}

Reg Selector::add(const Inst& inst) {
  Reg* slot = find(inst);
  return *slot != no_reg ? *slot : insert(inst, slot);
}

Reg Selector::insert(const Inst& inst, Reg* slot) {
  constexpr Reg most_insts = 1U << 22U;
  const auto reg = static_cast<Reg>(loop_.insts.size());
  if (reg == most_insts) throw Refusal{"it needs more than " + std::to_string(most_insts) + " instructions"};
  Inst& added = loop_.insts.emplace_back(inst);
  for (const Reg source : added.sources) {
    if (source == no_reg) continue;
    added.level = std::max(added.level, loop_[source].level);
    added.inner_loop = std::max(added.inner_loop, loop_[source].inner_loop);
  }
  added.origin = origin_;
  *slot = reg;
  if (2 * loop_.insts.size() > table_.size()) rebuild_table();
  return reg;
}

void Selector::rebuild_table() {
  table_.assign(4 * std::bit_ceil(std::max(loop_.insts.size(), typical_insts)), no_reg);
  for (Reg each = 0; each < loop_.insts.size(); ++each) *find(loop_[each]) = each;
}

Reg Selector::constant(const Bytes& bytes, Bank bank) {
  Inst inst{.kind = Kind::constant, .bank = bank, .id = static_cast<std::uint32_t>(loop_.constants.size())};
  Bytes& stored = loop_.constants.emplace_back(bytes);
  std::fill(stored.begin() + width(), stored.end(), 0);
  Reg* slot = find(inst);
  if (*slot != no_reg) {
    loop_.constants.pop_back();
    return *slot;
  }
  for (int at = 0; at < width(); at += 8) inst.zeros |= zero_bytes(word_at(stored, at)) << at;
  return insert(inst, slot);
}

Vec Selector::splat(Lane lane, std::uint64_t bits) {
  const std::uint64_t word = repeated(lane, bits);
  Bytes bytes;
  for (std::size_t at = 0; at < widest_register; at += 8) std::memcpy(&bytes[at], &word, sizeof word);
  return {this, constant(bytes, bank_for(lane)), lane};
}

Reg Selector::mask_constant(std::uint64_t bits) {
  Bytes bytes{};
  std::memcpy(bytes.data(), &bits, sizeof bits);
  return constant(bytes, Bank::mask);
}

std::optional<std::uint64_t> Selector::splat_bits(Vec x) const {
  if (loop_[x.reg].kind != Kind::constant) return std::nullopt;
  const Bytes& bytes = loop_.constants[loop_[x.reg].id];
  const std::uint64_t word = repeated(x.lane, word_at(bytes, 0));
  for (int at = 0; at < width(); at += 8) {
    if (word_at(bytes, at) != word) return std::nullopt;
  }
  return word & ir::all_ones(x.lane);
}

}  // namespace loopsmith::vector
