// A ratio means nothing unless a contender that does other work is refused.
#include "harness.hpp"

#include <array>
#include <limits>
#include <stdexcept>

#include <gtest/gtest.h>

namespace bench {
namespace {

// The first contender writes 100, and the second does `peer`.
template <class T>
void race(void (*peer)(T&), double tolerance) {
  std::array<T, 1> out{};
  std::ignore =
      measure({.name = "case",
               .contenders = {{"first", [&] { out[0] = 100; }}, {"peer", [&] { peer(out[0]); }, tolerance}},
               .outputs = {std::span<T>(out)}},
              0);
}

TEST(Harness, RefusesADifferenceBeyondTheTolerance) {
  EXPECT_NO_THROW(race<int>([](int& out) { out = 98; }, 2));
  EXPECT_THROW(race<int>([](int& out) { out = 97; }, 2), std::runtime_error);
  EXPECT_NO_THROW(race<float>([](float& out) { out = 100.5f; }, 0.01));
  EXPECT_THROW(race<float>([](float& out) { out = 102; }, 0.01), std::runtime_error);
}

TEST(Harness, RefusesNaNAndAPeerThatWritesNothing) {
  EXPECT_THROW(race<float>([](float& out) { out = std::numeric_limits<float>::quiet_NaN(); }, 1),
               std::runtime_error);
  EXPECT_THROW(race<int>([](int&) {}, 2), std::runtime_error);
}

TEST(Harness, FiltersByAnyOfSeveralSubstrings) {
  EXPECT_TRUE(Settings{}.wants("Sobel"));
  EXPECT_TRUE(Settings{.filter = "GELU,Sob"}.wants("Sobel"));
  EXPECT_FALSE(Settings{.filter = "GELU,hash"}.wants("Sobel"));
  EXPECT_FALSE(Settings{.filter = "!GELU,Sob"}.wants("Sobel"));
  EXPECT_TRUE(Settings{.filter = "!GELU,hash"}.wants("Sobel"));
}

}  // namespace
}  // namespace bench
