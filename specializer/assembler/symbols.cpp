#include "specializer/assembler/symbols.hpp"

#include <algorithm>

#include <loopsmith/error.hpp>

#include "specializer/inspect/text.hpp"

namespace loopsmith::assembler {

void fail_at(std::size_t line, const std::string& cause) {
  throw Error("line " + std::to_string(line) + ": " + cause);
}

Symbols::Label& Symbols::label(Key key, std::string_view spelling) {
  const auto found = labels_.find(key);
  return found != labels_.end() ? found->second : labels_[key] = {layout_->new_mark(), spelling, line};
}

void Symbols::refuse_taken(std::string_view name) const {
  if (register_named(name) != ZYDIS_REGISTER_NONE) throw Error(quoted(name) + " is a register");
  if (name == ".") throw Error("'.' is the current position, which cannot be set");
  if (const auto found = labels_.find({name, 0}); found != labels_.end() && found->second.defined_on != 0) {
    throw Error(quoted(name) + " is already defined on line " + std::to_string(found->second.defined_on));
  }
}

Symbols::Label& Symbols::new_label(std::string_view name) {
  const bool is_numeric = std::ranges::all_of(name, inspect::is_digit);
  if (!is_numeric) refuse_taken(name);
  if (constants_.contains(name)) throw Error(quoted(name) + " is already a constant");
  Label& defined = label({name, is_numeric ? times_placed_[name]++ : 0}, name);
  defined.defined_on = line;
  defined.is_constant_data = layout_->section() == Layout::Section::constants;
  return defined;
}

void Symbols::define_label(std::string_view name) {
  layout_->place(new_label(name).mark);
  // Listings make up their own names for the rest.
  if (inspect::is_digit(name.front())) return;
  layout_->note(inspect::Note::Kind::label, std::string(name.substr(name.starts_with(".L") ? 2 : 0)));
}

void Symbols::define(std::string_view name, const Offset& value) {
  if (!value.base.empty())
    throw Error("the distance between labels is not known yet, so only .long can hold it");
  if (value.label.empty()) {
    refuse_taken(name);
    constants_[name] = value.number;
    return;
  }
  const Label* target = value.label == "." ? nullptr : &referred_to(value.label);
  Label& alias = new_label(name);
  alias.is_alias = true;
  alias.alias_of = target;
  layout_->redirect(alias.mark, target ? target->mark : mark_for("."),
                    static_cast<std::int64_t>(value.number));
}

void Symbols::set_entry(std::string_view name) {
  if (!entry_.empty() && entry_ != name)
    throw Error("only one label can be global, since it is the entry point");
  entry_ = name;
  label({name, 0}, name);
}

Symbols::Label& Symbols::referred_to(std::string_view reference) {
  if (is_local_reference(reference)) {
    const std::string_view name = reference.substr(0, reference.size() - 1);
    const std::size_t placed = times_placed_[name];
    if (reference.back() == 'b' && placed == 0) throw Error("there is no label " + quoted(name) + " above");
    return label({name, reference.back() == 'b' ? placed - 1 : placed}, reference);
  }
  std::string_view name = reference;
  if (reference.ends_with('>')) {  // Each line of a dump has its address as a label.
    name = name.substr(0, name.find(' ')).substr(name.starts_with("0x") ? 2 : 0);
  } else if (reference.ends_with("@PLT")) {  // Every symbol here is local.
    name.remove_suffix(4);
  }
  return label({name, 0}, reference);
}

Layout::Mark Symbols::mark_for(std::string_view reference) {
  if (reference != ".") return referred_to(reference).mark;
  const Layout::Mark here = layout_->new_mark();
  layout_->place(here);
  return here;
}

std::optional<Layout::Mark> Symbols::finish() {
  const Label* undefined = nullptr;
  for (const auto& [key, each] : labels_) {
    if (each.defined_on == 0 && (!undefined || each.first_line < undefined->first_line)) undefined = &each;
    if (each.alias_of && each.alias_of->is_alias) {
      fail_at(each.defined_on, quoted(key.first) + " must be set to a label, not to another such name");
    }
  }
  if (undefined)
    fail_at(undefined->first_line, "label " + quoted(undefined->first_spelling) + " is not defined");
  if (entry_.empty()) return std::nullopt;
  const Label& entry = label({entry_, 0}, entry_);
  if (entry.is_constant_data || entry.is_alias) {
    fail_at(entry.defined_on, "the entry point must be a label in the .text section");
  }
  return entry.mark;
}

}  // namespace loopsmith::assembler
