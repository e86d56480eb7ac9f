#include "specializer/assembler/directives.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <utility>

#include <loopsmith/error.hpp>

namespace loopsmith::assembler {

struct DataDirective {
  std::string_view name;
  int size;
  bool is_real = false;
};

namespace {

using inspect::Note;
using Section = Layout::Section;

// clang-format off
constexpr auto data_directives = std::to_array<DataDirective>({
    {".byte", 1}, {"db", 1},
    {".short", 2}, {".word", 2}, {".hword", 2}, {".value", 2}, {".2byte", 2}, {"dw", 2},
    {".long", 4}, {".int", 4}, {".4byte", 4}, {"dd", 4},
    {".quad", 8}, {".8byte", 8}, {"dq", 8},
    {".float", 4, true}, {".single", 4, true}, {".double", 8, true}});
// clang-format on

/// These speak to linkers and debuggers.
bool is_ignored(const std::string& word) {
  return word.starts_with(".cfi_") ||
         is_one_of(word, {".intel_syntax", ".type", ".size", ".file", ".loc", ".ident", ".code64", ".addrsig",
                          ".addrsig_sym", ".hidden", ".protected", ".internal", ".local", ".weak"});
}

std::uint64_t checked(std::uint64_t value, int size) {
  if (fits(value, 8 * size)) return value;
  throw Error(std::to_string(static_cast<std::int64_t>(value)) + " does not fit in " +
              std::to_string(8 * size) + " bits");
}

}  // namespace

std::uint64_t Directives::constant(Scanner& scanner) const {
  return parse_constant(scanner, symbols_->constants());
}

void Directives::set_in_data(bool in_data) {
  if (layout_->section() != Section::first || std::exchange(in_data_, in_data) == in_data) return;
  layout_->note(in_data ? Note::Kind::data : Note::Kind::code);
}

void Directives::add_data(const inspect::Bytes& bytes) {
  set_in_data(true);
  layout_->add(bytes);
}

void Directives::read_integer(int size, Scanner& scanner, inspect::Bytes& pending) {
  const auto [number, label, base] = parse_offset(scanner, symbols_->constants());
  if (label.empty() && base.empty()) {
    pending.number(checked(number, size), size);
    return;
  }
  if (label.empty() || base.empty() || size != 4) {
    throw Error(quoted(label.empty() ? base : label) +
                " is not a constant that is defined above, and a label is " +
                "not a number; .long can hold the distance between two");
  }
  add_data(std::exchange(pending, {}));
  const Layout::Reference target{symbols_->mark_for(label), static_cast<std::int64_t>(number)};
  layout_->add_difference(target, symbols_->mark_for(base));
}

void Directives::read_numbers(const DataDirective& directive, Scanner& scanner) {
  const bool takes_reals = directive.name.starts_with('d') && directive.size >= 4;
  inspect::Bytes bytes;
  do {
    if (directive.name == "db" && (scanner.peek() == '"' || scanner.peek() == '\'')) {
      bytes.string(scanner.string()).pop_back();
    } else if (directive.is_real || (takes_reals && scanner.at_real())) {
      bytes.number(scanner.real(directive.size), directive.size);
    } else {
      read_integer(directive.size, scanner, bytes);
    }
  } while (scanner.accept(','));
  add_data(bytes);
}

void Directives::read_strings(bool terminated, Scanner& scanner) {
  inspect::Bytes bytes;
  do {
    bytes.string(scanner.string());
    if (!terminated) bytes.pop_back();
  } while (scanner.accept(','));
  add_data(bytes);
}

/// `.fill count, size, value`, or `.zero count, value` and its like.
void Directives::read_fill(std::string_view word, Scanner& scanner) {
  const std::uint64_t count = constant(scanner);
  const std::uint64_t size = word == ".fill" && scanner.accept(',') ? constant(scanner) : 1;
  if (!std::has_single_bit(size) || size > 4) throw Error("the size for .fill must be 1, 2 or 4");
  if (count > most_code_bytes / size)
    throw Error("the count is negative, or makes the code larger than 64 MiB");
  const int width = static_cast<int>(size);
  const std::uint64_t value = word != ".nops" && scanner.accept(',') ? checked(constant(scanner), width) : 0;
  inspect::Bytes bytes;
  for (std::uint64_t i = 0; i < count; ++i) bytes.number(value, width);
  if (word != ".nops") {
    add_data(bytes);
  } else if (count > 0) {
    fill_with_nops(bytes);
    layout_->add(bytes);
  }
}

/// `.p2align amount, fill, most`, where the last two may be left out.
void Directives::read_alignment(std::string_view word, Scanner& scanner) {
  const std::uint64_t amount = constant(scanner);
  std::optional<std::uint8_t> fill;
  if (scanner.accept(',') && scanner.peek() != ',')
    fill = static_cast<std::uint8_t>(checked(constant(scanner), 1));
  constexpr std::uint8_t nop = 0x90;
  if (fill == nop && layout_->section() == Section::first) fill.reset();  // Any no-ops will do.
  const std::uint64_t most = scanner.accept(',') ? constant(scanner) : 0;
  layout_->align(word == ".p2align" ? std::uint64_t{1} << std::min<std::uint64_t>(amount, 63) : amount,
                 most == 0 || most > widest_alignment ? widest_alignment : static_cast<std::uint32_t>(most),
                 fill);
}

void Directives::enter_section(const std::string& name) {
  // What compilers write for linkers and debuggers.
  is_discarding_ =
      name.starts_with(".note") || name.starts_with(".debug") || is_one_of(name, {".comment", ".eh_frame"});
  if (name.starts_with(".text")) {
    layout_->switch_to(Section::first);
  } else if (name.starts_with(".rodata") || name == ".rdata") {
    layout_->switch_to(Section::constants);
  } else if (!is_discarding_) {
    throw Error("there is no section " + quoted(name) +
                ": all memory here is read-only, in .text or .rodata");
  }
}

bool Directives::discards(const Scanner& line) const {
  return is_discarding_ && !is_one_of(lower_case(line.peek_name()), {".section", "section", ".text", ".data",
                                                                     ".bss", ".globl", ".global", "global"});
}

bool Directives::read(const std::string& word, Scanner& scanner) {
  if (is_ignored(word)) return true;
  if (is_one_of(word, {".section", "section"})) {
    enter_section(lower_case(scanner.peek() == '"' ? scanner.string() : std::string(scanner.name())));
    return true;  // Its flags say nothing new.
  }
  if (const auto* data = std::ranges::find(data_directives, word, &DataDirective::name);
      data != data_directives.end()) {
    read_numbers(*data, scanner);
  } else if (is_one_of(word, {".ascii", ".asciz", ".string"})) {
    read_strings(word != ".ascii", scanner);
  } else if (is_one_of(word, {".fill", ".zero", ".skip", ".space", ".nops"})) {
    read_fill(word, scanner);
  } else if (is_one_of(word, {".p2align", ".balign", ".align", "align"})) {
    read_alignment(word, scanner);
  } else if (is_one_of(word, {".text", ".data", ".bss"})) {
    enter_section(word);
  } else if (is_one_of(word, {".globl", ".global", "global"})) {
    symbols_->set_entry(scanner.name());
  } else if (is_one_of(word, {".equ", ".set"})) {
    const std::string_view name = scanner.name();
    scanner.expect(',');
    symbols_->define(name, parse_offset(scanner, symbols_->constants()));
  } else if (word == "bits") {
    if (constant(scanner) != 8 * sizeof(void*))
      throw Error("code must have as many bits as the program that assembles it");
  } else if (word != "default" || !scanner.accept("rel")) {
    if (word.starts_with('.')) throw Error("unknown directive " + quoted(word));
    return false;
  }
  scanner.expect_end();
  return true;
}

}  // namespace loopsmith::assembler
