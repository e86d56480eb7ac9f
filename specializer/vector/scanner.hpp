// Parallel prefixes within and across registers.
#pragma once

#include <optional>
#include <utility>

#include "specializer/vector/cycles.hpp"
#include "specializer/vector/selector.hpp"

namespace loopsmith::vector {

/// What each element of a register does to the state; see Scan.
struct Map {
  Vec term;
  std::optional<Vec> factor = {};  ///< Unless the scan has no scaling.
};

/// As apply(), but constants give a constant.
[[nodiscard]] Vec folded(Op op, Vec a, Vec b);

/// Inclusive scans of one register after another, each of which goes on from the one before.
class Scanner {
 public:
  Scanner(const Scan& scan, int channels, int elements, Vec first)
      : op_(scan.op),
        type_(scan.lane, channels),
        count_(elements),
        before_(first),
        multiplies_(scan.scaling == Scan::Scaling::product) {}

  /// What all the registers so far come to, for every element.
  [[nodiscard]] Vec total() const { return before_; }
  /// The state after each element.
  [[nodiscard]] Scratch<Vec> scan(const Scratch<Map>& maps);
  /// Likewise for sums of integers that have the even and the odd elements of each two registers apart.
  [[nodiscard]] Scratch<Vec> scan_in_pairs(const Scratch<Map>& maps);
  /// The elements of `x` one place later, after the last of `earlier`.
  [[nodiscard]] Vec shifted(Vec x, Vec earlier) const;

 private:
  /// An element of a register, or none.
  using Source = std::optional<std::pair<Vec, int>>;

  [[nodiscard]] Vec applied(const Map& map, Vec state) const;
  [[nodiscard]] Map composed(const Map& map, const Map& earlier) const;
  [[nodiscard]] Map scan_groups(Map map, int group) const;
  [[nodiscard]] Scratch<Vec> scan_by_sliding(const Scratch<Map>& maps, int group);
  template <class Function>
  [[nodiscard]] Vec moved(Function source) const;
  [[nodiscard]] Vec last_of(Vec x) const;
  [[nodiscard]] int pitch() const { return power_at_least(type_.size()); }
  [[nodiscard]] int per_span() const { return std::max(before_.selector->machine().span() / pitch(), 1); }

  Op op_;
  Type type_;
  int count_;  // Of the elements in a register.
  Vec before_;
  bool multiplies_;  // Or else a factor is a mask.
};

}  // namespace loopsmith::vector
