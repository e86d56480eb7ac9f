// A Chain as the source of a composite.
#include "kernels/pixel/feed.hpp"
#include "kernels/pixel/resize/planner.hpp"

namespace loopsmith::pixel::detail {
namespace {

class Separable final : public Feed {
 public:
  Separable(Plan& plan, const Style& style) : source_(*plan.image) {
    const Variant& variant = plan.variant;
    const Format& destination = variant.destination;
    const bool scales = plan.method == Method::separable;
    // Pixel (0, 0) of the chain's result is at (x_, y_). If that starts a block of the destination, chroma
    // can be made for the destination's own grid.
    x_ = scales ? plan.area.left & ~1 : plan.image_x;
    y_ = scales ? plan.area.top & ~1 : plan.image_y;
    const bool in_step =
        ((x_ & destination.subsampling.x_shift) | (y_ & destination.subsampling.y_shift)) == 0;
    ImageShape result = source_;
    if (scales) result = {(plan.area.right + 1 - x_) & ~1, (plan.area.bottom + 1 - y_) & ~1, {}};
    result.format = source_.format.layout == Layout::palette ? entry_format(source_.format) : source_.format;
    result.format.subsampling = in_step && result.format.is_yuv() && result.format.blue.bits != 0
                                    ? destination.subsampling
                                    : Subsampling{};
    result.format.siting = destination.siting;
    if (result.format.alpha_mode == Alpha::straight && scales)
      result.format.alpha_mode = Alpha::premultiplied;

    const bool bytes = scales && !source_.format.is_yuv() && !destination.is_yuv() && can_use_bytes(variant);
    const Depth depth =
        bytes ? Depth::bytes : Planner::depth_for(source_.format, destination, scales && style.linear_light);
    chain_ = std::make_unique<Chain>(source_);
    Planner planner({chain_.get(), style.options, style.specializer, false},
                    {.filter = scales ? plan.filter : Filter::bilinear, .linear_light = style.linear_light},
                    Edge::pad, depth);
    Picture picture = planner.source();
    if (scales) {
      const Transform& inverse = plan.inverse;
      const Point origin = inverse({static_cast<double>(x_), static_cast<double>(y_)});
      picture = planner.scaled(picture, result,
                               {{{origin.x, inverse.xx * static_cast<double>(result.width)},
                                 {origin.y, inverse.yy * static_cast<double>(result.height)}}},
                               false);
    } else {
      const bool moves = moves_chroma(source_.format, result.format) || has_sparse_chroma(source_.format);
      picture = planner.converted(
          picture, moves ? planner.working_planes(result.format) : planar_like(result.format), false);
    }
    chain_->finish(picture.shape, picture.buffers, false);
    plan.read_from_feed(picture.shape.format, planner.curve());
  }

  void run(const Box& box, const std::function<void(const Piece&)>& draw) const override {
    const Box own{box.left - x_, box.top - y_, box.right - x_, box.bottom - y_};
    const Components components(chain_->destination().format);
    Run run(*chain_, nullptr, source_, own);
    for (std::int64_t top = own.top / group_rows * group_rows; top < own.bottom; top += group_rows) {
      const Span rows = Span{own.top, own.bottom} & Span{top, top + group_rows};
      Piece piece{{box.left, rows.begin + y_, box.right, rows.end + y_}, {}, x_, top + y_};
      for (std::size_t i = 0; i < components.size(); ++i) {
        const BufferId id = chain_->results()[i];
        run.need(id, {rows.begin >> components[i].y_shift, components[i].rows(rows.end)});
        piece.components[i] = {run.row(id, top >> components[i].y_shift), run.stride(id)};
      }
      draw(piece);
    }
  }

 private:
  ConstImageView source_;
  std::int64_t x_;
  std::int64_t y_;
  std::unique_ptr<Chain> chain_;
};

}  // namespace

std::unique_ptr<const Feed> separable_feed(Plan& plan, const Style& style) {
  return std::make_unique<const Separable>(plan, style);
}

}  // namespace loopsmith::pixel::detail
