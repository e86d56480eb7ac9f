// The bits that one step has in an array of bit fields, read and written as if they began at a byte.
//
// They begin at a phase of 0 to 7 bits, so they reach into one more byte unless the phase is 0. That byte is
// addressed through a second pointer, which is one further on only if the phase is not 0. Where the two
// pointers are equal, both accesses carry the same bits. So no case needs a branch, and none touches a byte
// that holds no field.
//
// Most outputs begin at a byte, and can then be stored as they are. So a main body that is longer than the
// short one takes that for granted, and is skipped where it does not hold: see Streams::is_shifted().
#pragma once

#include "specializer/vector/body.hpp"

namespace loopsmith::vector {

class BitString {
 public:
  BitString(Body& body, std::uint32_t argument);

  /// In bytes.
  [[nodiscard]] int size() const { return size_; }
  /// The bytes in each of the words that the string divides into, if its size is a power of two.
  [[nodiscard]] int word_size() const { return std::min(size_, selector_->machine().word_size); }

  [[nodiscard]] bool is_stored_unshifted() const {
    return body_->geometry.step > selector_->loop().short_step;
  }

  /// `count` bytes, a power of two, in the low end of a register. The rest of it is undefined.
  [[nodiscard]] Reg read_vector(int offset, int count) const;
  [[nodiscard]] Word read_word(int offset) const;

  /// Stores the whole string from registers laid end to end, and keeps the bits on either side of it.
  void write_vectors(std::span<const Reg> registers) const;
  void write_words(std::span<const Word> words) const;
  /// Stores the lowest bytes of any register, as they are.
  void store(int offset, int count, Reg bytes) const;

 private:
  [[nodiscard]] Reg fetch(Bank bank, int offset, int count, Word address = {}) const;
  /// 2 to this power, modulo 2^16, in every 16-bit lane. Not every target can shift all lanes by one count.
  [[nodiscard]] Vec factor(Word exponent) const;
  [[nodiscard]] Word first_byte() const;
  [[nodiscard]] Word below_phase(Word bits) const;
  [[nodiscard]] Vec bytes_from(std::span<const Reg> registers, int offset, int count) const;
  void store_all(std::span<const Reg> registers) const;
  void write_last_byte(Word end, int count) const;

  Body* body_;
  Selector* selector_;
  std::uint32_t stream_;
  int size_;
  Word phase_;
  Word counter_phase_;  // From the phase up to a whole byte: 0 to 7.
  Word second_pointer_;
};

}  // namespace loopsmith::vector
