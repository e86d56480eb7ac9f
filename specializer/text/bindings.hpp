// The values that a caller gives for a text's constants.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "specializer/text/script.hpp"

namespace loopsmith::text {

/// Constants of one lane, packed as `lookup` takes them.
class Numbers {
 public:
  explicit Numbers(Lane lane) : lane_(lane) {}

  /// Throws Error unless the number fits the lane.
  void append(Constant number);

  [[nodiscard]] std::size_t size() const { return bytes_.size() / size_of(lane_); }
  [[nodiscard]] Constant operator[](std::size_t index) const;
  [[nodiscard]] Lane lane() const { return lane_; }
  [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }

 private:
  Lane lane_;
  std::vector<std::byte> bytes_;
};

/// For each symbol, the numbers given for it, if any. Throws Fault if a binding is unknown, repeated or does
/// not suit its declaration.
[[nodiscard]] std::vector<std::optional<Numbers>> match(const Script& script,
                                                        std::span<const Binding> bindings);

}  // namespace loopsmith::text
