// Arithmetic on 8- and 16-bit samples, as codecs and audio code write it in `int`. As in idioms.hpp, random
// details may put it just outside a rule.
#pragma once

#include <cmath>

#include "tests/fuzz/spellings.hpp"

namespace loopsmith::fuzz {

class FixedPoint : public Spellings {
 public:
  using Spellings::Spellings;

 protected:
  void sample_arithmetic() {
    (this->*random_.one_of({&FixedPoint::gain, &FixedPoint::gain, &FixedPoint::gain,
                            &FixedPoint::clamped_terms, &FixedPoint::clamped_terms, &FixedPoint::halving,
                            &FixedPoint::change_of_depth, &FixedPoint::share, &FixedPoint::sign_tricks,
                            &FixedPoint::carry_or_borrow, &FixedPoint::level}))();
  }

 private:
  Type sample_type() {
    return {random_.one_of({u8, i8, i16, i16, i16, u16, u16}), random_.one_of(channels_)};
  }
  Lane wide_lane() { return random_.one_of({i32, i32, i32, u32, i64}); }

  /// One that may have bits to spare.
  Id sample(Type type, Lane wide) {
    const Id whole = pick(type);
    return convert(random_.percent(30) ? apply(Op::shr, whole, random_.between(1, 7)) : whole, wide);
  }

  Id shifted(Id value, int shift) {
    if (random_.percent(50)) value = apply(Op::add, value, about(std::ldexp(1.0, shift - 1)));
    return apply(Op::shr, value, shift);
  }

  void clamp_into(Id value, Lane lane) {
    const auto highest = static_cast<double>(ir::highest_bits(lane));
    const bool is_full = random_.percent(70);
    const Id low = apply(Op::max, value, is_signed(lane) ? (is_full ? -highest - 1 : -100) : about(0));
    const Type type = type_of(value);
    const Id high =
        is_full ? number(type, about(highest)) : convert(uniform_or_constant(type.with(lane)), type.lane);
    narrow(apply(Op::min, {low, high}), lane);
  }

  /// A product with a factor that has `shift` bits after the point.
  void gain() {
    const Type type = sample_type();
    const Type wide = type.with(wide_lane());
    const int shift = random_.one_of({8, 14, 15, 16, random_.between(1, 17)});
    const int kind = random_.below(5);
    const Id factor =
        kind < 2    ? number(wide, random_.between(kind == 0 ? -(3 << shift) : 0, 2 << shift))
        : kind == 2 ? convert(emit(type.with(random_.one_of({u8, i16, u16, i32})), "uniform"), wide.lane)
                    : sample(kind == 3 ? type : type.with(u8), wide.lane);
    Id value = shifted(apply(Op::mul, {sample(type, wide.lane), factor}), shift);
    if (random_.percent(25)) value = apply(Op::sub, {sample(type, wide.lane), value});
    if (random_.percent(40)) return clamp_into(value, type.lane);
    if (random_.percent(80)) convert(value, type.lane);
  }

  /// One to three samples, constants and their doubles are added or taken away.
  void clamped_terms() {
    const Type type = random_.percent(15) ? Type(random_.one_of({i32, u32})) : sample_type();
    const Lane wide = size_of(type.lane) == 4 ? i64 : i32;
    const auto term = [&] {
      if (random_.percent(15))
        return number(type.with(wide), random_.one_of({1, 128, 255, 256, 32'768, -128}));
      const Id value = convert(pick(random_.percent(70) ? type : type.with(random_.one_of({i8, i16}))), wide);
      return random_.percent(20) ? apply(Op::mul, value, random_.one_of({2, 2, 3, 4, 8, 16})) : value;
    };
    Id total = term();
    for (int more = random_.below(3); more > 0; --more)
      total = apply(random_.one_of({Op::add, Op::sub}), {total, term()});
    clamp_into(total, type.lane);
  }

  void halving() {
    const Type type{random_.one_of({i16, i16, u16, i32, u32}), random_.one_of(channels_)};
    const Lane wide = size_of(type.lane) == 4 ? i64 : wide_lane();
    const Id both =
        apply(random_.one_of({Op::add, Op::sub}), {convert(pick(type), wide), convert(pick(type), wide)});
    shifted(both, random_.one_of({1, 1, 2, 3, 7, 15, 16}));
  }

  /// From one full scale to another.
  void change_of_depth() {
    const int from = random_.one_of({8, 10, 12, 16, 16});
    const int most = (1 << from) - 1;
    const Id value = convert(apply(Op::shr, pick(u16), 16 - from), wide_lane());
    const Id scaled = apply(Op::mul, value, random_.one_of({1, 255, 255, 1023, 4095, 65'535}));
    apply(Op::div, apply(Op::add, scaled, random_.one_of({0, most / 2, most / 2, 5, 300})),
          random_.one_of({most, most, most, 10, 257}));
  }

  /// A quotient by a number that is given at each call.
  void share() {
    const Type type{random_.one_of({u8, u16}), random_.one_of(channels_)};
    const Lane wide = random_.one_of({type.lane, i32});
    const Id divisor =
        apply(Op::shr, emit(type.with(random_.one_of({type.lane, u16})), "uniform"), random_.below(12));
    apply(random_.one_of({Op::div, Op::div, Op::rem}), {sample(type, wide), convert(divisor, wide)});
  }

  void sign_tricks() {
    const Type type = some_type(lanes::integers);
    const int top = ir::width_of(type.lane) - 1;
    const Id x = pick(type);
    if (random_.percent(40)) {
      const Id bit = apply(Op::shl, number(type, 1), top - random_.one_of({0, 0, 0, 1}));
      apply(Op::select, {apply(Op::eq, apply(Op::bit_and, {x, bit}), 0), pick(type), pick(type)});
      return;
    }
    const Id sign = apply(Op::shr, random_.percent(90) ? x : pick(type), top - random_.one_of({0, 0, 0, 1}));
    const bool adds = random_.percent(50);
    apply(adds ? Op::bit_xor : Op::sub, {apply(adds ? Op::add : Op::bit_xor, {x, sign}), sign});
  }

  /// A sum that sticks at the top, or a number that a modulus is taken from if it can be.
  void carry_or_borrow() {
    const Type type = some_type(lanes::integers);
    const Id x = random_.percent(30) ? apply(Op::bit_and, pick(type), 127) : pick(type);
    const Id y = random_.percent(50) ? pick(type) : uniform_or_constant(type);
    if (random_.percent(40)) {
      const Id sum = apply(Op::add, {x, y});
      apply(Op::select, {comparison(sum, random_.one_of({x, y})), apply(Op::sub, number(type, 0), 1), sum});
      return;
    }
    const Id less = apply(Op::sub, {x, y});
    apply(Op::select, random_.percent(50) ? std::vector{comparison(x, y), x, less}
                                          : std::vector{comparison(y, x), less, x});
  }

  /// The magnitude of a sample as a float.
  void level() {
    const Id value = convert(pick(sample_type()), some_lane(lanes::floats));
    apply(Op::abs, {apply(Op::div, value, random_.one_of({1, 128, 32'768, -32'768, 32'767}))});
  }
};

}  // namespace loopsmith::fuzz
