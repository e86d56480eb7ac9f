// Superword-level parallelism: channels that are taken apart, go through the same operations and are put
// together again become one value, which never has to leave its place in the register.
#include <algorithm>
#include <map>

#include "specializer/optimizer/rules.hpp"

namespace loopsmith::optimizer {
namespace {

using ir::Ref;

/// A node of one channel for each channel of the value that they could be.
using Bundle = std::vector<Ref>;

class Packer {
 public:
  Packer(ir::Graph& graph, Uses uses, Ref whole) : graph_(&graph), uses_(uses) { add_channels(whole); }

  /// Whether every operation packs, nothing else needs its channels, and most sources are already in place.
  bool gains() {
    if (root_.empty() || !is_operation(root_) || !survey(root_, 0)) return false;
    const auto is_private = [&](const auto& use) { return use.second == uses_[use.first]; };
    return in_place_ > 0 && moved_ <= in_place_ && std::ranges::all_of(inner_uses_, is_private);
  }

  Expr pack(const Site& site) { return pack(root_, site); }

 private:
  static constexpr int deepest = 64;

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
    const bool is_lanewise = info(first.node.op).kind == OpInfo::Kind::lanewise || first.is(Op::cast) ||
                             first.is(Op::saturate) || first.is(Op::gather) || first.is(Op::lookup);
    const bool shifts = first.is(Op::shr) || first.is(Op::shl) || first.is(Op::rotl) || first.is(Op::rotr);
    return is_lanewise && !is_one_node(bundle) && all(bundle, [&](const Term& t) {
             return t.is(first.node.op) && t.varies() && t.node.type == first.node.type &&
                    t.node.payload == first.node.payload && t.node.argument == first.node.argument &&
                    t.a().node.type == first.a().node.type &&
                    (!shifts || t.b().varies() || t.b().same_as(first.b()));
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
      for (int i = 0; i < first.node.arity(); ++i) {
        if (depth == deepest || !survey(operands(bundle, i), depth + 1)) return false;
      }
      return true;
    }
    int channel = 0;
    const bool is_in_place = all(bundle, [&](const Term& t) {
      return t.is(Op::swizzle) && t.a().same_as(first.a()) && t.node.source_channel(0) == channel++ &&
             t.a().channel_count() == std::ssize(bundle);
    });
    ++(is_in_place ? in_place_ : moved_);
    return is_one_node(bundle) ||
           all(bundle, [&](const Term& t) { return t.is(Op::swizzle) && t.a().same_as(first.a()); });
  }

  Expr pack(const Bundle& bundle, const Site& site) {
    Rewrite& known = packed_[bundle];
    if (known) return *known;
    const auto count = static_cast<int>(bundle.size());
    if (!is_operation(bundle))
      return known.emplace(combined(count, [&](int c) { return site.latest(bundle[c]); }));
    const Term first = term(bundle[0]);
    std::array<Expr, 3> packed;
    for (int i = 0; i < first.node.arity(); ++i) packed[i] = pack(operands(bundle, i), site);
    const Term all_channels = first.with({first.lane(), count}, std::span(packed).first(first.node.arity()));
    ir::Range range = first.range;
    for (const Ref each : bundle)
      range = {std::min(range.low, graph_->range(each).low), std::max(range.high, graph_->range(each).high)};
    graph_->narrow(all_channels.ref(), range);
    return known.emplace(all_channels);
  }

  ir::Graph* graph_;
  Uses uses_;
  Bundle root_;
  std::map<Bundle, Rewrite> packed_;
  std::map<Ref, std::uint32_t> inner_uses_;
  int in_place_ = 0;  // Sources that are a whole value as it is,
  int moved_ = 0;     // and those that need a shuffle.
};

}  // namespace

Rewriter pack_channels(ir::Graph& graph, Uses uses) {
  std::map<Ref, Packer> packers;
  for (Ref ref = 0; ref < uses.size(); ++ref) {
    if (uses[ref] == 0 || (graph[ref].op != Op::combine && graph[ref].op != Op::concat)) continue;
    if (Packer packer(graph, uses, ref); packer.gains()) packers.emplace(ref, std::move(packer));
  }
  if (packers.empty()) return {};
  return [packers = std::move(packers)](const Site& site) mutable {
    const auto found = packers.find(site.original);
    return found == packers.end() ? Rewrite() : found->second.pack(site);
  };
}

}  // namespace loopsmith::optimizer
