#include "specializer/targets/arm64/compile.hpp"

#include <bit>

#include "specializer/targets/arm64/costs.hpp"
#include "specializer/targets/arm64/selector.hpp"
#include "specializer/targets/arm64/writer.hpp"
#include "specializer/vector/function.hpp"
#include "specializer/vector/vectorize.hpp"

namespace loopsmith::arm64 {
namespace {

constexpr std::array<std::uint8_t, 8> x0_to_x7{0, 1, 2, 3, 4, 5, 6, 7};
constexpr RegisterSet x19_to_x28 = 0x1FF8'0000;
constexpr RegisterSet v8_to_v15 = 0xFF00;

constexpr Abi convention(bool packs_stack) {
  return {.pointer_size = 8,
          .integer_arguments = x0_to_x7,
          .float_arguments = 8,
          .arguments_share_positions = false,
          .shadow_space = 0,
          .callee_saved = {{x19_to_x28, 0, v8_to_v15, 0}},
          .packs_stack = packs_stack};
}

Code attempt(const ir::Program& program, Trace* trace, const Abi& abi, Machine machine, bool is_far) try {
  if (trace != nullptr) *trace = {};
  NeonSelector selector(program, machine);
  const auto [loop, schedule] = vectorize(program, selector);
  Writer writer(abi, is_far);
  Workspace workspace(program, loop, abi, allocatable, writer, writer.slots(), trace);
  emit_function(workspace, schedule);
  return writer.finish();
} catch (const OutOfReach&) {
  return attempt(program, trace, abi, machine, true);
} catch (const NoList&) {
  machine.has_structures = false;
  return attempt(program, trace, abi, machine, is_far);
}

}  // namespace

constinit const Abi aapcs64 = convention(false);
constinit const Abi apple = convention(true);

const Abi& host_abi() {
#ifdef __APPLE__
  return apple;
#else
  return aapcs64;
#endif
}

Code compile(const ir::Program& program, Trace* trace, const Abi& abi, Core core) {
  Arena arena;
  Machine machine{.width = register_size,
                  .pairs_accesses = true,
                  .has_structures = true,
                  .widens_halves = true,
                  .processor = &processor_of(core)};
  std::ranges::transform(allocatable, machine.registers.begin(),
                         [](RegisterSet set) { return std::popcount(set); });
  try {
    return attempt(program, trace, abi, machine, false);
  } catch (const Refusal& refusal) {
    Code code;
    code.refusal = refusal.reason;
    return code;
  }
}

}  // namespace loopsmith::arm64
