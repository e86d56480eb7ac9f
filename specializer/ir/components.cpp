#include "specializer/ir/components.hpp"

#include <algorithm>

namespace loopsmith::ir {

// Tarjan's algorithm, with a stack of its own since a path may be as long as the program.
std::vector<std::uint32_t> components_of(std::size_t vertices, std::vector<Dependence> edges) {
  constexpr std::uint32_t none = ~std::uint32_t{0};
  struct Visit {
    std::uint32_t vertex;
    std::vector<Dependence>::iterator edge;
    std::uint32_t lowest;  // The least depth that can be reached from here.
  };

  std::ranges::sort(edges);
  std::vector<std::uint32_t> component(vertices, none);
  std::vector<std::uint32_t> depth(vertices, none);  // In `open`.
  std::vector<std::uint32_t> open;
  std::vector<Visit> path;
  std::uint32_t found = 0;
  const auto enter = [&](std::uint32_t vertex) {
    depth[vertex] = static_cast<std::uint32_t>(open.size());
    open.push_back(vertex);
    path.push_back({vertex, std::ranges::lower_bound(edges, Dependence{vertex, 0}), depth[vertex]});
  };

  for (std::uint32_t root = 0; root < vertices; ++root) {
    if (depth[root] == none) enter(root);
    while (!path.empty()) {
      Visit& visit = path.back();
      if (visit.edge != edges.end() && visit.edge->first == visit.vertex) {
        const std::uint32_t needed = (visit.edge++)->second;
        if (depth[needed] == none) {
          enter(needed);
        } else if (component[needed] == none) {
          visit.lowest = std::min(visit.lowest, depth[needed]);
        }
        continue;
      }
      const Visit done = visit;
      path.pop_back();
      if (done.lowest < depth[done.vertex]) {
        path.back().lowest = std::min(path.back().lowest, done.lowest);
        continue;
      }
      for (; open.size() > done.lowest; open.pop_back()) component[open.back()] = found;
      ++found;
    }
  }
  return component;
}

}  // namespace loopsmith::ir
