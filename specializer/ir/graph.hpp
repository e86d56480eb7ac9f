// A program under construction. Each node is folded, simplified, bounded and deduplicated as it is added.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <loopsmith/expr.hpp>

#include "specializer/ir/capabilities.hpp"
#include "specializer/ir/program.hpp"
#include "specializer/ir/range.hpp"

namespace loopsmith::ir {

enum class Mode : std::uint8_t {
  optimize,  ///< What back ends need: they rely on the optimizer's canonical forms.
  verbatim,  ///< Operations stay as written. The reference that the optimizer is tested against.
  record,    ///< As `verbatim`, and composite operations stay too, since the target is not yet known.
};

/// The later stages that a graph calls while it is built. An empty pipeline only records.
struct Pipeline {
  std::unique_ptr<const Capabilities> capabilities = {};
  Expr (*expand)(Op, Expr, Expr) = nullptr;               ///< Writes out a composite operation.
  Expr (*simplify)(const Node&, const Range&) = nullptr;  ///< Gives an unset value to keep the node.
  void (*restructure)(Graph&) = nullptr;                  ///< Runs once, on the complete graph.
};

/// The language's operations add to the thread's current graph: the newest, or the one activated since.
class Graph {
 public:
  Graph(std::string_view name, const Target& target, Shape shape, Convention convention, Pipeline pipeline);
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  /// Throws Error if this thread is describing no kernel.
  [[nodiscard]] static Graph& current() {
    if (current_ == nullptr) fail_outside();
    return *current_;
  }

  /// Makes the graph with this serial number current if it is within reach, and returns the current graph.
  /// A description hides every graph that is older than its own.
  static Graph& activate(std::uint32_t serial) {
    if (current().serial_ == serial) return *current_;
    if (Graph* const owner = within_reach(serial)) current_ = owner;
    return *current_;
  }
  static Graph& activate(Expr value) { return activate(value.graph_); }

  /// Null if the value's graph is finished or out of reach.
  [[nodiscard]] static Graph* owner_of(Expr value) noexcept { return within_reach(value.graph_); }
  [[nodiscard]] bool owns(Expr value) const { return value.graph_ == serial_; }

  /// Throws an Error that names the kernel.
  [[noreturn]] void fail(std::string_view cause) const;

  [[nodiscard]] Mode mode() const {
    return pipeline_.simplify ? Mode::optimize : pipeline_.expand ? Mode::verbatim : Mode::record;
  }
  /// Not while recording.
  [[nodiscard]] const Capabilities& capabilities() const { return *pipeline_.capabilities; }
  [[nodiscard]] std::uint32_t serial() const { return serial_; }
  [[nodiscard]] const Program& program() const { return program_; }
  [[nodiscard]] const Target& target() const { return program_.target; }
  [[nodiscard]] const Node& operator[](Ref ref) const { return program_[ref]; }
  [[nodiscard]] const Range& range(Ref ref) const { return ranges_[ref]; }

  [[nodiscard]] std::vector<Argument>& arguments() { return program_.signature.arguments; }

  /// A node that computes the same as `node`, which must be well typed. Invalidates references to nodes.
  Ref make(Node node) { return make(node, true); }
  /// Likewise without the local rules, for a rewrite that they would undo.
  Ref make_as_is(Node node) { return make(node, false); }

  /// Whether nodes now come from a rule or an expansion, and not from the description.
  [[nodiscard]] bool is_in_rules() const { return rule_depth_ > 0; }
  /// How many rules are under way: 1 in a rule for a node of the description.
  [[nodiscard]] int rule_depth() const { return rule_depth_; }
  /// Whether rules are nested so deeply that those which follow a chain of operands should stop.
  [[nodiscard]] bool is_deep_in_rules() const { return rule_depth_ > 32; }

  /// A constant with `bits[c]` in channel c, or `bits[0]` in all of them if that is the only one.
  Ref constant(Type type, std::span<const std::uint64_t> bits);

