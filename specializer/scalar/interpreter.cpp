#include "specializer/scalar/interpreter.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <new>
#include <span>
#include <vector>

#include "specializer/scalar/arrays.hpp"
#include "specializer/scalar/reductions.hpp"
#include "specializer/scalar/words.hpp"

#if __has_include(<alloca.h>)
#include <alloca.h>
#else
#include <malloc.h>
#endif

namespace loopsmith::scalar {
namespace {

using ir::Effect;
using ir::Node;
using Kind = Step::Kind;

constexpr std::size_t own_frames = 8 << 10U;  // Of run() and all that it calls, with room to spare.

void fill(std::byte* lanes, Lane lane, std::uint64_t bits, std::size_t count) {
  with_word(size_of(lane), [&]<class Word>(Word) {
    std::fill_n(reinterpret_cast<Word*>(lanes), count, static_cast<Word>(bits));
  });
}

/// Repeats the first of `count` elements.
void broadcast(std::byte* elements, std::size_t size, std::size_t count) {
  with_size(size, [&](auto bytes) {
    if constexpr (std::is_integral_v<decltype(bytes)>) {
      for (std::size_t done = 1; done < count; done *= 2)
        std::memcpy(elements + done * bytes, elements, std::min(done, count - done) * bytes);
    } else {
      std::uint64_t bits = 0;
      std::memcpy(&bits, elements, bytes);
      fill(elements, integer_lane(bytes, false), bits, count);
    }
  });
}

void copy_element(std::byte* to, const std::byte* from, std::size_t size) {
  with_size(size, [&](auto bytes) { std::memcpy(to, from, bytes); });
}

#if defined(__GNUC__) && defined(__i386__)
/// A host may have cut x87 arithmetic down to 24 bits, as Direct3D 9 does. That is no rounding mode for f64,
/// and would let an index leave the interval that the compiler proved for it.
class FullPrecision {
 public:
  FullPrecision() {
    asm volatile("fnstcw %0" : "=m"(saved_));
    load(saved_ | precision);
  }
  FullPrecision(const FullPrecision&) = delete;
  FullPrecision& operator=(const FullPrecision&) = delete;
  ~FullPrecision() { load(saved_); }

 private:
  static constexpr std::uint16_t precision = 0x300;

  void load(std::uint16_t control) const {
    if ((saved_ & precision) != precision) asm volatile("fldcw %0" : : "m"(control) : "memory");
  }

  std::uint16_t saved_ = 0;
};
#else
struct FullPrecision {};
#endif

/// The state of one call.
class Call {
 public:
  Call(const Plan& plan, const Slot* parameters, std::byte* scratch)
      : plan_(&plan), at_{.program = plan.program, .parameters = parameters}, scratch_(scratch) {
    bases_[0] = scratch;
    const bool plane = plan.program->signature.shape == Shape::plane;
    at_.width = parameters[plan.count_parameter].as<std::size_t>();
    at_.height = at_.width == 0 ? 0 : plane ? parameters[plan.count_parameter + 1].as<std::size_t>() : 1;
    widest_ = std::clamp<std::size_t>(at_.width, 1, plan.block);
  }

  void run() {
    const std::span<const Step> invariant = std::span(plan_->steps).first(plan_->invariant_steps);
    const std::span<const Step> varying = std::span(plan_->steps).subspan(plan_->invariant_steps);
    for (const Output& output : plan_->outputs) start(output);
    for (const Memory& memory : plan_->memories) {
      if (memory.is_argument) std::memcpy(buffer(memory.cell), pointer(memory.parameter), memory.size);
    }
    std::size_t blocks = 0;
    for (at_.row = 0; at_.row < at_.height; ++at_.row) {
      if (at_.row == 0 || plan_->uses_row) execute(invariant, widest_);
      for (const Memory& memory : plan_->memories) {
        if (!memory.is_argument) std::memcpy(buffer(memory.cell), buffer(memory.initial), memory.size);
      }
      for (at_.column = 0; at_.column < at_.width; at_.column += widest_) {
        const std::size_t count = std::min(widest_, at_.width - at_.column);
        execute(varying, count);
        const bool flushes = ++blocks % flush_interval == 0;
        for (const Output& output : plan_->outputs) deliver(output, count, flushes);
      }
    }
    for (const Output& output : plan_->outputs) finish(output);
    for (const Memory& memory : plan_->memories) {
      if (memory.is_argument) std::memcpy(pointer(memory.parameter), buffer(memory.cell), memory.size);
    }
  }

 private:
  [[nodiscard]] std::byte* buffer(std::uint32_t offset) const { return scratch_ + offset; }
  [[nodiscard]] const std::byte* operand(Place place) const { return bases_[place.base] + place.offset; }
  [[nodiscard]] std::byte* pointer(std::size_t parameter) const {
    return at_.parameters[parameter].as<std::byte*>();
  }
  [[nodiscard]] Tally& tally(const Output& output) const {
    return *std::launder(reinterpret_cast<Tally*>(buffer(output.cell)));
  }

