// Shows generated code to gdb, perf and the Windows unwinder.
#pragma once

#include <string_view>

#include <loopsmith/debugging.hpp>

#include "specializer/service/observer.hpp"

namespace loopsmith::inspect {

/// Reads a list such as "gdb, perf", in any letter case. Throws Error if it has another word.
[[nodiscard]] Debugging parse_debugging(std::string_view list);

/// It obeys set_debugging(), or else LOOPSMITH_DEBUG. If it cannot obey that variable, every compile throws.
[[nodiscard]] service::CodeObserver& debugging_hooks() noexcept;

}  // namespace loopsmith::inspect
