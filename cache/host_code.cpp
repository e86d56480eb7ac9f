#include "cache/host_code.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

namespace loopsmith::cache {

void fill_with_traps(os::Pages code) noexcept {
  constexpr std::uint8_t int3 = 0xCC;
  std::ranges::fill(code, int3);
}

bool rewrites_take_effect([[maybe_unused]] const os::DualMapping& views) noexcept {
#if defined(__x86_64__) || defined(__i386__)
  // Clang's function sanitizer reads the bytes in front of whatever is called.
  constexpr std::size_t offset = rewrite_probe_size / 2;
  const auto returns = [&views](std::uint8_t value) {
    // endbr64 or endbr32; mov eax, value; ret
    const std::array<std::uint8_t, 10> code{
        0xF3, 0x0F, 0x1E, sizeof(void*) == 8 ? 0xFA : 0xFB, 0xB8, value, 0, 0, 0, 0xC3};
    std::ranges::copy(code, &views.writable[offset]);
    return reinterpret_cast<int (*)()>(&views.executable[offset])() == value;
  };
  const bool effective = returns(1) && returns(2);
  fill_with_traps(views.writable.first(rewrite_probe_size));
  return effective;
#else
  return false;
#endif
}

}  // namespace loopsmith::cache
