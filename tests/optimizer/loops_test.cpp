// Instruction and spill counts of the loops that matter most, so that speed is kept without timing anything.
#include <array>
#include <vector>

#include "tests/optimizer/loop.hpp"

namespace loopsmith::test {
namespace {

constexpr auto src_over = [](InOut<u8, 4> dst, In<u8, 4> src) {
  dst = add_sat(src, mul_norm(dst, 255 - src[3]));
};

TEST(Loops, SrcOverIsAsShortAsByHand) {
  EXPECT_EQ(Loop(src_over, {.isa = Isa::avx512}).per(16), 12);
  EXPECT_LE(Loop(src_over, {.isa = Isa::avx512, .precision = Precision::fast}).per(16), 9);
  EXPECT_LE(Loop(src_over, {.isa = Isa::avx2}).per(8), 13);
  EXPECT_LE(Loop(src_over, {.isa = Isa::sse2}).per(4), 15);
  for (const Isa isa : {Isa::mmx, Isa::sse, Isa::sse2, Isa::avx2, Isa::avx512}) {
    EXPECT_EQ(Loop(src_over, {.isa = isa}).spills(), 0) << name_of(isa);
  }
}

TEST(Loops, SwizzlesAndExtensionsAreOneShuffle) {
  const Loop loop([](Out<u32> out, In<u8, 4> p) {
    out = cast<u32>(bit_cast<u16>(swizzle<2, 1, 0, 3>(swizzle<3, 2, 1, 0>(p)))[0]);
  });
  EXPECT_THAT(loop.kinds(), UnorderedElementsAre("vpshufb"));
}

TEST(Loops, WideningAndNarrowingBackCostsAFewShuffles) {
  const Loop loop([](Out<i16> out, In<i16> in, Uniform<float> gain) {
    out = cast<i16>(round(clamp(cast<float>(in) * gain, -16384, 16383)));
  });
  EXPECT_LE(loop.per(16), 10 + 5);  // Five operations on each of two registers.
}

TEST(Loops, StencilsFitTheRegisters) {
  const auto sharpen = [](Out<u8> out, In<u8> in) {
    in.declare_margins({1, 1, 1, 1});
    constexpr std::array taps{-1, -2, -1, -2, 28, -2, -1, -2, -1};
    Value<i32> total = 8;
    for (int k = 0; k < 9; ++k) total += cast<i32>(in.at(k % 3 - 1, k / 3 - 1)) * taps[k];
    out = cast<u8>(clamp(total >> 4, 0, 255));
  };
  const Loop loop(sharpen, {.isa = Isa::avx2}, Shape::plane);
  EXPECT_LE(loop.per(32), 34);
  EXPECT_EQ(loop.spills(), 0);
}

TEST(Loops, LongChainsAndSumsRunSeveralRegistersAtOnce) {
  EXPECT_GE(Loop([](Out<float> out, In<float> x) { out = exp(x); }, {.isa = Isa::avx512}).step(), 32);
  EXPECT_GE(Loop([](Result<float> total, In<float> x) { total = sum(x); }).step(), 32);
}

TEST(Loops, AnyLogicOnThreeValuesIsOneInstruction) {
  const auto majority = [](Out<u32> out, In<u32> a, In<u32> b, In<u32> c) {
    out = (a & b) | (a & c) | (b & c);
  };
  const Loop loop(majority, {.isa = Isa::avx512});
  EXPECT_THAT(loop.kinds(), UnorderedElementsAre("vpternlogd"));
  EXPECT_EQ(loop.per(16), 1);
}

TEST(Loops, SumOverARecurrenceDoesNotKeepEveryRound) {
  const auto rounds = [](Out<u16> out, In<u16> seed) {
    std::vector<Value<u16>> terms{seed};
    while (terms.size() < 20) terms.push_back((terms.back() ^ terms.back() >> 3) * terms.back());
    Value<u16> total = 0;
    for (const Value<u16>& term : terms) total = add_sat(total, term);
    out = total;
  };
  EXPECT_EQ(Loop(rounds, {.isa = Isa::mmx}).spills(), 0);
}

TEST(Loops, OnlyValuesBeyondTheRegistersAreSpilled) {
  const auto live_values = [](int count) {
    return [=](Out<u32> out, In<u32> x) {
      // Every value is needed for the first sum, and again after it. A tree keeps the chain short.
      const auto tree = [](std::vector<Value<u32>> terms) {
        for (std::size_t i = 0; i + 1 < terms.size(); i += 2) terms.push_back(min(terms[i], terms[i + 1]));
        return terms.back();
      };
      std::vector<Value<u32>> values;
      values.reserve(count);
      for (int i = 0; i < count; ++i) values.push_back(x >> (i + 1));
      const Value<u32> least = tree(values);
      for (Value<u32>& value : values) value = value ^ least;
      out = tree(values);
    };
  };
  const auto spills = [&](int count) {
    const Loop loop(live_values(count), {.isa = Isa::sse41});
    return loop.spills() * 4 / loop.step();
  };
  EXPECT_EQ(spills(8), 0);
  EXPECT_GE(spills(26), 10);
  EXPECT_LE(spills(26), 16);
}

}  // namespace
}  // namespace loopsmith::test
