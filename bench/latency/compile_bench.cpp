// The time from a description to a callable function, and the memory that the result takes.
#include <benchmark/benchmark.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>

#include "src_over.hpp"

namespace latency {
namespace {

std::optional<double> seconds_in_new_process(std::string library) {
  std::string program =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename(FIRST_REQUEST_PROGRAM);
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) return std::nullopt;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  const std::array<char*, 3> arguments{program.data(), library.data(), nullptr};
  pid_t child = 0;
  int status = -1;
  if (posix_spawn(&child, program.c_str(), &actions, nullptr, arguments.data(), environ) == 0) {
    waitpid(child, &status, 0);
  }
  posix_spawn_file_actions_destroy(&actions);

  std::array<char, 64> output{};
  const bool answered = status == 0 && read(ends[0], output.data(), output.size() - 1) > 0;
  for (const int end : ends) close(end);
  return answered ? std::optional(std::strtod(output.data(), nullptr)) : std::nullopt;
}

void cold_compile(benchmark::State& state, const char* library) {
  for ([[maybe_unused]] auto _ : state) {
    const std::optional<double> seconds = seconds_in_new_process(library);
    if (!seconds) {
      state.SkipWithError("the new process did not produce correct machine code");
      break;
    }
    state.SetIterationTime(*seconds);
  }
}
BENCHMARK_CAPTURE(cold_compile, loopsmith, "loopsmith")
    ->UseManualTime()
    ->Iterations(100)
    ->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(cold_compile, orc, "orc")->UseManualTime()->Iterations(100)->Unit(benchmark::kMicrosecond);

// Both warm compiles include freeing the result.
void warm_compile(benchmark::State& state, ls::Isa isa) {
  ls::Specializer specializer;
  if (ls::resolve({.isa = isa}).isa != isa) state.SkipWithError("this processor lacks the tier");
  if (!is_correct(LoopsmithSrcOver(specializer, {.isa = isa})))
    state.SkipWithError("no correct machine code");
  for ([[maybe_unused]] auto _ : state) {
    specializer.clear();
    const LoopsmithSrcOver blend(specializer, {.isa = isa});
  }
  state.counters["cached_bytes"] = static_cast<double>(specializer.statistics().bytes);
}
BENCHMARK_CAPTURE(warm_compile, avx512, ls::Isa::avx512)->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(warm_compile, avx2, ls::Isa::avx2)->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(warm_compile, sse2, ls::Isa::sse2)->Unit(benchmark::kMicrosecond);

void warm_compile_orc(benchmark::State& state) {
  if (!is_correct(OrcSrcOver())) state.SkipWithError("no correct machine code");
  for ([[maybe_unused]] auto _ : state) const OrcSrcOver blend;
}
BENCHMARK(warm_compile_orc)->Name("warm_compile/orc")->Unit(benchmark::kMicrosecond);

// A new constant on every request, so that each compile also evicts.
void compile_in_full_cache(benchmark::State& state) {
  constexpr ls::Kernel add{"add", [](int addend, ls::InOut<int> x) { x = x + addend; }};
  ls::Specializer specializer({.budget = std::size_t{4} << 20});
  int addend = 0;
  while (specializer.statistics().evictions == 0) {
    for (int i = 0; i < 1000; ++i) static_cast<void>(specializer.specialize(add, ++addend));
  }
  for ([[maybe_unused]] auto _ : state) static_cast<void>(specializer.specialize(add, ++addend));
}
BENCHMARK(compile_in_full_cache)->Unit(benchmark::kMicrosecond);

// Each step is two operations and a constant of its own, with more values live than there are registers.
constexpr ls::Kernel recurrence{"recurrence", [](std::size_t steps, ls::InOut<float> x) {
                                  std::array<ls::Value<float>, 40> recent;
                                  recent.fill(x);
                                  ls::Value<float> v = x;
                                  for (std::size_t i = 0; i < steps; ++i) {
                                    v = v * (1.5f + static_cast<float>(i)) + recent[i % recent.size()];
                                    recent[i % recent.size()] = v;
                                  }
                                  x = v;
                                }};

void compile_by_size(benchmark::State& state) {
  ls::Specializer specializer;
  const auto operations = state.range(0);
  const std::string reason = specializer.specialize(recurrence, operations / 2).fallback_reason();
  if (!reason.empty()) state.SkipWithError(reason.c_str());
  for ([[maybe_unused]] auto _ : state) {
    specializer.clear();
    static_cast<void>(specializer.specialize(recurrence, operations / 2));
  }
  state.counters["per_operation"] = {
      static_cast<double>(operations),
      benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert};
}
BENCHMARK(compile_by_size)->RangeMultiplier(4)->Range(16, 16384)->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace latency
