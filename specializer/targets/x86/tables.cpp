// Lookups in tables that are held in registers: by a permute where there is one, or else by pshufb.
#include <algorithm>
#include <utility>

#include "specializer/targets/x86/selector.hpp"

namespace loopsmith::x86 {
namespace {

/// From whole registers of a table, after `skipped` others. A permute ignores the upper bits of its index.
Vec permuted(std::span<const Vec> table, Vec index, std::size_t skipped = 0) {
  Selector& selector = *index.selector;
  const Lane lane = index.lane;
  if (table.size() == 1) return native(Native::permute, index, table[0]);
  if (table.size() == 2 && selector.has(Native::permute_pair_by_tied, lane)) {
    return selector.native(Native::permute_pair_by_tied, lane,
                           {.tied = index.reg, .a = table[0].reg, .b = table[1].reg});
  }
  const std::size_t half = (table.size() + 1) / 2;
  const Vec last_of_half = index.like((skipped + half) * selector.width() / index.size() - 1);
  const Vec is_upper = index.size() == 1 ? last_of_half < index : last_of_half.as_signed() < index;
  const Vec lower = permuted(table.first(half), index, skipped);
  return select(is_upper, permuted(table.subspan(half), index, skipped + half), lower);
}

/// From a table of bytes in parts of 16. pshufb gives zero for a negative index, so counting the index down
/// by 16 at each part picks up the differences between parts as far as its own. A part that repeats the one
/// before it costs nothing.
Vec shuffled(std::span<const Vec> table, Vec index) {
  constexpr std::size_t positive_parts = 8;
  Vec found = index.like(0);
  Vec rest = index.as_signed();
  for (std::size_t part = 0, reached = 0; part < std::min(table.size(), positive_parts); ++part) {
    if (part == 0 ? index.selector->splat_bits(table[0]) == 0 : table[part].reg == table[part - 1].reg)
      continue;
    if (part > 0) rest = apply(Op::sub_sat, rest, rest.like(16 * (part - std::exchange(reached, part))));
    found = found ^ native(Native::shuffle_bytes, part == 0 ? table[0] : table[part - 1] ^ table[part], rest);
  }
  return table.size() > positive_parts ? found ^ shuffled(table.subspan(positive_parts), index ^ 0x80)
                                       : found;
}

/// Whether computing `index` ends in clearing its upper bits, as a shift of bytes does too.
bool is_masked(const ir::Node& index) { return index.op == Op::bit_and || index.op == Op::shr; }

/// `index` or what it is masked from, if the two agree in the bits that are `needed`.
Vec without_mask(Vec index, std::uint64_t needed) {
  const Inst& inst = (*index.selector)[index.reg];
  if (!inst.is(Op::bit_and) || inst.sources[Inst::mask] != no_reg) return index;
  const std::optional<ByConstant> masked = by_constant(*index.selector, inst, index.lane);
  return masked && (masked->bits & needed) == needed ? masked->value : index;
}

}  // namespace

std::optional<TableForm> X86Selector::table_form(const ir::Program& program, const ir::Node& read,
                                                 int size) const {
  const Lane lane = integer_lane(size_of(read.type.lane), false);
  const bool is_baked = read.op == Op::lookup;
  const bool in_pairs = has(Native::permute_pair_by_tied, lane);
  const int registers = (size + width() - 1) / width();
  // A permute needs no mask on its index, which makes it worth its latency even where one pshufb would do.
  if (has(Native::permute, lane) && registers <= 4 &&
      (lane != Lane::u8 || size > 16 || (is_baked && is_masked(program[read.operands[0]])))) {
    return TableForm{.period = is_baked ? std::min(power_at_least(size), width()) : width(),
                     .parts = registers,
                     .permutes = true,
                     .wraps = registers <= (in_pairs ? 2 : 1)};
  }
  if (lane != Lane::u8 || !has(Native::shuffle_bytes, lane)) return std::nullopt;
  return TableForm{.period = 16, .parts = (size + 15) / 16};
}

Vec X86Selector::look_up(const TableForm& form, std::span<const Vec> parts, Vec index) {
  if (!form.permutes) return shuffled(parts, index);
  return permuted(parts,
                  form.wraps ? without_mask(index, form.parts * form.period / index.size() - 1) : index);
}

}  // namespace loopsmith::x86
