// The scalar path: runs each operation of a program over a block of elements at a time.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "specializer/ir/evaluate.hpp"
#include "specializer/ir/program.hpp"

namespace loopsmith::scalar {

class Interpreter {
 public:
  /// `program` must outlive the interpreter. Throws Error if too many values are live at once.
  explicit Interpreter(const ir::Program& program);

  /// Neither locks nor allocates, unless the values that one element needs at once are too many for the
  /// stack.
  void run(const Slot* parameters) const noexcept;

  /// The most stack that run() uses.
  [[nodiscard]] std::size_t stack_bytes() const;

  /// Heap memory held.
  [[nodiscard]] std::size_t bytes() const;

 private:
  class Call;

  /// Where an operand is. Base 0 is the scratch area. The others are windows: each is the address of a load's
  /// elements, in the array if they can be read there, or else in its buffer.
  struct Place {
    std::uint32_t base = 0;
    std::uint32_t offset = 0;
  };
  static constexpr std::size_t most_windows = 32;

  /// One node. Buffers are named by their offset in the scratch area.
  struct Step {
    const ir::Node* node = nullptr;
    ir::Evaluator evaluate = nullptr;
    std::array<Place, ir::max_operands> operands = {};
    std::uint32_t result = 0;
    std::uint32_t parameter = 0;
    std::uint8_t window = 0;         // The base that a load sets, if any.
    bool has_more_operands = false;  // Than two.
  };

  struct Output {
    const ir::Effect* effect = nullptr;
    Type type;
    ir::Evaluator fold = nullptr;  // Null for a store.
    bool is_float_sum = false;
    std::uint32_t value = 0;
    std::uint32_t accumulator = 0;
    std::uint32_t parameter = 0;
  };

  void scale_offsets();

  const ir::Program* program_;
  std::vector<Step> invariant_steps_;
  std::vector<Step> varying_steps_;
  std::vector<Output> outputs_;
  std::size_t count_parameter_;
  std::size_t bytes_per_element_ = 0;
  std::size_t block_ = 1;
  bool uses_row_ = false;
};

}  // namespace loopsmith::scalar
