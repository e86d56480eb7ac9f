// The loop forms: what goes beyond one element in and one element out.
#pragma once

#include <algorithm>
#include <utility>

#include "tests/fuzz/steps.hpp"

namespace loopsmith::fuzz {

class Forms : public Steps {
 public:
  using Steps::Steps;

 protected:
  void add_form(Form form) {
    switch (form) {
      case Form::wide: return use_record();
      case Form::rate:
      case Form::positions:
      case Form::edges: return read_around(new_input(some_type(), form));
      case Form::runs: return read_run();
      case Form::inout: return update_with_margins();
      case Form::fields: return read_fields();
      case Form::neighbours: std::ignore = read_near(); return;
      case Form::tables: return read_regularly();
      case Form::loops: return add_loop();
      case Form::guards: return add_guards();
      case Form::state: return add_state();
      default: return step();  // The rest are effects.
    }
  }

  void any_step() {
    const auto form = static_cast<Form>(random_.below(form_names.size()));
    const bool has_room = arguments_ < most_arguments && sketch_.statements.size() < 150;
    uses(form) && has_room ? add_form(form) : step();
  }

  /// Gives the value to an effect of one of the kernel's forms, or returns false.
  bool consume_in_a_form(Id value) {
    const Type type = type_of(value);
    if (uses(Form::keep) && random_.percent(70)) {
      if (last_mask_ < 0 || random_.percent(50)) last_mask_ = some_mask(1);
      emit(type, "keep", {last_mask_, value});
    } else if (uses(Form::locate) && random_.percent(70)) {
      const int channels = uses(Form::results) ? std::min<int>(type.channels, 6) : 1;
      Id key = conform(value, {lanes::contains(lanes::numbers, type.lane) ? type.lane : f32, channels});
      // Few different keys make ties.
      if (is_integer(type_of(key).lane) && random_.percent(30)) key = apply(Op::bit_and, key, 0x43);
      const int size = size_of(type_of(key).lane) == 8 ? 8 : random_.one_of({4, 4, 8});
      const Lane position = integer_lane(size, random_.percent(50));
      emit({position, channels}, random_.one_of({"argmin", "argmax"}), {key});
    } else if (uses(Form::fields) && random_.percent(50)) {
      const Lane lane = lanes::contains(field_lanes, type.lane) ? type.lane : some_lane(field_lanes);
      const Id out = emit(lane, "out", {conform(value, lane)});
      with_layout(out, {.bits = some_bits(lane)});
    } else if (uses(Form::rate) && random_.percent(35)) {
      const Id out = emit(type, "out", {value});
      with_layout(out, some_rate());
    } else {
      return false;
    }
    return true;
  }

 private:
  static constexpr LaneSet field_lanes = lanes::joinable | lanes::fractions | lanes::only(boolean);

  std::vector<Id> in_any_order(Id a, Id b) {
    return random_.percent(50) ? std::vector{a, b} : std::vector{b, a};
  }

  Id new_input(Type type, std::optional<Form> form = {}) {
    ++arguments_;
    const Id input = emit(type, "in");
    return inputs_.emplace_back(with_layout(input, some_layout(form)));
  }

  Id new_uniform(Type type) {
    ++arguments_;
    return emit(type, "uniform");
  }

  /// `total` and `term`, of one type, as an accumulator would take them.
  Id accumulate(Id total, Id term) {
    const Type type = type_of(total);
    if (type.lane == f16) return apply(Op::select, {pick(type.with(boolean)), total, term});
    const Op op = type.lane == boolean ? random_.one_of({Op::bit_and, Op::bit_or, Op::bit_xor})
                  : is_integer(type.lane) && random_.percent(30)
                      ? random_.one_of({Op::bit_and, Op::bit_or, Op::bit_xor, Op::add_sat})
                      : random_.one_of({Op::add, Op::add, Op::add, Op::sub, Op::min, Op::max});
    return apply(op, random_.percent(70) ? std::vector{total, term} : std::vector{term, total});
  }

