// Spellings that the optimizer has rules for, with random details that may put them just outside a rule.
#pragma once

#include <cmath>

#include "tests/fuzz/conditions.hpp"

namespace loopsmith::fuzz {

class Idioms : public Conditions {
 public:
  using Conditions::Conditions;

 protected:
  void idiom() {
    if (random_.percent(25)) return spelling();
    if (random_.percent(20)) return sample_arithmetic();
    if (random_.percent(15)) return condition();
    (this->*random_.one_of({&Idioms::fixed_point,
                            &Idioms::fixed_point,
                            &Idioms::fixed_point,
                            &Idioms::fixed_point,
                            &Idioms::sum_of_products,
                            &Idioms::sum_of_products,
                            &Idioms::divide_by_constant,
                            &Idioms::divide_by_constant,
                            &Idioms::spell_out,
                            &Idioms::spell_out,
                            &Idioms::function_of_byte,
                            &Idioms::quantize,
                            &Idioms::move_bits,
                            &Idioms::threshold_ladder,
                            &Idioms::masked_product,
                            &Idioms::range_test,
                            &Idioms::sum_of_bytes,
                            &Idioms::filter,
                            &Idioms::across_channels,
                            &Idioms::weigh_channels,
                            &Idioms::neighbouring_entries,
                            &Idioms::short_products,
                            &Idioms::divide_small_number,
                            &Idioms::requantize,
                            &Idioms::read_tile,
                            &Idioms::read_palette,
                            &Idioms::cut_fields,
                            &Idioms::repack,
                            &Idioms::count_conditions,
                            &Idioms::each_channel,
                            &Idioms::cancel,
                            &Idioms::compare_scaled,
                            &Idioms::whole_floats}))();
  }

 private:
  Lane wider_than(Lane lane) {
    const int size = std::min(size_of(lane) * (random_.percent(75) ? 2 : 4), 8);
    return integer_lane(size, is_signed(lane) || random_.percent(30));
  }

  Type small_integer() { return some_type(lanes::joinable | lanes::fractions); }

  /// The limits of `lane`, sometimes off by one.
  Id clamp_to(Id value, Lane lane) {
    const auto highest = static_cast<double>(ir::highest_bits(lane));
    std::array bounds{std::pair{Op::max, is_signed(lane) ? -highest - 1 : 0}, std::pair{Op::min, highest}};
    if (random_.percent(30)) std::swap(bounds[0], bounds[1]);
    for (const auto& [op, bound] : bounds) {
      if (random_.percent(90)) value = apply(op, value, bound + random_.one_of({0, 0, 0, 0, 0, 0, 1, -1}));
    }
    return value;
  }

  void scale_down(Id value, Lane lane) {
    const int width = ir::width_of(lane);
    const int shift = random_.one_of({0, 1, 1, width - 1, width, width, random_.below(width + 4)});
    if (shift > 0 && random_.percent(60))
      value = apply(Op::add, value, static_cast<double>(std::int64_t{1} << (shift - 1)));
    if (shift > 0) value = apply(Op::shr, value, shift);
    const Lane to = random_.percent(80) ? lane : some_lane(lanes::integers);
    narrow(random_.percent(50) ? clamp_to(value, to) : value, to);
  }

  void fixed_point() {
    const Type type = small_integer();
    const Type wide = type.with(wider_than(type.lane));
    const Op op = random_.one_of({Op::mul, Op::mul, Op::add, Op::sub});
    const Id a = convert(pick(type), wide.lane);
    const Id value =
        apply(op, {a, random_.percent(15) ? constant(wide) : convert(pick_or_constant(type), wide.lane)});
    if (op == Op::sub && random_.percent(40)) {
      narrow(apply(Op::abs, {value}), ir::unsigned_of(type.lane));
    } else if (op == Op::mul && random_.percent(30)) {
      const std::uint64_t one = ir::highest_bits(type.lane);
      const Id rounded = apply(Op::add, value, static_cast<double>((one >> 1U) + random_.below(2)));
      narrow(random_.percent(60) ? apply(Op::div, rounded, static_cast<double>(one))
                                 : apply(Op::shr, apply(Op::add, {rounded, apply(Op::shr, rounded, 8)}), 8),
             type.lane);
    } else {
      scale_down(value, type.lane);
    }
  }

