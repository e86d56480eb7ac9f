#include "specializer/scalar/reductions.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <functional>
#include <numeric>
#include <span>

namespace loopsmith::scalar {
namespace {

bool is_float_sum(const Output& output) {
  return output.fold != nullptr && output.effect->op == Op::add && output.type.lane == Lane::f32;
}

template <class Key, class Better>
void locate_by(Better better, const std::byte* bytes, const std::byte* positions, std::size_t count,
               Tally& tally) {
  const auto* keys = reinterpret_cast<const Key*>(bytes);
  std::size_t found = count;
  std::size_t i = 0;
  Key best{};
  std::memcpy(&best, &tally.extreme, sizeof best);
  if (tally.count == 0) {
    while (i < count && std::isnan(keys[i])) ++i;
    if (i < count) best = keys[found = i];
  }
  for (; i < count; ++i) {
    if (better(keys[i], best)) best = keys[found = i];
  }
  if (found == count) return;
  tally.count = 1;
  std::memcpy(&tally.extreme, &best, sizeof best);
  std::memcpy(&tally.position, positions + found * sizeof best, sizeof best);
}

}  // namespace

void fold(const Output& output, std::byte* accumulators, const std::byte* values, std::size_t count) {
  alignas(scratch_alignment) std::array<std::byte, 8 * largest_block> folded;
  const std::array<const void*, 2> operands{values, accumulators};
  output.fold({.type = output.type}, folded.data(), operands.data(), count);
  std::memcpy(accumulators, folded.data(), count * output.size);
}

void flush(const Output& output, std::byte* accumulators, std::size_t count, Tally& tally) {
  if (!is_float_sum(output)) return;
  const std::span partial(reinterpret_cast<float*>(accumulators), count);
  tally.sum = std::accumulate(partial.begin(), partial.end(), tally.sum);
  std::ranges::fill(partial, 0.0F);
}

void conclude(const Output& output, std::byte* accumulators, std::size_t count, const Tally& tally) {
  const std::size_t size = output.size;
  for (; count > 1; count -= count / 2)
    fold(output, accumulators, accumulators + (count - count / 2) * size, count / 2);
  if (is_float_sum(output)) {
    auto& sum = *reinterpret_cast<float*>(accumulators);
    sum = static_cast<float>(sum + tally.sum);
  }
  // Which of two zeros a minimum keeps depends on the order; the result is always the positive one.
  if (is_float(output.type.lane)) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, accumulators, size);
    if (bits == ir::top_bit(output.type.lane)) std::memset(accumulators, 0, size);
  }
}

void locate(const Output& output, const std::byte* keys, const std::byte* positions, std::size_t count,
            Tally& tally) {
  const auto by = [&]<class Key>(Key) {
    if (output.effect->op == Op::min) return locate_by<Key>(std::less{}, keys, positions, count, tally);
    locate_by<Key>(std::greater{}, keys, positions, count, tally);
  };
  switch (output.type.lane) {
    case Lane::u32: return by(std::uint32_t{});
    case Lane::i32: return by(std::int32_t{});
    case Lane::u64: return by(std::uint64_t{});
    case Lane::i64: return by(std::int64_t{});
    case Lane::f32: return by(float{});
    default: return by(double{});
  }
}

}  // namespace loopsmith::scalar
