// Drops self-moves and neutral operations, as far as nothing could tell.
#pragma once

#include <vector>

#include "specializer/assembler/layout.hpp"
#include "specializer/inspect/instruction.hpp"

namespace loopsmith::assembler {

/// Whether the instruction leaves its destination register as it is. If the destination is just as wide as
/// the variable that it holds, `holds_variable`, then clearing the bits above it does not count.
[[nodiscard]] bool is_neutral(const inspect::Instruction& instruction, bool holds_variable);

/// Sees the instructions in order, and drops each neutral one once every flag that it sets is known to be
/// overwritten before it is read.
class Peephole {
 public:
  explicit Peephole(Layout& layout) : layout_(&layout) {}

  void see(const inspect::Instruction& instruction, Layout::PieceId piece, bool neutral);
  /// Control may go somewhere that reads the flags.
  void flags_escape() { candidates_.clear(); }
  void flags_die();

 private:
  struct Candidate {
    Layout::PieceId piece;
    ZydisAccessedFlagsMask visible;
  };

  Layout* layout_;
  std::vector<Candidate> candidates_;
};

}  // namespace loopsmith::assembler
