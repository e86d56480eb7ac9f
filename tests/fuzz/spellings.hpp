// Idioms of C programmers, who compute in wide lanes and choose with comparisons. As in idioms.hpp, random
// details may put them just outside a rule.
#pragma once

#include "tests/fuzz/draft.hpp"

namespace loopsmith::fuzz {

class Spellings : public Draft {
 public:
  using Draft::Draft;

 protected:
  void spelling() {
    (this->*random_.one_of({&Spellings::weighted_mean,
                            &Spellings::nested_selects,
                            &Spellings::distance,
                            &Spellings::pixel_word,
                            &Spellings::short_fractions,
                            &Spellings::through_doubles,
                            &Spellings::divisibility,
                            &Spellings::wide_threshold,
                            &Spellings::wide_sum,
                            &Spellings::piecewise,
                            &Spellings::repeated_bounds,
                            &Spellings::scalings,
                            &Spellings::padding,
                            &Spellings::biased_field,
                            &Spellings::cipher,
                            &Spellings::repeated_condition,
                            &Spellings::binomial,
                            &Spellings::full_scale,
                            &Spellings::quantize,
                            &Spellings::ramp,
                            &Spellings::channel_by_channel}))();
  }

  double about(double value) { return value + random_.one_of({0, 0, 0, 0, 1, -1}); }
  Id comparison(Id a, Id b) { return apply(random_.one_of({Op::lt, Op::le}), {a, b}); }
  Id uniform_or_constant(Type type) { return random_.percent(70) ? emit(type, "uniform") : constant(type); }

 private:
  /// Constants are applied in turn, in lanes that may grow, and a shift may round the result.
  void scalings() {
    const Type type = some_type(lanes::integers);
    Id value = pick(type);
    for (int steps = random_.between(0, 4); steps >= 0; --steps) {
      if (random_.percent(50)) value = convert(value, random_.one_of({i32, i32, i64, u32, i16}));
      const Op op = random_.one_of({Op::add, Op::sub, Op::mul, Op::mul, Op::shl, Op::shr, Op::div});
      if (steps > 0) value = apply(op, value, random_.one_of({1, 2, 3, 4, 7, 12, 16, 100}));
    }
    const int shift = random_.between(1, 17);
    if (random_.percent(50)) apply(Op::shr, apply(Op::add, value, about(1 << (shift - 1))), shift);
  }

  /// A field of a word goes through an operation or three, and may be compared with its sum with the word.
  void biased_field() {
    const Lane lane = random_.one_of({i32, i32, u32, i64, i16});
    const Id word = pick(lane);
    Id value = apply(Op::bit_and, apply(Op::shr, word, random_.one_of({0, 0, 4, 8, 16})),
                     random_.one_of({7, 15, 255, 1023}));
    for (int steps = random_.between(1, 3); steps > 0; --steps) {
      value =
          apply(random_.one_of({Op::add, Op::sub, Op::sub, Op::mul, Op::shr, Op::min, Op::max, Op::bit_xor}),
                value, random_.one_of({1, 3, 6, 100, 200}));
    }
    if (random_.percent(30)) apply(Op::eq, {apply(Op::add, {word, value}), word});
  }

  /// A run of byte values is turned round, and the others stay.
  void cipher() {
    const Id c = convert(pick(u8), i32);
    const double first = random_.below(256);
    const double count = random_.between(3, 40);
    const Id turned =
        apply(Op::add, apply(Op::rem, apply(Op::mul, apply(Op::sub, c, first), 7), count), first);
    const Id is_inside =
        apply(Op::bit_and, {comparison(number(i32, first), c), comparison(c, number(i32, first + count))});
    convert(apply(Op::select, {is_inside, turned, c}), u8);
  }

  /// Two or three numbers with weights that add up to about 4.
  void binomial() {
    const Type type{random_.one_of({u8, u8, u16}), 1};
    const Id doubled = apply(Op::mul, convert(pick(type), i32), random_.one_of({2, 2, 3}));
    Id sum = apply(Op::add, {convert(pick(type), i32), doubled});
    if (random_.percent(65)) sum = apply(Op::add, {sum, convert(pick(type), i32)});
    apply(Op::shr, apply(Op::add, sum, about(random_.one_of({0, 2}))), 2);
  }

  /// A product of two fractions of many bits, scaled back.
  void full_scale() {
    const int bits = random_.between(12, 16);
    const auto factor = [&] { return convert(apply(Op::shr, pick(u16), 16 - bits), u32); };
    const Id product = apply(Op::mul, {factor(), factor()});
    apply(Op::div, apply(Op::add, product, random_.one_of({0, 2047, 32'767, 70'000})),
          about((1 << bits) - 1));
  }

