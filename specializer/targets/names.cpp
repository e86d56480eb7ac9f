#include <algorithm>
#include <array>
#include <span>
#include <string>

#include <loopsmith/error.hpp>
#include <loopsmith/features.hpp>
#include <loopsmith/options.hpp>

namespace loopsmith {
namespace {

constexpr auto isa_names = std::to_array<std::string_view>(
    {"scalar", "mmx", "amd3dnow", "sse", "sse2", "ssse3", "sse41", "avx2", "avx512", "neon"});
static_assert(isa_names.size() == static_cast<std::size_t>(Isa::neon) + 1);

constexpr auto feature_names = std::to_array<std::string_view>(
    {"mmx", "mmxext", "amd3dnow", "sse", "sse2", "ssse3", "sse41", "avx2", "fma", "f16c", "avx512", "vbmi",
     "vnni", "popcnt512", "neon", "dotprod", "gfni"});
static_assert(feature_names.size() == static_cast<std::size_t>(Feature::gfni) + 1);

// Unlike std::tolower, this does not depend on the locale.
constexpr char ascii_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

std::size_t position_of(std::string_view name, std::span<const std::string_view> names,
                        const std::string& kind) {
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (std::ranges::equal(name, names[i], {}, ascii_lower)) return i;
  }
  std::string message = "unknown " + kind + " '" + std::string(name) + "'; the names are";
  for (const std::string_view known : names)
    message.append(known == names.front() ? " " : ", ").append(known);
  throw Error(message);
}

}  // namespace

std::string_view name_of(Isa isa) { return isa_names.at(static_cast<std::size_t>(isa)); }

std::string_view name_of(Feature feature) { return feature_names.at(static_cast<std::size_t>(feature)); }

Isa parse_isa(std::string_view name) {
  return static_cast<Isa>(position_of(name, isa_names, "instruction set"));
}

Feature parse_feature(std::string_view name) {
  return static_cast<Feature>(position_of(name, feature_names, "feature"));
}

}  // namespace loopsmith
