// The function around the loop:
//
//   work that depends only on uniforms
//   for each row:   work that depends on the row
//                   if a long line is misaligned: head
//                   while a whole step is left: body, and now and then a flush of partial sums
//                   while a short step is left: short body
//                   if any elements are left:   tail
//   results of reductions
#include "specializer/targets/x86/compile.hpp"

#include <algorithm>
#include <optional>

#include "specializer/targets/x86/machine.hpp"
#include "specializer/targets/x86/selector.hpp"
#include "specializer/targets/x86/sequence.hpp"
#include "specializer/vector/alignment.hpp"
#include "specializer/vector/vectorize.hpp"

namespace loopsmith::x86 {
namespace {

using Xbyak::Label;
using Xbyak::Operand;
using Xbyak::util::ptr;

constexpr auto far_jump = Xbyak::CodeGenerator::T_NEAR;

/// Kernels may run on threads whose whole stack is 64 KiB.
constexpr int largest_frame = 44 << 10;

class FunctionEmitter {
 public:
  FunctionEmitter(const ir::Program& program, const Loop& loop, const Schedule& schedule, const Abi& abi,
                  Trace* trace)
      : schedule_(schedule),
        w_(program, loop, abi, trace),
        e_(w_.emitter),
        sequences_(w_, schedule_),
        is_plane_(program.signature.shape == Shape::plane),
        aligned_(stream_to_align(program, loop, schedule_.body.estimate)),
        height_(w_.parameter(w_.parameter_count() - 1)) {}

  Code run() {
    w_.note_origin(Trace::no_node);
    prepare_streams();
    sequences_.emit(schedule_.call);
    pin_scalars();
    sequences_.pin();
    w_.note_origin(Trace::no_node);
    is_plane_ ? emit_rows() : emit_row();
    sequences_.emit(schedule_.results);
    w_.frame.emit_epilogue(e_, w_.allocator.used());
    if (w_.frame.size() > largest_frame) {
      throw Refusal{"it needs more than " + std::to_string(largest_frame) + " bytes of stack"};
    }

    const std::size_t text_end = e_.getSize();
    w_.pool.emit(w_.program.data);
    Code code = w_.frame.finish(e_, w_.allocator.used(), text_end);
    if (Trace* trace = w_.trace) {
      const std::size_t start = code.text_end - text_end;
      for (Trace::Origin& origin : trace->origins) origin.offset += start;
      trace->loop_begin += start;
      trace->loop_end += start;
    }
    return code;
  }

 private:
  [[nodiscard]] int bytes_in(int step, const Stream& stream) const {
    return (step >> w_.argument_of(stream).x_shift) * w_.argument_of(stream).type.size();
  }

  /// A variable that starts as a parameter, and takes its register if it is the `last` to want it.
  Variable derive(Variable parameter, bool last) {
    const Variable variable = w_.create();
    if (w_.allocator.find(parameter) && last) {
      w_.allocator.hand_over(parameter, variable);
    } else {
      const Word to = as_general(w_.allocator.write(variable));
      w_.with(parameter, [&](const Operand& value) { e_.mov(to, value); });
    }
    return variable;
  }

  /// A table too short for its longest read is replaced by zeros.
  void guard_table(const Stream& stream, Variable pointer) {
    const Word table = as_general(w_.allocator.modify(pointer));
    const Xbyak::Address zeros = w_.pool.zeros();

    w_.with(w_.parameter_of(stream.argument, 1),
            [&](const Operand& entries) { e_.cmp(entries, w_.argument_of(stream).longest_read); });
    Label long_enough;
    e_.jae(long_enough);
    e_.lea(table, zeros);
    e_.L(long_enough);
  }

  /// Makes a stream's stride into the distance from the last whole step of one row to the start of the next.
  Variable make_gap(const Stream& stream, Variable pointer, bool last) {
    const Argument& argument = w_.argument_of(stream);
    const Variable gap = derive(w_.parameter_of(stream.argument, 1), last && argument.y_shift == 0);
    const Word stride = as_general(w_.allocator.modify(gap));
    const Word scratch = w_.copy_of(w_.width);
    e_.shr(scratch, log2_of(w_.loop.short_step));
    e_.imul(scratch, scratch, bytes_in(w_.loop.short_step, stream));
    if (stream.dy != 0) {
      const Word rows = w_.temporary();
      e_.imul(rows, stride, stream.dy);
      w_.change(pointer, [&](const Operand& address) { e_.add(address, rows); });
    }
    e_.sub(stride, scratch);
    return gap;
  }

