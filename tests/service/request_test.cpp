// Keys, concurrent misses, eviction and ownership, as a caller sees them.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cfenv>
#include <cstdint>
#include <latch>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

#include "specializer/service/service.hpp"
#include "tests/service/allocations.hpp"
#include "tests/service/kernels.hpp"
#include "tests/support/errors.hpp"

namespace loopsmith::testing {
namespace {

using test::error_of;

/// Every key has the same hash, so only the comparison of whole keys tells them apart.
class CollidingKeys : public ::testing::Test {
 protected:
  CollidingKeys() { service::Service::make_hashes_collide(specializer); }

  template <class K, class... Baked>
  std::uint32_t value_of(const K& kernel, const Baked&... baked) {
    std::uint32_t value = 0;
    specializer.specialize(kernel, baked...)(&value, 1);
    return value;
  }

  Specializer specializer;
};

enum class Colour : std::uint8_t { red = 1, green = 2 };

TEST_F(CollidingKeys, EachScalarCounts) {
  constexpr Kernel digits{
      "digits",
      [](bool a, std::int64_t b, Colour c, double d, std::int16_t e, long double f, Out<std::uint32_t> out) {
        out = static_cast<std::uint32_t>((a ? 1e5 : 0) + 1e4 * static_cast<double>(b >> 40) +
                                         1e3 * static_cast<int>(c) + 100 * d + 10 * e + f);
      }};
  constexpr std::int64_t high = std::int64_t{1} << 40;
  for (int pass = 0; pass < 2; ++pass) {
    EXPECT_EQ(value_of(digits, true, high, Colour::red, 1, 1, 1), 111111U);
    EXPECT_EQ(value_of(digits, false, high, Colour::red, 1, 1, 1), 11111U);
    EXPECT_EQ(value_of(digits, true, 2 * high, Colour::red, 1, 1, 1), 121111U);
    EXPECT_EQ(value_of(digits, true, high, Colour::green, 1, 1, 1), 112111U);
    EXPECT_EQ(value_of(digits, true, high, Colour::red, 2, 1, 1), 111211U);
    EXPECT_EQ(value_of(digits, true, high, Colour::red, 1, 2, 1), 111121U);
    EXPECT_EQ(value_of(digits, true, high, Colour::red, 1, 1, 2), 111112U);
  }
  EXPECT_EQ(specializer.statistics().misses, 7U);
  EXPECT_EQ(specializer.statistics().hits, 7U);
}

TEST_F(CollidingKeys, FloatsCountByTheirBits) {
  constexpr Kernel bits{"bits",
                        [](float x, Out<std::uint32_t> out) { out = std::bit_cast<std::uint32_t>(x); }};
  EXPECT_EQ(value_of(bits, 0.0f), 0U);
  EXPECT_EQ(value_of(bits, -0.0f), 0x8000'0000U);
  EXPECT_EQ(value_of(bits, 0), 0U);
  for (int pass = 0; pass < 2; ++pass) value_of(bits, std::numeric_limits<float>::quiet_NaN());
  EXPECT_EQ(specializer.statistics().misses, 3U);
}

std::uint32_t checksum(std::span<const std::uint8_t> bytes, std::uint32_t sum = 1) {
  for (const std::uint8_t byte : bytes) sum = sum * 31 + byte;
  return sum;
}

TEST_F(CollidingKeys, ArraysCountByContentAndLength) {
  using Bytes = std::span<const std::uint8_t>;
  constexpr Kernel spans{
      "spans", [](Bytes a, Bytes b, Out<std::uint32_t> out) { out = checksum(a) * 1000 + checksum(b); }};
  std::vector<std::uint8_t> bytes(20);
  for (std::size_t changed = 0; changed < bytes.size(); ++changed) {
    ++bytes[changed];
    for (const std::size_t split : {0U, 1U, 9U, 20U}) {
      const Bytes a = Bytes(bytes).first(split);
      const Bytes b = Bytes(bytes).subspan(split);
      EXPECT_EQ(value_of(spans, a, b), checksum(a) * 1000 + checksum(b));
    }
  }
  value_of(spans, std::vector(bytes), Bytes{});
  EXPECT_EQ(specializer.statistics().hits, 1U);

  constexpr Kernel arrays{"arrays", [](const std::uint8_t(&a)[3], std::array<std::uint8_t, 13> b,
                                       const std::array<std::uint8_t, 100>& c, Out<std::uint32_t> out) {
                            out = checksum(a, checksum(b, checksum(c)));
                          }};
  std::uint8_t a[3] = {};
  std::array<std::uint8_t, 13> b = {};
  std::array<std::uint8_t, 100> c = {};
  for (std::uint8_t* byte : {&a[0], &a[2], &b.front(), &b.back(), &c.front(), &c.back()}) {
    ++*byte;
    EXPECT_EQ(value_of(arrays, a, b, c), checksum(a, checksum(b, checksum(c))));
  }
}

struct Taps {
  std::vector<std::uint8_t> values;
  [[nodiscard]] auto key() const { return std::tuple(std::span(values)); }
};

struct Filter {
  std::uint8_t bias;
  Taps taps;
  int comment;
  [[nodiscard]] auto key() const { return std::tuple(bias, taps); }
};

TEST_F(CollidingKeys, ATypeWithAKeyMemberCountsByWhatThatReturns) {
  constexpr Kernel filter{
      "filter", [](const Filter& f, Out<std::uint32_t> out) { out = checksum(f.taps.values, f.bias); }};
  EXPECT_EQ(value_of(filter, Filter{1, {{2}}, 0}), 33U);
  EXPECT_EQ(value_of(filter, Filter{1, {{3}}, 0}), 34U);
  EXPECT_EQ(value_of(filter, Filter{0, {{3}}, 0}), 3U);
  EXPECT_EQ(value_of(filter, Filter{1, {{2}}, 99}), 33U);
  EXPECT_EQ(specializer.statistics().misses, 3U);
}

TEST_F(CollidingKeys, TheDescriptionCountsAndItsNameAndAddressDoNot) {
  constexpr auto one = [](Out<std::uint32_t> out) { out = 1U; };
  EXPECT_EQ(value_of(Kernel{"same", one}), 1U);
  EXPECT_EQ(value_of(Kernel{"same", [](Out<std::uint32_t> out) { out = 2U; }}), 2U);
  EXPECT_EQ(value_of(Kernel{std::string("other"), one}), 1U);
  EXPECT_EQ(specializer.statistics().misses, 2U);
}

TEST_F(CollidingKeys, BuiltKernelsCountByContent) {
  for (const std::uint32_t constant : {1U, 2U, 1U}) {
    Builder builder("built");
    builder.out(Lane::u32) = constant;
    std::uint32_t value = 0;
    specializer.specialize(builder.finish())({&value, std::size_t{1}});
    EXPECT_EQ(value, constant);
  }
  EXPECT_EQ(specializer.statistics().misses, 2U);
}

TEST_F(CollidingKeys, TheEffectiveTargetAndTheShapeCount) {
  constexpr Kernel features{"features", [](Out<std::uint32_t> out) {
                              out = target().features.bits() * 2 + (target().fast() ? 1 : 0);
                            }};
  std::vector<Target> distinct;
  for (const Options& options :
       {Options{}, Options{.precision = Precision::fast}, Options{.isa = Isa::sse2},
        Options{.without = {Feature::fma}}, Options{.without = {Feature::amd3dnow}}}) {
    const Target expected = resolve(options);
    EXPECT_EQ(value_of(options, features), expected.features.bits() * 2 + (expected.fast() ? 1 : 0));
    if (std::ranges::count(distinct, expected) == 0) distinct.push_back(expected);
  }
  static_cast<void>(specializer.specialize_2d(features));
  EXPECT_EQ(specializer.statistics().misses, distinct.size() + 1);
}

TEST(Kernel, RefusesAnOverlongName) {
  const auto named = [](std::size_t length) { return Kernel(std::string(length, 'n'), add.description()); };
  EXPECT_EQ(named(127).name(), std::string(127, 'n'));
  EXPECT_THROW(named(128), Error);
}

// Descriptions capture nothing, so a test steers one through this.
std::function<void(int)> while_describing;

constexpr Kernel steered{"steered", [](int addend, Out<int> out, In<int> in) {
                           const Value<int> begun = in + addend;
                           while_describing(addend);
                           out = begun;
                         }};

void on_threads(int count, const std::function<void(int)>& body) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int i = 0; i < count; ++i) threads.emplace_back(body, i);
}

TEST(Requests, ConcurrentMissesOnOneKeyCompileOnce) {
  Specializer specializer;
  std::latch arrived(8);
  while_describing = [&](int) {
    arrived.wait();
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  };
  on_threads(8, [&](int) {
    arrived.count_down();
    EXPECT_TRUE(adds(specializer.specialize(steered, 5), 5));
  });
  EXPECT_EQ(specializer.statistics().misses, 1U);
  EXPECT_EQ(specializer.statistics().hits, 7U);
}

TEST(Requests, DifferentKeysCompileSideBySide) {
  Specializer specializer;
  std::latch all_inside(4);
  while_describing = [&](int) { all_inside.arrive_and_wait(); };
  on_threads(4, [&](int i) { EXPECT_TRUE(adds(specializer.specialize(steered, i), i)); });
}

TEST(Requests, ACompileInProgressBlocksNeitherHitsNorTries) {
  Specializer specializer;
  static_cast<void>(specializer.specialize(add, 1));
  while_describing = [&](int) {
    on_threads(1, [&](int) {
      EXPECT_TRUE(adds(specializer.specialize(add, 1), 1));
      EXPECT_FALSE(specializer.try_specialize(steered, 2));
      specializer.clear();
    });
  };
  EXPECT_TRUE(adds(specializer.specialize(steered, 2), 2));
}

TEST(Requests, AThrowingDescriptionFailsOnlyItsOwnRequest) {
  Specializer specializer;
  std::atomic<int> attempts = 0;
  std::atomic<int> failures = 0;
  while_describing = [&](int) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    if (attempts++ < 3) throw std::domain_error("not yet");
  };
  on_threads(6, [&](int) {
    try {
      EXPECT_TRUE(adds(specializer.specialize(steered, 5), 5));
    } catch (const std::domain_error&) {
      ++failures;
    }
  });
  EXPECT_EQ(failures, 3);
  EXPECT_EQ(attempts, 4);
  EXPECT_EQ(specializer.statistics().entries, 1U);
}

