// One table of vector instructions across MMX, 3DNow!, SSE, VEX and EVEX.
#pragma once

#include <array>
#include <cstdint>

#include <loopsmith/op.hpp>
#include <loopsmith/options.hpp>

#include "specializer/targets/x86/abi.hpp"
#include "specializer/vector/machine.hpp"

namespace loopsmith::x86 {

class Emitter;
struct Operands;

/// Instructions that mean no operation of the language. The lane is that of the result unless noted.
enum class Native : std::uint8_t {
  gt,
  compare_eq,  // into a mask register, like the next seven
  compare_ne,
  compare_lt,
  compare_le,
  compare_not_lt,
  compare_not_le,
  share_bits,
  share_no_bits,
  shl_by_immediate,
  shr_by_immediate,
  rotl_by_immediate,
  map_bits,  // each byte of `a` times the matrix of bits that each quadword of `b` is
  shl_by_scalar,
  shr_by_scalar,
  mul_even,  // 64-bit products of the even 32-bit lanes
  sum_abs_diff,
  accumulate_words,
  accumulate_bytes,
  ternary_logic,
  times_sign,  // a, its opposite or zero, by the sign of b
  round_by_mode,
  mul_sub,
  neg_mul_add,
  neg_mul_sub,
  from_i32,
  from_u32,
  from_i64,
  from_u64,
  from_f16,
  from_f32,
  rounded_int,   // as Op::to_int, but rounded as the immediate of round_by_mode says
  rounded_long,  // likewise for Op::to_long
  from_f64,
  low_reciprocal,  // 3DNow!: of lane 0, in both lanes
  low_rsqrt,
  refine_reciprocal,
  refine_rsqrt,
  finish_refinement,

  // Within each 128 bits.
  unpack_low,
  unpack_high,
  pack,  // saturates signed lanes of twice the width
  shl_bytes,
  shr_bytes,
  align_bytes,  // from `b` and then `a`, end to end, without as many bytes as the immediate says
  shuffle_bytes,
  shuffle_low_words,
  shuffle_high_words,
  shuffle_dwords,
  shuffle_pair,
  blend_by_immediate,
  blend_by_vector,
  blend_by_mask,

  // Across the whole register.
  broadcast,
  permute,
  permute_pair,          // overwrites the first table
  permute_pair_by_tied,  // overwrites the indices
  permute_halves,
  compress,
  permute_quarters,  // two of `a`, then two of `b`
  insert_upper,      // the low half of `a`, then that of `b`
  extract_upper,
  align_dwords,  // as align_bytes
  extend_twice,  // signed if the lane is
  extend_four_times,
  extend_eight_times,

  sign_bits,  // into a general register
  to_mask,
  from_mask,
  mask_and,
  mask_or,
  mask_xor,
  mask_and_not,
  join_masks,  // of `b`, then of `a`; each has a bit for every lane of a register
  mask_shr,
  mask_not,
};

inline constexpr std::size_t opcode_count = Opcode(Native::mask_not).index() + 1;

/// An instruction reads up to three sources: `tied`, which is also its destination; `a`, a register; and
/// `b`, a register or memory. Without VEX, `a` is the destination too.
namespace traits {
enum : std::uint16_t {
  commutes = Instruction::commutes,
  fused = Instruction::fused,
  no_memory = Instruction::no_memory,
  overwrites_b = Instruction::first_own,  ///< Without VEX, the only source is the destination.
  moves_lanes = 1U << 5U,                 ///< A lane of `b` does not map to a lane of the result.
  bitwise = 1U << 4U,                     ///< Works on 32-bit lanes if the lane is narrower.
  half_b = 1U << 6U,                      ///< `b` is narrower than the result by 2, 4 (next) or 8 (both).
  quarter_b = 1U << 7U,
  half_result = 1U << 8U,
  scalar_b = 1U << 9U,  ///< `b` is an xmm or mm register whatever the others are.
  mask_result = 1U << 10U,
  mask_sources = 1U << 11U,
  mmx_result = 1U << 12U,
  mmx_source = 1U << 13U,
};
}

struct Encoding : Instruction {
  LaneSet lanes;
  Features vector_needs;  ///< For xmm and wider. Empty if there is no such form.
  Features mmx_needs;
  void (*emit)(Emitter&, const Operands&);

  /// Bytes of `b` that are read, when whole registers have `width`.
  [[nodiscard]] int source_size(int width) const {
    if (is(traits::scalar_b)) return width < 16 ? width : 16;
    return width >> ((is(traits::half_b) ? 1 : 0) + (is(traits::quarter_b) ? 2 : 0));
  }
};

/// Null if `features` have no such instruction for registers of `bank`.
[[nodiscard]] const Encoding* find_encoding(Opcode opcode, Lane lane, Bank bank, Features features);

/// The instruction that converts from lanes of this type.
[[nodiscard]] Native conversion_from(Lane lane);

/// The forms of a fused multiply-add, passed as its immediate: which source is overwritten and which is
/// memory.
enum class Fused : std::uint8_t {
  a_b_plus_tied,
  a_tied_plus_b,
  tied_b_plus_a,
};

/// The immediate of ternary logic is a truth table. These are the tables of `tied`, `a` and `b` themselves.
inline constexpr std::array<int, 3> truth_columns{0xF0, 0xCC, 0xAA};

/// The truth table of ternary logic by `table` on sources that have these tables.
[[nodiscard]] constexpr int composed_table(int table, const std::array<int, 3>& sources) {
  const auto [tied, a, b] = sources;
  int composed = 0;
  for (int row = 0; row < 8; ++row)
    composed |= (table >> (4 * (tied >> row & 1) + 2 * (a >> row & 1) + (b >> row & 1)) & 1) << row;
  return composed;
}

}  // namespace loopsmith::x86
