// Loop form by type by tier, against the fuzzer's model and guard pages.
#include "tests/matrix/forms.hpp"

#include <array>
#include <string>

#include "tests/fuzz/model.hpp"
#include "tests/fuzz/trial.hpp"
#include "tests/matrix/column.hpp"
#include "tests/support/tiers.hpp"

namespace loopsmith::test {
namespace {

/// Every size, and each kind of number.
constexpr LaneSet usual = lanes::only(Lane::u8, Lane::i16, Lane::i32, Lane::u64, Lane::f32, Lane::f64);
constexpr LaneSet fields = lanes::only(Lane::boolean, Lane::u8, Lane::i16, Lane::i32);

constexpr auto all_forms = std::to_array<LoopForm>({
    {"6 channels", usual, "Tx6 in; T swizzle v0 1; Tx6 add v0 v1; Tx6 out v2"},
    {"16 channels", usual, "Tx16 in; T swizzle v0 1; Tx16 add v0 v1; Tx16 out v2"},
    {"In, rate 3:1", usual, "T in items=3; T out v0"},
    {"In, rate 147:160", usual, "T in items=147 elements=160; T out v0"},
    {"Out, rate 1:3", usual, "T in; T out v0 elements=3"},
    {"Out, rate 3:2", usual, "T in; T out v0 items=3 elements=2"},
    {"Out, subsampled", usual, "T in; T out v0 elements=2 rows=2"},
    {"run<8>", usual, "T in; Tx8 at v0 -3 0; T sum_channels v1; T out v2"},
    {"positions", usual, "T in positions=100; Tx4 at v0 0 0; T sum_channels v1; T out v2"},
    {"edges, clamp", usual, "T in edge=1; T at v0 -1 -1; T at v0 1 1; T add v1 v2; T out v3"},
    {"edges, mirror", usual, "T in edge=2; T at v0 -1 -1; T at v0 1 1; T add v1 v2; T out v3"},
    {"InOut, margins", usual, "T in_out; T at v0 1 0; T at v0 0 -1; T add v1 v2; T update v0 v3"},
    {"PackedIn", fields, "T in bits=B; T out v0"},
    {"PackedOut", fields, "T in; T out v0 bits=B"},
    {"at(value)", usual, "T in; i32 uniform; T near v0 v1 v1 3 7 1 1; T out v2"},
    {"repeat", usual,
     "T in; u8 uniform; u8 const 7; u8 bit_and v1 v2; i32 const 0; i32 repeat v3; T carry v0 v5;"
     "T near v0 v5 v4 0 7 0 0; T add v6 v7; T after v6 v8; T out v9"},
    {"guard", usual, "T in; bool in; T mul v0 v0; T add v2 v0; T guard v1 v3 v0; T out v4"},
    {"State, delay", usual, "T in; T state; T sub v0 v1; T update v1 v0; T out v2"},
    {"State, running sum", usual, "T in; T state; T add v1 v0; T update v1 v2; T out v2"},
    {"State, recurrence", usual,
     "Tx4 in; Tx4 state; Tx4 min v1 v0; Tx4 add v2 v0; Tx4 update v1 v3; Tx4 out v3"},
    {"Kept", usual, "T in; bool in; T keep v1 v0"},
    {"argmin, argmax", usual, "T in; P argmin v0; P argmax v0"},
    {"Result, 3 channels", usual, "Tx3 in; Tx3 sum v0; Tx3 max_of v0"},
});

LOOPSMITH_TIER_SUITE(LoopForms);

TEST_P(LoopForms, AgreeWithTheModelOnEveryType) {
  Random random(1);
  for (const LoopForm& form : all_forms) {
    for (const Lane lane : lanes_in(form.lanes)) {
      if (!is_sampled()) continue;
      const fuzz::Sketch sketch = form.sketch(lane);
      const DynamicKernel kernel = fuzz::record(sketch);
      const DynamicFunction function = specialize_2d(options(), kernel);
      const Signature signature{{kernel.arguments().begin(), kernel.arguments().end()}, Shape::plane};
      fuzz::Model model(sketch);
      for (const std::size_t width : {3, 77, 150, 299}) {
        fuzz::Trial trial(signature, random, width);
        trial.reset();
        model.run(trial.parameters());
        trial.record();
        trial.reset();
        function(trial.parameters());
        EXPECT_EQ(trial.compare(), "") << form.name << " on " << name_of(lane);
      }
    }
  }
}

}  // namespace

fuzz::Sketch LoopForm::sketch(Lane lane) const {
  std::string text = "plane 1\nv0 = ";
  for (int next = 1; const char letter : statements) {
    text += letter == 'T'   ? name_of(lane)
            : letter == 'P' ? name_of(size_of(lane) == 8 ? Lane::i64 : Lane::i32)
            : letter == 'B' ? std::to_string(lane == Lane::boolean ? 1 : 5 * size_of(lane))
            : letter == ';' ? "\nv" + std::to_string(next++) + " = "
                            : std::string(1, letter);
  }
  return fuzz::parse(text).at(0);
}

std::span<const LoopForm> loop_forms() { return all_forms; }

}  // namespace loopsmith::test