  void sum_of_products() {
    const Type type = random_.percent(70) ? small_integer() : some_type(lanes::numbers);
    const Type wide = is_float(type.lane) ? type : type.with(wider_than(type.lane));
    const int bound = random_.one_of({2, 8, 127, 300, 32767, 70000});
    const bool varying = random_.percent(25);
    Id total = -1;
    for (int terms = random_.between(2, 8); terms > 0; --terms) {
      const Id value = convert(pick(type), wide.lane);
      const Id weight = varying ? convert(pick(type), wide.lane)
                                : number(wide, random_.between(is_signed(wide.lane) ? -bound : 0, bound));
      const Id term = apply(Op::mul, {value, weight});
      total = total < 0 ? term : apply(random_.percent(85) ? Op::add : Op::sub, {total, term});
    }
    if (is_integer(type.lane) && random_.percent(70)) scale_down(total, type.lane);
  }

  void divide_by_constant() {
    const Type type = some_type(lanes::numbers);
    const Id value = is_float(type.lane) && random_.percent(40) ? apply(Op::sub, {pick(type), constant(type)})
                                                                : pick(type);
    const Op op = is_float(type.lane) || random_.percent(60) ? Op::div : Op::rem;
    apply(op,
          {value, random_.percent(50)
                      ? constant(type)
                      : number(type, random_.one_of({3, 5, 6, 7, 9, 10, 14, 100, 255, 641, -3, -7, -8}))});
  }

  /// A wide product of narrow factors that a narrow condition zeroes.
  void masked_product() {
    const Type type = small_integer();
    const Type wide = type.with(wider_than(type.lane));
    const Id mask = apply(Op::lt, {pick(type), pick_or_constant(type)});
    const Id product = apply(Op::mul, {convert(pick(type), wide.lane), convert(pick(type), wide.lane)});
    apply(Op::select, {mask, product, number(wide, 0)});
  }

  /// low < x && x < high.
  void range_test() {
    const Type type = some_type(lanes::integers);
    const Id value = pick(type);
    const auto comparison = [&] { return random_.one_of({Op::lt, Op::le}); };
    const Op first = comparison();
    const Op second = comparison();
    const Id above = apply(first, {constant(type), value});
    apply(Op::bit_and, {above, apply(second, {value, constant(type)})});
  }

  /// min, max, abs, rotations and saturation, written with simpler operations.
  void spell_out() {
    const Type type = some_type(lanes::numbers);
    const Id a = pick(type);
    const Id b = random_.percent(30) ? number(type, 0) : pick_or_constant(type);
    if (is_integer(type.lane) && random_.percent(25)) {
      const int count = random_.below(ir::width_of(type.lane));
      apply(Op::bit_or, {apply(Op::shl, a, count), apply(Op::shr, a, ir::width_of(type.lane) - count)});
      return;
    }
    const Op comparison = random_.one_of({Op::lt, Op::le, Op::eq, Op::ne});
    const Id mask = apply(comparison, random_.percent(50) ? std::vector{a, b} : std::vector{b, a});
    const auto arm = [&] {
      const int kind = random_.below(8);
      if (kind < 5) return kind < 3 ? a : b;
      return kind == 5 ? apply(Op::neg, {a})
                       : apply(Op::sub, kind == 6 ? std::vector{a, b} : std::vector{b, a});
    };
    apply(Op::select, {mask, arm(), arm()});
  }

  void quantize() {
    const Type type = some_type(lanes::floats);
    const Lane to = some_lane(lanes::integers);
    Id value = random_.percent(50) ? pick(type) : convert(pick(type.with(to)), type.lane);
    if (random_.percent(60))
      value = apply(Op::mul, value, random_.one_of({0.5, 255.0, 1 / 255.0, 32768.0, -1.25}));
    if (random_.percent(50)) value = clamp_to(value, to);
    if (random_.percent(70))
      value = apply(random_.one_of({Op::round, Op::round, Op::floor, Op::ceil, Op::trunc}), {value});
    narrow(value, to);
  }

