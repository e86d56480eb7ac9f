// Rules that follow their operands must not follow them as deep as a kernel is long.
#include <cstddef>

#include <pthread.h>

#include "tests/optimizer/loop.hpp"

namespace loopsmith::test {
namespace {

constexpr int length = 10'000;

/// Compiles on a thread whose stack would overflow if it recursed along the chain.
template <class Description>
int steps_on_a_small_stack(const Description& description) {
  struct Job {
    const Description* description;
    int step = 0;
  } job{&description};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, std::size_t{512} << 10U);
  const auto run = [](void* context) -> void* {
    Job& own = *static_cast<Job*>(context);
    own.step = Loop(*own.description).step();
    return nullptr;
  };
  pthread_t thread{};
  if (pthread_create(&thread, &attributes, run, &job) == 0) pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  return job.step;
}

TEST(Chains, OfClampsAreSaturated) {
  const auto clamps = [](Out<u8> out, In<i32> x, Uniform<i32> low, Uniform<i32> high) {
    Value<i32> value = x;
    for (int i = 0; i < length; ++i) value = clamp(value, low, high);
    out = saturate<u8>(value);
  };
  EXPECT_GT(steps_on_a_small_stack(clamps), 0);
}

TEST(Chains, OfSelectsAreTruncated) {
  const auto selects = [](Out<u8> out, In<i32> x, In<u8> key) {
    Value<i32> value = x * x & 255;
    for (int i = 0; i < length; ++i) value = min(select(key == i % 256, 255, value), 254 - i % 2);
    out = cast<u8>(value);
  };
  EXPECT_GT(steps_on_a_small_stack(selects), 0);
}

}  // namespace
}  // namespace loopsmith::test
