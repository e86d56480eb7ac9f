#include "specializer/targets/x86/cpu.hpp"

#include <array>
#include <atomic>
#include <cstdlib>
#include <optional>

#include <loopsmith/error.hpp>

#if defined(__x86_64__) || defined(__i386__)
#include <cpuinfo_x86.h>
#include <xbyak/xbyak_util.h>
#endif

namespace loopsmith::cpu {
namespace {

constexpr auto extension_names = std::to_array<std::string_view>({
#define LOOPSMITH_EXTENSION(name, detection) #name,
#include "specializer/targets/x86/extensions.inc"
});

// Threads that race to detect store the same value, so no lock is needed that a fork could leave held.
constexpr std::uint64_t not_detected = ~std::uint64_t{0};
static_assert(extension_names.size() < 64);
constinit std::atomic<std::uint64_t> detected_bits = not_detected;

constinit std::atomic<Core> detected_core = Core::skylake;

/// Also sets detected_core.
Extensions detect() {
  Extensions found;
#if defined(__x86_64__) || defined(__i386__)
  using Xbyak::util::Cpu;
  const cpu_features::X86Info info = cpu_features::GetX86Info();
  const cpu_features::X86Features& flags = info.features;
  const Cpu cpu;
  if (const std::string_view vendor = info.vendor; vendor == "AuthenticAMD" || vendor == "HygonGenuine") {
    constexpr int zen5_family = 0x1A;
    detected_core = info.family >= zen5_family ? Core::zen5 : Core::zen3;
  } else if (cpu.has(Cpu::tGFNI)) {  // Intel's cores have it from Ice Lake on.
    detected_core = Core::golden_cove;
  }
#define LOOPSMITH_EXTENSION(name, detection) \
  if (detection) found.bits |= Extensions{Extension::name}.bits;
#include "specializer/targets/x86/extensions.inc"
#endif
  return found;
}

std::optional<Core> core_named(const char* name) {
  if (name == nullptr || *name == '\0') return std::nullopt;
  constexpr std::array<std::string_view, 4> names{"skylake", "sapphirerapids", "znver3", "znver5"};
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] == name) return static_cast<Core>(i);
  }
  throw Error("LOOPSMITH_TUNE must be skylake, sapphirerapids, znver3 or znver5");
}

}  // namespace

std::string_view name_of(Extension extension) {
  return extension_names.at(static_cast<std::size_t>(extension));
}

Extensions host_extensions() {
  Extensions found;
  found.bits = detected_bits;
  if (found.bits == not_detected) {
    found = detect();
    detected_bits = found.bits;
  }
  return found;
}

Core host_core() {
  static const std::optional<Core> chosen = core_named(std::getenv("LOOPSMITH_TUNE"));
  static_cast<void>(host_extensions());
  return chosen.value_or(detected_core);
}

Features features_of(Extensions extensions) {
  struct Row {
    Feature feature;
    Extensions needs;
  };
  // The detectors clear avx and avx512f unless the operating system saves their registers, but may leave
  // the flags that build on them set. AVX-512 code makes its tail masks with BMI2.
  using enum Extension;
  static constexpr auto rows = std::to_array<Row>({
      {Feature::mmx, {mmx}},
      {Feature::mmxext, {mmxext}},
      {Feature::amd3dnow, {amd3dnow}},
      {Feature::sse, {sse}},
      {Feature::sse2, {sse2}},
      {Feature::ssse3, {sse3, ssse3}},
      {Feature::sse41, {sse41}},
      {Feature::avx2, {avx, avx2}},
      {Feature::fma, {avx, fma}},
      {Feature::f16c, {avx, f16c}},
      {Feature::avx512, {avx512f, avx512bw, avx512cd, avx512dq, avx512vl, bmi2}},
      {Feature::vbmi, {avx512f, avx512vbmi}},
      {Feature::vnni, {avx512f, avx512vnni}},
      {Feature::gfni, {avx512f, gfni}},
      {Feature::popcnt512, {avx512f, avx512vpopcntdq, avx512bitalg}},
  });
  Features features;
  for (const auto& [feature, needs] : rows) {
    if (extensions.has_all(needs)) features = features | Features{feature};
  }
  // AVX-512 code is generated only for 64-bit mode.
  return sizeof(void*) == 8 ? features : features - Features{Feature::avx512};
}

}  // namespace loopsmith::cpu
