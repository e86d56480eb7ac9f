// What the scalar path runs: steps that each compute one value for a block of elements, in a scratch area.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "specializer/ir/evaluate.hpp"
#include "specializer/ir/program.hpp"

namespace loopsmith::scalar {

inline constexpr std::size_t largest_block = 512;
inline constexpr std::size_t scratch_alignment = 64;
inline constexpr std::size_t largest_stack_scratch = std::size_t{32} << 10U;
inline constexpr std::size_t most_windows = 32;

/// Where an operand is. Base 0 is the scratch area. The others are windows: each is the address of a load's
/// elements, in the array if they can be read there, or else in its buffer.
struct Place {
  std::uint32_t base = 0;
  std::uint32_t offset = 0;
};

/// A buffer holds a value for each element of a block. A cell holds one value from block to block. Both are
/// named by their offset in the scratch area.
struct Step {
  enum class Kind : std::uint8_t {
    compute,    ///< The node, from its operands and the call's arguments.
    copy,       ///< result = operand
    broadcast,  ///< result[i] = result[0]
    delay,      ///< result = the cell, then all of the operand but its last element, which goes to the cell

    // These control the `body` steps that follow them.
    repeat,  ///< Runs them as many times as the operand says, and counts in result[0].
    guard,   ///< Runs them if any lane of the operand is set.
    serial,  ///< Runs them for one element at a time, as blocks of one.

    // Only in a serial body, which is at element i of its block.
    extract,   ///< result[0] = operand[i]
    insert,    ///< result[i] = operand[0]
    recall,    ///< result[0] = the cell
    remember,  ///< The cell = operand[0]
  };

  const ir::Node* node = nullptr;
  ir::Evaluator evaluate = nullptr;  ///< Set if the step computes from its operands alone.
  std::array<Place, ir::max_operands> operands = {};
  std::uint32_t result = 0;
  std::uint32_t parameter = 0;  ///< The first of the node's argument.
  std::uint32_t cell = 0;
  std::uint32_t body = 0;
  std::uint16_t size = 0;  ///< Of one element.
  Kind kind = Kind::compute;
  std::uint8_t window = 0;         ///< The base that a load sets, if any.
  bool has_more_operands = false;  ///< Than two.
  bool is_plain = false;           ///< Of a load: see `is_plain`.
  bool first_only = false;         ///< One element stands for all: an invariant of an inner loop.
};

/// An effect, which is applied after the steps of each block.
struct Output {
  const ir::Effect* effect = nullptr;
  Type type;
  std::uint16_t size = 0;
  bool is_plain = false;         ///< A store to such an array.
  ir::Evaluator fold = nullptr;  ///< Of a reduction.
  std::uint32_t value = 0;
  std::uint32_t other = 0;
  std::uint32_t accumulator = 0;  ///< The buffer of a reduction.
  std::uint32_t cell = 0;         ///< It holds a Tally.
  std::uint32_t parameter = 0;
};

/// What an output has gathered from the blocks so far.
struct Tally {
  double sum = 0;              ///< Of f32 terms.
  std::uint64_t extreme = 0;   ///< The bits of the best key,
  std::uint64_t position = 0;  ///< and where it first was.
  std::size_t count = 0;       ///< Of elements that were kept; 1 once there is a best key.
};

/// The cell of a state, and where its first value comes from.
struct Memory {
  std::uint32_t cell = 0;
  std::uint32_t size = 0;
  bool is_argument = false;
  std::uint32_t parameter = 0;  ///< If it is an argument.
  std::uint32_t initial = 0;    ///< Otherwise the buffer that it takes at the start of each row.
};

struct Plan {
  const ir::Program* program = nullptr;
  std::vector<Step> steps;  ///< Those that run once for a row or a call, then those of each block.
  std::size_t invariant_steps = 0;
  std::vector<Output> outputs;
  std::vector<Memory> memories;
  std::size_t count_parameter = 0;
  std::size_t block = 1;
  std::size_t scratch_bytes = 0;
  bool uses_row = false;
};

/// Throws Error if too many values are live at once.
[[nodiscard]] Plan plan_of(const ir::Program& program);

}  // namespace loopsmith::scalar
