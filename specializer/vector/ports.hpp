// How long some instructions keep the execution ports busy.
#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "specializer/vector/loop.hpp"

namespace loopsmith::vector {

/// The work of a pass, by the set of ports that can take it.
class Ports {
 public:
  void add(Cost cost, double count) {
    const auto known = std::ranges::find(sets_.begin(), sets_.begin() + size_, cost.ports) - sets_.begin();
    size_ = std::max(size_, known + 1);
    sets_[known] = cost.ports;
    cycles_[known] += cost.cycles * count;
    used_ |= cost.ports;
  }

  /// However the work is dealt out, each group of ports has to do all that can go nowhere else.
  [[nodiscard]] double busiest() const {
    double most = 0;
    for (unsigned group = used_; group != 0; group = (group - 1) & used_) {
      double total = 0;
      for (int i = 0; i < size_; ++i) total += (sets_[i] & ~group) == 0 ? cycles_[i] : 0;
      most = std::max(most, total / std::popcount(group));
    }
    return most;
  }

 private:
  std::array<std::uint8_t, work_count> sets_ = {};
  std::array<double, work_count> cycles_ = {};
  std::ptrdiff_t size_ = 0;
  unsigned used_ = 0;
};

/// Of the instructions of the target's own, and the shuffles of gathers and structures.
[[nodiscard]] Ports ports_of(const Loop& loop, const Sequence& body);

}  // namespace loopsmith::vector
