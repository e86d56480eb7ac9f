#include <loopsmith/numeric.hpp>

#include <cmath>
#include <string>
#include <utility>

namespace loopsmith::numeric::detail {
namespace {

using std::int16_t;
using std::int64_t;
using std::int8_t;
using std::uint64_t;
using std::uint8_t;

template <Quantized T>
void check_quantization(const std::string& kernel, float scale, int zero_point) {
  if (!std::isfinite(scale) || scale <= 0)
    throw Error("kernel '" + kernel + "': the scale must be positive and finite");
  if (!std::in_range<T>(zero_point)) {
    throw Error("kernel '" + kernel + "': the zero point " + std::to_string(zero_point) + " does not fit " +
                name_of(lane_of<T>));
  }
}

}  // namespace

template <class T>
Function<InOut<T>, In<T>, Uniform<T>> Reals<T>::axpy(const Options& options) {
  static constexpr Kernel kernel{"axpy", [](InOut<T> y, In<T> x, Uniform<T> a) { y += a * x; }};
  return specialize(options, kernel);
}

template <class T>
Function<Out<T>, In<T>> Reals<T>::polynomial(std::span<const T> coefficients, const Options& options) {
  static constexpr Kernel kernel{"polynomial", [](std::span<const T> baked, Out<T> out, In<T> x) {
                                   if (baked.empty())
                                     throw Error("kernel 'polynomial': it needs at least one coefficient");
                                   out = baked.back();
                                   for (std::size_t i = baked.size() - 1; i-- > 0;) out = out * x + baked[i];
                                 }};
  return specialize(options, kernel, coefficients);
}

template <class T>
Function<Out<T>, In<T>> Reals<T>::sigmoid(const Options& options) {
  static constexpr Kernel kernel{"sigmoid", [](Out<T> out, In<T> x) { out = 1 / (exp(-x) + 1); }};
  return specialize(options, kernel);
}

template <class T>
Function<Result<DotResult<T>>, In<T>, In<T>> Dot<T>::dot(const Options& options) {
  static constexpr Kernel kernel{"dot", [](Result<DotResult<T>> total, In<T> a, In<T> b) {
                                   using Product = std::conditional_t<Real<T>, T, std::int32_t>;
                                   total = sum(cast<Product>(a) * cast<Product>(b));
                                 }};
  return specialize(options, kernel);
}

template <class T>
Function<Result<uint64_t>, In<T>, In<T>> Integers<T>::sum_of_absolute_differences(const Options& options) {
  static constexpr Kernel kernel{"sum_of_absolute_differences", [](Result<uint64_t> total, In<T> a, In<T> b) {
                                   total = sum(abs_diff(a, b));
                                 }};
  return specialize(options, kernel);
}

template <class T>
Function<Out<T>, In<float>> Integers<T>::quantize(float scale, int zero_point, const Options& options) {
  static constexpr Kernel kernel{"quantize", [](float step, int zero, Out<T> out, In<float> x) {
                                   check_quantization<T>("quantize", step, zero);
                                   const Value<float> steps = round(x / step);
                                   out = cast<T>(zero == 0 ? steps : select(isnan(steps), 0, steps) + zero);
                                 }};
  return specialize(options, kernel, scale, zero_point);
}

template <class T>
Function<Out<float>, In<T>> Integers<T>::dequantize(float scale, int zero_point, const Options& options) {
  static constexpr Kernel kernel{"dequantize", [](float step, int zero, Out<float> out, In<T> q) {
                                   check_quantization<T>("dequantize", step, zero);
                                   out = cast<float>(cast<std::int32_t>(q) - zero) * step;
                                 }};
  return specialize(options, kernel, scale, zero_point);
}

template struct Reals<float>;
template struct Reals<double>;
template struct Integers<uint8_t>;
template struct Integers<int8_t>;
template struct Integers<int16_t>;
template struct Dot<float>;
template struct Dot<double>;
template struct Dot<uint8_t>;
template struct Dot<int8_t>;
template struct Dot<int16_t>;

}  // namespace loopsmith::numeric::detail
