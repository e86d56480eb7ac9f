// Blurs whose cost for a pixel does not grow with their width.
#include <algorithm>
#include <cmath>
#include <cstring>

#include <loopsmith/loopsmith.hpp>

#include "kernels/pixel/resize/passes.hpp"
#include "kernels/pixel/resize/sum.hpp"

namespace loopsmith::pixel::detail {
namespace {

/// Two Gaussians in turn are one whose variance is the sum of theirs. A wide blur leaves so little detail
/// that few samples hold it, so the first shrinks the array and the second enlarges it again, each with a
/// handful of taps for a sample. A narrow one is a single filter.
struct Gaussian {
  Gaussian(std::int64_t size, double sigma, bool exact) {
    // These keep aliasing and the cut tails below 10^-5 if exact, and otherwise to a tenth of an 8-bit step.
    const double spacing = sigma / (exact ? 1.6 : 1.3);
    const double reach = exact ? 4.6 : 3.5;
    // Mirrored, a blur of twice the size already gives the mean.
    sigma = std::min(sigma, 2 * static_cast<double>(size));
    const std::int64_t count =
        spacing < 2 ? size : static_cast<std::int64_t>(std::ceil(static_cast<double>(size) / spacing));
    const auto taps = [&](std::int64_t inputs, std::int64_t outputs, double deviation) {
      const Axis axis{.inputs = inputs,
                      .outputs = outputs,
                      .extent = static_cast<double>(inputs),
                      .divisor = static_cast<double>(outputs)};
      if (deviation * reach < 0.5) return Taps(axis, Filter::nearest, Edge::reflect);
      return Taps(axis,
                  Profile{reach * deviation + 0.5,
                          [=](double x) { return std::exp(-0.5 * x * x / (deviation * deviation)); }},
                  Edge::reflect);
    };
    const double each = count == size ? sigma : sigma * std::sqrt(0.5);
    steps.push_back(taps(size, count, each));
    steps.push_back(
        taps(count, size, count == size ? 0 : each * static_cast<double>(count) / static_cast<double>(size)));
  }

  std::vector<Taps> steps;
};

constexpr Kernel add_row{"add_row", [](const Sum& sum, Lane lane, bool subtracts, Builder& builder) {
                           const Expr sample = cast(lane, sample_of(sum, builder.in(sum.from.lane)));
                           InOut<Any> sums = builder.in_out(lane);
                           sums = subtracts ? sums - sample : sums + sample;
                         }};

/// From running totals on either side of the box.
constexpr Kernel box_mean{"box_mean", [](const Sum& sum, Lane lane, Builder& builder) {
                            const Expr scale = builder.uniform(Lane::f32);
                            const Expr before = builder.in(lane);
                            const Expr after = builder.in(lane);
                            store(sum, cast<float>(after - before) * scale, builder);
                          }};

/// A box is a running sum down each column, and then the difference of two running totals along the row.
/// `Total` holds the sum of a box exactly, or for floats with digits to spare. Totals may wrap.
template <class Total>
class BoxPass final : public Pass {
 public:
  BoxPass(const Workshop& workshop, const Resampling& step, std::array<std::int64_t, 2> size,
          std::array<std::int64_t, 2> radius)
      : Pass(size[0], size[1]), channels_(step.channels), across_(radius[0]), down_(radius[1]) {
    const Sum sum{.from = step.from,
                  .to = step.to,
                  .real = true,
                  .gain = static_cast<float>(step.gain),
                  .offset = static_cast<float>(step.offset)};
    constexpr Lane lane = std::is_integral_v<Total> ? Lane::i32 : Lane::f64;
    functions = {workshop.compile(add_row, sum, lane, false), workshop.compile(add_row, sum, lane, true),
                 workshop.compile(box_mean, sum, lane)};
    scale_ =
        static_cast<float>(1 / (static_cast<double>(2 * across_ + 1) * static_cast<double>(2 * down_ + 1)));
    workspace_bytes = sizeof(Total) * channels_ * (2 * width + 2 * across_ + 1);
  }

