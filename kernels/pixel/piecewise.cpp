#include "kernels/pixel/piecewise.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>
#include <vector>

#include <loopsmith/operations.hpp>

namespace loopsmith::pixel::detail {
namespace {

constexpr int piece_bits = 5;
constexpr std::uint32_t pieces = 1U << piece_bits;
constexpr std::size_t terms = 4;

/// The cubic in x - start that meets the function at the Chebyshev nodes, lowest power first.
std::array<double, terms> fitted(const std::function<double(double)>& function, double start, double length) {
  std::array<double, terms> nodes{};
  std::array<double, terms> c{};
  for (std::size_t i = 0; i < terms; ++i) {
    nodes[i] = length * (1 - std::cos(std::numbers::pi * (static_cast<double>(i) + 0.5) / terms)) / 2;
    c[i] = function(start + nodes[i]);
  }
  // Newton's divided differences, and then his form multiplied out.
  for (std::size_t order = 1; order < terms; ++order) {
    for (std::size_t i = terms - 1; i >= order; --i) c[i] = (c[i] - c[i - 1]) / (nodes[i] - nodes[i - order]);
  }
  for (std::size_t node = terms - 1; node-- > 0;) {
    for (std::size_t i = node; i + 1 < terms; ++i) c[i] -= nodes[node] * c[i + 1];
  }
  return c;
}

}  // namespace

Expr piecewise_by_octave(const std::function<double(double)>& function, Expr x, int lowest, int split) {
  const int shift = 23 - split;
  const std::uint32_t first = std::bit_cast<std::uint32_t>(std::ldexp(1.0F, lowest)) >> shift;
  const auto start_of = [shift](std::uint32_t piece) { return std::bit_cast<float>(piece << shift); };
  std::array<float, pieces * terms> table{};
  for (std::uint32_t piece = first; piece < first + pieces; ++piece) {
    const std::array<double, terms> c =
        fitted(function, start_of(piece), start_of(piece + 1) - start_of(piece));
    for (std::size_t i = 0; i < terms; ++i) table[piece % pieces * terms + i] = static_cast<float>(c[i]);
  }

  const auto evaluate = [&](Expr channel) {
    const Expr within = clamp(channel, start_of(first), std::nextafter(start_of(first + pieces), 0.0F));
    const Expr bits = bit_cast<std::uint32_t>(within);
    const Expr piece = bits >> shift & (pieces - 1);
    const Expr offset = within - bit_cast<float>(bits & ~std::uint32_t{0} << shift);
    const Expr c = lookup_run(Lane::f32, std::as_bytes(std::span(table)), piece * terms, terms);
    Expr sum = c[terms - 1];
    for (int i = terms - 1; i-- > 0;) sum = sum * offset + c[i];
    return sum;
  };
  std::vector<Operand> channels;
  channels.reserve(x.type().channels);
  for (int c = 0; c < x.type().channels; ++c) channels.emplace_back(evaluate(x[c]));
  return combine(channels);
}

Expr piecewise_from_0_to_1(const std::function<double(double)>& function, Expr x) {
  return piecewise_by_octave([&](double at) { return function(at - 1); }, x + 1, 0, piece_bits);
}

}  // namespace loopsmith::pixel::detail
