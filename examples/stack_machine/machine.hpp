// A small stack machine over doubles, with an interpreter and a JIT.
//
//   push a | push 1.5     one of the registers a, b, c and d, or a number
//   pop a
//   add  sub  mul  div    pop y, pop x, push x op y
//   sqrt
//   jl L  jle L  je L     pop y, pop x, and jump if x < y, x <= y or x == y
//   jmp L  call L  ret    a subroutine shares the registers, and leaves the stack as it found it
//   in  out               push the next input; pop to the output
//   halt
//
// Words are separated by blanks, `L:` is a label, and # starts a comment.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <loopsmith/function.hpp>

namespace stack_machine {

inline constexpr int register_count = 4;
inline constexpr int deepest_stack = 16;  ///< Within one call.
inline constexpr int deepest_calls = 256;

enum class Op : std::uint8_t {
  constant,
  push,
  pop,
  add,
  sub,
  mul,
  div,
  sqrt,
  jl,
  jle,
  je,
  jmp,
  call,
  ret,
  in,
  out,
  halt
};

struct Instruction {
  Op op;
  int operand = 0;  ///< A register, or the position to go to.
  double number = 0;
};

/// A program that has been checked: the stack has one depth at each instruction, and never runs over or
/// under. So neither the interpreter nor the JIT need watch it.
class Program {
 public:
  /// Throws std::invalid_argument.
  explicit Program(std::string source);

  [[nodiscard]] std::span<const Instruction> code() const { return code_; }
  /// Of the stack before the instruction, from the start of its subroutine. Negative if it is never reached.
  [[nodiscard]] int depth_at(std::size_t position) const { return depths_[position]; }
  /// This lets a Program be baked.
  [[nodiscard]] auto key() const { return std::tie(source_); }

 private:
  std::string source_;
  std::vector<Instruction> code_;
  std::vector<int> depths_;
};

enum class Status : std::uint8_t {
  halted,
  division_by_zero,
  out_of_input,
  output_full,
  calls_too_deep,
  stray_return
};

/// A run advances the two cursors.
struct Streams {
  const double* input;
  const double* input_end;
  double* output;
  double* output_end;
};

[[nodiscard]] Status interpret(const Program& program, Streams* streams);

using Compiled = loopsmith::BasicFunction<Status(Streams*)>;

/// Falls back to the interpreter.
[[nodiscard]] Compiled compile(const Program& program, const loopsmith::Options& options = {});

struct Sample {
  std::string_view name;
  std::string_view source;
};

[[nodiscard]] std::span<const Sample> samples();

}  // namespace stack_machine
