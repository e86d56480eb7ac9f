#include "specializer/targets/x86/pool.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace loopsmith::x86 {

using Xbyak::util::ptr;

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
    // An xmm register on the tier whose step is 8 bytes holds them twice.
    for (int at = 0; at < size; at += loop_->machine.width)
      std::memcpy(&bytes_[known.offset + at], bytes.data(), std::min(size, loop_->machine.width));
  }
  return known.offset;
}

Xbyak::Address Pool::address(const Xbyak::AddressFrame& frame, int offset) {
#ifdef XBYAK64
  return frame[Xbyak::util::rip + start_.label + offset];
#else
  return frame[as_general(allocator_->read(base_)) + offset];
#endif
}

void Pool::locate_in(Variable base) {
  base_ = base;
  point_to(start_, as_general(allocator_->write(base)));
  allocator_->next_instruction();
}

void Pool::point_to(Anchor& anchor, const Word& to) {
  Emitter& e = *emitter_;
#ifdef XBYAK64
  e.lea(to, ptr[Xbyak::util::rip + anchor.label]);
#else
  Xbyak::Label here;
  e.call(here);
  e.L(here);
  const std::size_t origin = e.getSize();
  e.pop(to);
  e.lea(to, ptr[to + INT32_MAX]);  // `define` writes the distance here.
  anchor.origin = origin;
#endif
}

void Pool::define(Anchor& anchor) {
  constexpr std::size_t pop_and_lea_opcode = 3;
  emitter_->L(anchor.label);
  if (anchor.origin)
    emitter_->rewrite(*anchor.origin + pop_and_lea_opcode, emitter_->getSize() - *anchor.origin, 4);
}

void Pool::load(Register to, std::uint32_t constant) {
  Emitter& e = *emitter_;
  const Bytes& bytes = loop_->constants[constant];
  if (to.bank != Bank::mask && are_equal(bytes, {})) return e.clear(to);
  const int period = to.bank != Bank::mask && e.vex() ? period_of(constant) : widest_register;
  const int offset = place(places_[constant], bytes, period > 16 ? to.size : period);
  const Xbyak::Address from = address(ptr, offset);
  period > 16 ? e.load(to, from) : e.broadcast(to, from, period);
}

Xbyak::Address Pool::operand(std::uint32_t constant, int size, int lane_size) {
  const bool broadcasts = period_of(constant) <= lane_size;
  return address(broadcasts ? Xbyak::util::ptr_b : ptr,
                 place(places_[constant], loop_->constants[constant], broadcasts ? lane_size : size));
}

void Pool::point_to_tables(const Word& to) { point_to(tables_.emplace(), to); }

Xbyak::Address Pool::zeros() { return address(ptr, place(zeros_, {}, widest_register)); }

void Pool::emit(std::span<const std::byte> data) {
  Emitter& e = *emitter_;
  const auto align = [&](std::size_t boundary) {
    static constexpr Bytes padding{};
    e.append(std::span(padding).first(-e.getSize() & (boundary - 1)));
  };
  align(alignment_);
  define(start_);
  e.append(bytes_);
  if (!tables_) return;
  align(8);
  define(*tables_);
  e.append({reinterpret_cast<const std::uint8_t*>(data.data()), data.size()});
}

}  // namespace loopsmith::x86
