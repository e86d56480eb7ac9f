// Which names an exported function can have.
#pragma once

#include <string_view>

namespace loopsmith::inspect {

/// Empty if a header can declare a function of this name, in C and in C++, after <stdbool.h>, <stddef.h> and
/// <stdint.h>. Otherwise the reason, which completes "the name ...".
[[nodiscard]] std::string_view objection_to_symbol(std::string_view symbol);

}  // namespace loopsmith::inspect
