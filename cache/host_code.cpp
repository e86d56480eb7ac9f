#include "cache/host_code.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

namespace loopsmith::cache {
namespace {

#if defined(__x86_64__) || defined(__i386__) || defined(_M_X64) || defined(_M_IX86)
constexpr bool has_coherent_fetch = true;
constexpr std::uint8_t trap = 0xCC;  // int3

/// endbr64 or endbr32; mov eax, value; ret
constexpr std::array<std::uint8_t, 10> function_returning(std::uint8_t value) {
  return {0xF3, 0x0F, 0x1E, sizeof(void*) == 8 ? 0xFA : 0xFB, 0xB8, value, 0, 0, 0, 0xC3};
}
#else
// Only one other processor has a back end.
constexpr bool has_coherent_fetch = false;
constexpr std::uint8_t trap = 0;  // Four of them are udf.

/// bti c; mov w0, value; ret
constexpr std::array<std::uint8_t, 12> function_returning(std::uint8_t value) {
  return std::bit_cast<std::array<std::uint8_t, 12>>(
      std::array<std::uint32_t, 3>{0xD503'245F, 0x5280'0000U | value << 5U, 0xD65F'03C0});
}
#endif

/// False if another thread may yet run instructions that it fetched from there before.
bool synchronize(os::Pages code) noexcept { return has_coherent_fetch || os::flush_instructions(code); }

}  // namespace

void publish(os::Pages code) noexcept { synchronize(code); }

void fill_with_traps(os::Pages code) noexcept { std::ranges::fill(code, trap); }

bool rewrites_take_effect(const os::DualMapping& views) noexcept {
  // Clang's function sanitizer reads the bytes in front of whatever is called.
  constexpr std::size_t offset = rewrite_probe_size / 2;
  const auto returns = [&views](std::uint8_t value) {
    std::ranges::copy(function_returning(value), &views.writable[offset]);
    return synchronize(views.executable.first(rewrite_probe_size)) &&
           reinterpret_cast<int (*)()>(&views.executable[offset])() == value;
  };
  const bool effective = returns(1) && returns(2);
  fill_with_traps(views.writable.first(rewrite_probe_size));
  return effective;
}

}  // namespace loopsmith::cache
