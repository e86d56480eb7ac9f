#include "specializer/vector/structures.hpp"

#include <bit>

namespace loopsmith::vector {
namespace {

constexpr int most_channels = 4;

/// Whether `items` of `type` fill whole registers, channel by channel, in a body that wants them so.
bool is_planar(Body& body, Type type, int items) {
  const int size = size_of(type.lane);
  return body.selector.machine().has_structures && body.is_main() && !body.has_tail() && type.channels > 1 &&
         type.channels <= most_channels && body.geometry.share() <= size &&
         items * size % body.geometry.width == 0 && !body.views.layouts().is_dense(type.channels, true);
}

/// On some processors shuffles and plain stores are quicker.
bool is_worth_storing(const Processor& processor, int channels) {
  const auto cycles = [&](Work work, int count) {
    return static_cast<double>(count * processor.cost(work).cycles) /
           std::popcount(processor.cost(work).ports);
  };
  const int shuffles = channels * (channels == 3 ? 3 : channels / 2);
  return cycles(Work::permute_bytes, channels) <
         cycles(Work::shuffle, shuffles) + static_cast<double>(channels) / processor.stores;
}

}  // namespace

std::optional<View> load_structures(Body& body, const Node& node, std::uint32_t stream, int offset) {
  const Argument& array = body.program.signature.arguments[node.argument];
  const auto items = static_cast<int>(array.rate.items_for(body.geometry.step));
  if (node.type != array.type || array.rate.items != 1 || !is_planar(body, node.type, items))
    return std::nullopt;
  const int size = size_of(node.type.lane);
  const int width = body.geometry.width;
  const int channels = node.type.channels;
  const int per_channel = items * size / width;
  Scratch<Reg> loads;
  for (int i = 0; i < per_channel * channels; ++i) {
    loads.push_back(
        body.selector.add({.kind = Inst::Kind::load,
                           .lane = integer_lane(size, false),
                           .size = static_cast<std::uint8_t>(channels * width),
                           .immediate = offset + i / channels * channels * width + i % channels * size,
                           .id = stream,
                           .level = Level::step}));
  }
  Layout layout = body.canonical(size, node);
  layout.order = body.views.layouts().order_of([&](int e) { return e / array.rate.elements * size; });
  layout.per_group = static_cast<std::uint16_t>(per_channel);
  layout.channel = ChannelOffsets::of(channels, [&](int c) { return c * per_channel * width; });
  return body.views.define(layout, channels, [&](int i) {
    return loads[i % per_channel * channels + std::min(i / per_channel, channels - 1)];
  });
}

bool store_structures(Body& body, const ir::Effect& effect) {
  const Type type = body.program[effect.value].type;
  const int channels = type.channels;
  if (!body.program.signature.arguments[effect.argument].rate.is_one() ||
      !is_planar(body, type, body.geometry.step) ||
      !is_worth_storing(*body.selector.machine().processor, channels))
    return false;
  const Layout layout = body.views.layouts().canonical(size_of(type.lane), channels, true);
  const Registers planes = body.views.in_layout(body.values[effect.value], layout);
  Inst store{.kind = Inst::Kind::store,
             .lane = integer_lane(layout.lane_size, false),
             .size = static_cast<std::uint8_t>(channels * body.geometry.width),
             .id = body.stream_of(effect.argument),
             .level = Level::step};
  body.selector.loop().streams[store.id].stores = true;
  for (int i = 0; i < layout.per_group; ++i, store.immediate += store.size) {
    for (int c = 0; c < channels; ++c) store.sources[c] = body.views.reg(planes, c * layout.per_group + i);
    body.stores.push_back(body.selector.add(store));
  }
  return true;
}

}  // namespace loopsmith::vector
