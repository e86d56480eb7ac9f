#include "tests/text/exercise.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <vector>

#include "tests/support/values.hpp"

namespace loopsmith::test {
namespace {

using Bytes = std::vector<std::byte>;

struct Extent {
  std::size_t row_bytes;
  std::size_t rows;
};

Extent extent_of(const Argument& argument, std::size_t width, std::size_t height, Random& random) {
  const std::size_t size = argument.type.size();
  if (argument.role == Role::table)
    return {size * (argument.entries ? argument.entries : random.below(9)), 1};
  if (!argument.is_array()) return {size, 1};
  const auto samples = [](std::size_t count, int shift) { return (count + (1U << shift) - 1) >> shift; };
  const Margins& margins = argument.margins;
  return {size * (samples(width, argument.rate.shift()) + margins.left + margins.right),
          samples(height, argument.y_shift) + margins.top + margins.bottom};
}

/// What each argument holds after the call.
std::vector<Bytes> run(const DynamicFunction& function, const Exercise& plan) {
  static const std::array<GuardedBuffer, limits::arguments> pages;
  const std::size_t height = std::max<std::size_t>(plan.height, 1);
  Random random(plan.seed);
  std::vector<std::span<std::byte>> buffers;
  std::vector<CallArgument> operands;
  for (const Argument& argument : function.signature().arguments) {
    const auto [row_bytes, rows] = extent_of(argument, plan.width, height, random);
    const GuardedBuffer& page = pages.at(buffers.size());
    if (row_bytes * rows > page.bytes().size()) throw std::length_error("an argument is too large");
    const std::span<std::byte> buffer = buffers.emplace_back(page.at(plan.edge, row_bytes * rows));
    fill_random(random, argument.type.lane, buffer);
    if (argument.role == Role::uniform) {
      operands.emplace_back(lane_at(argument.type.lane, buffer, 0)).lane = argument.type.lane;
    } else {
      operands.emplace_back(buffer, static_cast<std::ptrdiff_t>(row_bytes));
    }
  }
  if (function.signature().shape == Shape::plane) {
    function.call(operands, plan.width, height);
  } else {
    function.call(operands, plan.width);
  }
  std::vector<Bytes> contents;
  contents.reserve(buffers.size());
  for (const std::span<std::byte> buffer : buffers) contents.emplace_back(buffer.begin(), buffer.end());
  return contents;
}

}  // namespace

std::string compare(Specializer& specializer, const DynamicKernel& kernel, const DynamicKernel& reference,
                    const Exercise& plan) {
  const std::span<const Argument> arguments = kernel.arguments();
  const bool on_plane = plan.height > 0 || std::ranges::any_of(arguments, [](const Argument& argument) {
                          return argument.margins.top + argument.margins.bottom > 0;
                        });
  const auto outcome = [&](const Options& options, const DynamicKernel& each) {
    return run(on_plane ? specializer.specialize_2d(options, each) : specializer.specialize(options, each),
               plan);
  };
  const std::vector<Bytes> expected = outcome({.isa = Isa::scalar}, reference);
  const std::vector<Bytes> actual = outcome(plan.options, kernel);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Lane lane = arguments[i].type.lane;
    // Tiers add floats in orders of their own.
    if (arguments[i].role == Role::result && is_float(lane)) continue;
    const std::string found = difference(lane, actual[i], expected[i]);
    if (!found.empty()) return "argument " + std::to_string(i + 1) + ": " + found;
  }
  return {};
}

}  // namespace loopsmith::test
