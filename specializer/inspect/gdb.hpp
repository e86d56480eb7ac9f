// gdb's interface for code that is generated at run time.
#pragma once

#include <cstdint>

#include "specializer/inspect/elf.hpp"

namespace loopsmith::inspect {

/// The function must have an address.
void announce_to_gdb(const ElfFunction& function);

/// Does nothing unless a function at this address was announced.
void withdraw_from_gdb(std::uint64_t address) noexcept;

}  // namespace loopsmith::inspect
