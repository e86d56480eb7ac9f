#include "tests/fuzz/sketch.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <sstream>
#include <stdexcept>

#include <loopsmith/builder.hpp>

#include "specializer/ir/graph.hpp"
#include "tests/support/values.hpp"

namespace loopsmith::fuzz {
namespace {

constexpr std::array<std::pair<std::string_view, Reduction (*)(Expr)>, 8> reductions{{{"sum", sum},
                                                                                      {"min_of", min_of},
                                                                                      {"max_of", max_of},
                                                                                      {"count", count},
                                                                                      {"any", any},
                                                                                      {"all", all},
                                                                                      {"argmin", argmin},
                                                                                      {"argmax", argmax}}};

auto find_reduction(std::string_view word) {
  return std::ranges::find_if(reductions, [&](const auto& each) { return each.first == word; });
}

Type parse_type(const std::string& name) {
  for (int i = 0; i < lane_count * max_channels; ++i) {
    const Type type(static_cast<Lane>(i / max_channels), i % max_channels + 1);
    if (name_of(type) == name) return type;
  }
  throw std::invalid_argument("no type is called " + name);
}

class Describer {
 public:
  explicit Describer(const Sketch& sketch) : sketch_(&sketch) {
    for (const Statement& statement : sketch.statements) {
      if (!loops_.empty() && loops_.back().end == position()) finish_loop();
      if (statement.word != "after")
        std::ranges::for_each(statement.operands, [this](int at) { check_reach(at); });
      const Expr value = statement.is_effect() ? effect(statement) : evaluate(statement);
      const bool has_value = !statement.is_effect() && statement.word != "table";
      values_.push_back(has_value ? detail::checked(statement.type, value) : value);
    }
  }

 private:
  struct Loop {
    int first;
    int end;
    std::unique_ptr<InnerLoop> described;
    std::vector<int> carries = {};
  };

  [[nodiscard]] int position() const { return static_cast<int>(values_.size()); }
  [[nodiscard]] Expr operand(const Statement& s, std::size_t i = 0) const {
    return values_.at(s.operands.at(i));
  }

  void check_reach(int at) const {
    if (at < std::ssize(is_closed_) && is_closed_[at]) throw std::invalid_argument("a value leaves its loop");
  }

  void finish_loop() {
    const Loop& loop = loops_.back();
    std::vector<Operand> next;
    for (const int carry : loop.carries) {
      const auto is_its_after = [&](const Statement& s) {
        return s.word == "after" && s.operands.at(0) == carry;
      };
      const auto after = std::ranges::find_if(sketch_->statements, is_its_after);
      const int source = after == sketch_->statements.end() ? carry : after->operands.at(1);
      check_reach(source);
      next.emplace_back(values_.at(source));
    }
    for (std::size_t i = 0; const Expr last : loop.described->finish(next))
      finals_.emplace(loop.carries[i++], last);
    is_closed_.resize(position());
    std::fill(is_closed_.begin() + loop.first, is_closed_.end(), true);
    loops_.pop_back();
  }

  Expr loop_part(const Statement& s) {
    if (s.word == "after") return finals_.at(s.operands[0]);
    if (s.word == "repeat") {
      loops_.push_back(
          {position(), sketch_->end_of_loop(position()), std::make_unique<InnerLoop>(operand(s))});
      return loops_.back().described->counter();
    }
    if (loops_.empty() || s.operands.at(1) != loops_.back().first || s.operands[0] >= s.operands[1])
      throw std::invalid_argument("a carry is out of place");
    loops_.back().carries.push_back(position());
    return loops_.back().described->carry(operand(s));
  }

