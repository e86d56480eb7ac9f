// Text from other tools, against what GNU as makes of it or what it computes.
#include <algorithm>
#include <array>
#include <cstdint>
#include <fstream>
#include <regex>
#include <sstream>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include <loopsmith/assemble.hpp>

#include "tests/inspect/tools.hpp"
#include "tests/support/values.hpp"

namespace loopsmith {
namespace {

using Bytes = std::vector<std::uint8_t>;
using Lines = std::vector<std::string>;

std::string sample(const std::string& name) {
  return (std::ostringstream() << std::ifstream(SAMPLES "/" + name).rdbuf()).str();
}

Lines lines_of(const std::string& text) {
  Lines lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

class Gnu : public testing::Test {
 protected:
  void SetUp() override {
    if (sizeof(void*) != 8 || !scratch.has("as")) GTEST_SKIP() << "this needs x86-64 binutils";
  }

  /// The bytes of each line. They are empty if GNU as refuses it or warns.
  [[nodiscard]] std::vector<Bytes> assembled_apart(Lines lines) const {
    const auto source = [&] {
      std::string text = ".intel_syntax noprefix\n";
      for (const std::string& line : lines)
        text += ".byte 2f - 1f; 1: " + line.substr(0, line.find('#')) + "; 2:\n";
      return text;
    };
    scratch.write("trial.s", source());
    for (const std::string& message : lines_of(scratch.run("as --64 trial.s -o trial.o").output)) {
      const std::size_t line = std::strtoul(message.substr(message.find(':') + 1).c_str(), nullptr, 10);
      if (line >= 2) lines.at(line - 2).clear();
    }
    const Bytes all = scratch.gnu_assembled(source());
    std::vector<Bytes> each;
    for (auto at = all.begin(); at != all.end(); at += 1 + *at) each.emplace_back(at + 1, at + 1 + *at);
    return each;
  }

  /// Returns how many lines could be compared.
  [[nodiscard]] int compare(const Lines& lines) const {
    const std::vector<Bytes> expected = assembled_apart(lines);
    int compared = 0;
    for (std::size_t i = 0; i < expected.size(); ++i) {
      if (expected[i].empty()) continue;
      ++compared;
      try {
        EXPECT_EQ(encode(lines[i]).bytes, expected[i]) << lines[i];
      } catch (const Error& error) {
        ADD_FAILURE() << lines[i] << ": " << error.what();
      }
    }
    return compared;
  }

  test::Scratch scratch;
};

TEST_F(Gnu, ShorthandsAndSynonymsGiveTheSameBytes) {
  EXPECT_GT(compare(lines_of(sample("spellings.s"))), 200);
}

TEST_F(Gnu, LabelsAlignmentAndDataGiveTheSameBytes) {
  EXPECT_EQ(encode(sample("layout.s")).bytes, scratch.gnu_assembled(sample("layout.s")));
}

TEST(Encode, ReadsWhatOnlySomeVersionsOfGnuAsDo) {
  EXPECT_EQ(encode("iret").bytes, Bytes{0xCF});
  EXPECT_EQ(encode("vgatherdps ymm1, ymmword ptr [rdi + 4*ymm0], ymm2").bytes,
            (Bytes{0xC4, 0xE2, 0x6D, 0x92, 0x0C, 0x87}));
  EXPECT_EQ(encode("lea esi, [rsi + riz*1 + 1]").bytes, (Bytes{0x8D, 0x76, 0x01}));
  EXPECT_EQ(encode("data16 cs nop WORD PTR [rax+rax*1+0x0]").bytes.size(), 7);
}

/// A random instruction, or something invalid, at every 32nd byte.
std::string random_code(int count) {
  const std::vector<Bytes> starts{{},
                                  {0x48},
                                  {0x66},
                                  {0x67},
                                  {0xF0},
                                  {0x0F},
                                  {0x48, 0x0F},
                                  {0x66, 0x0F},
                                  {0xF2, 0x0F},
                                  {0xF3, 0x0F},
                                  {0x66, 0x0F, 0x38},
                                  {0x66, 0x0F, 0x3A},
                                  {0xD9},
                                  {0xDE},
                                  {0xC5},
                                  {0xC4, 0xE2},
                                  {0xC4, 0xE3},
                                  {0x62, 0xF1},
                                  {0x62, 0xF2},
                                  {0x62, 0xF3},
                                  {0x62, 0x61},
                                  {0x62, 0xF5}};
  test::Random random(4);
  std::string code;
  for (int i = 0; i < count; ++i) {
    Bytes bytes = random.one_of(starts);
    while (bytes.size() < 12) bytes.push_back(static_cast<std::uint8_t>(random.bits()));
    if (bytes[0] == 0x62) bytes[2] |= 4U;  // Always set in EVEX.
    bytes.resize(32, 0x90);
    code.append(bytes.begin(), bytes.end());
  }
  return code;
}

class Disassembler : public Gnu, public testing::WithParamInterface<std::string> {};

TEST_P(Disassembler, PrintsLinesThatGiveTheSameBytesAsWithGnuAs) {
  if (!scratch.has(GetParam())) GTEST_SKIP() << "it is not installed";
  scratch.write("random.bin", random_code(12'000));
  const std::string dump =
      scratch
          .run("echo '.incbin \"random.bin\"' | as --64 -o random.o && " + GetParam() +
               " -d -M intel --no-show-raw-insn random.o | grep -E '^ *[0-9a-f]*[02468ace]0:' | cut -f 2-")
          .output;
  // Left out: what needs a symbol, what would fault, 16-bit control flow, and extensions that Zydis 4.0 does
  // not have.
  const std::regex foreign(
      R"(<|bad|data16 (f?x(save|rstor)|..mxcsr)|wbnoinvd|wrmsrns|\ba(add|and|or|xor)\b|)"
      R"([re]iz|\br(1[6-9]|[23]\d)|\b(j|call|loop|xbegin|ud[01]|mov\s+cs|movsxd\s+\w\w,|getsec|)"
      R"(frstorw|fnsavew|f\w+envw|cmp\w+xadd|vpdpb[su][su]d|vpdpw(su|us|uu)d|vbcstne|vcvtne[eo])|[cd]r\d)");
  Lines lines = lines_of(dump);
  std::erase_if(lines, [&](const std::string& line) {
    return line.starts_with('.') || std::regex_search(line, foreign);
  });
  EXPECT_GT(compare(lines), 3000);
}

constexpr std::string_view collatz = R"(
static __attribute__((noinline)) unsigned long next(unsigned long n) { return n % 2 ? 3 * n + 1 : n / 2; }
int steps(unsigned long n) {
  int count = 0;
  for (; n != 1 && n != 0x123456789abcdef; n = next(n)) ++count;
  return count;
})";

TEST_P(Disassembler, PrintsADumpThatRuns) {
  if (!scratch.has(GetParam()) || resolve().isa == Isa::scalar) GTEST_SKIP() << "it cannot run here";
  scratch.write("steps.c", collatz);
  ASSERT_TRUE(scratch.run("cc -O2 -c steps.c").succeeded);
  for (const std::string columns : {"", " --no-show-raw-insn"}) {
    const std::string dump = scratch.run(GetParam() + " -d -M intel steps.o" + columns).output;
    EXPECT_EQ(assemble<int(std::uint64_t)>(".globl steps\n" + dump)(27), 111) << dump;
  }
}

INSTANTIATE_TEST_SUITE_P(Tools, Disassembler, testing::Values("objdump", "llvm-objdump-19"));

// It has a jump table, constants, a string, x87 arithmetic, a lock prefix, a gather and a call through
// memory.
constexpr std::string_view mixture = R"(
static const short weights[] = {1, 5, -7, 9};
double mix(const float *values, const int *order, int kind, int (**hook)(int)) {
  double sum = 0;
  for (int i = 0; i < 64; ++i) sum += values[order[i]] * 1.5f;
  switch (kind) {
    case 0: sum += weights[order[1] & 3]; break;
    case 1: sum *= 7; break;
    case 2: sum -= "a\tb\303"[order[2] & 3]; break;
    case 3: sum += hook[1](kind); break;
    case 4: sum = 3.25L * order[0] - sum; break;
    case 5: sum += __atomic_add_fetch(&kind, __builtin_ctz(order[0] + 1), __ATOMIC_SEQ_CST); break;
  }
  return sum;
})";

class Compiler : public Gnu, public testing::WithParamInterface<std::string> {};

TEST_P(Compiler, WritesTextThatRuns) {
  if (!scratch.has(GetParam()) || !resolve().has(Feature::sse2)) GTEST_SKIP() << "it cannot run here";
  scratch.write("mix.c", mixture);
  std::array<float, 64> values{};
  std::array<int, 64> order{};
  for (int i = 0; i < 64; ++i) {
    values.at(i) = static_cast<float>(i);
    order.at(i) = 63 - i;
  }
  std::array<int (*)(int), 2> hooks{nullptr, [](int kind) { return 100 * kind; }};
  constexpr double sum = 1.5 * 63 * 64 / 2;
  constexpr std::array expected{sum - 7, sum * 7, sum - '\t', sum + 300, 3.25 * 63 - sum, sum + 11, sum};

  Lines builds{"-O0", "-O2 -g -fcf-protection", "-Os -fverbose-asm"};
  if (resolve().has(Feature::avx2)) builds.emplace_back("-O3 -mavx2 -mtune=skylake -ffast-math");
  if (resolve().has(Feature::avx512))
    builds.emplace_back("-O3 -march=x86-64-v4 -mprefer-vector-width=512 -ffast-math");
  for (const std::string& options : builds) {
    const std::string text =
        scratch.run(GetParam() + " -S -masm=intel -fPIC -fno-stack-protector mix.c -o - " + options).output;
    const auto mix = assemble<double(const float*, const int*, int, int (**)(int))>(text);
    for (int kind = 0; kind < std::ssize(expected); ++kind) {
      EXPECT_EQ(mix(values.data(), order.data(), kind, hooks.data()), expected.at(kind))
          << options << ' ' << kind;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Tools, Compiler, testing::Values("gcc", "clang-19"));

}  // namespace
}  // namespace loopsmith
