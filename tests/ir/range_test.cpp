// Intervals decide that a table index needs no clamp. Here every node of random graphs is evaluated in every
// floating-point mode, and must lie in its interval.
#include "specializer/ir/range.hpp"

#include <cmath>
#include <cstring>
#include <sstream>
#include <vector>

#include <loopsmith/loopsmith.hpp>

#include "specializer/ir/evaluate.hpp"
#include "specializer/targets/describe.hpp"
#include "tests/environment/modes.hpp"
#include "tests/support/tiers.hpp"
#include "tests/support/values.hpp"

namespace loopsmith::ir {
namespace {

using test::Random;
using Column = std::vector<std::byte>;

constexpr std::size_t elements = 48;

/// Adds random operations on clamped inputs to the current graph.
class Grower {
 public:
  explicit Grower(Random& random) : random_(&random) {}

  void grow() {
    Expr value = bounded(random_->percent(50) ? random_->one_of({Lane::f32, Lane::f64}) : some_number());
    for (int steps = random_->between(1, 5); steps > 0; --steps) {
      const Lane to = some_number();
      value = random_->percent(75)                     ? operation_on(value)
              : is_integer(to) && random_->percent(40) ? saturate(to, value)
                                                       : cast(to, value);
    }
  }

 private:
  Lane some_number() {
    using enum Lane;
    return random_->one_of({u8, i8, u16, i16, u32, i32, u64, i64, f32, f64});
  }

  Expr number(Lane lane) {
    std::uint64_t bits = test::random_lane(*random_, lane);
    if (is_float(lane) && random_->percent(40)) {
      // Near the denormals, or with a product or quotient that is.
      const int least = lane == Lane::f32 ? -126 : -1022;
      const double fraction = random_->real(-2, 2);
      const int exponent = random_->one_of({least, least / 2, -least / 2, -126});
      bits = float_bits(lane, std::ldexp(fraction, exponent + random_->between(-12, 4)));
    }
    Graph& graph = Graph::current();
    return graph.expr(graph.constant(lane, std::array{bits}));
  }

  Expr bounded(Lane lane) {
    const Expr in = builder_.in(lane);
    const Expr a = number(lane);
    const Expr b = number(lane);
    const Expr low = min(a, b);
    const Expr high = max(a, b);
    // In this order NaN passes through.
    return random_->percent(20) ? min(high, max(low, in)) : clamp(in, low, high);
  }

  Expr operation_on(Expr value) {
    const Lane lane = value.type().lane;
    Op op = Op::constant;
    while (info(op).kind != OpInfo::Kind::lanewise || !lanes::contains(info(op).accepts, lane) ||
           op == Op::select)
      op = static_cast<Op>(random_->below(static_cast<std::size_t>(Op::to_int)));
    std::vector<Operand> operands{value};
    while (std::ssize(operands) < info(op).arity)
      operands.emplace_back(random_->percent(15)   ? value
                            : random_->percent(35) ? number(lane)
                                                   : bounded(lane));
    if (random_->percent(50)) std::swap(operands.front(), operands.back());
    const Expr result = operate(op, operands);
    return result.type().lane == Lane::boolean ? select(result, value, number(lane)) : result;
  }

