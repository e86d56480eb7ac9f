// Code is packed into blocks that are mapped twice, so placing it needs no change of protection.
//
// Such a block stays shared across fork, and either process may still run any code that it held then. So the
// child never writes to an inherited block, nor the parent to space that was in use at the fork. Once enough
// of that space is dead, the process copies the block's live code to memory of its own, at the same address.
#include "cache/code_memory.hpp"

#include <algorithm>
#include <memory>
#include <mutex>
#include <optional>
#include <system_error>
#include <utility>
#include <vector>

#include "cache/granule_map.hpp"
#include "cache/host_code.hpp"
#include "cache/os.hpp"
#include "cache/process_lock.hpp"

namespace loopsmith::cache {
namespace {

constexpr std::size_t granule = code_alignment;
constexpr std::size_t block_size = std::size_t{1} << 20;

// Blocks and private pages alike start with one granule that holds no kernel.
constexpr std::size_t header_size = granule;
static_assert(rewrite_probe_size <= header_size && os::commit_probe_size <= granule);

// A block returns its free pages to the system when it has shrunk by this much. Returning each at once
// would cost a cache in steady churn a system call and two page faults for every few kernels.
constexpr std::size_t trim_threshold = std::size_t{64} << 10;

constexpr std::size_t round_up(std::size_t size, std::size_t unit) { return (size + unit - 1) / unit * unit; }

constexpr std::size_t granules_for(std::size_t size) {
  return round_up(std::max(size, granule), granule) / granule;
}

std::size_t whole_pages_for(std::size_t size) { return round_up(header_size + size, os::page_size()); }

// Takes the page faults of the executable view now. The first caller may be a real-time thread.
void fault_in(std::span<const volatile std::uint8_t> code) {
  const std::size_t page = os::page_size();
  for (std::size_t offset = 0; offset < code.size() + page; offset += page) {
    [[maybe_unused]] const std::uint8_t byte = code[std::min(offset, code.size() - 1)];
  }
}

}  // namespace

class CodeBlock {
 public:
  /// Null if the system refuses the mapping.
  static std::unique_ptr<CodeBlock> create(std::size_t size) {
    std::unique_ptr<CodeBlock> block(new CodeBlock(size));
    const std::optional<os::DualMapping> views = os::map_twice(size);
    if (!views) return nullptr;
    block->views_ = *views;
    block->rewritable_ = rewrites_take_effect(*views);
    return block;
  }

  CodeBlock(const CodeBlock&) = delete;
  CodeBlock& operator=(const CodeBlock&) = delete;
  ~CodeBlock() {
    os::unmap(views_.executable);
    if (!is_inherited()) os::unmap(views_.writable);
  }

  /// Where the copy can run; null if there is no room, or no memory behind it.
  [[nodiscard]] std::uint8_t* place(std::span<const std::uint8_t> code) noexcept {
    if (is_inherited()) return nullptr;
    const std::optional<Run> run = granules_.take(granules_for(code.size()));
    if (!run) return nullptr;
    if (!commit(views_.writable, *run, committed_)) {
      granules_.free(*run);
      return nullptr;
    }
    std::ranges::copy(code, part(views_.writable, *run).begin());
    live_.take(*run);
    live_bytes_ += run->count * granule;
    shrinkage_ -= std::min(shrinkage_, run->count * granule);
    const os::Pages placed = part(views_.executable, *run);
    fault_in(placed);
    publish(placed);
    return placed.data();
  }

  /// `placed_at` is the fork count when the code was placed.
  void release(std::span<const std::uint8_t> code, std::uint32_t placed_at) noexcept {
    const auto offset = static_cast<std::size_t>(code.data() - views_.executable.data());
    const Run run{offset / granule, granules_for(code.size())};
    const std::size_t bytes = run.count * granule;
    live_.free(run);
    live_bytes_ -= bytes;

    const bool shared_by_fork = placed_at != fork_count() && unshared_at_ != fork_count();
    if (shared_by_fork || !rewritable_) {
      has_dead_space_ = true;
      dead_bytes_ += bytes;
      // In proportion to the live code, so that the copying costs a constant for each byte freed.
      if (rewritable_ && !is_empty() && dead_bytes_ >= std::max(trim_threshold, live_bytes_ / 2)) unshare();
      return;
    }
    fill_with_traps(part(views_.writable, run));
    granules_.free(run);
    shrinkage_ += bytes;
    if (shrinkage_ >= trim_threshold) trim();
  }

