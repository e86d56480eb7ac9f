// Test images of any format, with each plane against a guard page. Samples are read and written bit by bit,
// from the descriptor alone.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include <gtest/gtest.h>

#include <loopsmith/pixel.hpp>

#include "tests/support/errors.hpp"
#include "tests/support/guarded.hpp"
#include "tests/support/values.hpp"

namespace loopsmith::test {

namespace px = pixel;
namespace formats = px::formats;

/// Indices of channels. In YUV they stand for V, Y and U.
enum : std::uint8_t { red, green, blue, alpha };

[[nodiscard]] px::Field field_of(const px::Format& format, int channel);
[[nodiscard]] bool is_chroma(const px::Format& format, int channel);
/// The samples that a channel has along axis 0 or 1.
[[nodiscard]] int samples_of(const px::ConstImageView& image, int channel, int axis);

/// The bits of a sample, at its own column and row.
[[nodiscard]] std::uint32_t code_at(const px::ConstImageView& image, int channel, int x, int y);
void set_code(const px::ImageView& image, int channel, int x, int y, std::uint32_t code);

/// The same as a number: the value of a float, or the integer.
[[nodiscard]] double level_at(const px::ConstImageView& image, int channel, int x, int y);
void set_level(const px::ImageView& image, int channel, int x, int y, double level);

class Frame {
 public:
  /// All bytes are zero. Odd seeds put the planes at the front of their memory, and even ones at the back.
  Frame(int width, int height, const px::Format& format, std::uint64_t seed = 0);
  /// Noise over the whole range of each channel.
  [[nodiscard]] static Frame random(int width, int height, const px::Format& format, std::uint64_t seed);
  /// Each channel has `levels[channel]` everywhere.
  [[nodiscard]] static Frame flat(int width, int height, const px::Format& format,
                                  const std::array<double, 4>& levels);

  [[nodiscard]] const px::ImageView& view() const { return view_; }
  /// The planes one after another.
  [[nodiscard]] std::vector<std::uint8_t> bytes() const;
  [[nodiscard]] std::vector<double> row(int channel, int y) const;

  [[nodiscard]] Frame resized(int width, int height, const px::Format& format,
                              const px::Resizing& resizing = {}) const;
  [[nodiscard]] Frame converted(const px::Format& format, const px::Conversion& conversion = {}) const;
  /// A copy on which `source` has been drawn.
  [[nodiscard]] Frame with(const px::Source& source, const px::Style& style = {}) const;

 private:
  std::array<std::unique_ptr<GuardedBuffer>, 4> memory_;
  px::ImageView view_;
};

/// The largest difference between two images of one shape, in levels.
[[nodiscard]] double largest_difference(const px::ConstImageView& a, const px::ConstImageView& b);

/// The predefined formats but palettes, and others with every feature of a descriptor.
[[nodiscard]] const std::vector<px::NamedFormat>& test_formats();

}  // namespace loopsmith::test
