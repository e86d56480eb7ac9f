// Runs code in the default floating-point environment, whatever mode the host has put its thread in.
#pragma once

#include <array>
#include <cfenv>
#include <cstdint>
#include <type_traits>

#include <loopsmith/export.h>

namespace loopsmith {
namespace detail {

#if defined(__GNUC__) && (defined(__x86_64__) || defined(__i386__))

/// The mode and flags of SSE (MXCSR) and of x87. Writing them is slow, so only what differs is written.
class SavedFloatState {
 public:
  static bool is_default() noexcept {
    std::uint16_t control = 0;
    asm volatile("fnstcw %0" : "=m"(control));
    return control == default_control && (!has_sse() || (read_mxcsr() & ~flags) == default_mxcsr);
  }

  void enter_default() noexcept {
    has_sse_ = has_sse();
    if (has_sse_) {
      mxcsr_ = read_mxcsr();
      if ((mxcsr_ & ~flags) != default_mxcsr) write_mxcsr(default_mxcsr);
    }
    x87_ = read_x87();
    // The flags are cleared first, since fldcw would deliver a pending exception.
    if (x87_.control != default_control) asm volatile("fnclex; fldcw %0" : : "m"(default_control) : "memory");
  }

  void restore() const noexcept {
    if (has_sse_ && read_mxcsr() != mxcsr_) write_mxcsr(mxcsr_);
    const X87 now = read_x87();
    if (now.control == x87_.control && ((now.status ^ x87_.status) & flags) == 0) return;
    // The status word can be written only as part of the whole environment.
    std::array<std::uint32_t, 7> environment{};
    asm volatile("fnstenv %0" : "=m"(environment) : : "memory");
    environment[0] = x87_.control;
    environment[1] = (environment[1] & ~flags) | (x87_.status & flags);
    asm volatile("fldenv %0" : : "m"(environment) : "memory");
  }

 private:
  struct X87 {
    std::uint16_t control = 0;
    std::uint16_t status = 0;
  };

  static constexpr std::uint32_t flags = 0x3F;  // The six exceptions, in MXCSR and in the x87 status word.
  static constexpr std::uint32_t default_mxcsr = 0x1F80;
  LOOPSMITH_LOCAL static constexpr std::uint16_t default_control = 0x037F;

  static bool has_sse() noexcept {
#ifdef __SSE__
    return true;
#else
    __builtin_cpu_init();
    return __builtin_cpu_supports("sse") != 0;
#endif
  }

  static std::uint32_t read_mxcsr() noexcept {
    std::uint32_t value = 0;
    asm volatile("stmxcsr %0" : "=m"(value) : : "memory");
    return value;
  }

  static void write_mxcsr(std::uint32_t value) noexcept {
    asm volatile("ldmxcsr %0" : : "m"(value) : "memory");
  }

  static X87 read_x87() noexcept {
    std::uint16_t control = 0;
    std::uint16_t status = 0;
    asm volatile("fnstcw %0; fnstsw %1" : "=m"(control), "=a"(status) : : "memory");
    return {control, status};
  }

  std::uint32_t mxcsr_ = 0;
  X87 x87_;
  bool has_sse_ = false;
};

#elif defined(__GNUC__) && defined(__aarch64__)

/// The mode (FPCR, whose default is 0) and the flags (FPSR). Only what differs is written.
class SavedFloatState {
 public:
  static bool is_default() noexcept {
    std::uint64_t control = 0;
    asm volatile("mrs %0, fpcr" : "=r"(control));
    return control == 0;
  }

  void enter_default() noexcept {
    asm volatile("mrs %0, fpcr; mrs %1, fpsr" : "=r"(control_), "=r"(status_) : : "memory");
    if (control_ != 0) asm volatile("msr fpcr, xzr" : : : "memory");
  }

  void restore() const noexcept {
    std::uint64_t status = 0;
    asm volatile("mrs %0, fpsr" : "=r"(status) : : "memory");
    if (status != status_) asm volatile("msr fpsr, %0" : : "r"(status_) : "memory");
    if (control_ != 0) asm volatile("msr fpcr, %0" : : "r"(control_) : "memory");
  }

 private:
  std::uint64_t control_ = 0;
  std::uint64_t status_ = 0;
};

#else

class SavedFloatState {
 public:
  /// Standard C++ cannot tell whether denormals are flushed.
  static bool is_default() noexcept { return false; }

  void enter_default() noexcept {
    std::fegetenv(&environment_);
    std::fesetenv(FE_DFL_ENV);
  }

  void restore() const noexcept { std::fesetenv(&environment_); }

 private:
  std::fenv_t environment_{};
};

#endif

}  // namespace detail

/// While it lives, this thread rounds to nearest, keeps denormals and masks every floating-point exception.
/// It then puts back the caller's mode and exception flags.
///
/// Compilers keep calls, loads and stores inside the scope, but may move arithmetic on local values across
/// its ends. For such arithmetic use `in_default_float_environment`.
class DefaultFloatEnvironment {
 public:
  [[nodiscard]] DefaultFloatEnvironment() noexcept { saved_.enter_default(); }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;
  ~DefaultFloatEnvironment() { saved_.restore(); }

  /// Whether the thread is in the default mode already. A hot path that may leave exception flags set can
  /// ask this first, at a quarter of the cost of the guard.
  [[nodiscard]] static bool is_in_force() noexcept { return detail::SavedFloatState::is_default(); }

 private:
  detail::SavedFloatState saved_;
};

/// `work()` under a DefaultFloatEnvironment. The call is opaque to the compiler, so no arithmetic leaves it.
template <class Work>
decltype(auto) in_default_float_environment(Work work) {
  const DefaultFloatEnvironment environment;
  auto* const volatile call = +[](Work& each) -> decltype(auto) { return each(); };
  return call(work);
}

namespace detail {

/// `static_cast<To>(number)` as the default environment rounds it.
template <class To, class From>
[[gnu::always_inline]] inline To converted_by_default(From number) {
  if constexpr (std::is_floating_point_v<To> && !std::is_same_v<To, From>) {
    if (!LOOPSMITH_IS_CONSTANT(number) && !DefaultFloatEnvironment::is_in_force()) [[unlikely]]
      return in_default_float_environment([number] { return static_cast<To>(number); });
  }
  return static_cast<To>(number);
}

}  // namespace detail

}  // namespace loopsmith
