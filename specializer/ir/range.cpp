#include "specializer/ir/range.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>

#include "specializer/ir/graph.hpp"

namespace loopsmith::ir {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double exact_integers = 0x1p53;

constexpr double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(1023 + exponent) << 52U);
}

Range hull(Range a, Range b) { return {std::min(a.low, b.low), std::max(a.high, b.high), a.nan || b.nan}; }
Range negated(Range a) { return {-a.high, -a.low, a.nan}; }
Range sum(Range a, Range b) { return {a.low + b.low, a.high + b.high, a.nan || b.nan}; }
Range least(Range a, Range b) { return {std::min(a.low, b.low), std::min(a.high, b.high)}; }
Range greatest(Range a, Range b) { return {std::max(a.low, b.low), std::max(a.high, b.high)}; }
Range magnitude(Range a) { return {std::max({a.low, -a.high, 0.0}), std::max(-a.low, a.high), a.nan}; }
double extent(Range a) { return magnitude(a).high; }

/// For an operation that is monotonic in each operand.
template <class Function>
Range corners(Range a, Range b, Function function) {
  const auto [low, high] = std::minmax(
      {function(a.low, b.low), function(a.low, b.high), function(a.high, b.low), function(a.high, b.high)});
  return {low, high, a.nan || b.nan};
}

Range product(Range a, Range b) { return corners(a, b, std::multiplies{}); }

/// A square is never negative.
Range product_of(const Node& node, Range a, Range b) {
  return node.operands[0] == node.operands[1] ? product(magnitude(a), magnitude(a)) : product(a, b);
}

/// std::floor without a call to the math library.
double floored(double value) {
  if (std::abs(value) >= exact_integers) return value;
  const auto whole = static_cast<double>(static_cast<std::int64_t>(value));
  return whole > value ? whole - 1 : whole;
}

/// floor(a / 2^shift).
Range scaled_down(Range a, int shift) {
  return {floored(a.low * power_of_two(-shift)), floored(a.high * power_of_two(-shift))};
}

/// Makes up for the rounding of large integers in doubles.
Range outwards(Range a) {
  if (std::abs(a.low) >= exact_integers) a.low -= std::abs(a.low) * 0x1p-50;
  if (std::abs(a.high) >= exact_integers) a.high += std::abs(a.high) * 0x1p-50;
  return a;
}

/// A mathematical result as a lane holds it.
Range wrapped_to(Lane lane, Range a) {
  a = outwards(a);
  if (a.fits(lane)) return {a.low, a.high};
  Range result = range_of(lane);
  if (size_of(lane) < 8 && extent(a) < exact_integers) {
    const double period = power_of_two(width_of(lane));
    const double offset = floored((a.low - result.low) / period) * period;
    if (a.high - offset <= result.high) result = {a.low - offset, a.high - offset};
  }
  result.wrapped = true;
  return result;
}

Range clamped_to(Lane lane, Range a) {
  const Range all = range_of(lane);
  a = outwards(a);
  return outwards({std::clamp(a.low, all.low, all.high), std::clamp(a.high, all.low, all.high)});
}

/// The smallest 2^n - 1 that is at least `high`.
double ones_covering(double high) { return high < 1 ? 0 : power_of_two(std::ilogb(high) + 1) - 1; }

Range bitwise(Op op, Lane lane, Range a, Range b) {
  const Range all = range_of(lane);
  if (op == Op::and_not) a = all;
  // Above the highest bit in which either differs from its sign, the result has only copies of its own.
  const double ones_below = ones_covering(std::max({a.high, b.high, -1 - a.low, -1 - b.low}));
  const Range signed_result =
      ones_below < 0x1p32 && ones_below < all.high ? Range{-1 - ones_below, ones_below} : all;
  if (op == Op::bit_and || op == Op::and_not) {
    if (a.low < 0 && b.low < 0) return signed_result;
    return {0, std::min(a.low < 0 ? infinity : a.high, b.low < 0 ? infinity : b.high)};
  }
  const double ones = is_signed(lane) ? -1 : all.high;
  if (op == Op::bit_xor && b.low == ones && b.high == ones && size_of(lane) < 8) {
    return {ones - a.high, ones - a.low};
  }
  if (a.low < 0 || b.low < 0) return signed_result;
  if (b.low == b.high && b.high < exact_integers && a.high < b.high) {
    // The bits of a constant that are above all those of the other operand stay as they are.
    const double reach = ones_covering(a.high);
    const double kept = floored(b.low / (reach + 1)) * (reach + 1);
    return {op == Op::bit_or ? b.low : kept, kept + reach};
  }
  return {op == Op::bit_or ? std::max(a.low, b.low) : 0, ones_covering(std::max(a.high, b.high))};
}

