#include "tests/support/tiers.hpp"

#include "specializer/targets/x86/tiers.hpp"

namespace loopsmith::test {
namespace {

using enum Feature;
constexpr Features optional{fma, f16c, vbmi, vnni, popcnt512};
constexpr Features everything =
    optional | Features{mmx, mmxext, amd3dnow, sse, sse2, ssse3, sse41, avx2, avx512};

}  // namespace

const std::vector<Tier>& all_tiers() {
  static const std::vector<Tier> tiers = [] {
    std::vector<Tier> all;
    for (int i = 0; i <= static_cast<int>(Isa::avx512); ++i) {
      const auto isa = static_cast<Isa>(i);
      const std::string name(name_of(isa));
      if (isa >= Isa::avx2) all.push_back({name + "_bare", {.isa = isa, .without = optional}});
      all.push_back({name, {.isa = isa}});
    }
    return all;
  }();
  return tiers;
}

std::vector<Tier> available_tiers() {
  std::vector<Tier> tiers = all_tiers();
  std::erase_if(tiers, [](const Tier& tier) { return !tier.available(); });
  return tiers;
}

Target ideal_target(const Options& options) {
  return cpu::best_target(everything - options.without, options.isa, options.precision);
}

}  // namespace loopsmith::test
