// The bits of samples in the elements of an array.
#pragma once

#include <array>
#include <span>
#include <vector>

#include <loopsmith/operations.hpp>

#include "kernels/pixel/layout.hpp"

namespace loopsmith::pixel::detail {

/// The stored element of each Component at one pixel.
using Samples = std::array<Expr, max_components>;

/// The bits of each Channel at one pixel, as unsigned numbers. Only those that the format has are set.
using Codes = std::array<Expr, 4>;

/// The unsigned lane that holds so many bits.
[[nodiscard]] constexpr Lane lane_for(int bits) {
  return integer_lane(bits > 16 ? 4 : bits > 8 ? 2 : 1, false);
}

/// A type of at most four lanes for `count` words.
[[nodiscard]] Type type_of_words(Lane word, int count);
[[nodiscard]] std::vector<Expr> split_words(Expr element, Lane word);
[[nodiscard]] Expr join_words(std::span<const Expr> words);

/// From the format's byte order to the processor's, or back.
[[nodiscard]] Expr in_order(const Format& format, Expr words);

/// Reads a sample from the words of an element.
[[nodiscard]] Expr bits_at(std::span<const Expr> words, int offset, int bits);

/// Builds the words of an element from its samples.
class WordWriter {
 public:
  WordWriter(Lane word, int count);

  /// `code` must fit its bits.
  void put(int offset, int bits, Expr code);
  /// Padding is all ones or all zeros.
  [[nodiscard]] std::vector<Expr> finish(bool ones) const;

 private:
  std::vector<Expr> words_;
  std::vector<std::uint64_t> padding_;
};

/// From the element of the component that has the channel.
[[nodiscard]] Expr code_in(const Format& format, Expr element, Channel channel);
[[nodiscard]] Codes codes_of(const Format& format, const Samples& samples);

/// The element of one component. Only its own channels need be set.
[[nodiscard]] Expr element_of(const Format& format, std::size_t component, const Codes& codes);
[[nodiscard]] Samples elements_of(const Format& format, const Codes& codes);

}  // namespace loopsmith::pixel::detail
