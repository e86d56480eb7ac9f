#include "specializer/vector/bit_string.hpp"

#include "specializer/vector/fields.hpp"

namespace loopsmith::vector {

BitString::BitString(Body& body, std::uint32_t argument)
    : body_(&body),
      selector_(&body.selector),
      stream_(body.stream_of(argument)),
      size_(bytes_for(body.program.signature.arguments[argument], body.geometry.step)),
      phase_(bit_offset(body, argument) & 7),
      counter_phase_((phase_ * -1) & 7),
      second_pointer_(leaf(body.selector, Inst::Kind::pointer, stream_) + ((phase_ + 7) >> 3)) {}

Reg BitString::fetch(Bank bank, int offset, int count, Word address) const {
  return add_access(*selector_, {.kind = Inst::Kind::fetch,
                                 .bank = bank,
                                 .size = static_cast<std::uint8_t>(count),
                                 .immediate = offset,
                                 .sources = {no_reg, address.reg, no_reg, no_reg},
                                 .id = stream_,
                                 .level = Level::step});
}

Vec BitString::factor(Word exponent) const {
  const View power = body_->from_word(number(*selector_, 1) << exponent, 2);
  return body_->vec(body_->in_layout(power, body_->views.layouts().canonical(2, 1, false)), 0, Lane::u16);
}

Reg BitString::read_vector(int offset, int count) const {
  const Bank bank = selector_->bank_for(Lane::u8);
  const Vec first{selector_, fetch(bank, offset, count), Lane::u16};
  const Vec second{selector_, fetch(bank, offset, count, second_pointer_), Lane::u16};
  return (apply(Op::mul_high, first, factor(number(*selector_, 16) - phase_)) |
          second * factor(counter_phase_))
      .reg;
}

Word BitString::read_word(int offset) const {
  const Word first{selector_, fetch(Bank::general, offset, word_size())};
  const Word second{selector_, fetch(Bank::general, offset, word_size(), second_pointer_)};
  return first >> phase_ | second << counter_phase_;
}

Word BitString::first_byte() const { return {selector_, fetch(Bank::general, 0, 1)}; }

Word BitString::below_phase(Word bits) const { return bits & ((number(*selector_, 1) << phase_) - 1); }

/// The string ends with the lowest `count` bytes of `end`.
void BitString::write_last_byte(Word end, int count) const {
  const Word old{selector_, fetch(Bank::general, size_ - 1, 1, second_pointer_)};
  const Word merged =
      merge_bits(number(*selector_, 0xFF) >> counter_phase_, end >> (counter_phase_ + 8 * (count - 1)), old);
  body_->stores.push_back(body_->add_store(stream_, size_ - 1, 1, merged.reg, second_pointer_));
}

void BitString::store(int offset, int count, Reg bytes) const {
  body_->stores.push_back(body_->add_store(stream_, offset, count, bytes));
}

/// Some bytes of registers laid end to end, which zeros precede.
Vec BitString::bytes_from(std::span<const Reg> registers, int offset, int count) const {
  const int width = selector_->width();
  ByteMap map{};
  for (int i = 0, at = offset; i < count; ++i, ++at)
    map[i] = at < 0 ? Pick::zero() : Pick(registers[at / width], at % width);
  return {selector_, selector_->shuffle(map, width), Lane::u16};
}

void BitString::store_all(std::span<const Reg> registers) const {
  for (int offset = 0, count = selector_->width(); offset < size_; offset += count) {
    while (offset + count > size_) count /= 2;
    store(offset, count, bytes_from(registers, offset, count).reg);
  }
}

void BitString::write_vectors(std::span<const Reg> registers) const {
  if (is_stored_unshifted()) return store_all(registers);
  const int width = selector_->width();
  Sequence shifted;
  for (int offset = 0; offset < size_; offset += width) {
    const Vec below = bytes_from(registers, offset - 1, std::min(width, size_ + 1 - offset));
    Vec bytes = Vec{selector_, registers[offset / width], Lane::u16} * factor(phase_) |
                apply(Op::mul_high, below, factor(phase_ + 8));
    if (offset == 0) bytes = bytes | Vec{selector_, to_vector(below_phase(first_byte()), 4), Lane::u16};
    shifted.push_back(bytes.reg);
  }
  store_all(shifted);
  write_last_byte(lowest_lane(bytes_from(registers, size_ - 1, 1).as(Lane::u32)), 1);
}

void BitString::write_words(std::span<const Word> words) const {
  for (int i = 0; i < std::ssize(words); ++i) {
    const Word below = i == 0 ? first_byte() : words[i - 1] >> (counter_phase_ + 8 * (word_size() - 1));
    store(i * word_size(), word_size(),
          (is_stored_unshifted() ? words[i] : words[i] << phase_ | below_phase(below)).reg);
  }
  if (!is_stored_unshifted()) write_last_byte(words.back(), word_size());
}

}  // namespace loopsmith::vector