  [[nodiscard]] Expr neighbour(const Statement& s) const {
    const int array = s.operands[0];
    const int items = s.type.channels / sketch_->statements.at(array).type.channels;
    const Operand dx = s.word == "at" ? Operand(s.numbers.at(0)) : operand(s, 1);
    const Operand dy = s.word == "at" ? Operand(s.numbers.at(1)) : operand(s, 2);
    return inputs_.contains(array) ? inputs_.at(array).run(items, dx, dy)
                                   : updated_.at(array).run(items, dx, dy);
  }

  template <class Array>
  static void declare_rate(const Array& array, const Layout& layout) {
    if (layout.rows != 1 && layout.items != 1) throw std::invalid_argument("rows go only with subsampling");
    layout.rows == 1 ? array.declare_rate(layout.items, layout.elements)
                     : array.declare_subsampling(layout.elements, layout.rows);
  }

  Expr input(const Statement& s) {
    const Layout& layout = s.layout;
    const In<Any> array =
        layout.bits == 0 ? builder_.in(s.type) : builder_.packed_in(s.type.lane, layout.bits);
    declare_rate(array, layout);
    array.declare_margins(sketch_->margins_of(position()));
    array.declare_edges(static_cast<EdgeMode>(layout.edge));
    if (layout.positions != 0) array.declare_positions(sketch_->starts_of(s));
    return inputs_.emplace(position(), array).first->second;
  }

  Expr evaluate(const Statement& s) {
    if (s.operands.empty()) return leaf(s);
    const std::vector<int> numbers(s.numbers.begin(), s.numbers.end());
    if (s.is({"at", "near"})) return neighbour(s);
    if (s.is({"repeat", "carry", "after"})) return loop_part(s);
    if (s.word == "carried") return carried_.try_emplace(position(), s.type, operand(s)).first->second;
    if (s.word == "sum_channels") return sum_channels(operand(s));
    if (s.word == "read") {
      const Expr index = operand(s, 1);
      return tables_.at(s.operands[0]).read(index.type().channels > 1 ? s.type.lane : s.type, index);
    }
    if (s.word == "lookup") return lookup(s.type.lane, entries_of(s), operand(s));
    if (s.word == "cast") return cast(s.type.lane, operand(s));
    if (s.word == "saturate") return saturate(s.type.lane, operand(s));
    if (s.word == "bit_cast") return bit_cast(s.type, with_definite_bits(s.operands[0]));
    if (s.word == "copysign") return copysign(operand(s), with_definite_bits(s.operands[1]));
    if (s.word == "swizzle") return swizzle(operand(s), numbers);

    std::vector<Operand> operands;
    operands.reserve(s.operands.size());
    for (const int each : s.operands) operands.emplace_back(values_.at(each));
    if (s.word == "combine") return combine(std::span<const Operand>(operands));
    const auto* row = std::ranges::find(operations, s.word, &OpInfo::name);
    if (row == operations.end()) throw std::invalid_argument("no operation is called " + s.word);
    return operate(static_cast<Op>(row - operations.begin()), operands);
  }

  Expr leaf(const Statement& s) {
    if (s.word == "in") return input(s);
    if (s.word == "in_out") {
      const InOut<Any>& array = updated_.emplace(position(), builder_.in_out(s.type)).first->second;
      array.declare_margins(sketch_->margins_of(position()));
      return array;
    }
    if (s.word == "state") return states_.emplace(position(), builder_.state(s.type)).first->second;
    if (s.word == "uniform") return builder_.uniform(s.type);
    if (s.word == "x") return index(s.type.lane);
    if (s.word == "y") return y();
    if (s.word == "table") {
      tables_.emplace(position(), builder_.table(s.type, s.numbers.at(0)));
      return {};
    }
    if (s.word != "const" || (s.numbers.size() != 1 && s.numbers.size() != s.type.channels)) {
      throw std::invalid_argument(s.word + " lacks operands");
    }
    ir::Graph& graph = ir::Graph::current();
    const std::vector<std::uint64_t> bits(s.numbers.begin(), s.numbers.end());
    // An integer does not count as baked, since dividing by a baked zero is refused.
    return graph.expr(in_default_float_environment([&] { return graph.constant(s.type, bits); }),
                      is_float(s.type.lane));
  }

