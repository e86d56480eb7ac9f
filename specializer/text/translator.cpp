#include "specializer/text/translator.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <string>
#include <utility>

#include "specializer/text/bindings.hpp"

namespace loopsmith::text {
namespace {

// Costly work counts as several steps, so that the limit on steps also bounds time and memory.
constexpr std::size_t steps_per_composite = 100;
constexpr std::size_t table_bytes_per_step = 1024;

/// What a symbol stands for at this point of the script.
struct Cell {
  std::optional<Term> value;
  std::variant<std::monostate, Numbers, In<Any>, Out<Any>, InOut<Any>, Table<Any>, Result<Any>, State<Any>,
               Carried<Any>, Kept<Any>>
      handle;
};

/// A call of one of the text's functions, while its body is being run.
struct Activation {
  const UserFunction* function;
  Position called_at;
  std::optional<Type> wanted;  ///< The type that the result is declared with, or about to be assigned to.
  std::optional<Term> result = {};
};

/// An operand that may not have been evaluated yet.
using Pending = std::variant<Term, const Expression*>;

bool is_conditional(const Pending& operand) {
  const auto* expression = std::get_if<const Expression*>(&operand);
  return expression && (*expression)->kind == Expression::Kind::conditional;
}

class Translator {
 public:
  Translator(const Script& script, std::size_t steps)
      : script_(script), builder_(script.name), cells_(script.symbols.size()), most_steps_(steps) {}

  DynamicKernel run(std::span<const Binding> bindings) {
    given_ = match(script_, bindings);
    try {
      run(script_.body);
      check_outputs();
      return builder_.finish();
    } catch (const Error& error) {
      throw Fault(here_, cause_of(error, script_) + call_chain());
    }
  }

 private:
  void spend(std::size_t steps) {
    steps_ += steps;
    if (steps_ <= most_steps_) return;
    throw Error("the kernel takes more than " + std::to_string(most_steps_) +
                " steps, with its loops unrolled and its calls expanded; does every for loop end?");
  }

  /// The calls that led to an error: the innermost, and the one in the kernel itself.
  [[nodiscard]] std::string call_chain() const {
    const auto shown = [](const Activation& call) {
      return quote(call.function->name) + ", called on line " + std::to_string(call.called_at.line);
    };
    if (calls_.empty()) return "";
    return " (in " + shown(calls_.back()) + (calls_.size() > 1 ? ", within " + shown(calls_.front()) : "") +
           ")";
  }

  [[nodiscard]] bool has_returned() const { return !calls_.empty() && calls_.back().result; }

  [[nodiscard]] std::string name(SymbolId id) const { return quote(script_.symbols[id].name); }

  void run(const Block& block) {
    for (const Statement& statement : block) {
      here_ = statement.at;
      spend(1);
      std::visit([this](const auto& form) { run(form); }, statement.form);
      if (has_returned()) return;
    }
  }

  void run(const Declaration& declared) {
    const Symbol& symbol = script_.symbols[declared.symbol];
    const Type type = *symbol.type;
    Cell& cell = cells_[declared.symbol];
    using enum Symbol::Kind;
    switch (symbol.kind) {
      case in:
      case out:
      case in_out: declare_array(declared); break;
      case state: cell.value = Expr(cell.handle.emplace<State<Any>>(builder_.state(type))); break;
      case kept: cell.handle.emplace<Kept<Any>>(builder_.kept(type)); break;
      case uniform: cell.value = Expr(builder_.uniform(type)); break;
      case table:
        cell.handle.emplace<Table<Any>>(builder_.table(type, entries(declared).value_or(dynamic_size)));
        break;
      case result: cell.handle.emplace<Result<Any>>(builder_.result(type)); break;
      case array: cell.handle.emplace<Numbers>(numbers(declared)); break;
      default: cell.value = numbers(declared)[0];
    }
  }