  void prepare_streams() {
    const Scratch<Stream>& streams = w_.loop.streams;
    w_.pointers.reserve(streams.size());
    gaps_.resize(streams.size());
    for (std::size_t i = 0; i < streams.size(); ++i) {
      const Stream& stream = streams[i];
      const Argument& argument = w_.argument_of(stream);
      // The streams of one argument are neighbours in the list.
      const bool last = i + 1 == streams.size() || streams[i + 1].argument != stream.argument;
      const Variable pointer = derive(w_.parameter_of(stream.argument), last);
      w_.pointers.push_back(pointer);
      if (stream.dx != 0) e_.add(as_general(w_.allocator.modify(pointer)), stream.dx * argument.type.size());
      if (argument.role == Role::table && argument.entries == 0) guard_table(stream, pointer);
      if (is_plane_ && argument.is_array()) gaps_[i] = make_gap(stream, pointer, last);
      counts_rows_ |= argument.y_shift > 0;
      w_.allocator.next_instruction();
    }
    counts_rows_ |=
        std::ranges::any_of(schedule_.row, [&](Reg reg) { return w_.loop[reg].kind == Inst::Kind::row; });
    if (std::ranges::any_of(w_.loop.gathers,
                            [](const Gather& gather) { return gather.stream == Gather::baked; })) {
      w_.tables = w_.create();
      w_.pool.point_to_tables(as_general(w_.allocator.write(w_.tables)));
      w_.allocator.next_instruction();
    }
  }

  /// Pointers and counts keep registers in the order of how often they are used, while some are left over.
  void pin_scalars() {
    Allocator& allocator = w_.allocator;
    w_.count = w_.create();
    if (is_plane_) height_ = derive(height_, true);
    if (aligned_) w_.width = derive(w_.width, true);
    allocator.next_instruction();

    // What the loop has no use for need not be saved.
    const std::vector<Argument>& arguments = w_.program.signature.arguments;
    for (std::size_t i = 0, position = 0; i < arguments.size();
         position += w_.program.signature.parameters_of(arguments[i++])) {
      allocator.free(w_.parameter(position));
      if (w_.program.signature.parameters_of(arguments[i]) > 1 && arguments[i].y_shift == 0)
        allocator.free(w_.parameter(position + 1));
    }

    const auto keep = [&](Variable variable) {
      constexpr int temporaries = 3;
      if (allocator.unpinned(Bank::general) > temporaries) allocator.pin(variable);
      allocator.next_instruction();
    };
    allocator.write(w_.count);
    keep(w_.count);
    if (w_.loop.flush_interval > 0) {
      steps_to_flush_ = w_.create();
      e_.mov(as_general(allocator.write(*steps_to_flush_)), w_.loop.flush_interval);
      keep(*steps_to_flush_);
    }
    for (std::size_t i = 0; i < w_.pointers.size(); ++i) {
      if (w_.argument_of(w_.loop.streams[i]).is_array()) keep(w_.pointers[i]);
    }
    for (const Reg reg : schedule_.body.sequence) {
      if (w_.loop[reg].kind != Inst::Kind::gather) continue;
      const std::uint32_t stream = w_.loop.gathers[w_.loop[reg].id].stream;
      keep(stream == Gather::baked ? w_.tables : w_.pointers[stream]);
    }
    if (counts_rows_ && is_plane_) {
      w_.row = w_.create();
      const Xbyak::Reg32 zero = as_general(allocator.write(w_.row)).cvt32();
      e_.xor_(zero, zero);
      keep(w_.row);
    }
    // Used once a row, these are worth the register that they are in, but not one that has to be saved first.
    const auto keep_if_resident = [&](Variable variable) {
      if (allocator.find(variable)) keep(variable);
    };
    for (const Variable variable : {height_, w_.width}) keep_if_resident(variable);
    for (const std::optional<Variable>& gap : gaps_) {
      if (gap) keep_if_resident(*gap);
    }
  }

