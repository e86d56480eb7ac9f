// Products that are scaled down again, as in Q15 arithmetic, by the multiplies that drop low bits.
#include <algorithm>

#include "specializer/optimizer/lifting.hpp"

namespace loopsmith::optimizer {
namespace {

/// a * b / 2^shift by `op`, which divides its product by 2^wanted, after scaling a factor that does not vary.
Rewrite scaled_product(Op op, Lane lane, const Term& product, int shift, int wanted) {
  if (!product.is_exact(Op::mul) || !available_in(lane, product.a()) || !available_in(lane, product.b()))
    return {};
  const Term b = product.b();
  const auto scale = static_cast<double>(std::uint64_t{1} << (wanted - shift));
  if (shift != wanted && (b.varies() || !ir::Range{b.range.low * scale, b.range.high * scale}.fits(lane)))
    return {};
  return make(op, cast(lane, product.a()), cast(lane, b) << (wanted - shift));
}

Rewrite high_product(const Term& product, int shift) {
  for (const Lane lane : {Lane::i16, Lane::u16, Lane::i32, Lane::u32}) {
    const int width = ir::width_of(lane);
    if (size_of(lane) > std::max(product.size() / 2, std::min(product.size(), 2))) break;
    if (const Rewrite high = scaled_product(Op::mul_high, lane, product, std::min(shift, width), width))
      return *high >> std::max(shift - width, 0);
  }
  return {};
}

/// (x * y) >> shift, rounded down or to nearest, where x is a 16-bit number and the product is wider. The
/// lowest 16 bits of that can be had without widening anything. They are the same if the product wraps at 32
/// bits.
class WordProduct {
 public:
  static std::optional<WordProduct> of(const Term& t) {
    if (!t.is(Op::shr) || !shifts_by(t, 16)) return {};
    const auto shift = static_cast<int>(t.b().bits());
    const Term sum = t.a().unwrapped();
    const bool rounds = sum.is(Op::add) && sum.b().has_bits(std::uint64_t{1} << (shift - 1));
    const Term product = rounds ? sum.a().unwrapped() : sum;
    if (!product.is(Op::mul) || product.size() <= 2) return {};
    // Only signed lanes have a rounding product.
    for (const Lane lane : rounds ? std::array{Lane::i16, Lane::u16} : std::array{Lane::u16, Lane::i16}) {
      if (t.target().cost(Op::mul_high, lane) == 1 && available_in(lane, product.a()) &&
          (!product.b().varies() || available_in(lane, product.b())))
        return WordProduct(product, lane, shift, rounds, !sum.range.wrapped && !product.range.wrapped);
    }
    return {};
  }

  /// Whether it costs so little that it pays even if the result is extended again.
  [[nodiscard]] bool is_short() const { return !y_.varies() || can_scale_factors(); }

  [[nodiscard]] Expr low_bits(Lane result) const {
    const Expr x = cast(lane_, x_);
    const Expr y = cast(lane_, y_);
    if (can_scale_factors()) {
      const int in_y = std::min(missing(), room_of(y_));
      return cast(result, times_fraction(x << (missing() - in_y), y << in_y));
    }
    if (!y_.varies()) {
      const auto [whole, fraction] = split_factor();
      return cast(result, times_fraction(x, fraction)) + cast(result, x) * cast(result, whole);
    }
    const Expr low = cast(Lane::u16, x * y);
    const Expr high = cast(Lane::u16, mul_high(x, y));
    return cast(result,
                (high << (16 - shift_)) + (rounds_ ? average(low >> (shift_ - 1), 0) : low >> shift_));
  }

  /// A factor near 1 adds a fraction of x to x, and that sum can saturate.
  [[nodiscard]] Rewrite saturated(Lane result) const {
    if (result != lane_ || !is_exact_ || !y_.is(Op::constant) || !y_.range.within(0, 2 << shift_)) return {};
    const auto [whole, fraction] = split_factor();
    const Expr x = cast(lane_, x_);
    return Term(whole).has_bits(1) ? Rewrite(add_sat(x, times_fraction(x, fraction))) : std::nullopt;
  }

