// Inner loops and guards, as regions of the loop.
#pragma once

#include <map>

#include "specializer/vector/body.hpp"

namespace loopsmith::vector {

/// Lowers the nodes that make up inner loops.
class InnerLoops {
 public:
  explicit InnerLoops(Body& body) : body_(&body) {}

  /// For `counter`, `carry`, `yield` and `after`.
  [[nodiscard]] View lower(const Node& node);

 private:
  [[nodiscard]] Region& region_of(int scope) {
    return body_->selector.loop().regions[body_->loops.at(scope)];
  }
  void open(const Node& counter);
  [[nodiscard]] View carry(const Node& node);
  void close(const Node& counter);

  Body* body_;
  std::map<ir::Ref, std::size_t> first_carried_;  // Of each `carry`, in its region.
};

/// Guards wait until something needs them, so that as many as possible share a region.
class Guards {
 public:
  explicit Guards(Body& body) : body_(&body) {}

  void add(ir::Ref guard) { waiting_.push_back(guard); }
  /// Gives the waiting guards their values, if `user` needs one.
  void lower_before(const Node& user);
  void lower_all();

 private:
  [[nodiscard]] ir::Ref mask_of(ir::Ref guard) const;
  [[nodiscard]] std::optional<Reg> any_lane_of(std::span<const ir::Ref> masks);
  [[nodiscard]] bool tests_least(ir::Ref mask) const;
  [[nodiscard]] bool share_region(ir::Ref a, ir::Ref b) const;
  void lower_group(ir::Ref guard);

  Body* body_;
  Scratch<ir::Ref> waiting_;
};

}  // namespace loopsmith::vector