  [[nodiscard]] Word count() { return as_general(w_.allocator.modify(w_.count)); }

  /// Sets the count to these bits of the row's width, and jumps to `none` if they are zero.
  void count_bits(int bits, const Label& none) {
    w_.with(w_.width, [&](const Operand& width) { e_.mov(count(), width); });
    e_.and_(count(), bits);
    w_.allocator.next_instruction();
    e_.jz(none, far_jump);
  }

  void emit_pass(const Sequence& body, int step) {
    w_.is_indexed = true;
    sequences_.emit(body);
    w_.is_indexed = false;
    w_.settle();
    for (std::size_t i = 0; i < w_.pointers.size(); ++i) {
      const Stream& stream = w_.loop.streams[i];
      if (!w_.argument_of(stream).is_array() || w_.scale_of(stream) != 0) continue;
      w_.change(w_.pointers[i], [&](const Operand& pointer) { e_.add(pointer, bytes_in(step, stream)); });
    }
    e_.add(count(), step);
    w_.allocator.next_instruction();
  }

  /// Pointers go to the end of the loop's elements at once, and an index counts up to zero from before them.
  void begin_loop(int bits, const Label& none) {
    count_bits(bits, none);
    for (std::uint32_t i = 0; i < w_.pointers.size(); ++i) {
      const int scale = w_.scale_of(w_.loop.streams[i]);
      if (scale == 0) continue;
      const Word pointer = as_general(w_.allocator.modify(w_.pointers[i]));
      e_.lea(pointer, ptr[pointer + count() * scale]);
      w_.settle();
    }
    e_.neg(count());
  }

  void count_step() {
    if (steps_to_flush_) w_.change(*steps_to_flush_, [&](const Operand& steps) { e_.sub(steps, 1); });
  }

  void emit_flush() {
    sequences_.emit(schedule_.flush);
    w_.change(*steps_to_flush_, [&](const Operand& steps) { e_.mov(steps, w_.loop.flush_interval); });
    w_.settle();
  }

  void emit_main_loop() {
    Label done;
    Label top;
    begin_loop(-w_.loop.step, done);
    e_.pad_to(64);
    const std::size_t begin = e_.getSize();
    e_.L(top);
    const int spills_before = w_.spills;
    w_.allocator.set_avoids_stores(schedule_.body.pressure.spills == 0);
    emit_pass(schedule_.body.sequence, w_.loop.step);
    w_.allocator.set_avoids_stores(false);
    if (steps_to_flush_) e_.jz(done, far_jump);
    count_step();
    steps_to_flush_ ? e_.jg(top) : e_.jnz(top);
    if (Trace* trace = w_.trace) {
      trace->loop_begin = begin;
      trace->loop_end = e_.getSize();
      trace->loop_spills = w_.spills - spills_before;
      trace->elements_per_step = w_.loop.step;
      trace->estimated_cycles = schedule_.body.estimate.cycles;
    }
    if (steps_to_flush_) {
      emit_flush();
      e_.jmp(top);
    }
    e_.L(done);
  }

  void emit_short_loop() {
    const int step = w_.loop.short_step;
    const int most = w_.loop.step - step;
    Label done;
    Label top;
    begin_loop(most, done);
    e_.L(top);
    count_step();
    emit_pass(schedule_.short_body, step);
    if (most > step) e_.jnz(top);
    e_.L(done);
  }

  /// For `count` elements, which are fewer than a short step.
  void emit_part_of_step() {
    if (w_.loop.machine.has_masks()) {
      MaskedAccess masked(w_);
      sequences_.emit(schedule_.tail, &masked);
      masked.release();
    } else {
      copy_tail_in(w_);
      sequences_.emit(schedule_.tail);
      copy_tail_out(w_);
    }
    w_.settle();
  }

