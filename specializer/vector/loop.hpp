// A loop as SSA over whole registers: what lowering produces, and scheduling and emission consume.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "specializer/ir/hash.hpp"
#include "specializer/ir/program.hpp"
#include "specializer/vector/arena.hpp"
#include "specializer/vector/machine.hpp"

namespace loopsmith::vector {

/// Thrown when the target cannot express a kernel. It becomes the reason for the fallback.
struct Refusal {
  std::string reason;
};

/// The position of an instruction, and so the value that it defines.
using Reg = std::uint32_t;
inline constexpr Reg no_reg = (1U << 26U) - 1;

inline constexpr int widest_register = 64;
using Bytes = std::array<std::uint8_t, widest_register>;

using ir::are_equal;

[[nodiscard]] constexpr int power_at_least(int size) {
  return static_cast<int>(std::bit_ceil(static_cast<unsigned>(size)));
}
[[nodiscard]] constexpr int power_at_most(int size) {
  return static_cast<int>(std::bit_floor(static_cast<unsigned>(size)));
}
/// The exponent of the largest power of two that divides `size`.
[[nodiscard]] constexpr int log2_of(int size) { return std::countr_zero(static_cast<unsigned>(size)); }

/// A bit for each byte of `word` that is zero.
[[nodiscard]] constexpr std::uint64_t zero_bytes(std::uint64_t word) {
  constexpr std::uint64_t low_bits = 0x7F7F'7F7F'7F7F'7F7F;
  const std::uint64_t tops = ~(((word & low_bits) + low_bits) | word | low_bits);
  return tops * 0x0002'0408'1020'4081 >> 56U;
}

/// How often a value changes.
enum class Level : std::uint8_t { call, row, step };

struct Inst {
  enum class Kind : std::uint8_t {
    native,    ///< One of the target's instructions.
    constant,  ///< id: in Loop::constants
    load,  ///< id: in Loop::streams; immediate: offset; size. It is made when it is needed, and again if need
           ///< be.
    fetch,     ///< As load, but made once, and from the address in `a` if there is one.
    store,     ///< As fetch, of the low bytes of `b`, or of those in `mask`.
    gather,    ///< id: in Loop::gathers; b: the indices; a: the table's address, if not the stream's
    transfer,  ///< The low bytes of `b` in another register, of any bank.
    carried,   ///< A value that one step hands to the next. id: any number of its own; immediate: 1 for a
               ///< counter
    assign,    ///< Gives the carried value `id` the value of `b`.
    region,    ///< id: in Loop::regions; b: the count of an inner loop, or the mask of a guard
    result,    ///< What the carried value `id` is after the region `a`.
    uniform,   ///< In the lowest lane. id: the argument
    // Words, in general registers.
    scalar,       ///< id: an Op in the lane, of `a` and `b`, or of `a` and the immediate
    choice,       ///< `mask` if such an Op holds, as in CodeWriter::copy_if(); otherwise `tied`
    mask_count,   ///< How many lanes of the mask register `b` are set.
    lowest_mask,  ///< Not a word, but a mask register with the lowest `b` bits set.
    number,       ///< The immediate.
    parameter,    ///< id: its position
    pointer,      ///< Where a load from stream `id` at the immediate would read.
    data,         ///< The address of the immediate in Program::data.
    entries,      ///< See clamped_entries.hpp.
    row,
    position,   ///< Of the step's first element in the row.
    remaining,  ///< The elements of the tail.
    reversal,   ///< 0 if they are the first of its step. If they are the last, the number of the very last.
  };
  enum Source : std::uint8_t { tied, a, b, mask };

  Kind kind = Kind::native;
  Bank bank = Bank::vector;
  Lane lane = Lane::u8;
  std::uint8_t size = 0;
  std::int32_t immediate = 0;
  /// By Source. Lanes outside `mask` keep those of `tied`, or are zero.
  std::array<Reg, 4> sources = {no_reg, no_reg, no_reg, no_reg};
  const Instruction* instruction = nullptr;
  std::uint32_t id = 0;
  std::int32_t displacement = 0;  ///< Part of the address `a` of a fetch or store.
  std::uint8_t scale = 1;         ///< Of the index `b` of a fetch.
  bool broadcast = false;         ///< A load that fills the register with copies.
  /// The neighbour that a load is for, counted from where its stream points. For a fetch from an address in
  /// an array, how many items each element reads.
  std::uint16_t tap = 0;

  // Not part of its identity.
  ir::Ref origin = 0;
  std::uint64_t zeros = 0;  ///< Bytes known to be zero, a bit each.
  bool is_shared = false;   ///< More than the operation that is being lowered needs it.
  Level level = Level::call;
  std::uint16_t inner_loop = 0;  ///< The number of the innermost region that it varies in, if that is a loop.

  [[nodiscard]] bool is_effect() const { return kind == Kind::store || kind == Kind::assign; }
  [[nodiscard]] bool is(Opcode opcode) const {
    return instruction != nullptr && instruction->opcode == opcode;
  }
};

/// A pointer derived from an argument.
struct Stream {
  // In place of an argument:
  static constexpr std::uint32_t baked = ~0U;    ///< the tables that follow the code,
  static constexpr std::uint32_t discard = ~1U;  ///< and room on the stack for an element that nothing reads.

