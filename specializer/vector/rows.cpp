// Where the rows of arrays are, and the streams that go along them.
#include <algorithm>
#include <tuple>

#include "specializer/vector/fields.hpp"
#include "specializer/vector/operations.hpp"
#include "specializer/vector/windows.hpp"

namespace loopsmith::vector {

Word inside(EdgeMode edge, Word index, Word length, int reach) {
  const Word last = length - 1;
  if (edge == EdgeMode::clamp) return compute(Op::min, compute(Op::max, index + reach, reach) - reach, last);
  // A mirrored array is even and periodic. The remainder is taken by long division, as words have no sign: a
  // difference that is negative is larger than what it was taken from.
  const Word period = last * 2;
  Word folded = compute(Op::min, index, index * -1);
  for (int multiple = power_at_most(reach); multiple > 0; multiple /= 2)
    folded = compute(Op::min, folded, folded - period * multiple);
  return compute(Op::min, compute(Op::min, folded, period - folded), last);
}

Word row_address(Body& body, std::uint32_t argument, Word dy) {
  const std::size_t first = body.program.first_parameter(argument);
  const Argument& array = body.program.signature.arguments[argument];
  Word start = parameter(body.selector, first);
  if (array.is_packed()) start = start + (bit_offset(body, argument) >> 3);
  if (body.program.signature.shape == Shape::line) return start;
  Word row = (body.row() >> array.y_shift) + dy;
  if (const int reach = std::max(array.margins.top, array.margins.bottom);
      array.edge != EdgeMode::none && reach > 0)
    row = inside(array.edge, row, (body.height() + ((1 << array.y_shift) - 1)) >> array.y_shift, reach);
  return row * parameter(body.selector, first + 1) + start;
}

Stream& add_stream(Body& body, std::uint32_t argument, int dx, int dy) {
  Stream stream{.argument = argument, .dx = dx, .dy = dy};
  if (argument < Stream::discard && body.program.signature.arguments[argument].is_array()) {
    const Argument& array = body.program.signature.arguments[argument];
    const int leading = body.selector.loop().leading;
    stream.advances = true;
    stream.pitch = array.type.size();
    stream.skips_rows =
        array.is_written() && array.y_shift > 0 && body.program.signature.shape == Shape::plane;
    if (dy == 0 && !array.is_packed() && (dx == 0 || array.role == Role::in_out))
      stream.alias_size = array.type.size();
    // Single elements leave the pointers behind, so those start afresh in each row.
    if (array.y_shift > 0 || array.edge != EdgeMode::none || array.is_packed() || body.analysis.has_singles)
      stream.start = (row_address(body, argument, number(body.selector, dy)) +
                      (bytes_for(array, leading) + dx * stream.pitch))
                         .reg;
  }
  return body.selector.loop().streams.emplace_back(stream);
}

void plan_row_ends(const ir::Program& program, Loop& loop) {
  int multiple = 1;
  for (const Argument& array : program.signature.arguments) {
    if (array.is_array() && !has_changing_phase(array.rate))
      multiple = std::max<int>(multiple, array.rate.elements);
    if (array.is_packed()) multiple = std::max(multiple, 8);
    if (array.edge == EdgeMode::none) continue;
    const auto elements_for = [&](int items) {
      return (items * array.rate.elements + array.rate.items - 1) / array.rate.items;
    };
    loop.leading = std::max(loop.leading, elements_for(array.margins.left));
    loop.trailing = std::max(loop.trailing, elements_for(array.margins.right));
  }
  // Steps begin where the items of every array do.
  loop.leading = (loop.leading + multiple - 1) & -multiple;
}

/// Neighbours in one row share a pointer, as long as the tail can afford to copy what lies between them.
void plan_streams(Body& body) {
  const ir::Program& program = body.program;
  Scratch<Stream>& streams = body.selector.loop().streams;
  constexpr int longest_reach = 256;
  Scratch<std::tuple<std::uint32_t, int, int, int>> loads;
  for (const ir::Node& node : program.nodes) {
    if (node.op == Op::load && !Windows::applies(program.signature.arguments[node.argument]))
      loads.emplace_back(node.argument, node.dy(), node.dx(), program.items_of(node));
  }
  std::ranges::sort(loads);
  streams.reserve(program.signature.arguments.size());
  for (const auto& [argument, dy, dx, items] : loads) {
    const Argument& array = program.signature.arguments[argument];
    // The items between those of two elements are read with them. A pointer to one would take the step's last
    // load beyond the margin.
    const int spare = array.rate.spare_items();
    const int first = std::min(dx, array.margins.right);
    const auto is_far = [&](const Stream& last) {
      return (first - last.dx) * array.type.size() > longest_reach && dx > last.dx + last.reach + spare;
    };
    if (streams.empty() || streams.back().argument != argument || streams.back().dy != dy ||
        is_far(streams.back()))
      add_stream(body, argument, first, dy).loads = true;
    streams.back().reach = std::max(streams.back().reach, dx + items - 1 - spare - streams.back().dx);
  }
}

}  // namespace loopsmith::vector
