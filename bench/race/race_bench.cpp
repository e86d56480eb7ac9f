// Races kernel texts against loops in shared libraries. race.py writes both, and gives a job in each line of
// the standard input:
//
//   LIBRARY <tab> FUNCTION COUNT OFFSET, then the least and the greatest value of each argument <tab> TEXT
//
// Each is answered by a line with the seconds for one call of the kernel and of the loop.
#include <dlfcn.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <iostream>
#include <sstream>
#include <stdexcept>

#include <loopsmith/loopsmith.hpp>
#include <loopsmith/text.hpp>

#include "bench/harness/buffer.hpp"
#include "bench/harness/harness.hpp"

namespace {

namespace ls = loopsmith;

/// The loops take their parameters as a kernel text does.
using Loop = void (*)(const ls::Slot*);

Loop find_loop(const std::string& library, const std::string& name) {
  void* handle = dlopen(library.c_str(), RTLD_NOW);
  void* loop = handle != nullptr ? dlsym(handle, name.c_str()) : nullptr;
  if (loop == nullptr) throw std::runtime_error(library + " has no function " + name);
  return reinterpret_cast<Loop>(loop);
}

void randomize(bench::Buffer& buffer, ls::Lane lane, double low, double high) {
  bench::with_type(lane, [&]<class T>(T) {
    if constexpr (std::is_floating_point_v<T>) {
      buffer.fill<T>(std::uniform_real_distribution<double>(low, high));
    } else if (high >= 0x1p63) {
      buffer.fill<T>([](auto& random) { return random(); });
    } else {
      buffer.fill<T>(std::uniform_int_distribution(std::llround(low), std::llround(high)));
    }
  });
}

/// A float result, which depends on the order of its additions.
struct Total {
  ls::Lane lane;
  const bench::Buffer* buffer;
  double tolerance;

  [[nodiscard]] double value() const {
    return lane == ls::Lane::f32 ? buffer->as<float>()[0] : buffer->as<double>()[0];
  }
};

void race(const bench::Settings& settings, const std::string& library, std::istream& numbers,
          const std::string& text) {
  std::string name;
  std::size_t count = 0;
  std::size_t offset = 0;
  numbers >> name >> count >> offset;
  const ls::DynamicFunction kernel =
      ls::Specializer::shared().specialize({.isa = settings.isa}, ls::TextKernel::parse(text, name).bind());
  if (settings.listing) {
    std::printf("@ %s\n%s\n", name.c_str(), kernel.listing().c_str());
    return;
  }

  bench::Case subject{.name = name};
  std::vector<bench::Buffer> buffers;
  buffers.reserve(kernel.signature().arguments.size());
  std::vector<ls::Slot> slots;
  std::vector<Total> totals;
  for (const ls::Argument& argument : kernel.signature().arguments) {
    double low = 0;
    double high = 0;
    numbers >> low >> high;
    const ls::Lane lane = argument.type.lane;
    const std::size_t size = argument.type.size();
    const std::size_t before = argument.is_array() ? 64 : 0;  // Covers the margin, and keeps the alignment.
    const std::size_t items = argument.is_array() ? count + 2 * before : std::max(argument.entries, 8U);
    bench::Buffer& buffer = buffers.emplace_back(items * size, argument.is_array() ? offset * size : 0);
    if (!argument.is_output()) randomize(buffer, lane, low, high);
    slots.push_back(argument.role == ls::Role::uniform ? ls::Slot(buffer.as<std::uint64_t>()[0])
                                                       : ls::Slot(&buffer.as()[before * size]));
    if (argument.role == ls::Role::result && ls::is_float(lane)) {
      totals.push_back({lane, &buffer, 1e-4 * static_cast<double>(count) * std::max(-low, high)});
    } else if (argument.is_output()) {
      subject.outputs.emplace_back(lane, buffer.as());
    }
  }
  slots.emplace_back(count);

  const Loop loop = find_loop(library, name);
  for (const Total& total : totals) {
    loop(slots.data());
    const double expected = total.value();
    kernel(slots);
    if (!(std::abs(total.value() - expected) <= total.tolerance))
      throw std::runtime_error(name + ": a result differs from that of C++");
  }
  subject.contenders = {
      {"loopsmith", [run = kernel.pointer(), at = slots.data(), with = kernel.context()] { run(at, with); }},
      {"C++", [loop, at = slots.data()] { loop(at); }}};
  const std::vector<double> seconds = bench::measure(subject, settings.seconds);
  std::printf("%g %g\n", seconds[0], seconds[1]);
}

}  // namespace

int main(int argc, char** argv) {
  return bench::run(argc, argv, {}, [](const bench::Settings& settings) {
    std::string library;
    std::string numbers;
    std::string text;
    while (std::getline(std::getline(std::getline(std::cin, library, '\t'), numbers, '\t'), text)) {
      std::istringstream stream(numbers);
      race(settings, library, stream, text);
    }
  });
}
