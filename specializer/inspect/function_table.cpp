#include "specializer/inspect/function_table.hpp"

#ifdef _WIN64

#include <windows.h>

namespace loopsmith::inspect {
namespace {

/// The table that x86::Frame puts at the end of the code. Null for assembly text, which has none.
RUNTIME_FUNCTION* table_of(const service::Entry& entry) {
  const std::span code = entry.code();
  if (code.size() < entry.text_end() + sizeof(RUNTIME_FUNCTION) || code.size() % 4 != 0) return nullptr;
  auto* table = reinterpret_cast<RUNTIME_FUNCTION*>(const_cast<std::uint8_t*>(code.data() + code.size())) - 1;
  const bool fits = table->BeginAddress == entry.entry_offset() && table->EndAddress == entry.text_end() &&
                    table->UnwindData >= entry.text_end() && table->UnwindData < code.size();
  return fits ? table : nullptr;
}

}  // namespace

void add_function_table(const service::Entry& entry) noexcept {
  if (auto* table = table_of(entry))
    RtlAddFunctionTable(table, 1, reinterpret_cast<DWORD64>(entry.code().data()));
}

void remove_function_table(const service::Entry& entry) noexcept {
  if (auto* table = table_of(entry)) RtlDeleteFunctionTable(table);
}

}  // namespace loopsmith::inspect

#else

namespace loopsmith::inspect {

void add_function_table(const service::Entry&) noexcept {}
void remove_function_table(const service::Entry&) noexcept {}

}  // namespace loopsmith::inspect

#endif
