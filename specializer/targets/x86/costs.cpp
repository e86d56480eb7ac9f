#include "specializer/targets/x86/costs.hpp"

namespace loopsmith::x86 {
namespace {

// AMD's four vector pipes, and Intel's ports 0, 1 and 5. The divider counts as a port.
constexpr std::uint8_t f03 = 0b1001, f12 = 0b0110, f01 = 0b0011, f23 = 0b1100, f0123 = 0b1111;
constexpr std::uint8_t p0 = 0b001, p5 = 0b100, p01 = 0b011, p15 = 0b110, p05 = 0b101, p015 = 0b111;
constexpr std::uint8_t divider = 0b1'0000;

// clang-format off
// A row for each class of Work, in its order: latency, ports, and cycles on a port if more than one.
constexpr std::array<std::array<Cost, 6>, work_count> costs{{
  // Zen 3          Zen 5             Skylake           the same, 64 bytes  Golden Cove      the same, 64 bytes
  {{{1, f0123},     {2, f0123},       {1, p015},        {1, p05},          {1, p015},        {1, p05}}},           // logic
  {{{1, f0123},     {2, f0123},       {1, p01},         {1, p0},           {1, p01},         {1, p0}}},            // compare
  {{{1, f01},       {2, f03},         {1, p01},         {1, p0},           {1, p01},         {1, p0}}},            // saturate
  {{{1, f12},       {2, f23},         {1, p01},         {1, p0},           {1, p01},         {1, p0}}},            // shift
  {{{3, f03},       {3, f01},         {5, p01},         {5, p05},          {5, p01},         {5, p05}}},           // multiply
  {{{3, f03},       {3, f01},         {10, p01, 2},     {10, p05, 2},      {10, p01, 2},     {10, p05, 2}}},       // multiply_32
  {{{3, f03},       {3, f01},         {15, p01, 3},     {15, p05, 3},      {15, p01, 3},     {15, p05, 3}}},       // multiply_64
  {{{3, f23},       {2, f23},         {4, p01},         {4, p05},          {2, p15},         {4, p05}}},           // float_add
  {{{4, f01},       {4, f01},         {4, p01},         {4, p05},          {4, p01},         {4, p05}}},           // float_multiply
  {{{1, f23},       {2, f23},         {4, p01},         {4, p05},          {4, p01},         {4, p05}}},           // float_compare
  {{{3, f23},       {3, f23},         {4, p01},         {4, p05},          {4, p01},         {4, p05}}},           // convert
  {{{11, divider, 4}, {10, divider, 3}, {11, divider, 5}, {18, divider, 11}, {11, divider, 5}, {18, divider, 11}}},  // divide_32
  {{{13, divider, 5}, {13, divider, 5}, {14, divider, 8}, {23, divider, 16}, {14, divider, 8}, {23, divider, 16}}},  // divide_64
  {{{1, f12},       {2, f0123},       {1, p5},          {1, p5},           {1, p15},         {1, p5}}},            // shuffle
  {{{1, f12},       {2, f12},         {1, p5},          {1, p5},           {1, p15},         {1, p5}}},            // shuffle_bytes
  {{{1, f12},       {5, f12},         {3, p5},          {3, p5},           {3, p5},          {3, p5}}},            // load_extended
  {{{4, f12},       {5, f12},         {3, p5},          {3, p5},           {3, p5},          {3, p5}}},            // move_spans
  {{{7, f12, 2},    {5, f12},         {3, p5},          {3, p5},           {3, p5},          {3, p5}}},            // permute
  {{{7, f12, 2},    {5, f12},         {5, p5, 2},       {5, p5, 2},        {4, p5},          {5, p5, 2}}},         // permute_bytes
  {{{1, f01},       {2, f01},         {2, p015, 2},     {2, p05, 2},       {3, p015, 3},     {3, p05, 3}}},        // blend
  {{{4, f01},       {5, f12},         {3, p5},          {3, p5},           {3, p5},          {3, p5}}},            // to_mask
  {{{1, f23},       {2, f03},         {1, p0},          {1, p0},           {1, p0},          {1, p0}}},            // mask_logic
}};
// clang-format on

constexpr std::array<Cost, work_count> column(std::size_t index) {
  std::array<Cost, work_count> one{};
  std::ranges::transform(costs, one.begin(), [&](const auto& row) { return row[index]; });
  return one;
}

// A window is about half the scheduler's entries, since instructions also wait for their ports.
// Name, issue width, window, cached instructions, datapath, loads, stores, overhead, costs, whether it
// extracts words, and whether its stores of some lanes are slow. Zen 4 is Zen 3 with 64-byte registers.
constexpr Processor zen3{"znver3", 6, 24, 2048, 32, 2, 1, 0.4, column(0), true, true};
constexpr Processor zen5{"znver5", 6, 32, 2048, 64, 2, 2, 0.4, column(1), true};
constexpr Processor zen5_wide{"znver5", 6, 26, 2048, 64, 2, 1, 0.4, column(1), true};
constexpr Processor skylake{"skylake", 4, 40, 1024, 64, 2, 1, 0.25, column(2)};
constexpr Processor skylake_wide{"skylake-avx512", 4, 40, 1024, 64, 2, 1, 0.1, column(3)};
constexpr Processor golden_cove{"sapphirerapids", 6, 56, 2048, 64, 3, 2, 0.25, column(4)};
constexpr Processor golden_cove_wide{"sapphirerapids", 6, 56, 2048, 64, 2, 1, 0.1, column(5)};

}  // namespace

const Processor& processor_of(cpu::Core core, int width) {
  const bool is_wide = width == 64;
  switch (core) {
    case cpu::Core::zen3: return zen3;
    case cpu::Core::zen5: return is_wide ? zen5_wide : zen5;
    case cpu::Core::golden_cove: return is_wide ? golden_cove_wide : golden_cove;
    default: return is_wide ? skylake_wide : skylake;
  }
}

}  // namespace loopsmith::x86
