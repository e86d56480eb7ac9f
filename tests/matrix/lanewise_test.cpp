// Operation by type by tier: every pair of 8-bit values, and every pair of edge values otherwise.
#include <cmath>
#include <map>

#include "specializer/ir/graph.hpp"
#include "tests/matrix/column.hpp"
#include "tests/matrix/reference.hpp"
#include "tests/support/tiers.hpp"

namespace loopsmith::test {
namespace {

/// Where an operand comes from. The compiler has different code for each.
enum class Source : std::uint8_t { array, uniform, constant };

Lane lane_of_operand(Op op, Lane lane, int position) {
  return op == Op::select && position == 0 ? Lane::boolean : lane;
}

/// Takes the output, then each operand but a constant one. The operand at `special` comes from `source`.
constexpr Kernel lanewise{
    "lanewise", [](Op op, Lane lane, int special, Source source, std::uint64_t bits, Builder& builder) {
      Out<Any> out = builder.out(info(op).result(lane));
      std::vector<Operand> operands;
      for (int i = 0; i < info(op).arity; ++i) {
        const Lane each = lane_of_operand(op, lane, i);
        if (i != special || source == Source::array) {
          operands.emplace_back(builder.in(each));
        } else if (source == Source::uniform) {
          operands.emplace_back(builder.uniform(each));
        } else {
          ir::Graph& graph = ir::Graph::current();
          operands.emplace_back(graph.expr(graph.constant(each, std::array{bits})));
        }
      }
      out = operate(op, operands);
    }};

constexpr Kernel conversion{"conversion", [](Lane to, Lane from, bool saturating, Builder& builder) {
                              Out<Any> out = builder.out(to);
                              const In<Any> in = builder.in(from);
                              out = saturating ? saturate(to, in) : cast(to, in);
                            }};

Column every_value(Lane lane) {
  return {lane, std::size_t{1} << (8 * size_of(lane)), [](std::size_t i) { return i; }};
}

Column edges_and_random(Lane lane, std::size_t random_count) {
  const std::vector<std::uint64_t>& edges = edge_values(lane);
  const Column others = Column::random(lane, random_count);
  return {lane, edges.size() + random_count,
          [&](std::size_t i) { return i < random_count ? others[i] : edges[i - random_count]; }};
}

Column pair_values(Lane lane) {
  return is_integer(lane) && size_of(lane) == 1 ? every_value(lane)
                                                : edges_and_random(lane, lane == Lane::boolean ? 1 : 9);
}

Column single_values(Lane lane) {
  return lane != Lane::boolean && size_of(lane) <= 2 ? every_value(lane) : edges_and_random(lane, 5000);
}

/// Operands and results in rows, within each of which the operand at `special` stays the same.
struct Grid {
  Grid(Op op, Lane lane, int special) : expected(lane) {
    const Column values = info(op).arity == 1 ? single_values(lane) : pair_values(lane);
    const Column fixed = pair_values(lane_of_operand(op, lane, special));
    row_length = values.size();
    const std::size_t count = info(op).arity == 1 ? row_length : row_length * fixed.size();
    for (int i = 0; i < 3; ++i) {
      const bool sweeps = info(op).arity == 1 || i == (special == 1 ? 0 : 1);
      const Lane each = lane_of_operand(op, lane, i);
      if (each != lane && i != special) {
        operands.push_back(Column::random(each, count));
      } else {
        operands.emplace_back(each, count, [&](std::size_t at) {
          return sweeps         ? values[at % row_length]
                 : i == special ? fixed[at / row_length]
                                : values[at * 7 / 5 % row_length];
        });
      }
    }
    expected = {info(op).result(lane), count, [&](std::size_t at) {
                  return reference::apply(op, lane, operands[0][at], operands[1][at], operands[2][at]);
                }};
  }

