#include "specializer/vector/indices.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <cstdlib>
#include <ranges>

#include "specializer/vector/operations.hpp"

namespace loopsmith::vector {
namespace {

/// Whether `node` is a cast of an integer that leaves its value as it is.
bool keeps_value(const ir::Program& program, const Node& node) {
  if (node.op != Op::cast) return false;
  const Node& source = program[node.operands[0]];
  const Lane from = source.type.lane;
  const Lane to = node.type.lane;
  if (!is_integer(from) || !is_integer(to)) return false;
  return source.may_be_negative() ? is_signed(to) && size_of(to) >= size_of(from)
                                  : source.significant_bits + (is_signed(to) ? 1 : 0) <= ir::width_of(to);
}

/// An analysis gives up after this many, which keeps the time linear.
constexpr int most_nodes = 32;

/// The length of the aligned runs of columns over which a node stays the same, as `(x >> 4) % 10` does.
int constant_run(const ir::Program& program, ir::Ref ref, int& budget) {
  constexpr int longest = 30;
  const Node& node = program[ref];
  if (!node.varying) return 1 << longest;
  if (--budget < 0 || (node.op != Op::cast && info(node.op).kind != OpInfo::Kind::lanewise)) return 1;
  if (node.op == Op::shr && program[node.operands[1]].op == Op::constant) {
    const Node* shifted = &program[node.operands[0]];
    if (shifted->op == Op::cast &&
        size_of(shifted->type.lane) == size_of(program[shifted->operands[0]].type.lane) &&
        is_integer(shifted->type.lane))
      shifted = &program[shifted->operands[0]];
    const std::uint64_t widest = std::min<std::uint64_t>(longest, ir::width_of(node.type.lane) - 1U);
    if (shifted->op == Op::column) return 1 << std::min(program[node.operands[1]].payload, widest);
  }
  int run = 1 << longest;
  for (const ir::Ref input : node.inputs()) run = std::min(run, constant_run(program, input, budget));
  return run;
}

/// A multiple of the column plus multiples of invariant nodes, modulo the range of a lane.
class AffineSum {
 public:
  explicit AffineSum(const ir::Program& program) : program_(&program) {}

  /// Adds `factor` times a node. False if that has another form.
  bool add(ir::Ref ref, std::uint32_t factor) {
    const Node& node = (*program_)[ref];
    if (++visited_ > most_nodes || !is_integer(node.type.lane) || node.type.channels > 1) return false;
    if (node.op == Op::constant) {
      offset += factor * static_cast<std::uint32_t>(node.payload);
      return true;
    }
    if (!node.varying) {
      terms.emplace_back(ref, factor);
      return true;
    }
    const ir::Ref a = node.operands[0];
    const ir::Ref b = node.operands[1];
    const bool by_constant = node.arity() == 2 && (*program_)[b].op == Op::constant;
    const auto constant = static_cast<std::uint32_t>(by_constant ? (*program_)[b].payload : 0);
    switch (node.op) {
      case Op::column: stride += factor; return true;
      case Op::cast: return size_of((*program_)[a].type.lane) >= size_of(node.type.lane) && add(a, factor);
      case Op::add: return add(a, factor) && add(b, factor);
      case Op::sub: return add(a, factor) && add(b, -factor);
      case Op::neg: return add(a, -factor);
      case Op::mul: return by_constant && add(a, factor * constant);
      case Op::shl: return by_constant && constant < 32 && add(a, factor << constant);
      default: return false;
    }
  }

  std::uint32_t stride = 0;
  std::uint32_t offset = 0;
  Scratch<std::pair<ir::Ref, std::uint32_t>> terms;

