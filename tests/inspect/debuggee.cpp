// What the tests run under gdb, and what can be run under perf: `debuggee 50000`.
#include <cstddef>
#include <cstdlib>
#include <string>
#include <vector>

#include <loopsmith/assembler.hpp>
#include <loopsmith/loopsmith.hpp>

namespace ls = loopsmith;

namespace {

const ls::Kernel scale{"scale", [](float gain, ls::InOut<float> x) { x = ls::sqrt(x * gain); }};

[[gnu::noinline]] int innermost(int x) {
  const volatile int result = x + 1;
  return result;
}

// It changes every preserved register, and moves the stack pointer.
const ls::Routine relay{"relay",
                        [](ls::Assembler& a, ls::Var32 x) {
                          for (int i = 0; i < 13; ++i) a.mov(a.x32(a.var32()), i);
                          a.push(0);
                          a.ret(a.call(innermost, x));
                        },
                        innermost};

// It has no frame pointer, and two ways out.
constexpr std::string_view by_hand = R"(
    push rbx
    sub rsp, 16
    mov rbx, rdi
    mov edi, esi
    test edi, edi
    jnz call_it
    add rsp, 16
    pop rbx
    ret
call_it:
    call rbx
    add rsp, 16
    pop rbx
    ret)";

}  // namespace

int main(int argc, char** argv) {
  // A function that is freed again must vanish from the debugger.
  static_cast<void>(ls::Specializer().specialize(ls::Assembly<void()>{.text = "ret", .title = "gone"}));

  std::vector<float> values(argc > 1 ? std::stoi(argv[1]) : 21, 1.0F);
  const auto kernel = ls::specialize(scale, 2.0F);
  for (std::size_t i = 0; i < values.size(); ++i) kernel(values.data(), values.size());

  const auto outer =
      ls::specialize(ls::Assembly<int(int (*)(int), int)>{.text = by_hand, .title = "by hand"});
  return outer(ls::specialize(relay).native(), 1) == 2 ? 0 : 1;
}
