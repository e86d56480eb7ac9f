#include "tests/fuzz/check.hpp"

#include <algorithm>
#include <cstdlib>

#include <loopsmith/loopsmith.hpp>

#include "specializer/scalar/interpreter.hpp"
#include "tests/fuzz/branches.hpp"
#include "tests/fuzz/model.hpp"
#include "tests/support/decoder.hpp"

namespace loopsmith::fuzz {
namespace {

constexpr std::size_t medium_trial = 2;

bool is_selected(const test::Tier& tier) {
  const char* list = std::getenv("LOOPSMITH_FUZZ_TIERS");
  return list == nullptr || ("," + std::string(list) + ",").find("," + tier.name + ",") != std::string::npos;
}

/// Whether `fast` changes something in the kernel that can still be checked.
bool is_of_interest_under_fast(const Sketch& sketch) {
  const auto is_bounded = [](Tolerance each) { return each != 0 && each != unbounded; };
  return (sketch.has_floats() && is_exact_under_fast(sketch)) ||
         std::ranges::any_of(tolerances_under_fast(sketch), is_bounded);
}

}  // namespace

std::string Variant::name() const {
  return tier.name + (tier.options.precision == Precision::fast ? " fast" : "") +
         (convention == Convention::direct ? " direct" : " packed") +
         (system == test::System::win64 ? " win64" : "") + ", called in " + calling_mode.name() +
         (compiling_mode ? ", requested in " + compiling_mode->name() : "");
}

std::vector<Variant> variants_for(const Sketch& sketch) {
  test::Random random(~sketch.seed);
  static const std::vector<test::FloatMode> calling_modes = test::calling_modes();
  const int fast_percent = is_of_interest_under_fast(sketch) ? 100 : 15;
  std::vector<Variant> variants;
  for (const test::Tier& tier : test::all_tiers()) {
    Variant variant{tier, random.one_of({Convention::direct, Convention::packed}),
                    random.percent(25) ? test::System::win64 : test::System::system_v,
                    random.one_of(calling_modes)};
    const bool also_fast = random.percent(fast_percent) || tier.options.isa == Isa::amd3dnow;
    if (!is_selected(tier)) continue;
    variants.push_back(variant);
    variant.tier.options.precision = Precision::fast;
    if (also_fast) variants.push_back(variant);
  }
  if (!variants.empty() && random.percent(25)) {
    Variant requested = random.one_of(variants);
    requested.compiling_mode = random.one_of(test::compiling_modes());
    if (requested.tier.available()) variants.push_back(requested);
  }
  return variants;
}

Checker::Checker(const Sketch& sketch) : sketch_(&sketch) {
  const ir::Program program = describe(sketch, Target{}, Convention::packed, ir::Mode::verbatim);
  Model model(sketch);
  test::Random random(sketch.seed);
  const auto is_slow = [](const Statement& s) { return s.word == "repeat" || s.type.channels > 8; };
  // Long lines align themselves.
  const bool is_long =
      sketch.shape == Shape::line && sketch.seed % 4 == 0 && std::ranges::none_of(sketch.statements, is_slow);
  const int stretch = is_long ? 8 : 1;
  for (const int width : {random.between(257 * stretch, 400 * stretch), random.between(1, 16),
                          random.between(17, 130), random.one_of({0, 1, 8, 16, 32, 64, 128, 256})}) {
    Trial& trial = trials_.emplace_back(program.signature, random, width);
    trial.reset();
    model.run(trial.parameters());
    trial.record();
  }
}

std::string Checker::try_all(const Variant& variant, const Call& call) const {
  const Options& options = variant.tier.options;
  const std::vector<Tolerance> tolerances =
      options.precision == Precision::fast ? tolerances_under_fast(*sketch_, options.isa != Isa::amd3dnow)
                                           : std::vector<Tolerance>{};
  for (const Trial& trial : trials_) {
    trial.reset();
    std::string fault = call(trial.parameters());
    if (fault.empty()) fault = trial.compare(tolerances);
    if (!fault.empty()) return fault;
  }

  // Floats may now give anything, but the guard pages still stand.
  const Trial& trial = trials_[medium_trial];
  trial.reset();
  std::string fault = [&] {
    const test::ScopedMode mode(variant.calling_mode);
    return call(trial.parameters());
  }();
  if (fault.empty() && !sketch_->has_floats()) fault = trial.compare(tolerances);
  return fault.empty() ? fault : "in the calling mode, " + fault;
}

std::string Checker::check_request(const Variant& variant) const {
  static Specializer cache;
  cache.clear();
  std::optional<DynamicFunction> function;
  {
    const test::ScopedMode mode(variant.compiling_mode.value_or(test::FloatMode{}));
    const DynamicKernel kernel = record(*sketch_);
    function = sketch_->shape == Shape::line ? cache.specialize(variant.tier.options, kernel)
                                             : cache.specialize_2d(variant.tier.options, kernel);
    if (!mode.is_unchanged()) return "the request changes the mode";
  }
  return try_all(variant, [&](std::span<const Slot> parameters) {
    (*function)(parameters);
    return std::string();
  });
}

Verdict Checker::check(const Variant& variant) const {
  if (variant.compiling_mode) return {check_request(variant), {}};
  const bool runs = variant.tier.available();
  const Target target = runs ? resolve(variant.tier.options) : test::ideal_target(variant.tier.options);
  const ir::Program program = describe(*sketch_, target, variant.convention, ir::Mode::optimize);

  const auto interpret = [&] {
    const scalar::Interpreter interpreter(program);
    return try_all(variant, [&](std::span<const Slot> parameters) {
      interpreter.run(parameters.data());
      return std::string();
    });
  };
  if (target.isa == Isa::scalar) return {interpret(), {}};

  test::Compiled compiled(program, test::abi_of(variant.system));
  if (!compiled.code.refusal.empty()) return {runs ? interpret() : "", compiled.code.refusal};
  if (std::getenv("LOOPSMITH_FUZZ_LISTING") != nullptr) std::fputs(compiled.listing().c_str(), stderr);
  std::string fault = audit(compiled, program);
  if (fault.empty() && runs) {
    const test::NativeCode code(compiled.code);
    fault = try_all(variant, [&](std::span<const Slot> parameters) {
      return code.call(variant.system, program.signature, parameters);
    });
    if (!fault.empty() && !interpret().empty()) fault = "optimizer's " + fault;
  }
  return {fault, {}};
}

}  // namespace loopsmith::fuzz
