// Code whose final offsets are not known yet: it can still gain and lose pieces, and its jumps get the
// shortest form that reaches.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "specializer/inspect/notes.hpp"
#include "specializer/targets/compile.hpp"

namespace loopsmith::assembler {

using ByteView = std::span<const std::uint8_t>;

inline constexpr std::size_t most_code_bytes = std::size_t{64} << 20U;
inline constexpr std::size_t widest_alignment = 64;

void fill_with_nops(std::span<std::uint8_t> bytes);

struct Assembled {
  targets::Code code;
  std::vector<inspect::Note> notes;
};

class Layout {
 public:
  /// A position, which can be referred to before it is placed.
  enum class Mark : std::uint32_t {};
  /// Pieces are ordered by section, and within one as they were added.
  enum class Section : std::uint32_t {
    first = 0,
    epilogue = 0xFFFF'FFFD,
    cold = 0xFFFF'FFFE,
    constants = 0xFFFF'FFFF
  };
  enum class PieceId : std::uint32_t {};

  struct Reference {
    Mark mark;
    std::int64_t addend = 0;
  };

  [[nodiscard]] Section section() const { return section_; }
  void switch_to(Section section) { section_ = section; }
  /// Starts a new section after the current one, which it returns, so that more can be put between them.
  Section split();

  [[nodiscard]] Mark new_mark();
  void place(Mark mark);
  /// Makes `mark` stand for wherever `other` is placed, plus `addend`.
  void redirect(Mark mark, Mark other, std::int64_t addend = 0);

  PieceId add(ByteView bytes);
  /// An instruction whose four bytes at `field` become the distance from its end to `target`.
  PieceId add_relative(ByteView bytes, std::size_t field, Reference target);
  /// Four bytes that hold the distance from `base` to `target`.
  void add_difference(Reference target, Mark base);
  /// A jump, given by the opcode of its short form.
  void add_jump(ByteView opcode, Reference target);
  /// A forward jump, which is left out if nothing comes between it and its target.
  void add_skip(Mark target);
  /// Pads with `fill`; or else with no-ops, or with zeros among the constants. Adds nothing if it would take
  /// more than `most` bytes. Throws Error unless the boundary is possible.
  void align(std::uint64_t boundary, std::uint32_t most = widest_alignment,
             std::optional<std::uint8_t> fill = {});
  void note(inspect::Note::Kind kind, std::string text = {});
  void drop(PieceId piece) { pieces_[static_cast<std::size_t>(piece)].kind = Kind::dropped; }

  /// Grows with every byte added.
  [[nodiscard]] std::size_t progress() const { return pool_.size(); }

  /// Every mark that is referred to must have been placed.
  [[nodiscard]] Assembled link(Mark entry) &&;

 private:
  enum class Kind : std::uint8_t { dropped, bytes, relative, difference, jump, skip, align, mark, note };

  struct Piece {
    Kind kind;
    Section section;
    std::uint32_t index = 0;   // Into the pool, the marks or the notes; or the boundary.
    std::uint32_t length = 0;  // In the pool.
    std::uint32_t field = 0;   // Where a distance goes; or the mark that it counts from; or the most padding.
    Reference target = {};
    std::size_t offset = 0;
    std::size_t size = 0;
    std::optional<std::uint8_t> fill = {};
  };

  struct Place {
    Reference stands_for;
    std::size_t offset = 0;
  };

  PieceId add(Kind kind, ByteView bytes, std::size_t field, Reference target);
  [[nodiscard]] std::size_t offset_of(Mark mark) const;
  [[nodiscard]] std::int64_t distance(const Piece& piece) const;
  [[nodiscard]] std::size_t long_size(const Piece& jump) const;
  std::size_t assign_offsets();
  bool widen_jumps(bool all);
  void write(const Piece& piece, std::span<std::uint8_t> out) const;

  std::vector<Piece> pieces_;
  std::vector<std::uint8_t> pool_;
  std::vector<Place> marks_;
  std::vector<inspect::Note> notes_;
  Section section_ = Section::first;
  std::uint32_t last_split_ = 0;
};

}  // namespace loopsmith::assembler
