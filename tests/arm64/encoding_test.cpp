// The table of instructions against LLVM's assembler.
#include <gmock/gmock.h>

#include <cstring>
#include <set>
#include <sstream>

#include "specializer/targets/arm64/instructions.hpp"
#include "tests/inspect/tools.hpp"

namespace loopsmith::arm64 {
namespace {

struct Sample {
  std::string mnemonic;  ///< Empty unless the row is a vector instruction's.
  Word word;
  int row;
};

/// Not every instruction takes every size or has a variant for the upper half.
void add_vector(std::vector<Sample>& samples, A op, std::string_view name) {
  const int row = samples.empty() ? 0 : samples.back().row + 1;
  for (const int size : {1, 2, 4, 8}) {
    for (const int half : {0, upper_half}) {
      const Word word = word_of(op, {size, 1, half});
      const bool has_third = text_of(word | registers(0, 0, 1)).find(", v1.") != std::string::npos;
      if (const int decoded = operands_of(op, word).size;
          (decoded == size || decoded == 0) && !text_of(word).empty())
        samples.push_back(
            {std::string(name.substr(0, name.find('_'))), word | registers(30, 7, has_third ? 19 : 0), row});
    }
  }
}

std::vector<Sample> all_samples() {
  std::vector<Sample> samples;
#define LOOPSMITH_VECTOR(name, bits, form, work, traits) add_vector(samples, A::name, #name);
#define LOOPSMITH_SCALAR(name, bits, fields, text)                                            \
  samples.push_back({"", (bits) | ((fields) & registers(3, 21, 9)), samples.back().row + 1}); \
  if ((fields) >> 30 == 2) samples.push_back({"", samples.back().word & ~(1U << 31U), samples.back().row});
#include "specializer/targets/arm64/instructions.inc"
  return samples;
}

TEST(Encoding, EveryRowIsWhatAnAssemblerMakesOfItsText) {
  const test::Scratch scratch;
  if (!scratch.has("llvm-mc-19")) GTEST_SKIP() << "there is no llvm-mc-19";
  const std::vector<Sample> samples = all_samples();
  std::string source;
  for (const Sample& sample : samples) source += text_of(sample.word) + '\n';
  scratch.write("all.s", source);
  const std::string assemble = "llvm-mc-19 -triple=aarch64 -mattr=+dotprod,+bti -filetype=obj all.s -o all.o";

  // Lines that name a size which the instruction lacks are found first, and left out.
  std::set<std::size_t> refused;
  std::istringstream errors(scratch.run(assemble).output);
  for (std::string line; std::getline(errors, line);) {
    if (line.starts_with("all.s:")) refused.insert(std::stoul(line.substr(6)) - 1);
  }
  source.clear();
  for (std::size_t i = 0; i < samples.size(); ++i)
    source += (refused.contains(i) ? "nop" : text_of(samples[i].word)) + '\n';
  scratch.write("all.s", source);
  const test::Outcome outcome =
      scratch.run(assemble + " && llvm-objcopy-19 -O binary -j .text all.o all.bin");
  ASSERT_TRUE(outcome.succeeded) << outcome.output;
  const std::vector<std::uint8_t> bytes = scratch.read("all.bin");
  ASSERT_EQ(bytes.size(), sizeof(Word) * samples.size());

  std::set<int> checked;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (refused.contains(i)) continue;
    Word word = 0;
    std::memcpy(&word, &bytes[sizeof word * i], sizeof word);
    EXPECT_EQ(word, samples[i].word) << text_of(samples[i].word);
    EXPECT_THAT(text_of(word), testing::StartsWith(samples[i].mnemonic));
    checked.insert(samples[i].row);
  }
  EXPECT_EQ(std::ssize(checked), samples.back().row + 1);
}

}  // namespace
}  // namespace loopsmith::arm64
