// Runs the system's tools on files in a scratch folder.
#pragma once

#include <array>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include <gtest/gtest.h>

namespace loopsmith::test {

struct Outcome {
  bool succeeded = false;
  std::string output;  ///< Both streams.
};

class Scratch {
 public:
  Scratch() { std::filesystem::create_directory(folder_); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  [[nodiscard]] std::filesystem::path operator/(std::string_view name) const { return folder_ / name; }

  void write(std::string_view name, std::string_view text) const {
    std::ofstream(folder_ / name, std::ios::binary) << text;
  }

  [[nodiscard]] std::vector<std::uint8_t> read(std::string_view name) const {
    std::ifstream file(folder_ / name, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  /// Runs a shell command in the folder.
  [[nodiscard]] Outcome run(const std::string& command) const {
    Outcome outcome;
    std::FILE* pipe = popen(("cd '" + folder_.string() + "' && (" + command + ") 2>&1").c_str(), "r");
    if (!pipe) return outcome;
    std::array<char, 4096> buffer;
    while (const std::size_t count = std::fread(buffer.data(), 1, buffer.size(), pipe)) {
      outcome.output.append(buffer.data(), count);
    }
    outcome.succeeded = pclose(pipe) == 0;
    return outcome;
  }

  [[nodiscard]] bool has(const std::string& tool) const { return run("command -v " + tool).succeeded; }

  /// The text section that GNU as makes of `text`. A warning fails the test.
  [[nodiscard]] std::vector<std::uint8_t> gnu_assembled(std::string_view text) const {
    write("code.s", text);
    const Outcome outcome =
        run("as --64 --fatal-warnings code.s -o code.o && objcopy -O binary -j .text code.o code.bin");
    EXPECT_TRUE(outcome.succeeded) << outcome.output;
    return outcome.succeeded ? read("code.bin") : std::vector<std::uint8_t>();
  }

 private:
  std::filesystem::path folder_ =
      std::filesystem::temp_directory_path() / ("loopsmith-" + std::to_string(std::random_device()()));
};

}  // namespace loopsmith::test
