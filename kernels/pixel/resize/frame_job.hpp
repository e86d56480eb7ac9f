// A resize or a blur that has been planned for two shapes.
#pragma once

#include <optional>

#include "kernels/pixel/resize/opacity.hpp"
#include "kernels/pixel/resize/request.hpp"

namespace loopsmith::pixel::detail {

class FrameJob {
 public:
  /// The request has been checked.
  explicit FrameJob(const ChainRequest& request);

  [[nodiscard]] const ImageShape& destination() const { return chain_.destination(); }
  [[nodiscard]] const ImageShape& source() const { return chain_.source(); }
  [[nodiscard]] std::vector<DynamicFunction> functions() const;
  [[nodiscard]] std::size_t scratch_bytes() const;

  /// The rows of the source that are read to write these.
  [[nodiscard]] Span source_rows_for(Span rows) const;

  void run(const ImageView& destination, const ConstImageView& source, Span rows) const;
  /// Writes the destination in bands, or without `for_each` all at once.
  void run_bands(const ImageView& destination, const ConstImageView& source,
                 const Pipeline::ForEach& for_each) const;

 private:
  /// Bands of the destination whose source is opaque take a quicker chain. The bands are always the same
  /// ones, so that how a frame is split up changes no pixel.
  struct Shortcut {
    OpacityTest test;
    std::unique_ptr<Chain> chain;
  };

  Chain chain_;
  std::optional<Shortcut> if_opaque_;
  std::int64_t band_rows_ = 1;
};

}  // namespace loopsmith::pixel::detail
