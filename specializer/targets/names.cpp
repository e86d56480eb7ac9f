#include <algorithm>
#include <array>
#include <string>

#include <loopsmith/error.hpp>
#include <loopsmith/options.hpp>

namespace loopsmith {
namespace {

constexpr auto isa_names = std::to_array<std::string_view>(
    {"scalar", "mmx", "amd3dnow", "sse", "sse2", "ssse3", "sse41", "avx2", "avx512"});
static_assert(isa_names.size() == static_cast<std::size_t>(Isa::avx512) + 1);

constexpr auto feature_names =
    std::to_array<std::string_view>({"mmx", "mmxext", "amd3dnow", "sse", "sse2", "ssse3", "sse41", "avx2",
                                     "fma", "f16c", "avx512", "vbmi", "vnni", "popcnt512"});
static_assert(feature_names.size() == static_cast<std::size_t>(Feature::popcnt512) + 1);

// Unlike std::tolower, this does not depend on the locale.
constexpr char ascii_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

}  // namespace

std::string_view name_of(Isa isa) { return isa_names.at(static_cast<std::size_t>(isa)); }

std::string_view name_of(Feature feature) { return feature_names.at(static_cast<std::size_t>(feature)); }

Isa parse_isa(std::string_view name) {
  for (std::size_t i = 0; i < isa_names.size(); ++i) {
    if (std::ranges::equal(name, isa_names[i], {}, ascii_lower)) return static_cast<Isa>(i);
  }
  std::string message = "unknown instruction set '" + std::string(name) + "'; the names are";
  for (const std::string_view known : isa_names) {
    message.append(known == isa_names.front() ? " " : ", ").append(known);
  }
  throw Error(message);
}

}  // namespace loopsmith
