// The operations that move data, by type and tier: channels, subsampling, tables and reductions.
#include <algorithm>
#include <cmath>

#include "specializer/ir/program.hpp"
#include "tests/matrix/column.hpp"
#include "tests/matrix/reference.hpp"
#include "tests/support/tiers.hpp"

namespace loopsmith::test {
namespace {

constexpr std::size_t length = 299;

std::vector<Type> all_types() {
  std::vector<Type> types;
  for (const Lane lane : lanes_in(lanes::all)) {
    for (int channels = 1; channels <= ir::max_operands; ++channels) types.emplace_back(lane, channels);
  }
  return types;
}

LOOPSMITH_TIER_SUITE(Movement);

TEST_P(Movement, Swizzles) {
  static constexpr Kernel kernel{
      "swizzle", [](Lane lane, int channels, const std::vector<int>& sources, Builder& builder) {
        const Expr in = builder.in({lane, channels});
        builder.out({lane, static_cast<int>(sources.size())}) = swizzle(in, sources);
      }};
  // Bytes get every pattern, and other lanes one in seven.
  for (const Type type : all_types()) {
    const Column in = Column::random(type.lane, length * type.channels);
    for (int pattern = 1; pattern < 5 * 5 * 5 * 5; ++pattern) {
      std::vector<int> sources;
      for (int rest = pattern; rest != 0; rest /= 5) sources.push_back(rest % 5 - 1);
      if (std::ranges::any_of(sources, [&](int c) { return c < 0 || c >= type.channels; })) continue;
      if ((type.lane != Lane::u8 && type.channels > 2 && pattern % 7 != 0) || !is_sampled()) continue;
      Column out(type.lane, length * sources.size());
      specialize(options(), kernel, type.lane, type.channels, sources).call({in.bytes, out.bytes}, length);
      const auto source_of = [&](std::size_t i) {
        return in[i / sources.size() * type.channels + sources[i % sources.size()]];
      };
      ASSERT_EQ(mismatch(out, {type.lane, out.size(), source_of}), "")
          << name_of(type) << ' ' << testing::PrintToString(sources);
    }
  }
}

TEST_P(Movement, InterleavesPlanes) {
  static constexpr Kernel kernel{"interleave", [](Lane lane, int channels, Builder& builder) {
                                   Out<Any> out = builder.out({lane, channels});
                                   std::vector<Operand> planes;
                                   while (std::ssize(planes) < channels)
                                     planes.emplace_back(builder.in(lane));
                                   out = combine(std::span<const Operand>(planes));
                                 }};
  for (const Type type : all_types()) {
    const Column planes = Column::random(type.lane, length * type.channels);
    Column out(type.lane, planes.size());
    std::vector<Slot> parameters{out.data()};
    for (int c = 0; c < type.channels; ++c)
      parameters.emplace_back(planes.data() + c * length * size_of(type.lane));
    parameters.emplace_back(length);
    specialize(options(), kernel, type.lane, type.channels)(parameters);
    const auto source_of = [&](std::size_t i) {
      return planes[i % type.channels * length + i / type.channels];
    };
    EXPECT_EQ(mismatch(out, {type.lane, out.size(), source_of}), "") << name_of(type);
  }
}

TEST_P(Movement, BitCastKeepsTheBytes) {
  static constexpr Kernel kernel{"bit_cast", [](Lane from, Lane to, int size, Builder& builder) {
                                   const Expr in = builder.in({from, size / size_of(from)});
                                   const Type type{to, size / size_of(to)};
                                   // The increment keeps the compiler from treating this as a copy.
                                   builder.out(type) = bit_cast(type, in) + 1;
                                 }};
  for (const Type from : all_types()) {
    for (const Type to : all_types()) {
      if (from.size() != to.size() || from.lane == Lane::boolean || !is_integer(to.lane) || !is_sampled())
        continue;
      const Column in = Column::random(to.lane, length * to.channels);
      Column out(to.lane, in.size());
      specialize(options(), kernel, from.lane, to.lane, to.size()).call({in.bytes, out.bytes}, length);
      EXPECT_EQ(mismatch(out, {to.lane, in.size(), [&](std::size_t i) { return in[i] + 1; }}), "")
          << name_of(from) << " to " << name_of(to);
    }
  }
}

TEST_P(Movement, RepeatsSubsampledElements) {
  static constexpr Kernel kernel{"subsampled", [](Lane lane, int channels, int factor, Builder& builder) {
                                   const In<Any> in = builder.in({lane, channels});
                                   in.declare_subsampling(factor);
                                   builder.out({lane, channels}) = in;
                                 }};
  for (const Type type : all_types()) {
    for (const int factor : {2, 4}) {
      const Column in = Column::random(type.lane, (length + factor - 1) / factor * type.channels);
      Column out(type.lane, length * type.channels);
      specialize(options(), kernel, type.lane, type.channels, factor).call({in.bytes, out.bytes}, length);
      const auto source_of = [&](std::size_t i) {
        return in[i / type.channels / factor * type.channels + i % type.channels];
      };
      EXPECT_EQ(mismatch(out, {type.lane, out.size(), source_of}), "") << name_of(type) << " by " << factor;
    }
  }
}

enum class Held : std::uint8_t { baked, fixed_size, counted };

TEST_P(Movement, LooksUpClampedIndices) {
  static constexpr Kernel kernel{
      "table",
      [](Lane lane, Lane index_lane, Held held, const std::vector<std::byte>& entries, Builder& builder) {
        Out<Any> out = builder.out(lane);
        const Expr index = builder.in(index_lane);
        const Table<Any> table =
            builder.table(lane, held == Held::counted ? dynamic_size : entries.size() / size_of(lane));
        out = held == Held::baked ? lookup(lane, entries, index) : table[index];
      }};
  for (const Lane index_lane : lanes_in(lanes::integers)) {
    const Column wild = Column::random(index_lane, length);
    const Column indices(index_lane, 2 * length,
                         [&](std::size_t i) { return i < length ? i : wild[i - length]; });
    for (const Lane lane : lanes_in(lanes::all)) {
      for (const std::size_t size : {1, 8, 16, 17, 64, 256, 290}) {
        const Column entries = Column::random(lane, size);
        const Column expected(lane, indices.size(), [&](std::size_t i) {
          return entries[static_cast<std::size_t>(
              std::clamp<long double>(reference::value_of(index_lane, indices[i]), 0, size - 1))];
        });
        for (const Held held : {Held::baked, Held::fixed_size, Held::counted}) {
          if (!is_sampled()) continue;
          Column out(lane, indices.size());
          specialize(options(), kernel, lane, index_lane, held, entries.bytes)
              .call({out.bytes, indices.bytes, entries.bytes}, out.size());
          ASSERT_EQ(mismatch(out, expected), "")
              << size << " of " << name_of(lane) << " by " << name_of(index_lane) << ", held as "
              << static_cast<int>(held);
        }
      }
    }
  }
}

/// Reduces one element at a time, from the value that the manual gives for none.
std::uint64_t folded(Op op, Lane total, const Column& in, std::size_t count) {
  const double start = op == Op::add ? 0 : op == Op::min ? HUGE_VAL : -HUGE_VAL;
  std::uint64_t result = reference::convert(total, Lane::f64, Slot(start).as<std::uint64_t>());
  for (std::size_t i = 0; i < count; ++i)
    result = reference::apply(op, total, reference::convert(total, in.lane, in[i]), result);
  return reference::value_of(total, result) == 0 ? 0 : result;
}

TEST_P(Movement, Reduces) {
  static constexpr Kernel kernel{"reduce", [](Lane total, Lane lane, Builder& builder) {
                                   const Expr terms = builder.in(lane);
                                   const Expr candidates = builder.in(lane);
                                   builder.result(total) = sum(terms);
                                   builder.result(total) = min_of(candidates);
                                   builder.result(total) = max_of(candidates);
                                 }};
  for (const Lane lane : lanes_in(lanes::all)) {
    for (const Lane total : lanes_in(lanes::numbers)) {
      const bool holds =
          is_integer(total) ? lane < Lane::f16 && size_of(lane) <= size_of(total) : lane <= total;
      if (!holds || !is_sampled()) continue;
      const Column candidates = Column::random(lane, length);
      // Small whole numbers add up to the same float in any order.
      const Column terms = is_integer(total) ? candidates : Column(lane, length, [&](std::size_t i) {
        return reference::convert(lane, Lane::u8, i * 37 % 128);
      });
      const DynamicFunction reduce = specialize(options(), kernel, total, lane);
      for (const std::size_t count : {0, 1, 3, 64, 77, 299}) {
        std::array<std::uint64_t, 3> results{};
        const auto result = [&](std::size_t i) -> void* { return &results[i]; };
        reduce({terms.data(), candidates.data(), result(0), result(1), result(2), count});
        const std::array expected{folded(Op::add, total, terms, count),
                                  folded(Op::min, total, candidates, count),
                                  folded(Op::max, total, candidates, count)};
        EXPECT_EQ(results, expected) << count << " of " << name_of(lane) << " into " << name_of(total);
      }
    }
  }
}

}  // namespace
}  // namespace loopsmith::test
