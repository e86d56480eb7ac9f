#include "kernels/audio/series.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace loopsmith::audio {
namespace {

using Counter = Value<std::int32_t>;

/// So many terms are added one after another, so that their multiplications and additions can be fused.
constexpr int chain = 8;
/// A pass of the inner loop adds a chain of terms that are this far apart: a whole register of floats, or
/// half of one. A filter then reads the same registers of samples for one term as for the next, but for other
/// results.
constexpr int passes = 8;
constexpr int block = chain * passes;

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

Expr Series::sum(const std::function<Expr(int)>& known,
                 const std::function<Expr(const Counter&)>& counted) const {
  if (!is_loop()) return written_out(0, count_, known);
  // One term stands outside, to give the type.
  const int looped = count_ - 1;
  const Expr last = known(looped);
  const int blocks = looped / block;
  const Expr rest = repeat(looped % block, last,
                           [&](const Counter& k, Expr total) { return total + counted(k + blocks * block); });
  return repeat(blocks, rest, [&](const Counter& number, Expr total) {
    return total + repeat(passes, constant(last.type(), 0), [&](const Counter& k, Expr part) {
             return part +
                    written_out(0, chain, [&](int i) { return counted(number * block + k + i * passes); });
           });
  });
}

int Series::roundings() const {
  if (is_loop()) return block + count_ / block + 1;
  return chain + static_cast<int>(std::bit_width(static_cast<unsigned>(count_ / chain)));
}

}  // namespace loopsmith::audio
