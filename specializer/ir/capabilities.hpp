// What the optimizer may know of a processor: what operations cost there, never which processor it is.
#pragma once

#include <cstddef>

#include <loopsmith/op.hpp>

namespace loopsmith::ir {

/// A cost is the time to process one register, in units of a vector addition. A latency is in cycles.
/// Lanes are those of the operands. Shifts and rotations are priced for a constant count.
class Capabilities {
 public:
  /// The cost of what the back end cannot compile. Sums and small multiples of it do not overflow.
  static constexpr int unavailable = 1 << 20;

  struct Price {
    int cost = unavailable;
    int latency = unavailable;
    bool is_native = false;  ///< One instruction, rather than a sequence.
  };

  virtual ~Capabilities() = default;

  [[nodiscard]] virtual int register_bytes() const = 0;
  [[nodiscard]] virtual Price price(Op op, Lane lane) const = 0;
  /// Of a cast to or from a float, on a value that the result can hold.
  [[nodiscard]] virtual Price conversion_price(Lane from, Lane to) const = 0;
  /// Of a register of entries from a baked table, by the cheaper of shuffles and loads.
  [[nodiscard]] virtual int lookup_cost(int entry_bytes, std::size_t entries) const = 0;

  /// Whether float arithmetic rounds, overflows and underflows as IEEE 754 says.
  [[nodiscard]] virtual bool has_ieee_floats() const { return true; }
  /// Whether the estimates of `reciprocal` and `rsqrt` take and give denormals.
  [[nodiscard]] virtual bool estimates_denormals() const { return false; }
  /// Whether conversions to integers saturate and turn NaN into 0, as `cast` does. If not, `to_int` and
  /// `round_int` must give the lowest i32 for NaN and for whatever does not fit.
  [[nodiscard]] virtual bool saturates_conversions() const { return false; }
  /// Whether sums, products and shifts can extend their operands, with or without a sign, at no cost.
  [[nodiscard]] virtual bool extends_operands() const { return false; }

  [[nodiscard]] bool has(Op op, Lane lane) const { return price(op, lane).is_native; }
  [[nodiscard]] bool has_conversion(Lane from, Lane to) const { return conversion_price(from, to).is_native; }
  [[nodiscard]] bool compiles(Op op, Lane lane) const { return cost(op, lane) < unavailable; }
  [[nodiscard]] int cost(Op op, Lane lane) const { return price(op, lane).cost; }
  [[nodiscard]] int latency(Op op, Lane lane) const { return price(op, lane).latency; }
};

}  // namespace loopsmith::ir
