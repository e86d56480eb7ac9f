#include "specializer/service/entry.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include <loopsmith/detail/call_validator.hpp>
#include <loopsmith/float_environment.hpp>

#include "cache/cache.hpp"
#include "cache/claim.hpp"
#include "cache/process_lock.hpp"
#include "specializer/service/log.hpp"
#include "specializer/service/misuse.hpp"

namespace loopsmith::service {
namespace {

// The entry, its source, and the few arrays that a source holds.
constexpr std::size_t allocations_per_entry = 6;

// A child that is forked during a background compile settles the entry itself, so must not find it half set.
template <class T>
void set_outcome(T& empty_member, T outcome) {
  static constinit cache::ProcessLock lock;
  const std::lock_guard guard(lock);
  empty_member = std::move(outcome);
}

}  // namespace

Entry::Entry(const detail::Request& request, const Target& target, bool scalar_by_choice,
             std::shared_ptr<Tally> tally, CodeObserver& observer)
    : tally_(std::move(tally)), observer_(&observer), target_(target), scalar_by_choice_(scalar_by_choice) {
  ++tally_->misses;
  Order order{target, request.shape, nullptr};
  request.fill(order);
  source_ = std::move(order.source);
  signature = source_->signature();
  has_plain_arguments = signature && std::ranges::all_of(signature->arguments, detail::is_plain_argument);
}

Entry::~Entry() {
  if (is_observed_) observer_->retiring(*this);
}

void Entry::prepare(Clock::time_point start, detail::OnMiss on_miss) {
  if (on_miss == detail::OnMiss::compile_later && target_.isa != Isa::scalar) {
    start_on_fallback();
    add_time_since(start);
  } else {
    settle(start);
  }
}

void Entry::settle(Clock::time_point start) {
  const bool compiled_before_a_fork = !code().empty() || fallback_reason_;
  if (target_.isa == Isa::scalar && scalar_by_choice_) {
    start_on_fallback();
  } else if (target_.isa == Isa::scalar) {
    fall_back("this processor has none of the allowed instruction sets", tally_->no_tier);
  } else if (!compiled_before_a_fork) {
    compile();
  }
  if (!code().empty()) {
    auto* address = const_cast<std::uint8_t*>(&code()[entry_offset_]);
    pointer.store(reinterpret_cast<detail::AnyFunction>(address), std::memory_order_release);
  }
  add_time_since(start);
  settled.store(true, std::memory_order_release);
  log_settled(*this, time_spent_);
}

void Entry::compile() {
  targets::Code compiled = source_->compile();
  if (!compiled.refusal.empty()) {
    fall_back(std::move(compiled.refusal), tally_->unsupported);
    return;
  }

  std::string refusal;
  cache::ExecutableCode placed(compiled.bytes, observer_->placement(), refusal);
  if (placed.bytes().empty()) {
    fall_back("no executable memory: " + refusal, tally_->no_executable_memory);
    return;
  }

  entry_offset_ = static_cast<std::uint32_t>(compiled.entry);
  text_end_ = static_cast<std::uint32_t>(compiled.text_end);
  code_stack_bytes_ = static_cast<std::uint32_t>(compiled.stack_bytes);
  set_outcome(code_, std::move(placed));
  is_observed_ = observer_->published(*this);
}

void Entry::fall_back(std::string reason, std::atomic<std::uint64_t>& count) {
  start_on_fallback();
  set_outcome(fallback_reason_, std::make_unique<std::string>(std::move(reason)));
  ++count;
}

void Entry::start_on_fallback() {
  if (pointer.load(std::memory_order_relaxed)) return;
  const Fallback fallback = source_->make_fallback();
  context = fallback.context;
  fallback_stack_bytes_ = static_cast<std::uint32_t>(fallback.stack_bytes);
  pointer.store(fallback.pointer, std::memory_order_release);
}

bool Entry::try_schedule() noexcept {
  const std::uint32_t generation = cache::process_generation();
  return scheduled_in_ != generation && scheduled_in_.exchange(generation) != generation;
}

void Entry::add_time_since(Clock::time_point start) {
  const std::chrono::nanoseconds elapsed = Clock::now() - start;
  time_spent_ += elapsed;
  tally_->compile_nanoseconds += static_cast<std::uint64_t>(elapsed.count());
}

Isa Entry::isa() const noexcept { return is_settled() && !code().empty() ? target_.isa : Isa::scalar; }

std::string Entry::fallback_reason() const {
  if (!is_settled()) return "the machine code is not ready yet";
  return fallback_reason_ ? *fallback_reason_ : "";
}

std::size_t Entry::stack_bytes() const noexcept {
  return isa() == Isa::scalar ? fallback_stack_bytes_ : code_stack_bytes_;
}

std::size_t Entry::bytes() const {
  const std::size_t reason = fallback_reason_ ? sizeof(std::string) + fallback_reason_->size() : 0;
  return sizeof *this + source_->bytes() + code_.footprint() + reason +
         allocations_per_entry * cache::allocation_overhead;
}

void Entry::pin(const cache::Lease& lease) const noexcept { cache::Cache::pin(lease); }

void Entry::wait(const cache::Lease& lease) const {
  Entry& entry = Entry::of(lease);
  if (entry.is_settled()) return;
  const cache::Claim claim(&entry, {});
  if (!claim.granted()) throw_circular_request(entry.source().name());
  if (entry.is_settled()) return;
  const DefaultFloatEnvironment environment;
  const std::size_t before = entry.bytes();
  entry.settle(Entry::Clock::now());
  cache::Cache::grow(lease, entry.bytes() - before);
}

}  // namespace loopsmith::service
