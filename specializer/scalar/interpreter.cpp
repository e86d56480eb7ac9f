#include "specializer/scalar/interpreter.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <span>
#include <string>

#include <loopsmith/error.hpp>
#include <loopsmith/expr.hpp>

#if __has_include(<alloca.h>)
#include <alloca.h>
#else
#include <malloc.h>
#endif

namespace loopsmith::scalar {
namespace {

using ir::Node;
using ir::Ref;

constexpr std::size_t largest_block = 512;
constexpr std::size_t block_unit = 32;                         // Whole turns of most vectorized loops.
constexpr std::size_t usual_scratch = std::size_t{16} << 10U;  // Stays in L1 beside the caller's data.
// With invariants, of which most operations read only the first lane.
constexpr std::size_t usual_scratch_in_all = 2 * usual_scratch;
constexpr std::size_t own_frames = 8 << 10U;  // Of run() and all that it calls, with room to spare.
constexpr std::size_t largest_scratch = std::size_t{1} << 20U;
constexpr std::size_t alignment = 64;
/// Blocks that an f32 sum adds up before they go into its f64 total. Each addition may be off by 2^-24.
constexpr std::size_t flush_interval = 128;

/// Hands out buffers in sizes that are powers of two, each aligned to its size, and reuses them.
class Buffers {
 public:
  std::uint32_t take(Type type) {
    std::vector<std::uint32_t>& spare = spare_[rank_of(type)];
    if (!spare.empty()) {
      const std::uint32_t offset = spare.back();
      spare.pop_back();
      return offset;
    }
    return take_new(type);
  }

  std::uint32_t take_new(Type type) {
    const std::uint32_t size = 1U << rank_of(type);
    const std::uint32_t offset = (end_ + size - 1) / size * size;
    end_ = offset + size;
    return offset;
  }

  void give_back(Type type, std::uint32_t offset) { spare_[rank_of(type)].push_back(offset); }
  [[nodiscard]] std::size_t size() const { return end_; }

 private:
  static std::size_t rank_of(Type type) { return std::bit_width(static_cast<unsigned>(type.size() - 1)); }

  std::array<std::vector<std::uint32_t>, 6> spare_;
  std::uint32_t end_ = 0;
};

bool is_renaming(const Node& node, const ir::Program& program) {
  if (node.op != Op::cast) return node.op == Op::bit_cast;
  const Lane from = program[node.operands[0]].type.lane;
  return is_integer(from) && is_integer(node.type.lane) && size_of(from) == size_of(node.type.lane);
}

/// Calls `action` with a zero of the unsigned type that has `size` bytes.
template <class Action>
void with_word(int size, Action action) {
  switch (size) {
    case 1: return action(std::uint8_t{});
    case 2: return action(std::uint16_t{});
    case 4: return action(std::uint32_t{});
    default: return action(std::uint64_t{});
  }
}

void fill(std::byte* lanes, Lane lane, std::uint64_t bits, std::size_t count) {
  with_word(size_of(lane), [&]<class Word>(Word) {
    std::fill_n(reinterpret_cast<Word*>(lanes), count, static_cast<Word>(bits));
  });
}

}  // namespace

/// The state of one call.
class Interpreter::Call {
 public:
  Call(const Interpreter& interpreter, const Slot* parameters, std::byte* scratch)
      : plan_(&interpreter), program_(interpreter.program_), parameters_(parameters), scratch_(scratch) {
    bases_[0] = scratch;
    for (const Output& output : plan_->outputs_) totals_[output.effect->argument] = 0;
  }

  void run() {
    const bool plane = program_->signature.shape == Shape::plane;
    const auto width = parameters_[plan_->count_parameter_].as<std::size_t>();
    const std::size_t height = width == 0 ? 0
                               : plane    ? parameters_[plan_->count_parameter_ + 1].as<std::size_t>()
                                          : 1;
    const std::size_t widest = std::clamp<std::size_t>(width, 1, plan_->block_);
    for (const Output& output : plan_->outputs_) {
      if (output.fold == nullptr) continue;
      fill(buffer(output.accumulator), output.type.lane, ir::identity_of(output.effect->op, output.type.lane),
           widest);
    }
    std::size_t blocks = 0;
    for (row_ = 0; row_ < height; ++row_) {
      if (row_ == 0 || plan_->uses_row_) {
        execute(plan_->invariant_steps_, widest);
      }
      for (column_ = 0; column_ < width; column_ += widest) {
        const std::size_t count = std::min(widest, width - column_);
        execute(plan_->varying_steps_, count);
        for (const Output& output : plan_->outputs_) deliver(output, count);
        if (++blocks % flush_interval == 0) flush_float_sums(widest);
      }
    }
    for (const Output& output : plan_->outputs_) {
      if (output.fold != nullptr) conclude(output, widest);
    }
  }

