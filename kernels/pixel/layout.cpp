#include "kernels/pixel/layout.hpp"

#include <algorithm>
#include <bit>
#include <string>

#include <loopsmith/error.hpp>

namespace loopsmith::pixel::detail {
namespace {

/// Why the fields of a packed format cannot be used; empty if they can.
std::string_view fault_in_fields(const Format& format) {
  const std::array<Field, 4> fields = fields_of(format);
  const auto colours = std::ranges::count_if(std::span(fields).first(3), &Field::bits);
  if (colours == 0 && format.alpha.bits == 0) return "has no channels";
  if (colours != 0 && colours != 3) return "has only some of red, green and blue";
  if ((format.alpha.bits == 0) != (format.alpha_mode == Alpha::opaque)) {
    return "must have an alpha field exactly if its alpha_mode is not opaque";
  }
  const bool floating = format.number == Number::floating;
  const std::size_t first = format.is_grey() ? 2 : 0;
  for (std::size_t i = first; i < fields.size(); ++i) {
    const Field field = fields[i];
    if (field.bits == 0) continue;
    if (field.offset + field.bits > 8 * format.bytes) return "has a field outside the pixel";
    if (!floating && field.bits > 16) return "has an integer field of more than 16 bits";
    for (const Field other : std::span(fields).subspan(first, i - first)) {
      const bool apart =
          other.offset + other.bits <= field.offset || field.offset + field.bits <= other.offset;
      if (other.bits != 0 && !apart) return "has fields that overlap";
    }
  }
  if (floating && lane_bits(format) < 16) return "must be one to four floats, all of 16 or all of 32 bits";
  if (lane_bits(format) == 0 && format.bytes > 4 && format.bytes != 8) {
    return "must be one to four equal channels, or a word of 1, 2, 3, 4 or 8 bytes";
  }
  return {};
}

std::string_view fault_in(const Format& format) {
  if (format.layout > Layout::p010 || format.alpha_mode > Alpha::premultiplied ||
      format.number > Number::floating || format.matrix > YuvMatrix::bt2020 ||
      format.range > YuvRange::full) {
    return "has a member outside its enumeration";
  }
  if (format.layout == Layout::packed) return fault_in_fields(format);
  if (format.bytes != (format.is_yuv() ? yuv_components(format.layout)[0].size : 1)) {
    return "has a pixel size that does not suit its layout";
  }
  return format.is_yuv() && format.alpha_mode != Alpha::opaque ? "is YUV, which has no alpha" : "";
}

}  // namespace

void refuse(std::string_view subject, std::string_view fault) {
  throw Error("pixel: " + std::string(subject) + " " + std::string(fault));
}

void check_format(const Format& format, std::string_view role) {
  const std::string_view fault = fault_in(format);
  if (!fault.empty()) refuse("the format of " + std::string(role), fault);
}

std::span<const Component> yuv_components(Layout layout) {
  static constexpr Component i420[] = {{0, 1}, {1, 1, 1, 1}, {2, 1, 1, 1}};
  static constexpr Component nv12[] = {{0, 1}, {1, 2, 1, 1}};
  static constexpr Component yuy2[] = {{0, 2}, {0, 4, 1, 0}};
  static constexpr Component p010[] = {{0, 2}, {1, 4, 1, 1}};
  switch (layout) {
    case Layout::i420: return i420;
    case Layout::nv12: return nv12;
    case Layout::yuy2: return yuy2;
    default: return p010;
  }
}

int lane_bits(const Format& format) {
  const int bits = std::max(format.red.bits, format.alpha.bits);
  if (bits != 8 && bits != 16 && bits != 32) return 0;
  const int total = 8 * format.bytes;
  const bool whole = std::ranges::all_of(fields_of(format), [bits](Field field) {
    return field.bits == 0 || (field.bits == bits && field.offset % bits == 0);
  });
  return whole && total % bits == 0 && total / bits <= max_channels ? bits : 0;
}

Type element_type(const Format& format, const Component& component) {
  int lane_size = format.layout == Layout::p010 ? 2 : 1;
  if (format.layout == Layout::packed) {
    if (const int bits = lane_bits(format)) {
      lane_size = bits / 8;
    } else if (std::has_single_bit(format.bytes)) {
      lane_size = format.bytes;
    }
  }
  return {integer_lane(lane_size, false), component.size / lane_size};
}

bool has_padding(const Format& format) {
  const int colour =
      format.is_grey() ? format.red.bits : format.red.bits + format.green.bits + format.blue.bits;
  return colour + format.alpha.bits < 8 * format.bytes;
}

}  // namespace loopsmith::pixel::detail
