#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "specializer/text/parser.hpp"

namespace loopsmith::text {
namespace {

using Kind = Expression::Kind;

struct BinaryOperator {
  std::string_view spelling;
  int precedence;  ///< As in C; higher binds tighter.
  std::string_view function;
};

// clang-format off
constexpr auto binary_operators = std::to_array<BinaryOperator>({
    {"||", 1, "||"},
    {"&&", 2, "&&"},
    {"|",  3, "bit_or"},
    {"^",  4, "bit_xor"},
    {"&",  5, "bit_and"},
    {"==", 6, "eq"},   {"!=", 6, "ne"},
    {"<",  7, "lt"},   {"<=", 7, "le"},   {">", 7, ">"},   {">=", 7, ">="},
    {"<<", 8, "shl"},  {">>", 8, "shr"},
    {"+",  9, "add"},  {"-",  9, "sub"},
    {"*", 10, "mul"},  {"/", 10, "div"},  {"%", 10, "rem"},
});
// clang-format on

const BinaryOperator* find_operator(std::string_view spelling) {
  const auto* found = std::ranges::find(binary_operators, spelling, &BinaryOperator::spelling);
  return found == binary_operators.end() ? nullptr : found;
}

/// Unlike braces, this moves the operands.
template <class... Operands>
Expression node(Kind kind, Position at, const Function* function, Operands... operands) {
  Expression result{.kind = kind, .at = at, .function = function};
  (result.operands.push_back(std::move(operands)), ...);
  return result;
}

}  // namespace

bool is_operator(std::string_view symbol) { return find_operator(symbol) || symbol == "?" || symbol == "["; }

void Parser::Nested::deepen() { parser_.reach_depth(++parser_.depth_, parser_.tokens_.peek().at); }

void Parser::reach_depth(int depth, Position at) {
  if (defining_) defining_->depth = std::max(defining_->depth, depth);
  if (depth <= limits::text_nesting) return;
  throw Fault(at,
              "this is nested more than " + std::to_string(limits::text_nesting) + " deep" +
                  (depth > depth_ ? ", counting the functions that it calls" : "; name its parts with let"));
}

Type Parser::type() {
  const Token name = tokens_.expect(Token::Kind::word, "a type");
  if (const std::optional<Type> found = find_type(name.text)) return *found;
  throw Fault(name.at, "unknown type " + name.shown() +
                           "; the types are bool, u8 to u64, i8 to i64, f16, f32 and f64, and with 2 to " +
                           std::to_string(max_channels) + " channels u8x4 and so on");
}

Expression Parser::expression() {
  const Nested nested(*this);
  Expression condition = binary(1);
  const Position at = tokens_.peek().at;
  if (!tokens_.accept("?")) return condition;
  Expression result =
      node(Kind::conditional, at, find_function("select"), std::move(condition), expression());
  tokens_.expect(":");
  result.operands.push_back(expression());
  return result;
}

Expression Parser::binary(int weakest) {
  const Position start = tokens_.peek().at;
  Expression chain = node(Kind::chain, start, nullptr, unary());
  while (true) {
    const BinaryOperator* next = find_operator(tokens_.peek().text);
    if (next == nullptr || next->precedence < weakest) break;
    const Position at = tokens_.take().at;
    if (next->spelling == "*" && tokens_.peek().text == "*")
      throw Fault(at, "there is no '**'; use pow(a, b)");
    const Nested nested(*this);
    chain.operands.push_back(
        node(Kind::call, at, find_function(next->function), binary(next->precedence + 1)));
  }
  if (chain.operands.size() == 1) return std::move(chain.operands.front());
  return chain;
}

Expression Parser::updated(const Token& name, const Token& symbol, std::string_view spelling,
                           Expression right) {
  const Function* function = find_function(find_operator(spelling)->function);
  return node(Kind::call, symbol.at, function, use(name), std::move(right));
}

Expression Parser::unary() {
  const std::string_view next = tokens_.peek().text;
  if (next != "-" && next != "+" && next != "!" && next != "~") return postfix();
  const Position at = tokens_.take().at;
  const Nested nested(*this);
  return next == "+" ? unary() : node(Kind::call, at, find_function(next), unary());
}

Expression Parser::postfix() {
  Expression value = primary();
  if (tokens_.peek().text != "[") return value;
  for (Nested nested(*this); tokens_.peek().text == "["; nested.deepen()) {
    const Position at = tokens_.take().at;
    value = node(Kind::call, at, find_function("swizzle"), std::move(value), expression());
    tokens_.expect("]");
  }
  return value;
}

Expression Parser::primary() {
  if (tokens_.accept("(")) {
    if (const Token& next = tokens_.peek();
        find_type(next.text) && !scope_.has(next.text) && tokens_.peek(1).text == ")") {
      throw Fault(next.at, "a conversion is written as a call: " + std::string(next.text) + "(...)");
    }
    Expression inner = expression();
    tokens_.expect(")");
    return inner;
  }
  if (tokens_.peek().kind == Token::Kind::number) {
    const Token literal = tokens_.take();
    return {.at = literal.at, .number = literal.number};
  }
  const Token name = tokens_.expect(Token::Kind::word, "a value");
  if (tokens_.peek().text == "(" || type_argument_ahead(name)) return call(name);
  if (functions_.contains(name.text) && !scope_.has(name.text) && !named_number(name.text)) {
    throw Fault(name.at, name.shown() + " is a function; to call it, add parentheses");
  }
  if (const std::optional<Constant> number = named_number(name.text); number && !scope_.has(name.text)) {
    return {.at = name.at, .number = *number};
  }
  return tokens_.accept(".") ? member(name) : use(name);
}

// `a<b>(c)` is two comparisons if a and b are values.
bool Parser::type_argument_ahead(const Token& name) {
  if (tokens_.peek().text != "<" || tokens_.peek(2).text != ">" || tokens_.peek(3).text != "(") return false;
  const std::string_view between = tokens_.peek(1).text;
  return (find_type(between) && !scope_.has(between)) || !scope_.has(name.text);
}

Expression Parser::call(const Token& name) {
  if (const auto own = functions_.find(name.text); own != functions_.end())
    return invocation(name, own->second);
  if (name.text == "len") {
    tokens_.expect("(");
    const Token array = tokens_.expect(Token::Kind::word, "the name of a const array or a table");
    const SymbolId id = scope_.find(array);
    if (scope_[id].kind != Symbol::Kind::array && scope_[id].kind != Symbol::Kind::table)
      throw Fault(array.at, array.shown() + " is not a const array or a table");
    tokens_.expect(")");
    return {.kind = Kind::length, .at = name.at, .symbol = id};
  }
  if (find_reducer(name.text)) {
    throw Fault(name.at, name.shown() + " is a reduction, which can only be assigned to a result, whole");
  }
  std::optional<Type> given = find_type(name.text);
  const Function* function = find_function(given ? "cast" : name.text);
  if (function == nullptr) refuse_unknown_function(name);
  if (!given) given = type_argument();
  using enum Function::TypeArgument;
  if (function->type_argument == (given ? none : required)) {
    throw Fault(name.at,
                name.shown() + (given ? " takes no type"
                                      : " needs a type, as in " + std::string(name.text) + "<u8>(...)"));
  }
  return {Kind::call, name.at, operands(name, function->fewest, function->most), function, given};
}

Expression Parser::use(const Token& name) {
  const SymbolId id = scope_.find(name);
  const Symbol::Kind kind = scope_[id].kind;
  if (kind == Symbol::Kind::result) {
    throw Fault(name.at, name.shown() + " is a result, which is not known until the loop has ended");
  }
  if (kind == Symbol::Kind::kept)
    throw Fault(name.at, name.shown() + " is a kept array, which cannot be read");
  if (kind != Symbol::Kind::table && kind != Symbol::Kind::array) {
    return {.kind = Kind::name, .at = name.at, .symbol = id};
  }
  if (!tokens_.accept("[")) {
    throw Fault(name.at, name.shown() + " needs an index, as in " + std::string(name.text) + "[0]");
  }
  Expression entry = node(Kind::entry, name.at, nullptr, expression());
  entry.symbol = id;
  tokens_.expect("]");
  return entry;
}

Expression Parser::member(const Token& name) {
  const SymbolId id = scope_.find(name);
  const Token method = tokens_.expect(Token::Kind::word, "'at', 'run' or 'read'");
  const Symbol::Kind kind = scope_[id].kind;
  const bool is_input = kind == Symbol::Kind::in || kind == Symbol::Kind::in_out;
  if (method.text == "run" && is_input) {
    return {.kind = Kind::run, .at = name.at, .operands = operands(method, 1, 3), .symbol = id};
  }
  if (method.text == "at" && is_input) {
    return {.kind = Kind::neighbour, .at = name.at, .operands = operands(method, 1, 2), .symbol = id};
  }
  if (method.text == "read" && kind == Symbol::Kind::table) {
    const std::optional<Type> given = type_argument();
    return {
        .kind = Kind::entry, .at = name.at, .operands = operands(method, 1, 1), .type = given, .symbol = id};
  }
  throw Fault(
      method.at,
      name.shown() + " has no " + method.shown() +
          "; an input has at(dx, dy) and run(n, dx, dy), a table has read<T>(i), and a channel is v[0]");
}

std::optional<Type> Parser::type_argument() {
  if (!tokens_.accept("<")) return std::nullopt;
  const Type given = type();
  tokens_.expect(">");
  return given;
}

std::vector<Expression> Parser::list(std::string_view open, std::string_view close) {
  tokens_.expect(open);
  std::vector<Expression> items;
  while (tokens_.peek().text != close) {
    items.push_back(expression());
    if (!tokens_.accept(",")) break;
  }
  tokens_.expect(close);
  return items;
}

std::vector<Expression> Parser::operands(const Token& name, std::size_t fewest, std::size_t most) {
  std::vector<Expression> items = list("(", ")");
  if (items.size() >= fewest && items.size() <= most) return items;
  throw Fault(name.at, name.shown() + " takes " + std::to_string(fewest) +
                           (most > fewest ? " to " + std::to_string(most) : "") +
                           (most == 1 ? " operand, not " : " operands, not ") + std::to_string(items.size()));
}

}  // namespace loopsmith::text