 private:
  WordProduct(const Term& product, Lane lane, int shift, bool rounds, bool is_exact)
      : x_(product.a()),
        y_(product.b()),
        lane_(lane),
        shift_(shift),
        dropped_(rounds && shift < 16 && lane == Lane::i16 && product.target().cost(Op::mul_round, lane) == 1
                     ? 15
                     : 16),
        rounds_(rounds),
        is_exact_(is_exact) {}

  /// (x * fraction) >> `dropped_`, rounded as the whole is.
  [[nodiscard]] Expr times_fraction(Expr x, Expr fraction) const {
    if (dropped_ == 15) return mul_round(x, fraction);
    const Expr high = mul_high(x, fraction);
    return rounds_ ? high + cast(lane_, cast(Lane::u16, x * fraction) >> 15) : high;
  }

  /// How many more bits that drops than the shift does.
  [[nodiscard]] int missing() const { return dropped_ - shift_; }

  /// How far a factor can be shifted left in its lane.
  [[nodiscard]] int room_of(const Term& factor) const {
    return std::max((is_signed(lane_) ? 15 : 16) - factor.node.magnitude_bits, 0);
  }
  [[nodiscard]] bool can_scale_factors() const {
    return y_.fits(lane_) && room_of(x_) + room_of(y_) >= missing();
  }

  /// y / 2^shift as a whole number and a fraction.
  [[nodiscard]] std::pair<Expr, Expr> split_factor() const {
    const Expr scaled = cast(Lane::i32, y_) << missing();
    const Expr fraction = cast(lane_, dropped_ == 15 ? scaled & 0x7FFF : scaled);
    return {(scaled - cast(Lane::i32, fraction)) >> dropped_, fraction};
  }

