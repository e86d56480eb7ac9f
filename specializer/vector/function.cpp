#include "specializer/vector/function.hpp"

#include <algorithm>
#include <optional>

#include "specializer/vector/alignment.hpp"
#include "specializer/vector/sequence.hpp"
#include "specializer/vector/streams.hpp"

namespace loopsmith::vector {
namespace {

/// Kernels may run on threads whose whole stack is 64 KiB.
constexpr int largest_frame = 44 << 10;

class FunctionEmitter {
 public:
  FunctionEmitter(Workspace& workspace, const Schedule& schedule)
      : schedule_(schedule),
        w_(workspace),
        loop_(workspace.loop),
        writer_(workspace.writer),
        sequences_(workspace, schedule),
        is_plane_(w_.program.signature.shape == Shape::plane),
        aligned_(stream_to_align(w_.program, loop_, schedule.body.estimate)),
        width_parameter_(w_.parameter_count() - (is_plane_ ? 2 : 1)),
        width_(w_.parameter(width_parameter_)),
        streams_(workspace, width_) {}

  void run() {
    sequences_.emit(schedule_.call);
    pin_scalars();
    sequences_.pin();
    w_.note_origin(Trace::no_node);
    if (!loop_.body.empty()) is_plane_ ? emit_rows() : emit_row();
    sequences_.emit(schedule_.results);
    if (w_.slots.size() > largest_frame)
      throw Refusal{"it needs more than " + std::to_string(largest_frame) + " bytes of stack"};
  }

 private:
  /// A new variable with a number in it.
  Variable variable_with(int number) {
    const Variable variable = w_.create();
    writer_.set(w_.allocator.write(variable), number);
    return variable;
  }

  /// Pointers and counts keep registers in the order of how often they are used, while some are left over.
  void pin_scalars() {
    Allocator& allocator = w_.allocator;
    w_.count = w_.create();
    w_.reached = w_.create();
    if (is_plane_) height_ = derive(w_, width_parameter_ + 1, true);
    if (aligned_ || loop_.has_singles()) width_ = derive(w_, width_parameter_, !loop_.has_singles());
    if (const int singles = loop_.leading + loop_.trailing; singles > 0) {
      w_.update(Op::max, width_, singles);
      w_.update(Op::sub, width_, singles);
    }
    // What the loop has no use for need not be saved.
    for (std::size_t position = 0; position < width_parameter_; ++position)
      allocator.free(w_.parameter(position));

    const int temporaries =
        scalar_temporaries + schedule_.body.pressure.held[Bank::general] + sequences_.scalars_to_pin();
    const auto keep = [&](Variable variable) {
      if (allocator.unpinned(Bank::general) > temporaries || variable == w_.count) allocator.pin(variable);
      allocator.next_instruction();
    };
    allocator.write(w_.count);
    keep(w_.count);
    if (loop_.flush_interval > 0) keep(steps_to_flush_.emplace(variable_with(loop_.flush_interval)));
    for (std::size_t i = 0; i < w_.pointers.size(); ++i) {
      if (!loop_.streams[i].advances) continue;
      if (loop_.streams[i].start != no_reg) allocator.write(w_.pointers[i]);
      keep(w_.pointers[i]);
    }
    for (const Gather& gather : loop_.gathers) keep(w_.pointers[gather.stream]);
    if (loop_.reads_position) {
      allocator.write(w_.reached);
      keep(w_.reached);
    }
    if (loop_.reads_row) keep(w_.row = variable_with(0));
    // Used once a row, these are worth the register that they are in, but not one that has to be saved first.
    const auto keep_if_resident = [&](std::optional<Variable> variable) {
      if (variable && allocator.find(*variable)) keep(*variable);
    };
    keep_if_resident(height_);
    keep_if_resident(width_);
    std::ranges::for_each(streams_.gaps(), keep_if_resident);
  }

  [[nodiscard]] Register count() { return w_.allocator.modify(w_.count); }

  /// Sets the count to these bits of the row's width, and jumps to `none` if they are zero. The bits in
  /// `moved` are flipped if the short body has to do the work of the main one.
  void count_bits(int bits, Label none, int moved = 0) {
    if (const std::optional<Variable> is_shifted = streams_.is_shifted(); is_shifted && moved != 0) {
      w_.fetch(count(), *is_shifted);
      w_.update(Op::bit_and, w_.count, moved);
      w_.update(Op::bit_xor, w_.count, bits);
      w_.update(Op::bit_and, w_.count, w_.allocator.read(width_));
    } else {
      w_.fetch(count(), width_);
      w_.update(Op::bit_and, w_.count, bits);
    }
    w_.jump_if(Condition::equal, w_.count, 0, none);
  }

