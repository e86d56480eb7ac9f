// The operators and functions of the kernel language. docs/language.md gives their exact meaning.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <type_traits>

#include <loopsmith/value.hpp>

namespace loopsmith {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and operators
#define LOOPSMITH_UNARY(function, op) \
  [[nodiscard]] auto function(const IsValue auto& a) { return detail::call<Op::op>(a); }

#define LOOPSMITH_BINARY(function, op)                  \
  template <class A, class B>                           \
    requires Operands<A, B>                             \
  [[nodiscard]] auto function(const A& a, const B& b) { \
    return detail::call<Op::op>(a, b);                  \
  }

#define LOOPSMITH_OPERATOR(symbol, op)        \
  LOOPSMITH_BINARY(operator symbol, op)       \
  template <IsValue A, IsOperand B>           \
  A& operator symbol##=(A & a, const B & b) { \
    a = a symbol b;                           \
    return a;                                 \
  }

// NOLINTEND(bugprone-macro-parentheses)

// Integer arithmetic wraps. x / 0 is 0 and x % 0 is x. Shifts by the width or more shift everything out.
LOOPSMITH_OPERATOR(+, add)
LOOPSMITH_OPERATOR(-, sub)
LOOPSMITH_OPERATOR(*, mul)
LOOPSMITH_OPERATOR(/, div)
LOOPSMITH_OPERATOR(%, rem)
LOOPSMITH_OPERATOR(&, bit_and)
LOOPSMITH_OPERATOR(|, bit_or)
LOOPSMITH_OPERATOR(^, bit_xor)
LOOPSMITH_OPERATOR(<<, shl)
LOOPSMITH_OPERATOR(>>, shr)
LOOPSMITH_UNARY(operator-, neg)

LOOPSMITH_BINARY(operator==, eq)
LOOPSMITH_BINARY(operator!=, ne)
LOOPSMITH_BINARY(operator<, lt)
LOOPSMITH_BINARY(operator<=, le)

LOOPSMITH_UNARY(abs, abs)
LOOPSMITH_BINARY(min, min)  ///< a < b ? a : b, so b if either is NaN
LOOPSMITH_BINARY(max, max)  ///< a > b ? a : b, so b if either is NaN
LOOPSMITH_BINARY(rotl, rotl)
LOOPSMITH_BINARY(rotr, rotr)
LOOPSMITH_UNARY(popcount, popcount)
LOOPSMITH_UNARY(countl_zero, countl_zero)  ///< Leading zero bits; the width for 0
LOOPSMITH_UNARY(countr_zero, countr_zero)  ///< Trailing zero bits; the width for 0
LOOPSMITH_UNARY(byte_swap, byte_swap)

LOOPSMITH_BINARY(add_sat, add_sat)
LOOPSMITH_BINARY(sub_sat, sub_sat)
LOOPSMITH_BINARY(mul_norm, mul_norm)    ///< round(a * b / 255), or / 65535 on 16 bits
LOOPSMITH_BINARY(mul_high, mul_high)    ///< The upper half of the full product
LOOPSMITH_BINARY(mul_round, mul_round)  ///< The rounded product of signed fractions, such as Q15
LOOPSMITH_BINARY(average, average)      ///< (a + b + 1) >> 1 without overflow
LOOPSMITH_BINARY(abs_diff, abs_diff)    ///< |a - b|, unsigned

LOOPSMITH_UNARY(floor, floor)
LOOPSMITH_UNARY(ceil, ceil)
LOOPSMITH_UNARY(round, round)  ///< To nearest, ties to even
LOOPSMITH_UNARY(trunc, trunc)
LOOPSMITH_UNARY(sqrt, sqrt)
LOOPSMITH_UNARY(reciprocal, reciprocal)  ///< 1 / a; an estimate under Precision::fast
LOOPSMITH_UNARY(rsqrt, rsqrt)            ///< 1 / sqrt(a); an estimate under Precision::fast
LOOPSMITH_UNARY(exp, exp)
LOOPSMITH_UNARY(log, log)
LOOPSMITH_UNARY(sin, sin)
LOOPSMITH_UNARY(cos, cos)
LOOPSMITH_UNARY(tanh, tanh)
LOOPSMITH_BINARY(pow, pow)
LOOPSMITH_BINARY(atan2, atan2)
LOOPSMITH_UNARY(tan, tan)
LOOPSMITH_UNARY(asin, asin)
LOOPSMITH_UNARY(acos, acos)
LOOPSMITH_UNARY(atan, atan)
LOOPSMITH_UNARY(sinh, sinh)
LOOPSMITH_UNARY(cosh, cosh)
LOOPSMITH_UNARY(asinh, asinh)
LOOPSMITH_UNARY(acosh, acosh)
LOOPSMITH_UNARY(atanh, atanh)
LOOPSMITH_UNARY(exp2, exp2)
LOOPSMITH_UNARY(expm1, expm1)
LOOPSMITH_UNARY(log2, log2)
LOOPSMITH_UNARY(log10, log10)
LOOPSMITH_UNARY(log1p, log1p)
LOOPSMITH_UNARY(cbrt, cbrt)
LOOPSMITH_BINARY(hypot, hypot)
LOOPSMITH_UNARY(erf, erf)

