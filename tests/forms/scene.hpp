// Compares a typed kernel with a plain C++ loop, as a line and as a plane, at every length from 0 to 130 and
// a few longer ones. Each array is placed against the guard page after it, and then against the one before
// it.
//
//   compare(options(), kernel, [](auto& s) {
//     const auto out = s.array(float{});
//     const auto in = s.array(float{});
//     s.call(out, in);                                          // Its effects are noted and undone.
//     s.each([&](int x, int y) { out(x, y) = 2 * in(x, y); });  // Memory must now be as the call left it.
//   });
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include <loopsmith/loopsmith.hpp>

#include "tests/support/guarded.hpp"
#include "tests/support/tiers.hpp"
#include "tests/support/values.hpp"

namespace loopsmith::test {

template <class T>
struct Grid {
  T* origin;
  std::ptrdiff_t pitch;  ///< From row to row, in lanes.
  int channels;

  T& operator()(int item, int row, int channel = 0) const {
    return origin[row * pitch + item * channels + channel];
  }
};

/// Rows of bit fields.
struct Bitmap {
  Grid<std::uint8_t> bytes;
  std::size_t offset;
  int bits;

  [[nodiscard]] std::uint32_t get(int item, int row) const;
  void set(int item, int row, std::uint32_t value) const;
};

/// The size of an array. The defaults are those of the loop.
struct Extent {
  int channels = 1;
  std::optional<int> items = {};
  std::optional<int> rows = {};
  Margins margins = {};
};

[[nodiscard]] constexpr int divided_up(int a, int b) { return (a + b - 1) / b; }

/// The memory of one call. Arrays start out random; floats are small whole numbers, whose sums are exact.
class Scene {
 public:
  Scene(Shape loop_shape, int loop_width, int loop_height, bool at_front);

  template <class T>
  [[nodiscard]] Grid<T> array(T /*lane*/, const Extent& extent = {}) {
    const Grid<std::byte> bytes = place(lane_of<T>, extent);
    return {reinterpret_cast<T*>(bytes.origin), bytes.pitch / std::ptrdiff_t{sizeof(T)}, extent.channels};
  }

  /// A table, a result or a state.
  template <class T>
  [[nodiscard]] T* values(T lane, int count = 1) {
    return array(lane, {.items = count, .rows = 1}).origin;
  }

  [[nodiscard]] Bitmap bitmap(int bits);

  /// Calls `body(x, y)` for every element, in row order.
  void each(const std::function<void(int, int)>& body) const;

  /// Notes what `call` leaves in memory, and puts back what was there.
  void observe(const std::function<void()>& call);
  /// How memory differs from what was noted; empty if it does not.
  [[nodiscard]] std::string difference() const;

  Shape shape;
  int width;
  int height;
  Random random;

 private:
  struct Region {
    Lane lane;
    std::span<std::byte> memory;  // With the bytes next to the array on the side that has no guard page.
    std::ptrdiff_t origin;
    std::vector<std::byte> noted = {};
  };

  Grid<std::byte> place(Lane lane, const Extent& extent);

  bool at_front_;
  bool is_observed_ = false;
  std::vector<Region> regions_;
};

/// Runs `trial` on scenes of every size, up to the first that differs.
void on_every_size(Shape shape, const std::function<void(const Scene&)>& trial);

/// Fails if a tier from SSE2 to AVX-512 left the kernel to the scalar path.
void check_path(const Options& options, const FunctionBase& function);

template <Shape loop_shape, class Function>
class Stage : public Scene {
 public:
  Stage(const Scene& scene, const Function& function) : Scene(scene), function_(&function) {}

  template <class... Arguments>
  void call(const Arguments&... arguments) {
    observe([&] { std::apply(*function_, std::tuple_cat(passed(arguments)..., extent())); });
  }

 private:
  [[nodiscard]] auto extent() const {
    if constexpr (loop_shape == Shape::line) {
      return std::tuple<std::size_t>(width);
    } else {
      return std::tuple<std::size_t, std::size_t>(width, height);
    }
  }

  template <class T>
  static auto passed(const Grid<T>& grid) {
    if constexpr (loop_shape == Shape::line) {
      return std::tuple(grid.origin);
    } else {
      return std::tuple(Rows<T>(grid.origin, grid.pitch * std::ptrdiff_t{sizeof(T)}));
    }
  }
  static auto passed(const Bitmap& bitmap) {
    return std::tuple_cat(passed(bitmap.bytes), std::tuple(bitmap.offset));
  }
  template <class T>
  static auto passed(const T& other) {
    return std::tuple(other);
  }

  const Function* function_;
};

template <Shape shape, class Function, class Trial>
void compare_function(const Options& options, const Function& function, const Trial& trial) {
  check_path(options, function);
  on_every_size(shape, [&](const Scene& scene) {
    Stage<shape, Function> stage(scene, function);
    trial(stage);
    ASSERT_EQ(stage.difference(), "");
  });
}

template <class Kernel, class Trial, class... Baked>
void compare_lines(const Options& options, const Kernel& kernel, const Trial& trial, const Baked&... baked) {
  compare_function<Shape::line>(options, specialize(options, kernel, baked...), trial);
}

template <class Kernel, class Trial, class... Baked>
void compare_planes(const Options& options, const Kernel& kernel, const Trial& trial, const Baked&... baked) {
  compare_function<Shape::plane>(options, specialize_2d(options, kernel, baked...), trial);
}

template <class Kernel, class Trial, class... Baked>
void compare(const Options& options, const Kernel& kernel, const Trial& trial, const Baked&... baked) {
  compare_lines(options, kernel, trial, baked...);
  compare_planes(options, kernel, trial, baked...);
}

}  // namespace loopsmith::test
