// The calling conventions of x86.
#pragma once

#include "specializer/vector/abi.hpp"

namespace loopsmith::x86 {

using namespace vector;  // The back end is written in its terms throughout.

extern const Abi system_v;
extern const Abi win64;
extern const Abi cdecl32;

[[nodiscard]] const Abi& host_abi();

}  // namespace loopsmith::x86
