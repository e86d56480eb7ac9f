// The library's Builder for Python, which also notes what each argument that it declares stands for.
#include <pybind11/stl.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include <loopsmith/loopsmith.hpp>

#include "bindings.hpp"
#include "loop.hpp"

namespace loopsmith::python {
namespace {

namespace py = pybind11;

/// The rows of the operation table that a description may use. Those after them are the optimizer's own.
constexpr std::span<const OpInfo> public_operations =
    std::span(operations).first(static_cast<std::size_t>(Op::to_int));

Op operation_named(std::string_view name) {
  const auto found = std::ranges::find(public_operations, name, &OpInfo::name);
  if (found == public_operations.end()) throw Error("there is no operation named " + std::string(name));
  return static_cast<Op>(found - public_operations.begin());
}

py::dict describe_operations() {
  py::dict table;
  for (const OpInfo& row : public_operations) {
    py::dict results;
    for (int i = 0; i < lane_count; ++i) {
      const auto lane = static_cast<Lane>(i);
      if (lanes::contains(row.accepts, lane)) results[py::cast(lane)] = row.result(lane);
    }
    table[py::cast(row.name)] = py::make_tuple(row.arity, results, row.kind == OpInfo::Kind::composite);
  }
  return table;
}

Reduction reduction_of(Fold fold, Expr value) {
  if (value.type().lane == Lane::boolean) return fold == Fold::min ? all(value) : any(value);
  return fold == Fold::sum ? sum(value) : fold == Fold::min ? min_of(value) : max_of(value);
}

class LoopBuilder {
 public:
  explicit LoopBuilder(std::string_view name) : builder_(name) {}

  /// The neighbours at `taps` along the last axis, in the line at `offsets` along the others.
  std::vector<Expr> input(int operand, Lane lane, std::vector<std::ptrdiff_t> offsets,
                          const std::vector<int>& taps) {
    const In<Any> in = builder_.in(lane);
    uses_.push_back({.kind = Use::Kind::input, .index = operand, .offsets = std::move(offsets)});
    std::vector<Expr> values;
    for (const int tap : taps) {
      in.declare_margins({.left = std::max(-tap, 0), .right = std::max(tap, 0)});
      values.push_back(in.at(tap));
    }
    return values;
  }

  Expr position(int axis) {
    uses_.push_back({.kind = Use::Kind::position, .index = axis});
    return builder_.in(Lane::i64).at(0);
  }

  Expr uniform(int operand, Lane lane) {
    uses_.push_back({.kind = Use::Kind::uniform, .index = operand});
    const Uniform<Any> value = builder_.uniform(lane);
    return static_cast<const Expr&>(value);
  }

  Table<Any> table(int operand, Lane lane) {
    uses_.push_back({.kind = Use::Kind::table, .index = operand});
    return builder_.table(lane);
  }

  void store(int output, Expr value) {
    uses_.push_back({.kind = Use::Kind::output, .index = output});
    builder_.out(value.type()) = value;
  }

  /// Reduces the whole line to one total.
  void fold(int output, Fold how, Expr value) {
    const Lane lane = value.type().lane;
    uses_.push_back({.kind = Use::Kind::total, .index = output, .fold = how, .total_lane = lane});
    if (how == Fold::prod) {
      builder_.out(lane) = value;  // The language has no such reduction.
    } else {
      builder_.result(lane) = reduction_of(how, value);
    }
  }

  /// Gives each element of the line a total of its own, which `update` takes to its next value.
  void accumulate(int output, Fold how, Lane lane, const py::function& update) {
    uses_.push_back({.kind = Use::Kind::total, .index = output, .fold = how, .total_lane = lane});
    InOut<Any> total = builder_.in_out(lane);
    total = update(Expr(static_cast<const Expr&>(total))).cast<Expr>();
  }

  void note_nan(int output, Expr value) {
    uses_.push_back({.kind = Use::Kind::nan_seen, .index = output, .total_lane = value.type().lane});
    builder_.result(Lane::boolean) = any(operate(Op::ne, std::array<Operand, 2>{value, value}));
  }

  void check(int index, Expr failed) {
    uses_.push_back({.kind = Use::Kind::check, .index = index});
    builder_.result(Lane::boolean) = any(failed);
  }

  Loop finish(Precision precision) {
    Loop loop{specialize(Options{.precision = precision}, builder_.finish()), std::move(uses_)};
    for (std::size_t i = 0; i < loop.uses.size(); ++i)
      loop.uses[i].argument = loop.function.signature().arguments[i];
    return loop;
  }

 private:
  Builder builder_;
  std::vector<Use> uses_;
};

/// The number with these bits.
Expr constant_of(Lane lane, std::uint64_t bits) {
  if (lane == Lane::boolean) return constant(lane, bits != 0);
  if (lane == Lane::f32) return constant(lane, Slot(bits).as<float>());
  if (lane == Lane::f64) return constant(lane, Slot(bits).as<double>());
  return visit_lane(lane,
                    [&]<class T>(T) { return bit_cast(lane, constant(lane_of<T>, Slot(bits).as<T>())); });
}

}  // namespace

void bind_builder(py::module_& module) {
  py::enum_<Lane> lane(module, "Lane", py::module_local());
  for (int i = 0; i < lane_count; ++i)
    lane.value(name_of(static_cast<Lane>(i)).c_str(), static_cast<Lane>(i));
  py::enum_<Fold>(module, "Fold", py::module_local())
      .value("sum", Fold::sum)
      .value("prod", Fold::prod)
      .value("min", Fold::min)
      .value("max", Fold::max);
  module.attr("operations") = describe_operations();

  const py::class_<Expr> expr(module, "Expr", py::module_local());
  const py::class_<Loop> loop(module, "Loop", py::module_local());
  py::class_<Table<Any>>(module, "Table", py::module_local())
      .def("read", [](const Table<Any>& table, Expr index) -> Expr { return table[index]; });

  py::class_<LoopBuilder>(module, "Builder", py::module_local())
      .def("input", &LoopBuilder::input)
      .def("position", &LoopBuilder::position)
      .def("uniform", &LoopBuilder::uniform)
      .def("table", &LoopBuilder::table)
      .def("store", &LoopBuilder::store)
      .def("fold", &LoopBuilder::fold)
      .def("accumulate", &LoopBuilder::accumulate)
      .def("note_nan", &LoopBuilder::note_nan)
      .def("check", &LoopBuilder::check);

  module.def("constant", constant_of);
  module.def("cast", [](Lane to, Expr value) { return cast(to, value); });
  module.def("saturate", [](Lane to, Expr value) { return saturate(to, value); });
  module.def("bit_cast", [](Lane to, Expr value) { return bit_cast(to, value); });
  module.def("operate", [](std::string_view name, const std::vector<Expr>& values) {
    return operate(operation_named(name), std::vector<Operand>(values.begin(), values.end()));
  });
  module.def("lookup", [](Lane of, std::string_view entries, Expr index) {
    return lookup(of, std::as_bytes(std::span(entries)), index);
  });
  module.def("build", [](std::string_view name, bool fast, const py::function& describe) {
    LoopBuilder builder(name);
    describe(py::cast(&builder, py::return_value_policy::reference));
    return builder.finish(fast ? Precision::fast : Precision::exact);
  });
}

}  // namespace loopsmith::python
