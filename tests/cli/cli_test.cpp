// Runs the loopsmith program as a user would, in a folder of its own.
#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <sys/wait.h>

#include <loopsmith/options.hpp>

namespace loopsmith {
namespace {

namespace fs = std::filesystem;
using testing::AllOf, testing::ContainsRegex, testing::HasSubstr, testing::Not, testing::StartsWith;

class Program : public testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = fs::temp_directory_path() / "loopsmith-XXXXXX";
    ASSERT_NE(mkdtemp(pattern.data()), nullptr);
    root = pattern;
    fs::copy(SAMPLES, root / "work");
  }
  void TearDown() override { fs::remove_all(root); }

  [[nodiscard]] std::string contents(const std::string& name) const {
    return (std::ostringstream() << std::ifstream(root / "work" / name, std::ios::binary).rdbuf()).str();
  }

  [[nodiscard]] int run(const std::string& arguments, const std::string& environment) const {
    const std::string command = "cd '" + (root / "work").string() + "' && " + environment +
                                " '" PROGRAM "' >../out 2>../err " + arguments;
    const int status = std::system(command.c_str());
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  std::string output(const std::string& arguments, const std::string& environment = "") {
    EXPECT_EQ(run(arguments, environment), 0) << arguments;
    EXPECT_EQ(contents("../err"), "") << arguments;
    return contents("../out");
  }

  void expect_refusal(int status, const std::string& arguments, const std::string& cause,
                      const std::string& environment = "") {
    const auto files = [this] { return std::distance(fs::directory_iterator(root / "work"), {}); };
    const auto before = files();
    EXPECT_EQ(run(arguments, environment), status) << arguments;
    const std::string message = contents("../err");
    EXPECT_THAT(message, AllOf(StartsWith("loopsmith: "), HasSubstr(cause)));
    EXPECT_EQ(std::ranges::count(message, '\n'), 1) << message;
    EXPECT_EQ(contents("../out"), "") << arguments;
    EXPECT_EQ(files(), before) << arguments;
  }

  fs::path root;
};

bool has_sse2() { return resolve({.isa = Isa::sse2}).isa == Isa::sse2; }

TEST_F(Program, DescribesItself) {
  EXPECT_THAT(output("--help"), AllOf(HasSubstr("features"), HasSubstr("export")));
  EXPECT_THAT(output("export --help"), HasSubstr("--symbol"));
  EXPECT_THAT(output("--version"), ContainsRegex("^loopsmith [0-9]+\\.[0-9]+"));
}

TEST_F(Program, FeaturesGivesTheTier) {
  EXPECT_THAT(output("features"), StartsWith("tier      " + std::string(name_of(resolve().isa)) + "\n"));
  EXPECT_THAT(output("features", "LOOPSMITH_ISA=scalar"), StartsWith("tier      scalar\n"));
  EXPECT_EQ(output("features --isa AVX2 --without FMA,F16c"),
            output("features --isa avx2 --without fma,f16c"));
  expect_refusal(1, "features", "LOOPSMITH_ISA: unknown", "LOOPSMITH_ISA=avx9");
}

TEST_F(Program, ExplainFollowsTheValuesAndTheTier) {
  if (!has_sse2()) GTEST_SKIP() << "this CPU has no sse2";
  EXPECT_THAT(output("explain -D gain=0.375 amplify.loop --isa sse2"),
              AllOf(HasSubstr("arguments  dst src bias"), HasSubstr("0.375"), HasSubstr("mulps"),
                    Not(HasSubstr("ymm")), HasSubstr("branches      2\n")));
  EXPECT_THAT(output("explain amplify.loop --set gain=1 --isa sse2"), Not(HasSubstr("mulps")));
  EXPECT_THAT(output("explain gradient.loop --isa avx2 --without fma,ssse3"),
              HasSubstr("sse2, because avx2 needs a feature that --without leaves out"));
  EXPECT_THAT(output("explain fir.loop -D taps=3,4 --isa scalar"),
              AllOf(HasSubstr("mul"), Not(HasSubstr("Listing"))));
}

TEST_F(Program, BenchRunsEveryKindOfArgumentOnEveryTier) {
  for (const std::string name : {"fir", "gradient", "nv12", "src_over", "statistics", "tables"}) {
    EXPECT_THAT(output("bench " + name + ".loop --time 1 --width 33"),
                AllOf(StartsWith(name + ": 33 "), ContainsRegex("scalar +[0-9.]+ +1\\.0x"),
                      HasSubstr("\n" + std::string(name_of(resolve().isa)) + " ")));
  }
  EXPECT_THAT(output("bench amplify.loop -D gain=2 --time 1 --height 3 --fast --isa scalar"),
              AllOf(HasSubstr("256 x 3 elements, fast"), Not(HasSubstr("mmx"))));
}

TEST_F(Program, BenchMakesArgumentsForEveryForm) {
  std::ofstream(root / "work" / "forms.loop")
      << "const i32 s[] = {9000, 0, 5}; in u8 p positions(s); in i16 f bits(10); out bool b bits(1);"
         "in f32x6 a rate(3, 2) margins(1, 1, 1, 1) edges(mirror); out f32x6 o subsampled(2, 2);"
         "state i32 z; kept i32 k; result f32x6 r; uniform i32 n; table u8 t[];"
         "repeat (i, n) z += i32(t[p]); b = f > 0; o = a.at(1, -1); k.keep(b, z); r = sum(o);";
  EXPECT_THAT(output("bench forms.loop --time 1"), StartsWith("forms: 3 x 256 elements"));
  expect_refusal(1, "bench forms.loop --width 4", "positions for only 3 columns");
}

#ifdef __x86_64__
TEST_F(Program, ExportDoesNotDependOnTheMachine) {
  EXPECT_EQ(output("export nv12.loop --isa avx512"), "");
  EXPECT_EQ(output("export nv12.loop --isa avx512 -o other.o", "LOOPSMITH_ISA=scalar"), "");
  EXPECT_THAT(contents("nv12.o"), StartsWith("\177ELF"));
  EXPECT_EQ(contents("nv12.o"), contents("other.o"));
  EXPECT_THAT(contents("other.h"), AllOf(HasSubstr("void nv12("), HasSubstr("chroma"), HasSubstr("avx512")));
  output("export fir.loop --symbol smooth --header api.h");
  EXPECT_THAT(contents("api.h"), AllOf(HasSubstr("void smooth("), HasSubstr("sse2"), Not(HasSubstr("avx"))));
}

TEST_F(Program, AFailedExportLeavesTheOldFiles) {
  output("export fir.loop");
  const std::string object = contents("fir.o");
  expect_refusal(1, "export fir.loop -D taps=9 --header absent/fir.h", "cannot write absent/fir.h");
  expect_refusal(1, "export fir.loop -D taps=x", "expected a number");
  expect_refusal(1, "export fir.loop --symbol 'a b'", "'a b'");
  expect_refusal(1, "export fir.loop --isa scalar", "scalar");
  expect_refusal(1, "export fir.loop -o ./fir.loop", "the kernel's own text");
  EXPECT_EQ(contents("fir.o"), object);
}
#endif

TEST_F(Program, ErrorsAreOneLine) {
  std::ofstream(root / "work/bad.loop") << "out u8 d;\nd = 1 +;";
  expect_refusal(1, "explain bad.loop", "bad.loop:2:8: expected a value");
  expect_refusal(1, "explain 'no\nsuch.loop'", "no?such.loop: cannot read it");
  expect_refusal(1, "explain amplify.loop", "no value is given for 'gain'");
  expect_refusal(1, "bench amplify.loop -D gian=1", "did you mean 'gain'?");
  expect_refusal(1, "explain amplify.loop -D gain", "NAME=VALUE");
  expect_refusal(1, "explain fir.loop --isa avx3", "unknown instruction set 'avx3'");
  expect_refusal(1, "features --without sse9", "unknown feature 'sse9'");
  expect_refusal(1, "bench fir.loop --width 1000000000 --height 1000000000", "more than 4 GB");
  if (fs::exists("/dev/full")) expect_refusal(1, "features >/dev/full", "standard output");
  expect_refusal(2, "", "name a command");
  expect_refusal(2, "explian", "explian");
  expect_refusal(2, "explain", "FILE");
  expect_refusal(2, "bench fir.loop --count 0", "--count");
}

}  // namespace
}  // namespace loopsmith
