// Misuse that only shows while a kernel is being described, and the limits.
#include <cstdint>
#include <functional>
#include <vector>

#include <gmock/gmock.h>

#include <loopsmith/loopsmith.hpp>

#include "tests/language/refusals.hpp"
#include "tests/support/tiers.hpp"

namespace loopsmith {
namespace {

using enum Lane;
using test::error_of;
using test::expect_refused;
using testing::HasSubstr;

TEST(Errors, TypesThatDoNotMatch) {
  expect_refused("add: expected i32 but got f32", [](Builder& b) { b.out(i32) = b.in(i32) + b.in(f32); });
  expect_refused("expected u8x3 but got u8x2", [](Builder& b) { b.out(u8) = b.in({u8, 2}) + b.in({u8, 3}); });
  expect_refused("assignment: expected u8 but got i8", [](Builder& b) { b.out(u8) = b.in(i8); });
  expect_refused("sqrt is not defined for i32", [](Builder& b) { b.out(i32) = sqrt(b.in(i32)); });
  expect_refused("add is not defined for f16", [](Builder& b) { b.out(f16) = b.in(f16) + 1; });
  expect_refused("expected bool", [](Builder& b) { b.out(i32) = select(b.in(i32), 1, 2); });
  expect_refused("expected f32 but got i32", [](Builder& b) { b.out(f32) = Value<float>(Expr(b.in(i32))); });
  expect_refused("saturate converts to an integer",
                 [](Builder& b) { b.out(f32) = saturate(f32, b.in(i32)); });
  expect_refused("bit_cast cannot make u16 of u8", [](Builder& b) { b.out(u16) = bit_cast(u16, b.in(u8)); });
  expect_refused("no such lane", [](Builder& b) { b.out(static_cast<Lane>(lane_count)) = 0; });  // NOLINT
}

TEST(Errors, NumbersThatDoNotFit) {
  expect_refused("256 does not fit u8", [](Builder& b) { b.out(u8) = b.in(u8) + 256; });
  expect_refused("-1 does not fit u8", [](Builder& b) { b.out(u8) = max(b.in(u8), -1); });
  expect_refused("200 does not fit i8", [](Builder& b) { b.out(boolean) = b.in(i8) < 200; });
  expect_refused("does not fit i32", [](Builder& b) { b.out(i32) = b.in(i32) * 0.5; });
  expect_refused("division by a constant zero", [](Builder& b) { b.out(i32) = b.in(i32) / 0; });
  expect_refused("division by a constant zero", [](Builder& b) { b.out(u8) = b.in(u8) % constant(u8, 0); });
}

TEST(Errors, ChannelsThatDoNotExist) {
  expect_refused("u8x2 has no channel 2", [](Builder& b) { b.out(u8) = b.in({u8, 2})[2]; });
  expect_refused("channels, not 65", [](Builder& b) { b.out(u8) = combine(b.in({u8, 64}), 1); });
  expect_refused("channels, not 0", [](Builder& b) { b.out({u8, 0}) = 0; });
  expect_refused("at least one value", [](Builder& b) { b.out(u8) = combine(std::span<const Operand>()); });
}

TEST(Errors, OperationsCalledWrongly) {
  expect_refused("add takes 2 operands, not 1",
                 [](Builder& b) { b.out(i32) = operate(Op::add, std::array<Operand, 1>{1}); });
  expect_refused("cast has a function of its own",
                 [](Builder& b) { b.out(i32) = operate(Op::cast, std::array<Operand, 1>{1}); });
}

TEST(Errors, OutputsAndResults) {
  expect_refused("argument 1 is an output that is never assigned",
                 [](Builder& b) { std::ignore = b.out(u8); });
  expect_refused("never assigned", [](Builder& b) { std::ignore = b.result(u8); });
  expect_refused("read before it is assigned", [](Builder& b) {
    Out<Any> out = b.out(u8);
    out += 1;
  });
  expect_refused("is u8, which cannot hold this reduction of u16",
                 [](Builder& b) { b.result(u8) = sum(b.in(u16)); });
  expect_refused("cannot hold", [](Builder& b) { b.result(i32) = max_of(b.in(f32)); });
  expect_refused("cannot hold", [](Builder& b) { b.result(i32) = any(b.in(boolean)); });
  expect_refused("reduces one channel", [](Builder& b) { b.result(u32) = sum(b.in({u8, 4})); });
}

TEST(Errors, NeighboursAndSubsampling) {
  expect_refused("(1, 0), outside its declared margins", [](Builder& b) { b.out(u8) = b.in(u8).at(1); });
  expect_refused("margin outside 0 to 32767", [](Builder& b) { b.in(u8).declare_margins({.left = -1}); });
  expect_refused("margin outside",
                 [](Builder& b) { b.in(u8).declare_margins({.right = limits::margin + 1}); });
  expect_refused("specialize_2d", [](Builder& b) { b.in(u8).declare_margins({.top = 1}); });
  expect_refused("by 1, 2 or 4, not 3", [](Builder& b) { b.in(u8).declare_subsampling(3); });
  expect_refused("both positions and a rate", [](Builder& b) {
    const In<Any> in = b.in(u8);
    in.declare_subsampling(2);
    in.declare_positions(std::array{0, 1});
  });
}

TEST(Errors, Tables) {
  expect_refused("index must be an integer", [](Builder& b) { b.out(u8) = b.table(u8)[b.in(f32)]; });
  expect_refused("too short to hold u32", [](Builder& b) { b.out(u32) = b.table(u8, 3).read(u32, 0); });
  expect_refused("its index can have only one",
                 [](Builder& b) { b.out({u8, 2}) = b.table({u8, 2})[b.in({u8, 2})]; });
  expect_refused("empty table",
                 [](Builder& b) { b.out(u8) = lookup(std::vector<std::uint8_t>(), b.in(u8)); });
  expect_refused("needs dynamic_size", [](Builder& b) { std::ignore = b.table(u8, std::size_t{1} << 31U); });
}

TEST(Errors, ValuesStayWithTheirKernel) {
  Expr stray;
  {
    Builder first("first");
    stray = first.in(i32);
  }
  EXPECT_THAT(error_of([&] { std::ignore = stray + 1; }), HasSubstr("only inside a description"));
  Builder second("second");
  EXPECT_THAT(error_of([&] { second.out(i32) = stray; }), HasSubstr("belongs to another kernel"));
}

TEST(Errors, BuildersAreFinishedOnce) {
  Builder outer("outer");
  outer.out(u8) = 1;
  std::ignore = outer.finish();
  EXPECT_THAT(error_of([&] { std::ignore = outer.in(u8); }), HasSubstr("already finished"));
  expect_refused("before its target is known", [](Builder&) { std::ignore = target(); });
}

TEST(Limits, AreErrorsWhenPassed) {
  expect_refused("more than 250000 operations", [](Builder& b) {
    for (Expr x = b.in(u32);;) x = x * x;
  });
  expect_refused("more than 250000 operations", [](Builder& b) {
    Expr x = b.in(f32);
    for (int i = 0; i < 20'000; ++i) x = sin(x);
    b.out(f32) = x;
  });
  expect_refused("more than 64 arguments", [](Builder& b) {
    for (;;) std::ignore = b.in(u8);
  });
  expect_refused("baked tables are larger than", [](Builder& b) {
    b.out(u8) = lookup(std::vector<std::uint8_t>(limits::baked_table_bytes + 1), b.in(u32));
  });
}

TEST(Limits, TooManyValuesAtOnceAreRefused) {
  Builder builder("crowded");
  std::vector<Expr> values{builder.in({f64, 4})};
  while (values.size() < 40'000) values.push_back(sqrt(values.back()));
  Expr total = values.back();
  for (; !values.empty(); values.pop_back()) total /= values.back();
  builder.out({f64, 4}) = total;
  EXPECT_THAT(error_of([&] { std::ignore = specialize({.isa = Isa::scalar}, builder.finish()); }),
              HasSubstr("needed at the same time"));
}

LOOPSMITH_TIER_SUITE(Limit);

TEST_P(Limit, ThirtyThousandOperationsCompile) {
  constexpr int rounds = 10'000;
  const auto scramble = [](auto x, auto y) {
    for (int i = 0; i < rounds; ++i) x = (x ^ x >> 3) + y;
    return x;
  };
  Builder builder("long");
  const Expr seed = builder.in(u32);
  builder.out(u32) = scramble(seed, seed);
  const DynamicFunction function = specialize(options(), builder.finish());
  EXPECT_EQ(function.fallback_reason(), "");

  const std::vector<std::uint32_t> in{1, 2, 3, 0xFFFF'FFFF, 77};
  std::vector<std::uint32_t> out(in.size());
  function.call({in, out}, in.size());
  for (std::size_t i = 0; i < in.size(); ++i) EXPECT_EQ(out[i], scramble(in[i], in[i]));
}

TEST_P(Limit, SixtyFourArraysOnAPlane) {
  constexpr std::size_t width = 70;
  Builder builder("wide");
  Out<Any> out = builder.out(u16);
  Expr total = constant(u16, 0);
  for (std::size_t i = 1; i < limits::arguments; ++i) total += builder.in(u16)*i;
  out = total;

  std::vector<std::vector<std::uint16_t>> arrays;
  std::vector<CallArgument> operands;
  operands.reserve(limits::arguments);
  for (std::size_t i = 0; i < limits::arguments; ++i)
    operands.emplace_back(arrays.emplace_back(2 * width, i), 2 * width);
  const DynamicFunction function = specialize_2d(options(), builder.finish());
  EXPECT_EQ(function.fallback_reason(), "");
  function.call(operands, width, 2);
  EXPECT_THAT(arrays[0], testing::Each(63 * 64 * 127 / 6 % 65536));
}

TEST_P(Limit, TheWidestMarginsAreRead) {
  Builder builder("far");
  const In<Any> in = builder.in(u32);
  in.declare_margins({.left = limits::margin, .right = limits::margin});
  builder.out(u32) = in.at(limits::margin) - in.at(-limits::margin);
  std::vector<std::uint32_t> ramp(2 * limits::margin + 40);
  for (std::size_t i = 0; i < ramp.size(); ++i) ramp[i] = i;
  std::vector<std::uint32_t> out(40);
  specialize(options(), builder.finish()).call({ramp, out}, out.size());
  EXPECT_THAT(out, testing::Each(2 * limits::margin));
}

TEST(Limits, TheLargestBakedTableIsRead) {
  static constexpr Kernel kernel{"big", [](InOut<std::uint32_t> x) {
                                   std::vector<std::uint32_t> table(limits::baked_table_bytes / 4);
                                   table.back() = 7;
                                   x = lookup(table, x);
                                 }};
  std::vector<std::uint32_t> values{0, limits::baked_table_bytes / 4 - 2, limits::baked_table_bytes / 4 - 1,
                                    ~0U};
  Specializer().specialize(kernel)(values);
  EXPECT_THAT(values, testing::ElementsAre(0, 0, 7, 7));
}

}  // namespace
}  // namespace loopsmith
