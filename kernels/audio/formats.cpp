// Sample formats and channel layouts.
#include <loopsmith/audio.hpp>

#include <array>
#include <cmath>
#include <string>
#include <vector>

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

constexpr int most_channels = 8;

/// A value has at most four channels, so a larger frame is held as pairs of samples.
struct Frame {
  Frame(int sample_size, int channel_count)
      : sample(integer_lane(sample_size, false)), channels(channel_count) {
    if (channels < 1 || channels > most_channels || channels % group() != 0) {
      throw Error("kernel 'interleave': it takes 1, 2, 3, 4, 6 or 8 channels, not " +
                  std::to_string(channels));
    }
  }

  [[nodiscard]] int group() const { return channels > 4 ? 2 : 1; }
  [[nodiscard]] Type type() const {
    return {integer_lane(size_of(sample) * group(), false), channels / group()};
  }

  Lane sample;
  int channels;
};

constexpr Kernel interleaving{"interleave", [](int sample_size, int channels, Builder& builder) {
                                const Frame frame(sample_size, channels);
                                Out<Any> out = builder.out(frame.type());
                                std::vector<Operand> groups;
                                for (int c = 0; c < channels; c += frame.group()) {
                                  Expr group = builder.in(frame.sample);
                                  if (frame.group() == 2) group = combine(group, builder.in(frame.sample));
                                  groups.emplace_back(bit_cast(frame.type().lane, group));
                                }
                                out = combine(std::span<const Operand>(groups));
                              }};

constexpr Kernel deinterleaving{"deinterleave", [](int sample_size, int channels, Builder& builder) {
                                  const Frame frame(sample_size, channels);
                                  const Expr in = builder.in(frame.type());
                                  for (int c = 0; c < channels; ++c) {
                                    builder.out(frame.sample) =
                                        bit_cast({frame.sample, frame.group()},
                                                 in[c / frame.group()])[c % frame.group()];
                                  }
                                }};

template <class Plane>
void call(const DynamicFunction& function, Slot frames, std::span<Plane* const> planes, std::size_t count) {
  const std::size_t channels = function.signature().arguments.size() - 1;
  if (planes.size() != channels) {
    throw Error("kernel '" + std::string(function.name()) + "': " + std::to_string(planes.size()) +
                " planes were given for " + std::to_string(channels) + " channels");
  }
  std::array<Slot, most_channels + 2> parameters{frames};
  for (std::size_t c = 0; c < channels; ++c) parameters[1 + c] = planes[c];
  parameters[1 + channels] = count;
  function(std::span(parameters).first(channels + 2));
}

}  // namespace

DynamicFunction convert(Format to, Format from, const Options& options) {
  return specialize(options, conversion, to, from);
}

template <Storable T>
Interleaver<T>::Interleaver(int channels, const Options& options)
    : interleave_(specialize(options, interleaving, sizeof(T), channels)),
      deinterleave_(specialize(options, deinterleaving, sizeof(T), channels)) {}

template <Storable T>
void Interleaver<T>::interleave(T* frames, std::span<const T* const> planes, std::size_t frame_count) const {
  call(interleave_, frames, planes, frame_count);
}

template <Storable T>
void Interleaver<T>::deinterleave(std::span<T* const> planes, const T* frames,
                                  std::size_t frame_count) const {
  call(deinterleave_, frames, planes, frame_count);
}

template class Interleaver<std::int16_t>;
template class Interleaver<std::int32_t>;
template class Interleaver<float>;

}  // namespace loopsmith::audio
