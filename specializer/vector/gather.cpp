#include "specializer/vector/gather.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace loopsmith::vector {
namespace {

class GatherEmitter {
 public:
  GatherEmitter(Workspace& w, const Inst& inst, const Address& indices)
      : w_(&w),
        writer_(&w.writer),
        plan_(w.loop.gathers[inst.id]),
        lane_size_(inst.size),
        indices_(indices),
        table_(
            Address::at(w.allocator.read(inst.sources[Inst::a] != no_reg ? variable_of(inst.sources[Inst::a])
                                                                         : w.pointers[plan_.stream])) +
            static_cast<int>(plan_.offset + (w.loop.streams[plan_.stream].argument == Stream::baked
                                                 ? w.loop.tables.size()
                                                 : 0))),
        index_(w.temporary()) {
    if (w.word_size == 8 && plan_.index_size == 4 && std::popcount(plan_.lanes) > 1) pair_ = w.temporary();
  }

  /// The lanes in `size` bytes from `offset`, at the bottom of `to`.
  void fill(Register to, int offset, int size) {
    const Machine& machine = w_->loop.machine;
    if (size == lane_size_ || (size <= machine.span() && machine.narrowest_insert == 1))
      return fill_by_inserting(to, offset, size);
    const int half = size / 2;
    fill(to, offset, half);
    if (lanes_in(offset + half, half) == 0) return;

    // A temporary for each size, as the halves of a half need one too.
    std::optional<Register>& upper = uppers_[log2_of(half) % 2];
    if (!upper) upper = w_->allocator.temporary(to.bank, to.size);
    fill(*upper, offset + half, half);
    writer_->join(to, *upper, half);
  }

 private:
  [[nodiscard]] std::uint64_t lanes_in(int offset, int size) const {
    return plan_.lanes >> (offset / lane_size_) & ((std::uint64_t{1} << (size / lane_size_)) - 1);
  }

  /// Loads are what a gather waits for, so two dword indices come in one.
  Register index_at(int place) {
    if (!pair_ || place % 4 != 0) {
      writer_->load(sized(index_, plan_.index_size), indices_ + place);
      return index_;
    }
    if (std::exchange(waiting_, -1) == place) {
      writer_->compute(Op::shr, *pair_, *pair_, 32);
      return *pair_;
    }
    writer_->load(*pair_, indices_ + place);
    writer_->copy(sized(index_, 4), *pair_);
    waiting_ = place + 4;
    return index_;
  }

  Address entry(int offset) {
    const Register index = index_at(plan_.indices[offset / lane_size_]);
    const bool scales = plan_.pitch <= 8 && std::has_single_bit(static_cast<unsigned>(plan_.pitch));
    if (!scales) writer_->compute(Op::mul, index, index, plan_.pitch);
    return table_.plus(index, scales ? plan_.pitch : 1);
  }

  void fill_by_inserting(Register to, int offset, int size) {
    std::uint64_t lanes = lanes_in(offset, size);
    if ((lanes & 1U) == 0) {
      writer_->clear(to);
    } else if (plan_.entry_size >= 4) {
      writer_->load(sized(to, plan_.entry_size), entry(offset));
    } else {
      writer_->load(sized(index_, plan_.entry_size), entry(offset));
      writer_->copy(sized(to, 4), index_);
    }
    for (lanes &= ~std::uint64_t{1}; lanes != 0; lanes &= lanes - 1) {
      const int at = std::countr_zero(lanes) * lane_size_;
      writer_->insert(to, at, entry(offset + at), plan_.entry_size);
    }
  }

  Workspace* w_;
  CodeWriter* writer_;
  Gather plan_;
  int lane_size_;
  Address indices_;
  Address table_;
  Register index_;
  std::optional<Register> pair_;
  int waiting_ = -1;  // The place of the index in the upper half of the pair.
  std::array<std::optional<Register>, 2> uppers_;
};

}  // namespace

void emit_gather(Workspace& w, const Inst& inst, Register to, const Address& indices) {
  GatherEmitter(w, inst, indices).fill(to, 0, w.loop.machine.width);
}

}  // namespace loopsmith::vector
