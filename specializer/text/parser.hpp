// A recursive descent over the grammar in docs/text.md: declarations.cpp, statements.cpp, user_functions.cpp
// and expressions.cpp.
//
// A stored text may use any word but version 1's reserved ones as a name, so nothing added later is reserved.
// A word that starts a statement is recognized by `accept_keyword`, from the token after it. Within an
// expression, the text's own names and functions are looked up before the built-in ones.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "specializer/text/lexer.hpp"
#include "specializer/text/scope.hpp"
#include "specializer/text/script.hpp"

namespace loopsmith::text {

/// Whether the symbol continues an expression.
[[nodiscard]] bool is_operator(std::string_view symbol);

class Parser {
 public:
  Parser(std::string_view source, Script& script)
      : tokens_(source), script_(script), scope_(script.symbols) {}

  /// Fills in the script, or throws Fault.
  void parse();

 private:
  /// One level of nesting. The limit bounds the stack of the parser and of all that walks its tree.
  class Nested {
   public:
    explicit Nested(Parser& parser) : parser_(parser), outer_(parser.depth_) { deepen(); }
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;
    ~Nested() { parser_.depth_ = outer_; }

    void deepen();

   private:
    Parser& parser_;
    int outer_;
  };

  /// Throws Fault if `depth` is over the limit.
  void reach_depth(int depth, Position at);

  void heading();
  [[nodiscard]] std::optional<Symbol::Kind> declaration_ahead();
  void declarations(Symbol::Kind kind);
  void declaration(Symbol::Kind kind, Type type);
  void clauses(Symbol::Kind kind, const Token& name, Declaration& declared);
  void clause(const Token& word, Declaration& declared);
  void refuse_misplaced_suffix(Symbol::Kind kind, const Token& name);

  [[nodiscard]] bool function_ahead();
  void function();
  void parameters(UserFunction& defined);
  [[nodiscard]] Statement return_statement(Position at);
  [[nodiscard]] Expression invocation(const Token& name, std::size_t callee);
  [[noreturn]] void refuse_unknown_function(const Token& name) const;

  /// Takes the word if it starts a statement of its own, rather than an assignment to a name spelled like it.
  bool accept_keyword(std::string_view word);
  void statement(Block& block);
  void scoped_statement(Block& block);
  [[nodiscard]] Statement choice();
  void loop(Block& block);
  [[nodiscard]] Statement repetition(Position at);
  void refuse_in_repetition(Position at, std::string_view what) const;
  [[nodiscard]] Statement carrying(Position at);
  [[nodiscard]] Statement keeping();
  [[nodiscard]] Statement annotation(Position at);
  [[nodiscard]] Statement definition_or_assignment();
  [[nodiscard]] Statement definition();
  [[nodiscard]] SymbolId assignable(const Token& name) const;
  [[nodiscard]] Statement assignment();
  [[nodiscard]] Assignment reduction(const Token& name);

  [[nodiscard]] Type type();
  [[nodiscard]] Expression expression();
  [[nodiscard]] Expression binary(int weakest);
  [[nodiscard]] Expression unary();
  [[nodiscard]] Expression postfix();
  [[nodiscard]] Expression primary();
  [[nodiscard]] bool type_argument_ahead(const Token& name);
  [[nodiscard]] Expression call(const Token& name);
  [[nodiscard]] Expression use(const Token& name);
  [[nodiscard]] Expression member(const Token& name);
  /// The value that a compound assignment stores: `v + 1` for `v += 1`. `spelling` is the operator's.
  [[nodiscard]] Expression updated(const Token& name, const Token& symbol, std::string_view spelling,
                                   Expression right);
  [[nodiscard]] std::optional<Type> type_argument();
  [[nodiscard]] std::vector<Expression> list(std::string_view open, std::string_view close);
  [[nodiscard]] std::vector<Expression> operands(const Token& name, std::size_t fewest, std::size_t most);

  Lexer tokens_;
  Script& script_;
  Scope scope_;
  std::unordered_map<std::string_view, std::size_t> functions_;  // Positions in Script::functions.
  UserFunction* defining_ = nullptr;                             // The function whose body is being read.
  std::vector<Repetition*> repeating_;                           // Those being read, outermost first.
  int depth_ = 0;
};

}  // namespace loopsmith::text
