// Moves, and the constants after the code.
#include "specializer/targets/x86/writer.hpp"

namespace loopsmith::x86 {
namespace {

template <class To, class From>
void move_lanes(Emitter& e, int unit, const To& to, const From& from) {
  switch (unit) {
    case 1: return e.vmovdqu8(to, from);
    case 2: return e.vmovdqu16(to, from);
    case 4: return e.vmovdqu32(to, from);
    default: return e.vmovdqu64(to, from);
  }
}

}  // namespace

using Xbyak::util::ptr;

void Writer::begin(Workspace& workspace) {
  w_ = &workspace;
  labels_.reserve(16);
  if constexpr (word_size == 4) {
    constants_address_ = w_->create();
    point_to(constants_, as_general(w_->allocator.write(constants_address_)));
    w_->allocator.next_instruction();
  }
}

Xbyak::Address Writer::operand(const Address& address, const Xbyak::AddressFrame& size) {
  // Each register at each scale. Setting xbyak's bit fields anew for every operand stalls the processor.
  static constexpr auto terms = [] {
    constexpr std::size_t registers = sizeof(void*) == 8 ? 16 : 8;
    std::array<std::array<Xbyak::RegExp, 4>, registers> all;
    for (std::size_t reg = 0; reg < all.size(); ++reg) {
      for (int shift = 0; shift < 4; ++shift) all[reg][shift] = {Word(static_cast<int>(reg)), 1 << shift};
    }
    return all;
  }();
  const auto from = [&](const Xbyak::RegExp& start) {
    const Xbyak::RegExp offset(address.offset);
    return size[address.index ? start + terms[address.index->number][vector::log2_of(address.scale)] + offset
                              : start + offset];
  };
  switch (address.base) {
    case Address::Base::frame: return from(terms[Xbyak::Operand::ESP][0]);
    case Address::Base::arguments: return from(frame_.argument({}));
    case Address::Base::constants:
#ifdef XBYAK64
      constants_.is_used = true;
      return size[Xbyak::util::rip + constants_.label + address.offset];
#else
      return from(terms[w_->allocator.read(constants_address_).number][0]);
#endif
    default: return from(terms[address.reg.number][0]);
  }
}

void Writer::point_to(Appendix& appendix, const Word& to) {
  appendix.is_used = true;
#ifdef XBYAK64
  e_.lea(to, ptr[Xbyak::util::rip + appendix.label]);
#else
  Xbyak::Label here;
  e_.call(here);
  e_.L(here);
  appendix.origin = e_.getSize();
  e_.pop(to);
  e_.lea(to, ptr[to + INT32_MAX]);  // place() writes the distance here.
#endif
}

void Writer::place(Appendix& appendix, std::size_t alignment) {
  static constexpr Bytes padding{};
  constexpr std::size_t pop_and_lea_opcode = 3;
  e_.append(std::span(padding).first(-(e_.getSize() + phase_) & (alignment - 1)));
  e_.L(appendix.label);
  if (word_size == 4) e_.rewrite(appendix.origin + pop_and_lea_opcode, e_.getSize() - appendix.origin, 4);
}

/// The whole function is moved so that the loop ends with a cache line. It then touches the fewest lines, and
/// the last has more than the jump: on Zen, a short loop that ends just past a line takes a third longer. One
/// byte is left, because Skylake does not cache a jump that ends on a boundary.
///
/// A loop of more than twelve operations that would fit one line is laid across two instead, or Zen takes
/// three cycles to fetch it.
void Writer::end_main_loop(std::size_t bytes, std::size_t operations) {
  const bool is_crowded = bytes < Frame::widest && operations >= 12;  // The jump is one more.
  phase_ = ((is_crowded ? Frame::widest / 2 : 0) - (e_.getSize() + 1)) % Frame::widest;
}

Code Writer::finish() {
  const PerBank<RegisterSet>& used = w_->allocator.used();
  frame_.emit_epilogue(e_, used);
  const std::size_t text_end = e_.getSize();
  if (constants_.is_used) {
    place(constants_, w_->pool.alignment());
    e_.append(w_->pool.bytes());
  }
  if (tables_.is_used) {
    place(tables_, widest_register);
    e_.append(w_->loop.tables);
    e_.append({reinterpret_cast<const std::uint8_t*>(w_->program.data.data()), w_->program.data.size()});
  }
  Code code = frame_.finish(e_, used, text_end, phase_);
  if (w_->trace != nullptr) w_->trace->shift(code.text_end - text_end);
  return code;
}

void Writer::insert(Register to, int at, const Address& from, int size) {
  const Xbyak::Xmm x = as_vector(sized(to, 16));
  const Xbyak::Address entry = operand(from);
  const auto lane = static_cast<std::uint8_t>(at / size);
  switch (size) {
    case 1: return e_.vex() ? e_.vpinsrb(x, x, entry, lane) : e_.pinsrb(x, entry, lane);
    case 2: return e_.vex() ? e_.vpinsrw(x, x, entry, lane) : e_.pinsrw(x, entry, lane);
    case 4: return e_.vex() ? e_.vpinsrd(x, x, entry, lane) : e_.pinsrd(x, entry, lane);
    default: return e_.vex() ? e_.vmovhps(x, x, entry) : e_.movhps(x, entry);
  }
}

void Writer::extract(Register to, Register from, int at) {
  if (at == 0) return copy(to, from);
#ifdef XBYAK64
  if (to.bank == Bank::general) return e_.vpextrq(as_general(to), as_vector(sized(from, 16)), 1);
#endif
  const Xbyak::Xmm span = as_vector(sized(to, 16));
  e_.has(Feature::avx512) ? e_.vextracti32x4(span, Xbyak::Zmm(from.number), at / 16)
                          : e_.vextracti128(span, Xbyak::Ymm(from.number), 1);
}

void Writer::join(Register low, Register high, int size) {
  const Xbyak::Xmm x = as_vector(sized(low, 16));
  const Xbyak::Xmm y = as_vector(sized(high, 16));
  const Xbyak::Ymm both(low.number);
  switch (size) {
    case 1: return e_.vex() ? e_.vpunpcklbw(x, x, y) : e_.punpcklbw(x, y);
    case 2: return e_.vex() ? e_.vpunpcklwd(x, x, y) : e_.punpcklwd(x, y);
    case 4:
      return e_.vex()                   ? e_.vunpcklps(x, x, y)
             : low.bank == Bank::narrow ? e_.punpckldq(x, y)
                                        : e_.unpcklps(x, y);
    case 8: return e_.vex() ? e_.vmovlhps(x, x, y) : e_.movlhps(x, y);
    case 16:
      return e_.has(Feature::avx512) ? e_.vinserti32x4(both, both, y, 1) : e_.vinserti128(both, both, y, 1);
    default:
      return e_.vinserti64x4(Xbyak::Zmm(low.number), Xbyak::Zmm(low.number), Xbyak::Ymm(high.number), 1);
  }
}

void Writer::copy(Register to, Register from) {
  if (to.bank != Bank::general)
    return from.bank == Bank::general ? e_.to_vector(to, from) : e_.copy(to, from);
  const Xbyak::Reg32 low = as_general(to).cvt32();
  if (from.bank == Bank::general && to.size < 4)
    return e_.movzx(low, as_general(from).changeBit(8 * to.size));
  if (from.bank == Bank::general)
    return to.size < word_size ? e_.mov(low, as_general(from).cvt32()) : e_.copy(to, from);
  const Xbyak::Xmm x = as_vector(sized(from, 16));
#ifdef XBYAK64
  if (from.bank == Bank::mask) return e_.kmovq(as_general(to), as_mask(from));
  if (to.size == 8) return e_.vex() ? e_.vmovq(as_general(to), x) : e_.movq(as_general(to), x);
#endif
  e_.vex() ? e_.vmovd(low, x) : e_.movd(low, x);
}

void Writer::load_constant(Register to, std::uint32_t constant) {
  if (to.bank != Bank::mask && are_equal(w_->loop.constants[constant], {})) return e_.clear(to);
  const int period = to.bank != Bank::mask && e_.vex() ? w_->pool.period_of(constant) : widest_register;
  const Address from =
      Address::in(Address::Base::constants, w_->pool.offset_of(constant, period > 16 ? to.size : period));
  period > 16 ? load(to, from) : broadcast(to, from, period);
}

void Writer::set_lowest(Register mask, Register count, Register scratch) {
  e_.mov(as_general(scratch), -1);
  e_.bzhi(as_general(scratch), as_general(scratch), as_general(count));
  e_.to_vector(mask, scratch);
}

void Writer::store_lanes(const Address& to, Register from, Register mask) {
  e_.vpmaskmovd(operand(to), as_vector(mask), as_vector(from));
}

void Writer::shift_down(Register to, Register mask, int bits) {
  e_.kshiftrq(as_mask(to), as_mask(mask), bits);
}

void Writer::count_set(Register to, Register mask) {
  copy(to, mask);
  e_.popcnt(as_general(to), as_general(to));
}

void Writer::load(Register to, const Address& from, Register mask, int unit, int size, bool broadcast) {
  const Xbyak::Xmm part = as_vector(sized(to, size));
  move_lanes(e_, unit, part | as_mask(mask) | Xbyak::util::T_z, operand(from));
  if (!broadcast) return;
  const Xbyak::Zmm whole(to.number);
  size == 4   ? e_.vpbroadcastd(whole, part)
  : size == 8 ? e_.vpbroadcastq(whole, part)
              : e_.vshufi32x4(whole, whole, whole, size == 16 ? 0 : 0x44);
}

void Writer::store(const Address& to, Register from, Register mask, int unit) {
  move_lanes(e_, unit, operand(to) | as_mask(mask), as_vector(from));
}

}  // namespace loopsmith::x86
