#include "specializer/vector/clamped_entries.hpp"

#include <algorithm>
#include <cassert>

#include "specializer/vector/workspace.hpp"

namespace loopsmith::vector {

// The instruction has the sources below. Its lane is that of the index, its id has the pitch and the stride,
// its tap is the count, and its immediate the size of a record.

Word clamped_entries(Word table, int pitch, const AffineIndex& index, int count, int size) {
  assert(index.stride > 0 && size <= index.stride * pitch);
  const Word biased_table = table - index.bias * pitch;
  return {table.selector,
          table.selector->add({.kind = Inst::Kind::entries,
                               .bank = Bank::general,
                               .lane = index.lane,
                               .immediate = size,
                               .sources = {index.first.reg, index.low.reg, index.high.reg, biased_table.reg},
                               .id = static_cast<std::uint32_t>(pitch << 16 | index.stride),
                               .tap = static_cast<std::uint16_t>(count)})};
}

void emit_clamped_entries(Workspace& w, Reg reg) {
  const Inst& inst = w.loop[reg];
  const auto [first, low, high, table] = inst.sources;
  const auto pitch = static_cast<int>(inst.id >> 16U);
  const auto stride = static_cast<int>(inst.id & 0xFFFFU);
  const int extent = inst.tap * stride * pitch;
  CodeWriter& writer = w.writer;

  // The two paths join again, so all their registers are taken first. The sources make do without.
  w.allocator.next_instruction();
  const Register result = w.allocator.write(variable_of(reg));
  const Register index = w.temporary();
  const Register scratch = w.temporary();
  const auto operand = [&](Reg source) {
    if (const std::optional<Register> held = w.allocator.find(variable_of(source))) return *held;
    w.load(scratch, variable_of(source));
    return scratch;
  };
  const auto address_entry = [&](Register to, Register biased) {
    writer.compute(Op::mul, to, biased, pitch);
    writer.compute(Op::add, to, to, operand(table));
  };

  const Label at_end = writer.new_label();
  const Label done = writer.new_label();
  w.fetch(index, variable_of(first));
  address_entry(result, index);
  writer.jump_if(Condition::below, index, operand(low), at_end);
  writer.jump_if(Condition::below, operand(high), index, at_end);
  writer.compute(Op::add, index, index, inst.tap * stride - 1);
  writer.jump_if(Condition::not_below, operand(high), index, done);

  writer.bind(at_end);
  const Address next = Address::in(Address::Base::frame, w.slots.take(extent + w.word_size));
  const Address copy = next + w.word_size;
  writer.store(next, operand(first));
  writer.set(result, 0);
  const Label again = writer.new_label();
  writer.bind(again);
  writer.load(sized(index, size_of(inst.lane)), next);
  writer.compute(Op::add, scratch, index, stride);
  writer.store(next, scratch);
  writer.compute(Op::max, index, index, operand(low));
  writer.compute(Op::min, index, index, operand(high));
  address_entry(index, index);
  const int size = inst.immediate;
  const Register carrier = sized(scratch, std::min(power_at_most(size), w.word_size));
  for (int copied = 0; copied < size; copied += carrier.size) {
    const int at = std::min(copied, size - carrier.size);
    writer.load(carrier, Address::at(index) + at);
    writer.store(copy.plus(result) + at, carrier);
  }
  writer.compute(Op::add, result, result, stride * pitch);
  writer.jump_if(Condition::below, result, extent, again);
  writer.take_address(result, copy);
  writer.bind(done);
}

}  // namespace loopsmith::vector
