// Rearranges bytes: by one fixed permutation if there is one, by a tree of them, or else by table lookups.
// A permutation that narrows takes over the shift or addition before it.
#include <algorithm>
#include <array>
#include <utility>

#include "specializer/targets/arm64/selector.hpp"

namespace loopsmith::arm64 {
namespace {

using Picks = std::array<Pick, register_size>;

/// One instruction. Byte i of its result is byte `from[i]` of its two sources laid end to end.
struct Permutation {
  A op;
  int size;
  int immediate;
  std::array<std::uint8_t, register_size> from;
};

constexpr int source_lane(A op, int lane, int lanes, int immediate) {
  switch (op) {
    case A::zip1: return lane / 2 + lane % 2 * lanes;
    case A::zip2: return lane / 2 + lane % 2 * lanes + lanes / 2;
    case A::uzp1: return 2 * lane;
    case A::uzp2: return 2 * lane + 1;
    case A::trn1: return lane - lane % 2 + lane % 2 * lanes;
    case A::trn2: return lane - lane % 2 + lane % 2 * lanes + 1;
    case A::ext: return lane + immediate;
    default: return immediate;
  }
}

/// Those with two sources come first, and among them those with the widest lanes.
constexpr std::size_t interleavings = 2 + 3 * 6;
constexpr auto permutations = [] {
  std::array<Permutation, interleavings + 15 + 30> all{};
  std::size_t count = 0;
  const auto add = [&](A op, int size, int immediate) {
    Permutation& next = all[count++] = {op, size, immediate, {}};
    for (int i = 0; i < register_size; ++i)
      next.from[i] = static_cast<std::uint8_t>(
          source_lane(op, i / size, register_size / size, immediate) * size + i % size);
  };
  for (int size = 8; size > 0; size /= 2) {
    for (const A op : {A::zip1, A::zip2, A::uzp1, A::uzp2, A::trn1, A::trn2}) {
      if (size < 8 || op == A::zip1 || op == A::zip2) add(op, size, 0);
    }
  }
  for (int bytes = 1; bytes < register_size; ++bytes) add(A::ext, 1, bytes);
  for (int size = 8; size > 0; size /= 2) {
    for (int lane = 0; lane < register_size / size; ++lane) add(A::dup, size, lane);
  }
  return all;
}();

/// A register as the right shift that it is.
struct Shift {
  Vec value;
  int count;
  bool rounds;
  bool is_signed;
};

/// A shift that a narrowing instruction can do instead.
std::optional<Shift> as_shift(NeonSelector& s, Vec x) {
  for (const A op : {A::ushr, A::sshr, A::urshr, A::srshr}) {
    const auto made = s.match(x, op);
    if (made && 2 * made->count <= x.width() && s.is_temporary(x))
      return Shift{made->a, made->count, op == A::urshr || op == A::srshr, op == A::sshr || op == A::srshr};
  }
  return std::nullopt;
}

/// What `x` adds `bits` to.
std::optional<Vec> without_offset(NeonSelector& s, Vec x, std::uint64_t bits) {
  const auto sum = s.match(x, A::add);
  if (!sum) return std::nullopt;
  if (s.splat_bits(sum->a) == bits) return sum->b;
  return s.splat_bits(sum->b) == bits ? std::optional(sum->a) : std::nullopt;
}

class Shuffler {
 public:
  explicit Shuffler(NeonSelector& selector) : s_(selector) {}

  Reg make(const Picks& picks) {
    const SourceList sources(picks);
    if (sources.count() == 0) return zero();
    if (const std::optional<Reg> made = by_permutations(picks, sources.count() > 2 ? sources.count() : 1))
      return *made;
    if (sources.count() == 2) {
      if (const std::optional<Reg> made = by_blending(picks, sources)) return *made;
    }
    // tbl gives zero for an index past its table, and tbx keeps what is there.
    Reg made = no_reg;
    for (int n = 0; n < sources.count(); ++n) {
      Bytes indices{};
      for (int i = 0; i < register_size; ++i)
        indices[i] = static_cast<std::uint8_t>(picks[i].reg() == sources[n] ? picks[i].byte() : 0xFF);
      made = s_.native(n == 0 ? A::tbl : A::tbx, Lane::u8,
                       {.tied = made, .a = sources[n], .b = s_.constant(indices)})
                 .reg;
    }
    if (const std::optional<Reg> zipped = sources.count() == 1 ? as_extension(picks) : std::nullopt) {
      Inst named = s_[made];
      named.id = *zipped;
      made = s_.add(named);
    }
    for (int i = 0; i < register_size; ++i) {
      if (picks[i] == Pick::zero() || (picks[i].is_byte() && is_zero(picks[i].reg(), picks[i].byte())))
        s_.note_zeros(made, std::uint64_t{1} << i);
    }
    return made;
  }

 private:
  Reg zero() { return s_.splat(Lane::u8, 0).reg; }
  [[nodiscard]] bool is_zero(Reg reg, int byte) const { return (s_[reg].zeros >> byte & 1U) != 0; }

