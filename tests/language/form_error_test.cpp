// Misuse of rates, runs, bit fields, inner loops, state and kept lists, and of several Builders at once.
#include <array>
#include <cstdint>
#include <set>
#include <vector>

#include "tests/language/refusals.hpp"

namespace loopsmith {
namespace {

using enum Lane;
using test::error_of;
using test::expect_refused;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::array<std::int32_t, 2> two_positions{3, 0};

In<Any> with_margins(Builder& b, Margins margins) {
  const In<Any> in = b.in(u8);
  in.declare_margins(margins);
  return in;
}

Expr nested(int depth, Expr start) {
  return depth == 0 ? start : repeat(2, start, [&](Expr, Expr acc) { return nested(depth - 1, acc + 1); });
}

TEST(FormErrors, DeclarationsThatContradictEachOther) {
  expect_refused("rate 0:1; both numbers must be positive", [](Builder& b) { b.in(u8).declare_rate(0); });
  expect_refused("lowest terms exceed 65535", [](Builder& b) { b.out(u8).declare_rate(1, 65'536); });
  expect_refused("already has a higher rate", [](Builder& b) {
    const In<Any> in = b.in(u8);
    in.declare_rate(4);
    in.declare_rate(2);
  });
  expect_refused("given no positions", [](Builder& b) { b.in(u8).declare_positions({}); });
  expect_refused("negative position -1", [](Builder& b) { b.in(u8).declare_positions(std::array{0, -1}); });
  expect_refused("both positions and edges", [](Builder& b) {
    const In<Any> in = b.in(u8);
    in.declare_positions(two_positions);
    in.declare_edges(EdgeMode::clamp);
  });
}

TEST(FormErrors, BitFields) {
  expect_refused("up to 32 bits, not f32", [](Builder& b) { std::ignore = b.packed_in(f32, 8); });
  expect_refused("u8 has 1 to 8 bits, not 9", [](Builder& b) { std::ignore = b.packed_out(u8, 9); });
  expect_refused("bool has 1 bit, not 0", [](Builder& b) { std::ignore = b.packed_in(boolean, 0); });
  expect_refused("holds bit fields", [](Builder& b) { b.packed_in(u8, 3).declare_margins({.left = 1}); });
  expect_refused("holds bit fields", [](Builder& b) { b.packed_out(u8, 3).declare_rate(2); });
}

TEST(FormErrors, RunsAndNeighbours) {
  expect_refused("run of 3 from (0, 0), outside",
                 [](Builder& b) { std::ignore = with_margins(b, {.right = 1}).run(3); });
  expect_refused("run of 5 from (0, 0), outside", [](Builder& b) {
    const In<Any> in = b.in(u8);
    in.declare_rate(4);
    std::ignore = in.run(4);
    std::ignore = in.run(5);
  });
  expect_refused("has 1 to 21 items, not 22", [](Builder& b) { std::ignore = b.in({u8, 3}).run(22); });
  expect_refused("not an integer", [](Builder& b) { std::ignore = with_margins(b, {.right = 1}).at(0.5); });
  expect_refused("outside its declared",
                 [](Builder& b) { std::ignore = b.in(u8).at(std::int64_t{1} << 32); });
  expect_refused("neighbour must not vary along the row", [](Builder& b) { std::ignore = b.in(u8).at(x()); });
  expect_refused("integer of one channel, not f32",
                 [](Builder& b) { std::ignore = b.in(u8).at(b.uniform(f32)); });
  expect_refused("ls::State", [](Builder& b) {
    const InOut<Any> both = b.in_out(u8);
    both.declare_margins({.left = 1});
    std::ignore = both.at(-1);
  });
  expect_refused("ls::State", [](Builder& b) {
    const InOut<Any> both = b.in_out(u8);
    both.declare_margins({.left = 1});
    std::ignore = both.at(b.uniform(i32));
  });
  expect_refused("u8x6 has no slice of 3 channels from channel 4",
                 [](Builder& b) { std::ignore = slice(b.in({u8, 6}), 4, 3); });
  expect_refused("2 entries has no run of 3", [](Builder&) { std::ignore = lookup<3>(two_positions, x()); });
}

TEST(FormErrors, InnerLoops) {
  const auto same = [](Expr, Expr acc) { return acc; };
  using Same = decltype(same);
  expect_refused("count of an inner loop must not vary",
                 [](Builder& b) { b.out(i32) = repeat(x(), 0, Same()); });
  expect_refused("must be an integer", [](Builder& b) { b.out(i32) = repeat(2.5, 0, Same()); });
  expect_refused("next value of an accumulator: expected i32 but got f32",
                 [](Builder& b) { b.out(i32) = repeat(2, 0, [&](Expr, Expr) { return Expr(b.in(f32)); }); });
  expect_refused("is used outside it", [](Builder& b) {
    Expr escaped;
    std::ignore = repeat(2, 0, [&](Expr k, Expr acc) { return escaped = acc + k; });
    b.out(i32) = escaped;
  });
  expect_refused("is used outside it", [](Builder& b) {
    Expr escaped;
    std::ignore = repeat(2, 0, [&](Expr k, Expr acc) { return acc + (escaped = k); });
    b.out(i32) = repeat(2, 0, [&](Expr, Expr acc) { return acc + escaped; });
  });
  expect_refused("inside an inner loop", [](Builder& b) {
    std::ignore = repeat(2, 0, [&](Expr, Expr acc) { return Expr(b.out(i32) = acc); });
  });
  expect_refused("depends on its own loop", [](Builder&) {
    InnerLoop loop(2);
    std::ignore = loop.carry(loop.counter());
  });
  expect_refused("with 1 accumulators is given 0", [](Builder&) {
    InnerLoop loop(2);
    std::ignore = loop.carry(0);
    std::ignore = loop.finish({});
  });
  expect_refused("must be finished first", [](Builder&) {
    InnerLoop outer(2);
    const InnerLoop inner(2);
    std::ignore = outer.finish({});
  });
  expect_refused("never finished", [](Builder& b) {
    const InnerLoop loop(2);
    std::ignore = b.finish();
  });
  expect_refused("more than 8 deep", [](Builder& b) { b.out(i32) = nested(limits::loop_depth + 1, x()); });
  expect_refused("more than 255 inner loops", [](Builder&) {
    for (int i = 0; i <= limits::loops; ++i) std::ignore = nested(1, x());
  });
}

TEST(FormErrors, ABuilderOutlivesALoopThatThrew) {
  Builder b("recovered");
  auto out = b.out(i32);
  EXPECT_THAT(error_of([] { std::ignore = repeat(2, 0, [](Expr, Expr acc) { return sqrt(acc); }); }),
              HasSubstr("sqrt"));
  out = nested(limits::loop_depth, x());
  std::vector<std::int32_t> values(2);
  specialize(b.finish()).call({values}, 2);
  EXPECT_THAT(values, ElementsAre(510, 511));
}

TEST(FormErrors, StateListsAndReductions) {
  expect_refused("initial value of a state must not vary",
                 [](Builder& b) { const Carried<Any> state(b.in(u8)); });
  expect_refused("never assigned", [](Builder& b) { std::ignore = b.kept(u8); });
  expect_refused("mask of keep: expected bool", [](Builder& b) { b.kept(u8).keep(b.in(u8), 1); });
  expect_refused("keep twice", [](Builder& b) {
    const Kept<Any> list = b.kept(u8);
    list.keep(true, 1);
    list.keep(true, 2);
  });
  expect_refused("reduces 2 channels, not u8x3", [](Builder& b) { b.result({u8, 2}) = sum(b.in({u8, 3})); });
  expect_refused("integer of 32 or 64 bits", [](Builder& b) { b.result(u16) = argmin(b.in(u8)); });
  expect_refused("among f64 values needs 64 bits", [](Builder& b) { b.result(i32) = argmax(b.in(f64)); });
}

TEST(Builders, TwoCanBeOpenAtOnce) {
  Builder first("first");
  Builder second("second");
  auto sums = first.out(i32);
  auto products = second.out(i32);
  const Expr a = first.in(i32);
  const Expr b = second.in(i32);
  const Expr shared = lookup(two_positions, x()) + 2;  // 5, 2: it belongs to neither.
  const Expr partial = a + shared;
  products = shared * b;
  sums = partial + x();
  EXPECT_THAT(error_of([&] { std::ignore = a + b; }), HasSubstr("belongs to another kernel"));
  EXPECT_THAT(error_of([&] { sums = b; }), HasSubstr("belongs to another kernel"));

  const std::vector<std::int32_t> in{10, 20};
  std::vector<std::int32_t> out(2);
  specialize(first.finish()).call({out, in}, 2);
  EXPECT_THAT(out, ElementsAre(15, 23));
  products += 1;
  specialize(second.finish()).call({out, in}, 2);
  EXPECT_THAT(out, ElementsAre(51, 41));
}

TEST(Builders, EveryDeclarationIsPartOfTheKey) {
  using Change = void (*)(const In<Any>&, Result<Any>&);
  const std::array<Change, 8> changes{
      [](const In<Any>&, Result<Any>&) {},
      [](const In<Any>& in, Result<Any>&) { in.declare_rate(3, 2); },
      [](const In<Any>& in, Result<Any>&) { in.declare_rate(2, 3); },
      [](const In<Any>& in, Result<Any>&) { in.declare_edges(EdgeMode::clamp); },
      [](const In<Any>& in, Result<Any>&) { in.declare_edges(EdgeMode::mirror); },
      [](const In<Any>& in, Result<Any>&) { in.declare_positions(two_positions); },
      [](const In<Any>& in, Result<Any>&) { in.declare_positions(std::array{0, 3}); },
      [](const In<Any>& in, Result<Any>& result) { result = argmin(in); }};
  std::set<std::vector<std::byte>> keys;
  const auto add = [&](int bits, Change change) {
    Builder b("same name");
    auto result = b.result(u32);
    const In<Any> in = bits == 0 ? b.in(u32) : b.packed_in(u32, bits);
    result = min_of(in);
    change(in, result);
    const DynamicKernel kernel = b.finish();
    keys.emplace(kernel.content().begin(), kernel.content().end());
  };
  for (const Change change : changes) add(0, change);
  for (const int bits : {0, 5, 6}) add(bits, changes[0]);
  EXPECT_EQ(keys.size(), changes.size() + 2);
}

}  // namespace
}  // namespace loopsmith
