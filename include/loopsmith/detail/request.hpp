// The way from a typed request to the service, which knows no types.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include <loopsmith/export.h>
#include <loopsmith/detail/key.hpp>
#include <loopsmith/detail/lease.hpp>
#include <loopsmith/detail/module.hpp>
#include <loopsmith/options.hpp>
#include <loopsmith/signature.hpp>

namespace loopsmith::service {
class Service;
struct Order;
}  // namespace loopsmith::service

namespace loopsmith::detail {

using AnyFunction = void (*)();

/// What a call needs of a cache entry. The pointer changes at most once, when machine code takes over from
/// the scalar path. The context never does, since machine code ignores it.
struct Callable : cache::Item {
  std::atomic<AnyFunction> pointer = nullptr;
  void* context = nullptr;
  const Signature* signature = nullptr;  ///< Null unless it is written in the kernel language.
  std::atomic<bool> settled = false;     ///< Whether compiling is over, so that `pointer` is final.
  bool has_plain_arguments = false;      ///< Whether is_plain_argument holds for all.
};

/// A reference to a function object that outlives it.
template <class... Parameters>
struct Callback {
  template <class F>
  static Callback to(const F& function) {
    return {[](const void* closure, Parameters... values) { (*static_cast<const F*>(closure))(values...); },
            &function};
  }

  void operator()(Parameters... values) const { call(object, values...); }

  void (*call)(const void*, Parameters...);
  const void* object;
};

/// What a request does on a miss.
enum class OnMiss : std::uint8_t { compile, compile_later, give_up };

struct Request {
  cache::Key key;                  ///< As probe() left it.
  cache::RawLease found;           ///< What probe() gave, which submit() takes over.
  Callback<service::Order&> fill;  ///< Called on a miss, to say what is to be compiled.
  std::string_view name;
  Module* module;  ///< The one whose code `fill` is.
  Shape shape;
  OnMiss on_miss;
};

/// A lease on the key's Callable, if that is cached. Sets the key's tag to what `options` come to.
[[nodiscard]] LOOPSMITH_API cache::RawLease probe(const service::Service& service, Options options,
                                                  cache::Key& key, std::uint64_t hash);

/// The rest of a request whose probe found nothing, or nothing settled.
[[nodiscard]] LOOPSMITH_API cache::RawLease submit(service::Service& service, Options options,
                                                   const Request& request);

/// Makes a type requestable from a Specializer. K has a name(), and the specialization provides
///   Baked                          a List of the types that a request supplies
///   Handle                         a class constructible from the lease
///   fill(order, kernel, baked...)  which hands the order to order_kernel() or its like
/// The key holds the identity of K, the baked values and, if K has that member, content().
template <class K, Shape S>
struct Recipe;

/// Fills an order with the kernel that `describe` describes. `scalar_entry` has the kernel's signature and
/// passes its parameters on to interpret().
LOOPSMITH_API void order_kernel(service::Order& order, std::string_view name, Convention convention,
                                Callback<> describe, AnyFunction scalar_entry);

LOOPSMITH_API void interpret(const Slot* parameters, void* context) noexcept;

}  // namespace loopsmith::detail
