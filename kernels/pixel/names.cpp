// The names of formats, filters and blend modes.
#include <algorithm>
#include <functional>
#include <string>

#include <loopsmith/pixel/style.hpp>

#include "kernels/pixel/layout.hpp"

namespace loopsmith::pixel {
namespace {

constexpr std::array<std::string_view, blend_count> blend_names = {
    "clear",      "src",        "dst",       "src_over", "dst_over",    "src_in",     "dst_in",
    "src_out",    "dst_out",    "src_atop",  "dst_atop", "xor",         "plus",       "multiply",
    "screen",     "overlay",    "darken",    "lighten",  "color_dodge", "color_burn", "hard_light",
    "soft_light", "difference", "exclusion", "hue",      "saturation",  "color",      "luminosity"};

constexpr auto filter_names = std::to_array<std::string_view>(
    {"nearest", "bilinear", "bicubic", "mitchell", "lanczos3", "area", "two_by_two"});

// clang-format off
#define NAMED(name) NamedFormat{#name, formats::name}
constexpr std::array all_formats = {
    NAMED(rgba8), NAMED(bgra8), NAMED(argb8), NAMED(abgr8),
    NAMED(rgbx8), NAMED(bgrx8), NAMED(xrgb8), NAMED(xbgr8),
    NAMED(rgb8), NAMED(bgr8), NAMED(rgb565), NAMED(argb1555),
    NAMED(argb4444), NAMED(argb2101010), NAMED(abgr2101010), NAMED(a8),
    NAMED(grey8), NAMED(grey_alpha8), NAMED(grey16), NAMED(rgb16),
    NAMED(rgba16), NAMED(rgba_f16), NAMED(rgba_f32), NAMED(rgba8_premul),
    NAMED(bgra8_premul), NAMED(argb8_premul), NAMED(abgr8_premul), NAMED(rgba16_premul),
    NAMED(rgba_f16_premul), NAMED(rgba_f32_premul), NAMED(palette8), NAMED(palette8_bgra),
    NAMED(grey_f32), NAMED(rgb_f32), NAMED(rgb8_planar), NAMED(rgb16_planar),
    NAMED(rgb_f16_planar), NAMED(rgb_f32_planar), NAMED(i410), NAMED(i411),
    NAMED(i420), NAMED(i422), NAMED(i440), NAMED(i444),
    NAMED(i420_alpha), NAMED(i444_alpha), NAMED(i420_10), NAMED(i422_10),
    NAMED(i444_10), NAMED(i420_12), NAMED(i422_12), NAMED(i444_12),
    NAMED(i444_16), NAMED(nv12), NAMED(nv16), NAMED(nv24),
    NAMED(p010), NAMED(p016), NAMED(p210), NAMED(yuy2),
    NAMED(uyvy), NAMED(nv21), NAMED(v210),
};
#undef NAMED
// clang-format on

char normalized(char c) {
  return c == '-' ? '_' : c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

/// The index of the entry with this name. `kind` and `kinds` say what the entries are, for the error.
template <class Entries, class NameOf = std::identity>
std::size_t index_of(std::string_view name, const Entries& entries, std::string_view kind,
                     std::string_view kinds, NameOf name_of = {}) {
  std::string known;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const std::string_view each = std::invoke(name_of, entries[i]);
    if (std::ranges::equal(name, each, {}, normalized)) return i;
    known.append(i == 0 ? "" : ", ").append(each);
  }
  std::string shown(name);
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' '; }, '?');
  detail::refuse("'" + shown + "'",
                 "is not a " + std::string(kind) + "; the " + std::string(kinds) + " are " + known);
}

}  // namespace

std::string_view name_of(Blend blend) {
  return blend <= Blend::luminosity ? blend_names[static_cast<std::size_t>(blend)] : "invalid";
}

Blend parse_blend(std::string_view name) {
  return name == "xor_" ? Blend::xor_
                        : static_cast<Blend>(index_of(name, blend_names, "blend mode", "modes"));
}

std::string_view name_of(Filter filter) {
  return filter <= Filter::two_by_two ? filter_names[static_cast<std::size_t>(filter)] : "invalid";
}

Filter parse_filter(std::string_view name) {
  return static_cast<Filter>(index_of(name, filter_names, "filter", "filters"));
}

std::span<const NamedFormat> named_formats() { return all_formats; }

Format parse_format(std::string_view name) {
  return all_formats[index_of(name, all_formats, "format", "formats", &NamedFormat::name)].format;
}

}  // namespace loopsmith::pixel
