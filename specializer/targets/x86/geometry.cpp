#include "specializer/targets/x86/geometry.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "specializer/targets/x86/arena.hpp"
#include "specializer/targets/x86/machine.hpp"

namespace loopsmith::x86 {
namespace {

using ir::Node;

/// SSE has 128-bit floats but only MMX integers, so a kernel with both runs at the width of the integers.
bool is_all_single_floats(const ir::Program& program) {
  const auto fits = [&](const Node& node) {
    if (node.op == Op::gather) return node.type == Lane::f32 && program[node.operands[0]].op == Op::constant;
    if (node.op == Op::load && program.signature.arguments[node.argument].x_shift > 0) return false;
    return node.type == Lane::f32 || node.type == Lane::boolean ||
           (node.op == Op::constant && node.type.channels == 1);
  };
  return std::ranges::all_of(program.nodes, fits) &&
         std::ranges::all_of(program.effects, [&](const ir::Effect& effect) {
           return !program.is_reduction(effect) && program[effect.value].type == Lane::f32;
         });
}

int register_width(const ir::Program& program) {
  switch (program.target.isa) {
    case Isa::avx512: return 64;
    case Isa::avx2: return 32;
    case Isa::sse: return is_all_single_floats(program) ? 16 : 8;
    case Isa::mmx:
    case Isa::amd3dnow: return 8;
    default: return 16;
  }
}

/// The bytes that one element of `node` is computed in, or 0 if it only renames bytes.
int working_size(const Node& node) {
  if (!node.varying || node.op == Op::swizzle || node.op == Op::combine || node.op == Op::bit_cast) return 0;
  return power_at_least(node.type.lane == Lane::boolean ? node.mask_size() * node.type.channels
                                                        : node.type.size());
}

/// Counts by log2 of the bytes in an element.
using BySize = std::array<int, 6>;

/// An estimate of the loop, from the program alone.
class Estimate {
 public:
  explicit Estimate(const ir::Program& program) : program_(&program), width_(register_width(program)) {
    for (const Node& node : program.nodes) {
      if (!is_widened_for_sum(node)) add_node(node);
    }
    const int widest_input = anchor_;
    for (const ir::Effect& effect : program.effects) add_effect(effect);
    // With many narrow inputs, as in a stencil, it is the wide output that is cheaper to permute.
    if (inputs_ > 3 && 2 * inputs_ * widest_input > 3 * anchor_ && widest_input < anchor_ && width_ > 16 &&
        anchor_ <= 4 * widest_input)
      anchor_ = widest_input;
    crossings_ = static_cast<int>(std::ranges::count_if(program.nodes, [&](const Node& node) {
      return node.varying && node.op == Op::swizzle && size_of(node.type.lane) < anchor_ &&
             (node.type.channels == 1) != (program[node.operands[0]].type.channels == 1);
    }));
  }

  Geometries choose() {
    const int shortest = std::max(shortest_, width_ / std::min(anchor_, 16));
    int step = std::max(shortest, preferred_);
    const auto may_double = [&](int registers) {
      return step < longest_step && 2 * step * widest_ <= registers * width_;
    };
    while (may_double(width_ == 8 ? 4 : 8) && cost(2 * step) < 0.92 * cost(step)) step *= 2;

    // The processor overlaps passes by itself only as far as its queues reach.
    constexpr int hidden_latency = 25;
    constexpr int most_work = 1800;  // What is decoded of it has to fit the processor's cache.
    if (width_ >= 16 && registers_of(work_, step) > 16 && registers_of(work_, 2 * step) <= most_work) {
      const int chain = longest_chain();
      const bool is_very_long = chain > 80;
      const auto chains = [&] { return registers_of(anchor_, step); };
      const auto is_starved = [&] {
        return chain > std::max(hidden_latency, 10 * chains()) && 4 * chain > registers_of(work_, step);
      };
      // The longer the chains, the more of them are worth keeping on the stack.
      const auto has_room = [&] {
        const int most = is_very_long || chain > 12 * chains() ? 160 : width_ == 64 ? 26 : 12;
        return live_registers(2 * step) <= most && registers_of(work_, 2 * step) <= most_work;
      };
      while (may_double(is_very_long ? 16 : 8) && is_starved() && has_room()) step *= 2;
    }
    const bool by_parity = has_long_products_ && anchor_ == 4 && width_ >= 16;
    return {{width_, step, anchor_, by_parity},
            halves_rest() ? Geometry{width_, width_ / 2, 2} : Geometry{width_, shortest, anchor_, by_parity}};
  }

 private:
  /// Rows of bytes are often a multiple of 16 long. Without masks, half a register is much quicker than the
  /// tail.
  [[nodiscard]] bool halves_rest() const {
    return program_->signature.shape == Shape::plane && width_ == 32 && anchor_ == 1 && shortest_ <= 16;
  }

