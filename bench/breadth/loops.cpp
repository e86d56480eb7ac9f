// The subjects' C++ loops. This file is compiled once for each compiler and tier.

// glibc offers its vector math library only under -ffast-math, which would change the rest of the arithmetic.
#if defined(__x86_64__) && defined(__linux__) && !defined(__clang__)
extern "C" {
[[gnu::simd("notinbranch")]] float expf(float) noexcept;
[[gnu::simd("notinbranch")]] float logf(float) noexcept;
[[gnu::simd("notinbranch")]] double exp(double) noexcept;
[[gnu::simd("notinbranch")]] double log(double) noexcept;
}
#endif

#include <utility>

#include "bench/harness/builds.hpp"
#include "subjects.hpp"

namespace breadth {
namespace {

// A loop may see an array as another type than the kernel does, as with pixels in words.
struct Address {
  template <class T>
  operator T*() const {
    return reinterpret_cast<T*>(first);
  }

  std::byte* first;
};

// A loop that stayed out of line would miss its constants, and the linker would keep one build of it for all
// tiers. clang flattens one level of calls only, so each level asks.
template <class S, size_t... B, size_t... K>
[[gnu::flatten]] void run(const auto& baked, Call call, std::index_sequence<B...>,
                          std::index_sequence<K...>) {
  const auto run_row = [&](size_t y, auto extent) __attribute__((flatten)) {
    S::loop(std::get<B>(baked)...,
            Address{static_cast<std::byte*>(call.arrays[K]) +
                    y * call.pitch * Array<S, K>::declaration.type.size()}...,
            extent);
  };
  if constexpr (is_plane<S>) {
    const auto width = static_cast<std::ptrdiff_t>(call.width);
    const auto pitch = static_cast<std::ptrdiff_t>(call.pitch);
    for (size_t y = 0; y < call.height; ++y) run_row(y, Row{width, pitch, static_cast<int>(y)});
  } else {
    run_row(0, call.width * call.height);
  }
}

template <class S, bool Fixed>
[[gnu::flatten]] void run(const Call& call) {
  run<S>(Fixed ? S::baked : *static_cast<decltype(S::baked)*>(call.baked), call,
         std::make_index_sequence<baked_count<S>>{}, std::make_index_sequence<array_count<S>>{});
}

constexpr auto loops_of = []<class... S>(S...) {
  return Loops{Loop{run<S, false>, run < S, baked_count<S> != 0 > }...};
};

const bench::Build<Loops> build{BENCH_COMPILER, BENCH_ISA, std::apply(loops_of, Subjects{})};

}  // namespace
}  // namespace breadth
