// Transfer curves, primaries and tone mapping. Colours here are three straight floats.
#pragma once

#include <cstdint>

#include <loopsmith/expr.hpp>
#include <loopsmith/pixel/style.hpp>

namespace loopsmith::pixel::detail {

[[nodiscard]] constexpr bool changes_colour(ColorSpace from, ColorSpace to) {
  const auto differ = [](auto a, auto b) { return a != b && a != decltype(a){} && b != decltype(b){}; };
  return differ(from.transfer, to.transfer) || differ(from.primaries, to.primaries);
}

/// The source's peak in cd/m^2 if its highlights are to be rolled off, otherwise 0. Throws Error on bad
/// input.
[[nodiscard]] std::uint16_t peak_to_map(const ToneMapping& mapping, ColorSpace from, ColorSpace to);

/// How closely curves are followed.
enum class Accuracy : std::uint8_t {
  full,     ///< As well as floats allow, for any value.
  ten_bit,  ///< Enough for integers of up to 10 bits, and several times quicker.
};

[[nodiscard]] Accuracy accuracy_for(const Format& destination);

/// An unstated curve is that of sRGB.
[[nodiscard]] Expr to_linear(Transfer transfer, Expr colour, Accuracy accuracy);
[[nodiscard]] Expr from_linear(Transfer transfer, Expr colour, Accuracy accuracy);

[[nodiscard]] Expr change_colour(Expr colour, ColorSpace from, ColorSpace to, int peak, Accuracy accuracy);

}  // namespace loopsmith::pixel::detail
