// Lists of types.
#pragma once

#include <cstddef>

namespace loopsmith::detail {

template <class... T>
struct List {
  static constexpr std::size_t size = sizeof...(T);
};

template <class Joined, class... Lists>
struct Join {
  using Type = Joined;
};

template <class... A, class... B, class... Lists>
struct Join<List<A...>, List<B...>, Lists...> : Join<List<A..., B...>, Lists...> {};

template <class... Lists>
using Concat = typename Join<List<>, Lists...>::Type;

}  // namespace loopsmith::detail
