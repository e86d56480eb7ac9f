#include "kernels/pixel/layout.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <string>

#include <loopsmith/error.hpp>

namespace loopsmith::pixel::detail {
namespace {

std::uint8_t byte(int value) { return static_cast<std::uint8_t>(value); }

/// Wrong shifts and planes are refused when a loop is compiled. Until then they must do no harm.
int columns_of(const Format& format, Channel channel) {
  return 1 << std::min<int>(subsampling_of(format, channel).x_shift, 2);
}

Component array_of(const Format& format, Channel channel) {
  const Field field = fields_of(format)[channel];
  return {byte(field.plane & 3), byte(step_of(format, field) / 8), byte(columns_of(format, channel)),
          byte(std::min<int>(subsampling_of(format, channel).y_shift, 2))};
}

/// Whether the channel is in the elements of `component`, which may be a whole block.
bool is_in(const Format& format, const Component& component, Channel channel) {
  return format.layout == Layout::packed || component == array_of(format, channel) ||
         (component == block_of(format) && fields_of(format)[channel].plane == 0);
}

}  // namespace

void refuse(std::string_view subject, std::string_view fault) {
  throw Error("pixel: " + std::string(subject) + " " + std::string(fault));
}

Channels channels_of(const Format& format) {
  Channels channels;
  for (const Channel each : all_channels) {
    const bool repeats = format.is_grey() && (each == red || each == blue);
    if (fields_of(format)[each].bits != 0 && !repeats) channels.push_back(each);
  }
  return channels;
}

int depth_of(const Format& format) {
  if (format.layout == Layout::palette) return 8;
  return std::ranges::max(fields_of(format), {}, &Field::bits).bits;
}

Components::Components(const Format& format) {
  if (format.layout < Layout::planar || is_in_blocks(format)) {
    *this = Components(format.layout < Layout::planar ? Component{.size = format.bytes} : block_of(format));
    return;
  }
  for (const Channel each : all_channels) {
    if (fields_of(format)[each].bits == 0) continue;
    const Component component = array_of(format, each);
    index_of_[each] = byte(static_cast<int>(std::ranges::find(begin(), end(), component) - begin()));
    if (index_of_[each] == count_) all_[count_++] = component;
  }
}

bool interleaves_chroma(const Format& format) {
  return format.is_subsampled() && format.blue.plane == format.green.plane;
}

bool is_in_blocks(const Format& format) {
  if (format.layout < Layout::planar) return false;
  if (format.bits_per_word != 0 || format.inverted || step_of(format, format.green) % 8 != 0) return true;
  return interleaves_chroma(format) &&
         (has_sparse_chroma(format) || 2 * step_of(format, format.green) != step_of(format, format.blue));
}

Component block_of(const Format& format) {
  // Chroma sets the pace if there is any in the plane, since luma may have to pass over it.
  const Channel pace = interleaves_chroma(format) ? blue : format.green.bits != 0 ? green : alpha;
  const int step = step_of(format, fields_of(format)[pace]);
  const int unit = format.bits_per_word != 0 ? format.bits_per_word : 8;
  int samples = 1;
  while (samples * step % unit != 0 && samples * columns_of(format, pace) <= widest_block) ++samples;
  const int bytes = samples * step / unit * (format.bits_per_word != 0 ? 4 : 1);
  return {.size = byte(std::min(bytes, 255)), .columns = byte(samples * columns_of(format, pace))};
}

Few<int, widest_block> sample_offsets(const Format& format, const Component& component, Channel channel) {
  const Field field = fields_of(format)[channel];
  if (field.bits == 0 || !is_in(format, component, channel)) return {};
  const int step = step_of(format, field);
  const auto is_taken = [&](int at) {
    const auto by = [&](Field chroma) { return (at - chroma.offset) % step_of(format, chroma) == 0; };
    return channel == green && interleaves_chroma(format) && (by(format.red) || by(format.blue));
  };
  Few<int, widest_block> offsets;
  int at = field.offset;
  for (int i = 0; i < component.columns / columns_of(format, channel); ++i, at += step) {
    for (int passed = 0; passed < 2 && i > 0 && is_taken(at); ++passed) at += step;
    if (format.bits_per_word != 0) {
      offsets.push_back(at / format.bits_per_word * 32 + at % format.bits_per_word);
    } else if (step < 8 && format.byte_order == ByteOrder::big) {
      offsets.push_back(8 - step * (i + 1) + field.offset);
    } else {
      offsets.push_back(at);
    }
  }
  return offsets;
}

int word_size(const Format& format, const Component& component) {
  const auto holds_samples = [&](int size) {
    return std::ranges::all_of(all_channels, [&](Channel each) {
      return std::ranges::all_of(sample_offsets(format, component, each), [&](int offset) {
        return offset % (8 * size) + fields_of(format)[each].bits <= 8 * size;
      });
    });
  };
  const bool one_word = format.layout == Layout::packed && lane_bits(format) == 0 && format.bytes <= 4;
  if (one_word) return std::has_single_bit(format.bytes) ? format.bytes : 0;
  for (int size = 1; size <= 8 && component.size % size == 0; size *= 2) {
    if (holds_samples(size)) return size;
  }
  return 0;
}

int lane_bits(const Format& format) {
  const int bits = std::max(format.red.bits, format.alpha.bits);
  if (format.layout != Layout::packed || (bits != 8 && bits != 16 && bits != 32)) return 0;
  const int total = 8 * format.bytes;
  const bool whole = std::ranges::all_of(fields_of(format), [bits](Field field) {
    return field.bits == 0 || (field.bits == bits && field.offset % bits == 0);
  });
  return whole && total % bits == 0 && total / bits <= 4 ? bits : 0;
}

Type element_type(const Format& format, const Component& component) {
  int lane_size = 1;
  if (format.layout >= Layout::planar) {
    lane_size = word_size(format, component);
  } else if (const int bits = lane_bits(format)) {
    lane_size = bits / 8;
  } else if (std::has_single_bit(format.bytes)) {
    lane_size = format.byte_order == ByteOrder::big ? word_size(format, component) : format.bytes;
  }
  return {integer_lane(lane_size, false), component.size / lane_size};
}

bool has_padding(const Format& format) {
  int spare = 0;
  for (const Component& component : Components(format)) spare += 8 * component.size;
  for (const Channel each : channels_of(format)) spare -= fields_of(format)[each].bits;
  return spare > 0;
}

Format entry_format(const Format& palette) {
  Format entry = palette;
  entry.bytes = 4;
  entry.layout = Layout::packed;
  if (fields_of(palette) == std::array<Field, 4>{}) {
    entry.red = formats::rgba8.red;
    entry.green = formats::rgba8.green;
    entry.blue = formats::rgba8.blue;
    entry.alpha = formats::rgba8.alpha;
  }
  if (palette.alpha_mode == Alpha::opaque) entry.alpha = {};
  return entry;
}

Format planar_like(const Format& format) {
  Format planar = format;
  planar.layout = format.is_yuv() ? Layout::yuv : Layout::planar;
  planar.bytes = formats::planar_rgb(byte(depth_of(format))).bytes;
  planar.byte_order = ByteOrder::little;
  planar.bits_per_word = 0;
  planar.inverted = false;
  const std::array fields = {&planar.red, &planar.green, &planar.blue, &planar.alpha};
  int plane = 0;
  for (const Channel each : channels_of(format)) *fields[each] = {0, fields[each]->bits, byte(plane++)};
  if (format.is_grey()) planar.red = planar.blue = planar.green;
  return planar;
}

Format planar_like(const Format& format, int bits, Number number) {
  Format deep = planar_like(format);
  for (Field* field : {&deep.red, &deep.green, &deep.blue, &deep.alpha}) {
    if (field->bits != 0) field->bits = byte(bits);
  }
  deep.number = number;
  return planar_like(deep);
}

ChromaGrid chroma_grid(const Format& format, int axis) {
  using enum Siting;
  const Siting siting = format.siting;
  const double step = 1 << (axis == 0 ? format.subsampling.x_shift : format.subsampling.y_shift);
  const bool at_first = axis == 0 ? siting == left || siting == top_left || siting == bottom_left
                                  : siting == top || siting == top_left;
  const bool at_last = axis == 1 && (siting == bottom || siting == bottom_left);
  return {at_first ? 0.5 : at_last ? step - 0.5 : step / 2, step};
}

Levels levels_of(const Format& format, Channel channel) {
  if (format.number == Number::floating) return {0, 1};
  const bool fixed = format.number == Number::fixed;
  // A missing channel of YUV is measured like its luma.
  const Field field = fields_of(format)[channel].bits != 0 ? fields_of(format)[channel] : format.green;
  const double unit = fixed ? 64 : std::ldexp(1, field.bits - 8);
  const double full = fixed ? 255 * unit : 256 * unit - 1;
  if (!format.is_yuv() || channel == alpha) return {0, full};
  const bool limited = format.range == YuvRange::limited;
  if (channel == green) return limited ? Levels{16 * unit, 219 * unit} : Levels{0, full};
  return {128 * unit, limited ? 224 * unit : full};
}

}  // namespace loopsmith::pixel::detail
