// What a format's descriptor means for memory: its arrays of samples, and the type of their elements.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include <loopsmith/pixel/format.hpp>
#include <loopsmith/types.hpp>

namespace loopsmith::pixel::detail {

/// In YUV, green stands for luma, blue for U and red for V.
enum Channel : std::uint8_t { red, green, blue, alpha };

/// Luma first.
inline constexpr std::array all_channels = {green, blue, red, alpha};

/// A short list that needs no allocation, since checking a format is part of every compile.
template <class T, std::size_t capacity>
class Few {
 public:
  void push_back(T item) { items_.at(count_++) = item; }

  [[nodiscard]] std::size_t size() const { return count_; }
  [[nodiscard]] const T* begin() const { return items_.data(); }
  [[nodiscard]] const T* end() const { return items_.data() + count_; }
  [[nodiscard]] T operator[](std::size_t index) const { return items_[index]; }
  friend bool operator==(const Few&, const Few&) = default;

 private:
  std::array<T, capacity> items_ = {};
  std::size_t count_ = 0;
};

using Channels = Few<Channel, 4>;

/// The most pixels in a block.
inline constexpr int widest_block = 8;

/// Throws Error with "pixel: <subject> <fault>".
[[noreturn]] void refuse(std::string_view subject, std::string_view fault);

/// Throws Error unless the descriptor makes sense. `role` names the image.
void check_format(const Format& format, std::string_view role);

/// Indexed by Channel.
[[nodiscard]] constexpr std::array<Field, 4> fields_of(const Format& format) {
  return {format.red, format.green, format.blue, format.alpha};
}

[[nodiscard]] constexpr bool is_chroma(const Format& format, Channel channel) {
  return format.is_yuv() && (channel == red || channel == blue);
}

[[nodiscard]] constexpr Subsampling subsampling_of(const Format& format, Channel channel) {
  return is_chroma(format, channel) ? format.subsampling : Subsampling{};
}

/// In bits.
[[nodiscard]] constexpr int step_of(const Format& format, Field field) {
  return field.step != 0 ? field.step : 8 * format.bytes;
}

/// The channels that are stored, luma first. Those of grey count once, as green.
[[nodiscard]] Channels channels_of(const Format& format);

/// The bits of the deepest channel.
[[nodiscard]] int depth_of(const Format& format);

/// One array of equal elements. It holds the channels that share a plane, a step and a subsampling, so YUY2
/// has two of them in its single plane.
struct Component {
  std::uint8_t plane = 0;
  std::uint8_t size = 0;     ///< Of an element, in bytes.
  std::uint8_t columns = 1;  ///< Pixels for each element.
  std::uint8_t y_shift = 0;

  /// If the format is not stored in blocks, `columns` is 1, 2 or 4.
  [[nodiscard]] constexpr int x_shift() const { return columns >> 1U; }
  [[nodiscard]] constexpr std::int64_t elements(std::int64_t width) const {
    return columns <= 2 ? (width + x_shift()) >> x_shift() : (width + columns - 1) / columns;
  }
  [[nodiscard]] constexpr std::int64_t row_bytes(std::int64_t width) const { return elements(width) * size; }
  [[nodiscard]] constexpr std::int64_t rows(std::int64_t height) const {
    return (height + (1 << y_shift) - 1) >> y_shift;
  }

  friend constexpr bool operator==(Component, Component) = default;
};

inline constexpr std::size_t max_components = 4;

/// The components of a format, luma first. A descriptor need not have been checked.
class Components {
 public:
  explicit Components(const Format& format);
  explicit Components(const Component& only) : all_{only}, count_(1) {}

  [[nodiscard]] std::size_t size() const { return count_; }
  [[nodiscard]] const Component* begin() const { return all_.data(); }
  [[nodiscard]] const Component* end() const { return all_.data() + count_; }
  [[nodiscard]] const Component& operator[](std::size_t index) const { return all_[index]; }
  [[nodiscard]] std::size_t index_of(Channel channel) const { return index_of_[channel]; }

 private:
  std::array<Component, max_components> all_ = {};
  std::array<std::uint8_t, 4> index_of_ = {};
  std::uint8_t count_ = 0;
};

/// As a loop over Components, but a packed format costs nothing.
template <class Visit>
[[gnu::always_inline]] inline void for_each_component(const Format& format, const Visit& visit) {
  if (format.layout < Layout::planar) return visit(Component{.size = format.bytes});
  for (const Component& component : Components(format)) visit(component);
}

/// Whether samples lie at uneven or fractional distances, as in v210 or a bitmap. Such a format has one
/// Component, its block, and is unpacked to planes before anything else is done with it.
[[nodiscard]] bool is_in_blocks(const Format& format);

/// The shortest run of bytes that repeats along the format's first plane.
[[nodiscard]] Component block_of(const Format& format);

/// Whether luma and subsampled chroma alternate in one plane.
[[nodiscard]] bool interleaves_chroma(const Format& format);

/// Whether chroma is subsampled by 4 in either direction.
[[nodiscard]] constexpr bool has_sparse_chroma(const Format& format) {
  return format.subsampling.x_shift > 1 || format.subsampling.y_shift > 1;
}

/// Whether the compositing loop can go through the format in step with its pixels, reading it or writing it.
[[nodiscard]] inline bool is_readable(const Format& format) {
  return format.layout < Layout::planar || !(is_in_blocks(format) || has_sparse_chroma(format));
}
[[nodiscard]] inline bool is_writable(const Format& format) {
  return format.layout == Layout::packed ||
         (format.layout != Layout::palette && is_readable(format) && !interleaves_chroma(format));
}

/// The bit at which each sample of a channel starts within one element of `component`, first pixel first.
[[nodiscard]] Few<int, widest_block> sample_offsets(const Format& format, const Component& component,
                                                    Channel channel);

/// The bytes in the narrowest words that hold each sample of a component whole; 0 if there are none.
[[nodiscard]] int word_size(const Format& format, const Component& component);

/// Unsigned lanes that hold an element: one for each channel if the channels are whole lanes.
[[nodiscard]] Type element_type(const Format& format, const Component& component);

/// The width in bits of a packed format's channels if each is a whole lane of element_type(), otherwise 0.
[[nodiscard]] int lane_bits(const Format& format);

[[nodiscard]] bool has_padding(const Format& format);

/// How the entries of a palette are stored.
[[nodiscard]] Format entry_format(const Format& palette);

/// The same channels and tags with a plane for each, at the bottom of a little-endian word.
[[nodiscard]] Format planar_like(const Format& format);
[[nodiscard]] Format planar_like(const Format& format, int bits, Number number);

/// Along one axis, chroma sample i lies at first + i * step, where pixel i has its centre at i + 1/2.
struct ChromaGrid {
  double first = 0.5;
  double step = 1;

  friend constexpr bool operator==(ChromaGrid, ChromaGrid) = default;
};

/// Axis 0 runs across and axis 1 down. Unstated siting counts as centred.
[[nodiscard]] ChromaGrid chroma_grid(const Format& format, int axis);

/// The value of a sample, from 0 to 1 or from -1/2 to 1/2, is (stored - zero) / span.
struct Levels {
  double zero;
  double span;
};

[[nodiscard]] Levels levels_of(const Format& format, Channel channel);

}  // namespace loopsmith::pixel::detail
