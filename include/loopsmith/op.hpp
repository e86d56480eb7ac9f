// The operations of the kernel language and their typing, from the operation table.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include <loopsmith/export.h>
#include <loopsmith/types.hpp>

namespace loopsmith {

enum class Op : std::uint8_t {
#define LOOPSMITH_LANEWISE(name, ...) name,
#define LOOPSMITH_COMPOSITE(name, ...) name,
#define LOOPSMITH_STRUCTURAL(name, ...) name,
#include <loopsmith/detail/operations.inc>
};

/// A set of lane types, one bit each.
using LaneSet = std::uint16_t;

namespace lanes {

template <class... Lanes>
constexpr LaneSet only(Lanes... members) {
  return static_cast<LaneSet>(((1U << static_cast<unsigned>(members)) | ...));
}

constexpr bool contains(LaneSet set, Lane lane) { return (set & only(lane)) != 0; }

inline constexpr LaneSet none = 0;
inline constexpr LaneSet normalized = only(Lane::u8, Lane::u16);
inline constexpr LaneSet fractions = only(Lane::i8, Lane::i16, Lane::i32);
inline constexpr LaneSet joinable = only(Lane::u8, Lane::u16, Lane::u32);
inline constexpr LaneSet integers = joinable | fractions | only(Lane::u64, Lane::i64);
inline constexpr LaneSet floats = only(Lane::f32, Lane::f64);
inline constexpr LaneSet numbers = integers | floats;
inline constexpr LaneSet bits = integers | only(Lane::boolean);
inline constexpr LaneSet all = numbers | only(Lane::boolean, Lane::f16);

}  // namespace lanes

struct OpInfo {
  enum class Kind : std::uint8_t { lanewise, composite, structural };
  /// How the result's lane follows from the operands'. `selected` has a mask as its first operand.
  enum class Yields : std::uint8_t { same, selected, boolean, magnitude, doubled, int16, int32, int64 };

  std::string_view name;
  Kind kind;
  int arity;
  LaneSet accepts = lanes::none;
  Yields yields = Yields::same;
  LaneSet commutes = lanes::none;  ///< Lanes on which the first two operands can be swapped.

  [[nodiscard]] constexpr Lane result(Lane operand) const {
    switch (yields) {
      case Yields::boolean: return Lane::boolean;
      case Yields::magnitude: return integer_lane(size_of(operand), false);
      case Yields::doubled: return integer_lane(2 * size_of(operand), false);
      case Yields::int16: return Lane::i16;
      case Yields::int32: return Lane::i32;
      case Yields::int64: return Lane::i64;
      default: return operand;
    }
  }
};

LOOPSMITH_LOCAL inline constexpr auto operations = [] {
  using namespace lanes;
  using enum OpInfo::Kind;
  return std::array{
#define LOOPSMITH_LANEWISE(name, arity, accepts, yields, commutes, ...) \
  OpInfo{#name, lanewise, arity, accepts, OpInfo::Yields::yields, commutes},
#define LOOPSMITH_COMPOSITE(name, arity, accepts, yields) \
  OpInfo{#name, composite, arity, accepts, OpInfo::Yields::yields},
#define LOOPSMITH_STRUCTURAL(name, arity) OpInfo{#name, structural, arity},
#include <loopsmith/detail/operations.inc>
  };
}();

[[nodiscard]] constexpr const OpInfo& info(Op op) { return operations[static_cast<std::size_t>(op)]; }

}  // namespace loopsmith
