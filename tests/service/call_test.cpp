// The ways to call a handle.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <limits>
#include <numeric>
#include <random>
#include <vector>

#include "tests/service/kernels.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/stack.hpp"

namespace loopsmith::testing {
namespace {

using test::error_of;

using Ints = std::vector<int>;
constexpr std::ptrdiff_t int_size = sizeof(int);

class Call : public ::testing::TestWithParam<Isa> {
 protected:
  Options options{.isa = GetParam()};
};

INSTANTIATE_TEST_SUITE_P(OnBothPaths, Call, ::testing::Values(Isa::scalar, Isa::avx512));

// One of each kind of argument, with more parameters than any convention has registers for.
constexpr Kernel everything{
    "everything", [](int baked, Out<int> out, In<int> in, InOut<std::uint8_t, 2> pair,
                     Uniform<std::int8_t> small, Uniform<double> wide, Uniform<std::uint8_t, 2> step,
                     Table<int> table, Table<int, 2> fixed, Result<int> total) {
      out = table[in] + fixed[in] + cast<int>(small) + cast<int>(wide) + baked;
      pair = pair + step;
      total = sum(in);
    }};

TEST_P(Call, EveryKindOfArgumentArrives) {
  const auto line = specialize(options, everything, 10'000);
  const auto plane = specialize_2d(options, everything, 10'000);
  const Ints in{0, 1, 7};
  const Ints table{10, 20, 30};
  const std::array fixed{100, 200};
  const std::array<std::uint8_t, 2> step{1, 2};

  for (int form = 0; form < 5; ++form) {
    Ints out(3);
    std::vector<std::uint8_t> pair(6, 5);
    int total = 0;
    if (form == 0) {
      line(out.data(), in.data(), pair.data(), -1, 2e3, step.data(), table.data(), 3, fixed.data(), &total,
           3);
    } else if (form == 1) {
      line.pointer()(out.data(), in.data(), pair.data(), -1, 2e3, step.data(), table.data(), 3, fixed.data(),
                     &total, 3, line.context());
    } else if (form == 2) {
      line(out, in, pair, -1, 2e3, step, table, fixed, &total);
    } else if (form == 3) {
      plane({out.data(), 4}, {in.data(), 4}, {pair.data(), 2}, -1, 2e3, step.data(), table.data(), 3,
            fixed.data(), &total, 1, 3);
    } else {
      plane({out, 4}, {in, 4}, {pair, 2}, -1, 2e3, step, table, fixed, &total, 1, 3);
    }
    EXPECT_EQ(out, (Ints{12'109, 12'219, 12'229})) << form;
    EXPECT_EQ(pair, (std::vector<std::uint8_t>{6, 7, 6, 7, 6, 7})) << form;
    EXPECT_EQ(total, 8) << form;
  }
}

TEST_P(Call, NativeIsThePointerIfThereIsMachineCode) {
  const Adder function = specialize(options, add, 2);
  if (function.isa() == Isa::scalar) {
    EXPECT_EQ(function.native(), nullptr);
    return;
  }
  EXPECT_EQ(reinterpret_cast<void*>(function.native()), reinterpret_cast<void*>(function.pointer()));
  int value = 1;
  function.native()(&value, &value, 1);
  EXPECT_EQ(value, 3);
}

TEST_P(Call, ANegativeStrideWalksUpwards) {
  const auto function = specialize_2d(options, add, 0);
  const Ints in{1, 2, 3};
  Ints out(3);
  function(Rows{out.data(), int_size}, Rows{&in.back(), -int_size}, 1, 3);
  EXPECT_EQ(out, (Ints{3, 2, 1}));
  out = {0, 0, 0};
  function(SpanRows{out, int_size}, SpanRows{in, -int_size}, 1, 3);
  EXPECT_EQ(out, (Ints{3, 2, 1}));
}

constexpr Kernel neighbours{"neighbours", [](int rows, Out<int> out, In<int> in, In<int> half) {
                              in.declare_margins({.left = 1, .right = 2, .top = rows});
                              half.declare_subsampling(2, 1 + rows);
                              out = in.at(-1, -rows) + in.at(2) + half;
                            }};

TEST_P(Call, SpansIncludeTheirMarginsAndMayBeSubsampled) {
  Ints out(3);
  specialize(options, neighbours, 0)(out, Ints{1, 2, 3, 10, 20, 30}, Ints{100, 200});
  EXPECT_EQ(out, (Ints{111, 122, 233}));

  const auto plane = specialize_2d(options, neighbours, 1);
  Ints in(16);
  std::iota(in.begin(), in.end(), 0);
  const Ints half{100, 200};
  plane({out, int_size}, {in, 4 * int_size}, {half, int_size}, 1, 3);
  EXPECT_EQ(out, (Ints{100 + 0 + 7, 100 + 4 + 11, 200 + 8 + 15}));
  plane({out, int_size}, {in, -4 * int_size}, {half, -int_size}, 1, 3);
  EXPECT_EQ(out, (Ints{200 + 12 + 11, 200 + 8 + 7, 100 + 4 + 3}));
}

TEST(CheckedCall, RefusesWrongLengthsAndWritesNothing) {
  const auto function = specialize(neighbours, 0);
  Ints out(3, -1);
  EXPECT_EQ(error_of([&] { function(out, Ints(5), Ints(2)); }),
            "kernel 'neighbours': argument 2 has a length of 5 where this call needs 6");
  EXPECT_THROW(function(out, Ints(7), Ints(2)), Error);
  EXPECT_THROW(function(out, Ints(6), Ints(1)), Error);
  EXPECT_EQ(out, Ints(3, -1));
  specialize(add, 1)({}, {});

  const auto many = specialize(everything, 0);
  const std::array<std::uint8_t, 2> step{};
  std::vector<std::uint8_t> pair(6);
  int total = 0;
  EXPECT_NO_THROW(many(out, Ints(3), pair, 0, 0, step, Ints(1), Ints(2), &total));
  EXPECT_THROW(many(out, Ints(3), pair, 0, 0, step, Ints(1), Ints(1), &total), Error);
  EXPECT_THROW(many(out, Ints(3), pair, 0, 0, std::span(step).first(1), Ints(1), Ints(2), &total), Error);
  EXPECT_THROW(many(out, Ints(3), std::span(pair).first(5), 0, 0, step, Ints(1), Ints(2), &total), Error);
  EXPECT_THROW(many(out, Ints(3), pair, 0, 0, step, Ints(1), Ints(2), nullptr), Error);
  EXPECT_THROW(many(out, Ints(3), pair, 0, 0, step, out, Ints(2), &total), Error);
  EXPECT_THROW(many(out, Ints(3), pair, 0, 0, step, Ints(1), Ints(2), out.data()), Error);
}

TEST_P(Call, ATableThatIsEmptyOrTooShortIsRefused) {
  constexpr Kernel single{"single", [](Out<int> out, In<int> in, Table<int> table) { out = table[in]; }};
  constexpr auto read_wide = [](Out<int> out, In<int> in, const Table<std::uint8_t>& table) {
    out = table.read<int>(in);
  };
  Ints out(2, -1);
  const Ints in{0, 5};
  EXPECT_EQ(error_of([&] { specialize(options, single)(out, in, Ints{}); }),
            "kernel 'single': argument 3 is a table of 0 entries where the kernel needs at least 1");
  EXPECT_THROW(specialize_2d(options, single)({out, 8}, {in, 8}, Ints{}, 2, 1), Error);

  const auto typed = specialize(options, Kernel("wide", read_wide));
  Builder builder("built");
  const auto built_out = builder.add<Out<int>>();
  const auto built_in = builder.add<In<int>>();
  read_wide(built_out, built_in, builder.add<Table<std::uint8_t>>());
  const DynamicFunction built = specialize(options, builder.finish());
  const std::vector<std::uint8_t> bytes{1, 1, 0, 0};
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(typed(out, in, std::span(bytes).first(size)), Error) << size;
    EXPECT_THROW(built.call({out, in, std::span(bytes).first(size)}, 2), Error) << size;
  }
  EXPECT_EQ(out, Ints(2, -1));
  typed(out, in, bytes);
  EXPECT_EQ(out, Ints(2, 257));
}

TEST_P(Call, UsesNoMoreStackThanTheHandleReports) {
  // A long filter on a table of taps keeps many values on the stack.
  constexpr Kernel filter{"filter", [](int taps, Out<float> out, In<float> in, Table<float> weights) {
                            in.declare_margins({.right = taps - 1});
                            Value<float> total = 0.0f;
                            for (int i = 0; i < taps; ++i) total = total + in.at(i) * weights[i];
                            out = total;
                          }};
  for (const int taps : {1, 200}) {
    const auto function = specialize(options, filter, taps);
    std::vector<float> out(999);
    const std::vector<float> ones(out.size() + taps, 1);
    const auto call = [&] { function(out.data(), ones.data(), ones.data(), taps, out.size()); };
    call();  // So that lazy binding is over.
    const std::size_t used = test::stack_used_by(call);
    constexpr std::size_t callers_frame = 256;
    EXPECT_LE(used, function.stack_bytes() + callers_frame) << taps;
    EXPECT_LE(function.stack_bytes(), used + (function.isa() == Isa::scalar ? 16 << 10 : 4096)) << taps;
    EXPECT_EQ(out.back(), taps);
  }
}

TEST(CheckedCall, AnExtentThatOverflowsIsTooLarge) {
  const auto plane = specialize_2d(add, 1);
  Ints out(4);
  const Ints in(4);
  const std::size_t wraps_to_one = std::numeric_limits<std::size_t>::max() / 4 + 2;
  EXPECT_THROW(plane({out, 4}, {in, 4}, wraps_to_one, 1), Error);
  EXPECT_THROW(plane({out, 4}, {in, 4}, 1, wraps_to_one), Error);
  EXPECT_THROW(plane({out, std::numeric_limits<std::ptrdiff_t>::min()}, {in, 4}, 1, 3), Error);
  EXPECT_THROW(plane({out, 4}, {in, 8}, 2, 2), Error);
  EXPECT_NO_THROW(plane({out, 8}, {in, 0}, 2, 2));
  EXPECT_NO_THROW(plane({out, 4}, {in, 4}, 0, 100));
}

TEST(CheckedCall, AnOutputMayBeExactlyAnInput) {
  Ints values{1, 2, 3, 4, 5, 6};
  const std::span all(values);
  const Adder function = specialize(add, 1);
  function(values, values);
  EXPECT_EQ(values, (Ints{2, 3, 4, 5, 6, 7}));
  EXPECT_NO_THROW(function(all.first(3), all.last(3)));
  EXPECT_EQ(error_of([&] { function(all.first(4), all.last(4)); }),
            "kernel 'add': argument 1 overlaps argument 2; an output may only be the very same array as an "
            "input without margins");
  EXPECT_THROW(specialize(neighbours, 0)(all.subspan(1, 3), all, Ints(2)), Error);

  constexpr Kernel two_outputs{"two_outputs", [](Out<int> a, Out<int> b) { a = 1, b = 2; }};
  EXPECT_THROW(specialize(two_outputs)(values, values), Error);
}

TEST(CheckedCall, WindowsAreRefusedExactlyIfTheyShareSomeButNotAllElements) {
  const auto plane = specialize_2d(add, 0);
  Ints image(64);
  std::mt19937 random(3);
  for (int trial = 0; trial < 3000; ++trial) {
    const std::size_t width = 1 + random() % 3;
    const std::size_t height = 1 + random() % 4;
    const auto window = [&](std::size_t least_pitch, Ints& cells) {
      const std::size_t start = random() % 8;
      const std::size_t pitch = least_pitch + random() % 5;
      const bool upwards = random() % 4 == 0;
      for (std::size_t i = 0; i < width * height; ++i) {
        const std::size_t row = upwards ? height - 1 - i / width : i / width;
        cells.push_back(static_cast<int>(start + row * pitch + i % width));
      }
      return SpanRows(std::span(image).subspan(start),
                      static_cast<int>(pitch) * (upwards ? -int_size : int_size));
    };
    Ints written;
    Ints read;
    const SpanRows<int> out = window(width, written);
    const SpanRows<int> in = window(0, read);
    const bool clash = written != read && std::ranges::find_first_of(written, read) != written.end();
    ASSERT_EQ(error_of([&] { plane(out, in, width, height); }) != "no error", clash) << trial;
  }
}

constexpr Kernel scale_any{"scale_any", [](Lane lane, Builder& builder) {
                             auto out = builder.out(lane);
                             const auto in = builder.in(lane);
                             out = in * builder.uniform(lane);
                           }};

TEST_P(Call, ADynamicFunctionTakesSlotsOrBuffers) {
  const DynamicFunction function = specialize(options, scale_any, Lane::i32);
  ASSERT_EQ(function.signature().arguments.size(), 3U);
  const Ints in{1, 2, 3};
  Ints out(3);
  function({out.data(), in.data(), 2, in.size()});
  EXPECT_EQ(out, (Ints{2, 4, 6}));
  function.call({out, std::as_bytes(std::span(in)), 3}, 2);
  EXPECT_EQ(out, (Ints{3, 6, 6}));
  specialize_2d(options, scale_any, Lane::i32).call({{out, int_size}, {in, -int_size}, 1}, 1, 3);
  EXPECT_EQ(out, (Ints{3, 2, 1}));
}

TEST(DynamicCall, NamesWhatIsWrong) {
  const DynamicFunction function = specialize(scale_any, Lane::i32);
  const Ints in(3);
  Ints out(3);
  const auto cause = [](auto action) { return error_of(action).substr(std::size("kernel 'scale_any':")); };
  EXPECT_EQ(cause([&] { function({out.data(), in.data(), 2}); }), "called with 3 parameters instead of 4");
  EXPECT_EQ(cause([&] { function.call({out, in}, 3); }), "called with 2 arguments instead of 3");
  EXPECT_EQ(cause([&] { function.call({out, in, 2}, 3, 1); }), "it is one-dimensional and takes a count");
  EXPECT_EQ(cause([&] { function.call({out, in, 2.0}, 3); }), "argument 3 must be of type i32, not f64");
  EXPECT_EQ(cause([&] { function.call({out, 1, 2}, 3); }), "argument 2 must be a buffer, not a value");
  EXPECT_EQ(cause([&] { function.call({in, out, 2}, 3); }), "argument 1 is written, so cannot be const");
  EXPECT_EQ(cause([&] { function.call({out, in, 2}, 4); }),
            "argument 1 has a length of 3 where this call needs 4");
}

TEST(Handle, AnEmptyOneSaysSo) {
  const Adder empty;
  EXPECT_FALSE(empty);
  EXPECT_THROW(static_cast<void>(empty.isa()), Error);
  EXPECT_THROW(empty.pin(), Error);
  EXPECT_THROW(empty({}, {}), Error);
}

}  // namespace
}  // namespace loopsmith::testing
