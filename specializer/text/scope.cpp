#include "specializer/text/scope.hpp"

#include <algorithm>
#include <array>
#include <string>

namespace loopsmith::text {

// These lists cannot grow, even when types are added: stored texts may use any other word as a name.
void refuse_reserved(const Token& name) {
  constexpr auto words = std::to_array<std::string_view>({"if", "else", "for", "let", "true", "false"});
  constexpr auto lanes = std::to_array<std::string_view>(
      {"bool", "u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "f16", "f32", "f64"});
  std::string_view lane = name.text;
  if (lane.ends_with("x2") || lane.ends_with("x3") || lane.ends_with("x4")) lane.remove_suffix(2);
  if (std::ranges::count(words, name.text) != 0 || std::ranges::count(lanes, lane) != 0) {
    throw Fault(name.at, name.shown() + " is a reserved word, so it cannot be a name");
  }
}

SymbolId Scope::declare(const Token& name, Symbol::Kind kind, std::optional<Type> type) {
  refuse_reserved(name);
  std::vector<SymbolId>& namesakes = ids_[name.text];
  if (!namesakes.empty() && !is_outer(namesakes.back())) {
    throw Fault(name.at, name.shown() + " is already declared on line " +
                             std::to_string(symbols_[namesakes.back()].at.line));
  }
  namesakes.push_back(symbols_.size());
  visible_.push_back(name.text);
  symbols_.push_back({std::string(name.text), kind, type, name.at});
  return namesakes.back();
}

SymbolId Scope::find(const Token& name) const {
  const auto entry = ids_.find(name.text);
  if (entry != ids_.end()) return entry->second.back();
  throw Fault(name.at, "unknown name " + name.shown() +
                           (find_function(name.text) ? "; to call the function, add parentheses"
                                                     : suggestion(name.text, visible_)));
}

void Scope::close(std::size_t mark) {
  for (; visible_.size() > mark; visible_.pop_back()) {
    const auto entry = ids_.find(visible_.back());
    entry->second.pop_back();
    if (entry->second.empty()) ids_.erase(entry);
  }
}

void Scope::enter_function() { function_ = {open(), symbols_.size()}; }

void Scope::leave_function() {
  if (function_) close(function_->mark);
  function_.reset();
}

}  // namespace loopsmith::text
