#include "specializer/vector/numbers.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "specializer/vector/entry_loads.hpp"

namespace loopsmith::vector {
namespace {

constexpr int whole = 8;

/// The lane of the instructions that work on a lane.
Lane register_lane(Lane lane) { return integer_lane(std::max(size_of(lane), 4), is_signed(lane)); }

/// The narrowest such lane that holds any sum or difference of two numbers, or with its own sign any product.
Lane roomy_lane(Lane lane, bool has_sign = true) {
  return integer_lane(size_of(lane) < 4 ? 4 : whole, has_sign);
}

Word word_of(Selector& selector, std::int64_t value) {
  return std::in_range<int>(value) ? number(selector, static_cast<int>(value))
                                   : lowest_lane(selector.splat(Lane::u64, value));
}

std::int64_t value_of(Lane lane, std::uint64_t bits) {
  return is_signed(lane) ? ir::sign_extended(lane, bits) : static_cast<std::int64_t>(bits);
}

/// With at least the bytes of `lane` valid.
Word extended(const Number& x, Lane lane) {
  if (x.valid >= size_of(lane)) return x.word;
  Selector& selector = *x.word.selector;
  if (selector[x.word.reg].kind != Inst::Kind::number)
    return compute(Op::cast, x.lane, x.word, number(selector, 0));
  return word_of(selector, value_of(x.lane, selector[x.word.reg].immediate & ir::all_ones(x.lane)));
}

/// Evaluates one node.
class Evaluator {
 public:
  Evaluator(Body& body, const Node& node, std::span<const Number> operands)
      : body_(&body),
        node_(&node),
        a_(operands[0]),
        b_(operands[std::min<std::size_t>(operands.size() - 1, 1)]),
        c_(operands.back()),
        lane_(register_lane(b_.lane)) {}

  [[nodiscard]] Number run() const {
    const Op op = node_->op;
    switch (op) {
      case Op::add:
      case Op::sub:
      case Op::mul: return arithmetic(compute(op, lane_, a_.word, b_.word));
      case Op::neg: return arithmetic(compute(Op::mul, lane_, a_.word, constant(-1)));
      case Op::shl: return wrapped(compute(op, lane_, a_.word, b_.word));
      case Op::shr: return exact(compute(op, lane_, extended(a_, lane_), b_.word), lane_);
      case Op::rotl: return exact(compute(op, lane_, a_.word, b_.word), lane_);
      case Op::bit_and:
      case Op::bit_or:
      case Op::bit_xor: return bitwise(op, a_.word);
      case Op::and_not: return bitwise(Op::bit_and, compute(Op::bit_xor, lane_, a_.word, constant(-1)));
      case Op::eq:
      case Op::ne:
      case Op::lt:
      case Op::le: return compared(comparison(op));
      case Op::select: {
        const Comparison test = a_.comparison.value_or(Comparison{Op::ne, Lane::u32, a_.word, constant(0)});
        return {choose(test, b_.word, c_.word), b_.lane, std::min(b_.valid, c_.valid)};
      }
      case Op::min:
      case Op::max: return extreme();
      case Op::abs: {
        const Word x = extended(a_, lane_);
        return wrapped(choose({Op::lt, lane_, x, constant(0)}, compute(Op::mul, lane_, x, constant(-1)), x));
      }
      case Op::cast: return converted();
      case Op::join: return joined();
      case Op::dot_words: return sum_of_products();
      case Op::gather:
      case Op::lookup: return entry();
      default: return with_room();
    }
  }

 private:
  [[nodiscard]] Word constant(std::int64_t value) const { return word_of(body_->selector, value); }

  /// Only the bits of the lane are right.
  [[nodiscard]] Number wrapped(Word word) const {
    return {word, node_->type.lane, size_of(node_->type.lane)};
  }
  /// An instruction in `lane` has given the very number, and cleared what lies above it.
  [[nodiscard]] Number exact(Word word, Lane lane) const {
    const bool is_new = word.reg != a_.word.reg && word.reg != b_.word.reg;
    return {word, node_->type.lane, node_->may_be_negative() || !is_new ? size_of(lane) : whole};
  }

  [[nodiscard]] bool are_operands_valid() const { return std::min(a_.valid, b_.valid) >= size_of(lane_); }

  [[nodiscard]] Number arithmetic(Word word) const {
    const bool fills_register = size_of(a_.lane) == size_of(lane_);
    return fills_register || (are_operands_valid() && !node_->may_wrap) ? exact(word, lane_) : wrapped(word);
  }

