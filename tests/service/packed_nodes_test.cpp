#include "specializer/service/packed_nodes.hpp"

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <tuple>
#include <vector>

#include "specializer/service/entry.hpp"
#include "tests/service/kernels.hpp"

namespace loopsmith::testing {
namespace {

auto fields_of(const ir::Node& node) {
  return std::tuple(node.op, node.type, node.argument, node.operands, node.varying, node.significant_bits,
                    node.magnitude_bits, node.payload);
}

TEST(PackedNodes, FieldsOfEveryLengthSurvive) {
  std::vector<ir::Node> nodes;
  for (unsigned bit = 0; bit < 64; ++bit) {
    const std::uint64_t power = std::uint64_t{1} << bit;
    const auto ref = static_cast<ir::Ref>(power);
    nodes.push_back({.op = Op::constant, .type = Lane::u64, .payload = power - 1});
    nodes.push_back({.op = Op::combine,
                     .type = {Lane::f64, 4},
                     .argument = 255,
                     .operands = {ref, ref - 1, ref + 1, ~ref},
                     .varying = true,
                     .significant_bits = static_cast<std::uint8_t>(bit),
                     .magnitude_bits = 3,
                     .payload = power});
  }
  const std::vector<ir::Node> unpacked = service::PackedNodes(nodes).unpack();
  ASSERT_EQ(unpacked.size(), nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) EXPECT_EQ(fields_of(unpacked[i]), fields_of(nodes[i])) << i;
}

constexpr Kernel chain{"chain", [](InOut<float> x) {
                         for (int i = 0; i < 200; ++i) x = x * x + 1.0F;
                       }};

TEST(PackedNodes, ACompiledEntryIsSmallerAndStillShowsItsProgram) {
  if (!can_generate_code()) GTEST_SKIP() << "needs SSE2";
  // An entry that began on the scalar path keeps its nodes as they are.
  Specializer whole({.executor = [](const std::function<void()>& job) { job(); }});
  Specializer packed;
  const auto expected = whole.specialize_async(chain);
  const auto function = packed.specialize(chain);
  EXPECT_LT(service::Entry::of(function).source().bytes(), 400 * sizeof(ir::Node) / 2);
  EXPECT_EQ(function.ir(), expected.ir());
  EXPECT_EQ(function.listing(), expected.listing());
}

}  // namespace
}  // namespace loopsmith::testing
