// Arithmetic on general registers, and jumps.
#include <bit>

#include "specializer/targets/x86/writer.hpp"

namespace loopsmith::x86 {

using Xbyak::util::ptr;

void Writer::set(Register to, std::int64_t number) {
  const Xbyak::Reg32 low = as_general(to).cvt32();
  number == 0 ? e_.xor_(low, low) : e_.mov(as_general(to), static_cast<std::size_t>(number));
}

void Writer::take_address(Register to, const Address& address) {
  address.base == Address::Base::tables ? point_to(tables_, as_general(to))
                                        : e_.lea(as_general(to), operand(address));
}

/// The count has to be in cl.
void Writer::shift(Op op, const Word& to, const Word& count) {
  const Word cx(Xbyak::Operand::ECX);
  const Word& value = to == cx ? count : to == count ? cx : to;
  if (count != cx) e_.xchg(cx, count);
  op == Op::shl ? e_.shl(value, Xbyak::util::cl) : e_.shr(value, Xbyak::util::cl);
  if (count != cx) e_.xchg(cx, count);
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

void Writer::compute(Op op, Register to, Register a, Scalar b) {
  const Word result = as_general(to);
  const Word first = as_general(a);
  const auto with_b = [&](auto write) {
    b.reg ? write(as_general(*b.reg)) : write(static_cast<std::uint32_t>(b.number));
  };
  if (op == Op::add && result != first)
    return e_.lea(result, b.reg ? ptr[first + as_general(*b.reg)] : ptr[first + b.number]);
  if (!b.reg && (op == Op::mul ? b.number == 1 : op == Op::shr && b.number == 0)) return copy(to, a);
  if (op == Op::mul && !b.reg && b.number != -1) return e_.imul(result, first, b.number);
  if (op == Op::lt) {
    with_b([&](auto other) { e_.cmp(first, other); });
    return e_.sbb(result, result);
  }
  if ((op == Op::shl || op == Op::shr) && b.reg && e_.has(Feature::avx512))  // That tier has BMI2.
    return op == Op::shl ? e_.shlx(result, first, as_general(*b.reg))
                         : e_.shrx(result, first, as_general(*b.reg));
  if (result != first) e_.mov(result, first);
  switch (op) {
    case Op::add: with_b([&](auto other) { e_.add(result, other); }); break;
    case Op::sub: with_b([&](auto other) { e_.sub(result, other); }); break;
    case Op::bit_and: with_b([&](auto other) { e_.and_(result, other); }); break;
    case Op::bit_or: with_b([&](auto other) { e_.or_(result, other); }); break;
    case Op::bit_xor: with_b([&](auto other) { e_.xor_(result, other); }); break;
    case Op::mul: return b.reg ? e_.imul(result, as_general(*b.reg)) : e_.neg(result);
    case Op::div: return divide(result, b.number);
    case Op::shl: return b.reg ? shift(op, result, as_general(*b.reg)) : e_.shl(result, b.number);
    case Op::shr: return b.reg ? shift(op, result, as_general(*b.reg)) : e_.shr(result, b.number);
    default: {  // min and max
      const Word other = as_general(b.reg ? *b.reg : w_->temporary());
      if (!b.reg) e_.mov(other, b.number);
      if (e_.has(Feature::sse)) {
        e_.cmp(result, other);
        return op == Op::min ? e_.cmova(result, other) : e_.cmovb(result, other);
      }
      // The first MMX processors have no conditional move: other + (difference, or zero).
      if (result == other) return;
      e_.sub(result, other);
      if (op == Op::max) e_.cmc();
      e_.push(other);
      e_.sbb(other, other);
      e_.and_(result, other);
      e_.pop(other);
      e_.add(result, other);
    }
  }
  flags_ = {e_.getSize(), to.number};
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
