// The passes that a Chain is made of. Each function adds some, and returns what they produce.
#pragma once

#include <array>
#include <bit>
#include <memory>
#include <vector>

#include "kernels/pixel/resize/chain.hpp"
#include "kernels/pixel/resize/taps.hpp"
#include "kernels/pixel/variant.hpp"

namespace loopsmith::pixel::detail {

/// An image on its way through a Chain.
struct Picture {
  ImageShape shape;
  std::vector<BufferId> buffers;  ///< One for each Component.
};

/// A Format as a baked parameter.
struct BakedFormat {
  Format format;

  [[nodiscard]] auto key() const { return std::bit_cast<std::array<std::uint64_t, 4>>(format); }
};

/// Where passes go, and how their loops are compiled.
struct Workshop {
  Chain* chain;
  Options options;
  Specializer* specializer;
  /// Whether sizes may become constants of the code. Otherwise a new scale is mostly a cache hit.
  bool bakes_positions;

  template <class K, class... Baked>
  [[nodiscard]] DynamicFunction compile(const K& kernel, const Baked&... baked) const {
    return cache_of(specializer).specialize_2d(options, kernel, baked...);
  }
};

/// The compositing loop as a conversion. `variant` gives all but the formats and the blend mode.
[[nodiscard]] Picture add_conversion(const Workshop& workshop, const Picture& from, const Format& to,
                                     Variant variant = {});

/// From a format that is stored in blocks to planar_like() it.
[[nodiscard]] Picture add_unpacking(const Workshop& workshop, const Picture& from);

/// To a format that is stored in blocks or interleaves chroma, from planar_like() it; or to a palette, from
/// its entry_format().
[[nodiscard]] Picture add_packing(const Workshop& workshop, const Picture& from, const Format& to);

/// How the samples of an array are held: all in lanes of one type, and in the same bits of each.
struct Coding {
  Lane lane = Lane::f32;  ///< u8, u16, i16 for Number::fixed, or f32.
  std::uint8_t shift = 0;
  std::uint8_t bits = 32;

  friend constexpr bool operator==(Coding, Coding) = default;
};

inline constexpr int no_alpha = -1;

struct Resampling {
  int channels = 1;  ///< Lanes in an element.
  Coding from;
  Coding to;
  /// An output is the filtered input times the gain, plus the offset.
  double gain = 1;
  double offset = 0;
  bool exact = false;  ///< Integers of 16 bits would be too coarse, even if both codings are shallow.
  /// The lane of whole-number results that no other may exceed. Only if it `ends_going_down`.
  int alpha = no_alpha;
};

/// Whether 16-bit words are fine enough for the samples.
[[nodiscard]] bool is_shallow(Coding coding);

/// To what is held between two filters, and from that.
[[nodiscard]] std::array<Resampling, 2> in_two_steps(const Resampling& whole);

/// Adds a pass that reads one array and writes another.
[[nodiscard]] BufferId add_filter(const Workshop& workshop, std::unique_ptr<Pass> pass, BufferId from,
                                  const Resampling& step);

// These take sizes and extents across and then down, in samples.

[[nodiscard]] BufferId add_gaussian(const Workshop& workshop, BufferId from, const Resampling& resampling,
                                    std::array<std::int64_t, 2> size, std::array<double, 2> sigma);
[[nodiscard]] BufferId add_box(const Workshop& workshop, BufferId from, const Resampling& resampling,
                               std::array<std::int64_t, 2> size, std::array<std::int64_t, 2> radius);

/// Whether the cheaper order of the two filters ends with the one down.
[[nodiscard]] bool ends_going_down(const Workshop& workshop, Coding from, const Taps& across,
                                   const Taps& down);

/// Filters across and down, in the cheaper order.
[[nodiscard]] BufferId add_resampling(const Workshop& workshop, BufferId from, const Resampling& resampling,
                                      const Taps& across, const Taps& down);

}  // namespace loopsmith::pixel::detail
