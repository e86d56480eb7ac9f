// Everything that the cache asks of the operating system.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <system_error>
#include <thread>

namespace loopsmith::cache::os {

using Pages = std::span<std::uint8_t>;

[[nodiscard]] std::size_t page_size();

/// The slow way to current_cpu().
[[nodiscard]] unsigned ask_for_cpu() noexcept;

void call_around_fork(void (*before)(), void (*in_parent)(), void (*in_child)());

/// Starts a thread that receives none of the process's signals.
[[nodiscard]] std::thread start_thread(std::function<void()> body);

/// For a destructor function of the module that `address` lies in: whether it runs because that module is
/// being unloaded, and not because the process exits.
[[nodiscard]] bool is_being_unloaded(const void* address) noexcept;

/// Unmaps a whole mapping. Does nothing if `pages` is empty.
void unmap(Pages pages) noexcept;

/// The same memory at two addresses, with its first page committed. A forked child shares it, but inherits
/// only the executable view.
struct DualMapping {
  Pages writable;
  Pages executable;

  static std::optional<DualMapping> of_both_or_neither(Pages writable, Pages executable) {
    if (!writable.empty() && !executable.empty()) return DualMapping{writable, executable};
    unmap(writable);
    unmap(executable);
    return std::nullopt;
  }
};

[[nodiscard]] std::optional<DualMapping> map_twice(std::size_t size);

/// Has the system back the page at this address of a writable view, which a plain write could answer only
/// with a signal. Returns false if there is no memory for it. Overwrites up to `commit_probe_size` bytes.
[[nodiscard]] bool commit(std::uint8_t* writable) noexcept;
inline constexpr std::size_t commit_probe_size = 16;

/// Puts the mapping `from` in the place of `to`, in one step as other threads see it. False if it cannot.
[[nodiscard]] bool move_over(Pages from, Pages to) noexcept;

/// Gives the memory behind part of a writable view back to the system. Its contents are lost.
void discard(Pages writable) noexcept;

/// Private, writable pages. Empty on failure, with the cause in `error`.
[[nodiscard]] Pages map_private(std::size_t size, std::error_code& error);

/// Turns private pages from writable to executable.
[[nodiscard]] std::error_code make_executable(Pages pages);

/// Drops `code` from every processor's instruction cache. Returns whether it could also make every thread
/// drop the instructions that it has already fetched.
bool flush_instructions(Pages code) noexcept;

}  // namespace loopsmith::cache::os
