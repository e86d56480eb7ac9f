// Random kernels against their model. scripts/fuzz lists the environment variables.
#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <set>
#include <sstream>

#include <gtest/gtest.h>

#include "tests/fuzz/branches.hpp"
#include "tests/fuzz/campaign.hpp"
#include "tests/fuzz/shrink.hpp"

namespace loopsmith::fuzz {
namespace {

Outcome run_all(const std::vector<Sketch>& sketches) {
  return run_campaign([&](std::size_t i) { return sketches[i]; }, sketches.size(), sketches.size());
}

/// Those named in a list such as "rate,edges". "all" and "none" are names too.
FormSet forms_in(const std::string& list) {
  FormSet forms;
  std::istringstream names(list);
  for (std::string name; std::getline(names, name, ',');) {
    const auto* found = std::ranges::find(form_names, name);
    if (found != form_names.end()) {
      forms.set(found - form_names.begin());
    } else if (name == "all") {
      forms.set();
    } else if (name != "none") {
      throw std::invalid_argument("no form is called " + name + "; scripts/fuzz lists them");
    }
  }
  return forms;
}

TEST(Fuzz, RandomKernelsAgreeOnEveryTier) {
  const char* chosen = std::getenv("LOOPSMITH_FUZZ_FORMS");
  const FormSet forms = forms_in(chosen != nullptr ? chosen : "all");
  const std::uint64_t first = test::from_environment("LOOPSMITH_FUZZ_SEED", 1);
  const auto sketch_at = [&](std::size_t i) {
    const std::uint64_t seed = first + i;
    if (forms.any() && (chosen != nullptr || seed % 5 < 2)) return generate_forms(seed, forms);
    return (seed % 12 == 0 ? generate_whole : seed % 24 == 7 ? generate_indexed : generate)(seed);
  };
  const Outcome outcome = run_campaign(sketch_at, test::from_environment("LOOPSMITH_FUZZ_COUNT", 2000),
                                       test::from_environment("LOOPSMITH_FUZZ_FAILURES", 40));
  std::cout << report_refusals(outcome) << outcome.failures.size() << " of " << outcome.kernels
            << " kernels failed\n";
  EXPECT_TRUE(outcome.failures.empty()) << report_failures(outcome);
}

TEST(Fuzz, KeptKernelsAgreeOnEveryTier) {
  const char* replay = std::getenv("LOOPSMITH_FUZZ_REPLAY");
  std::ostringstream text;
  text << std::ifstream(replay != nullptr ? replay : REGRESSIONS).rdbuf();
  const std::vector<Sketch> sketches = parse(text.str());
  ASSERT_FALSE(sketches.empty());
  const Outcome outcome = run_all(sketches);
  EXPECT_TRUE(outcome.failures.empty()) << report_failures(outcome);
}

// Random kernels are seldom so small that one cast alone decides the step.
TEST(Fuzz, SumsOfEveryIntegerCastAgreeOnEveryTier) {
  using enum Lane;
  std::vector<Sketch> sketches;
  for (const Lane from : {u8, i8, u16, i16, u32, i32, u64, i64}) {
    for (const Lane to : {u8, i16, i32, u64}) {
      for (const std::int64_t mask : {-1, 0x7F}) {
        sketches.push_back({Shape::line,
                            sketches.size(),
                            {{from, "in"},
                             {from, "const", {}, {mask}},
                             {from, "bit_and", {0, 1}},
                             {to, "cast", {2}},
                             {to, "sum", {3}}}});
      }
    }
  }
  const Outcome outcome = run_all(sketches);
  EXPECT_TRUE(outcome.failures.empty()) << report_failures(outcome);
}

TEST(Fuzzer, UsesEveryOperationOnEveryLaneThatItTakes) {
  std::set<std::pair<std::string, Lane>> used;
  for (std::uint64_t seed = 1; seed <= 2000; ++seed) {
    const Sketch sketch = generate(seed);
    for (const Statement& s : sketch.statements) {
      if (!s.operands.empty()) used.emplace(s.word, sketch.statements[s.operands.back()].type.lane);
    }
  }
  for (const OpInfo& row : std::span(operations).first(static_cast<std::size_t>(Op::exp))) {
    for (int i = 0; i < lane_count; ++i) {
      const auto lane = static_cast<Lane>(i);
      EXPECT_EQ(used.contains({std::string(row.name), lane}), lanes::contains(row.accepts, lane))
          << row.name << ' ' << name_of(lane);
    }
  }
}

TEST(Fuzzer, UsesEveryFormAndKeepsToThoseAllowed) {
  // What is sure to show of each form in some of its kernels, and never without it.
  const std::array<std::string_view, form_names.size()> signs{
      "x16 in",   "items=",  "",          "positions=", "edge=",    "",          "bits=",      " near ",
      " repeat ", " guard ", " carried ", " keep ",     " argmax ", "x2 min_of", " table 1000"};
  for (std::size_t form = 0; form < signs.size(); ++form) {
    std::string text;
    int runs = 0;
    int updated_neighbours = 0;
    for (std::uint64_t seed = 1; seed <= 100; ++seed) {
      const Sketch sketch = generate_forms(seed, FormSet().set(form));
      text += text_of(sketch);
      for (const Statement& s : sketch.statements) {
        runs += s.word == "at" && s.type != sketch.statements[s.operands[0]].type ? 1 : 0;
        updated_neighbours += s.word == "at" && sketch.statements[s.operands[0]].word == "in_out" ? 1 : 0;
      }
    }
    SCOPED_TRACE(form_names[form]);
    EXPECT_EQ(runs > 0, static_cast<Form>(form) == Form::runs);
    EXPECT_EQ(updated_neighbours > 0, static_cast<Form>(form) == Form::inout);
    for (std::size_t other = 0; other < signs.size(); ++other)
      EXPECT_TRUE(signs[other].empty() || (text.find(signs[other]) != std::string::npos) == (other == form))
          << signs[other];
  }
}

TEST(Fuzzer, ComparesFastFloatsWhereTheyAreWhole) {
  int comparable = 0;
  for (std::uint64_t seed = 1; seed <= 100; ++seed)
    comparable += is_exact_under_fast(generate_whole(seed)) ? 1 : 0;
  EXPECT_GT(comparable, 80);
  EXPECT_FALSE(is_exact_under_fast(parse("line 1\nv0 = f32 in\nv1 = i32 cast v0\nv2 = i32 out v1").at(0)));
}

TEST(Fuzzer, HoldsFastDivisionAndProductsToTheirBounds) {
  const auto tolerances = [](const std::string& text) {
    return tolerances_under_fast(parse("line 1\n" + text).at(0));
  };
  EXPECT_EQ(tolerances("v0 = u8 in\nv1 = u8 mul_norm v0 v0\nv2 = u8 out v1\nv3 = u8 div v0 v0\nv4 = u8 out "
                       "v3\nv5 = u8 add v1 v0\nv6 = u8 out v5"),
            (std::vector<Tolerance>{0, 1, 0, unbounded}));
  EXPECT_EQ(tolerances("v0 = f32 in_out\nv1 = f32 div v0 v0\nv2 = f32 update v0 v1"),
            std::vector<Tolerance>{2});

  test::Random random(1);
  Trial trial({.arguments = {{.role = Role::out, .type = Lane::u8}}}, random, 10);
  trial.reset();
  auto* array = trial.parameters()[0].as<std::uint8_t*>();
  array[3] = 100;
  trial.record();
  array[3] = 102;
  EXPECT_EQ(trial.compare(std::array<Tolerance, 1>{2}), "");
  EXPECT_NE(trial.compare(std::array<Tolerance, 1>{1}), "");
}

TEST(Fuzzer, ReadsBackWhatItPrints) {
  for (std::uint64_t seed = 1; seed <= 100; ++seed) {
    const std::string text = text_of(seed % 2 == 0 ? generate(seed) : generate_forms(seed, FormSet().set()));
    EXPECT_EQ(text_of(parse(text).at(0)), text);
  }
}

TEST(Fuzzer, ShrinksToTheOperationAtFault) {
  const auto fails = [](const Sketch& sketch) {
    return std::ranges::count(sketch.statements, "popcount", &Statement::word) > 0;
  };
  std::uint64_t seed = 1;
  while (generate(seed).statements.size() < 40 || !fails(generate(seed))) ++seed;
  EXPECT_EQ(shrink(generate(seed), fails).statements.size(), 3U);
}

TEST(Fuzzer, ShrinksAroundAnInnerLoop) {
  const auto fails = [](const Sketch& sketch) {
    return std::ranges::count(sketch.statements, "carry", &Statement::word) > 0;
  };
  const auto sketch_at = [](std::uint64_t seed) { return generate_forms(seed, FormSet().set()); };
  std::uint64_t seed = 1;
  while (sketch_at(seed).statements.size() < 60 || !fails(sketch_at(seed))) ++seed;
  EXPECT_LE(shrink(sketch_at(seed), fails).statements.size(), 8U) << text_of(shrink(sketch_at(seed), fails));
}

TEST(Fuzzer, TellsBranchesOnCountsFromThoseOnLanes) {
  const std::vector<std::vector<std::uint8_t>> tests{
      {0x66, 0x0F, 0xD7, 0xC0, 0x89, 0xC2, 0x85, 0xD2},  // pmovmskb eax, xmm0; mov edx, eax; test edx, edx
      {0xC4, 0xE2, 0x7D, 0x17, 0xC0},                    // vptest ymm0, ymm0
      {0xC5, 0xF8, 0x98, 0xC9}};                         // kortestw k1, k1
  for (std::vector<std::uint8_t> code : tests) {
    code.insert(code.end(), {0x74, 0x00, 0xFF, 0xC9, 0x75, 0x00});  // jz; dec ecx; jnz
    EXPECT_EQ(branches_in(code).on_lanes, 1);
    EXPECT_EQ(branches_in(code).on_counts, 1);
  }
}

TEST(Fuzzer, NoticesAWriteBesideAnArray) {
  test::Random random(1);
  Trial trial({.arguments = {{.role = Role::out, .type = Lane::u8}}}, random, 10);
  trial.reset();
  trial.record();
  EXPECT_EQ(trial.compare(), "");
  auto* array = trial.parameters()[0].as<std::uint8_t*>();
  const bool starts_page = reinterpret_cast<std::uintptr_t>(array) % 4096 == 0;
  ++array[starts_page ? 10 : -1];
  EXPECT_NE(trial.compare(), "");
}

}  // namespace
}  // namespace loopsmith::fuzz
