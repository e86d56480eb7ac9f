// A recursive descent over the grammar in docs/text.md: statements.cpp and expressions.cpp.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "specializer/text/lexer.hpp"
#include "specializer/text/scope.hpp"
#include "specializer/text/script.hpp"

namespace loopsmith::text {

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

  void heading();
  [[nodiscard]] std::optional<Symbol::Kind> declaration_ahead();
  void declarations(Symbol::Kind kind);
  void declaration(Symbol::Kind kind, Type type);
  void statement(Block& block);
  void scoped_statement(Block& block);
  [[nodiscard]] Statement choice();
  void loop(Block& block);
  [[nodiscard]] Statement annotation();
  [[nodiscard]] Statement definition_or_assignment();
  [[nodiscard]] Statement definition();
  [[nodiscard]] Statement assignment();
  [[nodiscard]] Assignment reduction(const Token& name);

  [[nodiscard]] Type type();
  [[nodiscard]] Expression expression();
  [[nodiscard]] Expression binary(int weakest);
  [[nodiscard]] Expression unary();
  [[nodiscard]] Expression postfix();
  [[nodiscard]] Expression primary();
  [[nodiscard]] Expression call(const Token& name);
  [[nodiscard]] Expression use(const Token& name);
  [[nodiscard]] Expression member(const Token& name);
  /// `name symbol right`, as `name symbol= right` means it.
  [[nodiscard]] Expression updated(const Token& name, const Token& symbol, std::string_view spelling,
                                   Expression right);
  [[nodiscard]] std::optional<Type> type_argument();
  [[nodiscard]] std::vector<Expression> list(std::string_view open, std::string_view close);
  [[nodiscard]] std::vector<Expression> operands(const Token& name, std::size_t fewest, std::size_t most);

  Lexer tokens_;
  Script& script_;
  Scope scope_;
  int depth_ = 0;
};

}  // namespace loopsmith::text
