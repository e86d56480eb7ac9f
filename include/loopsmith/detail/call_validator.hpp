// The rules of a checked call, for typed handles, DynamicFunction and the C interface alike.
//
// They are in a header so that a typed handle, whose argument declarations are constants, can inline them:
// what then remains is a comparison for each length and two for each pair that might overlap.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include <loopsmith/export.h>
#include <loopsmith/buffers.hpp>
#include <loopsmith/expr.hpp>
#include <loopsmith/signature.hpp>

namespace loopsmith::detail {

/// Whether the argument is a single buffer or value, and as an array has exactly one item for each element.
[[nodiscard]] constexpr bool is_plain_argument(const Argument& argument) {
  return argument.margins == Margins{} && argument.rate.is_one() && argument.y_shift == 0 &&
         !argument.has_positions() && !argument.is_packed() && argument.role != Role::kept;
}

/// The first rule that a call breaks.
struct CallFault {
  enum class Kind : std::uint8_t {
    no_count,  ///< No array has one item for each element, so their lengths do not give the count.
    lane,
    needs_value,
    needs_buffer,
    uniform_size,
    const_output,
    null,
    partial_element,
    length,       ///< `number` is the bytes needed.
    short_table,  ///< `number` is the entries needed.
    stride,       ///< `number` is the bytes in a row.
    overlap,      ///< `number` is the other argument.
    positions,    ///< `number` is the width, which exceeds the positions that the kernel has.
    bit_offset,   ///< Given for what is not bit fields.
    no_kept_count,
    stray_kept_count,
    kept_count_overlap,  ///< `number` is the argument that the count lies in.
  };

  Kind kind;
  std::size_t argument;
  std::size_t number;
};

/// The memory that a call may touch through one argument: rows of equal length, `pitch` bytes apart.
struct Footprint {
  std::uintptr_t start;
  std::size_t bytes;  ///< From `start` to the end of the last row.
  std::size_t row_bytes;
  std::size_t rows;
  std::size_t pitch;
};

/// Compares row by row, because two windows of one image may lie side by side. Neither may be empty.
[[nodiscard]] LOOPSMITH_API bool rows_overlap(Footprint a, Footprint b) noexcept;

/// Checks one operand for each argument, and turns the operands into the function's parameters.
///   Plain     whether all arguments are known to be plain
///   N         their number, if that is a constant
///   Operands  gives a CallArgument for each index
template <bool Plain, std::size_t N, class Operands>
class CallValidator {
  using Kind = CallFault::Kind;
  using Size = std::size_t;

 public:
  /// `declared` has the roles and types, and `described` also what the description added to them. `extent` is
  /// the count, or the width and height; if it is empty, the lengths of the arrays give the count.
  [[gnu::always_inline]] CallValidator(std::span<const Argument, N> declared, const Argument* described,
                                       const Operands& operands, std::span<const Size> extent)
      : declared_(declared),
        described_(described),
        operands_(operands),
        on_plane_(extent.size() == 2),
        lengths_give_count_(extent.empty()),
        width_(extent.empty() ? 0 : extent[0]),
        height_(on_plane_ ? extent[1] : 1) {}

  /// Writes the parameters, or else returns false and sets fault().
  [[nodiscard, gnu::always_inline]] bool bind(Slot* parameters) {
    next_ = parameters;
    if (lengths_give_count_ && !take_count_from_lengths()) return fail(Kind::no_count, 0);
    if (!all_below(declared_.size(), [&](Size i) LOOPSMITH_INLINE_LAMBDA { return bind_argument(i); }))
      return false;
    if (!Plain && !keep_counts_apart()) return false;
    next_[0] = width_;
    if (on_plane_) next_[1] = height_;
    return true;
  }

  [[nodiscard]] const CallFault& fault() const { return fault_; }

 private:
  /// Unrolled if N is a constant, so that each index is one too.
  template <class Test>
  [[gnu::always_inline]] static bool all_below(Size end, const Test& test) {
    if constexpr (N == std::dynamic_extent) {
      for (Size i = 0; i < end; ++i) {
        if (!test(i)) return false;
      }
      return true;
    } else {
      return all_below(end, test, std::make_index_sequence<N>{});
    }
  }
  template <class Test, Size... I>
  [[gnu::always_inline]] static bool all_below(Size end, const Test& test, std::index_sequence<I...>) {
    return ((I >= end || test(I)) && ...);
  }

  [[gnu::always_inline]] bool fail(Kind kind, Size argument, Size number = 0) {
    fault_ = {kind, argument, number};
    return false;
  }

  [[nodiscard, gnu::always_inline]] Margins margins_of(Size i) const {
    return Plain ? Margins{} : described_[i].stored_margins();
  }

  [[nodiscard, gnu::always_inline]] static bool has_item_per_element(const Argument& array) {
    return array.rate.is_one() && !array.has_positions() && !array.is_packed();
  }