  Expr effect(const Statement& s) {
    if (s.word == "out") {
      Out<Any> array =
          s.layout.bits == 0 ? builder_.out(s.type) : builder_.packed_out(s.type.lane, s.layout.bits);
      declare_rate(array, s.layout);
      array = operand(s);
    } else if (s.word == "keep") {
      builder_.kept(s.type).keep(operand(s), operand(s, 1));
    } else if (s.word == "update") {
      const int target = s.operands.at(0);
      if (states_.contains(target)) {
        states_.at(target) = operand(s, 1);
      } else if (carried_.contains(target)) {
        carried_.at(target) = operand(s, 1);
      } else {
        updated_.at(target) = operand(s, 1);
      }
    } else {
      Expr value = operand(s);
      if (s.word == "sum" && is_float(s.type.lane) && size_of(value.type().lane) > 1) {
        value = trunc(clamp(cast(s.type.lane, value), -1000, 1000));
      }
      builder_.result(s.type) = find_reduction(s.word)->second(value);
    }
    return {};
  }

  [[nodiscard]] Expr with_definite_bits(int at) const {
    const Expr value = values_.at(at);
    const std::string& source = sketch_->statements[at].word;
    if (value.type().lane < Lane::f16 || source == "in" || source == "bit_cast") return value;
    const Expr number = value.type().lane == Lane::f16 ? cast(Lane::f32, value) : value;
    return select(operate(Op::eq, std::array<Operand, 2>{number, number}), value, 0);
  }

