// What a description states about its arguments, and which statements exclude each other.
#include <algorithm>
#include <numeric>
#include <string>

#include "specializer/language/declared.hpp"

namespace loopsmith::detail {
namespace {

using language::Subject;
using std::to_string;

/// Replaces the argument with `changed`, unless that contradicts itself.
void amend(const Subject& array, const Argument& changed) {
  const bool is_resampled = !changed.rate.is_one() || changed.y_shift != 0;
  const bool is_placed = changed.has_positions() || changed.edge != EdgeMode::none;
  const bool has_margins = changed.margins != Margins{};
  if (changed.is_packed() && (is_resampled || is_placed || has_margins))
    array.fail("holds bit fields, which can have no margins, rate, positions or edges");
  if (is_placed && changed.role != Role::in) array.fail("is not an input, so can have no positions or edges");
  if (has_margins && !changed.is_read()) array.fail("is not an array that is read, so can have no margins");
  if (is_resampled && changed.role != Role::in && changed.role != Role::out)
    array.fail("is not an array that is only read or only written, so can have no rate");
  if (changed.has_positions() && !changed.rate.is_one()) array.fail("cannot have both positions and a rate");
  if (changed.has_positions() && changed.edge != EdgeMode::none)
    array.fail("cannot have both positions and edges");
  array.graph.arguments()[array.position] = changed;
}

Argument with_rate(const Subject& array, int items, int elements) {
  const std::string text = to_string(items) + ":" + to_string(elements);
  if (items < 1 || elements < 1)
    array.fail("cannot have the rate " + text + "; both numbers must be positive");
  const int common = std::gcd(items, elements);
  if (std::max(items, elements) / common > limits::rate)
    array.fail("has the rate " + text + ", whose lowest terms exceed " + to_string(limits::rate));
  Argument changed = array.graph.arguments()[array.position];
  changed.rate = {static_cast<std::uint16_t>(items / common), static_cast<std::uint16_t>(elements / common)};
  // Items already read must stay inside the array.
  if (changed.rate.spare_items() < array->rate.spare_items()) array.fail("already has a higher rate");
  return changed;
}

}  // namespace

Declared declare(const Argument& argument) {
  ir::Graph& graph = ir::Graph::current();
  language::check_type(graph, argument.type);
  if (graph.arguments().size() == limits::arguments) {
    graph.fail("it has more than " + to_string(limits::arguments) + " arguments");
  }
  graph.arguments().push_back(argument);
  return {static_cast<std::uint32_t>(graph.arguments().size() - 1), graph.serial()};
}

void declare_margins(Declared array, Margins margins) {
  const Subject subject(array);
  Argument changed = subject.graph.arguments()[array.position];
  for (const auto side : {&Margins::left, &Margins::right, &Margins::top, &Margins::bottom}) {
    if (margins.*side < 0 || margins.*side > limits::margin) {
      subject.fail("has a margin outside 0 to " + to_string(limits::margin));
    }
    // Margins only grow, so that neighbours already read stay inside them.
    changed.margins.*side = std::max(changed.margins.*side, margins.*side);
  }
  amend(subject, changed);
}

void declare_rate(Declared array, int items, int elements) {
  const Subject subject(array);
  amend(subject, with_rate(subject, items, elements));
}

void declare_subsampling(Declared array, int horizontal, int vertical) {
  const Subject subject(array);
  for (const int factor : {horizontal, vertical}) {
    if (factor != 1 && factor != 2 && factor != 4) {
      subject.fail("can be subsampled by 1, 2 or 4, not " + to_string(factor));
    }
  }
  Argument changed = with_rate(subject, 1, horizontal);
  changed.y_shift = static_cast<std::uint8_t>(vertical / 2);
  amend(subject, changed);
}

void declare_positions(Declared input, std::span<const std::int32_t> starts) {
  const Subject subject(input);
  if (starts.empty()) subject.fail("is given no positions");
  const auto [least, largest] = std::ranges::minmax(starts);
  if (least < 0) subject.fail("is given the negative position " + to_string(least));
  Argument changed = subject.graph.arguments()[input.position];
  changed.positions = {.offset = static_cast<std::uint32_t>(subject.graph.bake(std::as_bytes(starts))),
                       .count = static_cast<std::uint32_t>(starts.size()),
                       .largest = static_cast<std::uint32_t>(largest)};
  amend(subject, changed);
}

void declare_edges(Declared input, EdgeMode mode) {
  const Subject subject(input);
  if (mode > EdgeMode::mirror) subject.fail("is given no known edge mode");
  Argument changed = subject.graph.arguments()[input.position];
  changed.edge = mode;
  amend(subject, changed);
}

Type type_of(Declared argument) { return Subject(argument)->type; }

}  // namespace loopsmith::detail