TEST(Requests, ADescriptionMayRequestOtherKernels) {
  Specializer specializer({.budget = 0});
  while_describing = [&](int depth) {
    if (depth == 0) return;
    EXPECT_TRUE(adds(specializer.specialize(steered, depth - 1), depth - 1));
  };
  EXPECT_TRUE(adds(specializer.specialize(steered, 4), 4));
}

TEST(Requests, ACircularRequestIsAnErrorAndNotADeadlock) {
  Specializer specializer;
  while_describing = [&](int n) { static_cast<void>(specializer.specialize(steered, 1 - n)); };
  on_threads(2, [&](int n) {
    EXPECT_EQ(error_of([&] { return specializer.specialize(steered, n); }),
              "kernel 'steered': its description requests this same specialization, directly or through "
              "other kernels");
  });
  while_describing = [](int) {};
  EXPECT_TRUE(adds(specializer.specialize(steered, 1), 1));
}

TEST(Eviction, AHeldKernelKeepsItsOutputWhileTenThousandMoreAreCompiled) {
  Specializer specializer;
  const Adder held = specializer.specialize(add, -1);
  specializer.set_budget(specializer.statistics().bytes);
  std::atomic<bool> done = false;
  const std::jthread compiler([&] {
    for (int i = 0; i < 10'000; ++i) {
      if (i == 5000) specializer.clear();
      EXPECT_TRUE(adds(specializer.specialize(add, i), i));
    }
    done = true;
  });
  while (!done) ASSERT_TRUE(adds(held, -1));
  EXPECT_GE(specializer.statistics().evictions, 9990U);
}

