// What checked calls require of rates, positions, bit fields, states and kept lists, and of typed slots.
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "tests/language/refusals.hpp"

namespace loopsmith {
namespace {

using test::error_of;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using Bytes = std::vector<std::uint8_t>;

#define EXPECT_REFUSED(cause, ...) EXPECT_THAT(error_of([&] { __VA_ARGS__; }), HasSubstr(cause))

TEST(FormCalls, LengthsFollowTheRates) {
  static constexpr Kernel kernel{"rates", [](Out<std::uint8_t> out, In<std::uint8_t> in) {
                                   out.declare_rate(1, 2);
                                   in.declare_rate(3, 2);
                                   in.declare_margins({.left = 1});
                                   out = in.at(-1);
                                 }};
  const auto f = specialize(kernel);
  Bytes in{1, 2, 3, 4, 5, 6, 7, 8, 9};
  Bytes out(3);
  EXPECT_REFUSED("do not give the count", f(out, in));
  EXPECT_REFUSED("argument 2 has a length of 9 where this call needs 10", f(out, in, 6));
  EXPECT_REFUSED("argument 1 has a length of 2 where this call needs 3", f(std::span(out).first(2), in, 5));
  EXPECT_REFUSED("where this call needs", f(out, in, SIZE_MAX));
  EXPECT_REFUSED("overlaps", f(in, in, 1));
  EXPECT_THAT(out, Each(0));
  f(out, in, 5);
  EXPECT_THAT(out, ElementsAre(1, 4, 7));
}

TEST(FormCalls, PositionsLimitTheWidthAndEdgesNeedNoMargins) {
  static constexpr Kernel kernel{"placed", [](Out<std::uint8_t> out, In<std::uint8_t> a, In<std::uint8_t> b) {
                                   a.declare_positions(std::array{3, 0});
                                   b.declare_margins({.left = 1});
                                   b.declare_edges(EdgeMode::clamp);
                                   out = a + b.at(-1);
                                 }};
  const auto f = specialize(kernel);
  const Bytes in{1, 2, 3, 4};
  Bytes out(4);
  EXPECT_REFUSED("positions for 2 columns, not for 3", f(out, in, in, 3));
  EXPECT_REFUSED("length of 3 where this call needs 4", f(out, std::span(in).first(3), in, 1));
  EXPECT_REFUSED("argument 1 overlaps argument 3", f(out, in, out, 2));
  f(out, in, std::span(in).first(2), 2);
  EXPECT_THAT(out, ElementsAre(5, 2, 0, 0));
}

TEST(FormCalls, BitFieldsNeedTheirOffsetAndOwnBytes) {
  static constexpr Kernel kernel{
      "fields", [](PackedOut<std::uint8_t, 4> out, PackedIn<std::uint8_t, 4> in) { out = in; }};
  const auto f = specialize(kernel);
  Bytes bytes{0x21, 0x43, 0, 0};
  EXPECT_REFUSED("length of 4 where this call needs 5", f({bytes, 20}, bytes, 4));
  EXPECT_REFUSED("where this call needs", f({bytes, SIZE_MAX}, bytes, 1));
  EXPECT_REFUSED("overlaps", f(bytes, bytes, 2));
  EXPECT_REFUSED("overlaps", f({bytes, 12}, bytes, 3));
  f({bytes, 20}, {bytes, 4}, 3);
  EXPECT_THAT(bytes, ElementsAre(0x21, 0x43, 0x20, 0x43));

  const Bytes in{0x21, 0x43};
  EXPECT_REFUSED("overlap at a stride of 1", specialize_2d(kernel)({bytes, 1, 4}, {in, 1}, 2, 2));
  specialize_2d(kernel)({bytes, -2, 4}, {in, 1}, 2, 2);
  EXPECT_THAT(bytes, ElementsAre(0x31, 0x44, 0x10, 0x42));
}

TEST(FormCalls, AKeptListNeedsRoomAndACountOfItsOwn) {
  using Size = std::size_t;
  static constexpr Kernel kernel{"odd", [](Kept<Size> out, In<Size> in, State<Size, 2> seen) {
                                   out.keep((in & 1) == 1, in);
                                   seen += 1;
                                 }};
  const auto f = specialize(kernel);
  std::vector<Size> in{1, 2, 3, 4};
  std::vector<Size> out(4);
  std::array<Size, 2> seen{};
  Size count = 99;
  EXPECT_REFUSED("length of 3 where this call needs 4", f({std::span(out).first(3), &count}, in, seen));
  EXPECT_REFUSED("needs a place for its count", f({out, nullptr}, in, seen));
  EXPECT_REFUSED("the count of argument 1 overlaps argument 1", f({out, &out[3]}, in, seen));
  EXPECT_REFUSED("the count of argument 1 overlaps argument 3", f({out, &seen[1]}, in, seen));
  EXPECT_REFUSED("length of 1 where this call needs 2", f({out, &count}, in, std::span(seen).first(1)));
  EXPECT_REFUSED("argument 3 overlaps argument 2", f({out, &count}, in, std::span(in).first(2)));
  EXPECT_REFUSED("overlaps", f({std::span(in).subspan(1), &count}, in, seen, 3));
  EXPECT_REFUSED("overlaps", specialize_2d(kernel)({in, &count}, SpanRows(in, 2 * sizeof(Size)), seen, 2, 2));
  EXPECT_EQ(count, 99U);
  EXPECT_THAT(seen, Each(0));
  f({in, &count}, in, seen);
  EXPECT_EQ(count, 2U);
  EXPECT_THAT(in, ElementsAre(1, 3, 3, 4));
}

DynamicFunction scaled() {
  Builder b("scaled");
  auto out = b.out(Lane::f32);
  const Expr gain = b.uniform(Lane::f32);
  out = gain * cast(Lane::f32, b.uniform(Lane::i8));
  return specialize_2d(b.finish());
}

TEST(FormCalls, OffsetsAndCountsAreOnlyForTheirOwnArguments) {
  std::array<std::byte, 4> out{};
  std::size_t count = 0;
  const std::int8_t one = 1;
  EXPECT_REFUSED("cannot have a bit offset", scaled().call({BitSpan(out, 1), 1.0F, one}, 1, 1));
  EXPECT_REFUSED("is not a kept list", scaled().call({KeptSpan(out, &count), 1.0F, one}, 1, 1));
}

TEST(FormCalls, ASlotOfTheWrongTypeIsAnError) {
  const DynamicFunction f = scaled();
  std::array<float, 2> out{};
  std::array<int, 2> integers{};
  const float* fixed = out.data();
  EXPECT_REFUSED("parameter 3, a uniform, must be f32, not f64", f({out.data(), 4, 2.0, 3, 1, 2}));
  EXPECT_REFUSED("must be f32, not i32", f({out.data(), 4, 2, 3, 1, 2}));
  EXPECT_REFUSED("must be i8, not 128", f({out.data(), 4, 2.0F, 128, 1, 2}));
  EXPECT_REFUSED("must be i8, not -129", f({out.data(), 4, 2.0F, -129, 1, 2}));
  EXPECT_REFUSED("must be i8, not a pointer", f({out.data(), 4, 2.0F, fixed, 1, 2}));
  EXPECT_REFUSED("a pointer to f32, not to i32", f({integers.data(), 4, 2.0F, 3, 1, 2}));
  EXPECT_REFUSED("a pointer to f32, not to const", f({fixed, 4, 2.0F, 3, 1, 2}));
  EXPECT_REFUSED("a pointer to f32, not i32", f({4, out.data(), 2.0F, 3, 1, 2}));
  EXPECT_REFUSED("the width", f({out.data(), 4, 2.0F, 3, -1, 2}));
  EXPECT_THAT(out, Each(0));
  // Integers count by their value, so an int makes a negative stride.
  f({static_cast<void*>(&out[1]), -4, 2.0F, -128, 1, 2});
  EXPECT_THAT(out, Each(-256));
}

}  // namespace
}  // namespace loopsmith
