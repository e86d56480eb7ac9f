#include "program.hpp"

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>

namespace loopsmith::python {
namespace {

/// Below this, the GIL is kept: to get it back from a busy thread takes far longer than the work.
constexpr double brief_nanoseconds = 1000;

template <class Range>
py::tuple tuple_of(const Range& numbers) {
  py::tuple tuple(std::size(numbers));
  std::size_t i = 0;
  for (const auto number : numbers) tuple[i++] = py::int_(number);
  return tuple;
}

template <class Range>
std::string text_of(const Range& shape) {
  return py::str(tuple_of(shape));
}

/// Entry `axis` of `axes`, from a list that gives only the last ones.
std::ptrdiff_t trailing(const std::vector<std::ptrdiff_t>& last, int axis, int axes) {
  const std::ptrdiff_t at = axis - axes + std::ssize(last);
  return at < 0 ? 0 : last[at];
}

class Call {
 public:
  Call(const Program& program, std::vector<Operand>& operands, std::span<const Operand> outs)
      : program_(program), uses_(program.loops.uses()), operands_(operands), outs_(outs) {}

  std::optional<py::object> run(char order) {
    find_shape();
    find_reduced_axes();
    streams_.resize(uses_.size());
    for (Stream& stream : streams_) stream.strides = Dims(axes(), 0);
    if (!bind_inputs()) return std::nullopt;
    if (!outs_.empty()) bind_outs();
    allocate(order);
    if (space_.shape.product() != 0) execute();
    return results();
  }

 private:
  [[nodiscard]] int axes() const { return space_.shape.size(); }
  [[nodiscard]] bool reduces() const { return program_.loops.folding.has_value(); }

  void find_shape() {
    // As in NumPy, `out` may be larger than the inputs.
    const bool outs_count = !reduces() && program_.reach_before.empty();
    const auto for_each_array = [&](const auto& action) {
      for (const int source : program_.broadcast) action(operands_[source].buffer());
      for (const Operand& out : outs_count ? outs_ : outs_.first(0)) action(out.buffer());
    };
    int most = 0;
    for_each_array([&](const Buffer& array) { most = std::max(most, array.axes()); });
    Dims& shape = space_.shape = Dims(most, 1);
    bool agree = true;
    for_each_array([&](const Buffer& array) {
      std::ptrdiff_t* extent = shape.end() - array.axes();
      for (const std::ptrdiff_t own : array.shape()) {
        if (*extent == 1) *extent = own;
        agree = agree && (own == *extent || own == 1);
        ++extent;
      }
    });
    if (!agree) {
      std::string message = "operands could not be broadcast together with shapes";
      for_each_array([&](const Buffer& array) { message += " " + text_of(array.shape()); });
      throw py::value_error(message);
    }
    double elements = 1;
    for (const std::ptrdiff_t extent : shape)
      elements *= static_cast<double>(std::max<std::ptrdiff_t>(extent, 1));
    if (elements > static_cast<double>(std::numeric_limits<std::ptrdiff_t>::max()) / 2) {
      throw py::value_error("the operands broadcast to the shape " + text_of(shape) + ", which is too large");
    }

    if (std::ssize(program_.reach_before) > most) {
      throw py::value_error("the kernel reads neighbours along " +
                            std::to_string(program_.reach_before.size()) +
                            " axes, but its arrays have the shape " + text_of(shape));
    }
    for (int axis = 0; axis < most; ++axis) {
      const std::ptrdiff_t reach = before(axis) + trailing(program_.reach_after, axis, most);
      shape[axis] = std::max<std::ptrdiff_t>(shape[axis] - reach, 0);
    }
  }

  [[nodiscard]] std::ptrdiff_t before(int axis) const {
    return trailing(program_.reach_before, axis, axes());
  }

  [[nodiscard]] int checked_axis(int axis) const {
    if (axis >= -axes() && axis < axes()) return axis < 0 ? axis + axes() : axis;
    throw py::value_error("axis " + std::to_string(axis) + " is out of bounds for the shape " +
                          text_of(space_.shape));
  }

  void find_reduced_axes() {
    if (!reduces()) return;
    if (!program_.axes) {
      space_.reduced = ~Axes{0};
      return;
    }
    for (const int given : *program_.axes) {
      const int axis = checked_axis(given);
      if (contains(space_.reduced, axis)) throw py::value_error("an axis of the reduction is repeated");
      space_.reduced |= Axes{1} << axis;
    }
  }

