// Which features make up each tier. This table alone ranks the tiers: the order of `Isa` means nothing.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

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
      Tier{Isa::avx512, avx2_set | Features{avx512}, {fma, f16c, vbmi, vnni, popcnt512, gfni}},
      Tier{Isa::avx2, avx2_set, {fma, f16c}},
      Tier{Isa::sse41, sse41_set, {}},
      Tier{Isa::ssse3, ssse3_set, {}},
      Tier{Isa::sse2, sse2_set, {}},
      Tier{Isa::neon, {neon}, {dotprod}},
      Tier{Isa::sse, sse_set, {}},
      Tier{Isa::amd3dnow, {mmx, amd3dnow}, {mmxext}},
      Tier{Isa::mmx, {mmx}, {}},
  };
}();

[[nodiscard]] constexpr bool is_arm(Isa isa) { return isa == Isa::neon; }

/// By Isa: the features of that tier and of all below it. `neon` ranks with all the x86 tiers that have its
/// 16-byte registers: it allows the best of them, and the least of them allows it. An Isa that is not in the
/// table has none.
inline constexpr std::array features_by_cap = [] {
  std::array<Features, UINT8_MAX + 1> by_cap{};
  Features so_far;
  for (std::size_t rank = tiers_best_first.size(); rank > 0; --rank) {
    const Tier& tier = tiers_best_first[rank - 1];
    so_far = so_far | tier.required | tier.optional;
    by_cap[static_cast<std::size_t>(tier.isa)] = so_far;
  }
  by_cap[static_cast<std::size_t>(Isa::neon)] = by_cap[static_cast<std::size_t>(Isa::sse41)];
  return by_cap;
}();

/// The features that a cap allows. Every higher tier requires one that is not among them.
[[nodiscard]] constexpr Features features_up_to(Isa cap) {
  return features_by_cap[static_cast<std::size_t>(cap)];
}

/// The best tier at or below `cap` whose whole set is `available`, with the features it may use.
[[nodiscard]] constexpr Target best_target(Features available, Isa cap, Precision precision) {
  const Features allowed = available & features_up_to(cap);
#pragma GCC unroll 8
  for (const Tier& tier : tiers_best_first) {
    if (allowed.has_all(tier.required))
      return {tier.isa, precision, tier.required | (tier.optional & allowed)};
  }
  return {Isa::scalar, precision, {}};
}

/// What `options` get on a processor that has every feature of the tier that they name.
[[nodiscard]] constexpr Target ideal_target(const Options& options) {
  const Features arm{Feature::neon, Feature::dotprod};
  const Features all = is_arm(options.isa) ? arm : features_up_to(options.isa) - arm;
  return best_target(all - options.without, options.isa, options.precision);
}

}  // namespace loopsmith::cpu
