// The function around the loop:
//
//   work that depends only on uniforms
//   for each row:   work that depends on the row
//                   single elements at the row's start, if the loop has any
//                   if a long line is misaligned: head
//                   while a whole step is left: body, and now and then a flush of partial sums
//                   while a short step is left: short body
//                   if any elements are left:   tail
//                   single elements at the row's end, if the loop has any
//   results of reductions
#pragma once

#include "specializer/vector/schedule.hpp"
#include "specializer/vector/workspace.hpp"

namespace loopsmith::vector {

/// Writes all but the prologue and the epilogue. Throws Refusal if the frame is too large.
void emit_function(Workspace& workspace, const Schedule& schedule);

}  // namespace loopsmith::vector