  /// Adds to Program::data and returns the offset. Equal data is stored once. Only what the description
  /// itself bakes counts against the limit.
  std::size_t bake(std::span<const std::byte> bytes);

  /// What the description asked for when it first got `ref`, before any rule; or else the node itself.
  [[nodiscard]] const Node& as_written(Ref ref) const;
  /// Records that `ref` lies in `range`, which is known from another form of the same value.
  void narrow(Ref ref, const Range& range);

  /// The counters of the inner loops that the description is inside, outermost first.
  [[nodiscard]] std::span<const Ref> open_loops() const { return open_loops_; }
  [[nodiscard]] std::uint64_t next_loop_id();
  void open_loop(Ref counter) { open_loops_.push_back(counter); }
  void close_loop(Ref counter) noexcept { std::erase(open_loops_, counter); }

  /// Replaces any earlier effect on the same channel of an argument, or on the same state.
  void set_effect(Effect effect);
  void annotate(Ref ref, std::string_view text);

  /// Moves the effects and annotations of each node to `replacement[node]`.
  void redirect(std::span<const Ref> replacement);

  /// For each node, how many live nodes and effects use it.
  [[nodiscard]] std::vector<std::uint32_t> count_uses() const;

  /// Checks that the description is complete and returns it without dead nodes. The graph is spent.
  [[nodiscard]] Program finish();

  [[nodiscard]] Expr expr(Ref ref, bool baked = false) const {
    Expr value;
    value.node_ = ref;
    value.graph_ = serial_ & 0x7FFF'FFFFU;
    value.baked_ = baked ? 1 : 0;
    return value;
  }

  [[nodiscard]] Ref ref_of(Expr value) const {
    if (value.graph_ != serial_) fail_foreign(value);
    return value.node_;
  }

  [[nodiscard]] static bool is_set(Expr value) { return value.graph_ != 0; }

  /// Whether the description wrote `value` as a constant.
  [[nodiscard]] static bool is_baked(Expr value) { return value.baked_ != 0; }

 private:
  [[nodiscard]] static Graph* within_reach(std::uint32_t serial) noexcept;
  [[noreturn]] static void fail_outside();
  [[noreturn]] void fail_foreign(Expr value) const;

  [[nodiscard]] Ref* find(const Node& node);
  Ref make(Node node, bool simplifies);
  Ref append(const Node& node, const Range& range);
  Ref fold(const Node& node);
  std::size_t intern(std::span<const std::byte> bytes);
  [[nodiscard]] Range table_range(const Node& lookup);
  void check_complete() const;
  void drop_unread_states();

  // If two shared objects each link the library, the loader may merge their inline operators, so that one
  // copy's operator adds to the other's graph. Default visibility has it merge these pointers too.
  [[gnu::visibility("default")]] static inline constinit thread_local Graph* newest_ = nullptr;
  [[gnu::visibility("default")]] static inline constinit thread_local Graph* current_ = nullptr;

  Program program_;
  std::vector<Range> ranges_;
  std::vector<Ref> table_;  // Open addressing over the nodes; at most half full.
  std::unordered_multimap<std::size_t, std::pair<std::size_t, std::size_t>> baked_;  // Hash to offset, size.
  std::vector<std::pair<Node, Range>> scanned_;  // Lookups in large tables, with the range of their entries.
  std::vector<std::pair<Ref, Node>> written_;    // Where the rules made something else of it, in order.
  std::vector<Ref> open_loops_;
  int loops_ = 0;
  std::size_t user_bytes_ = 0;
  Pipeline pipeline_;
  Graph* older_ = newest_;
  std::uint32_t resumed_;  // The serial number of the graph that was current before this one began.
  std::uint32_t serial_;
  int rule_depth_ = 0;  // How many calls into the pipeline are under way.
};

}  // namespace loopsmith::ir
