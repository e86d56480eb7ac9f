#include "specializer/assembler/scanner.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <utility>

#include <loopsmith/error.hpp>

#include "specializer/inspect/text.hpp"

namespace loopsmith::assembler {
namespace {

using inspect::is_digit;

bool is_name_character(char c) { return inspect::is_word_character(c) || c == '.' || c == '$' || c == '@'; }

std::string_view word_of(std::string_view text) {
  return text.substr(0, std::ranges::find_if_not(text, is_name_character) - text.begin());
}

/// The length of the pairs of hexadecimal digits that `text` starts with, and of the spaces after each.
std::size_t length_of_byte_column(std::string_view text) {
  std::size_t length = 0;
  while (std::min(text.find_first_not_of(hex_digits, length), text.size()) == length + 2) {
    length = std::min(text.find_first_not_of(' ', length + 2), text.size());
  }
  return length;
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

std::string quoted(std::string_view text) {
  constexpr std::size_t longest = 60;
  return std::string("'")
      .append(inspect::one_line(text.substr(0, longest)))
      .append(text.size() > longest ? "...'" : "'");
}

void Scanner::skip_blanks() {
  while (true) {
    rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(" \t\f\v")));
    if (!rest_.starts_with("/*")) break;
    const std::size_t end = rest_.find("*/", 2);
    if (end == std::string_view::npos) throw Error("a /* comment must end on the line where it starts");
    rest_.remove_prefix(end + 2);
  }
  if (rest_.starts_with('#') || rest_.starts_with("//")) rest_ = {};
  if (rest_.starts_with(';')) after_semicolon_ = std::exchange(rest_, {}).substr(1);
}

std::string_view Scanner::take(std::size_t count) {
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(count);
  skip_blanks();
  return taken;
}

void Scanner::fail_expecting(std::string_view what) const {
  std::string found = at_end() ? "the end of the line" : quoted(rest_);
  if (const auto byte = static_cast<unsigned char>(peek()); byte >= 0x80) {
    found = "a character that is not ASCII (byte " + inspect::hex(byte) + ")";
  }
  throw Error(std::string("expected ").append(what).append(", but found ").append(found));
}

std::string_view Scanner::peek_name() const { return is_digit(peek()) ? std::string_view() : word_of(rest_); }

std::string_view Scanner::peek_word() const { return word_of(rest_); }

std::optional<std::string_view> Scanner::dumped_target() {
  const std::string_view after = rest_.substr(
      std::min(rest_.find_first_not_of(hex_digits, rest_.starts_with("0x") ? 2 : 0), rest_.size()));
  const std::size_t last = rest_.find_last_not_of(" \t");
  if (after.size() == rest_.size() || !after.starts_with(" <") || rest_[last] != '>') return std::nullopt;
  return take(last + 1);
}

// NASM's `db` and `dd` also look like bytes, but neither is a whole instruction, and none follows their
// numbers.
bool Scanner::skip_dumped_bytes() {
  const std::size_t length = length_of_byte_column(rest_);
  const std::string_view column = rest_.substr(0, rest_.substr(0, length).find_last_not_of(' ') + 1);
  if (is_one_of(column, {"", "db", "dd"}) || !rest_.substr(length).starts_with('\t')) return false;
  const Scanner after(rest_.substr(length));
  return (!after.peek_name().empty() || after.peek() == '{') && !take(length).empty();
}

bool Scanner::is_dumped_bytes() const { return !at_end() && length_of_byte_column(rest_) == rest_.size(); }

bool Scanner::accept_symbol(std::string_view symbol) {
  return rest_.starts_with(symbol) && !take(symbol.size()).empty();
}

bool Scanner::accept(char c) { return peek() == c && !take(1).empty(); }

bool Scanner::accept(std::string_view keyword) {
  const std::string_view next = peek_name();
  return next.size() == keyword.size() && lower_case(next) == keyword && !take(keyword.size()).empty();
}

void Scanner::expect(char c) {
  if (!accept(c)) fail_expecting(quoted({&c, 1}));
}

void Scanner::expect_end() const {
  if (!at_end()) fail_expecting("a comma or the end of the line");
}

std::string_view Scanner::name() {
  if (peek_name().empty()) fail_expecting("a name");
  return take(peek_name().size());
}

std::uint64_t Scanner::integer() {
  const std::string_view word = this->word();
  const std::string lower = lower_case(word);
  std::string_view digits = lower;
  int base = 10;
  if (digits.ends_with('h')) {
    base = 16;
    digits.remove_suffix(1);
  } else if (digits.starts_with("0x") || digits.starts_with("0b")) {
    base = digits[1] == 'x' ? 16 : 2;
    digits.remove_prefix(2);
  }
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  if (error == std::errc::result_out_of_range) throw Error(quoted(word) + " does not fit in 64 bits");
  if (error != std::errc() || end != digits.data() + digits.size())
    throw Error(quoted(word) + " is not an integer");
  if (base == 10 && digits.starts_with('0') && value >= 8) {
    throw Error(quoted(word) + " is octal to some assemblers and decimal to others: drop the leading zero");
  }
  return value;
}

bool Scanner::at_real() const {
  const std::string_view word = word_of(rest_.substr(peek() == '-' || peek() == '+' ? 1 : 0));
  return !word.empty() && is_digit(word.front()) &&
         word.find_first_not_of("0123456789.eE") == std::string_view::npos &&
         word.find_first_of(".eE") != std::string_view::npos;
}

std::uint64_t Scanner::real(int size) {
  accept('+');
  const auto read = [&](auto value) {
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc()) fail_expecting("a floating-point number within range");
    take(end - rest_.data());
    return value;
  };
  return size == 4 ? std::bit_cast<std::uint32_t>(read(0.0F)) : std::bit_cast<std::uint64_t>(read(0.0));
}

char Scanner::escape() {
  constexpr std::string_view letters = "abfnrtv\\\"'";
  constexpr std::string_view meanings = "\a\b\f\n\r\t\v\\\"'";
  if (const std::size_t index = letters.find(peek()); index != std::string_view::npos) {
    rest_.remove_prefix(1);
    return meanings[index];
  }
  const bool is_hex = peek() == 'x';
  const std::string_view digits = is_hex ? rest_.substr(1, 2) : rest_.substr(0, 3);
  std::uint8_t code = 0;
  const auto [end, error] =
      std::from_chars(digits.data(), digits.data() + digits.size(), code, is_hex ? 16 : 8);
  if (error != std::errc()) fail_expecting("one of C's escapes after the backslash");
  rest_.remove_prefix(end - rest_.data());
  return static_cast<char>(code);
}

std::string Scanner::string() {
  const char quote = peek();
  if (quote != '"' && quote != '\'') fail_expecting("a string");
  rest_.remove_prefix(1);
  std::string text;
  while (peek() != quote) {
    if (at_end()) throw Error("a string has no closing quote");
    const char c = peek();
    rest_.remove_prefix(1);
    text += c == '\\' ? escape() : c;
  }
  take(1);
  return text;
}

std::optional<std::string> Scanner::decorator() {
  if (!accept('{')) return std::nullopt;
  const std::string_view inside = take(std::min(rest_.size(), rest_.find_first_of("} \t")));
  expect('}');
  return lower_case(inside);
}

}  // namespace loopsmith::assembler
