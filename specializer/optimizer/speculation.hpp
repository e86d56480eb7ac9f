// A quick form of an operation that is wrong for rare inputs. The exact form waits behind a guard for those.
#pragma once

#include <algorithm>
#include <array>

#include "specializer/optimizer/term.hpp"

namespace loopsmith::optimizer {

[[nodiscard]] inline bool can_guard(const Term& x) {
  return x.varies() && x.node.scope == 0 && x.target().register_bytes() >= 16;
}

/// Of the finished graph. With a state, a guard would cost the loop its tail.
[[nodiscard]] inline bool can_speculate(const Term& t) {
  const auto carries = [](const ir::Effect& effect) { return effect.kind == ir::Effect::Kind::carry; };
  return can_guard(t) && std::ranges::none_of(t.graph().program().effects, carries);
}

/// `quick`, unless it `fails` in some lane. `exact` is right in all of them.
[[nodiscard]] inline Expr speculated(Expr quick, Expr fails, Expr exact) {
  const Term guard({.op = Op::guard, .payload = ir::Node::speculation}, {});
  return guard.with(quick.type(), std::array{fails, exact, quick});
}

}  // namespace loopsmith::optimizer
