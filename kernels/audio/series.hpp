// Sums of any number of terms, in code of a bounded size.
#pragma once

#include <cstdint>
#include <functional>

#include <loopsmith/loopsmith.hpp>

namespace loopsmith::audio {

/// Terms are written out as long as their code stays in the processor's caches and compiles in a moment.
inline constexpr int most_terms_written_out = 512;

/// A sum whose terms are written out, or else become a loop. Either way they are added in groups, so that
/// rounding errors grow slowly with their number.
class Series {
 public:
  /// `count` is at least 1.
  explicit Series(int count, int most_written_out = most_terms_written_out)
      : count_(count), is_loop_(count > most_written_out) {}

  /// Term k is `known(k)` where it is written out, and `counted(k)` in a loop.
  [[nodiscard]] Expr sum(const std::function<Expr(int)>& known,
                         const std::function<Expr(const Value<std::int32_t>&)>& counted) const;
  [[nodiscard]] Expr sum(const auto& term) const { return sum(term, term); }

  [[nodiscard]] bool is_loop() const { return is_loop_; }
  /// No term is rounded more often than this, counting once for the product that it is.
  [[nodiscard]] int roundings() const;

 private:
  int count_;
  bool is_loop_;
};

/// The samples that a filter takes in one read, when each result has a window of its own: a register's worth
/// on the widest tier.
inline constexpr int run_length = 16;

/// A sum of runs that is longer than this many becomes a loop.
inline constexpr int most_runs_written_out = 64;

/// A sum of floats as a sample: rounded and saturated if T is an integer.
template <class T>
[[nodiscard]] Value<T> to_sample(Expr sum) {
  return Value<T>(cast(lane_of<T>, is_float(lane_of<T>) ? sum : round(sum)));
}

}  // namespace loopsmith::audio
