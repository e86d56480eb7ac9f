// Executable memory for the whole process. No mapping is ever both writable and executable.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace loopsmith::cache {

inline constexpr std::size_t code_alignment = 64;

enum class Placement : std::uint8_t {
  packed,         ///< In a block with other code, or failing that on private pages.
  private_pages,  ///< On pages of its own, where a debugger can set breakpoints.
};

class CodeBlock;

/// A copy of some machine code that can run, and that stays put and unchanged while this object lives.
class ExecutableCode {
 public:
  ExecutableCode() = default;
  /// If the system grants no executable memory, the result is empty and `refusal` says why.
  ExecutableCode(std::span<const std::uint8_t> code, Placement placement, std::string& refusal);
  ExecutableCode(ExecutableCode&& other) noexcept { swap(other); }
  ExecutableCode& operator=(ExecutableCode other) noexcept {
    swap(other);
    return *this;
  }
  ~ExecutableCode();

  [[nodiscard]] std::span<const std::uint8_t> bytes() const noexcept { return bytes_; }
  [[nodiscard]] bool is_packed() const noexcept { return block_ != nullptr; }
  /// The memory that it takes up, padding included.
  [[nodiscard]] std::size_t footprint() const noexcept;

 private:
  void swap(ExecutableCode& other) noexcept;

  std::span<std::uint8_t> bytes_;
  CodeBlock* block_ = nullptr;
  std::uint32_t fork_count_ = 0;  ///< When it was placed.
};

/// The memory of the blocks that no ExecutableCode accounts for: gaps in pages, and pages yet to be returned.
[[nodiscard]] std::size_t unused_code_bytes() noexcept;

/// Unmaps the empty block that is otherwise kept for the next code.
void release_spare_code_memory() noexcept;

}  // namespace loopsmith::cache
