// Integer sums, products and shifts, in the widening and accumulating forms where their operands allow.
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "specializer/targets/arm64/selector.hpp"
#include "specializer/vector/expansions.hpp"

namespace loopsmith::arm64 {
namespace {

/// An instruction, and those that add its result to their destination or subtract it.
struct Accumulating {
  A plain;
  A adding;
  std::optional<A> subtracting;
  bool lengthens;
};

constexpr auto accumulating = std::to_array<Accumulating>({
    {A::umull, A::umlal, A::umlsl, true},
    {A::smull, A::smlal, A::smlsl, true},
    {A::mul, A::mla, A::mls, false},
    {A::uaddlp, A::uadalp, {}, true},
    {A::saddlp, A::sadalp, {}, true},
    {A::ushr, A::usra, {}, false},
    {A::sshr, A::ssra, {}, false},
    {A::urshr, A::ursra, {}, false},
    {A::srshr, A::srsra, {}, false},
});

int variant(int sides) { return sides == Half::upper ? upper_half : 0; }
Half::Side side_of(int half) { return half == 0 ? Half::lower : Half::upper; }

/// A constant with `change` applied to each of its lanes, or nothing if that fails on one.
template <class Change>
std::optional<Bytes> lanes_of(Vec x, int size, Change change) {
  const Bytes& bytes = x.selector->loop().constants[(*x.selector)[x.reg].id];
  Bytes changed{};
  for (int at = 0; at < register_size; at += size) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &bytes[at / size * x.size() % register_size], x.size());
    if (!change(bits)) return std::nullopt;
    std::memcpy(&changed[at], &bits, size);
  }
  return changed;
}

/// Whether each lane of `size` bytes is all ones or all zeros, as a comparison leaves it, perhaps narrowed.
bool is_mask(const vector::Loop& loop, Reg reg, int size) {
  const Inst& inst = loop[reg];
  if (inst.instruction == nullptr || size_of(inst.lane) < size) return false;
  return inst.instruction->is(traits::compares) ||
         (inst.is(A::uzp1) && is_mask(loop, inst.sources[Inst::a], size) &&
          is_mask(loop, inst.sources[Inst::b], size));
}

}  // namespace

/// The lanes of half the size that `x` is an extension of, if it takes no instruction in the loop to get
/// them.
std::optional<Half> NeonSelector::unextended(Vec x, bool with_sign) {
  if (x.size() == 1) return std::nullopt;
  const int size = x.size() / 2;
  const Inst inst = loop()[x.reg];
  if (inst.kind == Inst::Kind::constant) {
    const Lane narrow = integer_lane(size, with_sign);
    const std::optional<Bytes> bytes = lanes_of(x, size, [&](std::uint64_t bits) {
      return ((bits + (with_sign ? ir::top_bit(narrow) : 0)) & ir::all_ones(x.lane)) <= ir::all_ones(narrow);
    });
    return bytes ? std::optional(Half{constant(*bytes)}) : std::nullopt;
  }
  const bool is_small = has_zeros(x, with_sign ? size + 1 : size);
  const auto extension = with_sign ? match(x, A::sshll, size) : std::nullopt;
  const bool has_sign = extension && extension->count == 0;
  if (inst.level != Level::step)
    return is_small || has_sign ? std::optional(Half{make(A::uzp1, x.as(halved(x.lane)), x).reg})
                                : std::nullopt;
  if (has_sign) return Half{extension->a.reg, side_of(extension->half)};
  if (!is_small) return std::nullopt;
  // A lookup that extends by more than one step names the interleavings that do the same.
  if (inst.is(A::tbl) && inst.id != 0 && inst.size == 0) x.reg = inst.id;
  if (const auto lower = match(x, A::zip1, size)) return Half{lower->a.reg, Half::lower};
  if (const auto upper = match(x, A::zip2, size)) return Half{upper->a.reg, Half::upper};
  return std::nullopt;
}

/// The lower half of each lane, on either side of a register.
Half NeonSelector::low_halves(Vec x) {
  const Vec narrow = x.as(halved(x.lane));
  if (const auto even = match(narrow, A::trn1)) return {make(A::uzp1, even->a, even->a).reg};
  if (const auto odd = match(narrow, A::trn2)) return {make(A::uzp2, odd->a, odd->a).reg};
  return {make(A::uzp1, narrow, narrow).reg};
}

