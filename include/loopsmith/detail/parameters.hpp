// The C++ parameters that each kind of argument turns into. Signature describes the same at run time.
#pragma once

#include <cstddef>
#include <span>
#include <tuple>
#include <type_traits>

#include <loopsmith/export.h>
#include <loopsmith/buffers.hpp>
#include <loopsmith/detail/list.hpp>
#include <loopsmith/signature.hpp>

namespace loopsmith::detail {

template <class A, Shape S>
struct Passing {
  LOOPSMITH_LOCAL static constexpr Argument argument = A::declaration;
  static constexpr bool by_value = argument.role == Role::uniform;
  static constexpr bool is_result = argument.role == Role::result;
  static constexpr bool strided = argument.is_array() && S == Shape::plane;
  static constexpr bool counted = argument.is_counted();

  using T =
      std::conditional_t<argument.is_output() || by_value, typename A::Element, const typename A::Element>;

  /// Of the generated function.
  using Flat =
      std::conditional_t<by_value, List<T>,
                         std::conditional_t<strided, List<T*, std::ptrdiff_t>,
                                            std::conditional_t<counted, List<T*, std::size_t>, List<T*>>>>;
  /// Of the handle's unchecked call.
  using Unchecked = std::conditional_t<strided, List<Rows<T>>, Flat>;
  /// Of the handle's checked call: always one.
  using Checked = std::conditional_t<
      by_value, T, std::conditional_t<is_result, T*, std::conditional_t<strided, SpanRows<T>, std::span<T>>>>;

  static CallArgument operand(Checked value) {
    if constexpr (is_result) {
      return std::span(value, value ? argument.type.channels : 0);
    } else {
      return value;
    }
  }
};

template <Shape S>
using Extent = std::conditional_t<S == Shape::line, List<std::size_t>, List<std::size_t, std::size_t>>;

template <Shape S, class... Arguments>
using FlatParameters = Concat<typename Passing<Arguments, S>::Flat..., Extent<S>>;

template <Shape S, class... Arguments>
using UncheckedParameters = Concat<typename Passing<Arguments, S>::Unchecked..., Extent<S>>;

template <class T>
std::tuple<T> flatten(T value) {
  return {value};
}

template <class T>
std::tuple<T*, std::ptrdiff_t> flatten(Rows<T> rows) {
  return {rows.first, rows.stride};
}

}  // namespace loopsmith::detail
