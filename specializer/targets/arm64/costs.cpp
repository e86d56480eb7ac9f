#include "specializer/targets/arm64/costs.hpp"

#include <algorithm>

#include "specializer/targets/arm64/selector.hpp"

namespace loopsmith::arm64 {
namespace {

// The vector pipes. Neoverse N1 has the first two.
constexpr std::uint8_t v0 = 0b0001, v1 = 0b0010, v01 = 0b0011, v02 = 0b0101, v13 = 0b1010, v0123 = 0b1111;

// clang-format off
// A row for each class of Work, in its order: latency, pipes, and cycles on a pipe if more than one.
constexpr std::array<std::array<Cost, 2>, work_count> costs{{
  // Neoverse N1   Neoverse V2
  {{{2, v01},      {2, v0123}}},     // logic
  {{{2, v01},      {2, v0123}}},     // compare
  {{{4, v1},       {4, v13}}},       // saturate: shifts that round, saturate or accumulate
  {{{2, v1},       {2, v13}}},       // shift
  {{{4, v0},       {3, v02}}},       // multiply: of half a register
  {{{5, v0, 2},    {4, v02}}},       // multiply_32: of a whole one
  {{{5, v0, 2},    {4, v02}}},       // multiply_64
  {{{2, v01},      {2, v0123}}},     // float_add
  {{{3, v01},      {3, v0123}}},     // float_multiply, and dot products
  {{{2, v01},      {2, v0123}}},     // float_compare
  {{{4, v0, 2},    {4, v02, 2}}},    // convert
  {{{10, v0, 7},   {10, v02, 10}}},  // divide_32
  {{{15, v0, 7},   {15, v02, 14}}},  // divide_64
  {{{2, v01},      {2, v0123}}},     // shuffle
  {{{2, v01},      {2, v0123}}},     // shuffle_bytes
  {{{2, v01},      {2, v0123}}},     // load_extended
  {{{2, v01},      {2, v0123}}},     // move_spans
  {{{2, v01},      {2, v01}}},       // permute: tbl
  {{{2, v01},      {2, v01, 2}}},    // permute_bytes: each register of an interleaving store
  {{{2, v01},      {2, v0123}}},     // blend
  {{{2, v01},      {2, v0123}}},     // to_mask
  {{{2, v01},      {2, v0123}}},     // mask_logic
}};
// clang-format on

constexpr std::array<Cost, work_count> column(std::size_t index) {
  std::array<Cost, work_count> one{};
  std::ranges::transform(costs, one.begin(), [&](const auto& row) { return row[index]; });
  return one;
}

// Name, issue width, window, cached instructions, datapath, loads, stores, overhead. The overhead includes
// the additions that move the pointers.
constexpr Processor neoverse_n1{"neoverse-n1", 3, 24, 1024, 16, 2, 1, 1.5, column(0)};
constexpr Processor neoverse_v2{"neoverse-v2", 6, 56, 1536, 16, 3, 2, 0.6, column(1)};

class Capabilities final : public ir::Capabilities {
 public:
  [[nodiscard]] int register_bytes() const override { return register_size; }
  [[nodiscard]] bool saturates_conversions() const override { return true; }
  [[nodiscard]] bool extends_operands() const override { return true; }

  [[nodiscard]] Price price(Op op, Lane lane) const override {
    if (lane == Lane::boolean) lane = Lane::u8;
    if (op == Op::mul_norm) return {6, 10, true};
    if (op == Op::reciprocal || op == Op::rsqrt) return {4, 11, lane == Lane::f32};
    if (const std::optional<A> found = instruction_for(op, lane)) {
      const Cost cost = neoverse_n1.cost(row_of(*found, size_of(lane)).work);
      return {cost.cycles, cost.latency, true};
    }
    const int length = sequence_length(op, lane);
    return {length, std::min(2 * length, unavailable)};
  }

  [[nodiscard]] Price conversion_price(Lane from, Lane to) const override {
    const bool by_halves = from == Lane::f16 || to == Lane::f16;
    // A quadword would be rounded twice on its way to an f32.
    if (by_halves
            ? from != Lane::f32 && to != Lane::f32
            : std::min(size_of(from), size_of(to)) < 4 || (is_integer(from) && size_of(from) > size_of(to)))
      return {};
    return {2, 4, true};
  }

  [[nodiscard]] int lookup_cost(int entry_bytes, std::size_t entries) const override {
    const int in_memory = lookup_in_memory(entry_bytes);
    if (entries * entry_bytes > 256) return in_memory;
    const int parts = (static_cast<int>(entries) * entry_bytes + register_size - 1) / register_size;
    return std::min(in_memory, lookup_in_registers(entry_bytes, parts));
  }

 private:
  static int sequence_length(Op op, Lane lane) {
    switch (op) {
      case Op::div:
      case Op::rem:
      case Op::scale:
      case Op::dot_bytes:
      case Op::dot_words: return unavailable;
      case Op::mul: return 7;
      case Op::mul_high: return size_of(lane) < 8 ? 3 : 16;
      case Op::popcount: return 1 + log2_of(size_of(lane));
      case Op::average:
      case Op::abs_diff: return 4;
      case Op::join:
      case Op::byte_swap: return 1;
      default: return 2;
    }
  }
};

}  // namespace

const Processor& processor_of(Core core) { return core == Core::neoverse_v2 ? neoverse_v2 : neoverse_n1; }

std::unique_ptr<const ir::Capabilities> capabilities() { return std::make_unique<Capabilities>(); }

}  // namespace loopsmith::arm64
