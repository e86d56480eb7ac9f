// Precision::fast may fuse, regroup and use 3DNow!, so its floats cannot in general be compared. Arithmetic
// on small whole numbers is exact in any order, and that puts those rewrites within the fuzzer's reach.
#include <algorithm>
#include <cmath>

#include "tests/fuzz/sketch.hpp"
#include "tests/support/values.hpp"

namespace loopsmith::fuzz {
namespace {

constexpr double largest_whole = 0x1p22;

/// A bound on a float statement's values if they are whole numbers, given those of the earlier ones.
double bound_of(const Sketch& sketch, const Statement& s, const std::vector<double>& bounds) {
  const auto of = [&](std::size_t i) { return bounds[s.operands.at(i)]; };
  const auto is = [&](auto... words) { return ((s.word == words) || ...); };
  if (is("const") && s.numbers.size() == 1) {
    const double number = ir::number_of(s.type.lane, s.numbers[0]);
    return number == std::trunc(number) ? std::max(std::abs(number), 1.0) : HUGE_VAL;
  }
  if (is("cast") && sketch.statements[s.operands[0]].type.lane <= Lane::i8) return 255;
  if (is("add", "sub")) return of(0) + of(1);
  if (is("mul")) return of(0) * of(1);
  if (is("fma")) return of(0) * of(1) + of(2);
  if (is("min", "max")) return std::max(of(0), of(1));
  if (is("select")) return std::max(of(1), of(2));
  return is("neg", "abs", "floor", "ceil", "round", "trunc", "swizzle") ? of(0) : HUGE_VAL;
}

}  // namespace

bool is_exact_under_fast(const Sketch& sketch) {
  std::vector<double> bounds;
  for (const Statement& s : sketch.statements) {
    // A bit_cast would show the sign of a zero.
    const bool reveals = s.word == "bit_cast" && bounds[s.operands[0]] > 0;
    if (s.word == "mul_norm" || s.type.lane == Lane::f16 || reveals) return false;
    bounds.push_back(is_float(s.type.lane) ? bound_of(sketch, s, bounds) : 0);
    if (bounds.back() > largest_whole) return false;
  }
  return true;
}

Sketch generate_whole(std::uint64_t seed) {
  test::Random random(seed);
  Sketch sketch{.seed = seed, .statements = {}};
  const Type type{random.percent(80) ? Lane::f32 : Lane::f64, random.one_of({1, 1, 1, 2, 3, 4})};
  const auto emit = [&](Statement statement) {
    sketch.statements.push_back(std::move(statement));
    return static_cast<int>(sketch.statements.size() - 1);
  };
  const auto input = [&] {
    const Type bytes = type.with(random.one_of({Lane::u8, Lane::i8}));
    return emit({type, "cast", {emit({bytes, random.percent(20) ? "uniform" : "in"})}});
  };
  const auto weight = [&] {
    const std::uint64_t bits = ir::float_bits(type.lane, random.one_of({0, 1, -1, 2, 3, 3, -3, 5, 5}));
    return emit({type, "const", {}, {static_cast<std::int64_t>(bits)}});
  };

  std::vector<int> values{input(), input(), input()};
  const auto product = [&] {
    const int other = random.percent(80) ? weight() : values[random.below(3)];
    return emit({type, "mul", {values[random.below(3)], other}});
  };
  for (int steps = random.between(1, 14); steps > 0; --steps) {
    const int last = values.back();
    const int kind = random.below(20);
    Statement next{
        type, random.one_of({"add", "add", "sub"}), {last, kind < 12 ? product() : random.one_of(values)}};
    if (random.percent(30)) std::swap(next.operands[0], next.operands[1]);
    if (kind == 14) next.word = random.one_of({"min", "max"});
    if (kind == 15)
      next = {type, random.one_of({"neg", "neg", "abs", "floor", "ceil", "round", "trunc"}), {last}};
    if (kind == 16) next = {type, "mul", {last, weight()}};
    if (kind == 17) next = {type, "fma", {values[random.below(3)], weight(), last}};
    if (kind >= 18) {
      const int mask =
          emit({type.with(Lane::boolean), random.one_of({"eq", "ne", "lt", "le"}), next.operands});
      next = {type, "select", {mask, last, random.one_of(values)}};
    }
    values.push_back(emit(next));
  }
  for (const int value : {values.back(), random.one_of(values)}) {
    const Type whole = type.with(random.one_of({Lane::i32, Lane::i32, Lane::i16, Lane::u8}));
    emit({whole, "out", {emit({whole, "cast", {value}})}});
  }
  return sketch;
}

}  // namespace loopsmith::fuzz
