// Where the lanes of a value sit in its registers.
//
// A span of a register holds the same elements in every value as it does in the lead array, so widening and
// narrowing never cross spans; only the other arrays are permuted, once. A value too wide for its elements'
// share of a span is split by channel first, even from odd, and then by element, low from high. So u8x4
// widens to two registers of u16 that share a splatted alpha, and to four planar registers of f32.
//
// A value of more than four channels is dense instead: its elements lie end to end through its registers, as
// they do in memory. So is every value in a step too short to have an element for each span.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "specializer/vector/geometry.hpp"
#include "specializer/vector/loop.hpp"

namespace loopsmith::vector {

/// Names a list of byte offsets, one for each element of the step. Equal lists have equal names.
using ElementOrder = std::uint16_t;

/// The order of a value that is the same for every element.
inline constexpr ElementOrder no_order = 0;

/// The byte offset of each channel: that of the first, plus a distance for each bit of its number.
struct ChannelOffsets {
  std::uint16_t first = 0;
  std::array<std::uint16_t, log2_of(max_channels)> distances = {};

  /// `offset_of(c)` has to be of that form.
  template <class Function>
  [[nodiscard]] static ChannelOffsets of(int channels, Function offset_of) {
    ChannelOffsets offsets{static_cast<std::uint16_t>(offset_of(0))};
    for (int bit = 0; 1 << bit < channels; ++bit)
      offsets.distances[bit] = static_cast<std::uint16_t>(offset_of(1 << bit) - offsets.first);
    return offsets;
  }

  [[nodiscard]] int operator[](int channel) const {
    int offset = first;
    for (; channel != 0; channel &= channel - 1) offset += distances[log2_of(channel)];
    return offset;
  }
  friend bool operator==(const ChannelOffsets& a, const ChannelOffsets& b) {
    return a.first == b.first && are_equal(a.distances, b.distances);
  }
};

/// No value takes more bytes in one step.
inline constexpr int largest_value = 1 << 14;

/// Channel c of element e is at offsets(order)[e] + channel[c], counted through the registers end to end.
struct Layout {
  ElementOrder order = no_order;
  ChannelOffsets channel = {};
  std::uint8_t lane_size = 0;
  std::uint8_t groups = 1;      ///< Channel c is in group c % groups,
  std::uint16_t per_group = 1;  ///< and each group has this many registers.
  std::uint8_t repeats = 0;     ///< Bits of an offset that make no difference, because lanes are repeated.
  bool full = true;             ///< Every lane of every register is in use.

  [[nodiscard]] int registers() const { return groups * per_group; }
  friend bool operator==(const Layout& a, const Layout& b) {
    return a.lane_size == b.lane_size && a.order == b.order && a.channel == b.channel &&
           a.groups == b.groups && a.per_group == b.per_group && a.repeats == b.repeats && a.full == b.full;
  }
};

class Layouts {
 public:
  explicit Layouts(const Geometry& geometry);

  [[nodiscard]] const Geometry& geometry() const { return geometry_; }
  [[nodiscard]] const std::uint16_t* offsets(ElementOrder order) const {
    return &offsets_[order * geometry_.step];
  }

  /// Whether each span is arranged like the first, with the same elements as in the lead array.
  [[nodiscard]] bool is_periodic(ElementOrder order) const { return periodic_[order] != 0; }

  /// The bits of an element's number that say which span of a register it is in.
  [[nodiscard]] int span_bits() const { return span_bits_; }

  /// The order with `offset_of(e)` for each element e.
  template <class Offset>
  ElementOrder order_of(Offset offset_of) {
    std::array<std::uint16_t, longest_step> list;
    for (int e = 0; e < geometry_.step; ++e) list[e] = static_cast<std::uint16_t>(offset_of(e));
    return intern(std::span(list).first(geometry_.step));
  }

  [[nodiscard]] bool is_dense(int channels, bool varying) const {
    return channels > most_split_channels || (varying && is_all_dense_);
  }

  [[nodiscard]] Layout canonical(int lane_size, int channels, bool varying);

  /// The elements end to end, whatever their channels.
  [[nodiscard]] Layout dense(int lane_size, int channels, bool varying);

  /// Lanes of half the size in the low half of each register, as conversions take and give them. Not of a
  /// dense layout, whose elements may straddle registers.
  [[nodiscard]] Layout halved(const Layout& layout);

 private:
  static constexpr int most_split_channels = 4;

  ElementOrder intern(std::span<const std::uint16_t> list);

  Geometry geometry_;
  Scratch<std::uint16_t> offsets_;
  Scratch<std::uint8_t> periodic_;
  int span_bits_;
  bool is_all_dense_;  // By choice, or because the step has less than a register of the lead array.
  std::array<ElementOrder, 5> canonical_orders_ = {};  // By log2 of the bytes from one element to the next.
};

}  // namespace loopsmith::vector
