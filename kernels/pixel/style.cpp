#include <loopsmith/pixel/style.hpp>

#include <algorithm>
#include <string>

#include "kernels/pixel/layout.hpp"

namespace loopsmith::pixel {
namespace {

constexpr std::array<std::string_view, blend_count> blend_names = {
    "clear",      "src",        "dst",       "src_over", "dst_over",    "src_in",     "dst_in",
    "src_out",    "dst_out",    "src_atop",  "dst_atop", "xor",         "plus",       "multiply",
    "screen",     "overlay",    "darken",    "lighten",  "color_dodge", "color_burn", "hard_light",
    "soft_light", "difference", "exclusion", "hue",      "saturation",  "color",      "luminosity"};

char normalized(char c) {
  return c == '-' ? '_' : c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

}  // namespace

std::string_view name_of(Blend blend) {
  return blend <= Blend::luminosity ? blend_names[static_cast<std::size_t>(blend)] : "invalid";
}

Blend parse_blend(std::string_view name) {
  if (name == "xor_") return Blend::xor_;
  std::string known;
  for (int i = 0; i < blend_count; ++i) {
    if (std::ranges::equal(name, blend_names[i], {}, normalized)) return static_cast<Blend>(i);
    known.append(i == 0 ? "" : ", ").append(blend_names[i]);
  }
  std::string shown(name);
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' '; }, '?');
  detail::refuse("'" + shown + "'", "is not a blend mode; the modes are " + known);
}

ColorMatrix ColorMatrix::saturation(float amount) {
  constexpr std::array weights = {0.213F, 0.715F, 0.072F};  // Those of SVG's feColorMatrix.
  ColorMatrix matrix;
  for (std::size_t row = 0; row < weights.size(); ++row) {
    for (std::size_t column = 0; column < weights.size(); ++column) {
      matrix.rows[row][column] = weights[column] * (1 - amount) + (row == column ? amount : 0);
    }
  }
  return matrix;
}

}  // namespace loopsmith::pixel