LOOPSMITH_BINARY(fmod, fmod)          ///< a - trunc(a / b) * b without any rounding
LOOPSMITH_BINARY(copysign, copysign)  ///< The magnitude of a with the sign of b
LOOPSMITH_UNARY(sign, sign)           ///< -1, 0 or 1; zeros and NaN stay as they are
LOOPSMITH_UNARY(isnan, isnan)
LOOPSMITH_UNARY(isinf, isinf)
LOOPSMITH_UNARY(isfinite, isfinite)

#undef LOOPSMITH_UNARY
#undef LOOPSMITH_BINARY
#undef LOOPSMITH_OPERATOR

template <class A, class B>
  requires Operands<A, B>
[[nodiscard]] auto operator>(const A& a, const B& b) {
  return b < a;
}

template <class A, class B>
  requires Operands<A, B>
[[nodiscard]] auto operator>=(const A& a, const B& b) {
  return b <= a;
}

template <IsValue A>
[[nodiscard]] auto operator~(const A& a) {
  return decltype(a ^ a)(detail::complement(a));
}

namespace detail {

template <class M, class A, class B>
auto choose(Op op, const M& mask, const A& then, const B& otherwise) {
  const Expr result = operate(op, std::array<Operand, 3>{mask, then, otherwise});
  if constexpr (any_dynamic<M, A, B>) {
    return result;
  } else {
    static_assert(std::is_same_v<ElementOf<M>, bool>,
                  "loopsmith: this needs a mask, such as the result of a comparison");
    return Value<CxxType<result_lane<Op::select, A, B>()>, common_channels<M, A, B>()>(result);
  }
}

}  // namespace detail

/// `then` where the mask is true, `otherwise` elsewhere. Both are always computed.
template <class M, class A, class B>
  requires Operands<M, A, B>
[[nodiscard]] auto select(const M& mask, const A& then, const B& otherwise) {
  return detail::choose(Op::select, mask, then, otherwise);
}

/// The same value as `select`, but what only `costly` needs is skipped while no lane of the mask is true.
template <class M, class A, class B>
  requires Operands<M, A, B>
[[nodiscard]] auto guard(const M& mask, const A& costly, const B& otherwise) {
  return detail::choose(Op::guard, mask, costly, otherwise);
}

[[nodiscard]] auto operator!(const IsValue auto& mask) { return select(mask, false, true); }

template <class A, class B>
  requires Operands<A, B>
[[nodiscard]] auto operator&&(const A& a, const B& b) {
  return select(a, b, false);
}

template <class A, class B>
  requires Operands<A, B>
[[nodiscard]] auto operator||(const A& a, const B& b) {
  return select(a, true, b);
}

/// min(max(value, low), high), so `low` if `value` is NaN.
[[nodiscard]] auto clamp(const IsValue auto& value, const IsOperand auto& low, const IsOperand auto& high) {
  return min(max(value, low), high);
}

/// a * b + c with one rounding. Under Precision::fast, with two where the target has no such instruction.
template <class A, class B, class C>
  requires Operands<A, B, C>
[[nodiscard]] auto fma(const A& a, const B& b, const C& c) {
  return detail::call<Op::fma>(a, b, c);
}

template <LaneType T, IsValue X>
[[nodiscard]] auto cast(const X& value) {
  return detail::typed<T, X::channels, X>(cast(lane_of<T>, value));
}

template <LaneType T, IsValue X>
[[nodiscard]] auto saturate(const X& value) {
  static_assert(is_integer(lane_of<T>), "loopsmith: saturate converts to an integer type");
  return detail::typed<T, X::channels, X>(saturate(lane_of<T>, value));
}