  [[nodiscard]] std::size_t unused_bytes() const noexcept {
    return static_cast<std::size_t>(std::count(committed_.begin(), committed_.end(), true)) *
               os::page_size() -
           live_bytes_;
  }

  [[nodiscard]] bool is_empty() const noexcept { return live_bytes_ == 0; }
  /// Whether, once empty, it is as good as a new block.
  [[nodiscard]] bool is_worth_keeping() const noexcept {
    return !has_dead_space_ && !is_inherited() && views_.executable.size() == block_size;
  }

  CodeBlock* next = nullptr;

 private:
  using Run = GranuleMap::Run;
  static constexpr Run header{0, header_size / granule};

  explicit CodeBlock(std::size_t size)
      : granules_(size / granule),
        live_(size / granule),
        committed_(size / os::page_size()),
        next_committed_(committed_.size()) {
    granules_.take(header);
    live_.take(header);
    committed_[0] = true;
  }

  [[nodiscard]] bool is_inherited() const noexcept { return generation_ != process_generation(); }

  [[nodiscard]] static os::Pages part(os::Pages view, Run run) noexcept {
    return view.subspan(run.first * granule, run.count * granule);
  }

  /// Commits the pages that the run lies on, and notes them in `committed`. Writes only inside the run.
  [[nodiscard]] static bool commit(os::Pages writable, Run run, std::vector<bool>& committed) noexcept {
    const std::size_t per_page = os::page_size() / granule;
    for (std::size_t page = run.first / per_page; page * per_page < run.end(); ++page) {
      if (!committed[page] && !os::commit(&writable[std::max(run.first, page * per_page) * granule]))
        return false;
      committed[page] = true;
    }
    return true;
  }

  template <class Visit>
  void for_each_live_run(Visit visit) const {
    for (Run run = live_.next_taken_run(0); run.count > 0; run = live_.next_taken_run(run.end())) visit(run);
  }

  /// Moves the live code to fresh memory, which no other process has. Threads that are running it see the
  /// same bytes at the same addresses throughout.
  void unshare() noexcept {
    dead_bytes_ = 0;  // After a failure too, so that the next attempt waits for as much again.
    const std::optional<os::DualMapping> fresh = os::map_twice(views_.executable.size());
    if (!fresh) return;
    bool copied = true;
    next_committed_.assign(committed_.size(), false);
    for_each_live_run([&](Run run) {
      copied = copied && commit(fresh->writable, run, next_committed_);
      if (copied) std::ranges::copy(part(views_.executable, run), part(fresh->writable, run).begin());
    });
    // The page tables move with the mapping, so no caller takes a page fault afterwards.
    if (copied) {
      for_each_live_run([&](Run run) {
        fault_in(part(fresh->executable, run));
        publish(part(fresh->executable, run));
      });
    }
    if (!copied || !os::move_over(fresh->executable, views_.executable)) {
      os::unmap(fresh->writable);
      os::unmap(fresh->executable);
      return;
    }
    if (!is_inherited()) os::unmap(views_.writable);
    views_.writable = fresh->writable;
    committed_.swap(next_committed_);
    granules_ = live_;  // Of equal size, so this allocates nothing.
    generation_ = process_generation();
    unshared_at_ = fork_count();
    shrinkage_ = 0;
    has_dead_space_ = false;

    const std::size_t per_page = os::page_size() / granule;
    for (Run gap = live_.next_free_run(0); gap.count > 0; gap = live_.next_free_run(gap.end())) {
      for (std::size_t i = gap.first; i < gap.end(); ++i) {
        if (committed_[i / per_page]) fill_with_traps(part(views_.writable, {i, 1}));
      }
    }
  }

  void trim() noexcept {
    const std::size_t per_page = os::page_size() / granule;
    for (auto run = granules_.next_free_run(0); run.count > 0; run = granules_.next_free_run(run.end())) {
      const std::size_t first = round_up(run.first, per_page);
      const std::size_t end = run.end() / per_page * per_page;
      if (first >= end) continue;
      os::discard(part(views_.writable, {first, end - first}));
      for (std::size_t page = first / per_page; page < end / per_page; ++page) committed_[page] = false;
    }
    shrinkage_ = 0;
  }

