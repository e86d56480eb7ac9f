// The header of an export compiles, whatever the function and its parameters are called.
#include <regex>
#include <set>
#include <string>

#include <gmock/gmock.h>

#include <loopsmith/export.hpp>
#include <loopsmith/text.hpp>

#include "specializer/inspect/c_names.hpp"
#include "tests/inspect/tools.hpp"

namespace loopsmith {
namespace {

using testing::HasSubstr;

std::string header_for(const std::string& symbol, const std::string& text = "inout f32 v; v = v * 2;") {
  const TextKernel kernel = TextKernel::parse(text);
  return export_kernel(kernel.bind(), {.isa = Isa::sse2}, Shape::plane, symbol, kernel.argument_names())
      .header;
}

class ExportNames : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!scratch.has(GetParam().substr(0, GetParam().find(' ')))) GTEST_SKIP() << "it is not installed";
  }

  void expect_to_compile(const std::string& source) const {
    scratch.write("source", source);
    const test::Outcome outcome = scratch.run(GetParam() + " -Werror -fsyntax-only source");
    EXPECT_TRUE(outcome.succeeded) << outcome.output.substr(0, 20'000);
  }

  test::Scratch scratch;
};

TEST_P(ExportNames, EveryNameThatTheCompilerKnowsIsRefusedOrCompiles) {
  const std::string header = header_for("gain");
  scratch.write("gain.h", header);
  std::string known = scratch.run(GetParam() + " -E -dD -P gain.h").output;
  known +=
      scratch
          .run("for name in libc.so.6 libm.so.6; do nm -D --defined-only $(cc -print-file-name=$name); done")
          .output;
  std::set<std::string> names{"std", "va_start", "va_end", "va_copy", "alloca", "signbit"};
  const std::regex word("[A-Za-z_][A-Za-z0-9_]*");
  names.insert(std::sregex_token_iterator(known.begin(), known.end(), word), {});
  names.erase("gain");
  ASSERT_TRUE(names.contains("size_t") && names.contains("INT8_MAX"));

  std::string source = header + "#ifdef __cplusplus\nextern \"C\" {\n#endif\n";
  for (const std::string& name : names) {
    if (inspect::objection_to_symbol(name).empty()) source += "void " + name + "(float *, size_t);\n";
  }
  expect_to_compile(source + "#ifdef __cplusplus\n}\n#endif\n");
}

TEST_P(ExportNames, ParametersMayHaveAnyName) {
  expect_to_compile(
      header_for("gain",
                 "out f32 int; in f32 size_t, NULL, width, class, int_stride; table u8 __FILE__[];"
                 "int = size_t + NULL + width + class + int_stride + f32(__FILE__[0]);"));
}

INSTANTIATE_TEST_SUITE_P(Compilers, ExportNames,
                         testing::Values("gcc -x c -std=gnu2x", "g++ -x c++ -std=gnu++20",
                                         "clang-19 -x c -std=gnu23", "clang-19 -x c++ -std=gnu++23"));

TEST(Export, SaysWhyANameIsRefused) {
  const auto refused = [](const std::string& symbol, const char* cause) {
    EXPECT_THAT([&] { std::ignore = header_for(symbol); }, testing::ThrowsMessage<Error>(HasSubstr(cause)));
  };
  refused("size_t", "already defined by the compiler or the header's includes");
  refused("class", "keyword");
  refused("_Bool", "reserved for the compiler");
  refused("sinf", "function of the C library");
  refused("2x", "not an identifier");
  for (const char* symbol : {"interleave", "size", "sine", "_mix", "INT", "scale_t", "clamp", "step"}) {
    EXPECT_THAT(header_for(symbol), HasSubstr("void " + std::string(symbol) + "("));
  }
}

}  // namespace
}  // namespace loopsmith
