// Arrays that are not one item for each element: that vector code is made for them, and that it keeps to
// their rows at every length. Each row ends at a guard page, or begins at one.
#include <algorithm>
#include <vector>

#include <loopsmith/loopsmith.hpp>

#include "tests/support/guarded.hpp"
#include "tests/support/tiers.hpp"
#include "tests/support/values.hpp"

namespace loopsmith::test {
namespace {

using std::size_t, std::uint16_t;

class RowEnds : public TierTest {
 protected:
  static DynamicFunction compile(Builder& builder, Shape shape = Shape::line) {
    const DynamicKernel kernel = builder.finish();
    DynamicFunction function =
        shape == Shape::line ? specialize(options(), kernel) : specialize_2d(options(), kernel);
    if (options().isa >= Isa::sse2) {
      EXPECT_EQ(function.fallback_reason(), "");
    }
    return function;
  }

  template <class Trial>
  void at_every_length(Trial trial) {
    for (size_t count = 1; count < 140 && !HasFailure(); ++count) {
      for (const Edge edge : {Edge::front, Edge::back}) {
        edge_ = edge;
        used_ = 0;
        SCOPED_TRACE(count);
        trial(count);
      }
    }
  }

  std::span<uint16_t> random_array(size_t count) {
    static const std::array<GuardedBuffer, 3> buffers;
    const std::span<uint16_t> items = buffers.at(used_++).at<uint16_t>(edge_, count);
    for (uint16_t& item : items) item = static_cast<uint16_t>(random_.bits());
    return items;
  }

 private:
  Edge edge_ = Edge::front;
  size_t used_ = 0;
  Random random_{1};
};

INSTANTIATE_TEST_SUITE_P(On, RowEnds, testing::ValuesIn(all_tiers()), testing::PrintToStringParamName());

constexpr std::array rates{Rate{1, 1}, Rate{1, 2}, Rate{1, 16}, Rate{3, 4},
                           Rate{2, 1}, Rate{5, 2}, Rate{1, 3},  Rate{8, 5}};

std::string text_of(Rate rate) { return std::to_string(rate.items) + ":" + std::to_string(rate.elements); }

TEST_P(RowEnds, OutputsStoreOnlyTheFirstRowOfEachGroup) {
  constexpr size_t height = 6;
  for (const Rate rate : rates) {
    SCOPED_TRACE(text_of(rate));
    Builder b("thin");
    Out<Any> out = b.out(Lane::u16);
    out.declare_subsampling(1, 4);
    out.declare_rate(rate.items, rate.elements);
    out = b.in(Lane::u16);
    const DynamicFunction function = compile(b, Shape::plane);
    at_every_length([&](size_t width) {
      const size_t items = rate.items_for(width);
      const std::span<uint16_t> thinned = random_array(2 * items);
      const std::span<uint16_t> in = random_array(height * width);
      function(std::vector<Slot>{thinned.data(), static_cast<std::ptrdiff_t>(2 * items), in.data(),
                                 static_cast<std::ptrdiff_t>(2 * width), width, height});
      for (size_t i = 0; i < thinned.size(); ++i)
        ASSERT_EQ(thinned[i], in[i / items * 4 * width + i % items * rate.elements / rate.items]) << i;
    });
  }
}

TEST_P(RowEnds, RunsReachTheLastItemOfTheMarginAndNoFurther) {
  constexpr int margin = 2;
  for (const Rate rate : rates) {
    SCOPED_TRACE(text_of(rate));
    const int last = margin + rate.spare_items();
    Builder b("ends");
    const In<Any> in = b.in(Lane::u16);
    in.declare_rate(rate.items, rate.elements);
    in.declare_margins({.left = margin, .right = margin});
    b.out({Lane::u16, 2}) = in.run(2, last - 1) + in.at(-margin);
    const DynamicFunction function = compile(b);
    at_every_length([&](size_t count) {
      const uint16_t* items = random_array(margin + rate.items_for(count) + margin).data() + margin;
      const std::span<uint16_t> out = random_array(2 * count);
      function(std::vector<Slot>{items, out.data(), count});
      for (size_t i = 0; i < out.size(); ++i) {
        const uint16_t* own = items + rate.item_of(i / 2);
        ASSERT_EQ(out[i], static_cast<uint16_t>(own[last - 1 + i % 2] + own[-margin])) << i;
      }
    });
  }
}

// So little work waits for its loads, which makes shuffles of some of them.
TEST_P(RowEnds, SoDoTheNeighboursOfALightStencil) {
  for (const auto& [left, right] : {std::pair{1, 0}, {0, 1}, {1, 1}, {3, 2}, {-1, 4}}) {
    Builder b("stencil");
    const In<Any> in = b.in(Lane::u16);
    const int margin = std::max(left, 0);
    in.declare_margins({.left = margin, .right = right});
    Expr total = in.at(-left);
    for (int dx = 1 - left; dx <= right; ++dx) total = in.at(dx) - total;
    b.out(Lane::u16) = total;
    const DynamicFunction function = compile(b);
    at_every_length([&, first = -left, last = right](size_t length) {
      const size_t count = 5 * length;
      const uint16_t* items = random_array(margin + count + last).data() + margin;
      const std::span<uint16_t> out = random_array(count);
      function(std::vector<Slot>{items, out.data(), count});
      for (size_t i = 0; i < count; ++i) {
        uint16_t expected = 0;
        for (int dx = first; dx <= last; ++dx) expected = (items + i)[dx] - expected;
        ASSERT_EQ(out[i], expected) << i << " from " << first << " to " << last;
      }
    });
  }
}

TEST_P(RowEnds, SoDoRunsThatAreChosenAtRunTime) {
  constexpr int margin = 2;
  for (const Rate rate : rates) {
    SCOPED_TRACE(text_of(rate));
    Builder b("chosen");
    const In<Any> in = b.in(Lane::u16);
    in.declare_rate(rate.items, rate.elements);
    in.declare_margins({.right = margin});
    const Expr distance = b.uniform(Lane::i32);
    b.out({Lane::u16, 2}) = in.run(2, distance);
    const DynamicFunction function = compile(b);
    at_every_length([&](size_t count) {
      const std::span<uint16_t> items = random_array(rate.items_for(count) + margin);
      const std::span<uint16_t> out = random_array(2 * count);
      const int first = margin + rate.spare_items() - 1;
      function(std::vector<Slot>{items.data(), first, out.data(), count});
      for (size_t i = 0; i < out.size(); ++i)
        ASSERT_EQ(out[i], items[rate.item_of(i / 2) + first + i % 2]) << i;
    });
  }
}

}  // namespace
}  // namespace loopsmith::test