  /// Points `stream` at an array that broadcasts to the loop's shape.
  void bind_array(Stream& stream, const Buffer& array) const {
    stream.data = array.data();
    for (int own = 0, axis = axes() - array.axes(); own < array.axes(); ++own, ++axis) {
      stream.strides[axis] = array.shape()[own] == 1 ? 0 : array.strides()[own];
    }
  }

  bool bind_inputs() {
    for (std::size_t i = 0; i < uses_.size(); ++i) {
      const Use& use = uses_[i];
      Stream& stream = streams_[i];
      if (use.kind == Use::Kind::input) {
        bind_array(stream, operands_[use.index].buffer());
        for (int axis = 0; axis < axes(); ++axis) {
          stream.data += (before(axis) + trailing(use.offsets, axis, axes())) * stream.strides[axis];
        }
      } else if (use.kind == Use::Kind::position) {
        const int axis = checked_axis(use.index);
        stream.value = before(axis);
        stream.strides[axis] = 1;
      } else if (use.kind == Use::Kind::table) {
        bind_table(stream, operands_[use.index]);
      } else if (use.kind == Use::Kind::uniform) {
        const std::optional<Slot> value = operands_[use.index].as_uniform(use.argument.type.lane);
        if (!value) return false;
        stream.value = *value;
      }
    }
    return true;
  }

  static void bind_table(Stream& stream, Operand& table) {
    const std::span<const Py_ssize_t> shape = table.buffer().shape();
    if (shape.size() != 1 || shape[0] == 0) {
      throw py::value_error("a table needs one axis and at least one entry, but has the shape " +
                            text_of(shape));
    }
    stream.value = static_cast<std::size_t>(shape[0]);
    if (table.buffer().strides()[0] != table.buffer().element_size()) {
      table = Operand(Imports::get().contiguous(table.object()));
    }
    stream.data = table.buffer().data();
  }

  [[nodiscard]] Dims shape_of(const Output& output) const {
    Dims shape;
    for (int axis = 0; axis < axes(); ++axis) {
      if (output.total_dtype.is_none() || !contains(space_.reduced, axis))
        shape.push_back(space_.shape[axis]);
    }
    return shape;
  }

  static bool share_elements(const Operand& a, const Operand& b) {
    return a.buffer().range_meets(b.buffer()) &&
           Imports::get().may_share_elements(a.object(), b.object()).cast<bool>();
  }

  void bind_outs() {
    for (std::size_t i = 0; i < outs_.size(); ++i) {
      const Dims shape = shape_of(program_.outputs[i]);
      if (!std::ranges::equal(shape, outs_[i].buffer().shape())) {
        throw py::value_error("out has the shape " + text_of(outs_[i].buffer().shape()) +
                              ", but the result has " + text_of(shape));
      }
      for (const Operand& other : outs_.first(i)) {
        if (share_elements(outs_[i], other)) throw py::value_error("two arrays of out overlap");
      }
    }
    for (std::size_t i = 0; i < uses_.size(); ++i) {
      if (uses_[i].kind != Use::Kind::output) continue;
      const Operand& out = outs_[uses_[i].index];
      bind_array(streams_[i], out.buffer());
      const bool repeats = may_overlap_itself(space_.shape, streams_[i].strides, out.buffer().element_size());
      space_.one_thread = space_.one_thread || repeats;
      copy_inputs_under(out, streams_[i], repeats);
    }
  }

  /// The result must be as if all inputs were read first. That holds without a copy only if an input is the
  /// output, element for element.
  void copy_inputs_under(const Operand& out, const Stream& written, bool repeats) {
    for (std::size_t i = 0; i < uses_.size(); ++i) {
      const Use& use = uses_[i];
      if (use.kind != Use::Kind::input && use.kind != Use::Kind::table) continue;
      const bool in_place = use.kind == Use::Kind::input && !repeats && streams_[i].data == written.data &&
                            streams_[i].strides == written.strides &&
                            use.argument.type.size() == out.buffer().element_size() &&
                            use.argument.margins.left + use.argument.margins.right == 0;
      Operand& input = operands_[use.index];
      if (in_place || !share_elements(input, out)) continue;
      input = Operand(input.object().attr("copy")("K"));
      bind_inputs();
    }
  }

  [[nodiscard]] Dims layout(char order) const {
    if (order == 'K') return memory_order(space_.shape, streams_);
    const auto is_fortran = [&](int source) {
      return operands_[source].object().attr("flags").attr("f_contiguous").cast<bool>();
    };
    Dims outermost_first(axes(), 0);
    std::iota(outermost_first.begin(), outermost_first.end(), 0);
    if (order == 'F' || (order == 'A' && std::ranges::all_of(program_.broadcast, is_fortran))) {
      std::ranges::reverse(outermost_first);
    }
    return outermost_first;
  }

