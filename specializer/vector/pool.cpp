#include "specializer/vector/pool.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace loopsmith::vector {

int Pool::period_of(std::uint32_t constant) const {
  const Bytes& bytes = loop_->constants[constant];
  int period = loop_->machine.width;
  const auto words = std::bit_cast<std::array<std::uint64_t, 8>>(bytes);
  const auto repeats = [&](int half) {
    if (half == 4) return std::rotl(words[0], 32) == words[0];
    std::uint64_t difference = 0;
    for (int i = 0; i < half / 8; ++i) difference |= words[i] ^ words[half / 8 + i];
    return difference == 0;
  };
  while (period > 4 && repeats(period / 2)) period /= 2;
  return period;
}

int Pool::place(Place& known, const Bytes& bytes, int size) {
  if (known.size < size) {
    bytes_.reserve(4 * widest_register);
    known = {static_cast<int>((bytes_.size() + size - 1) & -static_cast<std::size_t>(size)), size};
    alignment_ = std::max(alignment_, size);
    bytes_.resize(known.offset + size);
    // A vector register that is wider than the machine's narrow ones holds the bytes twice.
    for (int at = 0; at < size; at += loop_->machine.width)
      std::memcpy(&bytes_[known.offset + at], bytes.data(), std::min(size, loop_->machine.width));
  }
  return known.offset;
}

int Pool::zeros(int size) {
  const auto offset = static_cast<int>(bytes_.size());
  bytes_.resize(bytes_.size() + size);
  return offset;
}

}  // namespace loopsmith::vector
