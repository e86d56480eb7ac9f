// How the elements of one step of the loop are spread over registers.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include <loopsmith/signature.hpp>

namespace loopsmith::vector {

inline constexpr int longest_step = 256;

/// Whether the elements of different steps address their items differently. Other rates divide every step.
[[nodiscard]] constexpr bool has_changing_phase(Rate rate) {
  return !std::has_single_bit(rate.elements) || rate.elements > 16;
}

/// The bytes that the first `elements` of a row have in an array, without margins.
[[nodiscard]] constexpr int bytes_for(const Argument& array, int elements) {
  return array.is_packed() ? (elements * array.bits + 7) / 8
                           : static_cast<int>(array.rate.items_for(elements)) * array.type.size();
}

/// Where the neighbours in a row come from. A load across two cache lines takes twice as long as another, so
/// a loop that waits for its loads is better off with shuffles.
enum class Neighbours : std::uint8_t {
  loaded,
  between,  ///< Every other one is shuffled from those on either side of it.
  slid,     ///< All are shuffled from the elements of the step, but for the registers that reach beyond it.
};

struct Geometry {
  int width = 0;  ///< Bytes in a register,
  int span = 0;   ///< and in each of its spans.
  int step = 0;   ///< Elements in one pass of the loop.
  /// Bytes in an element of the lead array, whose order in memory all values follow. As a rule it is the
  /// widest.
  int lead_size = 0;
  int accumulators = 1;  ///< For each reduction, at most.
  /// Dwords widen to their even and odd elements, which is where a widening multiply looks for them.
  bool widens_even_odd = false;
  Neighbours neighbours = Neighbours::loaded;
  bool is_dense = false;  ///< Values of few channels lie end to end too, as wide ones do.

  [[nodiscard]] Geometry of_one_element() const {
    return {.width = width, .span = span, .step = 1, .lead_size = lead_size};
  }
  /// The bytes of a span that one element of the lead array takes.
  [[nodiscard]] int share() const { return std::min(lead_size, span); }
};

}  // namespace loopsmith::vector