  /// The register that holds all that `picks` wants, in place. no_reg if it wants only zeros, or nothing.
  [[nodiscard]] std::optional<Reg> in_place(const Picks& picks) const {
    const auto* first = std::ranges::find_if(picks, &Pick::is_byte);
    if (first == picks.end()) return no_reg;
    for (int i = 0; i < register_size; ++i) {
      if (picks[i] != Pick::any() &&
          (picks[i] == Pick::zero() ? !is_zero(first->reg(), i) : picks[i] != Pick(first->reg(), i)))
        return std::nullopt;
    }
    return first->reg();
  }

  /// What the two sources of `permutation` would have to be.
  static std::optional<std::array<Picks, 2>> undo(const Permutation& permutation, const Picks& picks) {
    std::array<Picks, 2> sources{};
    for (int i = 0; i < register_size; ++i) {
      const int from = permutation.from[i];
      if (!sources[from / register_size][from % register_size].merge(picks[i])) return std::nullopt;
    }
    return sources;
  }

  /// Rules out most permutations at the first byte that they would take from the wrong place.
  static bool may_be(const Permutation& permutation, const Picks& picks) {
    for (int i = 0; i < register_size; ++i) {
      if (picks[i].is_byte() && picks[i].byte() != permutation.from[i] % register_size) return false;
    }
    return true;
  }

  /// A tree for this many `leaves`. Each interleaving above the lowest level splits the sources in two.
  std::optional<Reg> by_permutations(const Picks& picks, int leaves) {
    if (const std::optional<Reg> there = in_place(picks)) return *there != no_reg ? *there : zero();
    for (const Permutation& permutation : permutations) {
      const auto wanted = may_be(permutation, picks) ? undo(permutation, picks) : std::nullopt;
      if (!wanted) continue;
      std::array found{in_place((*wanted)[0]), in_place((*wanted)[1])};
      if (!found[0] || !found[1]) continue;
      for (const int i : {0, 1}) {
        if (*found[i] == no_reg)
          found[i] = std::ranges::count((*wanted)[i], Pick::zero()) > 0 ? zero() : *found[1 - i];
      }
      return permute(permutation, *found[0], *found[1]);
    }
    for (const Permutation& permutation : std::span(permutations).first(leaves > 2 ? interleavings : 0)) {
      const auto [first, second] = *undo(permutation, picks);
      const int in_first = SourceList(first).count();
      const int in_second = SourceList(second).count();
      if (in_first == 0 || in_second == 0 || in_first + in_second > leaves) continue;
      const std::optional<Reg> a = by_permutations(first, in_first);
      const std::optional<Reg> b = a ? by_permutations(second, in_second) : std::nullopt;
      if (b) return permute(permutation, *a, *b);
    }
    return std::nullopt;
  }

  /// Lanes spread out by a factor of four or eight, as interleavings with zero.
  std::optional<Reg> as_extension(const Picks& picks, int size = 4) {
    for (const Permutation& permutation : std::span(permutations).first(interleavings)) {
      if ((permutation.op != A::zip1 && permutation.op != A::zip2) || permutation.size > size) continue;
      const std::array<Picks, 2> wanted = *undo(permutation, picks);
      const bool is_raised = in_place(wanted[0]) == no_reg;
      if (!is_raised && in_place(wanted[1]) != no_reg) continue;
      const Picks& narrow = wanted[is_raised ? 1 : 0];
      std::optional<Reg> inner = in_place(narrow);
      if (!inner) inner = as_extension(narrow, permutation.size / 2);
      if (inner && *inner != no_reg)
        return is_raised ? permute(permutation, zero(), *inner) : permute(permutation, *inner, zero());
    }
    return std::nullopt;
  }

  std::optional<Reg> by_blending(const Picks& picks, const SourceList& sources) {
    Bytes mask{};
    bool may_or = true;
    for (int i = 0; i < register_size; ++i) {
      if (picks[i] == Pick::any()) continue;
      const int chosen = picks[i].is_byte()       ? sources.position(picks[i].reg())
                         : is_zero(sources[0], i) ? 0
                                                  : 1;
      if (picks[i].is_byte() ? picks[i].byte() != i : !is_zero(sources[chosen], i)) return std::nullopt;
      mask[i] = chosen == 0 ? 0xFF : 0;
      may_or &= is_zero(sources[1 - chosen], i);
    }
    const auto bytes = [&](Reg reg) { return Vec{&s_, reg, Lane::u8}; };
    return (may_or ? bytes(sources[0]) | bytes(sources[1])
                   : select(bytes(s_.constant(mask)), bytes(sources[0]), bytes(sources[1])))
        .reg;
  }

