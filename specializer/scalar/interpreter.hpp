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

  /// Neither locks nor allocates.
  void run(const Slot* parameters) const noexcept;

  /// Heap memory held.
  [[nodiscard]] std::size_t bytes() const;

 private:
  class Call;

  /// One node. Buffers are named by their offset in the scratch area for a block of one element.
  struct Step {
    const ir::Node* node = nullptr;
    ir::Evaluator evaluate = nullptr;
    std::uint32_t result = 0;
    std::array<std::uint32_t, max_channels> operands = {};
    std::uint32_t parameter = 0;
    std::uint32_t window = no_window;  // A load that has one may be read where it is.
  };

  /// An operand with this bit is a window: the address of a load's elements, in the array or in its buffer.
  static constexpr std::uint32_t is_window = 1U << 31U;
  static constexpr std::uint32_t no_window = ~0U;
  static constexpr std::uint32_t most_windows = 32;

  struct Output {
    const ir::Effect* effect = nullptr;
    Type type;
    ir::Evaluator fold = nullptr;  // Null for a store.
    std::uint32_t value = 0;
    std::uint32_t accumulator = 0;
    std::uint32_t parameter = 0;
  };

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
