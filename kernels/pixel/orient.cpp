// Quarter turns and mirrors, one component at a time. A mirror in y is a negative stride, which leaves three
// things to do: copy rows, reverse them, and transpose.
#include <algorithm>
#include <cstring>
#include <string>

#include <loopsmith/loopsmith.hpp>
#include <loopsmith/pixel/effects.hpp>
#include <loopsmith/pixel/resize.hpp>

#include "kernels/pixel/element.hpp"
#include "kernels/pixel/image.hpp"
#include "kernels/pixel/variant.hpp"

namespace loopsmith::pixel {
namespace {

using namespace detail;

/// The rows of a band, and the side of a tile in bytes: whole cache lines either way.
constexpr std::int64_t band_rows = 128;
constexpr std::int64_t tile_bytes = 128;
/// What a loop makes of one column of several rows.
constexpr int record_bytes = 16;

template <class Byte>
struct Array {
  Byte* data;
  std::ptrdiff_t stride;
  std::int64_t columns;
  std::int64_t rows;

  [[nodiscard]] Byte* row(std::int64_t y) const { return data + y * stride; }
  [[nodiscard]] Array flipped() const { return {row(rows - 1), -stride, columns, rows}; }
};

using Input = Array<const std::byte>;
using Output = Array<std::byte>;

/// Elements are moved as the widest lanes that they are made of.
constexpr Kernel reverse{"reverse", [](int size, Builder& builder) {
                           const int lane_size = std::min(size & -size, 8);
                           const Type element{integer_lane(lane_size, false), size / lane_size};
                           const Table<Any> row = builder.table(element);
                           builder.out(element) = row[row.size() - 1 - x()];
                         }};

constexpr Kernel interleave{"interleave", [](int size, Builder& builder) {
                              const In<Any> in = builder.in(integer_lane(size, false));
                              const int rows = record_bytes / size;
                              in.declare_margins({.bottom = rows - 1});
                              std::vector<Expr> words;
                              words.reserve(rows);
                              for (int y = 0; y < rows; ++y) words.push_back(in.at(0, y));
                              const Expr record = join_words(words);
                              builder.out(record.type()) = record;
                            }};

/// Copies `count` pieces of each of several rows from the columns of `from`.
template <std::size_t size>
void copy_transposed(const Output& to, const std::byte* from, std::ptrdiff_t stride, std::int64_t count) {
  for (std::int64_t y = 0; y < to.rows; ++y, from += size) {
    std::byte* const row = to.row(y);
    for (std::int64_t i = 0; i < count; ++i) std::memcpy(row + i * size, from + i * stride, size);
  }
}

template <std::size_t... sizes>
void copy_transposed(std::index_sequence<sizes...>, std::size_t size, const Output& to, const std::byte* from,
                     std::ptrdiff_t stride, std::int64_t count) {
  ((size == sizes + 1 ? copy_transposed<sizes + 1>(to, from, stride, count) : void()), ...);
}

/// Moves one component, in bands of the destination's rows.
class Mover {
 public:
  Mover(const Output& to, const Input& from, int size, Orientation orientation, const Execution& execution)
      : to_(to), from_(from), size_(size), transposes_(orientation >= Orientation::transpose) {
    using enum Orientation;
    if (orientation == rotate_180 || orientation == mirror_y || orientation == rotate_90 ||
        orientation == transverse)
      from_ = from.flipped();
    if (orientation == rotate_270 || orientation == transverse) to_ = to.flipped();
    Specializer& cache = cache_of(execution.specializer);
    if (orientation == mirror_x || orientation == rotate_180) {
      loop_ = cache.specialize(execution.options, reverse, size);
    } else if (transposes_ && size <= 8 && record_bytes % size == 0) {
      loop_ = cache.specialize_2d(execution.options, interleave, size);
    }
  }

  void move_band(std::int64_t band) const {
    const std::int64_t top = band * band_rows;
    if (top >= to_.rows) return;
    const Output part{to_.row(top), to_.stride, to_.columns, std::min(band_rows, to_.rows - top)};
    if (transposes_) return transpose(part, from_.data + top * size_);
    for (std::int64_t y = 0; y < part.rows; ++y) {
      if (loop_) {
        reverse_row(part.row(y), from_.row(top + y));
      } else {
        std::memcpy(part.row(y), from_.row(top + y), part.columns * size_);
      }
    }
  }

 private:
  /// A step that reaches outside its table is slow, so the last one goes back over the one before.
  void reverse_row(std::byte* to, const std::byte* from) const {
    constexpr std::size_t step = 64;
    const auto columns = static_cast<std::size_t>(to_.columns);
    const std::size_t whole = columns < step ? columns : columns - columns % step;
    call_loop(loop_, from, columns, to, whole);
    if (whole < columns) call_loop(loop_, from, step, to + (columns - step) * size_, step);
  }

