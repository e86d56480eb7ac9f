// Converting, resizing, tone mapping, blurring and turning frames, beside swscale, zimg, libyuv and OpenCV.
// Every call of loopsmith is the one-shot form. `--size` scales all frames as it does one of 1920 x 1080.
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <random>
#include <string>
#include <vector>

#include "bench/video/frame.hpp"

namespace bench {
namespace {

using px::Filter;

/// The mean difference allowed, in 8-bit steps. Peers differ in their cubics, their chroma and their
/// rounding.
constexpr double tolerance = 2.5;

struct Side {
  AVPixelFormat format;
  int width = 1920;
  int height = 1080;
};

struct Job {
  const char* name;
  Side from;
  Side to;
  Filter filter = Filter::bilinear;
};

constexpr AVPixelFormat yuv420p = AV_PIX_FMT_YUV420P;
constexpr AVPixelFormat yuv420p10 = AV_PIX_FMT_YUV420P10;
constexpr AVPixelFormat nv12 = AV_PIX_FMT_NV12;
constexpr AVPixelFormat p010 = AV_PIX_FMT_P010;
constexpr AVPixelFormat bgra = AV_PIX_FMT_BGRA;
constexpr AVPixelFormat rgb24 = AV_PIX_FMT_RGB24;

constexpr auto jobs = std::to_array<Job>({
    {"yuv420p to bgra", {yuv420p}, {bgra}},
    {"nv12 to rgb24", {nv12}, {rgb24}},
    {"bgra to nv12", {bgra}, {nv12}},
    {"bgra to yuv420p", {bgra}, {yuv420p}},
    {"nv12 to yuv420p", {nv12}, {yuv420p}},
    {"p010 to nv12", {p010}, {nv12}},
    {"p010 to x2rgb10", {p010}, {AV_PIX_FMT_X2RGB10}},
    {"yuv420p10 to bgra", {yuv420p10}, {bgra}},
    {"yuv444p to rgb24", {AV_PIX_FMT_YUV444P}, {rgb24}},
    {"yuv422p10 to yuv420p", {AV_PIX_FMT_YUV422P10}, {yuv420p}},
    {"yuv420p 4K to 1080p, lanczos3", {yuv420p, 3840, 2160}, {yuv420p}, Filter::lanczos3},
    {"yuv420p to 720p, bicubic", {yuv420p}, {yuv420p, 1280, 720}, Filter::bicubic},
    {"yuv420p to 480p, area", {yuv420p}, {yuv420p, 854, 480}, Filter::area},
    {"yuv420p 720p to 1080p, bilinear", {yuv420p, 1280, 720}, {yuv420p}},
    {"yuv420p10 4K to 1080p, bicubic", {yuv420p10, 3840, 2160}, {yuv420p10}, Filter::bicubic},
    {"p010 4K to nv12 720p, bicubic", {p010, 3840, 2160}, {nv12, 1280, 720}, Filter::bicubic},
    {"nv12 to bgra 1440p, bicubic", {nv12}, {bgra, 2560, 1440}, Filter::bicubic},
    {"bgra 1440p to nv12 1080p, bicubic", {bgra, 2560, 1440}, {nv12}, Filter::bicubic},
    {"bgra 720p to 1080p, bilinear", {bgra, 1280, 720}, {bgra}},
    {"bgra 720p to 1080p, bicubic", {bgra, 1280, 720}, {bgra}, Filter::bicubic},
    {"rgb24 4928x3279 to 852x567, lanczos3", {rgb24, 4928, 3279}, {rgb24, 852, 567}, Filter::lanczos3},
    {"bgra 4000x3000 to 256x192, area", {bgra, 4000, 3000}, {bgra, 256, 192}, Filter::area},
    {"nv12 to planar f32 640x360, bilinear", {nv12}, {AV_PIX_FMT_GBRPF32, 640, 360}},
});

/// swscale aborts on a few pairs of rare formats, so the sweep tries each in a child process first.
Work by_swscale_if_able(const Frame& to, const Frame& from, Filter filter, bool unstable) {
  const pid_t child = fork();
  if (child == 0) _exit(by_swscale(to, from, filter, unstable) ? 0 : 1);
  int status = 1;
  if (child > 0) waitpid(child, &status, 0);
  return status == 0 ? by_swscale(to, from, filter, unstable) : Work();
}

class Suite {
 public:
  explicit Suite(const Settings& settings) : settings_(settings), options_{.isa = settings.isa} {
    hold_swscale_to(settings.isa);
    hold_libyuv_to(settings.isa);
  }

  void print_jobs() const;
  void print_others() const;
  void print_latency() const;
  void print_sweep() const;

