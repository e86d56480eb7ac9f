// How a call names the memory that it works on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <type_traits>

#include <loopsmith/signature.hpp>
#include <loopsmith/types.hpp>

namespace loopsmith {

/// A two-dimensional array: element (0, 0), and the distance in bytes to the next row, which may be negative.
template <class T>
struct Rows {
  constexpr Rows(T* first_element, std::ptrdiff_t stride_in_bytes)
      : first(first_element), stride(stride_in_bytes) {}
  template <class U>
    requires std::is_same_v<const U, T>
  constexpr Rows(Rows<U> rows) : Rows(rows.first, rows.stride) {}

  T* first;
  std::ptrdiff_t stride;
};

/// A two-dimensional array for a checked call. The span begins with the row at the lowest address, margins
/// included: that is the first row, or with a negative stride the last.
template <class T>
struct SpanRows {
  template <class Range>
    requires(std::is_convertible_v<Range, std::span<T>> && !std::is_convertible_v<Range, T*>)
  constexpr SpanRows(Range&& all_rows, std::ptrdiff_t stride_in_bytes)
      : span(static_cast<Range&&>(all_rows)), stride(stride_in_bytes) {}
  template <class U>
    requires std::is_same_v<const U, T>
  constexpr SpanRows(SpanRows<U> rows) : SpanRows(rows.span, rows.stride) {}

  std::span<T> span;
  std::ptrdiff_t stride;
};

template <class Range>
SpanRows(Range&& range, std::ptrdiff_t) -> SpanRows<typename decltype(std::span(range))::element_type>;

/// Bit fields for a checked call: their bytes, and how many bits come before the first field.
template <class Byte>
struct BitSpan {
  template <class Range>
    requires(std::is_convertible_v<Range, std::span<Byte>> && !std::is_convertible_v<Range, Byte*>)
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): it is confined to ranges.
  constexpr BitSpan(Range&& bytes, std::size_t offset_in_bits = 0)
      : span(static_cast<Range&&>(bytes)), bit_offset(offset_in_bits) {}
  template <class U>
    requires std::is_same_v<const U, Byte>
  constexpr BitSpan(BitSpan<U> bits) : BitSpan(bits.span, bits.bit_offset) {}

  std::span<Byte> span;
  std::size_t bit_offset;
};

template <class Range>
BitSpan(Range&& range, std::size_t = 0) -> BitSpan<typename decltype(std::span(range))::element_type>;

/// Rows of bit fields for a checked call, laid out as for SpanRows. Every row has the same offset.
template <class Byte>
struct BitRows {
  template <class Range>
    requires(std::is_convertible_v<Range, std::span<Byte>> && !std::is_convertible_v<Range, Byte*>)
  constexpr BitRows(Range&& all_rows, std::ptrdiff_t stride_in_bytes, std::size_t offset_in_bits = 0)
      : span(static_cast<Range&&>(all_rows)), stride(stride_in_bytes), bit_offset(offset_in_bits) {}
  template <class U>
    requires std::is_same_v<const U, Byte>
  constexpr BitRows(BitRows<U> rows) : BitRows(rows.span, rows.stride, rows.bit_offset) {}

  std::span<Byte> span;
  std::ptrdiff_t stride;
  std::size_t bit_offset;
};

template <class Range>
BitRows(Range&& range, std::ptrdiff_t, std::size_t = 0)
    -> BitRows<typename decltype(std::span(range))::element_type>;

/// A kept list for a checked call: room for every element of the loop, and where the number kept is written.
template <class T>
struct KeptSpan {
  template <class Range>
    requires(std::is_convertible_v<Range, std::span<T>> && !std::is_convertible_v<Range, T*>)
  constexpr KeptSpan(Range&& room, std::size_t* kept_count)
      : span(static_cast<Range&&>(room)), count(kept_count) {}

  std::span<T> span;
  std::size_t* count;
};

template <class Range>
KeptSpan(Range&& range, std::size_t*) -> KeptSpan<typename decltype(std::span(range))::element_type>;

/// One parameter of a DynamicFunction, which remembers its C++ type so that the call can check it.
struct TypedSlot {
  enum class Kind : unsigned char { value, pointer_to_const, pointer };

  template <LaneType T>
  TypedSlot(T value) : slot(value), lane(lane_of<T>) {}

  /// A pointer to anything but a lane type, such as void or std::byte, suits every buffer.
  template <class T>
  TypedSlot(T* address) : slot(address), kind(std::is_const_v<T> ? Kind::pointer_to_const : Kind::pointer) {
    if constexpr (std::is_arithmetic_v<T> || std::is_same_v<const T, const Half>)
      lane = lane_of<std::remove_cv_t<T>>;
  }

  Slot slot;
  Kind kind = Kind::value;
  std::optional<Lane> lane;  ///< Of the value, or of what the pointer points to.
};

/// One argument of a checked call to a DynamicFunction: the value of a uniform, or a buffer with its length.
struct CallArgument {
  /// Each kind of buffer can stand in for the one before it.
  enum class Kind : unsigned char { value, read_only, writable };

  template <LaneType T>
  CallArgument(T uniform) : slot(uniform), lane(lane_of<T>) {}

  /// A span, vector or array of the argument's lane type, or of std::byte, which suits every type.
  template <class Range, class T = typename decltype(std::span(std::declval<Range&>()))::element_type>
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): T confines it to ranges.
  CallArgument(Range&& buffer, std::ptrdiff_t stride_in_bytes = 0)
      : slot(std::span(buffer).data()),
        bytes(std::span(buffer).size_bytes()),
        stride(stride_in_bytes),
        kind(std::is_const_v<T> ? Kind::read_only : Kind::writable) {
    if constexpr (!std::is_same_v<const T, const std::byte>) lane = lane_of<std::remove_const_t<T>>;
  }

  template <class T>
  CallArgument(SpanRows<T> rows) : CallArgument(rows.span, rows.stride) {}

  template <class Byte>
  CallArgument(BitSpan<Byte> bits) : CallArgument(BitRows<Byte>(bits.span, 0, bits.bit_offset)) {}

  template <class Byte>
  CallArgument(BitRows<Byte> rows) : CallArgument(rows.span, rows.stride) {
    bit_offset = rows.bit_offset;
  }

  template <class T>
  CallArgument(KeptSpan<T> list) : CallArgument(list.span) {
    kept_count = list.count;
  }

  Slot slot;  ///< The value, or the start of the buffer.
  std::size_t bytes = 0;
  std::ptrdiff_t stride = 0;
  Kind kind = Kind::value;
  std::optional<Lane> lane;
  std::size_t bit_offset = 0;         ///< Of bit fields.
  std::size_t* kept_count = nullptr;  ///< Of a kept list.
};

}  // namespace loopsmith
