#include "specializer/optimizer/sums.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <tuple>

#include "specializer/optimizer/pairs.hpp"

namespace loopsmith::optimizer {
namespace {

using ir::Ref;

/// The number whose square `t` is, if narrowing has made it a product of unsigned lanes that wrap.
std::optional<Ref> signed_root(const Term& t) {
  if (!t.is(Op::mul) || !t.a().same_as(t.b()) || !t.a().is_extension()) return std::nullopt;
  const Term root = t.a().a();
  const double most = std::max(-root.range.low, root.range.high);
  return ir::Range{0, most * most}.fits(t.lane()) ? std::optional(root.ref()) : std::nullopt;
}

/// Flattens the sum at `root`, marking the sums inside it as `absorbed`.
LinearForm flatten(const Term& root, std::span<const std::uint32_t> uses, std::vector<bool>& absorbed) {
  struct Pending {
    Ref ref;
    std::uint64_t coefficient;
    bool shared;  // Something else needs this node, so taking it apart would repeat its work.
    std::optional<int> channel = {};
  };
  LinearForm form;
  std::vector<Pending> pending{{root.ref(), 1, false}};
  while (!pending.empty()) {
    const Pending next = pending.back();
    pending.pop_back();
    const auto [ref, coefficient, shared, channel] = next;
    const Term t(root.graph(), ref);
    const auto descend = [&](int i, std::uint64_t by) {
      pending.push_back({t.node.operands[i], by, next.shared || uses[t.node.operands[i]] > 1, next.channel});
    };
    const bool linear = t.node.varying && (t.size() == root.size() || !t.range.wrapped);
    const bool unit = coefficient == 1 || -coefficient == 1;
    const bool takes_factors = unit && !shared && !channel;
    if (const std::optional<std::int64_t> number = t.integer()) {
      form.constant += coefficient * *number;
    } else if (linear && t.is_extension()) {
      descend(0, coefficient);
    } else if (linear && is_sum(t.node) &&
               ((unit && !shared) || (t.b().integer() && t.a().fits(Lane::i16)))) {
      absorbed[ref] = !shared && !channel;
      descend(1, t.is(Op::add) ? coefficient : -coefficient);
      descend(0, coefficient);
    } else if (linear && t.is(Op::mul) && !shared && t.b().integer()) {
      descend(0, coefficient * *t.b().integer());
    } else if (linear && t.is(Op::mul) && takes_factors) {
      form.products.push_back({t.node.operands[0], coefficient, t.node.operands[1]});
    } else if (const std::optional<Ref> base = takes_factors ? signed_root(t) : std::nullopt) {
      form.products.push_back({*base, coefficient, base});
    } else if (takes_factors && t.is(Op::swizzle) && t.channel_count() == 1 && is_sum(t.a().node) &&
               uses[t.a().ref()] <= t.a().node.type.channels) {
      pending.push_back({t.a().ref(), coefficient, false, t.node.source_channel(0)});
    } else {
      form.products.push_back({ref, coefficient, {}, channel});
    }
  }
  return form;
}

/// Finds what two sums have in common, as the two directions of a gradient do, so that both pair it alike.
void group_shared_products(LinearForm& one, LinearForm& other, int& groups) {
  const auto is_free = [](const LinearForm::Product& p) { return !p.factor && !p.channel && p.group == 0; };
  for (const std::uint64_t sign : {std::uint64_t{1}, ~std::uint64_t{0}}) {
    std::vector<LinearForm::Product*> shared;
    for (LinearForm::Product& p : one.products) {
      const auto match = std::ranges::find_if(other.products, [&](const LinearForm::Product& q) {
        return is_free(p) && is_free(q) && q.value == p.value && q.coefficient == sign * p.coefficient;
      });
      if (match != other.products.end()) shared.insert(shared.end(), {&p, &*match});
    }
    ++groups;
    for (std::size_t i = 0; i < shared.size() / 4 * 4; ++i) shared[i]->group = groups;
  }
}

/// One product of a sum that is being rebuilt.
struct Addend {
  Term value;
  std::int64_t coefficient;
  std::optional<Term> factor;
  int group = 0;

  [[nodiscard]] bool multiplies() const { return factor || std::abs(coefficient) != 1; }
  [[nodiscard]] bool scales_byte(int least, int most) const {
    return !factor && value.fits(Lane::u8) && value.is_free_in(1) && coefficient >= least &&
           coefficient <= most;
  }
};

class SumBuilder {
 public:
  SumBuilder(Type type, std::uint64_t offset) : type_(type), total_(constant(type, 0)), offset_(offset) {}

