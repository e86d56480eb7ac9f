// The arguments through which a loop sees its per-call values and the rows of its images.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>

#include <loopsmith/builder.hpp>

#include "kernels/pixel/element.hpp"
#include "kernels/pixel/variant.hpp"

namespace loopsmith::pixel::detail {

/// One of the pixels that an element of the loop draws. Only subsampled destinations have any but (0, 0).
struct Corner {
  int column = 0;
  int row = 0;
};

struct Position {
  Expr x;
  Expr y;
};

/// The Parameters as values of the kernel, whether they are baked or passed.
class Values {
 public:
  Values(Builder& builder, const Variant& variant, const Parameters* baked);

  template <LaneType T>
  [[nodiscard]] Expr operator()(T Parameters::* member) const {
    return read(stored_->*member);
  }

  template <class T, std::size_t N>
  [[nodiscard]] Expr operator()(std::array<T, N> Parameters::* member, std::size_t index) const {
    return read((stored_->*member)[index]);
  }

  /// One channel for each element.
  template <class T>
  [[nodiscard]] Expr operator()(std::array<T, 4> Parameters::* member) const {
    const std::array<T, 4>& all = stored_->*member;
    return baked_ ? Value<T, 4>(all) : table_.read({lane_of<T>, 4}, offset_of(&all));
  }

  /// The index of a pixel in the destination.
  [[nodiscard]] Position position(Corner corner) const;
  /// That position after Parameters::inverse. If `axis_aligned`, y is the same along a row.
  [[nodiscard]] Position source_position(Corner corner, bool axis_aligned = false) const;
  /// 1 over the number of pixels that share a chroma sample of the destination.
  [[nodiscard]] Expr share() const { return share_; }

 private:
  template <class T>
  [[nodiscard]] Expr read(const T& value) const {
    return baked_ ? constant(lane_of<T>, value) : table_.read(lane_of<T>, offset_of(&value));
  }

  [[nodiscard]] std::ptrdiff_t offset_of(const void* member) const {
    return static_cast<const std::byte*>(member) - reinterpret_cast<const std::byte*>(stored_);
  }

  Table<std::uint8_t, sizeof(Parameters)> table_;
  Uniform<std::int32_t> x_;
  Uniform<std::int32_t> y_;
  Uniform<float> share_;
  const Parameters* stored_;  // If nothing is baked, it serves only to measure offsets in.
  bool baked_;
  Subsampling block_;
};

/// The number of arguments for a component: one for each of its rows in a block of the destination.
[[nodiscard]] constexpr int stream_count(const Component& component, Subsampling block) {
  return block.y_shift > component.y_shift ? 2 : 1;
}

/// An image that the loop goes through in step with the destination.
class Streams {
 public:
  Streams() = default;
  /// Declares stream_count() arguments for each component.
  Streams(Builder& builder, const Variant& variant, const Format& format, Role role = Role::in);

  [[nodiscard]] Samples at(Corner corner) const;
  /// Replaces the elements of a component in one row of the block: two of them if it has one for each pixel
  /// of a block that is two wide.
  void store(std::size_t component, int row, std::span<const Expr> elements);

 private:
  struct Rows {
    std::array<Expr, 2> elements;
    std::array<std::optional<InOut<Any>>, 2> outputs;
    bool paired = false;  // An element holds two neighbouring pixels.
    Type type;
  };

  std::array<Rows, max_components> components_;
  std::size_t count_ = 0;
};

/// A format whose elements are those of the mask.
[[nodiscard]] Format mask_format(const Variant& variant);

}  // namespace loopsmith::pixel::detail
