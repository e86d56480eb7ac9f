#include "specializer/scalar/fields.hpp"

#include "specializer/scalar/words.hpp"

namespace loopsmith::scalar {
namespace {

constexpr std::uint64_t low_bits(unsigned count) { return (std::uint64_t{1} << count) - 1; }

}  // namespace

void read_fields(Field first, const std::byte* row, Lane lane, std::byte* values, std::size_t count) {
  with_word(size_of(lane), [=]<class Word>(Word) {
    const std::uint64_t sign = is_signed(lane) ? std::uint64_t{1} << (first.bits - 1) : 0;
    const std::byte* next = row + first.byte;
    std::uint64_t pending = static_cast<std::uint64_t>(*next++) >> first.shift;
    unsigned held = 8 - first.shift;
    for (std::size_t i = 0; i < count; ++i) {
      for (; held < first.bits; held += 8) pending |= static_cast<std::uint64_t>(*next++) << held;
      reinterpret_cast<Word*>(values)[i] =
          static_cast<Word>(((pending & low_bits(first.bits)) ^ sign) - sign);
      pending >>= first.bits;
      held -= first.bits;
    }
  });
}

void write_fields(Field first, std::byte* row, Lane lane, const std::byte* values, std::size_t count) {
  with_word(size_of(lane), [=]<class Word>(Word) {
    std::byte* next = row + first.byte;
    unsigned held = first.shift;
    std::uint64_t pending = static_cast<std::uint64_t>(*next) & low_bits(held);
    for (std::size_t i = 0; i < count; ++i) {
      pending |= (reinterpret_cast<const Word*>(values)[i] & low_bits(first.bits)) << held;
      for (held += first.bits; held >= 8; held -= 8, pending >>= 8U)
        *next++ = static_cast<std::byte>(pending);
    }
    if (held != 0)
      *next = static_cast<std::byte>(pending | (static_cast<std::uint64_t>(*next) & ~low_bits(held)));
  });
}

}  // namespace loopsmith::scalar
