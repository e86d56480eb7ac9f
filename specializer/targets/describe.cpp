#include "specializer/targets/describe.hpp"

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string>

#include "specializer/math/math.hpp"
#include "specializer/optimizer/optimizer.hpp"
#include "specializer/targets/arm64/costs.hpp"
#include "specializer/targets/tiers.hpp"
#include "specializer/targets/x86/capabilities.hpp"

namespace loopsmith::targets {
namespace {

/// The scalar path evaluates any operation as one loop over a block of elements, but gains nothing from
/// those that only pay as a single vector instruction.
class ScalarCapabilities final : public ir::Capabilities {
 public:
  [[nodiscard]] int register_bytes() const override { return 8; }
  [[nodiscard]] Price conversion_price(Lane, Lane) const override { return {1, 1, true}; }
  [[nodiscard]] bool saturates_conversions() const override { return true; }
  [[nodiscard]] int lookup_cost(int entry_bytes, std::size_t) const override { return 24 / entry_bytes; }

  [[nodiscard]] Price price(Op op, Lane) const override {
    switch (op) {
      case Op::div:
      case Op::rem:
      case Op::sqrt: return {8, 8, true};
      case Op::fma:
      case Op::scale: return {8, 8};
      case Op::mul_norm:
      case Op::mul_round: return {2, 2};
      case Op::dot_words:
      case Op::dot_bytes: return {4, 4};
      default: return {1, 1, true};
    }
  }
};

std::unique_ptr<const ir::Capabilities> capabilities_of(const Target& target) {
  if (cpu::is_arm(target.isa)) return arm64::capabilities();
  if (target.isa != Isa::scalar) return x86::capabilities_of(target);
  return std::make_unique<ScalarCapabilities>();
}

void report(const optimizer::FiringCounter& counter) {
  std::string line = "loopsmith: rules fired:";
  for (const auto& [rule, count] : counter.counts)
    line.append(" ").append(rule).append("=").append(std::to_string(count));
  std::fprintf(stderr, "%s\n", line.c_str());
}

}  // namespace

ir::Pipeline pipeline(const Target& target, ir::Mode mode) {
  if (mode == ir::Mode::record) return {};
  if (mode == ir::Mode::verbatim) return {capabilities_of(target), math::expand};
  return {capabilities_of(target), math::expand, optimizer::simplify, optimizer::restructure};
}

ir::Program describe(std::string_view name, const Target& target, Shape shape, Convention convention,
                     void (*body)(void*), void* context, ir::Mode mode) {
  ir::Graph graph(name, target, shape, convention, pipeline(target, mode));
  static const bool reports_rules = std::getenv("LOOPSMITH_COUNT_RULES") != nullptr;
  std::optional<optimizer::FiringCounter> counter;
  if (reports_rules) counter.emplace();
  body(context);
  ir::Program program = graph.finish();
  if (counter) report(*counter);
  return program;
}

}  // namespace loopsmith::targets
