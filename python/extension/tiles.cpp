#include "tiles.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <memory>

#include <loopsmith/expr.hpp>

namespace loopsmith::python {
namespace {

/// Elements in a buffer: a few such buffers fit the first-level cache.
constexpr std::ptrdiff_t buffer_length = 1024;
/// The most elements in one partial result, which bounds the rounding error of a float sum.
constexpr std::ptrdiff_t fold_length = 16384;
constexpr std::ptrdiff_t cache_line = 64;

/// Rows of elements, with both distances in bytes.
struct Grid {
  std::byte* data;
  std::ptrdiff_t row_stride;
  std::ptrdiff_t step;
};

template <std::size_t Size>
void copy_grid(Grid to, Grid from, std::ptrdiff_t rows, std::ptrdiff_t columns) {
  for (; rows > 0; --rows, to.data += to.row_stride, from.data += from.row_stride) {
    if (from.step == 0 && to.step == Size) {
      // As a loop of its own, which the C++ compiler vectorizes.
      std::array<std::byte, Size> element;
      std::memcpy(element.data(), from.data, Size);
      for (std::ptrdiff_t i = 0; i < columns; ++i) std::memcpy(to.data + i * Size, element.data(), Size);
      continue;
    }
#pragma GCC unroll 4
    for (std::ptrdiff_t i = 0; i < columns; ++i) {
      std::memcpy(to.data + i * to.step, from.data + i * from.step, Size);
    }
  }
}

void copy_grid(int size, Grid to, Grid from, std::ptrdiff_t rows, std::ptrdiff_t columns) {
  switch (size) {
    case 1: return copy_grid<1>(to, from, rows, columns);
    case 2: return copy_grid<2>(to, from, rows, columns);
    case 4: return copy_grid<4>(to, from, rows, columns);
    default: return copy_grid<8>(to, from, rows, columns);
  }
}

/// A rectangle of the last two axes.
struct Tile {
  std::ptrdiff_t row;
  std::ptrdiff_t column;
  std::ptrdiff_t rows;
  std::ptrdiff_t columns;
};

/// The state of one argument.
struct Cursor {
  const Use* use;
  std::byte* data;
  std::ptrdiff_t offset;  // Of the current plane of rows and columns. For a position, its value there.
  std::ptrdiff_t row_stride;
  std::ptrdiff_t step;
  Slot* slot;
  Slot result;
  std::byte* buffer;  // Null if the loop works on the array itself.
  // What the buffer holds, so that a broadcast input is copied once rather than for each tile.
  std::ptrdiff_t held_offset;
  std::ptrdiff_t held_rows;
  std::ptrdiff_t held_columns;

  [[nodiscard]] int size() const { return use->argument.type.size(); }
  [[nodiscard]] std::ptrdiff_t offset_of(const Tile& tile) const {
    return offset + tile.row * row_stride + tile.column * step;
  }
  /// The loop writes a value for each element, and all of them go into one total.
  [[nodiscard]] bool is_folded_here() const {
    return use->kind == Use::Kind::total && use->argument.role == Role::out;
  }
};

class Tiles {
 public:
  Tiles(const Loop& loop, const Tiling& tiling, std::span<const Stream> streams, const Part& part)
      : loop_(loop),
        streams_(streams),
        shape_(tiling.shape),
        columns_first_(tiling.columns_first),
        cursors_(storage_.data(), loop.uses.size()) {
    shape_[part.axis] = part.end - part.begin;
    rows_ = shape_[shape_.size() - 2];
    columns_ = shape_[shape_.size() - 1];
    tile_rows_ =
        tiling.may_join_rows && columns_ < short_line ? std::min(rows_, buffer_length / columns_) : 1;
    bind(part);
    allocate_buffers();
  }

  std::optional<int> run() {
    run_from(0);
    return failed_check_;
  }

