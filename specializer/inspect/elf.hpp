// 64-bit ELF objects that hold one function.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "specializer/inspect/architecture.hpp"
#include "specializer/inspect/bytes.hpp"

namespace loopsmith::inspect {

struct ElfFunction {
  Architecture architecture;
  std::string_view symbol;
  std::span<const std::uint8_t> bytes;  ///< Laid out as in targets::Code.
  std::size_t entry;
  std::size_t text_end;
  /// Where the bytes are in this process, for a debugger. Without it, the object is for a linker.
  std::optional<std::uint64_t> address = {};
};

[[nodiscard]] Bytes elf_object(const ElfFunction& function);

}  // namespace loopsmith::inspect
