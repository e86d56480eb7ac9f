// Random kernels. Each draws a small palette of types first, so that its operations meet one another and
// so that some kernels suit the oldest tiers.
//
// No call has two arguments that draw random numbers, except in braces: their order is unspecified, and a
// seed has to give the same kernel with every compiler.
#include <algorithm>
#include <bit>
#include <utility>

#include "tests/fuzz/sketch.hpp"
#include "tests/support/values.hpp"

namespace loopsmith::fuzz {
namespace {

using enum Lane;

class Generator {
 public:
  explicit Generator(std::uint64_t seed) : random_(seed) {
    sketch_.seed = seed;
    sketch_.shape = random_.percent(25) ? Shape::plane : Shape::line;
    const int family = random_.below(10);
    for (int i = random_.between(1, 4); i > 0; --i) {
      lanes_.push_back(family < 3   ? random_.one_of({u8, u8, i8, u16, i16, i16})
                       : family < 5 ? random_.one_of({u8, u16, i16, u32, i32, f32, f32})
                                    : static_cast<Lane>(random_.below(lane_count)));
    }
    channels_ = {random_.one_of({1, 1, 1, 1, 2, 3, 4, 4})};
    if (random_.percent(30)) channels_.push_back(random_.between(1, max_channels));
    uses_tables_ = random_.percent(30);
    uses_math_ = random_.percent(8);
  }

  Sketch run() && {
    const int size = random_.below(100);
    const int steps = size < 40   ? random_.between(1, 3)
                      : size < 90 ? random_.between(3, 12)
                                  : random_.between(12, 50);
    for (int i = 0; i < steps; ++i) step();
    if (random_.percent(8)) crowd_registers();
    consume_leftovers();
    return std::move(sketch_);
  }

 private:
  using Id = int;
  static constexpr int most_arguments = 14;

  [[nodiscard]] Type type_of(Id id) const { return sketch_.statements[id].type; }

  Id emit(Type type, std::string_view word, std::vector<Id> operands = {},
          std::vector<std::int64_t> numbers = {}) {
    const auto id = static_cast<Id>(sketch_.statements.size());
    for (const Id operand : operands) std::erase(unused_, operand);
    sketch_.statements.push_back({type, std::string(word), std::move(operands), std::move(numbers)});
    if (word != "const" && word != "table" && !sketch_.statements.back().is_effect()) {
      values_.push_back(id);
      unused_.push_back(id);
    }
    return id;
  }

  Id apply(Op op, std::vector<Id> operands) {
    const Type type = type_of(operands.back());
    return emit(type.with(info(op).result(type.lane)), info(op).name, std::move(operands));
  }

  /// With a constant second operand.
  Id apply(Op op, Id a, double b) { return apply(op, {a, number(type_of(a), b)}); }

  Id convert(Id value, Lane lane, std::string_view word = "cast") {
    return type_of(value).lane == lane ? value : emit(type_of(value).with(lane), word, {value});
  }

  Id narrow(Id value, Lane lane) {
    return convert(value, lane, is_integer(lane) && random_.percent(40) ? "saturate" : "cast");
  }

  Lane some_lane(LaneSet among = lanes::all) {
    for (int attempt = 0;; ++attempt) {
      const Lane lane = attempt < 8 ? random_.one_of(lanes_) : static_cast<Lane>(random_.below(lane_count));
      if (lanes::contains(among, lane)) return lane;
    }
  }

  Type some_type(LaneSet among = lanes::all) { return {some_lane(among), random_.one_of(channels_)}; }

  // Leaves

  Id number(Type type, double value) {
    const auto bits = is_float(type.lane)
                          ? static_cast<std::int64_t>(ir::float_bits(type.lane, value))
                          : static_cast<std::int64_t>(std::clamp(value, -0x1p63, 0x1.fffffffffffffp62));
    return emit(type, "const", {}, {bits});
  }

  Id constant(Type type) {
    if (lanes::contains(lanes::numbers, type.lane) && random_.percent(35)) {
      return number(type, random_.one_of({0, 1, 1, 2, 3, 4, 8, 127, 128, 255, -1, 1 << random_.below(31)}));
    }
    std::vector<std::int64_t> bits(random_.percent(50) ? 1 : type.channels);
    for (std::int64_t& each : bits) {
      each = static_cast<std::int64_t>(test::random_lane(random_, type.lane));
      if (is_signed(type.lane)) each = ir::sign_extended(type.lane, each);
      if (bits.size() > 1 && random_.percent(25)) each = random_.below(2);
    }
    return emit(type, "const", {}, std::move(bits));
  }

  Id argument(Type type) {
    ++arguments_;
    const int kind = random_.below(100);
    if (kind < 15 && arguments_ > 1) return emit(type, "uniform");
    if (kind < 25) return updatable_.emplace_back(emit(type, "in_out"));
    if (kind < 32)
      return emit(
          type, "in", {},
          {random_.one_of({1, 2, 2, 4}), sketch_.shape == Shape::plane ? random_.one_of({1, 2, 4}) : 1});
    return inputs_.emplace_back(emit(type, "in"));
  }

