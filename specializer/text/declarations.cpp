// The top level of a text: its heading, and the declarations of arguments and constants.
#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "specializer/text/parser.hpp"

namespace loopsmith::text {
namespace {

using Kind = Symbol::Kind;

using Keyword = std::pair<std::string_view, Kind>;
constexpr std::array declaring_words{Keyword{"in", Kind::in},          Keyword{"out", Kind::out},
                                     Keyword{"inout", Kind::in_out},   Keyword{"uniform", Kind::uniform},
                                     Keyword{"table", Kind::table},    Keyword{"result", Kind::result},
                                     Keyword{"state", Kind::state},    Keyword{"kept", Kind::kept},
                                     Keyword{"const", Kind::constant}, Keyword{"flag", Kind::constant}};

/// What may follow the name of an array, and which kinds besides `in` take it.
struct Clause {
  std::string_view word;
  bool on_out = false;
  bool on_in_out = false;
};

constexpr std::array array_clauses{Clause{.word = "margins", .on_in_out = true},
                                   Clause{.word = "subsampled", .on_out = true},
                                   Clause{.word = "rate", .on_out = true},
                                   Clause{.word = "bits", .on_out = true},
                                   Clause{.word = "edges"},
                                   Clause{.word = "positions"}};

}  // namespace

void Parser::parse() {
  heading();
  while (tokens_.peek().kind != Token::Kind::end) {
    if (const std::optional<Kind> kind = declaration_ahead()) {
      declarations(*kind);
    } else if (function_ahead()) {
      function();
    } else {
      statement(script_.body);
    }
  }
  if (std::ranges::none_of(script_.symbols, &Symbol::is_output)) {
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
  if (kind == Kind::constant && (declared.channels > 1 || declared.lane == Lane::f16)) {
    throw Fault(at, "a const cannot be " + name_of(declared) + ": it has one channel, of any type but f16");
  }
  if (kind == Kind::result && declared.lane == Lane::f16) {
    throw Fault(at, "a result cannot be " + name_of(declared) + ", which is only for storage");
  }
  do {
    declaration(kind, declared);
  } while (tokens_.accept(","));
  tokens_.expect(";");
}

void Parser::declaration(Kind kind, Type type) {
  if (declaration_ahead() && find_type(tokens_.peek(1).text)) {
    throw Fault(tokens_.peek().at,
                "a declaration of its own starts here, so a ';' goes before it, not a ','");
  }
  const Token name = tokens_.expect(Token::Kind::word, "a name");
  Declaration declared;
  if (kind == Kind::table || (kind == Kind::constant && tokens_.peek().text == "[")) {
    if (kind == Kind::constant) kind = Kind::array;
    if (!tokens_.accept("[")) {
      throw Fault(name.at, "a table needs brackets, as in " + std::string(name.text) +
                               "[256], or empty ones if its length comes with each call");
    }
    if (tokens_.peek().text != "]") declared.entries = expression();
    tokens_.expect("]");
  }
  if (kind == Kind::constant && tokens_.accept("=")) {
    if (tokens_.peek().text == "{") {
      throw Fault(name.at, "an array needs brackets, as in " + std::string(name.text) + "[] = {1, 2}");
    }
    declared.defaults.push_back(expression());
  }
  if (kind == Kind::array && tokens_.accept("=")) {
    declared.defaults = list("{", "}");
    if (declared.defaults.empty()) throw Fault(name.at, name.shown() + " needs at least one entry");
  }
  clauses(kind, name, declared);
  refuse_misplaced_suffix(kind, name);

  declared.symbol = scope_.declare(name, kind, type);
  if (scope_[declared.symbol].is_argument()) {
    script_.argument_names.emplace_back(name.text);
  } else {
    script_.constants.push_back(
        {std::string(name.text), type.lane, kind == Kind::array, !declared.defaults.empty()});
  }
  script_.body.push_back({name.at, std::move(declared)});
}

void Parser::clauses(Kind kind, const Token& name, Declaration& declared) {
  std::vector<std::string_view> seen;
  const auto has = [&seen](std::string_view word) { return std::ranges::count(seen, word) != 0; };
  while (true) {
    const auto* found = std::ranges::find(array_clauses, tokens_.peek().text, &Clause::word);
    if (found == array_clauses.end()) return;
    const Token word = tokens_.take();
    if (kind != Kind::in && !(kind == Kind::out && found->on_out) &&
        !(kind == Kind::in_out && found->on_in_out)) {
      throw Fault(word.at, std::string("only an array declared with 'in'") +
                               (found->on_out ? " or 'out'" : "") + (found->on_in_out ? " or 'inout'" : "") +
                               " takes " + word.shown() + ", and " + name.shown() + " is not one");
    }
    if (has(word.text)) throw Fault(word.at, name.shown() + " already has " + word.shown());
    seen.push_back(word.text);
    if (has("bits") && seen.size() > 1) {
      throw Fault(word.at, "an array of bit fields takes nothing but 'bits'");
    }
    clause(word, declared);
  }
}

void Parser::clause(const Token& word, Declaration& declared) {
  if (word.text == "margins") {
    declared.margins = list("(", ")");
    if (declared.margins.size() != 2 && declared.margins.size() != 4) {
      throw Fault(word.at, "margins are (left, right) or (left, right, top, bottom)");
    }
  } else if (word.text == "subsampled") {
    declared.subsampling = operands(word, 1, 2);
  } else if (word.text == "rate") {
    declared.rate = operands(word, 1, 2);
  } else if (word.text == "bits") {
    declared.bits = operands(word, 1, 1);
  } else if (word.text == "edges") {
    tokens_.expect("(");
    const Token rule = tokens_.take();
    if (rule.text != "clamp" && rule.text != "mirror") {
      throw Fault(rule.at, "edges are 'clamp' or 'mirror', not " + rule.shown());
    }
    declared.edge = rule.text == "clamp" ? EdgeMode::clamp : EdgeMode::mirror;
    tokens_.expect(")");
  } else {
    tokens_.expect("(");
    const Token array = tokens_.expect(Token::Kind::word, "the name of a const array");
    declared.positions = scope_.find(array);
    if (const Symbol& starts = scope_[*declared.positions];
        starts.kind != Kind::array || starts.type != Type(Lane::i32)) {
      throw Fault(array.at, "positions are a const array of i32, and " + array.shown() + " is not one");
    }
    tokens_.expect(")");
  }
}

void Parser::refuse_misplaced_suffix(Kind kind, const Token& name) {
  const Token& next = tokens_.peek();
  if (next.text == "=" && kind != Kind::constant && kind != Kind::array) {
    throw Fault(next.at,
                name.shown() + " is passed with each call, so it has no default; a const can have one");
  }
  if (next.text == "[") {
    throw Fault(next.at,
                "only a table or a const takes a length, and only one; an array's comes with each call");
  }
}

}  // namespace loopsmith::text
