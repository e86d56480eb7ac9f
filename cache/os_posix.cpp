#include "cache/os_posix.hpp"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <utility>

#ifdef __APPLE__
#include <libkern/OSCacheControl.h>
#endif

// Apple's processors run generated code only from pages that each thread sees as either writable or
// executable.
#if defined(__APPLE__) && defined(__aarch64__)
#define LOOPSMITH_MAP_JIT
#endif

namespace loopsmith::cache::os {
namespace {

std::error_code last_error() { return {errno, std::generic_category()}; }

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

std::size_t page_size() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

void call_around_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) {
  pthread_atfork(before, in_parent, in_child);
}

std::thread start_thread(std::function<void()> body) {
  const SignalsBlocked blocked;
  return std::thread(std::move(body));
}

Pages as_pages(void* address, std::size_t size) {
  return address == MAP_FAILED ? Pages{} : Pages{static_cast<std::uint8_t*>(address), size};
}

Pages map(std::size_t size, int protection, int flags, int file) {
  return as_pages(mmap(nullptr, size, protection, flags, file, 0), size);
}

void unmap(Pages pages) noexcept {
  if (!pages.empty()) munmap(pages.data(), pages.size());
}

std::optional<DualMapping> map_file_twice(int (*create)(), std::size_t size) {
  // Growing a file beyond this limit would not fail but kill the process, with SIGXFSZ.
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || std::cmp_less(limit.rlim_cur, size)) return std::nullopt;

  const int file = create();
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

Pages map_private(std::size_t size, std::error_code& error) {
#if defined(LOOPSMITH_MAP_JIT)
  const Pages pages = map(size, read_write | PROT_EXEC, MAP_PRIVATE | MAP_ANON | MAP_JIT);
  if (!pages.empty()) pthread_jit_write_protect_np(0);
#elif defined(PROT_MPROTECT)
  // NetBSD grants later only what is asked for now.
  const Pages pages = map(size, read_write | PROT_MPROTECT(PROT_EXEC), MAP_PRIVATE | MAP_ANON);
#else
  const Pages pages = map(size, read_write, MAP_PRIVATE | MAP_ANON);
#endif
  if (pages.empty()) error = last_error();
  return pages;
}

std::error_code make_executable([[maybe_unused]] Pages pages) {
#ifdef LOOPSMITH_MAP_JIT
  pthread_jit_write_protect_np(1);
  return {};
#else
  return mprotect(pages.data(), pages.size(), read_execute) == 0 ? std::error_code{} : last_error();
#endif
}

void clear_cache(Pages code) noexcept {
#ifdef __APPLE__
  sys_icache_invalidate(code.data(), code.size());
#else
  auto* first = reinterpret_cast<char*>(code.data());
  __builtin___clear_cache(first, first + code.size());
#endif
}

}  // namespace loopsmith::cache::os
