#include "specializer/inspect/text.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace loopsmith::inspect {
namespace {

template <class... Arguments>
std::string spelled(Arguments... arguments) {
  std::array<char, 32> buffer;
  return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), arguments...).ptr};
}

}  // namespace

std::string hex(std::uint64_t value, int digits) {
  const std::string number = spelled(value, 16);
  return std::string("0x").append(std::max<std::ptrdiff_t>(0, digits - std::ssize(number)), '0') + number;
}

std::string decimal(float value) { return spelled(value); }
std::string decimal(double value) { return spelled(value); }

std::string one_line(std::string_view text) {
  std::string line;
  for (const char c : text) {
    if (const auto code = static_cast<unsigned char>(c); code < ' ' || code == 0x7F) {
      line.append("\\").append(hex(code, 2), 1);
    } else {
      line += c;
    }
  }
  return line;
}

std::string identifier(std::string_view name) {
  std::string result(name);
  std::ranges::replace_if(result, [](char c) { return !is_word_character(c); }, '_');
  return result;
}

}  // namespace loopsmith::inspect
