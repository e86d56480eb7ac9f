#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

#include <cerrno>
#include <csignal>
#include <string_view>
#include <utility>

#include "cache/os.hpp"

namespace loopsmith::cache::os {
namespace {

constexpr int read_write = PROT_READ | PROT_WRITE;
constexpr int read_execute = PROT_READ | PROT_EXEC;

std::error_code last_error() { return {errno, std::generic_category()}; }

Pages as_pages(void* address, std::size_t size) {
  return address == MAP_FAILED ? Pages{} : Pages{static_cast<std::uint8_t*>(address), size};
}

Pages map(std::size_t size, int protection, int flags, int file = -1) {
  return as_pages(mmap(nullptr, size, protection, flags, file, 0), size);
}

int create_memory_file() {
  // MFD_NOEXEC_SEAL forbids execve of the file, not mapping it. Some hardened kernels insist on the flag,
  // and those before 6.3 refuse it.
  constexpr unsigned noexec_seal = 8;
  const int file = memfd_create("loopsmith", MFD_CLOEXEC | noexec_seal);
  return file >= 0 || errno != EINVAL ? file : memfd_create("loopsmith", MFD_CLOEXEC);
}

std::optional<DualMapping> map_file_twice(std::size_t size) {
  // Growing a file beyond this limit would not fail but kill the process, with SIGXFSZ.
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < size) return std::nullopt;

  const int file = create_memory_file();
  if (file < 0) return std::nullopt;
  std::optional<DualMapping> views;
  if (ftruncate(file, static_cast<off_t>(size)) == 0) {
    views = DualMapping::of_both_or_neither(map(size, read_write, MAP_SHARED, file),
                                            map(size, read_execute, MAP_SHARED, file));
  }
  close(file);
  if (views && !commit(views->writable.data())) {
    unmap(views->writable);
    unmap(views->executable);
    return std::nullopt;
  }
  return views;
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

// A new thread starts with its creator's signal mask.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_{};
};

}  // namespace

std::size_t page_size() { return static_cast<std::size_t>(getpagesize()); }

unsigned ask_for_cpu() noexcept { return static_cast<unsigned>(sched_getcpu()); }

void call_around_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) {
  pthread_atfork(before, in_parent, in_child);
}

std::thread start_thread(std::function<void()> body) {
  const SignalsBlocked blocked;
  return std::thread(std::move(body));
}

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
  std::optional<DualMapping> views = map_file_twice(size);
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

Pages map_private(std::size_t size, std::error_code& error) {
  const Pages pages = map(size, read_write, MAP_PRIVATE | MAP_ANONYMOUS);
  if (pages.empty()) error = last_error();
  return pages;
}

std::error_code make_executable(Pages pages) {
  return mprotect(pages.data(), pages.size(), read_execute) == 0 ? std::error_code{} : last_error();
}

void unmap(Pages pages) noexcept {
  if (!pages.empty()) munmap(pages.data(), pages.size());
}

}  // namespace loopsmith::cache::os
