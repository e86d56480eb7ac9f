#include "specializer/vector/tail.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include "specializer/vector/field_tail.hpp"

namespace loopsmith::vector {
namespace {

const Argument& argument_of(const Workspace& w, std::uint32_t stream) {
  return w.argument_of(w.loop.streams[stream]);
}

/// Sets `bytes` to those of the items that `count` elements have. The rate's denominator is a power of two.
void count_bytes(CodeWriter& writer, Register bytes, Register count, int pitch, Rate rate) {
  if (rate.elements == 1) return writer.compute(Op::mul, bytes, count, pitch * rate.items);
  if (rate.items > 1) writer.compute(Op::mul, bytes, count, rate.items);
  writer.compute(Op::add, bytes, rate.items > 1 ? bytes : count, rate.elements - 1);
  writer.compute(Op::shr, bytes, bytes, rate.shift());
  if (pitch > 1) writer.compute(Op::mul, bytes, bytes, pitch);
}

/// Whether elements give the same results in whichever lanes they are, and there are few enough taps to copy
/// each.
bool may_lie_side_by_side(const Workspace& w) {
  constexpr int most_neighbours = 24;
  int neighbours = 0;
  for (const Stream& stream : w.loop.streams) {
    if (stream.advances && (!w.argument_of(stream).rate.is_one() || w.argument_of(stream).is_packed()))
      return false;
    neighbours += stream.reach;
  }
  const auto takes_any_order = [](const ir::Effect& effect) {
    return effect.kind == ir::Effect::Kind::store || effect.is_reduction();
  };
  return neighbours <= most_neighbours && std::ranges::all_of(w.program.effects, takes_any_order) &&
         !w.loop.reads_position && !w.loop.numbers_lanes &&
         (neighbours == 0 || std::ranges::none_of(w.program.nodes, [&](const ir::Node& node) {
            return node.is_load() && w.program.items_of(node) > 1;
          }));
}

/// Copies as memcpy would: the largest power of two of elements that fits, from each end.
///
/// A load that spans two recent stores waits until both have retired, and so stops rows from overlapping.
/// Where it can, the copy therefore has the two runs side by side, joined in a register and stored as one.
/// The run from the end comes first. The lanes below the count then have every element once, and those that
/// both runs have are repeated in the lanes that reductions leave out anyway.
class Copier {
 public:
  Copier(Workspace& w, bool inwards)
      : w_(&w),
        writer_(&w.writer),
        inwards_(inwards),
        side_by_side_(may_lie_side_by_side(w)),
        count_(w.allocator.read(w.count)),
        word_(w.temporary()) {
    // The paths that follow join again, so none of them may take a register.
    const auto carrier = [&] {
      return w.loop.machine.width >= 16 ? w.allocator.temporary(Bank::vector, w.loop.machine.width) : word_;
    };
    vectors_ = {carrier(), carrier()};
    for (std::uint32_t stream = 0; stream < w.copies.size(); ++stream) {
      if (!is_copied(stream)) continue;
      has_work_ = true;
      if (!base_ && !w.allocator.find(w.pointers[stream])) base_ = w.temporary();
      if (!end_ && !is_indexed(stream)) end_ = w.temporary();
    }
  }

  void run() {
    const Label done = writer_->new_label();
    for (int run = w_->loop.short_step / 2; has_work_ && run > 1; run /= 2) {
      const Label shorter = writer_->new_label();
      writer_->jump_if(Condition::disjoint, count_, run, shorter);
      copy_runs(run);
      writer_->jump(done);
      writer_->bind(shorter);
    }
    copy_runs(1);
    writer_->bind(done);
    w_->allocator.next_instruction();
  }

 private:
  [[nodiscard]] bool is_copied(std::uint32_t stream) const {
    return w_->copies[stream].slot >= 0 && !argument_of(*w_, stream).is_packed() &&
           (inwards_ ? w_->loop.streams[stream].loads : w_->loop.streams[stream].stores);
  }

  [[nodiscard]] bool is_indexed(std::uint32_t stream) const {
    const auto size = static_cast<unsigned>(bytes_for(argument_of(*w_, stream), 1));
    return std::has_single_bit(size) && size <= 8 && argument_of(*w_, stream).rate.elements == 1;
  }

