#!/usr/bin/env python3
"""Prints coefficients.hpp. Needs mpmath; pipe the output through clang-format."""
from collections.abc import Callable, Iterable

from mpmath import (asin, atan, atanh, cbrt, cos, erf, erfc, exp, expm1, log, lu_solve, matrix, mp, mpf, nint, pi,
                    sin, sinh, tan, tanh)

Function = Callable[[mpf], mpf]

mp.prec = 300


def fit(function: Function, known: Function, scale: Function, variable: Function, low: mpf, high: mpf,
        terms: int) -> tuple[list[mpf], mpf]:
    """Minimizes the relative error of known(x) + scale(x) * P(variable(x)) by Lawson's iteration."""
    xs = [(low + high) / 2 + (high - low) / 2 * cos(pi * (i + 0.5) / 80) for i in range(80)]
    rows = [[scale(x) * variable(x) ** j / function(x) for j in range(terms)] for x in xs]
    wanted = [1 - known(x) / function(x) for x in xs]
    weights = [mpf(1)] * len(xs)
    for _ in range(25):
        columns = list(zip(*rows))
        weighted = [[w * v for w, v in zip(weights, column)] for column in columns]
        p = lu_solve(matrix([[mp.fdot(a, b) for b in columns] for a in weighted]),
                     matrix([mp.fdot(a, wanted) for a in weighted]))
        errors = [abs(mp.fdot(row, p) - y) for row, y in zip(rows, wanted)]
        weights = [w * e / max(errors) for w, e in zip(weights, errors)]
    return list(p), max(errors)


def pieces(value: mpf, grids: list[int]) -> list[mpf]:
    """`value` as multiples of 2^-grid for each grid, and what is left."""
    parts: list[mpf] = []
    for grid in grids:
        parts.append(nint((value - sum(parts)) * 2**grid) / 2**grid)
    return parts + [value - sum(parts)]


def array(name: str, numbers: Iterable[mpf], bits: int) -> None:
    with mp.workprec(bits):
        texts = [float(+x).hex().split("p") for x in numbers]
    print(f"inline constexpr std::array {name}{{{', '.join(a.rstrip('0') + 'p' + b for a, b in texts)}}};")


def power(n: int) -> Function:
    return lambda x: x**n


# name, formula, function, known part, scale, variable, interval, terms in f32 and f64
POLYNOMIALS = [
    ("exp", "e^x = 1 + x + x^2 P(x)", exp, lambda x: 1 + x, power(2), power(1), (-0.35, 0.35), 5, 10),
    ("quick_exp2", "2^x = 1 + x P(x)", lambda x: 2**x, power(0), power(1), power(1), (-0.5, 0.5), 4, 0),
    ("log", "2 atanh x = 2x + x^3 P(x^2)", lambda x: 2 * atanh(x), lambda x: 2 * x, power(3), power(2),
     (0, 0.1716), 3, 7),
    ("pow", "3 atanh x = 3x + x^3 + x^5 P(x^2)", lambda x: 3 * atanh(x), lambda x: 3 * x + x**3, power(5),
     power(2), (0, 0.1716), 3, 7),
    ("sin", "sin x = x + x^3 P(x^2)", sin, power(1), power(3), power(2), (0, 0.79), 3, 6),
    ("cos", "cos x = 1 - x^2 / 2 + x^4 P(x^2)", cos, lambda x: 1 - x**2 / 2, power(4), power(2), (0, 0.79), 3, 6),
    ("quick_sin", "sin x = x + x^3 P(x^2)", sin, power(1), power(3), power(2), (0, 1.575), 4, 0),
    ("tanh", "tanh x = x + x^3 P(x^2)", tanh, power(1), power(3), power(2), (0, 0.625), 5, 11),
    ("atan", "atan x = x + x^3 P(x^2)", atan, power(1), power(3), power(2), (0, 0.5), 5, 12),
    ("quick_atan", "atan x = x + x^3 P(x^2)", atan, power(1), power(3), power(2), (0, 1), 6, 0),
    ("exp2", "2^x = 1 + x P(x)", lambda x: 2**x, power(0), power(1), power(1), (-0.5, 0.5), 6, 11),
    ("expm1", "e^x - 1 = x + x^2 P(x)", expm1, power(1), power(2), power(1), (-0.35, 0.35), 5, 10),
    ("sinh", "sinh x = x + x^3 P(x^2)", sinh, power(1), power(3), power(2), (0, 1), 4, 7),
    ("tan", "tan x = x + x^3 P(x^2)", tan, power(1), power(3), power(2), (0, 0.787), 7, 14),
    ("asin", "asin x = x + x^3 P(x^2)", asin, power(1), power(3), power(2), (0, 0.5), 5, 12),
    ("cbrt", "cbrt(1 + x) = 1 + x P(x)", lambda x: cbrt(1 + x), power(0), power(1), power(1), (-0.293, 0.415), 2, 4),
    ("erf", "erf x = x + x P(x^2)", erf, power(1), power(1), power(2), (0, 1), 7, 12),
    # An error in the exponent counts only as much as erfc x. Past each interval, erf x rounds to 1.
    *(("erfc", "erf x = 1 - e^P(x - 1)", erf, lambda x: erf(x) - erfc(x) * log(erfc(x)), erfc, lambda x: x - 1,
       *by_type) for by_type in (((1, 4), 7, 0), ((1, 6), 0, 18))),
]

# name, text, value, grids in f32 and f64
CONSTANTS = [
    ("ln2", "ln 2", log(2), [15], [41]),
    ("half_pi", "pi / 2", pi / 2, [10, 22, 34, 46], [22, 46, 70, 94]),
    ("quarter_pi", "pi / 4", pi / 4, [22], [51]),
    ("pow_scale", "2 / (3 ln 2)", 2 / (3 * log(2)), [12], [26]),
    ("log10_2", "log10 2", log(2, 10), [15], [41]),
]

print("// Written by coefficients.py. Polynomials start with their constant term.")
print("#pragma once\n\n#include <array>\n#include <cstdint>\n")
for namespace, bits, column in ("f32", 24, 0), ("f64", 53, 1):
    print(f"namespace loopsmith::math::{namespace} {{\n")
    for name, formula, function, known, scale, variable, (low, high), *terms in POLYNOMIALS:
        if terms[column]:
            p, error = fit(function, known, scale, variable, mpf(low), mpf(high), terms[column])
            print(f"/// {formula} on [{low}, {high}], to a relative 2^{float(log(error, 2)):.1f}.")
            array(name, p, bits)
    for name, text, value, *grids in CONSTANTS:
        print(f"/// {text} as a sum. All terms but the last are short, so that their products are exact.")
        array(name, pieces(value, grids[column]), bits)
    print(f"\n}}  // namespace loopsmith::math::{namespace}\n")

TURN_WORDS = 19
with mp.workprec(64 * TURN_WORDS + 64):
    fraction = int(2**(64 * TURN_WORDS) / (2 * pi))
words = [f"0x{fraction >> 64 * i & 2**64 - 1:016X}" for i in reversed(range(TURN_WORDS))]
print("namespace loopsmith::math {\n")
print("/// The binary fraction 1 / (2 pi), most significant word first.")
print(f"inline constexpr std::array<std::uint64_t, {TURN_WORDS}> turns_per_radian{{{', '.join(words)}}};")
print("\n}  // namespace loopsmith::math")
