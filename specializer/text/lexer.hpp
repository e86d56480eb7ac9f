// Splits a text into tokens, on demand.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "specializer/text/fault.hpp"
#include "specializer/text/term.hpp"

namespace loopsmith::text {

struct Token {
  enum class Kind : std::uint8_t { end, word, number, string, symbol };

  Kind kind = Kind::end;
  std::string_view text;  ///< A string's includes its quotes.
  Position at;
  Constant number = {};

  /// How a message refers to it.
  [[nodiscard]] std::string shown() const { return kind == Kind::end ? "the end of the text" : quote(text); }
};

/// The number that a word such as `true` or `inf` stands for, if any.
[[nodiscard]] std::optional<Constant> named_number(std::string_view word);

/// Nothing is read before it is asked for, so a later version of the format is recognized before its syntax
/// is met. Every member throws Fault.
class Lexer {
 public:
  explicit Lexer(std::string_view source);

  [[nodiscard]] const Token& peek(std::size_t ahead = 0);
  Token take();
  /// Takes the next token if it is `text`.
  bool accept(std::string_view text);
  void expect(std::string_view text);
  /// `role` completes "expected ...".
  Token expect(Token::Kind kind, std::string_view role);

 private:
  [[nodiscard]] Token scan();
  void skip_blanks();
  std::string_view advance(std::size_t bytes);
  [[nodiscard]] std::size_t number_length() const;

  std::string_view rest_;
  Position at_{1, 1};
  Position after_taken_{1, 1};
  std::deque<Token> ahead_;
};

}  // namespace loopsmith::text
