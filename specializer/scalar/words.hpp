// Loops over items whose size is known only at run time, compiled once for each size that is a word.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace loopsmith::scalar {

/// Calls `action` with a zero of the unsigned type that has `size` bytes.
template <class Action>
void with_word(int size, Action action) {
  switch (size) {
    case 1: return action(std::uint8_t{});
    case 2: return action(std::uint16_t{});
    case 4: return action(std::uint32_t{});
    default: return action(std::uint64_t{});
  }
}

/// Calls `action` with `size`, as a constant if it is that of a word.
template <class Action>
void with_size(std::size_t size, Action action) {
  if (size != 1 && size != 2 && size != 4 && size != 8) return action(size);
  with_word(static_cast<int>(size),
            [&](auto word) { action(std::integral_constant<std::size_t, sizeof word>{}); });
}

/// Copies `count` items of `size` bytes, item i from `source(i)`. It is asked once for each, in order.
template <class Source>
void collect(std::byte* to, std::size_t size, std::size_t count, Source source) {
  with_size(size, [=](auto bytes) mutable {
    for (std::size_t i = 0; i < count; ++i) std::memcpy(to + i * bytes, source(i), bytes);
  });
}

}  // namespace loopsmith::scalar