 private:
  void bind(const Part& part) {
    Slot* slot = slots_.data();
    for (std::size_t i = 0; i < cursors_.size(); ++i) {
      const Use& use = loop_.uses[i];
      const Stream& stream = streams_[i];
      Cursor& cursor = cursors_[i];
      cursor = {.use = &use,
                .data = stream.data,
                .offset = part.begin * stream.strides[part.axis],
                .row_stride = stream.strides[shape_.size() - 2],
                .step = stream.strides[shape_.size() - 1],
                .slot = slot++,
                .result = 0,
                .buffer = nullptr,
                .held_offset = 0,
                .held_rows = 0,
                .held_columns = 0};
      if (use.kind == Use::Kind::position) cursor.offset += stream.value.as<std::ptrdiff_t>();
      if (use.kind == Use::Kind::uniform) *cursor.slot = stream.value;
      if (use.argument.role == Role::result) *cursor.slot = &cursor.result;
      if (use.kind == Use::Kind::table) {
        *cursor.slot = stream.data;
        *slot++ = stream.value;
      }
      if (!part.totals.empty() && (use.kind == Use::Kind::total || use.kind == Use::Kind::nan_seen)) {
        const auto total = std::ranges::find_if(loop_.uses, [&](const Use& each) {
          return each.kind == Use::Kind::total && each.index == use.index;
        });
        cursor.data = reinterpret_cast<std::byte*>(&part.totals[total - loop_.uses.begin()]);
      }
    }
    count_ = slot;
  }

  [[nodiscard]] bool needs_buffer(const Cursor& cursor) const {
    if (!cursor.use->argument.is_array()) return false;
    if (cursor.use->kind == Use::Kind::position || cursor.is_folded_here()) return true;
    const Margins& margins = cursor.use->argument.margins;
    const bool is_line = cursor.step == cursor.size() || columns_ + margins.left + margins.right == 1;
    return !is_line || (tile_rows_ > 1 && cursor.row_stride != columns_ * cursor.size());
  }

  void allocate_buffers() {
    const auto has_result = [](const Cursor& cursor) { return cursor.use->argument.role == Role::result; };
    const bool buffered =
        std::ranges::any_of(cursors_, [&](const Cursor& each) { return needs_buffer(each); });
    const std::ptrdiff_t longest = std::ranges::any_of(cursors_, has_result) ? fold_length : columns_;
    tile_columns_ = std::min(columns_, buffered ? buffer_length : longest);
    if (!buffered) return;

    const auto bytes_of = [&](const Cursor& cursor) -> std::ptrdiff_t {
      if (!needs_buffer(cursor)) return 0;
      const Margins& margins = cursor.use->argument.margins;
      const std::ptrdiff_t bytes =
          (tile_rows_ * tile_columns_ + margins.left + margins.right) * cursor.size();
      return (bytes + cache_line - 1) / cache_line * cache_line;
    };
    std::size_t total = cache_line;
    for (const Cursor& cursor : cursors_) total += bytes_of(cursor);
    buffers_ = std::make_unique_for_overwrite<std::byte[]>(total);
    std::byte* next = buffers_.get() + (-reinterpret_cast<std::uintptr_t>(buffers_.get()) % cache_line);
    for (Cursor& cursor : cursors_) {
      if (!needs_buffer(cursor)) continue;
      cursor.buffer = next;
      *cursor.slot = next + cursor.use->argument.margins.left * cursor.size();
      next += bytes_of(cursor);
    }
  }

  void run_from(int axis) {
    if (axis == shape_.size() - 2) return run_plane();
    const auto advance = [&](std::ptrdiff_t steps) {
      for (std::size_t i = 0; i < cursors_.size(); ++i)
        cursors_[i].offset += steps * streams_[i].strides[axis];
    };
    for (std::ptrdiff_t position = 0; position < shape_[axis]; ++position) {
      run_from(axis + 1);
      advance(1);
    }
    advance(-shape_[axis]);
  }

  void run_plane() {
    const std::ptrdiff_t strip = columns_first_ ? tile_columns_ : columns_;
    for (std::ptrdiff_t left = 0; left < columns_; left += strip) {
      const std::ptrdiff_t right = std::min(left + strip, columns_);
      for (std::ptrdiff_t row = 0; row < rows_; row += tile_rows_) {
        for (std::ptrdiff_t column = left; column < right; column += tile_columns_) {
          run_tile({row, column, std::min(tile_rows_, rows_ - row), std::min(tile_columns_, right - column)});
        }
      }
    }
  }

