// PNG files. Failures throw std::runtime_error with one line that names the file and the cause.
#pragma once

#include <filesystem>

#include "common/image.hpp"

namespace example {

/// Any colour type and depth, as sRGB in formats::rgba8.
[[nodiscard]] Image read_png(const std::filesystem::path& path);

/// `image` is formats::rgba8 or formats::rgb8. An existing file is replaced whole or not at all.
void write_png(const std::filesystem::path& path, const Image& image);

}  // namespace example
