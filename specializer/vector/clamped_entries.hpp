// The address of evenly spaced entries of a table, each of whose indices is clamped. Away from the table's
// ends that is where they are. At an end they are copied to the stack, one at a time.
#pragma once

#include "specializer/vector/indices.hpp"

namespace loopsmith::vector {

class Workspace;

/// Where `count` records of `size` bytes can be loaded, which begin at the entries that `index` gives, from
/// `index.first` up and without its phase. They are as far apart as in the table, and may not overlap. Up to
/// the next is readable.
[[nodiscard]] Word clamped_entries(Word table, int pitch, const AffineIndex& index, int count, int size);

void emit_clamped_entries(Workspace& w, Reg reg);

}  // namespace loopsmith::vector
