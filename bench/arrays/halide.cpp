// Calls what halide_pipelines wrote.
#include <HalideRuntime.h>

#include "bench/arrays/cases.hpp"
#include "bench/harness/builds.hpp"

using Pipeline = int(halide_buffer_t* x, halide_buffer_t* y, halide_buffer_t* out);

extern "C" Pipeline halide_clamped_sum_avx512, halide_polynomial_avx512, halide_absolute_differences_avx512,
    halide_sigmoid_avx512, halide_mix_avx512, halide_divide_avx512;
extern "C" Pipeline halide_clamped_sum_avx2, halide_polynomial_avx2, halide_absolute_differences_avx2,
    halide_sigmoid_avx2, halide_mix_avx2, halide_divide_avx2;

namespace bench::arrays {
namespace {

template <class T>
halide_buffer_t buffer_of(const T* data, halide_dimension_t* extent) {
  halide_buffer_t buffer{};
  buffer.host = reinterpret_cast<std::uint8_t*>(const_cast<T*>(data));
  buffer.type = halide_type_of<T>();
  buffer.dimensions = 1;
  buffer.dim = extent;
  return buffer;
}

template <Pipeline* pipeline, class Out, class In>
void call(const Parameters&, Out* out, const In* x, const In* y, std::size_t count) {
  halide_dimension_t all(0, static_cast<int>(count), 1);
  halide_dimension_t one(0, 1, 1);
  std::array buffers{buffer_of(x, &all), buffer_of(y, &all),
                     buffer_of(out, sizeof(Out) == sizeof(In) ? &all : &one)};
  pipeline(buffers.data(), &buffers[1], &buffers[2]);
}

constexpr Loops avx512{
    call<halide_clamped_sum_avx512>, call<halide_polynomial_avx512>, call<halide_absolute_differences_avx512>,
    call<halide_sigmoid_avx512>,     call<halide_mix_avx512>,        call<halide_divide_avx512>};
constexpr Loops avx2{
    call<halide_clamped_sum_avx2>, call<halide_polynomial_avx2>, call<halide_absolute_differences_avx2>,
    call<halide_sigmoid_avx2>,     call<halide_mix_avx2>,        call<halide_divide_avx2>};

const Build<Loops> native{"Halide", Build<Loops>::native,
                          loopsmith::resolve().isa == loopsmith::Isa::avx512 ? avx512 : avx2};
const Build<Loops> held_to_avx2{"Halide", loopsmith::Isa::avx2, avx2};

}  // namespace
}  // namespace bench::arrays
