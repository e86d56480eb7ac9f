// Which types can be baked, and how their values become a key without allocating.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <loopsmith/detail/key.hpp>
#include <loopsmith/types.hpp>

namespace loopsmith::detail {

/// Numbers and enums, and arrays of them: every byte is part of the value.
template <class T>
inline constexpr bool is_plain = LaneType<T> || (std::is_enum_v<T> && sizeof(T) <= 8);
template <class T, std::size_t N>
inline constexpr bool is_plain<T[N]> = is_plain<std::remove_cv_t<T>>;
template <class T, std::size_t N>
inline constexpr bool is_plain<std::array<T, N>> = N > 0 && is_plain<std::remove_cv_t<T>>;

/// Plain values whose number is known at run time. The containers are listed by name, because another type
/// with data() and size() may well have further members that the key would miss.
template <class T>
inline constexpr bool is_sequence = std::is_same_v<T, std::string_view> || std::is_same_v<T, std::string>;
template <class T, std::size_t N>
inline constexpr bool is_sequence<std::span<T, N>> = is_plain<std::remove_cv_t<T>>;
template <class T, class Allocator>
inline constexpr bool is_sequence<std::vector<T, Allocator>> = is_plain<T> && !std::is_same_v<T, bool>;

template <class T>
inline constexpr bool is_tuple = false;
template <class... T>
inline constexpr bool is_tuple<std::tuple<T...>> = true;
template <class A, class B>
inline constexpr bool is_tuple<std::pair<A, B>> = true;
template <class T, std::size_t N>
inline constexpr bool is_tuple<std::array<T, N>> = !is_plain<std::array<T, N>>;

template <class T>
concept Keyed = requires(const T& value) { value.key(); };

/// Longer arrays are hashed and compared where they lie.
inline constexpr std::size_t longest_copied_array = 64;

/// An upper bound on what a value adds to a key.
struct KeySize {
  std::size_t bytes = 0;
  std::size_t runs = 0;
  bool bakeable = true;

  friend constexpr KeySize operator+(KeySize a, KeySize b) {
    return {a.bytes + b.bytes, a.runs + b.runs, a.bakeable && b.bakeable};
  }
};

template <class Value, class T = std::remove_cvref_t<Value>>
constexpr KeySize key_size() {
  if constexpr (is_plain<T>) {
    return sizeof(T) > longest_copied_array ? KeySize{0, 1} : KeySize{2 * sizeof(T), 0};
  } else if constexpr (std::is_same_v<T, long double>) {
    return key_size<std::array<char, sizeof(T)>>();
  } else if constexpr (is_sequence<T>) {
    return key_size<std::size_t>() + KeySize{0, 1};
  } else if constexpr (Keyed<T>) {
    return key_size<decltype(std::declval<const T&>().key())>();
  } else if constexpr (is_tuple<T>) {
    return []<std::size_t... I>(std::index_sequence<I...>) {
      return (KeySize{} + ... + key_size<std::tuple_element_t<I, T>>());
    }(std::make_index_sequence<std::tuple_size_v<T>>{});
  } else {
    return {0, 0, false};
  }
}

/// Builds a key on the stack. Once inlined, every position is a constant and each word is stored once.
template <std::size_t Bytes, std::size_t Runs>
class KeyWriter {
 public:
  /// Appends the values and returns `use(key)`. It does so from the innermost call, since the runs
  /// may point into what a key() member returned.
  template <class Use>
  [[gnu::always_inline]] auto write(const Use& use) {
    return use(cache::Key{{words_.data(), (bytes_ + word - 1) / word}, {runs_.data(), run_count_}});
  }

  template <class Use, class T, class... Rest>
  [[gnu::always_inline]] auto write(const Use& use, const T& value, const Rest&... rest) {
    if constexpr (Keyed<T>) {
      return write(use, value.key(), rest...);
    } else if constexpr (is_tuple<T>) {
      return write_members(use, std::make_index_sequence<std::tuple_size_v<T>>{}, value, rest...);
    } else {
      append(value);
      return write(use, rest...);
    }
  }

 private:
  static constexpr std::size_t word = sizeof(std::uint64_t);

  template <class Use, std::size_t... I, class T, class... Rest>
  [[gnu::always_inline]] auto write_members(const Use& use, std::index_sequence<I...>,
                                            [[maybe_unused]] const T& tuple, const Rest&... rest) {
    return write(use, std::get<I>(tuple)..., rest...);
  }

  template <class T>
  [[gnu::always_inline]] void append(const T& value) {
    if constexpr (is_sequence<T>) {
      append(value.size());
      runs_[run_count_++] = std::as_bytes(std::span(value.data(), value.size()));
    } else if constexpr (std::is_same_v<T, long double>) {
      // The x87 format fills ten bytes, and the rest is padding.
      copy<std::numeric_limits<T>::digits == 64 ? 10 : sizeof(T)>(&value);
    } else if constexpr (sizeof(T) > longest_copied_array) {
      runs_[run_count_++] = std::as_bytes(std::span(&value, 1));
    } else {
      copy<sizeof(T)>(&value);
    }
  }

  template <std::size_t Size>
  [[gnu::always_inline]] void copy(const void* source) {
    if (bytes_ % word + Size > word) bytes_ += (word - bytes_ % word) % word;
    if constexpr (Size > word) {
      words_[(bytes_ + Size - 1) / word] = 0;
      std::memcpy(&words_[bytes_ / word], source, Size);
    } else {
      std::uint64_t bits = 0;
      std::memcpy(&bits, source, Size);
      std::uint64_t& last = words_[bytes_ / word];
      last = bytes_ % word == 0 ? bits : last | bits << (bytes_ % word * 8);
    }
    bytes_ += Size;
  }

  std::array<std::uint64_t, Bytes / word + 1> words_;  // Clearing these first would double the cost of a hit.
  std::array<cache::Run, Runs> runs_ = {};
  std::size_t bytes_ = 0;
  std::size_t run_count_ = 0;
};

/// Returns `use(key)` for the key of `values`.
template <class Use, class... T>
[[gnu::always_inline]] inline auto with_key(const Use& use, const T&... values) {
  constexpr KeySize size = (KeySize{} + ... + key_size<T>());
  KeyWriter<size.bytes, size.runs> writer;
  return writer.write(use, values...);
}

}  // namespace loopsmith::detail
