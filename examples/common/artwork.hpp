// Pictures for the examples to composite, drawn with the library itself.
#pragma once

#include <string_view>

#include <loopsmith/pixel/source.hpp>

#include "common/image.hpp"

namespace example {

/// An opaque sunset over hills.
[[nodiscard]] Image landscape(int width, int height);

/// A ring of all hues with a translucent middle, on a transparent square.
[[nodiscard]] Image colour_ring(int size);

/// The ring and the name of the library, 620 x 160 and premultiplied.
[[nodiscard]] Image logo();

inline constexpr int letter_width = 6;
inline constexpr int letter_height = 7;

/// The coverage of a line of text, in formats::a8. It has capitals only, and other characters are blank.
[[nodiscard]] Image lettering(std::string_view text, int scale = 1);

}  // namespace example
