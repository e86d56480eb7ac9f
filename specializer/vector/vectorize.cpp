#include "specializer/vector/vectorize.hpp"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <tuple>
#include <utility>

#include <loopsmith/error.hpp>

#include "specializer/vector/balancing.hpp"
#include "specializer/vector/lowering.hpp"
#include "specializer/vector/row_cost.hpp"
#include "specializer/vector/survey.hpp"

namespace loopsmith::vector {
namespace {

/// The model cannot tell smaller differences apart, so the shorter code wins them.
constexpr double least_gain = 1.02;
/// The model takes every array to be aligned, which flatters a loop that loads only the elements themselves.
constexpr double least_gain_by_sliding = 1.1;
/// The model does not know whether a spill lengthens a chain.
constexpr double least_gain_with_spills = 1.25;
/// No value is spread over more registers than this, unless the shortest step does that.
constexpr int most_registers = 16;

/// What LOOPSMITH_UNROLL asks for in place of the search, so that a benchmark can check the cost model; or 0.
int forced_unrolling() {
  static const int factor = [] {
    const char* text = std::getenv("LOOPSMITH_UNROLL");
    for (int each = 1; text != nullptr && each <= 16; each *= 2) {
      if (text == std::to_string(each)) return each;
    }
    return text == nullptr || *text == '\0' ? 0 : throw Error("LOOPSMITH_UNROLL must be 1, 2, 4, 8 or 16");
  }();
  return factor;
}

struct Candidate {
  Geometry geometry;
  Draft draft;
  OrderedBody body;
};

/// The most elements that an array is read beyond those of the step.
int reach_of(const Candidate& candidate) {
  int reach = 0;
  for (const Stream& stream : candidate.draft.loop.streams) reach = std::max(reach, stream.reach);
  return reach;
}

bool is_bound_by_neighbours(const Candidate& candidate) {
  return reach_of(candidate) > 0 && candidate.body.estimate.loads > candidate.body.estimate.arithmetic;
}

/// By how much the estimate of `other` has to beat that of `best`. More code has to gain `for_more_code`.
double gain_needed(const Candidate& other, const Candidate& best, double for_more_code) {
  if (other.geometry.neighbours == Neighbours::slid && best.geometry.neighbours != Neighbours::slid)
    return least_gain_by_sliding;
  // Fewer instructions on busier ports seldom reach their estimate.
  const auto pressure = [](const Candidate& each) {
    return each.body.estimate.arithmetic / each.geometry.step;
  };
  if (other.geometry.is_dense && !best.geometry.is_dense && pressure(other) > pressure(best))
    return least_promise;
  return other.body.estimate.instructions > best.body.estimate.instructions ? for_more_code : 1;
}

Geometry with(Neighbours neighbours, Geometry geometry) {
  geometry.neighbours = neighbours;
  return geometry;
}

Geometry densely(Geometry geometry) {
  geometry.is_dense = true;
  geometry.widens_even_odd = false;
  return geometry;
}

class Search {
 public:
  Search(const ir::Program& program, Selector& selector)
      : program_(&program),
        selector_(&selector),
        analysis_(analyse(program, selector.machine())),
        width_(selector.width()),
        survey_(program, analysis_, selector),
        rest_(survey_.rest) {
    // The rows of a plane are too often shorter than any step but the shortest.
    row_ = RowCost({.has_masks = selector.has_masks(),
                    .registers = static_cast<double>(survey_.widest) / width_,
                    .may_lengthen = program.signature.shape != Shape::plane && !analysis_.has_singles &&
                                    !survey_.has_windows});
  }

  Vectorized run() {
    if (analysis_.is_sequential) {
      best_ = attempt(rest_ = survey_.shortest.of_one_element());
    } else if (!analysis_.cycles.chains.empty()) {
      try_chains();
    } else {
      search();
      lengthen_short_step();
    }
    if (best_.geometry.is_dense && width_ > rest_.span) rest_ = densely(rest_);
    Loop loop = lower_rest(*program_, analysis_, std::move(best_.draft), rest_, *selector_);
    if (sink_invariants(loop)) best_.body = order_body(loop, loop.body);
    Schedule whole = schedule(loop, std::move(best_.body));
    return {std::move(loop), std::move(whole)};
  }