 private:
  [[nodiscard]] std::byte* buffer(std::uint32_t offset) const { return scratch_ + offset; }

  [[nodiscard]] const std::byte* operand(Place place) const { return bases_[place.base] + place.offset; }

  [[nodiscard]] std::byte* row_start(std::size_t parameter, std::ptrdiff_t row) const {
    auto* first = parameters_[parameter].as<std::byte*>();
    return row == 0 ? first : first + row * parameters_[parameter + 1].as<std::ptrdiff_t>();
  }

  void execute(std::span<const Step> steps, std::size_t count) {
    for (const Step& step : steps) {
      if (step.evaluate == nullptr) [[unlikely]] {
        read(step, count);
        continue;
      }
      std::array<const void*, ir::max_operands> operands;
      operands[0] = operand(step.operands[0]);
      operands[1] = operand(step.operands[1]);
      if (step.has_more_operands) {
        operands[2] = operand(step.operands[2]);
        operands[3] = operand(step.operands[3]);
      }
      step.evaluate(*step.node, buffer(step.result), operands.data(), count);
    }
  }

  /// A step that needs more than its operands.
  [[gnu::noinline]] void read(const Step& step, std::size_t count) {
    const Node& node = *step.node;
    std::byte* result = buffer(step.result);
    const Lane lane = node.type.lane;
    switch (node.op) {
      case Op::load: return load(step, count);
      case Op::gather:
      case Op::lookup: return gather(step, count);
      case Op::constant: return fill(result, lane, node.payload, count * node.type.channels);
      case Op::uniform: return fill(result, lane, parameters_[step.parameter].as<std::uint64_t>(), count);
      case Op::row: return fill(result, lane, row_, count);
      case Op::table_limit: {
        const auto entries = std::uint64_t{parameters_[step.parameter + 1].as<std::size_t>()};
        return fill(result, lane, std::min(entries - std::min(entries, node.payload), ir::all_ones(lane)),
                    count);
      }
      case Op::column:
        return with_word(size_of(lane), [&]<class Word>(Word) {
          for (std::size_t i = 0; i < count; ++i)
            reinterpret_cast<Word*>(result)[i] = static_cast<Word>(column_ + i);
        });
      default:  // Op::constants
        for (std::size_t i = 0; i < count; ++i) {
          std::memcpy(result + i * node.type.size(), &program_->data[node.data_offset()], node.type.size());
        }
    }
  }

  void load(const Step& step, std::size_t count) {
    const Node& node = *step.node;
    const Argument& argument = program_->signature.arguments[node.argument];
    const std::ptrdiff_t size = node.type.size();
    const std::byte* line =
        row_start(step.parameter, static_cast<std::ptrdiff_t>(row_ >> argument.y_shift) + node.dy()) +
        node.dx() * size;
    std::byte* result = buffer(step.result);
    const auto repeat = [&](auto bytes) {
      for (std::size_t i = 0; i < count; ++i) {
        std::memcpy(result + i * bytes, line + ((column_ + i) >> argument.rate.shift()) * bytes, bytes);
      }
    };
    if (step.window != 0) {
      const std::byte* elements = line + column_ * size;
      const bool in_place =
          argument.rate.shift() == 0 && reinterpret_cast<std::uintptr_t>(elements) % (size & -size) == 0;
      bases_[step.window] = in_place ? elements : result;
      if (in_place) return;
    }
    if (argument.rate.shift() == 0) {
      std::memcpy(result, line + column_ * size, count * size);
    } else if (size <= 8 && std::has_single_bit(static_cast<std::size_t>(size))) {
      with_word(static_cast<int>(size),
                [&](auto word) { repeat(std::integral_constant<std::size_t, sizeof word>{}); });
    } else {
      repeat(static_cast<std::size_t>(size));
    }
  }

