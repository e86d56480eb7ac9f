// Usage: halide_src_over OBJECT avx2|avx512
// Writes exact premultiplied SrcOver as Halide compiles it, with two channels to a 32-bit word.
#include <string>

#include <Halide.h>

int main(int argc, char** argv) {
  using Halide::Expr;
  if (argc != 3) return 2;
  const std::string tier = argv[2];
  const Halide::Target target("x86-64-linux-sse41-avx-avx2-fma-f16c-no_runtime-no_asserts-no_bounds_query" +
                              std::string(tier == "avx512" ? "-avx512-avx512_skylake" : ""));
  Halide::ImageParam source(Halide::UInt(32), 1);
  Halide::ImageParam backdrop(Halide::UInt(32), 1);
  Halide::Func destination;
  const Halide::Var i;
  const Expr even(0x00FF'00FFU);
  const auto scaled = [&](const Expr& pair) {
    const Expr product = (pair & even) * (255 - (source(i) >> 24)) + 0x0080'0080;
    return product + (product >> 8 & even);
  };

  destination(i) = source(i) + ((scaled(backdrop(i)) >> 8 & even) | (scaled(backdrop(i) >> 8) & ~even));
  destination.vectorize(i, 2 * target.natural_vector_size<std::uint32_t>(),
                        Halide::TailStrategy::GuardWithIf);
  destination.compile_to_object(argv[1], {source, backdrop}, "halide_src_over_" + tier, target);
}
