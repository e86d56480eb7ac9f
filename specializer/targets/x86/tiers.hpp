// Which features make up each tier.
#pragma once

#include <array>

#include <loopsmith/options.hpp>

namespace loopsmith::cpu {

struct Tier {
  Isa isa;
  Features required;
  Features optional;
};

inline constexpr std::array tiers_best_first = [] {
  using enum Feature;
  const Features sse_set{mmx, mmxext, sse};
  const Features sse2_set = sse_set | Features{sse2};
  const Features ssse3_set = sse2_set | Features{ssse3};
  const Features sse41_set = ssse3_set | Features{sse41};
  const Features avx2_set = sse41_set | Features{avx2};
  return std::array{
      Tier{Isa::avx512, avx2_set | Features{avx512}, {fma, f16c, vbmi, vnni, popcnt512}},
      Tier{Isa::avx2, avx2_set, {fma, f16c}},
      Tier{Isa::sse41, sse41_set, {}},
      Tier{Isa::ssse3, ssse3_set, {}},
      Tier{Isa::sse2, sse2_set, {}},
      Tier{Isa::sse, sse_set, {}},
      Tier{Isa::amd3dnow, {mmx, amd3dnow}, {mmxext}},
      Tier{Isa::mmx, {mmx}, {}},
  };
}();

/// The best tier at or below `cap` whose whole set is `available`, with the features it may use.
[[nodiscard]] constexpr Target best_target(Features available, Isa cap, Precision precision) {
#pragma GCC unroll 8
  for (const Tier& tier : tiers_best_first) {
    if (tier.isa <= cap && available.has_all(tier.required)) {
      return {tier.isa, precision, tier.required | (tier.optional & available)};
    }
  }
  return {Isa::scalar, precision, {}};
}

}  // namespace loopsmith::cpu
