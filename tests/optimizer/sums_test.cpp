// Sums of taps, channels and conditions.
#include "tests/optimizer/loop.hpp"

namespace loopsmith::test {
namespace {

constexpr Options avx512{.isa = Isa::avx512};

Value<i32> sum_of_taps(const In<u8>& in, int taps) {
  in.declare_margins({.right = taps - 1});
  Value<i32> total = 0;
  for (int k = 0; k < taps; ++k) total += cast<i32>(in.at(k));
  return total;
}

TEST(Sums, BytesThatAreOnlyComparedOrClampedSaturate) {
  const Loop clamped([](Out<u8> out, In<u8> in) { out = saturate<u8>(sum_of_taps(in, 5)); });
  EXPECT_EQ(clamped.per(32, "vpaddusb"), 4);
  const auto equals = [](int bound) {
    return Loop([=](Out<u8> out, In<u8> in) { out = cast<u8>(sum_of_taps(in, 5) == bound); });
  };
  EXPECT_EQ(equals(254).per(32, "vpaddusb"), 4);
  EXPECT_EQ(equals(255).per(32, "vpaddusb"), 0);
}

TEST(Sums, TheRoundedMeanOfFourBytesStaysInBytes) {
  const Loop loop([](Out<u8> out, In<u8> in) { out = cast<u8>((sum_of_taps(in, 4) + 2) / 4); }, avx512);
  EXPECT_EQ(loop.per(64, "vpavgb"), 3);
  EXPECT_LE(loop.per(64), 9);
}

TEST(Sums, BlendWeightsAbove127StillPairUp) {
  const Loop loop(
      [](Out<u8> out, In<u8> a, In<u8> b) { out = cast<u8>((cast<i32>(a) * 235 + cast<i32>(b) * 21) >> 8); });
  EXPECT_EQ(loop.per(32, "vpmaddubsw"), 2);
  EXPECT_THAT(loop.kinds(), Not(Contains("vpmullw")));
}

TEST(Sums, ChannelsAreAddedUpWhereTheyLie) {
  const Loop squares([](Out<i32> out, In<u8, 4> p) {
    const auto square = [&](int c, int centre) {
      return (cast<i32>(p[c]) - centre) * (cast<i32>(p[c]) - centre);
    };
    out = square(0, 10) + square(1, 200) + square(2, 77);
  });
  EXPECT_LE(squares.per(8), 7);
  const Loop pairs([](Out<u16> out, In<u8, 2> a, In<u8, 2> b) {
    const auto both = cast<u16>(a) + cast<u16>(b);
    out = both[0] + both[1];
  });
  EXPECT_THAT(pairs.kinds(), UnorderedElementsAre("vpmaddubsw", "vpaddw"));
}

TEST(Sums, TwoSumsShareThePairsThatTheyHaveInCommon) {
  const Loop loop([](Out<i16> first, Out<i16> second, In<u8> in) {
    in.declare_margins({.right = 3});
    const auto p = [&](int dx) { return cast<i16>(in.at(dx)); };
    first = p(0) + p(1) - p(2) - p(3);
    second = p(0) - p(1) - p(2) + p(3);
  });
  EXPECT_EQ(loop.per(16, "vpmaddubsw"), 2);
}

TEST(Sums, SharingDoesNotDependOnTheOrderOfStatements) {
  const Loop loop([](Out<i16> first, Out<i16> between, Out<i16> second, In<u8> in, In<u8, 2> other) {
    in.declare_margins({.right = 3});
    const auto p = [&](int dx) { return cast<i16>(in.at(dx)); };
    first = p(0) + p(1) - p(2) - p(3);
    between = cast<i16>(other[0]) * 3 + cast<i16>(other[1]) * 5;
    second = p(0) - p(1) - p(2) + p(3);
  });
  EXPECT_EQ(loop.per(16, "vpmaddubsw"), 3);
}

TEST(Sums, AConditionIsCountedByItsMask) {
  const auto count_up = [](InOut<i32> total, In<float> x) { total = total + cast<i32>(x < 1.0F); };
  EXPECT_THAT(Loop(count_up).kinds(), UnorderedElementsAre("vcmpps", "vpsubd"));
  EXPECT_THAT(Loop(count_up, avx512).kinds(), UnorderedElementsAre("vcmpps", "vpaddd"));
}

TEST(Sums, AnUnsignedComparisonIsCountedWithoutFlippingBits) {
  const Loop loop([](Result<u32> total, In<u8> a, In<u8> b) { total = count(a >= b); });
  EXPECT_EQ(loop.per(32, "vpmaxub"), 1);
  EXPECT_EQ(loop.per(32, "vpxor"), 0);
}

TEST(Sums, BitCountsAreNotWidenedOneByOne) {
  const Loop loop([](Result<i64> total, In<u16> x) { total = sum(popcount(x)); }, avx512);
  EXPECT_THAT(loop.kinds(), UnorderedElementsAre("vpopcntq", "vpaddq"));
}

TEST(Sums, OnlyProductsThatNeedNoRoundingAreFusedUnderExact) {
  const auto scaled = [](float factor) {
    return Loop([=](InOut<float> total, In<u8> x) { total = total + cast<float>(x) * factor; }).kinds();
  };
  EXPECT_THAT(scaled(0.375F), Not(Contains("vmulps")));
  EXPECT_THAT(scaled(0.3F), Contains("vmulps"));
}

TEST(Sums, TapsThatWouldWaitForTheirLoadsAreShuffled) {
  const auto filter = [](Out<float> out, In<float> in) {
    in.declare_margins({.right = 6});
    Value<float> total = in;
    for (int k = 1; k < 7; ++k) total += in.at(k);
    out = total;
  };
  EXPECT_EQ(Loop(filter).per(8, "vshufps"), 3);
  // Only the last register of a step has its six neighbours loaded.
  const Loop slid(filter, avx512);
  EXPECT_EQ(slid.per(slid.step(), "valignd"), 6 * (slid.step() / 16 - 1));
}

}  // namespace
}  // namespace loopsmith::test
