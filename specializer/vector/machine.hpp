// What the neutral passes know of a vector processor: its registers, its instructions and what they cost.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include <loopsmith/op.hpp>

#include "specializer/vector/registers.hpp"

namespace loopsmith::vector {

/// An operation of the language, or a member of a target's own enumeration of instructions.
class Opcode {
 public:
  constexpr Opcode(Op op) : value_(static_cast<std::uint8_t>(op)) {}
  template <class Native>
    requires std::is_enum_v<Native>
  constexpr Opcode(Native op) : value_(static_cast<std::uint8_t>(operations.size() + static_cast<int>(op))) {}

  [[nodiscard]] constexpr std::size_t index() const { return value_; }
  friend constexpr bool operator==(Opcode, Opcode) = default;

 private:
  std::uint8_t value_;
};

/// Instructions that cost the same on every processor. A row of a processor's table gives that cost.
enum class Work : std::uint8_t {
  logic,     ///< Integer addition and subtraction too.
  compare,   ///< Of integers of up to 32 bits, and their extremes and averages.
  saturate,  ///< And other short work on integers that not every port does, such as magnitudes.
  shift,
  multiply,
  multiply_32,
  multiply_64,
  float_add,
  float_multiply,  ///< Fused with an addition or not.
  float_compare,
  convert,
  divide_32,  ///< Square roots too.
  divide_64,
  shuffle,        ///< Within spans,
  shuffle_bytes,  ///< and there by any number of bytes, by a table or with saturation.
  load_extended,  ///< An extension whose source is in memory.
  move_spans,     ///< Across them: whole,
  permute,        ///< or by lanes.
  permute_bytes,
  blend,
  to_mask,
  mask_logic,
};

inline constexpr std::size_t work_count = static_cast<std::size_t>(Work::mask_logic) + 1;

struct Cost {
  std::uint8_t latency;
  std::uint8_t ports;       ///< The execution ports that can take it, a bit each,
  std::uint8_t cycles = 1;  ///< and for how long it occupies one.
};

/// A family of out-of-order cores.
struct Processor {
  std::string_view name;
  int issue_width;          ///< Instructions in a cycle.
  int window;               ///< Instructions that can wait for their operands before others are held up.
  int cached_instructions;  ///< How long a loop can be and still run well from the decoded cache.
  int datapath;             ///< Bytes that a port handles in a cycle. A wider register takes several.
  int loads;                ///< Of whole registers in a cycle,
  int stores;               ///< likewise.
  double overhead;          ///< Cycles that the taken branch adds to each pass of a loop, on average.
  std::array<Cost, work_count> costs;
  /// Whether the words of a vector reach general registers sooner directly than through the stack.
  bool extracts_words = false;
  bool has_slow_lane_stores = false;  ///< CodeWriter::store_lanes() is microcode, and so not for every step.

  [[nodiscard]] constexpr Cost cost(Work work) const { return costs[static_cast<std::size_t>(work)]; }
};

/// One row of a target's table of instructions, which derives from this to add the encoding.
struct Instruction {
  /// A target may add traits of its own, from `first_own` up.
  enum Trait : std::uint16_t {
    commutes = 1U << 0U,
    fused = 1U << 1U,      ///< Any of its three sources can be the destination.
    no_memory = 1U << 2U,  ///< It cannot read its last source from memory, as others can.
    first_own = 1U << 3U,
    extends = 1U << 14U,  ///< If its source is in memory, its work is Work::load_extended.
    resizes = 1U << 15U,  ///< Unless its source is in memory, it moves spans too.
  };

  Opcode opcode;
  Work work;
  std::uint16_t traits;

  [[nodiscard]] bool is(std::uint16_t trait) const { return (traits & trait) != 0; }
};

/// The registers that one kernel is compiled for.
struct Machine {
  int width = 0;              ///< Bytes in a register.
  bool stores_lanes = false;  ///< See CodeWriter::store_lanes().
  int word_size = 8;          ///< Bytes in a pointer.
  PerBank<int> registers = {};
  bool has_memory_operands = false;
  bool indexes_arrays = false;  ///< An access can add a scaled index to its pointer at no cost.
  int narrowest_insert = 1;     ///< The fewest bytes that a load can put into a lane of a register.
  int narrowest_copy = 4;       ///< Likewise, of a copy between general registers that clears the rest.
  bool pairs_accesses =
      false;  ///< Two loads or stores in a row, of neighbouring registers, are one instruction.
  bool has_structures = false;  ///< See structures.hpp.
  bool widens_halves =
      false;  ///< Widening reads the lower or upper half of a register, not every other lane.
  const Processor* processor = nullptr;

  /// A register is made of spans of this many bytes. Shuffles within a span are cheaper than those across.
  [[nodiscard]] int span() const { return std::min(width, 16); }
  /// Whether comparisons give mask registers, which can also confine a load or store to some lanes.
  [[nodiscard]] bool has_masks() const { return registers[Bank::mask] > 0; }
};

}  // namespace loopsmith::vector