  void declare_array(const Declaration& declared) {
    const Symbol& symbol = script_.symbols[declared.symbol];
    const Type type = *symbol.type;
    Cell& cell = cells_[declared.symbol];
    const auto [left, right, top, bottom] = integers(declared.margins, 0, "a margin");
    const Margins margins{left, right, top, bottom};
    const std::array factors = integers(declared.subsampling, 1, "a factor of subsampling");
    const std::array rate = integers(declared.rate, 1, "a rate");
    const auto declare_rate = [&](const auto& array) {
      if (!declared.subsampling.empty()) array.declare_subsampling(factors[0], factors[1]);
      if (declared.rate.empty()) return;
      if (factors[0] != 1) throw Error("beside 'rate', only rows can be subsampled, as in subsampled(1, 2)");
      array.declare_rate(rate[0], rate[1]);
    };

    if (!declared.bits.empty()) {
      const int bits = integers(declared.bits, 0, "the width of a field")[0];
      if (type.channels > 1) throw Error("a bit field has one channel, so it cannot be " + name_of(type));
      if (symbol.kind == Symbol::Kind::in) {
        cell.value = Expr(cell.handle.emplace<In<Any>>(builder_.packed_in(type.lane, bits)));
      } else {
        cell.handle.emplace<Out<Any>>(builder_.packed_out(type.lane, bits));
      }
    } else if (symbol.kind == Symbol::Kind::out) {
      declare_rate(cell.handle.emplace<Out<Any>>(builder_.out(type)));
    } else if (symbol.kind == Symbol::Kind::in_out) {
      const auto& array = cell.handle.emplace<InOut<Any>>(builder_.in_out(type));
      array.declare_margins(margins);
      cell.value = Expr(array);
    } else {
      const auto& array = cell.handle.emplace<In<Any>>(builder_.in(type));
      array.declare_margins(margins);
      declare_rate(array);
      if (declared.edge != EdgeMode::none) array.declare_edges(declared.edge);
      if (declared.positions) array.declare_positions(starts(*declared.positions));
      cell.value = Expr(array);
    }
  }

  std::vector<std::int32_t> starts(SymbolId id) {
    const auto& array = std::get<Numbers>(cells_[id].handle);
    spend(array.bytes().size() / table_bytes_per_step);
    std::vector<std::int32_t> all(array.size());
    std::memcpy(all.data(), array.bytes().data(), array.bytes().size());
    return all;
  }

  std::optional<std::size_t> entries(const Declaration& declared) {
    if (!declared.entries) return std::nullopt;
    const int count = integer_of(evaluate(*declared.entries), "the number of entries");
    if (count < 1) throw Error(name(declared.symbol) + " needs at least one entry");
    return count;
  }

  Numbers numbers(const Declaration& declared) {
    const Symbol& symbol = script_.symbols[declared.symbol];
    const std::optional<std::size_t> count = entries(declared);
    std::optional<Numbers>& values = given_[declared.symbol];
    if (!values) {
      values.emplace(symbol.type->lane);
      for (const Expression& each : declared.defaults) {
        values->append(constant_of(conform(evaluate(each), *symbol.type), "the default of a const"));
      }
    }
    here_ = symbol.at;
    if (values->size() == 0)
      throw Error("no value is given for " + name(declared.symbol) + ", which has no default");
    if (count && *count != values->size()) {
      throw Error(name(declared.symbol) + " has " + std::to_string(*count) + " entries, but " +
                  std::to_string(values->size()) + " are given");
    }
    return *std::move(values);
  }

  void run(const Assignment& assigned) {
    const Position at = here_;
    Cell& cell = cells_[assigned.symbol];
    if (assigned.reducer) {
      const Expr value = value_of(evaluate(assigned.value));
      here_ = at;
      std::get<Result<Any>>(cell.handle) = assigned.reducer(value);
      cell.value = value;
      return;
    }

    std::optional<Type> type = script_.symbols[assigned.symbol].type;
    if (!type && !assigned.defines && !is_plain(*cell.value)) type = type_of(*cell.value);
    Term term = evaluate(assigned.value, type);
    here_ = at;
    if (!type && !assigned.defines && type_of(*cell.value) == Lane::f64 && is_plain(term)) {
      // After `let k = 0.5; k = 1;`, k / 2 must not be a division of integers.
      term = Constant::real(std::get<Constant>(term).operand().real());
    }
    cell.value = type ? conform(term, *type) : term;
    store(cell);
  }

