#pragma once

#include <cstdint>
#include <string_view>

#include "specializer/ir/program.hpp"

namespace loopsmith::ir {

enum class Mode : std::uint8_t {
  optimize,  ///< What the x86 back end needs: it relies on the optimizer's canonical forms.
  verbatim,  ///< Operations stay as written. The reference that the optimizer is tested against.
  record,    ///< As `verbatim`, and composite operations stay too, since the target is not yet known.
};

/// Runs `body(context)` and returns the loop that it describes. `body` may describe other kernels.
[[nodiscard]] Program describe(std::string_view name, const Target& target, Shape shape,
                               Convention convention, void (*body)(void*), void* context,
                               Mode mode = Mode::optimize);

}  // namespace loopsmith::ir
