// What compositing should give, in double precision and in the words of the specifications. It shares nothing
// with the library but the public descriptions of formats and styles.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include <loopsmith/pixel/style.hpp>

namespace loopsmith::test {

namespace px = pixel;

/// Red, green, blue and alpha; premultiplied unless said otherwise.
using Real = std::array<double, 4>;

[[nodiscard]] Real premultiply(Real straight);
[[nodiscard]] Real unpremultiply(Real color);
[[nodiscard]] Real real_of(px::Color color);
[[nodiscard]] Real lerp(const Real& from, const Real& to, double weight);

/// Y, U and V as stored.
[[nodiscard]] std::array<double, 3> yuv_at(const px::ConstImageView& image, int x, int y);
[[nodiscard]] std::array<double, 3> rgb_to_yuv(const px::Format& format, const Real& color);
[[nodiscard]] Real yuv_to_rgb(const px::Format& format, const std::array<double, 3>& yuv);

/// The numbers in the four fields of a packed pixel.
[[nodiscard]] Real fields_at(const px::ConstImageView& image, int x, int y);
/// The numbers that those fields should have for a colour, unrounded.
[[nodiscard]] Real fields_for(const px::Format& format, const Real& color);
/// YUV is `clamped` to what RGB can show, unless it goes to YUV or floats.
[[nodiscard]] Real color_at(const px::ConstImageView& image, int x, int y, bool clamped = true);

/// Colours are not clamped on their way to floats.
[[nodiscard]] Real blend(px::Blend mode, const Real& source, const Real& backdrop, bool clamps = true);

[[nodiscard]] Real sample(const px::Transformed& source, int x, int y);
[[nodiscard]] Real gradient_color(const std::vector<px::Stop>& stops, px::Edge edge, double t);

/// The result at (x, y) for everything in a Style but dither, functions and the area that is drawn.
[[nodiscard]] Real compose(Real source, Real backdrop, const px::Style& style, int x, int y,
                           bool clamps = true);

}  // namespace loopsmith::test
