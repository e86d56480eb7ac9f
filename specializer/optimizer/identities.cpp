#include <bit>
#include <cmath>

#include "specializer/optimizer/rules.hpp"

namespace loopsmith::optimizer {
namespace {

constexpr std::uint64_t ones = ~std::uint64_t{0};

bool is_complement(const Term& t) { return t.is(Op::bit_xor) && t.b().has_bits(ones); }

/// (x op c) op d is x op (c op d).
Rewrite merge_constants(Op op, const Term& a, const Term& b) {
  if (!a.is(op) || !b.node.is_constant() || !a.b().node.is_constant()) return std::nullopt;
  return make(op, a.a(), make(op, a.b(), b));
}

Rewrite simplify_add(const Term& a, const Term& b) {
  if (b.has_bits(0)) return a;
  if (b.is(Op::sub) && b.a().has_bits(0)) return a - b.b();
  if (a.is(Op::sub) && a.a().has_bits(0)) return b - a.b();
  // The constant of a narrower sum can be reached too, as long as that sum did not wrap.
  if (const Term inner = a.unwrapped(); b.node.is_constant() && inner.is_exact(Op::add) &&
                                        inner.size() == a.size() && inner.b().node.is_constant()) {
    return cast(a.lane(), inner.a()) + (cast(a.lane(), inner.b()) + b);
  }
  // An offset after a rounding shift joins the constant that rounds.
  if (a.is(Op::shr) && a.size() < 8 && b.integer() && a.b().integer() && a.a().is_exact(Op::add) &&
      a.a().b().integer()) {
    const Term sum = a.a();
    const double offset = std::ldexp(static_cast<double>(*b.integer()), static_cast<int>(*a.b().integer()));
    if (ir::Range{sum.range.low + offset, sum.range.high + offset}.fits(a.lane()))
      return (sum + sum.like(static_cast<std::int64_t>(offset))) >> a.b();
  }
  return merge_constants(Op::add, a, b);
}

Rewrite simplify_sub(const Term& a, const Term& b) {
  if (b.has_bits(0)) return a;
  if (a.same_as(b)) return a.like(0);
  if (a.has_bits(ones)) return ~b;
  if (b.node.is_constant() && is_signed(a.lane())) return a + -b;
  if (b.is(Op::sub) && b.a().has_bits(0)) return a + b.b();
  return std::nullopt;
}

/// low < x && x < high is one unsigned comparison of the distance from the first value in between.
Rewrite merge_bounds(const Term& lower, const Term& upper) {
  if (!lower.is(Op::lt) || !upper.is(Op::lt) || !lower.b().same_as(upper.a()) ||
      !is_integer(lower.b().lane()) || !lower.a().integer() || !upper.b().integer() ||
      *lower.a().integer() >= *upper.b().integer()) {
    return std::nullopt;
  }
  const Lane lane = ir::unsigned_of(lower.b().lane());
  const Expr first = cast(lane, lower.a()) + 1;
  return cast(lane, lower.b()) - first < cast(lane, upper.b()) - first;
}

Rewrite simplify_bitwise(Op op, const Term& a, const Term& b) {
  switch (op) {
    case Op::bit_and:
      if (b.has_bits(0)) return b;
      if (a.same_as(b) || b.has_bits(ones)) return a;
      if (b.is(Op::constant) && is_integer(a.lane()) &&
          a.node.significant_bits <= std::countr_one(b.node.payload))
        return a;
      if (b.node.is_constant()) break;
      if (const Rewrite merged = merge_bounds(a, b)) return merged;
      if (const Rewrite merged = merge_bounds(b, a)) return merged;
      if (is_complement(a)) return make(Op::and_not, a.a(), b);
      if (is_complement(b)) return make(Op::and_not, b.a(), a);
      break;
    case Op::bit_or:
      if (b.has_bits(ones)) return b;
      if (a.same_as(b) || b.has_bits(0)) return a;
      break;
    case Op::bit_xor:
      if (b.has_bits(0)) return a;
      if (a.same_as(b)) return a.like(0);
      break;
    default:  // Op::and_not
      return a.node.is_constant() ? Rewrite(~a & b) : std::nullopt;
  }
  return merge_constants(op, a, b);
}

/// A shift left by a constant is spelled as a product, so that patterns on sums of products see it.
Rewrite simplify_shift(const Term& t, const Term& a, const Term& b) {
  if (!b.is(Op::constant)) return std::nullopt;
  const std::uint64_t width = t.width();
  const std::uint64_t count = b.node.payload;
  if (t.is(Op::rotl) || t.is(Op::rotr)) {
    const std::uint64_t left = (t.is(Op::rotl) ? count : -count) % width;
    if (left == 0) return a;
    return t.is(Op::rotl) && left == count ? std::nullopt : Rewrite(rotl(a, left));
  }
  if (count == 0) return a;
  if (count >= width) return t.is(Op::shr) && is_signed(t.lane()) ? a >> (width - 1) : t.like(0);
  if (t.is(Op::shl)) return a * t.like(std::uint64_t{1} << count);
  if (a.is(Op::shr) && a.b().is(Op::constant)) return a.a() >> (count + a.b().node.payload);
  return std::nullopt;
}

bool has_value(const Term& t, double value) { return t.has_bits(ir::float_bits(t.lane(), value)); }

bool is_from_integer(const Term& t) { return t.is(Op::cast) && is_integer(t.a().lane()); }

bool is_whole(const Term& t) {
  return t.is(Op::floor) || t.is(Op::ceil) || t.is(Op::round) || t.is(Op::trunc) || is_from_integer(t);
}

/// Whether `t` is certainly not -0, the one value that adding +0 changes.
bool is_never_negative_zero(const Term& t) {
  return t.range.low > 0 || t.range.high < 0 || t.is(Op::abs) || is_from_integer(t);
}

/// The sum in doubles is rounded to odd, after which rounding it to a float rounds the exact result once.
Expr fma_in_doubles(const Term& t) {
  const Expr product = cast<double>(t.a()) * cast<double>(t.b());
  const Expr addend = cast<double>(t.c());
  const Expr total = product + addend;
  const Expr part = total - product;
  const Expr error = (product - (total - part)) + (addend - part);
  const Expr inexact = abs(error) > 0;
  const Expr bits = bit_cast(total.type().with(Lane::u64), total);
  const Expr towards_zero = select((error < 0) != (total < 0), bits - 1, bits);
  return cast<float>(bit_cast(total.type(), select(inexact, towards_zero | 1, bits)));
}

}  // namespace

Rewrite simplify_integer(const Term& t) {
  const Term a = t.a();
  const Term b = t.operand(t.node.arity() - 1);
  // Bounds that meet prove nothing once they are too large to be exact.
  const auto at_most = [](const Term& x, const Term& y) {
    return x.range.high < y.range.low || (x.range.high == y.range.low && std::abs(y.range.low) < 0x1p53);
  };
  switch (t.node.op) {
    case Op::add: return simplify_add(a, b);
    case Op::sub: return simplify_sub(a, b);
    case Op::neg: return 0 - a;
    case Op::mul:
      if (b.has_bits(1)) return a;
      if (b.has_bits(ones)) return -a;
      return merge_constants(Op::mul, a, b);
    case Op::abs: return a.range.low >= 0 ? Rewrite(a) : a.range.high <= 0 ? Rewrite(-a) : std::nullopt;
    case Op::min:
    case Op::max:
      if (a.same_as(b) || at_most(a, b)) return t.is(Op::min) ? a : b;
      if (at_most(b, a)) return t.is(Op::min) ? b : a;
      return merge_constants(t.node.op, a, b);
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor:
    case Op::and_not: return simplify_bitwise(t.node.op, a, b);
    case Op::shl:
    case Op::shr:
    case Op::rotl:
    case Op::rotr: return simplify_shift(t, a, b);
    case Op::byte_swap: return t.size() == 1 ? Rewrite(a) : std::nullopt;
    case Op::add_sat:
      if (t.size() < 8 && ir::Range{a.range.low + b.range.low, a.range.high + b.range.high}.fits(t.lane()))
        return a + b;
      return b.has_bits(0) ? Rewrite(a) : std::nullopt;
    case Op::sub_sat:
      if (t.size() < 8 && ir::Range{a.range.low - b.range.high, a.range.high - b.range.low}.fits(t.lane()))
        return a - b;
      return b.has_bits(0) ? Rewrite(a) : std::nullopt;
    default: return std::nullopt;
  }
}

Rewrite simplify_float(const Term& t) {
  const Term a = t.a();
  const Term b = t.operand(std::min(1, t.node.arity() - 1));
  const bool fast = t.is_fast();
  switch (t.node.op) {
    case Op::add:
    case Op::sub: {
      const double neutral = t.is(Op::add) ? -0.0 : 0.0;
      if (has_value(b, neutral) || (has_value(b, -neutral) && (fast || is_never_negative_zero(a)))) return a;
      if (b.is(Op::neg)) return make(t.is(Op::add) ? Op::sub : Op::add, a, b.a());
      return t.is(Op::add) && a.is(Op::neg) ? Rewrite(b - a.a()) : std::nullopt;
    }
    case Op::mul:
      if (has_value(b, 1)) return a;
      if (has_value(b, -1)) return -a;
      if (a.is(Op::neg) && !b.node.varying && a.node.varying) return a.a() * -b;
      return fast && (has_value(b, 0.0) || has_value(b, -0.0)) ? Rewrite(t.like(0)) : std::nullopt;
    case Op::div: {
      if (!b.is(Op::constant)) return std::nullopt;
      int exponent = 0;
      const double divisor = ir::number_of(b.lane(), b.node.payload);
      const bool exact = std::abs(std::frexp(divisor, &exponent)) == 0.5;
      if (!std::isnormal(divisor) || std::abs(exponent) >= 120) return std::nullopt;
      if (exact || fast) return a * (1 / b);
      if (!t.target().has(Op::fma, t.lane()) || !t.node.varying || !is_from_integer(a) ||
          std::abs(exponent) > 40)
        return std::nullopt;
      // Markstein's correction of the product by its exact remainder rounds as the division does, given that
      // nothing overflows or underflows.
      const Expr guess = a * (1 / b);
      return fma(fma(guess, -b, a), 1 / b, guess);
    }
    case Op::neg: return a.is(Op::neg) ? Rewrite(a.a()) : std::nullopt;
    case Op::abs: return a.is(Op::neg) || a.is(Op::abs) ? Rewrite(abs(a.a())) : std::nullopt;
    case Op::min:
    case Op::max: {
      const Term& lower = t.is(Op::min) ? a : b;
      const Term& upper = t.is(Op::min) ? b : a;
      if (lower.range.low >= upper.range.high) return b;
      // Where the two meet either will do, unless they are zeros of different sign.
      const bool ordered =
          lower.range.high < upper.range.low || (lower.range.high == upper.range.low && upper.range.low != 0);
      return ordered && !a.range.nan && !b.range.nan ? Rewrite(a) : std::nullopt;
    }
    case Op::floor:
    case Op::ceil:
    case Op::round:
    case Op::trunc: return is_whole(a) ? Rewrite(a) : std::nullopt;
    case Op::reciprocal:
    case Op::rsqrt:
      if (fast && t.lane() == Lane::f32) return std::nullopt;
      return 1 / (t.is(Op::rsqrt) ? sqrt(a) : Expr(a));
    case Op::fma:
      if (has_value(b, 1)) return a + t.c();
      if (t.target().has(Op::fma, t.lane())) return std::nullopt;
      if (fast) return a * b + t.c();
      return t.lane() == Lane::f32 && !t.target().compiles(Op::fma, t.lane()) ? Rewrite(fma_in_doubles(t))
                                                                              : std::nullopt;
    case Op::to_int:
      return a.is(Op::round)   ? Rewrite(make(Op::round_int, a.a()))
             : a.is(Op::trunc) ? Rewrite(make(Op::to_int, a.a()))
                               : std::nullopt;
    default: return std::nullopt;
  }
}

/// Integers are left with eq and lt alone.
Rewrite simplify_comparison(const Term& t) {
  const Term a = t.a();
  const Term b = t.b();
  if (a.lane() == Lane::boolean) return t.is(Op::ne) ? a ^ b : ~(a ^ b);
  if (is_float(a.lane())) {
    if (a.range.nan || b.range.nan) return std::nullopt;
  } else if (t.is(Op::ne)) {
    return ~(a == b);
  } else if (t.is(Op::le)) {
    if (b.is(Op::constant) && !b.has_bits(ir::highest_bits(b.lane()))) return a < b + 1;
    if (a.is(Op::constant) && !a.has_bits(ir::highest_bits(a.lane()) + 1)) return a - 1 < b;
    return ~(b < a);
  }
  const auto known = [&](bool truth) { return t.like(truth ? 1 : 0); };
  if (a.same_as(b)) return known(t.is(Op::eq) || t.is(Op::le));
  if (a.range.high < b.range.low) return known(!t.is(Op::eq));
  if (a.range.low > b.range.high) return known(t.is(Op::ne));
  if (t.is(Op::lt) && a.range.low == b.range.high && std::abs(a.range.low) < 0x1p53) return known(false);
  return std::nullopt;
}

Rewrite simplify_select(const Term& t) {
  const Term mask = t.a();
  const Term then = t.b();
  const Term otherwise = t.c();
  if (mask.is(Op::constant)) return mask.has_bits(1) ? then : otherwise;
  if (then.same_as(otherwise)) return then;
  // select(m, a, select(m, b, c)) never yields b.
  if (otherwise.is(Op::select) && otherwise.a().same_as(mask)) return select(mask, then, otherwise.c());
  if (then.is(Op::select) && then.a().same_as(mask)) return select(mask, then.b(), otherwise);
  if (is_complement(mask)) return make(Op::select, mask.a(), otherwise, then);
  if (t.lane() == Lane::boolean) {
    if (then.has_bits(1)) return mask | otherwise;
    return otherwise.has_bits(1) ? ~mask | then : (mask & then) | (~mask & otherwise);
  }
  // Zeroing a narrow factor is less work than zeroing the product.
  if (is_integer(t.lane()) && otherwise.has_bits(0) && then.is(Op::mul) && mask.node.varying &&
      mask.node.mask_size() < t.size()) {
    const int narrower = then.a().node.magnitude_bits < then.b().node.magnitude_bits ? 0 : 1;
    for (const int i : {narrower, 1 - narrower}) {
      const Term factor = then.operand(i);
      if (factor.node.varying && factor.is_free_in(mask.node.mask_size()))
        return then.operand(1 - i) * select(mask, factor, 0);
    }
  }
  if (mask.is(Op::lt)) {
    const auto same = [](const Term& x, const Term& y) {
      return x.unwrapped().same_as(y.unwrapped()) || (x.integer() && x.integer() == y.integer());
    };
    if (same(mask.a(), then) && same(mask.b(), otherwise)) return min(then, otherwise);
    if (same(mask.b(), then) && same(mask.a(), otherwise)) return max(then, otherwise);
  }
  return std::nullopt;
}

}  // namespace loopsmith::optimizer
