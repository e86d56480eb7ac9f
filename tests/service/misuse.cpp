// None of this may compile, and each mistake must be explained.
#include <loopsmith/loopsmith.hpp>

namespace ls = loopsmith;

// error: a description must not capture anything
void captures(int factor) {
  const ls::Kernel kernel{"captures", [factor](ls::InOut<int> x) { x = x * factor; }};
}

// error: a description must be a lambda
void twice(ls::InOut<int> x);
const ls::Kernel function{"function", &twice};

// error: a description must name the type of each parameter
const ls::Kernel generic{"generic", [](auto x) { x = x * 2; }};

// error: a baked parameter must be a number
const ls::Kernel pointer{"pointer", [](const int* factor, ls::InOut<int> x) { x = x * *factor; }};

// error: baked parameters must come before
const ls::Kernel late{"late", [](ls::InOut<int> x, int factor) { x = x * factor; }};

// error: a request must give one value for each baked parameter
const ls::Kernel scale{"scale", [](int factor, ls::InOut<int> x) { x = x * factor; }};
const auto unbaked = ls::specialize(scale);
