#include "tests/video/frame.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace loopsmith::test {
namespace {

int step_of(const px::Format& format, px::Field field) {
  return field.step != 0 ? field.step : 8 * format.bytes;
}

/// The bytes in the words of a big-endian plane.
int word_bytes(const px::Format& format, int plane) {
  if (format.layout == px::Layout::packed && format.green.bits % 8 != 0) return format.bytes;
  int bytes = 1;
  for (int channel = 0; channel < 4; ++channel) {
    const px::Field field = field_of(format, channel);
    while (field.plane == plane && field.offset % (8 * bytes) + field.bits > 8 * bytes) bytes *= 2;
  }
  return bytes;
}

/// Calls `visit(byte, bit of the byte, bit of the sample)` for each bit of a sample.
template <class Visit>
void for_each_bit(const px::ConstImageView& image, int channel, int x, int y, const Visit& visit) {
  const px::Format& format = image.format;
  const px::Field field = field_of(format, channel);
  const int step = step_of(format, field);
  const bool big = format.byte_order == px::ByteOrder::big;
  std::int64_t first = field.offset + std::int64_t{x} * step;
  if (channel == green && format.subsampling.x_shift == 2 && format.blue.plane == field.plane)
    first += x / 2 * step;  // Luma comes in pairs between the samples of chroma.
  if (format.bits_per_word != 0) first = first / format.bits_per_word * 32 + first % format.bits_per_word;
  if (big && step < 8) first = first / 8 * 8 + (8 - step - first % 8 / step * step) + field.offset;
  const int swapped = big ? word_bytes(format, field.plane) - 1 : 0;
  const auto [data, stride] = image.plane(field.plane);
  auto* row = static_cast<std::uint8_t*>(const_cast<void*>(data)) + y * stride;
  for (int bit = 0; bit < field.bits; ++bit)
    visit(row[(first + bit) / 8 ^ swapped], static_cast<unsigned>((first + bit) % 8),
          static_cast<unsigned>(bit));
}

double half_value(std::uint32_t bits) {
  const int exponent = static_cast<int>(bits >> 10U & 31U);
  const double size = std::ldexp((bits & 1023U) + (exponent == 0 ? 0 : 1024), std::max(exponent, 1) - 25);
  return (bits & 0x8000U) != 0 ? -size : size;
}

template <class Visit>
void for_each_sample(const px::ConstImageView& image, const Visit& visit) {
  for (int channel = 0; channel < 4; ++channel) {
    if (field_of(image.format, channel).bits == 0) continue;
    for (int y = 0; y < samples_of(image, channel, 1); ++y) {
      for (int x = 0; x < samples_of(image, channel, 0); ++x) visit(channel, x, y);
    }
  }
}

}  // namespace

px::Field field_of(const px::Format& f, int channel) {
  return std::array{f.red, f.green, f.blue, f.alpha}[channel];
}

bool is_chroma(const px::Format& format, int channel) {
  return format.is_yuv() && (channel == red || channel == blue);
}

int samples_of(const px::ConstImageView& image, int channel, int axis) {
  const auto [across, down] = is_chroma(image.format, channel) ? image.format.subsampling : px::Subsampling{};
  return static_cast<int>(axis == 0 ? -(-image.width >> across) : -(-image.height >> down));
}

std::uint32_t code_at(const px::ConstImageView& image, int channel, int x, int y) {
  std::uint32_t code = 0;
  for_each_bit(image, channel, x, y, [&](unsigned byte, unsigned from, unsigned to) {
    code |= ((image.format.inverted ? ~byte : byte) >> from & 1U) << to;
  });
  return code;
}

void set_code(const px::ImageView& image, int channel, int x, int y, std::uint32_t code) {
  for_each_bit(image, channel, x, y, [&](std::uint8_t& byte, unsigned to, unsigned from) {
    byte = static_cast<std::uint8_t>((byte & ~(1U << to)) |
                                     ((image.format.inverted ? ~code : code) >> from & 1U) << to);
  });
}