  void function_of_byte() {
    const Id byte = pick(some_type(lanes::only(u8, i8)));
    const Type type = type_of(byte).with(some_lane(lanes::numbers));
    std::vector<Id> chain{convert(byte, type.lane)};
    for (int length = random_.between(6, 30); length > 0; --length) {
      const Op op = random_.percent(50) ? random_.one_of({Op::add, Op::mul}) : some_op(type.lane);
      if (op == Op::select || info(op).result(type.lane) != type.lane) continue;
      std::vector<Id> operands{chain.back()};
      while (std::ssize(operands) < info(op).arity) {
        operands.push_back(random_.percent(50) ? random_.one_of(chain) : number(type, random_.between(1, 7)));
      }
      chain.push_back(apply(op, std::move(operands)));
    }
    narrow(chain.back(), random_.percent(70) ? type_of(byte).lane : some_lane());
  }

  /// Shifts, masks and ors that mostly keep bits apart.
  void move_bits() {
    const Type type = some_type(lanes::integers);
    const int width = ir::width_of(type.lane);
    Id value = convert(pick({some_lane(lanes::integers), type.channels}), type.lane);
    for (int distance = width / random_.one_of({2, 2, 4}); distance > 0; distance /= 2) {
      std::uint64_t low = 0;
      for (int bit = 0; bit < width; ++bit) low |= (bit & distance) == 0 ? std::uint64_t{1} << bit : 0;
      const Id mask = emit(type, "const", {}, {ir::sign_extended(ir::signed_of(type.lane), low)});
      const Op merge = random_.one_of({Op::bit_or, Op::bit_or, Op::bit_xor, Op::add});
      if (random_.percent(25)) {
        value = apply(Op::bit_and, {apply(merge, {value, apply(Op::shl, value, distance)}), mask});
      } else {
        const Id up = apply(Op::shl, apply(Op::bit_and, {value, mask}), distance);
        value = apply(merge, {up, apply(Op::bit_and, {apply(Op::shr, value, distance), mask})});
      }
      if (random_.percent(10))
        value = apply(random_.one_of({Op::bit_or, Op::rotl, Op::shr}), {value, number(type, 5)});
    }
  }

  void threshold_ladder() {
    const Type type = some_type(lanes::integers);
    const int shift = random_.below(ir::width_of(type.lane) - 6);
    Id value = pick(type);
    if (random_.percent(70)) value = apply(Op::bit_and, value, std::ldexp(127.0, shift) + random_.below(2));
    const Type result = type.with(some_lane(lanes::numbers));
    Id chosen = constant(result);
    for (int rungs = random_.between(3, 12); rungs > 0; --rungs) {
      const Id bound = number(type, std::ldexp(random_.below(127), shift));
      const Id mask = random_.percent(50) ? apply(Op::lt, {value, bound}) : apply(Op::le, {bound, value});
      chosen = apply(Op::select, {mask, number(result, random_.below(100)), chosen});
    }
  }

  /// The neighbours of a new input, row by row.
  std::vector<Id> taps(Type type, int across, int down) {
    if (arguments_ >= most_arguments) return {pick(type), pick(type), pick(type), pick(type)};
    ++arguments_;
    const Id input = with_layout(emit(type, "in"), some_layout());
    std::vector<Id> all(across * (sketch_.shape == Shape::plane ? down : 1));
    for (int i = 0; Id & tap : all) {
      tap = emit(type, "at", {input}, {i % across - 1, i / across});
      ++i;
    }
    return all;
  }

  Id sum_of(const std::vector<Id>& terms, Lane lane, std::initializer_list<int> weights) {
    Id total = number(type_of(terms[0]).with(lane), 0);
    for (const Id term : terms)
      total = apply(Op::add, {total, apply(Op::mul, convert(term, lane), random_.one_of(weights))});
    return total;
  }

  void sum_of_bytes() {
    const std::vector<Id> terms =
        taps({u8, random_.one_of(channels_)}, random_.one_of({2, 3, 4, 4}), random_.between(1, 2));
    const Lane lane = random_.one_of({i16, u16, i32});
    const int kind = random_.below(5);
    const Id total = kind < 3 ? sum_of(terms, lane, {1}) : sum_of(terms, lane, {1, 20, 127, 128, 129, 236});
    const Id bound = number(type_of(total), random_.one_of({0, 3, 200, 254, 255, 256}));
    if (kind == 0)
      apply(random_.one_of({Op::eq, Op::lt, Op::le}),
            random_.percent(50) ? std::vector{total, bound} : std::vector{bound, total});
    if (kind == 1) narrow(apply(Op::div, apply(Op::add, total, 2), 4), u8);
    if (kind > 1) scale_down(total, u8);
  }

