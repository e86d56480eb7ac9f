#include "specializer/vector/streams.hpp"

#include <algorithm>

namespace loopsmith::vector {

Variable derive(Workspace& w, std::size_t parameter, bool is_last) {
  const Variable variable = w.create();
  const bool is_wanted =
      !is_last || (w.loop.parameters_read >> std::min<std::size_t>(parameter, 63) & 1U) != 0;
  if (w.allocator.find(w.parameter(parameter)) && !is_wanted) {
    w.allocator.hand_over(w.parameter(parameter), variable);
  } else {
    w.fetch(w.allocator.write(variable), w.parameter(parameter));
  }
  w.allocator.next_instruction();
  return variable;
}

Streams::Streams(Workspace& workspace, Variable width)
    : w_(&workspace), gaps_(workspace.loop.streams.size()), is_stored_(gaps_.size()) {
  Workspace& w = workspace;
  const Scratch<Stream>& streams = w.loop.streams;
  find_phases();
  w.pointers.reserve(streams.size());
  for (std::size_t i = 0; i < streams.size(); ++i) {
    const Stream& stream = streams[i];
    if (stream.start != no_reg || !stream.has_pointer) {
      w.pointers.push_back(w.create());
      continue;
    }
    if (stream.argument == Stream::baked || stream.argument == Stream::discard) {
      const Address place =
          stream.argument == Stream::baked ? Address::in(Address::Base::tables, 0) : discarded();
      w.writer.take_address(w.allocator.write(w.pointers.emplace_back(w.create())), place);
      w.allocator.next_instruction();
      continue;
    }
    const Argument& argument = w.argument_of(stream);
    const bool is_last =
        std::ranges::count(std::span(streams).subspan(i), stream.argument, &Stream::argument) == 1;
    const Variable pointer =
        w.pointers.emplace_back(derive(w, w.program.first_parameter(stream.argument), is_last));
    if (stream.dx != 0) w.update(Op::add, pointer, stream.dx * stream.pitch);
    if (argument.is_counted()) guard_table(stream, pointer);
    if (w.program.signature.shape == Shape::plane && stream.advances)
      gaps_[i] = make_gap(stream, pointer, width, is_last);
  }
}

void Streams::find_phases() {
  Workspace& w = *w_;
  for (std::size_t i = 0; i < gaps_.size(); ++i) {
    const Stream& stream = w.loop.streams[i];
    if (!stream.advances || !w.argument_of(stream).is_packed()) continue;
    w.phases.resize(gaps_.size());
    w.phases[i] = derive(w, w.program.first_parameter(stream.argument + 1) - 1, false);
    w.update(Op::bit_and, w.phases[i], 7);
    if (!stream.stores || w.loop.step == w.loop.short_step) continue;
    if (!is_shifted_) w.writer.set(w.allocator.write(is_shifted_.emplace(w.create())), 0);
    w.update(Op::bit_or, *is_shifted_, w.allocator.read(w.phases[i]));
  }
  if (!is_shifted_) return;
  w.update(Op::lt, *is_shifted_, 1);
  w.update(Op::bit_xor, *is_shifted_, -1);
}

/// Room for the stores that are not wanted: those of one element, or of a whole step in a row that is
/// skipped.
Address Streams::discarded() {
  if (discarded_) return *discarded_;
  int size = 8 * max_channels;
  for (const Argument& array : w_->program.signature.arguments) {
    if (array.is_written() && array.y_shift > 0) size = std::max(size, bytes_for(array, w_->loop.step));
  }
  return discarded_.emplace(Address::in(Address::Base::frame, w_->slots.take(size)));
}

/// In the other rows of its group, an output points to the discarded bytes and stays there.
void Streams::divert_unless_first_row(std::size_t stream) {
  Workspace& w = *w_;
  const Variable pointer = w.pointers[stream];
  const Variable is_stored = is_stored_[stream].emplace(w.create());
  w.fetch(w.allocator.write(is_stored), w.row);
  w.update(Op::bit_and, is_stored, (1 << w.argument_of(w.loop.streams[stream]).y_shift) - 1);
  w.update(Op::lt, is_stored, 1);
  const Register elsewhere = w.temporary();
  w.writer.take_address(elsewhere, discarded());
  const Register chosen = w.allocator.modify(pointer);
  w.writer.compute(Op::sub, chosen, chosen, elsewhere);
  w.writer.compute(Op::bit_and, chosen, chosen, w.allocator.read(is_stored));
  w.update(Op::add, pointer, elsewhere);
}

/// A table too short for its longest read is replaced by zeros.
void Streams::guard_table(const Stream& stream, Variable pointer) {
  Workspace& w = *w_;
  const Argument& table = w.argument_of(stream);
  const auto longest = static_cast<int>(table.longest_read);
  const Register chosen = w.allocator.modify(pointer);
  const Register zeros = w.temporary();
  w.writer.take_address(
      zeros, Address::in(Address::Base::constants, w.pool.zeros(std::max(longest, 1) * table.type.size())));
  const Label long_enough = w.writer.new_label();
  w.writer.jump_if(Condition::not_below, w.allocator.read(w.parameter_of(stream.argument, 1)), longest,
                   long_enough);
  w.writer.copy(chosen, zeros);
  w.writer.bind(long_enough);
  w.allocator.next_instruction();
}

Variable Streams::make_gap(const Stream& stream, Variable pointer, Variable width, bool is_last) {
  Workspace& w = *w_;
  const Variable gap = derive(w, w.program.first_parameter(stream.argument) + 1, is_last);
  if (stream.dy != 0) {
    const Register stride = w.allocator.read(gap);
    const Register rows = w.temporary();
    w.writer.compute(Op::mul, rows, stride, stream.dy);
    w.update(Op::add, pointer, rows);
  }
  const Register stride = w.allocator.modify(gap);
  const Register elements = w.allocator.read(width);
  const Register bytes = w.temporary();
  w.writer.compute(Op::shr, bytes, elements, log2_of(w.loop.short_step));
  w.writer.compute(Op::mul, bytes, bytes, bytes_in(w.loop.short_step, stream));
  w.writer.compute(Op::sub, stride, stride, bytes);
  w.allocator.next_instruction();
  return gap;
}

void Streams::begin_row() {
  for (std::size_t i = 0; i < gaps_.size(); ++i) {
    if (const Reg start = w_->loop.streams[i].start; start != no_reg) {
      w_->allocator.hold(variable_of(start));
      w_->fetch(w_->allocator.write(w_->pointers[i]), variable_of(start));
      w_->allocator.next_instruction();
      if (w_->loop.streams[i].skips_rows) divert_unless_first_row(i);
    }
  }
}

void Streams::end_row() {
  for (std::size_t i = 0; i < gaps_.size(); ++i) {
    if (gaps_[i]) w_->update(Op::add, w_->pointers[i], w_->allocator.read(*gaps_[i]));
  }
}

void Streams::skip_to_end() {
  for (std::size_t i = 0; i < gaps_.size(); ++i) {
    const int scale = w_->scale_of(w_->loop.streams[i]);
    if (scale == 0) continue;
    const Register pointer = w_->allocator.modify(w_->pointers[i]);
    w_->writer.take_address(pointer, Address::at(pointer).plus(w_->allocator.read(w_->count), scale));
    w_->allocator.next_instruction();
  }
}

void Streams::advance(int step) {
  for (std::size_t i = 0; i < gaps_.size(); ++i) {
    const Stream& stream = w_->loop.streams[i];
    if (!stream.advances || w_->scale_of(stream) != 0) continue;
    Scalar bytes = bytes_in(step, stream);
    if (const std::optional<Variable> is_stored = is_stored_[i]) {
      const Register moved = w_->temporary();
      w_->writer.compute(Op::bit_and, moved, w_->allocator.read(*is_stored), bytes);
      bytes = moved;
    }
    w_->update(Op::add, w_->pointers[i], bytes);
  }
}

void Streams::move_by_count(Op op, int less) {
  for (std::size_t i = 0; i < gaps_.size(); ++i) {
    const Stream& stream = w_->loop.streams[i];
    if (!stream.advances) continue;
    const Rate rate = w_->argument_of(stream).rate;
    const Register bytes = w_->temporary();
    const Register count = w_->allocator.read(w_->count);
    if (rate.elements > 1) w_->writer.compute(Op::shr, bytes, count, rate.shift());
    w_->writer.compute(Op::mul, bytes, rate.elements > 1 ? bytes : count, bytes_in(rate.elements, stream));
    if (less != 0) w_->writer.compute(Op::sub, bytes, bytes, bytes_in(less, stream));
    w_->update(op, w_->pointers[i], bytes);
  }
}

Scratch<std::array<Variable, 2>> Streams::possible_aliases() const {
  const Scratch<Stream>& streams = w_->loop.streams;
  Scratch<std::array<Variable, 2>> pairs;
  for (std::size_t written = 0; written < streams.size(); ++written) {
    if (!streams[written].advances || !streams[written].stores) continue;
    for (std::size_t read = 0; read < streams.size(); ++read) {
      if (streams[read].advances && streams[read].loads &&
          streams[read].alias_size == streams[written].alias_size)
        pairs.push_back({w_->pointers[written], w_->pointers[read]});
    }
  }
  return pairs;
}

}  // namespace loopsmith::vector
