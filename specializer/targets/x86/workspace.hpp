// What every part of code emission shares: the emitter, the allocator, and the homes of all variables.
#pragma once

#include <cstdint>

#include "specializer/targets/x86/compile.hpp"
#include "specializer/targets/x86/emitter.hpp"
#include "specializer/targets/x86/frame.hpp"
#include "specializer/targets/x86/pool.hpp"
#include "specializer/vector/allocator.hpp"
#include "specializer/vector/loop.hpp"

namespace loopsmith::x86 {

/// The value of instruction `reg`. Variables for pointers and counts come after all of these.
[[nodiscard]] constexpr Variable variable_of(Reg reg) { return static_cast<Variable>(reg); }

[[nodiscard]] inline Register as_register(const Word& word) {
  return {Bank::general, static_cast<std::uint8_t>(word.getIdx())};
}

/// Where the tail finds the end of a stream.
struct Copy {
  int slot = -1;         ///< In the frame; none for a stream that is not an array.
  int tap_distance = 0;  ///< From the elements of one tap to those of the next.
};

class Workspace final : public Homes {
 public:
  Workspace(const ir::Program& source, const Loop& lowered, const Abi& abi, Trace* traced);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  virtual ~Workspace() = default;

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

  [[nodiscard]] Xbyak::Address home(Variable variable);

  /// Brings a value's stack slot up to date and gives its offset. The value stays in its register, if it has
  /// one.
  int send_home(Variable variable);

  /// Whether a value is a load that has not been saved to the stack, so that its stream is its home.
  [[nodiscard]] bool is_in_stream(Reg reg) const;

  /// Frees the register and the stack slot of a value that is dead.
  void release(Variable variable);

  /// Calls `use` with the variable's register or, if it has none, its home.
  template <class Use>
  void with(Variable variable, Use use) {
    const std::optional<Register> reg = allocator.find(variable);
    reg ? use(static_cast<const Xbyak::Operand&>(as_general(*reg)))
        : use(static_cast<const Xbyak::Operand&>(home(variable)));
  }

  /// As `with`, for an instruction that changes the variable.
  template <class Use>
  void change(Variable variable, Use use) {
    if (allocator.find(variable)) allocator.modify(variable);
    with(variable, use);
  }

  [[nodiscard]] Word temporary() { return as_general(allocator.temporary(Bank::general, word_size)); }
  /// A temporary that starts with the variable's value.
  [[nodiscard]] Word copy_of(Variable variable);

  /// Leaves only pinned variables in registers, as they are wherever paths join.
  void settle();

  /// The scale at which `count` can index a stream, or 0 if the stream's pointer has to be moved instead.
  [[nodiscard]] int scale_of(const Stream& stream) const;

  /// Where a load or store goes: to its array, or to the tail's copy of it.
  [[nodiscard]] Xbyak::Address address_of(const Inst& access);

  /// Tells the trace, if any, what the next instructions are for.
  void note_origin(ir::Ref node) {
    if (trace != nullptr) add_origin(node);
  }

  void load(Register to, Variable from) override;
  void store(Variable to, Register from) override;

  const ir::Program& program;
  const Loop& loop;
  Trace* trace;
  Emitter emitter;
  Frame frame;
  Allocator allocator;
  Pool pool;

  Scratch<Variable> pointers;  ///< By stream.
  Scratch<Copy> copies;        ///< By stream. Empty outside a tail that uses copies.
  bool is_indexed = false;     ///< Inside the main loop.
  Variable count = {};         ///< In the main loop, minus the elements left to it; then those of the tail.
  Variable width = {};         ///< Elements in a row.
  Variable row = {};
  Variable tables = {};  ///< The address of the baked tables.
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
  void add_origin(ir::Ref node);

  Scratch<Home> homes_;
  Scratch<Variable> parameters_;
  Register packed_ = {};  // Points to the slots of a packed call throughout.
};

}  // namespace loopsmith::x86
