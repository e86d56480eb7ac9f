#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <stdexcept>

#include "harness.hpp"

namespace bench {
namespace {

using Bytes = std::span<const std::byte>;
using Snapshot = std::vector<std::vector<std::byte>>;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double sample_seconds = 200e-6;  // Far above the clock's cost, and short enough to miss interrupts.
constexpr int least_rounds = 3;

template <class T>
double largest_difference(Bytes first, Bytes second) {
  double largest = 0;
  for (std::size_t at = 0; at + sizeof(T) <= first.size(); at += sizeof(T)) {
    T a;
    T b;
    std::memcpy(&a, &first[at], sizeof(T));
    std::memcpy(&b, &second[at], sizeof(T));
    if (a == b) continue;
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isnan(a) && std::isnan(b)) continue;
      if (!std::isfinite(a) || !std::isfinite(b)) return infinity;
      largest = std::max<double>(largest, std::abs(a - b) / std::max<T>(1, std::abs(a)));
    } else {
      const auto distance =
          static_cast<std::uint64_t>(std::max(a, b)) - static_cast<std::uint64_t>(std::min(a, b));
      largest = std::max(largest, static_cast<double>(distance));
    }
  }
  return largest;
}

double largest_difference(ls::Lane lane, Bytes a, Bytes b) {
  return with_type(lane, [&]<class T>(T) { return largest_difference<T>(a, b); });
}

Snapshot snapshot(const Case& subject) {
  Snapshot copies;
  for (const Output& output : subject.outputs) copies.emplace_back(output.bytes.begin(), output.bytes.end());
  return copies;
}

void compare(const Case& subject, const Contender& contender, const Snapshot& expected) {
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const auto [lane, actual] = subject.outputs[i];
    if (std::memcmp(expected[i].data(), actual.data(), actual.size()) == 0) continue;
    const double difference = subject.difference ? subject.difference(expected[i], actual)
                                                 : largest_difference(lane, expected[i], actual);
    if (difference > contender.tolerance)
      throw std::runtime_error(subject.name + ": the outputs of " + subject.contenders.front().name +
                               " and " + contender.name + " differ by " + std::to_string(difference));
  }
}

void check(const Case& subject) {
  if (subject.restore) subject.restore();
  const Snapshot before = snapshot(subject);
  subject.contenders.front().repeat(1);
  const Snapshot expected = snapshot(subject);
  for (const Contender& contender : std::span(subject.contenders).subspan(1)) {
    for (std::size_t i = 0; i < before.size(); ++i)
      std::ranges::copy(before[i], subject.outputs[i].bytes.begin());
    if (subject.restore) subject.restore();
    contender.repeat(1);
    compare(subject, contender, expected);
  }
}

double time_runs(const Contender& contender, std::size_t runs) {
  const auto start = std::chrono::steady_clock::now();
  contender.repeat(runs);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

std::size_t runs_in(double seconds, double each) {
  constexpr double clock_tick = 1e-8;
  return std::max<std::size_t>(static_cast<std::size_t>(std::ceil(seconds / std::max(each, clock_tick))), 1);
}

// The mean time of one run.
double sample(const Case& subject, const Contender& contender, std::size_t runs) {
  if (!subject.restore) return time_runs(contender, runs) / static_cast<double>(runs);
  double total = 0;
  for (std::size_t i = 0; i < runs; ++i) {
    subject.restore();
    total += time_runs(contender, 1);
  }
  return total / static_cast<double>(runs);
}

}  // namespace

std::vector<double> measure(const Case& subject, double seconds_each) {
  check(subject);
  const std::size_t count = subject.contenders.size();
  std::vector<double> best(count, infinity);
  std::vector<double> spent(count, 0);
  std::vector<std::size_t> runs(count, 1);
  const double sample_length = std::min(sample_seconds, seconds_each / least_rounds);
  // A single short run is too coarse for the clock, and finds the caches as the last contender left them. It
  // only tells how many runs make a sample.
  for (std::size_t i = 0; i < count && seconds_each > 0; ++i)
    runs[i] = runs_in(sample_length, sample(subject, subject.contenders[i], 1));
  for (int round = 0;; ++round) {
    const bool obligatory = round < (seconds_each > 0 ? least_rounds : 1);
    if (!obligatory && std::ranges::min(spent) >= seconds_each) return best;
    for (std::size_t i = 0; i < count; ++i) {
      if (!obligatory && spent[i] >= seconds_each) continue;
      const double seconds = std::max(sample(subject, subject.contenders[i], runs[i]), 1e-10);
      spent[i] += seconds * static_cast<double>(runs[i]);
      best[i] = std::min(best[i], seconds);
      runs[i] = runs_in(sample_length, best[i]);
    }
  }
}

}  // namespace bench
