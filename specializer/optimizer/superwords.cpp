// Superword-level parallelism: channels that are taken apart, go through the same operations and are put
// together again become one value, which never has to leave its place in the register. One channel, such as
// alpha, may stand apart: its lanes then idle along with the others, and are replaced at the end.
#include <algorithm>
#include <map>
#include <set>

#include "specializer/optimizer/wiring.hpp"

namespace loopsmith::optimizer {
namespace {

using ir::Ref;

/// A node of one channel for each channel of the value that they could be, but for the one that stands apart.
using Bundle = std::vector<Ref>;

class Packer {
 public:
  Packer(ir::Graph& graph, Uses uses, Ref whole, std::optional<int> apart)
      : graph_(&graph),
        uses_(uses),
        channels_(graph[whole].type.channels),
        apart_(apart.value_or(channels_)) {
    if (!add_channels(whole) || !apart) return;
    bystander_ = root_[apart_];
    root_.erase(root_.begin() + apart_);
  }

  /// Whether every operation packs, nothing else needs its channels, and most sources are whole values.
  bool gains() {
    if (root_.empty() || !is_operation(root_) || !survey(root_, 0)) return false;
    const auto is_private = [&](const auto& use) { return use.second == uses_[use.first]; };
    return whole_ > 0 && moved_ <= whole_ && std::ranges::all_of(inner_uses_, is_private);
  }

  Expr pack(const Site& site) {
    const Expr all = pack(root_, site);
    if (!bystander_) return all;
    return combined(channels_, [&](int c) { return c == apart_ ? Expr(site.latest(*bystander_)) : all[c]; });
  }

 private:
  static constexpr int deepest = 64;
  static constexpr int most_idling = 12;  // Operations beside a bystander.

  [[nodiscard]] Term term(Ref ref) const { return {*graph_, ref}; }

  /// Leaves `root_` empty unless `ref` is put together from single channels.
  bool add_channels(Ref ref) {
    const Term t = term(ref);
    if (t.channel_count() == 1) {
      root_.push_back(ref);
    } else if ((!t.is(Op::combine) && !t.is(Op::concat)) ||
               !std::ranges::all_of(t.node.inputs(), [&](Ref part) { return add_channels(part); })) {
      root_.clear();
    }
    return !root_.empty();
  }

  template <class Predicate>
  [[nodiscard]] bool all(const Bundle& bundle, Predicate holds) const {
    return std::ranges::all_of(bundle, [&](Ref ref) { return holds(term(ref)); });
  }

  [[nodiscard]] Bundle operands(Bundle bundle, int i) const {
    for (Ref& each : bundle) each = (*graph_)[each].operands[i];
    return bundle;
  }

  [[nodiscard]] static bool is_one_node(const Bundle& bundle) {
    return std::ranges::count(bundle, bundle[0]) == std::ssize(bundle);
  }

  /// One lanewise operation for each channel. Shifts by different counts may have no instruction.
  [[nodiscard]] bool is_operation(const Bundle& bundle) const {
    const Term first = term(bundle[0]);
    const bool is_lanewise = first.node.is_lanewise() || first.is(Op::gather) || first.is(Op::lookup);
    const bool shifts = first.is(Op::shr) || first.is(Op::shl) || first.is(Op::rotl) || first.is(Op::rotr);
    return is_lanewise && !is_one_node(bundle) && all(bundle, [&](const Term& t) {
             return t.is(first.node.op) && t.varies() && t.node.type == first.node.type &&
                    t.node.payload == first.node.payload && t.node.argument == first.node.argument &&
                    t.a().node.type == first.a().node.type &&
                    (!shifts || t.b().varies() || t.b().same_as(first.b()));
           });
  }

  /// Whether these are the channels of one value, each in its own place.
  [[nodiscard]] bool is_in_place(const Bundle& bundle) const {
    const Term first = term(bundle[0]);
    int channel = -1;
    return all(bundle, [&](const Term& t) {
      channel += channel + 1 == apart_ ? 2 : 1;
      return t.is(Op::swizzle) && t.a().same_as(first.a()) && t.node.source_channel(0) == channel &&
             t.a().channel_count() == channels_;
    });
  }

  bool survey(const Bundle& bundle, int depth) {
    if (all(bundle, [](const Term& t) { return !t.varies(); })) return true;
    const bool is_computed = is_operation(bundle);
    for (const Ref each : bundle) {
      if (is_computed) ++inner_uses_[each];
    }
    if (!packed_.try_emplace(bundle).second) return true;
    const Term first = term(bundle[0]);
    if (is_computed) {
      // Idle lanes have to cost less than the shuffles that take the channels apart and put them together.
      const bool is_cheap =
          info(first.node.op).kind == OpInfo::Kind::lanewise && ++operations_ <= most_idling;
      if (bystander_ && !is_cheap) return false;
      for (int i = 0; i < first.node.arity(); ++i) {
        if (depth == deepest || !survey(operands(bundle, i), depth + 1)) return false;
      }
      return true;
    }
    const bool has_one_source =
        all(bundle, [&](const Term& t) { return t.is(Op::swizzle) && t.a().same_as(first.a()); });
    const bool is_whole = has_one_source && first.a().channel_count() == channels_ &&
                          std::set(bundle.begin(), bundle.end()).size() == bundle.size();
    ++(is_whole ? whole_ : moved_);
    return is_one_node(bundle) || has_one_source;
  }

