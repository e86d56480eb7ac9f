#include "specializer/inspect/listing.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <loopsmith/float_environment.hpp>

#include "specializer/inspect/instruction.hpp"
#include "specializer/inspect/text.hpp"
#include "specializer/targets/arm64/instructions.hpp"

namespace loopsmith::inspect {
namespace {

constexpr std::size_t code_alignment = 64;
constexpr std::size_t comment_column = 56;
constexpr std::uint8_t int3 = 0xCC;

/// An instruction, or one byte of data.
struct Item {
  std::size_t begin;
  std::size_t end;
  bool is_data = true;
  bool is_nop = false;
  bool is_branch = false;
  bool is_jump = false;
  std::optional<std::size_t> target = {};  ///< If it is inside the code.
};

arm64::Word word_at(const targets::Code& code, std::size_t offset) {
  arm64::Word word = 0;
  std::memcpy(&word, &code.bytes[offset], sizeof word);
  return word;
}

std::vector<Item> arm64_items_of(const targets::Code& code) {
  std::vector<Item> items;
  for (std::size_t at = code.entry; at < code.bytes.size(); at = items.back().end) {
    Item& item = items.emplace_back(Item{at, at + 1});
    if (at >= code.text_end) continue;
    const arm64::Word word = word_at(code, at);
    item.end = at + sizeof word;
    item.is_data = false;
    item.is_branch = item.is_jump = arm64::is_branch(word);
    if (const std::optional<int> reach = arm64::reach_of(word)) item.target = at + *reach;
  }
  return items;
}

std::vector<Item> items_of(const targets::Code& code, std::span<const Note> notes,
                           Architecture architecture) {
  if (architecture == Architecture::arm64) return arm64_items_of(code);
  std::map<std::size_t, bool> data_from{{0, false}};
  for (const Note& note : notes) {
    if (note.kind == Note::Kind::data || note.kind == Note::Kind::code) {
      data_from[note.offset] = note.kind == Note::Kind::data;
    }
  }
  // The filler that brings a function's body to its boundary is not part of the function.
  const std::span text = std::span(code.bytes).first(code.text_end);
  const bool filler = std::ranges::all_of(text.first(code.entry), [](std::uint8_t b) { return b == int3; });

  std::vector<Item> items;
  for (std::size_t at = filler ? code.entry : 0; at < code.bytes.size(); at = items.back().end) {
    Item& item = items.emplace_back(Item{at, at + 1});
    if (at >= text.size() || std::prev(data_from.upper_bound(at))->second) continue;
    const std::optional<Instruction> instruction = Instruction::decode(text.subspan(at));
    if (!instruction) continue;
    item.end = at + instruction->size();
    item.is_data = false;
    item.is_nop = instruction->mnemonic() == ZYDIS_MNEMONIC_NOP;
    item.is_branch = instruction->is_branch();
    item.is_jump = item.is_branch && instruction->mnemonic() != ZYDIS_MNEMONIC_CALL;
    if (const auto reach = instruction->reach(); reach && item.end + *reach <= code.bytes.size()) {
      item.target = item.end + *reach;
    }
  }
  return items;
}

/// The value of a word that looks as if it was meant as a float, or else nothing.
std::string float_remark(std::uint32_t bits) {
  const auto value = std::bit_cast<float>(bits);
  const bool repeats = bits >> 16U == (bits & 0xFFFFU);
  return !repeats && std::abs(value) > 1e-9F && std::abs(value) < 1e10F ? decimal(value) : "";
}

/// The text that `bytes` start with, if it looks like a C string.
std::string_view string_at(std::span<const std::uint8_t> bytes) {
  constexpr std::size_t shortest = 5;
  constexpr std::size_t longest = 200;
  const auto head = bytes.first(std::min(bytes.size(), longest));
  const auto end =
      std::ranges::find_if(head, [](std::uint8_t c) { return c != '\n' && (c < ' ' || c > '~'); });
  const std::size_t length = end - head.begin();
  if (end == head.end() || *end != 0 || length < shortest) return {};
  return {reinterpret_cast<const char*>(bytes.data()), length};
}

std::string literal_of(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\' || c == '\n') literal += '\\';
    literal += c == '\n' ? 'n' : c;
  }
  return literal + '"';
}

class Lister {
 public:
  Lister(const targets::Code& code, std::string symbol, std::span<const Note> notes,
         Architecture architecture)
      : code_(&code),
        is_arm_(architecture == Architecture::arm64),
        comment_(is_arm_ ? "// " : "# "),
        symbol_(std::move(symbol)),
        items_(items_of(code, notes, architecture)) {
    for (const Note& note : notes) notes_.emplace(note.offset, &note);
    name_labels();
  }