 private:
  [[nodiscard]] Frame frame(const Side& side) const {
    const auto scaled = [](int size, std::size_t given, std::size_t usual) {
      return given == usual ? size : std::max(static_cast<int>(size * given / usual) & ~1, 2);
    };
    return {side.format, scaled(side.width, settings_.width, 1920),
            scaled(side.height, settings_.height, 1080)};
  }

  [[nodiscard]] static Case case_of(std::string name, const Frame& to, const Work& ours,
                                    const std::vector<std::pair<const char*, Work>>& peers) {
    Case subject{.name = std::move(name),
                 .contenders = {{"loopsmith", ours}},
                 .outputs = {{ls::Lane::u8, to.bytes()}},
                 .difference = [to](auto a, auto b) { return to.difference(a, b); }};
    for (const auto& [peer, work] : peers) {
      if (work) subject.contenders.emplace_back(peer, work, tolerance);
    }
    return subject;
  }

  [[nodiscard]] Work resizing(const Frame& to, const Frame& from, px::Resizing how,
                              bool straight = false) const {
    how.options = options_;
    if (settings_.listing) {
      for (const ls::DynamicFunction& function :
           px::Resizer(to.view(straight), from.view(straight), how).functions())
        std::printf("%s\n", function.listing().c_str());
    }
    return [out = to.view(straight), in = from.view(straight), how] { px::resize(out, in, how); };
  }

  [[nodiscard]] Case resize_case(std::string name, const Frame& to, const Frame& from, Filter filter,
                                 bool straight = false) const {
    return case_of(std::move(name), to, resizing(to, from, {filter}, straight),
                   {
                       {"swscale", by_swscale(to, from, filter, false)},
                       {"swscale, unstable", by_swscale(to, from, filter, true)},
                       {"zimg", by_zimg(to, from, filter, settings_.isa)},
                       {"libyuv", by_libyuv(to, from, filter)},
#ifdef HAVE_OPENCV
                       {"OpenCV", by_opencv(to, from, filter)},
#endif
                   });
  }