  std::vector<Column> operands;
  Column expected;
  std::size_t row_length;
};

const Grid& grid_of(Op op, Lane lane, int special) {
  static std::map<std::tuple<Op, Lane, int>, Grid> grids;
  return grids.try_emplace({op, lane, special}, op, lane, special).first->second;
}

void check(const Options& options, Op op, Lane lane, int special, Source source) {
  const Grid& grid = grid_of(op, lane, special);
  const std::size_t length = source == Source::array ? grid.expected.size() : grid.row_length;
  Column actual(grid.expected.lane, length);
  // These are long to compile, and have no rules of their own for a constant in that place.
  const bool is_long =
      op == Op::fmod || ((op == Op::div || op == Op::rem) && size_of(lane) == 8 && special == 0);
  const std::size_t constant_stride = is_long ? 7 : 1;
  Specializer specializer;
  for (std::size_t first = 0; first < grid.expected.size(); first += length) {
    if (source == Source::constant && (first / length % constant_stride != 0 || !is_sampled())) continue;
    const std::uint64_t fixed = grid.operands[special][first];
    std::vector<Slot> parameters{actual.data()};
    for (int i = 0; i < info(op).arity; ++i) {
      const Column& operand = grid.operands[i];
      if (i != special || source == Source::array)
        parameters.emplace_back(operand.data() + first * size_of(operand.lane));
      if (i == special && source == Source::uniform) parameters.emplace_back(fixed);
    }
    parameters.emplace_back(length);
    specializer.specialize(options, lanewise, op, lane, special, source,
                           source == Source::constant ? fixed : 0)(parameters);

    const auto expected =
        std::span(grid.expected.bytes).subspan(first * size_of(actual.lane), actual.bytes.size());
    if (difference(actual.lane, actual.bytes, expected).empty()) continue;
    std::size_t at = 0;
    while (same_lane(actual.lane, actual[at], grid.expected[first + at])) ++at;
    std::string operands;
    for (int i = 0; i < info(op).arity; ++i)
      operands += " " + text_of(grid.operands[i].lane, grid.operands[i][first + at]);
    FAIL() << name_of(lane) << ' ' << info(op).name << operands << ", with operand " << special
           << " singled out: " << difference(actual.lane, actual.bytes, expected);
  }
}

LOOPSMITH_TIER_SUITE(Lanewise);

TEST_P(Lanewise, OnArrays) {
  for (const Op op : exact_operations()) {
    for (const Lane lane : lanes_in(info(op).accepts))
      check(options(), op, lane, info(op).arity - 1, Source::array);
  }
}

void check_each_position(const Options& options, Source source) {
  for (const Op op : exact_operations()) {
    for (const Lane lane : lanes_in(info(op).arity > 1 ? info(op).accepts : lanes::none)) {
      const int first = lanes::contains(info(op).commutes, lane) ? 1 : 0;
      for (int special = first; special < info(op).arity; ++special)
        check(options, op, lane, special, source);
    }
  }
}

TEST_P(Lanewise, WithAUniform) { check_each_position(options(), Source::uniform); }

TEST_P(Lanewise, WithAConstant) { check_each_position(options(), Source::constant); }

TEST_P(Lanewise, Conversions) {
  static std::map<std::tuple<Lane, Lane, bool>, Column> known;
  for (const Lane from : lanes_in(lanes::all)) {
    const Column values = single_values(from);
    for (const Lane to : lanes_in(lanes::all)) {
      for (const bool saturating : {false, true}) {
        if (saturating && !is_integer(to)) continue;
        const auto convert = [&](std::size_t i) {
          return reference::convert(to, from, values[i], saturating);
        };
        const Column& expected =
            known.try_emplace({to, from, saturating}, to, values.size(), convert).first->second;
        Column actual(to, values.size());
        specialize(options(), conversion, to, from,
                   saturating)({actual.data(), values.data(), values.size()});
        EXPECT_EQ(mismatch(actual, expected), "")
            << (saturating ? "saturate " : "cast ") << name_of(from) << " to " << name_of(to);
      }
    }
  }
}

/// The relative error that Precision::fast allows.
double leeway(Op op, Isa isa) {
  if (op == Op::reciprocal || op == Op::rsqrt) return 0x1p-11;
  return op == Op::fma || (isa == Isa::amd3dnow && (op == Op::div || op == Op::sqrt)) ? 0x1p-21 : 0;
}

TEST_P(Lanewise, FastFloatsStayWithinTheirBounds) {
  constexpr std::size_t count = 1001;
  Random random(1);
  for (const Op op : exact_operations()) {
    for (const Lane lane : lanes_in(info(op).accepts & lanes::floats)) {
      const bool positive = op == Op::sqrt || op == Op::rsqrt || op == Op::fma;
      std::vector<Column> operands;
      std::vector<Slot> parameters;
      Column actual(info(op).result(lane), count);
      parameters.emplace_back(actual.data());
      for (int i = 0; i < 3; ++i) {
        const auto ordinary = [&](std::size_t at) {
          const double size = at % 2 == 0 ? random.between(1, 8) / 2.0 : std::exp2(random.real(-30, 30));
          return ir::float_bits(lane, positive || random.percent(50) ? size : -size);
        };
        operands.push_back(lane_of_operand(op, lane, i) == lane ? Column(lane, count, ordinary)
                                                                : Column::random(Lane::boolean, count));
        if (i < info(op).arity) parameters.emplace_back(operands.back().data());
      }
      parameters.emplace_back(count);
      specialize(options(Precision::fast), lanewise, op, lane, 0, Source::array, 0)(parameters);
      for (std::size_t i = 0; i < count; ++i) {
        const long double expected = reference::value_of(
            actual.lane, reference::apply(op, lane, operands[0][i], operands[1][i], operands[2][i]));
        ASSERT_LE(std::abs(reference::value_of(actual.lane, actual[i]) - expected),
                  std::abs(expected) * leeway(op, options().isa))
            << name_of(lane) << ' ' << info(op).name << ' ' << text_of(operands[0].lane, operands[0][i]);
      }
    }
  }
}

TEST_P(Lanewise, FastConversionsOfOrdinaryNumbersAreExact) {
  Random random(1);
  const Column floats(Lane::f32, 1001, [&](std::size_t) {
    return ir::float_bits(Lane::f32, random.between(-300'000, 300'000) / 4.0);
  });
  for (const Lane lane : lanes_in(lanes::integers)) {
    Column whole(lane, floats.size());
    Column back(Lane::f32, floats.size());
    specialize(options(Precision::fast), conversion, lane, Lane::f32,
               false)({whole.data(), floats.data(), floats.size()});
    specialize(options(Precision::fast), conversion, Lane::f32, lane,
               false)({back.data(), whole.data(), floats.size()});
    EXPECT_EQ(
        mismatch(whole, {lane, floats.size(),
                         [&](std::size_t i) { return reference::convert(lane, Lane::f32, floats[i]); }}),
        "")
        << name_of(lane);
    EXPECT_EQ(mismatch(back, {Lane::f32, floats.size(),
                              [&](std::size_t i) { return reference::convert(Lane::f32, lane, whole[i]); }}),
              "")
        << name_of(lane);
  }
}

TEST_P(Lanewise, FastMulNormIsOffByAtMostOne) {
  const Grid& grid = grid_of(Op::mul_norm, Lane::u8, 1);
  Column actual(Lane::u8, grid.expected.size());
  specialize(options(Precision::fast), lanewise, Op::mul_norm, Lane::u8, 0, Source::array,
             0)({actual.data(), grid.operands[0].data(), grid.operands[1].data(), actual.size()});
  for (std::size_t i = 0; i < actual.size(); ++i) {
    ASSERT_NEAR(actual[i], grid.expected[i], 1) << grid.operands[0][i] << " times " << grid.operands[1][i];
  }
}

}  // namespace
}  // namespace loopsmith::test