 private:
  void search() {
    best_ = attempt(survey_.shortest);
    if (const int factor = forced_unrolling(); factor != 0) return unroll_by(factor);
    // What windows read is permuted into any layout, so it may as well be the one that stores want.
    if (survey_.has_windows && !survey_.has_swizzles && !survey_.has_records) return try_dense();
    const bool waits_for_neighbours = is_bound_by_neighbours(best_);
    try_between();
    unroll(best_.geometry, best_.body.estimate);
    if (best_.geometry.step > survey_.shortest.step) try_between();
    if (waits_for_neighbours || is_bound_by_neighbours(best_)) try_sliding();
    // With several narrow inputs, as in a stencil, it may be cheaper to permute the wide output.
    if (survey_.inputs > 1 && survey_.widest_input < survey_.shortest.lead_size &&
        width_ > survey_.shortest.span)
      consider(survey_.led_by(survey_.widest_input, best_.geometry));
    if (survey_.has_records) {
      try_records();
    } else if (may_gain_by_order_of_memory()) {
      try_dense();
    }
    // Where channels are taken apart or put together anyway, it may be cheaper to keep them apart throughout.
    if (!survey_.has_records && survey_.crossings > 1 &&
        survey_.narrowest_lane < survey_.shortest.lead_size && has_many_shuffles() &&
        survey_.narrowest_lane != best_.geometry.lead_size &&
        survey_.widest <= most_registers * survey_.narrowest_lane)
      consider(survey_.led_by(survey_.narrowest_lane, survey_.shortest), false, least_promise);
    // Each channel in registers of its own, as structure loads give them; and all channels side by side
    // however wide they get, as widening by halves leaves them.
    for (const int lead_size : {selector_->machine().has_structures ? survey_.narrowest_channel : 0,
                                selector_->machine().widens_halves ? survey_.shortest.span : 0}) {
      if (survey_.narrowest_channel == 0 || lead_size == 0 || lead_size == survey_.shortest.share()) continue;
      Geometry geometry = survey_.led_by(lead_size, survey_.shortest);
      if (const std::optional<Estimate> estimate = consider(geometry)) unroll(geometry, *estimate);
      // It may have lost by the loop's overhead alone.
      if (std::exchange(geometry.step, best_.geometry.step) < geometry.step &&
          best_.geometry.lead_size != lead_size)
        consider(geometry);
    }
  }

  /// A whole step has to repay taking its elements apart. A longer one makes no chain quicker, but may keep
  /// the work around it from stalling.
  void try_chains() {
    analysis_.is_sequential = true;
    best_ = attempt(rest_ = survey_.shortest.of_one_element());
    analysis_.is_sequential = false;
    bool has_repaid = false;
    try {
      for (rest_ = survey_.shortest;; rest_.step *= 2) {
        Candidate stepped = attempt(rest_);
        const Estimate estimate = stepped.body.estimate;
        const double gain = estimate.spills > 0 ? least_gain_with_spills : least_promise;
        if (gain * estimate.cycles / rest_.step >= best_.body.estimate.cycles / best_.geometry.step) break;
        best_ = std::move(stepped);
        has_repaid = true;
        if (rest_.step >= longest_chain || estimate.stalls == 0) break;
      }
    } catch (const Refusal&) {
      std::ignore = selector_->take_loop();
    }
    rest_ = best_.geometry;
    analysis_.is_sequential = !has_repaid;
  }

  /// A main body that is the tail too cannot use every form of access, so it may be better left as it is.
  void lengthen_short_step() {
    const Geometry main = best_.geometry;
    for (int most = main.step;; most /= 2) {
      const int step = row_.short_step(main.step, most);
      if (step == survey_.shortest.step) return;
      const Geometry before = std::exchange(rest_, step == main.step ? main : survey_.shortest);
      rest_.step = step;
      Candidate again = attempt(main);
      if (step < main.step || again.body.estimate.cycles < least_gain * best_.body.estimate.cycles) {
        best_ = std::move(again);
        return;
      }
      rest_ = before;
    }
  }