  Term x_;
  Term y_;
  Lane lane_;
  int shift_;
  int dropped_;  // By the multiply that suits.
  bool rounds_;
  bool is_exact_;
};

/// x / 2^shift rounded to nearest, in the lanes of x, where adding the half first needs wider ones or is one
/// operation more.
Rewrite rounding_shift(const Term& t) {
  const Term x = rounded_by(t);
  const auto shift = static_cast<int>(t.b().bits());
  const bool has_average = has_quick_average(x.lane());
  const bool is_one_average = has_average && shift == 1 && t.target().has(Op::average, x.lane());
  if (x.same_as(t) || (x.size() >= t.a().unwrapped().size() && !is_one_average) || shift >= x.width())
    return {};
  if (x.lane() == Lane::i16 && t.target().cost(Op::mul_round, Lane::i16) == 1)
    return mul_round(x, 1 << (15 - shift));
  const Expr twice = x >> (shift - 1);
  if (has_average) return average(twice, 0);
  // Its interval would not show that the two halves differ by 1 at most.
  const Term result = twice - (twice >> 1);
  t.graph().narrow(result.ref(), t.range);
  return result;
}

/// If a factor has two bits to spare, the high half of the product can hold the rounding bit too.
Rewrite round_high_product(const Term& a, const Term& b) {
  if (!b.range.within(-0x2000, 0x1FFF)) return {};
  const Term halves = mul_high(a, b * 4);
  return halves.range.low >= 0 ? average(halves, 0) : (halves + 1) >> 1;
}

/// The multiplier m, if any, with (x * m + 2^14) >> 15 == (x * factor + offset) / divisor for x in 0 to
/// `most`.
std::optional<std::int64_t> find_multiplier(std::int64_t most, std::int64_t factor, std::int64_t offset,
                                            std::int64_t divisor) {
  if (factor < 0 || factor > divisor || offset < 0 || offset >= divisor) return {};
  // The multipliers that serve one x are an interval; those that serve all are what is left of [low, high].
  constexpr std::int64_t reach = 64;
  std::int64_t low = std::max<std::int64_t>((factor << 15) / divisor - reach, 0);
  std::int64_t high = std::min<std::int64_t>(low + 2 * reach, INT16_MAX);
  std::int64_t quotient = 0;
  std::int64_t remainder = offset;
  for (std::int64_t x = 1; x <= most; ++x) {
    remainder += factor;
    const std::int64_t carry = remainder >= divisor ? 1 : 0;
    quotient += carry;
    remainder -= carry * divisor;
    while (low <= high && (x * low + 0x4000) >> 15 < quotient) ++low;
    while (low <= high && (x * high + 0x4000) >> 15 > quotient) --high;
    if (low > high) return {};
  }
  return low;
}

// clang-format off
constexpr std::array rules{
  RULE(high_product, shr, integers, shifts_by(t, 63),
       high_product(a.unwrapped(), static_cast<int>(b.bits()))),
  RULE(rounding_product, shr, integers,
       shifts_by(t, 15) && t.fits(Lane::i16) && t.target().has(Op::mul_round, Lane::i16),
       scaled_product(Op::mul_round, Lane::i16, rounded_by(t), static_cast<int>(b.bits()), 15)),
  RULE(shift_by_rounding_product, shr, integers, shifts_by(t, 30),
       exact_multiplier(a, std::int64_t{1} << b.bits())),
  RULE(rounding_shift, shr, integers, shifts_by(t, 31), rounding_shift(t)),
  RULE(round_high_product, mul_round, only(Lane::i16),
       t.varies() && t.target().cost(Op::mul_round, t.lane()) > 3,
       b.range.within(-0x2000, 0x1FFF) ? round_high_product(a, b) : round_high_product(b, a)),
};
// clang-format on

}  // namespace

constinit const std::span<const Rule> product_rules = rules;

// This waits for the finished graph, since a plain 16-bit product will do if only a byte of the result is
// kept.
constinit const SoleUseRule narrow_scaled_product{
    .match = [](const Term& t) -> std::optional<ir::Ref> {
      const std::optional<WordProduct> product = WordProduct::of(t);
      if (!product || !product->is_short() || (!t.fits(Lane::i16) && !t.fits(Lane::u16))) return {};
      return t.node.operands[0];
    },
    .rewrite = [](const Term& t) -> Rewrite {
      const std::optional<WordProduct> product = WordProduct::of(t);
      if (!product) return {};
      const Term result = product->low_bits(t.fits(Lane::i16) ? Lane::i16 : Lane::u16);
      t.graph().narrow(result.ref(), t.range);
      return result;
    }};

bool is_scaled_word_product(const Term& t) { return WordProduct::of(t).has_value(); }

Rewrite low_word_of_scaled_product(const Term& t) {
  const std::optional<WordProduct> product = WordProduct::of(t);
  return product ? Rewrite(product->low_bits(Lane::u16)) : std::nullopt;
}

Rewrite saturated_scaled_product(Lane lane, const Term& t) {
  const std::optional<WordProduct> product = WordProduct::of(t);
  return product ? product->saturated(lane) : std::nullopt;
}

Rewrite exact_multiplier(const Term& dividend, std::int64_t divisor) {
  constexpr double most_inputs = 1023;  // The search tries every one.
  const auto [product, offset] = dividend.with_offset();
  if (!dividend.target().has(Op::mul_round, Lane::i16) || !product.is_exact(Op::mul) || divisor > INT32_MAX)
    return {};
  const Term x = product.a();
  const Term factor = product.b();
  if (!factor.node.is_constant() || !factor.range.within(0, INT32_MAX) || !x.range.within(0, most_inputs) ||
      !x.is_free_in(2))
    return {};
  ir::Graph& graph = x.graph();
  const int count = factor.is(Op::constant) ? 1 : factor.channel_count();
  std::array<std::uint64_t, max_channels> multipliers{};
  for (int c = 0; c < count; ++c) {
    const std::optional<std::int64_t> found = find_multiplier(
        static_cast<std::int64_t>(x.range.high),
        static_cast<std::int64_t>(graph.program().constant_bits(factor.node, c)), offset, divisor);
    if (!found) return {};
    multipliers[c] = *found;
  }
  const ir::Ref constant = graph.constant(x.node.type.with(Lane::i16), std::span(multipliers).first(count));
  return mul_round(cast(Lane::i16, x), graph.expr(constant));
}

}  // namespace loopsmith::optimizer
