// Taking values apart and putting them together. A node has at most four operands and a swizzle names at most
// eight channels, so wider results are trees of `concat`.
#include <algorithm>
#include <bit>
#include <numeric>
#include <string>

#include <loopsmith/operations.hpp>

#include "specializer/language/operand.hpp"

namespace loopsmith {
namespace {

using ir::Graph;
using language::conform;
using language::make;

int channels_of(const Operand& part) {
  return part.kind() == Operand::Kind::value ? part.value().type().channels : 1;
}

Expr combine_narrow(Graph& graph, std::span<const Operand> parts, Type type) {
  ir::Node node{.op = Op::combine, .type = type};
  for (int next = 0; const Operand& part : parts) {
    const int channels = channels_of(part);
    for (int c = 0; c < channels; ++c)
      node.operands[next++] = conform(graph, channels == 1 ? part : part.value()[c], type.lane, "combine");
  }
  Graph::activate(graph.serial());
  return graph.expr(type.channels == 1 ? node.operands[0] : make(graph, node));
}

/// The first operand of a concat gets a power of two of channels, if the parts allow.
Expr combine_as(Graph& graph, std::span<const Operand> parts, Type type) {
  if (type.channels <= ir::max_operands) return combine_narrow(graph, parts, type);
  if (parts.size() == 1) return graph.expr(conform(graph, parts[0], type, "combine"));
  const auto wanted = static_cast<int>(std::bit_floor(type.channels - 1U));
  std::size_t split = 0;
  int low = 0;
  while (low < wanted && split + 1 < parts.size()) low += channels_of(parts[split++]);
  const auto half = [&](std::span<const Operand> some, int channels) {
    const Type own(type.lane, channels);
    return some.size() == 1 ? conform(graph, some[0], own, "combine")
                            : graph.ref_of(combine_as(graph, some, own));
  };
  return graph.expr(make(
      graph, {.op = Op::concat,
              .type = type,
              .operands = {half(parts.first(split), low), half(parts.subspan(split), type.channels - low)}}));
}

}  // namespace

Expr Expr::operator[](int channel) const { return swizzle(*this, std::array{channel}); }

Expr swizzle(Expr value, std::span<const int> channels) {
  constexpr std::size_t period = ir::swizzle_period;
  Graph& graph = Graph::activate(value);
  const Type from = value.type();
  language::check_channels(graph, std::ssize(channels));
  std::uint64_t payload = 0;
  bool repeats = true;
  for (std::size_t c = 0; c < channels.size(); ++c) {
    if (channels[c] < 0 || channels[c] >= from.channels) {
      graph.fail(name_of(from) + " has no channel " + std::to_string(channels[c]));
    }
    if (c < period) payload |= static_cast<std::uint64_t>(channels[c]) << (8 * c);
    repeats &= channels[c] == channels[c % period];
  }
  if (!repeats) {
    const std::size_t low = std::bit_floor(channels.size() - 1);
    const std::array<Operand, 2> halves{swizzle(value, channels.first(low)),
                                        swizzle(value, channels.subspan(low))};
    return combine(halves);
  }
  return graph.expr(make(graph, {.op = Op::swizzle,
                                 .type = {from.lane, static_cast<int>(channels.size())},
                                 .operands = {graph.ref_of(value)},
                                 .payload = payload}));
}

Expr slice(Expr value, int first, int channels) {
  const Graph& graph = Graph::activate(value);
  const Type from = value.type();
  if (first < 0 || channels < 1 || channels > from.channels - first) {
    graph.fail(name_of(from) + " has no slice of " + std::to_string(channels) + " channels from channel " +
               std::to_string(first));
  }
  if (channels == from.channels) return value;
  std::array<int, max_channels> sources{};
  std::iota(sources.begin(), sources.begin() + channels, first);
  return swizzle(value, std::span(sources).first(channels));
}

Expr sum_channels(Expr value) {
  const Type type = value.type();
  if (!lanes::contains(lanes::numbers, type.lane))
    Graph::activate(value).fail("sum_channels is not defined for " + name_of(type));
  if (type.channels == 1) return value;
  const int half = type.channels / 2;
  const Expr lower = slice(value, 0, half);
  const Expr total = sum_channels(lower + slice(value, half, half));
  return type.channels % 2 == 0 ? total : total + value[type.channels - 1];
}

Expr splat(Expr value, int channels) {
  Graph& graph = Graph::activate(value);
  language::check_channels(graph, channels);
  return graph.expr(conform(graph, value, {value.type().lane, channels}, "splat"));
}

Expr combine(std::span<const Operand> parts) {
  Graph& graph = language::graph_of(parts);
  if (parts.empty()) graph.fail("combine needs at least one value");
  std::ptrdiff_t channels = 0;
  for (const Operand& part : parts) channels += channels_of(part);
  language::check_channels(graph, channels);
  return combine_as(graph, parts, {language::common_type(parts).lane, static_cast<int>(channels)});
}

}  // namespace loopsmith
