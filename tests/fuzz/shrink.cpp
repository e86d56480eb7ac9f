#include "tests/fuzz/shrink.hpp"

#include <algorithm>
#include <exception>
#include <utility>

namespace loopsmith::fuzz {
namespace {

Sketch without_dead_statements(Sketch sketch) {
  std::vector<Statement> all = std::exchange(sketch.statements, {});
  std::vector<bool> live(all.size());
  // An accumulator that is read needs the `after` that gives its next value, which comes later.
  for (std::vector<bool> before; before != live;) {
    before = live;
    for (std::size_t i = all.size(); i-- > 0;) {
      if (!live[i] && !all[i].is_effect() && (all[i].word != "after" || !live[all[i].operands[0]])) continue;
      live[i] = true;
      for (const int operand : all[i].operands) live[operand] = true;
    }
  }
  std::vector<int> renumbered(all.size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (!live[i]) continue;
    for (int& operand : all[i].operands) operand = renumbered[operand];
    renumbered[i] = static_cast<int>(sketch.statements.size());
    sketch.statements.push_back(all[i]);
  }
  return sketch;
}

/// Every accepted step lowers this, so shrinking ends.
std::size_t weight_of(const Sketch& sketch) {
  std::size_t weight = sketch.shape == Shape::plane ? 1 : 0;
  for (const Statement& s : sketch.statements) {
    weight += 8 + 2 * s.operands.size() + s.numbers.size() + s.type.channels +
              (s.word == "in" || s.word == "out" ? 0 : 4);
    for (const auto& [name, field] : layout_fields) weight += s.layout.*field != Layout{}.*field ? 1 : 0;
  }
  return weight;
}

bool is_valid(const Sketch& sketch) {
  try {
    return !describe(sketch, Target{}, Convention::packed, ir::Mode::verbatim).effects.empty();
  } catch (const std::exception&) {
    return false;
  }
}

/// Sketches that differ from this one around the statement `at`, boldest first.
std::vector<Sketch> edits_of(const Sketch& sketch, int at) {
  const Statement& statement = sketch.statements[at];
  std::vector<Sketch> edits;
  const auto edit = [&]() -> std::vector<Statement>& { return edits.emplace_back(sketch).statements; };

  std::vector<Statement>& cut = edit();
  cut.resize(at + 1);
  for (Statement& each : cut) {
    if (each.is_effect() && &each != &cut.back()) each = {each.type, "in"};
  }
  if (!statement.is_effect()) cut.push_back({statement.type, "out", {at}});

  edit()[at] = {statement.type, "in"};
  for (const int operand : statement.operands) {
    if (sketch.statements[operand].type != statement.type) continue;
    for (Statement& user : edit()) std::ranges::replace(user.operands, at, operand);
  }
  for (const auto& [name, field] : layout_fields) {
    if (statement.layout.*field != Layout{}.*field) edit()[at].layout.*field = Layout{}.*field;
  }
  if (statement.word == "near") edit()[at] = {statement.type, "at", {statement.operands[0]}, {0, 0}};
  if (statement.is_effect() && statement.word != "out") {
    const int value = statement.operands.back();
    edit()[at] = {sketch.statements[value].type, "out", {value}};
  }
  if (statement.word == "const") edit()[at].numbers.resize(1);
  if (statement.type.channels > 1) {
    for (Statement& each : edit()) {
      each.type.channels = 1;
      if (each.word == "const") each.numbers.resize(1);
    }
  }
  edit();
  edits.back().shape = Shape::line;
  return edits;
}

}  // namespace

Sketch shrink(Sketch sketch, const std::function<bool(const Sketch&)>& fails) {
  std::vector<std::string> tried;
  const auto improve_at = [&](int at) {
    for (const Sketch& edited : edits_of(sketch, at)) {
      Sketch smaller = without_dead_statements(edited);
      if (weight_of(smaller) >= weight_of(sketch) || std::ranges::count(tried, text_of(smaller)) != 0)
        continue;
      tried.push_back(text_of(smaller));
      if (!is_valid(smaller) || !fails(smaller)) continue;
      sketch = std::move(smaller);
      return true;
    }
    return false;
  };
  for (bool improved = true; improved;) {
    improved = false;
    for (int at = 0; at < std::ssize(sketch.statements); ++at) improved |= improve_at(at);
  }
  return sketch;
}

}  // namespace loopsmith::fuzz
