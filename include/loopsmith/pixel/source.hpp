// What can be drawn: colours, images and gradients. Pixel (x, y) has its centre at (x + 0.5, y + 0.5).
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <loopsmith/export.h>
#include <loopsmith/pixel/image.hpp>

namespace loopsmith::pixel {

/// Channels from 0 to 1, with straight alpha.
struct Color {
  float red = 0;
  float green = 0;
  float blue = 0;
  float alpha = 1;

  [[nodiscard]] static constexpr Color from_bytes(std::uint8_t r, std::uint8_t g, std::uint8_t b,
                                                  std::uint8_t a = 255) {
    return {r / 255.0F, g / 255.0F, b / 255.0F, a / 255.0F};
  }

  friend constexpr bool operator==(Color, Color) = default;
};

struct Point {
  double x = 0;
  double y = 0;
};

/// Takes (x, y) to (xx * x + xy * y + dx, yx * x + yy * y + dy).
struct LOOPSMITH_API Transform {
  double xx = 1, xy = 0, dx = 0;
  double yx = 0, yy = 1, dy = 0;

  [[nodiscard]] static constexpr Transform translate(double x, double y) { return {1, 0, x, 0, 1, y}; }
  [[nodiscard]] static constexpr Transform scale(double x, double y) { return {x, 0, 0, 0, y, 0}; }
  [[nodiscard]] static constexpr Transform scale(double both) { return scale(both, both); }
  /// Clockwise, as y points down.
  [[nodiscard]] static Transform rotate(double radians);

  /// Throws Error if the transform is singular or not finite.
  [[nodiscard]] Transform inverse() const;

  [[nodiscard]] constexpr Point operator()(Point p) const {
    return {xx * p.x + xy * p.y + dx, yx * p.x + yy * p.y + dy};
  }

  /// `b`, then `a`.
  friend constexpr Transform operator*(const Transform& a, const Transform& b) {
    const Point origin = a({b.dx, b.dy});
    return {a.xx * b.xx + a.xy * b.yx, a.xx * b.xy + a.xy * b.yy, origin.x,
            a.yx * b.xx + a.yy * b.yx, a.yx * b.xy + a.yy * b.yy, origin.y};
  }
};

/// From `bilinear` to `area`, a filter widens when it shrinks, so that every source pixel counts.
enum class Filter : std::uint8_t {
  nearest,
  bilinear,
  bicubic,     ///< Catmull-Rom.
  mitchell,    ///< The cubic with B = C = 1/3: softer, with less ringing.
  lanczos3,    ///< The sharpest.
  area,        ///< The mean over the part of the source that a pixel covers.
  two_by_two,  ///< Interpolates the four nearest pixels at any scale, as pixman's bilinear filter does.
};

/// "bicubic" and so on.
[[nodiscard]] LOOPSMITH_API std::string_view name_of(Filter filter);

/// The filter with this name, in any letter case and with - or _. Throws Error, listing the names, otherwise.
[[nodiscard]] LOOPSMITH_API Filter parse_filter(std::string_view name);

/// What lies beyond an image, or beyond the ends of a gradient.
enum class Edge : std::uint8_t { transparent, pad, repeat, reflect };

/// An image with its top left pixel at (x, y) of the destination. Nothing outside it is drawn.
struct Placed {
  ConstImageView image;
  int x = 0;
  int y = 0;
};

/// An image that `transform` takes into the destination. With its edges it covers the whole plane.
struct Transformed {
  ConstImageView image;
  Transform transform = {};
  Filter filter = Filter::bilinear;
  Edge edge = Edge::transparent;
};

struct Stop {
  float position = 0;
  Color color = {};
};

/// Colours interpolated between stops, premultiplied. It is immutable and cheap to copy.
///
/// There must be at least one stop, and positions must not decrease or leave 0 to 1; two stops at one
/// position make a hard edge. Such faults, and a shape without extent, throw Error.
class LOOPSMITH_API Gradient {
 public:
  enum class Shape : std::uint8_t { linear, radial, conic };
  struct Ramp;

  [[nodiscard]] static Gradient linear(Point from, Point to, const std::vector<Stop>& stops,
                                       Edge edge = Edge::pad);
  [[nodiscard]] static Gradient radial(Point centre, double radius, const std::vector<Stop>& stops,
                                       Edge edge = Edge::pad);
  /// One turn clockwise, starting `radians` clockwise of the x axis.
  [[nodiscard]] static Gradient conic(Point centre, double radians, const std::vector<Stop>& stops);

  /// The same colours after `transform`: an ellipse from a circle, or the next frame of an animation.
  [[nodiscard]] Gradient transformed(const Transform& transform) const;

  [[nodiscard]] Shape shape() const { return shape_; }
  [[nodiscard]] Edge edge() const { return edge_; }
  /// From the space in which the gradient starts at the origin and has length 1.
  [[nodiscard]] const Transform& placement() const { return placement_; }
  [[nodiscard]] const std::shared_ptr<const Ramp>& ramp() const { return ramp_; }

 private:
  Gradient(Shape shape, const Transform& placement, const std::vector<Stop>& stops, Edge edge);

  std::shared_ptr<const Ramp> ramp_;
  Transform placement_;
  Shape shape_;
  Edge edge_;
};

/// Any of the above. A bare image is placed at (0, 0).
struct Source : std::variant<Color, Placed, Transformed, Gradient> {
  using variant::variant;

  template <class Void>
  Source(const BasicImageView<Void>& image) : variant(std::in_place_type<Placed>, AtOrigin<Void>{&image}) {}

 private:
  // Builds the Placed where it will stay. A copy would read its fields in wider pieces than they were just
  // written in, and wait for them.
  template <class Void>
  struct AtOrigin {
    const BasicImageView<Void>* image;
    operator Placed() const { return {*image, 0, 0}; }
  };
};

}  // namespace loopsmith::pixel