  [[gnu::always_inline]] bool take_count_from_lengths() {
    return !all_below(declared_.size(), [&](Size i) LOOPSMITH_INLINE_LAMBDA {
      if (!declared_[i].is_array() || !(Plain || has_item_per_element(described_[i]))) return true;
      const Size elements = operands_[i].bytes / declared_[i].type.size();
      width_ = elements - std::min<Size>(elements, margins_of(i).left + margins_of(i).right);
      return false;
    });
  }

  [[gnu::always_inline]] bool bind_argument(Size i) {
    const Argument& argument = declared_[i];
    const CallArgument& operand = operands_[i];
    if (argument.role == Role::uniform) return bind_uniform(i, operand);

    if (operand.kind == CallArgument::Kind::value) return fail(Kind::needs_buffer, i);
    if (argument.is_output() && operand.kind != CallArgument::Kind::writable)
      return fail(Kind::const_output, i);
    if (!has_right_lane(i, operand)) return fail(Kind::lane, i);
    if (!operand.slot.as<const void*>() && operand.bytes > 0) return fail(Kind::null, i);
    if (operand.bit_offset != 0 && !argument.is_packed()) return fail(Kind::bit_offset, i);
    if (operand.kept_count != nullptr && argument.role != Role::kept) return fail(Kind::stray_kept_count, i);
    if (!(argument.is_array()                     ? bind_array(i, operand)
          : !Plain && argument.role == Role::kept ? bind_kept(i, operand)
                                                  : bind_table_or_result(i, operand)))
      return false;
    return all_below(i, [&](Size earlier) LOOPSMITH_INLINE_LAMBDA { return keep_apart(earlier, i); });
  }

  [[nodiscard, gnu::always_inline]] bool has_right_lane(Size i, const CallArgument& operand) const {
    return !operand.lane || *operand.lane == (Plain ? declared_[i].type.lane : declared_[i].stored_lane());
  }

  /// A uniform is a value of its type, or untyped bytes of exactly its size, as C passes it.
  [[gnu::always_inline]] bool bind_uniform(Size i, const CallArgument& operand) {
    if (operand.kind == CallArgument::Kind::value) {
      *next_++ = operand.slot;
      return has_right_lane(i, operand) || fail(Kind::lane, i);
    }
    if (operand.lane) return fail(Kind::needs_value, i);
    const auto* source = operand.slot.as<const void*>();
    if (operand.bytes != static_cast<Size>(declared_[i].type.size())) return fail(Kind::uniform_size, i);
    if (!source) return fail(Kind::null, i);
    // By size, since a copy of unknown length is a call.
    const auto read = [source](auto word) LOOPSMITH_INLINE_LAMBDA -> Slot {
      LOOPSMITH_COPY(&word, source, sizeof word);
      return word;
    };
    *next_++ = operand.bytes == 1   ? read(std::uint8_t{})
               : operand.bytes == 2 ? read(std::uint16_t{})
               : operand.bytes == 4 ? read(std::uint32_t{})
                                    : read(std::uint64_t{});
    return true;
  }

  [[gnu::always_inline]] bool bind_table_or_result(Size i, const CallArgument& operand) {
    const Argument& argument = declared_[i];
    const Size element = argument.type.size();
    Size bytes = std::max<Size>(argument.entries, 1) * element;
    *next_++ = operand.slot;
    if (argument.is_counted()) {
      bytes = operand.bytes;
      const Size entries = bytes / element;
      const Size needed = std::max<Size>(described_[i].longest_read, 1);
      if (bytes % element != 0) return fail(Kind::partial_element, i);
      if (entries < needed) return fail(Kind::short_table, i, needed);
      *next_++ = entries;
    }
    footprints_[i] = {address_of(operand), bytes, bytes, 1, 0};
    return operand.bytes >= bytes || fail(Kind::length, i, bytes);
  }

  /// A kept list needs room for every element.
  [[gnu::always_inline]] bool bind_kept(Size i, const CallArgument& operand) {
    if (operand.kept_count == nullptr) return fail(Kind::no_kept_count, i);
    const Size bytes = times(times(width_, height_), declared_[i].type.size());
    footprints_[i] = {address_of(operand), bytes, bytes, 1, 0};
    *next_++ = operand.slot;
    *next_++ = operand.kept_count;
    return operand.bytes >= bytes || fail(Kind::length, i, bytes);
  }

