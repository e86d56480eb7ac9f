// Meant for the sanitizers: every operation of a Specializer races with every other.
#include <gtest/gtest.h>

#include <array>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <random>
#include <stdexcept>
#include <thread>
#include <vector>

#include "tests/service/kernels.hpp"

namespace loopsmith::testing {
namespace {

constexpr int thread_count = 8;
constexpr int key_count = 24;
constexpr std::size_t tiny_budget = 8000;

int steps_per_thread() {
  const char* setting = std::getenv("LOOPSMITH_STRESS_STEPS");
  return setting ? std::stoi(setting) : 10'000;
}

constexpr Kernel add_sum{"add_sum", [](std::span<const int> addends, Out<int> out, In<int> in) {
                           if (addends[1] < 0) throw std::domain_error("negative");
                           out = in + (addends[0] + addends[1]);
                         }};

struct Held {
  Adder function;
  int addend = 0;

  [[nodiscard]] bool works() const { return !function || adds(function, addend); }
};

class Stress : public ::testing::Test {
 protected:
  void work(unsigned seed) {
    std::mt19937 random(seed);
    std::array<Held, 3> own;
    for (int step = steps_per_thread(); step > 0; --step) {
      Held& slot = own[random() % own.size()];
      act(random, slot);
      ASSERT_TRUE(slot.works());
    }
  }

  void act(std::mt19937& random, Held& slot) {
    const std::shared_ptr<Specializer> specializer = current();
    const int n = static_cast<int>(random() % key_count);
    const unsigned choice = random() % 200;
    if (choice < 70) {
      slot = {specializer->specialize(add, n), n};
      ASSERT_TRUE(slot.function.ready());
    } else if (choice < 90) {
      slot = {specializer->specialize(add_sum, std::array{n, 1}), n + 1};
    } else if (choice < 100) {
      slot = {specializer->specialize({.isa = Isa::scalar}, add, n), n};
    } else if (choice < 120) {
      slot = {specializer->specialize_async(add, n), n};
      ASSERT_EQ(slot.function.name(), "add");
      static_cast<void>(slot.function.fallback_reason());
    } else if (choice < 150) {
      slot = {specializer->try_specialize(add, n).value_or(Adder()), n};
    } else if (choice < 170) {
      slot = {};
    } else if (choice < 188) {
      const std::lock_guard guard(mutex_);
      std::swap(slot, passed_on_);
    } else if (choice < 190) {
      EXPECT_THROW(static_cast<void>(specializer->specialize(add_sum, std::array{0, -1})), std::domain_error);
    } else if (choice < 194) {
      specializer->clear();
    } else if (choice < 196) {
      specializer->set_budget(random() % (2 * tiny_budget));
    } else if (choice < 199) {
      const Statistics statistics = specializer->statistics();
      EXPECT_LE(statistics.entries, statistics.misses);
    } else if (n < 4) {
      const std::lock_guard guard(mutex_);
      specializer_ = std::make_shared<Specializer>(Settings{.budget = tiny_budget});
    } else if (n == 4 && slot.function) {
      slot.function.pin();
    }
  }

 private:
  // Mostly without the mutex, which would order the threads and so hide their races from the sanitizer.
  std::shared_ptr<Specializer> current() {
    thread_local std::shared_ptr<Specializer> mine;
    thread_local int uses = 0;
    if (uses++ % 200 == 0) {
      const std::lock_guard guard(mutex_);
      mine = specializer_;
    }
    return mine;
  }

  std::mutex mutex_;
  std::shared_ptr<Specializer> specializer_ = std::make_shared<Specializer>(Settings{.budget = tiny_budget});
  Held passed_on_;
};

TEST_F(Stress, EightThreadsUnderATinyBudgetGetOnlyRightResults) {
  std::vector<std::jthread> threads;
  threads.reserve(thread_count);
  for (unsigned seed = 0; seed < thread_count; ++seed) threads.emplace_back([this, seed] { work(seed); });
}

}  // namespace
}  // namespace loopsmith::testing
