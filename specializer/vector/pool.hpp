// The constants that follow a function's code.
#pragma once

#include <cstdint>
#include <span>

#include "specializer/vector/loop.hpp"

namespace loopsmith::vector {

/// A constant takes up only as much as its uses need: one period of it if they broadcast.
class Pool {
 public:
  explicit Pool(const Loop& loop) : loop_(&loop), places_(loop.constants.size()) {}

  /// The fewest bytes, from 4 up, that one of Loop::constants is a repetition of.
  [[nodiscard]] int period_of(std::uint32_t constant) const;
  /// The offset of its first `size` bytes, aligned to that size.
  [[nodiscard]] int offset_of(std::uint32_t constant, int size) {
    return place(places_[constant], loop_->constants[constant], size);
  }
  /// The offset of `size` zeros.
  [[nodiscard]] int zeros(int size);

  [[nodiscard]] std::span<const std::uint8_t> bytes() const { return bytes_; }
  [[nodiscard]] int alignment() const { return alignment_; }

 private:
  struct Place {
    int offset = 0;
    int size = 0;
  };

  [[nodiscard]] int place(Place& known, const Bytes& bytes, int size);

  const Loop* loop_;
  Scratch<Place> places_;
  Scratch<std::uint8_t> bytes_;
  int alignment_ = 1;
};

}  // namespace loopsmith::vector
