#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "specializer/text/parser.hpp"

namespace loopsmith::text {
namespace {

using Kind = Symbol::Kind;

constexpr auto updating_symbols =
    std::to_array<std::string_view>({"+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="});

bool is_step(const Token& token) { return token.text == "++" || token.text == "--"; }

bool is_update(const Token& token) { return std::ranges::count(updating_symbols, token.text) != 0; }

}  // namespace

bool Parser::accept_keyword(std::string_view word) {
  if (tokens_.peek().text != word) return false;
  const Token& next = tokens_.peek(1);
  return next.text != "=" && !is_update(next) && !is_step(next) && tokens_.accept(word);
}

void Parser::statement(Block& block) {
  const Nested nested(*this);
  const Token first = tokens_.peek();
  if (declaration_ahead()) {
    throw Fault(first.at, first.shown() + " cannot be declared inside a block; a local name starts with let");
  }
  if (function_ahead()) throw Fault(first.at, "a function is defined outside all blocks and other functions");
  if (tokens_.accept(";")) return;
  if (tokens_.accept("{")) {
    const std::size_t mark = scope_.open();
    while (!tokens_.accept("}")) {
      if (tokens_.peek().kind == Token::Kind::end) throw Fault(first.at, "this '{' is never closed");
      statement(block);
    }
    scope_.close(mark);
  } else if (first.text == "if") {
    block.push_back(choice());
  } else if (first.text == "for") {
    loop(block);
  } else if (accept_keyword("return")) {
    block.push_back(return_statement(first.at));
  } else if (accept_keyword("while") || accept_keyword("do") || accept_keyword("switch") ||
             accept_keyword("break") || accept_keyword("continue")) {
    throw Fault(first.at,
                "there is no " + first.shown() + "; 'for' repeats and 'if' decides, both on constants");
  } else if (accept_keyword("version") || accept_keyword("kernel")) {
    throw Fault(first.at, "'version' and then 'kernel' can only stand at the start of a text");
  } else {
    block.push_back(accept_keyword("annotate") ? annotation(first.at) : definition_or_assignment());
    tokens_.expect(";");
  }
}

void Parser::scoped_statement(Block& block) {
  const std::size_t mark = scope_.open();
  statement(block);
  scope_.close(mark);
}

Statement Parser::choice() {
  const Position at = tokens_.peek().at;
  Choice chosen;
  bool has_condition = true;
  do {
    has_condition = tokens_.accept("if");
    if (has_condition) {
      tokens_.expect("(");
      chosen.conditions.push_back(expression());
      tokens_.expect(")");
    }
    scoped_statement(chosen.blocks.emplace_back());
  } while (has_condition && tokens_.accept("else"));
  return {at, std::move(chosen)};
}

void Parser::loop(Block& block) {
  const Position at = tokens_.take().at;
  const std::size_t mark = scope_.open();
  tokens_.expect("(");
  block.push_back(definition_or_assignment());
  tokens_.expect(";");
  Loop unrolled{expression(), {}};
  tokens_.expect(";");
  Statement step = assignment();
  tokens_.expect(")");
  scoped_statement(unrolled.body);
  unrolled.body.push_back(std::move(step));
  scope_.close(mark);
  block.push_back({at, std::move(unrolled)});
}

Statement Parser::annotation(Position at) {
  tokens_.expect("(");
  Annotation note{expression(), {}};
  tokens_.expect(",");
  const Token string = tokens_.expect(Token::Kind::string, "a string in double quotes");
  note.text = string.text.substr(1, string.text.size() - 2);
  if (note.text.size() > limits::text_name) {
    throw Fault(string.at, "an annotation may have at most " + std::to_string(limits::text_name) + " bytes");
  }
  tokens_.expect(")");
  return {at, std::move(note)};
}

Statement Parser::definition_or_assignment() {
  const Token first = tokens_.peek();
  const bool two_words = first.kind == Token::Kind::word && tokens_.peek(1).kind == Token::Kind::word;
  if (first.text == "else") throw Fault(first.at, "this 'else' follows no 'if'");
  if (!two_words && first.text != "let") return assignment();
  if (find_type(tokens_.peek(1).text) && tokens_.peek(2).kind == Token::Kind::word) {
    throw Fault(first.at, first.shown() + " cannot stand before a type; a declaration starts with in, out, " +
                              "inout, uniform, table, result, const or flag");
  }
  return definition();
}

Statement Parser::definition() {
  const std::optional<Type> declared = tokens_.accept("let") ? std::nullopt : std::optional(type());
  const Token name = tokens_.expect(Token::Kind::word, "a name");
  const Position at = tokens_.peek().at;
  if (tokens_.peek().text == ";") throw Fault(at, name.shown() + " needs a value where it is declared");
  if (tokens_.peek().text == "[")
    throw Fault(at, "a local name cannot be an array; declare a const or a table");
  tokens_.expect("=");
  Assignment defined{.value = expression(), .defines = true};
  defined.symbol = scope_.declare(name, Kind::local, declared);
  return {at, std::move(defined)};
}

Statement Parser::assignment() {
  const std::optional<Token> prefix = is_step(tokens_.peek()) ? std::optional(tokens_.take()) : std::nullopt;
  const Token name = tokens_.expect(Token::Kind::word, "a statement");
  if (tokens_.peek().text == "(") {
    throw Fault(name.at, "a call of " + name.shown() + " is not a statement; assign its result to a name");
  }
  const SymbolId id = scope_.find(name);
  if (scope_.is_outer(id)) {
    throw Fault(name.at, "a function assigns only its own names, and " + name.shown() +
                             " is declared outside it; return the value instead");
  }
  if (scope_[id].kind == Kind::result) return {name.at, reduction(name)};
  if (scope_[id].kind != Kind::local && !scope_[id].is_output()) {
    throw Fault(name.at, name.shown() + " cannot be assigned: it is not an output or a local name");
  }

  const Token symbol = prefix ? *prefix : tokens_.take();
  Assignment assigned{.symbol = id, .value = {.at = symbol.at, .number = Constant::natural(1)}};
  if (is_step(symbol)) {
    assigned.value = updated(name, symbol, symbol.text.substr(1), std::move(assigned.value));
  } else if (is_update(symbol)) {
    assigned.value = updated(name, symbol, symbol.text.substr(0, symbol.text.size() - 1), expression());
  } else if (symbol.text == "=") {
    assigned.value = expression();
  } else {
    throw Fault(symbol.at, "expected '=' before " + symbol.shown() +
                               (symbol.text == "[" ? "; a name stands for the loop's element, whole" : ""));
  }
  return {symbol.at, std::move(assigned)};
}

Assignment Parser::reduction(const Token& name) {
  const bool assigns = tokens_.accept("=");
  const Token function = tokens_.take();
  const Reducer reducer = find_reducer(function.text);
  if (!assigns || reducer == nullptr) {
    throw Fault(function.at, name.shown() + " is a result, so it is assigned one of sum, min_of, max_of, " +
                                 "count, any and all, as in " + std::string(name.text) + " = sum(...)");
  }
  Expression value = std::move(operands(function, 1, 1).front());
  if (const Token& next = tokens_.peek(); is_operator(next.text)) {
    throw Fault(next.at, function.shown() + " is not known until the loop has ended, so " + next.shown() +
                             " cannot be applied to it; do that to its operand, or after the call");
  }
  return {.symbol = scope_.find(name), .value = std::move(value), .reducer = reducer};
}

}  // namespace loopsmith::text