  Reg permute(const Permutation& permutation, Reg a, Reg b) {
    const Lane lane = integer_lane(permutation.size, false);
    std::optional<Reg> made =
        a != b ? narrowing(permutation.op, {&s_, a, lane}, {&s_, b, lane}) : std::nullopt;
    if (!made)
      made = s_.native(permutation.op, lane, {.a = a, .b = permutation.op == A::dup ? no_reg : b},
                       permutation.immediate)
                 .reg;
    for (int i = 0; i < register_size; ++i) {
      const int from = permutation.from[i];
      if (is_zero(from < register_size ? a : b, from % register_size))
        s_.note_zeros(*made, std::uint64_t{1} << i);
    }
    return *made;
  }

  /// The low or high halves of `x` in the lower half of a register, and then in the upper half of `lower`.
  std::optional<Vec> narrowed(bool is_high, Vec x, Vec lower) {
    const Lane lane = halved(x.lane);
    const int half = lower.reg == no_reg ? 0 : upper_half;
    if (!is_high) {
      std::optional<Shift> shift = as_shift(s_, x);
      if (!shift) return std::nullopt;
      // Any carry out of the addition would land in the bits that are dropped.
      if (const auto rest = shift->rounds
                                ? std::nullopt
                                : without_offset(s_, shift->value, std::uint64_t{1} << (shift->count - 1)))
        shift = {*rest, shift->count, true, false};
      return s_.native(shift->rounds ? A::rshrn : A::shrn, lane, {.tied = lower.reg, .a = shift->value.reg},
                       shift->count | half);
    }
    auto sum = s_.is_temporary(x) ? s_.match(x, A::add) : std::nullopt;
    if (!sum) return std::nullopt;
    const std::optional<Vec> rest = without_offset(s_, x, ir::top_bit(lane));
    const auto rounded = rest && s_.is_temporary(*rest) ? s_.match(*rest, A::add) : std::nullopt;
    if (rounded) sum = rounded;
    return s_.native(rounded ? A::raddhn : A::addhn, lane,
                     {.tied = lower.reg, .a = sum->a.reg, .b = sum->b.reg}, half);
  }

  std::optional<Reg> narrowing(A op, Vec a, Vec b) {
    if (op == A::zip1 && a.size() == 8) {
      // What fills the lower half of a register can fill the upper half of another instead.
      Inst inst = s_[b.reg];
      if (!(inst.is(A::fcvtn) || inst.is(A::sqxtn) || inst.is(A::uqxtn)) ||
          (inst.immediate & upper_half) != 0 || !s_.is_temporary(a))
        return std::nullopt;
      return s_
          .native(inst.instruction->opcode, inst.lane, {.tied = a.reg, .a = inst.sources[Inst::a]},
                  upper_half)
          .reg;
    }
    if (op != A::uzp1 && op != A::uzp2) return std::nullopt;
    const std::optional<Vec> lower = narrowed(op == A::uzp2, a.as(doubled(a.lane)), {});
    const std::optional<Vec> both =
        lower ? narrowed(op == A::uzp2, b.as(doubled(a.lane)), *lower) : std::nullopt;
    return both ? std::optional(both->reg) : std::nullopt;
  }

  NeonSelector& s_;
};

}  // namespace

Reg NeonSelector::shuffle(const ByteMap& map, int) {
  Picks picks;
  std::copy_n(map.begin(), picks.size(), picks.begin());
  return Shuffler(*this).make(picks);
}

Vec NeonSelector::pack(Lane to, Vec x, Vec y) {
  Vec packed;
  for (Vec wide : {x.as(doubled(ir::signed_of(to))), y.as(doubled(ir::signed_of(to)))}) {
    // An unsigned number comes clamped, so that it can be read as signed.
    bool is_unsigned = false;
    if (const auto clamp = is_signed(to) ? std::nullopt : match(wide, A::umin)) {
      const bool is_first = splat_bits(clamp->a) == ir::all_ones(to);
      is_unsigned = is_first || splat_bits(clamp->b) == ir::all_ones(to);
      if (is_unsigned) wide = is_first ? clamp->b : clamp->a;
    }
    const int half = packed.reg == no_reg ? 0 : upper_half;
    const std::optional<Shift> shift = as_shift(*this, wide);
    if (shift &&
        (shift->is_signed ? !is_unsigned
                          : !is_signed(to) && !(shift->rounds && shift->count == 1 && !is_unsigned))) {
      const A op = !shift->is_signed ? (shift->rounds ? A::uqrshrn : A::uqshrn)
                   : is_signed(to)   ? (shift->rounds ? A::sqrshrn : A::sqshrn)
                                     : (shift->rounds ? A::sqrshrun : A::sqshrun);
      packed = native(op, to, {.tied = packed.reg, .a = shift->value.reg}, shift->count | half);
    } else {
      packed = native(is_unsigned     ? A::uqxtn
                      : is_signed(to) ? A::sqxtn
                                      : A::sqxtun,
                      to, {.tied = packed.reg, .a = wide.reg}, half);
    }
  }
  return packed;
}

}  // namespace loopsmith::arm64
