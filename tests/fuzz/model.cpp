#include "tests/fuzz/model.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "tests/matrix/reference.hpp"

namespace loopsmith::fuzz {
namespace {

using reference::apply;
using reference::convert;
using reference::value_of;

std::int64_t divided_up(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

std::uint64_t bits_of(Lane lane, double number) {
  return convert(lane, Lane::f64, std::bit_cast<std::uint64_t>(number));
}

bool is_nan(Lane lane, std::uint64_t bits) { return lane >= Lane::f16 && std::isnan(value_of(lane, bits)); }

void load(Lane lane, const std::byte* from, std::span<std::uint64_t> lanes) {
  for (std::uint64_t& bits : lanes) {
    bits = 0;
    for (int i = 0; i < size_of(lane); ++i) bits |= static_cast<std::uint64_t>(*from++) << (8 * i);
    if (lane == Lane::boolean) bits = bits != 0 ? 1 : 0;
  }
}

void store(Lane lane, std::byte* to, std::span<const std::uint64_t> lanes) {
  for (const std::uint64_t bits : lanes) {
    for (int i = 0; i < size_of(lane); ++i) *to++ = static_cast<std::byte>(bits >> (8 * i));
  }
}

/// Walks back inside `count` items or rows.
std::int64_t inside(int edge, std::int64_t at, std::int64_t count) {
  if (edge == 0) return at;
  if (edge == 1 || count == 1) return std::clamp<std::int64_t>(at, 0, count - 1);
  while (at < 0 || at >= count) at = at < 0 ? -at : 2 * (count - 1) - at;
  return at;
}

Op op_of_reduction(const Statement& s) {
  if (s.is({"any", "all"})) return s.word == "any" ? Op::bit_or : Op::bit_and;
  return s.is({"min_of", "argmin"}) ? Op::min : s.is({"max_of", "argmax"}) ? Op::max : Op::add;
}

bool is_reduction(const Statement& s) { return s.is_effect() && !s.is({"out", "update", "keep"}); }

}  // namespace

Model::Model(const Sketch& sketch) : sketch_(&sketch), entries_(sketch.statements.size()) {
  std::size_t parameter = 0;
  for (int at = 0; at < std::ssize(entries_); ++at) {
    const Statement& s = statement(at);
    Entry& entry = entries_[at];
    entry.lanes.resize(s.type.channels);
    entry.held.resize(s.type.channels);
    entry.next = s.word == "repeat" ? sketch.end_of_loop(at) : at + 1;
    entry.parameter = parameter;
    if (s.is({"in", "in_out"})) entry.margins = sketch.margins_of(at);
    if (s.layout.positions != 0) entry.starts = sketch.starts_of(s);
    const bool has_stride = s.is({"in", "in_out", "out"}) && sketch.shape == Shape::plane;
    const bool has_count = s.word == "keep" || (s.word == "table" && s.numbers[0] == 0);
    for (const bool has : {s.is_argument(), has_stride, has_count, s.layout.bits != 0})
      parameter += has ? 1 : 0;
    if (s.is_effect()) {
      effects_.push_back(effect_action(at));
    } else {
      entry.action = value_action(at);
    }
  }
}

void Model::run(std::span<const Slot> parameters) {
  const bool plane = sketch_->shape == Shape::plane;
  const auto count = static_cast<int>(entries_.size());
  parameters_ = parameters;
  width_ = parameters[parameters.size() - (plane ? 2 : 1)].as<std::ptrdiff_t>();
  height_ = plane ? parameters.back().as<std::ptrdiff_t>() : 1;
  for (int at = 0; at < count; ++at) start(at);
  for (y_ = 0; y_ < height_; ++y_) {
    for (x_ = 0; x_ < width_; ++x_) {
      evaluate(0, count);
      for (const Action& effect : effects_) effect();
    }
  }
  for (int at = 0; at < count; ++at) finish(at);
}

void Model::evaluate(int first, int end) const {
  for (int at = first; at < end; at = entries_[at].next) {
    if (entries_[at].action) entries_[at].action();
  }
}

void Model::start(int at) {
  const Statement& s = statement(at);
  Entry& entry = entries_[at];
  entry.kept = 0;
  if (s.word == "state") load(s.type.lane, pointer(at), entry.held);
  if (!is_reduction(s)) return;
  const Op op = op_of_reduction(s);
  const double nothing = op == Op::min ? HUGE_VAL : op == Op::max ? -HUGE_VAL : op == Op::bit_and ? 1 : 0;
  std::ranges::fill(entry.lanes, s.is({"argmin", "argmax"}) ? UINT64_MAX : bits_of(s.type.lane, nothing));
}

void Model::finish(int at) {
  const Statement& s = statement(at);
  Entry& entry = entries_[at];
  if (s.word == "state") store(s.type.lane, pointer(at), entry.held);
  if (s.word == "keep") *parameters_[entry.parameter + 1].as<std::size_t*>() = entry.kept;
  if (!is_reduction(s)) return;
  for (std::uint64_t& bits : entry.lanes) {
    if (is_float(s.type.lane) && value_of(s.type.lane, bits) == 0) bits = 0;
  }
  store(s.type.lane, pointer(at), entry.lanes);
}

// Arrays

std::byte* Model::pointer(int argument) const {
  return parameters_[entries_[argument].parameter].as<std::byte*>();
}

std::byte* Model::row_of(int array, std::int64_t row) const {
  if (sketch_->shape == Shape::line) return pointer(array);
  return pointer(array) + row * parameters_[entries_[array].parameter + 1].as<std::ptrdiff_t>();
}

std::size_t Model::bit_of(int array, std::int64_t item) const {
  const Slot offset = parameters_[entries_[array].parameter + (sketch_->shape == Shape::line ? 1 : 2)];
  return offset.as<std::size_t>() + item * statement(array).layout.bits;
}

void Model::read(int input, std::int64_t dx, std::int64_t dy, std::span<std::uint64_t> lanes) const {
  const Type type = statement(input).type;
  const Layout& layout = statement(input).layout;
  const std::vector<std::int32_t>& starts = entries_[input].starts;
  const std::byte* row =
      row_of(input, inside(layout.edge, y_ / layout.rows + dy, divided_up(height_, layout.rows)));
  if (layout.bits != 0) {
    lanes[0] = 0;
    for (int i = 0; i < (is_signed(type.lane) ? 8 * type.size() : layout.bits); ++i) {
      const std::size_t bit = bit_of(input, x_) + std::min(i, layout.bits - 1);
      lanes[0] |= (static_cast<std::uint64_t>(row[bit / 8]) >> bit % 8 & 1U) << i;
    }
    return;
  }
  std::int64_t item = dx + (starts.empty() ? x_ * layout.items / layout.elements
                                           : starts[std::min<std::size_t>(x_, starts.size() - 1)]);
  const std::int64_t items = layout.edge == 0 ? 0 : divided_up(width_ * layout.items, layout.elements);
  for (; !lanes.empty(); lanes = lanes.subspan(type.channels))
    load(type.lane, row + inside(layout.edge, item++, items) * type.size(), lanes.first(type.channels));
}

void Model::write(int output, int value) const {
  const Type type = statement(output).type;
  const Layout& layout = statement(output).layout;
  if (y_ % layout.rows != 0) return;
  std::byte* row = row_of(output, y_ / layout.rows);
  for (int i = 0; i < layout.bits; ++i) {
    const std::size_t bit = bit_of(output, x_) + i;
    const std::byte one = std::byte{1} << bit % 8;
    row[bit / 8] = (channel(value, 0) >> i & 1U) != 0 ? row[bit / 8] | one : row[bit / 8] & ~one;
  }
  if (layout.bits != 0) return;
  for (std::int64_t item = divided_up(x_ * layout.items, layout.elements);
       item * layout.elements < (x_ + 1) * layout.items; ++item) {
    for (int c = 0; c < type.channels; ++c)
      store(type.lane, row + item * type.size() + c * size_of(type.lane), std::array{channel(value, c)});
  }
}

// Values

std::int64_t Model::clamped(int at, std::size_t c, std::int64_t low, std::int64_t high) const {
  return static_cast<std::int64_t>(
      std::clamp<long double>(value_of(lane_of_value(at), channel(at, c)), low, high));
}

std::uint64_t Model::definite(int at, std::size_t c) const {
  return is_nan(lane_of_value(at), channel(at, c)) && !statement(at).is({"in", "bit_cast"}) ? 0
                                                                                            : channel(at, c);
}

template <class LaneAt>
Model::Action Model::each_channel(int at, const LaneAt& lane_at) {
  return [&lanes = entries_[at].lanes, lane_at] {
    for (std::size_t c = 0; c < lanes.size(); ++c) lanes[c] = lane_at(c);
  };
}

Model::Action Model::value_action(int at) {
  const Statement& s = statement(at);
  Entry& entry = entries_[at];
  const Lane lane = s.type.lane;
  const int first = s.operands.empty() ? at : s.operands[0];
  if (s.word == "const") {
    each_channel(
        at, [&](std::size_t c) { return s.numbers[s.numbers.size() == 1 ? 0 : c] & ir::all_ones(lane); })();
  }
  if (s.is({"const", "table", "carry"})) return {};
  if (s.is({"x", "y"})) {
    return [&entry, &position = s.word == "x" ? x_ : y_, lane] {
      entry.lanes[0] = position & ir::all_ones(lane);
    };
  }
  if (s.word == "uniform") {
    return [=, this, &entry] {
      const auto bits = parameters_[entry.parameter].as<std::uint64_t>();
      load(lane, entry.lanes.size() > 1 ? pointer(at) : reinterpret_cast<const std::byte*>(&bits),
           entry.lanes);
    };
  }
  if (s.is({"in", "in_out"})) return [=, this, &entry] { read(at, 0, 0, entry.lanes); };
  if (s.word == "at") return [=, this, &s, &entry] { read(first, s.numbers[0], s.numbers[1], entry.lanes); };
  if (s.word == "near") {
    return [=, this, &s, &entry, margins = entries_[first].margins, overhang = sketch_->overhang_of(s)] {
      read(first, clamped(s.operands[1], 0, -margins.left, margins.right - overhang),
           clamped(s.operands[2], 0, -margins.top, margins.bottom), entry.lanes);
    };
  }
  if (s.word == "state") return [&entry] { entry.lanes = entry.held; };
  if (s.word == "carried") {
    return [=, this, &entry] {
      for (std::size_t c = 0; x_ == 0 && c < entry.held.size(); ++c) entry.held[c] = channel(first, c);
      entry.lanes = entry.held;
    };
  }
  if (s.word == "repeat") return loop(at);
  if (s.is({"read", "lookup"})) return table_read(at);
  if (s.is({"after", "swizzle", "combine", "bit_cast"})) return movement(at);
  return operation(at);
}

Model::Action Model::loop(int at) {
  std::vector<int> carries;
  std::vector<int> afters;
  for (int each = at; each < std::ssize(entries_); ++each) {
    const Statement& s = statement(each);
    if (s.word == "carry" && s.operands[1] == at) carries.push_back(each);
    if (s.word == "after" && statement(s.operands[0]).operands[1] == at) afters.push_back(each);
  }
  return [=, this] {
    const auto take = [&](std::vector<std::uint64_t>& lanes, int source) {
      for (std::size_t c = 0; c < lanes.size(); ++c) lanes[c] = channel(source, c);
    };
    for (const int carry : carries) take(entries_[carry].lanes, statement(carry).operands[0]);
    for (std::int64_t pass = 0; pass < clamped(statement(at).operands[0], 0, 0, INT32_MAX); ++pass) {
      entries_[at].lanes[0] = pass;
      evaluate(at + 1, entries_[at].next);
      for (const int after : afters) take(entries_[after].held, statement(after).operands[1]);
      for (const int after : afters) entries_[statement(after).operands[0]].lanes = entries_[after].held;
    }
  };
}

Model::Action Model::movement(int at) {
  const Statement& s = statement(at);
  const int first = s.operands[0];
  if (s.word == "bit_cast") {
    return [=, this, &s] {
      std::array<std::byte, 8 * max_channels> bytes;
      const Type from = statement(first).type;
      for (int c = 0; c < from.channels; ++c)
        store(from.lane, &bytes[c * size_of(from.lane)], std::array{definite(first, c)});
      load(s.type.lane, bytes.data(), entries_[at].lanes);
    };
  }
  std::vector<const std::uint64_t*> sources;
  for (const int part : s.word == "combine" ? s.operands : std::vector{first}) {
    for (const std::uint64_t& bits : entries_[part].lanes) sources.push_back(&bits);
  }
  return each_channel(
      at, [sources, &picks = s.numbers](std::size_t c) { return *sources[picks.empty() ? c : picks[c]]; });
}

Model::Action Model::table_read(int at) {
  const Statement& s = statement(at);
  const Lane lane = s.type.lane;
  const int index = s.operands.back();
  if (s.word == "lookup") {
    return each_channel(at, [=, this, table = entries_of(s), last = s.numbers[0] - 1](std::size_t c) {
      std::array<std::uint64_t, 1> bits{};
      load(lane, &table[clamped(index, c, 0, last) * size_of(lane)], bits);
      return bits[0];
    });
  }
  const int table = s.operands[0];
  const int pitch = statement(table).type.size();
  const auto entries_taken = [&](const Statement& read) {
    return divided_up(read.type.size() / statement(read.operands[1]).type.channels, pitch);
  };
  std::int64_t longest = 0;
  for (const Statement& each : sketch_->statements) {
    if (each.word == "read" && each.operands[0] == table) longest = std::max(longest, entries_taken(each));
  }
  return [=, this, taken = entries_taken(s), fixed = statement(table).numbers[0]] {
    const std::span lanes(entries_[at].lanes);
    const std::int64_t count =
        fixed != 0 ? fixed : parameters_[entries_[table].parameter + 1].as<std::ptrdiff_t>();
    const std::size_t indices = entries_[index].lanes.size();
    std::ranges::fill(lanes, 0);
    for (std::size_t c = 0; c < indices && count >= longest; ++c)
      load(lane, pointer(table) + clamped(index, c, 0, count - taken) * pitch,
           lanes.subspan(c, lanes.size() / indices));
  };
}

Model::Action Model::operation(int at) {
  const Statement& s = statement(at);
  const int a = s.operands[0];
  const int b = s.operands[std::min<std::size_t>(1, s.operands.size() - 1)];
  const int last = s.operands.back();
  const Lane from = lane_of_value(last);
  if (s.is({"cast", "saturate"})) {
    return each_channel(at, [=, this, to = s.type.lane, saturates = s.word == "saturate"](std::size_t c) {
      return convert(to, from, channel(a, c), saturates);
    });
  }
  if (s.word == "sum_channels") {
    return each_channel(
        at, [=, this](std::size_t) { return reference::sum_of_channels(from, entries_[a].lanes); });
  }
  const auto* row = std::ranges::find(operations, s.word == "guard" ? "select" : s.word, &OpInfo::name);
  const auto op = static_cast<Op>(row - operations.begin());
  if (op >= Op::exp && op <= Op::erf) return composite(at);
  return each_channel(at, [=, this](std::size_t c) {
    return apply(op, from, channel(a, c), op == Op::copysign ? definite(b, c) : channel(b, c),
                 channel(last, c));
  });
}

Model::Action Model::composite(int at) {
  const Statement& s = statement(at);
  Sketch alone;
  Statement call{s.type, s.word};
  std::vector<int> inputs;
  for (const int operand : s.operands) {
    // A baked operand may choose another formula.
    const bool is_baked = statement(operand).word == "const";
    call.operands.push_back(static_cast<int>(alone.statements.size()));
    alone.statements.push_back(is_baked ? statement(operand) : Statement{statement(operand).type, "in"});
    if (!is_baked) inputs.push_back(operand);
  }
  alone.statements.push_back(call);
  alone.statements.push_back({s.type, "out", {static_cast<int>(s.operands.size())}});
  const scalar::Interpreter& function = functions_.emplace_back(
      programs_.emplace_back(describe(alone, Target{}, Convention::packed, ir::Mode::verbatim)));
  return [=, this, &function] {
    alignas(8) std::array<std::array<std::byte, 8 * max_channels>, 3> arrays;
    std::array<Slot, 4> parameters;
    for (std::size_t i = 0; i <= inputs.size(); ++i) {
      if (i < inputs.size()) store(lane_of_value(inputs[i]), arrays[i].data(), entries_[inputs[i]].lanes);
      parameters[i] = arrays[i].data();
    }
    parameters[inputs.size() + 1] = std::size_t{1};
    function.run(parameters.data());
    load(lane_of_value(at), arrays[inputs.size()].data(), entries_[at].lanes);
  };
}

// Effects

Model::Action Model::effect_action(int at) {
  const Statement& s = statement(at);
  Entry& entry = entries_[at];
  const int first = s.operands[0];
  const int value = s.operands.back();
  if (is_reduction(s)) return reduction(at);
  if (s.word == "out") return [=, this] { write(at, value); };
  if (s.word == "keep") {
    return [=, this, &entry, type = s.type,
            take = each_channel(at, [=, this](std::size_t c) { return channel(value, c); })] {
      take();
      if (channel(first, 0) != 0) store(type.lane, pointer(at) + entry.kept++ * type.size(), entry.lanes);
    };
  }
  if (statement(first).word == "in_out") return [=, this] { write(first, value); };
  return [=, this, &held = entries_[first].held] {
    for (std::size_t c = 0; c < held.size(); ++c) held[c] = channel(value, c);
  };
}

Model::Action Model::reduction(int at) {
  const Statement& s = statement(at);
  Entry& entry = entries_[at];
  const int value = s.operands[0];
  const Lane from = lane_of_value(value);
  const Lane to = s.type.lane;
  const Op op = op_of_reduction(s);
  if (s.is({"argmin", "argmax"})) {
    return each_channel(at, [=, this, &entry](std::size_t c) -> std::uint64_t {
      const long double key = value_of(from, channel(value, c));
      const long double best = value_of(from, entry.held[c]);
      const bool is_first = entry.lanes[c] == UINT64_MAX;
      if (std::isnan(key) || (!is_first && (op == Op::min ? key >= best : key <= best)))
        return entry.lanes[c];
      entry.held[c] = channel(value, c);
      return y_ * width_ + x_;
    });
  }
  const bool is_made_whole = s.word == "sum" && is_float(to) && size_of(from) > 1;
  return each_channel(
      at, [=, this, &entry, low = bits_of(to, -1000), high = bits_of(to, 1000)](std::size_t c) {
        std::uint64_t term = convert(to, from, channel(value, c));
        if (is_made_whole)
          term = apply(Op::trunc, to, apply(Op::min, to, apply(Op::max, to, term, low), high), 0);
        return apply(op, to, term, entry.lanes[c]);
      });
}

}  // namespace loopsmith::fuzz
