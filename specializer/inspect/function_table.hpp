// Lets Windows unwind through generated code. Elsewhere these do nothing.
#pragma once

#include "specializer/service/entry.hpp"

namespace loopsmith::inspect {

#ifdef _WIN64
inline constexpr bool needs_function_tables = true;
#else
inline constexpr bool needs_function_tables = false;
#endif

void add_function_table(const service::Entry& entry) noexcept;
void remove_function_table(const service::Entry& entry) noexcept;

}  // namespace loopsmith::inspect
