#include "specializer/math/angle.hpp"

#include <array>
#include <cstdint>
#include <numbers>

#include "specializer/ir/graph.hpp"
#include "specializer/math/coefficients.hpp"
#include "specializer/math/format.hpp"

namespace loopsmith::math {
namespace {

/// Cody and Waite's reduction: x - n pi/2 with pi/2 in five pieces. The first two subtractions are exact, and
/// the errors of the others are kept. The products are exact only while n is short.
ReducedAngle reduce_moderate(Expr x) {
  const Format& format = format_of(x);
  const Terms pieces = format.half_pi;
  const Expr rounded = x * (2 * std::numbers::inv_pi) + format.rounder();
  const Expr n = rounded - format.rounder();
  Expr r = x - n * pieces[0] - n * pieces[1];
  Expr error = n * -pieces[4];
  for (const double piece : pieces.subspan(2, 2)) {
    const Expr next = r - n * piece;
    error = r - next - n * piece + error;
    r = next;
  }
  return {bits_of(rounded), r + error};
}

/// The 64 bits of 1 / (2 pi) that follow the first `skipped` after the binary point.
constexpr std::uint64_t turn_bits(int skipped) {
  if (skipped < 0) return skipped <= -64 ? 0 : turns_per_radian[0] >> -skipped;
  const int shift = skipped % 64;
  const std::uint64_t first = turns_per_radian[skipped / 64];
  return shift == 0 ? first : first << shift | turns_per_radian[skipped / 64 + 1] >> (64 - shift);
}

/// Exponents share a table entry in groups of 2 to this power. The rest of the exponent shifts the
/// significand, which still fits a signed word.
constexpr int group_bits = 3;

/// For each group of exponents from that of 2 up, three words of the fraction of a turn that one unit of the
/// shifted significand makes. The last is kept as a float, in units of the lowest bit of the first.
template <class Word, class Float>
struct TurnTable {
  static constexpr int width = 8 * sizeof(Word);
  static constexpr int bias = std::numeric_limits<Float>::max_exponent - 1;
  static constexpr int groups = (bias + 1) >> group_bits;

  constexpr TurnTable() {
    for (int group = 0; group < groups; ++group) {
      const int skipped = (group << group_bits) + 2 - std::numeric_limits<Float>::digits;
      high[group] = static_cast<Word>(turn_bits(skipped) >> (64 - width));
      middle[group] = static_cast<Word>(turn_bits(skipped + width) >> (64 - width));
      low[group] = static_cast<Float>(static_cast<double>(turn_bits(skipped + 2 * width)) *
                                      (width == 32 ? 0x1p-96 : 0x1p-128));
    }
  }

  std::array<Word, groups> high{};
  std::array<Word, groups> middle{};
  std::array<Float, groups> low{};
};

/// `mul_high`, from half words on a target that cannot compile it.
Expr high_product(Expr a, Expr b) {
  const Lane lane = a.type().lane;
  if (ir::Graph::current().capabilities().compiles(Op::mul_high, lane)) return mul_high(a, b);
  const int half = ir::width_of(lane) / 2;
  const auto low = [&](Expr x) { return x & (ir::all_ones(lane) >> half); };
  const Expr first = (a >> half) * low(b) + (low(a) * low(b) >> half);
  const Expr second = low(a) * (b >> half) + low(first);
  return (a >> half) * (b >> half) + (first >> half) + (second >> half);
}

/// Payne and Hanek's reduction, for a finite x >= 2. The significand is multiplied by just those bits of
/// 1 / (2 pi) that make neither whole turns nor a negligible part of one.
///
/// With words of w bits, the product is in units of 2^-w turns. No f32 or f64 comes closer to a multiple of
/// pi/2 than one such unit, so a float is precise enough for the fraction of a unit.
template <class Word, class Float>
ReducedAngle reduce_large(Expr x) {
  static constexpr TurnTable<Word, Float> table;
  constexpr int width = table.width;
  constexpr int half = width / 2;
  using Signed = std::make_signed_t<Word>;
  const Format& format = format_of(x);
  const int kept = format.fraction_bits + group_bits;

  // x = significand * 2^(8 * group + constant), where the significand is a whole number.
  const Expr bits = bits_of(x);
  const Expr group = bits >> kept & (table.groups - 1);
  const Expr real_significand =
      from_bits((bits & ((Word{1} << kept) - 1)) +
                ir::float_bits(lane_of<Float>, static_cast<double>(format.hidden_bit())));
  const Expr significand = width == 32
                               ? cast<Word>(operate(Op::to_int, std::array<Operand, 1>{real_significand}))
                               : ((bits & (format.hidden_bit() - 1)) | format.hidden_bit())
                                     << (bits >> format.fraction_bits & ((1 << group_bits) - 1));

  // The lower word of the product is read as signed, so its top bit carries into the upper word.
  const Expr middle = lookup(table.middle, group);
  const Expr lower = significand * middle;
  const Expr upper =
      significand * lookup(table.high, group) + high_product(significand, middle) + (lower >> (width - 1));
  const Expr fraction = cast<Float>(cast<Signed>(lower)) * std::ldexp(1.0, -width) +
                        real_significand * lookup(table.low, group);

  // Below the two bits of the quadrant stands a signed number of units. Its halves convert exactly.
  const Expr coarse = cast<Float>(cast<Signed>(upper << 2) >> half) * std::ldexp(1.0, half - 2);
  const Expr fine = cast<Float>(upper & ((Word{1} << (half - 2)) - 1));
  const Expr head = head_of(coarse + fine);
  const Expr tail = coarse - head + fine + fraction;

  const Terms pieces = format.half_pi;
  const double unit = std::ldexp(1.0, 2 - width);  // In quadrants.
  const Expr small =
      head * ((pieces[1] + pieces[2] + pieces[3]) * unit) + tail * (std::numbers::pi / 2 * unit);
  return {(upper + (Word{1} << (width - 3))) >> (width - 2), head * (pieces[0] * unit) + small};
}

}  // namespace

ReducedAngle reduce_angle(Expr x) {
  const bool single = x.type().lane == Lane::f32;
  const double longest_moderate = single ? 1e4 : 1e9;
  const ReducedAngle moderate = reduce_moderate(x);
  if (known_within(x, 0, longest_moderate)) return moderate;
  if (target().fast()) return {moderate.quadrant, limit(moderate.rest, -1, 1)};
  const ReducedAngle large =
      single ? reduce_large<std::uint32_t, float>(x) : reduce_large<std::uint64_t, double>(x);
  // The moderate reduction makes the NaN that an infinity must give.
  const Expr is_large = x > longest_moderate && x < infinity;
  return {guard(is_large, large.quadrant, moderate.quadrant), guard(is_large, large.rest, moderate.rest)};
}

}  // namespace loopsmith::math