  Random* random_;
  Builder builder_{detail::current_kernel};
};

/// The values of the nodes that have no operands. Random inputs are mostly clamped to one of their bounds.
std::vector<Column> leaves_of(const Program& program, Random& random) {
  std::vector<Column> columns;
  for (const Node& node : program.nodes) {
    Column& column = columns.emplace_back(elements * node.type.size());
    const std::size_t size = size_of(node.type.lane);
    if (node.op == Op::load) test::fill_random(random, node.type.lane, column);
    for (std::size_t i = 0; node.is_constant() && i < elements * node.type.channels; ++i) {
      const std::uint64_t bits = program.constant_bits(node, static_cast<int>(i % node.type.channels));
      std::memcpy(&column[i * size], &bits, size);
    }
  }
  return columns;
}

void evaluate(const Program& program, const test::FloatMode& mode, std::vector<Column>& columns) {
  const test::ScopedMode scope(mode);
  for (Ref ref = 0; ref < columns.size(); ++ref) {
    const Node& node = program[ref];
    if (node.arity() == 0) continue;
    std::array<const void*, ir::max_operands> operands{};
    for (int i = 0; i < node.arity(); ++i) operands[i] = columns[node.operands[i]].data();
    evaluator_of(node, program)(node, columns[ref].data(), operands.data(), elements);
  }
}

bool contains(const Range& range, Lane lane, std::uint64_t bits) {
  if (is_float(lane)) {
    const double value = number_of(lane, bits);
    return std::isnan(value) ? range.nan : value >= range.low && value <= range.high;
  }
  // Where long double has 64 digits, this is exact for every integer.
  const auto value =
      is_signed(lane) ? static_cast<long double>(sign_extended(lane, bits)) : static_cast<long double>(bits);
  return value >= range.low && value <= range.high;
}

/// The first value that lies outside its interval; empty if there is none.
std::string escape_from(const Graph& graph, const std::vector<Column>& columns) {
  for (Ref ref = 0; ref < columns.size(); ++ref) {
    const Node& node = graph[ref];
    for (std::size_t i = 0;
         node.op != Op::load && i < (node.is_constant() ? 1 : elements) * node.type.channels; ++i) {
      const std::uint64_t bits = test::lane_at(node.type.lane, columns[ref], i);
      if (contains(graph.range(ref), node.type.lane, bits)) continue;
      std::ostringstream text;
      text << std::hexfloat << info(node.op).name << ' ' << name_of(node.type) << " gives "
           << test::text_of(node.type.lane, bits) << " outside";
      const auto show = [&](Ref each) {
        text << " [" << graph.range(each).low << ", " << graph.range(each).high << ']';
      };
      show(ref);
      text << " from";
      for (const Ref operand : node.inputs()) show(operand);
      return text.str();
    }
  }
  return {};
}

/// With `rewrites`, the optimizer also passes intervals on to the forms that it makes.
void expect_intervals_hold(const Target& target, bool rewrites, std::uint64_t first_seed,
                           std::uint64_t count) {
  for (std::uint64_t seed = first_seed;
       seed < first_seed + test::from_environment("LOOPSMITH_RANGE_GRAPHS", count); ++seed) {
    Pipeline pipeline = targets::pipeline(target);
    if (!rewrites) pipeline.simplify = [](const Node&, const Range&) { return Expr(); };
    const Graph graph("ranges", target, Shape::line, Convention::packed, std::move(pipeline));
    Random random(seed);
    Grower(random).grow();
    std::vector<Column> columns = leaves_of(graph.program(), random);
    for (const test::FloatMode& mode : test::calling_modes()) {
      evaluate(graph.program(), mode, columns);
      ASSERT_EQ(escape_from(graph, columns), "") << "seed " << seed << " under " << mode;
    }
  }
}

TEST(Intervals, HoldForEveryOperationInEveryMode) { expect_intervals_hold(Target{}, false, 1, 8000); }

TEST(Intervals, HoldForWhatTheOptimizerMakesOnEveryTier) {
  std::uint64_t seed = 0;
  for (const test::Tier& tier : test::available_tiers()) {
    for (const Precision precision : {Precision::exact, Precision::fast}) {
      SCOPED_TRACE(tier.name);
      expect_intervals_hold(resolve(tier.with(precision)), true, seed += 1'000'000, 300);
    }
  }
}

TEST(Intervals, AreTightEnoughToDropAClamp) {
  const Graph graph("tight", Target{}, Shape::line, Convention::packed, targets::pipeline(Target{}));
  Builder builder(detail::current_kernel);
  const Expr index = cast(Lane::i32, clamp(builder.in(Lane::f32), 0, 1) * 255 + 0.5);
  EXPECT_EQ(graph.range(graph.ref_of(index)).low, 0);
  EXPECT_EQ(graph.range(graph.ref_of(index)).high, 255);
}

}  // namespace
}  // namespace loopsmith::ir
