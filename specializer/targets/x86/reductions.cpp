// Reductions. The order of lanes does not matter to them, so sums can widen by adding neighbours.
#include <algorithm>
#include <array>
#include <cassert>

#include "specializer/targets/x86/lowering.hpp"
#include "specializer/targets/x86/shuffles.hpp"

namespace loopsmith::x86 {

class Lowering::Reduction {
 public:
  Reduction(Lowering& lowering, const ir::Effect& effect)
      : lowering_(&lowering),
        selector_(&lowering.selector_),
        effect_(effect),
        lane_(node(effect.value).type.lane),
        inputs_{effect.value, none} {
    if (lane_ == Lane::boolean) lane_ = integer_lane(lowering.values_[effect.value].lane_size, false);
    input_size_ = size_of(lane_);
    if (effect.op != Op::add) return;
    const Node& summand = node(effect.value);
    if (is_integer(lane_)) {
      choose_widening();
    } else if (summand.op == Op::mul && selector_->target().fast() && selector_->has(Op::fma, lane_)) {
      method_ = Method::fused;
      inputs_ = {summand.operands[0], summand.operands[1]};
    }
  }

  void run(Scratch<Reg>& accumulators) {
    assert(lowering_->geometry_.step * input_size_ >= selector_->width() &&
           "every lane is an element of its own");
    const Layout layout = lowering_->views_.layouts().canonical(input_size_, 1, true);
    std::array<Registers, 2> in{};
    for (std::size_t i = 0; i < 2; ++i) {
      if (inputs_[i] != none) in[i] = lowering_->in_layout(input_view(inputs_[i]), layout);
    }
    constexpr int most_accumulators = 8;
    const std::optional<Lane> partial = partial_lane(layout.registers());
    const int count =
        partial ? 1 : std::min(layout.registers(), selector_->width() == 8 ? 2 : most_accumulators);
    const Vec identity = selector_->splat(lane_, ir::identity_of(effect_.op, lane_));
    std::optional<Vec> total;
    for (int first = 0; first < count; ++first) {
      if (lowering_->is_main()) {
        accumulators.push_back(lowering_->add_carried(selector_->bank_for(lane_)));
        selector_->loop().setup.push_back(
            lowering_->add_assignment(accumulators.back(), identity.reg, Level::call));
      }
      const Vec carried{selector_, accumulators[first], lane_};
      for (const bool in_tail : {false, true}) {
        if (in_tail && !lowering_->has_tail()) break;
        Vec next = partial ? identity.as(*partial) : carried;
        for (int i = first; i < layout.registers(); i += count) {
          const auto input = [&](std::size_t n) {
            if (inputs_[n] == none) return identity;
            const Vec x =
                lowering_->vec(in[n], i, method_ <= Method::fused ? lane_ : integer_lane(input_size_, false));
            return in_tail ? select(valid_lanes(layout, i), x, identity.as(x.lane)) : x;
          };
          const Vec x = input(0);
          next = accumulate(next, x, input(1));
        }
        if (partial) next = add_widened(carried, next);
        (in_tail ? lowering_->tail_assignments_ : lowering_->assignments_)
            .push_back(lowering_->add_assignment(carried.reg, next.reg, Level::step));
      }
      total = total ? apply(effect_.op, carried, *total) : carried;
    }
    if (lowering_->is_main()) conclude(*total);
  }

 private:
  enum class Method : std::uint8_t {
    plain,
    fused,
    count,
    bits,
    bytes,
    dwords,
    words,
    word_products,
    byte_products
  };
  static constexpr ir::Ref none = ~ir::Ref{0};
  /// Dwords this small can be added up over the 64 registers that a step has at most.
  static constexpr int most_partial_bits = 23;

  [[nodiscard]] const Node& node(ir::Ref ref) const { return (*lowering_->program_)[ref]; }

