// The slots of a stack frame.
#pragma once

#include <array>
#include <vector>

namespace loopsmith::vector {

class Slots {
 public:
  static constexpr int widest = 64;

  /// A slot aligned to its size, or to `widest` if it is larger. Returns its offset.
  [[nodiscard]] int take(int size);
  /// Makes a slot of up to `widest` bytes available again.
  void give_back(int offset, int size);

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] int alignment() const { return alignment_; }

 private:
  std::array<std::vector<int>, 7> spare_;  // By log2 of the size.
  int size_ = 0;
  int alignment_ = 16;
};

[[nodiscard]] constexpr int rounded_up(int value, int multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

}  // namespace loopsmith::vector
