#include <array>
#include <cmath>

#include "machine.hpp"

namespace stack_machine {

Status interpret(const Program& program, Streams* streams) {
  const Instruction* const code = program.code().data();
  std::array<double, register_count> registers{};
  std::array<double, deepest_stack*(deepest_calls + 1)> stack;
  std::array<const Instruction*, deepest_calls> returns;
  double* top = stack.data();  // Just past the last value.
  std::size_t calls = 0;

  for (const Instruction* next = code;;) {
    const Instruction& now = *next++;
    switch (now.op) {
      case Op::constant: *top++ = now.number; break;
      case Op::push: *top++ = registers[now.operand]; break;
      case Op::pop: registers[now.operand] = *--top; break;
      case Op::add: --top, top[-1] += *top; break;
      case Op::sub: --top, top[-1] -= *top; break;
      case Op::mul: --top, top[-1] *= *top; break;
      case Op::div:
        if (*--top == 0) return Status::division_by_zero;
        top[-1] /= *top;
        break;
      case Op::sqrt: top[-1] = std::sqrt(top[-1]); break;
      case Op::jl:
        if (top -= 2; top[0] < top[1]) next = code + now.operand;
        break;
      case Op::jle:
        if (top -= 2; top[0] <= top[1]) next = code + now.operand;
        break;
      case Op::je:
        if (top -= 2; top[0] == top[1]) next = code + now.operand;
        break;
      case Op::jmp: next = code + now.operand; break;
      case Op::call:
        if (calls == returns.size()) return Status::calls_too_deep;
        returns[calls++] = next;
        next = code + now.operand;
        break;
      case Op::ret:
        if (calls == 0) return Status::stray_return;
        next = returns[--calls];
        break;
      case Op::in:
        if (streams->input == streams->input_end) return Status::out_of_input;
        *top++ = *streams->input++;
        break;
      case Op::out:
        if (streams->output == streams->output_end) return Status::output_full;
        *streams->output++ = *--top;
        break;
      case Op::halt: return Status::halted;
    }
  }
}

}  // namespace stack_machine