  void copy_runs(int run) {
    for (std::uint32_t stream = 0; stream < w_->copies.size(); ++stream) {
      if (is_copied(stream)) copy_runs(stream, run);
    }
  }

  void copy_runs(std::uint32_t stream, int run) {
    const Argument& argument = argument_of(*w_, stream);
    const int pitch = argument.type.size();
    const int size = bytes_for(argument, run);
    const int reach = inwards_ ? w_->loop.streams[stream].reach : 0;
    const std::optional<Register> pointer = w_->allocator.find(w_->pointers[stream]);
    if (!pointer) writer_->load(*base_, w_->home(w_->pointers[stream]));
    const Address array = Address::at(pointer ? *pointer : *base_);
    const Address copy = Address::in(Address::Base::frame, w_->copies[stream].slot);

    const bool has_second = run > 1;
    if (has_second && !is_indexed(stream)) count_bytes(*writer_, *end_, count_, pitch, argument.rate);
    const auto second = [&](const Address& start) {
      return (is_indexed(stream) ? start.plus(count_, bytes_for(argument, 1)) : start.plus(*end_)) + -size;
    };
    // One element without neighbours is in the first lane either way.
    if (!side_by_side_ && (has_second || reach > 0 || !argument.rate.is_one())) {
      move(array, copy, size + reach * pitch);
      if (has_second) move(second(array) + reach * pitch, second(copy) + reach * pitch, size);
      return;
    }
    const int distance = w_->copies[stream].tap_distance;
    const int width = w_->loop.machine.width;
    const bool joins =
        inwards_ && size < width && width >= 16 && std::has_single_bit(static_cast<unsigned>(size));
    for (int tap = 0; tap <= reach; ++tap) {
      const Address first = array + tap * pitch;
      const Address last = has_second ? second(first) : first;
      if (joins) {
        load(vectors_[0], last, size);
        if (has_second) {
          load(vectors_[1], first, size);
          writer_->join(vectors_[0], vectors_[1], size);
        }
        writer_->store(copy + tap * distance,
                       sized(vectors_[0], std::min(width, bytes_for(argument, w_->loop.short_step))));
        continue;
      }
      move(last, copy + tap * distance, size);
      if (has_second) move(first, copy + tap * distance + size, size);
    }
  }

  void move(const Address& array, const Address& copy, int size) {
    const int most = power_at_most(size);
    const bool by_vector = w_->loop.machine.width >= 16 && most > word_.size;
    const Register carrier = by_vector ? sized(vectors_[0], std::min(most, w_->loop.machine.width))
                                       : sized(word_, std::min<int>(most, word_.size));
    for (int next = 0; next < size; next += carrier.size) {
      const int at = std::min(next, size - carrier.size);
      writer_->load(carrier, (inwards_ ? array : copy) + at);
      writer_->store((inwards_ ? copy : array) + at, carrier);
    }
  }

  void load(Register to, const Address& from, int size) {
    writer_->load(sized(size < 4 ? word_ : to, size), from);
    if (size < 4) writer_->copy(sized(to, 4), word_);
  }