  /// A u32 operand that does not vary.
  [[nodiscard]] std::uint32_t number(Place place) const {
    return *reinterpret_cast<const std::uint32_t*>(operand(place));
  }

  // Steps

  void execute(std::span<const Step> steps, std::size_t elements) {
    const Step* const end = steps.data() + steps.size();
    for (const Step* step = steps.data(); step != end; ++step) {
      const std::size_t count = step->first_only ? 1 : elements;
      if (step->evaluate == nullptr) [[unlikely]] {
        if (step->is_plain) {
          load_plain(*step, count);
        } else if (step->kind == Kind::compute) {
          read(*step, count);
        } else {
          arrange(*step, count);
          step += step->body;
        }
        continue;
      }
      std::array<const void*, ir::max_operands> operands;
      operands[0] = operand(step->operands[0]);
      operands[1] = operand(step->operands[1]);
      if (step->has_more_operands) {
        operands[2] = operand(step->operands[2]);
        operands[3] = operand(step->operands[3]);
      }
      step->evaluate(*step->node, buffer(step->result), operands.data(), count);
    }
  }

  /// A step that moves values, or controls other steps.
  [[gnu::noinline]] void arrange(const Step& step, std::size_t count) {
    const std::span<const Step> body(&step + 1, step.body);
    const std::size_t size = step.size;
    const std::byte* source = operand(step.operands[0]);
    std::byte* result = buffer(step.result);
    switch (step.kind) {
      case Kind::copy: std::memcpy(result, source, count * size); return;
      case Kind::broadcast: return broadcast(result, size, count);
      case Kind::delay:
        copy_element(result, buffer(step.cell), size);
        std::memcpy(result + size, source, (count - 1) * size);
        return copy_element(buffer(step.cell), source + (count - 1) * size, size);
      case Kind::repeat:
        for (std::uint32_t pass = 0, passes = number(step.operands[0]); pass < passes; ++pass) {
          std::memcpy(result, &pass, sizeof pass);
          execute(body, count);
        }
        return;
      case Kind::guard:
        if (std::memchr(source, 1, count * size) != nullptr) execute(body, count);
        return;
      case Kind::serial:
        for (element_ = 0; element_ < count; ++element_, ++at_.column) execute(body, 1);
        at_.column -= count;
        return;
      case Kind::extract: return copy_element(result, source + element_ * size, size);
      case Kind::insert: return copy_element(result + element_ * size, source, size);
      case Kind::recall: return copy_element(result, buffer(step.cell), size);
      case Kind::remember: return copy_element(buffer(step.cell), source, size);
      case Kind::compute: return;
    }
  }

  /// A node that needs more than its operands.
  [[gnu::noinline]] void read(const Step& step, std::size_t count) {
    const Node& node = *step.node;
    std::byte* result = buffer(step.result);
    const Lane lane = node.type.lane;
    switch (node.op) {
      case Op::load: return load(step, 0, 0, count);
      case Op::load_at: return load(step, number(step.operands[0]), number(step.operands[1]), count);
      case Op::gather:
      case Op::lookup: return gather(step, count);
      case Op::constant: return fill(result, lane, node.payload, count * node.type.channels);
      case Op::uniform: return fill(result, lane, at_.parameters[step.parameter].as<std::uint64_t>(), count);
      case Op::row: return fill(result, lane, at_.row, count);
      case Op::width: return fill(result, lane, at_.width, count);
      case Op::table_limit: {
        const auto entries = std::uint64_t{at_.parameters[step.parameter + 1].as<std::size_t>()};
        return fill(result, lane, std::min(entries - std::min(entries, node.payload), ir::all_ones(lane)),
                    count);
      }
      case Op::column:
        return with_word(size_of(lane), [&, first = at_.column]<class Word>(Word) {
          for (std::size_t i = 0; i < count; ++i)
            reinterpret_cast<Word*>(result)[i] = static_cast<Word>(first + i);
        });
      default:  // Op::constants
        std::memcpy(result, &at_.program->data[node.data_offset()], step.size);
        return broadcast(result, step.size, count);
    }
  }

  [[gnu::noinline]] void load_plain(const Step& step, std::size_t count) {
    const Node& node = *step.node;
    const std::byte* first =
        row_start(at_.parameters + step.parameter, static_cast<std::ptrdiff_t>(at_.row) + node.dy()) +
        (static_cast<std::ptrdiff_t>(at_.column) + node.dx()) * step.size;
    const std::byte* values = view_of(first, step.size, count, buffer(step.result), step.window != 0);
    if (step.window != 0) bases_[step.window] = values;
  }

