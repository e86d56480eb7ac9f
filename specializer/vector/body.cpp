#include "specializer/vector/body.hpp"

#include <algorithm>

#include "specializer/vector/operations.hpp"

namespace loopsmith::vector {

using Kind = Inst::Kind;

std::uint32_t Body::stream_of(std::uint32_t argument, int dx, int dy) {
  constexpr std::size_t most_streams = 1024;
  Scratch<Stream>& streams = selector.loop().streams;
  if (streams.size() > most_streams)
    throw Refusal{"it reads from more than " + std::to_string(most_streams) + " separate places"};
  const auto found = std::ranges::find_if(streams, [&](const Stream& stream) {
    return stream.has_pointer && stream.argument == argument && stream.dy == dy && stream.dx <= dx &&
           dx <= stream.dx + stream.reach +
                     (stream.advances ? program.signature.arguments[argument].rate.spare_items() : 0);
  });
  const auto position = static_cast<std::uint32_t>(found - streams.begin());
  if (found == streams.end()) add_stream(*this, argument, 0, 0);
  return position;
}

std::uint32_t Body::single_stream(std::uint32_t argument) {
  Scratch<Stream>& streams = selector.loop().streams;
  const auto found = std::ranges::find_if(
      streams, [&](const Stream& stream) { return !stream.has_pointer && stream.argument == argument; });
  const auto position = static_cast<std::uint32_t>(found - streams.begin());
  if (found == streams.end())
    streams.push_back({.argument = argument,
                       .has_pointer = false,
                       .alias_size = program.signature.arguments[argument].type.size()});
  return position;
}

void Body::add_result(const ir::Effect& effect, int size, Reg value) {
  selector.loop().results.push_back(
      add_store(stream_of(effect.argument), effect.channel * size, size, value));
}

Reg Body::fetch_bytes(std::span<const std::uint8_t> table, int size, Word offset, Bank bank, bool broadcast) {
  Scratch<std::uint8_t>& tables = selector.loop().tables;
  // Each register of a step may ask for the same table.
  const auto [known, is_new] =
      baked_.try_emplace({table.begin(), table.end()}, static_cast<int>(tables.size()));
  if (is_new) {
    tables.insert(tables.end(), table.begin(), table.end());
    tables.resize((tables.size() + widest_register - 1) & -std::size_t{widest_register});
  }
  const std::uint32_t stream = stream_of(Stream::baked);
  return add_access(
      selector, {.kind = Kind::fetch,
                 .bank = bank,
                 .size = static_cast<std::uint8_t>(size),
                 .immediate = known->second,
                 .sources = {no_reg, (offset + leaf(selector, Kind::pointer, stream)).reg, no_reg, no_reg},
                 .id = stream,
                 .broadcast = broadcast});
}

Vec Body::lowest_bytes(int count) {
  Bytes bytes{};
  std::fill_n(bytes.begin(), std::min(count, widest_register), 0xFF);
  return {&selector, selector.constant(bytes), Lane::u8};
}

Word Body::add_carried(Word first, Level level) {
  const auto id = static_cast<std::uint32_t>(selector.loop().insts.size());
  const Reg carried =
      selector.add({.kind = Kind::carried, .bank = Bank::general, .id = id, .level = Level::step});
  selector.loop().setup.push_back(add_assignment(carried, first.reg, level));
  return {&selector, carried};
}

Reg Body::add_store(std::uint32_t stream, int offset, int size, Reg value, Word address) {
  selector.loop().streams[stream].stores = true;
  // So few bytes go through a general register, which only the bank of integers is sure to reach.
  if (size < 4 && selector[value].bank == Bank::vector)
    value = selector.in_bank(selector.bank_for(Lane::u8), value);
  return add_access(selector, {.kind = Kind::store,
                               .size = static_cast<std::uint8_t>(size),
                               .immediate = offset,
                               .sources = {no_reg, address.reg, value, no_reg},
                               .id = stream,
                               .level = Level::step});
}

Reg Body::add_assignment(Reg carried, Reg value, Level level) {
  value = selector.in_bank(selector[carried].bank, value);
  // All assignments of a step take effect at once, so one carried value reaches another through a copy.
  if (const Inst& source = selector[value]; source.kind == Kind::carried && value != carried)
    value = selector.add({.kind = Kind::transfer,
                          .bank = source.bank,
                          .size = static_cast<std::uint8_t>(selector.machine().word_size),
                          .sources = {no_reg, no_reg, value, no_reg}});
  return selector.add({.kind = Kind::assign,
                       .immediate = static_cast<int>(level),
                       .sources = {no_reg, no_reg, value, no_reg},
                       .id = carried,
                       .level = level});
}

Vec Body::add_carried(Vec first, Level level, bool is_counter) {
  const Reg carried = selector.add({.kind = Kind::carried,
                                    .bank = selector.bank_for(first.lane),
                                    .immediate = is_counter ? 1 : 0,
                                    .id = static_cast<std::uint32_t>(selector.loop().insts.size()),
                                    .level = Level::step});
  selector.loop().setup.push_back(add_assignment(carried, first.reg, level));
  return {&selector, carried, first.lane};
}

View Body::in_lowest_lane(Reg reg, int size) {
  return views.define({.lane_size = static_cast<std::uint8_t>(size), .full = false}, 1,
                      [&](int) { return reg; });
}

Word Body::height() {
  const bool is_plane = program.signature.shape == Shape::plane;
  return is_plane ? parameter(selector, program.signature.parameter_count() - 1) : number(selector, 1);
}

Word Body::row() {
  return program.signature.shape == Shape::plane ? leaf(selector, Kind::row) : number(selector, 0);
}

View Body::with_known_zeros(const Node& node, const View& made) {
  const Layout& layout = made.ready_layout;
  const int size = layout.lane_size;
  const int used = (node.significant_bits + 7) / 8;
  if (!is_integer(node.type.lane) || used >= size) return made;
  const std::uint64_t lane = (std::uint64_t{1} << size) - (std::uint64_t{1} << used);
  const int width = geometry.width;
  if (layout.full) {
    const std::uint64_t lanes =
        lane * (~std::uint64_t{0} / ((std::uint64_t{1} << size) - 1)) >> (widest_register - width);
    const int groups = std::min<int>(layout.groups, made.channels);
    for (int i = 0; i < groups * layout.per_group; ++i) selector.note_zeros(views.reg(made.ready, i), lanes);
    return made;
  }
  for (int e = 0; e < geometry.step; ++e) {
    for (int c = 0; c < made.channels; ++c) {
      const int at = views.layouts().offsets(layout.order)[e] + layout.channel[c];
      selector.note_zeros(views.reg(made.ready, at / width), lane << (at % width));
    }
  }
  return made;
}

}  // namespace loopsmith::vector
