#include "specializer/inspect/gdb.hpp"

#include <map>
#include <mutex>
#include <utility>

#include "cache/process_lock.hpp"
#include "cache/unload.hpp"

// The layouts and the two symbols are fixed by the chapter "JIT Compilation Interface" of gdb's manual.
// gdb looks for them in each program and shared object. They are weak, because another JIT that is linked
// into the same one defines them too, and protected, so that no list is shared with another one's JIT.
#ifdef __ELF__
#define LOOPSMITH_FOR_GDB [[gnu::weak, gnu::visibility("protected")]]
#else
#define LOOPSMITH_FOR_GDB
#endif

namespace loopsmith::inspect {

extern "C" {

struct JitCodeEntry {
  JitCodeEntry* next;
  JitCodeEntry* previous;
  const std::uint8_t* object;
  std::uint64_t size;
};

struct JitDescriptor {
  enum Action : std::uint32_t { none, added, removed };

  std::uint32_t version;
  Action action;
  JitCodeEntry* relevant;
  JitCodeEntry* first;
};

LOOPSMITH_FOR_GDB JitDescriptor __jit_debug_descriptor{1, JitDescriptor::none, nullptr, nullptr};

/// gdb keeps a breakpoint here.
LOOPSMITH_FOR_GDB [[gnu::noinline]] void __jit_debug_register_code() { LOOPSMITH_COMPILER_BARRIER(); }

}  // extern "C"

namespace {

struct Announced {
  Bytes object;
  JitCodeEntry entry = {};
};

constinit cache::ProcessLock lock;
constinit cache::Lasting<std::map<std::uint64_t, Announced>> by_address;

void notify(JitDescriptor::Action action, JitCodeEntry& entry) {
  __jit_debug_descriptor.action = action;
  __jit_debug_descriptor.relevant = &entry;
  __jit_debug_register_code();
}

}  // namespace

void announce_to_gdb(const ElfFunction& function) {
  Bytes built = elf_object(function);
  const std::scoped_lock guard(lock);
  auto& [object, entry] = by_address.get()[*function.address];
  object = std::move(built);
  entry = {std::exchange(__jit_debug_descriptor.first, &entry), nullptr, object.data(), object.size()};
  if (entry.next) entry.next->previous = &entry;
  notify(JitDescriptor::added, entry);
}

void withdraw_from_gdb(std::uint64_t address) noexcept {
  const std::scoped_lock guard(lock);
  auto* const announced = by_address.find();
  if (!announced) return;
  const auto found = announced->find(address);
  if (found == announced->end()) return;
  JitCodeEntry& entry = found->second.entry;
  (entry.previous ? entry.previous->next : __jit_debug_descriptor.first) = entry.next;
  if (entry.next) entry.next->previous = entry.previous;
  notify(JitDescriptor::removed, entry);
  announced->erase(found);
}

}  // namespace loopsmith::inspect
