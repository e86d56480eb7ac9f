#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <utility>

#include "cache/os.hpp"
#include "cache/process_lock.hpp"

namespace loopsmith::cache {

static_assert(sizeof(SRWLOCK) == sizeof(void*) && sizeof(CONDITION_VARIABLE) == sizeof(void*));

void StaticMutex::lock() noexcept { AcquireSRWLockExclusive(reinterpret_cast<SRWLOCK*>(&state_)); }

void StaticMutex::unlock() noexcept { ReleaseSRWLockExclusive(reinterpret_cast<SRWLOCK*>(&state_)); }

void StaticMutex::wait() noexcept {
  SleepConditionVariableSRW(reinterpret_cast<CONDITION_VARIABLE*>(&sleepers_),
                            reinterpret_cast<SRWLOCK*>(&state_), INFINITE, 0);
}

void StaticMutex::notify_all() noexcept {
  WakeAllConditionVariable(reinterpret_cast<CONDITION_VARIABLE*>(&sleepers_));
}

}  // namespace loopsmith::cache

namespace loopsmith::cache::os {
namespace {

std::error_code last_error() { return {static_cast<int>(GetLastError()), std::system_category()}; }

Pages as_pages(void* address, std::size_t size) {
  return address ? Pages{static_cast<std::uint8_t*>(address), size} : Pages{};
}

}  // namespace

std::size_t page_size() {
  SYSTEM_INFO system;
  GetSystemInfo(&system);
  return system.dwPageSize;
}

unsigned ask_for_cpu() noexcept { return GetCurrentProcessorNumber(); }

// Windows has no fork, and no signals.
void call_around_fork(void (*)(), void (*)(), void (*)()) {}

std::thread start_thread(std::function<void()> body) { return std::thread(std::move(body)); }

bool is_being_unloaded(const void* address) noexcept {
  HMODULE module = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                     static_cast<LPCWSTR>(address), &module);
  if (!module || module == GetModuleHandleW(nullptr)) return false;
  const FARPROC is_exiting = GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "RtlDllShutdownInProgress");
  return is_exiting && !reinterpret_cast<BOOLEAN(WINAPI*)()>(reinterpret_cast<void (*)()>(is_exiting))();
}

std::optional<DualMapping> map_twice(std::size_t size) {
  // The section's protection is only the most that a view of it may ask for.
  const auto wide_size = static_cast<std::uint64_t>(size);
  HANDLE section = CreateFileMappingW(INVALID_HANDLE_VALUE, nullptr, PAGE_EXECUTE_READWRITE,
                                      static_cast<DWORD>(wide_size >> 32), static_cast<DWORD>(size), nullptr);
  if (!section) return std::nullopt;
  const Pages writable = as_pages(MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, size), size);
  const Pages executable =
      as_pages(MapViewOfFile(section, FILE_MAP_READ | FILE_MAP_EXECUTE, 0, 0, size), size);
  CloseHandle(section);
  return DualMapping::of_both_or_neither(writable, executable);
}

// A section is committed whole when it is made.
bool commit(std::uint8_t*) noexcept { return true; }

// Only a fork calls for it.
bool move_over(Pages, Pages) noexcept { return false; }

void discard(Pages writable) noexcept {
  VirtualAlloc(writable.data(), writable.size(), MEM_RESET, PAGE_READWRITE);
}

Pages map_private(std::size_t size, std::error_code& error) {
  const Pages pages = as_pages(VirtualAlloc(nullptr, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE), size);
  if (pages.empty()) error = last_error();
  return pages;
}

std::error_code make_executable(Pages pages) {
  DWORD previous = 0;
  return VirtualProtect(pages.data(), pages.size(), PAGE_EXECUTE_READ, &previous) ? std::error_code{}
                                                                                  : last_error();
}

void unmap(Pages pages) noexcept {
  if (!pages.empty() && !UnmapViewOfFile(pages.data())) VirtualFree(pages.data(), 0, MEM_RELEASE);
}

bool flush_instructions(Pages code) noexcept {
  const bool flushed = FlushInstructionCache(GetCurrentProcess(), code.data(), code.size()) != 0;
  FlushProcessWriteBuffers();
  return flushed;
}

}  // namespace loopsmith::cache::os