  /// One or two weighted sums of the same taps.
  void filter() {
    const Type type =
        random_.percent(40) ? Type(u8) : some_type(lanes::joinable | lanes::fractions | lanes::only(f32));
    const std::vector<Id> terms = taps(type, random_.between(3, 8), random_.one_of({1, 1, 2}));
    const Lane lane = type.lane == f32 ? f32 : integer_lane(size_of(wider_than(type.lane)), true);
    for (int sums = random_.between(1, 2); sums > 0; --sums) sum_of(terms, lane, {-1, 1, -1, 1, 2, -2});
  }

  /// Sums across channels, of squared distances or of two values added up.
  void across_channels() {
    const Type type{small_integer().lane, random_.between(2, 4)};
    const Type wide = type.with(wider_than(type.lane));
    const bool squares = random_.percent(50);
    Id whole = convert(pick(type), wide.lane);
    if (!squares) whole = apply(Op::add, {whole, convert(pick(type), wide.lane)});
    std::vector<Id> terms;
    for (int c = random_.below(2); c < type.channels; ++c) {
      Id term = emit(wide.lane, "swizzle", {whole}, {c});
      if (squares) term = apply(Op::sub, term, random_.between(1, 127));
      terms.push_back(squares ? apply(Op::mul, {term, term}) : term);
    }
    sum_of(terms, wide.lane, {1});
  }

  /// Weights that are bytes, that are too heavy for a pair, and that have common factors.
  void weigh_channels() {
    const Type type{u8, random_.between(3, 4)};
    const Id pixel = pick(type);
    std::vector<Id> terms;
    for (int c = random_.below(type.channels - 2); c < type.channels; ++c)
      terms.push_back(emit(u8, "swizzle", {pixel}, {c}));
    const Lane lane = random_.one_of({i16, u16, i32, u32});
    if (random_.percent(70)) {
      sum_of(terms, lane, {1, 1, 2, 29, 64, 77, 127, 128, 150, -1, -38, -128, -129});
    } else {
      sum_of(terms, i32, {1000, 7000, -90'000, 121'000, 32'767, 32'768, 4'161'409});
    }
  }

  void neighbouring_entries() {
    const Lane entry = some_lane(lanes::numbers);
    const bool has_records = random_.percent(30);
    const std::vector<std::int64_t> table{has_records ? 64 : random_.one_of({300, 600}), random_.below(1000)};
    Id index = convert(pick(u8), random_.one_of({i16, i32, u32}));
    if (has_records && random_.percent(50)) index = apply(Op::shr, index, 3);
    if (has_records) index = apply(Op::mul, apply(Op::bit_and, index, 15), random_.between(2, 4));
    for (int reads = random_.between(2, 4); reads > 0; --reads)
      emit(entry, "lookup", {apply(Op::add, index, random_.one_of({0, 1, 2, 3, 17, 18}))}, table);
  }

  /// A table argument that is small enough to be taken apart in registers.
  void read_palette() {
    if (arguments_ >= most_arguments) return;
    const Type entry{some_lane(lanes::numbers), random_.one_of({1, 1, 2, 3, 4})};
    Id index = convert(pick(u8), random_.one_of({u8, i16, u32}));
    if (random_.percent(70)) index = apply(Op::bit_and, index, random_.one_of({1, 3, 7, 15, 31}));
    ++arguments_;
    const Id table = emit(entry, "table", {}, {random_.one_of({3, 4, 5, 8, 16, 17, 32, 64, 300})});
    emit(entry, "read", {table, index});
  }

