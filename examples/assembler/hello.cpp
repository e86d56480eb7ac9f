// The smallest routine: it calls printf in a loop, and then shows its own code.
#include <cstdio>
#include <string>

#include <loopsmith/assembler.hpp>

namespace ls = loopsmith;

namespace {

constexpr char format[] = "Hello, %s! (%d to go)\n";

const ls::Routine hello{"hello",
                        [](const std::string& name, ls::Assembler& a, ls::Var32 count) {
                          const ls::Label again = a.label("again");
                          a.L(again);
                          a.dec(a.r32(count));
                          a.call(std::printf, a.data(format), a.data(name), count);
                          a.test(a.r32(count), a.r32(count));
                          a.jg(again);
                        },
                        [](const std::string& name, int count) {
                          do {
                            std::printf(format, name.c_str(), --count);
                          } while (count > 0);
                        }};

}  // namespace

int main() {
  const auto greet = ls::specialize(hello, "world");
  greet(3);
  if (greet.isa() != ls::Isa::scalar) std::printf("\n%s", greet.listing().c_str());
}