  /// Takes the addends that dot_bytes can do in pairs: bytes times signed bytes that cannot saturate.
  void pair_bytes(std::vector<Addend>& addends) {
    pair(
        addends, [](const Addend& x) { return x.scales_byte(INT8_MIN, INT8_MAX); },
        [](const Addend& x, const Addend& y) -> Rewrite {
          const double p = x.value.range.high * static_cast<double>(x.coefficient);
          const double q = y.value.range.high * static_cast<double>(y.coefficient);
          if (!ir::Range{std::min(p, 0.0) + std::min(q, 0.0), std::max(p, 0.0) + std::max(q, 0.0)}.fits(
                  Lane::i16))
            return std::nullopt;
          const Expr values = joined(Lane::u8, x.value, y.value);
          return make(Op::dot_bytes, values, multipliers(Lane::u8, x, y));
        });
    // Larger weights, as of a blend, can be the unsigned operand if the bytes are centred to be the signed
    // one.
    pair(
        addends, [](const Addend& x) { return x.scales_byte(2, UINT8_MAX); },
        [this](const Addend& x, const Addend& y) -> Rewrite {
          if (x.coefficient + y.coefficient > 256) return std::nullopt;
          offset_ += 128 * (x.coefficient + y.coefficient);
          const Expr values = joined(Lane::u8, x.value, y.value) ^ 0x8080;
          return make(Op::dot_bytes, multipliers(Lane::u8, x, y), values);
        });
  }

  /// Takes the addends that dot_words can do in pairs.
  void pair_words(std::vector<Addend>& addends) {
    const auto is_eligible = [](const Addend& x) {
      const ir::Range by = x.factor ? x.factor->range : ir::Range{1, 1};
      const auto k = static_cast<double>(x.coefficient);
      return x.multiplies() && x.value.fits(Lane::i16) &&
             ir::Range{std::min(by.low * k, by.high * k), std::max(by.low * k, by.high * k)}.fits(Lane::i16);
    };
    // Of three channels, the one that is left over does best to stay where the other two are.
    const auto is_of_channels = [&](const Addend& x) {
      return is_eligible(x) && x.factor && reads_channel(x.value);
    };
    if (std::ranges::count_if(addends, is_of_channels) == 3 &&
        std::ranges::count_if(addends, is_eligible) == 3) {
      const Term zero = constant(type_, 0);
      addends.push_back({zero, 1, zero});
    }
    pair(addends, is_eligible, [](const Addend& x, const Addend& y) -> Rewrite {
      const Expr values = joined(Lane::u16, x.value, y.value);
      return make(Op::dot_words, values, multipliers(Lane::u16, x, y));
    });
  }

  /// a * k + b * k is (a + b) * k, unless that would cost a sum of words its place in a pair.
  void merge_repeats(std::vector<Addend>& addends) const {
    std::vector<Addend> merged;
    std::unordered_map<std::int64_t, std::size_t> positions;
    for (const Addend& addend : addends) {
      if (addend.factor || !addend.multiplies()) {
        merged.push_back(addend);
        continue;
      }
      const auto [position, is_new] = positions.try_emplace(std::abs(addend.coefficient), merged.size());
      if (!is_new) {
        Addend& earlier = merged[position->second];
        const Term both = make(earlier.coefficient == addend.coefficient ? Op::add : Op::sub,
                               widened(earlier.value), widened(addend.value));
        if (size_of(type_.lane) != 4 || both.fits(Lane::i16) || !addend.value.fits(Lane::i16)) {
          earlier.value = both;
          continue;
        }
        position->second = merged.size();
      }
      merged.push_back(addend);
    }
    addends = std::move(merged);
  }

  Expr finish(const std::vector<Addend>& addends) {
    for (const Addend& addend : addends) {
      const bool negated = addend.coefficient == -1;
      const Term value = widened(addend.value);
      const Term product =
          value * (addend.factor ? widened(*addend.factor) : value.like(negated ? 1 : addend.coefficient));
      total_ = make(negated ? Op::sub : Op::add, total_, widening_product(product).value_or(product));
    }
    return total_ + Term(total_).like(offset_);
  }

 private:
  [[nodiscard]] Expr widened(const Term& value) const { return cast(type_.lane, value); }

  static Expr multipliers(Lane half, const Addend& x, const Addend& y) {
    const auto multiplier = [&](const Addend& each) -> Expr {
      const Expr coefficient = Term(constant(each.value.node.type.with(half), 0)).like(each.coefficient);
      return each.factor ? cast(half, *each.factor) * coefficient : coefficient;
    };
    const Expr first = multiplier(x);
    return joined(half, first, multiplier(y));
  }

  /// A pair that another sum has too is made with one sign for both.
  template <class Dot>
  bool add_pair(Addend x, Addend y, Dot dot) {
    constexpr int smallest = -INT8_MAX;
    const bool negated = x.group != 0 && x.group == y.group && x.coefficient < 0 &&
                         std::min(x.coefficient, y.coefficient) >= smallest;
    if (negated) {
      x.coefficient = -x.coefficient;
      y.coefficient = -y.coefficient;
    }
    const Rewrite both = dot(x, y);
    if (both) total_ = make(negated ? Op::sub : Op::add, total_, cast(type_.lane, *both));
    return static_cast<bool>(both);
  }

  /// Adds `dot(x, y)` in place of each two eligible addends that have one.
  template <class Eligible, class Dot>
  void pair(std::vector<Addend>& addends, Eligible eligible, Dot dot) {
    std::vector<Addend> rest;
    std::optional<Addend> waiting;
    for (const Addend& addend : addends) {
      const bool may_pair = eligible(addend) && (addend.value.node.varying || addend.value.has_bits(0));
      if (may_pair && !waiting) {
        waiting = addend;
      } else if (may_pair && add_pair(*waiting, addend, dot)) {
        waiting.reset();
      } else {
        rest.push_back(addend);
      }
    }
    if (waiting) rest.push_back(*waiting);
    addends = std::move(rest);
  }

