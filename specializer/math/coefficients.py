#!/usr/bin/env python3
"""Prints coefficients.hpp. Needs mpmath; pipe the output through clang-format."""
from mpmath import atan, atanh, cos, exp, log, lu_solve, matrix, mp, mpf, nint, pi, sin, tanh

mp.prec = 300


def fit(function, known, scale, variable, low, high, terms):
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


def pieces(value, grids):
    """`value` as multiples of 2^-grid for each grid, and what is left."""
    parts = []
    for grid in grids:
        parts.append(nint((value - sum(parts)) * 2**grid) / 2**grid)
    return parts + [value - sum(parts)]


def array(name, numbers, bits):
    with mp.workprec(bits):
        texts = [float(+x).hex().split("p") for x in numbers]
    print(f"inline constexpr std::array {name}{{{', '.join(a.rstrip('0') + 'p' + b for a, b in texts)}}};")


def power(n):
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
]

# name, text, value, grids in f32 and f64
CONSTANTS = [
    ("ln2", "ln 2", log(2), [15], [41]),
    ("half_pi", "pi / 2", pi / 2, [10, 22, 34, 46], [22, 46, 70, 94]),
    ("quarter_pi", "pi / 4", pi / 4, [22], [51]),
    ("pow_scale", "2 / (3 ln 2)", 2 / (3 * log(2)), [12], [26]),
]

print("// Written by coefficients.py. Polynomials start with their constant term.")
print("#pragma once\n\n#include <array>\n")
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
