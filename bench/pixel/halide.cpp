// Calls what halide_src_over wrote.
#include <HalideRuntime.h>

#include "bench/harness/builds.hpp"
#include "bench/pixel/compiled.hpp"

using Pipeline = int(halide_buffer_t* source, halide_buffer_t* backdrop, halide_buffer_t* destination);

extern "C" Pipeline halide_src_over_avx512, halide_src_over_avx2;

namespace bench {
namespace {

template <Pipeline* pipeline>
void call(std::uint32_t* destination, const std::uint32_t* source, std::size_t count) {
  halide_dimension_t extent(0, static_cast<int>(count), 1);
  halide_buffer_t from{};
  from.type = halide_type_of<std::uint32_t>();
  from.dimensions = 1;
  from.dim = &extent;
  halide_buffer_t to = from;
  from.host = reinterpret_cast<std::uint8_t*>(const_cast<std::uint32_t*>(source));
  to.host = reinterpret_cast<std::uint8_t*>(destination);
  pipeline(&from, &to, &to);
}

constexpr PixelLoops avx512{call<halide_src_over_avx512>};
constexpr PixelLoops avx2{call<halide_src_over_avx2>};

const Build<PixelLoops> native{"Halide", Build<PixelLoops>::native,
                               loopsmith::resolve().isa == loopsmith::Isa::avx512 ? avx512 : avx2};
const Build<PixelLoops> held_to_avx2{"Halide", loopsmith::Isa::avx2, avx2};

}  // namespace
}  // namespace bench