  // The loop turns the columns of a few rows into records, each of which is then one move.
  void transpose(const Output& to, const std::byte* from) const {
    const std::int64_t in_record = loop_ ? record_bytes / size_ : 1;
    const auto columns_from = [&](std::int64_t x) {
      return Output{to.data + x * size_, to.stride, 0, to.rows};
    };
    std::int64_t x = 0;
    while (loop_ && to.columns - x >= in_record) {
      alignas(64) std::array<std::array<std::byte, band_rows * record_bytes>, tile_bytes / record_bytes>
          records;
      const std::int64_t count = std::min<std::int64_t>(std::ssize(records), (to.columns - x) / in_record);
      for (std::int64_t i = 0; i < count; ++i) {
        call_loop(loop_, from + (x + i * in_record) * from_.stride, from_.stride, records[i].data(),
                  std::ptrdiff_t{0}, static_cast<std::size_t>(to.rows), std::size_t{1});
      }
      copy_transposed<record_bytes>(columns_from(x), records[0].data(), sizeof records[0], count);
      x += count * in_record;
    }
    for (constexpr std::int64_t side = 32; x < to.columns; x += side) {
      copy_transposed(std::make_index_sequence<16>(), size_, columns_from(x), from + x * from_.stride,
                      from_.stride, std::min(side, to.columns - x));
    }
  }

  Output to_;
  Input from_;
  int size_;  // Of an element.
  bool transposes_;
  DynamicFunction loop_;
};

template <class Byte, class Void>
Array<Byte> array_of(const BasicImageView<Void>& image, const Component& component) {
  const auto [data, stride] = image.plane(component.plane);
  return {static_cast<Byte*>(data), stride, component.elements(image.width), component.rows(image.height)};
}

void move_samples(const ImageView& destination, const ConstImageView& source, Orientation orientation,
                  const Execution& execution) {
  const Components in(source.format);
  const Components out(destination.format);
  std::array<std::optional<Mover>, max_components> movers;
  for (std::size_t i = 0; i < in.size(); ++i) {
    movers[i].emplace(array_of<std::byte>(destination, out[i]), array_of<const std::byte>(source, in[i]),
                      in[i].size, orientation, execution);
  }
  const auto move_band = [&](std::size_t band) {
    for (std::size_t i = 0; i < in.size(); ++i) movers[i]->move_band(static_cast<std::int64_t>(band));
  };
  const auto bands = static_cast<std::size_t>((destination.height + band_rows - 1) / band_rows);
  if (execution.for_each) return execution.for_each(bands, std::cref(move_band));
  for (std::size_t band = 0; band < bands; ++band) move_band(band);
}

}  // namespace

void orient(const ImageView& destination, const ConstImageView& source, Orientation orientation,
            const Execution& execution) {
  check_format(destination.format, "the destination");
  check_format(source.format, "the source");
  check_image(destination, "the destination");
  check_image(source, "the source");
  if (orientation > Orientation::rotate_270) refuse("the orientation", "is outside its enumeration");
  const bool transposes = orientation >= Orientation::transpose;
  const std::int64_t width = transposes ? source.height : source.width;
  const std::int64_t height = transposes ? source.width : source.height;
  if (destination.width != width || destination.height != height)
    refuse("the destination",
           "is " + size_text(destination) + ", but the result is " + size_text({width, height, {}}));
  if (width == 0 || height == 0) return;

  const auto copy = [&](const ImageView& to, const ConstImageView& from) {
    resize(to, from,
           {.filter = Filter::bilinear, .options = execution.options, .specializer = execution.specializer});
  };
  std::array<Snapshot, 2> snapshots;
  ConstImageView from = source;
  if (is_in_blocks(source.format) || interleaves_chroma(source.format) ||
      Components(source.format)[0].size > 16) {
    const ImageView planes = snapshots[0].allocate(source.width, source.height, planar_like(source.format));
    copy(planes, source);
    from = planes;
  } else if (may_overlap(source, destination)) {
    snapshots[0].take(from);
  }
  Format turned = from.format;
  if (transposes) std::swap(turned.subsampling.x_shift, turned.subsampling.y_shift);
  if (turned == destination.format && std::ranges::equal(from.palette, destination.palette))
    return move_samples(destination, from, orientation, execution);
  ImageView result = snapshots[1].allocate(width, height, turned);
  result.palette = from.palette;
  move_samples(result, from, orientation, execution);
  copy(destination, result);
}

}  // namespace loopsmith::pixel
