#include "tests/video/colorimetry.hpp"

#include <algorithm>
#include <cmath>

namespace loopsmith::test {
namespace {

using pixel::Primaries;
using pixel::Transfer;

constexpr double m1 = 0.1593017578125;
constexpr double m2 = 78.84375;
constexpr double c1 = 0.8359375;
constexpr double c2 = 18.8515625;
constexpr double c3 = 18.6875;
constexpr double a = 0.17883277;
constexpr double b = 1 - 4 * a;

double pq_nits(double e) {
  const double p = std::pow(std::min(e, 1.0), 1 / m2);
  return 10000 * std::pow(std::max(p - c1, 0.0) / (c2 - c3 * p), 1 / m1);
}

double pq_signal(double nits) {
  const double y = std::pow(nits / 10000, m1);
  return std::pow((c1 + c2 * y) / (1 + c3 * y), m2);
}

double gamma_of(Transfer t) { return t == Transfer::gamma22 ? 2.2 : t == Transfer::gamma28 ? 2.8 : 2.4; }
double luminance(const Rgb& c) { return std::max(0.2627 * c[0] + 0.678 * c[1] + 0.0593 * c[2], 0x1p-28); }

Rgb scaled(const Rgb& c, double factor) { return {c[0] * factor, c[1] * factor, c[2] * factor}; }

template <class Function>
Rgb odd(Rgb c, const Function& function) {
  for (double& each : c) each = each < 0 ? -function(-each) : function(each);
  return c;
}

/// The columns of the matrix to XYZ.
std::array<Rgb, 3> to_xyz(Primaries primaries) {
  switch (primaries) {
    case Primaries::bt601_525:
      return {{{0.3935209, 0.2123764, 0.0187391},
               {0.3652581, 0.7010599, 0.1119339},
               {0.1916769, 0.0865638, 0.9583847}}};
    case Primaries::bt601_625:
      return {{{0.4305538, 0.2220043, 0.0201822},
               {0.3415498, 0.7066548, 0.1295534},
               {0.1783523, 0.0713409, 0.9393222}}};
    case Primaries::bt709:
      return {{{0.4123908, 0.2126390, 0.0193308},
               {0.3575843, 0.7151687, 0.1191948},
               {0.1804808, 0.0721923, 0.9505322}}};
    case Primaries::bt2020:
      return {
          {{0.6369580, 0.2627002, 0}, {0.1446169, 0.6779981, 0.0280727}, {0.1688810, 0.0593017, 1.0609851}}};
    default:
      return {
          {{0.4865709, 0.2289746, 0}, {0.2656677, 0.6917385, 0.0451134}, {0.1982173, 0.0792869, 1.0439444}}};
  }
}

double determinant(const Rgb& u, const Rgb& v, const Rgb& w) {
  return u[0] * (v[1] * w[2] - v[2] * w[1]) - u[1] * (v[0] * w[2] - v[2] * w[0]) +
         u[2] * (v[0] * w[1] - v[1] * w[0]);
}

/// The EETF of BT.2390, from a black of 0.
double rolled_off(double nits, double peak) {
  const double e = std::min(pq_signal(nits) / pq_signal(peak), 1.0);
  const double most = pq_signal(203) / pq_signal(peak);
  const double ks = 1.5 * most - 0.5;
  const double t = (e - ks) / (1 - ks);
  const double spline = (2 * t * t * t - 3 * t * t + 1) * ks + (t * t * t - 2 * t * t + t) * (1 - ks) +
                        (-2 * t * t * t + 3 * t * t) * most;
  return pq_nits((e < ks ? e : spline) * pq_signal(peak));
}

}  // namespace

Rgb reference_light(Transfer transfer, const Rgb& signal) {
  switch (transfer) {
    case Transfer::linear: return signal;
    case Transfer::pq: return odd(signal, [](double e) { return pq_nits(e) / 203; });
    case Transfer::hlg: {
      const Rgb scene = odd(signal, [](double e) {
        return e <= 0.5 ? e * e / 3 : (std::exp((e - 0.5 + a * std::log(4 * a)) / a) + b) / 12;
      });
      return scaled(scene, 1000.0 / 203 * std::pow(luminance(scene), 0.2));
    }
    case Transfer::unstated:
    case Transfer::srgb: {
      Rgb c = signal;
      for (double& e : c) e = e <= 0.04045 ? e / 12.92 : std::pow((e + 0.055) / 1.055, 2.4);
      return c;
    }
    default: return odd(signal, [&](double e) { return std::pow(e, gamma_of(transfer)); });
  }
}

Rgb reference_signal(Transfer transfer, const Rgb& light) {
  switch (transfer) {
    case Transfer::linear: return light;
    case Transfer::pq: return odd(light, [](double l) { return pq_signal(203 * l); });
    case Transfer::hlg: {
      const Rgb shown = scaled(light, 0.203);
      return odd(scaled(shown, std::pow(luminance(shown), -0.2 / 1.2)), [](double e) {
        return e <= 1.0 / 12 ? std::sqrt(3 * e) : a * std::log(12 * e - b) + 0.5 - a * std::log(4 * a);
      });
    }
    case Transfer::unstated:
    case Transfer::srgb: {
      Rgb c = light;
      for (double& l : c) l = l <= 0.0031308 ? l * 12.92 : 1.055 * std::pow(l, 1 / 2.4) - 0.055;
      return c;
    }
    default: return odd(light, [&](double l) { return std::pow(l, 1 / gamma_of(transfer)); });
  }
}

Rgb reference_colour(const Rgb& signal, pixel::ColorSpace from, pixel::ColorSpace to,
                     pixel::ToneMapping mapping) {
  Rgb light = reference_light(from.transfer == Transfer::unstated ? to.transfer : from.transfer, signal);
  const bool to_sdr = to.transfer > Transfer::linear && to.transfer < Transfer::pq;
  const double nits = 203 * std::ranges::max(light);
  if (from.transfer >= Transfer::pq && to_sdr && mapping.method == pixel::ToneMapping::Method::bt2390 &&
      nits > 1)
    light = scaled(light, rolled_off(nits, mapping.peak) / nits);
  if (from.primaries != Primaries::unstated && to.primaries != Primaries::unstated &&
      from.primaries != to.primaries) {
    Rgb xyz{};
    for (std::size_t i = 0; i < 9; ++i) xyz[i % 3] += to_xyz(from.primaries)[i / 3][i % 3] * light[i / 3];
    const auto [u, v, w] = to_xyz(to.primaries);
    light = scaled({determinant(xyz, v, w), determinant(u, xyz, w), determinant(u, v, xyz)},
                   1 / determinant(u, v, w));
  }
  return reference_signal(to.transfer == Transfer::unstated ? from.transfer : to.transfer, light);
}

}  // namespace loopsmith::test
