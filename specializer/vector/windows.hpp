// Inputs whose items lie differently in each step: those with positions, and those at a rate that does not
// divide the step. A register of them is a load of a window and a permute, whose start and control come from
// tables with an entry for each step.
#pragma once

#include <map>
#include <vector>

#include "specializer/vector/body.hpp"

namespace loopsmith::vector {

class Windows {
 public:
  explicit Windows(Body& body) : body_(&body) {}

  [[nodiscard]] static bool applies(const Argument& array) {
    return array.has_positions() || has_changing_phase(array.rate);
  }
  [[nodiscard]] View load(const Node& node);

 private:
  /// A byte of the register, and the byte of the row that it wants: so far from the item of that element.
  struct Want {
    int place;
    int element;
    int offset;
    friend auto operator<=>(const Want&, const Want&) = default;
  };
  using Wants = std::vector<Want>;

  /// What a step fetches from the tables.
  struct Entry {
    std::vector<Word> starts = {};  // Of one window, or of one for each span.
    Reg control = no_reg;
  };

  /// Some of a register's bytes. All neighbours and rows that are read in the same pattern share one.
  struct Part {
    Wants wants;
    int size = 0;  // Of a window.
    std::optional<TableForm> form =
        {};         // None if the bytes are in the same places of the window in every step.
    int unit = 1;   // Bytes that the permute moves as one.
    int slack = 0;  // How much further on the pattern would still be inside its window.
    std::map<int, Entry> entries = {};  // By how far the patterns that share a window reach from an item.
  };

  /// The byte offset of each column's item, for all the steps that the tables have.
  struct Source {
    std::vector<int> offsets;
    int steps = 0;
    int limit = 0;  // No window that is read at offset 0 may reach beyond this, less the margin.
    Word step;      // The number of this step's entry.
    Word base;      // What the offsets are counted from.
    std::map<Wants, std::vector<Part>> parts = {};
  };

  Source& source_of(std::uint32_t argument);
  void plan(std::uint32_t argument, const Wants& wants, int extent, std::vector<Part>& parts);
  [[nodiscard]] int spread(const Source& source, const Wants& wants, int block, int unit) const;
  [[nodiscard]] Entry tabulate(std::uint32_t argument, const Part& part, int extent);
  [[nodiscard]] Reg fetch_entry(const Source& source, std::span<const std::uint8_t> entries, Bank bank);
  void read(std::uint32_t argument, Part& part, Word row, int offset, int extent, ByteMap& map,
            std::uint64_t zeros);

  Body* body_;
  std::map<std::uint32_t, Source> sources_;
  std::map<std::tuple<std::uint32_t, int, int>, std::uint32_t>
      holders_;  // By argument, row and block of offsets.
};

}  // namespace loopsmith::vector
