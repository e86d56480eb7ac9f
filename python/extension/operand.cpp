#include "operand.hpp"

#include <cstring>
#include <utility>

#include "fold.hpp"

namespace loopsmith::python {
namespace {

// A signature is an array's lane with these flags, or one of the numbers.
constexpr char byte_swapped = 16;
constexpr char no_axes = 32;
enum Number : char { python_bool = 64, python_int, python_float };

template <class T>
std::optional<Slot> convert(PyObject* number) {
  std::optional<Slot> slot;
  if constexpr (std::is_floating_point_v<T>) {
    slot = static_cast<T>(PyFloat_AsDouble(number));
  } else if constexpr (std::is_signed_v<T>) {
    if (const auto value = PyLong_AsLongLong(number); std::in_range<T>(value)) slot = static_cast<T>(value);
  } else {
    if (const auto value = PyLong_AsUnsignedLongLong(number); std::in_range<T>(value))
      slot = static_cast<T>(value);
  }
  if (PyErr_Occurred() == nullptr) return slot;
  PyErr_Clear();
  return std::nullopt;
}

}  // namespace

const Imports& Imports::get() {
  // Not a guarded static: importing may release the GIL, and a thread that waited on the guard would hold it.
  static Imports imports;
  if (!imports.ndarray) {
    const auto find = [](const char* module, const char* name) {
      return py::object(py::module_::import(module).attr(name)).release();
    };
    imports = {.ndarray = find("numpy", "ndarray"),
               .as_array = find("loopsmith._arrays", "as_array"),
               .may_share_elements = find("loopsmith._arrays", "may_share_elements"),
               .converted = find("loopsmith._arrays", "converted"),
               .contiguous = find("numpy", "ascontiguousarray")};
  }
  return imports;
}

Operand::Operand(py::handle object) : object_(py::reinterpret_borrow<py::object>(object)) {
  PyObject* raw = object.ptr();
  if (PyFloat_CheckExact(raw) || PyLong_CheckExact(raw) || PyBool_Check(raw)) {
    signature_ = PyFloat_CheckExact(raw) ? python_float : PyBool_Check(raw) ? python_bool : python_int;
    return;
  }
  const Imports& imports = Imports::get();
  if (py::type::handle_of(object).is(imports.ndarray)) buffer_ = Buffer(object);
  if (!buffer_ || !buffer_.lane()) {
    object_ = imports.as_array(object);
    buffer_ = Buffer(object_);
    if (!buffer_ || !buffer_.lane()) throw py::type_error("this array does not give access to its elements");
  }
  signature_ =
      static_cast<char>(static_cast<char>(*buffer_.lane()) | (buffer_.is_byte_swapped() ? byte_swapped : 0) |
                        (buffer_.axes() == 0 ? no_axes : 0));
}

std::optional<Slot> Operand::as_uniform(Lane lane) const {
  return visit_lane(lane, [this]<class T>(T value) -> std::optional<Slot> {
    if (is_number()) return convert<T>(object_.ptr());
    std::memcpy(&value, buffer_.data(), sizeof value);
    return value;
  });
}

}  // namespace loopsmith::python
