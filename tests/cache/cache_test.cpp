#include "cache/cache.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <latch>
#include <memory>
#include <optional>
#include <random>
#include <thread>
#include <vector>

#include "cache/claim.hpp"
#include "cache/granule_map.hpp"

namespace loopsmith::cache {
namespace {

constexpr std::size_t item_bytes = 100'000;  // Enough to dwarf the bookkeeping.
constexpr std::size_t unlimited = ~std::size_t{0};

constexpr std::size_t room_for(std::size_t items) { return items * item_bytes + item_bytes * 9 / 10; }

Key key_of(const std::uint64_t& number) { return {std::span(&number, 1)}; }

class CacheTest : public ::testing::Test {
 protected:
  struct Number : Item {
    Number(std::uint64_t number, std::atomic<int>& count) : value(number), alive(count) { ++alive; }
    ~Number() override { --alive; }

    std::uint64_t value;
    std::atomic<int>& alive;
  };

  Lease add(Cache& cache, std::uint64_t number) {
    return cache.insert(key_of(number), std::make_unique<Number>(number, alive), item_bytes);
  }
  static std::uint64_t value_of(const Lease& lease) { return static_cast<Number*>(lease.get())->value; }
  static bool has(Cache& cache, std::uint64_t number) {
    const Lease lease = cache.find(key_of(number));
    return lease && value_of(lease) == number;
  }