Range shifted_right(Lane lane, Range a, Range count) {
  const int width = width_of(lane);
  const int fewest = count.low < 0 ? 0 : static_cast<int>(std::min<double>(count.low, width));
  const int most = count.low < 0 ? width : static_cast<int>(std::min<double>(count.high, width));
  const Range result = hull(scaled_down(a, fewest), scaled_down(a, most));
  // The top of a 64-bit range is rounded up to a power of two, which the lane cannot hold.
  const int left = width - fewest - (is_signed(lane) ? 1 : 0);
  const double top = left <= 0 ? 0 : power_of_two(left) - 1;
  return {std::min(result.low, top), std::min(result.high, top)};
}

Range divided(Op op, Lane lane, Range a, Range b) {
  if (op == Op::rem) {
    const double most = b.low > 0 || b.high < 0 ? std::min(extent(a), extent(b) - 1) : extent(a);
    return {a.low < 0 ? -most : 0, a.high > 0 ? most : 0};
  }
  if (b.low > 0 && extent(a) < 0x1p40) {
    return corners(a, b, [](double x, double y) { return std::trunc(x / y); });
  }
  return wrapped_to(lane, b.low >= 0 ? hull(a, {}) : hull(hull(a, negated(a)), {}));
}

Range converted_to_integer(Lane lane, Range a) {
  const auto whole = [](double bound) { return std::trunc(std::clamp(bound, -0x1p65, 0x1p65)); };
  const Range result = clamped_to(lane, {whole(a.low), whole(a.high)});
  return a.nan ? hull(result, {}) : result;
}

Range integer_range(const Node& node, Lane from, Range a, Range b, Range c) {
  const Lane lane = node.type.lane;
  const int width = width_of(lane);
  const auto point = [](double value) { return Range{value, value}; };
  switch (node.op) {
    case Op::add: return wrapped_to(lane, sum(a, b));
    case Op::sub: return wrapped_to(lane, sum(a, negated(b)));
    case Op::mul: return wrapped_to(lane, product_of(node, a, b));
    case Op::neg: return wrapped_to(lane, negated(a));
    case Op::abs: return wrapped_to(lane, magnitude(a));
    case Op::div:
    case Op::rem: return divided(node.op, lane, a, b);
    case Op::min: return least(a, b);
    case Op::max: return greatest(a, b);
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor:
    case Op::and_not: return bitwise(node.op, lane, a, b);
    case Op::shr: return shifted_right(lane, a, b);
    case Op::countl_zero:
    case Op::popcount: return {0, static_cast<double>(width)};
    case Op::guard:
    case Op::select: return hull(b, c);
    case Op::add_sat: return clamped_to(lane, sum(a, b));
    case Op::sub_sat: return clamped_to(lane, sum(a, negated(b)));
    case Op::mul_norm: return {0, std::min(a.high, b.high)};
    case Op::mul_high: return clamped_to(lane, scaled_down(outwards(product(a, b)), width));
    case Op::mul_round:
      return wrapped_to(lane,
                        scaled_down(outwards(sum(product(a, b), point(power_of_two(width - 2)))), width - 1));
    case Op::average: return clamped_to(lane, scaled_down(outwards(sum(sum(a, b), point(1))), 1));
    case Op::abs_diff: return clamped_to(lane, magnitude(sum(a, negated(b))));
    case Op::join: return wrapped_to(lane, sum(a, product(b, point(power_of_two(width / 2)))));
    case Op::to_int: return a.within(-0x1p31, 0x1p31 - 1) ? converted_to_integer(lane, a) : range_of(lane);
    case Op::round_int:
      return a.within(-0x1p31, 0x1p31 - 1) ? Range{std::floor(a.low), std::ceil(a.high)} : range_of(lane);
    case Op::cast: return is_float(from) ? converted_to_integer(lane, a) : wrapped_to(lane, a);
    case Op::saturate: return clamped_to(lane, a);
    default: return range_of(lane);
  }
}

double least_normal(Lane lane) {
  return lane == Lane::f32 ? std::numeric_limits<float>::min() : std::numeric_limits<double>::min();
}

/// Includes zero if it includes a denormal, which the caller's mode may flush when it is written or read.
Range flushable(Lane lane, Range a) {
  if (a.low > 0 && a.low < least_normal(lane)) a.low = 0;
  if (a.high < 0 && a.high > -least_normal(lane)) a.high = 0;
  return a;
}