  void unroll_by(int factor) try {
    Geometry geometry = survey_.shortest;
    geometry.step = std::min(geometry.step * factor, longest_step);
    geometry.accumulators = factor;
    best_ = attempt(geometry);
  } catch (const Refusal&) {
    std::ignore = selector_->take_loop();
  }

  Candidate attempt(const Geometry& geometry) {
    Draft draft = lower_main(*program_, analysis_, geometry, rest_.step, *selector_);
    sink_invariants(draft.loop);
    OrderedBody body = order_body(draft.loop, draft.loop.body);
    balance_ports(*selector_, draft.loop, body);
    if (geometry.lead_size == survey_.shortest.lead_size && !geometry.is_dense)
      row_.add(geometry.step, body.estimate);
    return {geometry, std::move(draft), std::move(body)};
  }

  /// Gives the estimate, unless the geometry is impossible or spills where the best so far does not.
  std::optional<Estimate> consider(const Geometry& geometry, bool may_spill = false,
                                   double gain = least_gain) try {
    Candidate other = attempt(geometry);
    const Estimate estimate = other.body.estimate;
    const Estimate& known = best_.body.estimate;
    const bool adds_spills = estimate.spills > 0 && known.spills == 0 && !may_spill;
    const bool ends_spills = estimate.spills == 0 && known.spills > 0 && !may_spill;
    gain = adds_spills   ? least_gain_with_spills
           : ends_spills ? 1 / least_gain_with_spills
                         : gain_needed(other, best_, gain);
    if (gain * row_.cycles(geometry.step, estimate.cycles) < row_.cycles(best_.geometry.step, known.cycles))
      best_ = std::move(other);
    return adds_spills ? std::nullopt : std::optional(estimate);
  } catch (const Refusal&) {
    std::ignore = selector_->take_loop();
    return std::nullopt;
  }

  void try_between() {
    if (best_.geometry.neighbours == Neighbours::loaded && reach_of(best_) > 1 &&
        is_bound_by_neighbours(best_))
      consider(with(Neighbours::between, best_.geometry));
  }

  /// Only a step of several registers has neighbours to slide, and a longer one has more.
  void try_sliding() {
    Geometry geometry = with(Neighbours::slid, best_.geometry);
    geometry.step = std::max(geometry.step, 2 * width_ / geometry.share());
    if (const std::optional<Estimate> estimate = consider(geometry)) unroll(geometry, *estimate);
  }

  /// Values that keep the lead array's spans cost permutes for the other arrays, and for conversions that
  /// cross spans. Three channels are padded to four.
  [[nodiscard]] bool may_gain_by_order_of_memory() const {
    const Loop& loop = best_.draft.loop;
    const auto moves_across_spans = [&](Reg reg) {
      const Inst& inst = loop[reg];
      return inst.kind == Inst::Kind::native
                 ? inst.instruction->work >= Work::move_spans && inst.instruction->work <= Work::permute_bytes
                 : inst.kind == Inst::Kind::load && inst.broadcast;
    };
    const Sequence& body = best_.body.sequence;
    const std::ptrdiff_t moves = std::ranges::count_if(body, moves_across_spans);
    return survey_.has_swizzles ? 12 * moves >= std::ssize(body) && !survey_.has_windows
                                : survey_.has_triples || survey_.extends_loads || moves > 0;
  }

  [[nodiscard]] bool has_many_shuffles() const {
    const Loop& loop = best_.draft.loop;
    const auto shuffles = [&](Reg reg) {
      const Instruction* instruction = loop[reg].instruction;
      return instruction != nullptr && instruction->work >= Work::shuffle &&
             instruction->work <= Work::permute_bytes;
    };
    return 4 * std::ranges::count_if(best_.body.sequence, shuffles) >= std::ssize(best_.body.sequence);
  }

