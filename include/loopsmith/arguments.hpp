// The parameters of a description that become parameters of the generated function.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include <loopsmith/export.h>
#include <loopsmith/operations.hpp>
#include <loopsmith/signature.hpp>

namespace loopsmith {

/// A value to be folded over all elements, channel by channel, once it is assigned to a Result.
struct Reduction {
  Op op;
  Expr value;
  bool locates = false;  ///< Whether the outcome is the position of the minimum or maximum.
};

namespace detail {

/// An argument of the kernel being described.
struct Declared {
  std::uint32_t position;
  std::uint32_t graph;
};

[[nodiscard]] LOOPSMITH_API Declared declare(const Argument& argument);
LOOPSMITH_API void declare_margins(Declared array, Margins margins);
LOOPSMITH_API void declare_subsampling(Declared array, int horizontal, int vertical);
LOOPSMITH_API void declare_rate(Declared array, int items, int elements);
LOOPSMITH_API void declare_positions(Declared input, std::span<const std::int32_t> starts);
LOOPSMITH_API void declare_edges(Declared input, EdgeMode mode);

[[nodiscard]] LOOPSMITH_API Type type_of(Declared argument);
/// The loop's own item of an array, or the value of a uniform or a state.
[[nodiscard]] LOOPSMITH_API Expr read(Declared argument);
/// Consecutive items of an array, from an offset on.
[[nodiscard]] LOOPSMITH_API Expr read_run(Declared array, int items, Operand dx, Operand dy);
[[nodiscard]] LOOPSMITH_API Expr read_table(Declared table, Type type, Operand index);
[[nodiscard]] LOOPSMITH_API Expr table_size(Declared table);
/// Returns the value as the output's type.
LOOPSMITH_API Expr write(Declared output, Operand value);
LOOPSMITH_API void keep(Declared output, Operand mask, Operand value);
LOOPSMITH_API void reduce(Declared result, const Reduction& reduction);

template <class T, int Channels>
constexpr Argument declaration(Role role, std::size_t entries = 0, int bits = 0) {
  Argument argument{
      .role = role, .entries = static_cast<std::uint32_t>(entries), .bits = static_cast<std::uint8_t>(bits)};
  if constexpr (!std::is_same_v<T, Any>) argument.type = Value<T, Channels>::static_type;
  return argument;
}

template <class T, int Bits>
constexpr Argument field_declaration(Role role) {
  static_assert(std::is_integral_v<T> && sizeof(T) <= 4,
                "loopsmith: a bit field is bool or an integer of up to 32 bits");
  static_assert(Bits >= 1 && Bits <= (std::is_same_v<T, bool> ? 1 : 8 * sizeof(T)),
                "loopsmith: a bit field has at least one bit, and no more than its type");
  return declaration<T, 1>(role, 0, Bits);
}

}  // namespace detail

/// An array that the loop reads: `const T*`, with `Channels` interleaved lanes for each item.
template <class T, int Channels = 1>
class In : public ValueOf<T, Channels> {
  using Base = ValueOf<T, Channels>;

 public:
  LOOPSMITH_LOCAL static constexpr Argument declaration = detail::declaration<T, Channels>(Role::in);

  explicit In(detail::Declared argument) : Base(detail::read(argument)), argument_(argument) {}

  /// Promises that this many items and rows around the loop's own can be read, which allows `at` and `run`.
  void declare_margins(Margins margins) const { detail::declare_margins(argument_, margins); }

  /// States that the margins are not memory: what lies outside the array is made up from its edge.
  void declare_edges(EdgeMode mode) const { detail::declare_edges(argument_, mode); }

  /// States that the array has `items` items for every `elements` of the loop. Element x reads item
  /// floor(x * items / elements).
  void declare_rate(int items, int elements = 1) const { detail::declare_rate(argument_, items, elements); }

  /// States that the array has one item for every 1, 2 or 4 elements of the loop, and likewise for rows.
  void declare_subsampling(int horizontal, int vertical = 1) const {
    detail::declare_subsampling(argument_, horizontal, vertical);
  }

  /// States that element x of each row reads item `starts[x]`. The positions are baked into the code.
  void declare_positions(std::span<const std::int32_t> starts) const {
    detail::declare_positions(argument_, starts);
  }

  /// The neighbour `dx` items to the right and `dy` rows down. A number must lie within the margins. An
  /// integer value must not vary along the row, and is clamped to the margins declared so far.
  [[nodiscard]] Base at(Operand dx, Operand dy = 0) const {
    return Base(detail::read_run(argument_, 1, dx, dy));
  }

  /// The channels of `Items` consecutive items, starting with `at(dx, dy)`.
  template <int Items>
  [[nodiscard]] auto run(Operand dx = 0, Operand dy = 0) const {
    return ValueOf<T, Items * Channels>(run(Items, dx, dy));
  }

  [[nodiscard]] Expr run(int items, Operand dx = 0, Operand dy = 0) const {
    return detail::read_run(argument_, items, dx, dy);
  }

