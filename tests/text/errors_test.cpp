// Every refusal gives a line, a column and the cause.
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include <loopsmith/loopsmith.hpp>
#include <loopsmith/text.hpp>

namespace loopsmith::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

std::string refusal(const std::string& source, std::initializer_list<Binding> values = {}) {
  try {
    std::ignore = TextKernel::parse(source, "k").bind(values);
  } catch (const TextError& error) {
    return error.what();
  }
  return "accepted";
}

struct Case {
  std::string line;  // An @ marks where the message points.
  std::string cause;
};

void expect_refusals(const std::vector<Case>& cases) {
  for (auto [line, cause] : cases) {
    const std::size_t mark = line.find('@');
    line.erase(mark, 1);
    EXPECT_THAT(refusal("out f32 dst; in f32 src; in u8x4 p; table u8 t[2]; const u8 k[] = {1, 2};\n" + line),
                testing::AllOf(StartsWith("k:2:" + std::to_string(mark + 1) + ": "), HasSubstr(cause)))
        << line;
  }
}

std::string repeated(const std::string& text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

TEST(TextErrors, InTokens) {
  expect_refusals({
      {"dst = @$;", "unexpected character '$'"},
      {"dst = src @\xC3\x97 2;", "unexpected byte 0xC3"},
      {"dst = @2x;", "'2x' is not a number"},
      {"dst = @1.2.3;", "'1.2.3' is not a number"},
      {"dst = @0x;", "'0x' is not a number"},
      {"dst = @010;", "octal"},
      {"dst = @1e999;", "out of range"},
      {"dst = @18446744073709551616;", "out of range"},
      {"dst = 1; @/* open", "this comment never ends"},
      {"annotate(src, @\"open);\n\"", "does not end on its line"},
      {"let @" + std::string(128, 'n') + " = 1;", "at most 127"},
  });
}

TEST(TextErrors, InSyntax) {
  expect_refusals({
      {"dst = src@\ndst = 1;", "expected ';' before 'dst'"},
      {"dst = 0@,5;", "expected ';' before ','"},
      {"dst = (src@;", "expected ')' before ';'"},
      {"dst = src +@", "expected a value, not the end of the text"},
      {"@{ dst = src;", "never closed"},
      {"@else dst = 1;", "follows no 'if'"},
      {"dst@[0] = 1;", "the loop's element"},
      {"in @float f;", "unknown type 'float'"},
      {"@input f32 f;", "a declaration starts with in, out"},
      {"{ @const f32 c = 1; }", "inside a block"},
      {"const @u8x4 c;", "cannot be u8x4"},
      {"in u8 a @margins(1);", "(left, right)"},
      {"result f32 r; r = @src;", "sum, min_of"},
      {"dst = @sum(src);", "is a reduction"},
      {"dst = @min(src);", "'min' takes 2 operands, not 1"},
      {"dst = @saturate(src);", "needs a type"},
      {"dst = @abs<f32>(src);", "takes no type"},
      {"dst = p.@r;", "a channel is v[0]"},
  });
}

TEST(TextErrors, NameTheCauseRatherThanTheMissingToken) {
  expect_refusals({
      {"result f32 r; r = sum(src) @/ 2;", "'sum' is not known until the loop has ended"},
      {"result bool r; r = any(src > 0) @? 1 : 0;", "'any' is not known until the loop has ended"},
      {"out f32 a @margins(1, 1);", "only an array declared with 'in' or 'inout' takes 'margins'"},
      {"inout f32 a @subsampled(2);", "only an array declared with 'in' or 'out' takes 'subsampled'"},
      {"in f32 a margins(1, 1) rate(2) @margins(1, 1);", "'a' already has 'margins'"},
      {"uniform f32 u @= 1;", "has no default"},
      {"in f32 a@[16];", "only a table or a const takes a length"},
      {"table f32 @u;", "a table needs brackets"},
      {"const f32 @c = {1, 2};", "an array needs brackets"},
      {"in f32 a, @in f32 b;", "a ';' goes before it"},
      {"f32 v@;", "needs a value"},
      {"f32 v@[2] = {1, 2};", "cannot be an array"},
      {"dst = src @** 2;", "use pow(a, b)"},
      {"dst = (@f32)p[0];", "written as a call: f32(...)"},
      {"@while (true) dst = 1;", "there is no 'while'"},
      {"@kernel late;", "at the start of a text"},
      {"@abs(src);", "is not a statement"},
      {"@#define N 1", "no preprocessor"},
  });
}

TEST(TextErrors, SuggestNoFunctionThatComputesSomethingElse) {
  for (const std::string name :
       {"sqr", "cot", "sinc", "mix", "exp10", "erfc", "mul_sat", "bit_not", "logb"}) {
    expect_refusals({{"dst = @" + name + "(src);", "unknown function '" + name + "'; define it before"}});
  }
}

TEST(TextErrors, InFunctions) {
  expect_refusals({
      {"let f(v) = @f(v);", "'f' cannot call itself"},
      {"let f(v) = @g(v); let g(v) = f(v);", "define it before its first use"},
      {"let f(v) = v; let @f(w) = w;", "already defined on line 2"},
      {"let f(v, @v) = v;", "already declared"},
      {"let @u8(v) = v;", "reserved word"},
      {"let f(v) = v; dst = @f(1, 2);", "'f' takes 1 operand, not 2"},
      {"let f(v) = v; dst = @f;", "add parentheses"},
      {"let f(v) = v; dst = @f<f32>(1);", "takes no type"},
      {"let f(v) = v; dst = @v;", "unknown name 'v'"},
      {"let shade(v) = v; dst = @shdae(src);", "did you mean 'shade'?"},
      {"let f(v) { @dst = v; return v; }", "assigns only its own names"},
      {"let f(v) { @let g(w) = w; }", "outside all blocks and other functions"},
      {"let f(v)@;", "expected '=' and a formula"},
      {"@return src;", "only in a function"},
      {"let @f(v) { if (false) return v; } dst = f(src);", "ends without a 'return'"},
      {"let f(u8 v) = v; dst = f(@src);", "expected u8 but got f32"},
      {"u8 f(v) = @v; dst = f(src);", "expected u8 but got f32"},
      {"let f(v) = v @% 2;\nlet g(v) = f(v);\ndst = g(src);",
       "(in 'f', called on line 3, within 'g', called on line 4)"},
  });
}

TEST(TextErrors, InNames) {
  expect_refusals({
      {"if (false) dst = @scr;", "unknown name 'scr'; did you mean 'src'?"},
      {"dst = @sqtr(src);", "unknown function 'sqtr'; did you mean 'sqrt'?"},
      {"dst = @fabsf(src);", "did you mean 'abs'?"},
      {"dst = @mulNorm(src, src);", "did you mean 'mul_norm'?"},
      {"dst = @reciprocel(src);", "did you mean 'reciprocal'?"},
      {"dst = @src(src + 1);", "a product needs a '*'"},
      {"dst = f32(@to_int(src));", "unknown function 'to_int'"},
      {"dst = f32(@x);", "add parentheses"},
      {"{ let v = 1; } dst = @v;", "unknown name 'v'"},
      {"let v = @v;", "unknown name 'v'"},
      {"let @src = 1;", "already declared on line 1"},
      {"let @u8 = 1;", "reserved word"},
      {"@src = 1;", "'src' cannot be assigned"},
      {"dst = @t;", "needs an index"},
      {"result f32 r; dst = @r;", "until the loop has ended"},
      {"@dst += 1;", "'dst' is read before it is assigned"},
      {"dst = 1; out u8 @more; if (false) more = 1;", "the output 'more' is never assigned"},
  });
}

TEST(TextErrors, InTypesAndRanges) {
  expect_refusals({
      {"dst @= p[0];", "expected f32 but got u8; convert it with f32(...)"},
      {"dst = src @+ p[0];", "expected f32 but got u8"},
      {"let v = src; v @= p;", "expected f32 but got u8x4"},
      {"let v = p @* 2.0;", "the floating-point number 2 is used as u8"},
      {"let v = @min(p, 256);", "256 does not fit u8"},
      {"dst @= 1e39;", "1e+39 does not fit f32"},
      {"dst = src @% 2;", "rem is not defined for f32"},
      {"let v = p @/ (k[0] - 1);", "division by a constant zero"},
      {"let v = p@[4];", "u8x4 has no channel 4"},
      {"let v = p@[p[0]];", "a channel must be a constant"},
      {"let v = k[@2];", "'k' has no entry 2"},
      {"let v = t[@src];", "must be an integer"},
      {"let v = t.read<u32>(@0);", "'t' is too short to hold u32"},
      {"let v = @u8x4(1, 2);", "expected u8x4 but got u8x2"},
      {"let v = @combine(1, 2);", "a number with a type"},
      {"dst = @src.at(1);", "'src' is read at (1, 0), outside its declared margins"},
      {"dst = src.at(@4294967296);", "out of range"},
      {"in u8 @a margins(-1, 0);", "'a' has a margin outside"},
      {"in u8 @a subsampled(3);", "by 1, 2 or 4"},
      {"if (@src > 0) dst = 1;", "choose between values with ?:"},
      {"if (@1) dst = 1;", "must be bool"},
      {"result u8 r; @r = sum(src);", "'r' is u8, which cannot hold"},
      {"const u8 @two[2] = {1};", "'two' has 2 entries, but 1 are given"},
  });
}

TEST(TextErrors, InTheShapesOfArrays) {
  expect_refusals({
      {"in @f32x65 a;", "with 2 to 64 channels"},
      {"in @f32x1 a;", "unknown type"},
      {"in @f32x06 a;", "unknown type"},
      {"out f32 a @edges(clamp);", "only an array declared with 'in' takes 'edges'"},
      {"in f32 a edges(@wrap);", "'clamp' or 'mirror', not 'wrap'"},
      {"in f32 @a rate(2) subsampled(2);", "only rows can be subsampled"},
      {"in u8 a bits(3) @rate(2);", "nothing but 'bits'"},
      {"in u8 @a bits(9);", "bits"},
      {"in u8x2 @a bits(4);", "one channel"},
      {"in u8 a bits(@src);", "must be a constant"},
      {"in f32 @a rate(0);", "'a' "},
      {"in f32 a positions(@k);", "a const array of i32"},
      {"const i32 s[] = {-1}; in f32 @a positions(s);", "'a' "},
      {"in u8 a bits(3); let v = @a.at(1);", "outside its declared margins"},
      {"let v = @src.run(2);", "margins"},
      {"let v = src.run(@src);", "must be a constant"},
      {"in f32 a margins(1, 1); dst = @a.at(x());", "along the row"},
      {"let v = @slice(p, 3, 2);", "channel"},
  });
}

TEST(TextErrors, InLoopsStateAndKeeping) {
  expect_refusals({
      {"repeat (@i < 3) dst = 1;", "as in repeat (k, 8)"},
      {"@repeat (i, 3) dst = 1;", "'dst' is assigned in this loop, so it needs a value before it"},
      {"let v = 0; @repeat (i, 3) v += src;", "'v' is assigned in this loop, so it needs a type"},
      {"dst = 0; repeat (i, @x()) dst += 1;", "along the row"},
      {"repeat (i, 3) @i++;", "counter"},
      {"repeat (i, 3) {} dst = f32(@i);", "unknown name 'i'"},
      {"result f32 r; repeat (i, 3) @r = sum(src);", "inside 'repeat'"},
      {"kept f32 o; repeat (i, 3) @o.keep(true, src);", "inside 'repeat'"},
      {"let f(v) { repeat (i, 3) @return v; }", "inside 'repeat'"},
      {"repeat (i, 3) { @carried f32 s = 0; }", "inside 'repeat'"},
      {"carried f32 @s;", "the value that each row starts with"},
      {"@carried s = 0;", "'s' needs a type"},
      {"@carried s = src;", "along the row"},
      {"kept f32 o; @o = src;", "o.keep(mask, value);"},
      {"kept f32 o; dst = @o;", "cannot be read"},
      {"kept f32 @o; dst = 1;", "'o' is never assigned"},
      {"kept f32 o; o.keep(@src, src);", "must be bool"},
      {"dst.@keep(true, src);", "of a 'kept' array"},
      {"result f32 r; @r = argmin(src);", "'r' "},
  });
}

TEST(TextErrors, InValues) {
  const std::string source = "out u8 d;\nconst u8 shift;\nuniform u8 u; flag fast = true; d = u << shift;";
  EXPECT_EQ(refusal(source), "k:2:10: no value is given for 'shift', which has no default");
  EXPECT_EQ(refusal(source, {{"shfit", 1}}), "k: the kernel has no constant 'shfit'; did you mean 'shift'?");
  EXPECT_EQ(refusal(source, {{"a\nb", 1}}), "k: the kernel has no constant 'a?b'; it has 'shift', 'fast'");
  EXPECT_EQ(refusal(source, {{"u", 1}}), "k: 'u' is not a constant: it is passed with each call");
  EXPECT_EQ(refusal(source, {{"shift", 1}, {"shift", 1}}), "k:2:10: 'shift' is given two values");
  const std::string wrong = "k:2:10: the value given for 'shift' is wrong: ";
  EXPECT_EQ(refusal(source, {{"shift", 256}}), wrong + "the number 256 does not fit u8");
  EXPECT_EQ(refusal(source, {{"shift", -1}}), wrong + "the number -1 does not fit u8");
  EXPECT_EQ(refusal(source, {{"shift", 0.5}}), wrong + "the number 0.5 does not fit u8");
  EXPECT_EQ(refusal(source, {{"shift", "one"}}), wrong + "expected a number, not 'one'");
  EXPECT_EQ(refusal(source, {{"shift", std::vector<int>{}}}), wrong + "it has no numbers");
  EXPECT_THAT(refusal(source, {{"shift", "0,5"}}), HasSubstr("a fraction is written with a point"));
  EXPECT_THAT(refusal(source, {{"shift", 1}, {"fast", 2}}), HasSubstr("2 does not fit bool"));
}

TEST(TextErrors, CountLinesAndCharactersAsAnEditorDoes) {
  try {
    std::ignore = TextKernel::parse("\xEF\xBB\xBFout u8 d;\r\n\r/*\n*/\n\t/* \xC3\xA9 */ d = q;");
    FAIL();
  } catch (const TextError& error) {
    EXPECT_EQ(error.line(), 5);
    EXPECT_EQ(error.column(), 14);
    EXPECT_EQ(error.cause(), "unknown name 'q'");
  }
}

TEST(TextErrors, InTheFileAsAWhole) {
  EXPECT_THAT(refusal(""), StartsWith("k:1:1: the kernel has no output"));
  EXPECT_THAT(refusal("version 2; @new syntax"), StartsWith("k:1:9: the text is in version '2'"));
  EXPECT_THAT(refusal(std::string("\xFF\xFEo\0u\0t\0", 8)), HasSubstr("must be UTF-8"));
  for (const char* path : {SAMPLES "/absent.loop", SAMPLES}) {
    EXPECT_THAT([&] { std::ignore = TextKernel::read(path); },
                testing::ThrowsMessage<TextError>(StartsWith(path + std::string(": cannot read it: "))));
  }
}

TEST(TextLimits, RefuseWhatIsTooDeep) {
  const std::string start = "inout i32 v; table i32 t[];";
  const auto nest = [](const std::string& open, const std::string& inner, const std::string& close, int n) {
    return repeated(open, n) + inner + repeated(close, n);
  };
  for (const int n : {60, 20'000}) {
    for (const std::string& body : {
             "v = " + nest("(", "v", ")", n) + ";",
             "v = " + nest("~", "v", "", n) + ";",
             "v = " + nest("t[", "v", "]", n) + ";",
             "v = " + nest("", "v", "[0]", n) + ";",
             "v = " + nest("1 + abs(", "v", ")", n) + ";",
             "v = " + nest("v > 0 ? 1 : ", "v", "", n) + ";",
             nest("{", "v = 1;", "}", n),
             nest("if (true) ", "v = 1;", "", n),
         }) {
      EXPECT_THAT(refusal(start + body), HasSubstr(n == 60 ? "accepted" : "nested more than 128 deep"));
    }
  }
}

/// Functions g0 to g`count`, each of which calls the one before it as `formula` says, with # for its name.
std::string layered(const std::string& formula, int count) {
  std::string text = "inout i32 v; let g0(a) = a;";
  for (int i = 1; i <= count; ++i) {
    text += "let g" + std::to_string(i) + "(a) = ";
    for (const char c : formula) text += c == '#' ? "g" + std::to_string(i - 1) : std::string(1, c);
    text += ";";
  }
  return text + "v = g" + std::to_string(count) + "(v);";
}

TEST(TextLimits, CountTheFunctionsThatAreCalled) {
  EXPECT_EQ(refusal(layered("#(a)", 60)), "accepted");
  EXPECT_THAT(refusal(layered("#(a)", 20'000)), HasSubstr("128 deep, counting the functions"));
  EXPECT_EQ(refusal(layered("#(#(a))", 10)), "accepted");
  EXPECT_THAT(refusal(layered("#(#(a))", 40)), HasSubstr("more than 2000000 steps"));
}

TEST(TextLimits, LengthIsNotDepth) {
  EXPECT_EQ(refusal("inout i32 v; v = v" + repeated(" + v", 50'000) + ";"), "accepted");
  EXPECT_EQ(refusal("inout i32 v;" + repeated("if (false) v = 0; else ", 10'000) + "v = 1;"), "accepted");
}

TEST(TextLimits, RefuseWhatIsTooLarge) {
  const std::string small = "inout i32 v;";
  EXPECT_EQ(refusal(small + std::string(limits::text_bytes - small.size(), ' ')), "accepted");
  EXPECT_EQ(refusal(small + std::string(limits::text_bytes, ' ')),
            "k: the text is longer than 1048576 bytes");
  EXPECT_THAT(refusal(small + "for (let i = 0; true; i = 0) {}"), HasSubstr("more than 2000000 steps"));
  EXPECT_THAT(refusal(small + "for (let i = 0; true; i = 0) v = ~~~~~~v;"), HasSubstr("250000 operations"));
  std::string many = small;
  for (int i = 0; i < 64; ++i) many += "in u8 a" + std::to_string(i) + ";";
  EXPECT_THAT(refusal(many), HasSubstr("more than 64 arguments"));
  EXPECT_THROW(std::ignore = TextKernel::parse(small + "v = v + v;").bind({}, 3), TextError);
}

}  // namespace
}  // namespace loopsmith::test
