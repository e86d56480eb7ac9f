#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "specializer/text/parser.hpp"

namespace loopsmith::text {
namespace {

using Kind = Symbol::Kind;

using Keyword = std::pair<std::string_view, Kind>;
constexpr std::array declaring_words{Keyword{"in", Kind::in},          Keyword{"out", Kind::out},
                                     Keyword{"inout", Kind::in_out},   Keyword{"uniform", Kind::uniform},
                                     Keyword{"table", Kind::table},    Keyword{"result", Kind::result},
                                     Keyword{"const", Kind::constant}, Keyword{"flag", Kind::constant}};

constexpr auto updating_symbols =
    std::to_array<std::string_view>({"+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="});

bool is_output(const Symbol& symbol) {
  return symbol.kind == Kind::out || symbol.kind == Kind::in_out || symbol.kind == Kind::result;
}

}  // namespace

void Parser::parse() {
  heading();
  while (tokens_.peek().kind != Token::Kind::end) {
    if (const std::optional<Kind> kind = declaration_ahead()) {
      declarations(*kind);
    } else {
      statement(script_.body);
    }
  }
  if (std::ranges::none_of(script_.symbols, is_output)) {
    throw Fault(tokens_.peek().at, "the kernel has no output; declare one, as in: out f32 dst;");
  }
}

void Parser::heading() {
  if (tokens_.accept("version")) {
    const Token number = tokens_.expect(Token::Kind::number, "the number of the version");
    if (number.text != std::to_string(text_version)) {
      throw Fault(number.at, "the text is in version " + number.shown() +
                                 " of the format, and this release reads version " +
                                 std::to_string(text_version));
    }
    tokens_.expect(";");
  }
  if (tokens_.accept("kernel")) {
    script_.name = tokens_.expect(Token::Kind::word, "the name of the kernel").text;
    tokens_.expect(";");
  }
}

// These words declare only in front of another word, so `out f32 out; out = 1;` is fine.
std::optional<Kind> Parser::declaration_ahead() {
  const auto* found = std::ranges::find(declaring_words, tokens_.peek().text, &Keyword::first);
  if (found == declaring_words.end() || tokens_.peek(1).kind != Token::Kind::word) return std::nullopt;
  return found->second;
}

void Parser::declarations(Kind kind) {
  const bool is_flag = tokens_.take().text == "flag";
  const Position at = tokens_.peek().at;
  const Type declared = is_flag ? Lane::boolean : type();
  if ((kind == Kind::constant || kind == Kind::result) &&
      (declared.channels > 1 || declared.lane == Lane::f16)) {
    throw Fault(at, "a const or a result cannot be " + name_of(declared) +
                        ": it has one channel, of any type but f16");
  }
  do {
    declaration(kind, declared);
  } while (tokens_.accept(","));
  tokens_.expect(";");
}

void Parser::declaration(Kind kind, Type type) {
  const Token name = tokens_.expect(Token::Kind::word, "a name");
  Declaration declared;
  if (kind == Kind::table || (kind == Kind::constant && tokens_.peek().text == "[")) {
    if (kind == Kind::constant) kind = Kind::array;
    tokens_.expect("[");
    if (tokens_.peek().text != "]") declared.entries = expression();
    tokens_.expect("]");
  }
  if (kind == Kind::constant && tokens_.accept("=")) declared.defaults.push_back(expression());
  if (kind == Kind::array && tokens_.accept("=")) {
    declared.defaults = list("{", "}");
    if (declared.defaults.empty()) throw Fault(name.at, name.shown() + " needs at least one entry");
  }
  if (kind == Kind::in && tokens_.peek().text == "margins") {
    const Token word = tokens_.take();
    declared.margins = list("(", ")");
    if (declared.margins.size() != 2 && declared.margins.size() != 4) {
      throw Fault(word.at, "margins are (left, right) or (left, right, top, bottom)");
    }
  }
  if (kind == Kind::in && tokens_.peek().text == "subsampled") {
    declared.subsampling = operands(tokens_.take(), 1, 2);
  }

  declared.symbol = scope_.declare(name, kind, type);
  if (scope_[declared.symbol].is_argument()) {
    script_.argument_names.emplace_back(name.text);
  } else {
    script_.constants.push_back(
        {std::string(name.text), type.lane, kind == Kind::array, !declared.defaults.empty()});
  }
  script_.body.push_back({name.at, std::move(declared)});
}

void Parser::statement(Block& block) {
  const Nested nested(*this);
  const Token first = tokens_.peek();
  if (declaration_ahead()) {
    throw Fault(first.at, first.shown() + " cannot be declared inside a block; a local name starts with let");
  }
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
  } else {
    const bool annotates = first.text == "annotate" && tokens_.peek(1).text == "(";
    block.push_back(annotates ? annotation() : definition_or_assignment());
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

Statement Parser::annotation() {
  const Position at = tokens_.take().at;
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
  tokens_.expect("=");
  Assignment defined{.value = expression(), .defines = true};
  defined.symbol = scope_.declare(name, Kind::local, declared);
  return {at, std::move(defined)};
}

Statement Parser::assignment() {
  const auto is_step = [](const Token& token) { return token.text == "++" || token.text == "--"; };
  const std::optional<Token> prefix = is_step(tokens_.peek()) ? std::optional(tokens_.take()) : std::nullopt;
  const Token name = tokens_.expect(Token::Kind::word, "a statement");
  const SymbolId id = scope_.find(name);
  if (scope_[id].kind == Kind::result) return {name.at, reduction(name)};
  if (scope_[id].kind != Kind::local && !is_output(scope_[id])) {
    throw Fault(name.at, name.shown() + " cannot be assigned: it is not an output or a local name");
  }

  const Token symbol = prefix ? *prefix : tokens_.take();
  Assignment assigned{.symbol = id, .value = {.at = symbol.at, .number = Constant::natural(1)}};
  if (is_step(symbol)) {
    assigned.value = updated(name, symbol, symbol.text.substr(1), std::move(assigned.value));
  } else if (std::ranges::count(updating_symbols, symbol.text) != 0) {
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
  return {
      .symbol = scope_.find(name), .value = std::move(operands(function, 1, 1).front()), .reducer = reducer};
}

}  // namespace loopsmith::text
