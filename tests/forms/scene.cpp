#include "tests/forms/scene.hpp"

#include <algorithm>
#include <cstring>
#include <deque>

#include "specializer/ir/program.hpp"

namespace loopsmith::test {
namespace {

constexpr std::size_t padding = 128;

const GuardedBuffer& buffer_for(std::size_t position) {
  static std::deque<GuardedBuffer> buffers;
  while (buffers.size() <= position) buffers.emplace_back(std::size_t{1} << 21U);
  return buffers[position];
}

/// Drawing numbers would take longer than the tests, so arrays are cut from a stock.
void fill(Random& random, Lane lane, std::span<std::byte> bytes) {
  constexpr std::size_t stock_lanes = 10'007;
  static std::array<std::vector<std::byte>, lane_count> stocks;
  std::vector<std::byte>& stock = stocks[static_cast<std::size_t>(lane)];
  const std::size_t size = size_of(lane);
  for (Random source(1); stock.size() < stock_lanes * size;) {
    const std::uint64_t bits =
        is_float(lane) ? ir::float_bits(lane, source.between(-50, 50)) : random_lane(source, lane);
    stock.resize(stock.size() + size);
    std::memcpy(&stock[stock.size() - size], &bits, size);
  }
  while (!bytes.empty()) {
    const std::span<const std::byte> part = std::span(stock).subspan(random.below(stock_lanes) * size);
    const std::size_t taken = std::min(part.size(), bytes.size());
    std::memcpy(bytes.data(), part.data(), taken);
    bytes = bytes.subspan(taken);
  }
}

}  // namespace

std::uint32_t Bitmap::get(int item, int row) const {
  std::uint32_t value = 0;
  for (int i = 0; i < bits; ++i) {
    const int bit = static_cast<int>(offset) + item * bits + i;
    value |= (bytes(bit / 8, row) >> bit % 8 & 1U) << i;
  }
  return value;
}

void Bitmap::set(int item, int row, std::uint32_t value) const {
  for (int i = 0; i < bits; ++i) {
    const int bit = static_cast<int>(offset) + item * bits + i;
    std::uint8_t& byte = bytes(bit / 8, row);
    byte = static_cast<std::uint8_t>((byte & ~(1U << bit % 8)) | (value >> i & 1U) << bit % 8);
  }
}

Scene::Scene(Shape loop_shape, int loop_width, int loop_height, bool at_front)
    : shape(loop_shape),
      width(loop_width),
      height(loop_height),
      random(2 * loop_width + (at_front ? 1 : 0)),
      at_front_(at_front) {}

Grid<std::byte> Scene::place(Lane lane, const Extent& extent) {
  const Margins& margins = extent.margins;
  const std::ptrdiff_t item = extent.channels * size_of(lane);
  const std::ptrdiff_t row = (margins.left + extent.items.value_or(width) + margins.right) * item;
  const std::ptrdiff_t rows = margins.top + extent.rows.value_or(height) + margins.bottom;
  const std::ptrdiff_t pitch = row + random.one_of({0, 0, 1, 7}) * size_of(lane);
  const std::size_t size = rows == 0 ? 0 : (rows - 1) * pitch + row;
  const bool upward = rows > margins.top && random.percent(30);

  const std::span memory =
      buffer_for(regions_.size()).at(at_front_ ? test::Edge::front : test::Edge::back, size + padding);
  fill(random, lane, memory);
  const std::ptrdiff_t origin = (at_front_ ? 0 : std::ptrdiff_t{padding}) +
                                (upward ? rows - 1 - margins.top : margins.top) * pitch + margins.left * item;
  regions_.push_back({lane, memory, origin / size_of(lane)});
  return {memory.data() + origin, upward ? -pitch : pitch, 1};
}

Bitmap Scene::bitmap(int bits) {
  // The bytes that the offset passes over are not the array's.
  const int shift = random.percent(30) ? 0 : random.below(8);
  const int skipped = random.one_of({0, 0, 1, 300});
  Grid<std::uint8_t> bytes =
      array(std::uint8_t{}, {.items = width == 0 ? 0 : divided_up(shift + width * bits, 8)});
  bytes.origin -= skipped;
  return {bytes, static_cast<std::size_t>(8 * skipped + shift), bits};
}

void Scene::each(const std::function<void(int, int)>& body) const {
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) body(x, y);
  }
}

void Scene::observe(const std::function<void()>& call) {
  for (Region& region : regions_) region.noted.assign(region.memory.begin(), region.memory.end());
  call();
  for (Region& region : regions_) std::ranges::swap_ranges(region.noted, region.memory);
  is_observed_ = true;
}

std::string Scene::difference() const {
  if (!is_observed_) return "the kernel was not called";
  for (std::size_t i = 0; i < regions_.size(); ++i) {
    const Region& region = regions_[i];
    const std::string text = test::difference(region.lane, region.noted, region.memory);
    if (text.empty()) continue;
    return std::string(shape == Shape::line ? "line " : "plane ") + std::to_string(width) + "x" +
           std::to_string(height) + ", array " + std::to_string(i) + ", which starts at lane " +
           std::to_string(region.origin) + ": " + text;
  }
  return {};
}

void on_every_size(Shape shape, const std::function<void(const Scene&)>& trial) {
  std::vector<int> widths{257, 700, 1100};  // Several unrolled steps, and several blocks of the scalar path.
  for (int width = 130; width >= 0; --width) widths.insert(widths.begin(), width);
  Random random(1);
  for (const int width : widths) {
    for (const bool at_front : {false, true}) {
      const int height = shape == Shape::line ? 1 : width > 130 ? 2 : random.one_of({0, 1, 1, 2, 2, 3, 3, 5});
      trial(Scene(shape, width, height, at_front));
      if (testing::Test::HasFatalFailure()) return;
    }
  }
}

void check_path(const Options& options, const FunctionBase& function) {
  const bool may_fall_back = options.isa < Isa::sse2 || options.isa > Isa::avx512;
  EXPECT_TRUE(may_fall_back || function.isa() == options.isa) << function.fallback_reason();
}

}  // namespace loopsmith::test