  const Sketch* sketch_;
  Builder builder_{detail::current_kernel};
  std::vector<Expr> values_;
  std::map<int, In<Any>> inputs_;
  std::map<int, InOut<Any>> updated_;
  std::map<int, State<Any>> states_;
  std::map<int, Carried<Any>> carried_;
  std::map<int, Table<Any>> tables_;
  std::vector<Loop> loops_;      // Those that are open.
  std::vector<bool> is_closed_;  // For each statement, whether it is in a finished loop.
  std::map<int, Expr> finals_;   // By carry.
};

}  // namespace

bool Statement::is(std::initializer_list<std::string_view> words) const {
  return std::ranges::find(words, word) != words.end();
}

bool Statement::is_effect() const {
  return is({"out", "update", "keep"}) || find_reduction(word) != reductions.end();
}

bool Statement::is_argument() const {
  return is({"in", "in_out", "uniform", "table", "state"}) || (is_effect() && word != "update");
}

int Sketch::end_of_loop(int repeat) const {
  for (int at = repeat; at < std::ssize(statements); ++at) {
    const Statement& s = statements[at];
    if (s.word == "after" && statements.at(s.operands.at(0)).operands.at(1) == repeat) return at;
  }
  throw std::invalid_argument("a loop has no end");
}

int Sketch::overhang_of(const Statement& read) const {
  const Statement& array = statements.at(read.operands.at(0));
  const int own_items = (array.layout.items + array.layout.elements - 1) / array.layout.elements;
  return read.type.channels / array.type.channels - own_items;
}

Margins Sketch::margins_of(int input) const {
  Margins margins;
  for (const Statement& s : statements) {
    if (!s.is({"at", "near"}) || s.operands.at(0) != input) continue;
    const std::vector<int> n(s.numbers.begin(), s.numbers.end());
    const Margins reach = s.word == "at" ? Margins{-n.at(0), n[0], -n.at(1), n[1]}
                                         : Margins{n.at(0), n.at(1), n.at(2), n.at(3)};
    margins = {std::max(margins.left, reach.left), std::max(margins.right, reach.right + overhang_of(s)),
               std::max(margins.top, reach.top), std::max(margins.bottom, reach.bottom)};
  }
  return margins;
}

std::vector<std::int32_t> Sketch::starts_of(const Statement& input) const {
  test::Random random(seed + input.layout.positions);
  const int style = random.below(8);
  const int step = random.one_of({20, 43, 64, 96, 128, 150, 400});  // In 64ths of an item.
  const int first = random.one_of({0, 0, 5});
  std::vector<std::int32_t> starts(input.layout.positions);
  for (int x = 0; std::int32_t& start : starts)
    start = style == 0 ? random.below(500) : first + x++ * step / 64 + (style == 1 ? random.below(4) : 0);
  for (std::int32_t& start : starts)
    start %= input.type.size() > 32 ? 200 : INT32_MAX;  // Keeps the rows short.
  if (style == 2) std::ranges::reverse(starts);
  return starts;
}

std::vector<std::byte> entries_of(const Statement& lookup) {
  test::Random random(lookup.numbers.at(1));
  std::vector<std::byte> entries(lookup.numbers[0] * size_of(lookup.type.lane));
  in_default_float_environment([&] { test::fill_random(random, lookup.type.lane, entries); });
  return entries;
}

bool Sketch::has_floats() const {
  return std::ranges::any_of(statements, [](const Statement& s) { return s.type.lane >= Lane::f16; });
}

std::string text_of(const Sketch& sketch) {
  std::ostringstream text;
  text << (sketch.shape == Shape::line ? "line " : "plane ") << sketch.seed << '\n';
  for (int position = 0; const Statement& s : sketch.statements) {
    text << 'v' << position++ << " = " << name_of(s.type) << ' ' << s.word;
    for (const int operand : s.operands) text << " v" << operand;
    const bool floats = s.word == "const" && is_float(s.type.lane);
    for (const std::int64_t number : s.numbers)
      text << (floats ? " 0x" : " ") << (floats ? std::hex : std::dec) << number << std::dec;
    for (const auto& [name, field] : layout_fields) {
      if (s.layout.*field != Layout{}.*field) text << ' ' << name << '=' << s.layout.*field;
    }
    if (floats) text << "  # " << ir::number_of(s.type.lane, s.numbers[0]);
    text << '\n';
  }
  return text.str();
}

std::vector<Sketch> parse(const std::string& text) {
  std::vector<Sketch> sketches;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line.substr(0, line.find('#')));
    std::string word;
    if (!(words >> word)) continue;
    if (word == "line" || word == "plane") {
      sketches.emplace_back().shape = word == "line" ? Shape::line : Shape::plane;
      words >> sketches.back().seed;
      continue;
    }
    if (sketches.empty() || word != "v" + std::to_string(sketches.back().statements.size())) {
      throw std::invalid_argument("out of order: " + line);
    }
    Statement& statement = sketches.back().statements.emplace_back();
    words >> word >> word >> statement.word;
    statement.type = parse_type(word);
    while (words >> word) {
      const auto is_named = [&](const auto& field) {
        return word.starts_with(std::string(field.first) + '=');
      };
      if (const auto* field = std::ranges::find_if(layout_fields, is_named); field != layout_fields.end()) {
        statement.layout.*field->second = std::stoi(word.substr(word.find('=') + 1));
      } else if (word[0] == 'v') {
        statement.operands.push_back(std::stoi(word.substr(1)));
      } else {
        statement.numbers.push_back(static_cast<std::int64_t>(std::stoull(word, nullptr, 0)));
      }
    }
  }
  return sketches;
}

ir::Program describe(const Sketch& sketch, const Target& target, Convention convention, ir::Mode mode) {
  ir::Graph graph("fuzz", target, sketch.shape, convention, targets::pipeline(target, mode));
  const Describer describer(sketch);
  return graph.finish();
}

DynamicKernel record(const Sketch& sketch) {
  Builder builder("fuzz");
  const Describer describer(sketch);
  return builder.finish();
}

}  // namespace loopsmith::fuzz
