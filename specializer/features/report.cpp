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
std::string obstacle(Features wanted, const CpuFacts& facts, const Options& options) {
  const Features usable = usable_features(facts);
  if (!facts.claimed.has_all(wanted)) return "the CPU lacks " + names_of(wanted - facts.claimed);
  if (!usable.has_all(wanted)) {
    return "the CPU has " + names_of(wanted - usable) + ", but the system does not enable the registers";
  }
  const Features masked = wanted & options.without;
  return masked == Features{} ? "" : "the options leave out " + names_of(masked);
}

std::string verdict(const Tier& tier, Isa chosen, const CpuFacts& facts, Isa cap, const Options& options) {
  if (std::string reason = obstacle(tier.required, facts, options); !reason.empty()) return "no: " + reason;
  if (tier.isa > cap) return "no: above LOOPSMITH_ISA=" + std::string(name_of(cap));
  if (tier.isa > options.isa) return "no: above the " + std::string(name_of(options.isa)) + " asked for";
  if (tier.isa != chosen) return "available";
  const std::string missing = obstacle(tier.optional, facts, options);
  return missing.empty() ? "chosen" : "chosen, though " + missing;
}

}  // namespace

std::string report(const CpuFacts& facts, Isa cap, const Options& options) {
  const Target target = Host{usable_features(facts), cap}.resolve(options);
  std::string lines =
      "tier      " + std::string(name_of(target.isa)) + "\nfeatures  " + names_of(target.features) + "\n\n";
  const auto add = [&](const Tier& tier) {
    std::string name(name_of(tier.isa));
    name.resize(10, ' ');
    lines += name + verdict(tier, target.isa, facts, cap, options) + "\n";
  };
  std::ranges::for_each(tiers_best_first, add);
  add({Isa::scalar, {}, {}});
  return lines;
}

}  // namespace cpu

std::string feature_report(const Options& options) {
  return cpu::report(cpu::read_cpu(), cpu::host().cap, options);
}

}  // namespace loopsmith
