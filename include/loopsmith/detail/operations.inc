// The operation table. A row gives an operation's name, operand count, the lanes it takes, its result
// and its meaning on scalars a, b and c of type T (helpers: specializer/ir/arithmetic.hpp). The type
// checkers, the constant folder and the scalar path all read it.
//
//   LOOPSMITH_LANEWISE(name, arity, lanes, result, commuting lanes, meaning)
//   LOOPSMITH_COMPOSITE(name, arity, lanes, result)    written in the language itself
//   LOOPSMITH_STRUCTURAL(name, arity)                  moves or converts data; typed by the function that makes it

// clang-format off
LOOPSMITH_LANEWISE(add,        2, numbers,          same,       numbers,  T(modular(a) + modular(b)))
LOOPSMITH_LANEWISE(sub,        2, numbers,          same,       none,     T(modular(a) - modular(b)))
LOOPSMITH_LANEWISE(mul,        2, numbers,          same,       numbers,  T(modular(a) * modular(b)))
LOOPSMITH_LANEWISE(div,        2, numbers,          same,       none,     quotient(a, b))
LOOPSMITH_LANEWISE(rem,        2, integers,         same,       none,     T(modular(a) - modular(quotient(a, b)) * modular(b)))
LOOPSMITH_LANEWISE(neg,        1, numbers,          same,       none,     negated(a))
LOOPSMITH_LANEWISE(abs,        1, numbers,          same,       none,     magnitude(a))
LOOPSMITH_LANEWISE(min,        2, numbers,          same,       integers, a < b ? a : b)
LOOPSMITH_LANEWISE(max,        2, numbers,          same,       integers, a > b ? a : b)

LOOPSMITH_LANEWISE(bit_and,    2, bits,             same,       bits,     T(a & b))
LOOPSMITH_LANEWISE(bit_or,     2, bits,             same,       bits,     T(a | b))
LOOPSMITH_LANEWISE(bit_xor,    2, bits,             same,       bits,     T(a ^ b))
LOOPSMITH_LANEWISE(and_not,    2, bits,             same,       none,     T(~a & b))
LOOPSMITH_LANEWISE(shl,        2, integers,         same,       none,     shifted_left(a, b))
LOOPSMITH_LANEWISE(shr,        2, integers,         same,       none,     shifted_right(a, b))
LOOPSMITH_LANEWISE(rotl,       2, integers,         same,       none,     T(std::rotl(to_unsigned(a), int(b & 63))))
LOOPSMITH_LANEWISE(rotr,       2, integers,         same,       none,     T(std::rotr(to_unsigned(a), int(b & 63))))
LOOPSMITH_LANEWISE(popcount,   1, integers,         same,       none,     T(std::popcount(to_unsigned(a))))
LOOPSMITH_LANEWISE(countl_zero, 1, integers,        same,       none,     T(std::countl_zero(to_unsigned(a))))
LOOPSMITH_LANEWISE(byte_swap,  1, integers,         same,       none,     byte_swapped(a))

LOOPSMITH_LANEWISE(eq,         2, numbers | bits,   boolean,    numbers,  a == b)
LOOPSMITH_LANEWISE(ne,         2, numbers | bits,   boolean,    numbers,  a != b)
LOOPSMITH_LANEWISE(lt,         2, numbers,          boolean,    none,     a < b)
LOOPSMITH_LANEWISE(le,         2, numbers,          boolean,    none,     a <= b)
LOOPSMITH_LANEWISE(select,     3, all,              selected,   none,     a ? b : c)

LOOPSMITH_LANEWISE(add_sat,    2, integers,         same,       integers, saturating_sum(a, b))
LOOPSMITH_LANEWISE(sub_sat,    2, integers,         same,       none,     saturating_difference(a, b))
LOOPSMITH_LANEWISE(mul_norm,   2, normalized,       same,       integers, T((widened(a) * b + highest<T> / 2) / highest<T>))
LOOPSMITH_LANEWISE(mul_high,   2, integers,         same,       integers, high_product(a, b))
LOOPSMITH_LANEWISE(mul_round,  2, fractions,        same,       integers, rounded_product(a, b))
LOOPSMITH_LANEWISE(average,    2, integers,         same,       integers, T(modular(T(a | b)) - modular(T((a ^ b) >> 1))))
LOOPSMITH_LANEWISE(abs_diff,   2, integers,         magnitude,  integers, to_unsigned(T(modular(std::max(a, b)) - modular(std::min(a, b)))))

LOOPSMITH_LANEWISE(floor,      1, floats,           same,       none,     std::floor(a))
LOOPSMITH_LANEWISE(ceil,       1, floats,           same,       none,     std::ceil(a))
LOOPSMITH_LANEWISE(round,      1, floats,           same,       none,     nearest_even(a))
LOOPSMITH_LANEWISE(trunc,      1, floats,           same,       none,     std::trunc(a))
LOOPSMITH_LANEWISE(sqrt,       1, floats,           same,       none,     std::sqrt(a))
LOOPSMITH_LANEWISE(fma,        3, floats,           same,       floats,   std::fma(a, b, c))
LOOPSMITH_LANEWISE(reciprocal, 1, floats,           same,       none,     1 / a)
LOOPSMITH_LANEWISE(rsqrt,      1, floats,           same,       none,     1 / std::sqrt(a))

