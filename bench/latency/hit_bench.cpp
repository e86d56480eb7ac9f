// The cost of a request that finds its kernel, beside the cache that one would write by hand.
#include <benchmark/benchmark.h>

#include <bit>
#include <cstdint>
#include <mutex>
#include <span>
#include <thread>
#include <unordered_map>
#include <vector>

#include <loopsmith/loopsmith.hpp>

namespace ls = loopsmith;

namespace {

constexpr ls::Kernel gain{"gain", [](float factor, bool limit, ls::InOut<float> x) {
                            x = x * factor;
                            if (limit) x = ls::min(x, 1.0f);
                          }};

// The argument is the number of keys, a power of two, which each thread goes through in turn.
template <class Lookup>
void look_up(benchmark::State& state, Lookup lookup) {
  // Until a process has had a second thread, glibc's mutexes leave out their atomic instructions.
  std::thread([] {}).join();
  const auto keys = static_cast<int>(state.range(0));
  for (int key = 0; key < keys; ++key) lookup(static_cast<float>(key), true);
  int key = 0;
  for ([[maybe_unused]] auto _ : state) {
    key = (key + 1) & (keys - 1);
    bool limit = true;
    benchmark::DoNotOptimize(limit);
    lookup(static_cast<float>(key), limit);
  }
}

// It includes taking and dropping a handle, which the map below does without.
void hit(benchmark::State& state) {
  look_up(state, [](float factor, bool limit) {
    const auto function = ls::specialize(gain, factor, limit);
    benchmark::DoNotOptimize(function.pointer());
  });
}

void mutex_and_map(benchmark::State& state) {
  static std::mutex mutex;
  static std::unordered_map<std::uint64_t, void*> functions;
  look_up(state, [](float factor, bool limit) {
    const std::uint64_t key = std::uint64_t{std::bit_cast<std::uint32_t>(factor)} * 2 + (limit ? 1 : 0);
    const std::lock_guard guard(mutex);
    benchmark::DoNotOptimize(functions[key]);
  });
}

// With several threads, the time shown is wall time over all their lookups: multiply by the threads to get
// the time of one lookup.
void keys_and_threads(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgName("keys")->Arg(1)->Arg(256)->Threads(1)->Threads(2)->UseRealTime();
}
BENCHMARK(hit)->Apply(keys_and_threads);
BENCHMARK(mutex_and_map)->Apply(keys_and_threads);

void hit_with_table(benchmark::State& state) {
  constexpr ls::Kernel first{
      "first", [](std::span<const std::uint8_t> table, ls::Out<std::uint8_t> out) { out = table[0]; }};
  const std::vector<std::uint8_t> table(static_cast<std::size_t>(state.range(0)));
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(ls::specialize(first, table).pointer());
}
BENCHMARK(hit_with_table)->ArgName("bytes")->Arg(16)->Arg(256)->Arg(65536);

void call(benchmark::State& state, bool checked) {
  const auto function = ls::specialize(gain, 1.0f, true);
  std::vector<float> values(16);
  for ([[maybe_unused]] auto _ : state) checked ? function(values) : function(values.data(), values.size());
}
BENCHMARK_CAPTURE(call, pointers, false);
BENCHMARK_CAPTURE(call, spans, true);

}  // namespace