  [[gnu::always_inline]] bool bind_array(Size i, const CallArgument& operand) {
    const Size element = declared_[i].type.size();
    const Margins margins = margins_of(i);
    const Argument& array = described_[i];
    if (!Plain && array.has_positions() && width_ > array.positions.count)
      return fail(Kind::positions, i, width_);
    const Size row_bytes = Plain ? times(width_, element) : array.row_bytes(width_, operand.bit_offset);
    Footprint area{address_of(operand), row_bytes, row_bytes, 1, 0};
    if (on_plane_ && (width_ == 0 || height_ == 0)) {
      area.bytes = 0;
    } else if (on_plane_) {
      area.rows = Plain ? height_ : plus(array.rows_for(height_), margins.top + margins.bottom);
      area.pitch = operand.stride < 0 ? 0 - static_cast<Size>(operand.stride) : operand.stride;
      area.bytes = plus(times(area.rows - 1, area.pitch), row_bytes);
    }

    // Bitmaps are usually padded, and the positions in use need not reach the end of their array.
    const bool must_match = lengths_give_count_ && (Plain || !(array.is_packed() || array.has_positions()));
    if (must_match ? operand.bytes != area.bytes : operand.bytes < area.bytes) {
      const bool is_partial = must_match && operand.bytes % element != 0;
      return fail(is_partial ? Kind::partial_element : Kind::length, i, area.bytes);
    }
    // The bytes before the first bit field belong to whatever lies there.
    const Size skipped = Plain || area.bytes == 0 ? 0 : operand.bit_offset / 8;
    footprints_[i] = {area.start + skipped, area.bytes - skipped, row_bytes - skipped, area.rows, area.pitch};
    if (declared_[i].is_output() && area.pitch < row_bytes - skipped && area.rows > 1)
      return fail(Kind::stride, i, row_bytes - skipped);

    // The function takes the address of element (0, 0), which lies past the margins.
    const Size row = operand.stride < 0 ? area.rows - 1 - margins.top : margins.top;
    const Size origin = area.bytes == 0 ? 0 : row * area.pitch + margins.left * element;
    *next_++ = operand.slot.as<const std::byte*>() + origin;
    if (on_plane_) *next_++ = operand.stride;
    if (!Plain && array.is_packed()) *next_++ = operand.bit_offset;
    return true;
  }

  /// An output may overlap nothing, except an input that it replaces element for element.
  [[gnu::always_inline]] bool keep_apart(Size a, Size b) {
    if (declared_[a].role == Role::uniform || !(declared_[a].is_output() || declared_[b].is_output()))
      return true;
    const Footprint& x = footprints_[a];
    const Footprint& y = footprints_[b];
    if (y.start - x.start >= x.bytes && x.start - y.start >= y.bytes) [[likely]]
      return true;
    if (is_in_place(a, b) || x.bytes == 0 || y.bytes == 0 || !rows_overlap(x, y)) return true;
    return declared_[a].is_output() ? fail(Kind::overlap, a, b) : fail(Kind::overlap, b, a);
  }

  /// The count of a kept list is an output too.
  [[gnu::always_inline]] bool keep_counts_apart() {
    for (Size i = 0; i < declared_.size(); ++i) {
      if (declared_[i].role != Role::kept) continue;
      const Size* const count = operands_[i].kept_count;
      const Footprint own{reinterpret_cast<std::uintptr_t>(count), sizeof(Size), sizeof(Size), 1, 0};
      for (Size j = 0; j < declared_.size(); ++j) {
        if (declared_[j].role == Role::uniform) continue;
        if ((j != i && operands_[j].kept_count == count) ||
            (footprints_[j].bytes != 0 && rows_overlap(own, footprints_[j])))
          return fail(Kind::kept_count_overlap, i, j);
      }
    }
    return true;
  }

  [[nodiscard, gnu::always_inline]] bool is_in_place(Size a, Size b) const {
    const Size input = declared_[a].is_output() ? b : a;
    const Size output = a + b - input;
    const bool is_list = !Plain && declared_[output].role == Role::kept && !on_plane_;
    const Footprint& x = footprints_[a];
    const Footprint& y = footprints_[b];
    return declared_[input].role == Role::in && (declared_[output].is_array() || is_list) &&
           (Plain ||
            (is_plain_argument(described_[input]) && (is_list || is_plain_argument(described_[output])))) &&
           declared_[a].type.size() == declared_[b].type.size() && x.start == y.start &&
           x.row_bytes == y.row_bytes && x.rows == y.rows &&
           (x.rows == 1 || operands_[a].stride == operands_[b].stride);
  }

  [[gnu::always_inline]] static std::uintptr_t address_of(const CallArgument& operand) {
    return reinterpret_cast<std::uintptr_t>(operand.slot.as<const void*>());
  }

  std::span<const Argument, N> declared_;
  const Argument* described_;
  const Operands& operands_;
  bool on_plane_;
  bool lengths_give_count_;
  Size width_;
  Size height_;
  Slot* next_ = nullptr;
  CallFault fault_ = {};
  std::array<Footprint, N == std::dynamic_extent ? limits::arguments : N> footprints_;  ///< Of those bound.
};

}  // namespace loopsmith::detail
