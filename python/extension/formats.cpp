// Pixel formats for Python, where their properties are given by name.
#include <pybind11/stl.h>

#include <algorithm>
#include <array>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <loopsmith/pixel/format.hpp>

#include "bindings.hpp"

namespace loopsmith::python {
namespace {

namespace px = pixel;
namespace py = pybind11;

/// `names` are those of the enumerators, in their order.
template <class Enum>
void set(Enum& member, std::string_view tag, std::string_view name,
         std::initializer_list<std::string_view> names) {
  const auto* found = std::ranges::find(names, name);
  if (found == names.end()) {
    std::string message = "unknown " + std::string(tag) + " '" + std::string(name) + "'; the names are";
    for (const std::string_view each : names) message.append(" ").append(each);
    throw py::value_error(message);
  }
  member = static_cast<Enum>(found - names.begin());
}

px::Format tagged(px::Format format, std::string_view tag, std::string_view name) {
  if (tag == "matrix") {
    set(format.matrix, tag, name, {"bt601", "bt709", "bt2020", "fcc", "smpte240"});
  } else if (tag == "range") {
    set(format.range, tag, name, {"limited", "full"});
  } else if (tag == "siting") {
    set(format.siting, tag, name, {"unstated", "left", "centre", "top_left", "top", "bottom_left", "bottom"});
  } else if (tag == "transfer") {
    set(format.color_space.transfer, tag, name,
        {"unstated", "linear", "srgb", "bt1886", "gamma22", "gamma28", "pq", "hlg"});
  } else if (tag == "primaries") {
    set(format.color_space.primaries, tag, name,
        {"unstated", "bt601_525", "bt601_625", "bt709", "bt2020", "display_p3", "dci_p3"});
  } else {
    throw py::type_error("unknown tag '" + std::string(tag) + "'");
  }
  // What a format has no use for is dropped, so that the tags of a video frame suit any format.
  if (!format.is_yuv()) format.range = px::YuvRange::limited;
  if (!format.is_subsampled()) format.siting = px::Siting::unstated;
  return format;
}

px::Alpha alpha_if(bool present) { return present ? px::Alpha::straight : px::Alpha::opaque; }

px::Number number_of(bool floating) { return floating ? px::Number::floating : px::Number::normalized; }

/// The numbers that an array of this format holds, as NumPy names their type. If channels share bytes, such a
/// number is a word that holds several.
std::string dtype_of(const px::Format& format) {
  const int bits = std::max({format.red.bits, format.green.bits, format.blue.bits, format.alpha.bits});
  if (format.number == px::Number::floating) return "f" + std::to_string(bits / 8);
  if (format.layout == px::Layout::palette) return "u1";
  if (format.bits_per_word != 0) return "u4";
  if (format.layout == px::Layout::packed && bits % 8 != 0)
    return "u" + std::to_string(std::max<int>(format.bytes, 1));
  return bits > 16 ? "u4" : bits > 8 ? "u2" : "u1";
}

/// Samples of `bits` bits each, one after another: grey or RGB, and then perhaps alpha.
px::Format interleaved(int channels, std::uint8_t bits, bool floating) {
  const auto field = [bits](int place) { return px::Field{static_cast<std::uint8_t>(place * bits), bits}; };
  const bool has_alpha = channels % 2 == 0;
  return {.bytes = static_cast<std::uint8_t>(channels * bits / 8),
          .red = field(0),
          .green = field(channels > 2 ? 1 : 0),
          .blue = field(channels > 2 ? 2 : 0),
          .alpha = has_alpha ? field(channels - 1) : px::Field{},
          .alpha_mode = alpha_if(has_alpha),
          .number = number_of(floating)};
}

std::vector<std::pair<std::int64_t, std::int64_t>> planes_of(const px::Format& format, std::int64_t width,
                                                             std::int64_t height) {
  const std::array<px::PlaneSize, 4> present = px::plane_sizes(format, 1, 1);
  const std::array<px::PlaneSize, 4> sizes = px::plane_sizes(format, width, height);
  std::vector<std::pair<std::int64_t, std::int64_t>> shapes;
  for (std::size_t i = 0; i < sizes.size() && present[i].rows != 0; ++i) {
    shapes.emplace_back(sizes[i].rows, sizes[i].row_bytes);
  }
  return shapes;
}

}  // namespace

void bind_formats(py::module_& module) {
  py::class_<px::Format>(module, "Format", py::module_local())
      .def_readonly("bytes", &px::Format::bytes)
      .def_property_readonly("dtype", dtype_of)
      .def_property_readonly("is_yuv", &px::Format::is_yuv)
      .def("planes", planes_of)
      .def("tagged", tagged)
      .def_static("named", px::parse_format)
      .def_static("interleaved", interleaved)
      .def_static("planar_rgb",
                  [](std::uint8_t bits, bool alpha, bool floating) {
                    return px::formats::planar_rgb(bits, alpha_if(alpha), number_of(floating));
                  })
      .def_static("planar_yuv",
                  [](std::uint8_t bits, std::uint8_t x_shift, std::uint8_t y_shift, bool alpha) {
                    return px::formats::planar_yuv(bits, {x_shift, y_shift}, alpha_if(alpha));
                  });
}

}  // namespace loopsmith::python
