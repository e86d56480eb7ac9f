#include "specializer/ir/graph.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstring>
#include <tuple>
#include <utility>

#include <loopsmith/error.hpp>

#include "specializer/ir/evaluate.hpp"
#include "specializer/ir/hash.hpp"
#include "specializer/ir/loop_order.hpp"

namespace loopsmith::ir {
namespace {

constexpr Ref vacant = ~Ref{0};
constexpr std::size_t typical_nodes = 32;

std::uint32_t next_serial() {
  static constinit std::atomic<std::uint32_t> count = 0;
  return count.fetch_add(1, std::memory_order_relaxed) % 0x7FFF'FFFFU + 1;  // 0 marks an unset value
}

bool same(const Node& a, const Node& b) {
  return a.op == b.op && a.type == b.type && a.argument == b.argument && a.payload == b.payload &&
         are_equal(a.operands, b.operands);
}

std::size_t hash_of(const Node& node) {
  const std::uint64_t head = static_cast<unsigned>(node.op) | static_cast<unsigned>(node.type.lane) << 8U |
                             static_cast<unsigned>(node.type.channels) << 12U |
                             static_cast<unsigned>(node.argument) << 20U;
  return mix({payload_of(node.operands[0], node.operands[1]), payload_of(node.operands[2], node.operands[3]),
              node.payload, head});
}

/// Back ends see an interval only as the node's counts of bits, and whether it may wrap.
void note_range(Node& node, const Range& range) {
  const Lane lane = node.type.lane;
  const bool is_known = is_integer(lane) && range.fits(lane);
  node.may_wrap = range.wrapped;
  node.magnitude_bits = static_cast<std::uint8_t>(
      is_known ? std::bit_width(static_cast<std::uint64_t>(std::max(-range.low, range.high)))
               : width_of(lane));
  node.significant_bits = range.low < 0 ? static_cast<std::uint8_t>(width_of(lane)) : node.magnitude_bits;
}

/// A mask is as wide as its widest operand. Invariant operands of a varying mask are resized to suit it.
std::uint8_t mask_bits(const Node& node, const Program& program) {
  int bits = 8;
  for (const Ref ref : node.inputs()) {
    const Node& operand = program[ref];
    if (operand.varying != node.varying) continue;
    bits = std::max(
        bits, operand.type.lane == Lane::boolean ? operand.significant_bits : width_of(operand.type.lane));
  }
  return static_cast<std::uint8_t>(bits);
}

}  // namespace

Graph::Graph(std::string_view name, const Target& target, Shape shape, Convention convention,
             Pipeline pipeline)
    : table_(4 * typical_nodes, vacant),
      pipeline_(std::move(pipeline)),
      resumed_(current_ == nullptr ? 0 : current_->serial_),
      serial_(next_serial()) {
  program_.name = name;
  program_.target = target;
  program_.signature = {.arguments = {}, .shape = shape, .convention = convention};
  program_.nodes.reserve(typical_nodes);
  ranges_.reserve(typical_nodes);
  newest_ = current_ = this;
}

Graph::~Graph() {
  // Builders are ordinary objects, so they need not end in the reverse of the order they began.
  Graph** link = &newest_;
  while (*link != nullptr && *link != this) link = &(*link)->older_;
  if (*link == this) *link = older_;
  if (current_ != this) return;
  Graph* const resumed = within_reach(resumed_);
  current_ = resumed != nullptr ? resumed : newest_;
}

Graph* Graph::within_reach(std::uint32_t serial) noexcept {
  for (Graph* graph = newest_; graph != nullptr; graph = graph->older_) {
    if (graph->serial_ == serial) return graph;
    if (graph->mode() != Mode::record) break;
  }
  return nullptr;
}

void Graph::fail(std::string_view cause) const {
  throw Error("kernel '" + program_.name + "': " + std::string(cause));
}

void Graph::fail_outside() {
  throw Error("kernel values can be used only inside a description, or while a Builder is unfinished");
}

void Graph::fail_foreign(Expr value) const {
  fail(value.graph_ == 0 ? "a value or an output is read before it is assigned"
                         : "a value that belongs to another kernel is used");
}

Ref* Graph::find(const Node& node) {
  const std::size_t mask = table_.size() - 1;
  std::size_t at = hash_of(node) & mask;
  while (table_[at] != vacant && !same(program_[table_[at]], node)) at = (at + 1) & mask;
  return &table_[at];
}

Ref Graph::append(const Node& node, const Range& range) {
  Ref* slot = find(node);
  if (*slot != vacant) return *slot;
  const auto ref = static_cast<Ref>(program_.nodes.size());
  // The optimizer's intermediate forms do not count against the user.
  if (ref >= (mode() == Mode::optimize ? 8 : 1) * limits::nodes) {
    fail("it has more than " + std::to_string(limits::nodes) + " operations");
  }
  ranges_.push_back(range);
  Node& added = program_.nodes.emplace_back(node);
  note_range(added, range);
  if (added.type.lane == Lane::boolean) added.significant_bits = mask_bits(added, program_);
  *slot = ref;
  if (2 * program_.nodes.size() > table_.size()) {
    table_.assign(4 * table_.size(), vacant);
    for (Ref each = 0; each <= ref; ++each) *find(program_[each]) = each;
  }
  return ref;
}

Ref Graph::make(Node node, bool simplifies) {
  if (info(node.op).kind == OpInfo::Kind::composite && pipeline_.expand) {
    ++rule_depth_;
    const Expr expanded = pipeline_.expand(node.op, expr(node.operands[0]), expr(node.inputs().back()));
    --rule_depth_;
    return ref_of(expanded);
  }
  bool all_constant = node.arity() > 0;
  node.varying = node.is_load() || node.op == Op::column || node.op == Op::state || node.op == Op::carry;
  node.scope = 0;
  for (const Ref operand : node.inputs()) {
    node.varying |= program_[operand].varying;
    node.scope = std::max(node.scope, program_[operand].scope);
    all_constant &= program_[operand].is_constant();
  }
  if (node.op == Op::counter) node.scope = static_cast<std::uint8_t>(node.payload);
  if (node.op == Op::after) {
    const Node& counter = program_[program_[node.operands[0]].operands[1]];
    node.scope = program_[counter.operands[1]].scope;
  }
  if (mode() != Mode::optimize) return append(node, range_of(node.type.lane));
  if (node.is_recurrent()) return append(node, range_of(node, *this));
  if (all_constant && node.op != Op::gather && node.op != Op::load_at) return fold(node);

  if (node.arity() > 1 && lanes::contains(info(node.op).commutes, program_[node.operands[1]].type.lane)) {
    // Constants last, then other invariants, so that rules need look on one side only.
    const auto rank = [this](Ref ref) {
      return std::tuple(program_[ref].is_constant(), !program_[ref].varying, ref);
    };
    if (rank(node.operands[1]) < rank(node.operands[0])) std::swap(node.operands[0], node.operands[1]);
  }
  const Range range = node.op == Op::lookup ? table_range(node) : range_of(node, *this);
  if (node.arity() > 0 && is_integer(node.type.lane) && range.low == range.high &&
      std::abs(range.low) < 0x1p53) {
    return constant(node.type, std::array{static_cast<std::uint64_t>(static_cast<std::int64_t>(range.low))});
  }
  const std::size_t known_nodes = program_.nodes.size();
  ++rule_depth_;
  const Expr simpler = simplifies ? pipeline_.simplify(node, range) : Expr();
  --rule_depth_;
  if (!is_set(simpler)) return append(node, range);
  narrow(ref_of(simpler), range);
  if (rule_depth_ == 0 && ref_of(simpler) >= known_nodes) written_.emplace_back(ref_of(simpler), node);
  // Other float rewrites may round differently, and so keep their own intervals.
  if (node.op == Op::cast && is_float(node.type.lane)) ranges_[ref_of(simpler)] = range;
  return ref_of(simpler);
}

/// A large table is scanned once, however often it is read, and from whichever entry on.
Range Graph::table_range(const Node& lookup) {
  constexpr std::size_t small_table = 256;
  if (lookup.entries() <= small_table) return range_of(lookup, *this);
  const auto end_of = [](const Node& n) { return n.data_offset() + n.entries() * size_of(n.type.lane); };
  for (const auto& [known, range] : scanned_) {
    if (known.type.lane == lookup.type.lane && end_of(known) == end_of(lookup) &&
        known.entries() >= lookup.entries())
      return range;
  }
  return scanned_.emplace_back(lookup, range_of(lookup, *this)).second;
}

Ref Graph::fold(const Node& node) {
  const auto lane_at = [&](int operand, int c) {
    return program_.constant_bits(program_[node.operands[operand]], c);
  };
  const auto by_channel = [&](auto bits_of) {
    std::array<std::uint64_t, max_channels> bits;
    for (int c = 0; c < node.type.channels; ++c) bits[c] = bits_of(c);
    return constant(node.type, std::span(bits).first(node.type.channels));
  };
  const int low = program_[node.operands[0]].type.channels;
  const Node table{.op = Op::constants, .type = node.type, .payload = node.payload};
  switch (node.op) {
    case Op::lookup:
      return by_channel([&](int c) {
        return program_.constant_bits(table, static_cast<int>(low == 1 ? lane_at(0, 0) + c : lane_at(0, c)));
      });
    case Op::swizzle: return by_channel([&](int c) { return lane_at(0, node.source_channel(c)); });
    case Op::combine: return by_channel([&](int c) { return lane_at(c, 0); });
    case Op::concat: return by_channel([&](int c) { return c < low ? lane_at(0, c) : lane_at(1, c - low); });
    case Op::guard: return by_channel([&](int c) { return lane_at(lane_at(0, c) != 0 ? 1 : 2, c); });
    default: break;
  }

  alignas(8) std::array<std::array<std::byte, 8 * max_channels>, max_operands + 1> buffers;
  std::array<const void*, max_operands> operands{};
  for (int i = 0; i < node.arity(); ++i) {
    const Type type = program_[node.operands[i]].type;
    const std::size_t size = size_of(type.lane);
    for (int c = 0; c < type.channels; ++c) {
      const std::uint64_t lane = lane_at(i, c);
      std::memcpy(&buffers[i][c * size], &lane, size);
    }
    operands[i] = buffers[i].data();
  }
  evaluator_of(node, program_)(node, buffers.back().data(), operands.data(), 1);
  return by_channel([&, size = static_cast<std::size_t>(size_of(node.type.lane))](int c) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &buffers.back()[c * size], size);
    return bits;
  });
}