  /// At the best step so far; if that spills, at the one where the narrowest values fill half a register,
  /// or the longest below it that does not.
  void try_dense() {
    Geometry dense = densely(survey_.shortest);
    dense.accumulators = best_.geometry.accumulators;
    while (2 * dense.step * survey_.narrowest_lane < width_ &&
           2 * dense.step * survey_.widest <= most_registers * width_)
      dense.step *= 2;
    Geometry as_long = dense;
    // Triples in half a register's worth of elements would fill only three quarters of two.
    const bool doubles = survey_.has_triples && 2 * dense.step * survey_.narrowest_lane == width_ &&
                         2 * dense.step * survey_.widest <= most_registers * width_;
    as_long.step = std::max(doubles ? 2 * dense.step : dense.step, best_.geometry.step);
    const std::optional<Estimate> estimate = consider(as_long);
    if (estimate) unroll(as_long, *estimate);
    if (estimate && (!doubles || best_.geometry.is_dense)) return;
    dense.step = std::min(dense.step, as_long.step / 2);
    while (dense.step >= survey_.shortest.step && !consider(dense)) dense.step /= 2;
  }

  /// Records are taken apart, or put together, with the fewest shuffles when each span of a register has
  /// consecutive elements of one channel; or else, if few channels stand alone, when every value is dense.
  /// Such a step may be worth its spills.
  void try_records() {
    Geometry dense = best_.geometry;
    dense.is_dense = true;
    for (dense.step = survey_.shortest.step; dense.step * survey_.narrowest_lane <= width_ &&
                                             dense.step * survey_.widest <= most_registers * width_;
         dense.step *= 2) {
      if (dense.step * survey_.narrowest_element >= width_ / 2) consider(dense, true);
    }
    for (int lead_size = survey_.narrowest_lane; lead_size < survey_.shortest.span; lead_size *= 2) {
      Geometry geometry = survey_.shortest;
      geometry.accumulators = best_.geometry.accumulators;
      geometry = survey_.led_by(lead_size, geometry);
      if (geometry.step * survey_.widest <= 2 * most_registers * width_) consider(geometry, true);
    }
  }

  /// Doubles the step for as long as its lower bound, with all latency hidden, would beat the best loop so
  /// far.
  void unroll(Geometry geometry, Estimate last) {
    const Machine& machine = selector_->machine();
    const int most_accumulators =
        machine.registers[selector_->bank_for(Lane::u8)] / 2 / std::max(survey_.reductions, 1);
    while (geometry.step < longest_step && 2 * geometry.step * survey_.widest <= most_registers * width_ &&
           2 * last.instructions <= machine.processor->cached_instructions) {
      const double fill = std::min(survey_.work_at(2 * geometry.step) / survey_.work_at(geometry.step), 1.0);
      geometry.step *= 2;
      // A longer step may also share the loads of a filter, and what is computed from them; or the work on a
      // bit offset.
      const bool may_share = survey_.has_fields || (reach_of(best_) > 0 && last.loads > last.throughput / 2);
      const double bound = (may_share ? 1.5 : 2) * fill * last.throughput + machine.processor->overhead;
      if (least_promise * row_.cycles(geometry.step, bound) >=
          row_.cycles(best_.geometry.step, best_.body.estimate.cycles))
        return;
      // Enough accumulators that their chains take well under the time of the rest.
      const auto wanted = static_cast<int>(2 * geometry.accumulators * last.chain / last.throughput) + 1;
      geometry.accumulators = std::min(std::max(geometry.accumulators, power_at_least(wanted)),
                                       power_at_most(std::max(most_accumulators, 1)));
      const std::optional<Estimate> next = consider(geometry);
      // A loop that waits for its own results may gain from a later doubling, if not from this one.
      if (!next ||
          (least_gain * next->cycles > 2 * last.cycles && fill == 1 && next->stalls < next->throughput / 4))
        return;
      last = *next;
    }
  }

  const ir::Program* program_;
  Selector* selector_;
  Analysis analysis_;
  int width_;
  Survey survey_;
  Geometry rest_;  // Of the short body and the tail.
  Candidate best_;
  RowCost row_;  // Knows the candidates that differ from the shortest in their step alone.
};

}  // namespace

Vectorized vectorize(const ir::Program& program, Selector& selector) {
  return Search(program, selector).run();
}

}  // namespace loopsmith::vector