  [[nodiscard]] Number bitwise(Op op, Word first) const {
    const Word word = compute(op, lane_, first, b_.word);
    const auto clears = [&](const Number& x, int i) {
      return x.valid >= size_of(lane_) && !body_->operand(*node_, i).may_be_negative();
    };
    const bool is_cleared = op == Op::bit_and && (clears(b_, 1) || (node_->op == op && clears(a_, 0)));
    return are_operands_valid() || is_cleared ? exact(word, lane_) : wrapped(word);
  }

  [[nodiscard]] Comparison comparison(Op op) const {
    const int magnitude =
        std::max(body_->operand(*node_, 0).magnitude_bits, body_->operand(*node_, 1).magnitude_bits);
    return {op, lane_, extended(a_, lane_), extended(b_, lane_), magnitude + 2 < ir::width_of(lane_)};
  }

  [[nodiscard]] Number compared(const Comparison& test) const {
    return {choose(test, constant(1), constant(0)), Lane::boolean, whole, test};
  }

  [[nodiscard]] Number extreme() const {
    const Comparison less = comparison(Op::lt);
    const Word word = node_->op == Op::min ? choose(less, less.a, less.b) : choose(less, less.b, less.a);
    const auto valid = [&](const Number& before, Word now) {
      return now.reg == before.word.reg ? before.valid : whole;
    };
    return {word, a_.lane, std::min(valid(a_, less.a), valid(b_, less.b))};
  }

  [[nodiscard]] Number converted() const {
    const Lane to = node_->type.lane;
    const Node& from = body_->operand(*node_, 0);
    const bool keeps_value =
        from.may_be_negative()
            ? is_signed(to) && (size_of(to) >= size_of(a_.lane) || from.magnitude_bits < ir::width_of(to))
            : from.significant_bits + (is_signed(to) ? 1 : 0) <= ir::width_of(to);
    const Word word = extended(a_, to);
    return {word,
            to,
            !keeps_value              ? size_of(to)
            : word.reg == a_.word.reg ? a_.valid
                                      : whole,
            {},
            a_.product};
  }

  /// The two halves of a product, which vectors compute apart, are the product that gave the upper one.
  [[nodiscard]] Number joined() const {
    const auto source = [&](int i) -> const Node& {
      const Node& half = body_->operand(*node_, i);
      return half.op == Op::cast && body_->operand(half, 0).type.size() == half.type.size()
                 ? body_->operand(half, 0)
                 : half;
    };
    if (source(0).op == Op::mul && source(1).op == Op::mul_high && source(0).operands == source(1).operands &&
        b_.product)
      return wrapped(*b_.product);
    return {bits_of(b_) << ir::width_of(b_.lane) | bits_of(a_), node_->type.lane, whole};
  }

  /// Most are one product of words, whose other has a zero.
  [[nodiscard]] Number sum_of_products() const {
    const auto product = [&](auto half) { return compute(Op::mul, Lane::i32, half(a_), half(b_)); };
    const Word low = product([](const Number& x) { return extended({x.word, Lane::i16, 2}, Lane::i32); });
    if (std::min(body_->operand(*node_, 0).significant_bits, body_->operand(*node_, 1).significant_bits) <=
        16)
      return wrapped(low);
    const Word high =
        product([&](const Number& x) { return compute(Op::shr, Lane::i32, x.word, constant(16)); });
    return wrapped(compute(Op::add, Lane::i32, low, high));
  }

  [[nodiscard]] Number entry() const {
    const Table table(*body_, *node_);
    const Word address = extended(a_, Lane::u64) * table.pitch + table.address(body_->selector);
    return unsigned_number(*node_, fetch_word(address, table.stream, table.skipped(), node_->type.size()));
  }