  Id reshape(Id value, int channels) {
    const Type from = type_of(value);
    std::vector<std::int64_t> sources(channels);
    for (std::int64_t& source : sources) source = random_.below(from.channels);
    return emit({from.lane, channels}, "swizzle", {value}, std::move(sources));
  }

  Id conform(Id value, Type type) {
    return narrow(type_of(value).channels == type.channels ? value : reshape(value, type.channels),
                  type.lane);
  }

  /// A value of the type that is no constant: an old one, a new argument, or a conversion.
  Id pick(Type type) {
    std::vector<Id> matching;
    for (const Id id : random_.percent(60) ? unused_ : values_) {
      if (type_of(id) == type) matching.push_back(id);
    }
    if (!matching.empty() && random_.percent(85)) return random_.one_of(matching);
    if (type.lane == boolean && random_.percent(85)) {
      const Type compared{some_lane(lanes::numbers), type.channels};
      const Op op = random_.one_of({Op::eq, Op::ne, Op::lt, Op::lt, Op::le});
      return apply(op, {pick(compared), pick_or_constant(compared)});
    }
    if (values_.empty() || (arguments_ < most_arguments && random_.percent(arguments_ < 3 ? 70 : 20)))
      return argument(type);
    return conform(random_.one_of(values_), type);
  }

  Id pick_or_constant(Type type) { return random_.percent(40) ? constant(type) : pick(type); }

  // Single operations

  void step() {
    static constexpr std::array<std::pair<int, void (Generator::*)()>, 13> percentages{{
        {48, &Generator::lanewise},
        {10, &Generator::conversion},
        {8, &Generator::rearrange},
        {4, &Generator::reinterpret},
        {3, &Generator::neighbour},
        {2, &Generator::coordinate},
        {8, &Generator::look_up},
        {6, &Generator::fixed_point},
        {3, &Generator::sum_of_products},
        {3, &Generator::divide_by_constant},
        {3, &Generator::spell_out},
        {1, &Generator::function_of_byte},
        {1, &Generator::quantize},
    }};
    int kind = random_.below(100);
    const auto* chosen = percentages.begin();
    while ((kind -= chosen->first) >= 0) ++chosen;
    (this->*chosen->second)();
  }

  void conversion() {
    const Id value = pick(some_type());
    narrow(value, some_lane());
  }

  /// One that descriptions can use, on `lane`.
  Op some_op(Lane lane) {
    for (;;) {
      const auto op = static_cast<Op>(random_.below(static_cast<int>(Op::to_int)));
      const bool allowed = uses_math_ || info(op).kind == OpInfo::Kind::lanewise;
      if (allowed && lanes::contains(info(op).accepts, lane)) return op;
    }
  }

  void lanewise() {
    const Type type = some_type();
    const Op op = some_op(type.lane);
    std::vector<Id> operands{op == Op::select ? pick(type.with(boolean)) : pick(type)};
    while (std::ssize(operands) < info(op).arity) {
      const bool counts = op >= Op::shl && op <= Op::rotr && random_.percent(70);
      if (!counts) {
        operands.push_back(pick_or_constant(type));
      } else if (random_.percent(70)) {
        operands.push_back(number(type, random_.below(ir::width_of(type.lane) + 1)));
      } else {
        operands.push_back(apply(Op::bit_and, pick(type), ir::width_of(type.lane) - 1));
      }
    }
    if (op != Op::select && operands.size() > 1 && random_.percent(15)) std::swap(operands[0], operands[1]);
    apply(op, std::move(operands));
  }

  void rearrange() {
    const Type type = some_type();
    if (type.channels == 1 || random_.percent(50)) {
      const Id value = pick(type);
      reshape(value, random_.one_of(channels_));
      return;
    }
    std::vector<Id> parts;
    for (int left = type.channels; left > 0; left -= type_of(parts.back()).channels) {
      parts.push_back(pick_or_constant({type.lane, random_.percent(70) ? 1 : random_.between(1, left)}));
    }
    emit(type, "combine", std::move(parts));
  }

  void reinterpret() {
    const Type from = some_type(lanes::all & ~lanes::only(boolean));
    for (int attempt = 0;; ++attempt) {
      const Lane lane = attempt < 3 ? some_lane() : static_cast<Lane>(random_.below(lane_count));
      const int channels = from.size() / size_of(lane);
      if (lane == boolean || from.size() % size_of(lane) != 0 || channels > max_channels) continue;
      emit({lane, channels}, "bit_cast", {pick(from)});
      return;
    }
  }

  void neighbour() {
    if (inputs_.empty()) return;
    const Id input = random_.one_of(inputs_);
    const int reach = random_.percent(90) ? 3 : 70;
    emit(type_of(input), "at", {input},
         {random_.between(-reach, reach), sketch_.shape == Shape::plane ? random_.between(-1, 1) : 0});
  }

