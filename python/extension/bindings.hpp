// The parts of the module loopsmith._core. python/loopsmith/_core.pyi describes them from Python's side.
#pragma once

#include <pybind11/pybind11.h>

namespace loopsmith::python {

void bind_builder(pybind11::module_& module);
void bind_dispatcher(pybind11::module_& module);
void bind_formats(pybind11::module_& module);
void bind_pixels(pybind11::module_& module);

}  // namespace loopsmith::python
