#include "specializer/x86/pool.hpp"

#include <algorithm>
#include <cstring>

namespace loopsmith::x86 {

using Xbyak::util::ptr;
using Xbyak::util::rip;

int Pool::period_of(std::uint32_t constant) const {
  const Bytes& bytes = loop_->constants[constant];
  int period = loop_->width;
  while (period > 4 && std::memcmp(bytes.data(), &bytes[period / 2], period / 2) == 0) period /= 2;
  return period;
}

Xbyak::RegRip Pool::place(Place& known, const Bytes& bytes, int size) {
  if (known.size < size) {
    bytes_.reserve(4 * widest_register);
    known = {static_cast<int>((bytes_.size() + size - 1) / size * size), size};
    alignment_ = std::max(alignment_, size);
    bytes_.resize(known.offset + size);
    // An xmm register on the tier whose step is 8 bytes holds them twice.
    for (int at = 0; at < size; at += loop_->width)
      std::memcpy(&bytes_[known.offset + at], bytes.data(), std::min(size, loop_->width));
  }
  return rip + start_ + known.offset;
}

void Pool::load(Register to, std::uint32_t constant) {
  Emitter& e = *emitter_;
  const Bytes& bytes = loop_->constants[constant];
  const auto first = [&](int size) { return ptr[place(places_[constant], bytes, size)]; };
  if (to.bank == Bank::mask) return e.load(to, first(to.size));

  if (bytes == Bytes{}) return e.clear(to);
  const int period = period_of(constant);
  if (!e.vex() || period > 16) return e.load(to, first(to.size));
  e.broadcast(to, first(period), period);
}

Xbyak::Address Pool::operand(std::uint32_t constant, int size, int lane_size) {
  const bool broadcasts = period_of(constant) <= lane_size;
  const Xbyak::RegRip at =
      place(places_[constant], loop_->constants[constant], broadcasts ? lane_size : size);
  return broadcasts ? Xbyak::util::ptr_b[at] : ptr[at];
}

Xbyak::Address Pool::tables() {
  if (!tables_) tables_.emplace();
  return ptr[rip + *tables_];
}

Xbyak::Address Pool::zeros() { return ptr[place(zeros_, {}, widest_register)]; }

void Pool::emit(std::span<const std::byte> data) {
  Emitter& e = *emitter_;
  const auto align = [&](std::size_t boundary) {
    while (e.getSize() % boundary != 0) e.db(0);
  };
  align(alignment_);
  e.L(start_);
  e.db(bytes_.data(), bytes_.size());
  if (!tables_) return;
  align(8);
  e.L(*tables_);
  e.db(reinterpret_cast<const std::uint8_t*>(data.data()), data.size());
}

}  // namespace loopsmith::x86
