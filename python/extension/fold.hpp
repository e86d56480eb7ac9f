// Combines the partial results of a reduction, with NumPy's treatment of NaN.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <loopsmith/types.hpp>

namespace loopsmith::python {

/// On masks, `max` is "any" and `min` is "all".
enum class Fold : std::uint8_t { sum, prod, min, max };

/// Calls `visitor` with a zero of the lane's C++ type. Masks count as bytes, and f16 as its bits.
template <class Visitor>
decltype(auto) visit_lane(Lane lane, const Visitor& visitor) {
  switch (lane) {
    case Lane::i8: return visitor(std::int8_t{});
    case Lane::f16:
    case Lane::u16: return visitor(std::uint16_t{});
    case Lane::i16: return visitor(std::int16_t{});
    case Lane::u32: return visitor(std::uint32_t{});
    case Lane::i32: return visitor(std::int32_t{});
    case Lane::u64: return visitor(std::uint64_t{});
    case Lane::i64: return visitor(std::int64_t{});
    case Lane::f32: return visitor(float{});
    case Lane::f64: return visitor(double{});
    default: return visitor(std::uint8_t{});
  }
}

/// Sets `count` totals to the result of folding nothing.
void start_totals(Fold fold, Lane lane, std::byte* totals, std::ptrdiff_t count);

/// Folds `count` values into one total, in order.
void fold_into(Fold fold, Lane lane, std::byte* total, const std::byte* values, std::ptrdiff_t count);

/// Makes a floating-point total NaN.
void set_to_nan(Lane lane, std::byte* total);

}  // namespace loopsmith::python
