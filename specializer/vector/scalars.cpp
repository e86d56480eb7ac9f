#include "specializer/vector/scalars.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <cstdlib>
#include <numeric>
#include <optional>
#include <utility>

namespace loopsmith::vector {

using Kind = Inst::Kind;

namespace {

/// An address as `outer + inner * scale + constant`. Only `inner` changes in the innermost loop that it is
/// in. Either word may be missing.
struct Linear {
  std::optional<Word> outer = {};
  std::optional<Word> inner = {};
  std::int64_t scale = 0;
  std::int64_t constant = 0;
};

std::pair<Level, int> depth_of(const Inst& inst) { return {inst.level, inst.inner_loop}; }

Linear scaled(const Linear& a, int factor) {
  return {a.outer ? std::optional(*a.outer * factor) : std::nullopt, a.inner, a.scale * factor,
          a.constant * factor};
}

Linear combined(Op op, Linear a, const Linear& b) {
  const int sign = op == Op::add ? 1 : -1;
  if (b.outer) a.outer = a.outer ? compute(op, *a.outer, *b.outer) : *b.outer * sign;
  a.constant += sign * b.constant;
  if (!b.inner) return a;
  if (!a.inner) return {a.outer, b.inner, sign * b.scale, a.constant};
  const std::int64_t common = std::gcd(a.scale, b.scale);
  const Word inner = compute(op, *a.inner * static_cast<int>(a.scale / common),
                             *b.inner * static_cast<int>(b.scale / common));
  return {a.outer, inner, common, a.constant};
}

Linear linear_form(Word word, std::pair<Level, int> innermost, int budget) {
  constexpr std::int64_t largest = 1 << 24;
  const Inst inst = (*word.selector)[word.reg];
  const auto op = static_cast<Op>(inst.id);
  const bool is_whole = inst.kind == Kind::scalar && size_of(inst.lane) == 8 && budget > 0;
  const bool has_immediate = inst.sources[Inst::b] == no_reg;
  const auto operand = [&](Inst::Source which) {
    return linear_form({word.selector, inst.sources[which]}, innermost, budget - 1);
  };
  std::optional<Linear> parts;
  if (inst.kind == Kind::number) {
    parts = {.constant = inst.immediate};
  } else if (is_whole && (op == Op::add || op == Op::sub)) {
    const Linear a = operand(Inst::a);
    parts = combined(op, a, has_immediate ? Linear{.constant = inst.immediate} : operand(Inst::b));
  } else if (is_whole && has_immediate && (op == Op::mul || (op == Op::shl && inst.immediate < 24))) {
    parts = scaled(operand(Inst::a), op == Op::mul ? inst.immediate : 1 << inst.immediate);
  }
  if (parts && std::abs(parts->scale) < largest && std::abs(parts->constant) < largest) return *parts;
  return depth_of(inst) < innermost ? Linear{.outer = word} : Linear{.inner = word, .scale = 1};
}

}  // namespace

Reg add_access(Selector& selector, Inst access) {
  constexpr int deepest = 8;
  constexpr int largest_scale = 8;
  const Reg address = access.sources[Inst::a];
  if (address == no_reg) return selector.add(access);
  const auto [outer, inner, scale, constant] =
      linear_form({&selector, address}, depth_of(selector[address]), deepest);
  access.displacement = static_cast<std::int32_t>(constant);
  const bool has_index = inner && outer && access.kind == Kind::fetch && selector.machine().indexes_arrays &&
                         selector[address].level == Level::step;
  access.scale = static_cast<std::uint8_t>(has_index ? std::gcd(scale, largest_scale) : 1);
  const Word index = inner ? *inner * static_cast<int>(scale / access.scale) : number(selector, 0);
  access.sources[Inst::a] = (has_index ? *outer : outer ? *outer + index : index).reg;
  if (has_index) access.sources[Inst::b] = index.reg;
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
  if (op == Op::sub && selector[a.reg].kind == Kind::number) return b * -1 + a;
  return {&selector, selector.add({.kind = Kind::scalar,
                                   .bank = Bank::general,
                                   .lane = Lane::u64,
                                   .sources = {no_reg, a.reg, b.reg, no_reg},
                                   .id = static_cast<std::uint32_t>(op)})};
}

Word compute(Op op, Word a, int b) {
  const bool scales = op == Op::mul || op == Op::div;
  if (scales && b == 1) return a;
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
                                       .lane = Lane::u64,
                                       .immediate = b,
                                       .sources = {no_reg, a.reg, no_reg, no_reg},
                                       .id = static_cast<std::uint32_t>(op)})};
}

