#include "kernels/audio/series.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace loopsmith::audio {
namespace {

using Counter = Value<std::int32_t>;

/// So many terms are added one after another, so that their multiplications and additions can be fused.
constexpr int chain = 8;
constexpr int shortest_block = 64;

/// Chains, joined as a tree.
Expr written_out(int first, int count, const std::function<Expr(int)>& term) {
  if (count > chain) {
    const int half = static_cast<int>(std::bit_floor(static_cast<unsigned>(count - 1)));
    const Expr lower = written_out(first, half, term);
    return lower + written_out(first + half, count - half, term);
  }
  Expr total = term(first);
  for (int k = 1; k < count; ++k) total += term(first + k);
  return total;
}

}  // namespace

// Errors are least when a block has as many terms as there are blocks.
Series::Series(int count, int most_written_out)
    : count_(count),
      block_(count > most_written_out ? std::max(shortest_block, static_cast<int>(std::sqrt(count))) : 0) {}

Expr Series::sum(const std::function<Expr(int)>& known,
                 const std::function<Expr(const Counter&)>& counted) const {
  if (!is_loop()) return written_out(0, count_, known);
  // One term stands outside, to give the type.
  const int looped = count_ - 1;
  const Expr last = known(looped);
  return repeat((looped + block_ - 1) / block_, last, [&](const Counter& block, Expr total) {
    const Counter first = block * block_;
    return total + repeat(min(looped - first, block_), constant(last.type(), 0),
                          [&](const Counter& k, Expr part) { return part + counted(first + k); });
  });
}

int Series::roundings() const {
  if (is_loop()) return block_ + count_ / block_ + 1;
  return chain + static_cast<int>(std::bit_width(static_cast<unsigned>(count_ / chain)));
}

}  // namespace loopsmith::audio
