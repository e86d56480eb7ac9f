// The memory behind a view: checking it, finding overlaps, and copying it out of the way.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include <loopsmith/pixel/image.hpp>

#include "kernels/pixel/layout.hpp"

namespace loopsmith::pixel::detail {

/// The rows of one component. Addresses are integers, since a loop's origin can lie outside the image.
struct Rows {
  std::uintptr_t first;
  std::int64_t stride;
  std::int64_t length;  ///< Of a row, in bytes.
  std::int64_t count;

  [[nodiscard]] std::uint64_t pitch() const {
    return stride < 0 ? -static_cast<std::uint64_t>(stride) : static_cast<std::uint64_t>(stride);
  }
  [[nodiscard]] std::uintptr_t lowest() const { return stride < 0 ? first - (count - 1) * pitch() : first; }
  /// From the lowest byte to the highest.
  [[nodiscard]] std::uint64_t extent() const { return (count - 1) * pitch() + length; }
};

template <class Void>
[[nodiscard]] Rows rows_of(const BasicImageView<Void>& image, const Component& component) {
  const Plane<Void> plane = image.plane(component.plane);
  return {reinterpret_cast<std::uintptr_t>(plane.data), plane.stride, component.row_bytes(image.width),
          component.rows(image.height)};
}

[[nodiscard]] inline bool is_empty(const ImageShape& shape) { return shape.width == 0 || shape.height == 0; }
/// Such as "640 x 480".
[[nodiscard]] std::string size_text(const ImageShape& shape);

[[noreturn]] void refuse_size(std::int64_t width, std::int64_t height, std::string_view role);
[[noreturn]] void refuse_rows(bool is_null, std::int64_t stride, std::int64_t length, int plane,
                              std::string_view role);

inline void check_size(std::int64_t width, std::int64_t height, std::string_view role) {
  if (static_cast<std::uint64_t>(width | height) > std::numeric_limits<int>::max())
    refuse_size(width, height, role);
}

/// Throws Error unless the view can be read. An empty one always can.
template <class Void>
[[gnu::always_inline]] inline void check_image(const BasicImageView<Void>& image, std::string_view role) {
  check_size(image.width, image.height, role);
  if (image.width == 0 || image.height == 0) return;
  for_each_component(image.format, [&](const Component& component) {
    const Rows rows = rows_of(image, component);
    if (rows.first == 0 || rows.pitch() < static_cast<std::uint64_t>(rows.length))
      refuse_rows(rows.first == 0, rows.stride, rows.length, component.plane, role);
  });
  if (image.format.layout == Layout::palette && image.palette.empty()) refuse(role, "has no palette");
}

/// False only if no byte is shared.
[[nodiscard]] inline bool may_overlap(const Rows& a, const Rows& b) {
  if (a.lowest() >= b.lowest() + b.extent() || b.lowest() >= a.lowest() + a.extent()) return false;
  if (a.pitch() != b.pitch() || a.pitch() == 0) return true;
  // Side by side in one larger image, the rows interleave without touching.
  const std::uint64_t gap = (b.lowest() % a.pitch() + a.pitch() - a.lowest() % a.pitch()) % a.pitch();
  return gap < static_cast<std::uint64_t>(a.length) || gap + b.length > a.pitch();
}

[[nodiscard]] inline bool may_overlap(const ConstImageView& a, const ImageView& b) {
  bool overlaps = false;
  for_each_component(a.format, [&](const Component& one) {
    for_each_component(b.format, [&](const Component& other) {
      overlaps |= may_overlap(rows_of(a, one), rows_of(b, other));
    });
  });
  return overlaps;
}

/// The pixels that share their bytes or their chroma, so that an image can be cut only between such groups.
struct Granule {
  std::int64_t columns = 1;
  std::int64_t rows = 1;
};

[[nodiscard]] Granule granule_of(const Format& format);

/// Memory for a temporary image.
class Snapshot {
 public:
  /// An image whose pixels are all zero bytes.
  [[nodiscard]] ImageView allocate(std::int64_t width, std::int64_t height, const Format& format);
  /// Copies the pixels of `image` and points it at the copy.
  void take(ConstImageView& image);

 private:
  std::vector<std::byte> bytes_;
};

}  // namespace loopsmith::pixel::detail
