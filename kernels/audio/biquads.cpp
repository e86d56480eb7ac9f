// Recursive filters, in transposed direct form II.
#include <loopsmith/audio.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string>

#include "kernels/audio/checks.hpp"

namespace loopsmith::audio {
namespace {

/// The two arrays are arguments, and so are the two delays of each section.
constexpr int most_sections = (limits::arguments - 2) / 2;
constexpr std::size_t per_section = 5;

constexpr Kernel cascade{
    "biquads", [](Lane lane, int channels, std::span<const double> coefficients, Builder& builder) {
      check_count("biquads", "sections", coefficients.size() / per_section, most_sections);
      check_count("biquads", "channels", channels, max_channels);
      const double largest =
          lane == Lane::f32 ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
      if (!std::ranges::all_of(coefficients, [&](double c) { return std::abs(c) <= largest; })) {
        throw Error("kernel 'biquads': a coefficient is not a finite " + name_of(lane));
      }
      const Type frame(lane, channels);
      Out<Any> out = builder.out(frame);
      Expr x = builder.in(frame);
      for (auto c = coefficients; !c.empty(); c = c.subspan(per_section)) {
        const Biquad section{c[0], c[1], c[2], c[3], c[4]};
        State<Any> first = builder.state(frame);
        State<Any> second = builder.state(frame);
        const Expr y = x * section.b0 + first;
        // The feedback comes last, so that only it waits for y.
        first = (x * section.b1 + second) - y * section.a1;
        second = x * section.b2 - y * section.a2;
        x = y;
      }
      out = x;
    }};

std::vector<double> coefficients_of(std::span<const Biquad> sections) {
  std::vector<double> all;
  for (const auto& [b0, b1, b2, a1, a2] : sections) all.insert(all.end(), {b0, b1, b2, a1, a2});
  return all;
}

}  // namespace

template <Real T>
BiquadCascade<T>::BiquadCascade(std::span<const Biquad> sections, int channels, const Options& options)
    : function_(specialize(options, cascade, lane_of<T>, channels, coefficients_of(sections))),
      channels_(channels),
      state_(2 * sections.size() * channels_) {}

template <Real T>
void BiquadCascade<T>::process(std::span<T> out, std::span<const T> in) {
  if (out.size() != in.size() || in.size() % channels_ != 0) {
    throw Error("kernel 'biquads': the output has " + std::to_string(out.size()) + " samples and the input " +
                std::to_string(in.size()) + ", but they must be the same whole frames of " +
                std::to_string(channels_));
  }
  if (out.data() != in.data()) check_apart<T>("biquads", out, in);
  std::array<Slot, limits::arguments + 1> parameters{out.data(), in.data()};
  std::size_t count = 2;
  for (std::size_t at = 0; at < state_.size(); at += channels_) parameters[count++] = &state_[at];
  parameters[count++] = in.size() / channels_;
  function_(std::span(parameters).first(count));
}

template <Real T>
void BiquadCascade<T>::reset() {
  std::ranges::fill(state_, T{0});
}

template class BiquadCascade<float>;
template class BiquadCascade<double>;

}  // namespace loopsmith::audio
