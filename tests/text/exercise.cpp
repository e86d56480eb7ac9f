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

Extent extent_of(const Argument& argument, std::size_t width, std::size_t height, std::size_t bit_offset,
                 Random& random) {
  const std::size_t size = argument.type.size();
  if (argument.role == Role::table)
    return {size * (argument.entries ? argument.entries : argument.longest_read + random.below(9)), 1};
  if (argument.role == Role::kept) return {size * width * height, 1};
  if (!argument.is_array()) return {size, 1};
  const Margins margins = argument.stored_margins();
  return {argument.row_bytes(width, bit_offset), argument.rows_for(height) + margins.top + margins.bottom};
}

/// What each argument holds after the call.
std::vector<Bytes> run(const DynamicFunction& function, const Exercise& plan) {
  static const std::array<GuardedBuffer, limits::arguments> pages;
  const std::size_t height = std::max<std::size_t>(plan.height, 1);
  Random random(plan.seed);
  std::vector<std::span<std::byte>> buffers;
  std::vector<CallArgument> operands;
  std::array<std::size_t, limits::arguments> counts{};
  std::size_t width = plan.width;
  for (const Argument& argument : function.signature().arguments) {
    if (argument.has_positions()) width = std::min<std::size_t>(width, argument.positions.count);
  }
  for (const Argument& argument : function.signature().arguments) {
    const std::size_t bit_offset = argument.is_packed() ? random.below(20) : 0;
    const auto [row_bytes, rows] = extent_of(argument, width, height, bit_offset, random);
    const GuardedBuffer& page = pages.at(buffers.size());
    if (row_bytes * rows > page.bytes().size()) throw std::length_error("an argument is too large");
    const std::span<std::byte> buffer = buffers.emplace_back(page.at(plan.edge, row_bytes * rows));
    fill_random(random, argument.stored_lane(), buffer);
    if (argument.role == Role::uniform) {
      operands.emplace_back(lane_at(argument.type.lane, buffer, 0)).lane = argument.type.lane;
    } else {
      operands.emplace_back(buffer, static_cast<std::ptrdiff_t>(row_bytes)).bit_offset = bit_offset;
      if (argument.role == Role::kept) operands.back().kept_count = &counts.at(buffers.size() - 1);
    }
  }
  if (function.signature().shape == Shape::plane) {
    function.call(operands, width, height);
  } else {
    function.call(operands, width);
  }
  std::vector<Bytes> contents;
  contents.reserve(buffers.size());
  for (const std::span<std::byte> buffer : buffers) contents.emplace_back(buffer.begin(), buffer.end());
  for (std::size_t i = 0; i < contents.size(); ++i) {
    // The count of a kept list shows as the length of its contents.
    const Argument& argument = function.signature().arguments[i];
    if (argument.role == Role::kept) contents[i].resize(counts.at(i) * argument.type.size());
  }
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
    const Lane lane = arguments[i].stored_lane();
    // Tiers add floats in orders of their own.
    if (arguments[i].role == Role::result && is_float(lane)) continue;
    const std::string found =
        actual[i].size() == expected[i].size() ? difference(lane, actual[i], expected[i]) : "another count";
    if (!found.empty()) return "argument " + std::to_string(i + 1) + ": " + found;
  }
  return {};
}

}  // namespace loopsmith::test
