// The compiler drops the clamp of an index that it can prove in range. These kernels make that proof lean on
// rounding and on denormals, which the caller's floating-point mode changes.
#include <cmath>

#include "tests/fuzz/sketch.hpp"
#include "tests/support/values.hpp"

namespace loopsmith::fuzz {

Sketch generate_indexed(std::uint64_t seed) {
  test::Random random(seed);
  Sketch sketch{.seed = seed, .statements = {}};
  const Lane lane = random.one_of({Lane::f32, Lane::f32, Lane::f64});
  const auto emit = [&](Statement statement) {
    sketch.statements.push_back(std::move(statement));
    return static_cast<int>(sketch.statements.size() - 1);
  };
  const auto number = [&](double value) {
    return emit({lane, "const", {}, {static_cast<std::int64_t>(ir::float_bits(lane, value))}});
  };
  const auto apply = [&](const char* word, int value, double constant) {
    return emit({lane, word, {value, number(constant)}});
  };

  const int entries = random.one_of({4, 16, 256, 1000, 4096});
  const double last = entries - random.one_of({1.0, 1.0, 0.75, 0.5, 0.001, 2.0});
  // Around the least normal number, or far from it.
  const double least =
      std::ldexp(1.0, random.percent(75) ? (lane == Lane::f32 ? -126 : -1022) + random.between(-12, 2) : -3);
  const bool squared = random.percent(50);
  int value = apply("min", apply("max", emit({lane, "in"}), squared ? std::sqrt(least) : least), 1);
  if (squared) value = emit({lane, "mul", {value, value}});
  if (random.percent(60)) {
    value = emit({lane, "div", {number(least * last), value}});
  } else {
    const double offset = random.one_of({0.0, 0.1, 0.5});
    value =
        random.percent(50) ? apply("mul", value, last - offset) : apply("div", value, 1 / (last - offset));
    value = apply("add", value, offset);
  }
  if (random.percent(50))
    value = emit({lane, random.one_of({"round", "round", "floor", "ceil", "trunc"}), {value}});

  const int index =
      emit({random.one_of({Lane::i32, Lane::i32, Lane::u32, Lane::u16, Lane::i64}), "cast", {value}});
  const Lane entry = random.one_of({Lane::u8, Lane::i16, Lane::f32, Lane::u64});
  emit({entry, "out", {emit({entry, "read", {emit({entry, "table", {}, {entries}}), index}})}});
  return sketch;
}

}  // namespace loopsmith::fuzz
