#include "specializer/text/term.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include <loopsmith/error.hpp>

#include "specializer/targets/describe.hpp"

namespace loopsmith::text {
namespace {

bool is_constant(const Term& term) { return std::holds_alternative<Constant>(term); }

bool fits(Constant number, Lane lane) {
  if (is_signed(number.lane) && ir::sign_extended(number.lane, number.bits) < 0) {
    return is_signed(lane) && ~number.operand().integer() < ir::top_bit(lane);
  }
  return number.bits <= ir::highest_bits(lane);
}

std::string spelling_of(Constant number) {
  std::array<char, 32> buffer{};
  const auto spell = [&](auto value) {
    return std::string(buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), value).ptr);
  };
  if (is_float(number.lane)) return spell(number.operand().real());
  return is_signed(number.lane) ? spell(ir::sign_extended(number.lane, number.bits)) : spell(number.bits);
}

void check_not_truncated(Constant number, Lane lane) {
  if (is_float(number.lane) && lanes::contains(lanes::bits, lane)) {
    throw Error("the floating-point number " + spelling_of(number) + " is used as " + name_of(lane) +
                "; convert one side, as in f32(...)");
  }
}

Expr node_of(Constant number) {
  ir::Graph& graph = ir::Graph::current();
  return graph.expr(graph.constant(number.lane, std::array{number.bits}), true);
}

/// The lane in which to compute when all the operands are plain numbers.
Lane lane_among(std::span<const Term> numbers, LaneSet accepts, Lane narrowest) {
  Lane lane = (accepts & lanes::integers) == 0 ? Lane::f64 : narrowest;
  for (const Term& term : numbers) {
    const auto number = std::get<Constant>(term);
    if (lane == Lane::f64 || number.lane == Lane::f64) return Lane::f64;
    if (lane != Lane::u64 && !fits(number, lane)) lane = number.lane;
  }
  return lane;
}

std::vector<Operand> operands_of(std::span<const Term> terms, std::size_t masks, LaneSet accepts,
                                 Lane narrowest) {
  const std::span<const Term> values = terms.subspan(masks);
  const auto model = std::ranges::find_if_not(values, is_plain);
  std::vector<Operand> operands;
  operands.reserve(terms.size());
  for (const Term& term : terms) {
    if (!is_plain(term)) {
      operands.emplace_back(value_of(term));
    } else if (const auto number = std::get<Constant>(term); model == values.end()) {
      operands.emplace_back(node_of(fit(number, lane_among(values, accepts, narrowest))));
    } else {
      check_not_truncated(number, type_of(*model).lane);
      operands.push_back(number.operand());
    }
  }
  return operands;
}

}  // namespace

Constant Constant::natural(std::uint64_t number) {
  return {std::in_range<std::int64_t>(number) ? Lane::i64 : Lane::u64, true, number};
}

Constant Constant::real(double number) { return {Lane::f64, true, std::bit_cast<std::uint64_t>(number)}; }

Operand Constant::operand() const {
  if (is_float(lane)) return ir::number_of(lane, bits);
  return is_signed(lane) ? Operand(ir::sign_extended(lane, bits)) : Operand(bits);
}

bool is_plain(const Term& term) { return is_constant(term) && std::get<Constant>(term).plain; }

Type type_of(const Term& term) {
  return is_constant(term) ? Type(std::get<Constant>(term).lane) : std::get<Expr>(term).type();
}

Term compute(std::span<const Term> terms, const Formula& formula, LaneSet accepts, std::size_t masks) {
  if (std::ranges::all_of(terms, is_constant)) {
    // A Builder only records, so the folding is done in a graph of its own.
    const ir::Graph scratch(ir::Graph::current().program().name, Target{}, Shape::line, Convention::packed,
                            targets::pipeline(Target{}));
    const Expr result = formula(operands_of(terms, masks, accepts, Lane::i64));
    const ir::Node& node = scratch[scratch.ref_of(result)];
    const Lane lane = node.type.lane;
    if (node.op == Op::constant && node.type.channels == 1 && lane != Lane::f16) {
      const bool plain = lane != Lane::boolean && std::ranges::all_of(terms.subspan(masks), is_plain);
      return plain && lane == Lane::u64 ? Constant::natural(node.payload)
                                        : Constant{lane, plain, node.payload};
    }
  }
  return formula(operands_of(terms, masks, accepts, Lane::i32));
}

Term convert(Term term, const std::function<Expr(Expr)>& conversion) {
  if (auto* number = std::get_if<Constant>(&term)) number->plain = false;
  return compute({&term, 1},
                 [&](std::span<const Operand> operands) { return conversion(operands[0].value()); });
}

Constant fit(Constant number, Lane lane) {
  const double real = number.operand().real();
  if (is_float(lane)) {
    const std::uint64_t bits = number.lane == lane ? number.bits : ir::float_bits(lane, real);
    if (std::isinf(real) || !std::isinf(ir::number_of(lane, bits))) return {lane, false, bits};
  } else {
    Constant whole = number;
    if (is_float(number.lane) && real == std::trunc(real) && real >= -0x1p63 && real < 0x1p64) {
      whole = real < 0
                  ? Constant{Lane::i64, true, static_cast<std::uint64_t>(static_cast<std::int64_t>(real))}
                  : Constant::natural(static_cast<std::uint64_t>(real));
    }
    if (!is_float(whole.lane) && fits(whole, lane)) {
      return {lane, false, whole.operand().integer() & ir::all_ones(lane)};
    }
  }
  throw Error("the number " + spelling_of(number) + " does not fit " + name_of(lane));
}

Term conform(const Term& term, Type type) {
  if (is_plain(term)) {
    const auto number = std::get<Constant>(term);
    check_not_truncated(number, type.lane);
    if (type.lane == Lane::f16) return constant(type, number.operand());
    return conform(fit(number, type.lane), type);
  }
  const Type own = type_of(term);
  if (own == type) return term;
  if (own == Type(type.lane)) return splat(value_of(term), type.channels);
  throw Error("expected " + name_of(type) + " but got " + name_of(own) +
              (own.lane == type.lane ? "" : "; convert it with " + name_of(type.lane) + "(...)"));
}

Expr value_of(const Term& term) {
  if (!is_constant(term)) return std::get<Expr>(term);
  const auto number = std::get<Constant>(term);
  return node_of(number.plain ? fit(number, lane_among({&term, 1}, lanes::all, Lane::i32)) : number);
}

Constant constant_of(const Term& term, std::string_view role) {
  if (!is_constant(term)) throw Error(std::string(role) + " must be a constant");
  return std::get<Constant>(term);
}

int integer_of(const Term& term, std::string_view role) {
  const Constant number = constant_of(term, role);
  if (!is_integer(number.lane)) {
    throw Error(std::string(role) + " must be an integer, not " + name_of(number.lane));
  }
  if (!fits(number, Lane::i32))
    throw Error(spelling_of(number) + " is out of range for " + std::string(role));
  return static_cast<int>(number.operand().integer());
}

void require_mask(const Term& term) {
  if (type_of(term).lane == Lane::boolean) return;
  throw Error("a condition must be bool, not " + (is_plain(term) ? "a number" : name_of(type_of(term))) +
              "; compare it, as in n != 0");
}

}  // namespace loopsmith::text
