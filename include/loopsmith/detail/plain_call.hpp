// The short way through a checked call, for buffers that are right on the face of it.
//
// It only ever accepts. Margins, subsampling, negative strides, windows side by side and every mistake are
// left to bind(), which has the rules in full and the messages.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include <loopsmith/buffers.hpp>
#include <loopsmith/expr.hpp>
#include <loopsmith/signature.hpp>

namespace loopsmith::detail {

/// Whether the argument has neither margins nor subsampling, which only a description can give it.
[[nodiscard]] constexpr bool is_plain_argument(const Argument& argument) {
  const auto& [left, right, top, bottom] = argument.margins;
  return (left | right | top | bottom | argument.x_shift | argument.y_shift) == 0;
}

/// A call with an operand for each of its arguments, which are all plain. Where those are constants and N is
/// their number, all that remains of it is a comparison for each length and two for each overlap.
template <std::size_t N = std::dynamic_extent>
class PlainCall {
 public:
  /// The lengths of the arrays give the count if `extent` is empty, as in bind().
  [[gnu::always_inline]] PlainCall(std::span<const Argument, N> arguments,
                                   std::span<const CallArgument, N> operands,
                                   std::span<const std::size_t> extent)
      : arguments_(arguments),
        operands_(operands),
        on_plane_(extent.size() == 2),
        lengths_give_count_(extent.empty()),
        width_(extent.empty() ? first_length() : extent[0]),
        height_(on_plane_ ? extent[1] : 1) {}

  /// Writes the parameters, or returns false if the call needs a closer look.
  [[nodiscard, gnu::always_inline]] bool try_bind(Slot* parameter) {
    if ((width_ | (height_ - 1)) > largest) return false;
    const bool sound = all_below(arguments_.size(), [&](std::size_t i) __attribute__((always_inline)) {
      const Argument& argument = arguments_[i];
      const CallArgument& operand = operands_[i];
      if (operand.lane && *operand.lane != argument.type.lane) return false;
      *parameter++ = operand.slot;
      if (argument.role == Role::uniform) return operand.kind == CallArgument::Kind::value;

      if (operand.kind <
          (argument.is_output() ? CallArgument::Kind::writable : CallArgument::Kind::read_only))
        return false;
      if (argument.is_array() && on_plane_) *parameter++ = operand.stride;
      if (argument.is_counted()) *parameter++ = operand.bytes / argument.type.size();
      return measure(i) && all_below(i, [&](std::size_t earlier) __attribute__((always_inline)) {
               return can_go_together(earlier, i);
             });
    });
    if (!sound) return false;
    parameter[0] = width_;
    if (on_plane_) parameter[1] = height_;
    return true;
  }

 private:
  /// No size that is made of numbers up to this overflows 64 bits.
  static constexpr std::size_t largest = 0x7FFF'FFFF;

  template <class Test>
  [[gnu::always_inline]] static bool all_below(std::size_t end, const Test& test) {
    if constexpr (N == std::dynamic_extent) {
      for (std::size_t i = 0; i < end; ++i) {
        if (!test(i)) return false;
      }
      return true;
    } else {
      return all_below(end, test, std::make_index_sequence<N>{});
    }
  }

  template <class Test, std::size_t... I>
  [[gnu::always_inline]] static bool all_below(std::size_t end, const Test& test, std::index_sequence<I...>) {
    return ((I >= end || test(I)) && ...);
  }

  [[nodiscard, gnu::always_inline]] std::size_t first_length() const {
    std::size_t length = 0;
    all_below(arguments_.size(), [&](std::size_t i) __attribute__((always_inline)) {
      length = operands_[i].bytes / arguments_[i].type.size();
      return !arguments_[i].is_array();
    });
    return length;
  }

  /// Sets the reach of a buffer, and says whether its length suits that.
  [[nodiscard, gnu::always_inline]] bool measure(std::size_t i) {
    const Argument& argument = arguments_[i];
    const std::size_t given = operands_[i].bytes;
    const auto element = static_cast<std::uint64_t>(argument.type.size());
    if (argument.is_counted()) {
      reach_[i] = given;
      return given % element == 0;
    }
    std::uint64_t needed =
        element * (argument.is_array() ? width_ : std::max<std::size_t>(argument.entries, 1));
    if (argument.is_array() && on_plane_) {
      const auto stride = static_cast<std::size_t>(operands_[i].stride);
      if (stride > largest || stride < needed) return false;
      needed += std::uint64_t{height_ - 1} * stride;
    }
    reach_[i] = static_cast<std::size_t>(needed);
    return lengths_give_count_ && argument.is_array() ? given == needed : given >= needed;
  }

  /// Whether two buffers are only read, lie apart, or are an input and an output in the very same places.
  [[nodiscard, gnu::always_inline]] bool can_go_together(std::size_t i, std::size_t j) const {
    const Argument& a = arguments_[i];
    const Argument& b = arguments_[j];
    if (a.role == Role::uniform || !(a.is_output() || b.is_output())) return true;
    const std::uintptr_t distance = address(j) - address(i);
    if (distance >= reach_[i] && 0 - distance >= reach_[j]) return true;
    return distance == 0 && a.is_array() && b.is_array() && (a.role == Role::in || b.role == Role::in) &&
           a.type.size() == b.type.size() && (!on_plane_ || operands_[i].stride == operands_[j].stride);
  }

  [[nodiscard, gnu::always_inline]] std::uintptr_t address(std::size_t i) const {
    return reinterpret_cast<std::uintptr_t>(operands_[i].slot.template as<const void*>());
  }

  std::span<const Argument, N> arguments_;
  std::span<const CallArgument, N> operands_;
  bool on_plane_;
  bool lengths_give_count_;
  std::size_t width_;
  std::size_t height_;
  /// The bytes from each buffer's start that the call may touch; set as far as the buffers are measured.
  std::array<std::size_t, std::min(N, limits::arguments)> reach_;
};

}  // namespace loopsmith::detail
