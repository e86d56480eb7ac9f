// Texts with shaped arrays, inner loops, state and compaction, against results worked out by hand.
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include <loopsmith/loopsmith.hpp>
#include <loopsmith/text.hpp>

#include "tests/support/tiers.hpp"
#include "tests/text/exercise.hpp"

namespace loopsmith::test {
namespace {

using testing::ElementsAre;
using Integers = std::vector<std::int32_t>;

DynamicFunction compiled(const std::string& source) { return specialize(TextKernel::parse(source).bind()); }

/// For a text whose arguments are an output and an input of i32.
Integers run(const std::string& source, const Integers& in, std::size_t count, std::size_t results = 0) {
  Integers out(results > 0 ? results : count);
  compiled(source).call({out, in}, count);
  return out;
}

TEST(TextForms, RecordsHaveUpTo64Channels) {
  EXPECT_THAT(run("out i32x5 o; in i32x6 a; o = combine(slice(a, 4, 2), swizzle(a, 1, 0), sum_channels(a));",
                  {1, 2, 3, 4, 5, 6}, 1, 5),
              ElementsAre(5, 6, 2, 1, 21));
  EXPECT_THAT(run("out i32 o; in i32 a; o = sum_channels(i32x64(a)) + i32x5(1, 2, 3, 4, a)[4];", {10}, 1),
              ElementsAre(650));
  EXPECT_THAT(run("const i32 k[] = {1, 2, 3, 4, 5, 6}; out i32 o; in i32 a; o = sum_channels(k[a + i32x5(0, "
                  "1, 2, 3, 4)]);",
                  {0, 1, 9}, 3),
              ElementsAre(15, 20, 30));
}

TEST(TextForms, ArraysHaveRates) {
  EXPECT_THAT(run("out i32 o; in i32 a rate(3); o = sum_channels(a.run(3));", {1, 2, 3, 4, 5, 6}, 2),
              ElementsAre(6, 15));
  EXPECT_THAT(run("out i32 o; in i32 a rate(2, 3); o = a;", {7, 8, 9}, 4), ElementsAre(7, 7, 8, 9));
  EXPECT_THAT(run("out i32 o subsampled(2); in i32 a; o = a;", {1, 2, 3, 4, 5}, 5, 3), ElementsAre(1, 3, 5));
  EXPECT_THAT(run("out i32 o; in i32 a subsampled(2) margins(0, 1); o = a.at(1);", {1, 2, 3}, 4),
              ElementsAre(2, 2, 3, 3));
}

TEST(TextForms, ARateGoesWithSubsampledRows) {
  const Integers in{1, 2, 3, 4};
  Integers out(4);
  specialize_2d(TextKernel::parse("out i32 o; in i32 a rate(2) subsampled(1, 2); o = a.at(1);").bind())
      .call({SpanRows(out, 8), SpanRows(in, 16)}, 2, 2);
  EXPECT_THAT(out, ElementsAre(2, 4, 2, 4));
}

TEST(TextForms, ArraysHaveEdgesAndPositions) {
  EXPECT_THAT(run("out i32 o; in i32 a margins(2, 0) edges(clamp); o = a.at(-2);", {1, 2, 3, 4}, 4),
              ElementsAre(1, 1, 1, 2));
  EXPECT_THAT(run("out i32 o; in i32 a edges(mirror) margins(2, 0); o = a.at(-2);", {1, 2, 3, 4}, 4),
              ElementsAre(3, 2, 1, 2));
  EXPECT_THAT(
      run("const i32 s[] = {2, 0, 1}; out i32 o; in i32 a positions(s) margins(0, 1); o = a * a.at(1);",
          {1, 2, 3, 4}, 3),
      ElementsAre(12, 2, 6));
  Integers row{1, 2, 4};
  compiled("inout i32 a margins(0, 1); a += a.at(1);").call({row}, 2);
  EXPECT_THAT(row, ElementsAre(3, 6, 4));
}

TEST(TextForms, BitFieldsArePacked) {
  const std::array<std::uint8_t, 2> nibbles{0xF1, 0x0E};
  std::array<std::uint8_t, 1> bitmap{0x80};
  compiled("out bool negative bits(1); in i8 a bits(4); negative = a < 0;").call({bitmap, nibbles}, 4);
  EXPECT_EQ(bitmap[0], 0b1000'0110);
}

TEST(TextForms, RepeatAccumulatesWhatItAssigns) {
  EXPECT_THAT(
      run("out i32 o; in i32 a margins(0, 2); o = 0; repeat (k, 3) o = o * 10 + a.at(k);", {1, 2, 3, 4}, 2),
      ElementsAre(123, 234));
  EXPECT_THAT(run("i32 fibonacci(p, q, n) { repeat (k, n) { let next = p + q; p = q; q = next; } return p; }"
                  "out i32 o; in i32 a; o = fibonacci(i32(0), a, 10) + fibonacci(a, a, -1);",
                  {1, 2}, 2),
              ElementsAre(56, 112));
  EXPECT_THAT(
      run("out i32 o; in i32 a; o = a; repeat (i, 4) repeat (j, i) for (let n = 0; n < 2; n++) o += j;",
          {100}, 1),
      ElementsAre(108));
  EXPECT_THAT(run("out i32 o; in i32 a; o = a; repeat (i, 4) {}", {5}, 1), ElementsAre(5));
}

TEST(TextForms, StatePassesToTheNextElementAndCall) {
  const DynamicFunction running =
      compiled("out i32 before; in i32 a; state i32 total; before = total; total += a;");
  const Integers in{1, 2, 3};
  Integers out(3);
  Integers total{10};
  running.call({out, in, total}, 3);
  running.call({out, in, total}, 3);
  EXPECT_THAT(out, ElementsAre(16, 17, 19));
  EXPECT_THAT(total, ElementsAre(22));

  // Each call of the function, and each turn of the loop, carries a value of its own.
  EXPECT_THAT(run("let delay(v) { carried i32 last = -1; let old = last; last = v; return old; }"
                  "out i32 o; in i32 a; o = a; for (let n = 0; n < 2; n++) o = delay(o);",
                  {1, 2, 3, 4}, 4),
              ElementsAre(-1, -1, 1, 2));
  EXPECT_THAT(run("out i32 o; in i32 a; carried i32 s = 0; repeat (k, 2) s += a; o = s;", {1, 2, 3}, 3),
              ElementsAre(2, 6, 12));
}

TEST(TextForms, ElementsAreKeptAndLocated) {
  const Integers in{5, -1, 7, -1};
  Integers positive(4, 99);
  std::size_t count = 0;
  Integers least(1);
  Integers totals(2);
  compiled(
      "kept i32 o; in i32 a; result i32 least; result i32x2 totals;"
      "o.keep(a > 0, guard(a > 6, 70 / a, a)); least = argmin(a); totals = sum(combine(a, a * a));")
      .call({KeptSpan(std::span(positive), &count), in, least, totals}, 4);
  EXPECT_EQ(count, 2);
  EXPECT_THAT(positive, ElementsAre(5, 10, 99, 99));
  EXPECT_THAT(least, ElementsAre(1));
  EXPECT_THAT(totals, ElementsAre(10, 76));
}

LOOPSMITH_TIER_SUITE(TextFormsOnTier);

TEST_P(TextFormsOnTier, TheFuzzersSeedsStayInTheirArrays) {
  Specializer specializer;
  for (const char* name : {"/windows.loop", "/fields.loop", "/state.loop"}) {
    const DynamicKernel kernel = TextKernel::read(std::string(SEEDS) + name).bind();
    for (const std::size_t width : {0, 1, 3, 70}) {
      for (const std::size_t height : {0, 2}) {
        EXPECT_EQ(
            compare(specializer, kernel, kernel, {.options = options(), .width = width, .height = height}),
            "")
            << name << ' ' << width;
      }
    }
  }
}

}  // namespace
}  // namespace loopsmith::test
