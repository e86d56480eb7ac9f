#include "specializer/vector/slots.hpp"

#include <algorithm>
#include <bit>

namespace loopsmith::vector {
namespace {

std::size_t rank_of(int size) { return std::bit_width(static_cast<unsigned>(size - 1)); }

}  // namespace

int Slots::take(int size) {
  if (size <= widest) {
    size = 1 << rank_of(size);
    if (std::vector<int>& spare = spare_[rank_of(size)]; !spare.empty()) {
      const int offset = spare.back();
      spare.pop_back();
      return offset;
    }
  }
  const int alignment = std::min(size, widest);
  alignment_ = std::max(alignment_, alignment);
  const int offset = rounded_up(size_, alignment);
  size_ = offset + size;
  return offset;
}

void Slots::give_back(int offset, int size) { spare_[rank_of(size)].push_back(offset); }

}  // namespace loopsmith::vector
