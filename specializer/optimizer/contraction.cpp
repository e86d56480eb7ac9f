// Fuses a float product with the sum after it: any under `fast`, and otherwise one that is exact.
#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "specializer/optimizer/reductions.hpp"
#include "specializer/optimizer/rules.hpp"

namespace loopsmith::optimizer {
namespace {

struct Limits {
  int digits;
  int finest;    // The exponent of the smallest denormal,
  int coarsest;  // and of the largest power of two.
};

constexpr Limits limits_of(Lane lane) {
  return lane == Lane::f32 ? Limits{24, -149, 127} : Limits{53, -1074, 1023};
}

int grain_of_constant(const Term& t) {
  int grain = limits_of(t.lane()).coarsest;
  for (int c = 0; c < t.channel_count(); ++c) {
    const double value = ir::number_of(t.lane(), t.graph().program().constant_bits(t.node, c));
    if (value == 0 || !std::isfinite(value)) continue;
    int exponent = 0;
    const auto digits = static_cast<std::uint64_t>(std::abs(std::frexp(value, &exponent)) * 0x1p53);
    grain = std::min(grain, exponent - 53 + std::countr_zero(digits));
  }
  return grain;
}

/// The grain of a float is an exponent such that all its finite values are multiples of 2 to that power.
/// Rounding such a multiple gives another.
int grain_of(const Term& t, std::span<const int> grains) {
  const Limits limits = limits_of(t.lane());
  const auto of = [&](int operand) { return grains[t.node.operands[operand]]; };
  const auto from_operands = [&] {
    switch (t.node.op) {
      case Op::constant:
      case Op::constants: return grain_of_constant(t);
      case Op::cast: return is_integer(t.a().lane()) ? 0 : limits.finest;
      case Op::neg:
      case Op::abs:
      case Op::swizzle: return of(0);
      case Op::add:
      case Op::sub:
      case Op::min:
      case Op::max: return std::min(of(0), of(1));
      case Op::guard:
      case Op::select: return std::min(of(1), of(2));
      case Op::mul: return of(0) + of(1);
      case Op::fma: return std::min(of(0) + of(1), of(2));
      default: return t.rounds() ? 0 : limits.finest;
    }
  };
  const double least = std::max(t.range.low, -t.range.high);
  const int from_size = least > 0 && least < HUGE_VAL ? std::ilogb(least) + 1 - limits.digits : limits.finest;
  return std::clamp(std::max(from_operands(), from_size), limits.finest, limits.coarsest);
}

/// `grains` holds those of the first nodes, and grows as far as needed.
bool is_exact(const Term& product, std::vector<int>& grains) {
  const Limits limits = limits_of(product.lane());
  if (product.extent() >= std::ldexp(1.0, limits.coarsest)) return false;
  for (auto ref = static_cast<ir::Ref>(grains.size()); ref < product.ref(); ++ref) {
    const Term t(product.graph(), ref);
    grains.push_back(lanes::contains(lanes::floats, t.lane()) ? grain_of(t, grains) : 0);
  }
  const Term factor = product.b();
  const int grain = grains[product.a().ref()] + grains[factor.ref()];
  const bool only_scales = factor.extent() <= std::ldexp(1.0, grains[factor.ref()]);
  return grain >= limits.finest && (only_scales || product.extent() < std::ldexp(1.0, grain + limits.digits));
}

Rewrite contract(const Term& sum, std::vector<int>& grains) {
  if (!is_float(sum.lane()) || (!sum.is(Op::add) && !sum.is(Op::sub)) ||
      !sum.target().has(Op::fma, sum.lane()))
    return {};
  const auto fuses = [&](const Term& operand) {
    return operand.is(Op::mul) && operand.varies() == sum.varies() &&
           (sum.is_fast() || is_product_of_floats(sum.graph().program(), operand.node) ||
            is_exact(operand, grains));
  };
  const Term a = sum.a();
  const Term b = sum.b();
  // In p - floor(p), both must see the same rounded product p, or the fraction may leave 0 to 1.
  if (b.rounds() && b.a().same_as(a)) return {};
  // The later product first: in a long sum, the earlier operand is the chain so far.
  if (fuses(b)) return fma(b.a(), sum.is(Op::sub) ? -b.b() : Expr(b.b()), a);
  if (fuses(a)) return fma(a.a(), a.b(), sum.is(Op::sub) ? -b : Expr(b));
  return {};
}

}  // namespace

Rewriter contract_products(ir::Graph&, Uses) {
  return [grains = std::vector<int>()](const Site& site) mutable { return contract(site.now, grains); };
}

}  // namespace loopsmith::optimizer
