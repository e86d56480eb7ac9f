// The loop forms keep the promises that real-time threads rely on.
#include <array>
#include <vector>

#include "tests/forms/scene.hpp"
#include "tests/support/stack.hpp"

// After the others, in which `testing` is GoogleTest's.
#include "tests/service/allocations.hpp"

namespace loopsmith::test {
namespace {

using Record = Value<float, 16>;

Record nested(int depth, const Record& initial, const In<float, 16>& in) {
  return repeat(2, initial, [&](Value<std::int32_t> k, Record total) -> Record {
    return depth == 1 ? guard(total < 1e6F, total + in.at(k), total) : nested(depth - 1, total, in);
  });
}

namespace testing = ::testing;

LOOPSMITH_TIER_SUITE(RealTime);

TEST_P(RealTime, TheDeepestLoopsInARecurrenceStayWithinTheirStackAndDoNotAllocate) {
  static const Kernel kernel{
      "deep", [](Kept<float, 16> out, In<float, 16> in, State<float, 16> total, Result<float, 16> peak) {
        in.declare_edges(EdgeMode::mirror);
        in.declare_margins({.right = 1});
        total = nested(limits::loop_depth, total, in);
        out.keep(loopsmith::x() != 1, total);
        peak = max_of(total);
      }};
  constexpr std::size_t length = 100;
  const auto function = specialize(options(), kernel);
  const std::vector<float> in(16 * length, 1);
  std::vector<float> out(in.size());
  std::array<float, 16> total{};
  std::array<float, 16> peak{};
  std::size_t kept = 0;
  const auto call = [&] { function(out.data(), &kept, in.data(), total.data(), peak.data(), length); };

  const std::size_t allocations = loopsmith::testing::allocation_count();
  call();
  EXPECT_EQ(loopsmith::testing::allocation_count(), allocations);
  constexpr std::size_t callers_frame = 256;
  EXPECT_LE(stack_used_by(call), function.stack_bytes() + callers_frame);
  EXPECT_LE(function.stack_bytes(), 48U << 10U);
  EXPECT_EQ(kept, length - 1);
  EXPECT_EQ(peak.back(), 2 * length * 256);
}

}  // namespace
}  // namespace loopsmith::test
