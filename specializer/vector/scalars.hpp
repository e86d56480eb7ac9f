// Values in general registers: addresses, counts and positions. They have the size of a pointer.
#pragma once

#include "specializer/vector/selector.hpp"

namespace loopsmith::vector {

struct Word {
  Selector* selector = nullptr;
  Reg reg = no_reg;
};

/// The function's parameter at this position, which is a pointer, a stride or a size.
[[nodiscard]] Word parameter(Selector& selector, std::size_t position);
/// One of the kinds of instruction that give a word and have no source.
[[nodiscard]] Word leaf(Selector& selector, Inst::Kind kind, std::uint32_t id = 0, int immediate = 0);
[[nodiscard]] inline Word number(Selector& selector, int value) {
  return leaf(selector, Inst::Kind::number, 0, value);
}

/// One of the operations of CodeWriter::compute().
[[nodiscard]] Word compute(Op op, Word a, Word b);
[[nodiscard]] Word compute(Op op, Word a, int b);
[[nodiscard]] Word compute(Op op, Lane lane, Word a, Word b);

/// `op` is eq, ne, lt or le, and `lane` has 4 or 8 bytes.
struct Comparison {
  Op op;
  Lane lane;
  Word a;
  Word b;
  bool is_near = false;  ///< Their difference fits the signed lane with room to spare.
};
[[nodiscard]] Word choose(const Comparison& test, Word then, Word otherwise);

/// Adds a load, fetch or store. Constants in its address become the displacement, so neighbours share the
/// rest, and what changes most often becomes the index.
[[nodiscard]] Reg add_access(Selector& selector, Inst access);
/// The `size` bytes at an offset from an address in a stream, or without one from where the stream points.
[[nodiscard]] Word fetch_word(Word address, std::uint32_t stream, int offset, int size = 4);

/// `size` bytes of a word, from byte `first` on.
[[nodiscard]] Word bytes_of(Word word, int first, int size);
/// The lowest lane of `x`, read without sign.
[[nodiscard]] Word lowest_lane(Vec x);
/// A vector that has the word's lowest `size` bytes at the bottom.
[[nodiscard]] Reg to_vector(Word word, int size);

template <class B>
Word operator+(Word a, B b) {
  return compute(Op::add, a, b);
}
template <class B>
Word operator-(Word a, B b) {
  return compute(Op::sub, a, b);
}
template <class B>
Word operator*(Word a, B b) {
  return compute(Op::mul, a, b);
}
template <class B>
Word operator&(Word a, B b) {
  return compute(Op::bit_and, a, b);
}
template <class B>
Word operator|(Word a, B b) {
  return compute(Op::bit_or, a, b);
}
template <class B>
Word operator^(Word a, B b) {
  return compute(Op::bit_xor, a, b);
}
template <class B>
Word operator<<(Word a, B b) {
  return compute(Op::shl, a, b);
}
template <class B>
Word operator>>(Word a, B b) {
  return compute(Op::shr, a, b);
}

/// The bits of `then` where `mask` has ones, and those of `otherwise` elsewhere.
[[nodiscard]] inline Word merge_bits(Word mask, Word then, Word otherwise) {
  return ((then ^ otherwise) & mask) ^ otherwise;
}

}  // namespace loopsmith::vector
