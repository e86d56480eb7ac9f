// What happens to a colour on its way from the source to the blend.
#pragma once

#include <array>
#include <optional>

#include "kernels/pixel/domain.hpp"
#include "kernels/pixel/streams.hpp"

namespace loopsmith::pixel::detail {

/// The matrix, the curves, the cube, the caller's stage, the colour of the tint, and the change to the
/// destination's colour space. Declares their tables.
class Stages {
 public:
  Stages(Builder& builder, const Domain& domain, const Variant& variant, const Values& values,
         const Stage& stage);

  /// What Variant::curve and overshoots ask for. It comes before the rest.
  [[nodiscard]] Pixel after_filter(const Pixel& pixel) const;
  [[nodiscard]] Pixel operator()(Pixel pixel) const;

 private:
  [[nodiscard]] Pixel matrix_on_reals(const Pixel& pixel) const;
  [[nodiscard]] Pixel matrix_on_bytes(const Pixel& pixel) const;
  [[nodiscard]] Pixel curves(const Pixel& pixel) const;
  [[nodiscard]] Expr through_cube(Expr colour) const;
  [[nodiscard]] Pixel within_range(const Pixel& pixel) const;
  [[nodiscard]] Pixel tinted(const Pixel& pixel) const;

  const Domain* domain_;
  const Variant* variant_;
  const Values* values_;
  const Stage* stage_;
  std::array<std::optional<Table<std::uint8_t, 256>>, 4> curves_;
  std::optional<Table<float>> cube_;
  std::optional<Table<float>> stage_table_;
};

/// Removes or restores the curve of the source, as Variant::curve says.
[[nodiscard]] Pixel with_curve_changed(const Domain& domain, const Variant& variant, const Pixel& pixel);

/// The curve of the destination, or else that of sRGB, undone and applied. Both need reals.
[[nodiscard]] Pixel to_linear_light(const Domain& domain, const Variant& variant, const Pixel& pixel);
[[nodiscard]] Pixel from_linear_light(const Domain& domain, const Variant& variant, const Pixel& pixel);

}  // namespace loopsmith::pixel::detail
