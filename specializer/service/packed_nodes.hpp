// The nodes of a program in a third of their size, for entries that may never read them again.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "specializer/ir/program.hpp"

namespace loopsmith::service {

class PackedNodes {
 public:
  PackedNodes() = default;
  explicit PackedNodes(std::span<const ir::Node> nodes);

  [[nodiscard]] std::vector<ir::Node> unpack() const;

  /// Heap memory held.
  [[nodiscard]] std::size_t bytes() const { return size_; }

 private:
  std::unique_ptr<std::uint8_t[]> bytes_;
  std::uint32_t size_ = 0;
  std::uint32_t count_ = 0;
};

}  // namespace loopsmith::service
