// What Linux adds to POSIX.
#include <dlfcn.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

#include <cerrno>
#include <string_view>
#include <utility>

#include "cache/os_posix.hpp"

namespace loopsmith::cache::os {
namespace {

int create_memory_file() {
  // MFD_NOEXEC_SEAL forbids execve of the file, not mapping it. Some hardened kernels insist on the flag,
  // and those before 6.3 refuse it.
  constexpr unsigned noexec_seal = 8;
  const int file = memfd_create("loopsmith", MFD_CLOEXEC | noexec_seal);
  return file >= 0 || errno != EINVAL ? file : memfd_create("loopsmith", MFD_CLOEXEC);
}

// Needs no descriptor: mremap from a length of zero clones a shared mapping. The clone starts out
// executable and gives that up, since PR_SET_MDWE forbids the opposite change.
std::optional<DualMapping> map_anonymous_twice(std::size_t size) {
  const Pages executable = map(size, read_execute, MAP_SHARED | MAP_ANONYMOUS);
  if (executable.empty()) return std::nullopt;
  Pages writable = as_pages(mremap(executable.data(), 0, size, MREMAP_MAYMOVE), size);
  if (!writable.empty() && mprotect(writable.data(), size, read_write) != 0) {
    unmap(std::exchange(writable, {}));
  }
  return DualMapping::of_both_or_neither(writable, executable);
}

_Unwind_Reason_Code look_for_dlclose(_Unwind_Context* frame, void* found) {
  Dl_info symbol{};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): one before the return address is inside the call.
  const auto* call = reinterpret_cast<const void*>(_Unwind_GetIP(frame) - 1);
  const bool named = dladdr(call, &symbol) != 0 && symbol.dli_sname;
  if (!named || std::string_view(symbol.dli_sname) != "dlclose") return _URC_NO_REASON;
  *static_cast<bool*>(found) = true;
  return _URC_END_OF_STACK;
}

}  // namespace

unsigned ask_for_cpu() noexcept { return static_cast<unsigned>(sched_getcpu()); }

// The loader runs the same destructors in both cases and does not say which it is, so the call stack has to.
// If that cannot be walked the answer is no, which costs memory but is safe.
bool is_being_unloaded(const void* address) noexcept {
  Dl_info module{};
  Dl_info program{};
  if (dladdr(address, &module) == 0) return false;  // The program is linked statically.
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  dladdr(reinterpret_cast<void*>(getauxval(AT_PHDR)), &program);
  bool found = false;
  if (module.dli_fbase != program.dli_fbase) _Unwind_Backtrace(look_for_dlclose, &found);
  return found;
}

std::optional<DualMapping> map_twice(std::size_t size) {
  std::optional<DualMapping> views = map_file_twice(create_memory_file, size);
  if (!views) views = map_anonymous_twice(size);
  if (views) madvise(views->writable.data(), size, MADV_DONTFORK);
  return views;
}

// A memory file is charged page by page, so under strict overcommit the first write to a page can raise
// SIGBUS. If the kernel makes that write, it returns EFAULT instead. Any system call that stores a result
// will do, and unlike MADV_POPULATE_WRITE this one exists before Linux 5.14.
bool commit(std::uint8_t* writable) noexcept {
  return syscall(SYS_prlimit64, 0, RLIMIT_FSIZE, nullptr, writable) == 0 || errno != EFAULT;
}

bool move_over(Pages from, Pages to) noexcept {
  return mremap(from.data(), from.size(), to.size(), MREMAP_MAYMOVE | MREMAP_FIXED, to.data()) != MAP_FAILED;
}

void discard(Pages writable) noexcept { madvise(writable.data(), writable.size(), MADV_REMOVE); }

// Invalidating the caches reaches every core, but not what a core has already fetched. This barrier does,
// from Linux 4.16 on. A process has to register for it first.
bool flush_instructions(Pages code) noexcept {
  constexpr int synchronize_cores = 1 << 5;
  constexpr int register_for_it = 1 << 6;
  const auto barrier = [](int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; };
  clear_cache(code);
  return barrier(synchronize_cores) || (barrier(register_for_it) && barrier(synchronize_cores));
}

}  // namespace loopsmith::cache::os