  std::atomic<int> alive = 0;
};

TEST_F(CacheTest, FindsEveryItemAsTheTableGrows) {
  for (const std::uint64_t hash_mask : {~std::uint64_t{0}, std::uint64_t{0}}) {
    Cache cache(unlimited, hash_mask);
    for (std::uint64_t i = 0; i < 600; ++i) add(cache, i);
    for (std::uint64_t i = 0; i < 1200; ++i) ASSERT_EQ(has(cache, i), i < 600) << i;
    EXPECT_EQ(cache.totals().hits, 600U);
  }
  EXPECT_EQ(alive, 0);
}

TEST_F(CacheTest, EvictsOnlyWhatTheBudgetRequires) {
  Cache cache(room_for(10));
  for (std::uint64_t i = 0; i < 100; ++i) add(cache, i);
  EXPECT_EQ(alive, 10);
  EXPECT_EQ(cache.totals().evictions, 90U);
  EXPECT_LE(cache.totals().bytes, room_for(10));

  cache.set_budget(room_for(3));
  EXPECT_EQ(alive, 3);
  cache.set_budget(0);
  EXPECT_EQ(cache.totals().bytes, 0U);
}

TEST_F(CacheTest, ItemsInUseSurviveAStreamOfOthers) {
  Cache cache(room_for(20));
  add(cache, 0);
  for (std::uint64_t i = 1; i < 1000; ++i) {
    add(cache, i);
    ASSERT_TRUE(has(cache, 0)) << i;
  }
}

TEST_F(CacheTest, LeasedItemsAreNotEvictedAndDoNotShieldOthers) {
  Cache cache(0);
  std::vector<Lease> held(1000);
  for (std::uint64_t i = 0; i < 1000; ++i) held[i] = add(cache, i);
  for (std::uint64_t i = 1000; i < 5000; ++i) add(cache, i);
  for (std::uint64_t i = 0; i < 1000; ++i) ASSERT_TRUE(has(cache, i));
  EXPECT_LT(alive, 1100);

  held.clear();
  add(cache, 5000);
  EXPECT_EQ(alive, 1);
}

TEST_F(CacheTest, AClearedItemDiesWithItsLastLease) {
  Cache cache(unlimited);
  Lease first = add(cache, 1);
  Lease copy = first;
  Lease from_another_thread;
  std::thread([&] { from_another_thread = cache.find(key_of(1)); }).join();
  add(cache, 2);

  cache.clear();
  EXPECT_FALSE(has(cache, 1));
  for (Lease* lease : {&first, &from_another_thread, &copy}) {
    ASSERT_EQ(alive, 1);
    EXPECT_EQ(value_of(*lease), 1U);
    *lease = {};
  }
  EXPECT_EQ(alive, 0);
}

TEST_F(CacheTest, ALeaseOutlivesItsCache) {
  std::optional<Cache> cache(unlimited);
  Lease lease = add(*cache, 7);
  add(*cache, 8);
  cache.reset();
  Cache::grow(lease, 1);
  EXPECT_EQ(value_of(lease), 7U);
  EXPECT_EQ(alive, 1);
  lease = {};
  EXPECT_EQ(alive, 0);
}

TEST_F(CacheTest, PinnedItemsAreNeverDestroyed) {
  {
    Cache cache(0);
    Cache::pin(add(cache, 1));
    const Lease pinned_late = add(cache, 2);
    cache.clear();
    Cache::pin(pinned_late);
    add(cache, 3);
    cache.set_budget(0);
    EXPECT_TRUE(has(cache, 1));
    EXPECT_EQ(cache.totals().entries, 1U);
  }
  EXPECT_EQ(alive, 2);
}

TEST_F(CacheTest, HitsAreCountedPastThirtyTwoBitsAndPastEviction) {
  Cache cache(unlimited);
  const Lease lease = add(cache, 1);
  const std::uint64_t almost_full = 0xFFFF'FFFE;
  for (unsigned stripe = 0; stripe < stripe_count; ++stripe) {
    lease.get()->node->counter(stripe) += almost_full * counter_hit;
  }
  for (int i = 0; i < 100; ++i) ASSERT_TRUE(has(cache, 1));
  EXPECT_EQ(cache.totals().hits, stripe_count * almost_full + 100);
  cache.clear();
  EXPECT_EQ(cache.totals().hits, stripe_count * almost_full + 100);
}

TEST_F(CacheTest, AReaderNeverMissesAHeldItemWhileItsChainIsRewritten) {
  Cache cache(room_for(100), 1);
  const Lease held = add(cache, 0);
  std::atomic<bool> done = false;
  std::thread writer([&] {
    for (std::uint64_t i = 1; i < 30'000; ++i) add(cache, i);
    done = true;
  });
  int misses = 0;
  while (!done) misses += has(cache, 0) ? 0 : 1;
  writer.join();
  EXPECT_EQ(misses, 0);
}

TEST(Claim, ExcludesOnlyEqualKeysInTheSameScope) {
  const std::uint64_t one = 1;
  const std::uint64_t two = 2;
  const Claim first(&one, key_of(one));
  EXPECT_TRUE(first.granted());
  EXPECT_TRUE(Claim(&one, key_of(two)).granted());
  EXPECT_TRUE(Claim(&two, key_of(one)).granted());
  EXPECT_FALSE(Claim(&one, key_of(one)).granted());
}

TEST(Claim, RefusesExactlyOneThreadOfACycle) {
  constexpr std::uint64_t threads = 3;
  std::latch all_hold_their_own(threads);
  std::atomic<int> refused = 0;
  const auto claim_own_then_next = [&](std::uint64_t own) {
    const Claim first(nullptr, key_of(own));
    all_hold_their_own.arrive_and_wait();
    const std::uint64_t next = (own + 1) % threads;
    if (!Claim(nullptr, key_of(next)).granted()) ++refused;
  };
  {
    const std::jthread a(claim_own_then_next, 0);
    const std::jthread b(claim_own_then_next, 1);
    const std::jthread c(claim_own_then_next, 2);
  }
  EXPECT_EQ(refused, 1);
}

TEST(GranuleMap, MatchesAPlainFirstFitSearch) {
  std::mt19937 random(1);
  for (const std::size_t size : {64U, 1000U, 1024U}) {
    GranuleMap map(size);
    std::vector<char> taken(size);
    std::vector<GranuleMap::Run> runs;
    for (int step = 0; step < 5000; ++step) {
      if (!runs.empty() && random() % 5 < 2) {
        std::swap(runs[random() % runs.size()], runs.back());
        map.free(runs.back());
        std::fill_n(&taken[runs.back().first], runs.back().count, 0);
        runs.pop_back();
        continue;
      }
      const std::size_t count = 1 + random() % (step % 8 == 0 ? 150 : 10);
      const auto expected = std::search_n(taken.begin(), taken.end(), count, 0);
      const std::optional<GranuleMap::Run> run = map.take(count);
      ASSERT_EQ(run.has_value(), expected != taken.end());
      if (!run) continue;
      ASSERT_EQ(run->first, static_cast<std::size_t>(expected - taken.begin()));
      std::fill_n(expected, count, 1);
      runs.push_back(*run);
    }
  }
}

}  // namespace
}  // namespace loopsmith::cache
