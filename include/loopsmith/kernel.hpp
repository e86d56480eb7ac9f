// A named description of a loop.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include <loopsmith/export.h>
#include <loopsmith/arguments.hpp>
#include <loopsmith/builder.hpp>
#include <loopsmith/detail/baked.hpp>
#include <loopsmith/detail/list.hpp>
#include <loopsmith/detail/request.hpp>
#include <loopsmith/error.hpp>
#include <loopsmith/function.hpp>

namespace loopsmith {

namespace detail {

[[nodiscard]] LOOPSMITH_API std::uint64_t assign_identity(std::atomic<std::uint64_t>& identity) noexcept;

/// A name that needs no destructor, so that its kernel can be used while static objects are destroyed.
class LOOPSMITH_API Name {
 public:
  static constexpr std::size_t longest = 127;

  constexpr explicit Name(std::string_view text) : size_(static_cast<std::uint8_t>(text.size())) {
    if (text.size() > longest) refuse(text);
    for (std::size_t i = 0; i < text.size(); ++i) characters_[i] = text[i];
  }

  [[nodiscard]] constexpr std::string_view view() const { return {characters_.data(), size_}; }

 private:
  [[noreturn]] static void refuse(std::string_view text);

  std::array<char, longest> characters_ = {};
  std::uint8_t size_;
};

template <class R, class F, class... Parameters, bool NoExcept>
List<Parameters...> parameters_of(R (F::*)(Parameters...) const noexcept(NoExcept));

template <class F>
concept HasOneCall = requires { parameters_of(&F::operator()); };

template <class T>
concept KernelArgument = requires { std::remove_cvref_t<T>::declaration; };

template <class T>
inline constexpr bool is_builder = std::is_same_v<std::remove_cvref_t<T>, Builder>;

/// Splits the parameters of a description into the leading, baked ones and the arguments.
template <class Parameters, class Leading = List<>>
struct Split {
  using Baked = Leading;
  using Arguments = Parameters;
};

template <class First, class... Rest, class... Leading>
  requires(!KernelArgument<First> && !is_builder<First>)
struct Split<List<First, Rest...>, List<Leading...>>
    : Split<List<Rest...>, List<Leading..., std::remove_cvref_t<First>>> {};

template <class F>
using PartsOf = Split<decltype(parameters_of(&F::operator()))>;

template <class... Baked, class... Arguments>
constexpr void check_parameters(List<Baked...>, List<Arguments...>) {
  static_assert((key_size<Baked>().bakeable && ...),
                "a baked parameter must be a number, an enum, an array, span or vector of those, or a type "
                "whose key() member returns a tuple of such things");
  static_assert(sizeof...(Arguments) > 0,
                "a description needs an ls::Out, ls::InOut or ls::Result parameter, or an ls::Builder&");
  static_assert((KernelArgument<Arguments> && ...) || (sizeof...(Arguments) == 1),
                "baked parameters must come before all ls:: arguments, and an ls::Builder& must come last, "
                "with only baked parameters before it");
}

}  // namespace detail

/// A number that stands for the type T in the calling program or shared object, and for nothing else in this
/// process. Unlike an address, it is not used again after unloading. It differs from one run to the next.
template <class T>
[[nodiscard]] LOOPSMITH_LOCAL std::uint64_t identity_of() noexcept {
  static constinit std::atomic<std::uint64_t> identity = 0;
  const std::uint64_t known = identity.load(std::memory_order_relaxed);
  return known != 0 ? known : detail::assign_identity(identity);
}

/// A loop, described by a lambda that captures nothing. Its leading plain parameters are baked into the code.
/// The rest are In, Out, InOut, Uniform, Table and Result, or else a single `Builder&`.
///
/// The description runs once for each cache miss, on the requesting thread. It must depend on nothing but
/// its parameters and the target.
template <class F>
class Kernel {
  static_assert(std::is_class_v<F>,
                "a description must be a lambda: a function pointer has no type of its own");
  static_assert(std::is_empty_v<F> || !std::is_class_v<F>,
                "a description must not capture anything: pass the value as a baked parameter, so that it "
                "becomes part of the cache key");
  static_assert(detail::HasOneCall<F> || !std::is_class_v<F>,
                "a description must name the type of each parameter, with no auto, and must not be mutable");

 public:
  /// Copies the name, which may have up to 127 bytes.
  constexpr Kernel(std::string_view name, F body) : name_(name), description_(body) {
    if constexpr (detail::HasOneCall<F>) {
      using Parts = detail::PartsOf<F>;
      detail::check_parameters(typename Parts::Baked{}, typename Parts::Arguments{});
    }
  }

  [[nodiscard]] constexpr std::string_view name() const { return name_.view(); }
  [[nodiscard]] constexpr const F& description() const { return description_; }

 private:
  detail::Name name_;
  [[no_unique_address]] F description_;
};

namespace detail {

struct PackedRecipe {
  using Handle = DynamicFunction;

  template <class Describe>
  static void order_packed(service::Order& order, std::string_view name, const Describe& describe) {
    order_kernel(order, name, Convention::packed, Callback<>::to(describe),
                 reinterpret_cast<AnyFunction>(&interpret));
  }
};

template <class F, Shape S, class Arguments = typename PartsOf<F>::Arguments>
struct KernelRecipe;

template <class F, Shape S, class... Arguments>
struct KernelRecipe<F, S, List<Arguments...>> {
  using Handle = FunctionOf<S, std::remove_cvref_t<Arguments>...>;

  template <class... Baked>
  static void fill(service::Order& order, const Kernel<F>& kernel, const Baked&... baked) {
    const auto describe = [&] {
      // Braces, unlike the parentheses of a call, evaluate in order.
      std::tuple<std::remove_cvref_t<Arguments>...> declared{
          declared_as<std::remove_cvref_t<Arguments>>()...};
      std::apply([&](auto&... each) { kernel.description()(baked..., static_cast<Arguments&&>(each)...); },
                 declared);
    };
    order_kernel(order, kernel.name(), Convention::direct, Callback<>::to(describe),
                 reinterpret_cast<AnyFunction>(&Handle::scalar_entry));
  }

 private:
  template <class A>
  static A declared_as() {
    return A(declare(A::declaration));
  }
};

template <class F, Shape S>
struct KernelRecipe<F, S, List<Builder&>> : PackedRecipe {
  template <class... Baked>
  static void fill(service::Order& order, const Kernel<F>& kernel, const Baked&... baked) {
    order_packed(order, kernel.name(), [&] {
      Builder builder{current_kernel};
      kernel.description()(baked..., builder);
    });
  }
};

template <class F, Shape S>
struct Recipe<Kernel<F>, S> : KernelRecipe<F, S> {
  using Baked = typename PartsOf<F>::Baked;
};

template <Shape S>
struct Recipe<DynamicKernel, S> : PackedRecipe {
  using Baked = List<>;

  static void fill(service::Order& order, const DynamicKernel& kernel) {
    order_packed(order, kernel.name(), [&kernel] { kernel.describe(); });
  }
};

}  // namespace detail
}  // namespace loopsmith
