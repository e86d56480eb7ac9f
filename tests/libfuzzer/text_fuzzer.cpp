// Any bytes must be refused with a TextError of one line, or give a kernel that stays inside its arrays and
// agrees with the scalar path.
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <regex>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <loopsmith/text.hpp>

#include "tests/support/values.hpp"
#include "tests/text/exercise.hpp"

namespace loopsmith::test {
namespace {

// Far below the default, since many mutations make a loop endless.
constexpr std::size_t steps = 5'000;

[[noreturn]] void report(const std::string& finding) {
  std::fprintf(stderr, "%s\n", finding.c_str());
  std::abort();
}

DynamicKernel bound(std::string_view source, Random& random) {
  const TextKernel text = TextKernel::parse(source);
  std::vector<Binding> values;
  for (const TextConstant& constant : text.constants()) {
    if (constant.has_default) continue;
    std::vector<std::byte> bytes(size_of(constant.lane) * (constant.is_array ? random.between(1, 40) : 1));
    fill_random(random, constant.lane, bytes);
    values.emplace_back(constant.name, constant.lane, bytes);
  }
  // The first line also serves as the spelling of a value.
  if (source.starts_with("//=") && !values.empty()) {
    values.front() = Binding(values.front().name, source.substr(3, source.find('\n') - 3));
  }
  return text.bind(values, steps);
}

/// Whether each inner loop is spelled like "repeat (k, 7)" or "repeat (k, n & 7)". Any other may run for
/// hours.
bool loops_are_short(std::string_view source) {
  static const std::regex other(R"(repeat(?! \(\w, (\w & )?\d\)))");
  return !std::regex_search(source.begin(), source.end(), other);
}

void check(std::string_view source) {
  static Specializer specializer({.budget = 1U << 20U});
  Random random(std::hash<std::string_view>()(source));
  try {
    const DynamicKernel kernel = bound(source, random);
    const Exercise plan{
        .options = {.isa = static_cast<Isa>(random.between(1, static_cast<int>(Isa::avx512)))},
        .width = loops_are_short(source) ? static_cast<std::size_t>(random.below(131)) : 0,
        .height = static_cast<std::size_t>(random.below(4)),
        .edge = random.percent(50) ? Edge::front : Edge::back,
        .seed = random.bits()};
    const std::string found = compare(specializer, kernel, kernel, plan);
    // A bit_cast can show the payload of a NaN, on which tiers need not agree.
    if (!found.empty() && source.find("bit_cast") == std::string_view::npos) {
      report(std::string(name_of(plan.options.isa)) + " differs from the scalar path in " + found);
    }
  } catch (const TextError& error) {
    if (error.line() < 1 || error.column() < 1 ||
        error.cause().find_first_of("\r\n") != std::string_view::npos) {
      report(std::string("a message without a place, or of several lines: ") + error.what());
    }
  } catch (const std::length_error&) {
    return;  // Valid, but larger than the guarded pages.
  }
}

}  // namespace
}  // namespace loopsmith::test

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  loopsmith::test::check({data, size});
  return 0;
}
