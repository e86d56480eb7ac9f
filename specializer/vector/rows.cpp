// Where the rows of arrays are, and the streams that go along them.
#include <algorithm>
#include <tuple>

#include "specializer/vector/operations.hpp"

namespace loopsmith::vector {

Word row_address(Body& body, std::uint32_t argument, int dy) {
  const std::size_t first = body.program.first_parameter(argument);
  const Word start = parameter(body.selector, first);
  if (body.program.signature.shape == Shape::line) return start;
  const Word row = (body.row() >> body.program.signature.arguments[argument].y_shift) + dy;
  return row * parameter(body.selector, first + 1) + start;
}

Stream& add_stream(Body& body, std::uint32_t argument, int dx, int dy) {
  Stream stream{.argument = argument, .dx = dx, .dy = dy};
  if (argument != Stream::baked) {
    const Argument& array = body.program.signature.arguments[argument];
    stream.advances = array.is_array();
    if (stream.advances && dx == 0 && dy == 0) stream.alias_size = array.type.size();
    if (array.y_shift > 0 && body.program.signature.shape == Shape::plane)
      stream.start = (row_address(body, argument, dy) + dx * array.type.size()).reg;
  }
  return body.selector.loop().streams.emplace_back(stream);
}

/// Neighbours in one row share a pointer, as long as the tail can afford to copy what lies between them.
void plan_streams(Body& body) {
  const ir::Program& program = body.program;
  Scratch<Stream>& streams = body.selector.loop().streams;
  constexpr int longest_reach = 256;
  Scratch<std::tuple<std::uint32_t, int, int>> loads;
  for (const ir::Node& node : program.nodes) {
    if (node.op == Op::load) loads.emplace_back(node.argument, node.dy(), node.dx());
  }
  std::ranges::sort(loads);
  streams.reserve(program.signature.arguments.size());
  for (const auto& [argument, dy, dx] : loads) {
    const int size = program.signature.arguments[argument].type.size();
    if (streams.empty() || streams.back().argument != argument || streams.back().dy != dy ||
        (dx - streams.back().dx) * size > longest_reach) {
      add_stream(body, argument, dx, dy).loads = true;
    }
    streams.back().reach = dx - streams.back().dx;
  }
}

}  // namespace loopsmith::vector
