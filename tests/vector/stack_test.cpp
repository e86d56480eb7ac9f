// Kernels with thousands of invariants, on a thread with a small stack.
#include <functional>
#include <vector>

#include <pthread.h>

#include <gmock/gmock.h>

#include <loopsmith/loopsmith.hpp>

#include "tests/support/tiers.hpp"

namespace loopsmith::test {
namespace {

LOOPSMITH_TIER_SUITE(SmallStack);

void run_on_64_kib(std::function<void()> work) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  ASSERT_EQ(pthread_attr_setstacksize(&attributes, std::size_t{64} << 10U), 0);
  const auto run = [](void* context) -> void* {
    (*static_cast<std::function<void()>*>(context))();
    return nullptr;
  };
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, &attributes, run, &work), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

constexpr Kernel filter{"filter", [](int count, bool scaled, Out<float> out, In<float> in, Table<float> taps,
                                     Uniform<float> gain) {
                          in.declare_margins({.right = count - 1});
                          Value<float> total = 0;
                          for (int k = 0; k < count; ++k)
                            total += in.at(k) * (scaled ? taps[k] * gain : taps[k]);
                          out = total;
                        }};

TEST_P(SmallStack, AFilterWithThousandsOfTapsCompilesAndRuns) {
  for (const auto& [count, scaled] : {std::pair(2048, false), std::pair(12'000, true)}) {
    const std::vector<float> in(count + 98, 2);
    const std::vector<float> taps(count, 0.5F);
    std::vector<float> out(99);
    run_on_64_kib([&, length = count, with_gain = scaled] {
      const auto function = specialize(options(), filter, length, with_gain);
      function(out, in, taps, 1.0F);
      EXPECT_LE(function.stack_bytes(), 48 << 10);
      if (resolve(options()).has(Feature::sse2)) {
        EXPECT_EQ(function.fallback_reason(), "");
      }
    });
    EXPECT_THAT(out, testing::Each(count));
  }
}

}  // namespace
}  // namespace loopsmith::test
