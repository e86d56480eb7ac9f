// Ready-made kernels for arrays of numbers. Each request compiles or finds a kernel and returns its handle.
// docs/kernels.md gives the exact arithmetic. Bad parameters throw Error.
#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <type_traits>

#include <loopsmith/export.h>
#include <loopsmith/loopsmith.hpp>

namespace loopsmith::numeric {

template <class T>
concept Real = std::same_as<T, float> || std::same_as<T, double>;

template <class T>
concept Quantized =
    std::same_as<T, std::uint8_t> || std::same_as<T, std::int8_t> || std::same_as<T, std::int16_t>;

template <class T>
using DotResult = std::conditional_t<Real<T>, T, std::int64_t>;

namespace detail {

// Compilers disagree on how to mangle a function template with constraints, so the library exports members of
// class templates instead.

template <class T>
struct LOOPSMITH_API Reals {
  static Function<InOut<T>, In<T>, Uniform<T>> axpy(const Options& options);
  static Function<Out<T>, In<T>> polynomial(std::span<const T> coefficients, const Options& options);
  static Function<Out<T>, In<T>> sigmoid(const Options& options);
};

template <class T>
struct LOOPSMITH_API Dot {
  static Function<Result<DotResult<T>>, In<T>, In<T>> dot(const Options& options);
};

template <class T>
struct LOOPSMITH_API Integers {
  static Function<Result<std::uint64_t>, In<T>, In<T>> sum_of_absolute_differences(const Options& options);
  static Function<Out<T>, In<float>> quantize(float scale, int zero_point, const Options& options);
  static Function<Out<float>, In<T>> dequantize(float scale, int zero_point, const Options& options);
};

}  // namespace detail

/// y = a * x + y, called with y, x and a.
template <Real T>
[[nodiscard]] Function<InOut<T>, In<T>, Uniform<T>> axpy(const Options& options = {}) {
  return detail::Reals<T>::axpy(options);
}

/// out = coefficients[0] + coefficients[1] * x + ..., by Horner's rule.
template <Real T>
[[nodiscard]] Function<Out<T>, In<T>> polynomial(std::span<const T> coefficients,
                                                 const Options& options = {}) {
  return detail::Reals<T>::polynomial(coefficients, options);
}

/// out = 1 / (1 + exp(-x))
template <Real T>
[[nodiscard]] Function<Out<T>, In<T>> sigmoid(const Options& options = {}) {
  return detail::Reals<T>::sigmoid(options);
}

/// The sum of a[i] * b[i]: exact for integers, and in no particular order for floats.
template <class T>
  requires Real<T> || Quantized<T>
[[nodiscard]] Function<Result<DotResult<T>>, In<T>, In<T>> dot(const Options& options = {}) {
  return detail::Dot<T>::dot(options);
}

/// The sum of |a[i] - b[i]|.
template <Quantized T>
[[nodiscard]] Function<Result<std::uint64_t>, In<T>, In<T>> sum_of_absolute_differences(
    const Options& options = {}) {
  return detail::Integers<T>::sum_of_absolute_differences(options);
}

/// out = round(x / scale) + zero_point, saturated. NaN gives `zero_point`. `scale` must be positive, and
/// `zero_point` fit `T`.
template <Quantized T>
[[nodiscard]] Function<Out<T>, In<float>> quantize(float scale, int zero_point, const Options& options = {}) {
  return detail::Integers<T>::quantize(scale, zero_point, options);
}

/// out = (q - zero_point) * scale
template <Quantized T>
[[nodiscard]] Function<Out<float>, In<T>> dequantize(float scale, int zero_point,
                                                     const Options& options = {}) {
  return detail::Integers<T>::dequantize(scale, zero_point, options);
}

}  // namespace loopsmith::numeric
