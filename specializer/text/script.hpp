// A parsed text. Every name is resolved, so blocks have no scope left and nothing refers to the source.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <loopsmith/text.hpp>

#include "specializer/text/fault.hpp"
#include "specializer/text/functions.hpp"

namespace loopsmith::text {

/// A position in Script::symbols.
using SymbolId = std::size_t;

struct Symbol {
  enum class Kind : std::uint8_t {
    in,
    out,
    in_out,
    uniform,
    table,
    state,
    kept,
    result,
    constant,
    array,
    local
  };

  std::string name;
  Kind kind = Kind::local;
  std::optional<Type> type;  ///< Absent after `let`.
  Position at;

  [[nodiscard]] bool is_argument() const { return kind <= Kind::result; }
  [[nodiscard]] bool is_output() const {
    return kind == Kind::out || kind == Kind::in_out || (kind >= Kind::state && kind <= Kind::result);
  }
};

struct Expression {
  enum class Kind : std::uint8_t {
    number,
    name,         ///< symbol
    call,         ///< function<type>(operands...)
    chain,        ///< The first operand, then calls that each take the result so far as their first operand.
                  ///< Being flat, a sum of any length costs no depth of recursion.
    conditional,  ///< operands[0] ? operands[1] : operands[2]
    entry,        ///< symbol[operands[0]], or symbol.read<type>(operands[0])
    neighbour,    ///< symbol.at(operands...)
    run,          ///< symbol.run(operands...)
    length,       ///< len(symbol)
    invocation,   ///< Script::functions[callee](operands...)
  };

  Kind kind = Kind::number;
  Position at;
  std::vector<Expression> operands = {};
  const Function* function = nullptr;
  std::optional<Type> type = {};
  SymbolId symbol = 0;
  std::size_t callee = 0;
  Constant number = {};
};

struct Statement;
using Block = std::vector<Statement>;

/// Of an argument or a constant.
struct Declaration {
  SymbolId symbol = 0;
  std::optional<Expression> entries = {};
  std::vector<Expression> defaults = {};
  std::vector<Expression> margins = {};
  std::vector<Expression> subsampling = {};
  std::vector<Expression> rate = {};
  std::vector<Expression> bits = {};
  std::optional<SymbolId> positions = {};  ///< A const array.
  EdgeMode edge = EdgeMode::none;
};

struct Assignment {
  SymbolId symbol = 0;
  Expression value;
  bool defines = false;       ///< It declares the local, so the type from an earlier iteration is forgotten.
  Reducer reducer = nullptr;  ///< Of a result.
};

/// The block of the first condition that holds. A last block without a condition is the `else`.
struct Choice {
  std::vector<Expression> conditions;
  std::vector<Block> blocks;
};

struct Loop {
  Expression condition;
  Block body;
};

/// A loop that stays one in the code.
struct Repetition {
  SymbolId counter = 0;
  Expression count;
  Block body;
  std::vector<SymbolId> accumulators;  ///< The names from outside that the body assigns.
};

/// Declares a local name that passes its value on to the next element.
struct Carrying {
  SymbolId symbol = 0;
  Expression initial;
};

struct Keeping {
  SymbolId symbol = 0;
  Expression mask;
  Expression value;
};

struct Annotation {
  Expression value;
  std::string text;
};

struct Return {
  Expression value;
};

struct Statement {
  Position at;
  std::variant<Declaration, Assignment, Choice, Loop, Repetition, Carrying, Keeping, Annotation, Return> form;
};

/// A function that the text defines. Each call is expanded in place when the kernel is bound.
struct UserFunction {
  std::string name;
  Position at;
  std::optional<Type> result;  ///< Absent after `let`.
  std::vector<SymbolId> parameters = {};
  Block body = {};
  int depth = 0;  ///< The levels of nesting that a call adds, counting the calls in the body.
};

struct Script {
  std::string origin;
  std::string name;
  std::vector<Symbol> symbols;
  std::vector<UserFunction> functions;
  Block body;
  std::vector<TextConstant> constants;
  std::vector<std::string> argument_names;
};

/// The message of an error from the kernel language, in the text's own terms: without the kernel's name in
/// front, and with an argument's name for its number.
[[nodiscard]] std::string cause_of(const Error& error, const Script& script);

}  // namespace loopsmith::text
