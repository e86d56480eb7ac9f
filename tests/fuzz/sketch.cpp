#include "tests/fuzz/sketch.hpp"

#include <algorithm>
#include <map>
#include <sstream>
#include <stdexcept>

#include <loopsmith/builder.hpp>

#include "specializer/ir/graph.hpp"
#include "tests/support/values.hpp"

namespace loopsmith::fuzz {
namespace {

constexpr std::array<std::pair<std::string_view, Reduction (*)(Expr)>, 6> reductions{
    {{"sum", sum}, {"min_of", min_of}, {"max_of", max_of}, {"count", count}, {"any", any}, {"all", all}}};

auto find_reduction(std::string_view word) {
  return std::ranges::find_if(reductions, [&](const auto& each) { return each.first == word; });
}

Type parse_type(const std::string& name) {
  for (int i = 0; i < lane_count * ir::max_operands; ++i) {
    const Type type(static_cast<Lane>(i / ir::max_operands), i % ir::max_operands + 1);
    if (name_of(type) == name) return type;
  }
  throw std::invalid_argument("no type is called " + name);
}

class Describer {
 public:
  explicit Describer(const Sketch& sketch) : statements_(&sketch.statements) {
    for (const Statement& statement : sketch.statements) {
      const Expr value = statement.is_effect() ? effect(statement) : evaluate(statement);
      const bool has_value = !statement.is_effect() && statement.word != "table";
      values_.push_back(has_value ? detail::checked(statement.type, value) : value);
    }
  }

 private:
  [[nodiscard]] int position() const { return static_cast<int>(values_.size()); }
  [[nodiscard]] Expr operand(const Statement& s, std::size_t i = 0) const {
    return values_.at(s.operands.at(i));
  }

  Expr evaluate(const Statement& s) {
    if (s.operands.empty()) return leaf(s);
    const std::vector<int> numbers(s.numbers.begin(), s.numbers.end());
    if (s.word == "at") {
      const In<Any>& input = inputs_.at(s.operands[0]);
      const int dx = numbers.at(0);
      const int dy = numbers.at(1);
      input.declare_margins({std::max(-dx, 0), std::max(dx, 0), std::max(-dy, 0), std::max(dy, 0)});
      return input.at(dx, dy);
    }
    if (s.word == "read") {
      const Expr index = operand(s, 1);
      return tables_.at(s.operands[0]).read(index.type().channels > 1 ? s.type.lane : s.type, index);
    }
    if (s.word == "lookup") {
      test::Random random(numbers.at(1));
      std::vector<std::byte> entries(numbers[0] * size_of(s.type.lane));
      in_default_float_environment([&] { test::fill_random(random, s.type.lane, entries); });
      return lookup(s.type.lane, entries, operand(s));
    }
    if (s.word == "cast") return cast(s.type.lane, operand(s));
    if (s.word == "saturate") return saturate(s.type.lane, operand(s));
    if (s.word == "bit_cast") return bit_cast(s.type, with_definite_bits(s.operands[0]));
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
    if (s.word == "in") {
      const In<Any>& input = inputs_.emplace(position(), builder_.in(s.type)).first->second;
      if (!s.numbers.empty()) input.declare_subsampling(s.numbers[0], s.numbers.at(1));
      return input;
    }
    if (s.word == "in_out") return updated_.emplace(position(), builder_.in_out(s.type)).first->second;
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
      builder_.out(s.type) = operand(s);
    } else if (s.word == "update") {
      updated_.at(s.operands.at(0)) = operand(s, 1);
    } else {
      Expr value = operand(s);
      if (s.word == "sum" && is_float(s.type.lane) && size_of(value.type().lane) > 1) {
        value = trunc(clamp(cast(s.type.lane, value), -1000, 1000));
      }
      builder_.result(s.type.lane) = find_reduction(s.word)->second(value);
    }
    return {};
  }

  [[nodiscard]] Expr with_definite_bits(int at) const {
    const Expr value = values_.at(at);
    const std::string& source = (*statements_)[at].word;
    if (value.type().lane < Lane::f16 || source == "in" || source == "bit_cast") return value;
    const Expr number = value.type().lane == Lane::f16 ? cast(Lane::f32, value) : value;
    return select(operate(Op::eq, std::array<Operand, 2>{number, number}), value, 0);
  }

  const std::vector<Statement>* statements_;
  Builder builder_{detail::current_kernel};
  std::vector<Expr> values_;
  std::map<int, In<Any>> inputs_;
  std::map<int, InOut<Any>> updated_;
  std::map<int, Table<Any>> tables_;
};

}  // namespace

bool Statement::is_effect() const {
  return word == "out" || word == "update" || find_reduction(word) != reductions.end();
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
      if (word[0] == 'v') {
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
