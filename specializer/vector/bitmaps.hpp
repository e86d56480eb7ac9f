// Between masks and arrays of single bits. Logic on bitmaps is done on their words, for many elements at
// once.
#pragma once

#include <optional>

#include "specializer/vector/bit_string.hpp"

namespace loopsmith::vector {

[[nodiscard]] View load_bitmap(Body& body, const Node& node, const BitString& string);
/// A mask that is made from bitmaps alone, without their bytes of 0 or 1, if the node is one.
[[nodiscard]] std::optional<View> test_bitmap(Body& body, const Node& node);
/// Stores the lowest bit of a value. False if the target cannot make bits of masks.
[[nodiscard]] bool store_bitmap(Body& body, ir::Ref value, const BitString& string);

}  // namespace loopsmith::vector
