// Reading, assembling, listing and exporting give the same bytes in any floating-point mode and locale.
#include <cfenv>
#include <clocale>
#include <locale>
#include <string>
#include <tuple>
#include <vector>

#include <gmock/gmock.h>
#include <xmmintrin.h>

#include <loopsmith/assemble.hpp>
#include <loopsmith/export.hpp>
#include <loopsmith/text.hpp>

namespace loopsmith {
namespace {

auto outputs() {
  const TextKernel text = TextKernel::parse(R"(
    const f32 gain, tiny = 1e-40f, k[] = {0.1, 0.3, 16777217};
    const f64 third = 1.0 / 3;
    inout f32 v;
    v = v * gain * (tiny > 0 ? 0.7f : 0.9f) + k[i32(v)] + f32(third) + tiny * 3 + 1234.5678;)");
  const ExportedKernel exported =
      export_kernel(text.bind({{"gain", 0.1}}), {.isa = Isa::avx2}, Shape::line, "f");
  constexpr std::string_view assembly =
      "ret\n.section .rodata\n.float 0.1, 0.7, 1e-40, 3.3\n.double 0.1, 0.7, 1e-310\n.fill 1000, 4, "
      "0x7F800001";
  Specializer specializer;
  const auto fallback = [] {};
  return std::tuple(exported.object, exported.header, encode(assembly).bytes,
                    specializer.specialize(Assembly<void()>{assembly, fallback}).listing(),
                    specializer.specialize(Assembly<void()>{"ret\n.long 0x7F800001", fallback}).listing());
}

TEST(ToolEnvironment, TheFloatingPointModeChangesNothing) {
  const auto expected = outputs();
  constexpr unsigned flush_denormals = 0x8040;  // FTZ and DAZ
  for (const int rounding : {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
    for (const bool unmasked : {false, true}) {
      std::fenv_t original;
      std::feholdexcept(&original);
      std::fesetround(rounding);
      _mm_setcsr((_mm_getcsr() | flush_denormals) & ~(unmasked ? _MM_MASK_MASK : 0U));
      const unsigned mode = _mm_getcsr();
      const auto found = outputs();
      const unsigned afterwards = _mm_getcsr();
      std::fesetenv(&original);
      EXPECT_TRUE(found == expected) << rounding << ' ' << unmasked;
      EXPECT_EQ(afterwards, mode);
    }
  }
}

struct GermanNumbers : std::numpunct<char> {
  [[nodiscard]] char do_decimal_point() const override { return ','; }
  [[nodiscard]] char do_thousands_sep() const override { return '.'; }
  [[nodiscard]] std::string do_grouping() const override { return "\3"; }
};

TEST(ToolEnvironment, TheLocaleChangesNothing) {
  const auto expected = outputs();
  const std::locale original = std::locale::global({std::locale::classic(), new GermanNumbers});
  std::setlocale(LC_ALL, "de_DE.UTF-8");  // Where it is installed.
  const auto found = outputs();
  std::locale::global(original);
  EXPECT_TRUE(found == expected);
}

}  // namespace
}  // namespace loopsmith
