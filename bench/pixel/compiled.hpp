#pragma once

#include <cstddef>
#include <cstdint>

namespace bench {

/// The loops that each C++ compiler builds for each tier.
struct PixelLoops {
  void (*src_over)(std::uint32_t* destination, const std::uint32_t* source, std::size_t count);
};

}  // namespace bench
