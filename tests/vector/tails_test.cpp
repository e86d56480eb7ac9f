// The end of a row, which may be done by a step that overlaps the one before.
#include <numeric>
#include <vector>

#include <loopsmith/loopsmith.hpp>

#include "tests/optimizer/loop.hpp"

namespace loopsmith::test {
namespace {

LOOPSMITH_TIER_SUITE(Tails);

constexpr Kernel add_and_sum{"add_and_sum", [](Out<i16> out, Result<i32> total, In<i16> a, In<i16> b) {
                               out = a + b;
                               total = sum(cast<i32>(a));
                             }};

TEST_P(Tails, DoEachElementOnceIfTheOutputIsAnInput) {
  const auto line = specialize(options(), add_and_sum);
  const auto plane = specialize_2d(options(), add_and_sum);
  for (std::size_t width = 1; width <= 80; ++width) {
    for (std::size_t written = 0; written < 3; ++written) {
      for (const std::size_t height : {1, 3}) {
        std::array<std::vector<i16>, 3> arrays;
        for (std::vector<i16>& each : arrays) {
          each.resize(width * height);
          std::iota(each.begin(), each.end(), i16{1});
        }
        const auto rows = [&](std::size_t i) {
          return Rows{arrays[i].data(), static_cast<std::ptrdiff_t>(2 * width)};
        };
        i32 total = 0;
        height == 1 ? line(arrays[written].data(), &total, arrays[0].data(), arrays[1].data(), width)
                    : plane(rows(written), &total, rows(0), rows(1), width, height);
        const auto count = static_cast<int>(width * height);
        ASSERT_EQ(total, count * (count + 1) / 2) << width;
        for (int i = 0; i < count; ++i)
          ASSERT_EQ(arrays[written][i], 2 * (i + 1)) << width << ", into " << written;
      }
    }
  }
}

}  // namespace
}  // namespace loopsmith::test
