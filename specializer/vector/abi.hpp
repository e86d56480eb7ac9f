// A calling convention, as data.
#pragma once

#include <cstdint>
#include <span>

#include "specializer/vector/registers.hpp"

namespace loopsmith::vector {

struct Abi {
  int pointer_size;
  std::span<const std::uint8_t> integer_arguments;  ///< General registers, in order.
  int float_arguments;                              ///< How many vector registers, from the first.
  bool arguments_share_positions;                   ///< The nth argument takes the nth register of its bank.
  int shadow_space;                                 ///< Bytes that a caller reserves below stack arguments.
  PerBank<RegisterSet> callee_saved;
  bool packs_stack = false;  ///< A parameter on the stack takes only its own size, not a whole word.
};

/// Where a parameter arrives.
struct ParameterPlace {
  Bank bank = Bank::general;
  int reg = -1;          ///< Negative if on the stack,
  int stack_offset = 0;  ///< this many bytes above the return address.
};

/// Assigns places to the parameters of one call, first to last.
class ParameterWalk {
 public:
  explicit ParameterWalk(const Abi& abi) : abi_(&abi), stack_(abi.shadow_space) {}

  ParameterPlace next(bool is_float, int size);

  [[nodiscard]] int stack_bytes() const { return stack_; }

 private:
  const Abi* abi_;
  int integers_ = 0;
  int floats_ = 0;
  int stack_;
};

}  // namespace loopsmith::vector
