// The oldest tiers beside C++ built without vectorization, and the scalar path beside the sse2 tier.
#include <algorithm>

#include "bench/arrays/workload.hpp"

namespace bench::arrays {
namespace {

using Pixel = ls::In<std::uint8_t, 4>;
constexpr ls::Kernel src_over{"src_over", [](ls::Out<std::uint8_t, 4> out, Pixel source, Pixel backdrop) {
                                out = source + ls::mul_norm(backdrop, ~source[3]);
                              }};

void suite(const Settings& settings) {
  Table old_tiers(settings);
  Table fallback(settings);
  const auto add = [&]<class T>(const std::string& name, const Workload<T, T>& work, Loop<T, T> loop,
                                auto kernel_for) {
    if (!settings.wants(name)) return;
    const double tolerance = std::is_integral_v<T> ? 0 : 3e-6;
    const auto on = [&](ls::Isa isa) {
      return kernel_for(
          {.isa = isa, .precision = std::is_integral_v<T> ? ls::Precision::exact : ls::Precision::fast});
    };
    for (const ls::Isa isa : {ls::Isa::mmx, ls::Isa::amd3dnow, ls::Isa::sse}) {
      if (on(isa).isa() != isa) continue;
      work.measure(
          old_tiers, name + " on " + std::string(name_of(isa)),
          {work.kernel("loopsmith", on(isa)), work.loop("Unvectorized C++", loop, tolerance, "Ratio")}, 1);
    }
    work.measure(fallback, name,
                 {work.kernel("Scalar path", on(ls::Isa::scalar)),
                  work.kernel("sse2", on(ls::Isa::sse2), tolerance, "Ratio")},
                 0.25);
  };

  const Workload<std::uint8_t, std::uint8_t> pixels(settings, 4);
  for (std::size_t i = 0; i < pixels.x.size(); ++i)
    pixels.x[i] = std::min(pixels.x[i], pixels.x[i | 3U]);  // Premultiplied.
  const Workload<float, float> floats(settings);
  add("SrcOver", pixels, unvectorized.src_over,
      [](const ls::Options& options) { return ls::specialize(options, src_over); });
  add("i16 gain and saturating mix", Workload<std::int16_t, std::int16_t>(settings), unvectorized.mix,
      mix_for);
  add("clamp(a*x + b*y), fast", floats, unvectorized.clamped_sum, clamped_sum_for);
  add("Degree-8 polynomial, fast", floats, unvectorized.polynomial, polynomial_for);
  add("Sigmoid, fast", floats, unvectorized.sigmoid, ls::numeric::sigmoid<float>);
  if (settings.listing) return;
  old_tiers.print();
  fallback.print();
}

}  // namespace
}  // namespace bench::arrays

int main(int argc, char** argv) {
  return bench::run(argc, argv, {.width = 4096, .height = 1}, bench::arrays::suite);
}
