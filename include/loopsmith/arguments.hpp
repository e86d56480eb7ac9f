// The parameters of a description that become parameters of the generated function.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <loopsmith/export.h>
#include <loopsmith/operations.hpp>
#include <loopsmith/signature.hpp>

namespace loopsmith {

namespace detail {

/// An argument of the kernel being described.
struct Declared {
  std::uint32_t position;
  std::uint32_t graph;
};

[[nodiscard]] LOOPSMITH_API Declared declare(const Argument& argument);
LOOPSMITH_API void declare_margins(Declared input, Margins margins);
LOOPSMITH_API void declare_subsampling(Declared input, int horizontal, int vertical);

[[nodiscard]] LOOPSMITH_API Type type_of(Declared argument);
/// The element of an array at an offset, or the value of a uniform.
[[nodiscard]] LOOPSMITH_API Expr read(Declared argument, int dx = 0, int dy = 0);
[[nodiscard]] LOOPSMITH_API Expr read_table(Declared table, Type type, Operand index);
/// Returns the value as the output's type.
LOOPSMITH_API Expr write(Declared output, Operand value);
LOOPSMITH_API void reduce(Declared result, Op op, Expr value);

template <class T, int Channels>
constexpr Argument declaration(Role role, std::size_t entries = 0) {
  Argument argument{.role = role, .entries = static_cast<std::uint32_t>(entries)};
  if constexpr (!std::is_same_v<T, Any>) argument.type = Value<T, Channels>::static_type;
  return argument;
}

template <class T, int Channels, class X>
constexpr void check_assignment() {
  if constexpr (!std::is_same_v<T, Any> && !any_dynamic<X>) {
    check_operand<lane_of<T>, X>();
    static_assert(Traits<X>::channels == 1 || Traits<X>::channels == Channels,
                  "loopsmith: the value and the output have different numbers of channels");
  }
}

}  // namespace detail

/// An array that the loop reads: `const T*`, with `Channels` interleaved lanes for each element.
template <class T, int Channels = 1>
class In : public ValueOf<T, Channels> {
  using Base = ValueOf<T, Channels>;

 public:
  LOOPSMITH_LOCAL static constexpr Argument declaration = detail::declaration<T, Channels>(Role::in);

  explicit In(detail::Declared argument) : Base(detail::read(argument)), argument_(argument) {}

  /// Promises that this many elements and rows around the loop's own can be read, which allows `at`.
  void declare_margins(Margins margins) const { detail::declare_margins(argument_, margins); }

  /// States that the array has one element for every 1, 2 or 4 of the loop, and likewise for rows.
  void declare_subsampling(int horizontal, int vertical = 1) const {
    detail::declare_subsampling(argument_, horizontal, vertical);
  }

  /// The neighbour `dx` elements to the right and `dy` rows down, within the declared margins.
  [[nodiscard]] Base at(int dx, int dy = 0) const { return Base(detail::read(argument_, dx, dy)); }

 private:
  detail::Declared argument_;
};

/// An array that the loop writes: `T*`. The last value assigned is stored, and can be read back.
template <class T, int Channels, Role role>
class Writable : public ValueOf<T, Channels> {
  using Base = ValueOf<T, Channels>;

 public:
  LOOPSMITH_LOCAL static constexpr Argument declaration = detail::declaration<T, Channels>(role);

  explicit Writable(detail::Declared argument)
      : Base(role == Role::in_out ? Base(detail::read(argument)) : Base()), argument_(argument) {}

  Writable(const Writable&) = default;
  ~Writable() = default;

  template <IsOperand X>
  Writable& operator=(const X& value) {
    detail::check_assignment<T, Channels, X>();
    Base::operator=(Base(detail::write(argument_, value)));
    return *this;
  }

  /// Stores the other array's element here; it does not rebind.
  Writable& operator=(const Writable& other) {
    if (this != &other) *this = static_cast<const Base&>(other);
    return *this;
  }

 private:
  detail::Declared argument_;
};

template <class T, int Channels = 1>
using Out = Writable<T, Channels, Role::out>;

template <class T, int Channels = 1>
using InOut = Writable<T, Channels, Role::in_out>;

/// A value given with each call: `T`, or `const T*` if it has several channels.
template <class T, int Channels = 1>
class Uniform : public ValueOf<T, Channels> {
 public:
  LOOPSMITH_LOCAL static constexpr Argument declaration =
      Channels == 1 ? detail::declaration<T, 1>(Role::uniform)
                    : detail::declaration<T, Channels>(Role::table, 1);

  explicit Uniform(detail::Declared argument) : ValueOf<T, Channels>(detail::read(argument)) {}
};

inline constexpr std::size_t dynamic_size = 0;

/// A table or matrix given with each call: `const T*`, then the entry count unless `Entries` fixes it.
/// Indices are clamped, so nothing outside the table is read.
template <class T, std::size_t Entries = dynamic_size, int Channels = 1>
class Table {
  static_assert(Entries <= INT32_MAX, "loopsmith: a table this large needs ls::dynamic_size");

 public:
  using Element = T;
  LOOPSMITH_LOCAL static constexpr Argument declaration =
      detail::declaration<T, Channels>(Role::table, Entries);

  explicit Table(detail::Declared argument) : argument_(argument) {}

  /// One entry. A table of one channel looks up each channel of the index.
  template <IsOperand X>
  [[nodiscard]] auto operator[](const X& index) const {
    constexpr int channels = Channels == 1 ? detail::Traits<X>::channels : Channels;
    return detail::typed<T, channels, X>(read(detail::type_of(argument_), index));
  }

  /// The bytes that start at entry `index` as a value of any type: two neighbouring pixels in one
  /// read, say. The index is clamped so that the whole value lies inside the table.
  template <LaneType U, int Count = 1, IsOperand X>
  [[nodiscard]] auto read(const X& index) const {
    return detail::typed<U, Count, X>(read(Type(lane_of<U>, Count), index));
  }

  [[nodiscard]] Expr read(Type type, Operand index) const {
    return detail::read_table(argument_, type, index);
  }

 private:
  detail::Declared argument_;
};

/// A value to be folded over all elements, once it is assigned to a Result.
struct Reduction {
  Op op;
  Expr value;
};

/// Accumulates in the type of the Result, so a wider one does not overflow.
[[nodiscard]] inline Reduction sum(Expr value) { return {Op::add, value}; }
/// NaNs are passed over. No elements give the highest value of the type.
[[nodiscard]] inline Reduction min_of(Expr value) { return {Op::min, value}; }
/// NaNs are passed over. No elements give the lowest value of the type.
[[nodiscard]] inline Reduction max_of(Expr value) { return {Op::max, value}; }
[[nodiscard]] inline Reduction count(Expr mask) { return sum(select(mask, std::uint8_t{1}, 0)); }
[[nodiscard]] inline Reduction any(Expr mask) { return {Op::bit_or, mask && true}; }
[[nodiscard]] inline Reduction all(Expr mask) { return {Op::bit_and, mask && true}; }

/// Where the outcome of a reduction is written, once for each call: `T*`.
template <class T>
class Result {
 public:
  using Element = T;
  LOOPSMITH_LOCAL static constexpr Argument declaration = detail::declaration<T, 1>(Role::result);

  explicit Result(detail::Declared argument) : argument_(argument) {}

  Result& operator=(const Reduction& reduction) {
    detail::reduce(argument_, reduction.op, reduction.value);
    return *this;
  }

 private:
  detail::Declared argument_;
};

}  // namespace loopsmith
