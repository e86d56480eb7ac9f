// The form in which a loop holds its pixels.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include <loopsmith/operations.hpp>

#include "kernels/pixel/layout.hpp"

namespace loopsmith::pixel::detail {

/// For each Channel, the lane of a value that holds it.
using Order = std::array<int, 4>;
inline constexpr Order rgba_order = {0, 1, 2, 3};

/// Floats from here on are whole numbers, so adding it rounds and leaves the integer in the low bits.
inline constexpr float rounding_bias = 0x1p23F;

/// In Pixel::fine, 1 is 255 << fine_bits.
inline constexpr int fine_bits = 6;

struct Pixel {
  Expr value;  ///< In the lanes and order of the Domain.
  Alpha mode = Alpha::premultiplied;
  /// Red, green and blue as 16-bit words, where bytes were rounded from these.
  std::optional<std::array<Expr, 3>> fine = {};
};

/// Either reals, which are floats from 0 to 1, or bytes. Bytes are kept in the order of the destination, so
/// that it is read and written without a shuffle; if it has alpha alone, then so have they.
class Domain {
 public:
  [[nodiscard]] static Domain reals() { return {}; }
  /// Reals whose colours may leave 0 to 1 if the format can hold them.
  [[nodiscard]] static Domain reals_for(const Format& format);
  [[nodiscard]] static Domain bytes_for(const Format& format);

  [[nodiscard]] bool is_real() const { return real_; }
  /// Whether colours are kept from 0 to 1. Otherwise those beyond are passed on. Alpha is always kept.
  [[nodiscard]] bool clamps() const { return clamps_; }
  /// Whether operations may also make colours beyond 0 to 1, as they may for a destination of floats.
  [[nodiscard]] bool is_unbounded() const { return unbounded_; }
  /// The real result of an operation on colour, clamped to 0 to `white` unless the domain is unbounded.
  [[nodiscard]] Expr bounded(Expr colour, Expr white) const {
    return unbounded_ ? colour : clamp(colour, 0, white);
  }
  [[nodiscard]] Expr bounded(Expr colour) const { return bounded(colour, one()); }
  [[nodiscard]] const Order& order() const { return order_; }
  [[nodiscard]] int channels() const { return alpha_only_ ? 1 : 4; }
  /// One channel at its full value.
  [[nodiscard]] Expr one() const { return real_ ? constant(Lane::f32, 1) : constant(Lane::u8, 255); }

  [[nodiscard]] Expr channel(Expr value, Channel which) const { return value[order_[which]]; }
  [[nodiscard]] Expr alpha_of(const Pixel& pixel) const;
  /// Red, green and blue.
  [[nodiscard]] Expr colour_of(Expr value) const;
  [[nodiscard]] Expr pack(Expr r, Expr g, Expr b, Expr a) const;
  [[nodiscard]] Expr pack(Expr colour, Expr a) const { return pack(colour[0], colour[1], colour[2], a); }
  /// The channels of `value`, which are in `order`, in the order of the domain.
  [[nodiscard]] Expr arrange(Expr value, const Order& order = rgba_order) const;

  [[nodiscard]] Pixel premultiplied(const Pixel& pixel) const;
  /// Needs reals, unless there is nothing to do. Colour without alpha becomes black.
  [[nodiscard]] Pixel straight(const Pixel& pixel) const;

  /// A float from 0 to 1 as the weight that `scale` and `mix` take: itself, or a Q15 fraction for bytes.
  [[nodiscard]] Expr weight(Expr fraction) const {
    return unbiased(fraction * full_weight() + weight_bias());
  }
  /// The weight of 1. As Q15 it is 32767 / 32768, near enough to 1 to leave every difference of two as it is.
  [[nodiscard]] float full_weight() const { return real_ ? 1 : 32767; }
  /// The two halves of rounding a float between 0 and full_weight(), for callers who can fold the addition
  /// into one of their own.
  [[nodiscard]] float weight_bias() const { return real_ ? -0.0F : rounding_bias; }
  [[nodiscard]] Expr unbiased(Expr biased) const;
  /// The weight of byte / 255, times a float from 0 to 1 if one is given.
  [[nodiscard]] Expr weight_of_byte(Expr byte, Operand factor = 1) const;
  [[nodiscard]] Expr scale(Expr value, Expr weight) const;
  /// Exactly `from` at weight 0, and exactly `to` at weight 1.
  [[nodiscard]] Expr mix(Expr from, Expr to, Expr weight) const;
  /// The two halves of an interpolation: to - from, and from + weight * that.
  [[nodiscard]] Expr difference(Expr from, Expr to) const;
  [[nodiscard]] Expr advance(Expr from, Expr difference, Expr weight) const;

 private:
  Order order_ = rgba_order;
  bool real_ = true;
  bool clamps_ = true;
  bool unbounded_ = false;
  bool alpha_only_ = false;
};

/// round(value) as a 16-bit word, for a float known to lie from 0 to 65535.
[[nodiscard]] Expr round_to_word(Expr value);

}  // namespace loopsmith::pixel::detail
