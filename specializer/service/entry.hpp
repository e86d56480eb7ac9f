// One specialization: its source, and the code that runs it.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include <loopsmith/detail/request.hpp>
#include <loopsmith/options.hpp>

#include "cache/code_memory.hpp"
#include "specializer/service/observer.hpp"
#include "specializer/service/source.hpp"

namespace loopsmith {
class FunctionBase;
}

namespace loopsmith::service {

/// What a Specializer counts. Its entries share it, because a background compile may finish after it is gone.
struct Tally {
  std::atomic<std::uint64_t> misses = 0;
  std::atomic<std::uint64_t> compile_nanoseconds = 0;
  std::atomic<std::uint64_t> no_tier = 0;
  std::atomic<std::uint64_t> unsupported = 0;
  std::atomic<std::uint64_t> no_executable_memory = 0;
};

/// An entry is settled once compiling has given machine code or a reason to fall back. It then never changes.
class Entry : public detail::Callable {
 public:
  using Clock = std::chrono::steady_clock;

  /// Runs the request's recipe. The result cannot be called until prepare().
  Entry(const detail::Request& request, const Target& target, bool scalar_by_choice,
        std::shared_ptr<Tally> tally, CodeObserver& observer);
  ~Entry() override;

  [[nodiscard]] static Entry& of(const cache::Lease& lease) { return *static_cast<Entry*>(lease.get()); }
  /// Throws Error if the handle is empty.
  [[nodiscard]] static const Entry& of(const FunctionBase& function);

  /// Makes a new entry callable, before any other thread sees it. Its time counts from `start`.
  void prepare(Clock::time_point start, detail::OnMiss on_miss);
  /// True for the first caller in each process, who must then have wait() called in the background.
  [[nodiscard]] bool try_schedule() noexcept;
  /// Undoes try_schedule(), if the job could not be queued.
  void cancel_schedule() noexcept { scheduled_in_ = never; }

  // These take a lease on this entry. They are virtual so that they run in the copy of the library that owns
  // the entry and its locks, whichever module has the handle.

  /// Returns once the entry is settled, by this thread or another.
  virtual void wait(const cache::Lease& lease) const;
  virtual void pin(const cache::Lease& lease) const noexcept;

  [[nodiscard]] bool is_settled() const noexcept { return settled.load(std::memory_order_acquire); }
  [[nodiscard]] const Source& source() const noexcept { return *source_; }
  [[nodiscard]] const Target& target() const noexcept { return target_; }
  [[nodiscard]] Isa isa() const noexcept;
  [[nodiscard]] std::string fallback_reason() const;
  [[nodiscard]] std::size_t stack_bytes() const noexcept;
  [[nodiscard]] bool fell_back() const noexcept { return is_settled() && fallback_reason_; }

  /// The placed targets::Code, empty on the scalar path. These three are for settled entries and for
  /// observers.
  [[nodiscard]] std::span<const std::uint8_t> code() const noexcept { return code_.bytes(); }
  [[nodiscard]] std::size_t entry_offset() const noexcept { return entry_offset_; }
  [[nodiscard]] std::size_t text_end() const noexcept { return text_end_; }

  /// The memory that it holds. Not to be called during settle().
  [[nodiscard]] std::size_t bytes() const;

 private:
  static constexpr std::uint32_t never = ~std::uint32_t{0};

  /// Compiles and publishes the code, or else falls back. For one thread at a time; it may be tried again
  /// after an exception.
  void settle(Clock::time_point start);
  void compile();
  void start_on_fallback();
  void fall_back(std::string reason, std::atomic<std::uint64_t>& count);
  void add_time_since(Clock::time_point start);

  std::unique_ptr<Source> source_;
  std::shared_ptr<Tally> tally_;
  cache::ExecutableCode code_;
  std::unique_ptr<std::string> fallback_reason_;  ///< Rare, so not worth room in every entry.
  CodeObserver* observer_;
  std::chrono::nanoseconds time_spent_{};
  Target target_;
  std::uint32_t entry_offset_ = 0;
  std::uint32_t text_end_ = 0;
  std::uint32_t code_stack_bytes_ = 0;
  std::uint32_t fallback_stack_bytes_ = 0;
  std::atomic<std::uint32_t> scheduled_in_ = never;  ///< A process generation.
  bool scalar_by_choice_;
  bool is_observed_ = false;
};

}  // namespace loopsmith::service