  /// Makes each output that was not given. A reduction always gets an array of its own, to accumulate in.
  void allocate(char order) {
    const Dims outermost_first = layout(order);
    made_.resize(program_.outputs.size());
    for (std::size_t i = 0; i < uses_.size(); ++i) {
      const Use& use = uses_[i];
      const bool is_total = use.kind == Use::Kind::total;
      if (is_total || (use.kind == Use::Kind::output && outs_.empty())) {
        const std::ptrdiff_t count = make_array(use, outermost_first, streams_[i]);
        if (is_total) start(use, streams_[i], count);
      } else if (use.kind == Use::Kind::nan_seen) {
        const auto total = std::ranges::find_if(
            uses_, [&](const Use& each) { return each.kind == Use::Kind::total && each.index == use.index; });
        streams_[i] = streams_[total - uses_.begin()];
      }
    }
  }

  /// Returns its number of elements.
  std::ptrdiff_t make_array(const Use& use, const Dims& outermost_first, Stream& stream) {
    const Output& output = program_.outputs[use.index];
    const Axes dropped = use.kind == Use::Kind::total ? space_.reduced : 0;
    const py::object& dtype = use.kind == Use::Kind::total ? output.total_dtype : output.dtype;
    std::ptrdiff_t count = 1;
    for (int i = axes() - 1; i >= 0; --i) {
      const std::ptrdiff_t axis = outermost_first[i];
      if (contains(dropped, axis)) continue;
      stream.strides[axis] = count * use.argument.type.size();
      count *= space_.shape[axis];
    }

    const py::tuple shape = tuple_of(shape_of(output));
    py::object& array = made_[use.index];
    if (count == 0 || std::ranges::is_sorted(outermost_first)) {
      array = Imports::get().ndarray(shape, dtype);
    } else {
      Dims strides;
      for (int axis = 0; axis < axes(); ++axis) {
        if (!contains(dropped, axis)) strides.push_back(stream.strides[axis]);
      }
      array = Imports::get().ndarray(shape, dtype, py::none(), 0, tuple_of(strides));
    }
    stream.data = Buffer(array).data();  // Nobody else has the array yet, so it stays where it is.
    return count;
  }

  void start(const Use& use, const Stream& totals, std::ptrdiff_t count) const {
    const bool has_identity =
        use.fold == Fold::sum || use.fold == Fold::prod || use.total_lane == Lane::boolean;
    if (!has_identity && count != 0 && space_.shape.product() == 0) {
      throw py::value_error("an array without elements has no minimum or maximum");
    }
    start_totals(use.fold, use.total_lane, totals.data, count);
  }

  void execute() {
    std::optional<int> failed_check;
    {
      std::optional<py::gil_scoped_release> released;
      if (program_.loops.nanoseconds * static_cast<double>(space_.shape.product()) > brief_nanoseconds) {
        released.emplace();
      }
      failed_check = walk(program_.loops, space_, streams_);
    }
    if (failed_check) throw py::value_error(program_.checks[*failed_check]);
  }

  py::object result(std::size_t i) {
    const Output& output = program_.outputs[i];
    if (outs_.empty()) {
      const bool is_final = output.total_dtype.is_none() || output.total_dtype.is(output.dtype);
      return is_final ? made_[i] : Imports::get().converted(made_[i], output.dtype);
    }
    if (made_[i]) outs_[i].object()[py::ellipsis()] = Imports::get().converted(made_[i], output.dtype);
    return outs_[i].object();
  }

  py::object results() {
    if (!program_.returns_tuple) return result(0);
    py::tuple all(made_.size());
    for (std::size_t i = 0; i < made_.size(); ++i) all[i] = result(i);
    return all;
  }

  const Program& program_;
  const std::vector<Use>& uses_;
  std::vector<Operand>& operands_;
  std::span<const Operand> outs_;
  Walk space_;
  std::vector<Stream> streams_;
  std::vector<py::object> made_;
};

}  // namespace

std::optional<py::object> run(const Program& program, std::vector<Operand>& operands,
                              std::span<const Operand> outs, char order) {
  if (!program.derive.is_none()) {
    py::list given;
    for (const Operand& operand : operands) given.append(operand.object());
    const py::object derived = program.derive(given);
    if (derived.is_none()) return std::nullopt;
    for (const py::handle number : derived) operands.emplace_back(number);
  }
  return Call(program, operands, outs).run(order);
}

}  // namespace loopsmith::python
