// The curves are those of IEC 61966-2-1 (sRGB) and of ITU-R BT.1886 and BT.2100. The level of white is from
// BT.2408, and tone mapping from BT.2390.
#include "kernels/pixel/color_space.hpp"

#include <array>

#include "kernels/pixel/layout.hpp"
#include "kernels/pixel/piecewise.hpp"
#include "kernels/pixel/real.hpp"

namespace loopsmith::pixel::detail {
namespace {

// In cd/m^2. Linear light is measured in units of white.
constexpr double white = 203;
constexpr double pq_peak = 10000;
constexpr double hlg_peak = 1000;

constexpr double hlg_gamma = 1.2;
/// Keeps a logarithm or a quotient finite.
constexpr double tiny = 1e-30;

}  // namespace

namespace real {
namespace {

constexpr double pq_m1 = 2610.0 / 16384;
constexpr double pq_m2 = 2523.0 / 32;
constexpr double pq_c1 = 3424.0 / 4096;
constexpr double pq_c2 = 2413.0 / 128;
constexpr double pq_c3 = 2392.0 / 128;
constexpr double hlg_a = 0.17883277;
constexpr double hlg_b = 0.28466892;
constexpr double hlg_c = 0.55991073;

double gamma_of(Transfer transfer) {
  return transfer == Transfer::gamma22 ? 2.2 : transfer == Transfer::gamma28 ? 2.8 : 2.4;
}

/// For x that is not negative. HLG gives the light of the scene, and sRGB lacks its straight part.
template <class T>
T decoded(Transfer transfer, T x) {
  switch (transfer) {
    case Transfer::srgb: return pow(x * (1 / 1.055) + 0.055 / 1.055, 2.4);
    case Transfer::pq: {
      const T p = pow(min(x, 1.0), 1 / pq_m2);
      return pow(max(p - pq_c1, 0.0) / (pq_c2 - p * pq_c3), 1 / pq_m1) * (pq_peak / white);
    }
    case Transfer::hlg:
      return select(x <= 0.5, x * x * (1.0 / 3), (exp((x - hlg_c) * (1 / hlg_a)) + hlg_b) * (1.0 / 12));
    default: return pow(x, gamma_of(transfer));
  }
}

/// The inverse of `decoded`.
template <class T>
T encoded(Transfer transfer, T x) {
  switch (transfer) {
    case Transfer::srgb: return pow(x, 1 / 2.4) * 1.055 - 0.055;
    case Transfer::pq: {
      const T p = pow(x * (white / pq_peak), pq_m1);
      return pow((p * pq_c2 + pq_c1) / (p * pq_c3 + 1.0), pq_m2);
    }
    case Transfer::hlg:
      return select(x <= 1.0 / 12, sqrt(x * 3.0), log(max(x * 12.0 - hlg_b, tiny)) * hlg_a + hlg_c);
    default: return pow(x, 1 / gamma_of(transfer));
  }
}

/// A Hermite spline in the PQ signal, from a knee up to the source's peak, which it takes to white.
class RollOff {
 public:
  explicit RollOff(double peak)
      : top_(encoded(Transfer::pq, peak)),
        target_(encoded(Transfer::pq, 1.0)),
        knee_(1.5 * target_ - 0.5 * top_) {}

  [[nodiscard]] double knee() const { return decoded(Transfer::pq, knee_); }

  template <class T>
  [[nodiscard]] T operator()(T light) const {
    // With the knee where BT.2390 puts it, its spline comes to this.
    const T rest = (top_ - encoded(Transfer::pq, light)) * (1 / (top_ - knee_));
    return decoded(Transfer::pq, target_ - rest * rest * rest * (target_ - knee_));
  }

