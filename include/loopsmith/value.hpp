// Values whose type the C++ compiler checks.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>

#include <loopsmith/expr.hpp>

namespace loopsmith {

/// `Channels` lanes of type `T` for each element of the loop.
template <class T, int Channels = 1>
class Value : public Expr {
  static_assert(LaneType<T>, "loopsmith: a value holds bool, an integer, ls::Half, float or double");
  static_assert(Channels >= 1 && Channels <= max_channels, "loopsmith: a value has one to 64 channels");

 public:
  using Element = T;
  static constexpr int channels = Channels;
  LOOPSMITH_LOCAL static constexpr Type static_type{lane_of<T>, Channels};

  Value() = default;

  /// A constant.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  Value(Number number) : Expr(constant(static_type, number)) {
    static_assert(!std::is_floating_point_v<Number> || !std::is_integral_v<T>,
                  "loopsmith: a floating-point number cannot become an integer value");
  }

  /// A constant for each channel.
  Value(const std::array<T, Channels>& numbers)
      : Expr(std::apply(
            [](auto... number) {
              return combine(std::array<Operand, Channels>{constant(lane_of<T>, number)...});
            },
            numbers)) {}

  /// One channel repeated.
  template <int One>
    requires(One == 1 && Channels > 1)
  Value(const Value<T, One>& value) : Expr(splat(value, Channels)) {}

  /// Throws Error unless `value` has this type.
  explicit Value(const std::same_as<Expr> auto& value) : Expr(detail::checked(static_type, value)) {}

  [[nodiscard]] Value<T> operator[](int channel) const { return Value<T>(Expr::operator[](channel)); }
};

using Mask = Value<bool>;

/// `Value<T, Channels>`, or `Expr` if `T` is `Any`.
template <class T, int Channels = 1>
using ValueOf = std::conditional_t<std::is_same_v<T, Any>, Expr, Value<T, Channels>>;

template <class X>
concept IsValue = std::derived_from<X, Expr>;

template <class X>
concept IsOperand = IsValue<X> || std::is_arithmetic_v<X>;

/// Values and C++ numbers, with at least one value among them.
template <class... Xs>
concept Operands = (IsOperand<Xs> && ...) && (IsValue<Xs> || ...);

namespace detail {

template <class X>
struct Traits {
  using Element = X;
  static constexpr int channels = 1;
};

template <IsValue X>
struct Traits<X> {
  using Element = typename X::Element;
  static constexpr int channels = X::channels;
};

template <class X>
using ElementOf = typename Traits<X>::Element;

template <class... Xs>
inline constexpr bool any_dynamic = std::disjunction_v<std::is_same<ElementOf<Xs>, Any>...>;

template <Lane lane>
using CxxType = std::tuple_element_t<
    static_cast<std::size_t>(lane),
    std::tuple<bool, std::uint8_t, std::int8_t, std::uint16_t, std::int16_t, std::uint32_t, std::int32_t,
               std::uint64_t, std::int64_t, Half, float, double>>;

/// The lane that operands share: that of the first value, or of the first number if there is none.
template <class First, class... Rest>
constexpr Lane common_lane() {
  if constexpr (IsValue<First> || !(IsValue<Rest> || ...)) {
    return lane_of<ElementOf<First>>;
  } else {
    return common_lane<Rest...>();
  }
}

template <Lane lane, class X>
constexpr void check_operand() {
  if constexpr (IsValue<X>) {
    static_assert(lane_of<ElementOf<X>> == lane,
                  "loopsmith: these values have different types; convert one with ls::cast<T>()");
  } else {
    static_assert(!std::is_floating_point_v<X> || is_float(lane) || lane == Lane::f16,
                  "loopsmith: a floating-point number beside an integer value; use ls::cast<float>()");
  }
}

template <class... Xs>
constexpr int common_channels() {
  constexpr int most = [] {
    int count = 1;
    ((count = Traits<Xs>::channels > count ? Traits<Xs>::channels : count), ...);
    return count;
  }();
  static_assert(((Traits<Xs>::channels == 1 || Traits<Xs>::channels == most) && ...),
                "loopsmith: these values have different numbers of channels");
  return most;
}

template <Op op, class... Xs>
constexpr Lane result_lane() {
  constexpr Lane lane = common_lane<Xs...>();
  (check_operand<lane, Xs>(), ...);
  static_assert(lanes::contains(info(op).accepts, lane),
                "loopsmith: this operation is not defined for values of this type");
  return info(op).result(lane);
}

template <class T, int Channels, class X>
constexpr void check_assignment() {
  if constexpr (!std::is_same_v<T, Any> && !any_dynamic<X>) {
    check_operand<lane_of<T>, X>();
    static_assert(Traits<X>::channels == 1 || Traits<X>::channels == Channels,
                  "loopsmith: the value and the output have different numbers of channels");
  }
}

/// Applies `op`, after checking at compile time whatever types are known then.
template <Op op, class... Xs>
auto call(const Xs&... operands) {
  const Expr result = operate(op, std::array<Operand, sizeof...(Xs)>{Operand(operands)...});
  if constexpr (any_dynamic<Xs...>) {
    return result;
  } else {
    return Value<CxxType<result_lane<op, Xs...>()>, common_channels<Xs...>()>(result);
  }
}

/// `result` as `Channels` lanes of `T`, unless it was made from a value of run-time type.
template <class T, int Channels, class... From>
auto typed(Expr result) {
  return ValueOf<std::conditional_t<any_dynamic<From...>, Any, T>, Channels>(result);
}

}  // namespace detail

}  // namespace loopsmith
