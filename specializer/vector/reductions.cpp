#include "specializer/vector/reductions.hpp"

#include <algorithm>
#include <climits>
#include <ranges>

#include "specializer/vector/operations.hpp"

namespace loopsmith::vector {
namespace {

/// Fewer spare bits than this would mean a flush every few steps.
constexpr int least_headroom = 6;
/// So that a count is still exact in the fraction of an f32.
constexpr int most_headroom = 20;
/// Each addition to an f32 may be off by 2^-24, and a sum has to be within 1e-5.
constexpr int float_capacity = 128;

/// The lowest lane of `x` as a wider integer.
Vec lowest_extended(Vec x, Lane to) {
  const int spare = ir::width_of(to) - x.width();
  return (x.as(integer_lane(size_of(to), is_signed(x.lane))) << spare >> spare).as(to);
}

/// An invariant in the lowest lane.
Vec invariant(Body& body, ir::Ref ref, Lane lane) {
  const Node& node = body.program[ref];
  if (node.op == Op::constant && node.type.lane == lane) return body.selector.splat(lane, node.payload);
  const View value = is_integer(lane) ? extended(body, ref, size_of(lane)) : body.values[ref];
  return {&body.selector, body.views.in_sequence(value, 0, size_of(lane)), lane};
}

}  // namespace

Reducer::Reducer(const ir::Program& program, const ir::Effect& effect, Selector& selector)
    : plan_(optimizer::plan_reduction(program, effect)),
      effect_(effect),
      selector_(&selector),
      form_{plan_.input, plan_.input} {
  if (plan_.op != Op::add) return;
  if (plan_.term == Term::bits && !selector.sum_form(plan_)) {
    form_.partial = plan_.result;  // The bits of several narrow lanes are counted as those of one.
  } else if (is_integer(plan_.input)) {
    choose_integer_form();
  } else if (plan_.input == Lane::f32) {
    capacity_ = float_capacity;
  }
}

void Reducer::choose_integer_form() {
  const auto is_wide_enough = [&] {
    return is_integer(plan_.result) && size_of(form_.partial) >= size_of(plan_.result);
  };
  const auto headroom = [&] {
    return ir::width_of(form_.partial) - (plan_.is_signed ? 1 : 0) - plan_.bits -
           log2_of(size_of(form_.partial) / size_of(form_.input));
  };
  const bool adds_as_it_is =
      plan_.term == Term::count || plan_.term == Term::count_clear ||
      (plan_.term == Term::value && (is_wide_enough() || headroom() >= least_headroom));
  if (const std::optional<SumForm> form = adds_as_it_is ? std::nullopt : selector_->sum_form(plan_)) {
    form_ = *form;
    is_target_form_ = true;
  }
  form_.partial = integer_lane(size_of(form_.partial), plan_.is_signed);
  if (is_wide_enough()) return;
  is_split_ = headroom() < least_headroom;
  capacity_ = 1 << std::min(is_split_ ? ir::width_of(form_.partial) / 2 - 1 : headroom(), most_headroom);
}

/// The terms as an accumulator of their own, if they are split or plain.
Reducer::Partial Reducer::alone(Vec x, Vec y) const {
  const Vec terms = is_target_form_
                        ? selector_->accumulate(plan_.term, selector_->splat(form_.partial, 0), x, y)
                        : x.as(form_.partial);
  if (!is_split_) return {terms};
  // Two signed products can add up to 2^31, but never to -2^31, so one less than their sum always fits.
  const Vec in_range = plan_.term == Term::product && plan_.is_signed ? terms - terms.like(1) : terms;
  return {terms, in_range >> (terms.width() / 2)};
}

/// In this order, min and max pass over a NaN in `terms`.
Reducer::Partial Reducer::merged(const Partial& terms, const Partial& partial) const {
  return {apply(plan_.op, terms.value, partial.value), is_split_ ? terms.high + partial.high : Vec{}};
}

Reducer::Partial Reducer::fold(Partial partial, Vec x, Vec y) {
  const Vec value = partial.value;
  if (is_split_) return merged(alone(x, y), partial);
  if (is_target_form_) return {selector_->accumulate(plan_.term, value, x, y)};
  switch (plan_.term) {
    case Term::count_clear:
    case Term::count:  // A mask that is set is -1.
      return {selector_->has_masks() ? select(x, value - value.like(~std::uint64_t{0}), value) : value - x};
    case Term::bits: return {value + apply(Op::popcount, x.as(value.lane))};
    case Term::product:
      return {selector_->has(Op::fma, x.lane) ? selector_->apply(Op::fma, x, y, value) : x * y + value};
    default: return merged(alone(x, y), partial);
  }
}

/// An integer that is the same for the whole call is its own extreme, and its sum is a product.
bool Reducer::needs_no_loop(Body& body) const {
  const int size = size_of(plan_.result);
  if (!is_integer(plan_.result) || body.program[effect_.value].varying ||
      size > selector_->machine().word_size)
    return false;
  const Vec term = invariant(body, effect_.value, plan_.result);
  if ((*selector_)[term.reg].level != Level::call) return false;
  if (!body.is_main()) return true;
  body.add_result(effect_, size,
                  plan_.op == Op::add ? to_vector(lowest_lane(term) * body.width() * body.height(), size)
                                      : unless_empty(body, term).reg);
  return true;
}

/// `result`, or that of no elements.
Vec Reducer::unless_empty(Body& body, Vec result) const {
  return select(if_any_element(body, plan_.result), result,
                result.like(ir::identity_of(plan_.op, plan_.result)));
}

void Reducer::add_step(Body& body) {
  if (needs_no_loop(body)) return;
  const int size = size_of(form_.input);
  const Layout layout = body.views.layouts().canonical(size, 1, true);
  std::array<std::optional<Registers>, 2> inputs;
  for (std::size_t i = 0; i < inputs.size() && plan_.inputs[i] != optimizer::Reduction::none; ++i) {
    const ir::Ref ref = plan_.inputs[i];
    const Lane lane = body.program[ref].type.lane;
    inputs[i] = body.in_layout(lane == Lane::boolean ? body.values[ref].as_mask_of(size)
                               : is_integer(lane)    ? extended(body, ref, size)
                                                     : body.values[ref],
                               layout);
  }
  const Vec identity = selector_->splat(form_.partial, ir::identity_of(plan_.op, form_.partial));
  // Plain terms are folded with each other first, so that only one operation waits for the step before. A NaN
  // would hide its partner from a float extreme, and a select may become the mask of its own addition.
  const bool folds_apart = (is_split_ || (plan_.term == Term::value && !is_target_form_)) &&
                           !(selector_->has_masks() && body.program[plan_.source].op == Op::select) &&
                           (plan_.op == Op::add || !is_float(form_.partial));
  const int count = folds_apart ? 1 : std::min(layout.registers(), body.geometry.accumulators);
  while (std::ssize(partials_) < count)
    partials_.push_back({body.add_carried(identity), is_split_ ? body.add_carried(identity) : Vec{}});

  for (const bool in_tail : {false, true}) {
    if (in_tail && !body.has_tail()) break;
    Scratch<Partial> next(partials_.begin(), partials_.begin() + count);
    Partial chain;
    Partial folded;
    for (int i = 0; i < layout.registers(); ++i) {
      const auto input = [&](std::size_t n) {
        if (!inputs[n]) return Vec{};
        Vec x = body.vec(*inputs[n], i, form_.input);
        if (plan_.term == Term::count_clear) x = ~x;
        if (!in_tail && !body.is_single()) return x;
        const Vec valid = valid_lanes(body, layout, i);
        const bool is_count = plan_.term == Term::count || plan_.term == Term::count_clear;
        return is_count ? x & valid.as(x.lane) : select(valid, x, identity.as(x.lane));
      };
      const Vec x = input(0);
      const Vec y = input(1);
      if (folds_apart) {
        // In short chains, or their instructions would crowd the scheduler while they wait.
        constexpr int longest_chain = 4;
        chain = i % longest_chain == 0 ? alone(x, y) : fold(chain, x, y);
        if ((i + 1) % longest_chain == 0 || i + 1 == layout.registers())
          folded = i < longest_chain ? chain : merged(chain, folded);
      } else {
        next[i % count] = fold(next[i % count], x, y);
      }
    }
    if (folds_apart) next[0] = merged(folded, next[0]);
    Sequence& assignments = in_tail ? body.tail_assignments : body.assignments;
    for (int i = 0; i < count; ++i) {
      assignments.push_back(body.add_assignment(partials_[i].value.reg, next[i].value.reg));
      if (is_split_) assignments.push_back(body.add_assignment(partials_[i].high.reg, next[i].high.reg));
    }
  }
  if (body.is_main()) conclude(body, layout.registers());
}

/// Lanes that are wide enough for the result, and add up to what those of `x` do.
Vec Reducer::widened(Vec x) const {
  while (x.size() < size_of(plan_.result)) {
    const Vec pairs = x.as(integer_lane(2 * x.size(), is_signed(x.lane)));
    x = lowest_extended(x, pairs.lane) + (pairs >> x.width());
  }
  if (!is_float(plan_.result)) return x.as_unsigned();
  // A small integer in the fraction of this power of two is that much more than the power.
  const Vec power = x.as(plan_.result).like_float(plan_.result == Lane::f32 ? 0x1p23 : 0x1p52);
  return (power | x) - power;
}

/// All accumulators folded into one register. That of a sum is widened.
Vec Reducer::sum_of_partials() {
  Scratch<Partial> rest = partials_;
  for (std::size_t i = 0; i + 1 < rest.size(); i += 2) rest.push_back(merged(rest[i], rest[i + 1]));
  const auto [value, high] = rest.back();
  if (plan_.op != Op::add || is_float(value.lane)) return value;
  if (!is_split_) return widened(value);
  // The lower halves add up to what the upper ones leave of the wrapped sum.
  const int half = value.width() / 2;
  return (widened(high) << half) + widened((value - (high << half)).as_unsigned());
}

/// Adds the flush to the loop, and gives the whole sum so far. A step adds `registers` registers of terms.
Vec Reducer::with_flush(Body& body, int registers) {
  Loop& loop = selector_->loop();
  // Integer accumulators are added up before they are widened, so they share their capacity.
  const int steps = loop.step / loop.short_step;
  const int share = is_float(form_.partial)
                        ? std::max(registers / static_cast<int>(partials_.size()), registers / steps)
                        : registers;
  // The short steps and the uncounted ones of a row may follow the last check.
  const int interval = *capacity_ / share - steps - Loop::uncounted_steps;
  if (interval < 1) throw Refusal{"one step would overflow a partial sum"};
  loop.flush_interval = std::min(interval, loop.flush.empty() ? INT_MAX : loop.flush_interval);

  Vec partial = sum_of_partials();
  const Vec zero = partial.like(0);
  const Vec total = body.add_carried(zero);
  const auto assign = [&](Vec carried, Vec value) {
    loop.flush.push_back(body.add_assignment(carried.reg, value.reg));
  };
  if (partial.lane == Lane::f32) {
    // Kahan's summation: what rounding drops goes into the next flush. An infinite total drops nothing.
    const Vec dropped = body.add_carried(zero);
    partial = partial + dropped;
    const Vec sum = total + partial;
    assign(dropped, (partial - (sum - total)) & apply(Op::eq, sum - sum, zero));
  }
  assign(total, total + partial);
  for (const auto& [value, high] : partials_) {
    assign(value, value.like(0));
    if (is_split_) assign(high, high.like(0));
  }
  return total + partial;
}

void Reducer::conclude(Body& body, int registers) {
  Vec all = capacity_ ? with_flush(body, registers) : sum_of_partials();
  for (int half = selector_->width() / 2; half >= all.size(); half /= 2)
    all = apply(plan_.op, all, upper_half(all, half));
  if (plan_.chain_length > 0)
    all = plan_.op == Op::add ? finished_sum(body, all) : finished_extreme(body, all);
  if (plan_.result == Lane::boolean) all = all & 1;
  // Which of two zeros an extreme keeps depends on the order, so make it positive.
  if (is_float(plan_.result)) all = all + all.like(0);
  body.add_result(effect_, size_of(plan_.result), all.reg);
}

Vec Reducer::finished_sum(Body& body, Vec terms) const {
  std::optional<Word> total;
  for (const ir::Ref ref : std::views::reverse(plan_.postponed())) {
    const Node& node = body.program[ref];
    if (node.op == Op::cast) continue;
    const Word k = lowest_lane(invariant(body, node.operands[1], plan_.result));
    total = compute(node.op, total ? *total : lowest_lane(terms.as(plan_.result)),
                    node.op == Op::mul ? k : k * body.width() * body.height());
  }
  return total ? Vec{selector_, to_vector(*total, size_of(plan_.result)), plan_.result} : terms;
}

Vec Reducer::finished_extreme(Body& body, Vec x) const {
  for (const ir::Ref ref : std::views::reverse(plan_.postponed())) {
    const Node& node = body.program[ref];
    if (node.op == Op::cast) {
      x = is_float(node.type.lane) ? selector_->convert(node.type.lane, x)
                                   : lowest_extended(x, node.type.lane);
      continue;
    }
    const Lane lane = choose_lane(body, node);
    std::array<Vec, 3> in{x.as(lane)};
    for (const int i : {1, 2}) {
      if (i < node.arity()) in[i] = invariant(body, node.operands[i], node.type.lane).as(lane);
    }
    x = selector_->apply(node.op, in[0], in[1], in[2]).as(node.type.lane);
  }
  // The extreme of nothing but NaNs is an infinity, of which the operations may have made a NaN again.
  if (is_float(x.lane)) x = apply(plan_.op, x, x.like(ir::identity_of(plan_.op, x.lane)));
  return unless_empty(body, x);
}

}  // namespace loopsmith::vector
