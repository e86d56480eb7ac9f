#include "specializer/targets/x86/tail.hpp"

#include <algorithm>
#include <bit>
#include <optional>

namespace loopsmith::x86 {
namespace {

using Xbyak::util::ptr;

const Argument& argument_of(const Workspace& w, std::uint32_t stream) {
  return w.argument_of(w.loop.streams[stream]);
}

/// Sets `bytes` to ceil(count / 2^shift) * pitch + bias.
void count_bytes(Emitter& e, const Word& bytes, Word count, int pitch, int shift, int bias) {
  if (shift > 0) {
    e.lea(bytes, ptr[count + ((1 << shift) - 1)]);
    e.shr(bytes, shift);
    count = bytes;
  }
  if (pitch <= 8 && std::has_single_bit(static_cast<unsigned>(pitch))) {
    e.lea(bytes, ptr[count * pitch + bias]);
  } else {
    e.imul(bytes, count, pitch);
    if (bias != 0) e.add(bytes, bias);
  }
}

/// Whether elements give the same results in whichever lanes they are, and there are few enough taps to copy
/// each.
bool may_lie_side_by_side(const Workspace& w) {
  constexpr int most_neighbours = 24;
  int neighbours = 0;
  for (const Stream& stream : w.loop.streams) {
    if (w.argument_of(stream).x_shift > 0) return false;
    neighbours += stream.reach;
  }
  return neighbours <= most_neighbours && w.loop.results.empty() &&
         std::ranges::count(w.program.nodes, Op::column, &ir::Node::op) == 0;
}

/// Copies as memcpy would: the largest power of two of elements that fits, from each end.
///
/// A load that spans two recent stores waits until both have retired, and so stops rows from overlapping.
/// Where it can, the copy therefore has the two runs side by side, joined in a register and stored as one.
class Copier {
 public:
  Copier(Workspace& w, bool inwards)
      : w_(&w),
        e_(&w.emitter),
        inwards_(inwards),
        side_by_side_(may_lie_side_by_side(w)),
        count_(as_general(w.allocator.read(w.count))),
        word_(w.allocator.temporary(Bank::general, word_size)) {
    // The paths that follow join again, so none of them may take a register.
    for (Register& vector : vectors_)
      vector = w.loop.machine.width >= 16 ? w.allocator.temporary(Bank::vector, w.loop.machine.width) : word_;
    for (std::uint32_t stream = 0; stream < w.copies.size(); ++stream) {
      if (!is_copied(stream)) continue;
      has_work_ = true;
      if (!base_ && !w.allocator.find(w.pointers[stream])) base_ = w.temporary();
      if (!end_ && !is_indexed(stream)) end_ = w.temporary();
    }
  }

  void run() {
    Xbyak::Label done;
    for (int run = w_->loop.short_step / 2; has_work_ && run > 1; run /= 2) {
      Xbyak::Label shorter;
      e_->test(count_, run);
      e_->jz(shorter, Emitter::T_NEAR);
      copy_runs(run);
      e_->jmp(done, Emitter::T_NEAR);
      e_->L(shorter);
    }
    copy_runs(1);
    e_->L(done);
    w_->allocator.next_instruction();
  }

 private:
  using Place = Xbyak::RegExp;

  [[nodiscard]] bool is_copied(std::uint32_t stream) const {
    return w_->copies[stream].slot >= 0 &&
           (inwards_ ? w_->loop.streams[stream].loads : w_->loop.streams[stream].stores);
  }

  [[nodiscard]] bool is_indexed(std::uint32_t stream) const {
    return w_->scale_of(w_->loop.streams[stream]) != 0 && argument_of(*w_, stream).x_shift == 0;
  }

  void copy_runs(int run) {
    for (std::uint32_t stream = 0; stream < w_->copies.size(); ++stream) {
      if (is_copied(stream)) copy_runs(stream, run);
    }
  }

  void copy_runs(std::uint32_t stream, int run) {
    const Argument& argument = argument_of(*w_, stream);
    const int pitch = argument.type.size();
    const int size = std::max(run >> argument.x_shift, 1) * pitch;
    const int reach = w_->loop.streams[stream].reach;
    const std::optional<Register> pointer = w_->allocator.find(w_->pointers[stream]);
    if (!pointer) e_->mov(*base_, w_->home(w_->pointers[stream]));
    const Place array = pointer ? as_general(*pointer) : *base_;
    const Place copy = Frame::slot(w_->copies[stream].slot);

    std::optional<Place> last;  // The offset of the second run.
    if (run > 1) {
      if (!is_indexed(stream)) count_bytes(*e_, *end_, count_, pitch, argument.x_shift, 0);
      last = (is_indexed(stream) ? count_ * pitch : Place(*end_)) - size;
    }
    if (!side_by_side_) {
      move(array, copy, size + reach * pitch);
      if (last) move(array + *last + reach * pitch, copy + *last + reach * pitch, size);
      return;
    }
    const int distance = w_->copies[stream].tap_distance;
    const bool joins = inwards_ && size < w_->loop.machine.width && w_->loop.machine.width >= 16 &&
                       std::has_single_bit(static_cast<unsigned>(size));
    for (int tap = 0; tap <= reach; ++tap) {
      if (joins) {
        join(array + tap * pitch, last, size);
        e_->store(ptr[copy + tap * distance], sized(vectors_[0], std::min(w_->loop.machine.width, distance)));
        continue;
      }
      move(array + tap * pitch, copy + tap * distance, size);
      if (last) move(array + *last + tap * pitch, copy + tap * distance + size, size);
    }
  }

