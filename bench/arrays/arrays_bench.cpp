// Array kernels beside generic C++, the best C++ under each compiler, and Halide.
#include "bench/arrays/workload.hpp"
#include "bench/harness/builds.hpp"

namespace bench::arrays {
namespace {

constexpr ls::Kernel divide{"divide", [](std::uint32_t divisor, ls::Out<std::uint32_t> out,
                                         ls::In<std::uint32_t> x) { out = x / divisor; }};

void suite(const Settings& settings) {
  Table table(settings);
  const auto add = [&]<class Out, class In>(const char* name, const auto& function,
                                            Loop<Out, In> Loops::* loop, double target, float bound = 1) {
    if (!settings.wants(name)) return;
    const Workload<Out, In> work(settings, 1, bound);
    const double tolerance = std::is_integral_v<Out> ? 0 : 3e-6;
    std::vector<Contender> contenders{work.kernel("loopsmith", function),
                                      work.loop("Generic C++", generic.*loop, tolerance, "To generic")};
    for (const Build<Loops>* build : Build<Loops>::against(settings.isa)) {
      contenders.push_back(work.loop(build->compiler, build->loops.*loop, tolerance, "Ratio"));
    }
    work.measure(table, name, contenders, target);
  };

  const ls::Options exact{.isa = settings.isa};
  const ls::Options fast{.isa = settings.isa, .precision = ls::Precision::fast};
  add("clamp(a*x + b*y), fast", clamped_sum_for(fast), &Loops::clamped_sum, 0.97);
  add("Degree-8 polynomial, fast", polynomial_for(fast), &Loops::polynomial, 0.97);
  add("Byte sum of absolute differences", ls::numeric::sum_of_absolute_differences<std::uint8_t>(exact),
      &Loops::absolute_differences, 0.97);
  add("Sigmoid, fast", ls::numeric::sigmoid<float>(fast), &Loops::sigmoid, 1.5, 10);
  add("i16 gain and saturating mix", mix_for(exact), &Loops::mix, 2);
  add("u32 division by a baked value", ls::specialize(exact, divide, parameters.divisor), &Loops::divide, 1);
  if (!settings.listing) table.print();
}

}  // namespace
}  // namespace bench::arrays

int main(int argc, char** argv) {
  return bench::run(argc, argv, {.width = 4096, .height = 1}, bench::arrays::suite);
}
