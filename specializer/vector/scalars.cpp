#include "specializer/vector/scalars.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace loopsmith::vector {

using Kind = Inst::Kind;

namespace {

struct Displaced {
  Word base;
  std::int64_t constant;
};

Displaced split_constant(Word word, int depth) {
  constexpr std::int64_t largest = 1 << 24;
  const Inst inst = (*word.selector)[word.reg];
  const auto checked = [&](std::int64_t constant, auto base) {
    return constant != 0 && std::abs(constant) < largest ? Displaced{base(), constant} : Displaced{word, 0};
  };
  if (inst.kind == Kind::number) return checked(inst.immediate, [&] { return number(*word.selector, 0); });
  const auto op = static_cast<Op>(inst.id);
  const bool has_immediate = inst.sources[Inst::b] == no_reg;
  const bool scales = has_immediate && (op == Op::mul || (op == Op::shl && inst.immediate < 24));
  if (inst.kind != Kind::scalar || depth == 0 || !(scales || op == Op::add || op == Op::sub))
    return {word, 0};

  const Displaced a = split_constant({word.selector, inst.sources[Inst::a]}, depth - 1);
  if (scales) {
    const std::int64_t factor = op == Op::mul ? inst.immediate : 1 << inst.immediate;
    return checked(a.constant * factor, [&] { return compute(op, a.base, inst.immediate); });
  }
  const Displaced b = split_constant(
      has_immediate ? number(*word.selector, inst.immediate) : Word{word.selector, inst.sources[Inst::b]},
      depth - 1);
  return checked(op == Op::add ? a.constant + b.constant : a.constant - b.constant,
                 [&] { return compute(op, a.base, b.base); });
}

}  // namespace

Reg add_access(Selector& selector, Inst access) {
  constexpr int deepest = 8;
  if (Reg& address = access.sources[Inst::a]; address != no_reg) {
    const auto [base, constant] = split_constant({&selector, address}, deepest);
    address = base.reg;
    access.displacement = static_cast<std::int32_t>(constant);
    const Inst& sum = selector[address];
    const bool is_sum = sum.kind == Kind::scalar && static_cast<Op>(sum.id) == Op::add &&
                        sum.level == Level::step && sum.sources[Inst::b] != no_reg;
    if (is_sum && access.kind == Kind::fetch && selector.machine().indexes_arrays)
      access.sources = sum.sources;
  }
  return selector.add(access);
}

Word parameter(Selector& selector, std::size_t position) {
  selector.loop().parameters_read |= std::uint64_t{1} << std::min<std::size_t>(position, 63);
  return leaf(selector, Kind::parameter, static_cast<std::uint32_t>(position));
}

Word leaf(Selector& selector, Kind kind, std::uint32_t id, int immediate) {
  Loop& loop = selector.loop();
  loop.reads_row |= kind == Kind::row;
  loop.reads_position |= kind == Kind::position;
  const bool is_fixed =
      kind == Kind::parameter || kind == Kind::number ||
      (kind == Kind::pointer && !loop.streams[id].advances && loop.streams[id].start == no_reg);
  return {&selector, selector.add({.kind = kind,
                                   .bank = Bank::general,
                                   .immediate = immediate,
                                   .id = id,
                                   .level = is_fixed            ? Level::call
                                            : kind == Kind::row ? Level::row
                                                                : Level::step})};
}

Word compute(Op op, Word a, Word b) {
  Selector& selector = *a.selector;
  if (selector[b.reg].kind == Kind::number) return compute(op, a, selector[b.reg].immediate);
  const bool commutes = op == Op::add || op == Op::mul;
  if (commutes && selector[a.reg].kind == Kind::number) return compute(op, b, a);
  return {&selector, selector.add({.kind = Kind::scalar,
                                   .bank = Bank::general,
                                   .sources = {no_reg, a.reg, b.reg, no_reg},
                                   .id = static_cast<std::uint32_t>(op)})};
}

Word compute(Op op, Word a, int b) {
  const bool scales = op == Op::mul || op == Op::div;
  if (scales && b > 0 && std::has_single_bit(static_cast<unsigned>(b)))
    return compute(op == Op::mul ? Op::shl : Op::shr, a, log2_of(b));
  if (const Inst& first = (*a.selector)[a.reg]; first.kind == Kind::number && first.immediate == 0) {
    if (scales || op == Op::shl || op == Op::shr) return a;
    if (op == Op::add) return number(*a.selector, b);
  }
  if (op == Op::mul && b == 0) return number(*a.selector, 0);
  if (b == 0 && (op == Op::add || op == Op::sub || op == Op::shl || op == Op::shr || op == Op::max)) return a;
  return {a.selector, a.selector->add({.kind = Kind::scalar,
                                       .bank = Bank::general,
                                       .immediate = b,
                                       .sources = {no_reg, a.reg, no_reg, no_reg},
                                       .id = static_cast<std::uint32_t>(op)})};
}

Word fetch_word(Word address, std::uint32_t stream, int offset, int size) {
  return {address.selector, add_access(*address.selector, {.kind = Kind::fetch,
                                                           .bank = Bank::general,
                                                           .size = static_cast<std::uint8_t>(size),
                                                           .immediate = offset,
                                                           .sources = {no_reg, address.reg, no_reg, no_reg},
                                                           .id = stream})};
}

Word lowest_lane(Vec x) {
  const Word word{
      x.selector,
      x.selector->add(
          {.kind = Kind::transfer,
           .bank = Bank::general,
           .size = static_cast<std::uint8_t>(std::max(x.size(), 4)),
           .sources = {no_reg, no_reg, x.selector->in_bank(x.selector->bank_for(Lane::u8), x.reg), no_reg}})};
  return x.size() < 4 ? word & static_cast<int>(ir::all_ones(ir::unsigned_of(x.lane))) : word;
}

Reg to_vector(Word word, int size) {
  return word.selector->add({.kind = Kind::transfer,
                             .bank = word.selector->bank_for(Lane::u8),
                             .size = static_cast<std::uint8_t>(std::max(size, 4)),
                             .sources = {no_reg, no_reg, word.reg, no_reg}});
}

}  // namespace loopsmith::vector