  void note_reached() {
    if (loop_.reads_position) w_.update(Op::add, w_.reached, count());
  }

  /// Makes the count into an index that goes up to zero.
  void begin_loop() {
    note_reached();
    w_.update(Op::mul, w_.count, -1);
    w_.settle();
  }

  void emit_pass(const Sequence& body, int step, bool moves_streams = true) {
    w_.is_indexed = true;
    sequences_.emit(body);
    w_.is_indexed = false;
    if (moves_streams) streams_.advance(step);
    w_.settle();
    w_.update(Op::add, w_.count, step);
  }

  void count_steps(int steps) {
    if (steps_to_flush_) w_.update(Op::sub, *steps_to_flush_, steps);
  }

  /// Counts steps, and goes on to `label` unless a flush is due.
  void jump_unless_flush_is_due(int steps, Label label) {
    count_steps(steps);
    w_.jump_if(Condition::greater, *steps_to_flush_, 0, label);
  }

  void emit_flush() {
    sequences_.emit(schedule_.flush);
    writer_.set(w_.allocator.write(*steps_to_flush_), loop_.flush_interval);
    w_.settle();
  }

  /// Of a loop that may be long enough to need a flush. Falls through if one is due.
  void end_pass(Label top, Label done) {
    w_.jump_if(steps_to_flush_ ? Condition::equal : Condition::not_equal, w_.count, 0,
               steps_to_flush_ ? done : top);
    if (steps_to_flush_) jump_unless_flush_is_due(1, top);
  }

  void flush_and_repeat_from(Label top) {
    if (!steps_to_flush_) return;
    emit_flush();
    writer_.jump(top);
  }

  void repeat_from(Label top, Label done) {
    end_pass(top, done);
    flush_and_repeat_from(top);
  }

  /// In an odd row, takes the place of the main loop.
  void emit_loop_of_odd_rows(const Sequence& body, Label done) {
    const Label even = writer_.new_label();
    const Label top = writer_.new_label();
    w_.jump_if(Condition::disjoint, w_.row, 1, even);
    writer_.bind(top);
    emit_pass(body, loop_.step);
    repeat_from(top, done);
    writer_.jump(done);
    writer_.bind(even);
  }

  void emit_main_loop() {
    const Label done = writer_.new_label();
    const Label top = writer_.new_label();
    count_bits(-loop_.step, done, -loop_.step);
    streams_.skip_to_end();
    begin_loop();
    if (schedule_.odd_rows) emit_loop_of_odd_rows(*schedule_.odd_rows, done);
    writer_.begin_main_loop();
    writer_.bind(top);
    const std::size_t begin = writer_.size();
    const int spills_before = w_.spills;
    w_.allocator.set_avoids_stores(schedule_.body.pressure.spills == 0);
    emit_pass(schedule_.body.sequence, loop_.step);
    w_.allocator.set_avoids_stores(false);
    const int spills = w_.spills - spills_before;
    end_pass(top, done);
    const std::size_t end = writer_.size();
    writer_.end_main_loop(end - begin, schedule_.body.sequence.size());
    flush_and_repeat_from(top);
    writer_.bind(done);
    if (Trace* trace = w_.trace) {
      trace->loop_begin = begin;
      trace->loop_end = end;
      trace->loop_spills = spills;
      trace->elements_per_step = loop_.step;
      trace->estimated_cycles = schedule_.body.estimate.cycles;
    }
  }

  void emit_short_loop() {
    const int most = loop_.step - loop_.short_step;
    const Label done = writer_.new_label();
    count_bits(most, done, -loop_.step);
    streams_.skip_to_end();
    begin_loop();
    const Label top = writer_.new_label();
    writer_.bind(top);
    const bool may_be_long = streams_.is_shifted().has_value();
    if (!may_be_long) count_steps(1);
    emit_pass(schedule_.short_body, loop_.short_step);
    if (may_be_long) {
      repeat_from(top, done);
    } else if (most > loop_.short_step) {
      w_.jump_if(Condition::not_equal, w_.count, 0, top);
    }
    writer_.bind(done);
  }

  /// For `count` elements, one at a time.
  void emit_singles() {
    const Label done = writer_.new_label();
    const Label top = writer_.new_label();
    w_.jump_if(Condition::equal, w_.count, 0, done);
    begin_loop();
    writer_.bind(top);
    emit_pass(schedule_.single, 1, false);
    repeat_from(top, done);
    writer_.bind(done);
  }

  /// For `count` elements, which are fewer than a short step.
  void emit_part_of_step() {
    Tail tail(w_);
    sequences_.emit(schedule_.tail, &tail);
    tail.finish();
    note_reached();
    w_.settle();
  }