/// The numbers that may compare equal to one in `a`: where denormals are read as zero, all of them tie.
Range with_ties(Lane lane, Range a) {
  const double tiny = least_normal(lane);
  return {std::abs(a.low) < tiny ? -tiny : a.low, std::abs(a.high) < tiny ? tiny : a.high, a.nan};
}

/// Rounded outwards, so that it holds in every rounding mode and whether or not a product is fused.
Range rounded_to(Lane lane, Range a) {
  const auto towards = [lane](double value, double direction) {
    if (lane == Lane::f64)
      return value == 0 ? value + std::copysign(0x1p-1074, direction) : std::nextafter(value, direction);
    if (std::abs(value) > std::numeric_limits<float>::max())
      return (value > 0) == (direction > 0) ? direction : 0;
    const auto single = static_cast<float>(value);
    return single == value ? value
                           : static_cast<double>(std::nextafter(single, static_cast<float>(direction)));
  };
  return {towards(a.low, -infinity), towards(a.high, infinity), a.nan};
}

/// A sum that a double had to round is moved on by one more step.
Range float_sum(Range a, Range b) {
  const auto towards = [](double x, double y, double direction) {
    const double total = x + y;
    return total - x == y && total - y == x ? total : std::nextafter(total, direction);
  };
  return {towards(a.low, b.low, -infinity), towards(a.high, b.high, infinity), a.nan || b.nan};
}

/// With two units to spare: the corrected product that may replace a division has its bits only in the
/// default float mode.
Range quotient(Lane lane, Range a, Range b) {
  const double slack = lane == Lane::f32 ? 0x1p-22 : 0x1p-51;
  const Range exact = corners(a, b, std::divides{});
  return rounded_to(lane, {exact.low * (1 - std::copysign(slack, exact.low)),
                           exact.high * (1 + std::copysign(slack, exact.high)), exact.nan});
}

Range float_range(const Node& node, Lane from, Range a, Range b, Range c) {
  const Lane lane = node.type.lane;
  switch (node.op) {
    case Op::neg: return negated(a);
    case Op::abs: return magnitude(a);
    case Op::guard:
    case Op::select: return hull(b, c);
    // Both give their second operand on a tie, or if either is NaN.
    case Op::min:
      return {std::min(a.low, b.low), a.nan ? b.high : std::min(with_ties(lane, a).high, b.high), b.nan};
    case Op::max:
      return {a.nan ? b.low : std::max(with_ties(lane, a).low, b.low), std::max(a.high, b.high), b.nan};
    case Op::floor:
    case Op::ceil:
    case Op::round:
    case Op::trunc: return {std::floor(a.low), std::ceil(a.high), a.nan};
    case Op::cast:
      if (from == Lane::f16) return range_of(lane);
      return lane == Lane::f64 && size_of(from) < 8 ? Range{a.low, a.high, a.nan} : rounded_to(lane, a);
    default: break;
  }
  if (node.op == Op::mul && node.operands[0] == node.operands[1] && extent(a) > 0x1p500)
    return {0, infinity, a.nan};
  // Infinite operands can make a NaN.
  if (std::max({extent(a), extent(b), extent(c)}) > 0x1p500) return range_of(lane);
  switch (node.op) {
    case Op::add: return rounded_to(lane, float_sum(a, b));
    case Op::sub: return rounded_to(lane, float_sum(a, negated(b)));
    case Op::mul: return rounded_to(lane, product_of(node, a, b));
    case Op::fma: {
      const Range scaled = rounded_to(lane, product(a, b));
      return extent(scaled) < infinity ? rounded_to(lane, float_sum(scaled, c)) : range_of(lane);
    }
    case Op::div: return b.low > 0 || b.high < 0 ? quotient(lane, a, b) : range_of(lane);
    case Op::sqrt:
      return rounded_to(
          lane, {std::sqrt(std::max(a.low, 0.0)), std::sqrt(std::max(a.high, 0.0)), a.nan || a.low < 0});
    default: return range_of(lane);
  }
}

Range range_of_items(const Argument& array, Lane lane) {
  if (!array.is_packed()) return range_of(lane);
  const double count = power_of_two(array.bits);
  return is_signed(lane) ? Range{-count / 2, count / 2 - 1} : Range{0, count - 1};
}

/// The hull of `count` lanes that `bits_at` yields.
template <class Bits>
Range range_of_lanes(Lane lane, std::size_t count, Bits bits_at) {
  Range all{infinity, -infinity};
  for (std::size_t i = 0; i < count; ++i) {
    const double value = number_of(lane, bits_at(i));
    if (std::isnan(value)) return range_of(lane);
    all = hull(all, {value, value});
  }
  return is_float(lane) ? flushable(lane, all) : outwards(all);
}

