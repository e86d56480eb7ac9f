// What a format's descriptor means for memory: its planes, and the type of their elements.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <loopsmith/pixel/format.hpp>
#include <loopsmith/types.hpp>

namespace loopsmith::pixel::detail {

/// Throws Error with "pixel: <subject> <fault>".
[[noreturn]] void refuse(std::string_view subject, std::string_view fault);

/// Throws Error unless the descriptor makes sense. `role` names the image.
void check_format(const Format& format, std::string_view role);

/// One array of samples. YUY2 has two of them, luma and chroma, in a single plane.
struct Component {
  std::uint8_t plane = 0;
  std::uint8_t size = 0;  ///< Of an element, in bytes.
  std::uint8_t x_shift = 0;
  std::uint8_t y_shift = 0;

  [[nodiscard]] constexpr std::int64_t row_bytes(std::int64_t width) const {
    return ((width + x_shift) >> x_shift) * size;
  }
  [[nodiscard]] constexpr std::int64_t rows(std::int64_t height) const {
    return (height + y_shift) >> y_shift;
  }
};

inline constexpr std::size_t max_components = 3;

[[nodiscard]] std::span<const Component> yuv_components(Layout layout);

/// Calls `visit` with each Component of the format, luma first.
template <class Visit>
[[gnu::always_inline]] inline void for_each_component(const Format& format, const Visit& visit) {
  if (!format.is_yuv()) return visit(Component{.size = format.bytes});
  for (const Component& component : yuv_components(format.layout)) visit(component);
}

/// Unsigned lanes that hold an element: one for each channel if the channels are whole lanes.
[[nodiscard]] Type element_type(const Format& format, const Component& component);

/// Red, green, blue and alpha.
[[nodiscard]] constexpr std::array<Field, 4> fields_of(const Format& format) {
  return {format.red, format.green, format.blue, format.alpha};
}

/// The width in bits of the format's channels if each is a whole lane of element_type(), otherwise 0.
[[nodiscard]] int lane_bits(const Format& format);

[[nodiscard]] bool has_padding(const Format& format);

}  // namespace loopsmith::pixel::detail
