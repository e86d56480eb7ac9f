#include "kernels/pixel/job.hpp"

#include <algorithm>

#include "kernels/pixel/sampler.hpp"
#include "kernels/pixel/streams.hpp"

namespace loopsmith::pixel::detail {
namespace {

/// Whether writing `destination` can change pixels of `input` that are still to be read. `in_step` says that
/// each pixel is read only for the destination's pixel at the same position.
bool is_endangered(const ConstImageView& input, const ImageView& destination, bool in_step) {
  const bool same_places = input.data == destination.data && input.stride == destination.stride &&
                           input.format.bytes == destination.format.bytes;
  if (in_step && same_places && !input.format.is_yuv() && !destination.format.is_yuv()) return false;
  bool overlaps = false;
  for_each_component(input.format, [&](const Component& read) {
    for_each_component(destination.format, [&](const Component& written) {
      overlaps |= may_overlap(rows_of(input, read), rows_of(destination, written));
    });
  });
  return overlaps;
}

bool is_endangered(const Placed& input, const ImageView& destination) {
  return is_endangered(input.image, destination, input.x == 0 && input.y == 0);
}

/// Replaces the image by a copy of the part that `box` shows, from a whole chroma sample on.
void copy_part(Placed& placed, const Box& box, Snapshot& snapshot) {
  const std::int64_t x = (box.left - placed.x) & ~1;
  const std::int64_t y = (box.top - placed.y) & ~1;
  placed.image = placed.image.crop(Box{x, y, box.right - placed.x, box.bottom - placed.y}.rect());
  placed.x += static_cast<int>(x);
  placed.y += static_cast<int>(y);
  snapshot.take(placed.image);
}

/// The bounds of up to three runs: a position before the first whole pair, the pairs, and one after them.
std::array<std::int64_t, 4> split_into_pairs(std::int64_t begin, std::int64_t end, int phase,
                                             bool with_last) {
  const std::int64_t first = begin + ((begin + phase) & 1);
  return {begin, first, with_last ? end - ((end - first) & 1) : end, end};
}

}  // namespace

// NOLINTNEXTLINE(*-member-init): streams_ and tables_ are filled as far as they are counted.
Job::Job(const ImageView& destination, const Source& source, const Style& style)
    : plan_(destination, source, style),
      function_(compile(plan_.variant, style, plan_.parameters)),
      takes_coverage_(style.coverage_per_span) {
  if (plan_.area.empty()) return;
  const bool streamed = plan_.variant.kind == SourceKind::streamed;
  const bool in_step = streamed && plan_.image_x == 0 && plan_.image_y == 0;
  if ((plan_.image && is_endangered(*plan_.image, destination, in_step)) ||
      (style.mask && is_endangered(*style.mask, destination)) ||
      (style.backdrop && is_endangered(*style.backdrop, destination, true))) {
    const auto place = [&] {
      return Placed{*plan_.image, static_cast<int>(plan_.image_x), static_cast<int>(plan_.image_y)};
    };
    overlapping_ = std::make_unique<Request>(Request{destination, streamed ? place() : source, style});
    return;
  }

  add_tables(style);
  if (streamed) add_streams(*plan_.image, plan_.image_x, plan_.image_y);
  if (style.backdrop) add_streams(*style.backdrop, 0, 0);
  if (style.mask) add_streams(style.mask->image, style.mask->x, style.mask->y);
  if (takes_coverage_) {
    coverage_slot_ = header_slots + table_count_ + 2 * stream_count_;
    add_streams(ConstImageView(nullptr, 0, 0, 0, formats::a8), 0, 0);
  }
  add_streams(destination, 0, 0);

  const bool ignores_position = (streamed || plan_.variant.kind == SourceKind::solid) && !style.dither;
  if (ignores_position && !subsampled_) {
    if (table_count_ == 0 && !takes_coverage_) quick_streams_ = stream_count_;
    const std::int64_t width = plan_.area.right - plan_.area.left;
    const auto has_no_gap = [width](const Stream& stream) {
      return stream.stride == static_cast<std::uint64_t>(width * stream.size);
    };
    if (std::all_of(streams_.begin(), streams_.begin() + stream_count_, has_no_gap)) gapless_width_ = width;
  }

  if (!streamed && !takes_coverage_ && function_.isa() != Isa::scalar) scaler_ = Scaler::create(plan_, style);
  if (!destination.format.is_yuv()) return;
  edges_ = std::make_unique<Edges>(Edges{{}, destination.width, destination.height});
  Variant edge = plan_.variant;
  for (std::size_t i = 0; i < edges_->functions.size(); ++i) {
    edge.block_columns = 1 + i % 2;
    edge.block_rows = 1 + i / 2;
    edges_->functions[i] = compile(edge, style, plan_.parameters);
  }
}

template <class Void>
void Job::add_streams(const BasicImageView<Void>& image, std::int64_t x, std::int64_t y) {
  const bool in_blocks = plan_.variant.destination.is_yuv();
  for_each_component(image.format, [&](const Component& component) {
    const Rows rows = rows_of(image, component);
    if (component.x_shift != 0) {
      subsampled_ = true;
      x_phase_ = x & 1;
      y_phase_ = y & component.y_shift;
    }
    const auto stride = static_cast<std::uint64_t>(rows.stride);
    // Rounded up, as the phase is added before a position is halved.
    const std::uintptr_t origin = rows.first - component.rows(y) * stride - component.row_bytes(x);
    for (int row = 0; row < stream_count(component, in_blocks); ++row) {
      streams_[stream_count_++] = {static_cast<std::uintptr_t>(origin + row * stride), stride, component.size,
                                   component.x_shift, component.y_shift};
    }
  });
}

void Job::add_tables(const Style& style) {
  const auto add = [this](auto... slots) { ((tables_[table_count_++] = slots), ...); };
  if (const Curves* curves = style.curves) {
    add(curves->red.data(), curves->green.data(), curves->blue.data(), curves->alpha.data());
  }
  if (plan_.gradient) {
    ramp_ = plan_.gradient->ramp();
    for (std::size_t i = 0; i < Gradient::Ramp::table_count; ++i) add(ramp_->table(i));
  }
  if (!plan_.image) return;
  const ConstImageView& image = *plan_.image;
  if (image.format.layout == Layout::palette)
    add(static_cast<const void*>(image.palette.data()), image.palette.size());
  if (plan_.variant.kind == SourceKind::streamed) return;
  for_each_component(image.format, [&](const Component& component) {
    const Rows rows = rows_of(image, component);
    add(rows.lowest(), static_cast<std::size_t>(rows.extent()));
  });
}

Request Job::copy_inputs(const Box& box, std::array<Snapshot, 3>& snapshots) const {
  Request request = *overlapping_;
  const ImageView& destination = request.destination;
  if (auto* placed = std::get_if<Placed>(&request.source)) {
    if (is_endangered(placed->image, destination, false)) copy_part(*placed, box, snapshots[0]);
  } else if (auto* transformed = std::get_if<Transformed>(&request.source)) {
    if (is_endangered(transformed->image, destination, false)) snapshots[0].take(transformed->image);
  }
  Style& style = request.style;
  if (style.mask && is_endangered(*style.mask, destination)) copy_part(*style.mask, box, snapshots[1]);
  if (style.backdrop && is_endangered(*style.backdrop, destination, true)) snapshots[2].take(*style.backdrop);
  return request;
}

void Job::run(const Box& box, const std::uint8_t* coverage) const {
  if (box.empty()) return;

  const bool starts_whole = (((box.left + x_phase_) | (box.top + y_phase_)) & 1) == 0;
  if (overlapping_) {
    detached(box, [&](const Job& job) { job.run(box, coverage); });
  } else if (scaler_ && Scaler::pays_for(box)) {
    run_in_tiles(box);
  } else if (!subsampled_ || (starts_whole && !edges_)) {
    call(function_, box, coverage, 0);
  } else {
    run_in_pieces(box, coverage);
  }
}

// A loop must start on a chroma sample, and one that writes chroma must end on one too.
void Job::run_in_pieces(const Box& box, const std::uint8_t* coverage) const {
  const auto columns = split_into_pairs(box.left, box.right, x_phase_, edges_ != nullptr);
  const auto rows = split_into_pairs(box.top, box.bottom, y_phase_, edges_ != nullptr);
  for (std::size_t j = 0; j < 3; ++j) {
    for (std::size_t i = 0; i < 3; ++i) {
      const Box piece{columns[i], rows[j], columns[i + 1], rows[j + 1]};
      if (!piece.empty()) run_piece(piece, coverage ? coverage + (piece.left - box.left) : nullptr);
    }
  }
}

void Job::run_piece(const Box& piece, const std::uint8_t* coverage) const {
  const bool wide = piece.right - piece.left > 1;
  const bool tall = piece.bottom - piece.top > 1;
  if (!edges_ || (wide && tall)) {
    call(function_, piece, coverage, 0);
    return;
  }
  // The last block of an image with an odd size has fewer pixels.
  const auto share = [](std::int64_t position, std::int64_t size) {
    return (position | 1) < size ? 0.5F : 1.0F;
  };
  call(edges_->functions[wide   ? 1
                         : tall ? 2
                                : 0],
       piece, coverage, share(piece.left, edges_->width) * share(piece.top, edges_->height));
}

// Out of line, so that only this way has a Tile in its frame.
[[gnu::noinline]] void Job::run_in_tiles(const Box& box) const {
  Tile tile;  // NOLINT(*-member-init): what is drawn is filled first
  for (Box rest = box; !rest.empty(); rest.top = scaler_->first_part(rest).bottom) {
    for (Box band = rest; !band.empty(); band.left += Tile::width) {
      const Box part = scaler_->first_part(band);
      const Box source = scaler_->source_of(part);
      fill_tile(source, tile);
      const std::array<Slot, tile_slots> filled{static_cast<void*>(tile.halves[0].data()),
                                                static_cast<void*>(tile.halves[1].data()),
                                                static_cast<std::int32_t>(source.top)};
      call(scaler_->down, part, nullptr, 0, filled);
    }
  }
}

void Job::fill_tile(const Box& source, Tile& tile) const {
  std::array<Slot, header_slots + max_table_slots + 2 * 6 + 2> slots;
  Slot* next = write_header_and_tables(slots.data(), source, 0);
  const auto run_pass = [&](const DynamicFunction& pass, auto& arrays, std::ptrdiff_t stride,
                            std::int64_t rows) {
    for (auto& array : arrays) {
      *next++ = static_cast<void*>(array.data());
      *next++ = stride;
    }
    extent_of(source.right - source.left, rows, false).write_to(next);
    pass.pointer()(slots.data(), pass.context());
  };
  // The second takes the arguments of the first, and more.
  run_pass(scaler_->taps, tile.taps, 0, 1);
  run_pass(scaler_->across, tile.halves, Tile::width * sizeof(std::uint32_t), source.bottom - source.top);
}

Slot* Job::write_header_and_tables(Slot* next, const Box& box, float share) const {
  *next++ = static_cast<const void*>(&plan_.parameters);
  *next++ = static_cast<std::int32_t>(box.left);
  *next++ = static_cast<std::int32_t>(box.top);
  *next++ = share;
  return std::copy_n(tables_.begin(), table_count_, next);
}

void Job::call(const DynamicFunction& function, const Box& box, const std::uint8_t* coverage, float share,
               std::span<const Slot> tile) const {
  std::array<Slot, header_slots + max_table_slots + tile_slots + 2 * max_streams + 2> slots;
  Slot* next = std::ranges::copy(tile, write_header_and_tables(slots.data(), box, share)).out;
  const int block_shift = edges_ ? 1 : 0;
  for (const Stream& stream : std::span(streams_).first(stream_count_)) {
    *next++ = stream.at(stream.x_shift != 0 ? (box.left + x_phase_) >> 1 : box.left,
                        stream.y_shift != 0 ? (box.top + y_phase_) >> 1 : box.top);
    *next++ = static_cast<std::ptrdiff_t>(stream.y_shift != 0 ? stream.stride : stream.stride << block_shift);
  }
  if (coverage != nullptr) slots[coverage_slot_] = coverage;
  const std::int64_t width = (box.right - box.left + block_shift) >> block_shift;
  extent_of(width, (box.bottom - box.top + block_shift) >> block_shift, width == gapless_width_)
      .write_to(next);
  function.pointer()(slots.data(), function.context());
}

}  // namespace loopsmith::pixel::detail
