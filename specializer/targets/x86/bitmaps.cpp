// Masks as bits: in a general register, or moved within a mask register.
#include <algorithm>
#include <ranges>

#include "specializer/targets/x86/selector.hpp"
#include "specializer/vector/scalars.hpp"

namespace loopsmith::x86 {

std::optional<Vec> X86Selector::mask_of_bits(Reg word, int first, Lane lane) {
  if (!has_masks()) return std::nullopt;
  const Reg all = add({.kind = Inst::Kind::transfer,
                       .bank = Bank::mask,
                       .size = 8,
                       .sources = {no_reg, no_reg, word, no_reg}});
  return from_mask(*this, first == 0 ? all : native(Native::mask_shr, Lane::u8, {.b = all}, first).reg, lane);
}

/// Consecutive lanes of a mask, in wider lanes, are a shift of its mask register.
std::optional<Reg> X86Selector::resized_mask(const ByteMap& map) {
  const Pick first = map[0];
  if (!first.is_byte() || !loop()[first.reg()].is(Native::from_mask)) return std::nullopt;
  const Reg bits = loop()[first.reg()].sources[Inst::b];
  const int narrow = size_of(loop()[first.reg()].lane);
  const int skipped = first.byte() / narrow;
  for (int wide = 2 * narrow; wide <= 8; wide *= 2) {
    const auto is_in_its_lane = [&](int i) {
      return map[i] == Pick::any() ||
             (map[i].reg() == first.reg() && map[i].byte() / narrow == skipped + i / wide);
    };
    if (std::ranges::all_of(std::views::iota(0, width()), is_in_its_lane)) {
      return from_mask(*this, native(Native::mask_shr, Lane::u8, {.b = bits}, skipped).reg,
                       integer_lane(wide, false))
          .reg;
    }
  }
  return std::nullopt;
}

std::optional<Reg> X86Selector::bits_of_masks(std::span<const Vec> masks) {
  const int lanes = width() / masks[0].size();
  if (has_masks()) {
    const auto joined = [&](const auto& self, std::span<const Vec> part) -> Reg {
      const auto count = static_cast<int>(part.size());
      if (count == 1) return to_mask(part[0]);
      const Reg low = self(self, part.first(count / 2));
      return native(Native::join_masks, integer_lane(2 * masks[0].size() / count, false),
                    {.a = self(self, part.last(count / 2)), .b = low})
          .reg;
    };
    return add({.kind = Inst::Kind::transfer,
                .bank = Bank::general,
                .size = 8,
                .sources = {no_reg, no_reg, joined(joined, masks), no_reg}});
  }
  const Encoding* row = encoding_of(Native::sign_bits, masks[0].lane);
  if (row == nullptr) return std::nullopt;
  vector::Word all;
  for (int i = 0; i < std::ssize(masks); ++i) {
    const vector::Word bits{this, add({.bank = Bank::general,
                                       .lane = masks[i].lane,
                                       .sources = {no_reg, no_reg, masks[i].reg, no_reg},
                                       .instruction = row})};
    all = i == 0 ? bits : all | bits << (i * lanes);
  }
  return all.reg;
}

}  // namespace loopsmith::x86
