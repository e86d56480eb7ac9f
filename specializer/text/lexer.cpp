#include "specializer/text/lexer.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <limits>
#include <numbers>

#include <loopsmith/text.hpp>

namespace loopsmith::text {
namespace {

// <cctype> and strtod depend on the locale; these and std::from_chars do not.
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
constexpr bool continues_word(char c) { return is_letter(c) || is_digit(c); }
constexpr bool continues_character(char c) { return (c & 0xC0) == 0x80; }

constexpr auto long_symbols =
    std::to_array<std::string_view>({"<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||",
                                     "+=",  "-=",  "*=", "/=", "%=", "&=", "|=", "^=", "++", "--"});
constexpr std::string_view short_symbols = "+-*/%&|^~!<>=?:;,.(){}[]";

/// 16 or 2 if the number has that prefix, else 10.
int base_of(std::string_view number) {
  if (number.starts_with("0x") || number.starts_with("0X")) return 16;
  return number.starts_with("0b") || number.starts_with("0B") ? 2 : 10;
}

template <class T, class... Base>
T parse_digits(const Token& token, std::string_view digits, Base... base) {
  T value{};
  const char* const first = std::to_address(digits.begin());
  const auto [end, error] = std::from_chars(first, first + digits.size(), value, base...);
  if (end != first + digits.size() || error == std::errc::invalid_argument) {
    throw Fault(token.at, token.shown() + " is not a number");
  }
  if (error != std::errc{}) throw Fault(token.at, "the number " + token.shown() + " is out of range");
  return value;
}

Constant parse_number(const Token& token) {
  const std::string_view text = token.text;
  if (const int base = base_of(text); base != 10) {
    return Constant::natural(parse_digits<std::uint64_t>(token, text.substr(2), base));
  }
  if (text.ends_with('f') || text.ends_with('F')) {
    const auto value = parse_digits<float>(token, text.substr(0, text.size() - 1));
    return {Lane::f32, false, std::bit_cast<std::uint32_t>(value)};
  }
  if (!std::ranges::all_of(text, is_digit)) return Constant::real(parse_digits<double>(token, text));
  if (text.size() > 1 && text.front() == '0') {
    throw Fault(token.at, token.shown() + " would be octal in C; write it without the leading zero");
  }
  return Constant::natural(parse_digits<std::uint64_t>(token, text, 10));
}

std::string unexpected(char c) {
  const auto byte = static_cast<unsigned char>(c);
  if (c == '#') return "unexpected character '#'; a comment starts with //, and there is no preprocessor";
  if (byte > ' ' && byte < 0x7F) return "unexpected character " + quote({&c, 1});
  constexpr std::string_view hex = "0123456789ABCDEF";
  return std::string("unexpected byte 0x") + hex[byte / 16] + hex[byte % 16] +
         "; the text must be UTF-8, and plain ASCII outside comments and strings";
}

}  // namespace

std::optional<Constant> named_number(std::string_view word) {
  if (word == "true" || word == "false") return Constant::truth(word == "true");
  if (word == "inf") return Constant::real(std::numeric_limits<double>::infinity());
  if (word == "nan") return Constant::real(std::numeric_limits<double>::quiet_NaN());
  if (word == "pi") return Constant::real(std::numbers::pi);
  return std::nullopt;
}

Lexer::Lexer(std::string_view source) : rest_(source) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (rest_.starts_with(byte_order_mark)) rest_.remove_prefix(byte_order_mark.size());
}

const Token& Lexer::peek(std::size_t ahead) {
  while (ahead_.size() <= ahead) ahead_.push_back(scan());
  return ahead_[ahead];
}

Token Lexer::take() {
  const Token token = peek();
  ahead_.pop_front();
  const auto characters = std::ssize(token.text) - std::ranges::count_if(token.text, continues_character);
  after_taken_ = {token.at.line, token.at.column + static_cast<int>(characters)};
  return token;
}

bool Lexer::accept(std::string_view text) {
  if (peek().text != text) return false;
  take();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (accept(text)) return;
  // What is missing at the end of a line belongs there, and not where the next line starts.
  const Token& found = peek();
  throw Fault(found.at.line > after_taken_.line ? after_taken_ : found.at,
              "expected " + quote(text) + " before " + found.shown());
}

Token Lexer::expect(Token::Kind kind, std::string_view role) {
  const Token token = take();
  if (token.kind != kind) throw Fault(token.at, "expected " + std::string(role) + ", not " + token.shown());
  return token;
}

std::string_view Lexer::advance(std::size_t bytes) {
  const std::string_view passed = rest_.substr(0, bytes);
  for (const char c : passed) {
    rest_.remove_prefix(1);
    if (c == '\n' || (c == '\r' && !rest_.starts_with('\n'))) {
      at_ = {at_.line + 1, 1};
    } else if (!continues_character(c)) {
      ++at_.column;
    }
  }
  return passed;
}

void Lexer::skip_blanks() {
  while (true) {
    advance(rest_.find_first_not_of(" \t\r\n\f\v"));
    if (rest_.starts_with("//")) {
      advance(rest_.find_first_of("\r\n"));
    } else if (rest_.starts_with("/*")) {
      const std::size_t close = rest_.find("*/", 2);
      if (close == std::string_view::npos) throw Fault(at_, "this comment never ends");
      advance(close + 2);
    } else {
      return;
    }
  }
}

// Letters right after a number belong to its token, so that `2x` and `1.2.3` are refused whole.
std::size_t Lexer::number_length() const {
  const bool decimal = base_of(rest_) == 10;
  std::size_t length = 1;
  for (; length < rest_.size(); ++length) {
    const char c = rest_[length];
    const bool in_exponent = decimal && (rest_[length - 1] == 'e' || rest_[length - 1] == 'E');
    if (!continues_word(c) && c != '.' && !(in_exponent && (c == '+' || c == '-'))) break;
  }
  return length;
}

Token Lexer::scan() {
  using enum Token::Kind;
  skip_blanks();
  const Position at = at_;
  if (rest_.empty()) return {end, {}, at};

  const char first = rest_.front();
  if (is_letter(first)) {
    const std::string_view text = advance(std::ranges::find_if_not(rest_, continues_word) - rest_.begin());
    if (text.size() > limits::text_name) {
      throw Fault(at, "a name may have at most " + std::to_string(limits::text_name) + " characters");
    }
    return {word, text, at};
  }
  if (is_digit(first) || (first == '.' && rest_.size() > 1 && is_digit(rest_[1]))) {
    Token token{number, advance(number_length()), at};
    token.number = parse_number(token);
    return token;
  }
  if (first == '"') {
    const std::size_t close = rest_.find_first_of("\"\r\n", 1);
    if (close == std::string_view::npos || rest_[close] != '"') {
      throw Fault(at, "this string does not end on its line");
    }
    return {string, advance(close + 1), at};
  }
  for (const std::string_view text : long_symbols) {
    if (rest_.starts_with(text)) return {symbol, advance(text.size()), at};
  }
  if (short_symbols.find(first) == std::string_view::npos) throw Fault(at, unexpected(first));
  return {symbol, advance(1), at};
}

}  // namespace loopsmith::text
