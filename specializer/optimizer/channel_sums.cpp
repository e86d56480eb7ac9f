// A weighted sum of the bytes of one pixel, such as its luma, in the dword where they lie: one multiply-add
// joins them in pairs, and a second joins the pairs.
#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "specializer/optimizer/rules.hpp"

namespace loopsmith::optimizer {
namespace {

using Weights = std::array<std::int64_t, 4>;
using Order = std::array<int, 4>;

/// Two weights as `scale` times two signed bytes.
struct Pair {
  std::array<std::int64_t, 2> bytes;
  std::int64_t scale;
};

/// Of the sum of unsigned bytes with these weights.
ir::Range range_with(std::span<const std::int64_t> weights) {
  ir::Range range;
  for (const std::int64_t weight : weights)
    (weight < 0 ? range.low : range.high) += UINT8_MAX * static_cast<double>(weight);
  return range;
}

/// Without a scale if possible, and otherwise with the smallest bytes that leave it 16 bits.
std::optional<Pair> factored(std::int64_t first, std::int64_t second) {
  const auto scaled_by = [&](std::int64_t scale) {
    const Pair pair{{first / scale, second / scale}, scale};
    const bool fits = std::ranges::max(pair.bytes) <= INT8_MAX && range_with(pair.bytes).fits(Lane::i16);
    return fits ? std::optional(pair) : std::nullopt;
  };
  if (const std::optional<Pair> plain = scaled_by(1)) return plain;
  const std::int64_t common = std::gcd(first, second);
  for (std::int64_t part = (common - 1) / INT16_MAX + 1; part <= INT8_MAX; ++part) {
    if (common % part == 0) return scaled_by(common / part);
  }
  return {};
}

/// `weights` are those of the channels in `order`.
Rewrite in_pairs(const Term& pixel, const Order& order, const Weights& weights) {
  const std::optional<Pair> low = factored(weights[0], weights[1]);
  const std::optional<Pair> high = low ? factored(weights[2], weights[3]) : std::nullopt;
  if (!low || !high) return {};
  const auto joined = [](Lane half, std::int64_t first, std::int64_t second) {
    const Term zero = constant(half, 0);
    return make(Op::join, zero.like(first), zero.like(second));
  };
  const auto bytes_of = [&](const Pair& pair) { return joined(Lane::u8, pair.bytes[0], pair.bytes[1]); };
  const Expr pairs = make(Op::dot_bytes, bit_cast({Lane::u16, 2}, swizzle(pixel, order)),
                          combine(bytes_of(*low), bytes_of(*high)));
  const Term sum =
      make(Op::dot_words, bit_cast(Lane::u32, pairs), joined(Lane::u16, low->scale, high->scale));
  if (const ir::Range range = range_with(weights); range.fits(Lane::i32))
    pixel.graph().narrow(sum.ref(), range);
  return sum;
}

/// The heaviest of three channels can be in both pairs, and fill up the first.
Rewrite sharing_heaviest(const Term& pixel, const Weights& weights) {
  Order order{0, 1, 2, 3};
  std::ranges::stable_sort(order, {}, [&](int c) { return std::abs(weights[c]); });
  const auto [unused, light, middle, heavy] = order;
  if (weights[unused] != 0) return {};
  const std::int64_t taken = (weights[light] < 0) == (weights[heavy] < 0) ? std::abs(weights[light]) : 1;
  const std::int64_t share = (weights[heavy] < 0 ? -1 : 1) * (128 - taken);
  return in_pairs(pixel, {light, heavy, middle, heavy},
                  {weights[light], share, weights[middle], weights[heavy] - share});
}

}  // namespace

Rewrite weighted_channels(const Term& pixel, const Weights& weights) {
  const auto in_order = [&](Order order) {
    Weights ordered{};
    for (std::size_t i = 0; i < order.size(); ++i) {
      ordered[i] = weights[order[i]];
      order[i] = std::min(order[i], pixel.channel_count() - 1);
    }
    return in_pairs(pixel, order, ordered);
  };
  // The order of memory needs no shuffle.
  Rewrite sum = in_order({0, 1, 2, 3});
  if (!sum) sum = sharing_heaviest(pixel, weights);
  if (!sum) sum = in_order({0, 3, 1, 2});
  return sum ? sum : in_order({0, 2, 1, 3});
}

}  // namespace loopsmith::optimizer
