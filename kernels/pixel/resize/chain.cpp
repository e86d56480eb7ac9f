#include "kernels/pixel/resize/chain.hpp"

#include <algorithm>
#include <cassert>
#include <limits>
#include <new>
#include <utility>

namespace loopsmith::pixel::detail {
namespace {

constexpr std::int64_t cache_line = 64;

/// A filter that is taller than a ring has rows produced again, so that memory never grows with the image.
constexpr std::int64_t most_ring_groups = 32;

std::int64_t rounded_up(std::int64_t value, std::int64_t unit) { return (value + unit - 1) / unit * unit; }

/// Adds `more`, widened to whole units but not beyond `size`.
void include(Span& span, Span more, std::int64_t unit, std::int64_t size) {
  if (more.empty()) return;
  more = {more.begin / unit * unit, std::min(rounded_up(more.end, unit), size)};
  span = span.empty() ? more : Span{std::min(span.begin, more.begin), std::max(span.end, more.end)};
}

Span rows_in(const Component& shape, Span rows) {
  return {rows.begin >> shape.y_shift, shape.rows(rows.end)};
}

void free_scratch(std::byte* scratch) { ::operator delete(scratch, std::align_val_t{cache_line}); }

}  // namespace

Chain::~Chain() {
  for (const std::atomic<std::byte*>& spare : spare_scratch_) {
    if (std::byte* scratch = spare.load(std::memory_order_acquire)) free_scratch(scratch);
  }
}

BufferId Chain::add_source(const Component& component) {
  buffers_.push_back({.home = Buffer::Home::source, .shape = component});
  return buffers_.size() - 1;
}

const Pass& Chain::add(std::unique_ptr<Pass> pass, std::span<const Component> shapes) {
  assert(passes_.size() < most_passes);
  pass->index = passes_.size();
  for (const Component& shape : shapes) {
    pass->outputs.push_back(buffers_.size());
    buffers_.push_back({.shape = shape, .producer = passes_.size()});
  }
  return *passes_.emplace_back(std::move(pass));
}

void Chain::finish(const ImageShape& shape, std::span<const BufferId> results, bool in_destination) {
  destination_ = shape;
  if (results.empty()) return;
  const Format& format = shape.format;
  const bool as_blocks = in_destination && interleaves_chroma(format);
  const Components components = as_blocks ? Components(block_of(format)) : Components(format);
  results_.assign(results.begin(), results.end());
  result_shapes_.assign(components.begin(), components.end());
  for (std::size_t i = 0; in_destination && i < results.size(); ++i) {
    buffers_[results[i]].home = Buffer::Home::destination;
    buffers_[results[i]].shape.plane = components[i].plane;
  }
  step_rows_ = in_destination ? group_rows * granule_of(destination_.format).rows : group_rows;
  size_rings();
  return_scratch(borrow_scratch());
}

void Chain::size_rings() {
  // The rows that one step needs all at once. Where in its groups they start varies from step to step.
  const std::int64_t steps = (destination_.height + step_rows_ - 1) / step_rows_;
  std::array<std::int64_t, most_passes> tallest{};
  for (const std::int64_t step : {std::int64_t{0}, steps / 2, std::min(steps / 2 + 1, steps - 1)}) {
    const Demand demand =
        demand_for(Box::at(0, step * step_rows_, 1, step_rows_) & Box::at(0, 0, 1, destination_.height));
    for (std::size_t i = 0; i < passes_.size(); ++i) tallest[i] = std::max(tallest[i], demand.rows[i].size());
  }
  // A pass with one consumer needs to keep only what that reads for a single row.
  std::array<int, most_passes> consumers{};
  std::array<std::int64_t, most_passes> window{};
  for (const std::unique_ptr<Pass>& pass : passes_) {
    std::array<bool, most_passes> reads{};
    for (std::size_t i = 0; i < pass->inputs.size(); ++i) {
      const Buffer& input = buffers_[pass->inputs[i]];
      if (input.home == Buffer::Home::source) continue;
      consumers[input.producer] += std::exchange(reads[input.producer], true) ? 0 : 1;
      window[input.producer] = pass->rows_read(i, {0, 1}).size();
    }
  }

  std::int64_t bytes = 0;
  for (std::size_t i = 0; i < passes_.size(); ++i) {
    Pass& pass = *passes_[i];
    const std::int64_t rows =
        consumers[i] > 1 ? tallest[i] + 2 * group_rows : std::max<std::int64_t>(window[i], 1);
    std::int64_t groups = std::min(rounded_up(rows - 1, group_rows) / group_rows + 1, most_ring_groups);
    // A consumer may read a whole group of subsampled rows.
    if (pass.granule.rows > 1) groups = rounded_up(groups, 2);
    ring_groups_[i] = groups;
    for (const BufferId id : pass.outputs) {
      Buffer& buffer = buffers_[id];
      if (buffer.home != Buffer::Home::ring) continue;
      // There is room to finish the last block of a packed format. An odd number of cache lines spreads the
      // rows over all sets of the cache.
      buffer.stride =
          (rounded_up(buffer.shape.row_bytes(pass.width + 8), cache_line) / cache_line | 1) * cache_line;
      buffer.rows = static_cast<std::uint32_t>(groups * group_rows >> buffer.shape.y_shift);
      buffer.offset = static_cast<std::size_t>(bytes);
      bytes += buffer.stride * buffer.rows;
    }
    pass.workspace_offset = static_cast<std::size_t>(bytes);
    bytes += rounded_up(static_cast<std::int64_t>(pass.workspace_bytes), cache_line);
  }
  if (bytes > std::numeric_limits<std::ptrdiff_t>::max()) throw std::bad_alloc();
  scratch_bytes_ = static_cast<std::size_t>(bytes);
  // Planes that have no pass in common are written one after another, which keeps fewer weights in use.
  if (std::ranges::max(consumers) <= 1) step_rows_ = rounded_up(destination_.height, step_rows_);
}

Chain::Demand Chain::demand_for(const Box& box) const {
  Demand demand;
  const auto ask = [&](BufferId id, Span elements, Span rows) {
    const auto& [home, shape, producer, offset, stride, ring_rows] = buffers_[id];
    rows = {rows.begin << shape.y_shift, rows.end << shape.y_shift};
    if (home == Buffer::Home::source) {
      include(demand.source_rows, rows, 1, source_.height);
      return;
    }
    const Pass& pass = *passes_[producer];
    include(demand.columns[producer], {elements.begin * shape.columns, elements.end * shape.columns},
            pass.granule.columns, pass.width);
    include(demand.rows[producer], rows, pass.granule.rows, pass.height);
  };
  for (std::size_t i = 0; i < results_.size(); ++i) {
    const Component& shape = result_shapes_[i];
    ask(results_[i], {box.left / shape.columns, shape.elements(box.right)},
        rows_in(shape, {box.top, box.bottom}));
  }
  for (std::size_t i = passes_.size(); i-- > 0;) {
    const Pass& pass = *passes_[i];
    for (std::size_t input = 0; input < pass.inputs.size() && !demand.rows[i].empty(); ++input)
      ask(pass.inputs[input], pass.columns_read(input, demand.columns[i]),
          pass.rows_read(input, demand.rows[i]));
  }
  return demand;
}

std::vector<DynamicFunction> Chain::functions() const {
  std::vector<DynamicFunction> all;
  for (const std::unique_ptr<Pass>& pass : passes_)
    all.insert(all.end(), pass->functions.begin(), pass->functions.end());
  return all;
}

Span Chain::source_rows_for(Span rows) const { return demand_for({0, rows.begin, 1, rows.end}).source_rows; }

std::byte* Chain::borrow_scratch() const {
  for (std::atomic<std::byte*>& spare : spare_scratch_) {
    if (spare.load(std::memory_order_relaxed) == nullptr) continue;
    if (std::byte* scratch = spare.exchange(nullptr, std::memory_order_acquire)) return scratch;
  }
  return static_cast<std::byte*>(::operator new(scratch_bytes_, std::align_val_t{cache_line}));
}

void Chain::return_scratch(std::byte* scratch) const {
  for (std::atomic<std::byte*>& spare : spare_scratch_) {
    std::byte* vacant = nullptr;
    if (spare.compare_exchange_strong(vacant, scratch, std::memory_order_release, std::memory_order_relaxed))
      return;
  }
  free_scratch(scratch);
}

void Chain::run(const ImageView& destination, const ConstImageView& source, Span rows) const {
  Run run(*this, &destination, source, {0, rows.begin, destination_.width, rows.end});
  for (std::int64_t top = rows.begin / step_rows_ * step_rows_; top < rows.end; top += step_rows_) {
    for (std::size_t i = 0; i < results_.size(); ++i) {
      // A pass writes all of its outputs together.
      if (results_[i] == passes_[buffers_[results_[i]].producer]->outputs[0])
        run.write(results_[i], rows_in(result_shapes_[i], rows & Span{top, top + step_rows_}));
    }
  }
}

Run::Run(const Chain& chain, const ImageView* destination, const ConstImageView& source, const Box& box)
    : chain_(&chain),
      destination_(destination),
      source_(&source),
      demand_(chain.demand_for(box)),
      scratch_(chain.borrow_scratch()) {
  notes_.fill(-1);
  for (std::size_t i = 0; i < 4; ++i) {
    planes_[i] = {const_cast<void*>(source.plane(i).data), source.plane(i).stride};
    if (destination != nullptr) planes_[4 + i] = destination->plane(i);
  }
}

void Run::produce_group(std::size_t pass, std::int64_t group) {
  const Span rows = demand_.rows[pass] & Span{group * group_rows, (group + 1) * group_rows};
  chain_->passes_[pass]->produce(*this, demand_.columns[pass], rows);
}

void Run::need(BufferId id, Span rows) {
  const Buffer& buffer = chain_->buffers_[id];
  if (buffer.home == Buffer::Home::source) return;
  const std::size_t pass = buffer.producer;
  const std::int64_t first = (rows.begin << buffer.shape.y_shift) / group_rows;
  const std::int64_t last = ((rows.end - 1) << buffer.shape.y_shift) / group_rows;
  Span& held = held_[pass];
  if (first > held.end || last + 1 < held.begin || held.empty()) held = {first, first};
  const std::int64_t capacity = chain_->ring_groups_[pass];
  // Rows are asked for from the bottom up when an image is flipped.
  while (first < held.begin) {
    produce_group(pass, --held.begin);
    held.end = std::min(held.end, held.begin + capacity);
  }
  while (last >= held.end) {
    produce_group(pass, held.end++);
    held.begin = std::max(held.begin, held.end - capacity);
  }
}

void Run::write(BufferId id, Span rows) {
  const std::size_t index = chain_->buffers_[id].producer;
  const Pass& pass = *chain_->passes_[index];
  const bool direct = std::ranges::all_of(
      pass.inputs, [this](BufferId input) { return chain_->buffers_[input].home == Buffer::Home::source; });
  for (std::int64_t top = rows.begin; top < rows.end;) {
    const std::int64_t bottom = direct ? rows.end : std::min((top / group_rows + 1) * group_rows, rows.end);
    pass.produce(*this, demand_.columns[index], {std::exchange(top, bottom), bottom});
  }
}

}  // namespace loopsmith::pixel::detail