  static Register sized(Register reg, int size) {
    return {reg.bank, reg.number, static_cast<std::uint8_t>(size)};
  }

  void move(const Place& array, const Place& copy, int size) {
    const int most = power_at_most(size);
    const bool by_vector = w_->loop.machine.width >= 16 && most > word_size;
    const Register carrier = by_vector ? sized(vectors_[0], std::min(most, w_->loop.machine.width))
                                       : sized(word_, std::min(most, word_size));
    for (int next = 0; next < size; next += carrier.size) {
      const int at = std::min(next, size - carrier.size);
      e_->load(carrier, (inwards_ ? array : copy) + at);
      e_->store(ptr[(inwards_ ? copy : array) + at], carrier);
    }
  }

  /// Leaves the runs at the bottom of the first vector.
  void join(const Place& array, const std::optional<Place>& last, int size) {
    const auto load = [&](Register to, const Place& from) {
      e_->load(sized(size < 4 ? word_ : to, size), from);
      if (size < 4) e_->to_vector(sized(to, 4), word_);
    };
    load(vectors_[0], array);
    if (!last) return;
    if (size == 16)
      return e_->vinserti128(Xbyak::Ymm(vectors_[0].number), Xbyak::Ymm(vectors_[0].number),
                             ptr[array + *last], 1);
    load(vectors_[1], array + *last);
    e_->interleave(vectors_[0], vectors_[1], size);
  }

  Workspace* w_;
  Emitter* e_;
  bool inwards_;
  bool side_by_side_;
  bool has_work_ = false;
  Word count_;
  Register word_;
  std::array<Register, 2> vectors_;
  std::optional<Word> base_;  // For a pointer that has no register,
  std::optional<Word> end_;   // and for a length that no address can scale the count to.
};

}  // namespace

Xbyak::Opmask MaskedAccess::mask_for(const Inst& inst) {
  Workspace& w = *w_;
  Emitter& e = w.emitter;
  const Argument& argument = argument_of(w, inst.id);
  const int pitch = argument.type.size();
  const Extent extent{pitch, argument.x_shift, w.loop.streams[inst.id].reach * pitch - inst.immediate};
  const auto known = std::ranges::find(masks_, extent, &std::pair<Extent, Variable>::first);
  if (known != masks_.end()) return as_mask(w.allocator.read(known->second));

  const Word count = as_general(w.allocator.read(w.count));
  const Word bytes = w.temporary();
  const Word bits = w.temporary();
  count_bytes(e, bytes, count, pitch, extent.shift, extent.bias);
  // bzhi reads only the low byte of its count.
  if (pitch + extent.bias < 0) {
    e.xor_(bits.cvt32(), bits.cvt32());
    e.test(bytes, bytes);
    e.cmovs(bytes, bits);
  }
  if (w.loop.short_step * pitch + extent.bias > UINT8_MAX) {
    e.mov(bits.cvt32(), widest_register);
    e.cmp(bytes, bits);
    e.cmova(bytes, bits);
  }
  e.mov(bits, -1);
  e.bzhi(bits, bits, bytes);
  masks_.emplace_back(extent, w.create(Bank::mask));
  const Register mask = w.allocator.write(masks_.back().second);
  e.to_vector(mask, as_register(bits));
  return as_mask(mask);
}

void MaskedAccess::load(Register to, const Inst& inst) {
  Emitter& e = w_->emitter;
  const Xbyak::Opmask mask = mask_for(inst);
  const Xbyak::Xmm part = as_vector({to.bank, to.number, inst.size});
  e.vmovdqu8(part | mask | Xbyak::util::T_z, w_->address_of(inst));
  if (!inst.broadcast) return;
  const Xbyak::Zmm whole(to.number);
  inst.size == 4   ? e.vpbroadcastd(whole, part)
  : inst.size == 8 ? e.vpbroadcastq(whole, part)
                   : e.vshufi32x4(whole, whole, whole, 0);
}

void MaskedAccess::store(const Inst& inst, Register from) {
  const Xbyak::Opmask mask = mask_for(inst);
  w_->emitter.vmovdqu8(w_->address_of(inst) | mask, as_vector({from.bank, from.number, inst.size}));
}

void copy_tail_in(Workspace& w) {
  const bool apart = may_lie_side_by_side(w);
  w.copies.resize(w.loop.streams.size());
  for (std::uint32_t stream = 0; stream < w.copies.size(); ++stream) {
    const Argument& argument = argument_of(w, stream);
    const int step = (w.loop.short_step >> argument.x_shift) * argument.type.size();
    const int distance = apart ? step : argument.type.size();
    // A whole step can be read in place if the margin covers what lies beyond the row.
    const Stream& read = w.loop.streams[stream];
    const bool is_covered =
        !apart && !read.stores && read.dx + read.reach + w.loop.short_step <= argument.margins.right;
    if (argument.is_array() && !is_covered)
      w.copies[stream] = {w.frame.take(step + w.loop.streams[stream].reach * distance), distance};
  }
  Copier(w, true).run();
}

void copy_tail_out(Workspace& w) {
  if (w.program.effects.size() > w.loop.results.size()) Copier(w, false).run();
  w.copies.clear();
}

}  // namespace loopsmith::x86