/// What the condition of a select says of the two integers that it compares.
class Assumption {
 public:
  Assumption(const Graph& graph, const Node& less_than, bool holds) : graph_(&graph) {
    const auto [smaller, larger] = holds ? std::pair(0, 1) : std::pair(1, 0);
    refs_ = {less_than.operands[smaller], less_than.operands[larger]};
    const Range low = graph.range(refs_[0]);
    const Range high = graph.range(refs_[1]);
    const double gap = holds ? 1 : 0;
    ranges_ = {Range{low.low, std::min(low.high, outwards({0, high.high - gap}).high)},
               Range{std::max(high.low, outwards({low.low + gap, 0}).low), high.high}};
  }

  /// Of an integer, in the lanes where the assumption holds.
  [[nodiscard]] Range range_of(Ref ref, int depth = 0) const {
    constexpr int deepest = 4;
    const Node& node = (*graph_)[ref];
    const Range known = graph_->range(ref);
    const auto within_known = [&](const Range& other) {
      const Range both{std::max(known.low, other.low), std::min(known.high, other.high)};
      return both.low <= both.high ? both : Range{known.low, known.high};
    };
    if (ref == refs_[0] || ref == refs_[1]) return within_known(ranges_[ref == refs_[0] ? 0 : 1]);
    if (depth == deepest || !node.varying || !node.is_lanewise() || !is_integer(node.type.lane) ||
        !is_integer((*graph_)[node.operands[0]].type.lane) || ref < std::min(refs_[0], refs_[1]))
      return within_known(known);
    const auto in = [&](int i) { return i < node.arity() ? range_of(node.operands[i], depth + 1) : Range{}; };
    return within_known(integer_range(node, (*graph_)[node.operands[0]].type.lane, in(0), in(1), in(2)));
  }

 private:
  const Graph* graph_;
  std::array<Ref, 2> refs_{};
  std::array<Range, 2> ranges_;
};

}  // namespace

bool Range::fits(Lane lane) const {
  const Range all = range_of(lane);
  return low >= all.low && high < all.high + 1;
}

Range range_of(Lane lane) {
  if (lane == Lane::boolean) return {0, 1};
  if (!is_integer(lane)) return {-infinity, infinity, true};
  const double count = power_of_two(width_of(lane));
  return is_signed(lane) ? Range{-count / 2, count / 2 - 1} : Range{0, count - 1};
}

Range range_of(const Node& node, const Graph& graph) {
  const Lane lane = node.type.lane;
  const Program& program = graph.program();
  if (lane == Lane::f16) return range_of(lane);
  if (node.is_constant() || node.op == Op::lookup) {
    Node lanes = node;
    if (node.op == Op::lookup) lanes.op = Op::constants;
    const std::size_t count = node.op == Op::constant ? 1
                              : node.op == Op::lookup ? node.entries()
                                                      : node.type.channels;
    return range_of_lanes(lane, count,
                          [&](std::size_t i) { return program.constant_bits(lanes, static_cast<int>(i)); });
  }
  if (node.is_load()) return range_of_items(program.signature.arguments[node.argument], lane);
  if (node.op == Op::counter) return {0, std::max(graph.range(node.operands[0]).high - 1, 0.0)};
  if (node.arity() == 0 || node.is_recurrent()) return range_of(lane);

  Ranges in{};
  for (int i = 0; i < std::min(node.arity(), max_operands); ++i) in[i] = graph.range(node.operands[i]);
  return range_of(node, graph, in);
}

Range range_of(const Node& node, const Graph& graph, Ranges in) {
  const Lane lane = node.type.lane;
  const Program& program = graph.program();
  for (Range& each : in) each.wrapped = false;
  if (node.op == Op::swizzle || node.op == Op::combine || node.op == Op::concat) {
    for (int i = 1; i < node.arity(); ++i) in[0] = hull(in[0], in[i]);
    return in[0];
  }
  if (lane == Lane::boolean) return range_of(lane);
  const Lane from = program[node.operands[0]].type.lane;
  if (const Node& test = program[node.operands[0]]; node.op == Op::select && is_integer(lane) &&
                                                    test.op == Op::lt &&
                                                    is_integer(program[test.operands[0]].type.lane)) {
    for (const int arm : {1, 2}) in[arm] = Assumption(graph, test, arm == 1).range_of(node.operands[arm]);
  }
  if (is_integer(lane)) return integer_range(node, from, in[0], in[1], in[2]);
  if (!graph.capabilities().has_ieee_floats()) return range_of(lane);
  return flushable(lane, float_range(node, from, in[0], in[1], in[2]));
}

}  // namespace loopsmith::ir
