#include "kernels/pixel/job.hpp"

#include <algorithm>

#include <loopsmith/pixel/resize.hpp>

namespace loopsmith::pixel::detail {
namespace {

/// Whether writing `destination` can change pixels of `input` that are still to be read. `in_step` says that
/// each pixel is read only for the destination's pixel at the same position.
bool is_endangered(const ConstImageView& input, const ImageView& destination, bool in_step) {
  const bool same_places = input.data == destination.data && input.stride == destination.stride &&
                           input.format.bytes == destination.format.bytes;
  if (in_step && same_places && std::max(input.format.layout, destination.format.layout) < Layout::planar)
    return false;
  return may_overlap(input, destination);
}

bool is_endangered(const Placed& input, const ImageView& destination) {
  return is_endangered(input.image, destination, input.x == 0 && input.y == 0);
}

/// The box with `margin` around it, widened to where the image can be cut, and clipped to the image.
template <class Void>
Box cuttable(const Box& box, std::int64_t margin, const BasicImageView<Void>& image) {
  const auto [columns, rows] = granule_of(image.format);
  const auto down = [&](std::int64_t at, std::int64_t unit) {
    return std::max<std::int64_t>(at - margin, 0) / unit * unit;
  };
  const auto up = [&](std::int64_t at, std::int64_t unit) { return (at + margin + unit - 1) / unit * unit; };
  return Box{down(box.left, columns), down(box.top, rows), up(box.right, columns), up(box.bottom, rows)} &
         Box::at(0, 0, image.width, image.height);
}

/// Replaces the image by a copy of the part that `box` shows, and of the chroma that is interpolated into it.
void copy_part(Placed& placed, const Box& box, Snapshot& snapshot) {
  const Box shown{box.left - placed.x, box.top - placed.y, box.right - placed.x, box.bottom - placed.y};
  const Box part = cuttable(shown, placed.image.format.is_subsampled() ? 8 : 0, placed.image);
  placed.image = placed.image.crop(part.rect());
  placed.x += static_cast<int>(part.left);
  placed.y += static_cast<int>(part.top);
  snapshot.take(placed.image);
}

/// Converts without moving chroma, so that going there and back loses nothing.
void copy_samples(ImageView to, ConstImageView from, const Style& style) {
  to.format.siting = from.format.siting = Siting::unstated;
  resize(to, from, {.options = style.options, .specializer = style.specializer});
}

/// The image of the given size in which `part` has its top left pixel at (x, y). Only that part exists.
ImageView extended(const ImageView& part, std::int64_t x, std::int64_t y, std::int64_t width,
                   std::int64_t height) {
  std::array<Plane<void>, 4> planes;
  for (const Component& component : Components(part.format)) {
    const Rows rows = rows_of(part, component);
    const std::uintptr_t first = rows.first - component.rows(y) * rows.stride - component.row_bytes(x);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie outside any object
    planes[component.plane] = {reinterpret_cast<void*>(first), static_cast<std::ptrdiff_t>(rows.stride)};
  }
  return {planes, width, height, part.format};
}

std::unique_ptr<const Feed> feed_for(Plan& plan, const Style& style) {
  if (plan.method == Method::in_loop) return nullptr;
  return plan.method == Method::warped ? warp_feed(plan, style) : separable_feed(plan, style);
}

}  // namespace

Job::Job(const ImageView& destination, const Source& source, const Style& style, bool is_detached)
    : plan_(destination, source, style, is_detached),
      feed_(feed_for(plan_, style)),
      loop_(plan_.variant, style, plan_.parameters, destination.width, destination.height, true),
      binding_(plan_.parameters, plan_.variant.destination),
      takes_coverage_(style.coverage_per_span) {
  if (plan_.area.empty()) return;
  const bool placed = plan_.is_placed;
  const bool streamed = plan_.variant.kind == SourceKind::streamed && !feed_;
  const bool in_step = streamed && plan_.image_x == 0 && plan_.image_y == 0;
  if (!is_detached &&
      (plan_.needs_copies || (plan_.image && is_endangered(*plan_.image, destination, in_step)) ||
       (style.mask && is_endangered(*style.mask, destination)) ||
       (style.backdrop && is_endangered(*style.backdrop, destination, true)))) {
    const auto place = [&] {
      return Placed{*plan_.image, static_cast<int>(plan_.image_x), static_cast<int>(plan_.image_y)};
    };
    indirect_ = std::make_unique<Request>(Request{destination, placed ? place() : source, style});
    return;
  }

  add_tables(style);
  if (streamed) binding_.add_streams(*plan_.image, plan_.image_x, plan_.image_y);
  // Each piece of a feed brings its own rows.
  if (feed_)
    binding_.add_streams(ConstImageView(std::array<Plane<const void>, 4>{}, 0, 0, plan_.variant.source), 0,
                         0);
  if (style.backdrop) binding_.add_streams(*style.backdrop, 0, 0);
  if (style.mask) binding_.add_streams(style.mask->image, style.mask->x, style.mask->y);
  if (takes_coverage_) {
    binding_.coverage_slot = header_slots + binding_.table_count + 2 * binding_.stream_count;
    binding_.add_streams(Component{.size = 1}, 0, 0, 0, 0);
  }
  binding_.add_streams(destination, 0, 0);

  const bool ignores_position = (streamed || plan_.variant.kind == SourceKind::solid) && !style.dither;
  if (!ignores_position || binding_.coarsest != Subsampling{}) return;
  if (binding_.table_count == 0 && !takes_coverage_ && binding_.stream_count <= 3)
    quick_streams_ = binding_.stream_count;
  const std::int64_t width = plan_.area.right - plan_.area.left;
  const auto has_no_gap = [width](const Stream& stream) {
    return stream.stride == static_cast<std::uint64_t>(width * stream.size);
  };
  if (std::ranges::all_of(std::span(binding_.streams).first(binding_.stream_count), has_no_gap))
    binding_.gapless_width = width;
}

void Job::add_tables(const Style& style) {
  if (const Curves* curves = style.curves)
    binding_.add_tables(curves->red.data(), curves->green.data(), curves->blue.data(), curves->alpha.data());
  if (style.cube) binding_.add_tables(style.cube->entries.data(), style.cube->entries.size());
  if (plan_.variant.has_stage_table)
    binding_.add_tables(style.stage.table->data(), style.stage.table->size());
  if (plan_.gradient) {
    ramp_ = plan_.gradient->ramp();
    for (std::size_t i = 0; i < Gradient::Ramp::table_count; ++i) binding_.add_tables(ramp_->table(i));
  }
  if (!plan_.image || feed_) return;
  binding_.add_palette(*plan_.image);
  if (plan_.variant.kind != SourceKind::streamed) binding_.add_planes(*plan_.image);
}

void Job::with_copies(const Box& box, const std::function<void(const Job&)>& action) const {
  auto [destination, source, style] = *indirect_;
  std::array<Snapshot, 4> snapshots;
  if (auto* placed = std::get_if<Placed>(&source)) {
    if (is_endangered(placed->image, destination, false)) copy_part(*placed, box, snapshots[0]);
  } else if (auto* transformed = std::get_if<Transformed>(&source)) {
    ConstImageView& image = transformed->image;
    if (is_in_blocks(image.format)) {
      const ImageView planes = snapshots[0].allocate(image.width, image.height, planar_like(image.format));
      copy_samples(planes, image, style);
      image = planes;
    } else if (is_endangered(image, destination, false)) {
      snapshots[0].take(image);
    }
  }
  if (style.mask && is_endangered(*style.mask, destination)) copy_part(*style.mask, box, snapshots[1]);
  if (style.backdrop && is_endangered(*style.backdrop, destination, true)) snapshots[2].take(*style.backdrop);

  const auto draw_on = [&](const ImageView& canvas) {
    std::optional<Job> job;
    in_default_float_environment([&] { job.emplace(canvas, source, style, true); });
    action(*job);
  };
  if (is_writable(destination.format)) return draw_on(destination);
  const Box part = cuttable(box, 0, destination);
  const ImageView stored = destination.crop(part.rect());
  const ImageView canvas = snapshots[3].allocate(stored.width, stored.height, stand_in_for(stored.format));
  copy_samples(canvas, stored, style);
  draw_on(extended(canvas, part.left, part.top, part.right, part.bottom));
  copy_samples(stored, canvas, style);
}

void Job::run(const Box& box, const std::uint8_t* coverage) const {
  if (box.empty()) return;
  if (indirect_) return with_copies(box, [&](const Job& job) { job.run(box, coverage); });
  feed_ ? run_fed(box, coverage) : loop_.run(binding_, box, coverage);
}

void Job::run_fed(const Box& box, const std::uint8_t* coverage) const {
  Binding binding = binding_;
  const Components components(plan_.variant.source);
  const auto draw = [&](const Feed::Piece& piece) {
    binding.stream_count = 0;
    for (std::size_t i = 0; i < components.size(); ++i) {
      const auto [data, stride] = piece.components[i];
      binding.add_streams(components[i], reinterpret_cast<std::uintptr_t>(data), stride, piece.x, piece.y);
    }
    binding.stream_count = binding_.stream_count;
    loop_.run(binding, piece.box, coverage ? coverage + (piece.box.left - box.left) : nullptr);
  };
  feed_->run(box, std::cref(draw));
}

}  // namespace loopsmith::pixel::detail
