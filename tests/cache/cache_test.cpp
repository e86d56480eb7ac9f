#include "cache/cache.hpp"

#include <gtest/gtest.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <latch>
#include <memory>
#include <optional>
#include <random>
#include <thread>
#include <vector>

#include "cache/claim.hpp"
#include "cache/current_cpu.hpp"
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
    Number(std::uint64_t number, std::shared_ptr<int> witness) : value(number), token(std::move(witness)) {}

    std::uint64_t value;
    std::shared_ptr<int> token;
  };

  Lease add(Cache& cache, std::uint64_t number) {
    return cache.insert(key_of(number), hash_of(number), std::make_unique<Number>(number, token), item_bytes);
  }
  static std::uint64_t value_of(const Lease& lease) { return static_cast<Number*>(lease.get())->value; }
  std::uint64_t hash_of(std::uint64_t number) const { return key_of(number).hash() & hash_mask; }
  Lease find(const Cache& cache, std::uint64_t number) const {
    return Lease(cache.find(key_of(number), hash_of(number)));
  }
  bool has(const Cache& cache, std::uint64_t number) const {
    const Lease lease = find(cache, number);
    return lease && value_of(lease) == number;
  }

  long alive() const { return token.use_count() - 1; }

  std::shared_ptr<int> token = std::make_shared<int>();  ///< Each item holds a copy.
  std::uint64_t hash_mask = ~std::uint64_t{0};
};

TEST_F(CacheTest, FindsEveryItemAsTheTableGrows) {
  for (const std::uint64_t mask : {~std::uint64_t{0}, std::uint64_t{0}}) {
    hash_mask = mask;
    Cache cache(unlimited);
    for (std::uint64_t i = 0; i < 600; ++i) add(cache, i);
    for (std::uint64_t i = 0; i < 1200; ++i) ASSERT_EQ(has(cache, i), i < 600) << i;
    EXPECT_EQ(cache.totals().hits, 600U);
  }
  EXPECT_EQ(alive(), 0);
}

TEST_F(CacheTest, EvictsOnlyWhatTheBudgetRequires) {
  Cache cache(room_for(10));
  for (std::uint64_t i = 0; i < 100; ++i) add(cache, i);
  EXPECT_EQ(alive(), 10);
  EXPECT_EQ(cache.totals().evictions, 90U);
  EXPECT_LE(cache.totals().bytes, room_for(10));

  cache.set_budget(room_for(3));
  EXPECT_EQ(alive(), 3);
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
  EXPECT_LT(alive(), 1100);

  held.clear();
  add(cache, 5000);
  EXPECT_EQ(alive(), 1);
}

TEST_F(CacheTest, AClearedItemDiesWithItsLastLeaseOfEitherKind) {
  Cache cache(unlimited);
  for (std::size_t last = 0; last < 5; ++last) {
    // More hits at once than one CPU has seats for.
    std::array<Lease, 5> leases{add(cache, 1), find(cache, 1), find(cache, 1), find(cache, 1)};
    leases[4] = leases[1];
    add(cache, 2);
    cache.clear();
    EXPECT_FALSE(has(cache, 1));
    for (std::size_t i = 1; i <= leases.size(); ++i) {
      ASSERT_EQ(alive(), 1);
      EXPECT_EQ(value_of(std::exchange(leases[(last + i) % leases.size()], {})), 1U);
    }
    EXPECT_EQ(alive(), 0);
  }
  EXPECT_EQ(cache.totals().hits, 15U);
}

TEST_F(CacheTest, AnItemWhoseLastLeaseWentUnnoticedIsSweptUp) {
  Cache cache(unlimited);
  add(cache, 1);
  const RawLease lease = find(cache, 1).release();
  cache.clear();
  ++*lease.seat;  // What remains of ~Lease if it still saw the node open.
  EXPECT_EQ(alive(), 1);
  for (int i = 0; i < 10; ++i) cache.clear();
  EXPECT_EQ(alive(), 0);
}

