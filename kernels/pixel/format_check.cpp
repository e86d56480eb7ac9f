// Which descriptors make sense. Each function gives the first fault that it finds, or an empty string.
#include <algorithm>
#include <bit>
#include <bitset>
#include <string>

#include "kernels/pixel/layout.hpp"

namespace loopsmith::pixel::detail {
namespace {

/// The bytes of the largest element that a loop can load.
constexpr int largest_element = 32;

std::string_view fault_in_tags(const Format& format) {
  if (format.layout > Layout::yuv || format.alpha_mode > Alpha::premultiplied ||
      format.number > Number::fixed || format.matrix > YuvMatrix::smpte240 || format.range > YuvRange::full ||
      format.color_space.transfer > Transfer::hlg || format.color_space.primaries > Primaries::dci_p3 ||
      format.siting > Siting::bottom || format.byte_order > ByteOrder::big) {
    return "has a member outside its enumeration";
  }
  if (format.subsampling.x_shift > 2 || format.subsampling.y_shift > 2) return "is subsampled by more than 4";
  if (format.is_subsampled() && (!format.is_yuv() || format.blue.bits == 0))
    return "is subsampled, but has no chroma";
  const bool placed = std::ranges::any_of(fields_of(format), [](Field f) { return (f.plane | f.step) != 0; });
  if (format.layout < Layout::planar && (placed || format.bits_per_word != 0 || format.inverted))
    return "needs Layout::planar or yuv for planes, steps, bits_per_word or inverted samples";
  return {};
}

std::string_view fault_in_channels(const Format& format) {
  const std::array<Field, 4> fields = fields_of(format);
  const auto colours = std::ranges::count_if(std::span(fields).first(3), &Field::bits);
  if (colours == 0 && format.alpha.bits == 0) return "has no channels";
  if (format.is_yuv()) {
    if (format.green.bits == 0 || colours == 2) return "must have luma, and either both U and V or neither";
    if (format.is_grey()) return "has fields that overlap";
  } else if (colours != 0 && colours != 3) {
    return "has only some of red, green and blue";
  }
  if (format.alpha.bits == 0 && format.alpha_mode != Alpha::opaque)
    return "has no alpha field, so its alpha_mode must be opaque";
  if (format.alpha.bits != 0 && format.alpha_mode == Alpha::opaque)
    return "has an alpha field, so its alpha_mode cannot be opaque";
  for (const Channel each : channels_of(format)) {
    const int bits = fields[each].bits;
    const bool whole = bits == depth_of(format) && fields[each].offset % bits == 0;
    if (format.number == Number::floating && (!whole || (bits != 16 && bits != 32)))
      return "must be one to four floats, all of 16 or all of 32 bits";
    if (format.number == Number::fixed && (!whole || bits != 16)) return "must be 16-bit words to be fixed";
    if (bits > 16 && bits != 32) return "has an integer field of more than 16 bits, and not of 32";
    if (fields[each].plane > 3) return "has a field beyond the fourth plane";
    if (step_of(format, fields[each]) == 0) return "has a field outside the pixel";
  }
  return {};
}

/// Of the channels in one element, or in one block.
std::string_view fault_in_element(const Format& format, const Component& component) {
  if (component.size > largest_element) return "repeats only after more than 32 bytes";
  std::bitset<8 * largest_element> taken;
  for (const Channel each : channels_of(format)) {
    for (const int offset : sample_offsets(format, component, each)) {
      const int end = offset + fields_of(format)[each].bits;
      if (offset < 0 || end > 8 * component.size) return "has a field outside the pixel";
      for (int bit = offset; bit < end; taken.set(bit++)) {
        if (taken[bit]) return "has fields that overlap";
      }
    }
  }
  return {};
}

std::string_view fault_in_packed(const Format& format) {
  const Component pixel{.size = format.bytes};
  if (const std::string_view fault = fault_in_element(format, pixel); !fault.empty()) return fault;
  if (format.number != Number::normalized && lane_bits(format) == 0)
    return "must be one to four floats or fixed words, with nothing else in the pixel";
  if (lane_bits(format) == 0 && format.bytes > 4 && format.bytes != 8)
    return "must be one to four equal channels, or a word of 1, 2, 3, 4 or 8 bytes";
  if (format.byte_order == ByteOrder::little) return {};
  const int word = word_size(format, pixel);
  return word == 0 || format.bytes > 4 * word ? "is big-endian, but not one to four whole words" : "";
}

std::string_view fault_in_planes(const Format& format) {
  const std::array<Field, 4> fields = fields_of(format);
  const Channels channels = channels_of(format);
  const bool single = is_in_blocks(format) || interleaves_chroma(format);
  if (format.bits_per_word > 32) return "has more than 32 bits_per_word";
  if (single && (format.subsampling.y_shift != 0 ||
                 std::ranges::any_of(channels, [&](Channel each) { return fields[each].plane != 0; }))) {
    return "stores pixels in groups, so it must have one plane and chroma in every row";
  }
  if (std::ranges::none_of(channels, [&](Channel each) { return fields[each].plane == 0; }))
    return "has nothing in its first plane";
  if (single && block_of(format).columns > widest_block) return "repeats only after more than 8 pixels";
  if (single) {
    if (const std::string_view fault = fault_in_element(format, block_of(format)); !fault.empty())
      return fault;
  }
  const Components components(format);
  for (const Component& component : components) {
    if (const std::string_view fault = fault_in_element(format, component); !fault.empty()) return fault;
    const int word = word_size(format, component);
    const int words = word == 0 ? 0 : component.size / word;
    if (words == 0 || (words > 4 && !(is_in_blocks(format) && (words == 6 || words == 8) && word < 8)))
      return "has a plane whose elements are not one to four whole words";
    if (!single && std::ranges::count(components, component.plane, &Component::plane) > 1)
      return "has channels in one plane that differ in step or subsampling";
    if (format.is_subsampled() && component.columns == 1 &&
        (component.size > 8 || !std::has_single_bit(component.size))) {
      return "is subsampled, so its other elements must have 1, 2, 4 or 8 bytes";
    }
  }
  for (const Channel each : channels) {
    const int step = step_of(format, fields[each]);
    if (!is_in_blocks(format) && step % 8 != 0) return "has a step that is not whole bytes";
    const bool plain = step == 8 * planar_like(format).bytes && fields[each].bits == depth_of(format) &&
                       format.byte_order == ByteOrder::little &&
                       (format.number == Number::floating) == (depth_of(format) == 32);
    if (has_sparse_chroma(format) && !single && !plain)
      return "is subsampled by 4, so it must be one plane, or equal planes of little-endian integers or f32";
  }
  const Component& first = *std::ranges::find(components, 0, &Component::plane);
  if (format.bytes != 0 && !is_in_blocks(format) && format.bytes != first.size)
    return "has a pixel size that does not suit its first plane";
  return {};
}

std::string_view fault_in(const Format& format) {
  if (const std::string_view fault = fault_in_tags(format); !fault.empty()) return fault;
  if (format.layout == Layout::palette) {
    const Format entry = entry_format(format);
    if (format.bytes != 1) return "has a pixel size that does not suit its layout";
    return lane_bits(entry) == 8 && !entry.is_grey() && entry.red.bits != 0
               ? fault_in(entry)
               : "must have a byte for each colour in an entry of its palette";
  }
  if (const std::string_view fault = fault_in_channels(format); !fault.empty()) return fault;
  return format.layout == Layout::packed ? fault_in_packed(format) : fault_in_planes(format);
}

}  // namespace

void check_format(const Format& format, std::string_view role) {
  const std::string_view fault = fault_in(format);
  if (!fault.empty()) refuse("the format of " + std::string(role), fault);
}

}  // namespace loopsmith::pixel::detail