  /// In place of the tail, a whole short step that ends where the row does. The elements that it does again
  /// get the same values, unless an output is also an input.
  void emit_overlapping_step(int period, Label done) {
    const Label otherwise = writer_.new_label();
    w_.jump_if(Condition::below, width_, loop_.short_step, otherwise);
    if (period > 1) {
      const Label is_whole = writer_.new_label();
      w_.jump_if(Condition::disjoint, w_.count, period - 1, is_whole);
      writer_.jump(otherwise);
      writer_.bind(is_whole);
    }
    for (const auto& [output, input] : streams_.possible_aliases()) {
      const Register written = w_.allocator.read(output);
      const Register read = w_.allocator.read(input);
      w_.settle();
      writer_.jump_if(Condition::equal, written, read, otherwise);
    }
    streams_.move_by_count(Op::add, loop_.short_step);
    w_.is_overlapping = true;
    sequences_.emit(schedule_.tail);
    w_.is_overlapping = false;
    if (is_plane_) streams_.move_by_count(Op::sub, loop_.short_step);
    w_.settle();
    writer_.jump(done);
    writer_.bind(otherwise);
  }

  /// Does the elements before the stream's first aligned register, and takes them off the width.
  void emit_head(std::uint32_t aligned) {
    const Label done = writer_.new_label();
    w_.jump_if(Condition::below, width_, shortest_line_to_align(loop_, schedule_.body.estimate), done);
    w_.fetch(count(), w_.pointers[aligned]);
    const int size = loop_.streams[aligned].pitch;
    // It is the element itself that arrays tend to have in the same place, not its leftmost neighbour.
    if (const int dx = loop_.streams[aligned].dx; dx != 0) w_.update(Op::sub, w_.count, dx * size);
    w_.update(Op::mul, w_.count, -1);
    w_.update(Op::shr, w_.count, log2_of(size));
    w_.update(Op::bit_and, w_.count, loop_.machine.width / size - 1);
    w_.jump_if(Condition::equal, w_.count, 0, done);
    emit_part_of_step();
    streams_.move_by_count(Op::add);
    w_.update(Op::sub, width_, count());
    w_.settle();
    writer_.bind(done);
  }

  void emit_row() {
    w_.settle();
    sequences_.emit(schedule_.row);
    streams_.begin_row();
    if (loop_.reads_position) writer_.set(w_.allocator.write(w_.reached), 0);
    w_.settle();
    const Variable whole_width = w_.parameter(width_parameter_);
    if (loop_.leading > 0) {
      w_.fetch(count(), whole_width);
      w_.update(Op::min, w_.count, loop_.leading);
      emit_singles();
    }
    if (aligned_) emit_head(*aligned_);
    emit_main_loop();
    if (loop_.short_step < loop_.step) emit_short_loop();
    if (!loop_.tail.empty() && loop_.short_step > 1) {
      const Label done = writer_.new_label();
      count_bits(loop_.short_step - 1, done);
      if (const std::optional<int> period = period_of_overlap(w_.program, loop_, schedule_.tail))
        emit_overlapping_step(*period, done);
      emit_part_of_step();
      writer_.bind(done);
    }
    if (loop_.has_singles()) {
      w_.fetch(count(), whole_width);
      w_.update(Op::sub, w_.count, w_.allocator.read(w_.reached));
      emit_singles();
    }
  }

  void emit_rows() {
    const Label done = writer_.new_label();
    const Label top = writer_.new_label();
    w_.jump_if(Condition::equal, loop_.has_singles() ? w_.parameter(width_parameter_) : width_, 0, done);
    w_.jump_if(Condition::equal, *height_, 0, done);
    writer_.bind(top);
    emit_row();
    if (steps_to_flush_) {
      const Label later = writer_.new_label();
      jump_unless_flush_is_due(Loop::uncounted_steps, later);
      emit_flush();
      writer_.bind(later);
    }
    if (loop_.reads_row) w_.update(Op::add, w_.row, 1);
    streams_.end_row();
    w_.update(Op::sub, *height_, 1);
    w_.jump_if(Condition::not_equal, *height_, 0, top);
    writer_.bind(done);
  }

  const Schedule& schedule_;
  Workspace& w_;
  const Loop& loop_;
  CodeWriter& writer_;
  SequenceEmitter sequences_;
  bool is_plane_;
  std::optional<std::uint32_t> aligned_;
  std::size_t width_parameter_;
  Variable width_;  // The elements of a row that are left to the steps and the tail.
  Streams streams_;
  std::optional<Variable> height_;
  std::optional<Variable> steps_to_flush_;
};

}  // namespace

void emit_function(Workspace& workspace, const Schedule& schedule) {
  workspace.note_origin(Trace::no_node);
  workspace.writer.begin(workspace);
  FunctionEmitter(workspace, schedule).run();
}

}  // namespace loopsmith::vector
