// Assembly text, line by line: labels, directives and instructions.
#include <loopsmith/assemble.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include <loopsmith/error.hpp>
#include <loopsmith/float_environment.hpp>

#include "specializer/assembler/encoder.hpp"
#include "specializer/assembler/layout.hpp"
#include "specializer/assembler/requirements.hpp"
#include "specializer/assembler/source.hpp"
#include "specializer/inspect/bytes.hpp"

namespace loopsmith {
namespace assembler {
namespace {

using inspect::Note;
using Section = Layout::Section;

constexpr std::size_t most_text_bytes = std::size_t{16} << 20U;

struct DataDirective {
  std::string_view name;
  int size;
  bool is_real = false;
};

constexpr std::array<DataDirective, 14> data_directives{{{".byte", 1},
                                                         {".short", 2},
                                                         {".word", 2},
                                                         {".value", 2},
                                                         {".long", 4},
                                                         {".int", 4},
                                                         {".quad", 8},
                                                         {"db", 1},
                                                         {"dw", 2},
                                                         {"dd", 4},
                                                         {"dq", 8},
                                                         {".float", 4, true},
                                                         {".single", 4, true},
                                                         {".double", 8, true}}};

bool falls_through(const inspect::Instruction& instruction) {
  return !is_one_of(inspect::spelling_of(instruction.mnemonic()),
                    {"ret", "jmp", "call", "ud2", "int3", "hlt"});
}

const DataDirective* data_directive(std::string_view word) {
  const auto* found = std::ranges::find(data_directives, word, &DataDirective::name);
  return found == data_directives.end() ? nullptr : found;
}

class TextAssembler {
 public:
  /// With a target, the text is to run: an instruction that the target lacks makes the result a refusal.
  explicit TextAssembler(const Target* target) : target_(target) { layout_.place(start_); }

