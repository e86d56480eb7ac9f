// The limit on baked tables counts what the description bakes, and each table once.
#include <vector>

#include <loopsmith/loopsmith.hpp>

#include "specializer/targets/describe.hpp"
#include "tests/optimizer/loop.hpp"

namespace loopsmith::test {
namespace {

TEST(Limits, TablesThatTheOptimizerMakesDoNotCount) {
  const std::vector<u16> small{1000, 2000, 3000, 4000};
  const std::vector<u32> large((limits::baked_table_bytes - 8) / 4, 7);
  for (const Tier& tier : all_tiers()) {
    const Target target = ideal_target(tier.options);
    ir::Graph graph("full", target, Shape::line, Convention::direct, targets::pipeline(target));
    Builder builder(detail::current_kernel);
    builder.out(Lane::u32) = lookup(large, builder.in(Lane::u32));
    builder.out(Lane::u16) = lookup(small, builder.in(Lane::u8));
    builder.out({Lane::u8, 2}) = builder.in({Lane::u8, 2}) + combine(constant(Lane::u8, 1), 2);
    EXPECT_THROW(std::ignore = lookup(std::vector<u8>{9}, builder.in(Lane::u8)), Error) << tier;
    const ir::Program program = graph.finish();
    EXPECT_GT(program.data.size(), limits::baked_table_bytes) << tier;
    if (target.isa == Isa::scalar) continue;
    EXPECT_EQ(Compiled(program).code.refusal, "") << tier;
  }
}

TEST(Limits, TablesThatAreReadInTurnAreStoredOnce) {
  ir::Graph graph("turns", {}, Shape::line, Convention::direct, {});
  for (int read = 0; read < 200; ++read)
    graph.bake(std::vector<std::byte>(5000, static_cast<std::byte>(read % 40)));
  EXPECT_EQ(graph.program().data.size(), 40U * 5000);
}

// A second scan would find that the first entry is out of reach.
TEST(Limits, ALargeTableIsScannedOnceForAllItsReads) {
  std::vector<u32> table(1000, 5);
  table[0] = 99;
  table[1] = 6;
  ir::Graph graph("reads", {}, Shape::line, Convention::direct, targets::pipeline({}));
  Builder builder(detail::current_kernel);
  const Expr entry = lookup(table, cast(Lane::i32, builder.in(Lane::u8)) + 1);
  EXPECT_EQ(graph[graph.ref_of(entry)].entries(), 999U);
  EXPECT_EQ(graph.range(graph.ref_of(entry)).high, 99);
}

}  // namespace
}  // namespace loopsmith::test
