// Conditions of several comparisons, and what is chosen by them. As in idioms.hpp, random details may put
// them just outside a rule.
#pragma once

#include "tests/fuzz/fixed_point.hpp"

namespace loopsmith::fuzz {

class Conditions : public FixedPoint {
 public:
  using FixedPoint::FixedPoint;

 protected:
  void condition() {
    (this->*random_.one_of({&Conditions::membership, &Conditions::membership, &Conditions::one_bound,
                            &Conditions::either_side, &Conditions::stop_at_limit, &Conditions::by_extremes,
                            &Conditions::by_power_of_two, &Conditions::threshold, &Conditions::threshold,
                            &Conditions::in_larger_units, &Conditions::bit_length}))();
  }

 private:
  Id joined(Id a, Id b) { return apply(random_.one_of({Op::bit_and, Op::bit_or}), {a, b}); }

  Id any_comparison(Id a, Id b) {
    return apply(random_.one_of({Op::eq, Op::eq, Op::ne, Op::lt, Op::le}),
                 random_.percent(50) ? std::vector{a, b} : std::vector{b, a});
  }

  /// A constant that is near `base`, round the ends of the lane.
  Id near(Id base) { return apply(Op::add, base, random_.one_of({0, 1, 1, 2, 3, 4, 32, 100})); }

  /// One number, or that with an offset, against constants that lie close together.
  void membership() {
    const Type type = some_type(lanes::integers);
    const Id x = pick(type);
    const Id base = apply(Op::sub, random_.percent(50) ? constant(type) : number(type, 0), random_.below(4));
    const auto test = [&] { return any_comparison(random_.percent(15) ? near(x) : x, near(base)); };
    const Op op = random_.one_of({Op::bit_and, Op::bit_or});
    Id all = test();
    for (int more = random_.between(1, 4); more > 0; --more)
      all = random_.percent(80) ? apply(op, {all, test()}) : joined(test(), all);
    apply(Op::select, {all, x, pick(type)});
  }

  void one_bound() {
    const Type type = some_type(lanes::integers);
    const Id bound = random_.percent(50) ? number(type, 0) : uniform_or_constant(type);
    const Op op = random_.one_of({Op::eq, Op::ne, Op::lt, Op::le});
    const bool is_upper = random_.percent(50);
    const auto test = [&] {
      const Id x = pick(type);
      return apply(op, is_upper == random_.percent(90) ? std::vector{x, bound} : std::vector{bound, x});
    };
    const Id first = test();
    apply(random_.one_of({Op::bit_and, Op::bit_or, Op::ne}), {first, test()});
  }

  void either_side() {
    const Type type = some_type(lanes::floats);
    const Id x = pick(type);
    const Id bound = uniform_or_constant(type);
    const Id opposite = apply(Op::neg, {bound});
    std::vector tests = random_.percent(50) ? std::vector{comparison(opposite, x), comparison(x, bound)}
                                            : std::vector{comparison(x, opposite), comparison(bound, x)};
    if (random_.percent(50)) std::swap(tests[0], tests[1]);
    joined(tests[0], tests[1]);
  }

  /// x < c ? c + k : x + k, with any comparison and the arms in either order.
  void stop_at_limit() {
    const Type type = some_type(lanes::integers);
    const Id x = pick(type);
    const Id limit =
        random_.percent(50) ? constant(type) : apply(Op::sub, number(type, 20), random_.one_of({0, 21, 41}));
    const Op op = random_.one_of({Op::add, Op::sub});
    const Id step = number(type, random_.one_of({1, 20, 20}));
    const Id stop =
        apply(op, {apply(random_.one_of({Op::add, Op::sub}), limit, random_.one_of({0, 0, 1, 2})), step});
    const Id moved = apply(op, {x, step});
    const Id test = any_comparison(x, limit);
    apply(Op::select, random_.percent(50) ? std::vector{test, stop, moved} : std::vector{test, moved, stop});
  }

  /// Saturation and distance, by way of min, max and the room that a number has left.
  void by_extremes() {
    const Type type{random_.one_of({u8, u8, u16, i16, u32}), random_.one_of(channels_)};
    const Id x = pick(type);
    const Id y = pick_or_constant(type);
    const Id highest = apply(Op::sub, number(type, 0), 1);
    const Id room = apply(Op::sub, {highest, random_.percent(90) ? x : y});
    if (random_.percent(20)) {
      apply(Op::select, {comparison(room, y), highest, apply(Op::add, {x, y})});
    } else if (random_.percent(30)) {
      apply(Op::add, {x, apply(Op::min, {y, room})});
    } else {
      const Id greater = random_.one_of({x, apply(Op::max, {x, y})});
      apply(Op::sub, {greater, random_.one_of({y, apply(Op::min, {x, y})})});
    }
  }

  /// An integer in other units, against a limit that it may meet exactly.
  void threshold() {
    const Id x = pick({random_.one_of({u8, i8, u16, i16, i32, u32}), random_.one_of(channels_)});
    Id value = convert(x, random_.one_of({f32, f32, f64, i32, i64}));
    const Type type = type_of(value);
    for (int steps = random_.between(1, 4); steps > 0; --steps) {
      const Id k =
          number(type, random_.one_of({2.0, 10.0, 255.0, -3.0, 40.0, is_float(type.lane) ? 0.01 : 7.0}));
      const Op op = random_.one_of({Op::add, Op::sub, Op::mul, Op::mul, Op::div, Op::min, Op::max});
      value = apply(op, random_.percent(80) ? std::vector{value, k} : std::vector{k, value});
      if (random_.percent(25))
        value =
            apply(is_float(type.lane) ? random_.one_of({Op::abs, Op::floor, Op::sqrt}) : Op::abs, {value});
    }
    const Id limit = number(type, random_.one_of({0.0, 0.5, 1.0, 20.0, -20.0, 100.0, 1000.0}));
    apply(Op::select, {any_comparison(value, limit), x, pick_or_constant(type_of(x))});
  }

  /// Seconds to minutes, and those to hours.
  void in_larger_units() {
    Id value = pick(some_type(lanes::integers));
    for (int steps = 0; steps < 2; ++steps)
      value = apply(Op::div, value, random_.one_of({2, 3, 7, 10, 60, 1000, -5}));
  }

  void bit_length() {
    Id value = pick(some_type(lanes::integers));
    if (random_.percent(30)) value = apply(Op::bit_and, value, random_.one_of({1, 1, 127}));
    if (random_.percent(40)) value = convert(value, some_lane(lanes::integers));
    apply(random_.one_of({Op::countl_zero, Op::countl_zero, Op::popcount}), {value});
  }

  /// Counts may be beyond the lane, and remainders negative.
  void by_power_of_two() {
    const Type type = some_type(lanes::integers);
    const Id x = pick(type);
    const Id count = apply(Op::bit_and, pick(type), random_.one_of({7, 15, 31, 127}));
    switch (random_.below(3)) {
      case 0: apply(random_.one_of({Op::div, Op::rem}), {x, apply(Op::shl, {number(type, 1), count})}); break;
      case 1: convert(apply(Op::shl, {convert(x, i32), convert(count, i32)}), type.lane); break;
      default: apply(Op::eq, apply(Op::rem, x, random_.one_of({2, 4, 64, 6})), random_.one_of({1, 1, 3, 4}));
    }
  }
};

}  // namespace loopsmith::fuzz
