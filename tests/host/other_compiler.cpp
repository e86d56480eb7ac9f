// Built by the compiler that did not build the library. It uses every public header, and every template that
// the library instantiates, since the two compilers must agree on those names and on how values are passed.
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <source_location>
#include <vector>

#include <loopsmith/loopsmith.h>
#include <loopsmith/audio.hpp>
#include <loopsmith/direct.hpp>
#include <loopsmith/export.hpp>
#include <loopsmith/features.hpp>
#include <loopsmith/logging.hpp>
#include <loopsmith/loopsmith.hpp>
#include <loopsmith/numeric.hpp>
#include <loopsmith/pixel.hpp>
#include <loopsmith/text.hpp>
#ifdef __x86_64__
#include <loopsmith/assembler.hpp>
#endif

namespace {

namespace ls = loopsmith;
namespace px = ls::pixel;

void require(bool holds, std::source_location place = std::source_location::current()) {
  if (holds) return;
  std::fprintf(stderr, "line %u failed\n", place.line());
  std::exit(1);
}

template <class T>
void interleave() {
  const T sample = 3;
  const std::array planes{&sample, &sample};
  std::array<T, 2> frame{};
  ls::audio::Interleaver<T>(2).interleave(frame.data(), planes, 1);
  require(frame[1] == 3);
}

template <class T>
void audio() {
  const std::vector<T> in{8};
  std::vector<T> out(1);
  ls::audio::gain<T>(0.5F)(out, in);
  require(out[0] == 4);
  require(ls::audio::ramp<T>() && ls::audio::mix<T>(1, 1) && ls::audio::fir<T>(std::array{0.5F}));
  interleave<T>();
}

template <class T>
void numeric() {
  const std::vector<T> in{3};
  ls::numeric::DotResult<T> square = 0;
  ls::numeric::dot<T>()(&square, in, in);
  require(square == 9);
  if constexpr (ls::numeric::Real<T>) {
    require(ls::numeric::axpy<T>() && ls::numeric::polynomial<T>(in) && ls::numeric::sigmoid<T>());
  } else {
    require(ls::numeric::sum_of_absolute_differences<T>() && ls::numeric::quantize<T>(1, 0) &&
            ls::numeric::dequantize<T>(1, 0));
  }
}

void kernels() {
  constexpr ls::Kernel total{"total",
                             [](int addend, ls::Result<int> result, ls::In<int> in, ls::Table<int> table) {
                               result = ls::sum(ls::select(in > 0, table[in], in) + addend);
                             }};
  const std::vector values{0, 1};
  for (const ls::Isa isa : ls::available_tiers()) {
    int result = 0;
    ls::Specializer().specialize({.isa = isa}, total, 10)(&result, values, values);
    require(result == 21);
  }

  const ls::DynamicKernel text =
      ls::TextKernel::parse("const i32 k; inout i32 x; x = x * k;").bind({{"k", 3}});
  std::vector data{2};
  ls::specialize(text).call({data}, 1);
  require(data[0] == 6 && !ls::specialize(ls::Direct{text}).ir().empty());
  try {
    static_cast<void>(ls::TextKernel::parse("\n?"));
    require(false);
  } catch (const ls::TextError& error) {
    require(error.line() == 2);
  }

#ifdef __x86_64__
  require(!ls::export_kernel(text, {.isa = ls::Isa::sse2}, ls::Shape::line, "triple").object.empty());
  constexpr ls::Routine next{"next",
                             [](ls::Assembler& a, ls::Var32 x) {
                               a.add(a.r32(x), 1);
                               a.ret(x);
                             },
                             [](int x) { return x + 1; }};
  require(ls::specialize(next)(1) == 2 && ls::assemble<int()>("mov eax, 5\nret")() == 5);
#endif
}

void pixels() {
  std::array<std::uint8_t, 4> pixel{};
  px::composite({pixel.data(), 1, 1, 4, px::formats::rgba8}, px::Color{1, 0, 0, 1},
                {.stage = [](px::Rgba color) -> px::Rgba { return color * 1.0F; }});
  require(pixel == std::array<std::uint8_t, 4>{255, 0, 0, 255});
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape)
  ls::set_logger(nullptr);
  ls::set_debugging({});
  require(!ls::feature_report().empty() && *ls_version() != 0);
  kernels();
  pixels();
  audio<std::int16_t>();
  audio<float>();
  interleave<std::int32_t>();
  require(static_cast<bool>(ls::audio::convert(ls::audio::Format::f32, ls::audio::Format::s24)));
  numeric<float>();
  numeric<double>();
  numeric<std::uint8_t>();
  numeric<std::int8_t>();
  numeric<std::int16_t>();
}