  /// The operations that saturate, or that take the upper part of a sum or product.
  [[nodiscard]] Number with_room() const {
    const Op op = node_->op;
    const Lane lane =
        op == Op::saturate ? lane_ : roomy_lane(a_.lane, op != Op::mul_high || is_signed(a_.lane));
    const Word x = extended(a_, lane);
    const Word y = extended(b_, lane);
    const auto in_lane = [&](Op each, Word first, Word second) { return compute(each, lane, first, second); };
    const int width = ir::width_of(a_.lane);
    switch (op) {
      case Op::mul_high: {
        Number high = exact(in_lane(Op::shr, in_lane(Op::mul, x, y), constant(width)), lane);
        high.product = in_lane(Op::mul, x, y);
        return high;
      }
      case Op::mul_round: {
        const Word sum = in_lane(Op::add, in_lane(Op::mul, x, y), constant(std::int64_t{1} << (width - 2)));
        return wrapped(in_lane(Op::shr, sum, constant(width - 1)));
      }
      case Op::average:
        return exact(in_lane(Op::shr, in_lane(Op::add, in_lane(Op::add, x, constant(1)), y), constant(1)),
                     lane);
      case Op::abs_diff:
        return {choose({Op::lt, lane, x, y, true}, in_lane(Op::sub, y, x), in_lane(Op::sub, x, y)),
                node_->type.lane, whole};
      case Op::saturate: return clamped(x, lane, body_->operand(*node_, 0).may_be_negative(), true);
      default: {
        const bool adds = op == Op::add_sat;
        return clamped(in_lane(adds ? Op::add : Op::sub, x, y), lane, is_signed(a_.lane) || !adds,
                       is_signed(a_.lane) || adds);
      }
    }
  }

  /// Both limits are compared with the number itself, so that neither waits for the other.
  [[nodiscard]] Number clamped(Word x, Lane lane, bool may_be_low, bool may_be_high) const {
    const Lane to = node_->type.lane;
    const auto highest = static_cast<std::int64_t>(ir::highest_bits(to));
    const Word high = constant(highest);
    const Word low = constant(is_signed(to) ? -highest - 1 : 0);
    const bool is_near =
        size_of(to) < size_of(lane) && body_->operand(*node_, 0).magnitude_bits + 3 < ir::width_of(lane);
    Word result = x;
    if (may_be_high && ir::highest_bits(to) < ir::highest_bits(lane))
      result = choose({Op::le, lane, x, high, is_near}, result, high);
    if (may_be_low) result = choose({Op::lt, lane, x, low, is_near}, low, result);
    return {result, to, size_of(lane)};
  }

  Body* body_;
  const Node* node_;
  Number a_;
  Number b_;  // The first again, if there is no other.
  Number c_;
  Lane lane_;
};

}  // namespace

Number constant_number(Selector& selector, Lane lane, std::uint64_t bits) {
  const std::int64_t value = value_of(lane, bits);
  // As a negative number, a large dword can be part of an instruction.
  if (lane == Lane::u32 && !std::in_range<int>(value))
    return {number(selector, static_cast<int>(value)), lane, 4};
  return {word_of(selector, value), lane, whole};
}

Number unsigned_number(const Node& node, Word word) {
  return {word, node.type.lane, node.may_be_negative() ? node.type.size() : whole};
}

Word bits_of(const Number& number) {
  const Lane lane = ir::unsigned_of(number.lane);
  return extended({number.word, lane, is_signed(number.lane) ? size_of(lane) : number.valid}, Lane::u64);
}

bool fits_words(const ir::Program& program, const Node& node) {
  const auto is_plain = [](const Node& each) {
    return each.type.channels == 1 && each.scope == 0 && lanes::contains(lanes::bits, each.type.lane);
  };
  if (!is_plain(node) ||
      !std::ranges::all_of(node.inputs(), [&](ir::Ref ref) { return is_plain(program[ref]); }))
    return false;
  const Lane lane = program[node.operands[0]].type.lane;
  switch (node.op) {
    case Op::state:
    case Op::add:
    case Op::sub:
    case Op::mul:
    case Op::neg:
    case Op::abs:
    case Op::min:
    case Op::max:
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor:
    case Op::and_not:
    case Op::eq:
    case Op::ne:
    case Op::lt:
    case Op::le:
    case Op::select:
    case Op::join:
    case Op::dot_words:
    case Op::gather:
    case Op::lookup: return true;
    case Op::cast: return is_integer(node.type.lane);
    // An instruction takes its count modulo the width.
    case Op::shl:
    case Op::shr: return program[node.operands[1]].significant_bits <= log2_of(ir::width_of(lane));
    case Op::rotl: return size_of(lane) >= 4 && program[node.operands[1]].op == Op::constant;
    case Op::saturate: return size_of(node.type.lane) <= size_of(lane);
    case Op::add_sat:
    case Op::sub_sat:
    case Op::mul_high:
    case Op::mul_round:
    case Op::average:
    case Op::abs_diff: return size_of(lane) < whole;
    default: return false;
  }
}

Number evaluate(Body& body, const Node& node, std::span<const Number> operands) {
  return Evaluator(body, node, operands).run();
}

}  // namespace loopsmith::vector
