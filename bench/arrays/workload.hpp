// The arrays of a case, and loopsmith's kernels for the cases that its library lacks.
#pragma once

#include <cstdint>
#include <cstdio>
#include <random>
#include <span>
#include <string>
#include <vector>

#include <loopsmith/audio.hpp>
#include <loopsmith/numeric.hpp>

#include "bench/arrays/cases.hpp"
#include "bench/harness/harness.hpp"

namespace bench::arrays {

inline constexpr Parameters parameters;

inline auto clamped_sum_for(const ls::Options& options) {
  static constexpr ls::Kernel kernel{
      "clamped_sum", [](float a, float b, float low, float high, ls::Out<float> out, ls::In<float> x,
                        ls::In<float> y) { out = ls::clamp(a * x + b * y, low, high); }};
  return ls::specialize(options, kernel, parameters.a, parameters.b, parameters.low, parameters.high);
}

inline auto polynomial_for(const ls::Options& options) {
  return ls::numeric::polynomial<float>(parameters.coefficients, options);
}

inline auto mix_for(const ls::Options& options) {
  return ls::audio::mix<std::int16_t>(parameters.gain_x / 32768.0F, parameters.gain_y / 32768.0F, options);
}

/// An output and two random inputs, each `settings.offset` elements past a cache line.
template <class Out, class In>
class Workload {
 public:
  /// Floats lie between -bound and bound.
  explicit Workload(const Settings& settings, std::size_t channels = 1, float bound = 1)
      : count_(settings.elements()), listing_(settings.listing) {
    const std::size_t lanes = count_ * channels;
    const std::size_t pitch = ((count_ + settings.offset) * channels * sizeof(In) / 64 + 2) * 64;
    memory_.resize(3 * pitch + 128);
    std::byte* line = memory_.data() + -reinterpret_cast<std::uintptr_t>(memory_.data()) % 64;
    std::byte* first = line + settings.offset * channels * sizeof(In);
    x = {reinterpret_cast<In*>(first + pitch), lanes};
    y = {reinterpret_cast<In*>(first + 2 * pitch), lanes};
    out = sizeof(Out) == sizeof(In) ? std::span(reinterpret_cast<Out*>(first), lanes)
                                    : std::span(reinterpret_cast<Out*>(line), 1);
    std::mt19937 random(1);
    for (const std::span<In> input : {x, y}) {
      for (In& value : input) {
        value = std::is_integral_v<In>
                    ? static_cast<In>(random())
                    : static_cast<In>(std::uniform_real_distribution(-bound, bound)(random));
      }
    }
  }

  /// A kernel of one or two inputs.
  template <class Function>
  [[nodiscard]] Contender kernel(const std::string& name, const Function& function, double tolerance = 0,
                                 const std::string& ratio = "") const {
    if (listing_ && function.isa() != ls::Isa::scalar) std::puts(function.listing().c_str());
    const auto call = [function, o = out.data(), a = x.data(), b = y.data(), n = count_] {
      if constexpr (requires { function(o, a, b, n); }) {
        function(o, a, b, n);
      } else {
        function(o, a, n);
      }
    };
    return {name, call, tolerance, ratio};
  }

  [[nodiscard]] Contender loop(const std::string& name, Loop<Out, In> function, double tolerance,
                               const std::string& ratio) const {
    return {name,
            [function, o = out.data(), a = x.data(), b = y.data(), n = count_] {
              function(parameters, o, a, b, n);
            },
            tolerance, ratio};
  }

  void measure(Table& table, const std::string& name, const std::vector<Contender>& contenders,
               double target) const {
    if (listing_) return;
    table.add({.name = name,
               .elements = static_cast<double>(count_),
               .contenders = contenders,
               .outputs = {out},
               .target = target});
  }

  std::span<Out> out;
  std::span<In> x;
  std::span<In> y;

 private:
  std::vector<std::byte> memory_;
  std::size_t count_;
  bool listing_;
};

}  // namespace bench::arrays
