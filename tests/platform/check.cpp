// Usage: platform_check [TIER]
// What differs between platforms, checked against plain C++ on every tier that the processor has: calling
// convention, register pressure, floats, code memory and threads. TIER is the one that detection must find.
// It needs nothing but the library, so that it can be built wherever that can.
#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include <loopsmith/loopsmith.hpp>
#include <loopsmith/pixel.hpp>

namespace ls = loopsmith;
namespace px = ls::pixel;

namespace {

using std::int16_t;
using std::int32_t;
using std::size_t;
using std::uint8_t;

constexpr std::array<size_t, 8> lengths{0, 1, 7, 16, 33, 64, 131, 2100};

template <class T>
std::vector<T> random_values(size_t count) {
  static std::mt19937 random(1);
  std::vector<T> values(count);
  std::ranges::generate(values, [] { return static_cast<T>(random()); });
  return values;
}

// Rounds to float, also where the x87 would keep more.
float stored(float value) {
  const volatile float memory = value;
  return memory;
}

// Each check tells whether the results were right, and leaves in `ran` the function that gave them.
using Check = bool (*)(const ls::Options& options, ls::FunctionBase& ran);

bool saturates_bytes(const ls::Options& options, ls::FunctionBase& ran) {
  constexpr ls::Kernel kernel{"saturate",
                              [](ls::InOut<uint8_t> x, ls::In<uint8_t> y) { x = ls::add_sat(x, y); }};
  const auto function = ls::specialize(options, kernel);
  ran = function;
  return std::ranges::all_of(lengths, [&](size_t count) {
    std::vector<uint8_t> x = random_values<uint8_t>(count + 2);
    const std::vector<uint8_t> y = random_values<uint8_t>(count);
    std::vector<uint8_t> expected = x;
    for (size_t i = 0; i < count; ++i) expected[i + 1] = static_cast<uint8_t>(std::min(255, x[i + 1] + y[i]));
    function(&x[1], y.data(), count);
    const volatile long double half = 0.5L;  // Becomes NaN if MMX code has left the x87 stack full.
    return x == expected && half + half == 1;
  });
}

bool rounds_floats(const ls::Options& options, ls::FunctionBase& ran) {
  constexpr ls::Kernel kernel{"amplify",
                              [](ls::Out<int16_t> out, ls::In<int16_t> in, ls::Uniform<float> bias) {
                                out = ls::cast<int16_t>(ls::round(ls::cast<float>(in) * 0.3f + bias));
                              }};
  const auto function = ls::specialize(options, kernel);
  ran = function;
  return std::ranges::all_of(lengths, [&](size_t count) {
    const std::vector<int16_t> in = random_values<int16_t>(count);
    std::vector<int16_t> out(count);
    function(out, in, 0.1f);
    return std::ranges::equal(out, in, {}, {}, [](float x) {
      return static_cast<int16_t>(std::nearbyint(stored(stored(x * stored(0.3f)) + stored(0.1f))));
    });
  });
}

bool multiplies_floats(const ls::Options& options, ls::FunctionBase& ran) {
  constexpr ls::Kernel kernel{"scale", [](ls::InOut<float> x, ls::Uniform<float> a) { x = x * a + x; }};
  const auto function = ls::specialize(options, kernel);
  ran = function;
  return std::ranges::all_of(lengths, [&](size_t count) {
    const std::vector<float> in = random_values<float>(count);
    std::vector<float> out = in;
    function(out, 1.7f);
    return std::ranges::equal(out, in, {}, {}, [](float x) { return stored(stored(x * stored(1.7f)) + x); });
  });
}

// More parameters, of both kinds, than any convention has registers for.
bool passes_parameters(const ls::Options& options, ls::FunctionBase& ran) {
  constexpr ls::Kernel kernel{
      "parameters", [](ls::Uniform<float> a, ls::Out<int32_t> out, ls::Uniform<double> b, ls::In<int32_t> in,
                       ls::Uniform<std::int8_t> c, ls::Uniform<std::int64_t> d, ls::Result<int32_t> total) {
        out = in + ls::cast<int32_t>(a) + ls::cast<int32_t>(b) + ls::cast<int32_t>(c) +
              ls::cast<int32_t>(d >> 32);
        total = ls::sum(in);
      }};
  const auto function = ls::specialize_2d(options, kernel);
  ran = function;
  constexpr size_t width = 19;
  constexpr std::ptrdiff_t stride = width * sizeof(int32_t);
  std::vector<int32_t> in(2 * width);
  std::vector<int32_t> out(in.size());
  std::iota(in.begin(), in.end(), 0);
  int32_t total = 0;
  function(1e2f, {out, stride}, 2e3, {in, -stride}, -3, std::int64_t{40'000} << 32, &total, width, 2);
  std::ranges::rotate(in, in.begin() + width);
  return total == std::reduce(in.begin(), in.end()) &&
         std::ranges::equal(out, in, {}, {}, [](int32_t x) { return x + 42'097; });
}

// Forty values live at once take every register, the callee-saved ones included, and spill.
template <class T>
T tangle(T x) {
  std::array<T, 40> terms;
  terms[0] = x;
  for (size_t i = 1; i < terms.size(); ++i)
    terms[i] = (terms[i - 1] >> 1U) + (terms[i - 1] ^ unsigned(i * 977));
  T result = terms.back();
  for (size_t i = terms.size(); i-- > 0;) result = (result + result) ^ terms[i];
  return result;
}

bool spills(const ls::Options& options, ls::FunctionBase& ran) {
  constexpr ls::Kernel kernel{"tangle", [](ls::InOut<unsigned> x) { x = tangle<ls::Value<unsigned>>(x); }};
  const auto function = ls::specialize(options, kernel);
  ran = function;
  return std::ranges::all_of(lengths, [&](size_t count) {
    const std::vector<unsigned> in = random_values<unsigned>(count);
    std::vector<unsigned> out = in;
    function(out);
    return std::ranges::equal(out, in, {}, {}, tangle<unsigned>);
  });
}

bool takes_slots(const ls::Options& options, ls::FunctionBase& ran) {
  ls::Builder builder("slots");
  auto x = builder.in_out(ls::Lane::i16);
  x = x * builder.uniform(ls::Lane::i16);
  const ls::DynamicFunction function = ls::specialize(options, builder.finish());
  ran = function;
  std::vector<int16_t> values(21, 7);
  function({values.data(), int16_t{-3}, values.size()});
  return values == std::vector<int16_t>(21, -21);
}

bool composites(const ls::Options& options) {
  constexpr int width = 37;
  constexpr int height = 3;
  std::vector<uint8_t> source = random_values<uint8_t>(size_t{4} * width * height);
  for (size_t i = 0; i < source.size(); ++i) source[i] = std::min(source[i], source[i | 3]);
  std::vector<uint8_t> image = random_values<uint8_t>(source.size());
  std::vector<uint8_t> expected = image;
  for (size_t i = 0; i < image.size(); ++i) {
    expected[i] = static_cast<uint8_t>(source[i] + (image[i] * (255 - source[i | 3]) + 127) / 255);
  }
  px::Style style;
  style.options = options;
  px::composite({image.data(), width, height, 4 * width, px::formats::bgra8_premul},
                px::ImageView{source.data(), width, height, 4 * width, px::formats::bgra8_premul}, style);
  return image == expected;
}

// Code memory is freed and used again all the while.
bool survives_threads() {
  static constexpr ls::Kernel add{"add", [](int addend, ls::InOut<int> x) { x = x + addend; }};
  ls::Specializer specializer({.budget = 10'000});
  std::atomic<int> wrong = 0;
  const auto work = [&](int first) {
    for (int i = first; i < first + 150; ++i) {
      std::vector<int> values(40, 1);
      (i % 5 == 0 ? specializer.specialize_async(add, i) : specializer.specialize(add, i))(values);
      if (values != std::vector<int>(40, 1 + i)) ++wrong;
    }
  };
  std::thread other(work, 50);
  work(0);
  other.join();
  return wrong == 0 && specializer.statistics().evictions > 0;
}

bool explains_misuse() {
  try {
    static_cast<void>(ls::specialize(ls::Kernel{"zero", [](ls::InOut<int> x) { x = x / 0; }}));
    return false;
  } catch (const ls::Error& error) {
    return std::string(error.what()).find("zero") != std::string::npos;
  }
}

struct Case {
  const char* name;
  Check check;
  ls::Isa native_from;  ///< From this tier on, the scalar path must not step in. 3DNow! counts as MMX.
};

constexpr std::array cases{
    Case{"bytes", saturates_bytes, ls::Isa::mmx},   Case{"spills", spills, ls::Isa::mmx},
    Case{"slots", takes_slots, ls::Isa::mmx},       Case{"floats", multiplies_floats, ls::Isa::sse},
    Case{"rounding", rounds_floats, ls::Isa::sse2}, Case{"parameters", passes_parameters, ls::Isa::sse2},
};

}  // namespace

int main(int argc, char** argv) try {
  int failures = 0;
  const auto expect = [&failures](bool good, const std::string& what) {
    if (!good) std::printf("FAILED: %s\n", what.c_str());
    std::fflush(stdout);
    failures += good ? 0 : 1;
  };

  const ls::Isa best = ls::resolve().isa;
  if (argc > 1) expect(best == ls::parse_isa(argv[1]), "detected " + std::string(ls::name_of(best)));
  std::string tested;
  for (int tier = 0; tier <= static_cast<int>(best); ++tier) {
    const ls::Options options{.isa = static_cast<ls::Isa>(tier)};
    if (ls::resolve(options).isa != options.isa) continue;
    const std::string name(ls::name_of(options.isa));
    for (const Case& each : cases) {
      ls::FunctionBase ran;
      expect(each.check(options, ran), each.name + (" on " + name));
      expect(options.isa < each.native_from || ran.isa() == options.isa,
             each.name + (" on " + name) + " fell back: " + ran.fallback_reason());
    }
    expect(composites(options), "composite on " + name);
    tested += " " + name;
  }

  ls::FunctionBase ran;
  expect(saturates_bytes({}, ran) && (ran.isa() == ls::Isa::scalar) != ran.fallback_reason().empty(),
         "the reason for a fallback");
  expect(survives_threads(), "threads");
  expect(explains_misuse(), "exceptions");
  std::printf("%s on%s\n", failures == 0 ? "passed" : "failed", tested.c_str());
  return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::printf("FAILED: %s\n", error.what());
  return EXIT_FAILURE;
}
