#include "specializer/text/scope.hpp"

#include <algorithm>
#include <array>
#include <string>

namespace loopsmith::text {

SymbolId Scope::declare(const Token& name, Symbol::Kind kind, std::optional<Type> type) {
  // This list cannot grow: stored texts may use any other word as a name.
  constexpr auto reserved = std::to_array<std::string_view>({"if", "else", "for", "let", "true", "false"});
  if (std::ranges::count(reserved, name.text) != 0 || find_type(name.text)) {
    throw Fault(name.at, name.shown() + " is a reserved word, so it cannot be a name");
  }
  const auto [entry, is_new] = ids_.try_emplace(name.text, symbols_.size());
  if (!is_new) {
    throw Fault(name.at, name.shown() + " is already declared on line " +
                             std::to_string(symbols_[entry->second].at.line));
  }
  visible_.push_back(name.text);
  symbols_.push_back({std::string(name.text), kind, type, name.at});
  return entry->second;
}

SymbolId Scope::find(const Token& name) const {
  const auto entry = ids_.find(name.text);
  if (entry != ids_.end()) return entry->second;
  throw Fault(name.at, "unknown name " + name.shown() +
                           (find_function(name.text) ? "; to call the function, add parentheses"
                                                     : suggestion(name.text, visible_)));
}

void Scope::close(std::size_t mark) {
  for (; visible_.size() > mark; visible_.pop_back()) ids_.erase(visible_.back());
}

}  // namespace loopsmith::text
