// Any filter under any affine transform. The filter lies along the axes of the source, and along each it is
// widened by how far a step of one destination pixel can go there. A loop adds a few taps to the sums of a
// tile, and is called until all are in, so that no scale needs code of its own.
#include <bit>
#include <cmath>

#include <loopsmith/loopsmith.hpp>

#include "kernels/pixel/feed.hpp"
#include "kernels/pixel/filter.hpp"
#include "kernels/pixel/loop.hpp"
#include "kernels/pixel/sampler.hpp"
#include "kernels/pixel/stages.hpp"

namespace loopsmith::pixel::detail {
namespace {

/// Along each axis. Beyond this many, taps skip pixels, which bounds the cost of a pixel.
constexpr double most_taps = 96;

/// What a call is told about each axis.
enum Setting : std::uint8_t { width, radius, stride, first_tap, setting_count };
using Settings = std::array<float, 2 * setting_count>;

constexpr Kernel add_taps{
    "warp", [](const Variant& variant, Filter filter, int taps, Builder& builder) {
      const Domain domain = Domain::reals_for(variant.destination);
      const Values values(builder, variant, nullptr);
      const SourceDecoder decoder(builder, domain, variant);
      const Sampler sampler(builder, domain, variant, values, decoder);
      const auto settings = builder.add<Table<float, std::tuple_size_v<Settings>>>();
      InOut<Any> sum = builder.in_out({Lane::f32, 4});
      InOut<Any> total = builder.in_out(Lane::f32);
      Out<Any> mean = builder.out({Lane::f32, 4});

      struct Tap {
        Expr index;
        Expr weight;
      };
      const auto taps_along = [&](Expr position, int axis) {
        const auto setting = [&](Setting which) -> Expr {
          return settings[constant(Lane::i32, axis * setting_count + which)];
        };
        const Expr whole = floor(position);
        // The max is for the NaN that an infinite position makes.
        const Expr fraction = max(position - whole, 0);
        const Expr first = floor(fraction - setting(radius)) + setting(first_tap);
        std::vector<Tap> all;
        for (int i = 0; i < taps; ++i) {
          const Expr offset = first + setting(stride) * i;
          all.push_back({sampler.index_of(whole + offset, axis),
                         real::weight_of<Expr>(filter, offset - fraction, setting(width))});
        }
        return all;
      };
      const Position position = values.source_position({});
      const std::vector<Tap> across = taps_along(position.x, 0);
      const auto add = [](std::optional<Expr>& to, Expr term) { to = to ? *to + term : term; };
      std::optional<Expr> weight_across;
      for (const Tap& column : across) add(weight_across, column.weight);
      for (const Tap& row : taps_along(position.y, 1)) {
        std::optional<Expr> line;
        for (const Tap& column : across) {
          const Pixel pixel =
              with_curve_changed(domain, variant, sampler.fetch_smoothly(column.index, row.index));
          add(line, domain.premultiplied(pixel).value * column.weight);
        }
        sum = sum + *line * row.weight;
        total = total + *weight_across * row.weight;
      }
      mean = sum / total;
    }};

class Warp final : public Feed {
 public:
  Warp(const Plan& plan, const Style& style)
      : parameters_(plan.parameters), binding_(parameters_, formats::rgba_f32_premul) {
    std::array<int, 2> counts{};
    for (std::size_t axis = 0; axis < 2; ++axis) {
      const double stretch = width_of(plan.filter, std::min<double>(plan.scales[axis], largest_sampled_size));
      const double reach = radius_of(plan.filter, stretch);
      const double step = std::ceil(2 * reach / most_taps);
      counts[axis] = static_cast<int>(std::ceil(2 * reach / step));
      std::ranges::transform(std::array{stretch, reach, step}, &settings_[axis * setting_count],
                             [](double value) { return static_cast<float>(value); });
    }
    const Format& source = plan.variant.source;
    // A tap that takes many operations is enough for a loop of its own.
    const int most = source.is_subsampled() || style.linear_light ? 1 : 4;
    const int longer = std::max(counts[0], counts[1]);
    taps_ = longer <= 2 || most == 1 ? std::min(most, 2) : longer % 3 == 0 && longer % 4 != 0 ? 3 : most;
    for (std::size_t axis = 0; axis < 2; ++axis) calls_[axis] = (counts[axis] + taps_ - 1) / taps_;

    const Variant variant{.destination = formats::rgba_f32_premul,
                          .source = source,
                          .edge = plan.variant.edge,
                          .far_offsets = plan.variant.far_offsets,
                          .curve = style.linear_light ? Curve::remove : Curve::keep};
    function_ =
        cache_of(style.specializer).specialize_2d(style.options, add_taps, variant, plan.filter, taps_);
    binding_.add_palette(*plan.image);
    binding_.add_planes(*plan.image);
  }

  void run(const Box& box, const std::function<void(const Piece&)>& draw) const override {
    for (std::int64_t y = box.top & ~1; y < box.bottom; y += Tile::height) {
      for (std::int64_t x = box.left & ~1; x < box.right; x += Tile::width) {
        const Box part = box & Box::at(x, y, Tile::width, Tile::height);
        Tile tile{};
        fill(tile, part);
        draw({part, {{{tile.means.data(), sizeof tile.means / Tile::height}}}, part.left, part.top});
      }
    }
  }

 private:
  struct Tile {
    static constexpr std::size_t width = 64;
    static constexpr std::size_t height = 4;

    alignas(64) std::array<float, 4 * width * height> sums;
    std::array<float, width * height> totals;
    std::array<float, 4 * width * height> means;
  };

  void fill(Tile& tile, const Box& part) const {
    Settings settings = settings_;
    std::array<Slot, header_slots + Binding::max_tables + 9> slots;
    Slot* next = binding_.write_start(slots.data(), part, 0);
    *next++ = settings.data();
    const auto add = [&](auto& array) {
      *next++ = array.data();
      *next++ = static_cast<std::ptrdiff_t>(sizeof array / Tile::height);
    };
    add(tile.sums);
    add(tile.totals);
    add(tile.means);
    extent_of(part.right - part.left, part.bottom - part.top, false).write_to(next);
    const auto start = [&](std::size_t axis, int call) {
      const auto step = static_cast<int>(settings[axis * setting_count + stride]);
      const int offset = (step + 1) / 2 + call * taps_ * step;
      settings[axis * setting_count + first_tap] = static_cast<float>(offset);
    };
    for (int down = 0; down < calls_[1]; ++down) {
      start(1, down);
      for (int across = 0; across < calls_[0]; ++across) {
        start(0, across);
        function_.pointer()(slots.data(), function_.context());
      }
    }
  }

  Parameters parameters_;
  Binding binding_;
  Settings settings_ = {};
  int taps_;  // Along each axis, in one call.
  std::array<int, 2> calls_ = {};
  DynamicFunction function_;
};

}  // namespace

std::unique_ptr<const Feed> warp_feed(Plan& plan, const Style& style) {
  auto feed = std::make_unique<const Warp>(plan, style);
  Variant& variant = plan.variant;
  Format delivered = formats::rgba_f32_premul.with(variant.source.color_space);
  if (variant.source.alpha_mode == Alpha::opaque) {
    delivered.alpha = {};
    delivered.alpha_mode = Alpha::opaque;
  }
  plan.read_from_feed(delivered, style.linear_light ? Curve::restore : Curve::keep);
  return feed;
}

}  // namespace loopsmith::pixel::detail
