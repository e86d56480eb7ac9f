// Puts the instructions that matter in order, each as far out of the loop as it can go.
#pragma once

#include <cstdint>

#include "specializer/targets/x86/machine.hpp"

namespace loopsmith::x86 {

using Sequence = Scratch<Reg>;

struct Schedule {
  Sequence call;
  Sequence row;
  Sequence body;
  Sequence short_body;
  Sequence tail;
  Sequence results;
  Scratch<std::uint8_t> outlives;  ///< By value: whether a later sequence needs it.
  Scratch<Reg> pinned;             ///< Values that keep a register throughout the loop.
  bool pins_all = false;           ///< The body needs nothing else from outside it.
};

/// `registers` is how many each bank has.
[[nodiscard]] Schedule schedule(const Loop& loop, const PerBank<int>& registers);

}  // namespace loopsmith::x86
