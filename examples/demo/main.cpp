// Composites one PNG file over another through generated code, and reports what that cost.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <exception>
#include <numbers>
#include <stdexcept>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include <loopsmith/pixel.hpp>

#include "common/artwork.hpp"
#include "common/png.hpp"
#include "demo/report.hpp"

namespace {

using example::Image;

struct Arguments {
  std::vector<std::string> files;
  std::string mode = "src_over";
  float opacity = 1;
  std::array<double, 2> position = {0, 0};
  double scale = 1;
  double degrees = 0;
  std::string filter = "bicubic";
  bool linear_light = false;
};

std::string blend_names() {
  std::string names;
  for (int i = 0; i < px::blend_count; ++i) {
    names.append(i % 7 == 0 ? "\n  " : " ").append(px::name_of(static_cast<px::Blend>(i)));
  }
  return names;
}

void declare(CLI::App& app, Arguments& arguments) {
  app.add_option("files", arguments.files,
                 "background.png overlay.png out.png; without them, draws its own into demo.png")
      ->type_name("FILE");
  app.add_option("-m,--mode", arguments.mode, "Blend mode")->capture_default_str();
  app.add_option("-o,--opacity", arguments.opacity, "Of the overlay, from 0 to 1")->capture_default_str();
  app.add_option("-p,--position", arguments.position,
                 "Of the overlay's top left corner, before it is rotated")
      ->delimiter(',')
      ->type_name("X,Y");
  app.add_option("-s,--scale", arguments.scale, "Of the overlay")->capture_default_str();
  app.add_option("-r,--rotation,--rotate", arguments.degrees, "Degrees clockwise about the overlay's centre");
  app.add_option("-f,--filter", arguments.filter,
                 "nearest, bilinear, bicubic, mitchell, lanczos3, area or two_by_two")
      ->capture_default_str();
  app.add_flag_callback("--nearest", [&] { arguments.filter = "nearest"; }, "Short for --filter nearest");
  app.add_flag("--linear-light", arguments.linear_light, "Filter and blend without the sRGB curve");
  app.footer("Blend modes:" + blend_names() + "\n\nLOOPSMITH_ISA=sse2 and the like cap the tier.");
}

px::Source place(const Image& overlay, const Arguments& arguments) {
  using px::Transform;
  const px::Point half{overlay.width / 2.0, overlay.height / 2.0};
  const auto [x, y] = arguments.position;
  const double scale = arguments.scale;
  const Transform transform =
      Transform::translate(x + half.x * std::abs(scale), y + half.y * std::abs(scale)) *
      Transform::rotate(std::fmod(arguments.degrees, 360) * std::numbers::pi / 180) *
      Transform::scale(scale) * Transform::translate(-half.x, -half.y);
  return px::Transformed{overlay.view(), transform, px::parse_filter(arguments.filter)};
}

void run(Arguments arguments, bool positioned) {
  const std::vector<std::string>& files = arguments.files;
  if (!files.empty() && files.size() != 3) {
    throw std::runtime_error("give three files, background.png overlay.png out.png, or none; see --help");
  }
  if (arguments.opacity < 0 || arguments.opacity > 1)
    throw std::runtime_error("--opacity must be from 0 to 1");
  if (arguments.scale == 0) throw std::runtime_error("--scale must not be 0");
  const px::Style style{.blend = px::parse_blend(arguments.mode),
                        .opacity = arguments.opacity,
                        .linear_light = arguments.linear_light};
  std::ignore = ls::resolve();  // Refuses a bad LOOPSMITH_ISA before any file is read.

  const Image background = files.empty() ? example::landscape(640, 400) : example::read_png(files[0]);
  const Image overlay = files.empty() ? example::colour_ring(256) : example::read_png(files[1]);
  if (files.empty() && !positioned) arguments.position = {72, 56};
  const px::Source source = place(overlay, arguments);

  Image result = background;
  px::composite(result.view(), source, style);
  const std::string out = files.empty() ? "demo.png" : files[2];
  example::write_png(out, result);

  std::printf("wrote       %s, %d x %d\n", out.c_str(), result.width, result.height);
  example::report_job(background, source, style);
  example::report_against_generic(background, overlay, style.opacity);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    CLI::App app("Composites overlay.png over background.png with a loop that is compiled for the job.",
                 "loopsmith_demo");
    Arguments arguments;
    declare(app, arguments);
    try {
      app.parse(argc, argv);
    } catch (const CLI::Success& help) {
      return app.exit(help);
    }
    run(arguments, app.count("--position") > 0);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "loopsmith_demo: %s\n", error.what());
    return 1;
  }
}
