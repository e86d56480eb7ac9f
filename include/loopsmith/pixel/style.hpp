// How a source is drawn: the blend mode, and the stages around it.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>

#include <loopsmith/export.h>
#include <loopsmith/kernel.hpp>
#include <loopsmith/options.hpp>
#include <loopsmith/pixel/source.hpp>

namespace loopsmith {
class Specializer;
}

namespace loopsmith::pixel {

/// The operators and blend modes of W3C Compositing and Blending Level 1.
enum class Blend : std::uint8_t {
  // clang-format off
  clear, src, dst, src_over, dst_over, src_in, dst_in, src_out, dst_out, src_atop, dst_atop, xor_, plus,
  multiply, screen, overlay, darken, lighten, color_dodge, color_burn, hard_light, soft_light, difference,
  exclusion, hue, saturation, color, luminosity,
  // clang-format on
};

LOOPSMITH_LOCAL inline constexpr int blend_count = static_cast<int>(Blend::luminosity) + 1;

/// "src_over", "xor" and so on.
[[nodiscard]] LOOPSMITH_API std::string_view name_of(Blend blend);

/// The mode with this name, in any letter case and with - or _. Throws Error, listing the names, otherwise.
[[nodiscard]] LOOPSMITH_API Blend parse_blend(std::string_view name);

/// Colours in the kernel language, from 0 to 1 and with straight alpha.
using Rgb = Value<float, 3>;
using Rgba = Value<float, 4>;

/// A lambda that captures nothing, so that its type identifies it in the cache.
template <class F, class Result, class... Operands>
concept PureFunction = std::is_empty_v<F> && std::is_default_constructible_v<F> &&
                       std::is_invocable_r_v<Result, const F&, Operands...>;

/// A Blend, or a lambda `Rgb(Rgb backdrop, Rgb source)` that stands where the specification has B(Cb, Cs).
struct BlendMode {
  Blend built_in = Blend::src_over;
  Rgb (*function)(Rgb backdrop, Rgb source) = nullptr;
  std::uint64_t identity = 0;

  BlendMode() = default;
  BlendMode(Blend blend) : built_in(blend) {}

  template <PureFunction<Rgb, Rgb, Rgb> F>
  BlendMode(F)
      : function([](Rgb backdrop, Rgb source) -> Rgb { return F{}(backdrop, source); }),
        identity(identity_of<F>()) {}
};

/// A lambda that changes the source's colour: `Rgba(Rgba color)`, with `Rgba arguments`, a
/// `Table<float> table` or both as further parameters.
struct Stage {
  Rgba (*function)(Rgba color, Rgba arguments, const Table<float>* table) = nullptr;
  std::uint64_t identity = 0;
  std::array<float, 4> arguments = {};  ///< Per-call values: changing them compiles nothing.
  /// Read while drawing, like the pixels of an image. It must not be empty.
  std::optional<std::span<const float>> table = {};

  Stage() = default;

  template <PureFunction<Rgba, Rgba> F>
  Stage(F)
      : function([](Rgba color, Rgba, const Table<float>*) -> Rgba { return F{}(color); }),
        identity(identity_of<F>()) {}

  template <PureFunction<Rgba, Rgba, Rgba> F>
  Stage(F, const std::array<float, 4>& values)
      : function([](Rgba color, Rgba given, const Table<float>*) -> Rgba { return F{}(color, given); }),
        identity(identity_of<F>()),
        arguments(values) {}

  // A deduced type, so that a list in braces is always the arguments.
  template <class F, std::convertible_to<std::span<const float>> Entries>
    requires PureFunction<F, Rgba, Rgba, Table<float>>
  Stage(F, const Entries& entries)
      : function([](Rgba color, Rgba, const Table<float>* given) -> Rgba { return F{}(color, *given); }),
        identity(identity_of<F>()),
        table(entries) {}

