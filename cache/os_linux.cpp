#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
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

std::optional<DualMapping> map_twice(std::size_t size) {
  std::optional<DualMapping> views = map_file_twice(size);
  if (!views) views = map_anonymous_twice(size);
  if (views) madvise(views->writable.data(), size, MADV_DONTFORK);
  return views;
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
