#include "tests/support/guarded.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <new>
#include <stdexcept>

namespace loopsmith::test {
namespace {

std::size_t page_size() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

/// Bytes left before the back guard, for an emulator whose loads are too wide. See scripts/test-cpus.
std::size_t emulator_slack() {
  static const std::size_t slack = std::getenv("LOOPSMITH_GUARD_SLACK") == nullptr ? 0 : 64;
  return slack;
}

}  // namespace

GuardedBuffer::GuardedBuffer(std::size_t capacity) {
  const std::size_t page = page_size();
  const std::size_t size = ((capacity + emulator_slack()) / page + 1) * page;
  void* mapping = mmap(nullptr, size + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  bytes_ = {static_cast<std::byte*>(mapping) + page, size};
  if (mprotect(bytes_.data(), size, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
}

GuardedBuffer::~GuardedBuffer() { munmap(bytes_.data() - page_size(), bytes_.size() + 2 * page_size()); }

std::byte* GuardedBuffer::place(Edge edge, std::size_t size, std::size_t gap) const {
  if (edge == Edge::back) gap += emulator_slack();
  if (size + gap > bytes_.size()) throw std::length_error("the guarded buffer is too small");
  return bytes_.data() + (edge == Edge::front ? gap : bytes_.size() - size - gap);
}

}  // namespace loopsmith::test