  void gather(const Step& step, std::size_t count) const {
    const Node& node = *step.node;
    const std::size_t lanes = count * node.type.channels;
    std::byte* result = buffer(step.result);
    const std::byte* table = nullptr;
    std::size_t pitch = size_of(node.type.lane);
    if (node.op == Op::lookup) {
      table = &program_->data[node.data_offset()];
    } else {
      const Argument& argument = program_->signature.arguments[node.argument];
      if (argument.entries == 0 &&
          parameters_[step.parameter + 1].as<std::size_t>() < argument.longest_read) {
        return fill(result, node.type.lane, 0, lanes);
      }
      table = parameters_[step.parameter].as<const std::byte*>() + node.payload;
      pitch = argument.type.size();
    }
    with_word(size_of((*program_)[node.operands[0]].type.lane), [&]<class Index>(Index) {
      const auto* indices = reinterpret_cast<const Index*>(operand(step.operands[0]));
      with_word(size_of(node.type.lane), [&](auto word) {
        for (std::size_t i = 0; i < lanes; ++i) {
          std::memcpy(result + i * sizeof word, table + indices[i] * pitch, sizeof word);
        }
      });
    });
  }

  /// accumulators[i] = op(values[i], accumulators[i]), in that order so that min and max pass over NaN.
  static void fold(const Output& output, std::byte* accumulators, const std::byte* values,
                   std::size_t count) {
    alignas(alignment) std::array<std::byte, 8 * largest_block> folded;
    const std::array<const void*, 2> operands{values, accumulators};
    output.fold({.type = output.type}, folded.data(), operands.data(), count);
    std::memcpy(accumulators, folded.data(), count * output.type.size());
  }

  void deliver(const Output& output, std::size_t count) const {
    if (output.fold != nullptr) return fold(output, buffer(output.accumulator), buffer(output.value), count);
    const std::size_t size = output.type.size();
    std::memcpy(row_start(output.parameter, static_cast<std::ptrdiff_t>(row_)) + column_ * size,
                buffer(output.value), count * size);
  }

  void flush_float_sums(std::size_t count) {
    for (const Output& output : plan_->outputs_) {
      if (!output.is_float_sum) continue;
      const std::span partial(reinterpret_cast<float*>(buffer(output.accumulator)), count);
      double& total = totals_[output.effect->argument];
      total = std::accumulate(partial.begin(), partial.end(), total);
      std::ranges::fill(partial, 0.0F);
    }
  }

  void conclude(const Output& output, std::size_t count) const {
    std::byte* partial = buffer(output.accumulator);
    const std::size_t size = output.type.size();
    for (; count > 1; count -= count / 2)
      fold(output, partial, partial + (count - count / 2) * size, count / 2);
    if (output.is_float_sum) {
      auto& sum = *reinterpret_cast<float*>(partial);
      sum = static_cast<float>(sum + totals_[output.effect->argument]);
    }
    // Which of two zeros a minimum keeps depends on the order; the result is always the positive one.
    if (is_float(output.type.lane)) {
      std::uint64_t bits = 0;
      std::memcpy(&bits, partial, size);
      if (bits == ir::top_bit(output.type.lane)) std::memset(partial, 0, size);
    }
    std::memcpy(parameters_[output.parameter].as<void*>(), partial, size);
  }

