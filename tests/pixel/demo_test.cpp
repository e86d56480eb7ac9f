// Runs the demo program on files, as a user would.
#include <sys/wait.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include <gmock/gmock.h>
#include <png.h>

#include "common/png.hpp"

namespace {

namespace fs = std::filesystem;
using Bytes = std::vector<std::uint8_t>;
using testing::HasSubstr;

class Demo : public testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = fs::temp_directory_path() / "loopsmith-demo-XXXXXX";
    ASSERT_NE(mkdtemp(pattern.data()), nullptr);
    folder_ = pattern;
    save("grey.png", 2, {100, 100, 100, 255, 200, 200, 200, 255});
    save("red.png", 1, {255, 0, 0, 255});
  }

  void TearDown() override { fs::remove_all(folder_); }

  void save(const char* name, int width, const Bytes& pixels) const {
    example::Image image(width, 1);
    image.bytes = pixels;
    example::write_png(folder_ / name, image);
  }

  [[nodiscard]] std::string text_of(const char* name) const {
    return (std::ostringstream() << std::ifstream(folder_ / name, std::ios::binary).rdbuf()).str();
  }

  [[nodiscard]] int run(const std::string& arguments) const {
    const std::string command =
        "cd '" + folder_.string() + "' && '" DEMO_PATH "' " + arguments + " >stdout 2>stderr";
    const int status = std::system(command.c_str());
    return WEXITSTATUS(status);
  }

  fs::path folder_;
};

TEST_F(Demo, CompositesTwoFilesAndReports) {
  ASSERT_EQ(run("grey.png red.png out.png --mode multiply --opacity 0.5 --position 1,0"), 0)
      << text_of("stderr");
  EXPECT_EQ(example::read_png(folder_ / "out.png").bytes, (Bytes{100, 100, 100, 255, 200, 100, 100, 255}));
  for (const char* line : {"tier", "compile", "cache hit", "specialized", "generic C++"})
    EXPECT_THAT(text_of("stdout"), HasSubstr(line));
}

TEST_F(Demo, ScalesAndRotates) {
  save("blank.png", 4, Bytes(16));
  ASSERT_EQ(run("--scale 2 --rotation 180 --nearest blank.png grey.png out.png"), 0) << text_of("stderr");
  EXPECT_EQ(example::read_png(folder_ / "out.png").bytes,
            (Bytes{200, 200, 200, 255, 200, 200, 200, 255, 100, 100, 100, 255, 100, 100, 100, 255}));
}

TEST_F(Demo, DrawsItsOwnInputs) {
  ASSERT_EQ(run(""), 0) << text_of("stderr");
  EXPECT_EQ(example::read_png(folder_ / "demo.png").width, 640);
}

TEST_F(Demo, HelpListsTheModes) {
  ASSERT_EQ(run("--help"), 0);
  EXPECT_THAT(text_of("stdout"), HasSubstr("soft_light"));
}

TEST_F(Demo, AFaultGetsOneLineAndLeavesTheOutputAlone) {
  const std::string whole = text_of("grey.png");
  std::ofstream(folder_ / "cut.png", std::ios::binary) << whole.substr(0, whole.size() - 24);
  std::ofstream(folder_ / "text.png") << "This is no picture.";
  std::ofstream(folder_ / "out.png") << "precious";
  for (const char* arguments :
       {"missing.png red.png out.png", "grey.png cut.png out.png", "text.png red.png out.png",
        ". red.png out.png", "grey.png out.png", "grey.png red.png out.png --mode burnt",
        "grey.png red.png out.png --opacity 2", "grey.png red.png out.png --filter sharp",
        "grey.png red.png out.png --scale nan", "grey.png red.png out.png --unknown",
        "grey.png red.png missing/out.png"}) {
    EXPECT_EQ(run(arguments), 1) << arguments;
    EXPECT_EQ(std::ranges::count(text_of("stderr"), '\n'), 1) << text_of("stderr");
    EXPECT_EQ(text_of("out.png"), "precious") << arguments;
  }
}

TEST_F(Demo, ReadsInterlacedSixteenBitFilesThatStateNoGamma) {
  constexpr int size = 9;
  Bytes expected(4 * size * size);
  Bytes samples;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    expected[i] = static_cast<std::uint8_t>(i * 7);
    samples.insert(samples.end(), 2, expected[i]);
  }
  std::array<png_bytep, size> rows{};
  for (int y = 0; y < size; ++y) rows[y] = &samples[8 * size * y];

  std::FILE* file = std::fopen((folder_ / "deep.png").c_str(), "wb");
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  png_init_io(png, file);
  png_set_IHDR(png, info, size, size, 16, PNG_COLOR_TYPE_RGBA, PNG_INTERLACE_ADAM7, 0, 0);
  png_set_rows(png, info, rows.data());
  png_write_png(png, info, PNG_TRANSFORM_IDENTITY, nullptr);
  png_destroy_write_struct(&png, &info);
  std::fclose(file);
  EXPECT_EQ(example::read_png(folder_ / "deep.png").bytes, expected);
}

}  // namespace
