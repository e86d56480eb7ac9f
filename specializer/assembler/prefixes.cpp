#include "specializer/assembler/prefixes.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <loopsmith/error.hpp>

#include "specializer/inspect/instruction.hpp"

namespace loopsmith::assembler {
namespace {

using inspect::is_long_mode;

/// In the order of their bytes in an instruction.
enum class Group : std::uint8_t { segment, address_size, operand_size, repeat, lock, rex, none };

struct Row {
  std::string_view word;
  std::uint8_t byte;
  Group group;
};

constexpr auto rows = std::to_array<Row>({
    {"es", 0x26, Group::segment},
    {"cs", 0x2E, Group::segment},
    {"ss", 0x36, Group::segment},
    {"ds", 0x3E, Group::segment},
    {"fs", 0x64, Group::segment},
    {"gs", 0x65, Group::segment},
    {"notrack", 0x3E, Group::segment},
    {is_long_mode ? "addr32" : "addr16", prefix::address_size, Group::address_size},
    {"data16", prefix::operand_size, Group::operand_size},
    {"rep", prefix::rep, Group::repeat},
    {"repe", prefix::rep, Group::repeat},
    {"repz", prefix::rep, Group::repeat},
    {"xrelease", prefix::rep, Group::repeat},
    {"repne", prefix::repne, Group::repeat},
    {"repnz", prefix::repne, Group::repeat},
    {"xacquire", prefix::repne, Group::repeat},
    {"bnd", prefix::repne, Group::repeat},
    {"lock", 0xF0, Group::lock},
});

Group group_of(std::uint8_t byte) {
  if (is_long_mode && (byte & 0xF0U) == prefix::rex) return Group::rex;
  const auto* row = std::ranges::find(rows, byte, &Row::byte);
  return row == rows.end() ? Group::none : row->group;
}

std::optional<std::uint8_t> rex_named(std::string_view word) {
  if (word == "rex") return prefix::rex;
  if (word == "rex64") return prefix::rex_w;
  if (!word.starts_with("rex.")) return std::nullopt;
  std::uint8_t byte = prefix::rex;
  for (const char letter : word.substr(4)) {
    const std::size_t bit = std::string_view("bxrw").find(letter);
    if (bit == std::string_view::npos) return std::nullopt;
    byte |= 1U << bit;
  }
  return byte;
}

}  // namespace

std::optional<std::uint8_t> prefix_named(std::string_view word) {
  const auto* row = std::ranges::find(rows, word, &Row::word);
  if (row != rows.end()) return row->byte;
  return is_long_mode ? rex_named(word) : std::nullopt;
}

std::vector<std::uint8_t> with_prefixes(std::span<const std::uint8_t> added,
                                        std::span<const std::uint8_t> instruction) {
  const auto opcode = std::ranges::find(instruction, Group::none, group_of);
  std::vector<std::uint8_t> bytes(instruction.begin(), opcode);
  bytes.insert(bytes.end(), added.begin(), added.end());
  std::ranges::sort(bytes, {}, [](std::uint8_t byte) { return std::pair(group_of(byte), byte); });
  const auto conflict = std::ranges::adjacent_find(bytes, [](std::uint8_t a, std::uint8_t b) {
    return a != b && group_of(a) == group_of(b) && group_of(a) != Group::rex;
  });
  if (conflict != bytes.end()) throw Error("it has two prefixes of the same kind");
  // An operand may imply a prefix that is also written. Only the one that pads no-ops is worth repeating.
  const auto repeats =
      std::ranges::unique(bytes, [](int a, int b) { return a == b && a != prefix::operand_size; });
  bytes.erase(repeats.begin(), repeats.end());
  // Only the last REX prefix would count.
  while (bytes.size() > 1 && group_of(bytes[bytes.size() - 2]) == Group::rex) {
    bytes[bytes.size() - 2] |= bytes.back();
    bytes.pop_back();
  }
  bytes.insert(bytes.end(), opcode, instruction.end());
  return bytes;
}

}  // namespace loopsmith::assembler