Ref Graph::constant(Type type, std::span<const std::uint64_t> bits) {
  Node node{.op = Op::constant, .type = type, .payload = bits[0] & all_ones(type.lane)};
  if (std::ranges::any_of(bits,
                          [&](std::uint64_t each) { return (each & all_ones(type.lane)) != node.payload; })) {
    std::array<std::byte, 8 * max_channels> bytes;
    const std::size_t size = size_of(type.lane);
    for (std::size_t c = 0; c < bits.size(); ++c) std::memcpy(&bytes[c * size], &bits[c], size);
    node.op = Op::constants;
    node.payload = intern(std::span(bytes).first(type.size()));
  }
  const Ref known = *find(node);
  return known != vacant ? known : append(node, range_of(node, *this));
}

std::size_t Graph::intern(std::span<const std::byte> bytes) {
  constexpr std::size_t hashed_bytes = 4096;
  const std::string_view head(reinterpret_cast<const char*>(bytes.data()),
                              std::min(bytes.size(), hashed_bytes));
  const std::size_t hash = std::hash<std::string_view>{}(head);
  std::vector<std::byte>& data = program_.data;
  for (auto [known, end] = baked_.equal_range(hash); known != end; ++known) {
    const auto [offset, size] = known->second;
    if (size == bytes.size() && std::memcmp(&data[offset], bytes.data(), size) == 0) return offset;
  }
  baked_.emplace(hash, std::pair(data.size(), bytes.size()));
  data.insert(data.end(), bytes.begin(), bytes.end());
  return data.size() - bytes.size();
}

