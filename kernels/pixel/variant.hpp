// The two halves of a request: the Variant picks the code, and the Parameters are passed with each call.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <tuple>

#include <loopsmith/function.hpp>
#include <loopsmith/pixel/style.hpp>

#include "kernels/pixel/layout.hpp"

namespace loopsmith::pixel::detail {

enum class SourceKind : std::uint8_t {
  solid,
  streamed,  ///< An image that is read in step with the destination.
  nearest,
  bilinear,
  linear,
  radial,
  conic,
};

/// A loop draws by itself, or is one of those that a Scaler takes turns with.
enum class Pass : std::uint8_t {
  whole,
  taps,    ///< Works out where the columns of a Tile are in the source.
  across,  ///< Fills the Tile.
  down,    ///< Draws from it.
};

enum class MatrixKind : std::uint8_t {
  none,
  mild,  ///< Colour depends on colour alone, alpha stays, and each row's magnitudes add up to less than 4.
  general,
};

/// Everything that the generated code depends on, but for functions of the caller's and baked values.
struct Variant {
  Format destination = {};
  Format source = {};  ///< Of an image.
  Format backdrop = {};

  std::uint16_t segments = 0;  ///< Of a gradient.
  SourceKind kind = SourceKind::solid;
  Alpha source_alpha = Alpha::opaque;  ///< As the source is delivered, before any stage.
  Edge edge = Edge::pad;
  bool axis_aligned = false;   ///< A sampled image is neither rotated nor sheared.
  bool single_column = false;  ///< A sampled image is one pixel wide.
  bool far_offsets = false;    ///< A plane of a sampled image spans 2 GiB or more.

  MatrixKind matrix = MatrixKind::none;
  bool has_curves = false;
  bool has_stage = false;
  bool has_tint = false;
  bool has_opacity = false;
  bool has_mask = false;
  bool has_backdrop = false;
  bool has_blend_function = false;
  Blend blend = Blend::src_over;
  bool linear_light = false;
  bool dither = false;

  /// The loop over a YUV destination has an element for each chroma sample, and draws this many of its
  /// pixels.
  std::uint8_t block_columns = 1;
  std::uint8_t block_rows = 1;
  Pass pass = Pass::whole;
  std::array<std::uint8_t, 2> unused = {};

  [[nodiscard]] bool is_image() const { return kind >= SourceKind::streamed && kind <= SourceKind::bilinear; }
  [[nodiscard]] bool fills_tile() const { return pass == Pass::taps || pass == Pass::across; }
  /// Whether a stage may give another alpha than the source had.
  [[nodiscard]] bool changes_alpha() const {
    return matrix == MatrixKind::general || has_curves || has_stage;
  }
  /// Whether the result is the source itself.
  [[nodiscard]] bool copies() const { return blend == Blend::src && !has_opacity && !has_mask; }

  [[nodiscard]] auto key() const { return std::bit_cast<std::array<std::uint64_t, 9>>(*this); }
  friend bool operator==(const Variant&, const Variant&) = default;
};

static_assert(std::has_unique_object_representations_v<Variant>, "the bytes of a Variant are its key");

/// Whether the loop holds its pixels as bytes rather than reals.
[[nodiscard]] bool can_use_bytes(const Variant& variant);

/// The commonest request: an image, a blend mode and nothing else. It stands for a Variant in half the bytes,
/// which shows when few pixels are drawn.
struct Blit {
  const Format* destination;
  const Format* source;
  Blend blend;

  [[nodiscard]] Variant variant() const {
    return {.destination = *destination,
            .source = *source,
            .kind = SourceKind::streamed,
            .source_alpha = source->alpha_mode,
            .blend = blend};
  }

  [[nodiscard]] auto key() const {
    const auto word = [](const Format* format, std::size_t index) {
      std::uint64_t bits = 0;
      std::memcpy(&bits, reinterpret_cast<const std::byte*>(format) + index * sizeof bits, sizeof bits);
      return bits;
    };
    static_assert(sizeof(Format) == 16);
    // The blend mode takes the place of the source's unused bytes.
    return std::tuple(word(destination, 0), word(destination, 1), word(source, 0),
                      word(source, 1) << 16U | static_cast<std::uint8_t>(blend));
  }
};

/// Finds the operators that an opaque image turns into a copy, or into nothing at all.
[[nodiscard]] constexpr Blend simplified(Blend blend, Alpha source, Alpha backdrop) {
  if (source != Alpha::opaque && backdrop != Alpha::opaque) return blend;
  if (source == Alpha::opaque && blend == Blend::src_over) return Blend::src;
  const bool idle = (source == Alpha::opaque && blend == Blend::dst_in) ||
                    (backdrop == Alpha::opaque &&
                     (blend == Blend::dst_over || (source == Alpha::opaque && blend == Blend::dst_atop)));
  return idle ? Blend::dst : blend;
}

/// The values that can change without new code. Only those that the Variant needs are set.
struct Parameters {
  std::array<float, 4> color;  ///< Premultiplied.
  std::array<std::uint8_t, 4> color_bytes;
  float opacity;  ///< Includes the tint's alpha.
  std::array<float, 3> tint;
  std::array<float, 4> stage_arguments;
  std::array<float, 20> matrix;
  std::array<float, 6> inverse;  ///< From the index of a destination pixel into the source.
  std::array<float, 2> size;     ///< Of a sampled image, as are the next two.
  std::array<std::int64_t, max_components> strides;
  std::array<std::int64_t, max_components> first_rows;  ///< Offsets from the lowest address of each plane.
};

/// The parts of a request that few have.
struct Extras {
  BlendMode blend;
  const Stage* stage;
  const Parameters* baked;

  [[nodiscard]] auto key() const {
    return std::tuple(blend.identity, stage->identity, std::as_bytes(std::span(baked, baked ? 1 : 0)));
  }
};

/// The loop for a request. Its arguments are, in this order:
///   the Parameters; the destination's x and y at the first element; the share of one pixel in a YUV block
///   the four curves
///   the tables of the source: a palette, then sampled planes; or those of a gradient
///   under Pass::down, the halves of a Tile and the source row that it begins with
///   the rows of the source, backdrop, mask and destination, each as Streams declares them; under
///   Pass::taps, the taps of a Tile instead, and under Pass::across those and then its halves
[[nodiscard]] DynamicFunction compile(const Variant& variant, const Style& style,
                                      const Parameters& parameters);
[[nodiscard]] DynamicFunction compile(const Blit& blit, const Style& style);

}  // namespace loopsmith::pixel::detail
