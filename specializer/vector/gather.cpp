#include "specializer/vector/gather.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace loopsmith::vector {
namespace {

Address table_of(Workspace& w, const Inst& inst) {
  const Gather& plan = w.loop.gathers[inst.id];
  const Reg own = inst.sources[Inst::a];
  const std::size_t skipped =
      w.loop.streams[plan.stream].argument == Stream::baked ? w.loop.tables.size() : 0;
  return Address::at(w.allocator.read(own != no_reg ? variable_of(own) : w.pointers[plan.stream])) +
         static_cast<int>(plan.offset + skipped);
}

class GatherEmitter {
 public:
  GatherEmitter(Workspace& w, const Inst& inst, const std::variant<Address, Register>& indices)
      : w_(&w),
        writer_(&w.writer),
        plan_(w.loop.gathers[inst.id]),
        lane_size_(inst.size),
        indices_(indices),
        table_(table_of(w, inst)),
        index_(w.temporary()) {
    const bool share_words = plan_.index_size < w.word_size && w.word_size == 8 && !plan_.is_sparse &&
                             !plan_.operation && plan_.index_size >= w.loop.machine.narrowest_copy &&
                             std::popcount(plan_.lanes) > 1;
    if (share_words || std::holds_alternative<Register>(indices)) rest_ = w.temporary();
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

  void read_word(int start) {
    const int span = w_->loop.machine.span();
    const Register* held = std::get_if<Register>(&indices_);
    if (held == nullptr) return writer_->load(*rest_, std::get<Address>(indices_) + start);
    if (start < span) return writer_->extract(*rest_, *held, start);
    if (!span_) span_ = w_->allocator.temporary(held->bank, held->size);
    if (std::exchange(span_start_, start & -span) != (start & -span))
      writer_->extract(*span_, *held, span_start_);
    writer_->extract(*rest_, *span_, start - span_start_);
  }

  /// Loads are what a gather waits for, so a word of indices comes in one, and is shifted down to each in
  /// turn.
  Register index_at(int place) {
    const int start = place & -w_->word_size;
    if (!rest_ || place + plan_.index_size > start + w_->word_size) {
      writer_->load(sized(index_, plan_.index_size), std::get<Address>(indices_) + place);
      return index_;
    }
    if (lowest_ < start || lowest_ > place) read_word(lowest_ = start);
    if (place > lowest_)
      writer_->compute(Op::shr, *rest_, *rest_, 8 * (place - std::exchange(lowest_, place)));
    if (place + plan_.index_size == start + w_->word_size) {
      lowest_ = -1;
      return *rest_;
    }
    writer_->copy(sized(index_, plan_.index_size), *rest_);
    return index_;
  }

  Address entry(int offset) {
    const Register index = index_at(plan_.indices[offset / lane_size_]);
    if (plan_.operation) writer_->compute(plan_.operation->first, index, index, plan_.operation->second);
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
  std::variant<Address, Register> indices_;
  Address table_;
  Register index_;
  std::optional<Register> rest_;  // Some indices,
  int lowest_ = -1;               // and the place of the lowest.
  std::optional<Register> span_;  // An upper span of a register of indices,
  int span_start_ = 0;            // and its place.
  std::array<std::optional<Register>, 2> uppers_;
};

}  // namespace

void emit_gather(Workspace& w, const Inst& inst, Register to,
                 const std::variant<Address, Register>& indices) {
  GatherEmitter(w, inst, indices).fill(to, 0, w.loop.machine.width);
}

}  // namespace loopsmith::vector