double level_at(const px::ConstImageView& image, int channel, int x, int y) {
  const std::uint32_t code = code_at(image, channel, x, y);
  if (image.format.number == px::Number::normalized) return code;
  if (image.format.number == px::Number::fixed) return static_cast<std::int16_t>(code);
  return field_of(image.format, channel).bits == 32 ? std::bit_cast<float>(code) : half_value(code);
}

void set_level(const px::ImageView& image, int channel, int x, int y, double level) {
  auto code = std::bit_cast<std::uint32_t>(static_cast<float>(level));
  if (image.format.number != px::Number::floating) {
    code = static_cast<std::uint32_t>(std::llround(level));
  } else if (field_of(image.format, channel).bits == 16) {
    code = std::abs(level) < 0x1p-14
               ? 0
               : (code >> 16U & 0x8000U) | (((code & 0x7FFF'FFFFU) >> 13U) - (112U << 10U));
  }
  set_code(image, channel, x, y, code);
}

Frame::Frame(int width, int height, const px::Format& format, std::uint64_t seed) {
  std::array<px::Plane<void>, 4> planes;
  const std::array<px::PlaneSize, 4> sizes = px::plane_sizes(format, width, height);
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const auto size = static_cast<std::size_t>(sizes[i].row_bytes * sizes[i].rows);
    if (size == 0) continue;
    memory_[i] = std::make_unique<GuardedBuffer>(size);
    const std::span<std::byte> bytes = memory_[i]->at(seed % 2 == 0 ? Edge::back : Edge::front, size);
    std::ranges::fill(bytes, std::byte{0});
    planes[i] = {bytes.data(), static_cast<std::ptrdiff_t>(sizes[i].row_bytes)};
  }
  view_ = {planes, width, height, format};
}

Frame Frame::random(int width, int height, const px::Format& format, std::uint64_t seed) {
  Frame frame(width, height, format, seed);
  Random random(seed);
  const bool premultiplied = format.alpha_mode == px::Alpha::premultiplied;
  const auto top = [&](int channel) {
    if (format.number == px::Number::normalized) return std::ldexp(1, field_of(format, channel).bits) - 1;
    return format.number == px::Number::fixed ? 255.0 * 64 : 1;
  };
  for_each_sample(frame.view_, [&](int channel, int x, int y) {
    const double centre = format.number == px::Number::floating && is_chroma(format, channel) ? 0.5 : 0;
    set_level(frame.view_, channel, x, y,
              std::clamp(random.real(-0.05, 1.05), 0.0, 1.0) * top(channel) - centre);
  });
  for_each_sample(frame.view_, [&](int channel, int x, int y) {
    if (!premultiplied || channel == alpha) return;
    const double most = level_at(frame.view_, alpha, x, y) / top(alpha) * top(channel);
    if (level_at(frame.view_, channel, x, y) > most) set_level(frame.view_, channel, x, y, most / 2);
  });
  return frame;
}

Frame Frame::flat(int width, int height, const px::Format& format, const std::array<double, 4>& levels) {
  Frame frame(width, height, format);
  for_each_sample(frame.view_,
                  [&](int channel, int x, int y) { set_level(frame.view_, channel, x, y, levels[channel]); });
  return frame;
}

std::vector<std::uint8_t> Frame::bytes() const {
  std::vector<std::uint8_t> all;
  const std::array<px::PlaneSize, 4> sizes = px::plane_sizes(view_.format, view_.width, view_.height);
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const auto* first = static_cast<const std::uint8_t*>(view_.plane(i).data);
    all.insert(all.end(), first, first + sizes[i].row_bytes * sizes[i].rows);
  }
  return all;
}

std::vector<double> Frame::row(int channel, int y) const {
  std::vector<double> levels(samples_of(view_, channel, 0));
  for (int x = 0; x < std::ssize(levels); ++x) levels[x] = level_at(view_, channel, x, y);
  return levels;
}

Frame Frame::resized(int width, int height, const px::Format& format, const px::Resizing& resizing) const {
  Frame result(width, height, format, width);
  px::resize(result.view_, view_, resizing);
  return result;
}

Frame Frame::converted(const px::Format& format, const px::Conversion& conversion) const {
  Frame result(static_cast<int>(view_.width), static_cast<int>(view_.height), format, view_.width);
  px::convert(result.view_, view_, conversion);
  return result;
}

Frame Frame::with(const px::Source& source, const px::Style& style) const {
  Frame result(static_cast<int>(view_.width), static_cast<int>(view_.height), view_.format, view_.height);
  const std::array<px::PlaneSize, 4> sizes = px::plane_sizes(view_.format, view_.width, view_.height);
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i].rows != 0)
      std::memcpy(result.view_.plane(i).data, view_.plane(i).data, sizes[i].row_bytes * sizes[i].rows);
  }
  px::composite(result.view_, source, style);
  return result;
}

