// What instructions cost on each family of x86 cores.
#pragma once

#include <algorithm>
#include <initializer_list>

#include "specializer/targets/x86/cpu.hpp"
#include "specializer/targets/x86/encodings.hpp"

namespace loopsmith::x86 {

/// Intel's cores close one port while 64-byte registers are in use, so the table depends on their width.
[[nodiscard]] const Processor& processor_of(cpu::Core core, int width);

/// The class of a row of the encoding table.
[[nodiscard]] constexpr Work work_of(Opcode opcode, LaneSet set, std::uint16_t row_traits) {
  using enum Native;
  const auto among = [&](std::initializer_list<Opcode> list) { return std::ranges::count(list, opcode) > 0; };
  const auto between = [&](Native first, Native last) {
    return opcode.index() >= Opcode(first).index() && opcode.index() <= Opcode(last).index();
  };
  const auto takes = [&](auto... each) { return (set & lanes::only(each...)) != 0; };
  if ((row_traits & traits::bitwise) != 0 || among({blend_by_immediate, blend_by_mask, from_mask}))
    return Work::logic;
  if (between(mask_and, mask_not)) return Work::mask_logic;
  if ((row_traits & traits::mask_result) != 0 || opcode == sign_bits) return Work::to_mask;
  if (opcode == blend_by_vector) return Work::blend;
  if (between(pack, shuffle_bytes)) return Work::shuffle_bytes;
  if (between(unpack_low, shuffle_pair)) return Work::shuffle;
  if (between(permute, permute_pair_by_tied) && takes(Lane::u8, Lane::u16)) return Work::permute_bytes;
  if (among({broadcast, permute_halves, permute_quarters, insert_upper, extract_upper}))
    return Work::move_spans;
  if (between(broadcast, extend_eight_times)) return Work::permute;
  if (between(from_i32, from_f64) || among({Op::to_int, Op::round_int, Op::to_long, round_by_mode}))
    return Work::convert;
  if (among({Op::div, Op::sqrt})) return takes(Lane::f64) ? Work::divide_64 : Work::divide_32;
  if (takes(Lane::f32, Lane::f64)) {
    if (among({Op::add, Op::sub})) return Work::float_add;
    return among({Op::min, Op::max, Op::eq, Op::ne, Op::lt, Op::le, gt}) ? Work::float_compare
                                                                         : Work::float_multiply;
  }
  if (opcode == Op::mul && !takes(Lane::u16)) return takes(Lane::u64) ? Work::multiply_64 : Work::multiply_32;
  if (between(mul_even, accumulate_bytes) ||
      among({Op::mul, Op::mul_high, Op::mul_round, Op::dot_words, Op::dot_bytes}))
    return Work::multiply;
  if (between(shl_by_immediate, shr_by_scalar) || among({Op::shl, Op::shr, Op::rotl, Op::rotr}))
    return Work::shift;
  if (among({Op::min, Op::max, Op::eq, gt, Op::average}) && !takes(Lane::u64, Lane::i64))
    return Work::compare;
  return among({Op::add, Op::sub}) ? Work::logic : Work::saturate;
}

}  // namespace loopsmith::x86
