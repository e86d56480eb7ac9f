// The service that turns a kernel and its baked values into a function, and remembers the result.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <loopsmith/export.h>
#include <loopsmith/detail/baked.hpp>
#include <loopsmith/detail/request.hpp>
#include <loopsmith/float_environment.hpp>
#include <loopsmith/function.hpp>
#include <loopsmith/kernel.hpp>
#include <loopsmith/options.hpp>

namespace loopsmith {

/// A Kernel, a DynamicKernel, or anything else that a Specializer can compile.
template <class K>
concept Requestable = requires { typename detail::Recipe<K, Shape::line>::Handle; };

/// The type of the handle that a request for K gives.
template <Requestable K, Shape S = Shape::line>
using HandleOf = typename detail::Recipe<K, S>::Handle;

struct Settings {
  /// Bytes of code, keys and bookkeeping above which entries that no handle holds are evicted.
  std::size_t budget = std::size_t{32} << 20;
  /// Runs the jobs of specialize_async, on any thread and at any time. Without one, the first such request
  /// starts a thread, which all Specializers share.
  std::function<void(std::function<void()> job)> executor = {};
};

struct Statistics {
  /// Kernels that were left on the scalar path against the caller's wishes, by reason.
  struct Fallbacks {
    std::uint64_t no_tier = 0;               ///< The CPU has none of the tiers that were allowed.
    std::uint64_t unsupported = 0;           ///< The tier cannot express the kernel.
    std::uint64_t no_executable_memory = 0;  ///< The system refused it.
  };

  std::uint64_t hits = 0;
  std::uint64_t misses = 0;  ///< Requests that ran a description.
  std::uint64_t evictions = 0;
  std::size_t entries = 0;
  std::size_t bytes = 0;  ///< Of those entries, as the budget counts them.
  std::size_t budget = 0;
  std::uint64_t compile_nanoseconds = 0;  ///< Spent describing and compiling, on all threads.
  Fallbacks fallbacks = {};
  /// What the library holds for all Specializers together: their entries, entries that only handles keep,
  /// spare records, and the pages of code memory that are in use.
  std::size_t total_bytes = 0;
};

namespace detail {

template <class... Baked>
std::tuple<Baked...> variant_of(List<Baked...>);

/// What a pair of braces stands for in a list given to warm_up.
template <class K>
using Variants = std::initializer_list<decltype(variant_of(typename Recipe<K, Shape::line>::Baked{}))>;

/// Converts a number for a floating-point parameter as the default rounding mode does.
template <class Baked, class Given>
[[gnu::always_inline]] inline decltype(auto) as_baked(const Given& value) {
  if constexpr (std::is_floating_point_v<Baked> && std::is_arithmetic_v<Given>) {
    return converted_by_default<Baked>(value);
  } else {
    return (value);  // NOLINT(readability-redundant-parentheses): they make it a reference.
  }
}

}  // namespace detail

/// A cache of specialized kernels with its own budget. Any number of threads may use one at once.
///
/// A request that hits takes no lock and allocates nothing. Misuse throws Error, and an exception from the
/// description passes through; either way nothing is cached. The shape `S` makes a request two-dimensional.
class LOOPSMITH_API Specializer {
 public:
  explicit Specializer(Settings settings = {});
  Specializer(const Specializer&) = delete;
  Specializer& operator=(const Specializer&) = delete;
  /// Handles stay valid.
  ~Specializer();

  /// The one behind ls::specialize. Static destructors may use it: it ends only if the library is unloaded.
  [[nodiscard]] static Specializer& shared() {
    Specializer* existing = shared_.load(std::memory_order_acquire);
    return existing ? *existing : create_shared();
  }

  /// Compiles on the first request. Threads that ask for the same thing meanwhile wait for that compile.
  template <Shape S = Shape::line, Requestable K, class... Values>
  [[nodiscard]] HandleOf<K, S> specialize(const Options& options, const K& kernel, const Values&... baked) {
    return HandleOf<K, S>(request<S>(detail::OnMiss::compile, options, kernel, baked...));
  }
  template <Shape S = Shape::line, Requestable K, class... Values>
  [[nodiscard]] HandleOf<K, S> specialize(const K& kernel, const Values&... baked) {
    return specialize<S>(Options{}, kernel, baked...);
  }

  template <Requestable K, class... Values>
  [[nodiscard]] auto specialize_2d(const Options& options, const K& kernel, const Values&... baked) {
    return specialize<Shape::plane>(options, kernel, baked...);
  }
  template <Requestable K, class... Values>
  [[nodiscard]] auto specialize_2d(const K& kernel, const Values&... baked) {
    return specialize<Shape::plane>(kernel, baked...);
  }

  /// For real-time threads: gives only what is cached, and never waits, locks or allocates.
  template <Shape S = Shape::line, Requestable K, class... Values>
  [[nodiscard]] std::optional<HandleOf<K, S>> try_specialize(const Options& options, const K& kernel,
                                                             const Values&... baked) {
    cache::Lease lease = request<S>(detail::OnMiss::give_up, options, kernel, baked...);
    if (!lease) return std::nullopt;
    return HandleOf<K, S>(std::move(lease));
  }
  template <Shape S = Shape::line, Requestable K, class... Values>
  [[nodiscard]] std::optional<HandleOf<K, S>> try_specialize(const K& kernel, const Values&... baked) {
    return try_specialize<S>(Options{}, kernel, baked...);
  }

