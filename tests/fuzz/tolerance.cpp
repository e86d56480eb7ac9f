#include "tests/fuzz/tolerance.hpp"

#include <algorithm>

namespace loopsmith::fuzz {
namespace {

/// Of one statement on exact operands.
Tolerance own_tolerance(const Statement& s, bool ieee_floats) {
  if (s.word == "mul_norm") return s.type.lane == Lane::u8 ? 1 : 0;
  if (!is_float(s.type.lane)) return 0;
  if (!ieee_floats) return unbounded;
  // Each side's own rounding, and that of the divisor's reciprocal.
  if (s.word == "div") return 2;
  // A relative 2^-11.
  if (s.is({"reciprocal", "rsqrt"})) return s.type.lane == Lane::f32 ? 1U << 13U : 0;
  if (s.is({"fmod", "copysign", "sign"})) return 0;
  const auto* row = std::ranges::find(operations, s.word, &OpInfo::name);
  const bool is_function = row != operations.end() && row->kind == OpInfo::Kind::composite;
  return is_function || s.is({"add", "sub", "mul", "fma", "sum_channels"}) ? unbounded : 0;
}

/// One pass over the statements. `fed` is what each state, accumulator and updated array is given.
void propagate(const Sketch& sketch, bool ieee_floats, std::vector<Tolerance>& values,
               std::vector<Tolerance>& fed) {
  for (std::size_t i = 0; const Statement& s : sketch.statements) {
    Tolerance inherited = 0;
    for (const int operand : s.operands) inherited = std::max(inherited, values[operand]);
    const bool feeds_back =
        s.is({"state", "carried", "carry"}) ? fed[i] != 0 : s.is({"at", "near"}) && fed[s.operands[0]] != 0;
    if (s.word == "update") inherited = values[s.operands[1]];
    const bool only_moves = s.is({"swizzle", "combine", "out", "update"});
    values[i] = only_moves                      ? inherited
                : inherited == 0 && !feeds_back ? own_tolerance(s, ieee_floats)
                                                : unbounded;
    if (s.is({"update", "after"})) fed[s.operands[0]] = values[i];
    ++i;
  }
}

}  // namespace

std::vector<Tolerance> tolerances_under_fast(const Sketch& sketch, bool ieee_floats) {
  std::vector<Tolerance> values(sketch.statements.size());
  std::vector<Tolerance> fed(values.size());
  for (std::vector<Tolerance> before; before != fed;) {
    before = fed;
    propagate(sketch, ieee_floats, values, fed);
  }
  std::vector<Tolerance> arguments;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Statement& s = sketch.statements[i];
    if (s.is_argument()) arguments.push_back(s.is_effect() ? values[i] : fed[i]);
  }
  if (is_exact_under_fast(sketch)) std::ranges::fill(arguments, 0);
  return arguments;
}

}  // namespace loopsmith::fuzz
