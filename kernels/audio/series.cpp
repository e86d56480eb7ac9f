#include "kernels/audio/series.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace loopsmith::audio {
namespace {

using Counter = Value<std::int32_t>;

/// So many terms are added one after another, so that their multiplications and additions can be fused.
constexpr int chain = 8;
constexpr int terms_per_pass = 4;
constexpr int shortest_block = 16;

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
      passes_(count > most_written_out ? (count - 1) / terms_per_pass : 0),
      block_(std::max(shortest_block, static_cast<int>(std::sqrt(count)) / terms_per_pass)) {}

Expr Series::sum(const std::function<Expr(int)>& known,
                 const std::function<Expr(const Counter&)>& counted) const {
  const int looped = passes_ * terms_per_pass;
  const Expr rest = written_out(looped, count_ - looped, known);
  if (passes_ == 0) return rest;
  return repeat((passes_ + block_ - 1) / block_, rest, [&](const Counter& block, Expr total) {
    const Counter first = block * block_;
    return total + repeat(min(passes_ - first, block_), constant(rest.type(), 0),
                          [&](const Counter& pass, Expr part) {
                            for (int k = 0; k < terms_per_pass; ++k)
                              part += counted((first + pass) * terms_per_pass + k);
                            return part;
                          });
  });
}

int Series::roundings() const {
  if (passes_ == 0) return chain + static_cast<int>(std::bit_width(static_cast<unsigned>(count_ / chain)));
  return block_ * terms_per_pass + passes_ / block_ + 1;
}

}  // namespace loopsmith::audio
