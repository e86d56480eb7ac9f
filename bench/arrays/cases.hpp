// The work of the array benchmarks, as every contender sees it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace bench::arrays {

/// The code generators bake these in. The C++ loops learn them at run time.
struct Parameters {
  float a = 0.8F;
  float b = -1.3F;
  float low = -1;
  float high = 1;
  std::size_t degree = 8;
  std::array<float, 9> coefficients{0.9F, -0.8F, 0.7F, -0.6F, 0.55F, -0.4F, 0.3F, -0.2F, 0.1F};
  std::int16_t gain_x = 23170;  // In Q15.
  std::int16_t gain_y = 19661;
  std::uint32_t divisor = 1'000'003;
};

template <class Out, class In>
using Loop = void (*)(const Parameters&, Out* out, const In* x, const In* y, std::size_t count);

struct Loops {
  Loop<float, float> clamped_sum;
  Loop<float, float> polynomial;
  Loop<std::uint64_t, std::uint8_t> absolute_differences;
  Loop<float, float> sigmoid;
  Loop<std::int16_t, std::int16_t> mix;
  Loop<std::uint32_t, std::uint32_t> divide;
  Loop<std::uint8_t, std::uint8_t> src_over = nullptr;  ///< Four bytes for each element; x over y.
};

/// As one would first write them, built with the project's ordinary flags.
extern const Loops generic;
/// The best forms, built without vectorization.
extern const Loops unvectorized;

}  // namespace bench::arrays
