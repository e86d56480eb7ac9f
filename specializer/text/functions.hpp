// The functions and operators that a text can call: the rows of the operation table, and a few more.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <loopsmith/arguments.hpp>

#include "specializer/text/term.hpp"

namespace loopsmith::text {

struct Call {
  std::span<const Term> terms;
  std::optional<Type> type;  ///< The T of `name<T>(...)`.
  Op op;
};

struct Function {
  enum class TypeArgument : std::uint8_t { none, optional, required };

  std::string_view name;  ///< An operator with no row of its own goes by its symbol.
  std::size_t fewest;
  std::size_t most;
  Term (*apply)(const Call& call);
  TypeArgument type_argument = TypeArgument::none;
  Op op = Op::constant;  ///< If it is a row of the operation table.

  /// Whether its operands, but for masks, must all have one lane type.
  [[nodiscard]] bool takes_like_operands() const;
};

/// Null if there is none.
[[nodiscard]] const Function* find_function(std::string_view name);
[[nodiscard]] std::vector<std::string_view> function_names();

using Reducer = Reduction (*)(Expr value);

/// Null if there is none.
[[nodiscard]] Reducer find_reducer(std::string_view name);

/// The type that name_of() gives this name, if any.
[[nodiscard]] std::optional<Type> find_type(std::string_view name);

}  // namespace loopsmith::text
