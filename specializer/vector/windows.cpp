#include "specializer/vector/windows.hpp"

#include <algorithm>
#include <climits>
#include <cstring>
#include <numeric>

#include <loopsmith/expr.hpp>

#include "specializer/vector/operations.hpp"

namespace loopsmith::vector {
namespace {

using Kind = Inst::Kind;

/// An index with this bit set gives zero, where a table is read within spans.
constexpr std::uint8_t nothing = 0x80;

}  // namespace

Windows::Source& Windows::source_of(std::uint32_t argument) {
  if (const auto known = sources_.find(argument); known != sources_.end()) return known->second;
  Body& body = *body_;
  const Argument& array = body.program.signature.arguments[argument];
  const int size = array.type.size();
  const int step = body.geometry.step;
  const int leading = body.selector.loop().leading;
  const Word number_of_step = compute(Op::div, leaf(body.selector, Kind::position) - leading, step);
  Source source;
  if (array.has_positions()) {
    // One more step, for all the columns that have no position of their own.
    source.steps = (static_cast<int>(array.positions.count) + step - 1) / step + 1;
    if (std::int64_t{array.positions.largest} * size > INT_MAX / 2) throw Refusal{"its rows are too long"};
    source.limit = static_cast<int>(array.positions.largest + 1) * size;
    source.step = compute(Op::min, number_of_step, source.steps - 1);
    source.base = number(body.selector, 0);
  } else {
    source.steps = array.rate.elements / std::gcd<int>(array.rate.elements, step);
    const std::int64_t period =
        static_cast<std::int64_t>(array.rate.item_of(static_cast<std::size_t>(source.steps) * step)) * size;
    if (period > INT_MAX / 2) throw Refusal{"its rate repeats too rarely"};
    source.limit = INT_MAX;
    const Word round = compute(Op::div, number_of_step, source.steps);
    source.step = number_of_step - round * source.steps;
    source.base = round * static_cast<int>(period);
  }
  source.offsets.resize(static_cast<std::size_t>(source.steps) * step);
  for (std::size_t x = 0; x < source.offsets.size(); ++x)
    source.offsets[x] = static_cast<int>(array.has_positions() ? body.program.position_of(array, leading + x)
                                                               : array.rate.item_of(leading + x)) *
                        size;
  return sources_.emplace(argument, std::move(source)).first->second;
}

/// The most bytes, in any step, between the first and the last that a `block` of the register wants.
int Windows::spread(const Source& source, const Wants& wants, int block, int unit) const {
  int most = 0;
  const int step = body_->geometry.step;
  for (auto first = wants.begin(); first != wants.end();) {
    const auto last = std::find_if(
        first, wants.end(), [&](const Want& want) { return want.place / block != first->place / block; });
    for (const int* offsets = source.offsets.data(); offsets != source.offsets.data() + source.offsets.size();
         offsets += step) {
      int low = INT_MAX;
      int high = 0;
      for (auto want = first; want != last; ++want) {
        low = std::min(low, offsets[want->element] + want->offset);
        high = std::max(high, offsets[want->element] + want->offset);
      }
      most = std::max(most, high - (low & -unit) + 1);
    }
    first = last;
  }
  return most;
}

/// The smallest window that serves all of `wants`; otherwise each half of the elements gets its own.
/// `extent` is how far the whole pattern reaches from an item.
void Windows::plan(std::uint32_t argument, const Wants& wants, int extent, std::vector<Part>& parts) {
  Body& body = *body_;
  const Source& source = source_of(argument);
  const int width = body.geometry.width;
  const int item = body.program.signature.arguments[argument].type.size();
  const auto [least, most] = std::ranges::minmax(wants, {}, &Want::element);
  if (least.element == most.element) return parts.push_back({wants});

  // Whole lanes move as one if every item begins on such a lane.
  int widest_unit = std::min(item & -item, 4);
  for (const Want& want : wants) {
    while ((want.place - want.offset) % widest_unit != 0 || extent % widest_unit != 0) widest_unit /= 2;
  }
  const auto mixes_lanes = [&](const Want& a, const Want& b) {
    return a.place / widest_unit == b.place / widest_unit &&
           (a.element != b.element || a.offset - a.place != b.offset - b.place);
  };
  while (std::ranges::adjacent_find(wants, mixes_lanes) != wants.end()) widest_unit /= 2;
  const int span = body.selector.machine().span();
  for (const int size : {span, width, 2 * width}) {
    for (const int unit : {widest_unit, 1}) {
      const std::optional<TableForm> form =
          body.selector.table_form(body.program, {.op = Op::gather, .type = integer_lane(unit, false)}, size);
      // A permute takes a whole window at once. Within spans, each needs a load of its own.
      const bool is_worth_it =
          form && (form->permutes ? size >= width : size <= 2 * span && width <= 2 * span);
      if (!is_worth_it || size > source.limit - item + extent) continue;
      const int slack = size - spread(source, wants, form->permutes ? width : span, unit);
      if (slack >= 0) return parts.push_back({wants, size, form, unit, slack});
    }
  }
  std::array<Wants, 2> halves;
  for (const Want& want : wants)
    halves[2 * want.element > least.element + most.element ? 1 : 0].push_back(want);
  for (const Wants& half : halves) plan(argument, half, extent, parts);
}

/// Adds a table with one entry for each step, and fetches that of this step.
Reg Windows::fetch_entry(const Source& source, std::span<const std::uint8_t> entries, Bank bank) {
  Body& body = *body_;
  const int size = static_cast<int>(entries.size()) / source.steps;
  if (body.selector.loop().tables.size() + entries.size() > limits::baked_table_bytes)
    throw Refusal{"the tables of its positions are too large"};
  return body.fetch_entry(entries, size, source.step, bank);
}

Windows::Entry Windows::tabulate(std::uint32_t argument, const Part& part, int extent) {
  Entry entry;
  Body& body = *body_;
  const Source& source = source_of(argument);
  const Argument& array = body.program.signature.arguments[argument];
  const int width = body.geometry.width;
  const int block = part.form && !part.form->permutes ? body.selector.machine().span() : width;
  // The pattern may be read up to the end of the margin, so the last window ends where its last byte is.
  const int last_start =
      source.limit == INT_MAX ? INT_MAX : source.limit - array.type.size() + extent - part.size;
  std::vector<std::uint8_t> controls(part.form ? static_cast<std::size_t>(source.steps) * width : 0,
                                     part.form && part.form->permutes ? 0 : nothing);
  for (int first = 0; first < width; first += block) {
    Wants wants;
    std::ranges::copy_if(part.wants, std::back_inserter(wants),
                         [&](const Want& want) { return want.place / block == first / block; });
    std::vector<std::int32_t> starts(source.steps);
    for (int step = 0; step < source.steps && !wants.empty(); ++step) {
      const int* offsets = &source.offsets[static_cast<std::size_t>(step) * body.geometry.step];
      int& start = starts[step] = part.form ? last_start : offsets[wants[0].element];
      if (!part.form) continue;
      for (const Want& want : wants)
        start = std::min(start, (offsets[want.element] + want.offset) & -part.unit);
      for (const Want& want : wants) {
        const int lane = step * width + (want.place & -part.unit);
        controls[lane] = static_cast<std::uint8_t>((offsets[want.element] + want.offset - start) / part.unit);
      }
    }
    const Reg start = fetch_entry(
        source, {reinterpret_cast<const std::uint8_t*>(starts.data()), 4 * starts.size()}, Bank::general);
    entry.starts.push_back({&body.selector, start});
  }
  if (!part.form) return entry;
  entry.control = fetch_entry(source, controls, Bank::vector);
  // Near the end of a row whose length is not baked, a window would reach beyond it.
  int& trailing = body.selector.loop().trailing;
  if (!array.has_positions())
    trailing =
        std::max(trailing, (part.size / array.type.size() + 2) * array.rate.elements / array.rate.items + 1);
  return entry;
}

void Windows::read(std::uint32_t argument, Part& part, Word row, int offset, int extent, ByteMap& map,
                   std::uint64_t zeros) {
  Body& body = *body_;
  Selector& selector = body.selector;
  const int width = selector.width();
  // Neighbours within the slack share the window of the first of them, and add their distance to its control.
  const Argument& array = body.program.signature.arguments[argument];
  const int item = array.type.size();
  const int further = part.slack / item * item;
  const int distance = (offset + array.margins.left * item) % (further + item);
  offset -= distance;
  extent = std::max(std::min(extent + further, (array.margins.right + 1) * item - offset), extent + distance);
  const auto [known, is_new] = part.entries.try_emplace(part.form ? extent : 0);
  if (is_new) known->second = tabulate(argument, part, extent);
  const Entry& entry = known->second;
  const auto fetch = [&](std::size_t window, int at, int size) {
    return add_access(selector, {.kind = Kind::fetch,
                                 .bank = selector.bank_for(Lane::u8),
                                 .size = static_cast<std::uint8_t>(size),
                                 .immediate = offset + at,
                                 .sources = {no_reg, (row + entry.starts[window]).reg, no_reg, no_reg},
                                 .id = body.single_stream(argument),
                                 .broadcast = entry.starts.size() > 1});
  };
  if (!part.form) {
    const auto [least, most] = std::ranges::minmax(part.wants, {}, &Want::offset);
    const int size = std::min(power_at_most(most.offset - least.offset + 1), width);
    std::pair<int, Reg> last{-1, no_reg};
    for (const Want& want : part.wants) {
      const int at = std::min(least.offset + ((want.offset - least.offset) & -size), most.offset + 1 - size);
      if (at != last.first) last = {at, fetch(0, at, size)};
      map[want.place] = Pick(last.second, want.offset - at);
    }
    return;
  }
  const Lane lane = integer_lane(part.unit, false);
  Scratch<Vec> window;
  for (int i = 0; i < part.form->parts; ++i) {
    ByteMap spans;
    const int block = width / static_cast<int>(entry.starts.size());
    for (int first = 0; first < width; first += block) {
      const Reg loaded = fetch(first / block, i * block, block);
      for (int b = first; b < first + block; ++b) spans[b] = Pick(loaded, b);
    }
    window.push_back({&selector, selector.shuffle(spans, width), lane});
  }
  const Vec control{&selector, entry.control, lane};
  Vec found = selector.look_up(*part.form, window,
                               distance == 0 ? control : control + control.like(distance / part.unit));
  Bytes kept{};
  for (const Want& want : part.wants) std::fill_n(&kept[want.place & -part.unit], part.unit, 0xFF);
  if (!part.form->permutes || (zeros != 0 && selector.has_masks())) {
    // A mask clears the other bytes as part of the permute.
    if (part.form->permutes) found = select({&selector, selector.constant(kept), lane}, found, found.like(0));
    for (int b = 0; b < width; ++b) selector.note_zeros(found.reg, kept[b] == 0 ? std::uint64_t{1} << b : 0);
  }
  for (const Want& want : part.wants) map[want.place] = Pick(found.reg, want.place);
}

View Windows::load(const Node& node) {
  Body& body = *body_;
  const std::uint32_t argument = node.argument;
  const Argument& array = body.program.signature.arguments[argument];
  // Neighbours that are close share a holder, so that one window can serve several.
  const int distance = (node.dx() + array.margins.left) * array.type.size();
  const int block = distance + node.type.size() <= (distance & -Views::longest_reach) + Views::longest_reach
                        ? distance & -Views::longest_reach
                        : distance;
  const auto [holder, is_new] = holders_.try_emplace({argument, node.dy(), block});
  if (is_new) {
    const int first = block - array.margins.left * array.type.size();
    const Word row = row_address(body, argument, number(body.selector, node.dy())) + source_of(argument).base;
    holder->second = body.views.add_reader([this, argument, first, row](std::span<const Views::Wanted> bytes,
                                                                        std::uint64_t zeros, ByteMap& map) {
      // Patterns begin at an item, so that all bytes of the items between two wanted ones can be read.
      const int item = body_->program.signature.arguments[argument].type.size();
      const int nearest = std::ranges::min(bytes, {}, &Views::Wanted::offset).offset + first;
      const int base = nearest - (nearest % item + item) % item;
      Wants wants;
      for (const auto& [place, element, offset] : bytes)
        wants.push_back({place, element, first + offset - base});
      const int extent = (std::ranges::max(wants, {}, &Want::offset).offset / item + 1) * item;
      const auto [parts, is_first] = source_of(argument).parts.try_emplace(wants);
      if (is_first) plan(argument, wants, extent, parts->second);
      for (Part& part : parts->second) read(argument, part, row, base, extent, map, zeros);
    });
  }
  const int size = size_of(node.type.lane);
  return View::of(size, node.type.channels, [&, id = holder->second](int c, int b) {
    return ByteSource{id, static_cast<std::uint32_t>(distance - block + c * size + b)};
  });
}

}  // namespace loopsmith::vector
