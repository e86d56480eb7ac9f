// What a call from Python is given: numbers and NumPy arrays.
#pragma once

#include <cstdint>
#include <optional>

#include <loopsmith/signature.hpp>

#include "buffer.hpp"

namespace loopsmith::python {

/// The Python objects that calls need. They are looked up once, and kept for good.
struct Imports {
  py::handle ndarray;
  py::handle as_array;            ///< Converts an object to an array of real numbers, or says why it cannot.
  py::handle may_share_elements;  ///< Of two arrays whose ranges of addresses meet.
  py::handle converted;           ///< An array as another dtype.
  py::handle contiguous;

  static const Imports& get();
};

class Operand {
 public:
  /// Python's own numbers stay as they are, since they promote differently. All else becomes an array.
  explicit Operand(py::handle object);

  [[nodiscard]] const py::object& object() const { return object_; }
  [[nodiscard]] bool is_number() const { return !buffer_; }
  /// Unless it is a number.
  [[nodiscard]] const Buffer& buffer() const { return buffer_; }

  /// The same for two operands if one trace serves both.
  [[nodiscard]] char signature() const { return signature_; }

  /// The one value of a number or an array without axes. Empty if the number does not fit the lane.
  [[nodiscard]] std::optional<Slot> as_uniform(Lane lane) const;

 private:
  py::object object_;
  Buffer buffer_{py::handle()};
  char signature_ = 0;
};

}  // namespace loopsmith::python
