// One row of the table in the making: its memory, the kernel and the peers.
#pragma once

#include <algorithm>
#include <cstdio>
#include <random>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <loopsmith/loopsmith.hpp>

#include "bench/harness/buffer.hpp"
#include "bench/harness/builds.hpp"
#include "bench/harness/harness.hpp"
#include "loops.hpp"

namespace forms {

namespace ls = loopsmith;

class Trial {
 public:
  Trial(const bench::Settings& settings, bench::Table& table, std::string name, double target)
      : settings_(settings),
        table_(table),
        case_{.name = std::move(name), .elements = static_cast<double>(count()), .target = target} {}

  /// Elements of the loop.
  [[nodiscard]] size_t count() const { return settings_.elements(); }
  [[nodiscard]] ls::Options exact() const { return {.isa = settings_.isa}; }
  [[nodiscard]] ls::Options fast() const { return {.isa = settings_.isa, .precision = ls::Precision::fast}; }

  /// Uniformly random values.
  template <class T>
  T* input(size_t size, double low, double high) {
    bench::Buffer& buffer = allocate<T>(size);
    buffer.fill<T>([&](auto& random) { return std::uniform_real_distribution(low, high)(random); });
    return buffer.as<T>().data();
  }

  /// Zeros, of which the first `checked` must come out the same from every contender.
  template <class T>
  T* output(size_t size, size_t checked = SIZE_MAX) {
    const std::span<T> values = allocate<T>(size).template as<T>();
    case_.outputs.emplace_back(values.first(std::min(size, checked)));
    return values.data();
  }

  /// Times `ours`, which calls `function`, against `theirs(loop)` for each build's fastest spelling of `job`.
  template <class Function, class Ours, class Loops, class Loop, class Theirs>
  void run(const Function& function, Ours ours, Spellings<Loop> Loops::* job, Theirs theirs,
           double tolerance = 0) {
    if (!function.fallback_reason().empty()) {
      std::fprintf(stderr, "%s: %s\n", case_.name.c_str(), function.fallback_reason().c_str());
    }
    if (settings_.listing) {
      std::printf("%s\n%s\n", function.ir().c_str(), function.listing().c_str());
      return;
    }
    case_.contenders.emplace_back("loopsmith", std::move(ours));
    for (const auto* build : bench::Build<Loops>::against(settings_.isa)) {
      bench::Case heat = case_;
      heat.contenders.erase(heat.contenders.begin() + 1, heat.contenders.end());
      for (Loop* loop : build->loops.*job) {
        if (loop) heat.contenders.emplace_back(build->compiler, [theirs, loop] { theirs(loop); }, tolerance);
      }
      const std::vector<double> seconds = bench::measure(heat, settings_.seconds / 4);
      case_.contenders.push_back(
          heat.contenders[std::min_element(seconds.begin() + 1, seconds.end()) - seconds.begin()]);
    }
    table_.add(case_);
  }

  /// The same where the kernel and the peers take the same arguments, followed by the count.
  template <class Function, class Loops, class Loop, class... Arguments>
  void run_alike(const Function& function, Spellings<Loop> Loops::* job, double tolerance,
                 Arguments... arguments) {
    run(
        function, [=, n = count()] { function(arguments..., n); }, job,
        [=, n = count()](Loop* loop) { loop(arguments..., n); }, tolerance);
  }

 private:
  template <class T>
  bench::Buffer& allocate(size_t size) {
    return buffers_.emplace_back(size * sizeof(T), settings_.offset * sizeof(T));
  }

  const bench::Settings& settings_;
  bench::Table& table_;
  bench::Case case_;
  std::vector<bench::Buffer> buffers_;
};

struct Job {
  const char* name;
  double target;
  void (*run)(Trial& trial);
};

[[nodiscard]] std::vector<Job> signal_jobs();
[[nodiscard]] std::vector<Job> column_jobs();
[[nodiscard]] std::vector<Job> recurrence_jobs();
[[nodiscard]] std::vector<Job> span_jobs();

}  // namespace forms
