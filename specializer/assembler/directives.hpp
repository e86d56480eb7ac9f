// The directives of an assembly text: data, alignment, sections and symbols.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "specializer/assembler/symbols.hpp"
#include "specializer/inspect/bytes.hpp"

namespace loopsmith::assembler {

struct DataDirective;

/// Whether the lower-case word is one of NASM's for data, which need no colon after a label.
[[nodiscard]] inline bool is_nasm_data(std::string_view word) {
  return is_one_of(word, {"db", "dw", "dd", "dq"});
}

class Directives {
 public:
  Directives(Layout& layout, Symbols& symbols) : layout_(&layout), symbols_(&symbols) {}

  /// Reads the rest of the line. False if the lower-case `word` is not a directive. Throws Error.
  bool read(const std::string& word, Scanner& scanner);

  /// Whether the line belongs to a section that is left out, such as debug information.
  [[nodiscard]] bool discards(const Scanner& line) const;

  /// Tells listings whether data or instructions come next in the text section.
  void set_in_data(bool in_data);

 private:
  [[nodiscard]] std::uint64_t constant(Scanner& scanner) const;
  void add_data(const inspect::Bytes& bytes);
  /// Appends a number to `pending`. A distance between labels is a piece of its own, so that adds `pending`
  /// first.
  void read_integer(int size, Scanner& scanner, inspect::Bytes& pending);
  void read_numbers(const DataDirective& directive, Scanner& scanner);
  void read_strings(bool terminated, Scanner& scanner);
  void read_fill(std::string_view word, Scanner& scanner);
  void read_alignment(std::string_view word, Scanner& scanner);
  void enter_section(const std::string& name);

  Layout* layout_;
  Symbols* symbols_;
  bool in_data_ = false;
  bool is_discarding_ = false;
};

}  // namespace loopsmith::assembler
