#include <array>
#include <cctype>

#include "common/artwork.hpp"

namespace example {
namespace {

constexpr int letters_per_line = 13;

// clang-format off
constexpr std::array<std::string_view, 2 * letter_height> alphabet = {
    " ###  ####   ###  ####  ##### #####  ###  #   #  ###    ### #   # #     #   # ",
    "#   # #   # #   # #   # #     #     #   # #   #   #      #  #  #  #     ## ## ",
    "#   # #   # #     #   # #     #     #     #   #   #      #  # #   #     # # # ",
    "##### ####  #     #   # ####  ####  # ### #####   #      #  ##    #     # # # ",
    "#   # #   # #     #   # #     #     #   # #   #   #      #  # #   #     #   # ",
    "#   # #   # #   # #   # #     #     #   # #   #   #   #  #  #  #  #     #   # ",
    "#   # ####   ###  ####  ##### #      #### #   #  ###   ##   #   # ##### #   # ",

    "#   #  ###  ####   ###  ####   #### ##### #   # #   # #   # #   # #   # ##### ",
    "#   # #   # #   # #   # #   # #       #   #   # #   # #   # #   # #   #     # ",
    "##  # #   # #   # #   # #   # #       #   #   # #   # #   #  # #   # #     #  ",
    "# # # #   # ####  #   # ####   ###    #   #   # #   # # # #   #     #     #   ",
    "#  ## #   # #     # # # # #       #   #   #   # #   # # # #  # #    #    #    ",
    "#   # #   # #     #  #  #  #      #   #   #   #  # #  ## ## #   #   #   #     ",
    "#   #  ###  #      ## # #   # ####    #    ###    #   #   # #   #   #   ##### ",
};
// clang-format on

bool is_inked(char character, int x, int y) {
  const int letter = std::toupper(static_cast<unsigned char>(character)) - 'A';
  if (letter < 0 || letter >= 2 * letters_per_line) return false;
  return alphabet[letter / letters_per_line * letter_height + y]
                 [letter % letters_per_line * letter_width + x] == '#';
}

}  // namespace

Image lettering(std::string_view text, int scale) {
  Image mask(static_cast<int>(text.size()) * letter_width * scale, letter_height * scale, px::formats::a8);
  for (int y = 0; y < mask.height; ++y) {
    for (int x = 0; x < mask.width; ++x) {
      const int column = x / scale;
      mask.bytes[y * mask.stride() + x] =
          is_inked(text[column / letter_width], column % letter_width, y / scale) ? 255 : 0;
    }
  }
  return mask;
}

}  // namespace example
