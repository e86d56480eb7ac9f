// x86-64 ELF objects that hold one function.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "specializer/inspect/bytes.hpp"

namespace loopsmith::inspect {

#if defined(__x86_64__) || defined(_M_X64)
inline constexpr bool is_x86_64 = true;
#else
inline constexpr bool is_x86_64 = false;
#endif

struct ElfFunction {
  std::string_view symbol;
  std::span<const std::uint8_t> bytes;  ///< Laid out as in targets::Code.
  std::size_t entry;
  std::size_t text_end;
  /// Where the bytes are in this process, for a debugger. Without it, the object is for a linker.
  std::optional<std::uint64_t> address = {};
};

[[nodiscard]] Bytes elf_object(const ElfFunction& function);

}  // namespace loopsmith::inspect
