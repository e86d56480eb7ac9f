#include <loopsmith/numeric.hpp>

#include <cmath>
#include <string>
#include <utility>

namespace loopsmith::numeric {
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

template <Real T>
Function<InOut<T>, In<T>, Uniform<T>> axpy(const Options& options) {
  static constexpr Kernel kernel{"axpy", [](InOut<T> y, In<T> x, Uniform<T> a) { y += a * x; }};
  return specialize(options, kernel);
}

template <Real T>
Function<Out<T>, In<T>> polynomial(std::span<const T> coefficients, const Options& options) {
  static constexpr Kernel kernel{"polynomial", [](std::span<const T> baked, Out<T> out, In<T> x) {
                                   if (baked.empty())
                                     throw Error("kernel 'polynomial': it needs at least one coefficient");
                                   out = baked.back();
                                   for (std::size_t i = baked.size() - 1; i-- > 0;) out = out * x + baked[i];
                                 }};
  return specialize(options, kernel, coefficients);
}

template <Real T>
Function<Out<T>, In<T>> sigmoid(const Options& options) {
  static constexpr Kernel kernel{"sigmoid", [](Out<T> out, In<T> x) { out = 1 / (exp(-x) + 1); }};
  return specialize(options, kernel);
}

template <class T>
  requires Real<T> || Quantized<T>
Function<Result<DotResult<T>>, In<T>, In<T>> dot(const Options& options) {
  static constexpr Kernel kernel{"dot", [](Result<DotResult<T>> total, In<T> a, In<T> b) {
                                   using Product = std::conditional_t<Real<T>, T, std::int32_t>;
                                   total = sum(cast<Product>(a) * cast<Product>(b));
                                 }};
  return specialize(options, kernel);
}

template <Quantized T>
Function<Result<uint64_t>, In<T>, In<T>> sum_of_absolute_differences(const Options& options) {
  static constexpr Kernel kernel{"sum_of_absolute_differences", [](Result<uint64_t> total, In<T> a, In<T> b) {
                                   total = sum(abs_diff(a, b));
                                 }};
  return specialize(options, kernel);
}

template <Quantized T>
Function<Out<T>, In<float>> quantize(float scale, int zero_point, const Options& options) {
  static constexpr Kernel kernel{"quantize", [](float step, int zero, Out<T> out, In<float> x) {
                                   check_quantization<T>("quantize", step, zero);
                                   const Value<float> steps = round(x / step);
                                   out = cast<T>(zero == 0 ? steps : steps + zero);
                                 }};
  return specialize(options, kernel, scale, zero_point);
}

template <Quantized T>
Function<Out<float>, In<T>> dequantize(float scale, int zero_point, const Options& options) {
  static constexpr Kernel kernel{"dequantize", [](float step, int zero, Out<float> out, In<T> q) {
                                   check_quantization<T>("dequantize", step, zero);
                                   out = cast<float>(cast<std::int32_t>(q) - zero) * step;
                                 }};
  return specialize(options, kernel, scale, zero_point);
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define LOOPSMITH_FOR_REAL(T)                                                         \
  template Function<InOut<T>, In<T>, Uniform<T>> axpy<T>(const Options&);             \
  template Function<Out<T>, In<T>> polynomial<T>(std::span<const T>, const Options&); \
  template Function<Out<T>, In<T>> sigmoid<T>(const Options&);                        \
  template Function<Result<T>, In<T>, In<T>> dot<T>(const Options&)

#define LOOPSMITH_FOR_QUANTIZED(T)                                                                  \
  template Function<Result<int64_t>, In<T>, In<T>> dot<T>(const Options&);                          \
  template Function<Result<uint64_t>, In<T>, In<T>> sum_of_absolute_differences<T>(const Options&); \
  template Function<Out<T>, In<float>> quantize<T>(float, int, const Options&);                     \
  template Function<Out<float>, In<T>> dequantize<T>(float, int, const Options&)
// NOLINTEND(bugprone-macro-parentheses)

LOOPSMITH_FOR_REAL(float);
LOOPSMITH_FOR_REAL(double);
LOOPSMITH_FOR_QUANTIZED(uint8_t);
LOOPSMITH_FOR_QUANTIZED(int8_t);
LOOPSMITH_FOR_QUANTIZED(int16_t);

}  // namespace loopsmith::numeric
