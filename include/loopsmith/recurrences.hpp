// Values that depend on earlier ones: through the passes of an inner loop, or along the row.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <loopsmith/export.h>
#include <loopsmith/value.hpp>

namespace loopsmith {

/// A counted loop that is being described, for accumulators whose number and types are known only at run
/// time; `repeat` is the typed form. Values that depend on its counter or accumulators cannot be used after
/// `finish`, and nothing can be stored before.
class LOOPSMITH_API InnerLoop {
 public:
  /// `count` is an integer that does not vary along the row. Below 1, the loop makes no passes.
  explicit InnerLoop(Operand count);
  InnerLoop(const InnerLoop&) = delete;
  InnerLoop& operator=(const InnerLoop&) = delete;
  ~InnerLoop();

  /// 0 in the first pass, 1 in the second, and so on.
  [[nodiscard]] Value<std::int32_t> counter() const;

  /// Adds an accumulator, and gives its value at the start of a pass.
  [[nodiscard]] Expr carry(Operand initial);

  /// Ends the loop. `next` has each accumulator's value at the end of a pass. Gives those after the last.
  [[nodiscard]] std::vector<Expr> finish(std::span<const Operand> next);

 private:
  [[nodiscard]] ir::Graph& innermost_graph() const;

  Expr counter_;
  std::vector<std::pair<Expr, Type>> carries_;
  bool is_open_ = true;
};

namespace detail {

/// The plain value that an argument, a value or a C++ number gives.
template <class X>
using Accumulator = ValueOf<ElementOf<X>, Traits<X>::channels>;

/// Gives the state as it is held, which for a mask is in bytes.
[[nodiscard]] LOOPSMITH_API Expr begin_state(Type type, Operand initial);
/// Returns the value as `type`.
LOOPSMITH_API Expr set_state(Expr state, Type type, Operand next);

}  // namespace detail

/// Runs `body(k, accumulators...)` for k from 0 to `count` - 1, each time on the tuple that it returned
/// before, and gives the last. `body` may also take the accumulators as one tuple. It is described once, so
/// the code does not grow with the count.
template <IsOperand... Initial, class Body>
[[nodiscard]] auto repeat(Operand count, const std::tuple<Initial...>& initial, Body&& body) {
  using Accumulators = std::tuple<detail::Accumulator<Initial>...>;
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    InnerLoop loop(count);
    const Accumulators current{detail::Accumulator<Initial>(loop.carry(std::get<I>(initial)))...};
    const auto next = [&] {
      if constexpr (std::is_invocable_v<Body&, Value<std::int32_t>, Accumulators>) {
        return body(loop.counter(), Accumulators(current));
      } else {
        return body(loop.counter(), detail::Accumulator<Initial>(std::get<I>(current))...);
      }
    }();
    static_assert(std::tuple_size_v<decltype(next)> == sizeof...(Initial),
                  "loopsmith: the body of repeat must return a tuple with a value for each accumulator");
    (detail::check_assignment<detail::ElementOf<Initial>, detail::Traits<Initial>::channels,
                              std::remove_cvref_t<std::tuple_element_t<I, decltype(next)>>>(),
     ...);
    const std::vector<Expr> last = loop.finish(std::array<Operand, sizeof...(I)>{std::get<I>(next)...});
    return Accumulators{detail::Accumulator<Initial>(last[I])...};
  }(std::index_sequence_for<Initial...>{});
}

/// With one accumulator: `body(k, accumulator)` returns its next value.
template <IsOperand Initial, class Body>
[[nodiscard]] auto repeat(Operand count, const Initial& initial, Body&& body) {
  const auto pass = [&](Value<std::int32_t> k, detail::Accumulator<Initial> accumulator) {
    return std::tuple(body(k, accumulator));
  };
  return std::get<0>(repeat(count, std::tuple<Initial>(initial), pass));
}

/// A value that each element leaves for the next one in its row. Reading gives what the previous element
/// assigned last, until this one assigns.
template <class T, int Channels = 1>
class Carried : public ValueOf<T, Channels> {
  using Base = ValueOf<T, Channels>;

 public:
  /// Every row starts from `initial`, which must not vary along the row.
  template <IsOperand X>
    requires(!std::is_same_v<T, Any>)
  explicit Carried(const X& initial) : Carried(Base::static_type, initial) {
    detail::check_assignment<T, Channels, X>();
  }

  explicit Carried(Expr initial)
    requires std::is_same_v<T, Any>
      : Carried(initial.type(), initial) {}

  Carried(Type type, Operand initial) : type_(type), state_(detail::begin_state(type, initial)) {
    Base::operator=(Base(cast(type.lane, state_)));
  }

  Carried(const Carried&) = default;
  ~Carried() = default;

  template <IsOperand X>
  Carried& operator=(const X& value) {
    detail::check_assignment<T, Channels, X>();
    Base::operator=(Base(detail::set_state(state_, type_, value)));
    return *this;
  }

  /// Assigns the other's value; it does not rebind.
  Carried& operator=(const Carried& other) {
    if (this != &other) *this = static_cast<const Base&>(other);
    return *this;
  }

 private:
  Type type_;
  Expr state_;
};

}  // namespace loopsmith
