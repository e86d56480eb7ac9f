#include "specializer/text/functions.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <memory>
#include <string>
#include <utility>

#include <loopsmith/error.hpp>

namespace loopsmith::text {
namespace {

using Operands = std::span<const Operand>;

Term operation(Op op, std::span<const Term> terms) {
  const bool masked = op == Op::select || op == Op::guard;
  if (masked) require_mask(terms[0]);
  return compute(
      terms, [op](Operands operands) { return operate(op, operands); }, info(op).accepts, masked ? 1 : 0);
}

template <class... Terms>
Term of(Op op, const Terms&... terms) {
  return operation(op, std::array{Term(terms)...});
}

Term row(const Call& call) { return operation(call.op, call.terms); }

Term negate(const Call& call) {
  const Term& term = call.terms[0];
  if (!is_plain(term) || type_of(term) != Lane::u64) return of(Op::neg, term);
  constexpr std::uint64_t lowest = std::uint64_t{1} << 63U;
  if (std::get<Constant>(term).bits != lowest) throw Error("the negative of this number does not fit i64");
  return Constant{Lane::i64, true, lowest};
}

template <Op op>
Term swapped(const Call& call) {
  return of(op, call.terms[1], call.terms[0]);
}

Term logical_not(const Call& call) {
  return of(Op::select, call.terms[0], Constant::truth(false), Constant::truth(true));
}

Term logical_and(const Call& call) {
  require_mask(call.terms[1]);
  return of(Op::select, call.terms[0], call.terms[1], Constant::truth(false));
}

Term logical_or(const Call& call) {
  require_mask(call.terms[1]);
  return of(Op::select, call.terms[0], Constant::truth(true), call.terms[1]);
}

Term complement(const Call& call) {
  return compute(call.terms, [](Operands operands) { return ~operands[0].value(); });
}

Term clamped(const Call& call) {
  return of(Op::min, of(Op::max, call.terms[0], call.terms[1]), call.terms[2]);
}

void require_typed(const Term& term) {
  if (is_plain(term)) throw Error("this needs a number with a type; give it one, as in u32(1)");
}

Term wide_products(const Call& call) {
  const auto model = std::ranges::find_if_not(call.terms, is_plain);
  require_typed(model == call.terms.end() ? call.terms[0] : *model);
  const Lane lane = type_of(*model).lane;
  if (!is_integer(lane) || size_of(lane) == 8) throw Error(name_of(lane) + " has no wider integer type");
  const Lane wider = integer_lane(2 * size_of(lane), is_signed(lane));
  std::array<Term, 4> wide;
  std::ranges::transform(call.terms, wide.begin(), [&](const Term& term) {
    return convert(conform(term, type_of(term).with(lane)),
                   [wider](Expr value) { return cast(wider, value); });
  });
  const Term first = of(Op::mul, wide[0], wide[1]);
  return of(Op::add, first, of(Op::mul, wide[2], wide[3]));
}

/// `f32(v)` converts every channel. `f32x4(...)` converts its parts, and repeats or combines them.
Term construct(const Call& call) {
  const Type type = *call.type;
  std::vector<Term> parts;
  for (const Term& term : call.terms) {
    parts.push_back(convert(term, [type](Expr value) { return cast(type.lane, value); }));
  }
  if (parts.size() == 1) return type.channels == 1 ? parts[0] : conform(parts[0], type);
  return conform(compute(parts, [](Operands operands) { return combine(operands); }), type);
}

Term saturated(const Call& call) {
  const Type type = *call.type;
  const Term result = convert(call.terms[0], [type](Expr value) { return saturate(type.lane, value); });
  return type.channels == 1 ? result : conform(result, type);
}

Term reinterpreted(const Call& call) {
  require_typed(call.terms[0]);
  Type type = *call.type;
  if (type.channels == 1) type = {type.lane, std::max(1, type_of(call.terms[0]).size() / type.size())};
  return convert(call.terms[0], [type](Expr value) { return bit_cast(type, value); });
}

Term swizzled(const Call& call) {
  require_typed(call.terms[0]);
  std::vector<int> channels;
  for (const Term& term : call.terms.subspan(1)) channels.push_back(integer_of(term, "a channel"));
  return convert(call.terms[0], [&channels](Expr value) { return swizzle(value, channels); });
}

Term repeated(const Call& call) {
  require_typed(call.terms[0]);
  const int channels = integer_of(call.terms[1], "the number of channels");
  return convert(call.terms[0], [channels](Expr value) { return splat(value, channels); });
}

Term combined(const Call& call) {
  if (std::ranges::all_of(call.terms, is_plain)) require_typed(call.terms[0]);
  return compute(call.terms, [](Operands operands) { return combine(operands); });
}

Term sliced(const Call& call) {
  require_typed(call.terms[0]);
  const int first = integer_of(call.terms[1], "a channel");
  const int channels = integer_of(call.terms[2], "the number of channels");
  return convert(call.terms[0], [=](Expr value) { return slice(value, first, channels); });
}

Term channel_sum(const Call& call) {
  require_typed(call.terms[0]);
  return convert(call.terms[0], [](Expr value) { return sum_channels(value); });
}

Term position(const Call& call) {
  const Type type = call.type.value_or(Lane::i32);
  return conform(index(type.lane), type);
}

Term row_position(const Call&) { return Expr(y()); }

constexpr auto functions = [] {
  using enum Function::TypeArgument;
  constexpr std::array extras{
      Function{"-", 1, 1, negate},
      Function{"!", 1, 1, logical_not},
      Function{"~", 1, 1, complement},
      Function{">", 2, 2, swapped<Op::lt>},
      Function{">=", 2, 2, swapped<Op::le>},
      Function{"&&", 2, 2, logical_and},
      Function{"||", 2, 2, logical_or},
      Function{"clamp", 3, 3, clamped},
      Function{"mul_add_wide", 4, 4, wide_products},
      Function{"cast", 1, max_channels, construct, required},
      Function{"saturate", 1, 1, saturated, required},
      Function{"bit_cast", 1, 1, reinterpreted, required},
      Function{"swizzle", 2, 1 + max_channels, swizzled},
      Function{"splat", 2, 2, repeated},
      Function{"combine", 1, max_channels, combined},
      Function{"guard", 3, 3, row, none, Op::guard},
      Function{"slice", 3, 3, sliced},
      Function{"sum_channels", 1, 1, channel_sum},
      Function{"index", 0, 0, position, optional},
      Function{"x", 0, 0, position},
      Function{"y", 0, 0, row_position},
  };
  // From here on the table holds the optimizer's own operations, which a stored format must not pin down.
  constexpr auto rows = static_cast<std::size_t>(Op::to_int);
  std::array<Function, extras.size() + rows> all{};
  std::ranges::copy(extras, all.begin());
  for (std::size_t i = 0; i < rows; ++i) {
    const auto arity = static_cast<std::size_t>(operations[i].arity);
    all[extras.size() + i] = {operations[i].name, arity, arity, row, none, static_cast<Op>(i)};
  }
  return all;
}();

}  // namespace

bool Function::takes_like_operands() const {
  return apply != construct && apply != swizzled && apply != repeated && apply != sliced;
}

const Function* find_function(std::string_view name) {
  const auto* found = std::ranges::find(functions, name, &Function::name);
  return found == functions.end() ? nullptr : found;
}

std::vector<std::string_view> function_names() {
  std::vector<std::string_view> names(functions.size());
  std::ranges::transform(functions, names.begin(), &Function::name);
  return names;
}

Reducer find_reducer(std::string_view name) {
  using Row = std::pair<std::string_view, Reducer>;
  static constexpr std::array reducers{Row{"sum", sum},       Row{"min_of", min_of}, Row{"max_of", max_of},
                                       Row{"count", count},   Row{"any", any},       Row{"all", all},
                                       Row{"argmin", argmin}, Row{"argmax", argmax}};
  const auto* found = std::ranges::find(reducers, name, &Row::first);
  return found == reducers.end() ? nullptr : found->second;
}

std::optional<Type> find_type(std::string_view name) {
  // Spelled out, since the names in stored files must outlast any change to the enumeration.
  using Row = std::pair<std::string_view, Lane>;
  using enum Lane;
  static constexpr std::array names{Row{"bool", boolean}, Row{"u8", u8},   Row{"i8", i8},   Row{"u16", u16},
                                    Row{"i16", i16},      Row{"u32", u32}, Row{"i32", i32}, Row{"u64", u64},
                                    Row{"i64", i64},      Row{"f16", f16}, Row{"f32", f32}, Row{"f64", f64}};
  int channels = 1;
  if (const std::size_t cross = name.find('x'); cross != std::string_view::npos) {
    const std::string_view digits = name.substr(cross + 1);
    std::from_chars(std::to_address(digits.begin()), std::to_address(digits.end()), channels);
    if (channels < 2 || channels > max_channels || digits != std::to_string(channels)) return std::nullopt;
    name = name.substr(0, cross);
  }
  const auto* found = std::ranges::find(names, name, &Row::first);
  if (found == names.end()) return std::nullopt;
  return Type(found->second, channels);
}

}  // namespace loopsmith::text
