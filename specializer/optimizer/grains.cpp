#include "specializer/optimizer/grains.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

namespace loopsmith::optimizer {
namespace {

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

/// Numbers that keep away from zero have no low digits.
int grain_of_size(const Term& t) {
  const FloatLimits limits = limits_of(t.lane());
  const double least = std::max(t.range.low, -t.range.high);
  return least > 0 && least < HUGE_VAL ? std::ilogb(least) + 1 - limits.digits : limits.finest;
}

int grain_of(const Term& t, std::span<const int> grains) {
  const FloatLimits limits = limits_of(t.lane());
  const auto of = [&](int operand) { return grains[t.node.operands[operand]]; };
  const auto from_operands = [&] {
    if (t.is_from_integer()) return 0;
    switch (t.node.op) {
      case Op::constant:
      case Op::constants: return grain_of_constant(t);
      case Op::cast:
      case Op::neg:
      case Op::abs:
      case Op::swizzle: return of(0);
      // Either both terms are at least half of the larger one's least size, or the sum is.
      case Op::add:
      case Op::sub:
        return std::max({std::min(of(0), of(1)), grain_of_size(t.a()) - 1, grain_of_size(t.b()) - 1});
      case Op::min:
      case Op::max: return std::min(of(0), of(1));
      case Op::guard:
      case Op::select: return std::min(of(1), of(2));
      case Op::mul: return of(0) + of(1);
      case Op::fma: return std::min(of(0) + of(1), of(2));
      default: return t.rounds() ? 0 : limits.finest;
    }
  };
  return std::clamp(std::max(from_operands(), grain_of_size(t)), limits.finest, limits.coarsest);
}

}  // namespace

int Grains::of(const Term& t) {
  constexpr int finest_half = -24;
  for (auto ref = static_cast<ir::Ref>(known_.size()); ref <= t.ref(); ++ref) {
    const Term next(t.graph(), ref);
    known_.push_back(lanes::contains(lanes::floats, next.lane()) ? grain_of(next, known_) : finest_half);
  }
  return known_[t.ref()];
}

}  // namespace loopsmith::optimizer
