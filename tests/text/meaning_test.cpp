// What texts compute, against plain C++.
#include <algorithm>
#include <array>
#include <clocale>
#include <cmath>
#include <cstdint>
#include <limits>
#include <locale>
#include <string>
#include <thread>
#include <vector>

#include <gmock/gmock.h>

#include <loopsmith/direct.hpp>
#include <loopsmith/loopsmith.hpp>
#include <loopsmith/text.hpp>

#include "specializer/text/functions.hpp"

namespace loopsmith::test {
namespace {

using testing::ElementsAre;

/// What `body` assigns to `dst`, for one element of `src`. Both have type T.
template <class T>
T run(const std::string& body, T src = {}, std::initializer_list<Binding> values = {}) {
  const std::string type = name_of(lane_of<T>);
  const TextKernel text = TextKernel::parse("out " + type + " dst; in " + type + " src;" + body);
  T dst{};
  specialize(text.bind(values)).call({std::span(&dst, 1), std::span<const T>(&src, 1)}, 1);
  return dst;
}

bool same_kernel(const std::string& a, const std::string& b) {
  return std::ranges::equal(TextKernel::parse(a).bind().content(), TextKernel::parse(b).bind().content());
}

TEST(Text, OperatorsBindAsInC) {
  const std::vector<std::pair<std::string, int>> cases{
      {"s + 2 * 3", 7 + 2 * 3},
      {"s - 3 - 2", 7 - 3 - 2},
      {"100 / s / 2", 100 / 7 / 2},
      {"s * 5 % 4", 7 * 5 % 4},
      {"1 << s - 5", 1 << (7 - 5)},
      {"s | 8 ^ 9 & 12", 7 | (8 ^ (9 & 12))},
      {"-s / 2", -7 / 2},
      {"-s >> 1", -7 >> 1},
      {"~s + 1", ~7 + 1},
      {"i32(s > 1 == s < 9)", 1},
      {"i32(s > 1 || s > 8 && s > 9)", 1},
      {"s < 3 ? 1 : s < 9 ? 2 : 3", 2},
      {"s * 2 + s * 3 - s << 1", (7 * 2 + 7 * 3 - 7) << 1},
  };
  for (const auto& [formula, expected] : cases) {
    EXPECT_EQ(run<int>("let s = src; dst = " + formula + ";", 7), expected) << formula;
    EXPECT_EQ(run<int>("let s = 7; dst = " + formula + ";"), expected) << formula << " as a constant";
  }
}

TEST(Text, GivesAChoiceOfNumbersTheTypeBesideIt) {
  EXPECT_EQ(run<float>("dst = src + (src < 0 ? -0.5 : 0.5);", -2), -2.5F);
  EXPECT_EQ(run<float>("dst = (src < 0 ? -1 : src > 0 ? 1 : 0) * src + 1;", -2), 3);
  EXPECT_EQ(run<float>("dst = clamp(src > 1 ? 0.1 : 9, 0, src);", 2), 0.1F);
  EXPECT_EQ(run<std::uint8_t>("let y = src > 9 ? src : src > 1 ? 200 : 0; dst = y + y;", 2), 144);
  EXPECT_EQ(run<std::uint8_t>("let mask(v) = v > 1 ? 0xF0 : 0; dst = src & mask(src);", 0x5A), 0x50);
  // Parts that are converted, and counts of channels, have no say in each other's types.
  EXPECT_EQ(run<int>("dst = i32x2(u8(src), src > 0 ? 300 : 0)[1];", 1), 300);
  EXPECT_EQ(run<double>("const i32 n = 2; dst = splat(src > 0 ? 0.5 : 1.5, n)[1];", 1), 0.5);
  EXPECT_THAT([] { run<std::uint8_t>("dst = src + (src > 1 ? 256 : 0);"); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("256 does not fit u8")));
}

TEST(Text, HasFunctionsOfItsOwn) {
  EXPECT_EQ(run<float>("let mix(a, b, t) = a + (b - a) * t; dst = mix(2, src, 0.25);", 10), 4);
  EXPECT_EQ(run<int>("let less(a, b) = a - b; dst = less(less(src, 1), less(5, 3));", 10), 7);
  EXPECT_EQ(run<double>("let half(f64 v) = v / 2; dst = half(1);"), 0.5);
  EXPECT_EQ(run<double>("f64 one() { return 1; } dst = one() / 4;"), 0.25);
  EXPECT_EQ(run<std::uint8_t>("let mask(v) = v > 1 ? 255 : 0; dst = mask(src);", 2), 255);
  // One function serves several types, and its parameters are copies.
  EXPECT_EQ(run<int>("let twice(v) { v += v; return v; } let s = src;"
                     "dst = twice(s) + i32(twice(f32(s) / 4)) + s;",
                     6),
            12 + 3 + 6);
  const std::string power =
      "let power(v, n) { let p = v; for (let i = 1; true; i++) { if (i == n) return p; p *= v; } }";
  EXPECT_EQ(run<int>(power + "dst = power(src, 4) + power(src, 1);", 3), 84);
}

TEST(Text, FunctionsReadOuterNamesUnlessTheirOwnHideThem) {
  EXPECT_EQ(run<int>("const i32 k[] = {5, 7}; let f(i) = k[i] * src; dst = f(0) + f(1);", 2), 24);
  EXPECT_EQ(run<int>("let f(src) { let dst = src + 1; return dst; } dst = f(10) * src;", 2), 22);
}

TEST(Text, ACallIsItsBodyWrittenOut) {
  const std::string start = "out f32 d; in f32 s margins(1, 0);";
  EXPECT_TRUE(same_kernel(start + "let tap(i, w) = s.at(-i) * w; d = tap(0, 0.75) + tap(1, 0.25);",
                          start + "d = s.at(0) * 0.75 + s.at(-1) * 0.25;"));
  EXPECT_TRUE(same_kernel(start + "const f32 c = 4; let half(v) = v / 2; const f32 h = half(c); d = s * h;",
                          start + "d = s * 2;"));
}

TEST(Text, NoWordButVersion1sIsReserved) {
  std::vector<std::string_view> words = text::function_names();
  std::erase_if(words, [](std::string_view word) { return word.front() < 'a' || word.front() > 'z'; });
  words.insert(words.end(), {"return",    "while",   "do",      "break",  "annotate", "kernel", "version",
                             "in",        "margins", "len",     "sum",    "pi",       "f32x6",  "u8x16",
                             "state",     "kept",    "carried", "repeat", "rate",     "bits",   "edges",
                             "positions", "run",     "keep",    "argmin"});
  const auto spelled = [](std::string_view pattern, std::string_view word) {
    std::string body;
    for (const char c : pattern) body += c == '#' ? word : std::string_view(&c, 1);
    return "out i32 dst; in i32 src;" + body;
  };
  for (const std::string_view word : words) {
    for (const std::string_view pattern :
         {"let # = src; # = (#) + 1; # *= 2; #++; dst = #;", "let #(v) = v * 3 + 1; dst = #(src);"}) {
      EXPECT_TRUE(same_kernel(spelled(pattern, word), spelled(pattern, "mine"))) << word;
    }
    // Two comparisons, not a call with a type.
    EXPECT_NO_THROW(std::ignore = TextKernel::parse(spelled("let # = 1; dst = src < # > (2);", word)))
        << word;
  }
}

TEST(Text, AValueAndABuiltInFunctionCanShareAName) {
  EXPECT_NEAR(run<double>("let tan = src; dst = tan(tan);", 0.5), std::tan(0.5), 1e-15);
  EXPECT_EQ(run<float>("const f32 sign = -2; dst = sign(sign) * log2(8) * hypot(src, 4);", 3), -15);
}

TEST(Text, NumbersAreSpelledAsInC) {
  EXPECT_EQ(run<double>("dst = 0.1;"), 0.1);
  EXPECT_EQ(run<double>("dst = .5 + 2. + 1e2 + 25E-1;"), 105);
  EXPECT_EQ(run<double>("dst = f64(0.1f);"), double{0.1F});
  EXPECT_EQ(run<double>("dst = 1 / 2;"), 0);
  EXPECT_EQ(run<double>("dst = 1 / 2.0;"), 0.5);
  EXPECT_EQ(run<double>("let k = 0.5; k = 1; dst = k / 2;"), 0.5);
  EXPECT_TRUE(std::signbit(run<double>("dst = -0.0;")));
  EXPECT_EQ(run<int>("dst = 0xfE+0b101;"), 259);
  EXPECT_EQ(run<std::uint64_t>("dst = 18446744073709551615 - 1;"), UINT64_MAX - 1);
  EXPECT_EQ(run<std::int64_t>("dst = -9223372036854775808;"), INT64_MIN);
  EXPECT_EQ(run<std::int64_t>("dst = src + 9007199254740993;"), 9007199254740993);
}

TEST(Text, NumbersIgnoreTheLocale) {
  struct Comma : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
  };
  const std::locale before = std::locale::global(std::locale(std::locale::classic(), new Comma));
  // Where it is installed, this changes strtod as well.
  std::setlocale(LC_NUMERIC, "de_DE.UTF-8");
  const auto result = run<float>("const f32 k; dst = 1.5 + k;", 0, {{"k", "0.25"}});
  std::locale::global(before);
  EXPECT_EQ(result, 1.75F);
}

TEST(Text, ConstantsComputeInTheirOwnType) {
  EXPECT_EQ(run<int>("dst = i32(u8(200) + 100);"), 44);
  EXPECT_EQ(run<int>("dst = i32(saturate<u8>(300)) + i32(2.9);"), 257);
  EXPECT_EQ(run<float>("const f32 k = 16777216; dst = k + 1 + 1;"), 16777216.0F);
  EXPECT_EQ(run<float>("dst = 16777216 + 1 + 1;"), 16777218.0F);
  EXPECT_EQ(run<std::uint32_t>("if (bit_cast<u32>(1f) == 0x3F800000) dst = 1;"), 1);
  EXPECT_EQ(run<double>("dst = sqrt(2);"), std::sqrt(2.0));
  EXPECT_FLOAT_EQ(run<float>("const f32 db = 6; let g = pow(10, db / 20); if (g > 1) dst = g;"),
                  std::pow(10.0F, 0.3F));
}

TEST(Text, OnlyTheBranchTakenIsEvaluated) {
  const std::string body =
      "const i32 n; const i32 t[] = {5, 6};"
      "if (n < len(t) && t[n] == 5) dst = 1; else if (n >= len(t) || t[n] != 6) dst = 2; else dst = 3;"
      "dst += n == 0 ? 0 : src / n;";
  EXPECT_EQ(run<int>(body, 70, {{"n", 0}}), 1);
  EXPECT_EQ(run<int>(body, 70, {{"n", 1}}), 73);
  EXPECT_EQ(run<int>(body, 70, {{"n", 7}}), 12);
}

TEST(Text, LoopsNestAndNamesEndWithTheirBlock) {
  EXPECT_EQ(run<int>("dst = 0; for (let i = 1; i <= 3; ++i) for (let j = i; j > 0; j -= 1) {"
                     "  let term = src * j; dst += term; }"
                     "{ let i = 100; dst += i; }",
                     2),
            120);
}

TEST(Text, WordsOfTheFormatCanBeNames) {
  EXPECT_EQ(run<int>("let min = 4; let x = 1; let pi = 3; let table = 2; let len = 5; let version = 0;"
                     "table = table * len; dst = min(min, src) + x + x() + pi + table + version;",
                     9),
            18);
}

TEST(Text, LayoutAndCommentsChangeNothing) {
  const std::string plain = "out f32 d;\nin f32 s;\nd = s * 2;\n";
  for (const char* other : {
           "out f32 d;\r\nin f32 s;\r\nd = s * 2;\r\n",
           "// one\rout f32 d; // two\rin f32 s;\rd = s * 2; // no newline",
           "\xEF\xBB\xBFversion 1;out\tf32\td;in f32 s;d=s*2;",
           "/* \xC3\xA9 \xE9 // */ out f32 d; /**/ in /* * / */ f32 s;;\n\n d = (s) * 2; // /*",
       }) {
    EXPECT_TRUE(same_kernel(plain, other)) << other;
  }
  EXPECT_FALSE(same_kernel(plain, "out f32 d; in f32 s; d = s * 3;"));
}

TEST(Text, ValuesAreGivenInAnyTypeThatFits) {
  const std::string body = "const i16 k[]; dst = k[src];";
  EXPECT_EQ(run<std::int16_t>(body, 1, {{"k", {4, -5}}}), -5);
  EXPECT_EQ(run<std::int16_t>(body, 9, {{"k", std::vector{4.0, -5.0}}}), -5);
  EXPECT_EQ(run<std::int16_t>(body, -9, {{"k", std::array<std::int8_t, 2>{-4, 5}}}), -4);
  EXPECT_EQ(run<std::int16_t>(body, 2, {{"k", std::string(" { +1, 2, -0x10 } ")}}), -16);
  EXPECT_EQ(run<float>("const f32 k; dst = k;", 0, {{"k", Half{0x3E00}}}), 1.5F);
  EXPECT_EQ(run<float>("const f32 k; dst = k;", 0, {{"k", "-inf"}}), -std::numeric_limits<float>::infinity());
  EXPECT_EQ(run<int>("flag a, b, c; dst = a && b && !c ? 1 : 0;", 0, {{"a", 1}, {"b", "true"}, {"c", "0"}}),
            1);
  EXPECT_EQ(run<int>("const i32 a = 1, b = a * 2; dst = b;", 0, {{"a", 21}}), 42);
}

TEST(Text, ListsItsParameters) {
  const TextKernel text =
      TextKernel::parse("kernel k; flag f = true; in u8 a; const f32 t[]; out u8 b; b = a;");
  EXPECT_EQ(text.name(), "k");
  EXPECT_THAT(std::vector(text.argument_names().begin(), text.argument_names().end()), ElementsAre("a", "b"));
  ASSERT_EQ(text.constants().size(), 2);
  EXPECT_THAT(text.constants()[0], testing::FieldsAre("f", Lane::boolean, false, true));
  EXPECT_THAT(text.constants()[1], testing::FieldsAre("t", Lane::f32, true, false));
}

TEST(Text, EqualValuesShareOneCacheEntryAcrossThreads) {
  const TextKernel text = TextKernel::parse("const f32 k; inout f32 v; v *= k;");
  Specializer specializer;
  const auto request = [&](const Binding& value) {
    std::ignore = specializer.specialize(text.bind({value}));
  };
  {
    const std::jthread first(request, Binding("k", 2));
    const std::jthread second(request, Binding("k", "2.0"));
  }
  EXPECT_EQ(specializer.statistics().entries, 1);
  request({"k", 3});
  EXPECT_EQ(specializer.statistics().entries, 2);
}

TEST(Text, AnnotationsReachTheIr) {
  const auto kernel = TextKernel::parse(R"(inout f32 v; v *= v; annotate(v, "the square");)").bind();
  EXPECT_THAT(specialize(kernel).ir(), testing::HasSubstr("the square"));
}

TEST(Direct, TakesPlainParameters) {
  const DirectFunction function =
      specialize(Direct{TextKernel::parse("inout f32 v; uniform f32 k; v *= k;").bind()});
  if (function.isa() == Isa::scalar) GTEST_SKIP() << "there is no machine code here";
  std::array values{1.0F, 2.0F, 3.0F};
  reinterpret_cast<void (*)(float*, float, std::size_t)>(function.native())(values.data(), 4, 2);
  EXPECT_THAT(values, ElementsAre(4, 8, 3));
}

}  // namespace
}  // namespace loopsmith::test
