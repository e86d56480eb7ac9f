// Exact premultiplied SrcOver in the form that compilers vectorize best: two channels to a 32-bit word. It
// takes the pixels to be valid, and so does not saturate.
#include "bench/pixel/compiled.hpp"

#include "bench/harness/builds.hpp"

namespace {

void src_over(std::uint32_t* __restrict destination, const std::uint32_t* __restrict source,
              std::size_t count) {
  constexpr std::uint32_t even = 0x00FF'00FF;
  constexpr std::uint32_t half = 0x0080'0080;
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint32_t rest = 255 - (source[i] >> 24U);
    const std::uint32_t low = (destination[i] & even) * rest + half;
    const std::uint32_t high = (destination[i] >> 8U & even) * rest + half;
    destination[i] =
        source[i] + (((low + (low >> 8U & even)) >> 8U & even) | ((high + (high >> 8U & even)) & ~even));
  }
}

const bench::Build<bench::PixelLoops> build{BENCH_COMPILER, BENCH_ISA, {src_over}};

}  // namespace
