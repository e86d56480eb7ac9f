// A random kernel under construction, and the values that its next statement can use. It draws a small
// palette of types first, so that its operations meet one another and so that some kernels suit the oldest
// tiers.
//
// No call has two arguments that draw random numbers, except in braces: their order is unspecified, and a
// seed has to give the same kernel with every compiler.
#pragma once

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "tests/fuzz/sketch.hpp"
#include "tests/support/values.hpp"

namespace loopsmith::fuzz {

class Draft {
 public:
  explicit Draft(std::uint64_t seed, FormSet forms) : random_(seed), forms_(forms) {
    sketch_.seed = seed;
    sketch_.shape = random_.percent(forms.none() ? 25 : 40) ? Shape::plane : Shape::line;
    const int family = random_.below(10);
    for (int i = random_.between(1, 4); i > 0; --i) {
      lanes_.push_back(family < 3   ? random_.one_of({u8, u8, i8, u16, i16, i16})
                       : family < 5 ? random_.one_of({u8, u16, i16, u32, i32, f32, f32})
                                    : static_cast<Lane>(random_.below(lane_count)));
    }
    channels_ = {random_.one_of({1, 1, 1, 1, 2, 3, 4, 4})};
    if (random_.percent(30)) channels_.push_back(random_.between(1, 4));
    if (uses(Form::wide))
      channels_.push_back(random_.one_of({5, 6, 6, 8, 8, 12, 16, 16, 32, random_.between(5, 64)}));
    uses_tables_ = random_.percent(30);
    uses_math_ = random_.percent(8);
  }

 protected:
  using enum Lane;
  using Id = int;
  static constexpr int most_arguments = 14;

  [[nodiscard]] bool uses(Form form) const { return forms_[static_cast<std::size_t>(form)]; }
  [[nodiscard]] int most_channels() const { return uses(Form::wide) ? max_channels : 4; }
  [[nodiscard]] bool is_plane() const { return sketch_.shape == Shape::plane; }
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

  Id with_layout(Id id, Layout layout) {
    sketch_.statements[id].layout = layout;
    return id;
  }

  Layout some_rate() {
    const auto [items, elements] =
        random_.one_of<std::pair<int, int>>({{2, 1},
                                             {2, 1},
                                             {3, 1},
                                             {4, 1},
                                             {8, 1},
                                             {1, 2},
                                             {1, 2},
                                             {1, 3},
                                             {1, 4},
                                             {1, 6},
                                             {2, 3},
                                             {3, 2},
                                             {147, 160},
                                             {160, 147},
                                             {random_.between(1, 9), random_.between(1, 9)}});
    const int divisor = std::gcd(items, elements);
    const bool has_rows = is_plane() && items == 1 && (elements == 2 || elements == 4);
    return {items / divisor, elements / divisor, has_rows ? random_.one_of({1, 2, 2, 4}) : 1};
  }

  /// Of an input that may have margins: `wanted`, and others of the kernel's forms that go with it.
  Layout some_layout(std::optional<Form> wanted = {}) {
    const auto has = [&](Form form) { return wanted == form || (uses(form) && random_.percent(40)); };
    if (wanted != Form::rate && wanted != Form::edges && has(Form::positions))
      return {.positions = random_.one_of({1, 9, 100, 400, 400, 400})};
    Layout layout = has(Form::rate) ? some_rate() : Layout{};
    if (has(Form::edges)) layout.edge = random_.between(1, 2);
    return layout;
  }

  Id argument(Type type) {
    ++arguments_;
    const int kind = random_.below(100);
    if (kind < 15 && arguments_ > 1) return emit(type, "uniform");
    if (kind < 25) return updatable_.emplace_back(emit(type, "in_out"));
    const Id input = emit(type, "in");
    if (kind >= 32) return inputs_.emplace_back(with_layout(input, some_layout()));
    return with_layout(input, {.elements = random_.one_of({1, 2, 2, 4}),
                               .rows = is_plane() ? random_.one_of({1, 2, 4}) : 1});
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

  /// One that descriptions can use, on `lane`.
  Op some_op(Lane lane) {
    for (;;) {
      const auto op = static_cast<Op>(random_.below(static_cast<int>(Op::to_int)));
      const bool allowed = uses_math_ || info(op).kind == OpInfo::Kind::lanewise;
      if (allowed && lanes::contains(info(op).accepts, lane)) return op;
    }
  }

  test::Random random_;
  FormSet forms_;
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

}  // namespace loopsmith::fuzz
