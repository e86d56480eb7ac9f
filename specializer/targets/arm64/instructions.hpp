// A64 instructions as words and as text.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "specializer/vector/machine.hpp"

namespace loopsmith::arm64 {

using namespace vector;  // The back end is written in its terms throughout.

using Word = std::uint32_t;

inline constexpr int register_size = 16;
/// The bit that makes a widening or narrowing instruction use the upper half of its narrow operand.
inline constexpr int upper_half = 1 << 30;

/// The Advanced SIMD instructions, by their mnemonics.
enum class A : std::uint8_t {
#define LOOPSMITH_VECTOR(name, bits, form, work, traits) name,
#define LOOPSMITH_SCALAR(name, bits, fields, text)
#include "specializer/targets/arm64/instructions.inc"
};

/// The others, as their fixed bits.
enum class S : Word {
#define LOOPSMITH_VECTOR(name, bits, form, work, traits)
#define LOOPSMITH_SCALAR(name, bits, fields, text) name = (bits),
#include "specializer/targets/arm64/instructions.inc"
};

namespace traits {
enum : std::uint16_t {
  commutes = Instruction::commutes,
  compares = Instruction::first_own,  ///< Each lane of its result is all ones or zero.
  quiets = compares << 1U,            ///< Its result is never a signalling NaN.
};
}

/// The row of an instruction, with the class of work that it has on lanes of `size` bytes.
[[nodiscard]] const Instruction& row_of(A op, int size);

/// What a vector instruction holds besides its registers. Of two sizes of lane, the size is the smaller.
struct Operands {
  int size = 0;   ///< 0 if it takes any.
  int count = 0;  ///< Of a shift, or an index.
  int half = 0;   ///< 0 or `upper_half`.
};

[[nodiscard]] Word word_of(A op, Operands operands);
[[nodiscard]] Operands operands_of(A op, Word word);

/// Register numbers in their usual fields.
[[nodiscard]] constexpr Word registers(unsigned d, unsigned n = 0, unsigned m = 0) {
  return d | n << 5U | m << 16U;
}
[[nodiscard]] constexpr Word operator|(S op, Word fields) { return static_cast<Word>(op) | fields; }

[[nodiscard]] bool is(Word word, S op);
[[nodiscard]] bool is_branch(Word word);
/// How many bytes from its own start the instruction jumps, loads or points, if it is relative.
[[nodiscard]] std::optional<int> reach_of(Word word);
/// As GNU as and LLVM read it; empty if the table lacks it. `label`, if given, stands for where it reaches.
[[nodiscard]] std::string text_of(Word word, std::string_view label = {});

}  // namespace loopsmith::arm64
