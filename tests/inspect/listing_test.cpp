// Listings and exported objects: the two ways in which generated code leaves the process.
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <loopsmith/assemble.hpp>
#include <loopsmith/export.hpp>
#include <loopsmith/loopsmith.hpp>

#include "tests/inspect/tools.hpp"
#include "tests/support/native.hpp"
#include "tests/support/tiers.hpp"
#include "tests/support/values.hpp"

namespace loopsmith {
namespace {

using std::int16_t;
using std::uint8_t;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

const Kernel amplify{"amplify", [](float gain, Out<int16_t> out, In<int16_t> in, Uniform<float> bias) {
                       const Value<float> scaled = cast<float>(in) * gain + bias;
                       annotate(scaled, "with the bias");
                       out = saturate<int16_t>(round(scaled));
                     }};

// Between them, these use most kinds of instruction and constant.
const Kernel mixture{"mixture", [](int kind, Out<uint8_t> out, In<uint8_t> in) {
                       const Value<uint8_t> x = in;
                       const auto real = [&] { return cast<float>(x); };
                       if (kind == 0) out = add_sat(mul_norm(x, x), 17);
                       if (kind == 1) out = select(x > 100, x / 7, x >> 3);
                       if (kind == 2) out = cast<uint8_t>(sqrt(real()) * 15.0F + min(real(), 3.0F));
                       if (kind == 3) out = saturate<uint8_t>(exp(real() * 0.02F) + cast<float>(x * x));
                       if (kind == 4) out = cast<uint8_t>(cast<std::int64_t>(x) * 0x1234'5678'9ABC >> 29);
                       if (kind == 5)
                         out = cast<uint8_t>(cast<int>(floor(real() * cast<float>(index<uint8_t>()) - 7.5F)));
                     }};
constexpr int kinds = 6;

auto throws(const char* cause) { return testing::ThrowsMessage<Error>(HasSubstr(cause)); }

LOOPSMITH_TIER_SUITE(Listings);

TEST_P(Listings, ReassembleIntoFunctionsThatBehaveTheSame) {
  using Prototype = void(uint8_t*, const uint8_t*, std::size_t);
  const test::Scratch scratch;
  if (!scratch.has("as")) GTEST_SKIP() << "binutils are not installed";
  if (options().isa == Isa::scalar) GTEST_SKIP() << "the scalar path has no listing";
  const std::vector input = test::random_values<uint8_t>(1, 300);
  int listed = 0;
  for (int kind = 0; kind < kinds; ++kind) {
    const auto fn = specialize(options(), mixture, kind);
    if (fn.isa() == Isa::scalar) continue;
    ++listed;
    const auto by_gnu = scratch.gnu_assembled(fn.listing());
    ASSERT_FALSE(HasFailure());
    const test::NativeCode placed(by_gnu, 0);
    const auto by_us = assemble<Prototype>(options(), fn.listing());
    for (Prototype* again : {reinterpret_cast<Prototype*>(placed.entry()), by_us.native()}) {
      for (const std::size_t count : {0, 1, 7, 64, 300}) {
        std::vector<uint8_t> expected(input.size());
        std::vector<uint8_t> actual(input.size());
        fn(expected.data(), input.data(), count);
        again(actual.data(), input.data(), count);
        EXPECT_EQ(actual, expected) << fn.listing();
      }
    }
  }
  EXPECT_GT(listed, 0);
}

TEST_P(Listings, AreReadByLlvmToo) {
  const test::Scratch scratch;
  if (!scratch.has("llvm-mc-19")) GTEST_SKIP() << "there is no llvm-mc-19";
  if (options().isa == Isa::scalar) GTEST_SKIP() << "the scalar path has no listing";
  int listed = 0;
  for (int kind = 0; kind < kinds; ++kind) {
    const auto fn = specialize(options(), mixture, kind);
    if (fn.isa() == Isa::scalar) continue;
    ++listed;
    scratch.write("code.s", fn.listing());
    const auto outcome = scratch.run("llvm-mc-19 -triple=x86_64 -filetype=obj code.s -o code.o");
    EXPECT_TRUE(outcome.succeeded) << outcome.output;
  }
  EXPECT_GT(listed, 0);
}

class Inspection : public testing::Test {
 protected:
  void SetUp() override {
    if (resolve(sse2).isa != Isa::sse2) GTEST_SKIP() << "the target is below SSE2";
  }

