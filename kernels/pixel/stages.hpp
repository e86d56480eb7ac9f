// What happens to a colour on its way from the source to the blend.
#pragma once

#include <array>
#include <optional>

#include "kernels/pixel/domain.hpp"
#include "kernels/pixel/streams.hpp"

namespace loopsmith::pixel::detail {

/// The matrix, the curves, the caller's stage and the colour of the tint. Declares the curves.
class Stages {
 public:
  Stages(Builder& builder, const Domain& domain, const Variant& variant, const Values& values,
         const Stage& stage);

  [[nodiscard]] Pixel operator()(Pixel pixel) const;

 private:
  [[nodiscard]] Pixel matrix_on_reals(const Pixel& pixel) const;
  [[nodiscard]] Pixel matrix_on_bytes(const Pixel& pixel) const;
  [[nodiscard]] Pixel curves(const Pixel& pixel) const;
  [[nodiscard]] Pixel tinted(const Pixel& pixel) const;

  const Domain* domain_;
  const Variant* variant_;
  const Values* values_;
  const Stage* stage_;
  std::array<std::optional<Table<std::uint8_t, 256>>, 4> curves_;
};

/// The sRGB curve of IEC 61966-2-1, undone and applied. Both need reals.
[[nodiscard]] Pixel to_linear_light(const Domain& domain, const Variant& variant, const Pixel& pixel);
[[nodiscard]] Pixel from_linear_light(const Domain& domain, const Variant& variant, const Pixel& pixel);

}  // namespace loopsmith::pixel::detail
