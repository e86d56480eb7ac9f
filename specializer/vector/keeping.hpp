// Compaction: the elements that a mask chooses are appended to a list, and nothing is written beyond them.
#pragma once

#include "specializer/vector/body.hpp"

namespace loopsmith::vector {

/// One list, through all the bodies of a loop.
class Keeper {
 public:
  Keeper(Body& body, const ir::Effect& effect);

  void add_step(Body& body) const;

 private:
  /// The mask in lanes of `size` bytes. In the tail it is clear where there is no element.
  [[nodiscard]] View chosen(Body& body, int size, bool in_tail) const;
  void add_store(Body& body, Sequence& effects, Word address, Reg value, Reg mask) const;
  /// How a register is permuted, if the step's items are whole registers of dwords that can be stored singly.
  [[nodiscard]] std::optional<TableForm> dword_permute(const Body& body) const;
  /// A register of items, and a bit for each of its dwords that is kept.
  struct Dwords {
    Vec values;
    Word bits;
  };
  [[nodiscard]] Scratch<Dwords> dwords_of(Body& body, bool in_tail) const;
  void open_ring(Body& body, const TableForm& permute);
  /// All give the end of the list after the step.
  [[nodiscard]] std::optional<Word> by_compressing(Body& body, bool in_tail) const;
  [[nodiscard]] std::optional<Word> by_permuting(Body& body, bool in_tail) const;
  [[nodiscard]] Word through_ring(Body& body, bool in_tail) const;
  [[nodiscard]] std::optional<Word> in_pieces(Body& body) const;
  [[nodiscard]] Word one_by_one(Body& body, bool in_tail) const;

  ir::Effect effect_;
  int size_;
  std::uint32_t stream_;
  Word end_;  // Of what has been stored.
  /// The items that do not fill a register yet, in the lanes that they will have in it.
  struct Ring {
    Vec items;
    Word lanes;  // That they take.
    TableForm permute;
  };
  std::optional<Ring> ring_;
};

}  // namespace loopsmith::vector
