// Measures the stack that a call really uses.
#pragma once

#include <ucontext.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

namespace loopsmith::test {

/// Runs `work` on a stack that is filled with a pattern, and returns how far down the pattern is gone.
inline std::size_t stack_used_by(std::function<void()> work) {
  static std::function<void()> current;
  current = std::move(work);
  std::vector<std::uint8_t> stack(std::size_t{512} << 10, 0xA5);
  ucontext_t caller;
  ucontext_t callee;
  getcontext(&callee);
  callee.uc_stack = {.ss_sp = stack.data(), .ss_flags = 0, .ss_size = stack.size()};
  callee.uc_link = &caller;
  makecontext(&callee, [] { current(); }, 0);
  swapcontext(&caller, &callee);
  return stack.end() - std::ranges::find_if(stack, [](std::uint8_t byte) { return byte != 0xA5; });
}

}  // namespace loopsmith::test
