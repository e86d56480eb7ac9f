// How many elements one pass of the loop takes.
#pragma once

#include "specializer/ir/program.hpp"

namespace loopsmith::x86 {

inline constexpr int longest_step = 256;

struct Geometry {
  int width = 0;           ///< Bytes in a register.
  int step = 0;            ///< Elements in one pass of the loop.
  int anchor = 0;          ///< Bytes in an element of the stream that is not permuted: as a rule, the widest.
  bool by_parity = false;  ///< Dwords widen to even and odd elements, where their multiplies look for them.
};

/// Of the main loop, and of what is left after it. The two are equal if the step was never doubled.
struct Geometries {
  Geometry main;
  Geometry rest;
};

/// The step starts at one register of the widest stream. It is doubled for as long as that fills registers,
/// pays for the loop's own instructions, or gives a long chain of dependent operations company.
[[nodiscard]] Geometries choose_geometry(const ir::Program& program);

}  // namespace loopsmith::x86
