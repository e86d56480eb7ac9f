// Faults in a text, and the pieces of their messages.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include <loopsmith/error.hpp>

namespace loopsmith::text {

/// Both count from 1. Zeros stand for no place in particular.
struct Position {
  int line = 0;
  int column = 0;
};

/// A cause and its place. It becomes a TextError on leaving the library, where the origin is known.
struct Fault : Error {
  Fault(Position where, const std::string& cause) : Error(cause), at(where) {}

  Position at;
};

/// The user's text in quotes, cut short and without control characters, so that a message stays one line.
[[nodiscard]] std::string quote(std::string_view text);

/// "; did you mean 'gain'?", or nothing if no candidate is close.
[[nodiscard]] std::string suggestion(std::string_view misspelled,
                                     std::span<const std::string_view> candidates);

/// Like `suggestion`, but only for what can hardly be meant as a different function: other letter case or
/// underscores, swapped neighbours, C's `f` before or after, or one wrong letter in a long name. Short names
/// that are one letter apart, such as erf and erfc, are different functions.
[[nodiscard]] std::string respelling(std::string_view unknown, std::span<const std::string_view> functions);

}  // namespace loopsmith::text
