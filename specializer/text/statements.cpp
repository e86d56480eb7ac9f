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
  } else if (accept_keyword("repeat")) {
    block.push_back(repetition(first.at));
  } else if (accept_keyword("carried")) {
    block.push_back(carrying(first.at));
  } else if (first.kind == Token::Kind::word && tokens_.peek(1).text == ".") {
    block.push_back(keeping());
  } else if (accept_keyword("return")) {
    refuse_in_repetition(first.at, "'return' cannot stand");
    block.push_back(return_statement(first.at));
  } else if (accept_keyword("while") || accept_keyword("do") || accept_keyword("switch") ||
             accept_keyword("break") || accept_keyword("continue")) {
    throw Fault(first.at,
                "there is no " + first.shown() + "; 'for' and 'if' decide on constants, and 'repeat' counts");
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

Statement Parser::repetition(Position at) {
  const std::size_t mark = scope_.open();
  tokens_.expect("(");
  const Token counter = tokens_.expect(Token::Kind::word, "the name of a counter");
  if (!tokens_.accept(",")) {
    throw Fault(counter.at, "'repeat' takes a new name and a count, as in repeat (k, 8)");
  }
  Repetition repeated{.count = expression(), .body = {}, .accumulators = {}};
  tokens_.expect(")");
  repeated.counter = scope_.declare(counter, Kind::local, Lane::i32);
  repeating_.push_back(&repeated);
  scoped_statement(repeated.body);
  repeating_.pop_back();
  scope_.close(mark);
  std::ranges::sort(repeated.accumulators);
  repeated.accumulators.erase(std::ranges::unique(repeated.accumulators).begin(),
                              repeated.accumulators.end());
  return {at, std::move(repeated)};
}

void Parser::refuse_in_repetition(Position at, std::string_view what) const {
  if (!repeating_.empty()) throw Fault(at, std::string(what) + " inside 'repeat'; do that after it");
}

Statement Parser::carrying(Position at) {
  const bool is_typed = tokens_.peek(1).kind == Token::Kind::word;
  const std::optional<Type> declared = is_typed ? std::optional(type()) : std::nullopt;
  const Token name = tokens_.expect(Token::Kind::word, "a name");
  if (!tokens_.accept("=")) {
    throw Fault(name.at, name.shown() + " needs the value that each row starts with, as in carried f32 " +
                             std::string(name.text) + " = 0;");
  }
  Carrying carried{.initial = expression()};
  tokens_.expect(";");
  carried.symbol = scope_.declare(name, Kind::local, declared);
  return {at, std::move(carried)};
}

Statement Parser::keeping() {
  const Token name = tokens_.take();
  const SymbolId id = assignable(name);
  tokens_.expect(".");
  const Token method = tokens_.take();
  if (scope_[id].kind != Kind::kept || method.text != "keep") {
    throw Fault(method.at,
                "only keep(mask, value) of a 'kept' array starts a statement with a '.'; an output "
                "is assigned at the loop's own element");
  }
  refuse_in_repetition(name.at, "an element cannot be kept");
  std::vector<Expression> given = operands(method, 2, 2);
  tokens_.expect(";");
  return {name.at, Keeping{id, std::move(given[0]), std::move(given[1])}};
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
                              "inout, uniform, table, state, kept, result, const or flag");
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

SymbolId Parser::assignable(const Token& name) const {
  const SymbolId id = scope_.find(name);
  if (scope_.is_outer(id)) {
    throw Fault(name.at, "a function assigns only its own names, and " + name.shown() +
                             " is declared outside it; return the value instead");
  }
  if (scope_[id].kind != Kind::local && !scope_[id].is_output()) {
    throw Fault(name.at, name.shown() + " cannot be assigned: it is not an output or a local name");
  }
  return id;
}

Statement Parser::assignment() {
  const std::optional<Token> prefix = is_step(tokens_.peek()) ? std::optional(tokens_.take()) : std::nullopt;
  const Token name = tokens_.expect(Token::Kind::word, "a statement");
  if (tokens_.peek().text == "(") {
    throw Fault(name.at, "a call of " + name.shown() + " is not a statement; assign its result to a name");
  }
  const SymbolId id = assignable(name);
  if (scope_[id].kind == Kind::result) return {name.at, reduction(name)};
  if (scope_[id].kind == Kind::kept) {
    throw Fault(name.at, name.shown() + " takes only some elements: " + std::string(name.text) +
                             ".keep(mask, value);");
  }
  for (Repetition* around : repeating_) {
    if (id == around->counter) throw Fault(name.at, "the counter of a 'repeat' cannot be assigned");
    if (id < around->counter) around->accumulators.push_back(id);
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
  refuse_in_repetition(name.at, "a result cannot be assigned");
  const bool assigns = tokens_.accept("=");
  const Token function = tokens_.take();
  const Reducer reducer = find_reducer(function.text);
  if (!assigns || reducer == nullptr) {
    throw Fault(function.at, name.shown() + " is a result, so it is assigned one of sum, min_of, max_of, " +
                                 "argmin, argmax, count, any and all, as in " + std::string(name.text) +
                                 " = sum(...)");
  }
  Expression value = std::move(operands(function, 1, 1).front());
  if (const Token& next = tokens_.peek(); is_operator(next.text)) {
    throw Fault(next.at, function.shown() + " is not known until the loop has ended, so " + next.shown() +
                             " cannot be applied to it; do that to its operand, or after the call");
  }
  return {.symbol = scope_.find(name), .value = std::move(value), .reducer = reducer};
}

}  // namespace loopsmith::text
