// Fuses a float product with the sum after it: any under `fast`, and otherwise one that is exact.
#include <cmath>

#include "specializer/optimizer/grains.hpp"
#include "specializer/optimizer/reductions.hpp"
#include "specializer/optimizer/rules.hpp"

namespace loopsmith::optimizer {
namespace {

bool is_exact(const Term& product, Grains& grains) {
  const FloatLimits limits = limits_of(product.lane());
  if (product.extent() >= std::ldexp(1.0, limits.coarsest)) return false;
  const Term factor = product.b();
  const int grain = grains.of(product.a()) + grains.of(factor);
  const bool only_scales = factor.extent() <= std::ldexp(1.0, grains.of(factor));
  return grain >= limits.finest && (only_scales || product.extent() < std::ldexp(1.0, grain + limits.digits));
}

/// Factor `which` of some consecutive channels of a product, as a dot product takes them.
Rewrite factor_of_slice(const Term& slice, int which) {
  if (slice.is(Op::concat)) {
    const Rewrite low = factor_of_slice(slice.a(), which);
    const Rewrite high = low ? factor_of_slice(slice.b(), which) : std::nullopt;
    return high ? Rewrite(slice.with(slice.node.type, std::array{*low, *high})) : std::nullopt;
  }
  if (!slice.is(Op::swizzle) || !slice.a().is(Op::mul)) return {};
  for (int c = 1; c < slice.channel_count(); ++c) {
    if (slice.node.source_channel(c) != slice.node.source_channel(0) + c) return {};
  }
  return slice.with(slice.node.type, slice.a().operand(which));
}

Rewrite contract(const Term& sum, Grains& grains) {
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
  // The rest of the product is then never computed, provided that it has registers of its own.
  if (sum.is_fast() && sum.is(Op::add) && sum.node.type.size() % sum.target().register_bytes() == 0) {
    if (const Rewrite first = factor_of_slice(b, 0)) return fma(*first, *factor_of_slice(b, 1), a);
  }
  return {};
}

}  // namespace

Rewriter contract_products(ir::Graph&, Uses) {
  return [grains = Grains()](const Site& site) mutable { return contract(site.now, grains); };
}

}  // namespace loopsmith::optimizer
