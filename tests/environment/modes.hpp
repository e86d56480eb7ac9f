// The floating-point modes that a host may put its thread in.
#pragma once

#include <array>
#include <cfenv>
#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#ifdef __SSE__
#include <xmmintrin.h>
#endif

namespace loopsmith::test {

struct FloatMode {
  int rounding = FE_TONEAREST;
  bool flushes_results = false;   ///< FTZ
  bool flushes_operands = false;  ///< DAZ
  bool traps = false;             ///< Every exception is unmasked.

  [[nodiscard]] std::string name() const {
    const std::string direction = rounding == FE_UPWARD       ? "upward"
                                  : rounding == FE_DOWNWARD   ? "downward"
                                  : rounding == FE_TOWARDZERO ? "toward_zero"
                                                              : "nearest";
    return direction + (flushes_results ? "_ftz" : "") + (flushes_operands ? "_daz" : "") +
           (traps ? "_traps" : "");
  }

  friend std::ostream& operator<<(std::ostream& out, const FloatMode& mode) { return out << mode.name(); }
};

/// Those that a kernel may be called in, the default first.
[[nodiscard]] inline std::vector<FloatMode> calling_modes() {
  std::vector<FloatMode> modes;
  for (const int rounding : {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
    for (int flush = 0; flush < 4; ++flush) modes.push_back({rounding, flush % 2 != 0, flush / 2 != 0});
  }
  return modes;
}

/// Each departure from the default by itself, and all at once.
[[nodiscard]] inline std::vector<FloatMode> compiling_modes() {
  return {{.rounding = FE_UPWARD},      {.rounding = FE_DOWNWARD},  {.rounding = FE_TOWARDZERO},
          {.flushes_results = true},    {.flushes_operands = true}, {.traps = true},
          {FE_UPWARD, true, true, true}};
}

/// Puts the thread in a mode while it lives, as far as the processor has that mode.
class ScopedMode {
 public:
  explicit ScopedMode(const FloatMode& mode) {
    std::fegetenv(&before_);
    std::feclearexcept(FE_ALL_EXCEPT);
    std::fesetround(mode.rounding);
#ifdef __GLIBC__
    if (mode.traps) feenableexcept(FE_ALL_EXCEPT);
#endif
#ifdef __SSE__
    constexpr unsigned ftz = 0x8000;
    constexpr unsigned daz = 0x40;
    constexpr unsigned masks = 0x1F80;  // With that of denormal operands, which <cfenv> does not know.
    _mm_setcsr((_mm_getcsr() & ~(mode.traps ? masks | 0x3FU : 0)) | (mode.flushes_results ? ftz : 0) |
               (mode.flushes_operands ? daz : 0));
#elif defined(__aarch64__)
    if (mode.flushes_results || mode.flushes_operands)
      asm volatile("msr fpcr, %0" : : "r"(control() | 1U << 24U));
#endif
    set_ = state();
  }

  ScopedMode(const ScopedMode&) = delete;
  ScopedMode& operator=(const ScopedMode&) = delete;
  ~ScopedMode() { std::fesetenv(&before_); }

  /// Whether the mode is still what was set.
  [[nodiscard]] bool is_unchanged() const { return state() == set_; }

 private:
  using State = std::array<std::uint64_t, 3>;

  static std::uint64_t control() {
    std::uint64_t bits = 0;
#ifdef __SSE__
    bits = _mm_getcsr() & ~0x3FU;
#elif defined(__aarch64__)
    asm volatile("mrs %0, fpcr" : "=r"(bits));
#endif
    return bits;
  }

  static State state() {
    State now{control(), static_cast<std::uint64_t>(std::fegetround())};
#ifdef __GLIBC__
    now[2] = static_cast<std::uint64_t>(fegetexcept());
#endif
    return now;
  }

  std::fenv_t before_{};
  State set_{};
};

}  // namespace loopsmith::test
