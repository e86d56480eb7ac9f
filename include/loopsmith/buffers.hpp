// How a call names the memory that it works on.
#pragma once

#include <cstddef>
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

  Slot slot;  ///< The value, or the start of the buffer.
  std::size_t bytes = 0;
  std::ptrdiff_t stride = 0;
  Kind kind = Kind::value;
  std::optional<Lane> lane;
};

}  // namespace loopsmith
