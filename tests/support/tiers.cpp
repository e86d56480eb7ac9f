#include "tests/support/tiers.hpp"

#include "specializer/targets/tiers.hpp"

namespace loopsmith::test {
namespace {

using enum Feature;
constexpr Features optional{fma, f16c, vbmi, vnni, popcnt512, gfni, dotprod};

#ifdef __aarch64__
constexpr bool is_arm_host = true;
#else
constexpr bool is_arm_host = false;
#endif

}  // namespace

const std::vector<Tier>& all_tiers() {
  static const std::vector<Tier> tiers = [] {
    std::vector<Tier> all;
    for (int i = 0; i <= static_cast<int>(Isa::neon); ++i) {
      const auto isa = static_cast<Isa>(i);
      if (isa != Isa::scalar && cpu::is_arm(isa) != is_arm_host) continue;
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

Target ideal_target(const Options& options) { return cpu::ideal_target(options); }

}  // namespace loopsmith::test
