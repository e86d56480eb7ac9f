// Wide values, rates, runs and table reads: that vector code is made for them, that it agrees with the scalar
// path while touching no other byte, and that it stays short. tests/forms holds the scalar path to plain C++.
#include <algorithm>
#include <climits>
#include <deque>
#include <functional>
#include <numeric>
#include <vector>

#include <loopsmith/loopsmith.hpp>

#include "tests/optimizer/loop.hpp"
#include "tests/support/guarded.hpp"
#include "tests/support/values.hpp"

namespace loopsmith::test {
namespace {

using Description = std::function<void(Builder&)>;

/// What the parameters of a call are, beside random bytes.
struct Trial {
  std::int32_t uniform = 0;
  std::size_t entries = 100;  ///< Of a table that is counted in each call.
};

/// Everything that a call on `count` elements writes. Each array and table ends at a guard page, or begins at
/// one.
std::vector<std::vector<std::byte>> outputs_of(const DynamicFunction& function, std::size_t count, Edge edge,
                                               const Trial& trial) {
  static const std::deque<GuardedBuffer> buffers(20);
  Random random(count);
  std::vector<Slot> parameters;
  std::vector<std::span<std::byte>> written;
  for (std::size_t i = 0; const Argument& argument : function.signature().arguments) {
    if (argument.role == Role::uniform) {
      parameters.emplace_back(trial.uniform);
      continue;
    }
    const std::size_t entries = argument.is_counted() ? trial.entries : argument.entries;
    const std::span<std::byte> bytes = buffers.at(i++).at(
        edge, argument.is_array() ? argument.row_bytes(count) : entries * argument.type.size());
    fill_random(random, argument.type.lane, bytes);
    parameters.emplace_back(bytes.data() + argument.margins.left * argument.type.size());
    if (argument.is_counted()) parameters.emplace_back(entries);
    if (argument.is_output()) written.push_back(bytes);
  }
  parameters.emplace_back(count);
  function(parameters);
  std::vector<std::vector<std::byte>> outputs;
  outputs.reserve(written.size());
  for (const std::span<std::byte> bytes : written) outputs.emplace_back(bytes.begin(), bytes.end());
  return outputs;
}

class Records : public TierTest {
 protected:
  static void check(const Description& description, const std::vector<Trial>& trials = {{}}) {
    Builder builder("records");
    description(builder);
    const DynamicKernel kernel = builder.finish();
    const DynamicFunction function = specialize(options(), kernel);
    const DynamicFunction reference = specialize({.isa = Isa::scalar}, kernel);
    if (options().isa >= Isa::sse2) {
      ASSERT_EQ(function.fallback_reason(), "");
    }
    for (const Trial& trial : trials) {
      for (const std::size_t count : {1, 2, 3, 5, 8, 15, 16, 31, 67, 127}) {
        for (const Edge edge : {Edge::front, Edge::back}) {
          const auto actual = outputs_of(function, count, edge, trial);
          const auto expected = outputs_of(reference, count, edge, trial);
          for (std::size_t i = 0; const Argument& argument : kernel.arguments()) {
            if (!argument.is_output()) continue;
            ASSERT_EQ(difference(argument.type.lane, actual[i], expected[i]), "")
                << count << " elements, uniform " << trial.uniform << ", " << trial.entries << " entries";
            ++i;
          }
        }
      }
    }
  }