/// The same bytes as lanes of `T`: four channels of u8 become one u32, and the other way round.
template <LaneType T, IsValue X>
[[nodiscard]] auto bit_cast(const X& value) {
  constexpr int lane_size = sizeof(T);
  if constexpr (detail::any_dynamic<X>) {
    return bit_cast({lane_of<T>, value.type().size() / lane_size}, value);
  } else {
    constexpr int size = X::static_type.size();
    static_assert(size % lane_size == 0, "loopsmith: bit_cast cannot change the size of a value");
    return Value<T, size / lane_size>(bit_cast({lane_of<T>, size / lane_size}, value));
  }
}

/// a * b + c * d in lanes of twice the width.
template <IsValue A>
[[nodiscard]] auto mul_add_wide(const A& a, const IsOperand auto& b, const IsValue auto& c,
                                const IsOperand auto& d) {
  const auto widen = []<IsValue X>(const X& x) {
    if constexpr (detail::any_dynamic<X>) {
      return cast(integer_lane(2 * size_of(x.type().lane), is_signed(x.type().lane)), x);
    } else {
      constexpr Lane lane = X::static_type.lane;
      static_assert(is_integer(lane) && size_of(lane) < 8, "loopsmith: this type has no wider integer");
      return cast<detail::CxxType<integer_lane(2 * size_of(lane), is_signed(lane))>>(x);
    }
  };
  // Adding to zero gives a C++ number the narrow type, and checks a value against it.
  return widen(a) * widen((a ^ a) + b) + widen(c) * widen((a ^ a) + d);
}

/// The listed channels: `swizzle<2, 1, 0, 3>(pixel)` swaps red and blue.
template <int... Channels, IsValue X>
[[nodiscard]] auto swizzle(const X& value) {
  static_assert(detail::any_dynamic<X> || ((Channels >= 0 && Channels < X::channels) && ...),
                "loopsmith: the value has no such channel");
  return detail::typed<typename X::Element, sizeof...(Channels), X>(swizzle(value, std::array{Channels...}));
}

/// `Channels` consecutive channels, from `First` on.
template <int First, int Channels, IsValue X>
[[nodiscard]] auto slice(const X& value) {
  static_assert(detail::any_dynamic<X> || (First >= 0 && First + Channels <= X::channels),
                "loopsmith: the value has no such channel");
  return detail::typed<typename X::Element, Channels, X>(slice(value, First, Channels));
}

template <class T, int Channels>
[[nodiscard]] Value<T> sum_channels(const Value<T, Channels>& value) {
  return Value<T>(sum_channels(static_cast<const Expr&>(value)));
}

template <int Channels, IsValue X>
[[nodiscard]] auto splat(const X& value) {
  static_assert(X::channels == 1, "loopsmith: splat repeats a value of one channel");
  return detail::typed<typename X::Element, Channels, X>(splat(value, Channels));
}

/// The channels of all parts, one after another: `combine(r, g, b, 255)`.
template <class... Xs>
  requires Operands<Xs...>
[[nodiscard]] auto combine(const Xs&... parts) {
  const std::array<Operand, sizeof...(Xs)> operands{parts...};
  const Expr result = combine(std::span<const Operand>(operands));
  if constexpr (detail::any_dynamic<Xs...>) {
    return result;
  } else {
    constexpr Lane lane = detail::result_lane<Op::select, Xs...>();
    return Value<detail::CxxType<lane>, (detail::Traits<Xs>::channels + ...)>(result);
  }
}

/// The position of the element in its line or row.
template <LaneType T = std::int32_t>
[[nodiscard]] Value<T> index() {
  return Value<T>(index(lane_of<T>));
}

[[nodiscard]] inline Value<std::int32_t> x() { return index(); }

/// The row of the element; 0 in a kernel that runs over a line.
[[nodiscard]] inline Value<std::int32_t> y() { return Value<std::int32_t>(detail::row()); }

/// `entries[index]` with the index clamped. `entries` is any contiguous range, and is baked into the code.
template <class Entries, IsValue X>
[[nodiscard]] auto lookup(const Entries& entries, const X& index) {
  const std::span all(entries);
  using T = typename decltype(all)::value_type;
  return detail::typed<T, X::channels, X>(lookup(lane_of<T>, std::as_bytes(all), index));
}

/// `Count` consecutive entries from `index` on, which is clamped so that all of them exist.
template <int Count, class Entries, IsValue X>
[[nodiscard]] auto lookup(const Entries& entries, const X& index) {
  static_assert(X::channels == 1, "loopsmith: a run of entries has one index");
  const std::span all(entries);
  using T = typename decltype(all)::value_type;
  return detail::typed<T, Count, X>(lookup_run(lane_of<T>, std::as_bytes(all), index, Count));
}

}  // namespace loopsmith