std::optional<Vec> NeonSelector::lengthen(A with_sign, A without, Vec a, Vec b) {
  for (const bool signs : {false, true}) {
    const std::optional<Half> x = unextended(a, signs);
    const std::optional<Half> y = x ? unextended(b, signs) : std::nullopt;
    if (!y || (x->side & y->side) == 0) continue;
    return native(signs ? with_sign : without, halved(a.lane), {.a = x->reg, .b = y->reg},
                  variant(x->side & y->side))
        .as(a.lane);
  }
  return std::nullopt;
}

/// `total` plus or minus `x`, by the instruction that would have made `x`.
std::optional<Vec> NeonSelector::absorb(Op op, Vec total, Vec x) {
  if (!is_temporary(x)) return std::nullopt;
  const Op opposite = op == Op::add ? Op::sub : Op::add;
  if (const auto negation = match(x, A::neg)) return sum(opposite, total, negation->a);
  // A comparison that holds is -1.
  if (const auto masked = match(x, A::and_)) {
    for (const auto& [mask, one] : {std::pair(masked->a, masked->b), std::pair(masked->b, masked->a)}) {
      if (splat_bits(one) == 1 && is_mask(loop(), mask.reg, x.size())) return sum(opposite, total, mask);
    }
  }
  // Copying a total that is still needed would cost what is saved.
  if (!is_temporary(total) && loop()[total.reg].kind != Inst::Kind::carried) return std::nullopt;
  for (const auto& [plain, adding, subtracting, lengthens] : accumulating) {
    const int size = lengthens ? x.size() / 2 : x.size();
    const auto made = match(x, plain, size);
    if (!made || (op == Op::sub && !subtracting)) continue;
    return update(op == Op::add ? adding : *subtracting, total, made->a.as(integer_lane(size, false)),
                  made->b, made->count | made->half);
  }
  if (const auto scaled = match(x, A::ushll, x.size() / 2)) {
    const Vec narrow = scaled->a.as(halved(x.lane));
    return update(op == Op::add ? A::umlal : A::umlsl, total, narrow,
                  narrow.like(std::uint64_t{1} << scaled->count), scaled->half);
  }
  return std::nullopt;
}

Vec NeonSelector::sum(Op op, Vec a, Vec b) {
  const bool adds = op == Op::add;
  if (splat_bits(b) == 0) return a;
  if (splat_bits(a) == 0) return adds ? b : make(A::neg, b);
  if (const auto negation = match(a, A::neg); negation && is_temporary(a)) {
    const auto other = match(b, A::neg);
    if (adds && !other) return sum(Op::sub, b, negation->a);
    if (adds) return make(A::neg, sum(Op::add, negation->a, other->a));
  }
  if (const std::optional<Vec> fused = absorb(op, a, b)) return *fused;
  if (const std::optional<Vec> fused = adds ? absorb(op, b, a) : std::nullopt) return *fused;

  // The even lanes plus the odd ones, both extended with zeros.
  if (adds && a.size() > 1 && has_zeros(a, a.size() / 2) && has_zeros(b, a.size() / 2)) {
    for (const auto& [x, y] : {std::pair(a, b), std::pair(b, a)}) {
      const auto even = match(x.as(halved(a.lane)), A::trn1);
      const auto odd = match(y.as(halved(a.lane)), A::trn2);
      if (even && odd && even->a.reg == odd->a.reg) return make(A::uaddlp, even->a).as(a.lane);
    }
  }
  if (const auto both = lengthen(adds ? A::saddl : A::ssubl, adds ? A::uaddl : A::usubl, a, b)) return *both;
  for (const auto& [wide, other] : {std::pair(a, b), adds ? std::pair(b, a) : std::pair(a, b)}) {
    for (const bool signs : {false, true}) {
      const auto narrow = loop()[other.reg].level == Level::step ? unextended(other, signs) : std::nullopt;
      if (!narrow) continue;
      const A widening = adds ? (signs ? A::saddw : A::uaddw) : (signs ? A::ssubw : A::usubw);
      return native(widening, halved(a.lane), {.a = wide.reg, .b = narrow->reg}, variant(narrow->side))
          .as(a.lane);
    }
  }
  return make(adds ? A::add : A::sub, a, b);
}

