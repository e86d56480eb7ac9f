#include "kernels/pixel/image.hpp"

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>

namespace loopsmith::pixel {
namespace {

template <class Void>
Void* advanced(Void* address, std::int64_t bytes) {
  using Byte = std::conditional_t<std::is_const_v<Void>, const std::byte, std::byte>;
  return address == nullptr ? nullptr : static_cast<Byte*>(address) + bytes;
}

std::array<PlaneSize, 4> sizes_of(const Format& format, std::int64_t width, std::int64_t height) {
  std::array<PlaneSize, 4> sizes{};
  for (const detail::Component& component : detail::Components(format)) {
    PlaneSize& size = sizes[component.plane];
    size = {std::max(size.row_bytes, component.row_bytes(width)), component.rows(height)};
  }
  return sizes;
}

}  // namespace

std::array<PlaneSize, 4> plane_sizes(const Format& format, std::int64_t width, std::int64_t height) {
  detail::check_format(format, "the image");
  detail::check_size(width, height, "the image");
  return sizes_of(format, width, height);
}

template <class Void>
std::array<Plane<Void>, 4> BasicImageView<Void>::planes_from(Plane<Void> first, std::int64_t rows,
                                                             const Format& format) {
  std::array<Plane<Void>, 4> planes{first};
  const detail::Components components(format);
  const auto* leading = std::ranges::find(components, 0, &detail::Component::plane);
  if (first.stride <= 0 || rows <= 0 || leading == components.end() || leading->size == 0 ||
      std::max<std::int64_t>(first.stride, rows) > std::numeric_limits<int>::max()) {
    return planes;
  }
  const std::int64_t columns =
      (std::int64_t{first.stride} + leading->size - 1) / leading->size * leading->columns;
  const std::array<PlaneSize, 4> sizes = sizes_of(format, columns, rows);
  Void* next = advanced(first.data, first.stride * sizes[0].rows);
  for (std::size_t i = 1; i < planes.size(); ++i) {
    if (sizes[i].rows == 0) continue;
    planes[i] = {next, static_cast<std::ptrdiff_t>(sizes[i].row_bytes)};
    next = advanced(next, sizes[i].row_bytes * sizes[i].rows);
  }
  return planes;
}

template <class Void>
BasicImageView<Void> BasicImageView<Void>::crop(Rect part) const {
  detail::check_image(*this, "the image to crop");
  if ((part.x | part.y | part.width | part.height) < 0 || part.width > width - part.x ||
      part.height > height - part.y) {
    detail::refuse("the part to crop", "does not lie inside the image");
  }
  std::array<Plane<Void>, 4> planes{plane(0), plane(1), plane(2), plane(3)};
  if (part.width != 0 && part.height != 0) {
    detail::for_each_component(format, [&](const detail::Component& component) {
      if ((component.columns > 1 && part.x % component.columns != 0) ||
          (part.y & ((1 << component.y_shift) - 1)) != 0) {
        detail::refuse("the part to crop", "starts inside a chroma sample or a group of pixels");
      }
      const Plane<Void> whole = plane(component.plane);
      planes[component.plane].data =
          advanced(whole.data, component.rows(part.y) * whole.stride + component.row_bytes(part.x));
    });
  }
  BasicImageView cropped(planes, part.width, part.height, format);
  cropped.palette = palette;
  return cropped;
}

template struct BasicImageView<void>;
template struct BasicImageView<const void>;

namespace detail {

std::string size_text(const ImageShape& shape) {
  return std::to_string(shape.width) + " x " + std::to_string(shape.height);
}

void refuse_size(std::int64_t width, std::int64_t height, std::string_view role) {
  refuse(role, std::string(width < 0 || height < 0 ? "has a negative size: " : "is too large: ") +
                   size_text({width, height, {}}));
}

void refuse_rows(bool is_null, std::int64_t stride, std::int64_t length, int plane, std::string_view role) {
  const std::string subject = (plane == 0  ? ""
                               : plane < 3 ? "a chroma plane of "
                                           : "the alpha plane of ") +
                              std::string(role);
  if (is_null) refuse(subject, "has null data");
  refuse(subject, "has a stride of " + std::to_string(stride) + ", shorter than its rows of " +
                      std::to_string(length) + " bytes");
}

Granule granule_of(const Format& format) {
  Granule granule;
  for (const Component& component : Components(format)) {
    granule.columns = std::max<std::int64_t>(granule.columns, component.columns);
    granule.rows = std::max<std::int64_t>(granule.rows, 1 << component.y_shift);
  }
  return granule;
}

ImageView Snapshot::allocate(std::int64_t width, std::int64_t height, const Format& format) {
  const std::array<PlaneSize, 4> sizes = sizes_of(format, width, height);
  std::size_t total = 0;
  for (const PlaneSize& size : sizes) total += size.row_bytes * size.rows;
  bytes_.assign(total, {});
  std::array<Plane<void>, 4> planes;
  std::byte* next = bytes_.data();
  for (std::size_t i = 0; i < planes.size(); next += sizes[i].row_bytes * sizes[i].rows, ++i)
    planes[i] = {next, static_cast<std::ptrdiff_t>(sizes[i].row_bytes)};
  return {planes, width, height, format};
}

void Snapshot::take(ConstImageView& image) {
  ImageView copy = allocate(image.width, image.height, image.format);
  copy.palette = image.palette;
  const std::array<PlaneSize, 4> sizes = sizes_of(image.format, image.width, image.height);
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    for (std::int64_t y = 0; y < sizes[i].rows; ++y) {
      std::memcpy(advanced(copy.plane(i).data, y * copy.plane(i).stride),
                  advanced(image.plane(i).data, y * image.plane(i).stride), sizes[i].row_bytes);
    }
  }
  image = copy;
}

}  // namespace detail
}  // namespace loopsmith::pixel
