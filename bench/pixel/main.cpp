// Pixel pipelines beside their peers. By default it prints tables of ratios; see --help. Given any option
// that starts with --benchmark_, it runs the same cases under Google Benchmark instead.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string_view>

#include <benchmark/benchmark.h>

#include "bench/pixel/cases.hpp"

namespace bench {
namespace {

Settings one_pixel(Settings settings) {
  settings.width = settings.height = 1;
  return settings;
}

void print_table(const Settings& settings, void (*cases)(Studio&, const Sink&),
                 Unit unit = Unit::millions_per_second) {
  Studio studio(settings);
  Table table(settings, unit);
  cases(studio, [&](const Case& subject, const px::Pipeline& pipeline) {
    if (settings.listing) {
      std::printf("%s\n%s\n", subject.name.c_str(), pipeline.function().listing().c_str());
    } else {
      table.add(subject);
    }
  });
  table.print();
}

void print_tables(const Settings& settings) {
  print_table(settings, throughput_cases);
  print_table(settings, fast_cases);
  if (settings.listing) return;
  print_table(settings, scalar_cases);
  print_table(one_pixel(settings), compile_cases, Unit::microseconds);
  print_table(one_pixel(settings), latency_cases, Unit::nanoseconds);
}

void register_case(const Case& subject, const px::Pipeline&) {
  std::ignore = measure(subject, 0);  // Checks the outputs.
  for (const Contender& contender : subject.contenders) {
    const auto body = [contender, restore = subject.restore,
                       pixels = subject.elements](benchmark::State& state) {
      for ([[maybe_unused]] auto _ : state) {
        if (restore) restore();
        const auto start = std::chrono::steady_clock::now();
        contender.repeat(1);
        state.SetIterationTime(
            std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
      }
      state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(pixels));
    };
    benchmark::RegisterBenchmark((subject.name + "/" + contender.name).c_str(), body)
        ->UseManualTime()
        ->Unit(benchmark::kMicrosecond);
  }
}

void run_google_benchmark(const Settings& settings) {
  Studio studio(settings);
  Studio tiny(one_pixel(settings));
  throughput_cases(studio, register_case);
  fast_cases(studio, register_case);
  scalar_cases(studio, register_case);
  compile_cases(tiny, register_case);
  latency_cases(tiny, register_case);
  benchmark::RunSpecifiedBenchmarks();
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  const bool google =
      std::any_of(argv, argv + argc, [](std::string_view each) { return each.starts_with("--benchmark_"); });
  if (google) benchmark::Initialize(&argc, argv);
  return bench::run(argc, argv, {}, google ? bench::run_google_benchmark : bench::print_tables);
}
