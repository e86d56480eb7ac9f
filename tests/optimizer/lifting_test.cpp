// Plain arithmetic in 32 bits comes out as the instruction that an expert would have written.
#include "tests/optimizer/loop.hpp"

namespace loopsmith::test {
namespace {

template <class X>
auto wide(const X& x) {
  return cast<i32>(x);
}

TEST(Lifting, ClampedSumsSaturate) {
  EXPECT_THAT(
      Loop([](Out<u8> out, In<u8> a, In<u8> b) { out = cast<u8>(min(wide(a) + wide(b), 255)); }).kinds(),
      UnorderedElementsAre("vpaddusb"));
  EXPECT_THAT(
      Loop([](Out<u8> out, In<u8> a, In<u8> b) { out = cast<u8>(max(wide(a) - wide(b), 0)); }).kinds(),
      UnorderedElementsAre("vpsubusb"));
  EXPECT_THAT(Loop([](Out<i16> out, In<i16> a, In<i16> b) {
                out = cast<i16>(clamp(wide(a) + wide(b), -32768, 32767));
              }).kinds(),
              UnorderedElementsAre("vpaddsw"));
  EXPECT_THAT(Loop([](Out<u8> out, In<u8> a) { out = cast<u8>(clamp(wide(a) - 40, 0, 255)); }).kinds(),
              UnorderedElementsAre("vpsubusb"));
}

TEST(Lifting, ShiftedProductsAreHighOrRoundingMultiplies) {
  EXPECT_THAT(
      Loop([](Out<i16> out, In<i16> a, In<i16> b) { out = cast<i16>(wide(a) * wide(b) >> 16); }).kinds(),
      UnorderedElementsAre("vpmulhw"));
  EXPECT_THAT(Loop([](Out<i16> out, In<i16> a) { out = cast<i16>((wide(a) * 23170 + 16384) >> 15); }).kinds(),
              UnorderedElementsAre("vpmulhrsw"));
  EXPECT_THAT(Loop([](Out<i16> out, In<i16> a) { out = cast<i16>((wide(a) * 181 + 128) >> 8); }).kinds(),
              UnorderedElementsAre("vpmulhrsw"));
}

TEST(Lifting, AveragesAndDifferences) {
  EXPECT_THAT(
      Loop([](Out<u8> out, In<u8> a, In<u8> b) { out = cast<u8>((wide(a) + wide(b) + 1) / 2); }).kinds(),
      UnorderedElementsAre("vpavgb"));
  EXPECT_THAT(Loop([](Out<u8> out, In<u8> a, In<u8> b) { out = cast<u8>(abs(wide(a) - wide(b))); }).kinds(),
              UnorderedElementsAre("vpsubusb", "vpor"));
  EXPECT_THAT(
      Loop([](Result<i64> total, In<u8> a, In<u8> b) { total = sum(abs(wide(a) - wide(b))); }).kinds(),
      UnorderedElementsAre("vpsadbw", "vpaddq"));
}

TEST(Lifting, SumsOfProductsPairUp) {
  const Loop words([](Out<i32> out, In<i16, 2> a, In<i16, 2> b) {
    out = wide(a[0]) * wide(b[0]) + wide(a[1]) * wide(b[1]);
  });
  EXPECT_THAT(words.kinds(), UnorderedElementsAre("vpmaddwd"));
  const Loop bytes([](Out<i16> out, In<u8, 2> a) { out = cast<i16>(wide(a[0]) * 70 - wide(a[1]) * 31); });
  EXPECT_THAT(bytes.kinds(), UnorderedElementsAre("vpmaddubsw"));
}

TEST(Lifting, DotProductsUseVnniWhereThereIsOne) {
  const auto dot = [](Result<i32> total, In<u8> a, In<i8> b) { total = sum(wide(a) * wide(b)); };
  EXPECT_THAT(Loop(dot, {.isa = Isa::avx512}).kinds(), UnorderedElementsAre("vpdpbusd"));
  EXPECT_THAT(Loop(dot, {.isa = Isa::avx512, .without = {Feature::vnni}}).kinds(), Contains("vpmaddwd"));
}

TEST(Lifting, SquaredErrorsAreWidenedOutsideTheLoop) {
  const Loop loop(
      [](Result<i64> total, In<u8> a, In<u8> b) { total = sum((wide(a) - wide(b)) * (wide(a) - wide(b))); });
  EXPECT_EQ(loop.per(32, "vpmaddwd"), 2);
  EXPECT_EQ(loop.per(32, "vpsrlq"), 0);
}

TEST(Lifting, RotatesMinimaAndRangeTests) {
  EXPECT_THAT(Loop([](Out<u32> out, In<u32> x) { out = x << 5 | x >> 27; }, {.isa = Isa::avx512}).kinds(),
              UnorderedElementsAre("vprold"));
  EXPECT_THAT(Loop([](Out<float> out, In<float> a, In<float> b) { out = select(a < b, a, b); }).kinds(),
              UnorderedElementsAre("vminps"));
  const Loop upper([](Out<u8> out, In<u8> c) { out = select(c >= 97 && c <= 122, c - 32, c); });
  EXPECT_EQ(upper.per(32, "vpcmpgtb"), 1);
  EXPECT_EQ(upper.per(32), 4);
}

TEST(Lifting, ProductsFuseOnlyWhenPrecisionIsFast) {
  const auto axpy = [](InOut<float> sum, In<float> x, Uniform<float> a) { sum = sum - a * x; };
  EXPECT_THAT(Loop(axpy).kinds(), UnorderedElementsAre("vmulps", "vsubps"));
  const Loop fast(axpy, {.isa = Isa::avx2, .precision = Precision::fast});
  EXPECT_EQ(fast.per(8), 1);
  EXPECT_THAT(fast.kinds(),
              Contains(testing::Truly([](std::string_view name) { return name.starts_with("vfnmadd"); })));
}

TEST(Narrowing, IntervalsDropClampsAndKeepLanesNarrow) {
  const Loop blend([](Out<u8> out, In<u8> a, In<u8> b) {
    out = cast<u8>(clamp((wide(a) * wide(b) + 127) / 255, 0, 255));
  });
  EXPECT_THAT(blend.kinds(),
              UnorderedElementsAre("vpunpcklbw", "vpunpckhbw", "vpmullw", "vpaddw", "vpmulhuw", "vpackuswb"));
}

TEST(Narrowing, UnwantedUpperBitsAreNotComputed) {
  const Loop loop([](Out<u16> out, In<u16> a, In<u16> b) { out = cast<u16>(wide(a) * wide(b) + 70'000); });
  EXPECT_THAT(loop.kinds(), UnorderedElementsAre("vpmullw", "vpaddw"));
}

TEST(Narrowing, AnIndexThatIsInRangeIsNotClamped) {
  EXPECT_THAT(Loop([](Out<u8> out, In<u8> x, Table<u8, 16> table) { out = table[x & 15]; }).kinds(),
              UnorderedElementsAre("vpand", "vpshufb"));
  EXPECT_THAT(Loop([](Out<u8> out, In<u8> x, Table<u8, 16> table) { out = table[x & 31]; }).kinds(),
              Contains("vpminub"));
}

TEST(Narrowing, RoundingFusesWithTheConversion) {
  const Loop loop([](Out<u8> out, In<float> x) { out = cast<u8>(round(x)); });
  EXPECT_THAT(loop.kinds(), UnorderedElementsAre("vminps", "vcvtps2dq", "vpackssdw", "vpackuswb", "vpermd"));
}

TEST(Narrowing, AConversionRoundsDownByItselfOnAvx512) {
  const Loop loop([](Out<i16> out, In<i16> x) { out = cast<i16>(floor(cast<float>(x) * 0.7123456F)); },
                  {.isa = Isa::avx512});
  EXPECT_THAT(loop.kinds(), Contains("vcvtps2dq"));
  EXPECT_THAT(loop.kinds(), Not(Contains("vrndscaleps")));
}

TEST(Lifting, AClampOfFloatsToALaneIsLeftToThePack) {
  const Loop loop([](Out<i16> out, In<i16> x) {
    out = cast<i16>(round(clamp(cast<float>(x) * 1.7F, -32768.0F, 32767.0F)));
  });
  EXPECT_THAT(loop.kinds(), Contains("vpackssdw"));
  EXPECT_EQ(loop.per(8, "vminps") + loop.per(8, "vmaxps"), 0);
}

TEST(Lifting, RequantizingAddsOnceAndIn32Bits) {
  const Loop loop([](Out<i32> out, In<i32> x) {
    out = cast<i32>((cast<i64>(x) * 1'234'567'891 + (i64{1} << 37)) >> 38) - 3;
  });
  EXPECT_EQ(loop.per(8, "vpaddq"), 0);
  EXPECT_EQ(loop.per(8, "vpaddd"), 1);
}

}  // namespace
}  // namespace loopsmith::test
