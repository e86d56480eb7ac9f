// Code is packed into blocks that are mapped twice, so placing it takes no system call.
//
// Such a block stays shared across fork, and either process may still run any code that it held then. So
// the child never writes to an inherited block, and the parent never again to space in use at the fork.
#include "cache/code_memory.hpp"

#include <algorithm>
#include <memory>
#include <mutex>
#include <optional>
#include <system_error>
#include <utility>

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
static_assert(rewrite_probe_size <= header_size);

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

  /// Where the copy can run; null if there is no room.
  [[nodiscard]] std::uint8_t* place(std::span<const std::uint8_t> code) noexcept {
    if (is_inherited()) return nullptr;
    const std::optional<GranuleMap::Run> run = granules_.take(granules_for(code.size()));
    if (!run) return nullptr;
    std::ranges::copy(code, writable(*run).begin());
    shrinkage_ -= std::min(shrinkage_, run->count * granule);
    ++tenants_;
    const os::Pages placed = views_.executable.subspan(run->first * granule, run->count * granule);
    fault_in(placed);
    return placed.data();
  }

  void release(std::span<const std::uint8_t> code, bool shared_by_fork) noexcept {
    --tenants_;
    if (shared_by_fork || !rewritable_) {
      has_dead_space_ = true;
      return;
    }
    const auto offset = static_cast<std::size_t>(code.data() - views_.executable.data());
    const GranuleMap::Run run{offset / granule, granules_for(code.size())};
    fill_with_traps(writable(run));
    granules_.free(run);
    shrinkage_ += run.count * granule;
    if (shrinkage_ >= trim_threshold) trim();
  }

  [[nodiscard]] bool is_empty() const noexcept { return tenants_ == 0; }
  /// Whether, once empty, it is as good as a new block.
  [[nodiscard]] bool is_worth_keeping() const noexcept {
    return !has_dead_space_ && !is_inherited() && views_.executable.size() == block_size;
  }

  CodeBlock* next = nullptr;

 private:
  explicit CodeBlock(std::size_t size) : granules_(size / granule) {
    static_cast<void>(granules_.take(header_size / granule));
  }

  [[nodiscard]] bool is_inherited() const noexcept { return generation_ != process_generation(); }

  [[nodiscard]] os::Pages writable(GranuleMap::Run run) const noexcept {
    return views_.writable.subspan(run.first * granule, run.count * granule);
  }

  void trim() noexcept {
    const std::size_t per_page = os::page_size() / granule;
    for (auto run = granules_.next_free_run(0); run.count > 0; run = granules_.next_free_run(run.end())) {
      const std::size_t first = round_up(run.first, per_page);
      const std::size_t end = run.end() / per_page * per_page;
      if (first < end) os::discard(writable({first, end - first}));
    }
    shrinkage_ = 0;
  }

  os::DualMapping views_;
  GranuleMap granules_;
  std::uint32_t generation_ = process_generation();
  std::size_t tenants_ = 0;
  std::size_t shrinkage_ = 0;  ///< Bytes freed since the last trim, and not taken again.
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
  for (CodeBlock** link = &blocks;; link = &(*link)->next) {
    if (!*link) *link = CodeBlock::create(std::max(block_size, whole_pages_for(code.size()))).release();
    if (!*link) return {};
    if (std::uint8_t* address = (*link)->place(code)) return {*link, address, fork_count()};
  }
}

std::uint8_t* place_privately(std::span<const std::uint8_t> code, std::string& refusal) {
  std::error_code error;
  const os::Pages pages = os::map_private(whole_pages_for(code.size()), error);
  if (!error) {
    std::ranges::copy(code, pages.begin() + header_size);
    error = os::make_executable(pages);
  }
  if (!error) return pages.data() + header_size;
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
    block_->release(bytes_, fork_count_ != fork_count());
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

}  // namespace loopsmith::cache
