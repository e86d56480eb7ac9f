// The C++ parameters that each kind of argument turns into. Signature describes the same at run time.
#pragma once

#include <cstddef>
#include <cstdint>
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
  static constexpr bool strided = argument.is_array() && S == Shape::plane;
  static constexpr bool is_kept = argument.role == Role::kept;
  static constexpr bool is_single =
      (argument.role == Role::result || argument.role == Role::state) && argument.type.channels == 1;

  using Stored = std::conditional_t<argument.is_packed(), std::uint8_t, typename A::Element>;
  using T = std::conditional_t<argument.is_output() || by_value, Stored, const Stored>;
  /// What follows the pointer and any stride.
  using Last = std::conditional_t<argument.is_counted() || argument.is_packed(), List<std::size_t>,
                                  std::conditional_t<is_kept, List<std::size_t*>, List<>>>;

  /// Of the generated function.
  using Flat = Concat<
      std::conditional_t<by_value, List<T>, std::conditional_t<strided, List<T*, std::ptrdiff_t>, List<T*>>>,
      Last>;
  /// Of the handle's unchecked call.
  using Unchecked = std::conditional_t<strided, Concat<List<Rows<T>>, Last>, Flat>;

  using Buffer = std::conditional_t<argument.is_packed(), std::conditional_t<strided, BitRows<T>, BitSpan<T>>,
                                    std::conditional_t<strided, SpanRows<T>, std::span<T>>>;
  /// Of the handle's checked call: always one.
  using Checked =
      std::conditional_t<by_value, T,
                         std::conditional_t<is_single, T*, std::conditional_t<is_kept, KeptSpan<T>, Buffer>>>;

  static CallArgument operand(Checked value) {
    if constexpr (is_single) {
      return std::span(value, value ? 1 : 0);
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
