#include "tests/matrix/reference.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

#include <loopsmith/signature.hpp>

namespace loopsmith::reference {
namespace {

__extension__ using Big = __int128;
__extension__ using UnsignedBig = unsigned __int128;

int width(Lane lane) { return lane == Lane::boolean ? 1 : 8 * size_of(lane); }
Big two_to(int exponent) { return Big{1} << exponent; }
Big least(Lane lane) { return is_signed(lane) ? -two_to(width(lane) - 1) : 0; }
Big most(Lane lane) { return least(lane) + two_to(width(lane)) - 1; }
Big whole(Lane lane, std::uint64_t bits) { return bits > most(lane) ? bits - two_to(width(lane)) : bits; }
std::uint64_t wrapped(Lane lane, Big value) {
  return static_cast<std::uint64_t>(value & (two_to(width(lane)) - 1));
}
Big clamped(Lane lane, Big value) { return std::clamp(value, least(lane), most(lane)); }

[[noreturn]] void unknown(Op op) { throw std::logic_error("no reference for " + std::string(info(op).name)); }

/// Bit i of the result is bit `source(i)` of `a`.
template <class Source>
Big permuted(Lane lane, Big a, Source source) {
  Big result = 0;
  for (int i = 0; i < width(lane); ++i) result |= (a >> source(i) & 1) << i;
  return result;
}

Big on_integers(Op op, Lane lane, Big a, Big b) {
  const int w = width(lane);
  const auto count = static_cast<int>(b < 0 || b > w ? w : b);
  const auto turn = static_cast<int>(b & (w - 1));
  const UnsignedBig product = static_cast<UnsignedBig>(a) * static_cast<UnsignedBig>(b);
  switch (op) {
    case Op::add: return a + b;
    case Op::sub: return a - b;
    case Op::mul: return static_cast<Big>(product);
    case Op::div: return b == 0 ? 0 : a / b;
    case Op::rem: return b == 0 ? a : a % b;
    case Op::neg: return -a;
    case Op::abs: return std::max(a, -a);
    case Op::min: return std::min(a, b);
    case Op::max: return std::max(a, b);
    case Op::bit_and: return a & b;
    case Op::bit_or: return a | b;
    case Op::bit_xor: return a ^ b;
    case Op::and_not: return ~a & b;
    case Op::shl: return a << count;
    case Op::shr: return a >> count;
    case Op::rotl: return permuted(lane, a, [&](int i) { return (i + w - turn) % w; });
    case Op::rotr: return permuted(lane, a, [&](int i) { return (i + turn) % w; });
    case Op::byte_swap: return permuted(lane, a, [&](int i) { return w - 8 - i / 8 * 8 + i % 8; });
    case Op::popcount: {
      Big ones = 0;
      for (int i = 0; i < w; ++i) ones += a >> i & 1;
      return ones;
    }
    case Op::countl_zero:
    case Op::countr_zero: {
      int zeros = 0;
      while (zeros < w && (a >> (op == Op::countr_zero ? zeros : w - 1 - zeros) & 1) == 0) ++zeros;
      return zeros;
    }
    case Op::sign: return std::clamp<Big>(a, -1, 1);
    case Op::add_sat: return clamped(lane, a + b);
    case Op::sub_sat: return clamped(lane, a - b);
    case Op::mul_norm: return std::llround(static_cast<double>(a * b) / static_cast<double>(most(lane)));
    case Op::mul_high: return static_cast<Big>(product >> w);
    case Op::mul_round: return (a * b + two_to(w - 2)) >> (w - 1);
    case Op::average: return (a + b + 1) >> 1;
    case Op::abs_diff: return std::max(a - b, b - a);
    default: unknown(op);
  }
}

template <class T>
T ties_to_even(T a) {
  return std::abs(a - std::trunc(a)) == T{0.5} ? 2 * std::round(a / 2) : std::round(a);
}

template <class T>
T on_floats(Op op, T a, T b, T c) {
  switch (op) {
    case Op::add: return a + b;
    case Op::sub: return a - b;
    case Op::mul: return a * b;
    case Op::div: return a / b;
    case Op::neg: return -a;
    case Op::abs: return std::fabs(a);
    case Op::min: return std::isless(a, b) ? a : b;
    case Op::max: return std::isgreater(a, b) ? a : b;
    case Op::floor: return std::floor(a);
    case Op::ceil: return std::ceil(a);
    case Op::round: return ties_to_even(a);
    case Op::trunc: return std::trunc(a);
    case Op::sqrt: return std::sqrt(a);
    case Op::fma: return std::fma(a, b, c);
    case Op::fmod: return std::fmod(a, b);
    case Op::copysign: return std::copysign(a, b);
    case Op::sign: return a > 0 ? 1 : a < 0 ? -1 : a;
    case Op::reciprocal: return 1 / a;
    case Op::rsqrt: return 1 / std::sqrt(a);
    default: unknown(op);
  }
}

template <class T>
std::uint64_t bits_of(T value) {
  return Slot(value).as<std::uint64_t>();
}

template <class T>
std::uint64_t on_float_bits(Op op, Slot a, Slot b, Slot c) {
  return bits_of(on_floats(op, a.as<T>(), b.as<T>(), c.as<T>()));
}

double half_value(std::uint64_t bits) {
  const auto exponent = static_cast<int>(bits >> 10U & 31U);
  const auto fraction = static_cast<double>(bits & 1023U);
  const double size = exponent == 31  ? (fraction == 0 ? HUGE_VAL : NAN)
                      : exponent == 0 ? std::ldexp(fraction, -24)
                                      : std::ldexp(1024 + fraction, exponent - 25);
  return bits >> 15U != 0 ? -size : size;
}

std::uint64_t nearest_half(float value) {
  const std::uint64_t sign = std::signbit(value) ? 0x8000 : 0;
  const double size = std::fabs(value);
  if (std::isnan(size)) return 0x7E00;
  if (size >= 65520) return sign | 0x7C00U;
  const int exponent = std::max(std::ilogb(size), -14);
  return sign |
         static_cast<std::uint64_t>((exponent + 14) * 1024 + ties_to_even(std::ldexp(size, 10 - exponent)));
}

}  // namespace

long double value_of(Lane lane, std::uint64_t bits) {
  switch (lane) {
    case Lane::f16: return half_value(bits);
    case Lane::f32: return Slot(bits).as<float>();
    case Lane::f64: return Slot(bits).as<double>();
    case Lane::u64: return static_cast<long double>(bits);
    default: return static_cast<long double>(static_cast<std::int64_t>(whole(lane, bits)));
  }
}

std::uint64_t apply(Op op, Lane lane, std::uint64_t a, std::uint64_t b, std::uint64_t c) {
  switch (op) {
    case Op::select: return a != 0 ? b : c;
    case Op::eq: return bits_of(value_of(lane, a) == value_of(lane, b));
    case Op::ne: return bits_of(value_of(lane, a) != value_of(lane, b));
    case Op::lt: return bits_of(value_of(lane, a) < value_of(lane, b));
    case Op::le: return bits_of(value_of(lane, a) <= value_of(lane, b));
    case Op::isnan: return bits_of(std::isnan(value_of(lane, a)));
    case Op::isinf: return bits_of(std::isinf(value_of(lane, a)));
    case Op::isfinite: return bits_of(std::isfinite(value_of(lane, a)));
    default: break;
  }
  if (lane == Lane::f32) return on_float_bits<float>(op, a, b, c);
  if (lane == Lane::f64) return on_float_bits<double>(op, a, b, c);
  return wrapped(lane, on_integers(op, lane, whole(lane, a), whole(lane, b)));
}

std::uint64_t sum_of_channels(Lane lane, std::vector<std::uint64_t> channels) {
  if (channels.size() == 1) return channels[0];
  const std::size_t half = channels.size() / 2;
  const bool is_odd = channels.size() % 2 != 0;
  const std::uint64_t last = channels.back();
  for (std::size_t c = 0; c < half; ++c) channels[c] = apply(Op::add, lane, channels[c], channels[half + c]);
  channels.resize(half);
  const std::uint64_t total = sum_of_channels(lane, std::move(channels));
  return is_odd ? apply(Op::add, lane, total, last) : total;
}

std::uint64_t convert(Lane to, Lane from, std::uint64_t bits, bool saturating) {
  if (from < Lane::f16 && is_integer(to))
    return wrapped(to, saturating ? clamped(to, whole(from, bits)) : whole(from, bits));
  const long double value = value_of(from, bits);
  switch (to) {
    case Lane::boolean: return bits_of(value != 0);
    case Lane::f16: return nearest_half(static_cast<float>(value));
    case Lane::f32: return bits_of(static_cast<float>(value));
    case Lane::f64: return bits_of(static_cast<double>(value));
    default: break;
  }
  return std::isnan(value)
             ? 0
             : wrapped(to, clamped(to, static_cast<Big>(std::clamp(value, -0x1p100L, 0x1p100L))));
}

}  // namespace loopsmith::reference
