// What a request may use: instruction set tiers, single CPU features and precision.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include <loopsmith/export.h>

namespace loopsmith {

/// Code generation tiers: those of x86, oldest first, and then that of AArch64.
enum class Isa : std::uint8_t { scalar, mmx, amd3dnow, sse, sse2, ssse3, sse41, avx2, avx512, neon };

/// `avx512` stands for the F, BW, CD, DQ and VL subsets together; `mmxext` for the integer half of SSE.
enum class Feature : std::uint8_t {
  mmx,
  mmxext,
  amd3dnow,
  sse,
  sse2,
  ssse3,
  sse41,
  avx2,
  fma,
  f16c,
  avx512,
  vbmi,
  vnni,
  popcnt512,  ///< VPOPCNTDQ and BITALG
  neon,
  dotprod,  ///< SDOT and UDOT
  gfni,     ///< With AVX-512
};

/// A set of CPU features.
class Features {
 public:
  constexpr Features() = default;
  constexpr Features(std::initializer_list<Feature> features) {
    for (const Feature feature : features) bits_ |= bit(feature);
  }

  [[nodiscard]] constexpr bool has(Feature feature) const { return (bits_ & bit(feature)) != 0; }
  [[nodiscard]] constexpr bool has_all(Features other) const { return (other.bits_ & ~bits_) == 0; }
  [[nodiscard]] constexpr std::uint32_t bits() const { return bits_; }

  friend constexpr Features operator|(Features a, Features b) { return from_bits(a.bits_ | b.bits_); }
  friend constexpr Features operator&(Features a, Features b) { return from_bits(a.bits_ & b.bits_); }
  friend constexpr Features operator-(Features a, Features b) { return from_bits(a.bits_ & ~b.bits_); }
  friend constexpr bool operator==(Features, Features) = default;

 private:
  static constexpr std::uint32_t bit(Feature feature) { return 1U << static_cast<unsigned>(feature); }
  static constexpr Features from_bits(std::uint32_t bits) {
    Features features;
    features.bits_ = bits;
    return features;
  }

  std::uint32_t bits_ = 0;
};

enum class Precision : std::uint8_t {
  exact,  ///< The same bits on every tier, NaN payloads and the order of float sums aside.
  fast,   ///< Allows contraction, estimates and cheaper roundings, each with a documented bound.
};

/// The caller's wishes for one request.
struct Options {
  /// A cap: the best tier at or below it that the CPU has is used. Across processors, `neon` allows the x86
  /// tiers up to `sse41`, and those from `sse2` up allow `neon`. So the default allows everything.
  Isa isa = Isa::avx512;
  Precision precision = Precision::exact;
  Features without = {};  ///< Features to leave unused. A tier that needs one of them is passed over.
};

/// What a kernel is compiled for, once the options have met the CPU.
struct Target {
  Isa isa = Isa::scalar;
  Precision precision = Precision::exact;
  Features features = {};

  [[nodiscard]] constexpr bool has(Feature feature) const { return features.has(feature); }
  [[nodiscard]] constexpr bool fast() const { return precision == Precision::fast; }
  friend constexpr bool operator==(const Target&, const Target&) = default;
};

/// The target that `options` get on this CPU under LOOPSMITH_ISA. Throws Error if that names no tier.
[[nodiscard]] LOOPSMITH_API Target resolve(const Options& options = {});

[[nodiscard]] LOOPSMITH_API std::string_view name_of(Isa isa);
[[nodiscard]] LOOPSMITH_API std::string_view name_of(Feature feature);

/// The tier with this name, in any letter case. Throws Error, listing the names, if there is none.
[[nodiscard]] LOOPSMITH_API Isa parse_isa(std::string_view name);

}  // namespace loopsmith
