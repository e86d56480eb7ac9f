#include "kernels/pixel/resize/frame_job.hpp"

#include <algorithm>

#include "kernels/pixel/resize/planner.hpp"

namespace loopsmith::pixel::detail {

FrameJob::FrameJob(const ChainRequest& request) : chain_(request.source) {
  const auto& [to, from, resizing, blur, is_opaque] = request;
  if (is_empty(to)) {
    chain_.finish(to, {}, true);
    return;
  }
  add_passes(chain_, request);

  // Each band filters again the source rows that it shares with its neighbours, so it is several times as
  // tall as those, and has work enough to be worth handing to a thread. It starts on a group in every plane.
  const std::int64_t shared =
      chain_.source_rows_for({to.height / 2, to.height / 2 + 1}).size() * to.height / from.height;
  const std::int64_t work = std::max(from.width * from.height / to.height, to.width);
  constexpr std::int64_t unit = 4 * group_rows;
  band_rows_ = (std::max((1 << 17) / work, 12 * shared) / unit + 1) * unit;

  const bool filters = blur || (resizing.filter != Filter::nearest && is_scaled(request));
  if (!filters || from.format.alpha_mode != Alpha::straight || !OpacityTest::takes(from.format) ||
      to.format.layout == Layout::palette || from.format.is_subsampled() || to.format.is_subsampled()) {
    return;
  }
  // Where alpha is 1, straight colour is premultiplied too.
  ChainRequest opaque = request;
  opaque.is_opaque = true;
  opaque.source.format.alpha_mode = Alpha::premultiplied;
  if (to.format.alpha.bits != 0) opaque.destination.format.alpha_mode = Alpha::premultiplied;
  auto chain = std::make_unique<Chain>(opaque.source);
  add_passes(*chain, opaque);
  if_opaque_ = {OpacityTest({chain.get(), resizing.options, resizing.specializer, true}, from.format),
                std::move(chain)};
}

std::vector<DynamicFunction> FrameJob::functions() const {
  std::vector<DynamicFunction> all = chain_.functions();
  if (if_opaque_) std::ranges::move(if_opaque_->chain->functions(), std::back_inserter(all));
  return all;
}

std::size_t FrameJob::scratch_bytes() const {
  return chain_.scratch_bytes() + (if_opaque_ ? if_opaque_->chain->scratch_bytes() : 0);
}

Span FrameJob::source_rows_for(Span rows) const {
  if (!if_opaque_) return chain_.source_rows_for(rows);
  const Span bands{rows.begin / band_rows_ * band_rows_,
                   (rows.end + band_rows_ - 1) / band_rows_ * band_rows_};
  return chain_.source_rows_for(bands & Span{0, destination().height});
}

void FrameJob::run(const ImageView& destination, const ConstImageView& source, Span rows) const {
  if (!if_opaque_) return chain_.run(destination, source, rows);
  for (std::int64_t top = rows.begin / band_rows_ * band_rows_; top < rows.end; top += band_rows_) {
    const Span part = rows & Span{top, top + band_rows_};
    const bool opaque = if_opaque_->test.is_opaque(source, source_rows_for(part));
    (opaque ? *if_opaque_->chain : chain_).run(destination, source, part);
  }
}

void FrameJob::run_bands(const ImageView& destination, const ConstImageView& source,
                         const Pipeline::ForEach& for_each) const {
  const Span all{0, destination.height};
  if (!for_each) return run(destination, source, all);
  const auto band = [&](std::size_t i) {
    const std::int64_t top = static_cast<std::int64_t>(i) * band_rows_;
    run(destination, source, all & Span{top, top + band_rows_});
  };
  for_each(static_cast<std::size_t>((all.end + band_rows_ - 1) / band_rows_), std::cref(band));
}

}  // namespace loopsmith::pixel::detail
