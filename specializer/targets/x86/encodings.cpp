#include "specializer/targets/x86/encodings.hpp"

#include <array>

#include "specializer/targets/x86/costs.hpp"
#include "specializer/targets/x86/operands.hpp"

namespace loopsmith::x86 {
namespace {

using namespace traits;
using Xbyak::Opmask;

constexpr LaneSet u8 = lanes::only(Lane::u8), i8 = lanes::only(Lane::i8), x8 = u8 | i8;
constexpr LaneSet u16 = lanes::only(Lane::u16), i16 = lanes::only(Lane::i16), x16 = u16 | i16;
constexpr LaneSet u32 = lanes::only(Lane::u32), i32 = lanes::only(Lane::i32), x32 = u32 | i32;
constexpr LaneSet u64 = lanes::only(Lane::u64), i64 = lanes::only(Lane::i64), x64 = u64 | i64;
constexpr LaneSet f16 = lanes::only(Lane::f16), f32 = lanes::only(Lane::f32), f64 = lanes::only(Lane::f64);

constexpr Features no{}, mmx{Feature::mmx}, mmxext{Feature::mmxext}, amd{Feature::amd3dnow},
    sse{Feature::sse};
constexpr Features sse2{Feature::sse2}, ssse3{Feature::ssse3}, sse41{Feature::sse41}, avx2{Feature::avx2};
constexpr Features fma3{Feature::fma}, f16c{Feature::f16c}, avx512{Feature::avx512}, vbmi{Feature::vbmi};
constexpr Features vnni{Feature::vnni}, popcnt{Feature::popcnt512}, gfni{Feature::gfni};

Opmask k(const Xbyak::Operand& reg) { return Opmask(reg.getIdx()); }
Xbyak::Mmx mm(const Xbyak::Operand& reg) { return Xbyak::Mmx(reg.getIdx()); }
Xbyak::Zmm whole(const Xbyak::Operand& reg) { return Xbyak::Zmm(reg.getIdx()); }
Xbyak::Ymm vector(const Xbyak::Operand& reg) {
  return Xbyak::Ymm(reg.getIdx(), reg.getKind(), static_cast<int>(reg.getBit()));
}

struct Row : Encoding {
  constexpr Row(Opcode code, LaneSet set, Features on_xmm, Features on_mm, std::uint16_t all,
                void (*emitter)(Emitter&, const Operands&))
      : Encoding{{code, work_of(code, set, all), all}, set, on_xmm, on_mm, emitter} {
    if (work == Work::convert && (all & (half_b | half_result)) != 0) traits |= resizes;
    if (work == Work::permute && (all & (half_b | quarter_b)) != 0) traits |= extends;
  }
};

// clang-format off

// The shapes of instructions. A name without its `v` has a two-operand form too.
#define EMIT(...) [](Emitter& e, const Operands& o) { __VA_ARGS__; }
#define BINARY(name) EMIT(e.vex() ? e.v##name(o.to, o.a, o.b) : e.name(o.to, o.b))
#define BINARY_IMM(name) EMIT(e.vex() ? e.v##name(o.to, o.a, o.b, o.immediate) : e.name(o.to, o.b, o.immediate))
#define UNARY(name) EMIT(e.vex() ? e.v##name(o.to, o.b) : e.name(o.to, o.b))
#define UNARY_IMM(name) EMIT(e.vex() ? e.v##name(o.to, o.b, o.immediate) : e.name(o.to, o.b, o.immediate))
#define SHIFT(name) EMIT(e.vex() ? e.v##name(o.to, o.b, o.immediate) : e.name(o.to, o.immediate))
#define VEX(name) EMIT(e.name(o.to, o.a, o.b))
#define VEX_IMM(name) EMIT(e.name(o.to, o.a, o.b, o.immediate))
#define VEX_UNARY(name) EMIT(e.name(o.to, o.b))
#define VEX_UNARY_IMM(name) EMIT(e.name(o.to, o.b, o.immediate))
#define ROUNDED(name) EMIT(e.name(o.to | Xbyak::EvexModifierRounding(Xbyak::EvexModifierRounding::T_RN_SAE + o.immediate % 4), o.b))
#define COMPARE(name, predicate) EMIT(e.name(k(o.to) | Opmask(o.to.getOpmaskIdx()), o.a, o.b, predicate))
#define TEST_BITS(name) EMIT(e.name(k(o.to) | Opmask(o.to.getOpmaskIdx()), o.a, o.b))
#define MASKS(name) EMIT(e.name(k(o.to), k(o.a), k(o.b)))
#define SIGN_BITS(name) EMIT(const Xbyak::Reg32 to(o.to.getIdx()); e.vex() ? e.v##name(to, vector(o.b)) : e.name(to, vector(o.b)))
#define AMD(suffix) EMIT(e.amd3dnow(suffix, o.to, o.b))
#define FUSED(name, type)                                                                          \
  EMIT(const auto form = static_cast<Fused>(o.immediate);                                          \
       form == Fused::a_b_plus_tied   ? e.name##231##type(o.to, o.a, o.b)                          \
       : form == Fused::a_tied_plus_b ? e.name##213##type(o.to, o.a, o.b)                          \
                                      : e.name##132##type(o.to, o.a, o.b))

// Rows that repeat for each lane size.
#define FLOATS(opcode, traits, shape, name) \
  {opcode, f32, sse, no, traits, shape(name##ps)}, {opcode, f64, sse2, no, traits, shape(name##pd)}
#define FUSED_FLOATS(opcode, name) \
  {opcode, f32, fma3, no, fused, FUSED(name, ps)}, {opcode, f64, fma3, no, fused, FUSED(name, pd)}
#define COMPARISONS(opcode, traits, predicate)                             \
  {opcode, i8,  avx512, no, (traits) | mask_result, COMPARE(vpcmpb, predicate)},  \
  {opcode, u8,  avx512, no, (traits) | mask_result, COMPARE(vpcmpub, predicate)}, \
  {opcode, i16, avx512, no, (traits) | mask_result, COMPARE(vpcmpw, predicate)},  \
  {opcode, u16, avx512, no, (traits) | mask_result, COMPARE(vpcmpuw, predicate)}, \
  {opcode, i32, avx512, no, (traits) | mask_result, COMPARE(vpcmpd, predicate)},  \
  {opcode, u32, avx512, no, (traits) | mask_result, COMPARE(vpcmpud, predicate)}, \
  {opcode, i64, avx512, no, (traits) | mask_result, COMPARE(vpcmpq, predicate)},  \
  {opcode, u64, avx512, no, (traits) | mask_result, COMPARE(vpcmpuq, predicate)}, \
  {opcode, f32, avx512, no, (traits) | mask_result, COMPARE(vcmpps, predicate)},  \
  {opcode, f64, avx512, no, (traits) | mask_result, COMPARE(vcmppd, predicate)}
#define EXTREMES(opcode, name)                             \
  {opcode, u8,  sse2,   mmxext, commutes, BINARY(p##name##ub)}, \
  {opcode, i8,  sse41,  no,     commutes, BINARY(p##name##sb)}, \
  {opcode, u16, sse41,  no,     commutes, BINARY(p##name##uw)}, \
  {opcode, i16, sse2,   mmxext, commutes, BINARY(p##name##sw)}, \
  {opcode, u32, sse41,  no,     commutes, BINARY(p##name##ud)}, \
  {opcode, i32, sse41,  no,     commutes, BINARY(p##name##sd)}, \
  {opcode, u64, avx512, no,     commutes, VEX(vp##name##uq)},   \
  {opcode, i64, avx512, no,     commutes, VEX(vp##name##sq)},   \
  FLOATS(opcode, 0, BINARY, name)

constexpr std::uint16_t immediate_shift = overwrites_b | no_memory;
constexpr std::uint16_t scalar_shift = scalar_b | moves_lanes;
constexpr std::uint16_t eighth_b = half_b | quarter_b;
constexpr std::uint16_t on_masks = mask_result | mask_sources | no_memory;

// Rows of one opcode stand together, and the first that the features allow is taken.
constexpr Row table[] = {
  // opcode                   lanes  xmm     mm      traits
  {Op::add,                   x8,    sse2,   mmx,    commutes, BINARY(paddb)},
  {Op::add,                   x16,   sse2,   mmx,    commutes, BINARY(paddw)},
  {Op::add,                   x32,   sse2,   mmx,    commutes, BINARY(paddd)},
  {Op::add,                   x64,   sse2,   no,     commutes, BINARY(paddq)},
  {Op::add,                   f32,   no,     amd,    commutes, AMD(0x9E)},
  FLOATS(Op::add, commutes, BINARY, add),
  {Op::sub,                   x8,    sse2,   mmx,    0,        BINARY(psubb)},
  {Op::sub,                   x16,   sse2,   mmx,    0,        BINARY(psubw)},
  {Op::sub,                   x32,   sse2,   mmx,    0,        BINARY(psubd)},
  {Op::sub,                   x64,   sse2,   no,     0,        BINARY(psubq)},
  {Op::sub,                   f32,   no,     amd,    0,        AMD(0x9A)},
  FLOATS(Op::sub, 0, BINARY, sub),
  {Op::mul,                   x16,   sse2,   mmx,    commutes, BINARY(pmullw)},
  {Op::mul,                   x32,   sse41,  no,     commutes, BINARY(pmulld)},
  {Op::mul,                   x64,   avx512, no,     commutes, VEX(vpmullq)},
  {Op::mul,                   f32,   no,     amd,    commutes, AMD(0xB4)},
  FLOATS(Op::mul, commutes, BINARY, mul),
  FLOATS(Op::div, 0, BINARY, div),
  FLOATS(Op::sqrt, 0, UNARY, sqrt),
  {Native::times_sign,        x8,    ssse3,  no,     0,        BINARY(psignb)},
  {Native::times_sign,        x16,   ssse3,  no,     0,        BINARY(psignw)},
  {Native::times_sign,        x32,   ssse3,  no,     0,        BINARY(psignd)},
  {Op::abs,                   i8,    ssse3,  no,     0,        UNARY(pabsb)},
  {Op::abs,                   i16,   ssse3,  no,     0,        UNARY(pabsw)},
  {Op::abs,                   i32,   ssse3,  no,     0,        UNARY(pabsd)},
  {Op::abs,                   i64,   avx512, no,     0,        VEX_UNARY(vpabsq)},
  EXTREMES(Op::min, min),
  {Op::min,                   f32,   no,     amd,    0,        AMD(0x94)},
  EXTREMES(Op::max, max),
  {Op::max,                   f32,   no,     amd,    0,        AMD(0xA4)},

  {Op::bit_and,               f32,   sse,    no,     commutes | bitwise, BINARY(andps)},
  {Op::bit_and,               f64,   sse2,   no,     commutes | bitwise, BINARY(andpd)},
  {Op::bit_and,               x64,   avx512, no,     commutes | bitwise, VEX(vpandq)},
  {Op::bit_and,     lanes::integers, avx512, no,     commutes | bitwise, VEX(vpandd)},
  {Op::bit_and,     lanes::numbers,  sse2,   mmx,    commutes | bitwise, BINARY(pand)},
  {Op::bit_or,                f32,   sse,    no,     commutes | bitwise, BINARY(orps)},
  {Op::bit_or,                f64,   sse2,   no,     commutes | bitwise, BINARY(orpd)},
  {Op::bit_or,                x64,   avx512, no,     commutes | bitwise, VEX(vporq)},
  {Op::bit_or,      lanes::integers, avx512, no,     commutes | bitwise, VEX(vpord)},
  {Op::bit_or,      lanes::numbers,  sse2,   mmx,    commutes | bitwise, BINARY(por)},
  {Op::bit_xor,               f32,   sse,    no,     commutes | bitwise, BINARY(xorps)},
  {Op::bit_xor,               f64,   sse2,   no,     commutes | bitwise, BINARY(xorpd)},
  {Op::bit_xor,               x64,   avx512, no,     commutes | bitwise, VEX(vpxorq)},
  {Op::bit_xor,     lanes::integers, avx512, no,     commutes | bitwise, VEX(vpxord)},
  {Op::bit_xor,     lanes::numbers,  sse2,   mmx,    commutes | bitwise, BINARY(pxor)},
  FLOATS(Op::and_not, bitwise, BINARY, andn),
  {Op::and_not,               x64,   avx512, no,     bitwise,  VEX(vpandnq)},
  {Op::and_not,     lanes::integers, avx512, no,     bitwise,  VEX(vpandnd)},
  {Op::and_not,     lanes::numbers,  sse2,   mmx,    bitwise,  BINARY(pandn)},
  {Native::ternary_logic, x64 | f64, avx512, no,     bitwise,  VEX_IMM(vpternlogq)},
  {Native::ternary_logic, lanes::numbers, avx512, no, bitwise, VEX_IMM(vpternlogd)},

  {Op::shl,                   x16,   avx512, no,     0,        VEX(vpsllvw)},
  {Op::shl,                   x32,   avx2,   no,     0,        VEX(vpsllvd)},
  {Op::shl,                   x64,   avx2,   no,     0,        VEX(vpsllvq)},
  {Op::shr,                   u16,   avx512, no,     0,        VEX(vpsrlvw)},
  {Op::shr,                   i16,   avx512, no,     0,        VEX(vpsravw)},
  {Op::shr,                   u32,   avx2,   no,     0,        VEX(vpsrlvd)},
  {Op::shr,                   i32,   avx2,   no,     0,        VEX(vpsravd)},
  {Op::shr,                   u64,   avx2,   no,     0,        VEX(vpsrlvq)},
  {Op::shr,                   i64,   avx512, no,     0,        VEX(vpsravq)},
  {Op::rotl,                  x32,   avx512, no,     0,        VEX(vprolvd)},
  {Op::rotl,                  x64,   avx512, no,     0,        VEX(vprolvq)},
  {Op::rotr,                  x32,   avx512, no,     0,        VEX(vprorvd)},
  {Op::rotr,                  x64,   avx512, no,     0,        VEX(vprorvq)},
  {Native::shl_by_immediate,  x16,   avx512, no,     0,        VEX_UNARY_IMM(vpsllw)},
  {Native::shl_by_immediate,  x32,   avx512, no,     0,        VEX_UNARY_IMM(vpslld)},
  {Native::shl_by_immediate,  x64,   avx512, no,     0,        VEX_UNARY_IMM(vpsllq)},
  {Native::shl_by_immediate,  x16,   sse2,   mmx,    immediate_shift, SHIFT(psllw)},
  {Native::shl_by_immediate,  x32,   sse2,   mmx,    immediate_shift, SHIFT(pslld)},
  {Native::shl_by_immediate,  x64,   sse2,   mmx,    immediate_shift, SHIFT(psllq)},
  {Native::shr_by_immediate,  u16,   avx512, no,     0,        VEX_UNARY_IMM(vpsrlw)},
  {Native::shr_by_immediate,  i16,   avx512, no,     0,        VEX_UNARY_IMM(vpsraw)},
  {Native::shr_by_immediate,  u32,   avx512, no,     0,        VEX_UNARY_IMM(vpsrld)},
  {Native::shr_by_immediate,  i32,   avx512, no,     0,        VEX_UNARY_IMM(vpsrad)},
  {Native::shr_by_immediate,  u64,   avx512, no,     0,        VEX_UNARY_IMM(vpsrlq)},
  {Native::shr_by_immediate,  u16,   sse2,   mmx,    immediate_shift, SHIFT(psrlw)},
  {Native::shr_by_immediate,  i16,   sse2,   mmx,    immediate_shift, SHIFT(psraw)},
  {Native::shr_by_immediate,  u32,   sse2,   mmx,    immediate_shift, SHIFT(psrld)},
  {Native::shr_by_immediate,  i32,   sse2,   mmx,    immediate_shift, SHIFT(psrad)},
  {Native::shr_by_immediate,  u64,   sse2,   mmx,    immediate_shift, SHIFT(psrlq)},
  {Native::shr_by_immediate,  i64,   avx512, no,     0,        VEX_UNARY_IMM(vpsraq)},
  {Native::rotl_by_immediate, x32,   avx512, no,     0,        VEX_UNARY_IMM(vprold)},
  {Native::rotl_by_immediate, x64,   avx512, no,     0,        VEX_UNARY_IMM(vprolq)},
  {Native::shl_by_scalar,     x16,   sse2,   mmx,    scalar_shift, BINARY(psllw)},
  {Native::shl_by_scalar,     x32,   sse2,   mmx,    scalar_shift, BINARY(pslld)},
  {Native::shl_by_scalar,     x64,   sse2,   mmx,    scalar_shift, BINARY(psllq)},
  {Native::shr_by_scalar,     u16,   sse2,   mmx,    scalar_shift, BINARY(psrlw)},
  {Native::shr_by_scalar,     i16,   sse2,   mmx,    scalar_shift, BINARY(psraw)},
  {Native::shr_by_scalar,     u32,   sse2,   mmx,    scalar_shift, BINARY(psrld)},
  {Native::shr_by_scalar,     i32,   sse2,   mmx,    scalar_shift, BINARY(psrad)},
  {Native::shr_by_scalar,     u64,   sse2,   mmx,    scalar_shift, BINARY(psrlq)},
  {Native::map_bits,          x8,    gfni,   no,     0,        VEX_IMM(vgf2p8affineqb)},
  {Op::popcount,              x8,    popcnt, no,     0,        VEX_UNARY(vpopcntb)},
  {Op::popcount,              x16,   popcnt, no,     0,        VEX_UNARY(vpopcntw)},
  {Op::popcount,              x32,   popcnt, no,     0,        VEX_UNARY(vpopcntd)},
  {Op::popcount,              x64,   popcnt, no,     0,        VEX_UNARY(vpopcntq)},
  {Op::countl_zero,           x32,   avx512, no,     0,        VEX_UNARY(vplzcntd)},
  {Op::countl_zero,           x64,   avx512, no,     0,        VEX_UNARY(vplzcntq)},

  {Op::eq,                    x8,    sse2,   mmx,    commutes, BINARY(pcmpeqb)},
  {Op::eq,                    x16,   sse2,   mmx,    commutes, BINARY(pcmpeqw)},
  {Op::eq,                    x32,   sse2,   mmx,    commutes, BINARY(pcmpeqd)},
  {Op::eq,                    x64,   sse41,  no,     commutes, BINARY(pcmpeqq)},
  {Op::eq,                    f32,   no,     amd,    commutes, AMD(0xB0)},
  FLOATS(Op::eq, commutes, BINARY, cmpeq),
  FLOATS(Op::ne, commutes, BINARY, cmpneq),
  FLOATS(Op::lt, 0, BINARY, cmplt),
  FLOATS(Op::le, 0, BINARY, cmple),
  {Native::gt,                i8,    sse2,   mmx,    0,        BINARY(pcmpgtb)},
  {Native::gt,                i16,   sse2,   mmx,    0,        BINARY(pcmpgtw)},
  {Native::gt,                i32,   sse2,   mmx,    0,        BINARY(pcmpgtd)},
  {Native::gt,                i64,   avx2,   no,     0,        VEX(vpcmpgtq)},
  {Native::gt,                f32,   no,     amd,    0,        AMD(0xA0)},
  COMPARISONS(Native::compare_eq, commutes, 0),
  COMPARISONS(Native::compare_lt, 0, 1),
  COMPARISONS(Native::compare_le, 0, 2),
  COMPARISONS(Native::compare_ne, commutes, 4),
  COMPARISONS(Native::compare_not_lt, 0, 5),
  COMPARISONS(Native::compare_not_le, 0, 6),
  {Native::share_bits,        x8,    avx512, no,     commutes | mask_result, TEST_BITS(vptestmb)},
  {Native::share_bits,        x16,   avx512, no,     commutes | mask_result, TEST_BITS(vptestmw)},
  {Native::share_bits,        x32,   avx512, no,     commutes | mask_result, TEST_BITS(vptestmd)},
  {Native::share_bits,        x64,   avx512, no,     commutes | mask_result, TEST_BITS(vptestmq)},
  {Native::share_no_bits,     x8,    avx512, no,     commutes | mask_result, TEST_BITS(vptestnmb)},
  {Native::share_no_bits,     x16,   avx512, no,     commutes | mask_result, TEST_BITS(vptestnmw)},
  {Native::share_no_bits,     x32,   avx512, no,     commutes | mask_result, TEST_BITS(vptestnmd)},
  {Native::share_no_bits,     x64,   avx512, no,     commutes | mask_result, TEST_BITS(vptestnmq)},

  {Op::add_sat,               u8,    sse2,   mmx,    commutes, BINARY(paddusb)},
  {Op::add_sat,               i8,    sse2,   mmx,    commutes, BINARY(paddsb)},
  {Op::add_sat,               u16,   sse2,   mmx,    commutes, BINARY(paddusw)},
  {Op::add_sat,               i16,   sse2,   mmx,    commutes, BINARY(paddsw)},
  {Op::sub_sat,               u8,    sse2,   mmx,    0,        BINARY(psubusb)},
  {Op::sub_sat,               i8,    sse2,   mmx,    0,        BINARY(psubsb)},
  {Op::sub_sat,               u16,   sse2,   mmx,    0,        BINARY(psubusw)},
  {Op::sub_sat,               i16,   sse2,   mmx,    0,        BINARY(psubsw)},
  {Op::mul_high,              u16,   sse2,   mmxext, commutes, BINARY(pmulhuw)},
  {Op::mul_high,              i16,   sse2,   mmx,    commutes, BINARY(pmulhw)},
  {Op::mul_round,             i16,   ssse3,  no,     commutes, BINARY(pmulhrsw)},
  {Op::average,               u8,    sse2,   mmxext, commutes, BINARY(pavgb)},
  {Op::average,               u8,    no,     amd,    commutes, AMD(0xBF)},
  {Op::average,               u16,   sse2,   mmxext, commutes, BINARY(pavgw)},
  {Op::dot_words,             x32,   sse2,   mmx,    commutes | moves_lanes, BINARY(pmaddwd)},
  {Op::dot_bytes,             x16,   ssse3,  no,     0,        BINARY(pmaddubsw)},
  {Native::mul_even,          u64,   sse2,   no,     commutes, BINARY(pmuludq)},
  {Native::mul_even,          i64,   sse41,  no,     commutes, BINARY(pmuldq)},
  {Native::sum_abs_diff,      u8,    sse2,   mmxext, commutes | moves_lanes, BINARY(psadbw)},
  {Native::accumulate_words,  x32,   vnni,   no,     commutes, VEX(vpdpwssd)},
  {Native::accumulate_bytes,  x32,   vnni,   no,     0,        VEX(vpdpbusd)},

  FUSED_FLOATS(Op::fma, vfmadd),
  FUSED_FLOATS(Native::mul_sub, vfmsub),
  FUSED_FLOATS(Native::neg_mul_add, vfnmadd),
  FUSED_FLOATS(Native::neg_mul_sub, vfnmsub),
  {Native::round_by_mode,     f32,   avx512, no,     0,        VEX_UNARY_IMM(vrndscaleps)},
  {Native::round_by_mode,     f64,   avx512, no,     0,        VEX_UNARY_IMM(vrndscalepd)},
  {Native::round_by_mode,     f32,   sse41,  no,     0,        UNARY_IMM(roundps)},
  {Native::round_by_mode,     f64,   sse41,  no,     0,        UNARY_IMM(roundpd)},
  {Op::scale,                 f32,   avx512, no,     0,        VEX(vscalefps)},
  {Op::scale,                 f64,   avx512, no,     0,        VEX(vscalefpd)},
  {Op::reciprocal,            f32,   avx512, no,     0,        VEX_UNARY(vrcp14ps)},
  {Op::reciprocal,            f32,   sse,    no,     0,        UNARY(rcpps)},
  {Op::rsqrt,                 f32,   avx512, no,     0,        VEX_UNARY(vrsqrt14ps)},
  {Op::rsqrt,                 f32,   sse,    no,     0,        UNARY(rsqrtps)},
  {Native::low_reciprocal,    f32,   no,     amd,    0,        AMD(0x96)},
  {Native::low_rsqrt,         f32,   no,     amd,    0,        AMD(0x97)},
  {Native::refine_reciprocal, f32,   no,     amd,    0,        AMD(0xA6)},
  {Native::refine_rsqrt,      f32,   no,     amd,    0,        AMD(0xA7)},
  {Native::finish_refinement, f32,   no,     amd,    0,        AMD(0xB6)},

  {Op::to_int,                f32,   sse2,   no,     0,        UNARY(cvttps2dq)},
  {Op::to_int,                f32,   sse,    no,     mmx_result, EMIT(e.cvttps2pi(mm(o.to), o.b))},
  {Op::to_int,                f32,   no,     amd,    0,        AMD(0x1D)},
  {Op::to_int,                f64,   sse2,   no,     half_result | moves_lanes | no_memory, UNARY(cvttpd2dq)},
  {Op::round_int,             f32,   sse2,   no,     0,        UNARY(cvtps2dq)},
  {Op::round_int,             f32,   sse,    no,     mmx_result, EMIT(e.cvtps2pi(mm(o.to), o.b))},
  {Op::round_int,             f64,   sse2,   no,     half_result | moves_lanes | no_memory, UNARY(cvtpd2dq)},
  {Op::to_long,               f64,   avx512, no,     0,        VEX_UNARY(vcvttpd2qq)},
  {Native::rounded_int,       f32,   avx512, no,     no_memory, ROUNDED(vcvtps2dq)},
  {Native::rounded_int,       f64,   avx512, no,     half_result | moves_lanes | no_memory, ROUNDED(vcvtpd2dq)},
  {Native::rounded_long,      f64,   avx512, no,     no_memory, ROUNDED(vcvtpd2qq)},
  {Native::from_i32,          f32,   sse2,   no,     0,        UNARY(cvtdq2ps)},
  {Native::from_i32,          f32,   sse,    no,     mmx_source, EMIT(e.xorps(o.to, o.to); e.cvtpi2ps(o.to, o.b))},
  {Native::from_i32,          f32,   no,     amd,    0,        AMD(0x0D)},
  {Native::from_i32,          f64,   avx2,   no,     half_b | moves_lanes, VEX_UNARY(vcvtdq2pd)},
  {Native::from_i32,          f64,   sse2,   no,     half_b | moves_lanes | no_memory, UNARY(cvtdq2pd)},  // qemu overreads its m64
  {Native::from_u32,          f32,   avx512, no,     0,        VEX_UNARY(vcvtudq2ps)},
  {Native::from_u32,          f64,   avx512, no,     half_b | moves_lanes, VEX_UNARY(vcvtudq2pd)},
  {Native::from_i64,          f32,   avx512, no,     half_result | moves_lanes | no_memory, VEX_UNARY(vcvtqq2ps)},
  {Native::from_i64,          f64,   avx512, no,     0,        VEX_UNARY(vcvtqq2pd)},
  {Native::from_u64,          f32,   avx512, no,     half_result | moves_lanes | no_memory, VEX_UNARY(vcvtuqq2ps)},
  {Native::from_u64,          f64,   avx512, no,     0,        VEX_UNARY(vcvtuqq2pd)},
  {Native::from_f16,          f32,   f16c,   no,     half_b | moves_lanes, VEX_UNARY(vcvtph2ps)},
  {Native::from_f32,          f16,   f16c,   no,     half_result | moves_lanes | no_memory, EMIT(e.vcvtps2ph(o.to, vector(o.b), 0))},
  {Native::from_f32,          f64,   sse2,   no,     half_b | moves_lanes, UNARY(cvtps2pd)},
  {Native::from_f32,          u32,   avx512, no,     0,        VEX_UNARY(vcvttps2udq)},
  {Native::from_f64,          f32,   sse2,   no,     half_result | moves_lanes | no_memory, UNARY(cvtpd2ps)},
  {Native::from_f64,          u32,   avx512, no,     half_result | moves_lanes | no_memory, VEX_UNARY(vcvttpd2udq)},
  {Native::from_f64,          i64,   avx512, no,     0,        VEX_UNARY(vcvttpd2qq)},
  {Native::from_f64,          u64,   avx512, no,     0,        VEX_UNARY(vcvttpd2uqq)},

  {Native::unpack_low,        u8,    sse2,   mmx,    moves_lanes, BINARY(punpcklbw)},
  {Native::unpack_low,        u16,   sse2,   mmx,    moves_lanes, BINARY(punpcklwd)},
  {Native::unpack_low,        u32,   sse2,   mmx,    moves_lanes, BINARY(punpckldq)},
  {Native::unpack_low,        u64,   sse2,   no,     moves_lanes, BINARY(punpcklqdq)},
  {Native::unpack_high,       u8,    sse2,   mmx,    moves_lanes, BINARY(punpckhbw)},
  {Native::unpack_high,       u16,   sse2,   mmx,    moves_lanes, BINARY(punpckhwd)},
  {Native::unpack_high,       u32,   sse2,   mmx,    moves_lanes, BINARY(punpckhdq)},
  {Native::unpack_high,       u64,   sse2,   no,     moves_lanes, BINARY(punpckhqdq)},
  {Native::pack,              u8,    sse2,   mmx,    moves_lanes, BINARY(packuswb)},
  {Native::pack,              i8,    sse2,   mmx,    moves_lanes, BINARY(packsswb)},
  {Native::pack,              u16,   sse41,  no,     moves_lanes, BINARY(packusdw)},
  {Native::pack,              i16,   sse2,   mmx,    moves_lanes, BINARY(packssdw)},
  {Native::shl_bytes,         u8,    sse2,   no,     immediate_shift | moves_lanes, SHIFT(pslldq)},
  {Native::shr_bytes,         u8,    sse2,   no,     immediate_shift | moves_lanes, SHIFT(psrldq)},
  {Native::align_bytes,       u8,    ssse3,  no,     moves_lanes, BINARY_IMM(palignr)},
  {Native::shuffle_bytes,     u8,    ssse3,  no,     0,        BINARY(pshufb)},
  {Native::shuffle_low_words, u16,   sse2,   no,     moves_lanes, UNARY_IMM(pshuflw)},
  {Native::shuffle_low_words, u16,   no,     mmxext, moves_lanes, EMIT(e.pshufw(o.to, o.b, o.immediate))},
  {Native::shuffle_high_words, u16,  sse2,   no,     moves_lanes, UNARY_IMM(pshufhw)},
  {Native::shuffle_dwords,    u32,   sse2,   no,     moves_lanes, UNARY_IMM(pshufd)},
  {Native::shuffle_pair,      u32,   sse,    no,     moves_lanes, BINARY_IMM(shufps)},
  {Native::blend_by_immediate, u16,  sse41,  no,     0,        BINARY_IMM(pblendw)},
  {Native::blend_by_immediate, u32,  avx2,   no,     0,        VEX_IMM(vpblendd)},
  {Native::blend_by_vector,   x32 | f32, avx2, no,   0,        EMIT(e.vblendvps(o.to, o.a, o.b, o.selector))},
  {Native::blend_by_vector,   x64 | f64, avx2, no,   0,        EMIT(e.vblendvpd(o.to, o.a, o.b, o.selector))},
  {Native::blend_by_vector,   x8 | x16, avx2, no,    0,        EMIT(e.vpblendvb(o.to, o.a, o.b, o.selector))},
  {Native::blend_by_mask,     x8,    avx512, no,     0,        VEX(vpblendmb)},
  {Native::blend_by_mask,     x16,   avx512, no,     0,        VEX(vpblendmw)},
  {Native::blend_by_mask,     x32 | f32, avx512, no, 0,        VEX(vpblendmd)},
  {Native::blend_by_mask,     x64 | f64, avx512, no, 0,        VEX(vpblendmq)},

  {Native::broadcast,         u8,    avx2,   no,     scalar_shift | no_memory, VEX_UNARY(vpbroadcastb)},
  {Native::broadcast,         u16,   avx2,   no,     scalar_shift | no_memory, VEX_UNARY(vpbroadcastw)},
  {Native::broadcast,         u32,   avx2,   no,     scalar_shift | no_memory, VEX_UNARY(vpbroadcastd)},
  {Native::broadcast,         u64,   avx2,   no,     scalar_shift | no_memory, VEX_UNARY(vpbroadcastq)},
  {Native::permute,           u8,    vbmi,   no,     0,        VEX(vpermb)},
  {Native::permute,           u16,   avx512, no,     0,        VEX(vpermw)},
  {Native::permute,           u32,   avx2,   no,     0,        VEX(vpermd)},
  {Native::permute,           u64,   avx512, no,     0,        VEX(vpermq)},
  {Native::permute_pair,      u8,    vbmi,   no,     0,        VEX(vpermt2b)},
  {Native::permute_pair,      u16,   avx512, no,     0,        VEX(vpermt2w)},
  {Native::permute_pair,      u32,   avx512, no,     0,        VEX(vpermt2d)},
  {Native::permute_pair_by_tied, u8,  vbmi,   no,    0,        VEX(vpermi2b)},
  {Native::permute_pair_by_tied, u16, avx512, no,    0,        VEX(vpermi2w)},
  {Native::permute_pair_by_tied, u32, avx512, no,    0,        VEX(vpermi2d)},
  {Native::permute_pair_by_tied, u64, avx512, no,    0,        VEX(vpermi2q)},
  {Native::permute_halves,    u8,    avx2,   no,     moves_lanes, VEX_IMM(vperm2i128)},
  {Native::permute_quarters,  u32,   avx512, no,     moves_lanes, EMIT(e.vshufi32x4(vector(o.to), vector(o.a), o.b, o.immediate))},
  {Native::insert_upper,      u32,   avx512, no,     half_b | moves_lanes, EMIT(e.vinserti32x8(whole(o.to), whole(o.a), o.b, 1))},
  {Native::insert_upper,      u32,   avx2,   no,     half_b | moves_lanes, EMIT(e.vinserti128(vector(o.to), vector(o.a), o.b, 1))},
  {Native::extract_upper,     u32,   avx512, no,     half_result | moves_lanes | no_memory, EMIT(e.vextracti32x8(o.to, whole(o.b), 1))},
  {Native::extract_upper,     u32,   avx2,   no,     half_result | moves_lanes | no_memory, EMIT(e.vextracti128(o.to, vector(o.b), 1))},
  {Native::align_dwords,      u32,   avx512, no,     moves_lanes, VEX_IMM(valignd)},
  {Native::compress,          u32,   avx512, no,     moves_lanes | no_memory, EMIT(e.vpcompressd(o.to, vector(o.b)))},
  {Native::compress,          u64,   avx512, no,     moves_lanes | no_memory, EMIT(e.vpcompressq(o.to, vector(o.b)))},
  {Native::extend_twice,      u16,   sse41,  no,     half_b | moves_lanes, UNARY(pmovzxbw)},
  {Native::extend_twice,      i16,   sse41,  no,     half_b | moves_lanes, UNARY(pmovsxbw)},
  {Native::extend_twice,      u32,   sse41,  no,     half_b | moves_lanes, UNARY(pmovzxwd)},
  {Native::extend_twice,      i32,   sse41,  no,     half_b | moves_lanes, UNARY(pmovsxwd)},
  {Native::extend_twice,      u64,   sse41,  no,     half_b | moves_lanes, UNARY(pmovzxdq)},
  {Native::extend_twice,      i64,   sse41,  no,     half_b | moves_lanes, UNARY(pmovsxdq)},
  {Native::extend_four_times, u32,   sse41,  no,     quarter_b | moves_lanes, UNARY(pmovzxbd)},
  {Native::extend_four_times, i32,   sse41,  no,     quarter_b | moves_lanes, UNARY(pmovsxbd)},
  {Native::extend_four_times, u64,   sse41,  no,     quarter_b | moves_lanes, UNARY(pmovzxwq)},
  {Native::extend_four_times, i64,   sse41,  no,     quarter_b | moves_lanes, UNARY(pmovsxwq)},
  {Native::extend_eight_times, u64,  avx2,   no,     eighth_b | moves_lanes, VEX_UNARY(vpmovzxbq)},
  {Native::extend_eight_times, i64,  avx2,   no,     eighth_b | moves_lanes, VEX_UNARY(vpmovsxbq)},

  {Native::sign_bits,         u8,    sse2,   no,     no_memory, SIGN_BITS(pmovmskb)},
  {Native::sign_bits,         u32,   sse2,   no,     no_memory, SIGN_BITS(movmskps)},
  {Native::sign_bits,         u64,   sse2,   no,     no_memory, SIGN_BITS(movmskpd)},
  {Native::to_mask,           u8,    avx512, no,     mask_result | no_memory, EMIT(e.vpmovb2m(k(o.to), vector(o.b)))},
  {Native::to_mask,           u16,   avx512, no,     mask_result | no_memory, EMIT(e.vpmovw2m(k(o.to), vector(o.b)))},
  {Native::to_mask,           u32,   avx512, no,     mask_result | no_memory, EMIT(e.vpmovd2m(k(o.to), vector(o.b)))},
  {Native::to_mask,           u64,   avx512, no,     mask_result | no_memory, EMIT(e.vpmovq2m(k(o.to), vector(o.b)))},
  {Native::from_mask,         u8,    avx512, no,     mask_sources | moves_lanes | no_memory, EMIT(e.vpmovm2b(o.to, k(o.b)))},
  {Native::from_mask,         u16,   avx512, no,     mask_sources | moves_lanes | no_memory, EMIT(e.vpmovm2w(o.to, k(o.b)))},
  {Native::from_mask,         u32,   avx512, no,     mask_sources | moves_lanes | no_memory, EMIT(e.vpmovm2d(o.to, k(o.b)))},
  {Native::from_mask,         u64,   avx512, no,     mask_sources | moves_lanes | no_memory, EMIT(e.vpmovm2q(o.to, k(o.b)))},
  {Native::mask_and,          u8,    avx512, no,     on_masks | commutes, MASKS(kandq)},
  {Native::mask_or,           u8,    avx512, no,     on_masks | commutes, MASKS(korq)},
  {Native::mask_xor,          u8,    avx512, no,     on_masks | commutes, MASKS(kxorq)},
  {Native::mask_and_not,      u8,    avx512, no,     on_masks, MASKS(kandnq)},
  {Native::join_masks,        u16,   avx512, no,     on_masks, MASKS(kunpckdq)},
  {Native::join_masks,        u32,   avx512, no,     on_masks, MASKS(kunpckwd)},
  {Native::join_masks,        u64,   avx512, no,     on_masks, MASKS(kunpckbw)},
  {Native::mask_shr,          u8,    avx512, no,     on_masks, EMIT(e.kshiftrq(k(o.to), k(o.b), o.immediate))},
  {Native::mask_not,          u8,    avx512, no,     on_masks, EMIT(e.knotq(k(o.to), k(o.b)))},
};
// clang-format on

constexpr std::size_t row_count = std::size(table);

/// For each opcode and lane, the first row that has both.
constexpr auto first_rows = [] {
  std::array<std::array<std::uint16_t, lane_count>, opcode_count> first{};
  for (auto& by_lane : first) by_lane.fill(row_count);
  for (std::size_t row = row_count; row-- > 0;) {
    for (int lane = 0; lane < lane_count; ++lane) {
      if (lanes::contains(table[row].lanes, static_cast<Lane>(lane))) {
        first[table[row].opcode.index()][lane] = static_cast<std::uint16_t>(row);
      }
    }
  }
  return first;
}();

}  // namespace

Native conversion_from(Lane lane) {
  switch (lane) {
    case Lane::i32: return Native::from_i32;
    case Lane::u32: return Native::from_u32;
    case Lane::i64: return Native::from_i64;
    case Lane::u64: return Native::from_u64;
    case Lane::f16: return Native::from_f16;
    case Lane::f32: return Native::from_f32;
    default: return Native::from_f64;
  }
}

const Encoding* find_encoding(Opcode opcode, Lane lane, Bank bank, Features features) {
  for (std::size_t row = first_rows[opcode.index()][static_cast<std::size_t>(lane)];
       row < row_count && table[row].opcode == opcode; ++row) {
    const Features needs = bank == Bank::narrow ? table[row].mmx_needs : table[row].vector_needs;
    if (lanes::contains(table[row].lanes, lane) && needs != no && features.has_all(needs)) return &table[row];
  }
  return nullptr;
}

}  // namespace loopsmith::x86
