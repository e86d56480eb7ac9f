// What the loops that filter have in common: how they read a sample, and how they write a sum.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include <loopsmith/builder.hpp>

#include "kernels/pixel/resize/passes.hpp"

namespace loopsmith::pixel::detail {

/// What the loop of a pass does. A long filter takes several calls, which keep their sums in a row between
/// them.
struct Sum {
  Coding from;
  Coding to;
  std::uint8_t channels = 1;
  std::uint8_t taps = 1;
  bool real = false;
  bool continues = false;  ///< It starts from the sums so far.
  bool finishes = true;    ///< It writes samples, rather than sums.
  std::uint8_t shift = 0;  ///< An integer sample is (sum + bias) >> shift,
  std::int32_t bias = 0;
  float gain = 1;  ///< and a real one is sum * gain + offset.
  float offset = 0;
  std::int32_t alpha = no_alpha;  ///< As in Resampling.

  [[nodiscard]] Lane lane() const { return real ? Lane::f32 : Lane::i32; }
  /// Integer weights come in pairs, as a multiply-add takes them.
  [[nodiscard]] int weights_in_word() const { return real ? 1 : 2; }
  [[nodiscard]] int weight_words() const { return (taps + weights_in_word() - 1) / weights_in_word(); }
  [[nodiscard]] Type weight_type() const { return real ? Type(Lane::f32) : Type(Lane::i16, 2); }
  [[nodiscard]] auto key() const { return std::bit_cast<std::array<std::uint32_t, 7>>(*this); }
};

/// The number in a stored lane.
[[nodiscard]] inline Expr sample_of(const Sum& sum, Expr lane) {
  if (sum.from.bits < 8 * size_of(sum.from.lane)) lane = lane >> sum.from.shift & ((1 << sum.from.bits) - 1);
  return sum.from.lane == Lane::f32 ? lane : cast<std::int32_t>(lane);
}

/// The stored lane for a whole number, which saturates.
[[nodiscard]] inline Expr lane_of_sample(const Sum& sum, Expr number) {
  Expr lane = saturate(sum.to.lane, number);
  if (sum.alpha != no_alpha) lane = min(lane, lane[sum.alpha]);
  return sum.to.bits < 8 * size_of(sum.to.lane) ? min(lane, (1 << sum.to.bits) - 1) << sum.to.shift : lane;
}

/// Declares the sums so far, if the loop continues, and then its output.
inline void store(const Sum& sum, Expr total, Builder& builder) {
  if (sum.continues) total += builder.in(total.type());
  if (sum.finishes) {
    if (sum.real && (sum.gain != 1 || sum.offset != 0)) total = total * sum.gain + sum.offset;
    if (sum.to.lane != Lane::f32)
      total = lane_of_sample(sum, sum.real ? round(total) : (total + sum.bias) >> sum.shift);
  }
  builder.out(total.type()) = total;
}

}  // namespace loopsmith::pixel::detail
