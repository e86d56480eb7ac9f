// The names that are visible at the point that the parser has reached.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "specializer/text/lexer.hpp"
#include "specializer/text/script.hpp"

namespace loopsmith::text {

/// Functions have names of their own, so one that a later release adds never clashes with a stored text.
class Scope {
 public:
  explicit Scope(std::vector<Symbol>& symbols) : symbols_(symbols) {}

  /// Throws Fault if the name is reserved or already visible.
  SymbolId declare(const Token& name, Symbol::Kind kind, std::optional<Type> type);
  [[nodiscard]] bool has(std::string_view name) const { return ids_.contains(name); }
  /// Throws Fault, with the nearest name, if there is none.
  [[nodiscard]] SymbolId find(const Token& name) const;
  [[nodiscard]] const Symbol& operator[](SymbolId id) const { return symbols_[id]; }

  /// `close(open())` forgets the names declared in between.
  [[nodiscard]] std::size_t open() const { return visible_.size(); }
  void close(std::size_t mark);

 private:
  std::vector<Symbol>& symbols_;
  std::vector<std::string_view> visible_;  // Views of the source, oldest first.
  std::unordered_map<std::string_view, SymbolId> ids_;
};

}  // namespace loopsmith::text