 private:
  const ir::Program* program_;
  int visited_ = 0;
};

}  // namespace

ir::Ref without_casts(const ir::Program& program, ir::Ref ref) {
  while (keeps_value(program, program[ref])) ref = program[ref].operands[0];
  return ref;
}

std::pair<ir::Ref, std::int64_t> split_constant(const ir::Program& program, ir::Ref index) {
  index = without_casts(program, index);
  const Node& sum = program[index];
  if (sum.op != Op::add || program[sum.operands[1]].op != Op::constant) return {index, 0};
  // Two numbers whose top bits are clear differ by less than half of the lane's range.
  const int width = ir::width_of(sum.type.lane);
  if (sum.significant_bits >= width || program[sum.operands[0]].significant_bits >= width) return {index, 0};
  return {without_casts(program, sum.operands[0]),
          ir::sign_extended(sum.type.lane, program[sum.operands[1]].payload)};
}

ir::Ref unclamped(const ir::Program& program, const Node& read) {
  const std::uint32_t entries = program.signature.arguments[read.argument].entries;
  const auto is_bound = [&](Op op, const Node& bound) {
    if (bound.op == Op::table_limit)
      return op == Op::min && bound.argument == read.argument && bound.payload == 1;
    return bound.op == Op::constant &&
           (op == Op::max ? bound.payload == 0 : entries != 0 && bound.payload == entries - 1);
  };
  ir::Ref index = without_casts(program, read.operands[0]);
  for (const Op op : {Op::min, Op::max}) {
    if (program[index].op == op && is_bound(op, program[program[index].operands[1]]))
      index = without_casts(program, program[index].operands[0]);
  }
  return index;
}

int equal_indices(const ir::Program& program, ir::Ref index) {
  int budget = most_nodes;
  return constant_run(program, index, budget);
}

int consecutive_indices(const Body& body, const Node& index) {
  const auto fits = [&](int i, int spare_bits) {
    const Node& x = body.operand(index, i);
    return is_integer(x.type.lane) && !x.may_be_negative() &&
           x.significant_bits + spare_bits <= ir::width_of(index.type.lane);
  };
  if (index.op == Op::cast && fits(0, 0)) return consecutive_indices(body, body.operand(index, 0));
  if (index.op == Op::add && fits(0, 1) && fits(1, 1)) {
    const int counting = equal_indices(body.program, index.operands[1]) > 1 ? 0 : 1;
    return std::min(equal_indices(body.program, index.operands[1 - counting]),
                    consecutive_indices(body, body.operand(index, counting)));
  }
  if (index.op == Op::column && index.type.lane == Lane::u8) return 256;
  if (index.op != Op::bit_and || body.operand(index, 0).op != Op::column ||
      body.operand(index, 1).op != Op::constant)
    return 1;
  return 1 << std::min(std::countr_one(body.operand(index, 1).payload), 30);
}

std::optional<AffineIndex> affine_index(Body& body, ir::Ref index, std::optional<int> last) {
  const ir::Program& program = body.program;
  const auto is_narrow = [&](ir::Ref ref) { return size_of(program[ref].type.lane) <= 4; };
  // Biased indices and their sums need words that are wider than they are.
  if (sizeof(void*) < 8) return std::nullopt;

  Scratch<std::pair<Op, ir::Ref>> bounds;  // The outermost first.
  index = without_casts(program, index);
  while (program[index].op == Op::min || program[index].op == Op::max) {
    const Node& clamp = program[index];
    const int bound = body.operand(clamp, 1).varying ? 0 : 1;
    if (body.operand(clamp, bound).varying || !is_narrow(index)) return std::nullopt;
    bounds.emplace_back(clamp.op, clamp.operands[bound]);
    index = without_casts(program, clamp.operands[1 - bound]);
  }
  AffineSum sum(program);
  if (!is_narrow(index) || !sum.add(index, 1)) return std::nullopt;

  Selector& selector = body.selector;
  const Lane lane = program[index].type.lane;
  const int width = ir::width_of(lane);
  const auto power = [&](int exponent) { return compute(Op::shl, number(selector, 1), exponent); };
  const Word all_ones = power(width) - 1;
  AffineIndex affine{.lane = lane,
                     .stride = static_cast<int>(ir::sign_extended(lane, sum.stride & ir::all_ones(lane))),
                     .low = number(selector, 0),
                     .high = all_ones,
                     .bias = is_signed(lane) ? power(width - 1) : number(selector, 0)};
  const auto clamp = [&](Op op, Word bound) {
    affine.low = compute(op, affine.low, bound);
    affine.high = compute(op, affine.high, bound);
  };
  for (const auto& [op, bound] : std::views::reverse(bounds)) {
    const Word biased = word_of(body, bound) + affine.bias;
    // A bound below the whole lane acts as its lowest value does, since no index ends up negative.
    clamp(op, program[bound].may_be_negative() ? biased & ((biased >> 63) - 1) : biased);
  }
  // Lanes beyond the end of the row may be outside the interval for which a clamp was left out.
  clamp(Op::max, affine.bias);
  if (last) clamp(Op::min, affine.bias + *last);

  if (affine.stride == 0 || affine.stride == INT_MIN) return std::nullopt;
  affine.phase = static_cast<int>(sum.offset % std::abs(affine.stride));
  Word start = affine.bias + static_cast<int>(sum.offset - affine.phase);
  for (const auto& [term, factor] : sum.terms) start = start + word_of(body, term) * static_cast<int>(factor);
  // A sum of 32 bits wraps too seldom to be worth an instruction in each step: it is then out of bounds.
  affine.first = leaf(selector, Inst::Kind::position) * affine.stride + (start & all_ones);
  if (width < 32) affine.first = affine.first & static_cast<int>(ir::all_ones(lane));
  return affine;
}

}  // namespace loopsmith::vector
