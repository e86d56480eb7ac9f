#include "buffer.hpp"

#include <bit>
#include <string_view>
#include <utility>

namespace loopsmith::python {
namespace {

/// The first address of the elements, and the one after their last.
std::pair<std::intptr_t, std::intptr_t> range_of(const Buffer& buffer) {
  auto low = reinterpret_cast<std::intptr_t>(buffer.data());
  std::intptr_t high = low + buffer.element_size();
  for (int axis = 0; axis < buffer.axes(); ++axis) {
    if (buffer.shape()[axis] == 0) return {0, 0};
    const std::intptr_t reach = (buffer.shape()[axis] - 1) * buffer.strides()[axis];
    (reach < 0 ? low : high) += reach;
  }
  return {low, high};
}

}  // namespace

Buffer::Buffer(py::handle object) {
  if (!object || PyObject_GetBuffer(object.ptr(), &view_, PyBUF_RECORDS_RO) == 0) return;
  view_ = {};
  PyErr_Clear();
}

std::optional<Lane> Buffer::lane() const {
  std::string_view format = view_.format;
  if (format.size() == 2 && std::string_view("@=<>!").find(format[0]) != std::string_view::npos) {
    format.remove_prefix(1);
  }
  if (format.size() != 1) return std::nullopt;
  switch (format[0]) {
    case '?': return Lane::boolean;
    case 'e': return Lane::f16;
    case 'f': return Lane::f32;
    case 'd': return Lane::f64;
    case 'b':
    case 'h':
    case 'i':
    case 'l':
    case 'q': return integer_lane(element_size(), true);
    case 'B':
    case 'H':
    case 'I':
    case 'L':
    case 'Q': return integer_lane(element_size(), false);
    default: return std::nullopt;
  }
}

bool Buffer::is_byte_swapped() const {
  const char order = view_.format[0];
  return std::endian::native == std::endian::little ? order == '>' || order == '!' : order == '<';
}

bool Buffer::range_meets(const Buffer& other) const {
  const auto [low, high] = range_of(*this);
  const auto [other_low, other_high] = range_of(other);
  return low < other_high && other_low < high;
}

}  // namespace loopsmith::python
