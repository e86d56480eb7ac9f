// Every rule has a case on the IR, and fires under the fuzzer.
#include <algorithm>
#include <numeric>
#include <sstream>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include <loopsmith/text.hpp>

#include "specializer/optimizer/optimizer.hpp"
#include "specializer/scalar/interpreter.hpp"
#include "specializer/targets/describe.hpp"
#include "tests/fuzz/sketch.hpp"
#include "tests/fuzz/trial.hpp"
#include "tests/support/tiers.hpp"

namespace loopsmith::test {
namespace {

constexpr Options sse2{.isa = Isa::sse2};
constexpr Options avx2{.isa = Isa::avx2};
constexpr Options avx512{.isa = Isa::avx512};
constexpr Options fast{.isa = Isa::avx2, .precision = Precision::fast};
constexpr Options fast_sse2{.isa = Isa::sse2, .precision = Precision::fast};

struct Case {
  const char* rule;
  const char* input;
  const char* output;
  const char* expression;
  std::string_view optimized;
  Options options = avx2;
  const char* more = "";  // Declarations, of which one array may be named r.
};

const std::vector<Case> cases{
#include "tests/optimizer/rule_cases.inc"
};

DynamicKernel kernel_of(const Case& c) {
  std::ostringstream text;
  text << "in " << c.input << " a, b, c; uniform " << c.input << " k; out " << c.output << " o;"
       << "const u16 small[] = {1000, 2000, 3000, 4000}; const f32 large[]; " << c.more
       << " o = " << c.expression << ";";
  std::vector<float> large(1000);
  std::iota(large.begin(), large.end(), 0.5F);
  return TextKernel::parse(text.str()).bind({{"large", large}});
}

ir::Program program_of(DynamicKernel kernel, const Options& options, ir::Mode mode = ir::Mode::optimize) {
  const auto body = [](void* context) { static_cast<DynamicKernel*>(context)->describe(); };
  return targets::describe("case", ideal_target(options), Shape::line, Convention::packed, body, &kernel,
                           mode);
}

/// Stops descending once the text is longer than any case's.
void print(std::ostringstream& out, const ir::Program& program, ir::Ref ref) {
  const ir::Node& node = program[ref];
  if (out.tellp() > 200) return;
  if (node.op == Op::load || node.op == Op::uniform) {
    out << "abckor"[node.argument];
    if (node.op == Op::load && program.items_of(node) > 1) out << program.items_of(node);
    if (node.op == Op::load && node.dx() != 0) out << '+' << node.dx();
  } else if (node.op == Op::constant && node.type.lane == Lane::u64) {
    out << (node.payload > UINT32_MAX ? std::hex : std::dec) << std::showbase << node.payload << std::dec;
  } else if (node.op == Op::constant) {
    out.precision(node.type.lane == Lane::f32 ? 6 : 10);
    out << ir::number_of(node.type.lane, node.payload);
  } else {
    out << (node.op == Op::cast ? name_of(node.type) : std::string(info(node.op).name));
    for (int c = 0; node.op == Op::swizzle && c < node.type.channels; ++c) out << node.source_channel(c);
    for (int i = 0; i < node.arity(); ++i) {
      out << (i == 0 ? "(" : ", ");
      print(out, program, node.operands[i]);
    }
    if (node.arity() > 0) out << ')';
  }
}

std::string formula_of(const ir::Program& program) {
  std::ostringstream out;
  print(out, program, program.effects.at(0).value);
  return out.str();
}

TEST(Rules, EachHasACaseAndANameOfItsOwn) {
  const std::vector<std::string_view> names = optimizer::rule_names();
  for (const std::string_view name : names) {
    EXPECT_EQ(std::ranges::count(names, name), 1) << name;
    EXPECT_TRUE(std::ranges::any_of(cases, [&](const Case& c) { return c.rule == name; })) << name;
  }
}

TEST(Rules, EachFiresOnItsCaseAndGivesTheExpectedForm) {
  for (const Case& c : cases) {
    const DynamicKernel kernel = kernel_of(c);
    const optimizer::FiringCounter counter;
    std::string formula = formula_of(program_of(kernel, c.options));
    EXPECT_TRUE(counter.counts.contains(c.rule)) << c.rule << " gave " << formula;
    if (c.optimized.ends_with("...")) formula = formula.substr(0, c.optimized.size() - 3) + "...";
    EXPECT_EQ(formula, c.optimized) << "case " << c.rule << c.expression;
  }
}

TEST(Rules, ExactOnesKeepEveryResult) {
  Random random(1);
  for (const Case& c : cases) {
    if (c.options.precision == Precision::fast) continue;
    const DynamicKernel kernel = kernel_of(c);
    const ir::Program written = program_of(kernel, c.options, ir::Mode::verbatim);
    const ir::Program optimized = program_of(kernel, c.options);
    for (int uniforms = 0; uniforms < 8; ++uniforms) {
      fuzz::Trial trial(written.signature, random, 300);
      trial.reset();
      scalar::Interpreter(written).run(trial.parameters().data());
      trial.record();
      trial.reset();
      scalar::Interpreter(optimized).run(trial.parameters().data());
      EXPECT_EQ(trial.compare(), "") << c.rule;
    }
  }
}

TEST(Rules, EachFiresUnderTheFuzzer) {
  const std::vector<std::string_view> names = optimizer::rule_names();
  const optimizer::FiringCounter counter;
  for (std::uint64_t seed = 1; seed <= 30'000 && counter.counts.size() < names.size(); ++seed) {
    const fuzz::Sketch sketch =
        seed % 3 == 0 ? fuzz::generate_forms(seed, fuzz::FormSet().set()) : fuzz::generate(seed);
    for (const Options& options : {avx2, seed % 2 == 0 ? sse2 : fast, seed % 2 == 0 ? fast_sse2 : avx512})
      std::ignore = fuzz::describe(sketch, ideal_target(options), Convention::packed, ir::Mode::optimize);
  }
  for (const std::string_view name : names) EXPECT_TRUE(counter.counts.contains(name)) << name;
}

// The scalar path stands for every target whose conversions saturate.
TEST(Rules, DoNotRelyOnOverflowWhereConversionsSaturate) {
  const auto formula = [](const char* input, const char* output, const char* expression) {
    return formula_of(program_of(kernel_of({"", input, output, expression, ""}), {.isa = Isa::scalar}));
  };
  EXPECT_EQ(formula("f32", "i32", "i32(a)"), "i32(a)");
  EXPECT_EQ(formula("f32", "i16", "i16(a)"), "saturate(i32(a))");
  EXPECT_EQ(formula("f64", "u64", "u64(a)"), "u64(a)");
  EXPECT_THAT(formula("i32", "i32", "a / b"), testing::Not(testing::HasSubstr("to_int")));
}

}  // namespace
}  // namespace loopsmith::test
