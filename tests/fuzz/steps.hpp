// Single operations and idioms, each of which adds a few statements to a draft.
#pragma once

#include <algorithm>
#include <bit>
#include <utility>

#include "tests/fuzz/idioms.hpp"

namespace loopsmith::fuzz {

class Steps : public Idioms {
 public:
  using Idioms::Idioms;

 protected:
  void step() {
    static const std::array<std::pair<int, void (Steps::*)()>, 8> percentages{{
        {43, &Steps::lanewise},
        {9, &Steps::conversion},
        {8, &Steps::rearrange},
        {4, &Steps::reinterpret},
        {3, &Steps::neighbour},
        {2, &Steps::coordinate},
        {8, &Steps::look_up},
        {23, &Steps::idiom},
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
      if (lane == boolean || from.size() % size_of(lane) != 0 || channels > most_channels()) continue;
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
    if (!dynamic && read.size() > entries * entry.size() && index_channels == 1) read = entry;
    emit(read, "read", {table, index});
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

  /// Combines values that nothing uses yet, until at most so many are left.
  void merge_unused(std::size_t most) {
    while (unused_.size() > most) {
      const Id a = unused_[0];
      const Id b = unused_[1];
      const Type type = type_of(a).lane == f16 ? type_of(a).with(f32) : type_of(a);
      apply(is_float(type.lane) ? Op::sub : Op::bit_xor, {conform(a, type), conform(b, type)});
    }
  }
};

}  // namespace loopsmith::fuzz