  void load(const Step& step, std::uint32_t items, std::uint32_t rows, std::size_t count) {
    const Node& node = *step.node;
    const std::byte* values =
        Array(at_, node.argument, step.parameter)
            .load(node.type, node.dx() + static_cast<int>(items), node.dy() + static_cast<int>(rows), count,
                  buffer(step.result), step.window != 0);
    if (step.window != 0) bases_[step.window] = values;
  }

  void gather(const Step& step, std::size_t count) const {
    const ir::Program& program = *at_.program;
    const Node& node = *step.node;
    std::byte* result = buffer(step.result);
    const std::byte* table = nullptr;
    std::size_t pitch = size_of(node.type.lane);
    if (node.op == Op::lookup) {
      table = &program.data[node.data_offset()];
    } else {
      const Argument& argument = program.signature.arguments[node.argument];
      if (argument.entries == 0 &&
          at_.parameters[step.parameter + 1].as<std::size_t>() < argument.longest_read) {
        return fill(result, node.type.lane, 0, count * node.type.channels);
      }
      table = pointer(step.parameter) + node.payload;
      pitch = argument.type.size();
    }
    const Type index = program[node.operands[0]].type;
    with_word(size_of(index.lane), [&]<class Index>(Index) {
      const auto* indices = reinterpret_cast<const Index*>(operand(step.operands[0]));
      collect(result, index.channels == 1 ? step.size : size_of(node.type.lane), count * index.channels,
              [=](std::size_t i) { return table + indices[i] * pitch; });
    });
  }

  // Effects

  void start(const Output& output) const {
    if (output.effect->kind == Effect::Kind::store) return;
    new (buffer(output.cell)) Tally{.position = ~std::uint64_t{0}};
    if (output.fold == nullptr) return;
    fill(buffer(output.accumulator), output.type.lane, ir::identity_of(output.effect->op, output.type.lane),
         widest_);
  }

  void deliver(const Output& output, std::size_t count, bool flushes) const {
    const std::byte* values = buffer(output.value);
    if (output.is_plain) {
      std::byte* row = row_start(at_.parameters + output.parameter, static_cast<std::ptrdiff_t>(at_.row));
      std::memcpy(row + at_.column * output.size, values, count * output.size);
      return;
    }
    const auto array = [&] { return Array(at_, output.effect->argument, output.parameter); };
    switch (output.effect->kind) {
      case Effect::Kind::store: return array().store(values, count);
      case Effect::Kind::keep:
        tally(output).count = array().keep(values, buffer(output.other), count, tally(output).count);
        return;
      case Effect::Kind::locate: return locate(output, values, buffer(output.other), count, tally(output));
      default:
        fold(output, buffer(output.accumulator), values, count);
        if (flushes) flush(output, buffer(output.accumulator), widest_, tally(output));
    }
  }

  void finish(const Output& output) const {
    const Effect& effect = *output.effect;
    if (effect.kind == Effect::Kind::store) return;
    const Tally& gathered = tally(output);
    if (effect.kind == Effect::Kind::keep) {
      std::memcpy(pointer(output.parameter + 1), &gathered.count, sizeof gathered.count);
      return;
    }
    const void* result = &gathered.position;
    if (effect.kind == Effect::Kind::reduce) {
      conclude(output, buffer(output.accumulator), widest_, gathered);
      result = buffer(output.accumulator);
    }
    copy_element(pointer(output.parameter) + std::size_t{effect.channel} * output.size,
                 static_cast<const std::byte*>(result), output.size);
  }

  const Plan* plan_;
  Cursor at_;
  std::byte* scratch_;
  std::array<const std::byte*, 1 + most_windows> bases_;
  std::size_t widest_ = 1;   // Of the call's blocks.
  std::size_t element_ = 0;  // Of its block, that a serial body is at.
};

}  // namespace

void Interpreter::run(const Slot* parameters) const noexcept {
  const std::size_t size = plan_.scratch_bytes + scratch_alignment;
  const bool fits_stack = plan_.scratch_bytes <= largest_stack_scratch;
  std::vector<std::byte> heap(fits_stack ? 0 : size);
  auto* space = fits_stack ? static_cast<std::byte*>(alloca(size)) : heap.data();
  [[maybe_unused]] const FullPrecision precision;
  Call(plan_, parameters, space + -reinterpret_cast<std::uintptr_t>(space) % scratch_alignment).run();
}

std::size_t Interpreter::stack_bytes() const {
  return own_frames + (plan_.scratch_bytes <= largest_stack_scratch ? plan_.scratch_bytes : 0);
}

std::size_t Interpreter::bytes() const {
  return plan_.steps.capacity() * sizeof(Step) + plan_.outputs.capacity() * sizeof(Output) +
         plan_.memories.capacity() * sizeof(Memory);
}

}  // namespace loopsmith::scalar
