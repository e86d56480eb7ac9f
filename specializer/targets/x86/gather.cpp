#include "specializer/targets/x86/gather.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace loopsmith::x86 {
namespace {

using Xbyak::util::ptr;

class GatherEmitter {
 public:
  GatherEmitter(Workspace& w, const Inst& inst, int indices)
      : w_(&w),
        e_(&w.emitter),
        plan_(w.loop.gathers[inst.id]),
        lane_size_(inst.size),
        indices_(indices),
        table_(as_general(
            w.allocator.read(plan_.stream == Gather::baked ? w.tables : w.pointers[plan_.stream]))),
        index_(w.allocator.temporary(Bank::general, plan_.index_size)) {
    if (word_size == 8 && plan_.index_size == 4 && std::popcount(plan_.lanes) > 1) pair_ = w.temporary();
  }

  /// The lanes in `size` bytes from `offset`, at the bottom of `to`.
  void fill(Register to, int offset, int size) {
    if (size == lane_size_ || (size <= 16 && e_->has(Feature::sse41)))
      return fill_by_inserting(to, offset, size);
    const int half = size / 2;
    fill(to, offset, half);
    if (lanes_in(offset + half, half) == 0) return;

    // A temporary for each size, as the halves of a half need one too.
    std::optional<Register>& upper = uppers_[log2_of(half) % 2];
    if (!upper) upper = w_->allocator.temporary(to.bank, to.size);
    const Register other = *upper;
    fill(other, offset + half, half);
    if (half < 16) return e_->interleave(to, other, half);
    const Xbyak::Xmm high = as_vector({to.bank, other.number, 16});
    const Xbyak::Ymm both(to.number);
    if (half == 32)
      return e_->vinserti64x4(Xbyak::Zmm(to.number), Xbyak::Zmm(to.number), Xbyak::Ymm(other.number), 1);
    w_->loop.machine.width == 32 ? e_->vinserti128(both, both, high, 1)
                                 : e_->vinserti32x4(both, both, high, 1);
  }

 private:
  [[nodiscard]] std::uint64_t lanes_in(int offset, int size) const {
    return plan_.lanes >> (offset / lane_size_) & ((std::uint64_t{1} << (size / lane_size_)) - 1);
  }

  /// Loads are what a gather waits for, so two dword indices come in one.
  Word index_at(int place) {
    const Word index = as_general(index_);
    if (!pair_ || place % 4 != 0) {
      e_->load(index_, Frame::slot(indices_ + place));
      return index;
    }
    if (std::exchange(waiting_, -1) == place) {
      e_->shr(*pair_, 32);
      return *pair_;
    }
    e_->mov(*pair_, ptr[Frame::slot(indices_ + place)]);
    e_->mov(index.cvt32(), pair_->cvt32());
    waiting_ = place + 4;
    return index;
  }

  Xbyak::RegExp entry(int offset) {
    const Word index = index_at(plan_.indices[offset / lane_size_]);
    const bool scales = plan_.pitch <= 8 && std::has_single_bit(static_cast<unsigned>(plan_.pitch));
    if (!scales) e_->imul(index, index, plan_.pitch);
    return table_ + index * (scales ? plan_.pitch : 1) + plan_.offset;
  }

  void fill_by_inserting(Register to, int offset, int size) {
    Emitter& e = *e_;
    const Xbyak::Xmm x = as_vector({to.bank, to.number, 16});
    const auto entry_size = static_cast<std::uint8_t>(plan_.entry_size);
    std::uint64_t lanes = lanes_in(offset, size);
    if ((lanes & 1U) == 0) {
      e.clear(to);
    } else if (entry_size >= 4) {
      e.load({to.bank, to.number, entry_size}, entry(offset));
    } else {
      e.load({Bank::general, index_.number, entry_size}, entry(offset));
      e.to_vector({to.bank, to.number, 4}, index_);
    }
    for (lanes &= ~std::uint64_t{1}; lanes != 0; lanes &= lanes - 1) {
      const int at = std::countr_zero(lanes) * lane_size_;
      const Xbyak::Address from = ptr[entry(offset + at)];
      const auto position = static_cast<std::uint8_t>(at / entry_size);
      switch (entry_size) {
        case 1: e.vex() ? e.vpinsrb(x, x, from, position) : e.pinsrb(x, from, position); break;
        case 2: e.vex() ? e.vpinsrw(x, x, from, position) : e.pinsrw(x, from, position); break;
        case 4: e.vex() ? e.vpinsrd(x, x, from, position) : e.pinsrd(x, from, position); break;
        default: e.vex() ? e.vmovhps(x, x, from) : e.movhps(x, from);
      }
    }
  }

  Workspace* w_;
  Emitter* e_;
  Gather plan_;
  int lane_size_;
  int indices_;
  Word table_;
  Register index_;
  std::optional<Word> pair_;
  int waiting_ = -1;  // The place of the index in the upper half of the pair.
  std::array<std::optional<Register>, 2> uppers_;
};

}  // namespace

void emit_gather(Workspace& w, const Inst& inst, Register to, int indices) {
  GatherEmitter(w, inst, indices).fill(to, 0, w.loop.machine.width);
}

}  // namespace loopsmith::x86