  /// A small integer that does not vary along the row: mostly from `low` to `low + mask`.
  Id steady(int low, int mask) {
    const int kind = random_.below(10);
    if (!counters_.empty() && kind < 7) {
      const Id counter = kind < 5 ? counters_.back() : random_.one_of(counters_);
      return random_.percent(40) ? counter : apply(Op::add, counter, low);
    }
    if (arguments_ >= most_arguments || kind == 9) return apply(Op::add, emit(i32, "y"), low + 1);
    const Id bits =
        apply(Op::bit_and, new_uniform(random_.one_of({i32, i32, i32, u32, i8, u16, i64, u64})), mask);
    return is_signed(type_of(bits).lane) ? apply(Op::add, bits, low) : bits;
  }

  /// Random masks are seldom all clear or all set for a whole step, so some are made to be.
  Id some_mask(int channels) {
    const int kind = random_.below(10);
    if (kind < 5) return pick({boolean, channels});
    const Type type{some_lane(lanes::integers), channels};
    const Id bits = kind < 7 ? apply(Op::bit_and, pick(type), 63)
                    : kind == 7
                        ? conform(steady(0, 1), type)
                        : apply(Op::bit_and, conform(emit(i32, "x"), type), random_.one_of({64, 96, 127}));
    return apply(random_.percent(70) ? Op::eq : Op::ne, bits, 0);
  }

  // Arrays

  void use_record() {
    const Type type{some_lane(), channels_.back()};
    const Id record = pick(type);
    const int kind = random_.below(4);
    if (kind == 0 && lanes::contains(lanes::numbers, type.lane)) {
      emit(type.lane, "sum_channels", {record});
    } else if (kind == 1) {
      const int first = random_.below(type.channels);
      std::vector<std::int64_t> slice(random_.between(1, type.channels - first));
      std::iota(slice.begin(), slice.end(), first);
      emit({type.lane, static_cast<int>(slice.size())}, "swizzle", {record}, slice);
    } else {
      accumulate(record, pick_or_constant(type));
    }
  }

  /// A small stencil. Edges matter only to neighbours.
  void read_around(Id input) {
    const bool has_edge = sketch_.statements[input].layout.edge != 0;
    const int reach = random_.percent(90) ? 3 : 70;
    if (const Type item = type_of(input); 2 * item.channels <= most_channels() && random_.percent(25)) {
      // A run, or nearly one, spelled item by item.
      const int dx = random_.between(-2, 2);
      const Id first = emit(item, "at", {input}, {dx, 0});
      const Id second = emit(item, "at", {input}, {dx + random_.one_of({1, 1, 1, 2}), 0});
      emit({item.lane, 2 * item.channels}, "combine", {first, second});
    }
    Id total = input;
    for (int taps = random_.between(has_edge ? 1 : 0, 4); taps > 0; --taps) {
      const int rows = is_plane() ? random_.one_of({0, 1, 1, 2, 7}) : 0;
      total = accumulate(total, emit(type_of(input), "at", {input},
                                     {random_.between(-reach, reach), random_.between(-rows, rows)}));
    }
  }

  Type some_run(Type item) {
    const int most = most_channels() / item.channels;
    const int length = random_.percent(70) ? random_.one_of({2, 3, 4, 4, 8, 16}) : random_.between(1, most);
    return {item.lane, item.channels * std::min(length, most)};
  }

  void read_run() {
    const Id input = new_input({some_lane(), random_.one_of({1, 1, 1, 2})});
    if (random_.percent(80)) std::erase(unused_, input);
    const Type type = some_run(type_of(input));
    const int reach = random_.one_of({0, 3});
    Id run =
        emit(type, "at", {input}, {random_.between(-reach, reach), is_plane() ? random_.between(-1, 1) : 0});
    if (!lanes::contains(lanes::numbers, type.lane) || random_.percent(40)) return;
    run = convert(run, some_lane(lanes::numbers));
    emit(type_of(run).lane, "sum_channels", {apply(Op::mul, {run, pick_or_constant(type_of(run))})});
  }

  /// A read at offsets that are known only in the call.
  Id read_near(Id input = -1) {
    const bool is_updated = input >= 0;
    if (!is_updated) {
      input = inputs_.empty() || (arguments_ < most_arguments && random_.percent(50))
                  ? new_input(some_type())
                  : random_.one_of(inputs_);
    }
    const int left = is_updated ? 0 : random_.one_of({0, 1, 3});
    const int rows = is_plane() ? random_.below(3) : 0;
    const bool across = rows == 0 || random_.percent(70);
    const bool fits = type_of(input).channels <= most_channels();
    const Type type =
        uses(Form::runs) && fits && random_.percent(50) ? some_run(type_of(input)) : type_of(input);
    // Any number at all has to be clamped.
    const Id dx = !across                                    ? number(i32, 0)
                  : counters_.empty() && random_.percent(20) ? new_uniform(some_lane(lanes::integers))
                                                             : steady(-left, 7);
    const Id dy = rows == 0 ? number(i32, 0) : steady(-1, 3);
    return emit(type, "near", {input, dx, dy},
                {left, random_.one_of({0, 2, 7, 7, 40}), random_.below(rows + 1), rows});
  }

