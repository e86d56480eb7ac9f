// Arrays of bit fields, at any bit offset.
#include <type_traits>

#include "tests/forms/scene.hpp"

namespace loopsmith::test {
namespace {

using std::int16_t, std::int32_t, std::int8_t, std::uint16_t, std::uint32_t, std::uint8_t;

LOOPSMITH_TIER_SUITE(Fields);

template <class T, int bits>
void check_unpacking(const Options& options) {
  static const Kernel kernel{"unpack", [](Out<T> out, PackedIn<T, bits> in) { out = in; }};
  SCOPED_TRACE(bits);
  compare(options, kernel, [](auto& s) {
    const auto out = s.array(T{});
    const Bitmap in = s.bitmap(bits);
    s.call(out, in);
    s.each([&](int x, int y) {
      const std::int64_t field = in.get(x, y);
      const bool is_negative = std::is_signed_v<T> && field >> (bits - 1) != 0;
      out(x, y) = static_cast<T>(is_negative ? field - (std::int64_t{1} << bits) : field);
    });
  });
}

template <class T, int bits>
void check_packing(const Options& options) {
  static const Kernel kernel{"pack", [](PackedOut<T, bits> out, In<T> in) { out = in; }};
  SCOPED_TRACE(bits);
  compare(options, kernel, [](auto& s) {
    const Bitmap out = s.bitmap(bits);
    const auto in = s.array(T{});
    s.call(out, in);
    s.each([&](int x, int y) { out.set(x, y, static_cast<uint32_t>(in(x, y))); });
  });
}

TEST_P(Fields, AreReadAndExtended) {
  check_unpacking<bool, 1>(options());
  check_unpacking<uint8_t, 2>(options());
  check_unpacking<uint32_t, 4>(options());
  check_unpacking<uint8_t, 3>(options());
  check_unpacking<int8_t, 4>(options());
  check_unpacking<uint16_t, 10>(options());
  check_unpacking<int16_t, 15>(options());
  check_unpacking<int32_t, 24>(options());
  check_unpacking<uint32_t, 31>(options());
  check_unpacking<uint32_t, 32>(options());
}

TEST_P(Fields, AreTruncatedAndWrittenBetweenTheBitsAroundThem) {
  check_packing<bool, 1>(options());
  check_packing<uint8_t, 2>(options());
  check_packing<int16_t, 4>(options());
  check_packing<int8_t, 7>(options());
  check_packing<uint16_t, 12>(options());
  check_packing<int32_t, 5>(options());
  check_packing<uint32_t, 27>(options());
  check_packing<uint32_t, 32>(options());
}

TEST_P(Fields, BitmapsAtTheirOwnOffsetsAreCombined) {
  static const Kernel kernel{"combine", [](PackedOut<bool, 1> out, PackedIn<bool, 1> a, PackedIn<bool, 1> b,
                                           PackedIn<bool, 1> c) { out = (a && !b) != (b || c); }};
  compare(options(), kernel, [](auto& s) {
    const Bitmap out = s.bitmap(1);
    const Bitmap a = s.bitmap(1);
    const Bitmap b = s.bitmap(1);
    const Bitmap c = s.bitmap(1);
    s.call(out, a, b, c);
    s.each([&](int x, int y) { out.set(x, y, (a.get(x, y) & ~b.get(x, y)) ^ (b.get(x, y) | c.get(x, y))); });
  });
}

TEST_P(Fields, BitmapsMaskANullableColumn) {
  static const Kernel kernel{"filter", [](PackedOut<bool, 1> chosen, PackedIn<bool, 1> valid,
                                          In<double> price, Result<double> total) {
                               chosen = valid && price > 3.0;
                               total = sum(select(chosen, price, 0.0));
                             }};
  compare(options(), kernel, [](auto& s) {
    const Bitmap chosen = s.bitmap(1);
    const Bitmap valid = s.bitmap(1);
    const auto price = s.array(double{});
    double* total = s.values(double{});
    s.call(chosen, valid, price, total);
    *total = 0;
    s.each([&](int x, int y) {
      chosen.set(x, y, valid.get(x, y) != 0 && price(x, y) > 3 ? 1 : 0);
      *total += chosen.get(x, y) * price(x, y);
    });
  });
}

}  // namespace
}  // namespace loopsmith::test
