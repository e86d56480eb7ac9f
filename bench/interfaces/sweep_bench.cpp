// Looks for cliffs: every format, as source and as destination, in every blend mode, with and without a mask.
// The other image is bgra8_premul. Each format gets one row, which names its worst cases.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <string>
#include <vector>

#include "bench/harness/harness.hpp"
#include "canvas.hpp"

namespace interfaces {
namespace {

struct NamedFormat {
  const char* name;
  px::Format format;
  pixman_format_code_t code = not_in_pixman;
};

// pixman's formats are premultiplied, and named from the top of a little-endian word.
constexpr auto all_formats = [] {
  using namespace px::formats;
  constexpr px::Alpha premul = px::Alpha::premultiplied;
  return std::to_array<NamedFormat>({
      {"bgra8_premul", bgra8_premul, PIXMAN_a8r8g8b8},
      {"rgba8_premul", rgba8_premul, PIXMAN_a8b8g8r8},
      {"argb8_premul", argb8_premul, PIXMAN_b8g8r8a8},
      {"abgr8_premul", abgr8_premul, PIXMAN_r8g8b8a8},
      {"bgrx8", bgrx8, PIXMAN_x8r8g8b8},
      {"rgbx8", rgbx8, PIXMAN_x8b8g8r8},
      {"xrgb8", xrgb8, PIXMAN_b8g8r8x8},
      {"xbgr8", xbgr8, PIXMAN_r8g8b8x8},
      {"bgr8", bgr8, PIXMAN_r8g8b8},
      {"rgb8", rgb8, PIXMAN_b8g8r8},
      {"rgb565", rgb565, PIXMAN_r5g6b5},
      {"argb4444, premultiplied", argb4444.with(premul), PIXMAN_a4r4g4b4},
      {"a8", a8, PIXMAN_a8},
      {"rgba_f32_premul", rgba_f32_premul, PIXMAN_rgba_float},
      {"bgra8", bgra8},
      {"rgba8", rgba8},
      {"argb8", argb8},
      {"abgr8", abgr8},
      {"argb1555", argb1555},
      {"argb4444", argb4444},
      {"argb2101010", argb2101010},
      {"abgr2101010", abgr2101010},
      {"grey8", grey8},
      {"grey_alpha8", grey_alpha8},
      {"grey16", grey16},
      {"rgb16", rgb16},
      {"rgba16", rgba16},
      {"rgba16_premul", rgba16_premul},
      {"rgba_f16", rgba_f16},
      {"rgba_f16_premul", rgba_f16_premul},
      {"rgba_f32", rgba_f32},
      {"palette8", palette8},
      {"i420", i420},
      {"nv12", nv12},
      {"yuy2", yuy2},
      {"p010", p010},
  });
}();

// In px::Blend's order. Each of pixman's two groups is in that order too.
pixman_op_t pixman_operator(px::Blend blend) {
  const int index = static_cast<int>(blend);
  const int past_plus = index - static_cast<int>(px::Blend::multiply);
  return static_cast<pixman_op_t>(past_plus < 0 ? PIXMAN_OP_CLEAR + index : PIXMAN_OP_MULTIPLY + past_plus);
}

// pixman's mask scales the source, which is coverage only where a transparent source changes nothing and
// nothing saturates. Its non-separable modes leave blue unscaled.
bool pixman_masks_alike(px::Blend blend) {
  using enum px::Blend;
  constexpr std::array others{clear, src, src_in, dst_in, src_out, dst_atop, plus};
  return blend < hue && std::ranges::find(others, blend) == others.end();
}

// The mean over channels, in steps of the channel or of 1/255 for floats. pixman truncates and rounds twice,
// and some modes magnify that in single pixels, so this shows only that both did the same job.
double mean_difference(const px::ImageView& shape, std::span<const std::byte> a,
                       std::span<const std::byte> b) {
  const px::Format& format = shape.format;
  const auto read = [&](const std::byte* pixel, px::Field field) -> double {
    if (format.number == px::Number::floating) {
      float value = 0;
      std::memcpy(&value, pixel + field.offset / 8, sizeof value);
      return std::min(value, 1.0F) * 255;  // pixman clips floats, where loopsmith keeps highlights.
    }
    std::uint32_t word = 0;
    std::memcpy(&word, pixel, format.bytes);
    return (word >> field.offset) & ((1U << field.bits) - 1);
  };
  double sum = 0;
  int count = 0;
  for (std::int64_t y = 0; y < shape.height; ++y) {
    for (std::int64_t x = 0; x < shape.width; ++x) {
      const std::size_t at = y * shape.stride + x * format.bytes;
      for (const px::Field field : {format.red, format.green, format.blue, format.alpha}) {
        sum += std::abs(read(&a[at], field) - read(&b[at], field));
        count += field.bits != 0;
      }
    }
  }
  return sum / count;
}

struct Finding {
  std::string name;
  double speed;  // Millions of pixels in a second.
  double ratio;  // Over pixman; 0 if it cannot do this.
  bool scalar;
};

Finding draw(const bench::Settings& settings, std::string name, const Canvas& destination,
             const Canvas& source, const Canvas* mask, px::Blend blend) {
  px::Style style{.blend = blend, .options = {.isa = settings.isa}};
  if (mask) style.mask = px::Placed{mask->view()};
  const px::Pipeline pipeline(destination.view(), source.view(), style);
  const std::vector original(destination.bytes().begin(), destination.bytes().end());
  bench::Case subject{
      .name = name,
      .contenders = {{"loopsmith", [&] { pipeline.run(); }}},
      .outputs = {destination.bytes()},
      .restore = [&] { std::ranges::copy(original, destination.bytes().begin()); },
      .difference = [&](auto a, auto b) { return mean_difference(destination.view(), a, b); }};
  if (destination.pixman() && source.pixman() && (!mask || pixman_masks_alike(blend))) {
    const auto by_pixman = [&] {
      pixman_image_composite32(pixman_operator(blend), source.pixman(), mask ? mask->pixman() : nullptr,
                               destination.pixman(), 0, 0, 0, 0, 0, 0, static_cast<int>(settings.width),
                               static_cast<int>(settings.height));
    };
    subject.contenders.emplace_back("pixman", by_pixman, 1);
  }
  const std::vector<double> seconds = bench::measure(subject, settings.seconds);
  subject.restore();
  return {std::move(name), 1e-6 * static_cast<double>(settings.elements()) / seconds[0],
          seconds.size() > 1 ? seconds[1] / seconds[0] : 0, !pipeline.function().fallback_reason().empty()};
}

std::vector<Finding> sweep(const bench::Settings& settings, const NamedFormat& format) {
  const Canvas swept(settings.width, settings.height, format.format, format.code);
  const Canvas other(settings.width, settings.height);
  const Canvas mask(settings.width, settings.height, px::formats::a8, PIXMAN_a8);
  const px::Layout layout = format.format.layout;
  const bool is_writable = layout == px::Layout::packed || format.format == px::formats::i420 ||
                           format.format == px::formats::nv12;
  std::vector<Finding> findings;
  for (int index = 0; index < px::blend_count; ++index) {
    const auto blend = static_cast<px::Blend>(index);
    for (const Canvas* coverage : {static_cast<const Canvas*>(nullptr), &mask}) {
      const std::string name = (coverage ? "masked " : "") + std::string(name_of(blend));
      findings.push_back(draw(settings, name + " from", other, swept, coverage, blend));
      if (is_writable) findings.push_back(draw(settings, name + " onto", swept, other, coverage, blend));
    }
  }
  return findings;
}

std::vector<std::string> summary(const char* format, std::vector<Finding> findings) {
  const Finding slowest = std::ranges::min(findings, {}, &Finding::speed);
  std::vector<std::string> cells{format, std::to_string(std::ranges::count(findings, true, &Finding::scalar)),
                                 bench::result_text(slowest.speed), slowest.name};
  std::erase_if(findings, [](const Finding& finding) { return finding.ratio == 0; });
  if (findings.empty()) return cells;

  double sum_of_logarithms = 0;
  for (const Finding& finding : findings) sum_of_logarithms += std::log(finding.ratio);
  const Finding worst = std::ranges::min(findings, {}, &Finding::ratio);
  const auto behind =
      std::ranges::count_if(findings, [](const Finding& finding) { return finding.ratio < 0.95; });
  cells.insert(cells.end(),
               {bench::ratio_text(std::exp(sum_of_logarithms / static_cast<double>(findings.size()))),
                std::to_string(behind) + " of " + std::to_string(findings.size()),
                bench::ratio_text(worst.ratio), worst.name});
  return cells;
}

void suite(const bench::Settings& settings) {
  std::vector<bench::Column> columns{{"Format"},     {"On the scalar path"}, {"Least M/s"},   {"In"},
                                     {"Mean ratio"}, {"Behind pixman"},      {"Least ratio"}, {"In"}};
  for (const NamedFormat& format : all_formats) {
    if (!settings.wants(format.name)) continue;
    std::vector<std::string> cells = summary(format.name, sweep(settings, format));
    cells.resize(columns.size());
    for (std::size_t i = 0; i < cells.size(); ++i) columns[i].push_back(cells[i]);
  }
  bench::print_markdown(columns);
}

}  // namespace
}  // namespace interfaces

int main(int argc, char** argv) {
  return bench::run(argc, argv, {.width = 256, .height = 16, .seconds = 0.00002}, interfaces::suite);
}