  Type type_;
  Expr total_;
  std::uint64_t offset_;
};

}  // namespace

std::unordered_map<Ref, LinearForm> find_sums(ir::Graph& graph, std::span<const std::uint32_t> uses) {
  std::unordered_map<Ref, LinearForm> sums;
  std::vector<bool> absorbed(uses.size());
  LinearForm* previous = nullptr;
  int groups = 0;
  for (auto ref = static_cast<Ref>(uses.size()); ref-- > 0;) {
    const ir::Node& node = graph[ref];
    const int size = size_of(node.type.lane);
    if (uses[ref] == 0 || absorbed[ref] || !is_sum(node) || !node.varying || !is_integer(node.type.lane) ||
        (size != 2 && size != 4)) {
      continue;
    }
    LinearForm form = flatten({graph, ref}, uses, absorbed);
    const auto multiplies = [](const LinearForm::Product& p) {
      return p.factor || (p.coefficient != 1 && -p.coefficient != 1);
    };
    const auto is_byte = [&](const LinearForm::Product& p) {
      return size == 2 && graph[p.value].type.lane == Lane::u8;
    };
    if (std::ranges::count_if(form.products, multiplies) >= 2 ||
        std::ranges::count_if(form.products, is_byte) >= 4) {
      constexpr std::size_t most_compared = 64;
      if (previous != nullptr && std::max(previous->products.size(), form.products.size()) <= most_compared)
        group_shared_products(*previous, form, groups);
      previous = &(sums[ref] = std::move(form));
    }
  }
  return sums;
}

Expr LinearForm::build(Type type, std::span<const Ref> replacement) const {
  ir::Graph& graph = ir::Graph::current();
  const Lane lane = ir::signed_of(type.lane);
  std::vector<Addend> addends;
  addends.reserve(products.size());
  for (const Product& product : products) {
    const auto now = [&](Ref ref) { return Term(graph, replacement[ref]); };
    const Term value = now(product.value);
    addends.push_back({product.channel ? Term(value[*product.channel]) : value,
                       ir::sign_extended(lane, product.coefficient & ir::all_ones(lane)),
                       product.factor ? std::optional(now(*product.factor)) : std::nullopt, product.group});
  }
  // In the order of their channels, a pair of operands is often a pair in memory already.
  const auto position = [](const Term& t) {
    const Term x = t.unwrapped();
    return x.is(Op::swizzle) ? std::tuple(!x.node.varying, x.node.operands[0], x.node.source_channel(0))
                             : std::tuple(!x.node.varying, x.ref(), 0);
  };
  for (Addend& addend : addends) {
    if (addend.factor && position(*addend.factor) < position(addend.value))
      std::swap(addend.value, *addend.factor);
  }
  std::ranges::sort(addends, {}, [&](const Addend& addend) {
    return std::tuple(-addend.group, position(addend.value), addend.coefficient,
                      addend.factor ? addend.factor->ref() : 0);
  });

  const ir::Capabilities& target = graph.capabilities();
  SumBuilder builder(type.with(lane), constant);
  if (size_of(lane) == 2 && target.has(Op::dot_bytes, Lane::u16)) builder.pair_bytes(addends);
  builder.merge_repeats(addends);
  if (size_of(lane) == 4 && target.has(Op::dot_words, Lane::u32)) builder.pair_words(addends);
  return cast(type.lane, builder.finish(addends));
}

Rewrite widening_product(const Term& t) {
  if (!t.is(Op::mul) || !is_integer(t.lane()) || t.size() != 4 || !t.node.varying ||
      !t.target().has(Op::dot_words, Lane::u32)) {
    return std::nullopt;
  }
  const Term a = t.a();
  const Term b = t.b();
  if (b.is(Op::constant) && std::has_single_bit(b.node.payload)) return std::nullopt;
  const bool are_words = a.is_free_in(2) && b.is_free_in(2);
  if (a.fits(Lane::i16) && b.fits(Lane::i16) && !(are_words && b.node.varying)) {
    // With zero in one upper half, the other may hold anything: for a 32-bit value, its own sign.
    const auto low_half = [](const Term& x) { return cast(Lane::u32, cast(Lane::u16, x)); };
    return cast(t.lane(),
                make(Op::dot_words, a.is_free_in(2) ? low_half(a) : cast(Lane::u32, a), low_half(b)));
  }
  for (const Lane lane : {Lane::i16, Lane::u16}) {
    if (!are_words || !a.fits(lane) || !b.fits(lane)) continue;
    const Expr x = cast(lane, a);
    const Expr y = cast(lane, b);
    const Expr low = cast(Lane::u16, x * y);
    return cast(t.lane(), make(Op::join, low, cast(Lane::u16, mul_high(x, y))));
  }
  return std::nullopt;
}

}  // namespace loopsmith::optimizer