Word compute(Op op, Lane lane, Word a, Word b) {
  Selector& selector = *a.selector;
  const auto is_number = [&](Word x) { return selector[x.reg].kind == Kind::number; };
  if (is_number(a) && !is_number(b) && lanes::contains(info(op).commutes, lane)) std::swap(a, b);
  const int immediate = is_number(b) ? selector[b.reg].immediate : 0;
  if (op == Op::mul && immediate > 1 && std::has_single_bit(static_cast<unsigned>(immediate)))
    return compute(Op::shl, lane, a, number(selector, log2_of(immediate)));
  return {&selector, selector.add({.kind = Kind::scalar,
                                   .bank = Bank::general,
                                   .lane = lane,
                                   .immediate = immediate,
                                   .sources = {no_reg, a.reg, is_number(b) ? no_reg : b.reg, no_reg},
                                   .id = static_cast<std::uint32_t>(op)})};
}

Word choose(const Comparison& test, Word then, Word otherwise) {
  Selector& selector = *then.selector;
  const auto is_number = [&](Word x) { return selector[x.reg].kind == Kind::number; };
  auto [op, lane, a, b, is_near] = test;
  if (op == Op::ne || op == Op::le) {
    std::swap(a, b);
    std::swap(then, otherwise);
    op = op == Op::ne ? Op::eq : Op::lt;
  }
  // Only the second operand can be a number.
  if (const int first = selector[a.reg].immediate;
      is_number(a) && first != INT_MAX && (first != -1 || is_signed(lane))) {
    a = std::exchange(b, number(selector, op == Op::lt ? first + 1 : first));
    if (op == Op::lt) std::swap(then, otherwise);
  }
  const int immediate = is_number(b) ? selector[b.reg].immediate : 0;
  // A condition on one flag is ready a cycle sooner than one on two.
  if (op == Op::lt && is_signed(lane) && (is_near || (is_number(b) && immediate == 0))) op = Op::sub;
  return {&selector, selector.add({.kind = Kind::choice,
                                   .bank = Bank::general,
                                   .lane = lane,
                                   .immediate = immediate,
                                   .sources = {otherwise.reg, a.reg, is_number(b) ? no_reg : b.reg, then.reg},
                                   .id = static_cast<std::uint32_t>(op)})};
}

Word fetch_word(Word address, std::uint32_t stream, int offset, int size) {
  return {address.selector,
          add_access(*address.selector, {.kind = Kind::fetch,
                                         .bank = Bank::general,
                                         .size = static_cast<std::uint8_t>(size),
                                         .immediate = offset,
                                         .sources = {no_reg, address.reg, no_reg, no_reg},
                                         .id = stream,
                                         .level = address.reg == no_reg ? Level::step : Level::call})};
}

Word bytes_of(Word word, int first, int size) {
  Selector& selector = *word.selector;
  const Word lowered = word >> (8 * first);
  if (first + size == selector.machine().word_size) return lowered;
  if (size < 4) return lowered & ((1 << (8 * size)) - 1);
  return {&selector, selector.add({.kind = Kind::transfer,
                                   .bank = Bank::general,
                                   .size = 4,
                                   .sources = {no_reg, no_reg, lowered.reg, no_reg}})};
}

Word lowest_lane(Vec x) {
  const Word word{
      x.selector,
      x.selector->add(
          {.kind = Kind::transfer,
           .bank = Bank::general,
           .size = static_cast<std::uint8_t>(std::max(x.size(), 4)),
           .sources = {no_reg, no_reg, x.selector->in_bank(x.selector->bank_for(Lane::u8), x.reg), no_reg}})};
  return x.size() < 4 ? bytes_of(word, 0, x.size()) : word;
}

Reg to_vector(Word word, int size) {
  return word.selector->add({.kind = Kind::transfer,
                             .bank = word.selector->bank_for(Lane::u8),
                             .size = static_cast<std::uint8_t>(std::max(size, 4)),
                             .sources = {no_reg, no_reg, word.reg, no_reg}});
}

}  // namespace loopsmith::vector
