#include "layout.hpp"

#include <cstdlib>
#include <numeric>
#include <optional>

namespace loopsmith::python {
namespace {

/// Whether axis `a` belongs outside axis `b`. Empty if no array moves along both.
std::optional<bool> is_outside(std::ptrdiff_t a, std::ptrdiff_t b, std::span<const Stream> streams) {
  std::optional<bool> outside;
  for (const Stream& stream : streams) {
    if (stream.strides[a] == 0 || stream.strides[b] == 0) continue;
    outside = outside.value_or(true) && std::abs(stream.strides[a]) > std::abs(stream.strides[b]);
  }
  return outside;
}

}  // namespace

Dims memory_order(const Dims& shape, std::span<const Stream> streams) {
  Dims order(shape.size(), 0);
  std::iota(order.begin(), order.end(), 0);
  // An insertion sort, because the comparison is only a partial order.
  for (int next = 1; next < order.size(); ++next) {
    int place = next;
    for (int before = next - 1; before >= 0; --before) {
      const std::optional<bool> outside = is_outside(order[next], order[before], streams);
      if (outside == false) break;
      if (outside) place = before;
    }
    std::rotate(order.begin() + place, order.begin() + next, order.begin() + next + 1);
  }
  return order;
}

bool may_overlap_itself(const Dims& shape, const Dims& strides, int element_size) {
  // Each axis has to step over everything that the axes with shorter strides reach.
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] <= 1) continue;
    std::ptrdiff_t reach = element_size;
    for (int other = 0; other < shape.size(); ++other) {
      if (other != axis && std::abs(strides[other]) <= std::abs(strides[axis])) {
        reach += std::abs(strides[other]) * (shape[other] - 1);
      }
    }
    if (std::abs(strides[axis]) < reach) return true;
  }
  return false;
}

}  // namespace loopsmith::python
