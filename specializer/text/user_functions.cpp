// The definitions of a text's own functions, and the calls to them.
#include <string>
#include <utility>

#include "specializer/text/parser.hpp"

namespace loopsmith::text {

bool Parser::function_ahead() {
  const std::string_view first = tokens_.peek().text;
  return (first == "let" || find_type(first)) && tokens_.peek(1).kind == Token::Kind::word &&
         tokens_.peek(2).text == "(";
}

void Parser::function() {
  const std::optional<Type> result = tokens_.accept("let") ? std::nullopt : std::optional(type());
  const Token name = tokens_.take();
  refuse_reserved(name);
  const auto [entry, is_new] = functions_.try_emplace(name.text, script_.functions.size());
  if (!is_new) {
    throw Fault(name.at, "the function " + name.shown() + " is already defined on line " +
                             std::to_string(script_.functions[entry->second].at.line));
  }

  UserFunction defined{std::string(name.text), name.at, result};
  defining_ = &defined;
  scope_.enter_function();
  parameters(defined);
  const Token opening = tokens_.peek();
  if (tokens_.accept("=")) {
    const Nested nested(*this);
    defined.body.push_back(return_statement(opening.at));
  } else if (opening.text == "{") {
    statement(defined.body);
  } else {
    throw Fault(opening.at, "expected '=' and a formula, or '{' and statements, not " + opening.shown());
  }
  scope_.leave_function();
  defining_ = nullptr;
  script_.functions.push_back(std::move(defined));
}

void Parser::parameters(UserFunction& defined) {
  tokens_.expect("(");
  while (tokens_.peek().text != ")") {
    const bool is_typed = !tokens_.accept("let") && tokens_.peek(1).kind == Token::Kind::word;
    const std::optional<Type> declared = is_typed ? std::optional(type()) : std::nullopt;
    const Token name = tokens_.expect(Token::Kind::word, "the name of a parameter");
    defined.parameters.push_back(scope_.declare(name, Symbol::Kind::local, declared));
    if (!tokens_.accept(",")) break;
  }
  tokens_.expect(")");
}

Statement Parser::return_statement(Position at) {
  if (!defining_) throw Fault(at, "'return' stands only in a function; a kernel assigns its outputs");
  Return returned{expression()};
  tokens_.expect(";");
  return {at, std::move(returned)};
}

// A function is known only from its definition on, so the only recursion to rule out is a call to itself.
Expression Parser::invocation(const Token& name, std::size_t callee) {
  if (callee == script_.functions.size()) {
    throw Fault(name.at, name.shown() + " cannot call itself, since every call is expanded; use a for loop");
  }
  if (tokens_.peek().text == "<") throw Fault(name.at, name.shown() + " takes no type");
  const UserFunction& called = script_.functions[callee];
  reach_depth(depth_ + called.depth, name.at);
  const std::size_t count = called.parameters.size();
  return {.kind = Expression::Kind::invocation,
          .at = name.at,
          .operands = operands(name, count, count),
          .callee = callee};
}

void Parser::refuse_unknown_function(const Token& name) const {
  std::vector<std::string_view> own;
  own.reserve(script_.functions.size());
  for (const UserFunction& each : script_.functions) own.emplace_back(each.name);
  std::string hint = suggestion(name.text, own);
  if (hint.empty()) hint = respelling(name.text, function_names());
  if (hint.empty() && scope_.has(name.text)) hint = "; it is a value, and a product needs a '*'";
  if (hint.empty())
    hint = "; define it before its first use, as in let " + std::string(name.text) + "(v) = ...;";
  throw Fault(name.at, "unknown function " + name.shown() + hint);
}

}  // namespace loopsmith::text
