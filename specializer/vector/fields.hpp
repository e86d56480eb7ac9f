// Arrays of bit fields. A step takes a whole number of bytes of one, which begin up to 7 bits into a byte.
#pragma once

#include "specializer/vector/body.hpp"

namespace loopsmith::vector {

/// The parameter that says how many bits come before the first field of each row.
[[nodiscard]] Word bit_offset(Body& body, std::uint32_t argument);

// fields.cpp
[[nodiscard]] View load_fields(Body& body, const Node& node);
void store_fields(Body& body, const ir::Effect& effect);

// single_fields.cpp
[[nodiscard]] View load_single_field(Body& body, const Node& node);
void store_single_field(Body& body, const ir::Effect& effect);

}  // namespace loopsmith::vector
