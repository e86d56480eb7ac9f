#include "tests/fuzz/trial.hpp"

#include <algorithm>
#include <cstring>
#include <deque>

#include "tests/support/guarded.hpp"

namespace loopsmith::fuzz {
namespace {

constexpr std::size_t padding = 128;

const test::GuardedBuffer& buffer_for(std::size_t position) {
  static std::deque<test::GuardedBuffer> buffers;
  while (buffers.size() <= position) buffers.emplace_back(std::size_t{1} << 25U);
  return buffers[position];
}

std::size_t divided_up(std::size_t a, std::size_t b) { return (a + b - 1) / b; }

bool is_plain(const Argument& a) {
  return a.rate.is_one() && a.y_shift == 0 && a.margins == Margins{} && !a.has_positions() && !a.is_packed();
}

}  // namespace

Trial::Trial(const Signature& signature, test::Random& random, std::size_t width)
    : width_(width), arguments_(signature.arguments) {
  if (signature.shape == Shape::plane) height_ = width > 150 ? 1 : random.one_of({0, 1, 2, 2, 3, 3, 5});
  for (std::size_t position = 0; position < arguments_.size(); ++position) {
    const Argument& argument = arguments_[position];
    const Lane lane = argument.type.lane;
    first_parameters_.push_back(parameters_.size());
    if (argument.is_array()) {
      add_array(signature, position, random);
    } else if (argument.role == Role::uniform) {
      parameters_.emplace_back(test::random_lane(random, lane));
    } else if (argument.role == Role::kept) {
      if (signature.shape == Shape::plane || !overwrite_an_input(signature, position, random))
        parameters_.emplace_back(place(position, lane, width_ * height_ * argument.type.size(), 0, random));
      parameters_.emplace_back(place(position, lane_of<std::size_t>, sizeof(std::size_t), 0, random));
    } else {
      const bool counted = argument.is_counted();
      const std::size_t entries =
          counted ? random.one_of({0, 1, 2, 3, 5, 40, 40, 256, 300}) : std::max(argument.entries, 1U);
      parameters_.emplace_back(place(position, lane, entries * argument.type.size(), 0, random));
      if (counted) parameters_.emplace_back(entries);
    }
  }
  parameters_.emplace_back(width_);
  if (signature.shape == Shape::plane) parameters_.emplace_back(height_);
}

bool Trial::overwrite_an_input(const Signature& signature, std::size_t position, test::Random& random) {
  const auto twin = std::ranges::find_if(
      unshared_inputs_, [&](std::size_t i) { return arguments_[i].type == arguments_[position].type; });
  if (twin == unshared_inputs_.end() || !random.percent(20)) return false;
  for (std::size_t i = 0; i < signature.parameters_of(arguments_[*twin]); ++i)
    parameters_.push_back(parameters_[first_parameters_[*twin] + i]);
  std::ranges::find(regions_, *twin, &Region::argument)->writer = position;
  unshared_inputs_.erase(twin);
  return true;
}

// The sizes are worked out here again, so that a mistake in those of Argument shows.
void Trial::add_array(const Signature& signature, std::size_t position, test::Random& random) {
  const Argument& a = arguments_[position];
  if (a.role == Role::out && is_plain(a) && overwrite_an_input(signature, position, random)) return;
  if (a.role == Role::in && is_plain(a)) unshared_inputs_.push_back(position);

  const Margins margins = a.edge == EdgeMode::none ? a.margins : Margins{};
  const Lane lane = a.is_packed() ? Lane::u8 : a.type.lane;
  const std::size_t items =
      a.has_positions() ? a.positions.largest + 1 : divided_up(width_ * a.rate.items, a.rate.elements);
  const std::size_t shift = a.is_packed() && width_ > 0 && random.percent(70) ? random.below(8) : 0;
  const std::size_t skipped =
      a.is_packed() ? random.one_of({0, 0, 1, 1000}) : 0;  // Bytes that are not the array's.
  const std::size_t row_size = a.is_packed() ? divided_up(shift + items * a.bits, 8)
                                             : (margins.left + items + margins.right) * a.type.size();
  const std::size_t rows = margins.top + divided_up(height_, std::size_t{1} << a.y_shift) + margins.bottom;
  const std::size_t pitch = row_size + random.one_of({0, 0, 1, 7}) * size_of(lane);
  const bool upward = random.percent(30) && height_ > 0;
  const std::size_t first_row = upward ? rows - 1 - margins.top : margins.top;
  parameters_.emplace_back(place(position, lane, rows == 0 ? 0 : (rows - 1) * pitch + row_size,
                                 first_row * pitch + margins.left * a.type.size(), random) -
                           skipped);
  if (signature.shape == Shape::plane)
    parameters_.emplace_back(static_cast<std::ptrdiff_t>(upward ? -pitch : pitch));
  if (a.is_packed()) parameters_.emplace_back(8 * skipped + shift);
}

std::byte* Trial::place(std::size_t position, Lane lane, std::size_t size, std::size_t origin,
                        test::Random& random) {
  const auto edge = random.percent(70) ? test::Edge::back : test::Edge::front;
  const std::size_t gap = random.percent(80) ? 0 : random.below(16) * size_of(lane);
  const std::size_t start = edge == test::Edge::front ? gap : padding;
  std::vector<std::byte> before(padding + size + gap, std::byte{0x5A});
  // Drawing every lane of a large array takes longer than the calls. The period is prime, so it suits no
  // stride.
  const std::size_t period = std::min<std::size_t>(size, std::size_t{2003} * size_of(lane));
  test::fill_random(random, lane, std::span(before).subspan(start, period));
  for (std::size_t at = period; at < size; at += period)
    std::memcpy(&before[start + at], &before[start], std::min(period, size - at));
  const std::span memory = buffer_for(regions_.size()).at(edge, before.size());
  regions_.push_back({position, position, lane, memory,
                      static_cast<std::ptrdiff_t>((start + origin) / size_of(lane)), std::move(before)});
  return memory.data() + start + origin;
}

void Trial::reset() const {
  for (const Region& region : regions_)
    std::memcpy(region.memory.data(), region.before.data(), region.before.size());
}

void Trial::record() {
  for (Region& region : regions_) region.expected.assign(region.memory.begin(), region.memory.end());
}

std::string Trial::inputs_at(std::ptrdiff_t element) const {
  if (height_ != 1 || element < 0 || element >= static_cast<std::ptrdiff_t>(width_)) return {};
  std::string text = "; inputs:";
  for (std::size_t position = 0; position < arguments_.size(); ++position) {
    const Argument& a = arguments_[position];
    const auto region = std::ranges::find(regions_, position, &Region::argument);
    if (a.role == Role::uniform) {
      text += " [" +
              test::text_of(a.type.lane, parameters_[first_parameters_[position]].as<std::uint64_t>()) + "]";
    }
    for (int c = 0; a.is_read() && is_plain(a) && c < a.type.channels; ++c) {
      const std::size_t lane = region->origin + element * a.type.channels + c;
      text += (c == 0 ? " [" : " ") +
              test::text_of(a.type.lane, test::lane_at(a.type.lane, region->before, lane));
      if (c + 1 == a.type.channels) text += "]";
    }
  }
  return text;
}

std::string Trial::compare(std::span<const Tolerance> tolerances) const {
  for (const Region& region : regions_) {
    const Tolerance tolerance = tolerances.empty() ? 0 : tolerances[region.writer];
    if (tolerance == unbounded || test::difference(region.lane, region.memory, region.expected).empty())
      continue;
    const auto actual = [&](std::ptrdiff_t i) { return test::lane_at(region.lane, region.memory, i); };
    const auto expected = [&](std::ptrdiff_t i) { return test::lane_at(region.lane, region.expected, i); };
    const auto is_close = [&](std::uint64_t a, std::uint64_t b) {
      return test::same_lane(region.lane, a, b) || std::max(a, b) - std::min(a, b) <= tolerance;
    };
    const std::ptrdiff_t lanes = std::ssize(region.memory) / size_of(region.lane);
    std::ptrdiff_t at = 0;
    while (at < lanes && is_close(actual(at), expected(at))) ++at;
    if (at == lanes) continue;
    const Argument& argument = arguments_[region.argument];
    return "wrong result: at size " + std::to_string(width_) + "x" + std::to_string(height_) + ", lane " +
           std::to_string(at - region.origin) + " of argument " + std::to_string(region.argument) + " is " +
           test::text_of(region.lane, actual(at)) + ", not " + test::text_of(region.lane, expected(at)) +
           (argument.is_array() && is_plain(argument)
                ? inputs_at((at - region.origin) / argument.type.channels)
                : "");
  }
  return {};
}

}  // namespace loopsmith::fuzz
