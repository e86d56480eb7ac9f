// To count instructions:
//   valgrind --tool=callgrind --toggle-collect='*counted*' stack_machine jit factorial 100
#include <algorithm>
#include <array>
#include <charconv>
#include <exception>
#include <fstream>
#include <iostream>
#include <iterator>
#include <stdexcept>

#include "machine.hpp"

namespace sm = stack_machine;

namespace {

// By Status.
constexpr std::array<std::string_view, 6> errors{"",
                                                 "division by zero",
                                                 "out of input",
                                                 "too much output",
                                                 "calls nested too deep",
                                                 "a return without a call"};

std::string source_of(const std::string& name) {
  const auto sample = std::ranges::find(sm::samples(), name, &sm::Sample::name);
  if (sample != sm::samples().end()) return std::string(sample->source);
  std::ifstream file(name);
  if (!file) throw std::invalid_argument("there is no sample or file named " + name);
  return {std::istreambuf_iterator<char>(file), {}};
}

double number_of(const std::string& word) {
  double number = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  if (error != std::errc() || end != word.data() + word.size())
    throw std::invalid_argument(word + " is not a number");
  return number;
}

[[gnu::noinline]] sm::Status counted(const sm::Compiled& compiled, const sm::Program& program,
                                     sm::Streams* streams) {
  return compiled ? compiled(streams) : sm::interpret(program, streams);
}

void run(const std::string& mode, const sm::Program& program, std::span<const std::string> words) {
  const sm::Compiled compiled = mode == "interpret" ? sm::Compiled() : sm::compile(program);
  if (mode == "listing") {
    std::cout << compiled.listing();
    return;
  }
  std::vector<double> input(words.size());
  std::ranges::transform(words, input.begin(), number_of);
  std::vector<double> output(1U << 16U);
  sm::Streams streams{input.data(), input.data() + input.size(), output.data(),
                      output.data() + output.size()};
  const sm::Status status = counted(compiled, program, &streams);
  std::cout.precision(17);
  std::copy(output.data(), streams.output, std::ostream_iterator<double>(std::cout, "\n"));
  if (status != sm::Status::halted) throw std::runtime_error(std::string(errors[static_cast<int>(status)]));
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() < 2 || (words[0] != "interpret" && words[0] != "jit" && words[0] != "listing")) {
    std::cerr << "usage: stack_machine interpret|jit|listing SAMPLE|FILE [NUMBER...]\nsamples:";
    for (const sm::Sample& sample : sm::samples()) std::cerr << ' ' << sample.name;
    std::cerr << '\n';
    return 2;
  }
  run(words[0], sm::Program(source_of(words[1])), std::span(words).subspan(2));
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
