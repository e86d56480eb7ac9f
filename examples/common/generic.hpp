// SrcOver as it is written without specialization: formats and opacity are looked at for every pixel.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "common/image.hpp"

namespace example {

/// For images of equal size with four 8-bit channels, in any order, straight or premultiplied.
[[gnu::noinline]] inline void generic_src_over(const px::ImageView& destination,
                                               const px::ConstImageView& source, float opacity) {
  const auto places = [](const px::Format& f) {
    return std::array{f.red.offset / 8, f.green.offset / 8, f.blue.offset / 8, f.alpha.offset / 8};
  };
  const auto times = [](unsigned a, unsigned b) { return (a * b + 127) / 255; };
  const std::array from = places(source.format);
  const std::array to = places(destination.format);
  const bool straight_source = source.format.alpha_mode == px::Alpha::straight;
  const bool straight_destination = destination.format.alpha_mode == px::Alpha::straight;
  const auto fade = static_cast<unsigned>(std::lround(opacity * 255));

  for (std::int64_t y = 0; y < destination.height; ++y) {
    const std::uint8_t* in = static_cast<const std::uint8_t*>(source.data) + y * source.stride;
    std::uint8_t* out = static_cast<std::uint8_t*>(destination.data) + y * destination.stride;
    for (std::int64_t x = 0; x < destination.width; ++x, in += 4, out += 4) {
      const unsigned sa = fade == 255 ? in[from[3]] : times(in[from[3]], fade);
      const unsigned da = out[to[3]];
      const unsigned alpha = sa + times(da, 255 - sa);
      for (int c = 0; c < 3; ++c) {
        const unsigned s = straight_source ? times(in[from[c]], sa)
                           : fade == 255   ? in[from[c]]
                                           : times(in[from[c]], fade);
        const unsigned d = straight_destination ? times(out[to[c]], da) : out[to[c]];
        unsigned sum = s + times(d, 255 - sa);
        if (straight_destination && alpha != 0) sum = (sum * 255 + alpha / 2) / alpha;
        out[to[c]] = static_cast<std::uint8_t>(std::min(sum, 255U));
      }
      out[to[3]] = static_cast<std::uint8_t>(alpha);
    }
  }
}

}  // namespace example
