// What an expression comes to: a number that is known now, or a value of the kernel being built.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <variant>

#include <loopsmith/expr.hpp>

namespace loopsmith::text {

/// One lane. A plain number, such as a literal, takes the type of what stands beside it; until then it is
/// held as f64 or i64, or as u64 if it needs to be.
struct Constant {
  Lane lane = Lane::i64;
  bool plain = true;
  std::uint64_t bits = 0;

  [[nodiscard]] static Constant natural(std::uint64_t number);
  [[nodiscard]] static Constant real(double number);
  [[nodiscard]] static Constant truth(bool value) { return {Lane::boolean, false, value ? 1U : 0U}; }

  /// As a C++ number.
  [[nodiscard]] Operand operand() const;
};

using Term = std::variant<Constant, Expr>;
using Formula = std::function<Expr(std::span<const Operand>)>;

// All of these throw Error with the cause alone, or as the kernel language does.

[[nodiscard]] bool is_plain(const Term& term);
[[nodiscard]] Type type_of(const Term& term);

/// `formula` of the terms. If all are constants then so is the result, computed by the compiler's own folder.
/// The first `masks` terms do not affect the type; `accepts` lets `sqrt(2)` take its integer as a float.
[[nodiscard]] Term compute(std::span<const Term> terms, const Formula& formula, LaneSet accepts = lanes::all,
                           std::size_t masks = 0);

/// As `compute`, for a formula that chooses the type of its result.
[[nodiscard]] Term convert(Term term, const std::function<Expr(Expr)>& conversion);

/// `number` in a lane that it must fit, floats being rounded.
[[nodiscard]] Constant fit(Constant number, Lane lane);

/// What assigning `term` to something of `type` stores: a plain number takes the type, one channel is
/// repeated, and anything else must match.
[[nodiscard]] Term conform(const Term& term, Type type);

/// As a value of the kernel. A plain number becomes i32 if it can, as a C++ literal would.
[[nodiscard]] Expr value_of(const Term& term);

/// `role` names the term in the message, as in "a margin".
[[nodiscard]] Constant constant_of(const Term& term, std::string_view role);
[[nodiscard]] int integer_of(const Term& term, std::string_view role);
void require_mask(const Term& term);

}  // namespace loopsmith::text
