// What the C interface's functions on images share: the C++ form of its structures. Each throws Error for a
// number that names nothing.
#pragma once

#include <cstdint>
#include <string_view>

#include <loopsmith/pixel.hpp>

#include "specializer/c/boundary.hpp"

namespace loopsmith::c {

[[nodiscard]] pixel::ColorSpace color_space_of(ls_color_space given);
[[nodiscard]] pixel::ToneMapping tone_mapping_of(ls_tone_mapping given);
[[nodiscard]] pixel::Filter filter_of(std::int32_t number);
[[nodiscard]] pixel::Format format_of(const ls_image& image);
[[nodiscard]] pixel::ImageView view_of(const ls_image* given, std::string_view name);
[[nodiscard]] pixel::Pipeline::ForEach for_each_of(const ls_pool& pool);

}  // namespace loopsmith::c
