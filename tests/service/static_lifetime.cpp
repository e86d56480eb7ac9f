// Requests and calls before main(), after it, and while a thread ends. Any wrong result aborts.
#include <cstdlib>
#include <thread>

#include "tests/service/kernels.hpp"

namespace {

namespace ls = loopsmith;
using ls::testing::add;
using ls::testing::Adder;

void require(const Adder& function, int addend) {
  if (!ls::testing::adds(function, addend)) std::abort();
}

void request_in_every_way(int addend) {
  require(ls::specialize(add, addend), addend);
  require(ls::specialize({.isa = ls::Isa::scalar}, add, addend), addend);
  require(ls::Specializer().specialize(add, addend), addend);
  require(ls::Specializer::shared().specialize_async(add, -addend), -addend);
}

// Constructed before the library's first use, and so destroyed after whatever that use constructs.
struct Outermost {
  int addend;

  ~Outermost() {  // NOLINT(bugprone-exception-escape): an exception fails the test as well as abort does.
    request_in_every_way(addend);
  }
};

[[gnu::init_priority(101)]] const Outermost last_to_go{1};
const Adder held = (request_in_every_way(2), ls::specialize(add, 3));

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape)
  require(held, 3);
  std::thread([] {
    thread_local const Outermost last_in_thread{4};
    request_in_every_way(5);
  }).join();

  // Leaves the background thread busy when exit() begins.
  for (int i = 100; i < 300; ++i) require(ls::Specializer::shared().specialize_async(add, i), i);
}