  /// Entries that follow each other along the row, or that a block of elements shares.
  void read_tile() {
    const Lane entry = some_lane(lanes::numbers);
    const Id x = emit(random_.one_of({i32, i32, u32}), "x");
    const Id column =
        convert(random_.percent(60) ? apply(Op::bit_and, x, random_.one_of({3, 15, 63, 127, 95}))
                                    : apply(Op::shr, x, random_.between(1, 7)),
                i32);
    const Id base = random_.percent(50) ? apply(Op::mul, apply(Op::bit_and, emit(i32, "y"), 3), 37)
                                        : number(i32, random_.below(200));
    const Id index = apply(Op::add, {column, base});
    if (random_.percent(50) || arguments_ >= most_arguments) {
      emit(entry, "lookup", {index}, {300, random_.below(1000)});
      return;
    }
    ++arguments_;
    emit(entry, "read", {emit(entry, "table", {}, {300}), index});
  }

  /// Products of small whole numbers and short fractions, some of which need no rounding.
  void short_products() {
    const Type type = some_type(lanes::floats);
    const auto whole = [&] {
      return convert(pick(type.with(random_.one_of({u8, i8, i16, i32}))), type.lane);
    };
    Id value = whole();
    for (int steps = random_.between(1, 4); steps > 0; --steps) {
      const Id factor = random_.percent(50)
                            ? whole()
                            : number(type, random_.one_of({0.5, -0.1875, 4097.0, 0x1p-140, 0x1p110}));
      value = apply(random_.one_of({Op::add, Op::sub}),
                    {apply(Op::mul, {value, factor}), random_.percent(50) ? whole() : pick(type)});
    }
  }

  void divide_small_number() {
    const Type type{random_.one_of({i32, u32}), random_.one_of(channels_)};
    const auto small = [&](int bits) { return apply(Op::bit_and, pick(type), (1 << bits) - 1); };
    const Id dividend = small(random_.between(8, 22));
    apply(random_.one_of({Op::div, Op::rem}),
          {dividend, random_.percent(50) ? small(random_.between(1, 12))
                                         : number(type, random_.between(3, 1 << random_.between(3, 20)))});
  }

  void cut_fields() {
    const Lane lane = random_.one_of({i32, u32, u32, u64});
    const auto [part, apart] =
        random_.percent(70) ? std::pair(u8, 8) : std::pair(u16, random_.between(5, 17));
    Id word = random_.percent(50) ? pick(lane) : convert(pick(part), lane);
    for (int byte = 1; byte < 4 && random_.percent(70); ++byte)
      word = apply(Op::bit_or, {word, apply(Op::shl, convert(pick(part), lane), apart * byte)});
    for (int fields = random_.between(1, 3); fields > 0; --fields) {
      const Id top = apply(Op::shr, word, random_.below(ir::width_of(lane)));
      if (random_.percent(10)) apply(Op::shl, apply(Op::shr, word, fields), fields);
      if (random_.percent(75)) apply(Op::bit_and, top, (1 << random_.between(1, 16)) - 1);
    }
  }

  /// Fields of one or two words go to other places in a new one.
  void repack() {
    const Lane lane = random_.one_of({u8, u16, u32, u32, i32, u64});
    const int width = ir::width_of(lane);
    const std::array words{pick(lane), pick(lane)};
    Id packed = random_.percent(70) ? number(lane, 0) : apply(Op::shl, number(lane, 3), width - 2);
    for (int at = random_.below(3); at < width;) {
      const int bits = std::min(random_.one_of({1, 4, 5, 6, 8, 10, 16}), width - 1);
      Id field = apply(Op::shr, words[random_.percent(85) ? 0 : 1], random_.below(width));
      field = apply(Op::bit_and, field, (1 << bits) - 1);
      if (random_.percent(10)) field = apply(Op::mul, field, random_.one_of({9, 10, 17}));
      packed = apply(random_.percent(85) ? Op::bit_or : Op::add, {packed, apply(Op::shl, field, at)});
      at += random_.percent(40) ? 8 - at % 8 : bits + random_.one_of({0, 0, 2, 20});
    }
  }

  void count_conditions() {
    const Type type = some_type(lanes::integers);
    Id total = pick_or_constant(type);
    for (int terms = random_.between(1, 3); terms > 0; --terms) {
      const Id term = apply(
          Op::select,
          {pick(type.with(boolean)), random_.percent(70) ? number(type, 1) : pick(type), number(type, 0)});
      total = apply(random_.one_of({Op::add, Op::add, Op::sub}), {total, term});
    }
  }

