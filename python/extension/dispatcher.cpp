// The way into a call: finds the program for the operands' types, and has Python trace one if there is none.
#include <pybind11/stl.h>

#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "bindings.hpp"
#include "program.hpp"

namespace loopsmith::python {
namespace {

std::vector<Operand> operands_of(const py::tuple& objects) {
  std::vector<Operand> operands;
  operands.reserve(objects.size());
  for (const py::handle object : objects) operands.emplace_back(object);
  return operands;
}

py::list objects_of(std::span<const Operand> operands) {
  py::list objects;
  for (const Operand& operand : operands) objects.append(operand.object());
  return objects;
}

std::vector<Operand> outs_of(py::handle out) {
  std::vector<Operand> outs;
  const auto add = [&](py::handle array) {
    if (!py::isinstance(array, Imports::get().ndarray)) {
      throw py::type_error(std::string("out must be a NumPy array, not ") + Py_TYPE(array.ptr())->tp_name);
    }
    if (!outs.emplace_back(array).buffer().is_writable()) throw py::value_error("out is read-only");
  };
  if (py::isinstance<py::tuple>(out)) {
    for (const py::handle array : out) add(array);
  } else if (!out.is_none()) {
    add(out);
  }
  return outs;
}

/// The programs of one function. `trace` is passed to each call, not kept, since it refers back to its owner.
class Dispatcher {
 public:
  py::object call(py::handle trace, const py::tuple& objects, py::handle out, std::string_view order,
                  std::string_view casting) {
    if (order.size() != 1 || std::string_view("KCFA").find(order[0]) == std::string_view::npos) {
      throw py::value_error("order must be 'K', 'C', 'F' or 'A', not '" + std::string(order) + "'");
    }
    std::vector<Operand> operands = operands_of(objects);
    const std::vector<Operand> outs = outs_of(out);
    std::string key;
    for (const Operand& operand : operands) key += operand.signature();
    if (!outs.empty()) {
      key += '|';  // No operand has this signature.
      for (const Operand& each : outs) key += each.signature();
      (key += '|') += casting;
    }

    const auto attempt = [&](bool bake_numbers) {
      const std::shared_ptr<const Program> program =
          find(key, [&] { return trace(objects_of(operands), objects_of(outs), casting, bake_numbers); });
      return run(*program, operands, outs, order[0]);
    };
    std::optional<py::object> result = attempt(false);
    if (!result) {
      // A number is out of the ordinary, as in `bytes < 300`. With its value in hand, the trace knows what to
      // do.
      operands = operands_of(objects);
      for (const Operand& operand : operands) {
        if (operand.is_number()) (key += '|') += py::repr(operand.object());
      }
      result = attempt(true);
    }
    // An `out` of a subclass was used through a plain view, but is returned as it came.
    return outs.empty() ? *std::move(result) : py::reinterpret_borrow<py::object>(out);
  }

 private:
  static constexpr std::size_t most_programs = 256;

  template <class Trace>
  std::shared_ptr<const Program> find(const std::string& key, const Trace& trace) {
    if (const auto found = programs_.find(key); found != programs_.end()) return found->second;
    auto program = trace().template cast<std::shared_ptr<Program>>();
    if (programs_.size() >= most_programs) std::exchange(programs_, {}).clear();
    programs_.emplace(key, program);
    return program;
  }

  std::unordered_map<std::string, std::shared_ptr<const Program>> programs_;  // Guarded by the GIL.
};

}  // namespace

void bind_dispatcher(py::module_& module) {
  using namespace py::literals;
  using Offsets = std::vector<std::ptrdiff_t>;

  py::class_<Program, std::shared_ptr<Program>>(module, "Program", py::module_local())
      .def(py::init([](std::optional<Loop> elementwise, std::optional<Loop> folding, double nanoseconds,
                       const std::vector<std::pair<py::object, py::object>>& outputs, bool returns_tuple,
                       std::vector<int> broadcast, Offsets reach_before, Offsets reach_after,
                       std::optional<std::vector<int>> axes, std::vector<std::string> checks,
                       py::object derive) {
             Program program{.loops = {std::move(elementwise), std::move(folding), nanoseconds},
                             .outputs = {},
                             .returns_tuple = returns_tuple,
                             .broadcast = std::move(broadcast),
                             .reach_before = std::move(reach_before),
                             .reach_after = std::move(reach_after),
                             .axes = std::move(axes),
                             .checks = std::move(checks),
                             .derive = std::move(derive)};
             for (const auto& [dtype, total] : outputs) program.outputs.push_back({dtype, total});
             return program;
           }),
           py::kw_only(), "elementwise"_a, "folding"_a, "nanoseconds"_a, "outputs"_a, "returns_tuple"_a,
           "broadcast"_a, "reach_before"_a, "reach_after"_a, "axes"_a, "checks"_a, "derive"_a)
      .def("listing", [](const Program& program) {
        return (program.loops.folding ? program.loops.folding : program.loops.elementwise)
            ->function.listing();
      });

  py::class_<Dispatcher>(module, "Dispatcher", py::module_local())
      .def(py::init())
      .def("call", &Dispatcher::call);
}

}  // namespace loopsmith::python