  std::uint32_t argument = 0;
  bool has_pointer = true;  ///< If not, it only names the array of accesses that have addresses.
  bool advances = false;    ///< With the loop, as that of an array does.
  /// A word that gives the pointer at each row's first step. Without it, rows are a stride apart.
  Reg start = no_reg;
  int dx = 0;  ///< Where it points, from the current element.
  int dy = 0;
  int pitch = 0;       ///< The size of an item.
  int reach = 0;       ///< Elements read beyond those of the step.
  int alias_size = 0;  ///< The size of an element, if an input and an output may be this same array.
  bool loads = false;
  bool stores = false;
  bool skips_rows = false;  ///< An output that only the first of every few rows stores to, and so no odd one.
};

/// One scalar load for each of some lanes.
struct Gather {
  std::uint32_t stream = 0;
  std::size_t offset = 0;
  int pitch = 0;
  int entry_size = 0;
  int index_size = 0;
  std::uint64_t lanes = 0;
  Bytes indices = {};      ///< By lane, the byte of the operand that its index starts at.
  bool is_sparse = false;  ///< Other bytes lie between the indices.
  /// What is done to each index in its general register: `bit_and` or `shr`, and the constant.
  std::optional<std::pair<Op, int>> operation = {};
};

using Sequence = Scratch<Reg>;

/// What the cost model makes of some instructions. Times are in cycles for one pass.
struct Estimate {
  double cycles = 0;      ///< The larger of throughput and chain, with the stalls and the loop's overhead.
  double throughput = 0;  ///< The largest of arithmetic, loads, stores and issuing the instructions.
  double arithmetic = 0;  ///< On the busiest ports.
  double loads = 0;
  double chain = 0;       ///< The longest chain from a carried value to its next one.
  double stalls = 0;      ///< What a window full of waiting instructions adds.
  double misaligned = 0;  ///< What loads and stores would take if no array were aligned.
  int instructions = 0;
  int spills = 0;
};

/// An inner loop or a guard: instructions that run a number of times within a step. Regions are numbered
/// from 1.
struct Region {
  struct Carried {
    Reg value = no_reg;
    Reg first = no_reg;
    Reg assignment = no_reg;  ///< Of its next value, at the end of each pass.
    Reg result = no_reg;
    bool is_needed = true;
  };

  bool is_guard = false;
  double passes = 0;  ///< A guess, unless the count is baked.
  Reg inst = no_reg;
  Scratch<Carried> carried = {};  ///< The counter of a loop comes first.

  // Set when the body around it is scheduled.
  Sequence effects = {};
  PerBank<int> enclosing = {};  ///< The registers of the values that the regions around it carry.
  Sequence captured = {};       ///< The values of the step that it reads from outside, in order.
  Sequence sources = {};        ///< Those, and what it starts from.
  Sequence sequence = {};
  Sequence invariants = {};     ///< What deserves a register while it runs, besides the carried values.
  PerBank<int> registers = {};  ///< That its own values take.
  Estimate estimate = {};       ///< Of one pass.

  [[nodiscard]] bool is_cold() const { return is_guard && passes == 0; }
};

struct Loop {
  Machine machine;
  int step = 0;        ///< Elements in one pass of the body,
  int short_step = 0;  ///< and in one of the short body, which takes what is left if this is fewer.
  Scratch<Inst> insts = {};
  Scratch<Bytes> constants = {};
  Scratch<Stream> streams = {};
  Scratch<Gather> gathers = {};
  Scratch<Region> regions = {};
  Scratch<std::uint8_t> tables = {};  ///< Made by the back end. Program::data follows them.

  // What is done for its effect. Stores come before assignments.
  Sequence setup = {};  ///< First values of carried ones, for each call or row.
  Sequence body = {};   ///< In a full step.
  Sequence short_body = {};
  Sequence tail = {};    ///< In a short step that has only some of its elements. Without it, those go singly.
  Sequence single = {};  ///< For one element, which finds its own addresses and leaves the streams alone.
  Sequence flush = {};   ///< Moves partial sums into their totals, before they overflow or lose precision.
  Sequence results = {};  ///< When the call ends.
  /// A flush is due at the end of a full step or a row, once this many steps of any kind have run.
  int flush_interval = 0;
  /// A row's tail, and the last pass of its main loop and of both runs of single elements, count at its end.
  static constexpr int uncounted_steps = 4;
  /// So many elements at the start and at the end of each row go singly.
  int leading = 0;
  int trailing = 0;

  std::uint64_t parameters_read = 0;  ///< As words, a bit each. The last bit stands for all the rest.
  bool reads_row = false;
  bool reads_position = false;
  bool numbers_lanes = false;  ///< It matters which lane an element is in.

  [[nodiscard]] bool has_singles() const { return !single.empty(); }

  /// For the accesses that structures.hpp describes.
  [[nodiscard]] bool is_structure(const Inst& inst) const {
    return machine.has_structures && inst.size > machine.width;
  }
  [[nodiscard]] int channels_of(const Inst& inst) const { return inst.size / machine.width; }
  [[nodiscard]] int channel_of(const Inst& inst) const {
    return inst.immediate / size_of(inst.lane) % channels_of(inst);
  }

  /// Whether a value is computed anew in each step.
  [[nodiscard]] bool is_in_step(Reg reg) const {
    return reg != no_reg && insts[reg].level == Level::step && insts[reg].kind != Inst::Kind::carried;
  }
  /// Some may be `no_reg`.
  [[nodiscard]] std::span<const Reg> sources_of(Reg reg) const {
    if (insts[reg].kind == Inst::Kind::region) return regions[insts[reg].id].sources;
    return insts[reg].sources;
  }
  [[nodiscard]] const Inst& operator[](Reg reg) const { return insts[reg]; }
};

}  // namespace loopsmith::vector
