// Machine code as text that GNU as reads back, as ls::assemble does that of x86.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include <loopsmith/debugging.hpp>

#include "specializer/inspect/architecture.hpp"
#include "specializer/inspect/notes.hpp"
#include "specializer/targets/compile.hpp"

namespace loopsmith::inspect {

/// `heading` becomes the comment on the first line.
[[nodiscard]] std::string listing(const targets::Code& code, std::string_view name, std::string_view heading,
                                  std::span<const Note> notes, Architecture architecture = Architecture::x86);

struct Loop {
  std::size_t begin = 0;
  std::size_t end = 0;  ///< Just past the back edge.
};

/// The longest loop with no other inside it. Empty if there is none.
[[nodiscard]] Loop longest_innermost_loop(const targets::Code& code, std::span<const Note> notes);

[[nodiscard]] LoopStatistics statistics_of(Loop loop, const targets::Code& code, std::span<const Note> notes,
                                           Architecture architecture = Architecture::x86);

}  // namespace loopsmith::inspect
