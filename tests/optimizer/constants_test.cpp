// What knowing the constants buys.
#include <array>

#include "tests/optimizer/loop.hpp"

namespace loopsmith::test {
namespace {

TEST(Constants, IdentitiesVanish) {
  EXPECT_THAT(Loop([](Out<i32> out, In<i32> x) { out = ((x * 1 + 0) << 0 | 0) & -1; }).kinds(), IsEmpty());
  EXPECT_THAT(Loop([](Out<float> out, In<float> x) { out = x * 1.0F - 0.0F; }).kinds(), IsEmpty());
  EXPECT_THAT(Loop([](Out<u8, 4> out, In<u8, 4> x) { out = mul_norm(x, 255); }).kinds(), IsEmpty());
}

TEST(Constants, AddingZeroToAFloatStaysUnlessPrecisionIsFast) {
  const auto add_zero = [](Out<float> out, In<float> x) { out = x + 0.0F; };  // It turns -0 into +0.
  EXPECT_THAT(Loop(add_zero).kinds(), UnorderedElementsAre("vaddps"));
  EXPECT_THAT(Loop(add_zero, {.isa = Isa::avx2, .precision = Precision::fast}).kinds(), IsEmpty());
}

TEST(Constants, DeadChannelsVanish) {
  const Loop loop([](Out<float> out, In<u8, 4> pixel) { out = sqrt(cast<float>(pixel))[2]; },
                  {.isa = Isa::sse2});
  EXPECT_EQ(loop.per(4, "sqrtps"), 1);
}

TEST(Constants, AConstantChannelIsFoldedThroughItsUses) {
  const Loop loop([](InOut<u8, 4> dst, In<u8, 4> src) {
    const auto opaque = combine(swizzle<0, 1, 2>(src), 255);
    dst = add_sat(opaque, mul_norm(dst, 255 - opaque[3]));
  });
  EXPECT_THAT(loop.kinds(), UnorderedElementsAre("vpor"));
}

TEST(Constants, DivisionBecomesMultiplication) {
  EXPECT_THAT(Loop([](Out<u16> out, In<u16> x) { out = x / 10; }).kinds(),
              UnorderedElementsAre("vpmulhuw", "vpsrlw"));
  EXPECT_THAT(Loop([](Out<u32> out, In<u32> x) { out = x % 16; }).kinds(), UnorderedElementsAre("vpand"));
  EXPECT_THAT(Loop([](Out<float> out, In<float> x) { out = x / 8; }).kinds(), UnorderedElementsAre("vmulps"));
  for (const int divisor : {3, 7, -7, 1000}) {
    const Loop loop([=](Out<i32> out, In<i32> x) { out = x / divisor; });
    EXPECT_THAT(loop.kinds(), Contains("vpmuldq"));
    EXPECT_THAT(loop.kinds(), Not(Contains("vdivpd")));
  }
}

TEST(Constants, OfTwoOpposedShiftsOneIsAMask) {
  EXPECT_THAT(Loop([](Out<i32> out, In<i32> x) { out = (x >> 7) * 4; }).kinds(),
              UnorderedElementsAre("vpsrad", "vpand"));
}

TEST(Constants, ABitThatKeepsOrClearsAValueNeedsNoComparison) {
  const auto keep = [](Out<i32> out, In<i32> x, In<i32> flags) { out = select((flags & 4) != 0, x, 0); };
  EXPECT_THAT(Loop(keep).kinds(), UnorderedElementsAre("vpand", "vpsignd"));
  EXPECT_THAT(Loop(keep, {.isa = Isa::avx512}).kinds(), UnorderedElementsAre("vptestmd", "vpblendmd"));
}

TEST(Constants, SmallDividendsAreMultipliedAsFloats) {
  const Loop loop([](Out<u32> out, In<u32> x) { out = (x >> 11) / 365; });
  EXPECT_THAT(loop.kinds(), UnorderedElementsAre("vpsrld", "vcvtdq2ps", "vmulps", "vcvttps2dq"));
}

TEST(Constants, QuotientsByAUniformShareOneHoistedReciprocal) {
  const Loop bytes([](Out<u8> out, In<u8> x, Uniform<u8> divisor) { out = x / divisor; });
  EXPECT_EQ(bytes.per(16, "vpmulhuw"), 1);
  const Loop loop([](Out<i16> out, In<i16> x, Uniform<i16> divisor) { out = x / divisor; });
  EXPECT_THAT(loop.kinds(), Contains("vmulps"));
  EXPECT_THAT(loop.kinds(), Not(Contains("vdivps")));
}

Loop filter(const std::array<u32, 6>& taps) {
  return Loop([=](Out<u32> out, In<u32> x) {
    x.declare_margins({.right = 5});
    Value<u32> total = 0;
    for (int i = 0; i < 6; ++i) total += x.at(i) * taps[i];
    out = total;
  });
}

TEST(Constants, ZeroAndRepeatedTapsDropOut) {
  EXPECT_EQ(filter({3, 5, 7, 9, 11, 13}).per(8, "vpmulld"), 6);
  EXPECT_EQ(filter({3, 0, 7, 0, 0, 13}).per(8, "vpmulld"), 3);
  EXPECT_EQ(filter({3, 5, 7, 7, 5, 3}).per(8, "vpmulld"), 3);
}

TEST(Constants, EveryBakedOpacityIsOneExactMultiply) {
  for (int opacity = 2; opacity < 255; ++opacity) {
    const Loop loop([=](Out<u16> out, In<u8> x) { out = cast<u16>(mul_norm(x, opacity)); });
    EXPECT_THAT(loop.kinds(), UnorderedElementsAre("vpmovzxbw", "vpmulhrsw")) << opacity;
  }
}

void gamma(Out<u8> out, In<u8> x) { out = cast<u8>(round(pow(cast<float>(x) / 255, 0.45F) * 255)); }

TEST(Constants, ACostlyFunctionOfOneByteBecomesATableInRegisters) {
  const auto description = [](Out<u8> out, In<u8> x) { gamma(out, x); };
  const Loop with_vbmi(description, {.isa = Isa::avx512});
  EXPECT_EQ(with_vbmi.per(64, "vpermi2b"), 2);
  EXPECT_LE(with_vbmi.per(64), 4);
  EXPECT_THAT(Loop(description).kinds(), UnorderedElementsAre("vpshufb", "vpsubsb", "vpxor"));
}

TEST(Constants, ACheapFunctionOfOneByteIsComputed) {
  EXPECT_THAT(Loop([](Out<u8> out, In<u8> x) { out = (x ^ 85) + 7; }, {.isa = Isa::avx512}).kinds(),
              UnorderedElementsAre("vpxord", "vpaddb"));
}

TEST(Constants, WorkOnUniformsAndTheRowIsHoisted) {
  const Loop loop(
      [](Out<float> out, In<float> x, Uniform<float> gain) { out = x * (exp(gain) / cast<float>(y())); },
      {.isa = Isa::avx2}, Shape::plane);
  EXPECT_THAT(loop.kinds(), UnorderedElementsAre("vmulps"));
}

TEST(Constants, APatternOfColumnsIsHoisted) {
  const Loop loop([](Out<u8> out, In<u8> a, In<u8> b) { out = select((x() & 1) == 0, a, b); });
  EXPECT_EQ(loop.per(32, "vpblendvb"), 1);
  EXPECT_THAT(loop.kinds(), Not(Contains("vpcmpeqb")));
}

}  // namespace
}  // namespace loopsmith::test
