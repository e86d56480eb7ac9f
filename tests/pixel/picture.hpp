// Test images of any format, and comparison with the oracle.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <gtest/gtest.h>

#include <loopsmith/pixel/pipeline.hpp>

#include "tests/pixel/oracle.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/values.hpp"

namespace loopsmith::test {

namespace formats = px::formats;

struct NamedFormat {
  std::string_view name;
  px::Format format;
};

/// The packed formats and some that a user might define, then I420 and NV12, then three that are tried here
/// only as sources. tests/video has the rest.
[[nodiscard]] std::span<const NamedFormat> source_formats();
[[nodiscard]] std::span<const NamedFormat> destination_formats();
[[nodiscard]] std::span<const NamedFormat> packed_formats();

[[nodiscard]] std::vector<px::Blend> all_blends();
/// Whether the mode is exact on 8-bit premultiplied pixels.
[[nodiscard]] bool is_exact(px::Blend blend);

/// Pixels with no gap between rows.
class Picture {
 public:
  /// All bytes are zero.
  Picture(int width, int height, const px::Format& format);
  Picture(int width, int height, const px::Format& format, std::vector<std::uint8_t> content);
  /// Valid pixels, with many channels at either end of their range.
  [[nodiscard]] static Picture random(int width, int height, const px::Format& format, std::uint64_t seed);

  [[nodiscard]] px::ImageView view() { return view_of(bytes.data()); }
  [[nodiscard]] px::ConstImageView view() const { return view_of(const_cast<std::uint8_t*>(bytes.data())); }
  /// The same layout in other memory.
  [[nodiscard]] px::ImageView view_of(void* data) const;

  /// A copy on which `source` has been drawn.
  [[nodiscard]] Picture with(const px::Source& source, const px::Style& style = {}) const;

  std::vector<std::uint8_t> bytes;

 private:
  int width_;
  int height_;
  px::Format format_;
};

using Expected = std::function<Real(int x, int y)>;

/// Whether every channel is within `steps` of the expected colour, rounded. For floats, a step is 2^-10.
[[nodiscard]] testing::AssertionResult matches(const px::ConstImageView& actual, const Expected& expected,
                                               int steps);

/// Draws on a copy of `canvas`, and compares with the oracle. `colors` are those of `source`.
[[nodiscard]] testing::AssertionResult draws(const Picture& canvas, const px::Source& source,
                                             const Expected& colors, const px::Style& style, int steps);
[[nodiscard]] testing::AssertionResult draws(const Picture& canvas, const Picture& source,
                                             const px::Style& style, int steps);

}  // namespace loopsmith::test