  /// Runs the description now and compiles in the background. The handle and its copies take the scalar
  /// path until the machine code is ready.
  template <Shape S = Shape::line, Requestable K, class... Values>
  [[nodiscard]] HandleOf<K, S> specialize_async(const Options& options, const K& kernel,
                                                const Values&... baked) {
    return HandleOf<K, S>(request<S>(detail::OnMiss::compile_later, options, kernel, baked...));
  }
  template <Shape S = Shape::line, Requestable K, class... Values>
  [[nodiscard]] HandleOf<K, S> specialize_async(const K& kernel, const Values&... baked) {
    return specialize_async<S>(Options{}, kernel, baked...);
  }

  /// Compiles each of `variants`: a range of tuples of baked values or, with one baked parameter, of its
  /// values. None of them is evicted while the returned handles are kept.
  template <Shape S = Shape::line, Requestable K, class Range = detail::Variants<K>>
  std::vector<HandleOf<K, S>> warm_up(const Options& options, const K& kernel, const Range& variants) {
    std::vector<HandleOf<K, S>> handles;
    const auto add = [&](const auto&... baked) {
      handles.push_back(specialize<S>(options, kernel, baked...));
    };
    for (const auto& variant : variants) {
      if constexpr (detail::is_tuple<std::remove_cvref_t<decltype(variant)>>) {
        std::apply(add, variant);
      } else {
        add(variant);
      }
    }
    return handles;
  }
  template <Shape S = Shape::line, Requestable K, class Range = detail::Variants<K>>
  std::vector<HandleOf<K, S>> warm_up(const K& kernel, const Range& variants) {
    return warm_up<S>(Options{}, kernel, variants);
  }

  /// Forgets every entry that is not pinned. Code that a handle holds is freed with its last handle.
  void clear();
  /// Evicts at once if the new budget calls for it.
  void set_budget(std::size_t bytes);
  /// Takes time in proportion to the number of entries.
  [[nodiscard]] Statistics statistics() const;

 private:
  friend class service::Service;

  template <Shape S, class K, class... Values>
  cache::Lease request(detail::OnMiss on_miss, const Options& options, const K& kernel,
                       const Values&... values) {
    using Baked = typename detail::Recipe<K, S>::Baked;
    static_assert(Baked::size == sizeof...(Values),
                  "a request must give one value for each baked parameter of the description");
    if constexpr (Baked::size == sizeof...(Values)) {
      return [&]<class... Each>(detail::List<Each...> types) LOOPSMITH_INLINE_LAMBDA {
        return cache::Lease(
            request_as<S>(types, on_miss, options, kernel, detail::as_baked<Each>(values)...));
      }(Baked{});
    } else {
      return {};
    }
  }

  // The values are converted here, so that 1 and 1.0f give the same key for a float parameter.
  template <Shape S, class... Baked, class K>
  LOOPSMITH_LOCAL cache::RawLease request_as(detail::List<Baked...>, detail::OnMiss on_miss, Options options,
                                             const K& kernel, const std::type_identity_t<Baked>&... baked) {
    const auto look_up = [&](cache::Key&& key) LOOPSMITH_INLINE_LAMBDA {
      const cache::RawLease found = detail::probe(*service_, options, key, key.hash());
      if (found.item && static_cast<detail::Callable*>(found.item)->settled) [[likely]]
        return found;
      if (on_miss == detail::OnMiss::give_up) return found;
      return submit<S, K, Baked...>(key, found, on_miss, options, kernel, baked...);
    };
    const std::uint64_t identity = 2 * identity_of<K>() + (S == Shape::plane ? 1 : 0);
    if constexpr (requires { kernel.content(); }) {
      return detail::with_key(look_up, identity, kernel.content(), baked...);
    } else {
      return detail::with_key(look_up, identity, baked...);
    }
  }

  // Out of line, so that what is left of a request is small enough to be inlined.
  template <Shape S, class K, class... Baked>
  [[gnu::noinline]] LOOPSMITH_LOCAL cache::RawLease submit(const cache::Key& key, cache::RawLease found,
                                                           detail::OnMiss on_miss, Options options,
                                                           const K& kernel, const Baked&... baked) {
    const auto fill = [&](service::Order& order) { detail::Recipe<K, S>::fill(order, kernel, baked...); };
    return detail::submit(*service_, options,
                          {key, found, detail::Callback<service::Order&>::to(fill), kernel.name(),
                           &detail::this_module, S, on_miss});
  }

  [[nodiscard]] static Specializer& create_shared();

  // Not a local static, whose guard a fork could leave locked.
  static constinit std::atomic<Specializer*> shared_;
  service::Service* service_;
};

/// Specializer::specialize on the shared Specializer.
template <Requestable K, class... Values>
[[nodiscard]] HandleOf<K> specialize(const Options& options, const K& kernel, const Values&... baked) {
  return Specializer::shared().specialize(options, kernel, baked...);
}
template <Requestable K, class... Values>
[[nodiscard]] HandleOf<K> specialize(const K& kernel, const Values&... baked) {
  return Specializer::shared().specialize(kernel, baked...);
}

/// The same kernel as a loop over rows: its handle takes Rows for each array, then a width and a height.
template <Requestable K, class... Values>
[[nodiscard]] HandleOf<K, Shape::plane> specialize_2d(const Options& options, const K& kernel,
                                                      const Values&... baked) {
  return Specializer::shared().specialize_2d(options, kernel, baked...);
}
template <Requestable K, class... Values>
[[nodiscard]] HandleOf<K, Shape::plane> specialize_2d(const K& kernel, const Values&... baked) {
  return Specializer::shared().specialize_2d(kernel, baked...);
}

}  // namespace loopsmith
