// The tokens of one line of assembly text.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace loopsmith::assembler {

/// As objdump prints them.
inline constexpr std::string_view hex_digits = "0123456789abcdef";

[[nodiscard]] std::string lower_case(std::string_view text);

[[nodiscard]] inline bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// In quotes, shortened and made printable, for an error.
[[nodiscard]] std::string quoted(std::string_view text);

/// Blanks are skipped, and a comment counts as the end. Whatever is malformed throws Error.
class Scanner {
 public:
  explicit Scanner(std::string_view line) : rest_(line) { skip_blanks(); }

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  /// Zero at the end.
  [[nodiscard]] char peek() const { return at_end() ? '\0' : rest_.front(); }
  /// The name that comes next, or nothing.
  [[nodiscard]] std::string_view peek_name() const;

  /// Likewise, but it may start with a digit.
  [[nodiscard]] std::string_view peek_word() const;

  /// The comment that ended the line, if a semicolon began it.
  [[nodiscard]] std::string_view after_semicolon() const { return after_semicolon_; }

  bool accept(char c);
  /// In any letter case.
  bool accept(std::string_view keyword);
  /// An operator of several characters.
  bool accept_symbol(std::string_view symbol);
  void expect(char c);
  void expect_end() const;

  std::string_view name();
  std::string_view word() { return take(peek_word().size()); }
  /// A branch target as objdump prints it, such as `1f <main+0x1f>`, if that is the rest of the line.
  std::optional<std::string_view> dumped_target();
  /// Skips the column of bytes that objdump prints between an address and its instruction, if that comes
  /// next.
  bool skip_dumped_bytes();
  /// Whether the rest of the line is such a column.
  [[nodiscard]] bool is_dumped_bytes() const;
  /// Decimal, 0x or trailing-h hexadecimal, or 0b binary.
  std::uint64_t integer();
  /// Whether a number with a point or an exponent comes next, after any sign.
  [[nodiscard]] bool at_real() const;
  /// The bits of a float or double of `size` bytes.
  std::uint64_t real(int size);
  /// Between single or double quotes, with C's escapes.
  std::string string();
  /// What is between the braces of `{...}`, in lower case, if that comes next.
  std::optional<std::string> decorator();

  [[noreturn]] void fail_expecting(std::string_view what) const;

 private:
  std::string_view take(std::size_t count);
  void skip_blanks();
  char escape();

  std::string_view rest_;
  std::string_view after_semicolon_;
};

}  // namespace loopsmith::assembler
