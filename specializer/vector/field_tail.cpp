#include "specializer/vector/field_tail.hpp"

namespace loopsmith::vector {
namespace {

Address copy_of(const Workspace& w, std::uint32_t stream) {
  return Address::in(Address::Base::frame, w.copies[stream].slot);
}
Address array_of(Workspace& w, std::uint32_t stream) {
  return Address::at(w.allocator.read(w.pointers[stream]));
}

/// The position of the last bit of the last field, from where the stream points.
Variable last_bit(Workspace& w, std::uint32_t stream) {
  const Variable last = w.create();
  const Register count = w.allocator.read(w.count);
  w.writer.compute(Op::mul, w.allocator.write(last), count, w.argument_of(w.loop.streams[stream]).bits);
  w.update(Op::add, last, w.allocator.read(w.phases[stream]));
  w.update(Op::sub, last, 1);
  return last;
}

/// Copies the bytes up to and including `last`, and releases that. Long runs go by words from their end, and
/// short ones as the largest power of two that fits, from each end.
void copy_bytes(Workspace& w, std::uint32_t stream, Variable last, bool inwards) {
  CodeWriter& writer = w.writer;
  const Address array = array_of(w, stream);
  const Address from = inwards ? array : copy_of(w, stream);
  const Address to = inwards ? copy_of(w, stream) : array;
  const Register end = w.allocator.modify(last);
  const Register word = w.temporary();
  const int most = bytes_for(w.argument_of(w.loop.streams[stream]), w.loop.short_step) + 1;
  const Label done = writer.new_label();
  for (int size = std::min(w.word_size, power_at_most(most)); size > 0; size /= 2) {
    const Label shorter = writer.new_label();
    const Label again = writer.new_label();
    if (size > 1) {
      writer.jump_if(Condition::below, end, size - 1, shorter);
      writer.bind(again);
      writer.load(sized(word, size), from.plus(end) + (1 - size));
      writer.store(to.plus(end) + (1 - size), sized(word, size));
    }
    if (size == w.word_size && most > 2 * size) {
      writer.compute(Op::sub, end, end, size);
      writer.jump_if(Condition::greater, end, size - 1, again);
    }
    writer.load(sized(word, size), from);
    writer.store(to, sized(word, size));
    if (size > 1) writer.jump(done);
    writer.bind(shorter);
  }
  writer.bind(done);
  w.release(last);
  w.allocator.next_instruction();
}

}  // namespace

void copy_fields_in(Workspace& w, std::uint32_t stream) {
  if (w.loop.streams[stream].loads) {
    const Variable last = last_bit(w, stream);
    w.update(Op::shr, last, 3);
    return copy_bytes(w, stream, last, true);
  }
  const Register byte = sized(w.temporary(), 1);
  w.writer.load(byte, array_of(w, stream));
  w.writer.store(copy_of(w, stream), byte);
  w.allocator.next_instruction();
}

void copy_fields_out(Workspace& w, std::uint32_t stream) {
  CodeWriter& writer = w.writer;
  const Variable last = last_bit(w, stream);
  const Variable kept = w.create();
  const Register used = w.temporary();
  writer.compute(Op::bit_and, used, w.allocator.read(last), 7);
  writer.set(w.allocator.write(kept), 0xFE);
  w.update(Op::shl, kept, used);
  w.update(Op::shr, last, 3);

  // copy ^= (copy ^ array) & kept, with no more than three registers at a time.
  const Variable change = w.create();
  const auto last_of = [&](const Address& start) { return start.plus(w.allocator.read(last)); };
  const auto last_of_copy = [&] {
    const Register byte = w.temporary();
    writer.load(sized(byte, 1), last_of(copy_of(w, stream)));
    return byte;
  };
  const Address old = last_of(array_of(w, stream));
  writer.load(sized(w.allocator.write(change), 1), old);
  w.allocator.next_instruction();
  w.update(Op::bit_xor, change, last_of_copy());
  w.update(Op::bit_and, change, w.allocator.read(kept));
  w.update(Op::bit_xor, change, last_of_copy());
  writer.store(last_of(copy_of(w, stream)), sized(w.allocator.read(change), 1));
  w.release(kept);
  w.release(change);
  w.allocator.next_instruction();
  copy_bytes(w, stream, last, false);
}

}  // namespace loopsmith::vector