  void update_with_margins() {
    if (!counters_.empty()) return;
    ++arguments_;
    const Type type = some_type();
    const Id array = emit(type, "in_out");
    Id total = array;
    if (uses(Form::neighbours) && random_.percent(50)) {
      total = accumulate(total, conform(read_near(array), type));
    } else {
      for (int taps = random_.between(1, 3); taps > 0; --taps) {
        const int dy = is_plane() ? random_.between(-2, 1) : 0;
        const int reach = random_.percent(90) ? 3 : 70;
        total =
            accumulate(total, emit(type, "at", {array}, {random_.between(dy == 0 ? 1 : -reach, reach), dy}));
      }
    }
    emit(type, "update", {array, total});
  }

  int some_bits(Lane lane) {
    if (lane == boolean) return 1;
    return std::min(ir::width_of(lane), random_.percent(50) ? random_.between(1, ir::width_of(lane))
                                                            : random_.one_of({1, 2, 4, 10, 12, 24, 32}));
  }

  void read_fields() {
    ++arguments_;
    const Lane lane = random_.percent(30) ? boolean : some_lane(field_lanes);
    const Id input = emit(lane, "in");
    with_layout(input, {.bits = some_bits(lane)});
    for (Id mask = input; lane == boolean && random_.percent(60);) {
      const bool is_bitmap = arguments_ < most_arguments && random_.percent(70);
      arguments_ += is_bitmap ? 1 : 0;
      const Id other = is_bitmap ? with_layout(emit(lane, "in"), {.bits = 1}) : pick_or_constant(lane);
      mask = apply(random_.one_of({Op::bit_and, Op::bit_or, Op::bit_xor, Op::and_not, Op::eq}),
                   in_any_order(mask, other));
    }
  }

  /// base + stride * x, or something close to it. It may wrap, and leave the table at either end.
  Id regular_index() {
    const Lane lane = random_.one_of({i32, i32, i32, u32, i64, i16, u8});
    Id index = convert(emit(size_of(lane) == 8 ? i64 : i32, "x"), lane);
    if (random_.percent(25)) {
      const Op op = random_.one_of({Op::rem, Op::bit_and, Op::shr, Op::div});
      index = apply(op, index, op == Op::shr ? 1 : random_.one_of({3, 7, 15, 40}));
    }
    if (random_.percent(70))
      index = apply(Op::mul, index, random_.one_of({-1, -1, -2, 2, 2, 3, 4, 6, 8, 16}));
    const int kind = random_.below(10);
    if (kind < 8) {
      const Id base = kind < 3                                   ? number(lane, random_.between(-20, 320))
                      : kind < 7 || arguments_ >= most_arguments ? convert(steady(-20, 127), lane)
                                                                 : new_uniform(lane);
      index = apply(random_.percent(80) ? Op::add : Op::sub, {base, index});
    }
    if (random_.percent(20)) index = apply(Op::max, index, random_.between(0, 9));
    return random_.percent(20) ? apply(Op::min, index, random_.between(20, 127)) : index;
  }

  void read_regularly() {
    const Id index = regular_index();
    const bool baked = random_.percent(30) || arguments_ >= most_arguments;
    const Type entry{some_lane(), baked ? 1 : random_.one_of({1, 1, 1, 2, 3, 4})};
    const std::vector<std::int64_t> contents{random_.one_of({70, 300, 1000}), random_.below(1000)};
    arguments_ += baked ? 0 : 1;
    const Id table = baked ? -1 : emit(entry, "table", {}, {random_.percent(40) ? 0 : contents[0]});
    const Type type = baked || random_.percent(60) ? entry : some_run(entry);
    for (int reads = random_.one_of({1, 1, 2, 3, 4}), next = 0; next < reads; ++next) {
      const Id at = next == 0 ? index : apply(Op::add, index, random_.percent(85) ? next : -next);
      baked ? emit(type, "lookup", {at}, contents) : emit(type, "read", {table, at});
    }
  }