  Expr pack(const Bundle& bundle, const Site& site) {
    Rewrite& known = packed_[bundle];
    if (known) return *known;
    const Term first = term(bundle[0]);
    if (is_in_place(bundle)) return known.emplace(site.latest(first.a().ref()));
    // An idle channel does what its neighbour does.
    const auto source = [&](int c) { return site.latest(bundle[c < apart_ || c == 0 ? c : c - 1]); };
    if (!is_operation(bundle)) return known.emplace(combined(channels_, source));
    std::array<Expr, 3> packed;
    for (int i = 0; i < first.node.arity(); ++i) packed[i] = pack(operands(bundle, i), site);
    const Term all_channels =
        first.with({first.lane(), channels_}, std::span(packed).first(first.node.arity()));
    ir::Range range = first.range;
    for (const Ref each : bundle)
      range = {std::min(range.low, graph_->range(each).low), std::max(range.high, graph_->range(each).high)};
    // An idle channel may have any value.
    if (!bystander_) graph_->narrow(all_channels.ref(), range);
    return known.emplace(all_channels);
  }

  ir::Graph* graph_;
  Uses uses_;
  int channels_;
  int apart_;  // Past the last channel if there is no bystander.
  std::optional<Ref> bystander_;
  Bundle root_;
  int operations_ = 0;
  std::map<Bundle, Rewrite> packed_;
  std::map<Ref, std::uint32_t> inner_uses_;
  int whole_ = 0;  // Sources that are the channels of a value, in any order,
  int moved_ = 0;  // and those that repeat a channel or leave several out.
};

using WordBytes = std::array<Rewrite, 4>;

/// Fills in the bytes that `part` gives to a word, `position` bytes up. False unless they are whole bytes
/// that no other part has given.
bool add_bytes(const Term& part, int position, WordBytes& bytes, int depth = 0) {
  // A narrower number that is negative would fill the upper bytes too.
  const Term t = part.unwrapped();
  if (t.size() < 4 && (t.range.low < 0 || t.range.wrapped)) return false;
  const auto give = [&](int at, const Expr& byte) {
    return at < 4 && !std::exchange(bytes[at], cast(Lane::u8, byte));
  };
  if (t.fits(Lane::u8)) return give(position, t);
  if (depth == 8) return false;
  if (t.is(Op::bit_or))
    return add_bytes(t.a(), position, bytes, depth + 1) && add_bytes(t.b(), position, bytes, depth + 1);
  if (t.is_shift_left())
    return t.b().log2() % 8 == 0 && add_bytes(t.a(), position + t.b().log2() / 8, bytes, depth + 1);
  if (!t.is(Op::constant) && !t.is_by_constant(Op::bit_and)) return false;
  const std::uint64_t mask =
      (t.is(Op::constant) ? t : t.b()).bits() & ((std::uint64_t{1} << t.node.significant_bits) - 1);
  const int byte = std::countr_zero(mask) / 8;
  return mask != 0 && mask >> 8 * byte <= UINT8_MAX &&
         give(position + byte,
              cast(Lane::u8, (t.is(Op::constant) ? t : t.a()) >> 8 * byte) & (mask >> 8 * byte));
}

}  // namespace

/// A pixel that is put together as `a << 24 | r << 16 | g << 8 | b` becomes four channels, which may then
/// pack.
Rewriter split_into_bytes(ir::Graph& graph, Uses uses) {
  std::vector<Ref> words;  // From the last to the first.
  std::vector<bool> is_part(uses.size());
  for (auto ref = static_cast<Ref>(uses.size()); ref-- > 0;) {
    const ir::Node& node = graph[ref];
    if (uses[ref] == 0 || node.op != Op::bit_or || !node.varying || !is_integer(node.type.lane)) continue;
    for (const Ref part : node.inputs()) is_part[part] = true;
    if (!is_part[ref] && node.type.size() == 4 && node.type.channels == 1) words.push_back(ref);
  }
  if (words.empty()) return {};
  // The fields of one word move with fewer operations than its bytes would.
  const std::vector<Wiring> wirings = trace_bits(graph, uses);
  std::erase_if(words, [&](Ref word) {
    const Wiring& bits = wirings[word];
    const Ref source = std::ranges::min(bits, {}, &Bit::source).source;
    return source < word && graph[source].type.size() == 4 &&
           std::ranges::all_of(
               bits, [&](Bit bit) { return bit.source == source || bit.source == Bit::literal; });
  });
  return [words = std::move(words)](const Site& site) -> Rewrite {
    // Bytes that are only moved have nothing to pack, and their word may be cut into other fields.
    const auto is_computed = [](const Rewrite& byte) {
      return byte && Term(*byte).varies() && !Term(*byte).is(Op::swizzle) && !Term(*byte).node.is_load();
    };
    WordBytes bytes;
    if (!std::ranges::binary_search(words, site.original, std::greater{}) || !add_bytes(site.now, 0, bytes) ||
        std::ranges::count_if(bytes, is_computed) < 3)
      return {};
    return bit_cast(Lane::u32, combined(4, [&](int c) { return bytes[c].value_or(constant(Lane::u8, 0)); }));
  };
}

Rewriter pack_channels(ir::Graph& graph, Uses uses) {
  std::map<Ref, Packer> packers;
  for (Ref ref = 0; ref < uses.size(); ++ref) {
    if (uses[ref] == 0 || (graph[ref].op != Op::combine && graph[ref].op != Op::concat)) continue;
    // With fewer channels, too many of the lanes would idle.
    const int choices = graph[ref].type.channels == 4 ? 4 : 0;
    for (int apart = -1; apart < choices && !packers.contains(ref); ++apart) {
      Packer packer(graph, uses, ref, apart < 0 ? std::nullopt : std::optional(apart));
      if (packer.gains()) packers.emplace(ref, std::move(packer));
    }
  }
  if (packers.empty()) return {};
  return [packers = std::move(packers)](const Site& site) mutable {
    const auto found = packers.find(site.original);
    return found == packers.end() ? Rewrite() : found->second.pack(site);
  };
}

}  // namespace loopsmith::optimizer
