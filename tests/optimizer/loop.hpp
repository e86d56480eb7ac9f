// The main loop that a description compiles to. These tests read code and never run it, so they need no
// particular CPU; the fuzzer and the feature matrix check that such code is right.
#pragma once

#include <cstdint>
#include <set>
#include <string_view>
#include <tuple>

#include <gmock/gmock.h>

#include <loopsmith/builder.hpp>

#include "tests/support/decoder.hpp"
#include "tests/support/tiers.hpp"

namespace loopsmith::test {

using u8 = std::uint8_t;
using i8 = std::int8_t;
using u16 = std::uint16_t;
using i16 = std::int16_t;
using u32 = std::uint32_t;
using i32 = std::int32_t;
using i64 = std::int64_t;

class Loop {
 public:
  /// `description` takes only kernel arguments, and may capture what it bakes.
  template <class Description>
  explicit Loop(const Description& description, const Options& options = {.isa = Isa::avx2},
                Shape shape = Shape::line)
      : compiled_(record(description, &Description::operator()), ideal_target(options), shape) {
    EXPECT_EQ(compiled_.code.refusal, "");
    for (const std::string_view mnemonic : compiled_.loop_mnemonics()) {
      const bool is_move = mnemonic.find("movups") != std::string_view::npos ||
                           mnemonic.find("movaps") != std::string_view::npos ||
                           mnemonic.starts_with("vbroadcast") || mnemonic == "movq";
      if (!is_move && mnemonic != "add" && mnemonic != "jnz") work_.insert(mnemonic);
    }
  }

  /// The distinct instructions other than whole-register moves and those of the loop itself.
  [[nodiscard]] std::set<std::string_view> kinds() const { return {work_.begin(), work_.end()}; }

  /// How many of those run, or of one of them, for every `elements` elements.
  [[nodiscard]] double per(int elements) const { return scaled(work_.size(), elements); }
  [[nodiscard]] double per(int elements, std::string_view mnemonic) const {
    return scaled(work_.count(mnemonic), elements);
  }

  [[nodiscard]] int spills() const { return compiled_.trace.loop_spills; }
  [[nodiscard]] int step() const { return compiled_.trace.elements_per_step; }

 private:
  template <class Description, class... Arguments>
  static DynamicKernel record(const Description& description, void (Description::*)(Arguments...) const) {
    Builder builder("loop");
    std::apply(description, std::tuple{builder.add<Arguments>()...});
    return builder.finish();
  }

  [[nodiscard]] double scaled(std::size_t count, int elements) const {
    return static_cast<double>(count) * elements / step();
  }

  Compiled compiled_;
  std::multiset<std::string_view> work_;
};

using testing::Contains;
using testing::IsEmpty;
using testing::Not;
using testing::UnorderedElementsAre;

}  // namespace loopsmith::test
