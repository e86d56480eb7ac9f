// Finds the cycles among a program's dependences.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace loopsmith::ir {

/// From a vertex to one that it needs.
using Dependence = std::pair<std::uint32_t, std::uint32_t>;

/// For each vertex, the number of its strongly connected component. A component needs none with a higher
/// number. Where every vertex needs only lower ones, the numbers are the vertices' own.
[[nodiscard]] std::vector<std::uint32_t> components_of(std::size_t vertices, std::vector<Dependence> edges);

}  // namespace loopsmith::ir