  /// Passes a name's new value on to the output or state that it stands for. A loop can have no such effect,
  /// so there it waits for the end.
  void store(Cell& cell) const {
    if (open_loops_ > 0) return;
    const auto assign = [&cell](auto* target) {
      if (target) cell.value = Expr(*target = value_of(*cell.value));
    };
    assign(std::get_if<Out<Any>>(&cell.handle));
    assign(std::get_if<InOut<Any>>(&cell.handle));
    assign(std::get_if<State<Any>>(&cell.handle));
    assign(std::get_if<Carried<Any>>(&cell.handle));
  }

  void run(const Repetition& repeated) {
    const Position at = here_;
    InnerLoop loop(value_of(evaluate(repeated.count)));
    here_ = at;
    spend(repeated.accumulators.size());
    cells_[repeated.counter].value = Expr(loop.counter());
    for (const SymbolId id : repeated.accumulators) {
      std::optional<Term>& value = cells_[id].value;
      if (!value || is_plain(*value)) {
        throw Error(name(id) + " is assigned in this loop, so it needs " +
                    (value ? "a type; declare it with one in place of 'let'" : "a value before it"));
      }
      value = loop.carry(value_of(*value));
    }

    ++open_loops_;
    run(repeated.body);
    --open_loops_;

    here_ = at;
    std::vector<Operand> next;
    next.reserve(repeated.accumulators.size());
    for (const SymbolId id : repeated.accumulators) next.emplace_back(value_of(*cells_[id].value));
    for (std::size_t i = 0; const Expr& last : loop.finish(next)) {
      Cell& cell = cells_[repeated.accumulators[i++]];
      cell.value = last;
      store(cell);
    }
  }

  void run(const Carrying& carried) {
    if (open_loops_ > 0) throw Error("a value cannot be carried inside 'repeat'; declare it before the loop");
    const Position at = here_;
    const std::optional<Type> type = script_.symbols[carried.symbol].type;
    const Term initial = evaluate(carried.initial, type);
    here_ = at;
    if (!type && is_plain(initial)) throw Error(name(carried.symbol) + " needs a type, as in carried f32");
    Cell& cell = cells_[carried.symbol];
    const Expr first = value_of(type ? conform(initial, *type) : initial);
    cell.value = Expr(cell.handle.emplace<Carried<Any>>(first.type(), first));
  }

  void run(const Keeping& kept) {
    const Position at = here_;
    const Type type = *script_.symbols[kept.symbol].type;
    const Term mask = evaluate(kept.mask);
    require_mask(mask);
    Cell& cell = cells_[kept.symbol];
    cell.value = conform(evaluate(kept.value, type), type);
    here_ = at;
    std::get<Kept<Any>>(cell.handle).keep(value_of(mask), value_of(*cell.value));
  }

  void run(const Choice& choice) {
    std::size_t taken = 0;
    while (taken < choice.conditions.size() && !holds(choice.conditions[taken])) ++taken;
    if (taken < choice.blocks.size()) run(choice.blocks[taken]);
  }

  void run(const Loop& loop) {
    while (!has_returned() && holds(loop.condition)) run(loop.body);
  }

  void run(const Annotation& note) {
    spend(note.text.size());
    annotate(value_of(evaluate(note.value)), note.text);
  }

  void run(const Return& returned) {
    const Term term = evaluate(returned.value, calls_.back().wanted);
    const std::optional<Type> declared = calls_.back().function->result;
    calls_.back().result = declared ? conform(term, *declared) : term;
  }

