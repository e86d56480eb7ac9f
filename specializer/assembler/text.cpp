// Assembly text, line by line: labels, directives and instructions.
#include <loopsmith/assemble.hpp>

#include <optional>
#include <string>
#include <utility>

#include <loopsmith/error.hpp>
#include <loopsmith/float_environment.hpp>

#include "specializer/assembler/directives.hpp"
#include "specializer/assembler/encoder.hpp"
#include "specializer/assembler/requirements.hpp"
#include "specializer/assembler/source.hpp"

namespace loopsmith {
namespace assembler {
namespace {

constexpr std::size_t most_text_bytes = std::size_t{16} << 20U;

bool falls_through(const inspect::Instruction& instruction) {
  return !is_one_of(inspect::spelling_of(instruction.mnemonic()),
                    {"ret", "jmp", "call", "ud2", "int3", "hlt"});
}

/// If the line is a heading that objdump prints, the function that it names; which is empty for a file or a
/// section.
std::optional<std::string_view> dump_heading(std::string_view line) {
  const std::size_t address = line.find_first_not_of(hex_digits);
  if (address >= 8 && address < line.size() && line.substr(address).starts_with(" <") &&
      line.ends_with(">:")) {
    return line.substr(address + 2, line.size() - address - 4);
  }
  const std::size_t format = line.find("file format elf");
  const bool names_file =
      format != std::string_view::npos && line.find_first_of("#;\"") > format && line.find(':') < format;
  return names_file || line.starts_with("Disassembly of section ") ? std::optional(std::string_view())
                                                                   : std::nullopt;
}

class TextAssembler {
 public:
  /// With a target, the text is to run: an instruction that the target lacks makes the result a refusal.
  explicit TextAssembler(const Target* target) : target_(target) { layout_.place(start_); }

  Assembled run(std::string_view text) && {
    if (text.size() > most_text_bytes) throw Error("the text is longer than 16 MiB");
    if (constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF"; text.starts_with(byte_order_mark)) {
      text.remove_prefix(byte_order_mark.size());
    }
    while (!text.empty()) {
      const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
      text.remove_prefix(line.size());
      text.remove_prefix(text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
      ++symbols_.line;
      try {
        if (const std::optional<std::string_view> function = dump_heading(line); !function) {
          read_line(Scanner(line));
        } else if (!function->empty()) {
          symbols_.define_label(*function);
        }
      } catch (const Error& error) {
        // A comment may hold a zero byte, as some of Clang's do.
        const bool has_zero = line.find('\0') != std::string_view::npos;
        fail_at(symbols_.line,
                has_zero ? "it has a zero byte: the text must be ASCII or UTF-8, not UTF-16" : error.what());
      }
    }
    const std::optional<Layout::Mark> entry = symbols_.finish();
    if (target_ && open_end_ != 0) fail_at(open_end_, "the code runs past its end: is a ret missing?");
    Assembled assembled = std::move(layout_).link(entry.value_or(start_));
    assembled.code.refusal = std::move(refusal_);
    return assembled;
  }

 private:
  void read_line(Scanner scanner) {
    if (directives_.discards(scanner)) return;
    const bool continues_dump = std::exchange(in_dump_, false);
    while (!scanner.peek_word().empty()) {
      Scanner after = scanner;
      const std::string_view word = after.word();
      const bool is_name = !scanner.peek_name().empty();
      if (is_name && (after.accept('=') || after.accept("equ"))) {
        symbols_.define(word, parse_offset(after, symbols_.constants()));
        after.expect_end();
        return;
      }
      const bool names_data = is_nasm_data(lower_case(after.peek_name())) && !word.starts_with('.');
      if (!after.accept(':') && !names_data) {
        if (directives_.read(lower_case(word), after)) return;
        break;
      }
      // objdump continues the bytes of a long instruction on the next line.
      in_dump_ = (continues_dump && after.is_dumped_bytes()) || after.skip_dumped_bytes();
      if (continues_dump && after.is_dumped_bytes()) return;
      symbols_.define_label(word);
      if (word.find_first_not_of(hex_digits) != std::string_view::npos)
        has_stopped_ = false;  // Not an address.
      scanner = after;
    }
    if (!scanner.at_end()) read_instruction(scanner);
  }

  void read_instruction(Scanner& scanner) {
    const Encoded encoded = encode_instruction(scanner, symbols_.constants());
    add_instruction(encoded);
    if (!is_instruction(scanner.after_semicolon())) return;
    if (encoded.instruction) {
      throw Error(
          "a ';' before an instruction is a comment to NASM but not to GNU as: start a new line, or use '#'");
    }
    // After a prefix, as in `lock; inc dword ptr [rax]`, it can mean only one thing.
    Scanner rest(scanner.after_semicolon());
    read_instruction(rest);
  }

  [[nodiscard]] bool is_instruction(std::string_view text) const {
    try {
      Scanner scanner(text);
      if (scanner.at_end()) return false;
      // "call helper" may well be prose, unless there is such a label. So may "lock".
      const Encoded encoded = encode_instruction(scanner, symbols_.constants());
      return encoded.instruction &&
             (encoded.label.empty() || is_local_reference(encoded.label) || symbols_.is_known(encoded.label));
    } catch (const Error&) {
      return false;
    }
  }

  void add_instruction(const Encoded& encoded) {
    if (layout_.section() != Layout::Section::first)
      throw Error("an instruction must be in the .text section");
    directives_.set_in_data(false);
    std::optional<Layout::Reference> target;
    if (!encoded.label.empty()) target = {symbols_.mark_for(encoded.label), encoded.addend};
    if (!encoded.leading.empty()) layout_.add(encoded.leading);
    if (!encoded.instruction) {
      open_end_ = symbols_.line;
      return;
    }

    const inspect::Instruction& instruction = *encoded.instruction;
    if (const ZydisDecodedOperand* memory = instruction.memory_operand();
        memory && inspect::is_written(*memory) && target) {
      throw Error("it writes to " + quoted(encoded.label) + ", but code and data are read-only");
    }
    if (target_ && refusal_.empty()) {
      const std::string reason = refusal_of(instruction, *target_);
      if (!reason.empty()) refusal_ = "line " + std::to_string(symbols_.line) + ": " + reason;
    }
    // A dump shows the padding after a function as instructions.
    if (instruction.mnemonic() != ZYDIS_MNEMONIC_NOP || !has_stopped_) {
      has_stopped_ = !falls_through(instruction);
      open_end_ = has_stopped_ ? 0 : symbols_.line;
    }

    const auto& raw = instruction.details().raw;
    const ByteView bytes = encoded.bytes;
    if (!target) {
      layout_.add(bytes);
    } else if (raw.imm[0].is_relative != 0 && raw.imm[0].size == 8) {
      layout_.add_jump(bytes.first(bytes.size() - 1), *target);
    } else {
      layout_.add_relative(bytes, raw.imm[0].is_relative != 0 ? raw.imm[0].offset : raw.disp.offset, *target);
    }
  }

  const Target* target_;
  Layout layout_;
  Layout::Mark start_ = layout_.new_mark();
  Symbols symbols_{layout_};
  Directives directives_{layout_, symbols_};
  std::string refusal_;
  std::size_t open_end_ = 0;  // The line of the last instruction, if control can get past it.
  bool has_stopped_ = false;  // Whether control cannot get past it.
  bool in_dump_ = false;      // Whether the last line had a column of bytes.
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
