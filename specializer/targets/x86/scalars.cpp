// Arithmetic on general registers, and jumps.
#include <algorithm>
#include <bit>

#include "specializer/targets/x86/writer.hpp"

namespace loopsmith::x86 {

namespace {

Xbyak::Reg32e in_lane(Lane lane, Register reg) {
  return Xbyak::Reg32e(reg.number, 8 * std::min(size_of(lane), word_size));
}

}  // namespace

using Xbyak::util::ptr;

void Writer::set(Register to, std::int64_t number) {
  const Xbyak::Reg32 low = as_general(to).cvt32();
  number == 0 ? e_.xor_(low, low) : e_.mov(as_general(to), static_cast<std::size_t>(number));
}

void Writer::take_address(Register to, const Address& address) {
  address.base == Address::Base::tables ? point_to(tables_, as_general(to))
                                        : e_.lea(as_general(to), operand(address));
}

void Writer::shift(Lane lane, Op op, Register to, Register a, Scalar count) {
  if (count.reg && e_.has(Feature::avx512)) {  // That tier has BMI2.
    const Xbyak::Reg32e by = in_lane(lane, *count.reg);
    return op == Op::shl     ? e_.shlx(in_lane(lane, to), in_lane(lane, a), by)
           : is_signed(lane) ? e_.sarx(in_lane(lane, to), in_lane(lane, a), by)
                             : e_.shrx(in_lane(lane, to), in_lane(lane, a), by);
  }
  if (to.number != a.number) e_.mov(in_lane(lane, to), in_lane(lane, a));
  const auto shift_by = [&](Register value, auto by) {
    const Xbyak::Reg32e x = in_lane(lane, value);
    op == Op::shl     ? e_.shl(x, by)
    : op == Op::rotl  ? e_.rol(x, by)
    : is_signed(lane) ? e_.sar(x, by)
                      : e_.shr(x, by);
  };
  if (!count.reg) return shift_by(to, count.number & (ir::width_of(lane) - 1));
  // The count has to be in cl.
  const Register cx{Bank::general, Xbyak::Operand::ECX};
  const bool is_elsewhere = count.reg->number != cx.number;
  if (is_elsewhere) e_.xchg(as_general(cx), as_general(*count.reg));
  shift_by(to.number == cx.number ? *count.reg : to.number == count.reg->number ? cx : to, Xbyak::util::cl);
  if (is_elsewhere) e_.xchg(as_general(cx), as_general(*count.reg));
}

void Writer::extend(Lane lane, Register to, Register from) {
  const Xbyak::Reg narrow = as_general(from).changeBit(ir::width_of(lane));
  if (!is_signed(lane))
    return size_of(lane) == 4 ? e_.mov(as_general(to).cvt32(), narrow)
                              : e_.movzx(as_general(to).cvt32(), narrow);
#ifdef XBYAK64
  if (size_of(lane) == 4) return e_.movsxd(as_general(to), narrow);
#endif
  e_.movsx(as_general(to), narrow);
}

/// The dividend has to be in the accumulator, and the data register is overwritten. No count or size sets the
/// top bit of a 64-bit word, so there the high half of a product with the reciprocal, rounded up, is exact.
void Writer::divide(const Word& to, int divisor) {
  const Word ax(Xbyak::Operand::EAX);
  const Word dx(Xbyak::Operand::EDX);
  if (to != ax) e_.xchg(ax, to);
  e_.push(dx);
#ifdef XBYAK64
  const int shift = std::bit_width(static_cast<unsigned>(divisor - 1)) - 1;
  const std::uint64_t top = std::uint64_t{1} << (32 + shift);
  e_.mov(dx, (top / divisor << 32U) + (top % divisor << 32U) / divisor + 1);
  e_.mul(dx);
  e_.shr(dx, shift);
  e_.mov(ax, dx);
#else
  e_.push(static_cast<std::uint32_t>(divisor));
  e_.xor_(dx, dx);
  e_.div(word_ptr[stack_pointer]);
  e_.pop(dx);
#endif
  e_.pop(dx);
  if (to != ax) e_.xchg(ax, to);
}

void Writer::take_extreme(Op op, const Word& to, Scalar b) {
  const Word other = as_general(b.reg ? *b.reg : w_->temporary());
  if (!b.reg) e_.mov(other, b.number);
  if (e_.has(Feature::sse)) {
    e_.cmp(to, other);
    return op == Op::min ? e_.cmova(to, other) : e_.cmovb(to, other);
  }
  // The first MMX processors have no conditional move: other + (difference, or zero).
  if (to == other) return;
  e_.sub(to, other);
  if (op == Op::max) e_.cmc();
  e_.push(other);
  e_.sbb(other, other);
  e_.and_(to, other);
  e_.pop(other);
  e_.add(to, other);
}

void Writer::compute_in(Lane lane, Op op, Register to, Register a, Scalar b) {
  if (op == Op::cast) return extend(lane, to, a);
  if (op == Op::shl || op == Op::shr || op == Op::rotl) {
    const bool is_copy = !b.reg && b.number == 0;
    return !is_copy ? shift(lane, op, to, a, b) : size_of(lane) == 4 ? extend(Lane::u32, to, a) : copy(to, a);
  }
  const Xbyak::Reg32e result = in_lane(lane, to);
  const Xbyak::Reg32e first = in_lane(lane, a);
  const Word base = as_general(a);
  const auto with_b = [&](auto write) {
    b.reg ? write(in_lane(lane, *b.reg)) : write(static_cast<std::uint32_t>(b.number));
  };
  if (op == Op::add && result != first)
    return e_.lea(result, b.reg ? ptr[base + as_general(*b.reg)] : ptr[base + b.number]);
  if (op == Op::mul && !b.reg && b.number != -1) {
    if (b.number == 1 && size_of(lane) == 8) return copy(to, a);
    const bool is_address = b.number == 3 || b.number == 5 || b.number == 9;
    return is_address ? e_.lea(result, ptr[base + base * (b.number - 1)]) : e_.imul(result, first, b.number);
  }
  if (op == Op::lt) {
    with_b([&](auto other) { e_.cmp(first, other); });
    return e_.sbb(result, result);
  }
  if (result != first) e_.mov(result, first);
  switch (op) {
    case Op::add: with_b([&](auto other) { e_.add(result, other); }); break;
    case Op::sub: with_b([&](auto other) { e_.sub(result, other); }); break;
    case Op::bit_and: with_b([&](auto other) { e_.and_(result, other); }); break;
    case Op::bit_or: with_b([&](auto other) { e_.or_(result, other); }); break;
    case Op::bit_xor: with_b([&](auto other) { e_.xor_(result, other); }); break;
    case Op::mul: return b.reg ? e_.imul(result, in_lane(lane, *b.reg)) : e_.neg(result);
    case Op::div: return divide(as_general(to), b.number);
    default: return take_extreme(op, as_general(to), b);
  }
  flags_ = {e_.getSize(), to.number};
}

void Writer::copy_if(Lane lane, Op op, Register a, Scalar b, bool negates, Register to, Register from) {
  b.reg ? e_.cmp(in_lane(lane, a), in_lane(lane, *b.reg)) : e_.cmp(in_lane(lane, a), b.number);
  const Word x = as_general(to);
  const Word y = as_general(from);
  if (op == Op::eq) return negates ? e_.cmovne(x, y) : e_.cmove(x, y);
  if (op == Op::sub) return negates ? e_.cmovns(x, y) : e_.cmovs(x, y);
  if (is_signed(lane)) return negates ? e_.cmovge(x, y) : e_.cmovl(x, y);
  negates ? e_.cmovae(x, y) : e_.cmovb(x, y);
}

vector::Label Writer::new_label() {
  labels_.emplace_back();
  is_bound_.push_back(0);
  return static_cast<vector::Label>(labels_.size() - 1);
}

void Writer::bind(vector::Label label) {
  e_.L(labels_[static_cast<std::size_t>(label)]);
  is_bound_[static_cast<std::size_t>(label)] = 1;
  flags_ = {};
}

Xbyak::CodeGenerator::LabelType Writer::reach(vector::Label label) {
  return is_bound_[static_cast<std::size_t>(label)] != 0 ? Emitter::T_AUTO : Emitter::T_NEAR;
}

void Writer::jump(vector::Label label) { e_.jmp(labels_[static_cast<std::size_t>(label)], reach(label)); }

void Writer::jump_if(Condition condition, Register a, Scalar b, vector::Label label) {
  const Word first = as_general(a);
  const bool is_unsigned = condition == Condition::below || condition == Condition::not_below;
  if (condition == Condition::disjoint) {
    b.reg ? e_.test(first, as_general(*b.reg)) : e_.test(first, b.number);
  } else if (b.reg || b.number != 0 || is_unsigned) {
    b.reg ? e_.cmp(first, as_general(*b.reg)) : e_.cmp(first, b.number);
  } else if (flags_ != std::pair<std::size_t, int>(e_.getSize(), a.number)) {
    e_.test(first, first);
  }
  const Xbyak::Label& target = labels_[static_cast<std::size_t>(label)];
  switch (condition) {
    case Condition::not_equal: return e_.jnz(target, reach(label));
    case Condition::below: return e_.jb(target, reach(label));
    case Condition::not_below: return e_.jae(target, reach(label));
    case Condition::greater: return e_.jg(target, reach(label));
    default: return e_.jz(target, reach(label));
  }
}

void Writer::jump_if_none(Register mask, Register scratch, vector::Label label) {
  if (mask.bank == Bank::mask) {
    e_.kortestq(as_mask(mask), as_mask(mask));
    return e_.jz(labels_[static_cast<std::size_t>(label)], reach(label));
  }
  const Xbyak::Reg32 bits = as_general(scratch).cvt32();
  e_.vex() ? e_.vpmovmskb(bits, as_vector(mask)) : e_.pmovmskb(bits, as_vector(mask));
  jump_if(Condition::equal, scratch, 0, label);
}

}  // namespace loopsmith::x86