  /// A float is rounded, clamped and converted.
  void quantize() {
    Id value = apply(random_.one_of({Op::round, Op::floor, Op::ceil}), {pick(random_.one_of({f32, f64}))});
    value = apply(Op::max, value, random_.one_of({0.0, -0.0, -128.0, 0.5}));
    convert(apply(Op::min, value, random_.one_of({0.0, 127.0, 255.0, 99.5})), random_.one_of({u8, i8, i32}));
  }

  /// Two values meet channel by channel.
  void channel_by_channel() {
    const Type type{some_lane(lanes::numbers), random_.between(2, 4)};
    const std::array values{pick(type), pick(type)};
    const Op op = random_.one_of({Op::add, Op::sub, Op::mul, Op::min, Op::lt, Op::eq});
    for (int c = random_.below(2); c < type.channels; ++c)
      apply(op, {emit(type.lane, "swizzle", {values[0]}, {c}), emit(type.lane, "swizzle", {values[1]}, {c})});
  }

  /// The column, scaled and offset by invariants in turn.
  void ramp() {
    const Lane lane = some_lane(lanes::integers);
    Id value = convert(emit(size_of(lane) == 8 ? i64 : i32, "x"), lane);
    for (int steps = random_.between(1, 3); steps > 0; --steps) {
      const Id other = random_.percent(20) ? convert(emit(i32, "y"), lane) : uniform_or_constant(lane);
      value = apply(random_.one_of({Op::add, Op::sub, Op::mul}),
                    random_.percent(50) ? std::vector{value, other} : std::vector{other, value});
    }
  }

  /// What a number lacks of a multiple of a power of two, or what it has beyond one.
  void padding() {
    const Type type = some_type(lanes::integers);
    const Id x = pick(type);
    const Id bits = apply(random_.one_of({Op::bit_or, Op::bit_and}), {x, pick_or_constant(type)});
    apply(random_.one_of({Op::sub, Op::sub, Op::bit_or, Op::bit_and}),
          random_.percent(50) ? std::vector{x, bits} : std::vector{bits, x});
  }

  /// A value is changed twice under one condition, which may be that a number is inside or outside bounds.
  void repeated_condition() {
    const Type type = some_type(lanes::numbers);
    const Id x = pick(type);
    const Id mask = apply(random_.one_of({Op::bit_and, Op::bit_or}),
                          {comparison(constant(type), x), comparison(x, constant(type))});
    const auto either = [&](Id a, Id b) {
      return apply(Op::select, random_.percent(50) ? std::vector{mask, a, b} : std::vector{mask, b, a});
    };
    const Id first = either(pick_or_constant(type), x);
    const Id next = apply(random_.one_of({Op::add, Op::mul, Op::min, Op::max}), {first, constant(type)});
    if (random_.percent(50)) either(next, first);
  }

  /// x * w + y * (k - w), or x + (y - x) * w, scaled down again.
  void weighted_mean() {
    const Type type{random_.one_of({u8, u8, u8, i8, u16, i16}), random_.one_of(channels_)};
    const Type wide = type.with(random_.one_of({u16, i32, i32, u32, i64}));
    const Type share = type.with(random_.one_of({u8, u8, u8, u16, i8}));
    const Id own = random_.percent(30) ? emit(share, "uniform") : pick(share);
    const Id weight = convert(random_.percent(30) ? reshape(own, type.channels) : own, wide.lane);
    const double whole = about(share.lane == u16 ? 65535 : 255);
    const Id x = convert(pick(type), wide.lane);
    const Id y = convert(pick(type), wide.lane);
    const auto scaled_down = [&](Id v) {
      return random_.percent(50) ? apply(Op::div, v, whole) : apply(Op::shr, v, about(8));
    };
    if (random_.percent(35)) {
      narrow(apply(Op::add, {x, scaled_down(apply(Op::mul, {apply(Op::sub, {y, x}), weight}))}), type.lane);
      return;
    }
    const Id first = apply(Op::add, apply(Op::mul, {x, weight}), random_.one_of({0, 0, 127, 128, 300}));
    const Id rest = apply(Op::sub, {number(wide, whole), weight});
    narrow(scaled_down(apply(Op::add, {first, apply(Op::mul, {y, rest})})), type.lane);
  }

