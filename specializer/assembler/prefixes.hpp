// The prefixes of one instruction. Zydis's encoder takes only some, and orders them its own way.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace loopsmith::assembler {

namespace prefix {
inline constexpr std::uint8_t operand_size = 0x66;
inline constexpr std::uint8_t address_size = 0x67;
inline constexpr std::uint8_t repne = 0xF2;
inline constexpr std::uint8_t rep = 0xF3;
inline constexpr std::uint8_t rex = 0x40;
inline constexpr std::uint8_t rex_w = 0x48;
}  // namespace prefix

/// The byte that a lower-case word such as `lock`, `fs` or `rex.wb` stands for, if any.
[[nodiscard]] std::optional<std::uint8_t> prefix_named(std::string_view word);

/// `instruction` with more prefixes, and with all of them in the order that GNU as gives them. Throws Error
/// if two contradict each other.
[[nodiscard]] std::vector<std::uint8_t> with_prefixes(std::span<const std::uint8_t> added,
                                                      std::span<const std::uint8_t> instruction);

}  // namespace loopsmith::assembler
