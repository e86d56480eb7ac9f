// C++ loops that are written once and compiled several ways, by loopsmith_add_peer_builds.
//
// The source keeps everything in an unnamed namespace and ends with
//   const bench::Build<Loops> build{BENCH_COMPILER, BENCH_ISA, loops};
// where `Loops` is a struct of function pointers. Builds must share no inline function that is left
// out of line, as the linker keeps only one copy: mark each loop [[gnu::flatten]].
#pragma once

#include <vector>

#include <loopsmith/options.hpp>

namespace bench {

template <class Loops>
struct Build {
  Build(const char* compiler_name, loopsmith::Isa tier, const Loops& its_loops) noexcept
      : compiler(compiler_name), isa(tier), loops(its_loops), previous(newest) {
    newest = this;
  }

  /// The builds to set against a tier: those made for it, or else, for the CPU's best, -march=native.
  [[nodiscard]] static std::vector<const Build*> against(loopsmith::Isa tier) {
    const bool best = tier == loopsmith::resolve().isa;
    std::vector<const Build*> found;
    for (const Build* build = newest; build; build = build->previous) {
      if (build->isa == (best ? native : tier)) found.insert(found.begin(), build);
    }
    return found;
  }

  static constexpr loopsmith::Isa native = loopsmith::Isa::avx512;
  static inline const Build* newest = nullptr;

  const char* compiler;
  loopsmith::Isa isa;
  Loops loops;
  const Build* previous;
};

}  // namespace bench
