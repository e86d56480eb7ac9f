// The labels and constants of an assembly text.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "specializer/assembler/layout.hpp"
#include "specializer/assembler/operand_parser.hpp"

namespace loopsmith::assembler {

[[noreturn]] void fail_at(std::size_t line, const std::string& cause);

/// Names are views of the text. Members throw Error.
class Symbols {
 public:
  explicit Symbols(Layout& layout) : layout_(&layout) {}

  /// Places a label here. A numeric one can be placed again.
  void define_label(std::string_view name);
  /// A constant, which can be set again; or another name for a place.
  void define(std::string_view name, const Offset& value);
  void set_entry(std::string_view name);

  /// For a name, `1b`, `1f`, `.`, or a target as objdump prints it. The label need not be defined yet.
  [[nodiscard]] Layout::Mark mark_for(std::string_view reference);
  [[nodiscard]] bool is_known(std::string_view name) const { return labels_.contains({name, 0}); }
  [[nodiscard]] const Constants& constants() const { return constants_; }

  /// Checks that every label is defined, and gives the entry point, if one was named.
  [[nodiscard]] std::optional<Layout::Mark> finish();

  std::size_t line = 0;  ///< The one being read.

 private:
  /// A name, and how many labels of that name come before it.
  using Key = std::pair<std::string_view, std::size_t>;

  struct Label {
    Layout::Mark mark;
    std::string_view first_spelling;
    std::size_t first_line;
    std::size_t defined_on = 0;
    bool is_constant_data = false;
    bool is_alias = false;
    const Label* alias_of = nullptr;  ///< Null for an alias of `.`.
  };

  Label& label(Key key, std::string_view spelling);
  Label& referred_to(std::string_view reference);
  Label& new_label(std::string_view name);
  void refuse_taken(std::string_view name) const;

  Layout* layout_;
  std::map<Key, Label> labels_;
  std::map<std::string_view, std::size_t> times_placed_;  // Of numeric labels.
  Constants constants_;
  std::string_view entry_;
};

}  // namespace loopsmith::assembler