 private:
  detail::Declared argument_;
};

/// Fields of `Bits` bits that the loop reads, packed from the lowest bit of each byte up: `const uint8_t*`,
/// then the offset in bits of the first. Signed ones are sign-extended.
template <class T, int Bits>
class PackedIn : public Value<T> {
 public:
  LOOPSMITH_LOCAL static constexpr Argument declaration = detail::field_declaration<T, Bits>(Role::in);

  explicit PackedIn(detail::Declared argument) : Value<T>(detail::read(argument)) {}
};

/// An argument that the loop writes. The last value assigned is stored, and can be read back.
template <class T, int Channels, Role role, int Bits = 0>
class Writable : public ValueOf<T, Channels> {
  using Base = ValueOf<T, Channels>;

 public:
  LOOPSMITH_LOCAL static constexpr Argument declaration = [] {
    if constexpr (Bits == 0) {
      return detail::declaration<T, Channels>(role);
    } else {
      return detail::field_declaration<T, Bits>(role);
    }
  }();

  explicit Writable(detail::Declared argument)
      : Base(role == Role::out ? Base() : Base(detail::read(argument))), argument_(argument) {}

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

  /// States that the array has `items` items for every `elements` of the loop. Item i gets the value of
  /// element floor(i * elements / items).
  void declare_rate(int items, int elements = 1) const
    requires(role == Role::out && Bits == 0)
  {
    detail::declare_rate(argument_, items, elements);
  }

  /// States that only the first of every 1, 2 or 4 elements is stored, and likewise for rows.
  void declare_subsampling(int horizontal, int vertical = 1) const
    requires(role == Role::out && Bits == 0)
  {
    detail::declare_subsampling(argument_, horizontal, vertical);
  }

  /// As for In. Rows above have their new values; this item, those to its right and rows below have their old
  /// ones. Items to the left in the same row cannot be read.
  void declare_margins(Margins margins) const
    requires(role == Role::in_out)
  {
    detail::declare_margins(argument_, margins);
  }

  [[nodiscard]] Base at(Operand dx, Operand dy = 0) const
    requires(role == Role::in_out)
  {
    return Base(run(1, dx, dy));
  }

  template <int Items>
    requires(role == Role::in_out)
  [[nodiscard]] auto run(Operand dx = 0, Operand dy = 0) const {
    return ValueOf<T, Items * Channels>(run(Items, dx, dy));
  }

  [[nodiscard]] Expr run(int items, Operand dx = 0, Operand dy = 0) const
    requires(role == Role::in_out)
  {
    return detail::read_run(argument_, items, dx, dy);
  }

 private:
  detail::Declared argument_;
};

/// An array that the loop writes: `T*`.
template <class T, int Channels = 1>
using Out = Writable<T, Channels, Role::out>;

/// An array that the loop reads and writes: `T*`.
template <class T, int Channels = 1>
using InOut = Writable<T, Channels, Role::in_out>;

/// Fields that get the low `Bits` bits of each value, laid out as for PackedIn. Other bits stay as they are.
template <class T, int Bits>
using PackedOut = Writable<T, 1, Role::out, Bits>;

/// A value that each element leaves for the next, from row to row and from call to call: `T*` to `Channels`
/// lanes, which are read when the call begins and written when it ends.
template <class T, int Channels = 1>
using State = Writable<T, Channels, Role::state>;

/// A list of the values of some elements, in their order: `T*`, then a `size_t*` that gets their number.
template <class T, int Channels = 1>
class Kept {
 public:
  using Element = T;
  LOOPSMITH_LOCAL static constexpr Argument declaration = detail::declaration<T, Channels>(Role::kept);

  explicit Kept(detail::Declared argument) : argument_(argument) {}

  /// Appends `value` where `mask` is true. A description does this once for each list.
  template <IsOperand M, IsOperand X>
  void keep(const M& mask, const X& value) const {
    detail::check_assignment<bool, 1, M>();
    detail::check_assignment<T, Channels, X>();
    detail::keep(argument_, mask, value);
  }

  void keep(Operand mask, Operand value) const { detail::keep(argument_, mask, value); }

 private:
  detail::Declared argument_;
};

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

  /// The number of entries, or the largest i32 if there are more.
  [[nodiscard]] Value<std::int32_t> size() const {
    return Value<std::int32_t>(detail::table_size(argument_));
  }

 private:
  detail::Declared argument_;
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
/// The first position, y * width + x, of the least value, for a Result of 32 or 64-bit integers. NaNs are
/// passed over. With nothing to choose from, all bits are set.
[[nodiscard]] inline Reduction argmin(Expr value) { return {Op::min, value, true}; }
/// Likewise, of the greatest value.
[[nodiscard]] inline Reduction argmax(Expr value) { return {Op::max, value, true}; }

/// Where the outcome of a reduction is written, once for each call: `T*` to `Channels` lanes.
template <class T, int Channels = 1>
class Result {
 public:
  using Element = T;
  LOOPSMITH_LOCAL static constexpr Argument declaration = detail::declaration<T, Channels>(Role::result);

  explicit Result(detail::Declared argument) : argument_(argument) {}

  Result& operator=(const Reduction& reduction) {
    detail::reduce(argument_, reduction);
    return *this;
  }

 private:
  detail::Declared argument_;
};

}  // namespace loopsmith
