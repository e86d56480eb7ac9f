// Transfer curves, primaries and tone mapping in double precision, as the standards write them.
#pragma once

#include <array>

#include <loopsmith/pixel/style.hpp>

namespace loopsmith::test {

using Rgb = std::array<double, 3>;

/// Light is in units of 203 cd/m^2.
[[nodiscard]] Rgb reference_light(pixel::Transfer transfer, const Rgb& signal);
[[nodiscard]] Rgb reference_signal(pixel::Transfer transfer, const Rgb& light);

/// For primaries whose white is D65.
[[nodiscard]] Rgb reference_colour(const Rgb& signal, pixel::ColorSpace from, pixel::ColorSpace to,
                                   pixel::ToneMapping mapping);

}  // namespace loopsmith::test
