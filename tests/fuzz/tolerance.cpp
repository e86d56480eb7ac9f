#include "tests/fuzz/tolerance.hpp"

#include <algorithm>
#include <map>

namespace loopsmith::fuzz {
namespace {

bool is_one_of(const Statement& s, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, s.word) != words.end();
}

/// Of one statement on exact operands.
Tolerance own_tolerance(const Statement& s, bool ieee_floats) {
  if (s.word == "mul_norm") return s.type.lane == Lane::u8 ? 1 : 0;
  if (!is_float(s.type.lane)) return 0;
  if (!ieee_floats) return unbounded;
  // Each side's own rounding, and that of the divisor's reciprocal.
  if (s.word == "div") return 2;
  // A relative 2^-11.
  if (is_one_of(s, {"reciprocal", "rsqrt"})) return s.type.lane == Lane::f32 ? 1U << 13U : 0;
  if (is_one_of(s, {"fmod", "copysign", "sign"})) return 0;
  const auto* row = std::ranges::find(operations, s.word, &OpInfo::name);
  const bool is_function = row != operations.end() && row->kind == OpInfo::Kind::composite;
  return is_function || is_one_of(s, {"add", "sub", "mul", "fma"}) ? unbounded : 0;
}

}  // namespace

std::vector<Tolerance> tolerances_under_fast(const Sketch& sketch, bool ieee_floats) {
  std::vector<Tolerance> values;
  std::vector<Tolerance> arguments;
  std::map<int, std::size_t> argument_of;
  for (const Statement& s : sketch.statements) {
    Tolerance inherited = 0;
    for (const int operand : s.operands) inherited = std::max(inherited, values[operand]);
    const bool only_moves = is_one_of(s, {"swizzle", "combine", "out", "update"});
    const Tolerance tolerance = only_moves       ? inherited
                                : inherited == 0 ? own_tolerance(s, ieee_floats)
                                                 : unbounded;
    if (s.word == "update") {
      arguments[argument_of.at(s.operands[0])] = tolerance;
    } else if (s.is_effect() || is_one_of(s, {"in", "in_out", "uniform", "table"})) {
      argument_of[static_cast<int>(values.size())] = arguments.size();
      arguments.push_back(s.is_effect() ? tolerance : 0);
    }
    values.push_back(tolerance);
  }
  if (is_exact_under_fast(sketch)) std::ranges::fill(arguments, 0);
  return arguments;
}

}  // namespace loopsmith::fuzz
