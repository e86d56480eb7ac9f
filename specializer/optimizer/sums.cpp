// Integer sums of products, regrouped into dot products of pairs.
#include <algorithm>
#include <cstdlib>
#include <map>
#include <tuple>
#include <vector>

#include "specializer/optimizer/rules.hpp"

namespace loopsmith::optimizer {
namespace {

using ir::Ref;

bool is_sum(const ir::Node& node) { return node.op == Op::add || node.op == Op::sub; }

/// constant + the sum of coefficient * value * factor, modulo the size of its lane.
struct LinearForm {
  struct Product {
    Ref value = 0;
    std::uint64_t coefficient = 1;
    std::optional<Ref> factor = {};   ///< Only with a coefficient of 1 or -1.
    std::optional<int> channel = {};  ///< If only one of `value` is meant.
    int group = 0;                    ///< Not 0 if other sums have the same two products of a group.
  };

  std::vector<Product> products;
  std::uint64_t constant = 0;
};

/// The number whose square `t` is, if narrowing has made it a product of unsigned lanes that wrap.
std::optional<Ref> signed_root(const Term& t) {
  if (!t.is(Op::mul) || !t.a().same_as(t.b()) || !t.a().is_extension()) return {};
  const Term root = t.a().a();
  return ir::Range{0, root.extent() * root.extent()}.fits(t.lane()) ? std::optional(root.ref())
                                                                    : std::nullopt;
}

/// Flattens the sum at `root`, marking the sums inside it as `absorbed`.
LinearForm flatten(const Term& root, Uses uses, std::vector<bool>& absorbed) {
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
    const auto [ref, coefficient, shared, channel] = next;
    pending.pop_back();
    const Term t(root.graph(), ref);
    const auto descend = [&](int i, std::uint64_t by) {
      pending.push_back({t.node.operands[i], by, next.shared || uses[t.node.operands[i]] > 1, next.channel});
    };
    // What an inner loop does not change stays outside it.
    // Quadwords have no dot products, so a narrower sum in them is left to make its own.
    const bool linear = t.varies() && t.node.scope == root.node.scope &&
                        (t.size() == root.size() || (!t.range.wrapped && root.size() < 8));
    const bool unit = coefficient == 1 || -coefficient == 1;
    const bool takes_factors = unit && !shared && !channel;
    if (const std::optional<std::int64_t> number = t.integer()) {
      form.constant += coefficient * *number;
    } else if (linear && t.is_extension()) {
      descend(0, coefficient);
    } else if (linear && is_sum(t.node) &&
               ((unit && !shared) ||
                (t.b().integer() && (t.a().fits(Lane::i16) || (!shared && !t.fits(Lane::i16)))))) {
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

/// Adds up the coefficients of a value that is there twice, and says whether there is one. A few additions
/// and shifts cost less than a multiplication, so none is brought in.
bool merge_like_terms(LinearForm& form) {
  const auto multiplies = [](std::uint64_t k) { return !std::has_single_bit(k) && !std::has_single_bit(-k); };
  const std::size_t count = form.products.size();
  std::map<std::pair<Ref, std::optional<int>>, std::size_t> positions;
  for (const LinearForm::Product& p : std::exchange(form.products, {})) {
    const std::size_t next = form.products.size();
    const std::size_t at = p.factor ? next : positions.try_emplace({p.value, p.channel}, next).first->second;
    const std::uint64_t earlier = at == next ? 0 : form.products[at].coefficient;
    const bool cancels = earlier + p.coefficient + 1 <= 2;
    if (at != next && (cancels || multiplies(earlier) || multiplies(p.coefficient))) {
      form.products[at].coefficient += p.coefficient;
    } else {
      form.products.push_back(p);
    }
  }
  std::erase_if(form.products, [](const LinearForm::Product& p) { return p.coefficient == 0; });
  return form.products.size() < count;
}

/// Two products make the same pair, up to its sign, in all the sums that have them if their signs agree in
/// every one of those sums or differ in every one. Such products get one group, and are paired first.
void group_shared_products(std::map<Ref, LinearForm>& sums) {
  using Occurrences = std::vector<std::pair<Ref, LinearForm::Product*>>;
  std::map<std::pair<Ref, std::uint64_t>, Occurrences> by_term;
  for (auto& [root, sum] : sums) {
    for (LinearForm::Product& p : sum.products) {
      if (!p.factor && !p.channel)
        by_term[{p.value, std::min(p.coefficient, -p.coefficient)}].emplace_back(root, &p);
    }
  }
  std::map<std::vector<std::pair<Ref, bool>>, const Occurrences*> unpaired;
  for (int group = 0; const auto& [term, occurrences] : by_term) {
    if (occurrences.size() < 2) continue;
    std::vector<std::pair<Ref, bool>> signs;
    for (const auto& [root, p] : occurrences)
      signs.emplace_back(root, p->coefficient == occurrences[0].second->coefficient);
    const Occurrences*& partner = unpaired[signs];
    group += partner != nullptr ? 1 : 0;
    for (std::size_t i = 0; partner != nullptr && i < occurrences.size(); ++i)
      occurrences[i].second->group = (*partner)[i].second->group = group;
    partner = partner != nullptr ? nullptr : &occurrences;
  }
}

/// Whether the two differ only in constants and in which channels they read. A `high` of zero is padding, and
/// stays zero through every operation that is allowed here.
bool are_alike(const Term& low, const Term& high, int depth = 0) {
  if (!low.varies()) return !high.varies();
  const bool pads = high.has_bits(0);
  if (!pads &&
      (!high.is(low.node.op) || high.node.type != low.node.type || high.a().lane() != low.a().lane()))
    return false;
  if (low.is(Op::swizzle)) return low.a().channel_count() > 1 && (pads || high.a().same_as(low.a()));
  const auto alike = [&](int i) {
    return are_alike(low.operand(i), pads ? high : high.operand(i), depth + 1);
  };
  if (depth == 4) return false;
  return low.is_extension()
             ? alike(0)
             : (is_sum(low.node) || low.is(Op::mul) || low.is(Op::abs_diff)) && alike(0) && alike(1);
}

Expr as_two_channels(const Term& low, const Term& high) {
  const bool pads = high.has_bits(0);
  if (!low.varies() || low.is(Op::swizzle)) return combine(low, pads ? low.like(0) : Expr(high));
  std::array<Expr, 2> operands;
  for (int i = 0; i < low.node.arity(); ++i)
    operands[i] = as_two_channels(low.operand(i), pads ? high : high.operand(i));
  return low.with({low.lane(), 2}, std::span(operands).first(low.node.arity()));
}

/// Whether `t` is a little arithmetic on one channel of a wider value.
bool reads_channel(const Term& t) { return t.varies() && t.channel_count() == 1 && are_alike(t, t.like(0)); }

/// `low` and `high` as the two halves of a lane. If they are the same arithmetic on channels of one value,
/// that is done once for both, where the channels already are.
Expr joined(Lane half, const Term& low, const Term& high) {
  const Term first = cast(half, low);
  const Term second = cast(half, high);
  if (!reads_channel(first) || !are_alike(first, second)) return make(Op::join, first, second);
  return bit_cast(integer_lane(2 * size_of(half), false), as_two_channels(first, second));
}

/// One product of a sum that is being rebuilt.
struct Addend {
  Term value;
  std::int64_t coefficient;
  std::optional<Term> factor;
  int group = 0;

  [[nodiscard]] bool multiplies() const { return factor || (coefficient != 1 && coefficient != -1); }
  [[nodiscard]] bool scales_byte(int least, int most) const {
    return !factor && value.fits(Lane::u8) && value.is_free_in(1) && coefficient >= least &&
           coefficient <= most;
  }
  [[nodiscard]] ir::Range times(const ir::Range& range) const {
    const auto k = static_cast<double>(coefficient);
    return {std::min(range.low * k, range.high * k), std::max(range.low * k, range.high * k)};
  }
  [[nodiscard]] Expr multiplier(Lane lane) const {
    const Expr scale = Term(constant(value.node.type.with(lane), 0)).like(coefficient);
    return factor ? cast(lane, *factor) * scale : scale;
  }
};

/// Unsigned bytes times signed ones, if their sum fits a word.
bool is_byte_product(const Addend& x) { return x.scales_byte(INT8_MIN, INT8_MAX); }
Rewrite dot_of_bytes(const Addend& x, const Addend& y) {
  const ir::Range p = x.times({0, x.value.range.high});
  const ir::Range q = y.times({0, y.value.range.high});
  if (!ir::Range{p.low + q.low, p.high + q.high}.fits(Lane::i16)) return {};
  const Expr values = joined(Lane::u8, x.value, y.value);
  return make(Op::dot_bytes, values, joined(Lane::u8, x.multiplier(Lane::u8), y.multiplier(Lane::u8)));
}

bool is_word_product(const Addend& x) {
  return x.multiplies() && x.value.fits(Lane::i16) &&
         x.times(x.factor ? x.factor->range : ir::Range{1, 1}).fits(Lane::i16);
}
/// Whether `t` would have to be extended to be added. A multiply-add does both, for one of its two products.
bool is_plain_word(const Term& t) {
  return t.varies() && t.fits(Lane::i16) && t.is_free_in(2) && !t.unwrapped().is(Op::swizzle);
}
/// Whether a product needs more than 16 bits, so that it is a multiply-add in any case.
bool is_wide_product(const Term& value, std::int64_t coefficient, const std::optional<Term>& factor) {
  return value.extent() * std::abs(static_cast<double>(coefficient)) * (factor ? factor->extent() : 1) >
         UINT16_MAX;
}
Rewrite dot_of_words(const Addend& x, const Addend& y) {
  const Expr values = joined(Lane::u16, x.value, y.value);
  const Expr first = x.multiplier(Lane::u16);
  return make(Op::dot_words, values, joined(Lane::u16, first, y.multiplier(Lane::u16)));
}

/// The channel that shares a dword with `t`, if that is an even one of some words.
Rewrite next_word(const Term& t) {
  const Term x = t.unwrapped();
  if (!x.is(Op::swizzle) || x.channel_count() > 1 || x.size() != 2) return {};
  const int next = x.node.source_channel(0) | 1;
  if (next == x.node.source_channel(0) || next == x.a().channel_count()) return {};
  return x.a()[next];
}

/// One multiply-add extends and adds two such words, even if they have no weights.
bool share_dword(const Term& low, const Term& high) {
  const Rewrite next = high.unwrapped().is(Op::swizzle) ? next_word(low) : std::nullopt;
  return next && is_same_number(*next, high) && low.fits(Lane::i16) && high.fits(Lane::i16);
}
bool is_scaled_channel(const Addend& x) {
  return !x.factor && x.value.unwrapped().is(Op::swizzle) && x.times({1, 1}).fits(Lane::i16);
}
Rewrite dot_of_neighbours(const Addend& x, const Addend& y) {
  return share_dword(x.value, y.value) ? dot_of_words(x, y) : std::nullopt;
}

/// Takes from `addends` each two eligible ones that have a `dot` product, and adds that to `total`.
template <class Dot>
void add_pairs(Term& total, std::vector<Addend>& addends, bool (*is_eligible)(const Addend&), Dot dot) {
  const auto add_pair = [&](Addend x, Addend y) {
    // A pair that other sums have too is made with one sign for all.
    const bool negated = x.group != 0 && x.group == y.group && x.coefficient < 0 &&
                         std::min(x.coefficient, y.coefficient) > INT8_MIN;
    for (Addend* each : {&x, &y}) each->coefficient *= negated ? -1 : 1;
    const Rewrite both = dot(x, y);
    if (both) total = make(negated ? Op::sub : Op::add, total, cast(total.lane(), *both));
    return both.has_value();
  };
  std::optional<Addend> waiting;
  for (const Addend& addend : std::exchange(addends, {})) {
    const bool may_pair = is_eligible(addend) && (addend.value.varies() || addend.value.has_bits(0));
    if (may_pair && !waiting) {
      waiting = addend;
    } else if (may_pair && add_pair(*waiting, addend)) {
      waiting.reset();
    } else {
      addends.push_back(addend);
    }
  }
  if (waiting) addends.push_back(*waiting);
}

/// The value of three or four bytes that `t` is one channel of.
std::optional<Ref> pixel_of(const Term& t) {
  const bool is_channel = t.is(Op::swizzle) && t.node.type == Lane::u8 && t.varies() &&
                          (t.a().channel_count() == 3 || t.a().channel_count() == 4);
  return is_channel ? std::optional(t.a().ref()) : std::nullopt;
}

/// Takes from `addends` those that are most of a pixel, and adds their sum to `total`.
void add_pixels(Term& total, std::vector<Addend>& addends) {
  const auto source = [](const Addend& x) { return x.factor ? std::nullopt : pixel_of(x.value.unwrapped()); };
  std::map<Ref, std::array<std::int64_t, 4>> pixels;
  for (const Addend& x : addends) {
    if (const std::optional<Ref> pixel = source(x))
      pixels[*pixel][x.value.unwrapped().node.source_channel(0)] += x.coefficient;
  }
  for (const auto& [pixel, weights] : pixels) {
    const Term bytes(total.graph(), pixel);
    // Three bytes have to be shuffled either way, and then words hold twice as many sums.
    if (std::ranges::count(weights, 0) > 1 || (bytes.channel_count() == 3 && total.size() == 2)) continue;
    const Rewrite sum = weighted_channels(bytes, weights);
    if (!sum) continue;
    total = total + cast(total.lane(), *sum);
    std::erase_if(addends, [&, taken = pixel](const Addend& x) { return source(x) == taken; });
  }
}

/// a * k + b * k is (a + b) * k, unless a + b would be too wide for dot_words where a and b are not.
void merge_repeats(Lane lane, std::vector<Addend>& addends) {
  std::map<std::int64_t, std::size_t> positions;
  for (const Addend& addend : std::exchange(addends, {})) {
    const bool is_scaled = !addend.factor && addend.multiplies();
    if (const auto found = positions.find(std::abs(addend.coefficient));
        is_scaled && found != positions.end()) {
      Addend& earlier = addends[found->second];
      const Term both = make(earlier.coefficient == addend.coefficient ? Op::add : Op::sub,
                             cast(lane, earlier.value), cast(lane, addend.value));
      if (size_of(lane) != 4 || both.fits(Lane::i16) || !addend.value.fits(Lane::i16)) {
        earlier.value = both;
        continue;
      }
    }
    if (is_scaled) positions[std::abs(addend.coefficient)] = addends.size();
    addends.push_back(addend);
  }
}

Expr sum_of(Type type, std::vector<Addend> addends, std::uint64_t offset) {
  const Term zero = constant(type, 0);
  Term total = zero;
  const bool has_dot_bytes = zero.target().has(Op::dot_bytes, Lane::u16);
  if (has_dot_bytes && zero.size() < 8) add_pixels(total, addends);
  if (zero.size() == 2 && has_dot_bytes) {
    add_pairs(total, addends, is_byte_product, dot_of_bytes);
    // Larger weights can be the unsigned operand, if the bytes are centred to be the signed one.
    const auto centred = [&](const Addend& x, const Addend& y) -> Rewrite {
      if (x.coefficient + y.coefficient > 256) return {};
      offset += 128 * (x.coefficient + y.coefficient);
      const Expr values = joined(Lane::u8, x.value, y.value) ^ 0x8080;
      return make(Op::dot_bytes, joined(Lane::u8, x.multiplier(Lane::u8), y.multiplier(Lane::u8)), values);
    };
    add_pairs(total, addends, [](const Addend& x) { return x.scales_byte(2, UINT8_MAX); }, centred);
  }
  if (zero.size() < 8) merge_repeats(type.lane, addends);
  if (zero.size() == 4 && zero.target().has(Op::dot_words, Lane::u32)) {
    // A channel that is left over is paired with zero, which saves moving it to a lane of its own. Another
    // product takes a plain word for its partner.
    const auto is_apart = [](const Addend& x) {
      return is_word_product(x) && !(x.factor && reads_channel(x.value));
    };
    if (std::ranges::count_if(addends, is_word_product) % 2 == 1) {
      const auto plain = std::ranges::find_if(
          addends, [](const Addend& x) { return !x.multiplies() && is_plain_word(x.value); });
      if (std::ranges::none_of(addends, is_apart)) {
        addends.push_back({zero, 1, zero});
      } else if (plain != addends.end() && std::ranges::any_of(addends, [](const Addend& x) {
                   return is_word_product(x) && is_wide_product(x.value, x.coefficient, x.factor);
                 })) {
        plain->factor = zero.like(1);
      }
    }
    add_pairs(total, addends, is_word_product, dot_of_words);
    add_pairs(total, addends, is_scaled_channel, dot_of_neighbours);
  }
  for (const auto& [value, coefficient, factor, group] : addends) {
    const Expr wide = cast(type.lane, value);
    const Term product =
        wide * (factor ? cast(type.lane, *factor) : zero.like(coefficient == -1 ? 1 : coefficient));
    const Expr term = cast(type.lane, cheapest_product(product));
    total = coefficient == -1 ? total - term : total + term;
  }
  return total + zero.like(offset);
}

/// The outermost sums that have like terms or a pair of products. A pair of plain bytes costs as much to
/// interleave as to widen, so it takes two such pairs to save an addition.
std::map<Ref, LinearForm> find_sums(ir::Graph& graph, Uses uses) {
  std::map<Ref, LinearForm> sums;
  std::vector<bool> absorbed(uses.size());
  for (auto ref = static_cast<Ref>(uses.size()); ref-- > 0;) {
    if (uses[ref] == 0 || absorbed[ref] || !is_sum(graph[ref]) || !graph[ref].varying) continue;
    const int size = size_of(graph[ref].type.lane);
    if (!is_integer(graph[ref].type.lane) || size == 1) continue;
    LinearForm form = flatten({graph, ref}, uses, absorbed);
    const bool has_merged = merge_like_terms(form);
    if (size == 8 && !has_merged) continue;
    const auto multiplies = [](const LinearForm::Product& p) {
      return p.factor || (p.coefficient != 1 && -p.coefficient != 1);
    };
    const auto are_neighbours = [&](const LinearForm::Product& p, const LinearForm::Product& q) {
      return size == 4 &&
             share_dword({graph, std::min(p.value, q.value)}, {graph, std::max(p.value, q.value)});
    };
    const auto is_byte = [&](const LinearForm::Product& p) {
      return size == 2 && graph[p.value].type.lane == Lane::u8;
    };
    const auto is_of_pixel = [&](const LinearForm::Product& p) {
      return pixel_of({graph, p.value}).has_value();
    };
    const auto is_word = [&](const LinearForm::Product& p) {
      return size == 4 && is_plain_word({graph, p.value});
    };
    const auto is_scaled_word = [&](const LinearForm::Product& p) {
      return is_word(p) && is_wide_product({graph, p.value}, static_cast<std::int64_t>(p.coefficient),
                                           p.factor ? std::optional(Term(graph, *p.factor)) : std::nullopt);
    };
    if (has_merged || std::ranges::count_if(form.products, multiplies) >= 2 ||
        (std::ranges::any_of(form.products, is_scaled_word) &&
         std::ranges::count_if(form.products, is_word) >= 2) ||
        std::ranges::adjacent_find(form.products, are_neighbours) != form.products.end() ||
        std::ranges::count_if(form.products, is_of_pixel) >= 3 ||
        std::ranges::count_if(form.products, is_byte) >= 4)
      sums[ref] = std::move(form);
  }
  group_shared_products(sums);
  return sums;
}

Expr rebuild(const LinearForm& sum, const Site& site) {
  const Lane lane = ir::signed_of(site.now.lane());
  std::vector<Addend> addends;
  for (const LinearForm::Product& product : sum.products) {
    const Term value = site.latest(product.value);
    addends.push_back({product.channel ? Term(value[*product.channel]) : value,
                       ir::sign_extended(lane, product.coefficient & ir::all_ones(lane)),
                       product.factor ? std::optional(site.latest(*product.factor)) : std::nullopt,
                       product.group});
  }
  // In the order of their channels, a pair of operands is often a pair in memory already.
  const auto position = [](const Term& t) {
    const Term x = t.unwrapped();
    return x.is(Op::swizzle) ? std::tuple(!x.varies(), x.node.operands[0], x.node.source_channel(0))
                             : std::tuple(!x.varies(), x.ref(), 0);
  };
  for (Addend& addend : addends) {
    if (addend.factor && position(*addend.factor) < position(addend.value))
      std::swap(addend.value, *addend.factor);
  }
  std::ranges::sort(addends, {}, [&](const Addend& addend) {
    return std::tuple(-addend.group, position(addend.value), addend.coefficient,
                      addend.factor ? addend.factor->ref() : 0);
  });
  return sum_of(site.now.node.type.with(lane), std::move(addends), sum.constant);
}

}  // namespace

Rewriter regroup_sums(ir::Graph& graph, Uses uses) {
  std::map<Ref, LinearForm> all = find_sums(graph, uses);
  if (all.empty()) return {};
  return [sums = std::move(all)](const Site& site) {
    const auto found = sums.find(site.original);
    return found == sums.end() ? Rewrite() : rebuild(found->second, site);
  };
}

Rewrite shifted_sum(const Term& t) {
  if (!is_integer(t.lane()) || !t.varies() || !t.b().is(Op::constant) || t.b().is_power_of_two()) return {};
  // A product of 32-bit numbers is a single widening multiply.
  if (t.size() == 8 && (t.a().fits(Lane::u32) || t.a().fits(Lane::i32))) return {};
  const std::uint64_t low = t.b().bits() & -t.b().bits();
  const int cost = (low == 1 ? 1 : 2) * t.target().cost(Op::shl, t.lane()) + 1;
  for (const Op op : {Op::add, Op::sub}) {
    const Term high = t.like(op == Op::add ? t.b().bits() - low : t.b().bits() + low);
    if (cost < t.target().cost(Op::mul, t.lane()) && (high.is_power_of_two() || high.has_bits(0)))
      return make(op, t.a() * high, t.a() * t.like(low));
  }
  return {};
}

Expr cheapest_product(const Term& t) {
  if (!t.is(Op::mul)) return t;
  const Rewrite widening = widening_product(t);
  return widening ? *widening : shifted_sum(t).value_or(t);
}

Rewrite widening_product(const Term& t) {
  if (!t.is(Op::mul) || !is_integer(t.lane()) || t.size() != 4 || !t.varies() || t.b().is_power_of_two() ||
      !t.target().has(Op::dot_words, Lane::u32))
    return {};
  const Term a = t.a();
  const Term b = t.b();
  const bool are_words = a.is_free_in(2) && b.is_free_in(2);
  if (a.fits(Lane::i16) && b.fits(Lane::i16) && !(are_words && b.varies() && !a.same_as(b))) {
    // With zero in one upper half, the other may hold anything: the next channel, or the sign of a 32-bit
    // value.
    const auto low_half = [](const Term& x) { return cast(Lane::u32, cast(Lane::u16, x)); };
    const Rewrite next = next_word(a);
    const Expr words = next              ? joined(Lane::u16, a, *next)
                       : a.is_free_in(2) ? low_half(a)
                                         : cast(Lane::u32, a);
    return make(Op::dot_words, words, low_half(b));
  }
  for (const Lane lane : {Lane::i16, Lane::u16}) {
    if (!are_words || !a.fits(lane) || !b.fits(lane)) continue;
    const Expr x = cast(lane, a);
    const Expr y = cast(lane, b);
    const Expr low = cast(Lane::u16, x * y);
    return make(Op::join, low, cast(Lane::u16, mul_high(x, y)));
  }
  return {};
}

}  // namespace loopsmith::optimizer
