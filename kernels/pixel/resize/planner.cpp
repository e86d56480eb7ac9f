#include "kernels/pixel/resize/planner.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>
#include <utility>

#include "kernels/pixel/codec.hpp"
#include "kernels/pixel/filter.hpp"

namespace loopsmith::pixel::detail {
namespace {

/// How all samples are held, if the filters can read and write the format as it is.
std::optional<Coding> coding_of(const Format& format) {
  if (format.layout == Layout::palette || is_in_blocks(format) || interleaves_chroma(format))
    return std::nullopt;
  const int bits = depth_of(format);
  const Lane word = lane_for(bits);
  const int lane_bits = 8 * size_of(word);
  if ((format.number == Number::floating) != (bits == 32) ||
      (format.byte_order == ByteOrder::big && bits > 8))
    return std::nullopt;
  const Components components(format);
  const Channels channels = channels_of(format);
  const int shift = fields_of(format)[channels[0]].offset % lane_bits;
  for (const Channel each : channels) {
    const Field field = fields_of(format)[each];
    const std::size_t index = components.index_of(each);
    // Luma, chroma and alpha have levels of their own, and the lanes of an element are treated alike.
    const bool mixed = format.is_yuv() && std::ranges::any_of(channels, [&](Channel other) {
                         return other != each && components.index_of(other) == index &&
                                !(is_chroma(format, each) && is_chroma(format, other));
                       });
    const int lanes = 8 * components[index].size / lane_bits;
    if (mixed || field.bits != bits || field.offset % lane_bits != shift || shift + bits > lane_bits ||
        lanes > (format.is_yuv() ? 2 : 4) || lanes * lane_bits != 8 * components[index].size) {
      return std::nullopt;
    }
  }
  const Lane lane = bits == 32 ? Lane::f32 : format.number == Number::fixed ? Lane::i16 : word;
  return Coding{lane, static_cast<std::uint8_t>(shift), static_cast<std::uint8_t>(bits)};
}

/// For a format that has a Coding: the same channels in the same lanes, with other samples.
Format with_samples(const Format& format, int bits, Number number) {
  const int old_size = size_of(lane_for(depth_of(format)));
  const int size = size_of(lane_for(bits));
  const auto byte = [](int value) { return static_cast<std::uint8_t>(value); };
  Format changed = format;
  for (Field* field : {&changed.red, &changed.green, &changed.blue, &changed.alpha}) {
    if (field->bits == 0) continue;
    *field = {byte(field->offset / (8 * old_size) * 8 * size), byte(bits), field->plane,
              byte(field->step / old_size * size)};
  }
  changed.bytes = byte(format.bytes / old_size * size);
  if (changed.layout == Layout::packed && bits % 8 != 0) changed.layout = Layout::planar;
  changed.number = number;
  changed.byte_order = ByteOrder::little;
  return changed;
}

/// Whether filtering each component of one format gives a whole component of the other.
bool has_same_lanes(const Format& from, const Format& to) {
  if (!coding_of(from) || !coding_of(to) || channels_of(from) != channels_of(to)) return false;
  const Components in(from);
  const Components out(to);
  // Where a channel is in its element, and how many lanes that has.
  const auto place = [](const Format& format, const Components& components, Channel channel) {
    const int size = size_of(lane_for(depth_of(format)));
    return std::tuple(components.index_of(channel), fields_of(format)[channel].offset / (8 * size),
                      components[components.index_of(channel)].size / size);
  };
  std::size_t lanes = 0;
  for (const Component& component : out) lanes += component.size / size_of(lane_for(depth_of(to)));
  return lanes == channels_of(to).size() && std::ranges::all_of(channels_of(to), [&](Channel each) {
           return place(from, in, each) == place(to, out, each);
         });
}

Format with_grid_of(Format format, const Format& model) {
  const bool has_chroma = format.is_yuv() && format.blue.bits != 0;
  format.subsampling = has_chroma ? model.subsampling : Subsampling{};
  format.siting = format.is_subsampled() ? model.siting : Siting::unstated;
  return format;
}

Format unsubsampled(const Format& format) { return with_grid_of(format, {}); }

/// Whether the compositing loop would do wrong to repeat or average the format's chroma, or is unable to.
bool is_sited(const Format& format) { return format.is_subsampled() && format.siting != Siting::unstated; }
bool needs_filter(const Format& format) { return is_sited(format) || has_sparse_chroma(format); }

/// How chroma goes from one grid to another along an axis, when the size stays.
enum class Move : std::uint8_t { none, repeat, average, filter };

Move move_of(const Format& from, const Format& to, int axis) {
  const ChromaGrid in = chroma_grid(from, axis);
  const ChromaGrid out = chroma_grid(to, axis);
  if (in.step == out.step) return in != out && is_sited(from) && is_sited(to) ? Move::filter : Move::none;
  if (is_sited(in.step > out.step ? from : to)) return Move::filter;
  return in.step > out.step ? Move::repeat : Move::average;
}

/// Premultiplied colour is how a picture looks over black, so that takes no more than to forget its alpha.
Picture over_black(Picture picture) {
  Format& format = picture.shape.format;
  const bool keeps_first_plane = format.green.plane == 0 || format.alpha.plane != 0;
  if (format.alpha_mode != Alpha::premultiplied || format.green.bits == 0 || !keeps_first_plane)
    return picture;
  format.alpha = {};
  format.alpha_mode = Alpha::opaque;
  picture.buffers.resize(Components(format).size());
  return picture;
}

/// Grey is luma, if both weigh the colours alike and nothing is done to those on the way.
bool needs_chroma(const Format& from, const Format& to, bool linear_light) {
  const bool is_luma = to.is_grey() || (to.is_yuv() && to.blue.bits == 0);
  return !is_luma || from.matrix != to.matrix || linear_light ||
         changes_colour(from.color_space, to.color_space);
}

Format without_chroma(Format format) {
  format.red = format.blue = {};
  return unsubsampled(format);
}

/// For a picture that has a plane for each channel.
Picture without_chroma_planes(const Picture& picture) {
  const auto& [width, height, format] = picture.shape;
  Picture luma{{width, height, planar_like(without_chroma(format))}, {}};
  for (const Channel each : channels_of(luma.shape.format))
    luma.buffers.push_back(picture.buffers[Components(format).index_of(each)]);
  return luma;
}

/// The picture that `filter(channel, buffer, resampling)` makes of each component, given its first channel.
template <class Function>
Picture by_component(const Picture& picture, const ImageShape& goal, const Function& filter) {
  const Format& from = picture.shape.format;
  const Components components(from);
  const Coding coding = coding_of(from).value();
  Picture result{goal, {}};
  for (const Channel each : channels_of(from)) {
    const std::size_t index = components.index_of(each);
    if (index < result.buffers.size()) continue;
    const Levels in = levels_of(from, each);
    const Levels out = levels_of(goal.format, each);
    const double gain = out.span / in.span;
    const int lanes = components[index].size / size_of(coding.lane);
    result.buffers.push_back(
        filter(each, picture.buffers[index],
               Resampling{lanes, coding, coding_of(goal.format).value(), gain, out.zero - in.zero * gain}));
  }
  return result;
}

}  // namespace

bool moves_chroma(const Format& from, const Format& to) {
  return move_of(from, to, 0) == Move::filter || move_of(from, to, 1) == Move::filter;
}

Depth Planner::depth_for(const Format& from, const Format& to, bool linear_light) {
  // Dividing by alpha magnifies errors, and so does the steep start of a curve.
  const bool magnifies = linear_light ||
                         (from.alpha_mode != Alpha::opaque && to.alpha_mode == Alpha::straight) ||
                         (from.alpha_mode == Alpha::straight && (depth_of(to) > 8 || from.is_yuv()));
  return magnifies || depth_of(from) > 10 || depth_of(to) > 10 ? Depth::real : Depth::fixed;
}

Picture Planner::source(bool reads_chroma) {
  Picture picture{workshop_.chain->source(), {}};
  Format& format = picture.shape.format;
  const bool drops_chroma = !reads_chroma && format.is_yuv();
  if (drops_chroma && !is_in_blocks(format)) format = without_chroma(format);
  for (const Component& component : Components(format))
    picture.buffers.push_back(workshop_.chain->add_source(component));
  if (is_in_blocks(format)) {
    picture = add_unpacking(workshop_, picture);
    if (drops_chroma) picture = without_chroma_planes(picture);
  }
  first_buffer_ = picture.buffers[0];
  return picture;
}

Format Planner::working_planes(const Format& format) const {
  return depth_ == Depth::real ? planar_like(format, 32, Number::floating)
                               : planar_like(format, 16, Number::fixed);
}

Picture Planner::through_loop(const Picture& picture, const Format& format, bool last) {
  const Format& from = picture.shape.format;
  const Variant variant{.peak = peak_to_map(resizing_.tone_mapping, from.color_space, format.color_space),
                        .overshoots = std::exchange(overshoots_, false),
                        .curve = curve_,
                        .dither = last && resizing_.dither};
  curve_ = curve_ == Curve::remove ? Curve::restore : Curve::keep;
  return add_conversion(workshop_, picture, format, variant);
}

// The values stay as they are, so that this may come before any conversion that is still owed.
Picture Planner::in_lanes(const Picture& picture, const Format& goal) const {
  Format from = picture.shape.format;
  const bool needs_planes = has_sparse_chroma(goal) && !has_same_lanes(from, goal);
  if (coding_of(from) && !needs_planes) return picture;
  if (from.layout == Layout::palette) return add_conversion(workshop_, picture, entry_format(from));
  const Format planar = planar_like(from);
  return add_conversion(workshop_, picture,
                        coding_of(planar) && depth_of(from) >= 8 ? planar : working_planes(from));
}

// Straight alpha and transfer curves have to go before filtering. So does the matrix on the way to subsampled
// YUV, since chroma can then be filtered once, straight to its own size.
Picture Planner::prepared(Picture picture, const Format& goal) {
  if (goal.alpha_mode == Alpha::opaque && !resizing_.linear_light &&
      !changes_colour(picture.shape.format.color_space, goal.color_space)) {
    picture = over_black(picture);
  }
  const Format& stored = picture.shape.format;
  const Format from = stored.layout == Layout::palette ? entry_format(stored) : stored;
  const bool mixes_pixels = resizing_.filter != Filter::nearest;
  const bool linear = mixes_pixels && resizing_.linear_light && from.color_space.transfer != Transfer::linear;
  const bool straight = mixes_pixels && from.alpha_mode == Alpha::straight;
  const bool has_alpha = from.alpha_mode != Alpha::opaque;
  const bool same_colour = !linear && !changes_colour(from.color_space, goal.color_space);
  const bool to_yuv = !from.is_yuv() && goal.is_subsampled() && same_colour && depth_ != Depth::bytes &&
                      !(has_alpha && goal.alpha_mode == Alpha::straight);
  if (!linear && !straight && !to_yuv) return in_lanes(picture, goal);

  const bool keeps_alpha = has_alpha && (goal.alpha_mode != Alpha::opaque || !same_colour);
  const Alpha mode = keeps_alpha ? Alpha::premultiplied : Alpha::opaque;
  const bool stays_yuv = same_colour && goal.is_subsampled() && depth_ != Depth::bytes &&
                         !(has_alpha && goal.alpha_mode == Alpha::straight);
  Format format = stays_yuv ? formats::planar_yuv(8, {}, mode).with(goal.matrix, goal.range)
                            : formats::planar_rgb(8, mode);
  if (from.is_grey() && !stays_yuv) format.red = format.blue = format.green;
  format = working_planes(format.with(from.color_space));
  // A gather reads all channels of a packed pixel at once.
  if (!workshop_.bakes_positions && !stays_yuv) {
    const Format bytes = (keeps_alpha ? formats::rgba8_premul : formats::rgbx8).with(from.color_space);
    format = depth_ == Depth::bytes ? bytes : with_samples(bytes, depth_of(format), format.number);
  }
  if (linear) curve_ = Curve::remove;
  return converted(picture, format, false);
}

Format Planner::filtered_format(const Format& from, const Format& goal, bool keeps_channels,
                                bool last) const {
  const bool rounds = keeps_channels && !(last && resizing_.dither && !has_sparse_chroma(goal));
  if (rounds && has_same_lanes(from, goal) && !overshoots_) return goal;
  Format format = with_grid_of(from, keeps_channels ? goal : Format{});
  if (rounds && coding_of(planar_like(goal))) {
    // All that is left to do is to move the samples about.
    format.range = goal.range;
    return with_samples(format, depth_of(goal), goal.number);
  }
  if (depth_ == Depth::bytes) return with_samples(format, 8, Number::normalized);
  return depth_ == Depth::real ? with_samples(format, 32, Number::floating)
                               : with_samples(format, 16, Number::fixed);
}

Picture Planner::resampled(const Picture& picture, const ImageShape& goal,
                           const std::array<Stretch, 2>* stretches) {
  const Format& from = picture.shape.format;
  const Format& to = goal.format;
  const auto taps_for = [&](bool chroma, int axis) {
    const std::int64_t size = axis == 0 ? picture.shape.width : picture.shape.height;
    const std::int64_t count = axis == 0 ? goal.width : goal.height;
    const Stretch stretch = stretches ? (*stretches)[axis] : Stretch{0, static_cast<double>(size)};
    Move move = stretches ? Move::filter : move_of(from, to, axis);
    if (!chroma) move = stretches ? move : Move::none;
    const auto grid_of = [&](const Format& format) {
      if (!chroma) return ChromaGrid{};
      return chroma_grid(move == Move::filter ? format : format.with(Siting::unstated), axis);
    };
    const ChromaGrid in = grid_of(from);
    const ChromaGrid out = grid_of(to);
    const auto samples = [](std::int64_t pixels, ChromaGrid grid) {
      return (pixels - 1) / static_cast<std::int64_t>(grid.step) + 1;
    };
    const Axis placing{.inputs = samples(size, in),
                       .outputs = samples(count, out),
                       .origin = (stretch.origin - in.first) / in.step + 0.5,
                       .phase = out.first / out.step,
                       .extent = stretch.extent * out.step / in.step,
                       .divisor = static_cast<double>(count)};
    if (move == Move::average) return Taps::averaging(placing);
    return Taps(placing, move == Move::filter ? resizing_.filter : Filter::nearest, edge_);
  };

  std::array<std::optional<std::array<Taps, 2>>, 2> taps;
  return by_component(picture, goal, [&](Channel channel, BufferId buffer, Resampling resampling) {
    const bool chroma = is_chroma(from, channel) && (from.is_subsampled() || to.is_subsampled());
    std::optional<std::array<Taps, 2>>& both = taps[chroma ? 1 : 0];
    if (!both) both = {taps_for(chroma, 0), taps_for(chroma, 1)};
    const auto& [across, down] = *both;
    // Where whole pixels are rounded, their colour can be limited to their alpha on the way.
    if (overshoots_ && picture.buffers.size() == 1 && to.number == Number::normalized &&
        curve_ == Curve::keep && ends_going_down(workshop_, resampling.from, across, down)) {
      resampling.alpha = to.alpha.offset / (8 * size_of(resampling.to.lane));
      overshoots_ = false;
    }
    return add_resampling(workshop_, buffer, resampling, across, down);
  });
}

Picture Planner::blurred(Picture picture, const Format& goal, const Blur& blur) {
  picture = prepared(picture, goal);
  const auto& [width, height, from] = picture.shape;
  const bool keeps_channels = shares_channels(from, goal) && from.subsampling == goal.subsampling;
  const Format format = with_grid_of(filtered_format(from, goal, keeps_channels, true), from);
  return by_component(
      picture, {width, height, format}, [&](Channel channel, BufferId buffer, const Resampling& step) {
        const auto [x_shift, y_shift] = subsampling_of(picture.shape.format, channel);
        const std::array size = {-(-picture.shape.width >> x_shift), -(-picture.shape.height >> y_shift)};
        const std::array extent = {std::ldexp(blur.extent[0], -x_shift),
                                   std::ldexp(blur.extent[1], -y_shift)};
        if (!blur.is_box) return add_gaussian(workshop_, buffer, step, size, extent);
        return add_box(workshop_, buffer, step, size,
                       {static_cast<std::int64_t>(extent[0]), static_cast<std::int64_t>(extent[1])});
      });
}

Picture Planner::scaled(Picture picture, const ImageShape& goal, const std::array<Stretch, 2>& stretches,
                        bool may_finish) {
  picture = prepared(picture, goal.format);
  const Format& from = picture.shape.format;
  const bool keeps_channels = curve_ == Curve::keep && shares_channels(from, goal.format) &&
                              (!has_sparse_chroma(goal.format) || has_same_lanes(from, goal.format));
  const bool rings = has_negative_lobes(resizing_.filter) && from.alpha_mode == Alpha::premultiplied;
  overshoots_ = rings && !is_opaque_ && !has_sparse_chroma(goal.format);
  Format format = filtered_format(from, goal.format, keeps_channels && may_finish, true);
  if (!may_finish && keeps_channels) format = with_grid_of(format, goal.format);
  return resampled(picture, {goal.width, goal.height, format}, &stretches);
}

Picture Planner::converted(Picture picture, const Format& format, bool last) {
  const auto filter_to = [&](const Format& goal, bool keeps_channels) {
    picture = in_lanes(picture, goal);
    const Format next = filtered_format(picture.shape.format, goal, keeps_channels, last);
    picture = resampled(picture, {picture.shape.width, picture.shape.height, next}, nullptr);
  };
  const auto is_done = [&] {
    return picture.shape.format == format && curve_ == Curve::keep && !overshoots_ &&
           picture.buffers[0] != first_buffer_;
  };
  if (is_done()) return picture;

  const Format from = picture.shape.format;
  const bool keeps_channels = curve_ == Curve::keep && shares_channels(from, format) &&
                              (!has_sparse_chroma(format) || channels_of(from) == channels_of(format));
  if (keeps_channels) {
    if (moves_chroma(from, format) || has_sparse_chroma(from) || has_sparse_chroma(format)) {
      // A loop is needed to bring alpha back into its range, and it must come while chroma is in step.
      if (overshoots_) picture = through_loop(picture, from, false);
      filter_to(format, true);
    }
  } else {
    if (needs_filter(from)) filter_to(unsubsampled(from), false);
    if (needs_filter(format)) {
      // Colours are brought into the gamut only on their way to integers.
      Format planes = working_planes(unsubsampled(format));
      if (changes_colour(from.color_space, format.color_space) && format.number != Number::floating)
        planes = planar_like(planes, 16, depth_of(format) <= 10 ? Number::fixed : Number::normalized);
      picture = through_loop(picture, planes, false);
      filter_to(format, true);
    }
  }
  return is_done() ? picture : through_loop(picture, format, last);
}

void add_passes(Chain& chain, const ChainRequest& request) {
  const auto& [destination, source, resizing, blur, is_opaque] = request;
  const Format& stored = destination.format;
  const bool packs = stored.layout == Layout::palette || is_in_blocks(stored) || interleaves_chroma(stored);
  const Format format = stored.layout == Layout::palette ? entry_format(stored)
                        : packs                          ? planar_like(stored)
                                                         : stored;
  const Region region = resizing.region.value_or(
      Region{0, 0, static_cast<double>(source.width), static_cast<double>(source.height)});
  const bool scales = is_scaled(request);

  Planner planner({&chain, resizing.options, resizing.specializer, true}, resizing, Edge::reflect,
                  Planner::depth_for(source.format, format, scales && resizing.linear_light));
  Picture picture = planner.source(needs_chroma(source.format, format, resizing.linear_light));
  if (is_opaque) planner.assume_opaque();
  if (blur) picture = planner.blurred(picture, format, *blur);
  if (scales) {
    picture = planner.scaled(picture, {destination.width, destination.height, format},
                             {{{region.x, region.width}, {region.y, region.height}}}, true);
  }
  picture = planner.converted(picture, format, true);
  if (packs) picture = add_packing({&chain, resizing.options, resizing.specializer, true}, picture, stored);
  chain.finish(destination, picture.buffers, true);
}

}  // namespace loopsmith::pixel::detail
