#include "specializer/scalar/arrays.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

#include "specializer/scalar/fields.hpp"
#include "specializer/scalar/words.hpp"

namespace loopsmith::scalar {
namespace {

/// Yields floor(i * numerator / denominator) for i = first, first + 1 and on, without dividing each time.
class Ratio {
 public:
  Ratio(std::uint64_t first, std::uint32_t numerator, std::uint32_t denominator)
      : value_(static_cast<std::size_t>(first * numerator / denominator)),
        remainder_(static_cast<std::uint32_t>(first * numerator % denominator)),
        whole_step_(numerator / denominator),
        remainder_step_(numerator % denominator),
        denominator_(denominator) {}

  std::size_t next() {
    const std::size_t current = value_;
    remainder_ += remainder_step_;
    const bool carries = remainder_ >= denominator_;
    remainder_ -= carries ? denominator_ : 0;
    value_ += whole_step_ + (carries ? 1 : 0);
    return current;
  }

 private:
  std::size_t value_;
  std::uint32_t remainder_;
  std::uint32_t whole_step_;
  std::uint32_t remainder_step_;
  std::uint32_t denominator_;
};

/// The one of `count` items or rows that stands for `at`.
std::ptrdiff_t inside(EdgeMode edge, std::ptrdiff_t at, std::size_t count) {
  const auto last = static_cast<std::ptrdiff_t>(count - 1);
  if (edge == EdgeMode::clamp || last == 0 || (at >= 0 && at <= last))
    return std::clamp<std::ptrdiff_t>(at, 0, last);
  const std::ptrdiff_t folded = std::max(at, -at) % (2 * last);
  return std::min(folded, 2 * last - folded);
}

}  // namespace

std::size_t Array::bit_offset() const {
  return parameters_[at_->program->signature.shape == Shape::plane ? 2 : 1].as<std::size_t>();
}

const std::byte* Array::load(Type type, std::ptrdiff_t dx, std::ptrdiff_t dy, std::size_t count,
                             std::byte* buffer, bool may_stay) const {
  const Argument& argument = *argument_;
  const std::size_t column = at_->column;
  const std::ptrdiff_t pitch = argument.type.size();
  const std::size_t size = type.size();
  const std::uint32_t items = argument.rate.items;
  const std::uint32_t elements = argument.rate.elements;

  std::ptrdiff_t row = static_cast<std::ptrdiff_t>(at_->row >> argument.y_shift) + dy;
  if (argument.edge != EdgeMode::none) row = inside(argument.edge, row, argument.rows_for(at_->height));
  const std::byte* line = row_start(parameters_, row);
  const auto item = [=](std::size_t position) {
    return line + (static_cast<std::ptrdiff_t>(position) + dx) * pitch;
  };

  if (argument.is_packed()) {
    read_fields(field_at(bit_offset(), column, argument.bits), line, type.lane, buffer, count);
    return buffer;
  }
  if (argument.has_positions()) {
    collect(buffer, size, count,
            [&](std::size_t i) { return item(at_->program->position_of(argument, column + i)); });
    return buffer;
  }
  if (argument.edge != EdgeMode::none) {
    const std::size_t length = argument.rate.items_for(at_->width);
    const auto run = static_cast<std::ptrdiff_t>(size) / pitch;
    const auto reach = [&](std::size_t x) {
      return static_cast<std::ptrdiff_t>(argument.rate.item_of(x)) + dx;
    };
    if (reach(column) < 0 || reach(column + count - 1) + run > static_cast<std::ptrdiff_t>(length)) {
      Ratio position(column, items, elements);
      for (std::size_t i = 0; i < count; ++i) {
        const std::ptrdiff_t first = static_cast<std::ptrdiff_t>(position.next()) + dx;
        collect(buffer + i * size, pitch, run, [&](std::size_t j) {
          return line + inside(argument.edge, first + static_cast<std::ptrdiff_t>(j), length) * pitch;
        });
      }
      return buffer;
    }
  }

  if (elements == 1 && size == items * static_cast<std::size_t>(pitch))
    return view_of(item(column * items), size, count, buffer, may_stay);
  if (items == 1 && std::has_single_bit(elements)) {
    collect(buffer, size, count,
            [=, shift = std::countr_zero(elements)](std::size_t i) { return item((column + i) >> shift); });
  } else {
    collect(buffer, size, count, [=, position = Ratio(column, items, elements)](std::size_t) mutable {
      return item(position.next());
    });
  }
  return buffer;
}

void Array::store(const std::byte* values, std::size_t count) const {
  const Argument& argument = *argument_;
  const std::size_t column = at_->column;
  const std::size_t size = argument.type.size();
  const std::size_t row = at_->row >> argument.y_shift;
  if (row << argument.y_shift != at_->row) return;
  std::byte* line = row_start(parameters_, static_cast<std::ptrdiff_t>(row));

  if (argument.is_packed()) {
    write_fields(field_at(bit_offset(), column, argument.bits), line, argument.type.lane, values, count);
  } else if (argument.rate.is_one()) {
    std::memcpy(line + column * size, values, count * size);
  } else {
    const std::size_t first = argument.rate.items_for(column);
    collect(line + first * size, size, argument.rate.items_for(column + count) - first,
            [=, element = Ratio(first, argument.rate.elements, argument.rate.items)](std::size_t) mutable {
              return values + (element.next() - column) * size;
            });
  }
}

std::size_t Array::keep(const std::byte* values, const std::byte* masks, std::size_t count,
                        std::size_t kept) const {
  // Each value up to the last one that is kept can be written without a test: one that is not kept is then
  // overwritten.
  while (count > 0 && masks[count - 1] == std::byte{0}) --count;
  std::byte* list = row_start(parameters_, 0);
  with_size(argument_->type.size(), [&](auto size) {
    for (std::size_t i = 0; i < count; ++i) {
      std::memcpy(list + kept * size, values + i * size, size);
      kept += static_cast<std::size_t>(masks[i]);
    }
  });
  return kept;
}

}  // namespace loopsmith::scalar