  void run_tile(const Tile& tile) {
    for (Cursor& cursor : cursors_) {
      if (cursor.buffer == nullptr) {
        if (cursor.use->argument.is_array()) *cursor.slot = cursor.data + cursor.offset_of(tile);
      } else if (cursor.use->argument.is_read()) {
        gather(cursor, tile);
      }
    }
    *count_ = static_cast<std::size_t>(tile.rows * tile.columns);
    loop_.function.pointer()(slots_.data(), loop_.function.context());
    for (const Cursor& cursor : cursors_) {
      if (cursor.use->argument.is_output()) deliver(cursor, tile);
    }
  }

  static void gather(Cursor& cursor, const Tile& tile) {
    const std::ptrdiff_t offset = cursor.offset_of(tile);
    const bool held =
        offset == cursor.held_offset && tile.rows <= cursor.held_rows && tile.columns == cursor.held_columns;
    if (held && cursor.use->argument.role == Role::in) return;
    cursor.held_offset = offset;
    cursor.held_rows = tile.rows;
    cursor.held_columns = tile.columns;

    if (cursor.use->kind == Use::Kind::position) {
      auto* next = reinterpret_cast<std::int64_t*>(cursor.buffer);
      for (std::ptrdiff_t row = 0; row < tile.rows; ++row) {
        const std::ptrdiff_t step = cursor.step;
        const std::ptrdiff_t first = offset + row * cursor.row_stride;
        for (std::ptrdiff_t column = 0; column < tile.columns; ++column) *next++ = first + column * step;
      }
      return;
    }
    const Margins& margins = cursor.use->argument.margins;
    copy_grid(cursor.size(), {cursor.buffer, tile.columns * cursor.size(), cursor.size()},
              {cursor.data + offset - margins.left * cursor.step, cursor.row_stride, cursor.step}, tile.rows,
              tile.columns + margins.left + margins.right);
  }

  void deliver(const Cursor& cursor, const Tile& tile) {
    const Use& use = *cursor.use;
    if (use.kind == Use::Kind::check) {
      if (cursor.result.as<bool>()) failed_check_ = use.index;
      return;
    }
    std::byte* target = cursor.data + cursor.offset_of(tile);
    if (use.kind == Use::Kind::nan_seen) {
      if (cursor.result.as<bool>()) set_to_nan(use.total_lane, target);
    } else if (use.argument.role == Role::result) {
      fold_into(use.fold, use.total_lane, target, reinterpret_cast<const std::byte*>(&cursor.result), 1);
    } else if (cursor.is_folded_here()) {
      fold_into(use.fold, use.total_lane, target, cursor.buffer, tile.rows * tile.columns);
    } else if (cursor.buffer != nullptr) {
      copy_grid(cursor.size(), {target, cursor.row_stride, cursor.step},
                {cursor.buffer, tile.columns * cursor.size(), cursor.size()}, tile.rows, tile.columns);
    }
  }

  const Loop& loop_;
  std::span<const Stream> streams_;
  Dims shape_;
  bool columns_first_;
  std::ptrdiff_t rows_ = 0;
  std::ptrdiff_t columns_ = 0;
  std::ptrdiff_t tile_rows_ = 0;
  std::ptrdiff_t tile_columns_ = 0;
  std::array<Cursor, limits::arguments> storage_;
  std::span<Cursor> cursors_;
  std::array<Slot, Signature::most_parameters_of_one * limits::arguments + 1> slots_;
  Slot* count_ = nullptr;
  std::unique_ptr<std::byte[]> buffers_;
  std::optional<int> failed_check_;
};

}  // namespace

std::optional<int> run_tiles(const Loop& loop, const Tiling& tiling, std::span<const Stream> streams,
                             const Part& part) {
  return Tiles(loop, tiling, streams, part).run();
}

}  // namespace loopsmith::python
