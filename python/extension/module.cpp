#include <loopsmith/error.hpp>
#include <loopsmith/options.hpp>

#include "bindings.hpp"
#include "threads.hpp"

// NOLINTNEXTLINE(misc-use-anonymous-namespace,misc-use-internal-linkage): pybind11's macro
PYBIND11_MODULE(_core, module) {
  namespace ls = loopsmith;
  module.attr("version") = LOOPSMITH_PYTHON_VERSION;
  pybind11::register_local_exception<ls::Error>(module, "Error", PyExc_ValueError);
  module.def("isa", [] { return name_of(ls::resolve().isa); });
  module.def("thread_count", ls::python::thread_count);
  module.def("set_thread_count", ls::python::set_thread_count);
  module.def("forget_threads", ls::python::forget_threads);
  ls::python::bind_builder(module);
  ls::python::bind_dispatcher(module);
  ls::python::bind_formats(module);
  ls::python::bind_pixels(module);
}