  const Interpreter* plan_;
  const ir::Program* program_;
  const Slot* parameters_;
  std::byte* scratch_;
  std::array<const std::byte*, 1 + most_windows> bases_;
  std::array<double, limits::arguments> totals_;  // Of f32 sums, by argument.
  std::size_t row_ = 0;
  std::size_t column_ = 0;
};

Interpreter::Interpreter(const ir::Program& program)
    : program_(&program), count_parameter_(program.first_parameter(program.signature.arguments.size())) {
  // A node that only renames another's bytes shares its buffer.
  std::vector<Ref> owner(program.nodes.size());
  for (Ref ref = 0; ref < program.nodes.size(); ++ref) {
    owner[ref] = is_renaming(program[ref], program) ? owner[program[ref].operands[0]] : ref;
  }

  // Invariants run first. One that a varying node or an effect reads has to outlive every block.
  constexpr Ref kept = ~Ref{0};
  std::vector<Ref> last_user(program.nodes.size());
  for (Ref ref = 0; ref < program.nodes.size(); ++ref) {
    if (owner[ref] != ref) continue;
    for (const Ref input : program[ref].inputs()) {
      last_user[owner[input]] =
          std::max(last_user[owner[input]], program[input].varying == program[ref].varying ? ref : kept);
    }
  }
  for (const ir::Effect& effect : program.effects) last_user[owner[effect.value]] = kept;

  Buffers buffers;
  std::vector<std::uint32_t> offsets(program.nodes.size());
  std::vector<Place> places(program.nodes.size());
  std::uint8_t windows = 0;
  std::size_t invariant_bytes = 0;
  for (const bool varying : {false, true}) {
    if (varying) invariant_bytes = buffers.size();
    for (Ref ref = 0; ref < program.nodes.size(); ++ref) {
      const Node& node = program[ref];
      if (node.varying != varying || owner[ref] != ref) continue;
      places[ref].offset = offsets[ref] = buffers.take(node.type);
      Step step{.node = &node,
                .evaluate = ir::evaluator_of(node, program),
                .result = offsets[ref],
                .parameter = static_cast<std::uint32_t>(program.first_parameter(node.argument)),
                .has_more_operands = node.arity() > 2};
      // One that is stored as it is has to be copied, since another store may overwrite it first.
      if (node.op == Op::load && last_user[ref] != kept && windows < most_windows) {
        step.window = ++windows;
        places[ref] = {.base = step.window};
      }
      for (int i = 0; i < node.arity(); ++i) {
        const Ref input = owner[node.operands[i]];
        step.operands[i] = places[input];
        if (last_user[input] != ref) continue;
        last_user[input] = kept;
        buffers.give_back(program[input].type, offsets[input]);
      }
      uses_row_ |= node.op == Op::row;
      (varying ? varying_steps_ : invariant_steps_).push_back(step);
    }
  }
  for (const ir::Effect& effect : program.effects) {
    const Type type = program[effect.value].type;
    const bool reduces = program.is_reduction(effect);
    outputs_.push_back({.effect = &effect,
                        .type = type,
                        .fold = reduces ? ir::evaluator_of(effect.op, type.lane) : nullptr,
                        .is_float_sum = program.is_sum(effect) && type.lane == Lane::f32,
                        .value = offsets[owner[effect.value]],
                        .accumulator = reduces ? buffers.take_new(type) : 0,
                        .parameter = static_cast<std::uint32_t>(program.first_parameter(effect.argument))});
  }

  bytes_per_element_ = std::max<std::size_t>(buffers.size(), 1);
  if (bytes_per_element_ > largest_scratch) {
    throw Error("kernel '" + program.name + "': its values that are needed at the same time take more than " +
                std::to_string(largest_scratch) + " bytes for one element");
  }
  const std::size_t varying_bytes = std::max<std::size_t>(buffers.size() - invariant_bytes, 1);
  const std::size_t fitting = std::clamp<std::size_t>(
      std::min(usual_scratch / varying_bytes, usual_scratch_in_all / bytes_per_element_), 1, largest_block);
  block_ = fitting < block_unit ? std::bit_floor(fitting) : fitting / block_unit * block_unit;
  scale_offsets();
}

// Buffers were laid out for one element, before the size of a block was known.
void Interpreter::scale_offsets() {
  const auto scale = [this](auto&... offsets) { ((offsets *= static_cast<std::uint32_t>(block_)), ...); };
  for (std::vector<Step>* steps : {&invariant_steps_, &varying_steps_}) {
    for (Step& step : *steps) {
      scale(step.result);
      for (Place& place : step.operands) scale(place.offset);
    }
  }
  for (Output& output : outputs_) scale(output.value, output.accumulator);
}

void Interpreter::run(const Slot* parameters) const noexcept {
  const std::size_t size = bytes_per_element_ * block_ + alignment;
  const bool fits_stack = bytes_per_element_ <= usual_scratch_in_all;
  std::vector<std::byte> heap(fits_stack ? 0 : size);
  auto* space = fits_stack ? static_cast<std::byte*>(alloca(size)) : heap.data();
  Call(*this, parameters, space + -reinterpret_cast<std::uintptr_t>(space) % alignment).run();
}

std::size_t Interpreter::stack_bytes() const {
  return own_frames + (bytes_per_element_ <= usual_scratch_in_all ? bytes_per_element_ * block_ : 0);
}

std::size_t Interpreter::bytes() const {
  return (invariant_steps_.capacity() + varying_steps_.capacity()) * sizeof(Step) +
         outputs_.capacity() * sizeof(Output);
}

}  // namespace loopsmith::scalar
