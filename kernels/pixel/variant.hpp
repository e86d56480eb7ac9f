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
#include <loopsmith/specializer.hpp>

#include "kernels/pixel/color_space.hpp"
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

/// What is done to the transfer curve of the source as it is read, around filtering in linear light.
enum class Curve : std::uint8_t { keep, remove, restore };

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
  std::uint16_t peak = 0;      ///< Of tone mapping, if there is any.
  SourceKind kind = SourceKind::solid;
  Alpha source_alpha = Alpha::opaque;  ///< As the source is delivered, before any stage.
  Edge edge = Edge::pad;
  bool axis_aligned = false;   ///< A sampled image is neither rotated nor sheared.
  bool single_column = false;  ///< A sampled image is one pixel wide.
  bool far_offsets = false;    ///< A plane of a sampled image spans 2 GiB or more.
  bool fades_out = false;      ///< The pixels beyond a transparent edge take part in the filter.
  bool has_outline = false;    ///< The source is scaled by how much of a pixel its rectangle covers.
  bool overshoots = false;     ///< The source was filtered, and its alpha may have left its range.
  Curve curve = Curve::keep;

  MatrixKind matrix = MatrixKind::none;
  bool has_curves = false;
  bool has_cube = false;
  bool has_stage = false;
  bool has_stage_table = false;
  bool has_tint = false;
  bool has_opacity = false;
  bool has_mask = false;
  bool has_backdrop = false;
  bool has_blend_function = false;
  Blend blend = Blend::src_over;
  bool linear_light = false;
  bool dither = false;

  /// With component alpha, the bytes of a pixel of the mask, and two bits for each Channel that say which of
  /// them is its coverage.
  std::uint8_t mask_bytes = 1;
  std::uint8_t mask_lanes = 0;

  /// The loop over a subsampled destination has an element for each chroma sample, and draws this many of its
  /// pixels.
  std::uint8_t block_columns = 1;
  std::uint8_t block_rows = 1;
  std::uint8_t unused = 0;

  /// Sets the destination, and blocks that are drawn whole.
  void draw_on(const Format& format) {
    destination = format;
    block_columns = 1 + (format.subsampling.x_shift & 1U);
    block_rows = 1 + (format.subsampling.y_shift & 1U);
  }

  [[nodiscard]] bool is_image() const { return kind >= SourceKind::streamed && kind <= SourceKind::bilinear; }
  /// Whether a stage may give another alpha than the source had.
  [[nodiscard]] bool changes_alpha() const {
    return matrix == MatrixKind::general || has_curves || has_stage;
  }
  /// Whether anything acts on the source's colour or alpha before the blend.
  [[nodiscard]] bool alters_source() const {
    return matrix != MatrixKind::none || changes_alpha() || has_cube || has_tint || has_outline ||
           overshoots || curve != Curve::keep || changes_colour(source.color_space, destination.color_space);
  }
  /// Whether the result is the source itself.
  [[nodiscard]] bool copies() const { return blend == Blend::src && !has_opacity && !has_mask; }

  [[nodiscard]] auto key() const { return std::bit_cast<std::array<std::uint64_t, 16>>(*this); }
  friend bool operator==(const Variant&, const Variant&) = default;
};

static_assert(sizeof(Format) == 32 && offsetof(Format, color_space) == 22 &&
                  offsetof(Format, subsampling) == 24,
              "the key of a Blit depends on where the members of a Format are");
static_assert(std::has_unique_object_representations_v<Variant>, "the bytes of a Variant are its key");

/// Whether the loop holds its pixels as bytes rather than reals.
[[nodiscard]] bool can_use_bytes(const Variant& variant);

/// The commonest requests: a packed image or a colour, blended onto packed pixels, perhaps faded or through a
/// mask. It stands for a Variant in a third of the bytes, which shows when few pixels are drawn.
struct Blit {
  const Format* destination;
  const Format* source;  ///< For a colour, a default one.
  SourceKind kind;
  Alpha source_alpha;
  Blend blend;
  bool has_opacity;
  bool has_mask;

  /// Whether the key can stand for a format: it is packed, and leaves its rarer members at their defaults.
  [[nodiscard, gnu::always_inline]] static bool takes(const Format& format) {
    constexpr Field place{0, 0, 0xFF, 0xFF};
    constexpr auto rare = std::bit_cast<Words>(Format{
        0, place, place, place, place, {}, {}, Layout{0xFF}, {}, {}, {Transfer{0xFF}, Primaries{0xFF}}});
    return ((word(format, 0) & rare[0]) | (word(format, 1) & rare[1]) | (word(format, 2) & rare[2]) |
            word(format, 3)) == 0;
  }

  [[nodiscard]] Variant variant() const {
    return {.destination = *destination,
            .source = *source,
            .kind = kind,
            .source_alpha = source_alpha,
            .has_opacity = has_opacity,
            .has_mask = has_mask,
            .blend = blend};
  }

  /// The last two fields fill the gaps that planes and steps leave in the first two. The size of a pixel
  /// takes the place of one more step, and the other members that of a colour space.
  [[nodiscard]] auto key() const {
    const auto fields = [](const Format& f) { return (word(f, 0) ^ f.bytes) | std::rotl(word(f, 1), 16); };
    const auto tags = [](const Format& f) { return word(f, 2) | f.bytes; };
    const auto choices =
        static_cast<std::uint16_t>(static_cast<unsigned>(blend) | static_cast<unsigned>(kind) << 8U |
                                   static_cast<unsigned>(source_alpha) << 11U | unsigned{has_opacity} << 14U |
                                   unsigned{has_mask} << 15U);
    return std::tuple(fields(*destination), tags(*destination), fields(*source),
                      tags(*source) | std::uint64_t{choices} << 48U);
  }

 private:
  using Words = std::array<std::uint64_t, 4>;

  [[nodiscard]] static std::uint64_t word(const Format& format, std::size_t index) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, reinterpret_cast<const std::byte*>(&format) + index * sizeof bits, sizeof bits);
    return bits;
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
  std::int32_t cube_size;
  std::array<float, 2>
      outline;  ///< Pixels of the destination for one of the source, across each of its axes.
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
///   the four curves, the cube, the table of the stage
///   the tables of the source: a palette, then sampled planes; or those of a gradient
///   the rows of the source, backdrop, mask and destination, each as Streams declares them
[[nodiscard]] DynamicFunction compile(const Variant& variant, const Style& style,
                                      const Parameters& parameters);
[[nodiscard]] DynamicFunction compile(const Blit& blit, const Style& style);

/// Calls a loop with the parameters that its signature lists, unchecked.
inline void call_loop(const DynamicFunction& function, auto... parameters) {
  const std::array<Slot, sizeof...(parameters)> slots{parameters...};
  function.pointer()(slots.data(), function.context());
}

[[nodiscard]] inline Specializer& cache_of(Specializer* given) {
  return given ? *given : Specializer::shared();
}

}  // namespace loopsmith::pixel::detail
