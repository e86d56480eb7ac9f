// NEON code as any host sees it. What it computes is tested by the suites that scripts/test-arm runs.
#include <gmock/gmock.h>

#include <string>

#include <loopsmith/export.hpp>
#include <loopsmith/loopsmith.hpp>
#include <loopsmith/text.hpp>

#include "tests/inspect/tools.hpp"
#include "tests/support/decoder.hpp"
#include "tests/support/tiers.hpp"

namespace loopsmith::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;

constexpr Options neon{.isa = Isa::neon};

DynamicKernel kernel_of(std::string_view text) {
  return TextKernel::parse("version 1; " + std::string(text), "k").bind();
}

std::vector<std::string_view> loop_of(std::string_view text, const Options& options = neon) {
  const Compiled compiled(kernel_of(text), ideal_target(options));
  EXPECT_EQ(compiled.audit(), "");
  return compiled.loop_mnemonics();
}

/// Uses `live` values forwards and then backwards, so that they all have to be kept, `rounds` times over.
DynamicKernel crowded(int live, int rounds) {
  Builder builder("crowded");
  Expr x = builder.in(Lane::u32);
  for (int round = 0; round < rounds; ++round) {
    std::vector<Expr> values;
    while (std::ssize(values) < live) values.push_back(x = (x ^ x >> 3) + 0x1234567);
    for (; !values.empty(); values.pop_back()) x = (x ^ x >> 3) + values.back();
  }
  builder.out(Lane::u32) = x;
  return builder.finish();
}

std::uint32_t crowded_value(std::uint32_t x, int live, int rounds) {
  for (int round = 0; round < rounds; ++round) {
    std::vector<std::uint32_t> values;
    while (std::ssize(values) < live) values.push_back(x = (x ^ x >> 3U) + 0x1234567);
    for (; !values.empty(); values.pop_back()) x = (x ^ x >> 3U) + values.back();
  }
  return x;
}

TEST(Neon, WidensAndNarrowsInsideItsArithmetic) {
  const auto blend = loop_of("out u8 d; in u8 a; in u8 b; d = u8((i32(a) * 77 + i32(b) * 150 + 128) >> 8);");
  EXPECT_THAT(blend, IsSupersetOf({"umull", "umull2", "umlal", "umlal2", "addhn2"}));
  EXPECT_THAT(blend, Not(Contains("zip1")));
  EXPECT_THAT(loop_of("out u8 d; in u8 a; in u8 b; d = mul_norm(a, b);"), IsSupersetOf({"urshr", "raddhn2"}));
}

TEST(Neon, AddsUpBytesByDotProductsWhereThereAreAny) {
  const char* text = "result u32 s; in u8 a; s = sum(a);";
  EXPECT_THAT(loop_of(text), Contains("udot"));
  EXPECT_THAT(loop_of(text, {.isa = Isa::neon, .without = {Feature::dotprod}}), Contains("uadalp"));
}

TEST(Neon, LoadsTheChannelsOfWideElementsApart) {
  const auto turn = loop_of(
      "out f32x3 d; in f32x3 p;"
      "d = combine(p[0] * 0.36 + p[1] * 0.48 + p[2] * -0.8 + 10, p[0] * -0.8 + p[1] * 0.6 + p[2] * 0.1 + -4,"
      "            p[0] * 0.48 + p[1] * 0.64 + p[2] * 0.6 + 2.5);");
  EXPECT_THAT(turn, Contains("ld3"));
  EXPECT_THAT(turn, Not(Contains("tbx")));
}

TEST(Neon, ListingsAssembleToTheSameBytes) {
  const Scratch scratch;
  if (!scratch.has("llvm-mc-19")) GTEST_SKIP() << "there is no llvm-mc-19";
  for (const DynamicKernel& kernel :
       {crowded(300, 1), kernel_of("out f32 d; in f32 a; uniform f32 k; d = sin(a) * k;"),
        kernel_of("out u8x3 d; in u8x3 a; in u8x3 b; d = mul_norm(a, b);"),
        kernel_of("out i16 d; result f64 s; in u16 i; table i16 t[]; d = t[i]; s = sum(f64(i));")}) {
    for (const Shape shape : {Shape::line, Shape::plane}) {
      const Explanation explanation = explain_kernel(kernel, neon, shape);
      EXPECT_THAT(explanation.listing, HasSubstr("loop of " + std::to_string(explanation.loop.instructions)));
      EXPECT_EQ(explanation.loop.bytes, 4U * explanation.loop.instructions);
      scratch.write("k.s", explanation.listing);
      const Outcome outcome = scratch.run(
          "llvm-mc-19 -triple=aarch64 -filetype=obj k.s -o k.o && llvm-objcopy-19 -O binary -j .text k.o "
          "k.bin");
      ASSERT_TRUE(outcome.succeeded) << outcome.output;
      EXPECT_EQ(scratch.read("k.bin"), Compiled(kernel, ideal_target(neon), shape).code.bytes);
    }
  }
}

/// The object alone marks the program for BTI, so qemu checks the landing pad of the indirect call.
TEST(Neon, AnExportedObjectLinksAndRuns) {
  const Scratch scratch;
  if (!scratch.has("aarch64-linux-gnu-gcc") || !scratch.has("qemu-aarch64"))
    GTEST_SKIP() << "there is no cross compiler, or no qemu";
  export_kernel(crowded(40, 1), neon, Shape::line, "crowded").save(scratch / "k.o", scratch / "k.h");
  scratch.write("main.c", R"(#include "k.h"
    void _start(void) {
      void (*volatile call)(const uint32_t*, uint32_t*, size_t) = crowded;
      uint32_t in[1] = {7}, out[1];
      call(in, out, 1);
      register long status __asm__("x0") = out[0] != WANTED;
      __asm__ volatile("mov x8, 93; svc 0" : : "r"(status));
    })");
  const Outcome outcome = scratch.run(
      "aarch64-linux-gnu-gcc -static -nostdlib -mbranch-protection=standard -Wl,--fatal-warnings -DWANTED=" +
      std::to_string(crowded_value(7, 40, 1)) +
      "u main.c k.o -o main && qemu-aarch64 -cpu max ./main && aarch64-linux-gnu-readelf -n -wf main");
  EXPECT_TRUE(outcome.succeeded) << outcome.output;
  EXPECT_THAT(outcome.output, HasSubstr("BTI, PAC"));
  EXPECT_THAT(outcome.output, HasSubstr("(v8) at cfa-"));
}

/// The first needs a frame of several pages, and the second more code than a conditional jump can cross.
TEST(Neon, RunsLargeKernels) {
  if (resolve().isa != Isa::neon) GTEST_SKIP() << "this CPU has no neon";
  for (const auto& [live, rounds] : {std::pair(1500, 1), std::pair(20, 1300)}) {
    const DynamicFunction function = specialize(crowded(live, rounds));
    ASSERT_EQ(function.fallback_reason(), "");
    const std::vector<std::uint32_t> in{1, 2, 3, 4, 5};
    std::vector<std::uint32_t> out(in.size());
    function.call({in, out}, in.size());
    for (std::size_t i = 0; i < in.size(); ++i) EXPECT_EQ(out[i], crowded_value(in[i], live, rounds));
  }
}

}  // namespace
}  // namespace loopsmith::test
