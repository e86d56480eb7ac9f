// What resizing and converting should give, in double precision and by the rules of the manual.
#pragma once

#include <array>
#include <vector>

#include "tests/video/frame.hpp"

namespace loopsmith::test {

/// Each channel at its own size, from 0 to 1 or from -1/2 to 1/2. A missing channel is empty.
struct Exact {
  px::ImageShape shape;
  std::array<std::vector<double>, 4> channels;
};

[[nodiscard]] Exact exact_of(const px::ConstImageView& image);

[[nodiscard]] Exact reference_resize(const px::ConstImageView& source, const px::ImageShape& destination,
                                     const px::Resizing& resizing);

/// Whether each sample is within `steps` of the exact value. A step of more than 14 bits counts as one of 14,
/// and that of a float as 2^-14 of the value if that is more.
[[nodiscard]] testing::AssertionResult is_near(const px::ConstImageView& actual, const Exact& exact,
                                               double steps);

/// Resizes, and compares with the reference.
[[nodiscard]] testing::AssertionResult resizes(const Frame& source, const px::ImageShape& destination,
                                               const px::Resizing& resizing, double steps = 1);

}  // namespace loopsmith::test
