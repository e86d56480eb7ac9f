#include "specializer/features/report.hpp"

#include <algorithm>
#include <bit>

#include <loopsmith/features.hpp>

#include "specializer/targets/host.hpp"

namespace loopsmith {
namespace cpu {
namespace {

std::string names_of(Features features) {
  std::string names;
  for (std::uint32_t rest = features.bits(); rest != 0; rest &= rest - 1) {
    names.append(names.empty() ? "" : " ").append(name_of(static_cast<Feature>(std::countr_zero(rest))));
  }
  return names.empty() ? "none" : names;
}

/// Why not all of `wanted` can be used; empty if they can.
std::string obstacle(Features wanted, Features detected, const Options& options) {
  if (!detected.has_all(wanted)) return "the CPU or the system lacks " + names_of(wanted - detected);
  const Features masked = wanted & options.without;
  return masked == Features{} ? "" : "the options leave out " + names_of(masked);
}

std::string verdict(const Tier& tier, Isa chosen, Features detected, Isa cap, const Options& options) {
  if (std::string reason = obstacle(tier.required, detected, options); !reason.empty())
    return "no: " + reason;
  if (!features_up_to(cap).has_all(tier.required))
    return "no: above LOOPSMITH_ISA=" + std::string(name_of(cap));
  if (!features_up_to(options.isa).has_all(tier.required))
    return "no: above the " + std::string(name_of(options.isa)) + " asked for";
  if (tier.isa != chosen) return "available";
  const std::string missing = obstacle(tier.optional, detected, options);
  return missing.empty() ? "chosen" : "chosen, though " + missing;
}

}  // namespace

std::string report(Features detected, Isa cap, const Options& options) {
  const Target target = Host{detected & features_up_to(cap), cap}.resolve(options);
  std::string lines =
      "tier      " + std::string(name_of(target.isa)) + "\nfeatures  " + names_of(target.features) + "\n\n";
  const auto add = [&](const Tier& tier) {
    std::string name(name_of(tier.isa));
    name.resize(10, ' ');
    lines += name + verdict(tier, target.isa, detected, cap, options) + "\n";
  };
  for (const Tier& tier : tiers_best_first) {
    if (is_arm(tier.isa) == detected.has(Feature::neon)) add(tier);
  }
  add({Isa::scalar, {}, {}});
  return lines;
}

}  // namespace cpu

std::vector<Isa> available_tiers(const Options& options) {
  const Features allowed = (cpu::host().features - options.without) & cpu::features_up_to(options.isa);
  std::vector<Isa> tiers;
  for (const cpu::Tier& tier : cpu::tiers_best_first) {
    if (allowed.has_all(tier.required)) tiers.push_back(tier.isa);
  }
  tiers.push_back(Isa::scalar);
  std::ranges::reverse(tiers);
  return tiers;
}

std::string feature_report(const Options& options) {
  return cpu::report(cpu::detect_features(), cpu::host().cap, options);
}

}  // namespace loopsmith
