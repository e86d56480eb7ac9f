#include "fold.hpp"

#include <cstring>
#include <limits>

namespace loopsmith::python {
namespace {

template <class T>
T load(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store(std::byte* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

template <class T>
T identity(Fold fold) {
  using Limits = std::numeric_limits<T>;
  if (fold == Fold::sum) return 0;
  if (fold == Fold::prod) return 1;
  if constexpr (Limits::has_infinity) return fold == Fold::min ? Limits::infinity() : -Limits::infinity();
  return fold == Fold::min ? Limits::max() : Limits::lowest();
}

template <class T>
T folded(Fold fold, T total, const std::byte* values, std::ptrdiff_t count) {
  // Integers wrap, which C++ promises only of unsigned types.
  using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
  const auto over_all = [&](auto combine) {
    for (std::ptrdiff_t i = 0; i < count; ++i) total = combine(total, load<T>(values + i * sizeof(T)));
    return total;
  };
  // NOLINTBEGIN(misc-redundant-expression,bugprone-signed-char-misuse): only a NaN differs from itself
  switch (fold) {
    case Fold::sum: return over_all([](T a, T b) { return T(Wrapping(a) + Wrapping(b)); });
    case Fold::prod: return over_all([](T a, T b) { return T(Wrapping(a) * Wrapping(b)); });
    case Fold::min: return over_all([](T a, T b) { return a < b || a != a ? a : b; });
    default: return over_all([](T a, T b) { return a > b || a != a ? a : b; });
  }
  // NOLINTEND(misc-redundant-expression,bugprone-signed-char-misuse)
}

}  // namespace

void start_totals(Fold fold, Lane lane, std::byte* totals, std::ptrdiff_t count) {
  visit_lane(lane, [&]<class T>(T) {
    const T start = lane == Lane::boolean ? T(fold == Fold::min) : identity<T>(fold);
    for (std::ptrdiff_t i = 0; i < count; ++i) store(totals + i * sizeof(T), start);
  });
}

void fold_into(Fold fold, Lane lane, std::byte* total, const std::byte* values, std::ptrdiff_t count) {
  visit_lane(lane, [&]<class T>(T) { store(total, folded(fold, load<T>(total), values, count)); });
}

void set_to_nan(Lane lane, std::byte* total) {
  visit_lane(lane, [&]<class T>(T) { store(total, std::numeric_limits<T>::quiet_NaN()); });
}

}  // namespace loopsmith::python
