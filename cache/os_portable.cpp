// The rest of os.hpp from POSIX alone, for macOS, the BSDs and any other such system.
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>

#include "cache/os_posix.hpp"

namespace loopsmith::cache::os {
namespace {

/// The name exists only for a moment, and O_EXCL refuses one that somebody else has made.
int create_shared_memory() {
#ifdef __APPLE__
  return -1;  // Its code signing may end a process that runs shared pages, rather than refuse to map them.
#else
  static constinit std::atomic<unsigned> serial = 0;
  for (int attempt = 0; attempt < 16; ++attempt) {
    std::array<char, 48> name;
    std::snprintf(name.data(), name.size(), "/loopsmith-%ld-%u", static_cast<long>(getpid()), serial++);
    const int file = shm_open(name.data(), O_RDWR | O_CREAT | O_EXCL, 0700);
    if (file >= 0) shm_unlink(name.data());
    if (file >= 0 || errno != EEXIST) return file;
  }
  return -1;
#endif
}

}  // namespace

// Threads that differ in this number at least stay off each other's cache lines.
unsigned ask_for_cpu() noexcept {
  const std::uint64_t thread = std::hash<std::thread::id>{}(std::this_thread::get_id());
  return static_cast<unsigned>(thread * 0x9E37'79B9'7F4A'7C15 >> 40U);
}

// Nothing tells. No costs memory, but is safe.
bool is_being_unloaded(const void*) noexcept { return false; }

std::optional<DualMapping> map_twice(std::size_t size) {
  const std::optional<DualMapping> views = map_file_twice(create_shared_memory, size);
  // Where there is no way to keep it from a child, the child leaves the writable view unused.
#if defined(INHERIT_NONE)
  if (views) minherit(views->writable.data(), size, INHERIT_NONE);
#elif defined(MAP_INHERIT_NONE)
  if (views) minherit(views->writable.data(), size, MAP_INHERIT_NONE);
#endif
  return views;
}

// If the system has no memory for the page, a system call that writes to it fails where a store would raise a
// signal.
bool commit(std::uint8_t* writable) noexcept {
  static_assert(sizeof(rlimit) <= commit_probe_size);
  return getrlimit(RLIMIT_FSIZE, reinterpret_cast<rlimit*>(writable)) == 0 || errno != EFAULT;
}

bool move_over(Pages, Pages) noexcept { return false; }

void discard(Pages writable) noexcept {
  posix_madvise(writable.data(), writable.size(), POSIX_MADV_DONTNEED);
}

bool flush_instructions(Pages code) noexcept {
  clear_cache(code);
  return false;
}

}  // namespace loopsmith::cache::os
