// Reads generated code back: that of x86 with Zydis, and that of AArch64 with the back end's own table.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <loopsmith/builder.hpp>
#include <loopsmith/options.hpp>

#include "specializer/targets/compile.hpp"
#include "specializer/targets/x86/compile.hpp"

namespace loopsmith::test {

struct Instruction {
  std::size_t offset = 0;
  std::string_view mnemonic;
  bool branches = false;
  bool known = true;  ///< False if it is invalid, or belongs to no tier.
  Features needs;
  bool stores_one_float = false;
};

/// The instructions that start from `begin` up to `end`. Decoding stops after an invalid one.
[[nodiscard]] std::vector<Instruction> decode(std::span<const std::uint8_t> code, std::size_t begin,
                                              std::size_t end);

/// A program compiled for its target, which this CPU need not have. For `neon`, x86::win64 stands for Apple's
/// convention.
struct Compiled {
  explicit Compiled(const ir::Program& program, const x86::Abi& abi = x86::host_abi(),
                    cpu::Core core = cpu::host_core());
  /// By the costs of one x86 core, so that what a test expects of a loop holds on every host.
  Compiled(const DynamicKernel& kernel, const Target& for_target, Shape shape = Shape::line);

  [[nodiscard]] std::vector<std::string_view> mnemonics() const;
  [[nodiscard]] std::vector<std::string_view> loop_mnemonics() const;
  [[nodiscard]] std::string listing() const;

  /// Empty if the code starts with a landing pad, stays inside its target's features, and has no branch in
  /// its main loop but on a count or for a region. Otherwise what is wrong.
  [[nodiscard]] std::string audit() const;

  [[nodiscard]] std::vector<Instruction> instructions(std::size_t begin, std::size_t end) const;
  [[nodiscard]] std::string text_at(std::size_t offset) const;

  Target target;
  bool has_regions;  ///< Inner loops or guards, which branch.
  bool reduces;
  targets::Trace trace;
  targets::Code code;
};

}  // namespace loopsmith::test