  // Without recursion a function is never active twice, so each of its names needs only one cell. The
  // operands may call the same function, so all are evaluated before any is stored.
  Term invoke(const Expression& call, std::optional<Type> wanted) {
    const UserFunction& function = script_.functions[call.callee];
    std::vector<Term> operands;
    for (const SymbolId parameter : function.parameters) {
      const std::optional<Type> type = script_.symbols[parameter].type;
      const Term term = evaluate(call.operands[operands.size()], type);
      operands.push_back(type ? conform(term, *type) : term);
    }
    for (std::size_t i = 0; i < operands.size(); ++i) cells_[function.parameters[i]].value = operands[i];

    calls_.push_back({&function, call.at, function.result ? function.result : wanted});
    run(function.body);
    here_ = function.at;
    const std::optional<Term> result = calls_.back().result;
    if (!result) throw Error("the function ends without a 'return'");
    calls_.pop_back();
    return *result;
  }

  bool holds(const Expression& condition) {
    const Term term = evaluate(condition);
    require_mask(term);
    if (const auto* known = std::get_if<Constant>(&term)) return known->bits != 0;
    throw Error("'if' and 'for' decide on constants, and this is not one; choose between values with ?:");
  }

  void check_outputs() {
    for (SymbolId id = 0; id < cells_.size(); ++id) {
      const Symbol& symbol = script_.symbols[id];
      if (cells_[id].value || !symbol.is_output()) continue;
      here_ = symbol.at;
      throw Error("the output " + name(id) + " is never assigned");
    }
    here_ = {};
  }

  /// Leaves `here_` at the expression. `wanted` is the type that it is about to be assigned to.
  Term evaluate(const Expression& expression, std::optional<Type> wanted = {}) {
    here_ = expression.at;
    spend(1);
    const Term term = dispatch(expression, wanted);
    here_ = expression.at;
    return term;
  }

  Term dispatch(const Expression& expression, std::optional<Type> wanted) {
    const SymbolId id = expression.symbol;
    using enum Expression::Kind;
    switch (expression.kind) {
      case name:
        if (!cells_[id].value) throw Error(this->name(id) + " is read before it is assigned");
        return *cells_[id].value;
      case call: return apply(expression, {});
      case invocation: return invoke(expression, wanted);
      case chain: return fold(expression);
      case conditional: return choose(expression, wanted);
      case entry: return look_up(expression);
      case neighbour:
      case Expression::Kind::run: return read_near(expression);
      case length:
        if (const auto* table = std::get_if<Table<Any>>(&cells_[id].handle)) return Expr(table->size());
        return Constant::natural(std::get<Numbers>(cells_[id].handle).size());
      default: return expression.number;
    }
  }

  Term read_near(const Expression& read) {
    std::span<const Expression> operands = read.operands;
    int items = 1;
    if (read.kind == Expression::Kind::run) {
      items = integer_of(evaluate(operands.front()), "the length of a run");
      operands = operands.subspan(1);
    }
    std::array<Operand, 2> offsets{0, 0};
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const Term offset = evaluate(operands[i]);
      const auto* value = std::get_if<Expr>(&offset);
      offsets.at(i) = value ? Operand(*value) : Operand(integer_of(offset, "the offset of a neighbour"));
    }
    here_ = read.at;
    const Cell& cell = cells_[read.symbol];
    if (const auto* array = std::get_if<In<Any>>(&cell.handle))
      return array->run(items, offsets[0], offsets[1]);
    return std::get<InOut<Any>>(cell.handle).run(items, offsets[0], offsets[1]);
  }

  std::array<int, 4> integers(std::span<const Expression> expressions, int absent, std::string_view role) {
    const Position at = here_;
    std::array values{absent, absent, absent, absent};
    for (std::size_t i = 0; i < expressions.size(); ++i)
      values.at(i) = integer_of(evaluate(expressions[i]), role);
    here_ = at;
    return values;
  }

  Term evaluate(const Pending& operand, std::optional<Type> wanted = {}) {
    const auto* expression = std::get_if<const Expression*>(&operand);
    return expression ? evaluate(**expression, wanted) : std::get<Term>(operand);
  }