 private:
  double top_;
  double target_;
  double knee_;
};

}  // namespace
}  // namespace real

namespace {

using Vector = std::array<double, 3>;
using Matrix = std::array<Vector, 3>;

Vector operator*(const Matrix& m, const Vector& v) {
  Vector result{};
  for (std::size_t i = 0; i < 9; ++i) result[i / 3] += m[i / 3][i % 3] * v[i % 3];
  return result;
}

Matrix operator*(const Matrix& a, const Matrix& b) {
  Matrix result{};
  for (std::size_t i = 0; i < 27; ++i) result[i / 9][i / 3 % 3] += a[i / 9][i % 3] * b[i % 3][i / 3 % 3];
  return result;
}

Matrix diagonal(const Vector& v) { return {{{v[0], 0, 0}, {0, v[1], 0}, {0, 0, v[2]}}}; }

Matrix inverse_of(const Matrix& m) {
  const auto cofactor = [&](std::size_t row, std::size_t column) {
    const auto at = [&](std::size_t i, std::size_t j) { return m[(row + i) % 3][(column + j) % 3]; };
    return at(1, 1) * at(2, 2) - at(1, 2) * at(2, 1);
  };
  const double determinant = m[0][0] * cofactor(0, 0) + m[0][1] * cofactor(0, 1) + m[0][2] * cofactor(0, 2);
  Matrix result{};
  for (std::size_t i = 0; i < 9; ++i) result[i % 3][i / 3] = cofactor(i / 3, i % 3) / determinant;
  return result;
}

/// To the cone responses of the Bradford transform, relative to those of white. Going there from one set of
/// primaries and back to another adapts white to white.
Matrix to_cones(Primaries primaries) {
  // The x and y of red, green, blue and white.
  constexpr std::array<std::array<double, 8>, 6> chromaticities = {{
      {0.630, 0.340, 0.310, 0.595, 0.155, 0.070, 0.3127, 0.3290},
      {0.640, 0.330, 0.290, 0.600, 0.150, 0.060, 0.3127, 0.3290},
      {0.640, 0.330, 0.300, 0.600, 0.150, 0.060, 0.3127, 0.3290},
      {0.708, 0.292, 0.170, 0.797, 0.131, 0.046, 0.3127, 0.3290},
      {0.680, 0.320, 0.265, 0.690, 0.150, 0.060, 0.3127, 0.3290},
      {0.680, 0.320, 0.265, 0.690, 0.150, 0.060, 0.3140, 0.3510},
  }};
  constexpr Matrix bradford = {
      {{0.8951, 0.2664, -0.1614}, {-0.7502, 1.7135, 0.0367}, {0.0389, -0.0685, 1.0296}}};
  const auto [rx, ry, gx, gy, bx, by, wx, wy] = chromaticities[static_cast<std::size_t>(primaries) - 1];
  const Matrix colours = {{{rx, gx, bx}, {ry, gy, by}, {1 - rx - ry, 1 - gx - gy, 1 - bx - by}}};
  const Vector neutral = {wx, wy, 1 - wx - wy};
  const Vector cones = bradford * neutral;
  return inverse_of(diagonal(cones)) * bradford * colours * diagonal(inverse_of(colours) * neutral);
}

Expr change_primaries(Expr colour, Primaries from, Primaries to) {
  const Matrix m = inverse_of(to_cones(to)) * to_cones(from);
  // Each row adds up to 1. In this form, a grey stays as it is to the last bit.
  const Expr redder = colour[0] - colour[1];
  const Expr bluer = colour[2] - colour[1];
  const auto row = [&](std::size_t i) { return colour[1] + (redder * m[i][0] + bluer * m[i][2]); };
  return combine(row(0), row(1), row(2));
}

/// `function` of each magnitude, with the sign put back: colours outside the gamut survive a round trip.
template <class Function>
Expr mirrored(Expr colour, const Function& function) {
  const Expr magnitude = function(abs(colour));
  return select(colour < 0, -magnitude, magnitude);
}

/// The luminance of a BT.2020 colour to a power.
Expr luminance_to(double exponent, Expr colour, Accuracy accuracy) {
  const Expr luminance = max(colour[0] * 0.2627 + colour[1] * 0.6780 + colour[2] * 0.0593, 0x1p-28);
  if (accuracy == Accuracy::full) return pow(luminance, exponent);
  return piecewise_by_octave([=](double x) { return std::pow(x, exponent); }, luminance, -28);
}

Expr tone_mapped(Expr colour, double peak, Accuracy accuracy) {
  const real::RollOff curve(peak);
  const double knee = curve.knee();
  const Expr brightest = max(max(colour[0], colour[1]), max(colour[2], knee));
  const Expr within = min(brightest, peak);
  const Expr mapped =
      accuracy == Accuracy::full
          ? curve(within)
          : piecewise_by_octave([&](double x) { return curve(x * knee); }, within * (1 / knee), 0, 1);
  return colour * (mapped / brightest);
}

}  // namespace

std::uint16_t peak_to_map(const ToneMapping& mapping, ColorSpace from, ColorSpace to) {
  if (mapping.method > ToneMapping::Method::clip) refuse("the tone mapping", "is outside its enumeration");
  if (mapping.peak == 0 || mapping.peak > 10000) refuse("the tone mapping", "needs a peak from 1 to 10000");
  const bool maps = mapping.method == ToneMapping::Method::bt2390 && from.transfer >= Transfer::pq &&
                    to.transfer > Transfer::linear && to.transfer < Transfer::pq && mapping.peak > white;
  return maps ? mapping.peak : 0;
}

Accuracy accuracy_for(const Format& destination) {
  const bool shallow = destination.number == Number::fixed || depth_of(destination) <= 10;
  return shallow ? Accuracy::ten_bit : Accuracy::full;
}

Expr to_linear(Transfer transfer, Expr colour, Accuracy accuracy) {
  if (transfer == Transfer::linear) return colour;
  if (transfer == Transfer::unstated) transfer = Transfer::srgb;
  const auto curve = [transfer](auto x) { return real::decoded(transfer, x); };
  Expr light;
  if (accuracy == Accuracy::full) {
    light = mirrored(colour, curve);
  } else if (transfer >= Transfer::pq) {
    // The square root of the light is nearly straight at the dark end, where errors show most.
    const auto exact_root = [&](double x) { return std::sqrt(curve(x)); };
    // PQ needs ever shorter pieces towards black. The parts of HLG meet between two equal ones.
    constexpr double start = 0x1p-8;
    const Expr root =
        transfer == Transfer::hlg
            ? piecewise_from_0_to_1(exact_root, colour)
            : piecewise_by_octave([&](double x) { return exact_root((x - start) / (1 - start)); },
                                  colour * (1 - start) + start, -8, 2);
    light = root * root;
  } else {
    light = piecewise_by_octave(curve, colour, -14, 1);
  }
  if (transfer == Transfer::srgb) return select(colour <= 0.04045, colour * (1 / 12.92), light);
  if (transfer != Transfer::hlg) return light;
  return light * (luminance_to(hlg_gamma - 1, light, accuracy) * (hlg_peak / white));
}

Expr from_linear(Transfer transfer, Expr colour, Accuracy accuracy) {
  if (transfer == Transfer::linear) return colour;
  if (transfer == Transfer::unstated) transfer = Transfer::srgb;
  if (transfer == Transfer::hlg) {
    const Expr shown = (accuracy == Accuracy::full ? colour : max(colour, 0)) * (white / hlg_peak);
    colour = shown * luminance_to(1 / hlg_gamma - 1, shown, accuracy);
  }
  const auto curve = [transfer](auto x) { return real::encoded(transfer, x); };
  Expr signal;
  if (accuracy == Accuracy::full) {
    signal = mirrored(colour, curve);
  } else if (transfer == Transfer::hlg) {
    // The two parts of the curve meet at the start of an octave.
    signal = piecewise_by_octave([&](double x) { return curve(x / 12); }, min(colour, 1) * 12, -28);
  } else if (transfer == Transfer::pq) {
    signal = piecewise_by_octave(curve, min(colour, pq_peak / white), -26);
  } else {
    // A power is too steep at 0 for any octave to start there.
    signal = select(colour > 0x1p-32, piecewise_by_octave(curve, colour, -32), 0);
  }
  return transfer == Transfer::srgb ? select(colour <= 0.0031308, colour * 12.92, signal) : signal;
}

Expr change_colour(Expr colour, ColorSpace from, ColorSpace to, int peak, Accuracy accuracy) {
  if (from.transfer == Transfer::unstated) from.transfer = to.transfer;
  if (to.transfer == Transfer::unstated) to.transfer = from.transfer;
  Expr light = to_linear(from.transfer, colour, accuracy);
  if (peak != 0) light = tone_mapped(light, peak / white, accuracy);
  if (changes_colour({{}, from.primaries}, {{}, to.primaries}))
    light = change_primaries(light, from.primaries, to.primaries);
  return from_linear(to.transfer, light, accuracy);
}

}  // namespace loopsmith::pixel::detail