  /// x < low ? low : high < x ? high : x, with either bound first and the arms in either order.
  void nested_selects() {
    const Type type = some_type(lanes::numbers);
    const Id x = pick(type);
    const bool is_low_first = random_.percent(50);
    Id value = x;
    for (const bool is_low : {is_low_first, !is_low_first}) {
      const double bound = is_low ? random_.one_of({0, 0, 16, 100}) : random_.one_of({100, 127, 255});
      const Id limit = number(type, about(bound));
      const bool tests_outside = random_.percent(60);
      const Id mask = is_low == tests_outside ? comparison(x, limit) : comparison(limit, x);
      const Id arm = number(type, bound);
      value =
          apply(Op::select, tests_outside ? std::vector{mask, arm, value} : std::vector{mask, value, arm});
    }
  }

  /// y < x ? x - y : y - x, or 0 in place of either difference; or the square of one.
  void distance() {
    const Type type = random_.percent(40) ? Type(u8) : some_type(lanes::integers);
    const Lane wide = random_.one_of({type.lane, i32, some_lane(lanes::integers)});
    const Id x = convert(pick(type), wide);
    const Id y = random_.percent(30) ? number(type.with(wide), about(0)) : convert(pick(type), wide);
    if (random_.percent(25)) {
      const Id difference = apply(Op::sub, {x, y});
      apply(Op::mul, {difference, difference});
      return;
    }
    const Id mask = random_.percent(80) ? comparison(y, x) : comparison(x, y);
    const auto arm = [&](Id a, Id b) {
      return random_.percent(25) ? number(type_of(a), 0) : apply(Op::sub, {a, b});
    };
    apply(Op::select, {mask, arm(x, y), arm(y, x)});
  }

  /// The bytes of a word are taken out, treated alike and put back. One may be kept or set instead.
  void pixel_word() {
    const Lane lane = random_.one_of({u32, u32, i32});
    const std::array words{pick(lane), pick(lane)};
    const Op op = random_.one_of({Op::add, Op::sub, Op::min, Op::mul, Op::bit_xor});
    const int bounding = random_.below(4);
    const int apart = random_.below(8);
    Id word = number(lane, 0);
    for (int c = 0; c < 4; ++c) {
      const auto byte = [&](Id whole) { return apply(Op::bit_and, apply(Op::shr, whole, 8 * c), 255); };
      Id part = apply(op, {byte(words[0]), byte(words[1])});
      part = bounding == 0   ? apply(Op::shr, part, op == Op::mul ? 8 : 1)
             : bounding == 1 ? apply(Op::bit_and, part, 255)
                             : apply(Op::min, apply(Op::max, part, 0), random_.percent(97) ? 255 : 256);
      part = apply(Op::shl, part, random_.percent(97) ? 8 * c : random_.below(32));
      const Id mask = apply(Op::shl, number(lane, random_.one_of({255, 255, 15, 510})), 8 * c);
      if (c == apart) part = random_.percent(50) ? mask : apply(Op::bit_and, {words[0], mask});
      word = apply(Op::bit_or, {word, part});
    }
  }

  /// Floats made from narrow integers and a few binary digits, which become integers again.
  void short_fractions() {
    const Type type = some_type(lanes::floats);
    const auto operand = [&] {
      return convert(pick(type.with(random_.one_of({u8, u8, i8, i16}))), type.lane);
    };
    Id value = operand();
    for (int steps = random_.between(1, 4); steps > 0; --steps) {
      const Op op = random_.one_of({Op::add, Op::sub, Op::mul, Op::mul, Op::min, Op::max, Op::abs, Op::neg,
                                    Op::floor, Op::round, Op::ceil, Op::trunc});
      if (info(op).arity == 1) {
        value = apply(op, {value});
      } else if (random_.percent(40)) {
        value = apply(op, {operand(), value});
      } else {
        value = apply(op, value, random_.one_of({0.5, 0.75, -0.25, 3.0, 255.0, 0x1p-8, 0.1}));
      }
    }
    convert(value, some_lane(lanes::integers));
  }

  void through_doubles() {
    const Type type{f64, random_.one_of(channels_)};
    const auto operand = [&] { return convert(pick(type.with(random_.one_of({f32, f32, i16, i32}))), f64); };
    const Op op =
        random_.one_of({Op::add, Op::sub, Op::mul, Op::div, Op::sqrt, Op::min, Op::floor, Op::lt, Op::eq});
    std::vector<Id> operands{operand()};
    if (info(op).arity == 2)
      operands.push_back(random_.percent(60) ? operand()
                                             : number(type, random_.one_of({0.5, 3.0, 0.1, 1e-39, 0.0})));
    const Id result = random_.percent(10) ? operands[0] : apply(op, std::move(operands));
    if (type_of(result).lane == f64) convert(result, f32);
  }

