// What every part of code emission shares: the writer, the allocator, and the homes of all variables.
#pragma once

#include <cstdint>

#include "specializer/vector/abi.hpp"
#include "specializer/vector/allocator.hpp"
#include "specializer/vector/code.hpp"
#include "specializer/vector/code_writer.hpp"
#include "specializer/vector/geometry.hpp"
#include "specializer/vector/pool.hpp"
#include "specializer/vector/slots.hpp"

namespace loopsmith::vector {

/// The value of instruction `reg`. Variables for pointers and counts come after all of these.
[[nodiscard]] constexpr Variable variable_of(Reg reg) { return static_cast<Variable>(reg); }

[[nodiscard]] constexpr Register sized(Register reg, int size) {
  return {reg.bank, reg.number, static_cast<std::uint8_t>(size)};
}

/// Where the tail finds the end of a stream.
struct Copy {
  int slot = -1;         ///< In the frame; none for a stream that is read in place.
  int tap_distance = 0;  ///< From the elements of one tap to those of the next.
};

class Workspace final : public Homes {
 public:
  Workspace(const ir::Program& source, const Loop& lowered, const Abi& abi,
            const PerBank<RegisterSet>& available, CodeWriter& code, Slots& frame, Trace* traced);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  /// A variable of pointer size or a mask, whose home is a stack slot once it needs one.
  [[nodiscard]] Variable create(Bank bank = Bank::general);

  /// The function's parameter at `position`, or the first parameter of an argument.
  [[nodiscard]] Variable parameter(std::size_t position) const { return parameters_[position]; }
  [[nodiscard]] Variable parameter_of(std::uint32_t argument, std::size_t extra = 0) const {
    return parameters_[program.first_parameter(argument) + extra];
  }
  [[nodiscard]] std::size_t parameter_count() const { return parameters_.size(); }

  [[nodiscard]] const Argument& argument_of(const Stream& stream) const {
    return program.signature.arguments[stream.argument];
  }

  [[nodiscard]] Address home(Variable variable);
  /// Brings a value's home up to date. The value stays in its register, if it has one.
  Address send_home(Variable variable);

  /// Whether a value is a load that has not been saved to the stack, so that its stream is its home.
  [[nodiscard]] bool is_in_stream(Reg reg) const;

  /// Frees the register and the stack slot of a value that is dead.
  void release(Variable variable);

  [[nodiscard]] Register temporary() { return allocator.temporary(Bank::general, word_size); }
  /// Puts a variable's value into a register that is not its own.
  void fetch(Register to, Variable from);
  /// `variable = variable op b`, as an instruction of its own.
  void update(Op op, Variable variable, Scalar b);
  /// Settles, and then jumps if the condition holds of `a` and `b`.
  void jump_if(Condition condition, Variable a, int b, Label label);
  /// Leaves only pinned variables in registers, as they are wherever paths join.
  void settle();

  /// The scale at which `count` can index a stream, or 0 if the stream's pointer has to be moved instead.
  [[nodiscard]] int scale_of(const Stream& stream) const;
  [[nodiscard]] bool extracts_words() const {
    return loop.machine.processor->extracts_words && word_size == 8 &&
           loop.machine.width > loop.machine.span();
  }
  /// Where a load or store goes: to its address, to its stream, or to the tail's copy of that.
  [[nodiscard]] Address address_of(const Inst& access);

  /// Loads and stores of any size, also those of 1 or 2 bytes to and from vectors.
  void load(Register to, const Address& from);
  void store(const Address& to, Register from);

  /// Tells the trace, if any, what the next instructions are for.
  void note_origin(ir::Ref node) {
    if (trace != nullptr) add_origin(node);
  }

  void load(Register to, Variable from) override;
  void store(Variable to, Register from) override;

  const ir::Program& program;
  const Loop& loop;
  const int word_size;
  Trace* trace;
  CodeWriter& writer;
  Slots& slots;
  Allocator allocator;
  Pool pool;

  Scratch<Variable> pointers;  ///< By stream.
  Scratch<Variable> phases;  ///< By stream, for bit fields: the bits of its first byte that come before them.
  Scratch<Copy> copies;      ///< By stream. Empty outside a tail that uses copies.
  bool is_indexed = false;   ///< Inside a loop along the row.
  bool is_overlapping = false;  ///< In a last step whose first elements were done before.
  Variable count = {};          ///< In such a loop, minus the elements left to it; then those of the tail.
  Variable reached = {};        ///< The position at which that loop ends, or the tail begins.
  Variable row = {};
  int spills = 0;

 private:
  struct Home {
    enum class Kind : std::uint8_t { none, slot, stack_argument, packed };
    Kind kind = Kind::none;
    std::uint8_t size = 8;
    int offset = 0;
  };

  Variable create(Bank bank, int size, Home home);
  void receive_parameters(const Abi& abi);
  void add_origin(ir::Ref node) const;

  Scratch<Home> homes_;
  Scratch<Variable> parameters_;
  Register packed_ = {};  // Points to the slots of a packed call throughout.
};

}  // namespace loopsmith::vector
