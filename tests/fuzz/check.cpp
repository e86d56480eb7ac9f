#include "tests/fuzz/check.hpp"

#include <algorithm>
#include <cstdlib>

#include "specializer/scalar/interpreter.hpp"
#include "tests/support/decoder.hpp"

namespace loopsmith::fuzz {
namespace {

bool is_selected(const test::Tier& tier) {
  const char* list = std::getenv("LOOPSMITH_FUZZ_TIERS");
  return list == nullptr || ("," + std::string(list) + ",").find("," + tier.name + ",") != std::string::npos;
}

}  // namespace

std::string Variant::name() const {
  return tier.name + (tier.options.precision == Precision::fast ? " fast" : "") +
         (convention == Convention::direct ? " direct" : " packed") +
         (system == test::System::win64 ? " win64" : "");
}

std::vector<Variant> variants_for(const Sketch& sketch) {
  test::Random random(~sketch.seed);
  const bool has_floats =
      std::ranges::any_of(sketch.statements, [](const Statement& s) { return is_float(s.type.lane); });
  const int fast_percent = has_floats && is_exact_under_fast(sketch) ? 100 : 15;
  std::vector<Variant> variants;
  for (const test::Tier& tier : test::all_tiers()) {
    Variant variant{tier, random.one_of({Convention::direct, Convention::packed}),
                    random.percent(25) ? test::System::win64 : test::System::system_v};
    const bool also_fast = random.percent(fast_percent) || tier.options.isa == Isa::amd3dnow;
    if (!is_selected(tier)) continue;
    variants.push_back(variant);
    variant.tier.options.precision = Precision::fast;
    if (also_fast) variants.push_back(variant);
  }
  return variants;
}

Checker::Checker(const Sketch& sketch) : sketch_(&sketch), fast_is_exact_(is_exact_under_fast(sketch)) {
  const ir::Program program = describe(sketch, Target{}, Convention::packed, ir::Mode::verbatim);
  const scalar::Interpreter reference(program);
  test::Random random(sketch.seed);
  const int stretch =
      sketch.shape == Shape::line && sketch.seed % 4 == 0 ? 8 : 1;  // Long lines align themselves.
  for (const int width : {random.between(257 * stretch, 400 * stretch), random.between(1, 16),
                          random.between(17, 130), random.one_of({0, 1, 8, 16, 32, 64, 128, 256})}) {
    Trial& trial = trials_.emplace_back(program.signature, random, width);
    trial.reset();
    reference.run(trial.parameters().data());
    trial.record();
  }
}

Verdict Checker::check(const Variant& variant) const {
  const bool runs = variant.tier.available();
  const Target target = runs ? resolve(variant.tier.options) : test::ideal_target(variant.tier.options);
  const ir::Program program = describe(*sketch_, target, variant.convention, ir::Mode::optimize);

  const auto try_all = [&](const auto& call) {
    for (const Trial& trial : trials_) {
      trial.reset();
      std::string fault = call(trial.parameters());
      if (fault.empty() && (!target.fast() || fast_is_exact_)) fault = trial.compare();
      if (!fault.empty()) return fault;
    }
    return std::string();
  };
  const auto interpret = [&] {
    const scalar::Interpreter interpreter(program);
    return try_all([&](std::span<const Slot> parameters) {
      interpreter.run(parameters.data());
      return std::string();
    });
  };
  if (target.isa == Isa::scalar) return {interpret(), {}};

  const test::Compiled compiled(program, test::abi_of(variant.system));
  if (!compiled.code.refusal.empty()) return {runs ? interpret() : "", compiled.code.refusal};
  if (std::getenv("LOOPSMITH_FUZZ_LISTING") != nullptr) std::fputs(compiled.listing().c_str(), stderr);
  std::string fault = compiled.audit();
  if (fault.empty() && runs) {
    const test::NativeCode code(compiled.code);
    fault = try_all([&](std::span<const Slot> parameters) {
      return code.call(variant.system, program.signature, parameters);
    });
    if (!fault.empty() && !interpret().empty()) fault = "optimizer's " + fault;
  }
  return {fault, {}};
}

}  // namespace loopsmith::fuzz