  Workspace* w_;
  CodeWriter* writer_;
  bool inwards_;
  bool side_by_side_;
  bool has_work_ = false;
  Register count_;
  Register word_;
  std::array<Register, 2> vectors_;
  std::optional<Register> base_;  // For a pointer that has no register,
  std::optional<Register> end_;   // and for a length that no address can scale the count to.
};

}  // namespace

Tail::Tail(Workspace& workspace) : w_(&workspace) {
  Workspace& w = workspace;
  for (std::uint32_t i = 0; i < w.loop.streams.size(); ++i) {
    if (!w.loop.streams[i].advances || !argument_of(w, i).is_packed()) continue;
    w.copies.resize(w.loop.streams.size());
    w.copies[i].slot = w.slots.take(bytes_for(argument_of(w, i), w.loop.short_step) + 1);
    copy_fields_in(w, i);
  }
  if (w.loop.machine.has_masks()) return;
  const bool apart = may_lie_side_by_side(w);
  w.copies.resize(w.loop.streams.size());
  for (std::size_t i = 0; i < w.copies.size(); ++i) {
    const Stream& stream = w.loop.streams[i];
    if (!stream.advances || w.copies[i].slot >= 0) continue;
    const Argument& argument = w.argument_of(stream);
    const int step = bytes_for(argument, w.loop.short_step);
    // A whole step can be read in place if the margin covers what lies beyond the row.
    if (!apart && !stream.stores &&
        step <= (argument.stored_margins().right - stream.dx - stream.reach) * argument.type.size())
      continue;
    const int distance = apart ? step : argument.type.size();
    w.copies[i] = {w.slots.take(step + stream.reach * distance), distance};
  }
  Copier(w, true).run();
}

void Tail::forget_masks(std::size_t first) {
  for (; masks_.size() > first; masks_.pop_back()) w_->release(masks_.back().second);
}

void Tail::finish() {
  forget_masks(0);
  bool has_items = false;
  for (std::uint32_t i = 0; i < w_->copies.size(); ++i) {
    if (w_->copies[i].slot < 0 || !w_->loop.streams[i].stores) continue;
    has_items |= !argument_of(*w_, i).is_packed();
    if (argument_of(*w_, i).is_packed()) copy_fields_out(*w_, i);
  }
  if (has_items) Copier(*w_, false).run();
  w_->copies.clear();
}

/// The lanes are as wide as can be, so that arrays of all sizes share the mask of their elements. Where all
/// the lanes of a step fit one mask, each register of it takes a part of that.
Tail::Masking Tail::masking_of(const Inst& access) const {
  constexpr int mask_bits = 64;
  const Argument& argument = argument_of(*w_, access.id);
  const int pitch = argument.type.size();
  const int reach = access.kind == Inst::Kind::store    ? 0
                    : access.sources[Inst::a] != no_reg ? access.tap - 1 - argument.rate.spare_items()
                                                        : w_->loop.streams[access.id].reach;
  const int unit = 1 << log2_of(pitch | access.immediate | access.size | 8);
  const int bias = (reach * pitch - access.immediate) / unit;
  const bool is_part = bias < 0 && bytes_for(argument, w_->loop.short_step) <= mask_bits * unit;
  return {{pitch / unit, argument.rate, is_part ? 0 : bias}, unit, is_part ? -bias : 0};
}

Register Tail::mask_of(const Extent& extent) {
  Workspace& w = *w_;
  const auto known = std::ranges::find(masks_, extent, &std::pair<Extent, Variable>::first);
  if (known != masks_.end()) return w.allocator.read(known->second);

  const Register lanes = w.temporary();
  const Register scratch = w.temporary();
  count_bytes(w.writer, lanes, w.allocator.read(w.count), extent.pitch, extent.rate);
  const auto limit = [&](Op op, int bound) {
    w.writer.set(scratch, bound);
    w.writer.compute(op, lanes, lanes, scratch);
  };
  const auto lanes_for = [&](int elements) {
    return static_cast<int>(extent.rate.items_for(elements)) * extent.pitch + extent.bias;
  };
  if (lanes_for(1) < 0) limit(Op::max, -extent.bias);
  if (extent.bias != 0) w.writer.compute(Op::add, lanes, lanes, extent.bias);
  if (lanes_for(w.loop.short_step) > UINT8_MAX) limit(Op::min, widest_register);
  const Register mask = w.allocator.write(masks_.emplace_back(extent, w.create(Bank::mask)).second);
  w.writer.masks()->set_lowest(mask, lanes, scratch);
  return mask;
}

Register Tail::mask_of(const Masking& masking) {
  const Register whole = mask_of(masking.extent);
  if (masking.skipped == 0) return whole;
  const Register part = w_->allocator.temporary(Bank::mask, whole.size);
  w_->writer.masks()->shift_down(part, whole, masking.skipped);
  return part;
}

void Tail::prepare(const Inst& access) {
  std::ignore = mask_of(masking_of(access).extent);
  w_->allocator.next_instruction();
}

void Tail::load(Register to, const Inst& inst) {
  const Masking masking = masking_of(inst);
  const Register mask = mask_of(masking);
  w_->writer.masks()->load(to, w_->address_of(inst), mask, masking.unit, inst.size, inst.broadcast);
}

void Tail::store(const Inst& inst, Register from) {
  const Masking masking = masking_of(inst);
  const Register mask = mask_of(masking);
  w_->writer.masks()->store(w_->address_of(inst), from, mask, masking.unit);
}

}  // namespace loopsmith::vector