  /// For each of some wide types with these lanes.
  static void check_types(std::initializer_list<Lane> lanes, std::initializer_list<int> channel_counts,
                          const std::function<void(Builder&, Type)>& description) {
    for (const Lane lane : lanes) {
      for (const int channels : channel_counts) {
        const Type type(lane, channels);
        SCOPED_TRACE(name_of(type));
        check([&](Builder& b) { description(b, type); });
      }
    }
  }
};

INSTANTIATE_TEST_SUITE_P(On, Records, testing::ValuesIn(all_tiers().begin() + 1, all_tiers().end()),
                         testing::PrintToStringParamName());

TEST_P(Records, LanewiseOperationsAndSelects) {
  check_types({Lane::u8, Lane::i16, Lane::f32, Lane::f64}, {5, 6, 8, 16, 33, 64}, [](Builder& b, Type type) {
    const Expr x = b.in(type);
    const Expr one = b.in(type.lane);
    const Expr gains = b.table(type, 1)[0];
    b.out(type) = select(x > gains, x + one, gains);
    b.out(type) = select(b.in(Lane::i32) > 0, x, gains + gains);
  });
}

TEST_P(Records, Conversions) {
  for (const Lane to : {Lane::u8, Lane::i16, Lane::i32, Lane::i64, Lane::f32, Lane::f64}) {
    SCOPED_TRACE(name_of(to));
    check_types({Lane::i8, Lane::u16, Lane::i32, Lane::f32, Lane::f64}, {6, 16}, [&](Builder& b, Type type) {
      const auto convert = [&](Expr x) {
        return is_integer(to) && is_integer(type.lane) && size_of(to) < size_of(type.lane) ? saturate(to, x)
                                                                                           : cast(to, x);
      };
      if (is_float(type.lane) && to == Lane::i64) {
        b.out(type) = b.in(type);
        return;
      }
      b.out(type.with(to)) = convert(b.in(type));
      b.out(type.with(to)) = convert(b.table(type, 1)[0]);
    });
  }
}

void deinterleave(Builder& b, Type type) {
  const Expr record = b.in(type);
  for (int c = 0; c < type.channels; ++c) b.out(type.lane) = record[c];
}

void interleave(Builder& b, Type type) {
  std::vector<Operand> planes;
  planes.reserve(type.channels);
  for (int c = 0; c < type.channels; ++c) planes.emplace_back(Expr(b.in(type.lane)));
  b.out(type) = combine(planes);
}

TEST_P(Records, PlanesAreInterleavedAndBack) {
  for (const auto description : {deinterleave, interleave})
    check_types({Lane::u8, Lane::i16, Lane::f32, Lane::f64}, {5, 6, 7, 8, 12, 16}, description);
}

TEST_P(Records, ChannelsAreSummedAndShuffled) {
  check_types({Lane::u8, Lane::i16, Lane::f32, Lane::f64}, {6, 8, 13, 32}, [](Builder& b, Type type) {
    const Expr x = b.in(type);
    b.out(type.lane) = sum_channels(x);
    std::vector<int> order(type.channels);
    for (int c = 0; c < type.channels; ++c) order[c] = (7 * c + 3) % type.channels;
    b.out(type) = swizzle(x + x, order);
  });
}

TEST_P(Records, InputsHaveRatesAndRuns) {
  for (const Rate rate :
       {Rate{1, 1}, Rate{2, 1}, Rate{3, 1}, Rate{8, 1}, Rate{3, 2}, Rate{1, 2}, Rate{1, 8}}) {
    SCOPED_TRACE(std::to_string(rate.items) + ":" + std::to_string(rate.elements));
    check_types({Lane::u8, Lane::f32}, {1, 2, 3}, [&](Builder& b, Type type) {
      const In<Any> in = b.in(type);
      in.declare_rate(rate.items, rate.elements);
      in.declare_margins({.left = 2, .right = 9});
      const int last = 9 + rate.spare_items();
      b.out(type) = in.at(-2) + in.at(1) + in.at(4) + in.at(last);
      b.out({type.lane, 8 * type.channels}) = in.run(8, last - 7);
      b.out({type.lane, 2 * type.channels}) = in.run(2, -1);
    });
  }
}

TEST_P(Records, OutputsHaveRates) {
  for (const Rate rate : {Rate{2, 1}, Rate{3, 1}, Rate{3, 2}, Rate{1, 2}, Rate{1, 4}, Rate{3, 8}}) {
    SCOPED_TRACE(std::to_string(rate.items) + ":" + std::to_string(rate.elements));
    check_types({Lane::u8, Lane::f32}, {1, 2, 6}, [&](Builder& b, Type type) {
      Out<Any> out = b.out(type);
      out.declare_rate(rate.items, rate.elements);
      out = b.in(type) + b.in(type.lane);
    });
  }
}

/// Indices that start before a table, inside it, near its end and where they wrap, in tables of several
/// lengths.
const std::vector<Trial>& table_trials() {
  static const std::vector<Trial> trials{{0, 400}, {-20, 100}, {70, 100},           {3, 1},
                                         {-1, 2},  {0, 0},     {INT32_MAX - 9, 50}, {INT32_MIN + 9, 50}};
  return trials;
}

TEST_P(Records, AffineIndicesAreClampedAtBothEnds) {
  for (const Type type : {Type(Lane::u8), Type(Lane::f32), Type(Lane::u8, 3), Type(Lane::f32, 6)}) {
    for (const int stride : {1, 2, -1, -3}) {
      SCOPED_TRACE(name_of(type) + " by " + std::to_string(stride));
      check(
          [&](Builder& b) {
            const Expr i = index() * stride + b.uniform(Lane::i32);
            const Table<Any> counted = b.table(type);
            const Table<Any> fixed = b.table(type, 300);
            b.out(type) = counted[i];
            b.out(type) = counted[i + 1];
            b.out(type) = fixed[clamp(i, 5, 90)];
            b.out(type) = fixed[cast(Lane::u8, i)];
            b.out(type) = fixed[cast(Lane::i16, i)];
            b.out(type) = counted[cast(Lane::u32, i)];
          },
          table_trials());
    }
  }
}

TEST_P(Records, BakedTablesAreReadAlongTheRowAndOnce) {
  std::vector<std::int16_t> squares(700);
  for (int i = 0; i < 700; ++i) squares[i] = static_cast<std::int16_t>(i * i);
  check(
      [&](Builder& b) {
        const Expr base = b.uniform(Lane::i32);
        const auto read = [&](Expr i) { return lookup(Lane::i16, std::as_bytes(std::span(squares)), i); };
        b.out(Lane::i16) = read(base + index()) + read(base);
      },
      table_trials());
}

TEST_P(Records, TablesAreReadARecordAtATime) {
  for (const Type type :
       {Type(Lane::u8, 1), Type(Lane::u8, 3), Type(Lane::u8, 7), Type(Lane::i16, 8), Type(Lane::f32, 3),
        Type(Lane::f32, 4), Type(Lane::f32, 6), Type(Lane::f32, 16), Type(Lane::f64, 17)}) {
    SCOPED_TRACE(name_of(type));
    check(
        [&](Builder& b) {
          const Table<Any> table = b.table(type.lane);
          const Expr base = b.uniform(Lane::i32);
          b.out(type) = table.read(type, b.in(Lane::i8));
          b.out(type) = table.read(type, base);
          b.out(type) = table.read(type, index() * type.channels + base);
        },
        table_trials());
  }
}

TEST_P(Records, NeighbouringEntries) {
  for (const Lane lane : {Lane::u8, Lane::i16, Lane::f32, Lane::f64}) {
    SCOPED_TRACE(name_of(lane));
    check(
        [&](Builder& b) {
          const Table<Any> fixed = b.table(lane, 1000);
          const Expr k = cast(Lane::i32, b.in(Lane::u8)) + 1;
          for (const int offset : {0, -1, 2, 1, 4}) b.out(lane) = fixed[k + offset];
          const Table<Any> counted = b.table(lane);
          for (const Expr any : {Expr(b.in(Lane::i32)), Expr(b.in(Lane::u8))}) {
            b.out(lane) = counted[any];
            b.out(lane) = counted[any + 1];
          }
        },
        table_trials());
  }
}

TEST_P(Records, RowsOfATableRepeatWithAnyPeriod) {
  check([&](Builder& b) {
    const Table<Any> table = b.table(Lane::f32, 96);
    const Expr x = index<u32>();
    const Expr column = (x >> 4) % 3 * 16 + (x & 15);
    b.out(Lane::f32) = table[column];
    b.out(Lane::f32) = table[column + 48];
  });
}

TEST_P(Records, WideComparisonsChooseNarrowValues) {
  for (const Lane lane : {Lane::i16, Lane::i32, Lane::f32, Lane::u64}) {
    check([&](Builder& b) {
      const Expr x = b.in(lane);
      const Expr y = b.in(lane);
      const Expr bytes = b.in(Lane::u8);
      b.out(Lane::boolean) = x == 1 || x == y || x < 0 || y > 100;
      b.out(Lane::u8) = select(x < y, bytes, 7);
      b.out(Lane::u8) = select(x <= y, bytes + 1, bytes);
    });
  }
}

// Instruction counts.

constexpr Options avx512{.isa = Isa::avx512};

TEST(RecordLoops, LanewiseOperationsNeedNoShuffle) {
  for (const Options options : {Options{.isa = Isa::sse2}, Options{.isa = Isa::avx2}, avx512}) {
    EXPECT_EQ(
        Loop([](Out<float, 8> out, In<float, 8> a, In<float, 8> b) { out = a * b; }, options).kinds().size(),
        1);
    EXPECT_EQ(
        Loop([](Out<i16, 6> out, In<i16, 6> a, Uniform<i16, 6> b) { out = a + b; }, options).kinds().size(),
        1);
  }
}

TEST(RecordLoops, ChannelsAreSummedByTransposing) {
  const Loop loop([](Out<float> out, In<float, 16> in) { out = sum_channels(in); }, avx512);
  // Summing each register by itself would take 64 additions and 64 shuffles.
  EXPECT_LE(loop.per(16, "vaddps"), 16);
  EXPECT_LE(loop.per(16), 16 + 34);
}

/// Shuffles for each register of records.
double shuffles_of(const std::function<void(Builder&, Type)>& description, Type type, Isa isa, int width) {
  Builder builder("planes");
  description(builder, type);
  const Compiled compiled(builder.finish(), ideal_target({.isa = isa}));
  const auto is_shuffle = [](std::string_view name) {
    return std::ranges::any_of(
               std::array{"shuf", "perm", "unpck", "blend", "insert", "pack", "align", "por", "ps"},
               [&](std::string_view part) { return name.find(part) != std::string_view::npos; }) &&
           name.find("mov") == std::string_view::npos;
  };
  return static_cast<double>(std::ranges::count_if(compiled.loop_mnemonics(), is_shuffle)) * width /
         (compiled.trace.elements_per_step * type.size());
}

TEST(RecordLoops, TranspositionsShareTheirShuffles) {
  for (const auto description : {deinterleave, interleave}) {
    for (const Lane lane : {Lane::i16, Lane::f32}) {
      EXPECT_LE(shuffles_of(description, {lane, 6}, Isa::avx512, 64), 3);
      EXPECT_LE(shuffles_of(description, {lane, 8}, Isa::avx512, 64), 3);
      EXPECT_LE(shuffles_of(description, {lane, 16}, Isa::avx512, 64), 4);
      EXPECT_LE(shuffles_of(description, {lane, 6}, Isa::avx2, 32), 6);
      EXPECT_LE(shuffles_of(description, {lane, 8}, Isa::avx2, 32), 4);
      EXPECT_LE(shuffles_of(description, {lane, 8}, Isa::sse2, 16), 3);
    }
  }
}

TEST(RecordLoops, PhasesOfADecimationShareTheirShuffles) {
  const Loop loop(
      [](Out<float> out, In<float> in) {
        in.declare_rate(8);
        out = in.at(0) + in.at(1) + in.at(2) + in.at(3) + in.at(4) + in.at(5) + in.at(6) + in.at(7);
      },
      avx512);
  EXPECT_LE(loop.per(16), 24 + 7);
}

TEST(RecordLoops, AffineIndicesLoadWholeRegisters) {
  const Loop loop([](Out<float> out, Table<float> table, Uniform<i32> base) {
    out = table[2 * index() + base] - table[2 * index() + base + 1];
  });
  EXPECT_THAT(loop.kinds(), Not(Contains("vpinsrd")));
  EXPECT_LE(loop.per(loop.step(), "jnb"), 1) << "the two phases share their test";
}

TEST(RecordLoops, AWideReadIsALoadForEachRegister) {
  const Loop loop([](Out<float, 16> out, In<u8> row,
                     Table<float, 4096> table) { out = table.read<float, 16>(cast<i32>(row) * 16); },
                  avx512);
  EXPECT_THAT(loop.kinds(), Not(Contains("vpinsrd")));
  EXPECT_LE(loop.per(1), 4);
}

TEST(RecordLoops, NeighbouringEntriesAreOneLoad) {
  const Loop fixed([](Out<float> out, In<u8> k, Table<float, 1000> t) { out = t[cast<i32>(k) + 1] - t[k]; });
  const Loop counted([](Out<float> out, In<i32> k, Table<float> t) { out = t[k] - t[k + 1]; });
  for (const Loop* loop : {&fixed, &counted}) EXPECT_EQ(loop->per(8, "vmovsd") + loop->per(8, "vmovhps"), 8);
}

TEST(RecordLoops, MasksAreNarrowedWithoutShuffles) {
  const auto compare = [](Out<bool> out, In<float> a, In<float> b) { out = a < b; };
  EXPECT_LE(Loop(compare, avx512).per(64), 4 + 3 + 1);
  EXPECT_LE(Loop(compare).per(32), 4 + 3 + 2);
}

TEST(RecordLoops, AlternativesAreAChainOfMaskedComparisons) {
  const Loop loop(
      [](Out<i32> out, In<i32> x) { out = select(x == 3 || x == 17 || x == 29 || x == 500, x, 0); }, avx512);
  EXPECT_THAT(loop.kinds(), Not(Contains("korq")));
  EXPECT_LE(loop.per(16), 5);
}

}  // namespace
}  // namespace loopsmith::test