  /// Remainders that are tested or taken again, and ratios that are not in their lowest terms.
  void divisibility() {
    const Type type = some_type(lanes::integers);
    const double divisor = random_.one_of({2, 3, 6, 7, 10, 16, 100, 255, 360, -5});
    const Id x = convert(pick(type), random_.one_of({type.lane, i32, u32, i64}));
    const int kind = random_.below(4);
    if (kind == 0) {
      apply(Op::div, apply(Op::mul, x, random_.one_of({3, 30, 65535, -20})), divisor);
    } else if (const Id rest = apply(Op::rem, x, divisor); kind == 1) {
      apply(Op::rem, apply(Op::add, rest, about(divisor)), divisor);
    } else {
      apply(random_.one_of({Op::eq, Op::ne}), rest, about(0));
    }
  }

  /// A sum or a product in lanes that are twice as wide, which is then halved, clamped or kept by a flag.
  void wide_sum() {
    const Type type{random_.one_of({i16, i16, i32, u32, i8}), random_.one_of(channels_)};
    const Lane wide = integer_lane(std::max(2 * size_of(type.lane), 4), true);
    const Id x = convert(pick(type), wide);
    const Op op = random_.one_of({Op::add, Op::add, Op::sub, Op::mul});
    const Id both = apply(op, {x, op == Op::mul ? number(type_of(x), 3) : convert(pick(type), wide)});
    const auto highest = static_cast<double>(ir::highest_bits(type.lane));
    switch (random_.below(4)) {
      case 0: apply(Op::shr, both, 1); break;
      case 1: apply(Op::div, both, random_.one_of({2, 2, 4, 65536})); break;
      case 2:
        apply(Op::min, apply(Op::max, both, is_signed(type.lane) ? -highest - 1 : 0), about(highest));
        break;
      default: apply(Op::mul, {both, convert(pick(type.with(boolean)), wide)});
    }
  }

  /// x < k ? f(x, y) : f(top - x, top - y), as in an overlay. The second may be taken from the top again.
  void piecewise() {
    const Type type{random_.one_of({u8, u8, u8, i8, u16, i16, f32}), random_.one_of(channels_)};
    const Lane wide = is_float(type.lane) ? type.lane : random_.one_of({i32, i32, u32, i64});
    const Id x = convert(pick(type), wide);
    const Id y = convert(pick(type), wide);
    const auto flipped = [&](Id v) { return apply(Op::sub, {number(type_of(v), about(255)), v}); };
    const Op last = random_.one_of({Op::div, Op::div, Op::min, is_float(wide) ? Op::mul : Op::shr});
    const auto arm = [&](Id a, Id b) {
      return apply(last, apply(Op::mul, {apply(Op::mul, a, 2), b}), about(last == Op::shr ? 8 : 255));
    };
    const Id limit = number(type_of(x), about(random_.one_of({128, 128, 0, 64})));
    const bool is_below = random_.percent(70);
    const Id mask = is_below ? comparison(x, limit) : comparison(limit, x);
    const Id low = arm(x, y);
    const Id other = flipped(x);
    Id high = arm(other, flipped(y));
    if (random_.percent(60)) high = flipped(high);
    narrow(apply(Op::select, is_below ? std::vector{mask, low, high} : std::vector{mask, high, low}),
           type.lane);
  }

  /// One bound after another, on a float that is perhaps made from a narrower number.
  void repeated_bounds() {
    const Type type = some_type(lanes::floats);
    Id value = convert(pick(type.with(random_.one_of({type.lane, f32, u8, i16}))), type.lane);
    for (int steps = random_.between(2, 4); steps > 0; --steps) {
      const Op op =
          random_.one_of({Op::min, Op::min, Op::max, Op::max, Op::mul, Op::abs, Op::floor, Op::neg});
      value = info(op).arity == 1 ? apply(op, {value})
                                  : apply(op, value, random_.one_of({0.0, -0.0, 0.1, -2.7, 3.0, 1e-50}));
    }
    convert(value, f32);
  }

  /// A narrow number against a wide bound that is often within its reach.
  void wide_threshold() {
    const Type type = some_type(lanes::joinable | lanes::fractions);
    const Type wide = type.with(some_lane(lanes::numbers));
    std::vector operands{convert(pick(type), wide.lane), uniform_or_constant(wide)};
    if (random_.percent(60)) {
      const Id near = convert(emit(type.with(i16), "uniform"), wide.lane);
      operands[1] = apply(Op::div, near, random_.one_of({1, 128, 128}));
    }
    if (random_.percent(50)) std::swap(operands[0], operands[1]);
    apply(random_.one_of({Op::eq, Op::lt, Op::le}), std::move(operands));
  }
};

}  // namespace loopsmith::fuzz
