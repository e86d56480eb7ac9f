// Real plugins that come and go. Each test runs in a child, since some plugins stay loaded for good.
#include <dlfcn.h>
#include <gtest/gtest.h>
#include <malloc.h>

#include <atomic>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <thread>

#include <loopsmith/loopsmith.hpp>

#include "tests/cache/process.hpp"

namespace loopsmith::testing {
namespace {

class Plugin {
 public:
  using Run = int (*)(Specializer*, int);

  Plugin(const std::string& kind, int number, int scope = RTLD_LOCAL)
      : handle_(dlopen((PLUGINS "/lib" + kind + "_plugin_" + std::to_string(number) + ".so").c_str(),
                       RTLD_NOW | scope)) {
    if (!handle_) throw std::runtime_error(dlerror());
    run = reinterpret_cast<Run>(dlsym(handle_, "run"));
  }
  Plugin(const Plugin&) = delete;
  Plugin& operator=(const Plugin&) = delete;
  ~Plugin() { dlclose(handle_); }

  Run run = nullptr;

 private:
  void* handle_;
};

constexpr Kernel subtract{"subtract", [](int subtrahend, InOut<int> x) { x = x - subtrahend; }};

TEST(Plugins, KeepTheirKernelsApart) {
  for (const int scope : {RTLD_LOCAL, RTLD_GLOBAL}) {
    in_child([scope] {
      const Plugin first("sibling", 1, scope);
      const Plugin second("sibling", 2, scope);
      Specializer common;
      for (Specializer* specializer : {static_cast<Specializer*>(nullptr), &common}) {
        EXPECT_EQ(first.run(specializer, 10), 21);
        EXPECT_EQ(second.run(specializer, 10), 22);
        EXPECT_EQ(first.run(specializer, 10), 21);
      }
    });
  }
}

TEST(Plugins, LeaveNothingBehindWhenUnloaded) {
  in_child([] {
    // A shared library outlives the plugins, and keeps the entries that it requested on their behalf.
    Specializer::shared().set_budget(0);
    const auto come_and_go = [](int times) {
      for (int i = 0; i < times; ++i) {
        const int number = 1 + i % 2;
        ASSERT_EQ(Plugin("transient", number).run(nullptr, 10), 10 + number);
        ASSERT_EQ(mappings("transient_plugin"), 0) << "the plugin was not unloaded";
      }
    };
    come_and_go(20);
    const int mapped = mappings();
    const std::ptrdiff_t descriptors = entries_of("/proc/self/fd");
    const std::ptrdiff_t threads = entries_of("/proc/self/task");
    const auto heap = static_cast<std::ptrdiff_t>(mallinfo2().uordblks);
    constexpr int times = 100;
    come_and_go(times);
    EXPECT_LT(mappings() - mapped, times / 10);
    EXPECT_EQ(entries_of("/proc/self/fd"), descriptors);
    EXPECT_LE(entries_of("/proc/self/task"), threads + 1);  // A joined thread can linger there for a moment.
    // The smallest leak takes 32 bytes each time.
    EXPECT_LT(static_cast<std::ptrdiff_t>(mallinfo2().uordblks) - heap, 32 * times);
    in_child([] {});  // Their fork handlers went with them.
  });
}

TEST(Plugins, AreForgottenByASpecializerThatOutlivesThem) {
  in_child([] {
    Specializer specializer;
    const auto own = specializer.specialize(subtract, 1);
    for (int i = 0; i < 6; ++i) {
      // The loader puts each at the address of the one before.
      const int number = 1 + i % 2;
      EXPECT_EQ(Plugin("transient", number).run(&specializer, 10), 10 + number);
      ASSERT_EQ(mappings("transient_plugin"), 0) << "the plugin was not unloaded";
      EXPECT_EQ(specializer.statistics().entries, 1U);
    }
    specializer.clear();
  });
}

TEST(Plugins, MayBeUnloadedWhileAnotherThreadEvictsTheirEntries) {
  in_child([] {
    Specializer specializer({.budget = 10'000});
    const std::jthread churn([&](const std::stop_token& stop) {
      for (int i = 0; !stop.stop_requested(); ++i) static_cast<void>(specializer.specialize(subtract, i));
    });
    for (int i = 0; i < 30; ++i) EXPECT_EQ(Plugin("transient", 1).run(&specializer, i), i + 1);
  });
}

TEST(Plugins, KeepWorkingOnOtherThreadsWhileTheProcessExits) {
  in_child([] {
    static const auto* const plugin = new Plugin("sibling", 1);
    static std::atomic<int> calls = 0;
    for (int i = 0; i < 2; ++i) {
      std::thread([] {
        for (;; ++calls) {
          if (plugin->run(nullptr, 10) != 21) std::abort();
        }
      }).detach();
    }
    while (calls < 100) std::this_thread::yield();
    std::exit(0);
  });
}

}  // namespace
}  // namespace loopsmith::testing
