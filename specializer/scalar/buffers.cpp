#include "specializer/scalar/buffers.hpp"

#include <algorithm>
#include <bit>
#include <string>
#include <utility>

#include <loopsmith/error.hpp>

namespace loopsmith::scalar {
namespace {

constexpr std::size_t block_unit = 32;  // Whole iterations of most vectorized loops.
/// For values that vary: they stay in L1 beside the caller's data. Most operations read only the first lane
/// of the others.
constexpr std::size_t usual_scratch = std::size_t{16} << 10U;
constexpr std::size_t largest_scratch = std::size_t{1} << 20U;

/// Hands out buffers for one element in sizes that are powers of two, and reuses them.
class Buffers {
 public:
  std::uint32_t take(std::uint32_t bytes) {
    std::vector<std::uint32_t>& spare = spare_[std::bit_width(bytes - 1)];
    if (spare.empty()) return take_new(bytes);
    const std::uint32_t offset = spare.back();
    spare.pop_back();
    return offset;
  }

  std::uint32_t take_new(std::uint32_t bytes) {
    const std::uint32_t size = std::bit_ceil(bytes);
    const std::uint32_t alignment = std::min<std::uint32_t>(size, scratch_alignment);
    const std::uint32_t offset = (end_ + alignment - 1) / alignment * alignment;
    end_ = offset + size;
    return offset;
  }

  void give_back(std::uint32_t bytes, std::uint32_t offset) {
    spare_[std::bit_width(bytes - 1)].push_back(offset);
  }
  [[nodiscard]] std::size_t size() const { return end_; }

 private:
  std::array<std::vector<std::uint32_t>, std::bit_width(8U * max_channels)> spare_;
  std::uint32_t end_ = 0;
};

std::size_t block_for(std::size_t room, std::size_t element_bytes, std::size_t varying_bytes) {
  const std::size_t fitting = std::clamp<std::size_t>(
      std::min(usual_scratch / std::max<std::size_t>(varying_bytes, 1), room / element_bytes), 1,
      largest_block);
  return fitting < block_unit ? std::bit_floor(fitting) : fitting / block_unit * block_unit;
}

}  // namespace

void assign_buffers(Plan& plan, std::span<const LiveRange> values, std::size_t cell_bytes) {
  Buffers buffers;
  std::vector<std::uint32_t> offsets(values.size());
  // For each step, a linked list of the values that it is the last to touch.
  constexpr std::uint32_t none = ~std::uint32_t{0};
  std::vector<std::uint32_t> links(values.size() + plan.steps.size(), none);
  const std::span ending = std::span(links).subspan(values.size());
  std::size_t invariant_bytes = 0;
  for (std::uint32_t value = 0, position = 0; const LiveRange& range : values) {
    for (; position < range.first; ++position) {
      for (std::uint32_t ended = ending[position]; ended != none; ended = links[ended])
        buffers.give_back(values[ended].size, offsets[ended]);
    }
    // One that is live from the start, as an accumulator is, can share with no other.
    offsets[value] = range.first < position ? buffers.take_new(range.size) : buffers.take(range.size);
    if (position < plan.invariant_steps && range.first == position) invariant_bytes = buffers.size();
    if (range.last != LiveRange::forever) links[value] = std::exchange(ending[range.last], value);
    ++value;
  }

  const std::size_t start = (cell_bytes + scratch_alignment - 1) / scratch_alignment * scratch_alignment;
  const std::size_t element_bytes = std::max<std::size_t>(buffers.size(), 1);
  if (start + element_bytes > largest_scratch) {
    throw Error("kernel '" + plan.program->name +
                "': its values that are needed at the same time take more than " +
                std::to_string(largest_scratch) + " bytes for one element");
  }
  plan.block = block_for(largest_stack_scratch - std::min(start, largest_stack_scratch), element_bytes,
                         buffers.size() - invariant_bytes);
  plan.scratch_bytes = start + element_bytes * plan.block;

  const auto place = [&](auto&... names) {
    ((names = static_cast<std::uint32_t>(start + offsets[names] * plan.block)), ...);
  };
  for (Step& step : plan.steps) {
    place(step.result);
    for (Place& operand : step.operands) {
      operand.base = values[operand.offset].window;
      place(operand.offset);
      if (operand.base != 0) operand.offset = 0;
    }
  }
  for (Output& output : plan.outputs) place(output.value, output.other, output.accumulator);
  for (Memory& memory : plan.memories) place(memory.initial);
}

}  // namespace loopsmith::scalar