  // Control

  /// What a filter adds in each pass: a neighbour, or a table entry that the counter picks, or their product.
  void add_tap(Id counter, Type type) {
    const Id term = uses(Form::neighbours) ? conform(read_near(), type) : pick(type);
    if (!lanes::contains(lanes::numbers, type.lane) || random_.percent(30)) return;
    const bool baked = random_.percent(50) || arguments_ >= most_arguments;
    const int entries = random_.one_of({4, 9, 40});
    arguments_ += baked ? 0 : 1;
    const Id weight = baked ? emit(type.lane, "lookup", {counter}, {entries, random_.below(1000)})
                            : emit(type.lane, "read",
                                   {emit(type.lane, "table", {}, {random_.one_of({0, entries})}), counter});
    apply(Op::mul, {term, conform(weight, type)});
  }

  void add_loop() {
    if (counters_.size() == 3) return;
    const int most = counters_.empty() ? random_.one_of({3, 9, 9, 24, 24}) : 3;
    const Id count = random_.percent(50) ? number(i32, random_.between(most > 9 ? 15 : 0, most))
                                         : steady(-1, most > 3 ? 7 : 3);
    std::vector<Id> carries(random_.one_of({1, 1, 1, 2, 2, 3}));
    const Type common = some_type();
    for (Id& initial : carries) initial = pick_or_constant(random_.percent(70) ? common : some_type());

    std::vector<Id> unused_outside = std::exchange(unused_, {});
    const Id counter = counters_.emplace_back(emit(i32, "repeat", {count}));
    for (Id& carry : carries) carry = emit(type_of(carry), "carry", {carry, counter});
    unused_.clear();
    if (random_.percent(70)) add_tap(counter, type_of(carries[0]));
    while (random_.percent(45)) any_step();
    if (counters_.size() < 3 && random_.percent(15)) add_loop();
    merge_unused(carries.size());

    std::vector<Id> next = std::exchange(unused_, {});
    while (next.size() < carries.size()) next.push_back(random_.one_of({counter, random_.one_of(carries)}));
    for (std::size_t i = 0; i < carries.size(); ++i) {
      next[i] = conform(next[i], type_of(carries[i]));
      if (random_.percent(80)) next[i] = accumulate(carries[i], next[i]);
    }

    counters_.pop_back();
    for (std::vector<Id>* list : {&values_, &inputs_, &updatable_})
      std::erase_if(*list, [&](Id id) { return id >= counter; });
    unused_ = std::move(unused_outside);
    for (std::size_t i = 0; i < carries.size(); ++i)
      emit(type_of(carries[i]), "after", {carries[i], next[i]});
  }

  void add_guards() {
    const int channels = random_.one_of(channels_);
    const Id mask = some_mask(channels);
    for (int guards = random_.one_of({1, 1, 2}); guards > 0; --guards) {
      std::vector<Id> unused_before = std::exchange(unused_, {});
      do {
        any_step();
      } while (random_.percent(50));
      merge_unused(1);
      const Id last = unused_.empty() ? pick(some_type()) : unused_.back();
      const Type type{type_of(last).lane, channels};
      const Id costly = conform(last, type);
      unused_.insert(unused_.end(), unused_before.begin(), unused_before.end());
      emit(type, "guard", {mask, costly, pick_or_constant(type)});
    }
  }

  Id new_state(Type type) {
    const int kind = random_.below(10);
    if (kind < 5 && arguments_ < most_arguments) {
      ++arguments_;
      return emit(type, "state");
    }
    const Id initial = kind == 8   ? conform(steady(0, 127), type)
                       : kind == 9 ? new_uniform(type)
                                   : constant(type);
    return emit(type, "carried", {initial});
  }

