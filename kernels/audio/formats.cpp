// Sample formats.
#include <loopsmith/audio.hpp>

#include <cmath>

namespace loopsmith::audio {
namespace {

using enum Lane;

struct Layout {
  Type stored;
  Lane computed;  // A signed integer, or the float itself.
  int bits;

  [[nodiscard]] double full_scale() const { return std::ldexp(1.0, bits - 1); }
};

Layout layout_of(Format format) {
  switch (format) {
    case Format::u8: return {u8, i8, 8};
    case Format::s16: return {i16, i16, 16};
    case Format::s24: return {{u8, 3}, i32, 24};
    case Format::s32: return {i32, i32, 32};
    case Format::f32: return {f32, f32, 1};
    case Format::f64: return {f64, f64, 1};
  }
  throw Error("kernel 'convert': there is no such sample format");
}

Expr decode(Format format, Expr stored) {
  if (format == Format::u8) return cast(i8, stored ^ 128);
  return format == Format::s24 ? bit_cast(i32, combine(0, stored)) >> 8 : stored;
}

Expr encode(Format format, Expr sample) {
  if (format == Format::u8) return cast(u8, sample) ^ 128;
  return format == Format::s24 ? swizzle<0, 1, 2>(bit_cast({u8, 4}, sample)) : sample;
}

Expr rescale(const Layout& to, const Layout& from, Expr sample) {
  const double ratio = to.full_scale() / from.full_scale();
  if (is_float(to.computed)) return cast(to.computed, sample) * ratio;
  if (is_float(from.computed)) {
    const Expr whole = cast(to.computed, round(sample * ratio));
    return clamp(whole, -to.full_scale(), to.full_scale() - 1);
  }
  if (to.bits >= from.bits) return cast(to.computed, sample) << (to.bits - from.bits);
  // The one result too large for the narrower format would come from the top half step.
  const int dropped = from.bits - to.bits;
  const int half = 1 << (dropped - 1);
  return cast(to.computed, (min(sample, from.full_scale() - 1 - half) + half) >> dropped);
}

constexpr Kernel conversion{
    "convert", [](Format to, Format from, Builder& builder) {
      Out<Any> out = builder.out(layout_of(to).stored);
      const Expr in = builder.in(layout_of(from).stored);
      out = to == from ? in : encode(to, rescale(layout_of(to), layout_of(from), decode(from, in)));
    }};

}  // namespace

DynamicFunction convert(Format to, Format from, const Options& options) {
  return specialize(options, conversion, to, from);
}

}  // namespace loopsmith::audio