/// There is no 64-bit multiply. The low halves' full product is added to the cross products, moved up.
Vec NeonSelector::long_product(Vec a, Vec b) {
  if (has_zeros(a, 4)) std::swap(a, b);
  const Vec x{this, low_halves(a).reg, Lane::u32};
  const Vec y{this, low_halves(b).reg, Lane::u32};
  if (has_zeros(a, 4)) return make(A::umull, x, y).as(a.lane);
  const Vec halves = b.as(Lane::u32);
  if (has_zeros(b, 4))
    return update(A::umlal, make(A::mul, make(A::trn1, halves.like(0), b), a).as(a.lane), x, y);
  const Vec swapped = make(A::trn1, make(A::trn2, halves, halves), halves);
  return update(A::umlal, make(A::uaddlp, make(A::mul, swapped, a)).as(a.lane) << 32, x, y);
}

Vec NeonSelector::product(Vec a, Vec b) {
  if (const std::optional<std::uint64_t> bits = splat_bits(b)) {
    if (*bits == 0) return b;
    if (std::has_single_bit(*bits)) return shifted_left(a, std::countr_zero(*bits));
  }
  if (const std::optional<Vec> wide = lengthen(A::smull, A::umull, a, b)) return *wide;
  // An unsigned factor with a negative weight: the sum that takes the product can subtract it.
  if (loop()[b.reg].kind == Inst::Kind::constant) {
    const Reg negated =
        constant(*lanes_of(b, b.size(), [](std::uint64_t& bits) { return bits = -bits, true; }));
    if (const auto wide = lengthen(A::smull, A::umull, a, {this, negated, b.lane}))
      return make(A::neg, *wide);
  }
  return a.size() == 8 ? long_product(a, b) : make(A::mul, a, b);
}

Vec NeonSelector::high_product(Vec a, Vec b) {
  if (a.lane == Lane::i64) return high_product_by_other_sign(a, b);
  if (a.lane == Lane::u64) {
    return high_product_in_halves(a, b, [](Vec x, Vec y) {
      auto& self = static_cast<NeonSelector&>(*x.selector);
      return self.native(A::umull, Lane::u32, {.a = self.low_halves(x).reg, .b = self.low_halves(y).reg})
          .as(x.lane);
    });
  }
  const A multiply = is_signed(a.lane) ? A::smull : A::umull;
  const Vec lower = make(multiply, a, b);
  return make(A::uzp2, lower, make(multiply, a, b, upper_half));
}

Vec NeonSelector::shifted_left(Vec a, int count) {
  if (count == 0) return a;
  for (const bool signs : {false, true}) {
    const bool may_lengthen = 2 * count < a.width() && loop()[a.reg].level == Level::step;
    if (const std::optional<Half> x = may_lengthen ? unextended(a, signs) : std::nullopt)
      return native(signs ? A::sshll : A::ushll, halved(a.lane), {.a = x->reg}, count | variant(x->side))
          .as(a.lane);
  }
  return count == 1 ? make(A::add, a, a) : make(A::shl, a, {}, count);
}

Vec NeonSelector::shifted_right(Vec a, int count) {
  if (count == 0) return a;
  const A shift = is_signed(a.lane) ? A::sshr : A::ushr;
  if (const auto earlier = match(a, shift); earlier && earlier->count + count < a.width())
    return make(shift, earlier->a, {}, earlier->count + count);
  // Views extend with sign by putting a number at the top of its lane and shifting it down.
  if (is_signed(a.lane) && a.size() > 1 && 2 * count >= a.width()) {
    Vec raised = a.as(halved(a.lane));
    if (const Inst& inst = loop()[a.reg]; inst.is(A::tbl) && inst.id != 0 && inst.size == 0 && count % 8 == 0)
      raised.reg = inst.id;
    for (const auto& [zip, half] : {std::pair(A::zip1, 0), std::pair(A::zip2, upper_half)}) {
      if (const auto made = match(raised, zip))
        return make(A::sshll, shifted_right(made->b, count - raised.width()), {}, half).as(a.lane);
    }
    if (loop()[a.reg].level != Level::step)
      return make(A::sshll, shifted_right(make(A::uzp2, raised, raised), count - raised.width())).as(a.lane);
  }
  return make(shift, a, {}, count);
}

}  // namespace loopsmith::arm64