  /// Conditionals come last, so that `c ? 1 : 0` can take the type of what stands beside it.
  std::vector<Term> evaluate_alike(std::span<const Pending> operands, std::optional<Type> wanted) {
    std::vector<Term> terms(operands.size());
    for (const bool conditionals : {false, true}) {
      for (std::size_t i = 0; i < terms.size(); ++i) {
        if (is_conditional(operands[i]) != conditionals) continue;
        terms[i] = evaluate(operands[i], wanted);
        if (!wanted && !is_plain(terms[i]) && type_of(terms[i]).lane != Lane::boolean)
          wanted = type_of(terms[i]);
      }
    }
    return terms;
  }

  /// The call's own operands follow those that are given.
  Term apply(const Expression& call, std::vector<Pending> operands) {
    const Function& function = *call.function;
    for (const Expression& operand : call.operands) operands.emplace_back(&operand);
    if (!function.takes_like_operands()) {
      for (Pending& operand : operands) operand = evaluate(operand);
    }
    const std::vector<Term> terms = evaluate_alike(operands, {});
    here_ = call.at;
    if (info(function.op).kind == OpInfo::Kind::composite) spend(steps_per_composite);
    return function.apply({terms, call.type, function.op});
  }

  Term fold(const Expression& chain) {
    Pending left = &chain.operands.front();
    for (const Expression& link : std::span(chain.operands).subspan(1)) {
      spend(1);
      if (const std::string_view symbol = link.function->name; symbol == "||" || symbol == "&&") {
        const auto* known = std::get_if<Constant>(&left.emplace<Term>(evaluate(left)));
        if (known && known->lane == Lane::boolean && (known->bits != 0) == (symbol == "||")) continue;
      }
      left = apply(link, {left});
    }
    return evaluate(left);
  }

  Term choose(const Expression& conditional, std::optional<Type> wanted) {
    const Term mask = evaluate(conditional.operands[0]);
    require_mask(mask);
    if (const auto* known = std::get_if<Constant>(&mask)) {
      return evaluate(conditional.operands[known->bits != 0 ? 1 : 2], wanted);
    }
    std::vector<Term> terms = evaluate_alike(
        std::array<Pending, 3>{mask, &conditional.operands[1], &conditional.operands[2]}, wanted);
    here_ = conditional.at;
    if (wanted && is_plain(terms[1]) && is_plain(terms[2])) terms[1] = conform(terms[1], wanted->lane);
    return conditional.function->apply({terms, {}, Op::select});
  }

  Term look_up(const Expression& entry) {
    const Term index = evaluate(entry.operands[0]);
    const Cell& cell = cells_[entry.symbol];
    if (const auto* table = std::get_if<Table<Any>>(&cell.handle)) {
      return table->read(entry.type.value_or(*script_.symbols[entry.symbol].type), value_of(index));
    }
    const auto& array = std::get<Numbers>(cell.handle);
    if (const auto* varying = std::get_if<Expr>(&index)) {
      spend(array.bytes().size() / table_bytes_per_step);
      return lookup(array.lane(), array.bytes(), *varying);
    }
    const int position = integer_of(index, "an index");
    if (position >= 0 && std::cmp_less(position, array.size())) return array[position];
    throw Error(name(entry.symbol) + " has no entry " + std::to_string(position) + "; its last is " +
                std::to_string(array.size() - 1));
  }

  const Script& script_;
  Builder builder_;
  std::vector<std::optional<Numbers>> given_;
  std::vector<Cell> cells_;
  std::vector<Activation> calls_;  // Outermost first.
  Position here_;                  // Where an Error that is thrown now belongs.
  int open_loops_ = 0;             // Of `repeat`.
  std::size_t steps_ = 0;
  std::size_t most_steps_;
};

}  // namespace

DynamicKernel translate(const Script& script, std::span<const Binding> bindings, std::size_t steps) {
  return Translator(script, steps).run(bindings);
}

}  // namespace loopsmith::text