TEST(Request, NeitherDependsOnTheRoundingModeNorChangesIt) {
  constexpr Kernel third{"third", [](float whole, Out<float> out, Out<std::uint64_t> next) {
                           out = whole / 3;
                           next = Value<std::uint64_t>(41) + 1;
                         }};
  const auto request = [&](int mode, bool in_background) {
    Specializer specializer;
    std::fesetround(mode);
    const auto function =
        in_background ? specializer.specialize_async(third, 1.0F) : specializer.specialize(third, 1.0F);
    function.wait();
    const std::string text = function.ir() + (can_generate_code() ? function.listing() : "");
    EXPECT_EQ(std::fegetround(), mode);
    std::fesetround(FE_TONEAREST);
    float out = 0;
    std::uint64_t next = 0;
    function(&out, &next, 1);
    return std::tuple(out, next, text);
  };
  const auto expected = request(FE_TONEAREST, false);
  EXPECT_EQ(std::get<0>(expected), 1.0F / 3);
  EXPECT_EQ(std::get<1>(expected), 42U);
  for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
    EXPECT_EQ(request(mode, false), expected);
    EXPECT_EQ(request(mode, true), expected);
  }
}

TEST(Eviction, TheBudgetCoversWhatEntriesReallyAllocate) {
  constexpr Kernel table{"table", [](std::span<const int> entries, Out<int> out) { out = entries[0]; }};
  for (const std::size_t key_length : {1U, 1000U}) {
    for (const Isa isa : {Isa::scalar, Isa::avx512}) {
      std::vector<int> entries(key_length);
      const std::size_t budget = 1 << 20;
      Specializer specializer({.budget = budget});
      static_cast<void>(specializer.specialize({.isa = isa}, table, entries));
      const std::ptrdiff_t before = allocated_bytes();
      while (specializer.statistics().evictions == 0) {
        ++entries[0];
        static_cast<void>(specializer.specialize({.isa = isa}, table, entries));
      }
      EXPECT_LE(specializer.statistics().bytes, budget);
      EXPECT_LE(allocated_bytes() - before, budget);
      EXPECT_GE(allocated_bytes() - before, budget / 4);  // Code and reused nodes are not in this figure.
    }
  }
}