  std::string write(std::string_view heading) && {
    out_.append(comment_).append(symbol_).append(": ").append(one_line(heading)).append("\n");
    line(is_arm_ ? ".arch armv8.5-a" : ".intel_syntax noprefix");
    line(".text");
    line(".globl " + symbol_);
    line(".type " + symbol_ + ", @function");
    // Instructions of one length keep every distance, given the same start.
    if (is_arm_) align_as_at(code_->entry, false);
    for (std::size_t i = 0; i < items_.size();) {
      const Item& item = items_[i];
      // Constants keep their place within 64 bytes, however long the instructions turn out to be.
      if (!is_arm_ && item.is_data && (item.begin == code_->text_end || (i > 0 && !items_[i - 1].is_data))) {
        align_as_at(item.begin, i > 0 && item.begin < code_->text_end);
      }
      const std::string remark = write_notes(item.begin);
      i = item.is_data ? write_data(i) : item.is_nop ? write_padding(i) : write_instruction(i, remark);
    }
    write_notes(code_->bytes.size());
    line(".size " + symbol_ + ", . - " + symbol_);
    line(".section .note.GNU-stack, \"\", @progbits");
    return std::move(out_);
  }

 private:
  /// The start of the item that `offset` is in.
  std::size_t anchor(std::size_t offset) const {
    const auto item = std::ranges::upper_bound(items_, offset, {}, &Item::end);
    return item == items_.end() ? code_->bytes.size() : item->begin;
  }

  void name_labels() {
    std::set<std::string> taken;
    const auto name = [&](std::size_t offset, const std::string& wanted) {
      if (labels_.contains(offset)) return;
      const bool unique = taken.insert(wanted).second;
      labels_[offset] = unique ? wanted : wanted + "." + std::to_string(labels_.size());
    };
    name(code_->entry, symbol_);
    for (const auto& [offset, note] : notes_) {
      if (note->kind == Note::Kind::label) name(offset, ".L" + identifier(note->text));
    }
    std::set<std::size_t> targets;
    for (const Item& item : items_) {
      if (item.target) targets.insert(anchor(*item.target));
    }
    int jumps = 0;
    int constants = 0;
    for (const std::size_t target : targets) {
      if (labels_.contains(target)) continue;
      const bool is_constant = target >= code_->text_end;
      name(target, (is_constant ? ".LC" : ".L") + std::to_string(is_constant ? ++constants : ++jumps));
    }
  }

  void line(std::string_view text, std::string_view remark = {}) {
    const std::size_t start = out_.size();
    out_.append("    ").append(text);
    if (!remark.empty()) {
      out_.resize(std::max(out_.size() + 1, start + comment_column), ' ');
      out_.append(comment_).append(one_line(remark));
    }
    out_ += '\n';
  }

  /// Writes what goes above the item, and returns what goes beside it.
  std::string write_notes(std::size_t offset) {
    if (const auto label = labels_.find(offset); label != labels_.end()) out_ += label->second + ":\n";
    std::string remark;
    for (auto [entry, last] = notes_.equal_range(offset); entry != last; ++entry) {
      const Note& note = *entry->second;
      if (note.kind == Note::Kind::line) line(comment_ + one_line(note.text));
      if (note.kind == Note::Kind::beside || note.kind == Note::Kind::spill) remark = note.text;
    }
    return remark;
  }

  /// Where the run of items that agree with item `first` in `property` ends, or has a label or a note.
  std::size_t end_of_run(std::size_t first, bool Item::* property) const {
    std::size_t last = first + 1;
    for (; last < items_.size() && items_[last].*property; ++last) {
      const std::size_t offset = items_[last].begin;
      if (labels_.contains(offset) || notes_.contains(offset) || offset == code_->text_end) break;
    }
    return last;
  }

  void align_as_at(std::size_t offset, bool may_be_executed) {
    line(".p2align 6");
    if (const std::size_t skip = offset % code_alignment; skip != 0) {
      line((may_be_executed ? ".nops " : ".zero ") + std::to_string(skip));
    }
  }

