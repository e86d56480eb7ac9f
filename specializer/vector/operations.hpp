// The lowering of each kind of node. Those that return an optional apply only to some nodes.
#pragma once

#include <map>
#include <optional>

#include "specializer/vector/body.hpp"

namespace loopsmith::vector {

/// Any node but one that reads an array or a table, or that is part of a state, an inner loop or a guard.
[[nodiscard]] View lower_operation(Body& body, const Node& node);

// rows.cpp
/// Sets how many elements go singly at each end of a row, because their neighbours are beyond an edge.
void plan_row_ends(const ir::Program& program, Loop& loop);
/// Makes the streams that the program's loads read from.
void plan_streams(Body& body);
Stream& add_stream(Body& body, std::uint32_t argument, int dx, int dy);
/// The address of item 0 of an array, `dy` rows from the one that the loop is at.
[[nodiscard]] Word row_address(Body& body, std::uint32_t argument, Word dy);
/// An index, which may be up to `reach` outside an array of `length`, brought inside as `edge` says.
[[nodiscard]] Word inside(EdgeMode edge, Word index, Word length, int reach);

// singles.cpp
[[nodiscard]] View load_single(Body& body, const Node& node);
/// `address` if `is_wanted` is all ones. If that is zero, a place that nothing reads.
[[nodiscard]] Word or_discarded(Body& body, Word address, Word is_wanted);
/// For a single element, and for a rate at which each step has its items in other places.
void store_by_element(Body& body, const ir::Effect& effect);
[[nodiscard]] View load_at(Body& body, const Node& node);

// words.cpp
/// An integer of one channel that is the same along the row. A negative one is extended by its sign.
[[nodiscard]] Word word_of(Body& body, ir::Ref ref);

// folding.cpp
/// The number of elements in the tail, in every byte.
[[nodiscard]] Vec elements_left(Body& body);
/// A mask of the lanes of register `index` that hold elements, in the tail or in the body of a single
/// element.
[[nodiscard]] Vec valid_lanes(Body& body, const Layout& layout, int index);
/// The second `half` bytes of `x`, at the bottom of a register.
[[nodiscard]] Vec upper_half(Vec x, int half);
/// A mask that is set unless the call has no elements.
[[nodiscard]] Vec if_any_element(Body& body, Lane lane);

// arrays.cpp
[[nodiscard]] View load(Body& body, const Node& node);
void store(Body& body, const ir::Effect& effect);
/// Some of the items that a step's values give at a rate.
struct Items {
  int first = 0;
  int count = 1;
  Rate rate = {};
};
/// Adds their stores to `effects`: to `address`, or else to where the stream points.
void store_items(Body& body, Sequence& effects, std::uint32_t stream, const View& value, Items items,
                 Word address = {});

// counters.cpp
[[nodiscard]] View column(Body& body, const Node& node);
[[nodiscard]] std::optional<View> column_pattern(Body& body, const Node& node);
/// The sum, difference or product of a counter and an invariant, as another counter.
[[nodiscard]] std::optional<View> derived_counter(Body& body, const Node& node);
/// After all other effects, so that counters can be counted up in place. Drops those that nothing reads.
void advance_counters(Body& body);

// lanewise.cpp
[[nodiscard]] std::optional<View> move_bytes(Body& body, const Node& node);
/// The lane that a lanewise node is computed in.
[[nodiscard]] Lane choose_lane(const Body& body, const Node& node);
[[nodiscard]] View lanewise(Body& body, const Node& node);

// conversions.cpp
/// Where byte `within` of register `place` ends up when each `ratio` registers are packed into one.
[[nodiscard]] int packed_offset(const Geometry& geometry, int ratio, int place, int within);
/// An integer in lanes of another size.
[[nodiscard]] View extended(Body& body, ir::Ref ref, int size);
[[nodiscard]] View convert(Body& body, const Node& node);
[[nodiscard]] View saturate(Body& body, const Node& node);

// masks.cpp
[[nodiscard]] View mask_view(Body& body, ir::Ref ref, int size, int depth = 0);
[[nodiscard]] std::optional<View> select_elements(Body& body, const Node& node);

// lookups.cpp
/// What the table reads of one body share.
struct TableReads {
  /// Reads whose bytes lie side by side in a table, and so are loaded together.
  struct Group {
    std::int64_t begin = 0;  ///< Like `end`, in bytes from the entry of the index that they have in common.
    std::int64_t end = 0;
    std::optional<View> bytes = {};  ///< Once they are loaded.
  };
  struct Member {
    std::size_t group;
    std::int64_t begin;
  };

  /// Reads at k and k + 1 that are each clamped, so that at the ends of the table they are no neighbours.
  struct ClampedPair {
    ir::Ref first;
    std::optional<std::array<View, 2>> loaded =
        {};  ///< Kept with the first: the two entries, and their index.
  };

  explicit TableReads(const Body& body);

  Scratch<Group> groups;
  std::map<ir::Ref, Member> members;
  std::map<ir::Ref, ClampedPair> pairs;
  int stack_bytes = 0;  ///< For copies of the ends of tables.
};
[[nodiscard]] View look_up(Body& body, const Node& node, TableReads& reads);

}  // namespace loopsmith::vector