  void coordinate() {
    const Id position =
        random_.percent(30) ? emit(i32, "y") : emit(random_.one_of({i32, i32, u32, i64}), "x");
    conform(position, some_type());
  }

  void look_up() {
    if (!uses_tables_) return;
    const Type entry = some_type();
    const int entries = random_.one_of({1, 2, 4, 8, 15, 16, 17, 32, 64, 100, 128, 256, 256, 300});
    const bool baked = random_.percent(50) || arguments_ >= most_arguments;
    const int index_channels = baked || entry.channels == 1 ? random_.one_of(channels_) : 1;
    Id index = pick({some_lane(lanes::integers), index_channels});
    if (random_.percent(50))
      index = apply(Op::bit_and, index, static_cast<double>(std::bit_ceil<unsigned>(entries) - 1));
    if (baked) {
      emit({entry.lane, index_channels}, "lookup", {index}, {entries, random_.below(1000)});
      return;
    }
    ++arguments_;
    const bool dynamic = random_.percent(40);
    const Id table = emit(entry, "table", {}, {dynamic ? 0 : entries});
    Type read{entry.lane, std::max<int>(entry.channels, index_channels)};
    if (index_channels == 1 && (dynamic || entries >= 32) && random_.percent(30)) read = some_type();
    emit(read, "read", {table, index});
  }

  // Spellings that an optimizer lifts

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
    const Id value = pick(type);
    const Op op = is_float(type.lane) || random_.percent(60) ? Op::div : Op::rem;
    apply(op,
          {value, random_.percent(50)
                      ? constant(type)
                      : number(type, random_.one_of({3, 5, 6, 7, 9, 10, 14, 100, 255, 641, -3, -7, -8}))});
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

  /// Uses many values in one order and then in the other, so that no schedule can keep few alive.
  void crowd_registers() {
    const Type type = some_type(lanes::numbers | lanes::bits);
    const bool masks = random_.percent(25);
    std::vector<Id> live;
    for (int count = random_.between(6, 40); count > 0; --count) {
      const Op op = type.lane == boolean ? Op::ne
                    : masks              ? Op::lt
                                         : random_.one_of({Op::add, Op::sub, Op::mul, Op::max});
      live.push_back(apply(op, {pick(type), pick_or_constant(type)}));
    }
    Id total = pick(type);
    for (int pass = 0; pass < 2; ++pass) {
      for (const Id value : live) {
        total = type_of(value).lane != boolean ? apply(Op::sub, {value, total})
                : type.lane == boolean         ? apply(Op::select, {value, total, pick(type)})
                                               : apply(Op::select, {value, total, apply(Op::sub, total, 1)});
      }
      std::ranges::reverse(live);
    }
  }

  // Effects

  void reduce(Id value) {
    if (type_of(value).channels > 1) value = reshape(value, 1);
    const Lane lane = type_of(value).lane;
    if (lane == boolean) {
      const bool counts = random_.percent(50);
      emit(counts ? random_.one_of({u8, u16, i32, u32, u64}) : boolean,
           counts ? "count" : random_.one_of({"any", "all"}), {value});
      return;
    }
    const Lane total = !is_integer(lane)    ? (lane == f64 || random_.percent(20) ? f64 : f32)
                       : random_.percent(8) ? f32
                                            : integer_lane(std::min(8, size_of(lane) << random_.below(4)),
                                                           is_signed(lane) != random_.percent(15));
    emit(total, random_.one_of({"sum", "sum", "min_of", "max_of"}), {value});
  }

  void consume_leftovers() {
    if (unused_.empty()) pick(some_type());
    while (unused_.size() > 6) {
      const Id a = unused_[0];
      const Id b = unused_[1];
      const Type type = type_of(a).lane == f16 ? type_of(a).with(f32) : type_of(a);
      apply(is_float(type.lane) ? Op::sub : Op::bit_xor, {conform(a, type), conform(b, type)});
    }
    for (const Id value : std::vector(unused_.empty() ? std::vector{values_.back()} : unused_)) {
      if (!updatable_.empty() && random_.percent(70)) {
        const Id array = updatable_.back();
        updatable_.pop_back();
        emit(type_of(array), "update", {array, conform(value, type_of(array))});
      } else if (random_.percent(15)) {
        reduce(value);
      } else {
        emit(type_of(value), "out", {value});
      }
    }
  }

  test::Random random_;
  Sketch sketch_;
  std::vector<Lane> lanes_;
  std::vector<int> channels_;
  std::vector<Id> values_;
  std::vector<Id> unused_;
  std::vector<Id> inputs_;  // Those that may have margins.
  std::vector<Id> updatable_;
  int arguments_ = 0;
  bool uses_tables_ = false;
  bool uses_math_ = false;
};

}  // namespace

Sketch generate(std::uint64_t seed) { return Generator(seed).run(); }

}  // namespace loopsmith::fuzz
