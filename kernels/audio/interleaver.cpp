// Channel layouts. Each plane is an argument, of which a kernel has only so many. So the widest frames are
// moved a group of channels at a time, through a tile of narrow frames on the stack.
#include <loopsmith/audio.hpp>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

namespace loopsmith::audio {
namespace {

constexpr std::size_t widest_frame = 32;
constexpr std::size_t group = 16;
constexpr std::size_t tile_frames = 64;

int kernel_channels(int channels) {
  if (channels < 1)
    throw Error("kernel 'interleave': it takes at least 1 channel, not " + std::to_string(channels));
  return channels <= int{widest_frame} ? channels : int{group};
}

constexpr Kernel interleaving{"interleave", [](Lane sample, int channels, Builder& builder) {
                                Out<Any> frame = builder.out({sample, channels});
                                std::vector<Operand> planes;
                                planes.reserve(channels);
                                for (int c = 0; c < channels; ++c) planes.emplace_back(builder.in(sample));
                                frame = combine(std::span<const Operand>(planes));
                              }};

constexpr Kernel deinterleaving{"deinterleave", [](Lane sample, int channels, Builder& builder) {
                                  const Expr frame = builder.in({sample, channels});
                                  for (int c = 0; c < channels; ++c) builder.out(sample) = frame[c];
                                }};

void check_planes(const DynamicFunction& function, std::size_t planes, std::size_t channels) {
  if (planes == channels) return;
  throw Error("kernel '" + std::string(function.name()) + "': " + std::to_string(planes) +
              " planes were given for " + std::to_string(channels) + " channels");
}

/// On `count` samples of each plane, from sample `first` on.
template <class Plane>
void call(const DynamicFunction& function, Slot frames, std::span<Plane* const> planes, std::size_t first,
          std::size_t count) {
  std::array<Slot, widest_frame + 2> parameters;
  parameters[0] = frames;
  for (std::size_t c = 0; c < planes.size(); ++c) parameters[1 + c] = planes[c] + first;
  parameters[1 + planes.size()] = count;
  function(std::span(parameters).first(planes.size() + 2));
}

/// Calls `move(channel, first, count)` for each tile. The last group overlaps the one before it.
void for_each_tile(std::size_t channels, std::size_t frame_count, const auto& move) {
  for (std::size_t first = 0; first < frame_count; first += tile_frames) {
    for (std::size_t channel = 0; channel < channels; channel += group) {
      move(std::min(channel, channels - group), first, std::min(tile_frames, frame_count - first));
    }
  }
}

}  // namespace

template <Storable T>
Interleaver<T>::Interleaver(int channels, const Options& options)
    : channels_(channels),
      interleave_(
          specialize(options, interleaving, integer_lane(sizeof(T), false), kernel_channels(channels))),
      deinterleave_(
          specialize(options, deinterleaving, integer_lane(sizeof(T), false), kernel_channels(channels))) {}

template <Storable T>
void Interleaver<T>::interleave(T* frames, std::span<const T* const> planes, std::size_t frame_count) const {
  check_planes(interleave_, planes.size(), channels_);
  if (channels_ <= widest_frame) return call(interleave_, frames, planes, 0, frame_count);
  std::array<T, tile_frames * group> tile;
  for_each_tile(channels_, frame_count, [&](std::size_t channel, std::size_t first, std::size_t count) {
    call(interleave_, tile.data(), planes.subspan(channel, group), first, count);
    for (std::size_t i = 0; i < count; ++i)
      std::copy_n(&tile[i * group], group, frames + (first + i) * channels_ + channel);
  });
}

template <Storable T>
void Interleaver<T>::deinterleave(std::span<T* const> planes, const T* frames,
                                  std::size_t frame_count) const {
  check_planes(deinterleave_, planes.size(), channels_);
  if (channels_ <= widest_frame) return call(deinterleave_, frames, planes, 0, frame_count);
  std::array<T, tile_frames * group> tile;
  for_each_tile(channels_, frame_count, [&](std::size_t channel, std::size_t first, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i)
      std::copy_n(frames + (first + i) * channels_ + channel, group, &tile[i * group]);
    call(deinterleave_, tile.data(), planes.subspan(channel, group), first, count);
  });
}

template class Interleaver<std::int16_t>;
template class Interleaver<std::int32_t>;
template class Interleaver<float>;

}  // namespace loopsmith::audio
