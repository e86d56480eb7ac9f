#include "specializer/target/tiers.hpp"

#include <array>

namespace loopsmith::target {
namespace {

using enum Feature;

struct Tier {
  Isa isa;
  Features required;
  Features optional;
};

constexpr Features sse_set{mmx, mmxext, sse};
constexpr Features sse2_set = sse_set | Features{sse2};
constexpr Features ssse3_set = sse2_set | Features{ssse3};
constexpr Features sse41_set = ssse3_set | Features{sse41};
constexpr Features avx2_set = sse41_set | Features{avx2};

constexpr std::array best_first{
    Tier{Isa::avx512, avx2_set | Features{avx512}, {fma, f16c, vbmi, vnni, popcnt512}},
    Tier{Isa::avx2, avx2_set, {fma, f16c}},
    Tier{Isa::sse41, sse41_set, {}},
    Tier{Isa::ssse3, ssse3_set, {}},
    Tier{Isa::sse2, sse2_set, {}},
    Tier{Isa::sse, sse_set, {}},
    Tier{Isa::amd3dnow, {mmx, amd3dnow}, {mmxext}},
    Tier{Isa::mmx, {mmx}, {}},
};

}  // namespace

Target best_target(Features available, Isa cap, Precision precision) {
  for (const Tier& tier : best_first) {
    if (tier.isa <= cap && available.has_all(tier.required)) {
      return {tier.isa, precision, tier.required | (tier.optional & available)};
    }
  }
  return {Isa::scalar, precision, {}};
}

}  // namespace loopsmith::target