  Settings settings_;
  ls::Options options_;
};

void Suite::print_jobs() const {
  Table table(settings_, Unit::microseconds);
  for (const auto& [name, from, to, filter] : jobs) {
    if (settings_.wants(name)) table.add(resize_case(name, frame(to), frame(from), filter));
  }
  table.print();
}

void Suite::print_others() const {
  Table table(settings_, Unit::microseconds);
  if (const char* name = "Other: PQ BT.2020 to BT.709"; settings_.wants(name)) {
    const Frame from = frame({yuv420p10});
    const Frame to = frame({yuv420p});
    px::convert(to.view(), from.view());
    from->colorspace = AVCOL_SPC_BT2020_NCL;
    from->color_primaries = AVCOL_PRI_BT2020;
    from->color_trc = AVCOL_TRC_SMPTE2084;
    to->colorspace = AVCOL_SPC_BT709;
    to->color_primaries = AVCOL_PRI_BT709;
    to->color_trc = AVCOL_TRC_BT709;
    from->chroma_location = to->chroma_location = AVCHROMA_LOC_LEFT;
    // zimg has no tone mapping, and passes on colours that BT.709 lacks where loopsmith clips them. So the
    // two agree only on a picture that came from BT.709.
    px::convert(from.view(), to.view());
    table.add(case_of(
        name, to,
        resizing(to, from, {.filter = Filter::bilinear, .tone_mapping = {px::ToneMapping::Method::clip}}),
        {{"zimg", by_zimg(to, from, Filter::bilinear, settings_.isa)}}));
  }
  if (const char* name = "Other: straight alpha, 720p to 1080p, bicubic"; settings_.wants(name))
    table.add(resize_case(name, frame({bgra}), frame({bgra, 1280, 720}), Filter::bicubic, true));
  for (const int sigma : {2, 8, 24}) {
    const std::string name = "Other: Gaussian blur of bgra, sigma " + std::to_string(sigma);
    if (!settings_.wants(name)) continue;
    const Frame from = frame({bgra});
    const Frame to = frame({bgra});
    table.add(case_of(name, to,
                      [=, this] { px::gaussian_blur(to.view(), from.view(), sigma, sigma, {options_}); },
                      {
                          {"libyuv", blurred_by_libyuv(to, from, sigma)},
#ifdef HAVE_OPENCV
                          {"OpenCV", blurred_by_opencv(to, from, sigma)},
#endif
                      }));
  }
  for (const AVPixelFormat format : {yuv420p, bgra}) {
    for (const bool turns : {true, false}) {
      const std::string name =
          std::string(turns ? "Other: quarter turn of " : "Other: mirror of ") + av_get_pix_fmt_name(format);
      if (!settings_.wants(name)) continue;
      const px::Orientation orientation = turns ? px::Orientation::rotate_90 : px::Orientation::mirror_x;
      const Frame from = frame({format});
      const Frame to(format, turns ? from->height : from->width, turns ? from->width : from->height);
      table.add(case_of(name, to,
                        [out = to.view(), in = from.view(), orientation, this] {
                          px::orient(out, in, orientation, {options_});
                        },
                        {{"libyuv", oriented_by_libyuv(to, from, orientation)}}));
    }
  }
  table.print();
}

/// From nothing to the first frame.
void Suite::print_latency() const {
  Table table(settings_, Unit::microseconds);
  for (const auto& [job, source, destination, filter] : std::span(jobs).subspan(10, 2)) {
    const std::string name = std::string("First frame: ") + job;
    if (!settings_.wants(name)) continue;
    const Frame from = frame(source);
    const Frame to = frame(destination);
    const auto ours = [&, how = filter] {
      ls::Specializer empty;
      px::resize(to.view(), from.view(), {.filter = how, .options = options_, .specializer = &empty});
    };
    // Setting up swscale includes a frame.
    table.add(case_of(name, to, ours,
                      {{"swscale", [&, how = filter] { std::ignore = by_swscale(to, from, how, false); }},
                       {"zimg", [&, how = filter] { by_zimg(to, from, how, settings_.isa)(); }}}));
  }
  table.print();
}

/// Random pairs of FFmpeg's formats, sizes and filters, against the quicker of swscale's two modes.
void Suite::print_sweep() const {
  if (!settings_.wants("Sweep")) return;
  std::vector<AVPixelFormat> formats;
  for (const AVPixFmtDescriptor* each = nullptr; (each = av_pix_fmt_desc_next(each));) {
    const bool usual =
        (each->flags & (AV_PIX_FMT_FLAG_HWACCEL | AV_PIX_FMT_FLAG_BAYER | AV_PIX_FMT_FLAG_PAL)) == 0;
    if (usual && !std::string_view(each->name).starts_with("xyz"))
      formats.push_back(av_pix_fmt_desc_get_id(each));
  }
  std::mt19937 random(1);
  std::vector<std::pair<double, std::string>> ratios;
  int fallbacks = 0;
  while (ratios.size() < 200) {
    const auto any = [&] {
      const auto width = static_cast<int>(64 + random() % 1200);
      return Side{formats[random() % formats.size()], width,
                  static_cast<int>(width * (40 + random() % 40) / 100)};
    };
    const Side source = any();
    Side destination = any();
    if (random() % 4 == 0) destination = {destination.format, source.width, source.height};
    const Filter filter =
        std::array{Filter::bilinear, Filter::bicubic, Filter::lanczos3, Filter::area}[random() % 4];
    const Frame from = frame(source);
    const Frame to = frame(destination);
    Case subject = case_of("", to, resizing(to, from, {filter}),
                           {{"", by_swscale_if_able(to, from, filter, false)},
                            {"", by_swscale_if_able(to, from, filter, true)}});
    if (subject.contenders.size() == 1 || source.format == destination.format) continue;
    // swscale dithers formats of a few bits. The tests hold every format to the formula.
    subject.outputs.clear();
    for (const ls::DynamicFunction& function :
         px::Resizer(to.view(), from.view(), {.filter = filter, .options = options_}).functions())
      fallbacks += function.fallback_reason().empty() ? 0 : 1;
    const std::vector<double> seconds = measure(subject, settings_.seconds / 10);
    const auto text = [](const Frame& frame) {
      return std::string(av_get_pix_fmt_name(frame.format())) + " " + std::to_string(frame->width) + "x" +
             std::to_string(frame->height);
    };
    ratios.emplace_back(*std::min_element(seconds.begin() + 1, seconds.end()) / seconds[0],
                        text(from) + " to " + text(to) + ", " + std::string(px::name_of(filter)));
  }
  std::ranges::sort(ratios);
  double logarithms = 0;
  for (const auto& [ratio, name] : ratios) logarithms += std::log(ratio);
  const auto behind = std::ranges::count_if(ratios, [](const auto& each) { return each.first < 0.95; });
  Column names = {"Sweep of " + std::to_string(ratios.size()) + " jobs against swscale", "Geometric mean",
                  "Median", "Jobs behind", "Loops on the scalar path"};
  Column figures = {"Result", ratio_text(std::exp(logarithms / static_cast<double>(ratios.size()))),
                    ratio_text(ratios[ratios.size() / 2].first), std::to_string(behind),
                    std::to_string(fallbacks)};
  for (const auto& [ratio, name] : std::span(ratios).first(std::max<std::size_t>(behind, 5))) {
    names.push_back(name);
    figures.push_back(ratio_text(ratio));
  }
  print_markdown({names, figures});
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  return bench::run(argc, argv, {.width = 1920, .height = 1080}, [](const bench::Settings& settings) {
    const bench::Suite suite(settings);
    suite.print_jobs();
    suite.print_others();
    if (settings.listing) return;
    suite.print_latency();
    suite.print_sweep();
  });
}