  static constexpr Options sse2{.isa = Isa::sse2};
  test::Scratch scratch_;
};

TEST_F(Inspection, ListingShowsOperationsAnnotationsAndConstants) {
  EXPECT_THAT(specialize(sse2, amplify, 0.75F).listing(),
              AllOf(HasSubstr("ls_amplify:\n"), HasSubstr(".Lloop:\n"), HasSubstr("    # with the bias\n"),
                    ContainsRegex("mulps [^\n]*# v[0-9]+ = mul.f32 v[0-9]+, 0.75\n"),
                    ContainsRegex("0x3f400000 +# 0.75\n")));
}

TEST_F(Inspection, IrIsThereOnTheScalarPathToo) {
  const auto fn = specialize({.isa = Isa::scalar}, amplify, 0.75F);
  EXPECT_THAT(fn.ir(),
              AllOf(HasSubstr("arg1: in i16\n"), ContainsRegex("hoisted v[0-9]+ = uniform.f32 arg2\n"),
                    ContainsRegex("add.f32 [^\n]*# with the bias\n"), ContainsRegex("arg0 = v[0-9]+\n$")));
  EXPECT_THAT([&] { static_cast<void>(fn.listing()); }, throws("its target is the scalar path"));
  EXPECT_THAT([] { static_cast<void>(assemble<void()>("ret").ir()); }, throws("has no IR"));
  EXPECT_THAT([] { static_cast<void>(FunctionBase().listing()); }, throws("empty"));
}

TEST_F(Inspection, LoopStatisticsDescribeTheLoopInTheListing) {
  const auto fn = specialize(sse2, amplify, 0.75F);
  const std::string listing = fn.listing();
  const std::size_t begin = listing.find(".Lloop:");
  const std::string loop = listing.substr(begin, listing.find(" .Lloop", begin) + 7 - begin);
  const LoopStatistics statistics = fn.loop_statistics();
  int instructions = 0;
  for (std::size_t at = 0; (at = loop.find("\n    ", at + 1)) != std::string::npos;)
    instructions += loop[at + 5] == '#' ? 0 : 1;
  EXPECT_EQ(statistics.instructions, instructions);
  EXPECT_EQ(statistics.branches, 2);  // The back edge, and the guard of the conversion's fix-ups.
  EXPECT_GE(statistics.elements, 8);

  const LoopStatistics nested =
      assemble<void()>("a: nop\nb: inc eax\ndec ecx\njnz b\njz a\nret").loop_statistics();
  EXPECT_EQ(nested.instructions, 3);
  EXPECT_EQ(nested.bytes, 6);
  EXPECT_EQ(assemble<void()>("ret").loop_statistics().instructions, 0);
}

TEST_F(Inspection, NamesAndAnnotationsStayText) {
  const Kernel hostile{"*/ rax\nud2", [](InOut<uint8_t> x) {
                         const Value<uint8_t> next = x + 1;
                         annotate(next, "one\nud2\r.error \"two\" /* \x1B[0m");
                         x = next;
                       }};
  const auto fn = specialize(sse2, hostile);
  EXPECT_THAT(fn.listing(),
              AllOf(HasSubstr("ls____rax_ud2:"), HasSubstr("one\\x0aud2\\x0d"), Not(HasSubstr("\x1B"))));
  EXPECT_THAT(fn.ir(), Not(HasSubstr("\nud2")));
  EXPECT_THAT(export_kernel(fn, "f").header, Not(HasSubstr("ud2")));
  uint8_t value = 1;
  assemble<void(uint8_t*, std::size_t)>(fn.listing())(&value, 1);
  EXPECT_EQ(value, 2);
}

DynamicKernel weighted_total() {
  Builder builder("total");
  auto total = builder.add<Result<std::int32_t>>();
  const auto in = builder.add<In<uint8_t>>();
  total = sum(cast<std::int32_t>(in) * builder.add<Uniform<std::int32_t>>());
  return builder.finish();
}

TEST_F(Inspection, ExportedKernelsLinkAndRunWithoutTheLibrary) {
  if (!scratch_.has("cc")) GTEST_SKIP() << "there is no C compiler";
  const auto save = [&](const ExportedKernel& kernel, const std::string& stem) {
    kernel.save(scratch_ / (stem + ".o"), scratch_ / (stem + ".h"));
  };
  save(export_kernel(specialize(amplify, 0.75F), "amplify"), "line");
  save(export_kernel(specialize_2d(sse2, amplify, 2.0F), "amplify_rows"), "plane");
  save(export_kernel(specialize(sse2, weighted_total()), "packed_total"), "packed");
  save(export_kernel(weighted_total(), sse2, Shape::line, "total",
                     std::array<std::string, 3>{"int", "*/", "NULL"}),
       "direct");
  scratch_.write("main.c", R"(
    #include <stdio.h>
    #include "line.h"
    #include "line.h"
    #include "plane.h"
    #include "packed.h"
    #include "direct.h"
    int main(void) {
      int16_t in[40], out[40];
      uint8_t bytes[3] = {1, 2, 250};
      int32_t sums[2];
      uint64_t slots[4] = {(uintptr_t)&sums[0], (uintptr_t)bytes, 2, 3};
      for (int i = 0; i < 40; ++i) in[i] = (int16_t)(100 * i);
      amplify(out, in, 1.0f, 40);
      printf("%d %d ", out[1], out[39]);
      amplify_rows(out, 20, in, 40, 0.0f, 3, 2);
      packed_total(slots);
      total(&sums[1], bytes, -1, 3);
      printf("%d %d %d\n", out[12], (int)sums[0], (int)sums[1]);
      return 0;
    })");
  for (const std::string mode : {"-std=c99 -pie -fPIE", "-std=c99 -no-pie", "-x c++"}) {
    const auto [succeeded, output] =
        scratch_.run("cc -Wall -Wextra -pedantic -Werror " + mode +
                     " main.c -x none *.o -Wl,--fatal-warnings -o main && ./main");
    EXPECT_TRUE(succeeded);
    EXPECT_EQ(output, "76 2926 4400 506 -253\n");
  }
  EXPECT_THAT(scratch_.run("readelf -lW main").output, ContainsRegex("GNU_STACK[^\n]* RW +0x"));
  EXPECT_THAT(scratch_.run("readelf --debug-dump=frames-interp line.o").output, HasSubstr("rbp+16"));
}

TEST_F(Inspection, ExportForABuildDoesNotDependOnThisCpu) {
  const ExportedKernel old = export_kernel(weighted_total(), {.isa = Isa::amd3dnow}, Shape::plane, "f");
  EXPECT_THAT(old.header, AllOf(HasSubstr("amd3dnow"), HasSubstr("ptrdiff_t /* in1_stride */")));
}

TEST_F(Inspection, ExportRefusesWhatItCannotDoAndLeavesNothingBehind) {
  const auto fn = specialize(sse2, amplify, 0.75F);
  for (const char* symbol : {"", "2x", "a b", "int", "f(); //"}) {
    EXPECT_THAT([&] { static_cast<void>(export_kernel(fn, symbol)); }, throws("not a name"));
  }
  EXPECT_THAT([] { static_cast<void>(export_kernel(assemble<void()>("ret"), "f")); }, throws("assembly"));
  EXPECT_THAT([] { static_cast<void>(export_kernel(specialize({.isa = Isa::scalar}, amplify, 1), "f")); },
              throws("scalar"));

  const ExportedKernel kernel = export_kernel(fn, "f");
  scratch_.write("f.o", "old");
  EXPECT_THAT([&] { kernel.save(scratch_ / "f.o", scratch_ / "missing/f.h"); }, throws("No such file"));
  EXPECT_THAT([&] { kernel.save(scratch_ / "f.o", scratch_ / "."); }, throws("not a regular file"));
  EXPECT_THAT([&] { kernel.save(scratch_ / "f.o", scratch_ / "f.o"); }, throws("both"));
  EXPECT_EQ(scratch_.run("ls; cat f.o").output, "f.o\nold");
}

}  // namespace
}  // namespace loopsmith
