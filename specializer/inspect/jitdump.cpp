#include "specializer/inspect/jitdump.hpp"

#include <loopsmith/error.hpp>

#ifdef __linux__

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <ctime>
#include <mutex>
#include <string>
#include <system_error>
#include <utility>

#include "cache/process_lock.hpp"
#include "cache/unload.hpp"
#include "specializer/inspect/architecture.hpp"
#include "specializer/inspect/bytes.hpp"

// The format is that of tools/perf/Documentation/jitdump-specification.txt in the Linux sources.
namespace loopsmith::inspect {
namespace {

constinit cache::ProcessLock lock;
constinit int descriptor = -1;
constinit void* mapping = nullptr;
constinit pid_t owner = 0;
constinit std::uint64_t functions_written = 0;

/// The clock of `perf record -k 1`.
std::uint64_t timestamp() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * std::uint64_t{1'000'000'000} + now.tv_nsec;
}

[[noreturn]] void fail(const std::string& action) {
  throw Error("cannot " + action + " for perf: " + std::generic_category().message(errno));
}

void write_all(std::span<const std::uint8_t> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail("write the jitdump file");
    if (written > 0) bytes = bytes.subspan(written);
  }
}

constexpr int header_size = 40;

void close_file() noexcept {
  if (mapping) munmap(std::exchange(mapping, nullptr), header_size);
  if (descriptor >= 0) close(std::exchange(descriptor, -1));
}

[[gnu::destructor(cache::lasting_unload_priority)]] void unload() noexcept {
  if (descriptor >= 0 && cache::is_being_unloaded()) close_file();
}

void open_unless_open() {
  const pid_t process = getpid();
  if (owner == process) return;
  close_file();

  const char* directory = secure_getenv("JITDUMPDIR");
  const std::string path = std::string(directory && *directory != 0 ? directory : ".") + "/jit-" +
                           std::to_string(process) + ".dump";
  // An earlier process with the same number may have left one. Creating it anew follows no link.
  unlink(path.c_str());
  descriptor = open(path.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor < 0) fail("create " + path);

  constexpr std::uint32_t magic = 0x4A69'5444;
  constexpr int version = 1;
  write_all(Bytes()
                .u32(magic)
                .u32(version)
                .u32(header_size)
                .u32(static_cast<int>(host_architecture.value_or(Architecture::x86)))
                .u32(0)
                .u32(process)
                .u64(timestamp())
                .u64(0));
  // perf finds the file by seeing it mapped as code.
  void* const mapped = mmap(nullptr, header_size, PROT_READ | PROT_EXEC, MAP_PRIVATE, descriptor, 0);
  if (mapped == MAP_FAILED) fail("map " + path);
  mapping = mapped;
  owner = process;
}

}  // namespace

void open_jitdump() {
  const std::scoped_lock guard(lock);
  open_unless_open();
}

void write_to_jitdump(std::string_view symbol, std::span<const std::uint8_t> code) {
  constexpr int code_load = 0;
  constexpr int fixed_size = 56;
  const auto address = reinterpret_cast<std::uintptr_t>(code.data());
  const std::scoped_lock guard(lock);
  open_unless_open();
  Bytes record;
  record.u32(code_load).u32(fixed_size + symbol.size() + 1 + code.size()).u64(timestamp());
  record.u32(owner).u32(gettid()).u64(address).u64(address).u64(code.size()).u64(functions_written++);
  write_all(record.string(symbol).append(code));
}

}  // namespace loopsmith::inspect

#else

namespace loopsmith::inspect {

void open_jitdump() { throw Error("perf is available on Linux only"); }

void write_to_jitdump(std::string_view, std::span<const std::uint8_t>) { open_jitdump(); }

}  // namespace loopsmith::inspect

#endif
