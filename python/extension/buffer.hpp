// The memory of a Python object. It goes through the buffer protocol, so one build suits every NumPy.
#pragma once

#include <pybind11/pybind11.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include <loopsmith/types.hpp>

namespace loopsmith::python {

namespace py = pybind11;

/// While it lives, the memory is neither freed nor moved. It is made and destroyed under the GIL.
class Buffer {
 public:
  /// Empty, with no Python error set, if the object offers no strided memory.
  explicit Buffer(py::handle object);
  Buffer(Buffer&& other) noexcept : view_(other.view_) { other.view_.obj = nullptr; }
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(view_, other.view_);
    return *this;
  }
  ~Buffer() { PyBuffer_Release(&view_); }

  explicit operator bool() const { return view_.obj != nullptr; }

  [[nodiscard]] std::byte* data() const { return static_cast<std::byte*>(view_.buf); }
  [[nodiscard]] bool is_writable() const { return view_.readonly == 0; }
  [[nodiscard]] int element_size() const { return static_cast<int>(view_.itemsize); }
  [[nodiscard]] int axes() const { return view_.ndim; }
  [[nodiscard]] std::span<const Py_ssize_t> shape() const { return {view_.shape, std::size_t(view_.ndim)}; }
  [[nodiscard]] std::span<const Py_ssize_t> strides() const {
    return {view_.strides, std::size_t(view_.ndim)};
  }

  /// Empty unless the elements are real numbers of a size that the library has.
  [[nodiscard]] std::optional<Lane> lane() const;
  [[nodiscard]] bool is_byte_swapped() const;

  /// Whether the ranges from the lowest to the highest byte meet.
  [[nodiscard]] bool range_meets(const Buffer& other) const;

 private:
  // Its shape and strides may point into itself for some exporters, but not for NumPy's arrays, which are all
  // that this is given.
  Py_buffer view_{};
};

}  // namespace loopsmith::python