  template <PureFunction<Rgba, Rgba, Rgba, Table<float>> F>
  Stage(F, const std::array<float, 4>& values, std::span<const float> entries)
      : function(
            [](Rgba color, Rgba given, const Table<float>* all) -> Rgba { return F{}(color, given, *all); }),
        identity(identity_of<F>()),
        arguments(values),
        table(entries) {}
};

/// A 3D lookup table, interpolated in tetrahedra.
struct Cube {
  /// Red, green and blue for each of n x n x n colours, where n is 2 to 256. Red changes fastest, as in a
  /// .cube file. It is read while drawing, like the pixels of an image.
  std::span<const float> entries;
};

/// What becomes of highlights when PQ or HLG goes to an SDR transfer curve.
struct ToneMapping {
  enum class Method : std::uint8_t {
    bt2390,  ///< The curve of ITU-R BT.2390 rolls them off. It acts on the largest channel, which keeps hues.
    clip,
  };

  Method method = Method::bt2390;
  std::uint16_t peak = 1000;  ///< The brightest that the source gets, in cd/m^2, up to 10,000.

  friend constexpr bool operator==(ToneMapping, ToneMapping) = default;
};

/// Each row gives one of red, green, blue and alpha from (red, green, blue, alpha, 1), as in SVG's
/// feColorMatrix: colours are straight. Results are clamped, unless the destination has floats.
struct LOOPSMITH_API ColorMatrix {
  std::array<std::array<float, 5>, 4> rows = {
      {{1, 0, 0, 0, 0}, {0, 1, 0, 0, 0}, {0, 0, 1, 0, 0}, {0, 0, 0, 1, 0}}};

  /// Grey at 0, unchanged at 1, and more vivid beyond.
  [[nodiscard]] static ColorMatrix saturation(float amount);

  friend bool operator==(const ColorMatrix&, const ColorMatrix&) = default;
};

/// The new value of each straight 8-bit value. Deeper colours are interpolated between entries.
struct Curves {
  using Curve = std::array<std::uint8_t, 256>;

  LOOPSMITH_LOCAL static constexpr Curve unchanged = [] {
    Curve curve{};
    for (int i = 0; i < 256; ++i) curve[i] = static_cast<std::uint8_t>(i);
    return curve;
  }();

  Curve red = unchanged;
  Curve green = unchanged;
  Curve blue = unchanged;
  Curve alpha = unchanged;
};

/// The source passes through matrix, curves, cube, stage and tint, in that order. It is then converted to the
/// colour space of the destination, faded by the opacity and blended.
struct Style {
  BlendMode blend = {};
  float opacity = 1;  ///< Scales the source. It is clamped to 0 to 1, and 0 draws nothing in any mode.
  /// Coverage in a8 or grey8, which interpolates between the destination and the result. Nothing outside it
  /// is drawn.
  std::optional<Placed> mask = {};
  /// The mask has three or four bytes for a pixel: a coverage for each channel, as subpixel text has.
  bool component_alpha = false;
  Color tint = {1, 1, 1, 1};  ///< Multiplies the source. It is clamped to 0 to 1.
  std::optional<ColorMatrix> matrix = {};
  const Curves* curves = nullptr;  ///< Read while drawing, like the pixels of an image.
  std::optional<Cube> cube = {};
  Stage stage = {};
  ColorSpace color_space = {};  ///< Of a Color or Gradient. An image states its own in its format.
  ToneMapping tone_mapping = {};
  bool linear_light = false;  ///< Filters and blends without the transfer curve, which is sRGB if unstated.
  bool dither = false;        ///< Rounds channels of up to 10 bits by an 8 x 8 ordered pattern.
  /// Blends with these pixels in place of the destination's own. Nothing outside the image is drawn.
  std::optional<ConstImageView> backdrop = {};
  bool coverage_per_span = false;  ///< The mask is passed to each Pipeline::run_span.
  bool bake = false;               ///< Makes colours, opacity, matrices and transforms constants of the code.
  Options options = {};
  Specializer* specializer = nullptr;  ///< The cache to use, if not the shared one.
};

}  // namespace loopsmith::pixel