  /// Does the elements before the stream's first aligned register, and takes them off the width.
  void emit_head(std::uint32_t aligned) {
    // Without masks the head takes longer to earn back.
    const int shortest_line = w_.loop.machine.has_masks() ? 256 : 64 * w_.loop.short_step;
    w_.with(w_.width, [&](const Operand& width) { e_.cmp(width, shortest_line); });
    Label done;
    e_.jb(done, far_jump);
    w_.with(w_.pointers[aligned], [&](const Operand& pointer) { e_.mov(count(), pointer); });
    e_.neg(count());
    e_.shr(count(), log2_of(bytes_in(1, w_.loop.streams[aligned])));
    e_.and_(count(), w_.loop.short_step - 1);
    e_.jz(done, far_jump);
    w_.allocator.next_instruction();
    emit_part_of_step();
    for (std::size_t i = 0; i < w_.pointers.size(); ++i) {
      if (!w_.argument_of(w_.loop.streams[i]).is_array()) continue;
      const Word bytes = w_.temporary();
      e_.imul(bytes, count(), bytes_in(1, w_.loop.streams[i]));
      w_.change(w_.pointers[i], [&](const Operand& pointer) { e_.add(pointer, bytes); });
      w_.settle();
    }
    w_.change(w_.width, [&](const Operand& width) { e_.sub(width, count()); });
    w_.settle();
    e_.L(done);
  }

  void emit_tail() {
    Label done;
    count_bits(w_.loop.short_step - 1, done);
    emit_part_of_step();
    e_.L(done);
  }

  void emit_row() {
    w_.settle();
    sequences_.emit(schedule_.row);
    w_.settle();
    if (aligned_) emit_head(*aligned_);
    emit_main_loop();
    if (w_.loop.short_step < w_.loop.step) emit_short_loop();
    if (w_.loop.short_step > 1) emit_tail();
  }

  void advance_to_next_row() {
    if (counts_rows_) w_.change(w_.row, [&](const Operand& row) { e_.add(row, 1); });
    for (std::size_t i = 0; i < gaps_.size(); ++i) {
      if (!gaps_[i]) continue;
      const Stream& stream = w_.loop.streams[i];
      const Word gap = as_general(w_.allocator.read(*gaps_[i]));
      w_.change(w_.pointers[i], [&](const Operand& pointer) { e_.add(pointer, gap); });
      if (const int shift = w_.argument_of(stream).y_shift; shift > 0) {
        // A subsampled row is used again, unless the new row's number is a multiple of the factor.
        const Word back = w_.copy_of(w_.row);
        e_.and_(back, (1 << shift) - 1);
        e_.neg(back);
        e_.sbb(back, back);
        w_.with(w_.parameter_of(stream.argument, 1), [&](const Operand& stride) { e_.and_(back, stride); });
        w_.change(w_.pointers[i], [&](const Operand& pointer) { e_.sub(pointer, back); });
      }
      w_.settle();
    }
  }

  void emit_rows() {
    Label done;
    Label top;
    for (const Variable size : {w_.width, height_}) {
      w_.with(size, [&](const Operand& value) { e_.cmp(value, 0); });
      e_.jz(done, far_jump);
    }
    e_.L(top);
    emit_row();
    if (steps_to_flush_) {
      Label later;
      count_step();
      e_.jg(later, far_jump);
      emit_flush();
      e_.L(later);
    }
    advance_to_next_row();
    w_.change(height_, [&](const Operand& height) { e_.sub(height, 1); });
    e_.jnz(top);
    e_.L(done);
    w_.settle();
  }

  const Schedule& schedule_;
  Workspace w_;
  Emitter& e_;
  SequenceEmitter sequences_;
  bool is_plane_;
  std::optional<std::uint32_t> aligned_;
  bool counts_rows_ = false;

  Variable height_;
  std::optional<Variable> steps_to_flush_;
  Scratch<std::optional<Variable>> gaps_;  // By stream.
};

}  // namespace

Code compile(const ir::Program& program, Trace* trace, const Abi& abi, cpu::Core core) {
  Arena arena;
  try {
    if (word_size == 4 && program.target.isa == Isa::avx512)
      throw Refusal{"the avx512 tier needs 64-bit mode"};
    X86Selector selector(program.target, machine_for(program, core));
    const auto [loop, schedule] = vectorize(program, selector);
    return FunctionEmitter(program, loop, schedule, abi, trace).run();
  } catch (const Refusal& refusal) {
    Code code;
    code.refusal = refusal.reason;
    return code;
  }
}

}  // namespace loopsmith::x86