TEST_F(CacheTest, AStalePointerToANodeLeasesNothingFromAnotherCache) {
  Cache first(unlimited);
  Cache second(unlimited);
  auto& node = static_cast<Node&>(*add(first, 1).get()->tenancy);
  first.clear();
  EXPECT_FALSE(Lease(node.try_lease(&first, key_of(1), 0)));
  ASSERT_EQ(add(second, 1).get()->tenancy, &node);
  EXPECT_FALSE(Lease(node.try_lease(&first, key_of(1), 0)));
  EXPECT_TRUE(Lease(node.try_lease(&second, key_of(1), 0)));
}

TEST_F(CacheTest, ALeaseOutlivesItsCache) {
  std::optional<Cache> cache(unlimited);
  Lease lease = add(*cache, 7);
  add(*cache, 8);
  cache.reset();
  Cache::grow(lease, 1);
  EXPECT_EQ(value_of(lease), 7U);
  EXPECT_EQ(alive(), 1);
  lease = {};
  EXPECT_EQ(alive(), 0);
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
  EXPECT_EQ(alive(), 2);
}

TEST_F(CacheTest, HitsAreCountedWhenASeatWrapsAround) {
  Cache cache(unlimited);
  auto& node = static_cast<Node&>(*add(cache, 1).get()->tenancy);
  node.seats[0] = 0xFFFF'FFF0;
  const std::uint64_t before = cache.totals().hits;
  for (std::uint64_t hits = 1; hits <= 20; ++hits) {
    const Lease lease(node.try_lease(&cache, key_of(1), 0));
    ASSERT_EQ(cache.totals().hits, before + hits);
  }
  cache.clear();
  EXPECT_EQ(cache.totals().hits, before + 20);
}

TEST_F(CacheTest, AReaderNeverMissesAHeldItemWhileItsChainIsRewritten) {
  hash_mask = 1;
  Cache cache(room_for(100));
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

// The reader is stopped at the first node of a chain, while that node is moved to another.
TEST(Index, AReaderThatIsLedAstrayStartsOver) {
  Index index;
  index.reserve(1);
  Node wanted;
  Node moved;
  index.insert(wanted);
  index.insert(moved);
  Item item;
  const RawLease found = index.find(0, [&](Node& node) {
    if (&node == &wanted) return RawLease{&item};
    index.erase(moved);
    moved.hash = 1;
    index.insert(moved);
    return RawLease{};
  });
  EXPECT_EQ(moved.hash, 1U);
  EXPECT_EQ(found.item, &item);
}

TEST(KeyHash, SpreadsTheValuesThatCallersBake) {
  const auto longest_chain = [](auto words_for) {
    std::vector<int> buckets(4096);
    for (std::uint64_t i = 0; i < buckets.size(); ++i) {
      const auto words = words_for(i);
      ++buckets[Key{words}.hash() % buckets.size()];
    }
    return std::ranges::max(buckets);
  };
  constexpr int as_if_random = 12;
  for (int shift = 0; shift <= 52; ++shift) {
    EXPECT_LE(longest_chain([=](std::uint64_t i) { return std::array<std::uint64_t, 2>{2, i << shift}; }),
              as_if_random)
        << shift;
  }
  const auto signs = [](std::uint64_t i) {
    std::array<std::uint64_t, 12> taps{};
    for (std::size_t tap = 0; tap < taps.size(); ++tap) taps[tap] = (i >> tap) << 63;
    return taps;
  };
  EXPECT_LE(longest_chain(signs), as_if_random);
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

TEST(CurrentCpu, IsTheOneThatAThreadIsHeldTo) {
  std::thread([] {
    for (unsigned cpu = 0; cpu < 4; ++cpu) {
      cpu_set_t only{};
      CPU_SET(cpu, &only);
      if (sched_setaffinity(0, sizeof only, &only) != 0) continue;
      EXPECT_EQ(current_cpu(), cpu);
    }
  }).join();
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
