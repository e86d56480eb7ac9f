// Gradients are computed from their stops at each pixel: there is no table of colours to band or to rebuild.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "kernels/pixel/domain.hpp"
#include "kernels/pixel/streams.hpp"

namespace loopsmith::pixel {

/// The segments between stops, as one table for each of their properties.
struct Gradient::Ramp {
  static constexpr std::size_t table_count = 12;

  explicit Ramp(const std::vector<Stop>& stops);

  /// In the order of declaration. Each has 32-bit entries.
  [[nodiscard]] const std::uint32_t* table(std::size_t index) const { return &entries[index * segments]; }

  std::vector<std::uint32_t> entries;
  std::uint16_t segments = 0;  ///< Beyond a few, padded to a power of two.
  bool opaque = true;
};

namespace detail {

/// Declares the tables of a Ramp.
class GradientSource {
 public:
  GradientSource(Builder& builder, const Domain& domain, const Variant& variant, const Values& values);

  [[nodiscard]] Pixel at(Corner corner) const;

 private:
  struct Progress;
  struct Segment;

  [[nodiscard]] Progress progress(Corner corner) const;
  [[nodiscard]] Segment segment(Expr index, const Progress& t) const;
  [[nodiscard]] Segment choose(const Progress& t) const;
  [[nodiscard]] Segment search(const Progress& t) const;

  const Domain* domain_;
  const Variant* variant_;
  const Values* values_;
  std::vector<Table<Any>> tables_;
};

}  // namespace detail
}  // namespace loopsmith::pixel
