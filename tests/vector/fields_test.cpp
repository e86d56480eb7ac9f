// Bit fields of every width, at every phase: that vector code is made for them, and that it is right in whole
// steps, in the tail and in single elements, without touching a byte that holds no field.
#include <algorithm>
#include <cstring>
#include <vector>

#include <loopsmith/loopsmith.hpp>

#include "tests/support/decoder.hpp"
#include "tests/support/guarded.hpp"
#include "tests/support/tiers.hpp"
#include "tests/support/values.hpp"

namespace loopsmith::test {
namespace {

LOOPSMITH_TIER_SUITE(BitFields);

bool bit_at(std::span<const std::byte> bytes, std::size_t position) {
  return (std::to_integer<int>(bytes[position / 8]) >> (position % 8) & 1) != 0;
}

/// Unpacks one array of fields and packs another. With `singly`, an input with edges makes the ends of the
/// row go one element at a time.
DynamicKernel both_ways(Lane lane, int bits, bool singly) {
  Builder b("fields");
  const In<Any> fields = b.packed_in(lane, bits);
  b.out(lane) = fields;
  const In<Any> plain = b.in(lane);
  b.packed_out(lane, bits) = plain;
  if (singly) {
    plain.declare_margins({.left = 1, .right = 9});
    plain.declare_edges(EdgeMode::clamp);
  }
  return b.finish();
}

void check_call(const DynamicFunction& function, Lane lane, std::size_t bits, std::size_t count,
                std::size_t phase, Edge edge) {
  static const std::array<GuardedBuffer, 4> buffers;
  const std::size_t packed_size = (phase + count * bits + 7) / 8;
  const std::size_t lane_bits = 8 * static_cast<std::size_t>(size_of(lane));
  const std::span<std::byte> fields = buffers[0].at(edge, packed_size);
  const std::span<std::byte> unpacked = buffers[1].at(edge, count * size_of(lane));
  const std::span<std::byte> plain = buffers[2].at(edge, count * size_of(lane));
  const std::span<std::byte> packed = buffers[3].at(edge, packed_size);
  Random random(8 * count + phase);
  for (const std::span<std::byte> bytes : {fields, plain, packed}) {
    for (std::byte& byte : bytes)
      byte = static_cast<std::byte>(random.bits() &
                                    (lane == Lane::boolean && bytes.data() == plain.data() ? 1 : 0xFF));
  }
  const std::vector<std::byte> before(packed.begin(), packed.end());
  constexpr std::size_t skipped = 3;  // Whole bytes of the offset.
  const std::size_t offset = 8 * skipped + phase;
  const std::vector<Slot> parameters{
      fields.data() - skipped, offset, unpacked.data(), plain.data(), packed.data() - skipped, offset, count};
  function(parameters);

  for (std::size_t i = 0; i < count * lane_bits; ++i) {
    const std::size_t bit = i % lane_bits;
    const bool expected = (bit < bits || is_signed(lane)) &&
                          bit_at(fields, phase + i / lane_bits * bits + std::min(bit, bits - 1));
    if (bit_at(unpacked, i) != expected) FAIL() << "unpacked element " << i / lane_bits << ", bit " << bit;
  }
  for (std::size_t i = 0; i < 8 * packed_size; ++i) {
    const bool is_field = i >= phase && i < phase + count * bits;
    const bool expected =
        is_field ? bit_at(plain, (i - phase) / bits * lane_bits + (i - phase) % bits) : bit_at(before, i);
    if (bit_at(packed, i) != expected) FAIL() << "packed bit " << i;
  }
}

void check_every_width(const Options& options, std::initializer_list<Lane> lanes, bool singly) {
  for (const Lane lane : lanes) {
    for (int bits = 1; bits <= (lane == Lane::boolean ? 1 : 8 * size_of(lane)); ++bits) {
      const DynamicFunction function = specialize(options, both_ways(lane, bits, singly));
      if (options.isa >= Isa::sse2) {
        ASSERT_EQ(function.fallback_reason(), "") << bits << " bits of " << name_of(lane);
      }
      for (const std::size_t count : {1, 2, 7, 8, 29, 64, bits == 1 ? 575 : 191}) {
        for (std::size_t phase = 0; phase < 8; ++phase) {
          check_call(function, lane, bits, count, phase, Edge::back);
          if (phase < 2) check_call(function, lane, bits, count, phase, Edge::front);
          ASSERT_FALSE(testing::Test::HasFailure())
              << bits << " bits of " << name_of(lane) << ", " << count << " elements, phase " << phase;
        }
      }
    }
  }
}

TEST_P(BitFields, OfEveryWidthInStepsAndTheTail) {
  check_every_width(options(), {Lane::boolean, Lane::u8, Lane::i16, Lane::u32}, false);
}

TEST_P(BitFields, OfEveryWidthInSingleElements) {
  check_every_width(options(), {Lane::boolean, Lane::i8, Lane::u16, Lane::i32}, true);
}

/// The vector instructions in the main loop of an AVX-512 kernel, but for copies.
std::vector<std::string_view> vector_work(Builder& builder) {
  std::vector<std::string_view> work =
      Compiled(builder.finish(), ideal_target({.isa = Isa::avx512})).loop_mnemonics();
  std::erase_if(work, [](std::string_view name) { return !name.starts_with('v') || name == "vmovaps"; });
  std::ranges::sort(work);
  work.erase(std::ranges::unique(work).begin(), work.end());
  return work;
}

TEST(Bitmaps, GoStraightIntoMaskRegisters) {
  Builder b("sum_valid");
  const Expr values = b.in(Lane::i64);
  b.result(Lane::i64) = sum(select(b.packed_in(Lane::boolean, 1), values, 0));
  EXPECT_EQ(vector_work(b), std::vector<std::string_view>{"vpaddq"});
}

TEST(Bitmaps, ComeStraightOutOfMaskRegisters) {
  Builder b("compare");
  const Expr values = b.in(Lane::i32);
  b.packed_out(Lane::boolean, 1) = b.uniform(Lane::i32) < values;
  EXPECT_EQ(vector_work(b), std::vector<std::string_view>{"vpcmpd"});
}

}  // namespace
}  // namespace loopsmith::test
