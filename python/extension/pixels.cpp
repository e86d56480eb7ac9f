// The library's image operations, on planes that Python has found.
#include <pybind11/stl.h>

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include <loopsmith/pixel.hpp>

#include "bindings.hpp"
#include "buffer.hpp"
#include "threads.hpp"

namespace loopsmith::python {
namespace {

namespace px = pixel;

/// Images of fewer pixels are done before another thread would wake.
constexpr std::int64_t pixels_for_threads = 200'000;

/// A view that keeps its memory alive, and has been checked against the sizes of that memory.
class Pixels {
 public:
  /// Each plane is an array whose first axis is the rows, each of which is contiguous.
  Pixels(const std::vector<py::object>& planes, std::int64_t width, std::int64_t height,
         const px::Format& format, std::string palette)
      : palette_(std::move(palette)) {
    const std::array<px::PlaneSize, 4> sizes = px::plane_sizes(format, width, height);
    std::array<px::Plane<void>, 4> found;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      if (sizes[i].rows == 0 || sizes[i].row_bytes == 0) continue;
      const Buffer& plane = buffers_.emplace_back(i < planes.size() ? planes[i] : py::object());
      if (!plane || !holds(plane, sizes[i])) {
        throw py::value_error("plane " + std::to_string(i) + " needs " + std::to_string(sizes[i].rows) +
                              " rows of " + std::to_string(sizes[i].row_bytes) + " bytes");
      }
      // NumPy leaves the stride of a single row undefined.
      found[i] = {plane.data(), sizes[i].rows == 1 ? sizes[i].row_bytes : plane.strides()[0]};
    }
    view_ = px::ImageView(found, width, height, format);
  }

  Pixels(const Pixels&) = delete;
  Pixels& operator=(const Pixels&) = delete;
  ~Pixels() = default;

  [[nodiscard]] px::ConstImageView source() const {
    px::ConstImageView view = view_;
    view.palette = palette();
    return view;
  }

  [[nodiscard]] px::ImageView destination() const {
    for (const Buffer& plane : buffers_) {
      if (!plane.is_writable()) throw py::value_error("the destination is read-only");
    }
    px::ImageView view = view_;
    view.palette = palette();
    return view;
  }

 private:
  static bool holds(const Buffer& plane, px::PlaneSize size) {
    std::ptrdiff_t row_bytes = plane.element_size();
    for (int axis = plane.axes() - 1; axis > 0; --axis) {
      if (plane.shape()[axis] != 1 && plane.strides()[axis] != row_bytes) return false;
      row_bytes *= plane.shape()[axis];
    }
    return plane.axes() > 1 && plane.shape()[0] >= size.rows && row_bytes >= size.row_bytes;
  }

  [[nodiscard]] std::span<const px::PaletteEntry> palette() const {
    return {reinterpret_cast<const px::PaletteEntry*>(palette_.data()),
            palette_.size() / sizeof(px::PaletteEntry)};
  }

  std::vector<Buffer> buffers_;
  std::string palette_;
  px::ImageView view_;
};

bool is_worth_threads(const px::ConstImageView& image) {
  return thread_count() > 1 && image.width * image.height >= pixels_for_threads;
}

/// Empty for the calling thread alone.
px::Pipeline::ForEach threads_for(const px::ConstImageView& to, const px::ConstImageView& from) {
  return is_worth_threads(to) || is_worth_threads(from) ? share_out : px::Pipeline::ForEach();
}

void resize(const Pixels& destination, const Pixels& source, std::string_view filter,
            const std::optional<std::array<double, 4>>& region, bool linear_light, bool dither) {
  px::Resizing resizing{.filter = px::parse_filter(filter), .linear_light = linear_light, .dither = dither};
  if (region) resizing.region = std::make_from_tuple<px::Region>(*region);
  const px::ImageView to = destination.destination();
  const px::ConstImageView from = source.source();
  const py::gil_scoped_release released;
  px::resize(to, from, resizing, threads_for(to, from));
}

void draw(const px::ImageView& to, const px::Source& source, const px::Style& style) {
  const py::gil_scoped_release released;
  const auto* placed = std::get_if<px::Placed>(&source);
  if (is_worth_threads(to) && (placed == nullptr || is_worth_threads(placed->image))) {
    px::Pipeline(to, source, style).run_bands(share_out);
  } else {
    px::composite(to, source, style);
  }
}

void convert(const Pixels& destination, const Pixels& source, bool dither) {
  const px::ImageView to = destination.destination();
  const px::ConstImageView from = source.source();
  if (is_worth_threads(to)) return draw(to, from, {.blend = px::Blend::src, .dither = dither});
  const py::gil_scoped_release released;
  px::convert(to, from, {.dither = dither});
}

/// Calls one of the library's blurs, whose widths are of the type `Width`.
template <class Width, auto blur>
void blur_with(const Pixels& destination, const Pixels& source, Width across, Width down) {
  const px::ImageView to = destination.destination();
  const px::ConstImageView from = source.source();
  const py::gil_scoped_release released;
  blur(to, from, across, down, {.for_each = threads_for(to, from)});
}

using Rgba = std::array<float, 4>;

void composite(const Pixels& destination, const std::variant<const Pixels*, Rgba>& source, int x, int y,
               std::string_view blend, float opacity, const Pixels* mask, const Rgba& tint, bool linear_light,
               bool dither) {
  px::Style style{.blend = px::parse_blend(blend),
                  .opacity = opacity,
                  .tint = std::make_from_tuple<px::Color>(tint),
                  .linear_light = linear_light,
                  .dither = dither};
  if (mask != nullptr) style.mask = px::Placed{mask->source(), x, y};
  const auto* color = std::get_if<Rgba>(&source);
  draw(destination.destination(),
       color ? px::Source(std::make_from_tuple<px::Color>(*color))
             : px::Source(px::Placed{std::get<const Pixels*>(source)->source(), x, y}),
       style);
}

/// The start of the ArrowArray of Apache Arrow's C data interface, through which Pillow shares its pixels.
struct ArrowArray {
  std::int64_t length;
  std::int64_t null_count;
  std::int64_t offset;
  std::int64_t buffer_count;
  std::int64_t child_count;
  const void** buffers;
  ArrowArray** children;
};

/// The address and the number of the elements. Each is a number, or a list of numbers of fixed length.
std::pair<std::uintptr_t, std::int64_t> arrow_elements(const py::capsule& capsule) {
  const auto* array = static_cast<const ArrowArray*>(PyCapsule_GetPointer(capsule.ptr(), "arrow_array"));
  if (array == nullptr) throw py::error_already_set();
  const ArrowArray& numbers = array->child_count == 1 ? *array->children[0] : *array;
  if (numbers.buffer_count != 2 || array->offset != 0 || numbers.offset != 0) {
    throw py::value_error("this Arrow array is not one run of numbers");
  }
  return {reinterpret_cast<std::uintptr_t>(numbers.buffers[1]), array->length};
}

}  // namespace

void bind_pixels(py::module_& module) {
  py::class_<Pixels>(module, "Pixels", py::module_local())
      .def(py::init<const std::vector<py::object>&, std::int64_t, std::int64_t, const px::Format&,
                    std::string>());
  module.def("resize", resize);
  module.def("convert", convert);
  module.def("blur", blur_with<double, px::gaussian_blur>);
  module.def("box_blur", blur_with<int, px::box_blur>);
  module.def("composite", composite);
  module.def("arrow_elements", arrow_elements);
}

}  // namespace loopsmith::python
