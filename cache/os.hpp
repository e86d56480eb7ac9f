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

/// The CPU that this thread ran on a moment ago. It is a hint, so any value is correct.
[[nodiscard]] unsigned current_cpu() noexcept;

void call_around_fork(void (*before)(), void (*in_parent)(), void (*in_child)());

/// Starts a thread that receives none of the process's signals.
[[nodiscard]] std::thread start_thread(std::function<void()> body);

/// The same memory at two addresses. A forked child shares it, but inherits only the executable view.
struct DualMapping {
  Pages writable;
  Pages executable;
};

[[nodiscard]] std::optional<DualMapping> map_twice(std::size_t size);

/// Gives the memory behind part of a writable view back to the system. It then reads as zeros.
void discard(Pages writable) noexcept;

/// Private, writable pages. Empty on failure, with the cause in `error`.
[[nodiscard]] Pages map_private(std::size_t size, std::error_code& error);

/// Turns private pages from writable to executable.
[[nodiscard]] std::error_code make_executable(Pages pages);

void unmap(Pages pages) noexcept;

}  // namespace loopsmith::cache::os