std::size_t Graph::bake(std::span<const std::byte> bytes) {
  if (rule_depth_ > 0) return intern(bytes);
  if (bytes.size() <= limits::baked_table_bytes) {
    const std::size_t before = program_.data.size();
    const std::size_t offset = intern(bytes);
    user_bytes_ += program_.data.size() - before;
    if (user_bytes_ <= limits::baked_table_bytes) return offset;
  }
  fail("its baked tables are larger than " + std::to_string(limits::baked_table_bytes) +
       " bytes; pass them with each call as ls::Table");
}

const Node& Graph::as_written(Ref ref) const {
  const auto found = std::ranges::lower_bound(written_, ref, {}, &std::pair<Ref, Node>::first);
  return found != written_.end() && found->first == ref ? found->second : program_[ref];
}

void Graph::narrow(Ref ref, const Range& range) {
  Node& node = program_.nodes[ref];
  if (!is_integer(node.type.lane)) return;
  Range& known = ranges_[ref];
  known.low = std::max(known.low, range.low);
  known.high = std::min(known.high, range.high);
  note_range(node, known);
}

std::uint64_t Graph::next_loop_id() {
  if (loops_ == limits::loops) fail("it has more than " + std::to_string(limits::loops) + " inner loops");
  return ++loops_;
}

