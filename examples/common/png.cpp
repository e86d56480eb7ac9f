#include "common/png.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>
#include <stdexcept>
#include <string>
#include <system_error>
#include <vector>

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

/// libpng's simplified reader would be shorter, but some releases scramble interlaced 16-bit files with it.
class Reader {
 public:
  Reader() = default;
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  /// Returns false, with the cause in fault(), if the file cannot be read.
  bool read(std::FILE* file, Image& image) {
    if (info_ == nullptr) throw std::bad_alloc();
    // libpng reports errors by longjmp, so nothing here may need a destructor.
    if (setjmp(png_jmpbuf(png_)) != 0) return false;  // NOLINT(modernize-avoid-setjmp-longjmp)
    png_init_io(png_, file);
    png_read_info(png_, info_);
    const png_uint_32 width = png_get_image_width(png_, info_);
    const png_uint_32 height = png_get_image_height(png_, info_);
    if (std::uint64_t{width} * height > most_pixels) png_error(png_, "it has more than 2^29 pixels");

    // A file that states another gamma is converted to sRGB; one that states none is taken to be sRGB.
    png_set_alpha_mode(png_, PNG_ALPHA_PNG, PNG_DEFAULT_sRGB);
    png_set_expand(png_);
    png_set_scale_16(png_);
    png_set_gray_to_rgb(png_);
    png_set_add_alpha(png_, 0xFF, PNG_FILLER_AFTER);
    image = Image(static_cast<int>(width), static_cast<int>(height));
    rows_.resize(height);
    for (png_uint_32 y = 0; y < height; ++y) rows_[y] = &image.bytes[y * image.stride()];
    png_read_image(png_, rows_.data());
    png_read_end(png_, nullptr);
    return true;
  }

  [[nodiscard]] const std::string& fault() const { return fault_; }

 private:
  static void on_error(png_structp png, const char* message) {
    *static_cast<std::string*>(png_get_error_ptr(png)) = message;
    png_longjmp(png, 1);
  }

  std::string fault_;
  png_structp png_ =
      png_create_read_struct(PNG_LIBPNG_VER_STRING, &fault_, on_error, [](png_structp, const char*) {});
  png_infop info_ = png_create_info_struct(png_);
  std::vector<png_bytep> rows_;
};

std::string last_system_error() { return std::generic_category().message(errno); }

}  // namespace

Image read_png(const fs::path& path) {
  const auto close = [](std::FILE* open) { std::fclose(open); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.string().c_str(), "rb"));
  if (!file) fail("read", path, last_system_error());
  Image image(0, 0);
  Reader reader;
  if (reader.read(file.get(), image)) return image;
  fail("read", path,
       std::ferror(file.get()) != 0 ? last_system_error()
       : std::feof(file.get()) != 0 ? "the file ends too soon"
                                    : reader.fault());
}

void write_png(const fs::path& path, const Image& image) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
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
  if (file == nullptr) fail("write", path, last_system_error());
  std::string cause;
  if (png_image_write_to_stdio(&png, file, 0, image.bytes.data(), 0, nullptr) == 0) cause = png.message;
  const bool refused = std::ferror(file) != 0;
  if (std::fclose(file) != 0 || refused) cause = last_system_error();

  if (!special) {
    if (fs::exists(status)) fs::permissions(written, status.permissions(), error);
    if (cause.empty()) fs::rename(written, target, error);
    if (cause.empty() && error) cause = error.message();
    if (!cause.empty()) fs::remove(written, error);
  }
  if (!cause.empty()) fail("write", path, cause);
}

}  // namespace example