double largest_difference(const px::ConstImageView& a, const px::ConstImageView& b) {
  double largest = 0;
  for_each_sample(a, [&](int channel, int x, int y) {
    const double difference = std::abs(level_at(a, channel, x, y) - level_at(b, channel, x, y));
    largest = std::isnan(difference) ? INFINITY : std::max(largest, difference);
  });
  return largest;
}

const std::vector<px::NamedFormat>& test_formats() {
  using px::Layout;
  constexpr auto big = px::ByteOrder::big;
  static const std::vector<px::NamedFormat> all = [] {
    std::vector<px::NamedFormat> list = {
        {"rgb565 big-endian", formats::rgb565.with(big)},
        {"rgba16 big-endian", formats::rgba16.with(big)},
        {"rgb_f32 big-endian", formats::rgb_f32.with(big)},
        {"i422_10 big-endian", formats::i422_10.with(big)},
        {"p010 big-endian", formats::p010.with(big)},
        {"rgba12 planar", formats::planar_rgb(12, px::Alpha::straight)},
        {"rgb32 planar", formats::planar_rgb(32)},
        {"yuv420 float", formats::planar_yuv(32, {1, 1}, px::Alpha::opaque, px::Number::floating)},
        {"yuv444 fixed", formats::planar_yuv(16, {}, px::Alpha::opaque, px::Number::fixed)},
        {"luma", {.bytes = 1, .green = {0, 8}, .layout = Layout::yuv}},
        {"vuya", {4, {0, 8}, {16, 8}, {8, 8}, {24, 8}, px::Alpha::straight, {}, Layout::yuv}},
        {"xv30", {.bytes = 4, .red = {20, 10}, .green = {10, 10}, .blue = {0, 10}, .layout = Layout::yuv}},
        {"y210",
         {.bytes = 4,
          .red = {54, 10, 0, 64},
          .green = {6, 10},
          .blue = {22, 10, 0, 64},
          .layout = Layout::yuv,
          .subsampling = {1, 0}}},
        {"uyyvyy",
         {.red = {24, 8, 0, 48},
          .green = {8, 8, 0, 8},
          .blue = {0, 8, 0, 48},
          .layout = Layout::yuv,
          .subsampling = {2, 0}}},
        {"bitmap",
         {.red = {0, 1, 0, 1},
          .green = {0, 1, 0, 1},
          .blue = {0, 1, 0, 1},
          .layout = Layout::planar,
          .byte_order = big,
          .inverted = true}},
        {"rgb121",
         {.red = {3, 1, 0, 4}, .green = {1, 2, 0, 4}, .blue = {0, 1, 0, 4}, .layout = Layout::planar}},
    };
    std::ranges::copy_if(px::named_formats(), std::back_inserter(list),
                         [](const px::NamedFormat& each) { return each.format.layout != Layout::palette; });
    return list;
  }();
  return all;
}

}  // namespace loopsmith::test