TEST(Ownership, AHandleOutlivesItsSpecializer) {
  for (const Isa isa : {Isa::scalar, Isa::avx512}) {
    const Adder function = Specializer().specialize({.isa = isa}, add, 3);
    EXPECT_TRUE(adds(Specializer().specialize(add, 4), 4));
    EXPECT_TRUE(adds(function, 3));
    EXPECT_EQ(function.name(), "add");
  }
}

TEST(Ownership, PinnedCodeNeedsNeitherHandleNorSpecializer) {
  std::optional<Specializer> specializer(Settings{.budget = 0});
  Adder function = specializer->specialize(add, 3);
  function.pin();
  const Adder::Pointer pointer = function.pointer();
  void* context = function.context();
  function = {};

  specializer->clear();
  for (int i = 10; i < 20; ++i) static_cast<void>(specializer->specialize(add, i));
  EXPECT_TRUE(specializer->try_specialize(add, 3));
  specializer.reset();

  int value = 1;
  pointer(&value, &value, 1, context);
  EXPECT_EQ(value, 4);
}

TEST(Fallback, IsReportedOnlyIfTheCallerDidNotChooseIt) {
  if (!can_generate_code()) GTEST_SKIP() << "needs SSE2";
  Specializer specializer;
  const Adder native = specializer.specialize(add, 1);
  const Adder chosen = specializer.specialize({.isa = Isa::scalar}, add, 1);
  const Adder forced = specializer.specialize({.without = {Feature::mmx}}, add, 1);
  EXPECT_EQ(native.isa(), resolve().isa);
  EXPECT_EQ(native.fallback_reason() + chosen.fallback_reason(), "");
  EXPECT_EQ(forced.isa(), Isa::scalar);
  EXPECT_EQ(forced.fallback_reason(), "this processor has none of the allowed instruction sets");
  EXPECT_TRUE(adds(chosen, 1) && adds(forced, 1));

  constexpr Kernel root{"root", [](InOut<double> x) { x = sqrt(x); }};
  const auto refused = specializer.specialize({.isa = Isa::mmx}, root);
  double x = 9;
  refused(&x, 1);
  EXPECT_EQ(x, 3);
  EXPECT_EQ(refused.isa(), Isa::scalar);
  EXPECT_NE(refused.fallback_reason(), "");

  const Statistics statistics = specializer.statistics();
  EXPECT_EQ(statistics.fallbacks.no_tier, 1U);
  EXPECT_EQ(statistics.fallbacks.unsupported, 1U);
  EXPECT_EQ(statistics.fallbacks.no_executable_memory, 0U);
  EXPECT_GT(statistics.compile_nanoseconds, 0U);
}

}  // namespace
}  // namespace loopsmith::testing
