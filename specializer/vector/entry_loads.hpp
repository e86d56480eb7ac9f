// Table reads that take a load for each element.
#pragma once

#include <cstdint>

#include "specializer/vector/body.hpp"

namespace loopsmith::vector {

/// The table that a node reads.
struct Table {
  Table(Body& body, const Node& read)
      : stream(body.stream_of(read.op == Op::gather ? read.argument : Stream::baked)),
        is_baked(read.op == Op::lookup) {
    const Argument* argument = is_baked ? nullptr : &body.program.signature.arguments[read.argument];
    pitch = is_baked ? size_of(read.type.lane) : argument->type.size();
    entries = static_cast<std::int64_t>(is_baked ? read.entries() : argument->entries);
    offset = static_cast<int>(read.data_offset());
  }

  /// The bytes of an entry before those that are read.
  [[nodiscard]] int skipped() const { return is_baked ? 0 : offset; }

  [[nodiscard]] Word address(Selector& selector) const {
    if (!is_baked) return leaf(selector, Inst::Kind::pointer, stream);
    return {&selector, selector.add({.kind = Inst::Kind::data, .bank = Bank::general, .immediate = offset})};
  }

  std::uint32_t stream;
  bool is_baked;
  int pitch = 0;
  std::int64_t entries = 0;  ///< None if they are counted in each call.
  int offset = 0;            ///< From the stream's pointer, or in Program::data.
};

/// What to load for each index: `size` bytes, `offset` bytes on from those that the node itself reads.
struct Piece {
  int size = 0;
  int offset = 0;
  int every = 1;       ///< One load is for this many elements,
  int counted = 1;     ///< and the first of this many has the index of them all.
  Reg table = no_reg;  ///< A word that stands in for the address of a caller's table.
};

/// Of the entry that one element's index names.
[[nodiscard]] Word entry_address(Body& body, const Table& table, const View& index, int element,
                                 const Piece& piece);

/// `index` is that of each of the `layout`'s lanes.
[[nodiscard]] View gather(Body& body, const Node& node, View& index, const Layout& layout,
                          const Piece& piece);
/// A lane for each piece. Its size is a power of two, and at most that of a register.
[[nodiscard]] View gather(Body& body, const Node& node, View& index, const Piece& piece);
/// As bytes, from an index of one channel, in as few loads as stay inside them.
[[nodiscard]] View gather_bytes(Body& body, const Node& node, int offset, int size);

}  // namespace loopsmith::vector
