#include "kernels/pixel/loop.hpp"

#include <algorithm>
#include <span>

#include "kernels/pixel/streams.hpp"

namespace loopsmith::pixel::detail {
namespace {

/// The bounds of up to three runs: a position before the first whole pair, the pairs, and one after them.
std::array<std::int64_t, 4> split_into_pairs(std::int64_t begin, std::int64_t end, int phase, bool with_first,
                                             bool with_last) {
  const std::int64_t first = with_first ? begin + ((begin + phase) & 1) : begin;
  return {begin, first, with_last ? end - ((end - first) & 1) : end, end};
}

void call(const DynamicFunction& function, const Binding& binding, const Box& box,
          const std::uint8_t* coverage, float share) {
  std::array<Slot, header_slots + Binding::max_tables + 2 * Binding::max_streams + 2> slots;
  Slot* next = binding.write_start(slots.data(), box, share);
  const auto [x_shift, y_shift] = binding.block;
  for (const Stream& stream : std::span(binding.streams).first(binding.stream_count)) {
    *next++ = stream.at(stream.x_shift != 0 ? (box.left + binding.x_phase) >> 1 : box.left,
                        stream.y_shift != 0 ? (box.top + binding.y_phase) >> 1 : box.top);
    *next++ = static_cast<std::ptrdiff_t>(stream.y_shift != 0 ? stream.stride : stream.stride << y_shift);
  }
  if (coverage != nullptr) slots[binding.coverage_slot] = coverage;
  const std::int64_t width = (box.right - box.left + x_shift) >> x_shift;
  extent_of(width, (box.bottom - box.top + y_shift) >> y_shift, width == binding.gapless_width)
      .write_to(next);
  function.pointer()(slots.data(), function.context());
}

}  // namespace

void Binding::add_palette(const ConstImageView& image) {
  if (image.format.layout == Layout::palette)
    add_tables(static_cast<const void*>(image.palette.data()), image.palette.size());
}

void Binding::add_planes(const ConstImageView& image) {
  for_each_component(image.format, [&](const Component& component) {
    const Rows rows = rows_of(image, component);
    add_tables(rows.lowest(), static_cast<std::size_t>(rows.extent()));
  });
}

void Binding::add_streams(const Component& component, std::uintptr_t first, std::int64_t stride,
                          std::int64_t x, std::int64_t y) {
  if (component.columns != 1) {
    coarsest.x_shift = 1;
    x_phase = x & 1;
  }
  if (component.y_shift != 0) {
    coarsest.y_shift = 1;
    y_phase = y & 1;
  }
  const auto step = static_cast<std::uint64_t>(stride);
  // Rounded up, as the phase is added before a position is halved.
  const std::uintptr_t origin = first - component.rows(y) * step - component.row_bytes(x);
  for (int row = 0; row < detail::stream_count(component, block); ++row) {
    streams[stream_count++] = {static_cast<std::uintptr_t>(origin + row * step), step, component.size,
                               static_cast<std::uint8_t>(component.x_shift()), component.y_shift};
  }
}

Slot* Binding::write_start(Slot* slots, const Box& box, float share) const {
  *slots++ = static_cast<const void*>(parameters);
  *slots++ = static_cast<std::int32_t>(box.left);
  *slots++ = static_cast<std::int32_t>(box.top);
  *slots++ = share;
  return std::copy_n(tables.begin(), table_count, slots);
}

void Loop::compile_edges(Variant variant, const Style& style, const Parameters& parameters,
                         std::int64_t width, std::int64_t height) {
  edges_ = std::make_unique<Edges>(Edges{{}, width, height});
  const int columns = variant.block_columns;
  const int rows = variant.block_rows;
  for (std::size_t i = 0; i < edges_->functions.size(); ++i) {
    variant.block_columns = 1 + i % 2;
    variant.block_rows = 1 + i / 2;
    if (variant.block_columns * variant.block_rows < columns * rows)
      edges_->functions[i] = compile(variant, style, parameters);
  }
}

// A loop must start on a chroma sample, and one that writes chroma must end on one too.
void Loop::run(const Binding& binding, const Box& box, const std::uint8_t* coverage) const {
  if (binding.coarsest == Subsampling{}) return call(function_, binding, box, coverage, 0);
  const auto columns = split_into_pairs(box.left, box.right, binding.x_phase, binding.coarsest.x_shift != 0,
                                        binding.block.x_shift != 0);
  const auto rows = split_into_pairs(box.top, box.bottom, binding.y_phase, binding.coarsest.y_shift != 0,
                                     binding.block.y_shift != 0);
  for (std::size_t j = 0; j < 3; ++j) {
    for (std::size_t i = 0; i < 3; ++i) {
      const Box piece{columns[i], rows[j], columns[i + 1], rows[j + 1]};
      if (!piece.empty()) run_piece(binding, piece, coverage ? coverage + (piece.left - box.left) : nullptr);
    }
  }
}

void Loop::run_piece(const Binding& binding, const Box& piece, const std::uint8_t* coverage) const {
  const auto [x_shift, y_shift] = binding.block;
  const int wide = piece.right - piece.left > 1 ? x_shift : 0;
  const int tall = piece.bottom - piece.top > 1 ? y_shift : 0;
  if (wide == x_shift && tall == y_shift) return call(function_, binding, piece, coverage, 0);
  // The last block of an image with an odd size has fewer pixels.
  const auto share = [](int shift, std::int64_t position, std::int64_t size) {
    return shift != 0 && (position | 1) < size ? 0.5F : 1.0F;
  };
  call(edges_->functions[wide + 2 * tall], binding, piece, coverage,
       share(x_shift, piece.left, edges_->width) * share(y_shift, piece.top, edges_->height));
}

}  // namespace loopsmith::pixel::detail
