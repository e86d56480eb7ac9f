// An assembler routine, which a Specializer compiles and caches like a kernel.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include <loopsmith/export.h>
#include <loopsmith/assemble.hpp>
#include <loopsmith/assembler/operands.hpp>
#include <loopsmith/specializer.hpp>

namespace loopsmith {

class Assembler;

namespace detail {

/// Splits a generator's parameters at its `Assembler&`.
template <class Parameters, class Leading = List<>>
struct GeneratorParts {
  static_assert(Parameters::size > 0, "a generator needs an ls::Assembler& after its baked parameters");
};

template <class... Rest, class... Leading>
struct GeneratorParts<List<Assembler&, Rest...>, List<Leading...>> {
  using Baked = List<Leading...>;
  using Variables = List<std::remove_cvref_t<Rest>...>;
};

template <class First, class... Rest, class... Leading>
struct GeneratorParts<List<First, Rest...>, List<Leading...>>
    : GeneratorParts<List<Rest...>, List<Leading..., std::remove_cvref_t<First>>> {};

/// The prototype that is left of a function once its first N parameters are given.
template <std::size_t N, class R, class... Parameters>
struct Applied {
  using Type = R(Parameters...);
};

template <std::size_t N, class R, class First, class... Rest>
  requires(N > 0)
struct Applied<N, R, First, Rest...> : Applied<N - 1, R, Rest...> {};

template <std::size_t N, class R, class... Parameters>
Applied<N, R, Parameters...> applied(R (*)(Parameters...));

/// A copy of a baked value that outlives the request, for the fallback.
template <class T>
struct Kept {
  explicit Kept(T original) : value(std::move(original)) {}
  [[nodiscard]] const T& get() const { return value; }

  T value;
};

template <>
struct Kept<std::string_view> : Kept<std::string> {
  explicit Kept(std::string_view original) : Kept<std::string>(std::string(original)) {}
};

template <class T, std::size_t N>
struct Kept<T[N]> {
  explicit Kept(const T (&original)[N]) { std::memcpy(value, original, sizeof value); }
  [[nodiscard]] const auto& get() const { return value; }

  T value[N];
};

template <class T, std::size_t N>
struct Kept<std::span<T, N>> {
  explicit Kept(std::span<T, N> original)
      : items(std::make_unique<std::remove_const_t<T>[]>(original.size())),
        view(items.get(), original.size()) {
    std::copy(original.begin(), original.end(), items.get());
  }
  [[nodiscard]] std::span<T, N> get() const { return view; }

  std::unique_ptr<std::remove_const_t<T>[]> items;
  std::span<T, N> view;
};

/// Runs the generator, unless the target is the scalar path, and fills the order with what it wrote.
LOOPSMITH_API void order_routine(service::Order& order, std::string_view name, Scalar result,
                                 std::span<const Scalar> parameters,
                                 Callback<Assembler&, const Handle*> generate, BoundFallback fallback);

}  // namespace detail

/// A function written with an Assembler, and a C++ function that does the same where it cannot run.
///
/// The generator captures nothing. It takes the baked values, an `Assembler&`, and a variable for each of
/// the routine's parameters. The fallback takes the baked values and then those parameters, whose types it
/// thereby declares, as it does the result's. A baked type with a key() must own what it refers to.
template <class Generator, class Fallback>
class Routine {
  static_assert(std::is_empty_v<Generator>,
                "a generator must be a lambda that captures nothing: pass the value as a baked parameter, so "
                "that it becomes part of the cache key");

 public:
  /// `fallback` is a function, or a lambda that captures nothing.
  template <class F>
  constexpr Routine(std::string_view name, Generator body, F function)
      : name_(name), generator_(body), fallback_(function) {}

  [[nodiscard]] constexpr std::string_view name() const { return name_.view(); }
  [[nodiscard]] constexpr const Generator& generator() const { return generator_; }
  [[nodiscard]] constexpr Fallback fallback() const { return fallback_; }
  /// Keeps routines apart that share a generator.
  [[nodiscard]] std::uintptr_t content() const { return reinterpret_cast<std::uintptr_t>(fallback_); }

 private:
  detail::Name name_;
  [[no_unique_address]] Generator generator_;
  Fallback fallback_;
};

template <class Generator, class F>
Routine(std::string_view, Generator, F) -> Routine<Generator, decltype(+std::declval<F>())>;

namespace detail {

template <class Fallback, class Baked, class Variables, class Prototype>
struct RoutineRecipe;

template <class Fallback, class... B, class... V, class R, class... P>
struct RoutineRecipe<Fallback, List<B...>, List<V...>, R(P...)> {
  static_assert((key_size<B>().bakeable && ...), "a parameter before the ls::Assembler& cannot be baked");
  static_assert(
      std::is_same_v<List<V...>, List<VarFor<P>...>>,
      "after the baked values, the generator needs one variable for each parameter of the fallback: "
      "a Var32 for an integer of up to 32 bits, a VarPtr for a larger one or a pointer, and a Var128 "
      "for a float or double");

  using Baked = List<B...>;
  using Handle = BasicFunction<R(P...)>;

  template <class Generator>
  static void fill(service::Order& order, const Routine<Generator, Fallback>& routine, const B&... baked) {
    const auto generate = [&](Assembler& assembler, [[maybe_unused]] const detail::Handle* handles) {
      [&]<std::size_t... I>(std::index_sequence<I...>) {
        routine.generator()(baked..., assembler, V{handles[I]}...);
      }(std::index_sequence_for<V...>{});
    };
    const std::array<Scalar, sizeof...(P)> parameters{scalar_of<P>()...};
    // Not make_shared, whose GNU-unique tag would keep a plugin from being unloaded.
    auto closure =
        std::make_unique<Closure>(Closure{routine.fallback(), std::tuple<Kept<B>...>(Kept<B>(baked)...)});
    order_routine(order, routine.name(), scalar_of<R>(), parameters,
                  Callback<Assembler&, const detail::Handle*>::to(generate),
                  {reinterpret_cast<AnyFunction>(&enter_fallback), std::move(closure),
                   (sizeof(Closure) + ... + held_bytes(baked))});
  }

 private:
  struct Closure {
    Fallback function;
    std::tuple<Kept<B>...> baked;
  };

  template <class T>
  static std::size_t held_bytes([[maybe_unused]] const T& value) {
    if constexpr (is_sequence<T>) return std::span(value).size_bytes();
    return 0;
  }

  static R enter_fallback(P... parameters, void* context) {
    const auto& closure = *static_cast<const Closure*>(context);
    return std::apply([&](const auto&... baked) { return closure.function(baked.get()..., parameters...); },
                      closure.baked);
  }
};

template <class Generator, class Fallback,
          class Parts = GeneratorParts<decltype(parameters_of(&Generator::operator()))>>
using RecipeOfRoutine = RoutineRecipe<Fallback, typename Parts::Baked, typename Parts::Variables,
                                      typename decltype(applied<Parts::Baked::size>(Fallback{}))::Type>;

template <class Generator, class Fallback>
struct Recipe<Routine<Generator, Fallback>, Shape::line> : RecipeOfRoutine<Generator, Fallback> {};

}  // namespace detail
}  // namespace loopsmith