  /// What `ref` is an extension of, or `ref` itself.
  [[nodiscard]] ir::Ref unextended(ir::Ref ref) const {
    const Node& outer = node(ref);
    if (outer.op != Op::cast || !is_integer(node(outer.operands[0]).type.lane)) return ref;
    const Node& inner = node(outer.operands[0]);
    const bool keeps_value = is_signed(outer.type.lane)
                                 ? size_of(inner.type.lane) < size_of(outer.type.lane) ||
                                       inner.significant_bits < ir::width_of(outer.type.lane)
                                 : !inner.may_be_negative();
    return size_of(inner.type.lane) <= size_of(outer.type.lane) &&
                   (keeps_value || size_of(outer.type.lane) == size_of(lane_))
               ? outer.operands[0]
               : ref;
  }

  /// What an operand of a product is modulo the size of its lane, in the narrowest lane that it is known in.
  [[nodiscard]] ir::Ref factor_of(const Node& product, int i) const {
    const Node& x = node(product.operands[i]);
    const bool extends = x.op == Op::cast && is_integer(node(x.operands[0]).type.lane) &&
                         size_of(node(x.operands[0]).type.lane) <= size_of(x.type.lane);
    return extends ? x.operands[0] : product.operands[i];
  }

  void choose_widening() {
    const ir::Ref source = unextended(effect_.value);
    const Node& x = node(source);
    const int size = size_of(x.type.lane);
    const auto use = [&](Method method, int input_size, ir::Ref first, ir::Ref second = none) {
      method_ = method;
      input_size_ = input_size;
      inputs_ = {first, second};
    };
    if (!x.varying) return;
    if (x.op == Op::popcount) return use(Method::bits, size, x.operands[0]);
    if (size == 1 && size_of(lane_) > 1 && !x.may_be_negative() &&
        selector_->has(Native::sum_abs_diff, Lane::u8)) {
      const auto is_number = [&](int i, std::uint64_t bits) {
        return node(x.operands[i]).op == Op::constant && node(x.operands[i]).payload == bits;
      };
      if (x.op == Op::select && is_number(1, 1) && is_number(2, 0))
        return use(Method::count, 1, x.operands[0]);
      const bool is_difference = x.op == Op::abs_diff && node(x.operands[0]).type.lane == Lane::u8;
      return is_difference ? use(Method::bytes, 1, x.operands[0], x.operands[1])
                           : use(Method::bytes, 1, source);
    }
    if (size_of(lane_) < 4) return;
    if (x.op == Op::mul) {
      ir::Ref a = factor_of(x, 0);
      ir::Ref b = factor_of(x, 1);
      const bool may_be_negative = a != b && (node(a).may_be_negative() || node(b).may_be_negative());
      // A lane of twice the size holds any product; otherwise the magnitudes have to show that it is enough.
      const int widest = std::max(size_of(node(a).type.lane), size_of(node(b).type.lane));
      const bool has_sign = is_signed(node(a).type.lane) || is_signed(node(b).type.lane);
      bits_ = node(a).magnitude_bits + node(b).magnitude_bits;
      const bool is_exact = size == size_of(lane_) ||
                            (is_signed(x.type.lane) ? bits_ < 8 * size || (has_sign && 2 * widest <= size)
                                                    : !may_be_negative && bits_ <= 8 * size);
      if (is_exact && is_narrow(a) && is_narrow(b)) {
        if (node(a).may_be_negative()) std::swap(a, b);
        const bool are_bytes = node(a).type.lane == Lane::u8 && node(b).type.lane == Lane::i8;
        return are_bytes && size_of(lane_) == 4 && selector_->has(Native::accumulate_bytes, Lane::i32)
                   ? use(Method::byte_products, 1, a, b)
                   : use(Method::word_products, 2, a, b);
      }
    }
    bits_ = x.magnitude_bits;
    if (is_narrow(source)) return use(Method::words, 2, source);
    if (size == 4 && size_of(lane_) == 8 && bits_ <= most_partial_bits) use(Method::dwords, 4, source);
  }

  [[nodiscard]] bool is_narrow(ir::Ref ref) const {
    const Node& x = node(ref);
    return x.type.lane == Lane::i16 || (x.magnitude_bits < 16 && (size_of(x.type.lane) <= 2 || !x.varying));
  }

  View input_view(ir::Ref ref) {
    const Lane lane = node(ref).type.lane;
    if (lane == Lane::boolean) return lowering_->values_[ref].as_mask_of(input_size_);
    return is_integer(lane) ? lowering_->extended(ref, input_size_) : lowering_->values_[ref];
  }