  os::DualMapping views_;
  GranuleMap granules_;               ///< Taken where there is live or dead code.
  GranuleMap live_;                   ///< Taken where there is live code.
  std::vector<bool> committed_;       ///< For each page, whether there is memory behind it.
  std::vector<bool> next_committed_;  ///< For unshare(), which must not allocate.
  std::uint32_t generation_ = process_generation();
  std::uint32_t unshared_at_ = fork_count();  ///< No other process has the block until the next fork.
  std::size_t live_bytes_ = 0;
  std::size_t dead_bytes_ = 0;  ///< Freed but not reusable, since the last attempt to unshare.
  std::size_t shrinkage_ = 0;   ///< Bytes freed since the last trim, and not taken again.
  bool rewritable_ = false;
  bool has_dead_space_ = false;
};

namespace {

constinit ProcessLock lock;

// Oldest first, so that new code fills the gaps in old blocks and the newer ones can empty.
constinit CodeBlock* blocks = nullptr;

bool has_spare_block(const CodeBlock* besides) {
  for (const CodeBlock* block = blocks; block; block = block->next) {
    if (block != besides && block->is_empty() && block->is_worth_keeping()) return true;
  }
  return false;
}

void destroy(CodeBlock* block) {
  CodeBlock** link = &blocks;
  while (*link != block) link = &(*link)->next;
  *link = block->next;
  delete block;
}

struct Packed {
  CodeBlock* block = nullptr;
  std::uint8_t* address = nullptr;
  std::uint32_t fork_count = 0;
};

Packed pack(std::span<const std::uint8_t> code) {
  const std::lock_guard guard(lock);
  CodeBlock** link = &blocks;
  for (; *link; link = &(*link)->next) {
    if (std::uint8_t* address = (*link)->place(code)) return {*link, address, fork_count()};
  }
  std::unique_ptr<CodeBlock> fresh = CodeBlock::create(std::max(block_size, whole_pages_for(code.size())));
  std::uint8_t* address = fresh ? fresh->place(code) : nullptr;
  if (!address) return {};
  *link = fresh.release();
  return {*link, address, fork_count()};
}

std::uint8_t* place_privately(std::span<const std::uint8_t> code, std::string& refusal) {
  std::error_code error;
  const os::Pages pages = os::map_private(whole_pages_for(code.size()), error);
  if (!error) {
    std::ranges::copy(code, pages.begin() + header_size);
    error = os::make_executable(pages);
  }
  if (!error) {
    publish(pages.subspan(header_size, code.size()));
    return pages.data() + header_size;
  }
  os::unmap(pages);
  refusal = error.message();
  return nullptr;
}

}  // namespace

ExecutableCode::ExecutableCode(std::span<const std::uint8_t> code, Placement placement,
                               std::string& refusal) {
  const Packed packed = placement == Placement::packed ? pack(code) : Packed{};
  std::uint8_t* address = packed.block ? packed.address : place_privately(code, refusal);
  if (address) bytes_ = {address, code.size()};
  block_ = packed.block;
  fork_count_ = packed.fork_count;
}

ExecutableCode::~ExecutableCode() {
  if (block_) {
    const std::lock_guard guard(lock);
    block_->release(bytes_, fork_count_);
    // One empty block is kept, or a single kernel that came and went would map a block each time.
    if (block_->is_empty() && (!block_->is_worth_keeping() || has_spare_block(block_))) destroy(block_);
  } else if (bytes_.data()) {
    os::unmap({bytes_.data() - header_size, footprint()});
  }
}

std::size_t ExecutableCode::footprint() const noexcept {
  if (block_) return granules_for(bytes_.size()) * granule;
  return bytes_.data() ? whole_pages_for(bytes_.size()) : 0;
}

void ExecutableCode::swap(ExecutableCode& other) noexcept {
  std::swap(bytes_, other.bytes_);
  std::swap(block_, other.block_);
  std::swap(fork_count_, other.fork_count_);
}

std::size_t unused_code_bytes() noexcept {
  const std::lock_guard guard(lock);
  std::size_t total = 0;
  for (const CodeBlock* block = blocks; block; block = block->next) total += block->unused_bytes();
  return total;
}

void release_spare_code_memory() noexcept {
  const std::lock_guard guard(lock);
  for (CodeBlock* next = blocks; CodeBlock* block = next;) {
    next = block->next;
    if (block->is_empty()) destroy(block);
  }
}

}  // namespace loopsmith::cache
