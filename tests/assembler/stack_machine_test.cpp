#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "machine.hpp"
#include "tests/inspect/tools.hpp"
#include "tests/support/values.hpp"

namespace stack_machine {
namespace {

namespace ls = loopsmith;
using testing::ElementsAre;

struct Result {
  Status status;
  std::vector<double> output;
  std::ptrdiff_t consumed;
};

template <class Run>
Result result_of(const Run& run, const std::vector<double>& input) {
  std::vector<double> output(8);
  Streams streams{input.data(), input.data() + input.size(), output.data(), output.data() + output.size()};
  const Status status = run(&streams);
  output.resize(streams.output - output.data());
  return {status, output, streams.input - input.data()};
}

/// What the interpreter gives, having checked that the JIT gives the same.
Result on_both(const std::string& source, const std::vector<double>& input) {
  const Program program(source);
  Result expected = result_of([&](Streams* streams) { return interpret(program, streams); }, input);
  for (const ls::Isa isa : {ls::Isa::sse2, ls::Isa::avx2}) {
    if (ls::resolve({.isa = isa}).isa != isa) continue;
    const Compiled compiled = compile(program, {.isa = isa});
    EXPECT_EQ(compiled.isa(), isa);
    const Result actual = result_of(compiled, input);
    EXPECT_EQ(actual.status, expected.status) << source;
    EXPECT_EQ(actual.consumed, expected.consumed) << source;
    EXPECT_THAT(actual.output, testing::Pointwise(testing::NanSensitiveDoubleEq(), expected.output))
        << source;
  }
  return expected;
}

std::string sample(std::string_view name) {
  return std::string(std::ranges::find(samples(), name, &Sample::name)->source);
}

TEST(StackMachine, ComputesFactorials) {
  EXPECT_THAT(on_both(sample("factorial"), {0}).output, ElementsAre(1));
  EXPECT_THAT(on_both(sample("factorial"), {18}).output, ElementsAre(6402373705728000));
}

TEST(StackMachine, ComputesFibonacciNumbers) {
  EXPECT_THAT(on_both(sample("fibonacci"), {0}).output, ElementsAre(0));
  EXPECT_THAT(on_both(sample("fibonacci"), {70}).output, ElementsAre(190392490709135));
  EXPECT_THAT(on_both(sample("recursive_fibonacci"), {20}).output, ElementsAre(6765));
}

TEST(StackMachine, SolvesQuadratics) {
  EXPECT_THAT(on_both(sample("quadratic"), {1, 2, -4, -6}).output, ElementsAre(-1, 3));
  EXPECT_THAT(on_both(sample("quadratic"), {2, 1, -2, 1, 1, 0, -4}).output, ElementsAre(1, -2, 2));
  EXPECT_THAT(on_both(sample("quadratic"), {1, 1, 0, 1}).output, ElementsAre());
}

TEST(StackMachine, StopsWithTheSameErrorOnBoth) {
  EXPECT_EQ(on_both(sample("quadratic"), {1, 0, 2, 1}).status, Status::division_by_zero);
  EXPECT_EQ(on_both("push 1 push -0 div", {}).status, Status::division_by_zero);
  EXPECT_EQ(on_both("push 1 push -1 sqrt div", {}).status, Status::halted);
  EXPECT_EQ(on_both(sample("quadratic"), {1}).status, Status::out_of_input);
  EXPECT_EQ(on_both("again: push a out jmp again", {}).status, Status::output_full);
  EXPECT_EQ(on_both("again: push a call again pop a", {}).status, Status::calls_too_deep);
  EXPECT_EQ(on_both("call next next: ret", {}).status, Status::stray_return);
  EXPECT_EQ(on_both("ret", {}).status, Status::stray_return);
}

TEST(StackMachine, RejectsMalformedPrograms) {
  for (const char* source :
       {"pop a", "again: push a jmp again", "push e", "jmp nowhere", "push", "swap", "push a ret"}) {
    EXPECT_THROW(Program{source}, std::invalid_argument) << source;
  }
}

TEST(StackMachine, AgreesOnRandomPrograms) {
  for (std::uint64_t seed = 0; seed < 500 && !HasFailure(); ++seed) {
    ls::test::Random random(seed);
    const auto reg = [&] { return random.one_of<std::string>({"a ", "b ", "c ", "d "}); };
    std::string source = "in pop a in pop b ";
    int depth = 0;
    for (int step = 0; step < 60; ++step) {
      const std::string label = "skip" + std::to_string(step);
      if (depth < 3 || (depth < deepest_stack - 1 && random.percent(45))) {
        source += "push " + (random.percent(60) ? reg() : std::to_string(random.between(1, 20)) + " ");
        ++depth;
      } else if (random.percent(15)) {
        source += random.one_of<std::string>({"jl ", "jle ", "je "}) + label;
        source += random.one_of<std::string>({" sqrt ", " call mix "}) + label + ": ";
        depth -= 2;
      } else {
        source += random.percent(40) ? "pop " + reg()
                                     : random.one_of<std::string>({"add ", "sub ", "mul ", "div "});
        --depth;
      }
    }
    on_both(
        source +
            "push a out push b out push c out push d out halt mix: push c push d push a add pop c pop d ret",
        {3, 0.5});
  }
}

TEST(StackMachine, TheJitExecutesFarFewerInstructions) {
  const ls::test::Scratch scratch;
  if (!scratch.has("valgrind")) GTEST_SKIP() << "valgrind is not installed";
  if (!ls::resolve().has(ls::Feature::avx2)) GTEST_SKIP() << "the target is below AVX2";
  const auto count = [&](const std::string& arguments) {
    const auto [succeeded, output] = scratch.run(
        "valgrind --tool=callgrind --toggle-collect='*counted*' '" STACK_MACHINE "' " + arguments);
    const std::size_t found = output.find("Collected : ");
    EXPECT_TRUE(succeeded && found != std::string::npos) << output;
    return std::stod(output.substr(found + 12));
  };
  std::string equations = "quadratic 100";
  for (int i = 0; i < 100; ++i) equations += " 2 -4 -" + std::to_string(i);
  for (const std::string& run :
       std::vector<std::string>{"factorial 150", "fibonacci 70", "recursive_fibonacci 15", equations}) {
    EXPECT_GE(count("interpret " + run) / count("jit " + run), 12) << run;
  }
}

}  // namespace
}  // namespace stack_machine
