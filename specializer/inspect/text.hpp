// Numbers and users' text, as they appear in listings and symbol tables.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace loopsmith::inspect {

/// With "0x" and at least `digits` digits.
[[nodiscard]] std::string hex(std::uint64_t value, int digits = 1);

/// The shortest spelling that reads back as the same number.
[[nodiscard]] std::string decimal(float value);
[[nodiscard]] std::string decimal(double value);

/// `text` with its control characters escaped, so that it cannot end a comment or drive a terminal.
[[nodiscard]] std::string one_line(std::string_view text);

[[nodiscard]] constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
[[nodiscard]] constexpr bool is_word_character(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

/// `name` with an underscore for each character that a C identifier cannot hold.
[[nodiscard]] std::string identifier(std::string_view name);

/// What listings, gdb and perf call a function. The prefix keeps it apart from registers and keywords, and
/// from the C++ variable that holds the kernel.
[[nodiscard]] inline std::string symbol_of(std::string_view name) { return "ls_" + identifier(name); }

}  // namespace loopsmith::inspect