  /// Small numbers are added up without extending each.
  [[nodiscard]] bool is_widened_for_sum(const Node& node) const {
    return node.op == Op::cast && is_integer(node.type.lane) && node.magnitude_bits <= 16 &&
           size_of((*program_)[node.operands[0]].type.lane) <= size_of(node.type.lane) &&
           std::ranges::any_of(program_->effects, [&](const ir::Effect& effect) {
             return &(*program_)[effect.value] == &node && program_->is_sum(effect);
           });
  }

  void add_stream(Type type, int shift) {
    anchor_ = std::max(anchor_, power_at_least(type.size()));
    // The smallest load or store of a vector register is 4 bytes.
    shortest_ = std::max(shortest_, 4 << shift >> std::min(log2_of(type.size()), 2));
    // Three channels are loaded in whole registers that overlap.
    if (type.channels == 3)
      preferred_ = std::max(preferred_, power_at_least(width_ / type.size() + 1) << shift);
  }

  void add_work(int size, int instructions) {
    work_[log2_of(size)] += instructions;
    widest_ = std::max(widest_, size);
  }

  void add_node(const Node& node) {
    inputs_ += node.op == Op::load ? 1 : 0;
    has_long_products_ |= node.op == Op::mul && is_integer(node.type.lane) && size_of(node.type.lane) == 8;
    if (node.op == Op::load) add_stream(node.type, program_->signature.arguments[node.argument].x_shift);
    if (node.varying && node.type.lane != Lane::boolean)
      narrowest_ = std::min(narrowest_, size_of(node.type.lane));
    if (const int size = working_size(node); size > 0)
      add_work(size, node.op == Op::gather || node.op == Op::lookup ? 2 : 1);
  }

  void add_effect(const ir::Effect& effect) {
    const Node& value = (*program_)[effect.value];
    const bool widens = is_widened_for_sum(value);
    const Type type = widens ? (*program_)[value.operands[0]].type : value.type;
    add_work(power_at_least(type.size()), 1);
    if (!program_->is_reduction(effect)) return add_stream(type, 0);
    // Every lane is added up, so none may be idle. More accumulators hide the latency of each.
    shortest_ = std::max(shortest_, width_ / std::min(narrowest_, type.size()));
    overhead_ = std::max(overhead_, widens ? 8 : is_float(type.lane) ? 5 : 4);
  }

  [[nodiscard]] int registers_of(int size, int step) const { return std::max(1, step * size / width_); }

  [[nodiscard]] int registers_of(const BySize& counts, int step) const {
    int total = 0;
    for (std::size_t rank = 0; rank < counts.size(); ++rank)
      total += counts[rank] * registers_of(1 << rank, step);
    return total;
  }

  /// Instructions for each element. One channel of an element can be worked on in place only at the shortest
  /// step.
  [[nodiscard]] double cost(int step) const {
    const double crossing = step * anchor_ > width_ ? 0.5 * crossings_ * registers_of(anchor_, step) : 0;
    return (overhead_ + registers_of(work_, step) + crossing) / step;
  }

  /// In cycles.
  [[nodiscard]] int longest_chain() const {
    Scratch<int> done(program_->nodes.size());
    for (std::size_t ref = 0; ref < done.size(); ++ref) {
      const Node& node = program_->nodes[ref];
      for (const ir::Ref operand : node.inputs()) done[ref] = std::max(done[ref], done[operand]);
      if (working_size(node) > 0) done[ref] += latency_of(node.op, node.type.lane);
    }
    return std::ranges::max(done);
  }

  /// The most registers that values take at once.
  [[nodiscard]] int live_registers(int step) const {
    Scratch<std::uint8_t> needed(program_->nodes.size());
    int live = 0;
    const auto registers = [&](ir::Ref ref) {
      const Node& node = (*program_)[ref];
      const bool is_held =
          node.varying && node.op != Op::load && (node.type.lane != Lane::boolean || width_ < 64);
      return is_held ? registers_of(std::max(working_size(node), node.type.size()), step) : 0;
    };
    const auto need = [&](ir::Ref ref) { live += std::exchange(needed[ref], 1) == 0 ? registers(ref) : 0; };
    for (const ir::Effect& effect : program_->effects) need(effect.value);
    int most = live;
    for (auto ref = static_cast<ir::Ref>(needed.size()); ref-- > 0;) {
      live -= registers(ref);
      std::ranges::for_each((*program_)[ref].inputs(), need);
      most = std::max(most, live);
    }
    return most;
  }

  const ir::Program* program_;
  int width_;
  int anchor_ = 1;
  int shortest_ = 1;
  int preferred_ = 1;
  int narrowest_ = 8;
  int widest_ = 1;
  int overhead_ = 3;
  int crossings_ = 0;
  int inputs_ = 0;
  bool has_long_products_ = false;
  BySize work_ = {};  // Instructions for each register.
};

}  // namespace

Geometries choose_geometry(const ir::Program& program) { return Estimate(program).choose(); }

}  // namespace loopsmith::x86
