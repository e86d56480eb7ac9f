// Draws a Blit straight from the request, since making a Job takes longer than drawing an icon or a glyph.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <variant>

#include <loopsmith/float_environment.hpp>

#include "kernels/pixel/color.hpp"
#include "kernels/pixel/loop.hpp"

namespace loopsmith::pixel::detail {

/// 1 has a single bit pattern, and comparing bits needs no test for NaN.
[[nodiscard]] inline bool is_white(const Color& color) {
  using Bits = std::array<std::uint64_t, 2>;
  const auto [first, second] = std::bit_cast<Bits>(color);
  constexpr auto ones = std::bit_cast<std::uint64_t>(std::array{1.0F, 1.0F});
  return first == ones && second == ones;
}

/// Whether a style sets nothing that a Blit lacks.
[[nodiscard]] inline bool suits_blit(const Style& style) {
  // Floats from 0 to 1 are in the order of their bits.
  const bool is_visible =
      std::bit_cast<std::uint32_t>(style.opacity) - 1 < std::bit_cast<std::uint32_t>(1.0F);
  return is_visible && is_white(style.tint) && !style.matrix && !style.curves && !style.blend.function &&
         !style.stage.function && !style.linear_light && !style.dither && !style.backdrop &&
         !style.coverage_per_span && !style.bake && !style.cube && !style.component_alpha &&
         (!style.mask || style.mask->image.format == formats::a8);
}

/// Returns false, having drawn nothing, unless the request is a Blit whose images lie apart.
[[nodiscard, gnu::always_inline]] inline bool try_blit(const ImageView& destination, const Source& source,
                                                       const Style& style) {
  static constexpr Format no_image;
  const auto* placed = std::get_if<Placed>(&source);
  const auto* color = std::get_if<Color>(&source);
  const bool takes_source = placed ? Blit::takes(placed->image.format)
                                   : color && style.color_space == ColorSpace{} &&
                                         style.tone_mapping == ToneMapping{} &&
                                         DefaultFloatEnvironment::is_in_force();
  if (!takes_source || !suits_blit(style) || !Blit::takes(destination.format)) return false;

  check_image(destination, "the destination");
  const Rows to = rows_of(destination, {.size = destination.format.bytes});
  Box box = Box::at(0, 0, destination.width, destination.height);
  bool overlaps = false;
  const auto admit = [&](const Placed& input, const char* role) LOOPSMITH_INLINE_LAMBDA {
    check_image(input.image, role);
    box = box & Box::at(input.x, input.y, input.image.width, input.image.height);
    overlaps |= !box.empty() && may_overlap(rows_of(input.image, {.size = input.image.format.bytes}), to);
  };
  if (style.mask) admit(*style.mask, "the mask");
  if (placed) admit(*placed, "the source");

  Parameters parameters;  // NOLINT(*-member-init): the loop reads only those that are set
  parameters.opacity = style.opacity;
  const bool fades = std::bit_cast<std::uint32_t>(style.opacity) != std::bit_cast<std::uint32_t>(1.0F);
  const Alpha source_alpha = placed ? placed->image.format.alpha_mode : set_color(parameters, *color);
  const Blend blend = simplified(style.blend.built_in, fades ? Alpha::premultiplied : source_alpha,
                                 destination.format.alpha_mode);
  if (box.empty() || blend == Blend::dst || overlaps) return false;

  std::array<Slot, header_slots + 8> slots;  // A Blit reads no more of the header than the first.
  slots[0] = static_cast<const void*>(&parameters);
  Slot* next = &slots[header_slots];
  const std::int64_t width = box.right - box.left;
  bool gapless = true;
  const auto add_rows = [&](const auto& image, std::int64_t x, std::int64_t y) LOOPSMITH_INLINE_LAMBDA {
    *next++ = static_cast<std::uintptr_t>(reinterpret_cast<std::uintptr_t>(image.data) +
                                          (box.top - y) * image.stride + (box.left - x) * image.format.bytes);
    *next++ = image.stride;
    gapless &= image.stride == width * image.format.bytes;
  };
  if (placed) add_rows(placed->image, placed->x, placed->y);
  if (style.mask) add_rows(style.mask->image, style.mask->x, style.mask->y);
  add_rows(destination, 0, 0);
  extent_of(width, box.bottom - box.top, gapless).write_to(next);
  // Last, so that nothing above has to be kept across the call.
  const DynamicFunction function = compile(
      {&destination.format, placed ? &placed->image.format : &no_image,
       placed ? SourceKind::streamed : SourceKind::solid, source_alpha, blend, fades, style.mask.has_value()},
      style);
  function.pointer()(slots.data(), function.context());
  return true;
}

}  // namespace loopsmith::pixel::detail
