#include <array>

#include "machine.hpp"

namespace stack_machine {

std::span<const Sample> samples() {
  static constexpr std::array<Sample, 4> all{{
      {"factorial", R"(
        in  pop a  call factorial  push b  out  halt
        factorial:                                     # b = a!
          push 1  pop b
          push a  push 1  jle done
        again:
          push b  push a  mul  pop b
          push a  push 1  sub  pop a
          push 1  push a  jl again
        done: ret)"},
      {"fibonacci", R"(
        in  pop d  push 0  pop a  push 1  pop b        # a and b are neighbours in the sequence
        push d  push 0  jle done
        again:
          push b  push a  push b  add  pop b  pop a
          push d  push 1  sub  pop d
          push 0  push d  jl again
        done: push a  out)"},
      {"recursive_fibonacci", R"(
        in  pop a  call fibonacci  push a  out  halt
        fibonacci:                                     # a = fibonacci(a)
          push a  push 2  jl done
          push a  push 2  sub
          push a  push 1  sub  pop a  call fibonacci
          pop b  push a
          push b  pop a  call fibonacci
          push a  add  pop a
        done: ret)"},
      {"quadratic", R"(
        in                                             # how many equations; the count waits on the stack
        next: pop d  push d  push 0  jle end  push d  push 1  sub
        in  pop a  in  pop b  in  pop c                # the real roots of a x^2 + b x + c
        push b  push b  mul  push 4  push a  mul  push c  mul  sub  pop d
        push d  push 0  jl next
        push d  sqrt  pop d
        push 0  push b  sub  push d  sub  push 2  push a  mul  div  out
        push d  push 0  je next
        push 0  push b  sub  push d  add  push 2  push a  mul  div  out
        jmp next
        end:)"},
  }};
  return all;
}

}  // namespace stack_machine
