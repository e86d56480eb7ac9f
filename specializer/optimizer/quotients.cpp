// Float division by a constant, with the bits that the divider would give and without waiting for it. A
// product with the reciprocal is corrected by its exact remainder, after Markstein; or, for a divisor of few
// digits, by a product with what the reciprocal lacks. Brisebarre, Muller and Raina prove that these round
// correctly where nothing overflows or underflows; the rest is seen to here.
#include <cmath>
#include <limits>
#include <optional>

#include "specializer/optimizer/grains.hpp"
#include "specializer/optimizer/reductions.hpp"
#include "specializer/optimizer/rules.hpp"
#include "specializer/optimizer/speculation.hpp"

namespace loopsmith::optimizer {
namespace {

constexpr int widest_exponent = 40;  // Of a divisor.

bool is_moderate_constant(const Term& t) {
  const double most = std::ldexp(1.0, widest_exponent);
  return (t.is(Op::constant) || t.is(Op::constants)) &&
         (t.range.within(1 / most, most) || t.range.within(-most, -1 / most));
}

double largest(Lane lane) {
  return lane == Lane::f32 ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
}

/// Below 2 to this power, a dividend may make a step underflow.
int tiny_exponent(Lane lane) { return limits_of(lane).finest + 2 * limits_of(lane).digits + widest_exponent; }

bool is_never_tiny(Grains& grains, const Term& dividend) {
  return grains.of(dividend) > tiny_exponent(dividend.lane());
}

/// Zero is not tiny: 1 less than its bits has a magnitude of all ones.
Expr is_tiny(const Term& x) {
  const Term bits = bit_cast(x.node.type.with(integer_lane(x.size(), true)), x);
  return ((bits - 1) & ir::highest_bits(bits.lane())) <
         ir::float_bits(x.lane(), std::ldexp(1.0, tiny_exponent(x.lane())));
}

/// With k digits in the divisor and n in the float, no quotient is nearer to a tie than 2^-(n + k + 1) of
/// itself. The two products are within 2^-(2n - 3).
bool has_short_divisor(const Term& t, Grains& grains) {
  if (!t.is_by_constant(Op::div) || !t.target().has(Op::fma, t.lane()) || !is_moderate_constant(t.b()))
    return false;
  const int digits = std::ilogb(t.b().extent()) + 1 - grains.of(t.b());
  return digits > 1 && digits <= limits_of(t.lane()).digits - 4;
}

/// a * high + a * low, where the two add up to 1 / b. `high` is rounded towards zero, which gives both the
/// same sign and so keeps zeros and infinities right.
Expr by_two_products(const Term& a, const Term& b) {
  const auto lacking = [&](Expr reciprocal) { return fma(-b, reciprocal, 1); };
  const Expr nearest = 1 / b;
  const Expr bits = bit_cast(b.node.type.with(integer_lane(b.size(), false)), nearest);
  const Expr high = select(lacking(nearest) < 0, bit_cast(b.node.type, bits - 1), nearest);
  return fma(a, high, a * (lacking(high) / b));
}

class Quotients {
 public:
  explicit Quotients(Uses uses) : uses_(uses) {}

  Rewrite operator()(const Site& site) {
    const Term& t = site.now;
    if (!t.is(Op::div) || !t.varies() || !t.target().has(Op::fma, t.lane())) return {};
    if (is_absorbed(t.graph().program(), site.original)) return {};
    const Term a = t.a();
    const Term b = t.b();
    if (takes_two_products(t, grains_)) return gains(t, 2, 0) ? Rewrite(by_two_products(a, b)) : std::nullopt;
    if (!is_moderate_constant(b)) return {};
    if (!survives_underflow(a, b)) {
      constexpr int steps_of_test = 3;
      const bool speculates = has_short_divisor(t, grains_) && can_speculate(t) && gains(t, 2, steps_of_test);
      return speculates ? Rewrite(speculated(by_two_products(a, b), is_tiny(a), t)) : std::nullopt;
    }
    const double most = largest(t.lane());
    const bool may_overflow = t.extent() > most / 2;
    if (!gains(t, 3, may_overflow ? 2 * t.target().cost(Op::max, t.lane()) : 0)) return {};
    // From a finite guess, the correction overflows exactly where the quotient does.
    const Expr product = a * (1 / b);
    const Expr guess = may_overflow ? clamp(product, -most, most) : product;
    // Zeros that cancel give +0, which needs a negative factor if the guess is to keep its sign.
    const bool keeps_minus_zero = b.range.low > 0 && !is_never_minus_zero(a);
    return keeps_minus_zero ? fma(fma(guess, b, -a), -1 / b, guess) : fma(fma(guess, -b, a), 1 / b, guess);
  }

 private:
  /// With a whole divisor the remainder is exact among denormals too, and with an odd one no quotient lies
  /// halfway between two of them.
  bool survives_underflow(const Term& a, const Term& b) {
    return is_never_tiny(grains_, a) || (b.is(Op::constant) && grains_.of(b) == 0 && b.extent() < 0x1p20);
  }

  /// The steps pay only while the loop would wait for the divider. That takes up to twice as long as its cost
  /// says, depending on the processor: the plain steps lose little if it does not, but repairs would.
  bool gains(const Term& quotient, int steps, int repairs) {
    if (!load_) load_ = load_of(quotient.graph(), uses_);
    const int added = (steps + repairs) * quotient.size() * quotient.channel_count();
    if (load_->others + added >= (repairs > 0 ? 1 : 2) * load_->divider) return false;
    load_->divider -= cost_of(quotient) * quotient.channel_count();
    load_->others += added;
    return true;
  }

  Uses uses_;
  Grains grains_;
  std::optional<Load> load_;
};

}  // namespace

bool takes_two_products(const Term& t, Grains& grains) {
  return has_short_divisor(t, grains) && is_never_tiny(grains, t.a());
}

Load load_of(ir::Graph& graph, Uses uses) {
  Load load;
  for (ir::Ref ref = 0; ref < uses.size(); ++ref) {
    const ir::Node& node = graph[ref];
    if (uses[ref] > 0 && node.varying && node.is_lanewise())
      (divides(node) ? load.divider : load.others) += cost_of({graph, ref}) * node.type.channels;
  }
  return load;
}

Rewriter correct_quotients(ir::Graph&, Uses uses) { return Quotients(uses); }

}  // namespace loopsmith::optimizer