  /// The same few operations on each channel in turn, with constants of its own. One may pass through.
  void each_channel() {
    const Type type{some_lane(lanes::numbers), random_.one_of({2, 3, 4, 4})};
    const int apart = random_.below(10);
    const Lane work = random_.percent(50) ? type.lane : some_lane(lanes::numbers);
    const std::array sources{pick(type), pick(type)};
    const std::array ops{random_.one_of({Op::add, Op::sub, Op::min, Op::mul}),
                         random_.one_of({Op::mul, Op::max, Op::div})};
    std::vector<Id> channels;
    for (int c = 0; c < type.channels; ++c) {
      const auto channel = [&](Id whole) {
        return convert(emit(type.lane, "swizzle", {whole}, {random_.percent(95) ? c : 0}), work);
      };
      const Id both = apply(ops[0], {channel(sources[0]), channel(sources[1])});
      const Id result = apply(ops[1], both, random_.one_of({3, 3, 3, 5, 100}));
      channels.push_back(convert(c == apart ? channel(sources[0]) : result, type.lane));
    }
    emit(type, "combine", channels);
  }

  /// Operations that undo each other, unless a lane in between is too narrow.
  void cancel() {
    const Lane narrow = some_lane(lanes::integers);
    const Lane wide = random_.percent(50) ? narrow : wider_than(narrow);
    const Lane inner = random_.percent(50) ? narrow : wide;
    const Id x = pick(narrow);
    const bool adds = random_.percent(70);
    const Id both = convert(apply(adds ? random_.one_of({Op::add, Op::add, Op::sub}) : Op::bit_xor,
                                  {convert(x, inner), convert(pick_or_constant(narrow), inner)}),
                            wide);
    std::vector operands{both, convert(x, wide)};
    if (random_.percent(30)) operands[1] = apply(Op::mul, operands[1], random_.between(-3, 12));
    if (random_.percent(30)) std::swap(operands[0], operands[1]);
    apply(adds ? random_.one_of({Op::add, Op::sub, Op::lt, Op::eq}) : Op::bit_xor, operands);
  }

  /// Operations with constants or uniforms, most of them monotonic, and then perhaps a comparison.
  void compare_scaled() {
    const Type type = some_type(lanes::integers);
    const Type wide = type.with(random_.percent(30) ? type.lane : wider_than(type.lane));
    Id value = convert(pick(type), wide.lane);
    for (int steps = random_.between(1, 4); steps > 0; --steps) {
      const Op op = random_.one_of({Op::add, Op::add, Op::sub, Op::mul, Op::shr, Op::div, Op::rem, Op::min,
                                    Op::max, Op::rotl, Op::bit_and});
      value = apply(
          op, {value, random_.percent(20) ? emit(wide, "uniform")
                                          : number(wide, random_.between(1, random_.one_of({7, 120})))});
    }
    if (random_.percent(30)) value = apply(Op::popcount, {value});
    const Id bound = number(wide, random_.between(is_signed(wide.lane) ? -20 : 0, random_.one_of({3, 120})));
    if (random_.percent(30)) return;
    const Id test = apply(random_.one_of({Op::lt, Op::le, Op::eq}),
                          random_.percent(50) ? std::vector{value, bound} : std::vector{bound, value});
    if (random_.percent(30)) apply(Op::select, {test, apply(Op::add, value, 3), pick(wide)});
  }

  /// Float arithmetic on integers, which may be converted back.
  void whole_floats() {
    const Type type = small_integer();
    const Lane real = some_lane(lanes::floats);
    const Id value = apply(random_.one_of({Op::add, Op::sub, Op::mul}),
                           {convert(pick(type), real), convert(pick(type), real)});
    if (random_.percent(50)) convert(value, some_lane(lanes::integers));
  }

  /// A product in 64 bits that is rounded to 32 and moved.
  void requantize() {
    const Lane lane = random_.one_of({i32, i32, u32});
    const Lane wide = wider_than(lane);
    const int shift = random_.between(30, 45);
    const Id product = apply(Op::mul, {convert(pick(lane), wide), convert(pick_or_constant(lane), wide)});
    const Id scaled =
        convert(apply(Op::shr, apply(Op::add, product, std::ldexp(1.0, shift - 1)), shift), lane);
    apply(Op::add, {scaled, constant(lane)});
  }
};

}  // namespace loopsmith::fuzz
