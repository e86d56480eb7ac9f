// Filters with a finite impulse response.
#include <loopsmith/audio.hpp>

#include <algorithm>
#include <bit>
#include <vector>

#include "kernels/audio/checks.hpp"
#include "kernels/audio/series.hpp"
#include "kernels/audio/weighted_sum.hpp"

namespace loopsmith::audio::detail {
namespace {

constexpr int most_taps = limits::margin + 1;
constexpr int largest_factor = 1024;

/// The margin that a filter needs.
Margins history(const char* kernel, std::size_t taps) {
  check_count(kernel, "taps", taps, most_taps);
  return {.left = static_cast<int>(taps) - 1};
}

/// Neighbouring results share no registers of samples, so each is a dot product of its own, run by run.
template <class T>
Value<T> windowed_sum(std::span<const float> taps, const In<T>& in) {
  const int count = static_cast<int>(taps.size());
  const int length = std::min(count, run_length);
  const int runs = (count + length - 1) / length;
  // Oldest first. The last run overlaps the one before it rather than reach past the newest sample.
  std::vector<float> weights(taps.rbegin(), taps.rend());
  weights.insert(weights.begin() + std::ptrdiff_t{runs - 1} * length, runs * length - count, 0.0F);

  const Series series(runs, most_runs_written_out);
  const int roundings = series.roundings() + static_cast<int>(std::bit_width(unsigned{run_length}));
  const Lane real = std::same_as<T, float> || float_suffices(taps, roundings) ? Lane::f32 : Lane::f64;
  const Expr products = series.sum([&](const auto& run) {
    using std::min;
    const auto first = run * length;
    const Expr samples = in.run(length, min(first, count - length) - (count - 1));
    return cast(real, samples) * cast(real, lookup_run(Lane::f32, std::as_bytes(std::span(weights)),
                                                       Value<std::int32_t>(first), length));
  });
  return to_sample<T>(sum_channels(products));
}

}  // namespace

template <class T>
Function<Out<T>, In<T>> Filters<T>::fir(std::span<const float> taps, const Options& options) {
  static constexpr Kernel kernel{"fir", [](std::span<const float> baked, Out<T> out, In<T> in) {
                                   in.declare_margins(history("fir", baked.size()));
                                   check_weights<T>("fir", baked);
                                   const auto past = [&](const auto& k) -> Value<T> { return in.at(-k); };
                                   out = weighted_sum(baked, Samples<T>{past, past});
                                 }};
  return specialize(options, kernel, taps);
}

template <class T>
DynamicFunction Filters<T>::variable_fir(std::size_t tap_count, const Options& options) {
  static constexpr Kernel kernel{
      "variable_fir", [](std::size_t count, Builder& builder) {
        auto out = builder.add<Out<T>>();
        const auto in = builder.add<In<T>>();
        in.declare_margins(history("variable_fir", count));
        const Table<Any> taps = builder.table(Lane::f32, count);
        // Each tap that is written out takes a register for the whole call.
        constexpr int most_written_out = 12;
        out = to_sample<T>(Series(static_cast<int>(count), most_written_out).sum([&](const auto& k) -> Expr {
          return cast<float>(in.at(-k)) * taps[k];
        }));
      }};
  return specialize(options, kernel, tap_count);
}

template <class T>
Function<Out<T>, In<T>> Filters<T>::decimate(int factor, std::span<const float> taps,
                                             const Options& options) {
  static constexpr Kernel kernel{"decimate",
                                 [](int step, std::span<const float> baked, Out<T> out, In<T> in) {
                                   check_count("decimate", "samples for each result", step, largest_factor);
                                   in.declare_rate(step, 1);
                                   in.declare_margins(history("decimate", baked.size()));
                                   check_weights<T>("decimate", baked);
                                   out = windowed_sum(baked, in);
                                 }};
  return specialize(options, kernel, factor, taps);
}

template struct Filters<std::int16_t>;
template struct Filters<float>;

}  // namespace loopsmith::audio::detail