LOOPSMITH_COMPOSITE(exp,         1, floats,   same)
LOOPSMITH_COMPOSITE(log,         1, floats,   same)
LOOPSMITH_COMPOSITE(pow,         2, floats,   same)
LOOPSMITH_COMPOSITE(sin,         1, floats,   same)
LOOPSMITH_COMPOSITE(cos,         1, floats,   same)
LOOPSMITH_COMPOSITE(tanh,        1, floats,   same)
LOOPSMITH_COMPOSITE(atan2,       2, floats,   same)
LOOPSMITH_COMPOSITE(tan,         1, floats,   same)
LOOPSMITH_COMPOSITE(asin,        1, floats,   same)
LOOPSMITH_COMPOSITE(acos,        1, floats,   same)
LOOPSMITH_COMPOSITE(atan,        1, floats,   same)
LOOPSMITH_COMPOSITE(sinh,        1, floats,   same)
LOOPSMITH_COMPOSITE(cosh,        1, floats,   same)
LOOPSMITH_COMPOSITE(asinh,       1, floats,   same)
LOOPSMITH_COMPOSITE(acosh,       1, floats,   same)
LOOPSMITH_COMPOSITE(atanh,       1, floats,   same)
LOOPSMITH_COMPOSITE(exp2,        1, floats,   same)
LOOPSMITH_COMPOSITE(expm1,       1, floats,   same)
LOOPSMITH_COMPOSITE(log2,        1, floats,   same)
LOOPSMITH_COMPOSITE(log10,       1, floats,   same)
LOOPSMITH_COMPOSITE(log1p,       1, floats,   same)
LOOPSMITH_COMPOSITE(cbrt,        1, floats,   same)
LOOPSMITH_COMPOSITE(hypot,       2, floats,   same)
LOOPSMITH_COMPOSITE(erf,         1, floats,   same)

LOOPSMITH_COMPOSITE(fmod,        2, floats,   same)
LOOPSMITH_COMPOSITE(copysign,    2, floats,   same)
LOOPSMITH_COMPOSITE(sign,        1, numbers,  same)
LOOPSMITH_COMPOSITE(isnan,       1, floats,   boolean)
LOOPSMITH_COMPOSITE(isinf,       1, floats,   boolean)
LOOPSMITH_COMPOSITE(isfinite,    1, floats,   boolean)
LOOPSMITH_COMPOSITE(countr_zero, 1, integers, same)

// The compiler makes these; descriptions have no need to. `to_int` and `round_int` convert a value that fits
// i32. For others they give the lowest i32, which is relied on only where the target's conversions do not
// saturate. `to_long` is the same for i64. The sum of `dot_bytes` must fit i16.
LOOPSMITH_LANEWISE(to_int,     1, floats,           int32,      none,     whole_or_lowest<std::int32_t>(a))
LOOPSMITH_LANEWISE(round_int,  1, floats,           int32,      none,     whole_or_lowest<std::int32_t>(nearest_even(a)))
LOOPSMITH_LANEWISE(to_long,    1, only(Lane::f64),  int64,      none,     whole_or_lowest<std::int64_t>(a))
LOOPSMITH_LANEWISE(scale,      2, floats,           same,       none,     times_power_of_two(a, b))
LOOPSMITH_LANEWISE(join,       2, joinable,         doubled,    none,     joined(a, b))
LOOPSMITH_LANEWISE(dot_words,  2, only(Lane::u32),  int32,      integers, word_products(a, b))
LOOPSMITH_LANEWISE(dot_bytes,  2, only(Lane::u16),  int16,      none,     byte_products(a, b))

// What a description's `pow` is recorded as if its exponent is baked, and its `reciprocal` and `rsqrt` always.
// The lanewise ones may be estimates that fail at the ends of the range.
LOOPSMITH_COMPOSITE(baked_pow,       2, floats, same)
LOOPSMITH_COMPOSITE(safe_reciprocal, 1, floats, same)
LOOPSMITH_COMPOSITE(safe_rsqrt,      1, floats, same)

LOOPSMITH_STRUCTURAL(constant,    0)
LOOPSMITH_STRUCTURAL(constants,   0)
LOOPSMITH_STRUCTURAL(uniform,     0)
LOOPSMITH_STRUCTURAL(load,        0)
LOOPSMITH_STRUCTURAL(column,      0)
LOOPSMITH_STRUCTURAL(row,         0)
LOOPSMITH_STRUCTURAL(table_limit, 0)
LOOPSMITH_STRUCTURAL(gather,      1)
LOOPSMITH_STRUCTURAL(lookup,      1)
LOOPSMITH_STRUCTURAL(cast,        1)
LOOPSMITH_STRUCTURAL(saturate,    1)
LOOPSMITH_STRUCTURAL(bit_cast,    1)
LOOPSMITH_STRUCTURAL(swizzle,     1)
LOOPSMITH_STRUCTURAL(combine,     4)
LOOPSMITH_STRUCTURAL(concat,      2)
LOOPSMITH_STRUCTURAL(load_at,     2)
LOOPSMITH_STRUCTURAL(width,       0)
LOOPSMITH_STRUCTURAL(guard,       3)
LOOPSMITH_STRUCTURAL(state,       1)
LOOPSMITH_STRUCTURAL(counter,     2)
LOOPSMITH_STRUCTURAL(carry,       2)
LOOPSMITH_STRUCTURAL(yield,       3)
LOOPSMITH_STRUCTURAL(after,       2)
// clang-format on

#undef LOOPSMITH_LANEWISE
#undef LOOPSMITH_COMPOSITE
#undef LOOPSMITH_STRUCTURAL