  std::size_t write_instruction(std::size_t index, std::string_view remark) {
    const Item& item = items_[index];
    std::string label;
    if (item.target) {
      const std::size_t start = anchor(*item.target);
      label = labels_.at(start);
      const auto past = static_cast<std::ptrdiff_t>(*item.target - start);
      if (past != 0) label.append(" + ").append(std::to_string(past));
    }
    line(is_arm_ ? arm64::text_of(word_at(*code_, item.begin), label)
                 : Instruction::decode(std::span(code_->bytes).subspan(item.begin))->text(label),
         remark);
    return index + 1;
  }

  std::size_t write_padding(std::size_t first) {
    const std::size_t last = end_of_run(first, &Item::is_nop);
    const std::size_t end = items_[last - 1].end;
    const std::size_t size = end - items_[first].begin;
    // The constants bring their own alignment.
    if (end == code_->text_end && end < code_->bytes.size()) return last;
    const std::size_t boundary = std::max<std::size_t>(16, std::bit_ceil(size + 1));
    if (boundary <= code_alignment && end % boundary == 0) {
      line(".p2align " + std::to_string(std::countr_zero(boundary)));
    } else {
      line(size == 1 ? "nop" : ".nops " + std::to_string(size));
    }
    return last;
  }

  std::size_t write_data(std::size_t first) {
    const std::size_t last = end_of_run(first, &Item::is_data);
    auto bytes = std::span(code_->bytes).subspan(items_[first].begin, last - first);
    while (!bytes.empty()) bytes = bytes.subspan(write_row(bytes));
    return last;
  }

  /// Writes one line of data, and returns how many bytes that was.
  std::size_t write_row(std::span<const std::uint8_t> bytes) {
    if (const std::string_view text = string_at(bytes); !text.empty()) {
      line(".string " + literal_of(text));
      return text.size() + 1;
    }
    const auto word = [&](std::size_t index) {
      std::uint32_t bits = 0;
      std::memcpy(&bits, &bytes[4 * index], sizeof bits);
      return bits;
    };
    const std::size_t words = bytes.size() / 4;
    std::size_t equal = 0;
    while (equal < words && word(equal) == word(0)) ++equal;
    if (equal > 0 && (equal >= 4 || equal == words)) {
      line((equal == 1 ? ".long " : ".fill " + std::to_string(equal) + ", 4, ") + hex(word(0), 8),
           float_remark(word(0)));
      return 4 * equal;
    }
    const std::size_t count = words > 0 ? std::min<std::size_t>(words, 4) : bytes.size();
    std::string row = words > 0 ? ".long " : ".byte ";
    for (std::size_t i = 0; i < count; ++i) {
      row.append(i > 0 ? ", " : "").append(words > 0 ? hex(word(i), 8) : hex(bytes[i], 2));
    }
    line(row);
    return words > 0 ? 4 * count : count;
  }

  const targets::Code* code_;
  bool is_arm_;
  std::string comment_;
  std::string symbol_;
  std::vector<Item> items_;
  std::multimap<std::size_t, const Note*> notes_;
  std::map<std::size_t, std::string> labels_;
  std::string out_;
};

}  // namespace

std::string listing(const targets::Code& code, std::string_view name, std::string_view heading,
                    std::span<const Note> notes, Architecture architecture) {
  const DefaultFloatEnvironment environment;
  return Lister(code, symbol_of(name), notes, architecture).write(heading);
}

Loop longest_innermost_loop(const targets::Code& code, std::span<const Note> notes) {
  Loop longest;
  Loop previous;
  for (const Item& item : items_of(code, notes, Architecture::x86)) {
    if (!item.is_jump || !item.target || *item.target > item.begin) continue;
    const Loop loop{*item.target, item.end};
    const bool innermost = previous.end == 0 || loop.begin >= previous.end;
    if (innermost && loop.end - loop.begin > longest.end - longest.begin) longest = loop;
    previous = loop;
  }
  return longest;
}

LoopStatistics statistics_of(Loop loop, const targets::Code& code, std::span<const Note> notes,
                             Architecture architecture) {
  const auto inside = [&](std::size_t offset) { return offset >= loop.begin && offset < loop.end; };
  LoopStatistics statistics{.bytes = loop.end - loop.begin};
  for (const Item& item : items_of(code, notes, architecture)) {
    if (item.is_data || !inside(item.begin)) continue;
    ++statistics.instructions;
    if (item.is_branch) ++statistics.branches;
  }
  for (const Note& note : notes) {
    if (note.kind == Note::Kind::spill && inside(note.offset)) ++statistics.spills;
  }
  return statistics;
}

}  // namespace loopsmith::inspect