void Graph::set_effect(Effect effect) {
  const auto earlier = std::ranges::find_if(program_.effects, [&](const Effect& each) {
    return each.argument == effect.argument && each.channel == effect.channel &&
           (effect.argument != Effect::no_argument || each.other == effect.other);
  });
  if (earlier == program_.effects.end()) {
    program_.effects.push_back(effect);
  } else {
    *earlier = effect;
  }
}

void Graph::annotate(Ref ref, std::string_view text) {
  program_.annotations.push_back({ref, std::string(text)});
}

void Graph::redirect(std::span<const Ref> replacement) {
  for (Effect& effect : program_.effects) effect = effect.redirected(replacement);
  for (Annotation& annotation : program_.annotations) annotation.value = replacement[annotation.value];
}

std::vector<std::uint32_t> Graph::count_uses() const {
  std::vector<std::uint32_t> uses(program_.nodes.size());
  for (const Effect& effect : program_.effects) {
    ++uses[effect.value];
    if (effect.has_other()) ++uses[effect.other];
  }
  for (std::size_t ref = uses.size(); ref-- > 0;) {
    if (uses[ref] == 0) continue;
    for (const Ref operand : program_.nodes[ref].inputs()) ++uses[operand];
  }
  return uses;
}

void Graph::check_complete() const {
  if (!open_loops_.empty()) fail("an inner loop is never finished");
  const std::vector<Argument>& all = program_.signature.arguments;
  for (std::uint32_t position = 0; position < all.size(); ++position) {
    const Argument& argument = all[position];
    const auto named = [&] { return "argument " + std::to_string(position + 1); };
    if (argument.is_output() && argument.role != Role::in_out &&
        std::ranges::find(program_.effects, position, &Effect::argument) == program_.effects.end()) {
      fail(named() + " is an output that is never assigned");
    }
    if (program_.signature.shape == Shape::line && argument.margins.top + argument.margins.bottom > 0) {
      fail(named() + " has rows above or below, which needs specialize_2d");
    }
  }
}

/// A local state matters only if an argument's effect depends on it, perhaps through other states.
void Graph::drop_unread_states() {
  std::unordered_map<Ref, Ref> next_of;
  for (const Effect& effect : program_.effects) {
    if (effect.argument == Effect::no_argument) next_of.emplace(effect.other, effect.value);
  }
  if (next_of.empty()) return;
  std::vector<Ref> pending;
  for (const Effect& effect : program_.effects) {
    if (effect.argument == Effect::no_argument) continue;
    pending.push_back(effect.value);
    if (effect.has_other()) pending.push_back(effect.other);
  }
  std::vector<bool> is_read(program_.nodes.size());
  while (!pending.empty()) {
    const Ref ref = pending.back();
    pending.pop_back();
    if (is_read[ref]) continue;
    is_read[ref] = true;
    for (const Ref input : program_[ref].inputs()) pending.push_back(input);
    if (const auto next = next_of.find(ref); next != next_of.end()) pending.push_back(next->second);
  }
  std::erase_if(program_.effects, [&](const Effect& effect) {
    return effect.argument == Effect::no_argument && !is_read[effect.other];
  });
}

Program Graph::finish() {
  check_complete();
  drop_unread_states();
  ++rule_depth_;
  if (pipeline_.restructure) pipeline_.restructure(*this);

  std::vector<Ref> renumbered = count_uses();
  std::erase_if(program_.annotations, [&](const Annotation& note) { return renumbered[note.value] == 0; });
  const std::size_t live_count = renumbered.size() - std::ranges::count(renumbered, 0U);
  if (live_count > limits::nodes) fail("it has more than " + std::to_string(limits::nodes) + " operations");
  std::vector<Ref> order;
  order.reserve(live_count);
  bool has_loops = false;
  for (Ref ref = 0; ref < renumbered.size(); ++ref) {
    if (renumbered[ref] == 0) continue;
    order.push_back(ref);
    has_loops |= program_[ref].op == Op::counter;
  }
  if (has_loops) order = in_loop_order(program_, order);
  std::vector<Node> live;
  live.reserve(live_count);
  for (const Ref ref : order) {
    Node node = program_[ref];
    for (int i = 0; i < node.arity(); ++i) node.operands[i] = renumbered[node.operands[i]];
    renumbered[ref] = static_cast<Ref>(live.size());
    live.push_back(node);
  }
  redirect(renumbered);
  program_.nodes = std::move(live);
  return std::move(program_);
}

}  // namespace loopsmith::ir
