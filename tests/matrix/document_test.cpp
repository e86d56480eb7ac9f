// docs/matrix.md is what the compiler says of itself. LOOPSMITH_UPDATE_DOCS=1 rewrites it.
#include <algorithm>
#include <fstream>
#include <sstream>

#include "tests/matrix/column.hpp"
#include "tests/matrix/forms.hpp"
#include "tests/support/decoder.hpp"
#include "tests/support/support.hpp"
#include "tests/support/tiers.hpp"

namespace loopsmith::test {
namespace {

constexpr const char* introduction = R"(# Feature matrix

How each operation and loop form of [the language](language.md) is compiled on each tier, for operands that vary from element to element.

| Mark | Meaning |
|---|---|
| ● | Native: one instruction. |
| ○ | Expanded into several instructions. |
| – | Scalar: a kernel that needs it takes the scalar path, and `fallback_reason()` says so. |

Constant operands and known ranges often do better: division by a constant is a multiplication on any tier.
The `amd3dnow` column is for `Precision::fast`, without which that tier has no floats; the others are for `exact`.
`avx2` is shown with FMA and F16C, and `avx512` also with VBMI, VNNI, GFNI, VPOPCNTDQ and BITALG.

This page is generated: `LOOPSMITH_UPDATE_DOCS=1 build/dev/bin/matrix_tests --gtest_filter='Document.*'`.
)";

constexpr std::array tiers{Isa::mmx,   Isa::amd3dnow, Isa::sse,    Isa::sse2, Isa::ssse3,
                           Isa::sse41, Isa::avx2,     Isa::avx512, Isa::neon};

Precision precision_shown(Isa isa) { return isa == Isa::amd3dnow ? Precision::fast : Precision::exact; }

Target target_shown(Isa isa) { return ideal_target({.isa = isa, .precision = precision_shown(isa)}); }

std::string heading(const std::string& first_columns) {
  std::string names = "| " + first_columns + " |";
  std::string rule = "|---|---|";
  for (const Isa isa : tiers) {
    names += " " + std::string(name_of(isa)) + " |";
    rule += ":-:|";
  }
  return names + '\n' + rule + '\n';
}

/// One row for each set of lanes that have the same marks.
template <class Judge>
std::string rows_of(const std::string& name, LaneSet accepted, Judge support_of) {
  std::vector<std::pair<std::string, std::string>> rows;
  for (const Lane lane : lanes_in(accepted)) {
    std::string marks;
    for (const Isa isa : tiers)
      marks += std::array{" ● |", " ○ |", " – |"}[static_cast<int>(support_of(lane, target_shown(isa)))];
    auto row = std::ranges::find_if(rows, [&](const auto& each) { return each.first == marks; });
    if (row == rows.end()) row = rows.insert(row, {marks, ""});
    row->second += " " + name_of(lane);
  }
  std::ostringstream text;
  for (const auto& [marks, names] : rows) text << "| `" << name << "` |" << names << " |" << marks << '\n';
  return text.str();
}

DynamicKernel kernel_of(Op op, Lane lane) {
  Builder builder("operation");
  std::vector<Operand> operands;
  while (std::ssize(operands) < info(op).arity)
    operands.emplace_back(builder.in(op == Op::select && operands.empty() ? Lane::boolean : lane));
  builder.out(info(op).result(lane)) = operate(op, operands);
  return builder.finish();
}

Support support_of_kernel(const DynamicKernel& kernel, const Target& target) {
  return Compiled(kernel, target, Shape::plane).code.refusal.empty() ? Support::expanded : Support::scalar;
}

Support support_of_cast(Lane to, Lane from, const Target& target) {
  Builder builder("cast");
  const Expr in = builder.in(from);
  builder.out(to) = cast(to, in);
  return support_of_kernel(builder.finish(), target);
}

/// Those before the optimizer's own.
std::vector<Op> public_operations() {
  std::vector<Op> all(static_cast<std::size_t>(Op::to_int));
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = static_cast<Op>(i);
  return all;
}

std::string document() {
  std::string text = introduction + ("\n## Operations\n\n" + heading("Operation | Types"));
  for (const Op op : public_operations()) {
    text += rows_of(std::string(info(op).name), info(op).accepts,
                    [&](Lane lane, const Target& target) { return support(op, lane, target); });
  }
  text +=
      "\n## Loop forms\n\nEach row is a small kernel with that form. Here ○ stands for any machine "
      "code.\n\n" +
      heading("Form | Types");
  for (const LoopForm& form : loop_forms()) {
    text += rows_of(std::string(form.name), form.lanes, [&](Lane lane, const Target& target) {
      return support_of_kernel(fuzz::record(form.sketch(lane)), target);
    });
  }
  text += "\n## Conversions\n\nHere ○ stands for any machine code, of one instruction or more.\n\n" +
          heading("To | From");
  for (const Lane to : lanes_in(lanes::all)) {
    text += rows_of(name_of(to), lanes::all & ~lanes::only(to),
                    [&](Lane from, const Target& target) { return support_of_cast(to, from, target); });
  }
  return text;
}

TEST(Document, IsCurrent) {
  const std::string wanted = document();
  if (from_environment("LOOPSMITH_UPDATE_DOCS", 0) != 0) std::ofstream(MATRIX_DOCUMENT) << wanted;
  std::ostringstream text;
  text << std::ifstream(MATRIX_DOCUMENT).rdbuf();
  EXPECT_TRUE(text.str() == wanted)
      << "docs/matrix.md is out of date: run this test with LOOPSMITH_UPDATE_DOCS=1";
}

LOOPSMITH_TIER_SUITE(Matrix);

TEST_P(Matrix, SaysWhichKernelsGetMachineCode) {
  const Options shown = options(precision_shown(options().isa));
  for (const Op op : public_operations()) {
    for (const Lane lane : lanes_in(info(op).accepts)) {
      const bool compiles = shown.isa != Isa::scalar && support(op, lane, resolve(shown)) != Support::scalar;
      EXPECT_EQ(specialize(shown, kernel_of(op, lane)).isa(), compiles ? shown.isa : Isa::scalar)
          << info(op).name << ' ' << name_of(lane);
    }
  }
}

}  // namespace
}  // namespace loopsmith::test
