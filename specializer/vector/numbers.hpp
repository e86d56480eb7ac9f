// The language's operations on the integer of one element, in a general register.
#pragma once

#include <cstdint>
#include <span>

#include "specializer/ir/program.hpp"
#include "specializer/vector/scalars.hpp"

namespace loopsmith::vector {

using ir::Node;

/// An integer, or a mask as 0 or 1. Most operations ignore what lies above the lane, so it is extended only
/// for those that do not.
struct Number {
  Word word;
  Lane lane = Lane::u8;
  int valid = 0;  ///< So many low bytes of the word are those of the number: at least the lane's.
  /// A mask that is not yet in a register, so that a selection can test it directly.
  std::optional<Comparison> comparison = {};
  std::optional<Word> product = {};  ///< What it is the upper half of.
};

[[nodiscard]] Number constant_number(Selector& selector, Lane lane, std::uint64_t bits);
/// The value of a node, from a word that has its bits and zeros above them.
[[nodiscard]] Number unsigned_number(const Node& node, Word word);
/// The bits of the lane, with zeros above them.
[[nodiscard]] Word bits_of(const Number& number);

/// Whether a state can be held in a word, or any other node be evaluated.
[[nodiscard]] bool fits_words(const ir::Program& program, const Node& node);
[[nodiscard]] Number evaluate(Body& body, const Node& node, std::span<const Number> operands);

}  // namespace loopsmith::vector