  Assembled run(std::string_view text) && {
    if (text.size() > most_text_bytes) throw Error("the text is longer than 16 MiB");
    if (text.find('\0') != std::string_view::npos) {
      throw Error("the text has a zero byte: it must be ASCII or UTF-8, not UTF-16");
    }
    if (constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF"; text.starts_with(byte_order_mark)) {
      text.remove_prefix(byte_order_mark.size());
    }
    while (!text.empty()) {
      const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
      text.remove_prefix(line.size());
      text.remove_prefix(text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
      ++line_;
      try {
        read_line(Scanner(line));
      } catch (const Error& error) {
        fail_at(line_, error.what());
      }
    }
    return finish();
  }

 private:
  struct Symbol {
    Layout::Mark mark;
    std::size_t first_line;
    std::size_t defined_on = 0;
    bool is_constant_data = false;
  };

  [[noreturn]] static void fail_at(std::size_t line, const std::string& cause) {
    throw Error("line " + std::to_string(line) + ": " + cause);
  }

  Symbol& symbol(std::string_view name) {
    const auto found = symbols_.find(name);
    return found != symbols_.end() ? found->second : symbols_[name] = {layout_.new_mark(), line_};
  }

  void check_new_name(std::string_view name) const {
    if (register_named(name) != ZYDIS_REGISTER_NONE) throw Error(quoted(name) + " is a register");
    if (constants_.contains(name)) throw Error(quoted(name) + " is already a constant");
    if (const auto found = symbols_.find(name); found != symbols_.end() && found->second.defined_on != 0) {
      throw Error(quoted(name) + " is already defined on line " + std::to_string(found->second.defined_on));
    }
  }

  void define_label(std::string_view name) {
    check_new_name(name);
    Symbol& label = symbol(name);
    label.defined_on = line_;
    label.is_constant_data = layout_.section() == Section::constants;
    layout_.place(label.mark);
    layout_.note(Note::Kind::label, std::string(name.substr(name.starts_with(".L") ? 2 : 0)));
  }

  void define_constant(std::string_view name, Scanner& scanner) {
    check_new_name(name);
    const std::uint64_t value = constant(scanner);
    constants_[name] = value;
    scanner.expect_end();
  }

  std::uint64_t constant(Scanner& scanner) const { return parse_constant(scanner, constants_); }

  void read_line(Scanner scanner) {
    while (!scanner.peek_name().empty()) {
      Scanner after = scanner;
      const std::string_view name = after.name();
      if (after.accept('=') || after.accept("equ")) {
        define_constant(name, after);
        return;
      }
      // NASM needs no colon before data.
      const std::string next = lower_case(after.peek_name());
      const bool names_data = next.starts_with('d') && data_directive(next) && !name.starts_with('.');
      if (!after.accept(':') && !names_data) {
        if (read_directive(lower_case(name), after)) return;
        break;
      }
      define_label(name);
      scanner = after;
    }
    if (scanner.at_end()) return;
    add_instruction(encode_instruction(scanner, constants_));
    if (is_instruction(scanner.after_semicolon())) {
      throw Error(
          "a ';' before an instruction is a comment to NASM but not to GNU as: start a new line, or use '#'");
    }
  }

  [[nodiscard]] bool is_instruction(std::string_view text) const {
    try {
      Scanner scanner(text);
      if (scanner.at_end()) return false;
      // "call helper" may well be prose, unless there is such a label.
      const std::string_view label = encode_instruction(scanner, constants_).label;
      return label.empty() || symbols_.contains(label);
    } catch (const Error&) {
      return false;
    }
  }

  void add_instruction(const Encoded& encoded) {
    const inspect::Instruction& instruction = encoded.instruction;
    if (layout_.section() != Section::first) throw Error("an instruction must be in the .text section");
    if (const ZydisDecodedOperand* memory = instruction.memory_operand();
        memory && inspect::is_written(*memory) && !encoded.label.empty()) {
      throw Error("it writes to " + quoted(encoded.label) + ", but code and data are read-only");
    }
    if (target_ && refusal_.empty()) {
      const std::string reason = refusal_of(instruction, *target_);
      if (!reason.empty()) refusal_ = "line " + std::to_string(line_) + ": " + reason;
    }
    set_in_data(false);
    open_end_ = falls_through(instruction) ? line_ : 0;

    const auto& raw = instruction.details().raw;
    const ByteView bytes = encoded.bytes;
    if (encoded.label.empty()) {
      layout_.add(bytes);
      return;
    }
    const Layout::Reference target{symbol(encoded.label).mark, encoded.addend};
    if (raw.imm[0].is_relative != 0 && raw.imm[0].size == 8) {
      layout_.add_jump(bytes.first(bytes.size() - 1), target);
    } else {
      layout_.add_relative(bytes, raw.imm[0].is_relative != 0 ? raw.imm[0].offset : raw.disp.offset, target);
    }
  }

  void set_in_data(bool in_data) {
    if (layout_.section() != Section::first || std::exchange(in_data_, in_data) == in_data) return;
    layout_.note(in_data ? Note::Kind::data : Note::Kind::code);
  }

  void add_data(const inspect::Bytes& bytes) {
    set_in_data(true);
    layout_.add(bytes);
  }

  std::uint64_t constant_of_size(Scanner& scanner, int size) const {
    const std::uint64_t value = constant(scanner);
    if (fits(value, 8 * size)) return value;
    throw Error(std::to_string(static_cast<std::int64_t>(value)) + " does not fit in " +
                std::to_string(8 * size) + " bits");
  }

  void read_numbers(const DataDirective& directive, Scanner& scanner) {
    const bool takes_reals = directive.name.starts_with('d') && directive.size >= 4;
    inspect::Bytes bytes;
    do {
      if (directive.name == "db" && (scanner.peek() == '"' || scanner.peek() == '\'')) {
        bytes.string(scanner.string()).pop_back();
      } else if (directive.is_real || (takes_reals && scanner.at_real())) {
        bytes.number(scanner.real(directive.size), directive.size);
      } else {
        bytes.number(constant_of_size(scanner, directive.size), directive.size);
      }
    } while (scanner.accept(','));
    add_data(bytes);
  }

  void read_strings(bool terminated, Scanner& scanner) {
    inspect::Bytes bytes;
    do {
      bytes.string(scanner.string());
      if (!terminated) bytes.pop_back();
    } while (scanner.accept(','));
    add_data(bytes);
  }

  /// `.fill count, size, value`, or `.zero count, value` and its like.
  void read_fill(std::string_view word, Scanner& scanner) {
    const std::uint64_t count = constant(scanner);
    const std::uint64_t size = word == ".fill" && scanner.accept(',') ? constant(scanner) : 1;
    if (!std::has_single_bit(size) || size > 4) throw Error("the size for .fill must be 1, 2 or 4");
    if (count > most_code_bytes / size)
      throw Error("the count is negative, or makes the code larger than 64 MiB");
    const int width = static_cast<int>(size);
    const std::uint64_t value = word != ".nops" && scanner.accept(',') ? constant_of_size(scanner, width) : 0;
    inspect::Bytes bytes;
    for (std::uint64_t i = 0; i < count; ++i) bytes.number(value, width);
    if (word != ".nops") {
      add_data(bytes);
    } else if (count > 0) {
      fill_with_nops(bytes);
      layout_.add(bytes);
    }
  }

  void read_alignment(std::string_view word, Scanner& scanner) {
    const std::uint64_t amount = constant(scanner);
    layout_.align(word == ".p2align" ? std::uint64_t{1} << std::min<std::uint64_t>(amount, 63) : amount);
    // Compilers add a limit on the padding, which matters only for speed.
    if (!scanner.accept(',')) return;
    scanner.expect(',');
    static_cast<void>(constant(scanner));
  }

  void enter_section(const std::string& name) {
    if (name.starts_with(".text")) {
      layout_.switch_to(Section::first);
    } else if (name.starts_with(".rodata") || name == ".rdata") {
      layout_.switch_to(Section::constants);
    } else if (!name.starts_with(".note.gnu")) {
      throw Error("there is no section " + quoted(name) +
                  ": all memory here is read-only, in .text or .rodata");
    }
  }

  /// False if `word` is not a directive.
  bool read_directive(const std::string& word, Scanner& scanner) {
    if (word.starts_with(".cfi_") ||
        is_one_of(word, {".intel_syntax", ".type", ".size", ".file", ".ident", ".code64"})) {
      return true;
    }
    if (is_one_of(word, {".section", "section"})) {
      enter_section(lower_case(scanner.name()));
      return true;  // Its flags say nothing new.
    }
    if (const DataDirective* directive = data_directive(word)) {
      read_numbers(*directive, scanner);
    } else if (is_one_of(word, {".ascii", ".asciz", ".string"})) {
      read_strings(word != ".ascii", scanner);
    } else if (is_one_of(word, {".fill", ".zero", ".skip", ".space", ".nops"})) {
      read_fill(word, scanner);
    } else if (is_one_of(word, {".p2align", ".balign", ".align", "align"})) {
      read_alignment(word, scanner);
    } else if (is_one_of(word, {".text", ".data", ".bss"})) {
      enter_section(word);
    } else if (is_one_of(word, {".globl", ".global", "global"})) {
      const std::string_view name = scanner.name();
      if (!entry_.empty() && entry_ != name)
        throw Error("only one label can be global, since it is the entry point");
      symbol(entry_ = name);
    } else if (is_one_of(word, {".equ", ".set"})) {
      const std::string_view name = scanner.name();
      scanner.expect(',');
      define_constant(name, scanner);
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

  Assembled finish() {
    const std::pair<const std::string_view, Symbol>* undefined = nullptr;
    for (const auto& entry : symbols_) {
      if (entry.second.defined_on == 0 &&
          (!undefined || entry.second.first_line < undefined->second.first_line)) {
        undefined = &entry;
      }
    }
    if (undefined)
      fail_at(undefined->second.first_line, "label " + quoted(undefined->first) + " is not defined");
    if (!entry_.empty() && symbol(entry_).is_constant_data) {
      fail_at(symbol(entry_).defined_on, "the entry point must be in the .text section");
    }
    if (target_ && open_end_ != 0) fail_at(open_end_, "the code runs past its end: is a ret missing?");
    const Layout::Mark entry = entry_.empty() ? start_ : symbol(entry_).mark;
    Assembled assembled = std::move(layout_).link(entry);
    assembled.code.refusal = std::move(refusal_);
    return assembled;
  }

  const Target* target_;
  Layout layout_;
  Layout::Mark start_ = layout_.new_mark();
  std::map<std::string_view, Symbol> symbols_;
  Constants constants_;
  std::string_view entry_;
  std::string refusal_;
  std::size_t line_ = 0;
  std::size_t open_end_ = 0;  // The line of the last instruction, if control can get past it.
  bool in_data_ = false;
};

}  // namespace
}  // namespace assembler

MachineCode encode(std::string_view text) {
  const DefaultFloatEnvironment environment;
  targets::Code code = assembler::TextAssembler(nullptr).run(text).code;
  return {std::move(code.bytes), code.entry};
}

void detail::order_assembly(service::Order& order, std::string_view name, std::string_view text,
                            BoundFallback fallback) {
  const auto assemble = [&](assembler::Assembled& assembled) {
    assembled = assembler::TextAssembler(&order.target).run(text);
    if (assembled.code.entry >= assembled.code.text_end) throw Error("there are no instructions to run");
  };
  assembler::fill_order(order, name, Callback<assembler::Assembled&>::to(assemble), std::move(fallback));
}

}  // namespace loopsmith