  /// One more step from a state towards its next value.
  Id linked(Id x, Id state, int kind) {
    const Type type = type_of(x);
    const auto chosen = [&](Id mask, Id other) {
      const std::vector<Id> arms = in_any_order(x, other);
      return apply(Op::select, {mask, arms[0], arms[1]});
    };
    const bool is_number = lanes::contains(lanes::numbers, type.lane);
    const Id own = conform(state, type);
    switch (is_number ? random_.below(kind) : random_.below(3)) {
      case 0: return accumulate(x, pick_or_constant(type));
      case 1: return chosen(some_mask(type.channels), random_.percent(30) ? own : pick_or_constant(type));
      case 2:
        if (is_number)
          return apply(random_.one_of({Op::add, Op::sub}),
                       in_any_order(x, random_.percent(30) ? own : pick(type)));
        if (type.lane != boolean) return x;
        return apply(Op::select, {x, pick(type), random_.percent(50) ? own : pick(type)});
      case 3: return apply(Op::mul, {x, random_.percent(50) ? constant(type) : pick(type)});
      case 4:
        return chosen(
            apply(random_.one_of({Op::eq, Op::ne, Op::lt, Op::le}), in_any_order(x, pick_or_constant(type))),
            pick_or_constant(type));
      case 5: return convert(x, some_lane(is_integer(type.lane) ? lanes::integers : lanes::numbers));
      case 6:
        if (!is_integer(type.lane)) return x;
        return apply(random_.one_of({Op::shr, Op::shl, Op::rotl, Op::div}), x, random_.between(1, 7));
      case 7: {
        if (!is_integer(type.lane) || type.channels > 1 || arguments_ >= most_arguments) return x;
        ++arguments_;
        const Lane entry = some_lane(lanes::integers);
        const Id index = random_.percent(50) ? x : apply(Op::bit_and, x, 31);
        return emit(entry, "read", {emit(entry, "table", {}, {random_.one_of({0, 32, 300})}), index});
      }
      case 8: {
        if (!is_integer(type.lane)) return x;
        const Id count = apply(Op::bit_and, random_.percent(50) ? own : pick(type), 7);
        return apply(random_.one_of({Op::shl, Op::shr}), {random_.percent(70) ? x : pick(type), count});
      }
      case 9: {
        const Type words{random_.one_of({i16, u16, u8}), type.channels};
        const Id other = random_.percent(50) ? pick(words) : constant(words);
        return apply(Op::mul, {convert(conform(x, words), i32), convert(other, i32)});
      }
      default: {
        const Op op = some_op(type.lane);
        const Id other = random_.percent(30) ? own : pick_or_constant(type);
        if (info(op).arity > 2 || op == Op::select) return x;
        return apply(op, info(op).arity == 1 ? std::vector{x} : in_any_order(x, other));
      }
    }
  }

  /// A path from a state to its next value, which is linear as often as not.
  void add_cycle() {
    Type type = some_type(random_.percent(70) ? lanes::bits : lanes::all);
    if (random_.percent(70)) type.channels = 1;
    const Id state = new_state(type);
    const int kind = random_.one_of({2, 4, 4, 8, 13, 16});
    Id next = state;
    for (int links = random_.between(1, 6); links > 0; --links) next = linked(next, state, kind);
    if (random_.percent(30)) unused_.push_back(next);
    next = conform(next, type);
    emit(type, "update", {state, next});
    if (random_.percent(85)) unused_.push_back(random_.percent(70) ? next : state);
  }

  void add_state() {
    if (!counters_.empty()) return;
    if (random_.percent(50)) return add_cycle();
    const Type type = some_type();
    Id value = pick(type);
    const int kind = random_.below(10);
    if (kind < 3) {  // A delay line
      for (int length = random_.between(1, 3); length > 0; --length) {
        const Id state = new_state(type);
        emit(type, "update", {state, value});
        accumulate(state, std::exchange(value, state));
      }
      return;
    }
    const Id state = new_state(type);
    if (kind == 9) return updatable_.push_back(state);  // It gets whatever is left at the end, or nothing.
    if (kind >= 6) {                                    // A recurrence, or else a scan
      while (random_.percent(50)) any_step();
      const Id older = kind == 6 ? state : new_state(type);
      if (older != state)
        emit(type, "update", {older, random_.percent(70) ? state : accumulate(state, value)});
      const bool scales = lanes::contains(lanes::numbers, type.lane);
      value =
          accumulate(pick(type), scales ? apply(Op::mul, older, is_float(type.lane) ? -0.375 : 3) : older);
    }
    const Id next = accumulate(state, value);
    emit(type, "update", {state, next});
    if (random_.percent(85)) unused_.push_back(random_.percent(70) ? next : state);
  }

  std::vector<Id> counters_;  // Of the loops that are open.
  Id last_mask_ = -1;
};

}  // namespace loopsmith::fuzz
