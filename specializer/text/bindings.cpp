#include "specializer/text/bindings.hpp"

#include <algorithm>
#include <cstring>
#include <string>
#include <unordered_map>

#include "specializer/ir/arithmetic.hpp"
#include "specializer/text/lexer.hpp"

namespace loopsmith::text {
namespace {

Constant constant_at(Lane lane, std::span<const std::byte> bytes, std::size_t index) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &bytes[index * size_of(lane)], size_of(lane));
  if (lane != Lane::f16) return {lane, false, bits};
  return Constant::real(ir::arithmetic::from_half(Half{static_cast<std::uint16_t>(bits)}));
}

Constant signed_number(Lexer& tokens) {
  const bool negative = tokens.accept("-");
  if (!negative) tokens.accept("+");
  const std::optional<Constant> named = named_number(tokens.peek().text);
  const Constant number = tokens.expect(named ? Token::Kind::word : Token::Kind::number, "a number").number;
  const Term term = named.value_or(number);
  return std::get<Constant>(negative ? find_function("-")->apply({{&term, 1}, {}, Op::neg}) : term);
}

void append_all(Numbers& numbers, const std::string& spelling) {
  Lexer tokens(spelling);
  const bool braced = tokens.accept("{");
  do {
    numbers.append(signed_number(tokens));
  } while (tokens.accept(","));
  if (braced) tokens.expect("}");
  tokens.expect(Token::Kind::end, "',' or the end");
}

void append_all(Numbers& numbers, const Binding::Numbers& given) {
  if (static_cast<int>(given.lane) >= lane_count || given.bytes.size() % size_of(given.lane) != 0) {
    throw Error("its bytes are not a whole number of lanes");
  }
  for (std::size_t i = 0; i < given.bytes.size() / size_of(given.lane); ++i) {
    numbers.append(constant_at(given.lane, given.bytes, i));
  }
}

Numbers numbers_for(const Symbol& symbol, const Binding& binding) {
  Numbers numbers(symbol.type->lane);
  std::visit([&numbers](const auto& value) { append_all(numbers, value); }, binding.value);
  if (numbers.size() == 0) throw Error("it has no numbers");
  if (symbol.kind == Symbol::Kind::constant && numbers.size() > 1) {
    const bool spelled = std::holds_alternative<std::string>(binding.value);
    throw Error("it must be one number, not " + std::to_string(numbers.size()) +
                (spelled ? "; a fraction is written with a point, as in 0.5" : ""));
  }
  return numbers;
}

[[noreturn]] void refuse_unknown(const Script& script, std::string_view name) {
  if (std::ranges::count(script.argument_names, name) != 0) {
    throw Fault({}, quote(name) + " is not a constant: it is passed with each call");
  }
  std::vector<std::string_view> names(script.constants.size());
  std::ranges::transform(script.constants, names.begin(), &TextConstant::name);
  std::string hint = suggestion(name, names);
  if (hint.empty()) {
    constexpr std::size_t listed = 10;
    hint = names.empty() ? "; it has none" : "; it has ";
    for (std::size_t i = 0; i < std::min(names.size(), listed); ++i)
      hint += (i > 0 ? ", " : "") + quote(names[i]);
    if (names.size() > listed) hint += " and more";
  }
  throw Fault({}, "the kernel has no constant " + quote(name) + hint);
}

}  // namespace

void Numbers::append(Constant number) {
  if (bytes_.size() >= limits::baked_table_bytes) {
    throw Error("it is larger than " + std::to_string(limits::baked_table_bytes) + " bytes; declare a table");
  }
  const std::uint64_t bits = fit(number, lane_).bits;
  const auto lane = std::as_bytes(std::span(&bits, 1)).first(size_of(lane_));
  for (const std::byte byte : lane) bytes_.push_back(byte);
}

Constant Numbers::operator[](std::size_t index) const { return constant_at(lane_, bytes_, index); }

std::vector<std::optional<Numbers>> match(const Script& script, std::span<const Binding> bindings) {
  std::unordered_map<std::string_view, SymbolId> constants;
  for (SymbolId id = 0; const Symbol& symbol : script.symbols) {
    if (!symbol.is_argument() && symbol.kind != Symbol::Kind::local) constants.emplace(symbol.name, id);
    ++id;
  }
  std::vector<std::optional<Numbers>> given(script.symbols.size());
  for (const Binding& binding : bindings) {
    const auto found = constants.find(binding.name);
    if (found == constants.end()) refuse_unknown(script, binding.name);
    const Symbol& symbol = script.symbols[found->second];
    if (given[found->second]) throw Fault(symbol.at, quote(symbol.name) + " is given two values");
    try {
      given[found->second] = numbers_for(symbol, binding);
    } catch (const Error& error) {
      throw Fault(symbol.at,
                  "the value given for " + quote(symbol.name) + " is wrong: " + cause_of(error, script));
    }
  }
  return given;
}

}  // namespace loopsmith::text
