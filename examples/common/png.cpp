#include "common/png.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>
#include <stdexcept>
#include <string>
#include <system_error>

#include <png.h>

namespace example {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t most_pixels = std::uint64_t{1} << 29U;

[[noreturn]] void fail(const std::string& action, const fs::path& path, const std::string& cause) {
  std::string message = "cannot " + action + " '" + path.string() + "': " + cause;
  std::ranges::replace_if(message, [](unsigned char c) { return c < ' '; }, '?');
  throw std::runtime_error(message);
}

/// libpng's control structure, with what it allocates.
struct Png : png_image {
  Png() : png_image{} { version = PNG_IMAGE_VERSION; }
  Png(const Png&) = delete;
  Png& operator=(const Png&) = delete;
  ~Png() { png_image_free(this); }
};

}  // namespace

Image read_png(const fs::path& path) {
  Png png;
  if (png_image_begin_read_from_file(&png, path.string().c_str()) == 0) fail("read", path, png.message);
  if (std::uint64_t{png.width} * png.height > most_pixels) {
    fail("read", path, "it has more than " + std::to_string(most_pixels) + " pixels");
  }
  png.format = PNG_FORMAT_RGBA;
  // Otherwise a 16-bit file that states no gamma is taken for linear, and comes out too bright.
  png.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
  Image image(static_cast<int>(png.width), static_cast<int>(png.height));
  if (png_image_finish_read(&png, nullptr, image.bytes.data(), 0, nullptr) == 0)
    fail("read", path, png.message);
  return image;
}

void write_png(const fs::path& path, const Image& image) {
  Png png;
  png.width = image.width;
  png.height = image.height;
  png.format = image.format == px::formats::rgb8 ? PNG_FORMAT_RGB : PNG_FORMAT_RGBA;

  // A link keeps pointing at the file, and a pipe or a device is written to rather than replaced.
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  const bool special = fs::exists(status) && !fs::is_regular_file(status);
  const fs::path target = fs::is_regular_file(status) ? fs::canonical(path) : path;
  const fs::path written =
      special ? path : target.parent_path() / (".png-" + std::to_string(std::random_device{}()));

  std::FILE* file = std::fopen(written.string().c_str(), special ? "wb" : "wbx");
  if (file == nullptr) fail("write", path, std::generic_category().message(errno));
  std::string cause;
  if (png_image_write_to_stdio(&png, file, 0, image.bytes.data(), 0, nullptr) == 0) cause = png.message;
  const bool refused = std::ferror(file) != 0;
  if (std::fclose(file) != 0 || refused) cause = std::generic_category().message(errno);

  if (!special) {
    if (fs::exists(status)) fs::permissions(written, status.permissions(), error);
    if (cause.empty()) fs::rename(written, target, error);
    if (cause.empty() && error) cause = error.message();
    if (!cause.empty()) fs::remove(written, error);
  }
  if (!cause.empty()) fail("write", path, cause);
}

}  // namespace example
