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

}  // namespace
}  // namespace loopsmith::test