  [[nodiscard]] Span columns_read(std::size_t, Span) const override { return {0, width}; }
  [[nodiscard]] Span rows_read(std::size_t, Span rows) const override {
    return Span{rows.begin - down_ - 1, std::max(rows.end + down_, std::min(2 * down_ + 2, height))} &
           Span{0, height};
  }

  void produce(Run& run, Span, Span rows) const override {
    auto* const sums = reinterpret_cast<Total*>(run.workspace(*this));
    Total* const totals = sums + width * channels_;
    const auto samples = static_cast<std::size_t>(width * channels_);
    constexpr std::ptrdiff_t none = 0;
    const auto accumulate = [&](std::size_t loop, std::int64_t y) {
      y = folded(y, height, Edge::reflect);
      run.need(inputs[0], {y, y + 1});
      call_loop(functions[loop], run.row(inputs[0], y), none, sums, none, samples, std::size_t{1});
    };
    std::int64_t& summed = run.note(*this);  // The row that the sums are for.
    for (std::int64_t y = rows.begin; y < rows.end; summed = y++) {
      if (y == 0 || summed != y - 1) {
        std::fill_n(sums, samples, Total{});
        for (std::int64_t i = y - down_; i <= y + down_; ++i) accumulate(0, i);
      } else {
        accumulate(0, y + down_);
        accumulate(1, y - down_ - 1);
      }
      using Scan = void (BoxPass::*)(Total*, const Total*) const;
      constexpr std::array<Scan, 4> scans = {&BoxPass::scan<1>, &BoxPass::scan<2>, &BoxPass::scan<3>,
                                             &BoxPass::scan<4>};
      (this->*scans[channels_ - 1])(totals, sums);
      call_loop(functions[2], scale_, totals, none, totals + (2 * across_ + 1) * channels_, none,
                run.row(outputs[0], y), none, samples, std::size_t{1});
    }
  }

 private:
  /// Running totals of each channel, from 0, over the row and its mirror images.
  template <int channels>
  void scan(Total* totals, const Total* sums) const {
    std::array<Total, channels> total{};
    const auto add = [&](std::int64_t x) {
      std::memcpy(totals, total.data(), sizeof total);
      totals += channels;
      for (int c = 0; c < channels; ++c) total[c] += sums[x * channels + c];
    };
    for (std::int64_t x = -across_; x < 0; ++x) add(folded(x, width, Edge::reflect));
    for (std::int64_t x = 0, end = width; x < end; ++x) add(x);
    for (std::int64_t x = width; x <= width + across_; ++x) add(folded(x, width, Edge::reflect));
  }

  std::int64_t channels_;
  std::int64_t across_;
  std::int64_t down_;
  float scale_;
};

}  // namespace

BufferId add_gaussian(const Workshop& workshop, BufferId from, const Resampling& resampling,
                      std::array<std::int64_t, 2> size, std::array<double, 2> sigma) {
  const bool exact = resampling.exact || !is_shallow(resampling.from) || !is_shallow(resampling.to) ||
                     resampling.from.bits == 10 || resampling.to.bits == 10;
  const Gaussian across(size[0], sigma[0], exact);
  const Gaussian down(size[1], sigma[1], exact);
  if (across.steps[1].is_identity() && down.steps[1].is_identity())
    return add_resampling(workshop, from, resampling, across.steps[0], down.steps[0]);
  const auto [first, second] = in_two_steps(resampling);
  const BufferId small = add_resampling(workshop, from, first, across.steps[0], down.steps[0]);
  return add_resampling(workshop, small, second, across.steps[1], down.steps[1]);
}

BufferId add_box(const Workshop& workshop, BufferId from, const Resampling& resampling,
                 std::array<std::int64_t, 2> size, std::array<std::int64_t, 2> radius) {
  const std::int64_t area = (2 * radius[0] + 1) * (2 * radius[1] + 1);
  std::unique_ptr<Pass> pass;
  if (resampling.from.lane != Lane::f32 && area < std::int64_t{1} << (31 - resampling.from.bits)) {
    pass = std::make_unique<BoxPass<std::uint32_t>>(workshop, resampling, size, radius);
  } else {
    pass = std::make_unique<BoxPass<double>>(workshop, resampling, size, radius);
  }
  return add_filter(workshop, std::move(pass), from, resampling);
}

}  // namespace loopsmith::pixel::detail
