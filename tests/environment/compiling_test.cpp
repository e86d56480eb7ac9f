// Whatever floating-point mode the thread is in, compiling gives the same bytes and leaves the mode alone.
#include <cmath>
#include <cstdint>
#include <string>
#include <thread>
#include <vector>

#include <gtest/gtest.h>

#include <loopsmith/audio.hpp>
#include <loopsmith/export.hpp>
#include <loopsmith/float_environment.hpp>
#include <loopsmith/loopsmith.hpp>
#include <loopsmith/pixel.hpp>
#include <loopsmith/text.hpp>

#include "tests/environment/modes.hpp"

namespace loopsmith {
namespace {

namespace px = pixel;
using test::ScopedMode;

class Compiling : public testing::TestWithParam<test::FloatMode> {
 protected:
  /// `work()` in the mode under test, which it must leave as it is.
  template <class Work>
  static auto in_mode(const Work& work) {
    const ScopedMode mode(GetParam());
    auto result = work();
    EXPECT_TRUE(mode.is_unchanged());
    return result;
  }

  template <class Work>
  static void expect_same(const Work& work) {
    EXPECT_EQ(in_mode(work), work());
  }
};
INSTANTIATE_TEST_SUITE_P(Under, Compiling, testing::ValuesIn(test::compiling_modes()),
                         testing::PrintToStringParamName());

/// The optimized kernel, and the machine code with its constants.
std::string everything_of(const FunctionBase& function) {
  function.wait();
  if (function.isa() == Isa::scalar) return function.ir();
  const std::vector<std::uint8_t> object = export_kernel(function, "kernel").object;
  return function.ir() + std::string(object.begin(), object.end());
}

TEST_P(Compiling, TheGuardRestoresModeAndFlags) {
  const volatile float three = 3;
  const volatile float tiny = 1e-40F;
  const volatile long double seven = 7;
  const auto [results, flags] = in_mode([&] {
    const auto computed = in_default_float_environment([&] {
      return std::tuple(1 / three, -1 / three, tiny * three, 1 / seven,
                        DefaultFloatEnvironment::is_in_force());
    });
    return std::pair(computed, std::fetestexcept(FE_ALL_EXCEPT));
  });
  EXPECT_EQ(results, std::tuple(1 / three, -1 / three, tiny * three, 1 / seven,
                                DefaultFloatEnvironment::is_in_force()));
  EXPECT_EQ(flags, 0);

  std::feraiseexcept(FE_DIVBYZERO);
  in_default_float_environment([] { std::feclearexcept(FE_ALL_EXCEPT); });
  EXPECT_NE(std::fetestexcept(FE_DIVBYZERO), 0);
}

constexpr Kernel sampler{"sampler",
                         [](Out<std::uint64_t> next, Out<double, 2> functions, Out<std::int64_t> whole,
                            Out<bool> positive, In<std::uint64_t> n, In<double> x) {
                           next = n + 1;
                           functions = combine(tanh(x), log(x * 20));
                           whole = cast<std::int64_t>(x * -9);
                           positive = Value<float>(0) < 1e-40F;
                         }};

TEST_P(Compiling, GivesRightAnswersNowAndInTheBackground) {
  for (const bool background : {false, true}) {
    Specializer cache;
    const auto function =
        in_mode([&] { return background ? cache.specialize_async(sampler) : cache.specialize(sampler); });
    // Waiting for it would compile on this thread.
    while (!function.ready()) std::this_thread::yield();
    const std::uint64_t n = 41;
    const double x = 0.5;
    std::uint64_t next = 0;
    std::array<double, 2> functions{};
    std::int64_t whole = 0;
    bool positive = false;
    function(&next, functions.data(), &whole, &positive, &n, &x, 1);
    EXPECT_EQ(next, 42U);
    EXPECT_DOUBLE_EQ(functions[0], std::tanh(0.5));
    EXPECT_DOUBLE_EQ(functions[1], std::log(10.0));
    EXPECT_EQ(whole, -4);
    EXPECT_TRUE(positive);
    EXPECT_EQ(everything_of(function), everything_of(Specializer().specialize(sampler)));
  }
}

TEST_P(Compiling, FoldsAndTabulatesAlike) {
  static constexpr Kernel kernel{"gamma", [](Out<float> curve, Out<double> folded, In<std::uint8_t> level) {
                                   curve = pow(cast<float>(level) / 255, 2.2) * 1e-37;
                                   folded = exp(Value<double>(-720)) + sqrt(Value<double>(2)) / 3e300;
                                 }};
  for (const Isa isa : {Isa::scalar, Isa::sse2, Isa::avx512}) {
    expect_same([&] { return everything_of(Specializer().specialize({.isa = isa}, kernel)); });
  }
}

TEST_P(Compiling, ConvertsBakedValuesAlike) {
  static constexpr Kernel kernel{"scaled", [](float a, float b, double c, Out<double> out) {
                                   out = Value<double>(a) * index<double>() +
                                         Value<double>(b) * index<double>() + c * index<double>();
                                 }};
  const volatile double tenth = 0.1;
  const volatile std::int32_t odd = 16'777'217;
  const volatile float tiny = 1e-40F;
  expect_same(
      [&] { return everything_of(Specializer().specialize(kernel, double{tenth}, int{odd}, float{tiny})); });
}

TEST_P(Compiling, ABuilderRecordsTheSameKernel) {
  const volatile float tiny = 1e-40F;
  const volatile std::uint64_t large = UINT64_MAX - 5000;
  const volatile long double third = 1.0L / 3;
  expect_same([&] {
    Builder builder("recorded");
    const Expr single = builder.in(Lane::f32);
    const Expr count = builder.in(Lane::u64);
    const Expr entry = builder.table({Lane::i64, 2})[count / 3 + index(Lane::u64)];
    builder.out(Lane::f32) = single * 0.1 + float{tiny} + 16'777'217 + 1e-41;
    builder.out(Lane::f64) =
        cast(Lane::f64, entry[1]) * std::uint64_t{large} + static_cast<long double>(third) + float{tiny};
    builder.out(Lane::f16) = constant(Lane::f16, 3e-6);
    builder.result(Lane::u64) = sum(count);
    const DynamicKernel kernel = builder.finish();
    return std::vector(kernel.content().begin(), kernel.content().end());
  });
}

TEST_P(Compiling, TextIsParsedBoundAndExportedAlike) {
  expect_same([] {
    const TextKernel text = TextKernel::parse(R"(
      const f32 a; const f32 b; const f64 c = 0.3;
      out f32 o; out u64 p; in f32 v; in u64 n;
      o = v * a + f32(c / 7) + sin(v) * b + 1e-40;
      p = n + 1;)");
    const DynamicKernel kernel = text.bind({{"a", "0.1"}, {"b", 0.7}});
    Specializer cache;
    const DynamicFunction function = cache.specialize(kernel);
    if (function.isa() == Isa::scalar) return function.ir();
    const ExportedKernel exported = export_kernel(kernel, {}, Shape::line, "kernel");
    return everything_of(function) + exported.header +
           std::string(exported.object.begin(), exported.object.end());
  });
}

TEST_P(Compiling, AudioWeightsAreRoundedAlike) {
  expect_same([] {
    Specializer::shared().clear();
    return everything_of(audio::fir<std::int16_t>(std::array{0.1F, 0.7F, -0.3F})) +
           everything_of(audio::convert(audio::Format::s32, audio::Format::f64));
  });
}

TEST_P(Compiling, PixelsArePlannedAlike) {
  constexpr int side = 40;
  std::vector<float> picture(side * side * 4);
  for (std::size_t i = 0; i < picture.size(); ++i) picture[i] = static_cast<float>(i * 37 % 101) / 100;
  const px::ConstImageView image{picture.data(), side, side, side * 16, px::formats::rgba_f32};
  const std::vector<px::Stop> stops{{0.1F, {0.3F, 0.7F, 0.1F, 0.9F}}, {0.8F, {0.9F, 0.2F, 0.6F, 0.7F}}};
  const auto source_of = [&](int kind) -> px::Source {
    if (kind == 0) return px::Color{0.3F, 0.7F, 0.1F, 0.9F};
    if (kind == 1) return px::Transformed{image, px::Transform::rotate(0.3)};
    if (kind == 2) return px::Gradient::linear({0.1, 0.2}, {33.3, 17.7}, stops);
    return px::Gradient::conic({20.1, 20.2}, 0.7, stops).transformed(px::Transform::scale(1.1, 0.7));
  };
  for (int kind = 0; kind < 4; ++kind) {
    std::array<std::vector<float>, 2> canvases{picture, picture};
    Specializer first;
    Specializer second;
    const auto plan = [&](std::vector<float>& canvas, Specializer& cache) {
      return px::Pipeline({canvas.data(), side, side, side * 16, px::formats::rgba_f32}, source_of(kind),
                          {.opacity = 0.7F,
                           .tint = {1, 0.9F, 1, 0.3F},
                           .matrix = px::ColorMatrix::saturation(0.3F),
                           .specializer = &cache});
    };
    in_mode([&] { return plan(canvases[0], first); }).run();
    plan(canvases[1], second).run();
    EXPECT_TRUE(canvases[0] == canvases[1]) << kind;
    EXPECT_FALSE(canvases[0] == picture) << kind;
  }
}

}  // namespace
}  // namespace loopsmith
