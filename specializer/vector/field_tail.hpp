// The tail of an array of bit fields runs on a copy in the stack frame, which Workspace::copies names.
#pragma once

#include "specializer/vector/workspace.hpp"

namespace loopsmith::vector {

/// Copies the bytes that the fields of `Workspace::count` elements touch; of an output, only the first.
void copy_fields_in(Workspace& w, std::uint32_t stream);
/// Copies them back, all but the bits that follow the last field.
void copy_fields_out(Workspace& w, std::uint32_t stream);

}  // namespace loopsmith::vector
