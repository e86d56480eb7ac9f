// Usage: halide_pipelines OBJECT [avx2]
// Writes the array cases as Halide compiles them, for AVX-512 or AVX2.
#include <string>
#include <vector>

#include <Halide.h>

#include "cases.hpp"

int main(int argc, char** argv) {
  using namespace Halide;
  using namespace Halide::ConciseCasts;
  if (argc < 2) return 2;
  const std::string tier = argc > 2 ? "avx2" : "avx512";
  const Target target("x86-64-linux-sse41-avx-avx2-fma-f16c-no_runtime-no_asserts-no_bounds_query" +
                      std::string(argc > 2 ? "" : "-avx512-avx512_skylake"));
  const bench::arrays::Parameters p;
  const Var i;
  std::vector<Module> modules;

  const auto add = [&](const std::string& name, Type type, auto define) {
    ImageParam x(type, 1);
    ImageParam y(type, 1);
    Func out;
    define(out, x, y, target.natural_vector_size(type));
    for (OutputImageParam buffer : std::vector<OutputImageParam>{x, y, out.output_buffer()})
      buffer.dim(0).set_min(0);
    modules.push_back(out.compile_to_module({x, y}, "halide_" + name + "_" + tier, target));
  };
  const auto add_map = [&](const std::string& name, Type type, auto formula) {
    add(name, type, [&](Func& out, ImageParam& x, ImageParam& y, int lanes) {
      out(i) = formula(x(i), y(i));
      out.vectorize(i, 2 * lanes, TailStrategy::GuardWithIf);
    });
  };

  add_map("clamped_sum", Float(32),
          [&](const Expr& x, const Expr& y) { return clamp(p.a * x + p.b * y, p.low, p.high); });
  add_map("polynomial", Float(32), [&](const Expr& x, const Expr&) {
    Expr value = p.coefficients[p.degree];
    for (std::size_t k = p.degree; k-- > 0;) value = value * x + p.coefficients[k];
    return value;
  });
  add_map("sigmoid", Float(32), [](const Expr& x, const Expr&) { return 1 / (1 + fast_exp(-x)); });
  add_map("mix", Int(16), [&](const Expr& x, const Expr& y) {
    const auto scaled = [](const Expr& sample, int gain) {
      return i16_sat((i32(sample) * gain + 0x4000) >> 15);
    };
    return i16_sat(i32(scaled(x, p.gain_x)) + i32(scaled(y, p.gain_y)));
  });
  add_map("divide", UInt(32), [&](const Expr& x, const Expr&) { return x / Expr(p.divisor); });
  add("absolute_differences", UInt(8), [&](Func& out, ImageParam& x, ImageParam& y, int lanes) {
    const RDom r(0, x.dim(0).extent());
    const RVar outer;
    const RVar inner;
    const Var lane;
    Func total;
    total() += u32(absd(x(r), y(r)));
    total.update()
        .split(r.x, outer, inner, lanes)
        .rfactor(inner, lane)
        .compute_root()
        .vectorize(lane)
        .update()
        .vectorize(lane);
    out(i) = u64(total());
  });
  link_modules("loops", modules).compile({{OutputFileType::object, argv[1]}});
}
