// DWARF call frame information, read off the instructions so that compiling need not record any.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "specializer/inspect/architecture.hpp"
#include "specializer/inspect/bytes.hpp"

namespace loopsmith::inspect {

struct EhFrame {
  Bytes bytes;
  std::size_t address_field = 0;  ///< The offset of the function's address.
};

/// An .eh_frame section for the function that starts with `text`. Without an `address`, the field is left
/// for a 32-bit relative relocation.
///
/// On x86 it follows pushes, pops and constant changes of rsp until rbp becomes the frame pointer, and
/// assumes that the code after a return runs in the frame that the epilogue took down.
[[nodiscard]] EhFrame eh_frame(Architecture architecture, std::span<const std::uint8_t> text,
                               std::optional<std::uint64_t> address);

}  // namespace loopsmith::inspect
