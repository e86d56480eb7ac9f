// Checks the buffers of a call against the signature, and turns them into parameters.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>

#include <loopsmith/expr.hpp>
#include <loopsmith/function.hpp>

#include "specializer/service/entry.hpp"
#include "specializer/service/misuse.hpp"

namespace loopsmith::detail {
namespace {

using std::size_t;
using std::to_string;

// Sizes saturate, so that an absurd extent fails the length check and does not wrap around it.
constexpr size_t too_large = std::numeric_limits<size_t>::max();

constexpr size_t plus(size_t a, size_t b) { return a > too_large - b ? too_large : a + b; }

size_t times(size_t a, size_t b) {
  size_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? too_large : product;
}

constexpr size_t subsampled(size_t count, int shift) { return count == 0 ? 0 : ((count - 1) >> shift) + 1; }

constexpr size_t magnitude(std::ptrdiff_t stride) {
  return stride < 0 ? 0 - static_cast<size_t>(stride) : static_cast<size_t>(stride);
}

// The bytes that a call may touch through one argument: rows of equal length, `pitch` apart.
struct Footprint {
  std::uintptr_t start;
  size_t row_bytes;
  size_t rows;
  size_t pitch;

  [[nodiscard]] size_t bytes() const {
    return rows == 0 || row_bytes == 0 ? 0 : plus(times(rows - 1, pitch), row_bytes);
  }

  // Whether any row meets the bytes from `first` up to `end`.
  [[nodiscard]] bool meets(std::uintptr_t first, std::uintptr_t end) const {
    if (end <= start || first >= start + bytes()) return false;
    if (first < start + row_bytes) return true;
    const size_t next_row = (first - start - row_bytes) / pitch + 1;
    return start + next_row * pitch < end;
  }

  // Row by row, because two windows of one image may lie side by side.
  [[nodiscard]] bool overlaps(const Footprint& other) const {
    if (bytes() == 0 || other.bytes() == 0 || !other.meets(start, start + bytes())) return false;
    for (size_t row = 0; row < rows; ++row) {
      if (other.meets(start + row * pitch, start + row * pitch + row_bytes)) return true;
    }
    return false;
  }
};

class Call {
 public:
  Call(std::string_view name, const Signature& signature, std::span<const CallArgument> operands,
       std::span<const size_t> extent)
      : name_(name),
        arguments_(signature.arguments),
        operands_(operands),
        on_plane_(signature.shape == Shape::plane),
        lengths_give_count_(extent.empty()) {
    if (operands.size() != arguments_.size()) {
      refuse("called with " + to_string(operands.size()) + " arguments instead of " +
             to_string(arguments_.size()));
    }
    if (on_plane_ != (extent.size() == 2)) {
      refuse(on_plane_ ? "it is two-dimensional and takes a width and a height"
                       : "it is one-dimensional and takes a count");
    }
    width_ = lengths_give_count_ ? count_from_lengths() : extent[0];
    if (on_plane_) height_ = extent[1];
  }

  void bind(Slot* parameter) {
    for (size_t i = 0; i < arguments_.size(); ++i) {
      check_type(i);
      footprints_[i] = footprint(i);
      check_length(i);
      for (size_t earlier = 0; earlier < i; ++earlier) check_overlap(earlier, i);

      const Argument& argument = arguments_[i];
      *parameter++ = argument.is_array() ? origin(i) : operands_[i].slot;
      if (argument.is_array() && on_plane_) *parameter++ = operands_[i].stride;
      if (argument.is_counted()) *parameter++ = operands_[i].bytes / element_size(i);
    }
    *parameter++ = width_;
    if (on_plane_) *parameter = height_;
  }

 private:
  [[noreturn]] void refuse(const std::string& cause) const { service::throw_misuse(name_, cause); }
  [[noreturn]] void refuse(size_t i, const std::string& cause) const {
    refuse("argument " + to_string(i + 1) + " " + cause);
  }

  [[nodiscard]] size_t element_size(size_t i) const { return arguments_[i].type.size(); }
  [[nodiscard]] size_t side_margins(size_t i) const {
    return arguments_[i].margins.left + arguments_[i].margins.right;
  }

  [[nodiscard]] size_t count_from_lengths() const {
    for (size_t i = 0; i < arguments_.size(); ++i) {
      if (!arguments_[i].is_array() || arguments_[i].x_shift != 0) continue;
      const size_t elements = operands_[i].bytes / element_size(i);
      return elements - std::min(elements, side_margins(i));
    }
    refuse("every array is subsampled, so their lengths do not give the count");
  }

