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

/// Throws Fault if the name is one of version 1's reserved words.
void refuse_reserved(const Token& name);

/// The names of values. Functions have a namespace of their own.
class Scope {
 public:
  explicit Scope(std::vector<Symbol>& symbols) : symbols_(symbols) {}

  /// Throws Fault if the name is reserved or already visible. A function's names may hide outer ones.
  SymbolId declare(const Token& name, Symbol::Kind kind, std::optional<Type> type);
  [[nodiscard]] bool has(std::string_view name) const { return ids_.contains(name); }
  /// Throws Fault, with the nearest name, if there is none.
  [[nodiscard]] SymbolId find(const Token& name) const;
  [[nodiscard]] const Symbol& operator[](SymbolId id) const { return symbols_[id]; }

  /// `close(open())` forgets the names declared in between.
  [[nodiscard]] std::size_t open() const { return visible_.size(); }
  void close(std::size_t mark);

  /// Like open and close, around a function's parameters and body. Functions do not nest.
  void enter_function();
  void leave_function();
  /// Whether the symbol was declared outside the function that is being read, if there is one.
  [[nodiscard]] bool is_outer(SymbolId id) const { return function_ && id < function_->first_symbol; }

 private:
  struct FunctionStart {
    std::size_t mark;
    SymbolId first_symbol;
  };

  std::vector<Symbol>& symbols_;
  std::vector<std::string_view> visible_;                            // Views of the source, oldest first.
  std::unordered_map<std::string_view, std::vector<SymbolId>> ids_;  // The last hides the others.
  std::optional<FunctionStart> function_;
};

}  // namespace loopsmith::text
