// What becomes a table, and how tables are read.
#include <algorithm>
#include <array>
#include <numeric>

#include "tests/optimizer/loop.hpp"

namespace loopsmith::test {
namespace {

using testing::AnyOf;
using testing::Each;

constexpr Options avx512{.isa = Isa::avx512};

TEST(Tables, ALadderOfShiftsAndMasksIsATableForEachHalfByte) {
  const auto reverse_bits = [](Out<u32> out, In<u32> x) {
    Value<u32> v = x;
    u32 mask = 0x0000'FFFF;
    for (int distance = 16; distance > 0; distance /= 2, mask ^= mask << distance)
      v = (v & mask) << distance | (v >> distance & mask);
    out = v;
  };
  const Loop loop(reverse_bits);
  EXPECT_THAT(loop.kinds(), Not(Contains("vpslld")));
  EXPECT_THAT(Loop(reverse_bits, {.isa = Isa::sse2}).kinds(), Contains("pslld"));
}

TEST(Tables, ALadderOfRoundThresholdsIsOneLookupOfTheTopBits) {
  const auto bucket = [](int unit) {
    return Loop(
        [=](Out<u8> out, In<u16> x) {
          Value<i32> found = 0;
          for (int k = 1; k < 8; ++k) found = select(cast<i32>(x) >= k * k * unit, k, found);
          out = cast<u8>(found);
        },
        avx512);
  };
  EXPECT_EQ(bucket(1024).per(64, "vpcmpuw"), 0);
  EXPECT_LE(bucket(1024).per(64), 6);
  EXPECT_EQ(bucket(1000).per(64, "vpcmpuw"), 14);
}

TEST(Tables, AFunctionOfAFewBitsIsOnePermute) {
  const Loop loop([](Out<float> out, In<u8> x) { out = cast<float>(cast<i32>(x & 15) - 8) * 0.3F; }, avx512);
  EXPECT_THAT(loop.kinds(), Not(Contains("vcvtdq2ps")));
  EXPECT_LE(loop.per(16), 2.5);
}

TEST(Tables, NeighbouringEntriesAreOneLoad) {
  std::array<u32, 1024> table{};
  std::iota(table.begin(), table.end(), 0);
  const auto loads = [&](int distance) {
    const Loop loop([&](Out<u32> out, In<u8> x) {
      const auto index = cast<i32>(x) * 3;
      out = lookup(table, index + distance) - lookup(table, index);
    });
    return loop.per(8, "vmovsd") + loop.per(8, "vmovhps") + loop.per(8, "vmovss") + loop.per(8, "vpinsrd");
  };
  EXPECT_EQ(loads(1), 8);
  EXPECT_EQ(loads(2), 16);
}

TEST(Tables, RecordsAreSeenWhenTheirStrideIsPartOfAMask) {
  std::array<float, 128> table{};
  std::iota(table.begin(), table.end(), 0.5F);
  const Loop loop([&](Out<float> out, In<u32> x) {
    const auto record = lookup<4>(table, (x >> 23 & 31) * 4);
    out = record[0] * record[1] + record[2] * record[3];
  });
  // As 128 separate entries it would take 32.
  EXPECT_LE(loop.per(8, "vpshufb"), 9);
}

TEST(Tables, ASmallArgumentIsHeldAsPlanesOfBytes) {
  const Loop words([](Out<u16> out, In<u8> x, Table<u16, 16> table) { out = table[x & 15]; });
  EXPECT_EQ(words.per(32, "vpshufb"), 2);
  const Loop large([](Out<u16> out, In<u8> x, Table<u16, 128> table) { out = table[x & 127]; });
  EXPECT_THAT(large.kinds(), Contains("vpinsrw"));
}

TEST(Tables, IndicesThatAreInAnArrayNeverEnterAVectorRegister) {
  const Loop loop([](Out<u32> out, In<u32> x, Table<u32, 1024> table) { out = table[x & 1023]; });
  EXPECT_THAT(loop.kinds(), Each(Not(AnyOf("vpand", "vpextrq", "vextracti128"))));
  EXPECT_EQ(loop.per(8, "and"), 8);
}

TEST(Tables, PartsThatLeaveTheirBytesAsTheyAreCostNothing) {
  std::array<u8, 256> table{};
  std::iota(table.begin(), table.end(), 0);
  std::rotate(&table['a'], &table['n'], &table['z' + 1]);
  const Loop loop([&](Out<u8> out, In<u8> x) { out = lookup(table, x); });
  EXPECT_EQ(loop.per(32, "vpshufb"), 2);
}

TEST(Tables, EntriesThatFollowTheColumnAreLoadedByTheRegister) {
  const Loop loop(
      [](InOut<u32> pixel, Table<u32, 4096> tile) { pixel = pixel ^ tile[(y() & 63) * 64 + (x() & 63)]; },
      {.isa = Isa::avx2}, Shape::plane);
  EXPECT_THAT(loop.kinds(), Not(Contains("vpinsrd")));
  EXPECT_LE(loop.per(8, "mov") + loop.per(8, "movzx"), 1);
}

TEST(Tables, AnEntryThatABlockSharesIsLoadedOnce) {
  const Loop loop([](Out<float> out, In<i8> weight, Table<float, 4096> scales) {
    out = cast<float>(weight) * scales[x() >> 5];
  });
  EXPECT_THAT(loop.kinds(), Each(Not(AnyOf("vpinsrd", "vinsertps", "vpextrq", "vmovss"))));
  EXPECT_LE(loop.per(loop.step(), "vmovd"), std::max(loop.step() / 32, 1));
}

}  // namespace
}  // namespace loopsmith::test