  [[nodiscard]] Footprint footprint(size_t i) const {
    const Argument& argument = arguments_[i];
    if (argument.role == Role::uniform) return {};
    const auto start = reinterpret_cast<std::uintptr_t>(operands_[i].slot.as<const void*>());
    if (argument.is_counted()) return {start, operands_[i].bytes, 1, 0};
    if (!argument.is_array()) return {start, std::max<size_t>(argument.entries, 1) * element_size(i), 1, 0};

    const size_t row_bytes =
        times(plus(subsampled(width_, argument.x_shift), side_margins(i)), element_size(i));
    if (!on_plane_) return {start, row_bytes, 1, 0};
    if (width_ == 0 || height_ == 0) return {};
    const size_t rows =
        plus(subsampled(height_, argument.y_shift), argument.margins.top + argument.margins.bottom);
    return {start, row_bytes, rows, magnitude(operands_[i].stride)};
  }

  // Element (0, 0), which lies past the margins.
  [[nodiscard]] Slot origin(size_t i) const {
    const Footprint& area = footprints_[i];
    if (area.bytes() == 0) return operands_[i].slot;
    const Margins& margins = arguments_[i].margins;
    const size_t top = on_plane_ ? margins.top : 0;
    const size_t row = operands_[i].stride < 0 ? area.rows - 1 - top : top;
    return operands_[i].slot.as<const std::byte*>() + row * area.pitch + margins.left * element_size(i);
  }

  void check_type(size_t i) const {
    const Argument& argument = arguments_[i];
    const CallArgument& operand = operands_[i];
    const bool is_value = operand.kind == CallArgument::Kind::value;
    if (is_value != (argument.role == Role::uniform)) {
      refuse(i, is_value ? "must be a buffer, not a value" : "must be a value, not a buffer");
    }
    if (argument.is_output() && operand.kind != CallArgument::Kind::writable)
      refuse(i, "is written, so cannot be const");
    if (operand.lane && *operand.lane != argument.type.lane) {
      refuse(i, "must be of type " + name_of(Type(argument.type.lane)) + ", not " +
                    name_of(Type(*operand.lane)));
    }
  }

  void check_length(size_t i) const {
    const Argument& argument = arguments_[i];
    const Footprint& area = footprints_[i];
    const size_t given = operands_[i].bytes;
    const size_t lane = size_of(argument.type.lane);
    const bool must_be_exact = lengths_give_count_ && argument.is_array();
    if ((must_be_exact || argument.is_counted()) && given % element_size(i) != 0) {
      refuse(i, "does not hold a whole number of " + name_of(argument.type) + " elements");
    }
    if (given < area.bytes() || (must_be_exact && given != area.bytes())) {
      refuse(i, "has a length of " + to_string(given / lane) + " where this call needs " +
                    to_string(plus(area.bytes(), lane - 1) / lane));
    }
    if (argument.is_output() && area.rows > 1 && area.pitch < area.row_bytes) {
      refuse(i, "has rows of " + to_string(area.row_bytes) + " bytes, which overlap at a stride of " +
                    to_string(operands_[i].stride));
    }
  }

  // Each element is read before it is written, and no other element depends on it.
  [[nodiscard]] bool is_in_place(size_t a, size_t b) const {
    const Argument& input = arguments_[arguments_[a].is_output() ? b : a];
    const Footprint& x = footprints_[a];
    const Footprint& y = footprints_[b];
    return input.role == Role::in && arguments_[a].is_array() && arguments_[b].is_array() &&
           input.x_shift == 0 && input.y_shift == 0 && element_size(a) == element_size(b) &&
           x.start == y.start && x.row_bytes == y.row_bytes && x.rows == y.rows &&
           (x.rows == 1 || operands_[a].stride == operands_[b].stride);
  }

  void check_overlap(size_t a, size_t b) const {
    if (!arguments_[a].is_output() && !arguments_[b].is_output()) return;
    const auto [output, other] = arguments_[a].is_output() ? std::pair(a, b) : std::pair(b, a);
    if (is_in_place(a, b) || !footprints_[output].overlaps(footprints_[other])) return;
    refuse(output, "overlaps argument " + to_string(other + 1) +
                       "; an output may only be the very same array as an input without margins");
  }

  std::string_view name_;
  std::span<const Argument> arguments_;
  std::span<const CallArgument> operands_;
  bool on_plane_;
  bool lengths_give_count_;
  size_t width_ = 0;
  size_t height_ = 1;
  std::array<Footprint, limits::arguments> footprints_;
};

}  // namespace

void bind(const FunctionBase& function, std::span<const CallArgument> operands,
          std::span<const size_t> extent, Slot* parameters) {
  const service::Source& source = service::Entry::of(function).source();
  Call(source.name(), *source.signature(), operands, extent).bind(parameters);
}

}  // namespace loopsmith::detail