  /// A mask of the lanes of register `index` that hold elements of the tail.
  Vec valid_lanes(const Layout& layout, int index) {
    View remaining = lowering_->scalar(Inst::Kind::remaining, 1, Level::step);
    const Layout bytes = lowering_->views_.layouts().canonical(1, 1, false);
    const Vec count = lowering_->vec(lowering_->views_.in_layout(remaining, bytes), 0, Lane::i8);
    const Vec numbers{
        selector_,
        lowering_->numbered(layout, index, [](std::uint64_t e) { return e * 0x0101'0101'0101'0101; }),
        Lane::i8};
    return numbers < count;
  }

  Vec accumulate(Vec total, Vec x, Vec y) {
    switch (method_) {
      case Method::plain: return apply(effect_.op, x, total);  // In this order min and max pass over NaN.
      case Method::fused: return selector_->apply(Op::fma, x, y, total);
      case Method::count:  // A set mask is -1. The few of one step are added up as bytes.
        return selector_->has_mask_registers() ? select(x, total - total.like(0xFF), total) : total - x;
      case Method::bits: return total + apply(Op::popcount, x.as(lane_));
      case Method::dwords: return total + x;
      case Method::bytes: return total + native(Native::sum_abs_diff, x, y).as(lane_);
      case Method::byte_products:
        return selector_->native(Native::accumulate_bytes, lane_,
                                 {.tied = total.reg, .a = x.reg, .b = y.reg});
      default: break;
    }
    if (method_ == Method::words) y = x.like(1);
    const Vec pairs = apply(Op::dot_words, x.as(Lane::u32), y.as(Lane::u32));
    return total.size() == 4 ? total + pairs.as(total.lane) : add_widened(total, pairs);
  }

  /// The narrow lane that the few registers of one step can be added up in before they are widened, if any.
  [[nodiscard]] std::optional<Lane> partial_lane(int registers) const {
    if (method_ == Method::count) return Lane::u8;
    if (method_ == Method::dwords) return Lane::i32;
    const bool is_in_pairs = method_ == Method::words || method_ == Method::word_products;
    return is_in_pairs && size_of(lane_) == 8 && bits_ + 1 + log2_of(registers) <= 30
               ? std::optional(Lane::i32)
               : std::nullopt;
  }

  Vec add_widened(Vec total, Vec narrow) {
    if (narrow.size() == 1) return total + native(Native::sum_abs_diff, narrow, narrow.like(0)).as(lane_);
    // A pair of products is between 2^16 - 2^31 and 2^31, so with this bias it is an unsigned dword.
    constexpr std::uint64_t bias = 0x7FFF'0000;
    const Vec biased = (narrow + narrow.like(bias)).as(Lane::u64);
    return total + (((biased & UINT32_MAX) + (biased >> 32)) - biased.like(2 * bias)).as(lane_);
  }

  void conclude(Vec total) {
    for (int half = selector_->width() / 2; half >= total.size(); half /= 2) {
      const Reg whole = selector_->in_bank(selector_->bank_for(Lane::u8), total.reg);
      ByteMap upper{};
      for (int i = 0; i < half; ++i) upper[i] = Pick(whole, half + i);
      total = apply(effect_.op, total, Vec{selector_, shuffle(*selector_, upper, selector_->width()), lane_});
    }
    const Lane result = node(effect_.value).type.lane;
    if (result == Lane::boolean) total = total & 1;
    // Which of two zeros a minimum keeps depends on the order; the result is always the positive one.
    if (is_float(result)) total = total + total.like(0);
    selector_->loop().results.push_back(
        lowering_->add_store(lowering_->stream_of(effect_.argument), 0, size_of(result), total.reg));
  }

  Lowering* lowering_;
  Selector* selector_;
  ir::Effect effect_;
  Lane lane_;
  std::array<ir::Ref, 2> inputs_;
  Method method_ = Method::plain;
  int input_size_ = 0;
  int bits_ = 0;  // Of the magnitude of a word, or of a product of words.
};

void Lowering::reduce(const ir::Effect& effect, Scratch<Reg>& accumulators) {
  Reduction(*this, effect).run(accumulators);
}

}  // namespace loopsmith::x86
