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

}  // namespace

template <class Void>
std::array<Plane<Void>, 2> BasicImageView<Void>::chroma_after(Plane<Void> luma, std::int64_t rows,
                                                              Layout layout) {
  if (luma.stride <= 0 || rows <= 0 ||
      std::max<std::int64_t>(luma.stride, rows) > std::numeric_limits<int>::max()) {
    return {};
  }
  const bool planar = layout == Layout::i420;
  const std::ptrdiff_t pair = layout == Layout::p010 ? 4 : 2;
  const std::ptrdiff_t row = (luma.stride + pair - 1) / pair * (planar ? 1 : pair);
  const Plane<Void> first{advanced(luma.data, luma.stride * rows), row};
  return {first, planar ? Plane<Void>{advanced(first.data, row * ((rows + 1) / 2)), row} : Plane<Void>{}};
}

template <class Void>
BasicImageView<Void> BasicImageView<Void>::crop(Rect part) const {
  detail::check_image(*this, "the image to crop");
  if ((part.x | part.y | part.width | part.height) < 0 || part.width > width - part.x ||
      part.height > height - part.y) {
    detail::refuse("the part to crop", "does not lie inside the image");
  }
  BasicImageView cropped = *this;
  cropped.width = part.width;
  cropped.height = part.height;
  if (part.width == 0 || part.height == 0) return cropped;
  detail::for_each_component(format, [&](const detail::Component& component) {
    if ((part.x & component.x_shift) != 0 || (part.y & component.y_shift) != 0) {
      detail::refuse("the part to crop", "starts inside a chroma sample");
    }
    const std::int64_t offset = (part.y >> component.y_shift) * detail::rows_of(*this, component).stride +
                                component.row_bytes(part.x);
    if (component.plane == 0) {
      cropped.data = advanced(data, offset);
    } else {
      cropped.chroma[component.plane - 1].data = advanced(chroma[component.plane - 1].data, offset);
    }
  });
  return cropped;
}

template struct BasicImageView<void>;
template struct BasicImageView<const void>;

namespace detail {

void refuse_size(std::int64_t width, std::int64_t height, std::string_view role) {
  refuse(role, std::string(width < 0 || height < 0 ? "has a negative size: " : "is too large: ") +
                   std::to_string(width) + " x " + std::to_string(height));
}

void refuse_rows(bool is_null, std::int64_t stride, std::int64_t length, bool is_chroma,
                 std::string_view role) {
  const std::string subject = (is_chroma ? "a chroma plane of " : "") + std::string(role);
  if (is_null) refuse(subject, "has null data");
  refuse(subject, "has a stride of " + std::to_string(stride) + ", shorter than its rows of " +
                      std::to_string(length) + " bytes");
}

void Snapshot::take(ConstImageView& image) {
  std::array<Rows, max_components> planes{};
  // The longer rows of YUY2's chroma come last, and stand for the plane.
  for_each_component(
      image.format, [&](const Component& component) { planes[component.plane] = rows_of(image, component); });
  std::size_t size = 0;
  for (const Rows& rows : planes) size += rows.length * rows.count;
  bytes_.resize(size);

  std::byte* next = bytes_.data();
  for (std::size_t i = 0; i < planes.size(); ++i) {
    const Rows& rows = planes[i];
    const void*& data = i == 0 ? image.data : image.chroma[i - 1].data;
    (i == 0 ? image.stride : image.chroma[i - 1].stride) = rows.length;
    const void* original = std::exchange(data, next);
    for (std::int64_t y = 0; y < rows.count; ++y, next += rows.length) {
      std::memcpy(next, advanced(original, y * rows.stride), rows.length);
    }
  }
}

}  // namespace detail
}  // namespace loopsmith::pixel
