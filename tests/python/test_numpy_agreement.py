"""Every function, and random expressions, against NumPy in value and dtype."""

import itertools
import os
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
from support import DTYPES, HAS_NUMPY_2, assert_same, edge_values, needs_numpy_2

import loopsmith as ls

EXACT_UNARY = """negative positive absolute fabs sign signbit square sqrt conj rint round invert logical_not
    isnan isinf isfinite""".split()
ROUNDING = ["floor", "ceil", "trunc"]
CLOSE_UNARY = """exp exp2 expm1 log log2 log10 log1p cbrt sinh cosh tanh arcsin arccos arctan
    arcsinh arccosh arctanh deg2rad rad2deg""".split()
PERIODIC = ["sin", "cos", "tan"]
EXACT_BINARY = """add subtract multiply divide floor_divide remainder fmod maximum minimum fmax fmin copysign
    nextafter bitwise_and bitwise_or bitwise_xor left_shift right_shift
    logical_and logical_or logical_xor""".split()
COMPARISONS = ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]
CLOSE_BINARY = ["arctan2", "hypot", "power"]

# Both sides round, and NumPy's vector forms are themselves up to 4 units off.
ULPS = 8


def outcome(function: Callable[..., Any], *args: Any) -> Any:
    try:
        with np.errstate(all="ignore"):
            return function(*args)
    except (TypeError, ValueError, OverflowError, ZeroDivisionError) as error:
        return next(
            kind
            for kind in (TypeError, ValueError, OverflowError, ZeroDivisionError)
            if isinstance(error, kind)
        )


def check(name: str, *args: Any, ulps: float = 0) -> None:
    names = "ab"[: len(args)]
    expected = outcome(getattr(np, name), *args)
    actual = outcome(ls.evaluate, f"{name}({', '.join(names)})", dict(zip(names, args, strict=True)))
    note = f"{name} of {[getattr(each, 'dtype', each) for each in args]}"
    if isinstance(expected, type) or isinstance(actual, type):
        assert actual is expected, note
        return
    assert_same(actual, expected, ulps, note)
    if expected.dtype.kind == "f" and not any(word in name for word in ("max", "min", "sign", "nextafter")):
        zeros = (expected == 0) & (actual == 0)
        assert_same(np.signbit(actual[zeros]), np.signbit(expected[zeros]), note=f"the zeros of {note}")


@pytest.mark.parametrize("name", EXACT_UNARY + ROUNDING + CLOSE_UNARY + PERIODIC)
def test_a_function_of_one_operand(name: str) -> None:
    for dtype in DTYPES:
        if name in ROUNDING and dtype.kind != "f" and not HAS_NUMPY_2:
            continue
        values = edge_values(dtype)
        if name in PERIODIC:
            values = values[~(np.abs(values.astype("f8")) > 1e4) | np.isinf(values)]
        check(name, values, ulps=ULPS if name in CLOSE_UNARY + PERIODIC else 0)


@pytest.mark.parametrize("name", EXACT_BINARY + COMPARISONS + CLOSE_BINARY)
def test_a_function_of_two_arrays(name: str) -> None:
    mixed = [("?", "i1"), ("u1", "i1"), ("i2", "f2"), ("u4", "i4"), ("i8", "f4"), ("f4", "f8"), ("u1", "u8")]
    if HAS_NUMPY_2 or name not in COMPARISONS:
        mixed += [("i8", "u8"), ("u8", "i1")]
    for first, second in [(dtype, dtype) for dtype in DTYPES] + mixed:
        a, b = (
            each.ravel() for each in np.meshgrid(edge_values(np.dtype(first)), edge_values(np.dtype(second)))
        )
        if name == "power" and np.result_type(a, b).kind == "i":
            check(name, a, b)
            a, b = a[b >= 0], b[b >= 0]
        check(name, a, b, ulps=ULPS if name in CLOSE_BINARY else 0)


@needs_numpy_2
@pytest.mark.parametrize(
    "name", ["add", "divide", "floor_divide", "remainder", "less", "equal", "arctan2", "power"]
)
def test_a_python_number_beside_an_array(name: str) -> None:
    numbers = [True, 0, 3, -2, 300, 2**40, 2**63, 0.1, -2.5]
    for dtype, number in itertools.product(DTYPES, numbers):
        ulps = ULPS if name in CLOSE_BINARY else 0
        array = edge_values(dtype)
        check(name, array, number, ulps=ulps)
        check(name, number, array, ulps=ulps)
        expected = outcome(getattr(np, name), array, number)
        if not isinstance(expected, type):
            assert_same(
                ls.evaluate(f"{name}(array, {number})"), expected, ulps, f"{name} of {dtype} and {number}"
            )


@pytest.mark.parametrize(
    ("text", "dtype"),
    [
        ("f4 * 2.5", "f4"),
        ("f4 * real", "f4"),
        ("f4 * numpy_real", "f8"),
        ("f4 * sin(real)", "f8"),
        ("f4 * (real + whole)", "f4"),
        ("u1 + whole", "u1"),
        ("u1 + numpy_whole", "i8"),
        ("u1 * 0.5", "f8"),
        ("u1 / u1", "f8"),
        ("u1 + i1", "i2"),
        ("u1 * 2 ** whole", "u1"),
        ("u1 * 2 ** -whole", "f8"),
        ("sqrt(u1)", "f2"),
        ("floor(i1)", "i1"),
        ("(u1 > 0) + 1", "i8"),
        ("where(u1 > 0, f4, 0)", "f4"),
        ("sum(u1)", "u8"),
        ("whole + 1", "i8"),
    ],
)
def test_types_are_those_of_numpy_2_under_any_numpy(text: str, dtype: str) -> None:
    variables = {name: np.ones(3, name) for name in ("u1", "i1", "f4")}
    variables |= {"real": 1.5, "whole": 2, "numpy_real": np.float64(1.5), "numpy_whole": np.int64(2)}
    assert ls.evaluate(text, variables).dtype == dtype


def random_expression(rng: np.random.Generator, depth: int) -> str:
    """Of operations that round correctly, so that results agree bit for bit however they are nested."""

    def pick(*choices: str) -> str:
        return choices[rng.integers(len(choices))]

    def term() -> str:
        return random_expression(rng, depth - 1)

    if depth == 0:
        return pick("a", "b", "c", "a", "b", "c", "n", "x", "s", "2", "-3", "0.25", "0", "True")
    form = rng.random()
    if form < 0.55:
        return f"({term()} {pick(*'+ - * + - * / // % & | ^ << >> < <= == != > >='.split())} {term()})"
    if form < 0.65:
        return f"({pick('-', '~', '+')}{term()})"
    if form < 0.8:
        return f"{pick('abs', 'sqrt', 'floor', 'round', 'sign', 'isnan', 'square')}({term()})"
    if form < 0.9:
        return f"{pick('fmod', 'copysign', 'maximum', 'minimum')}(abs({term()}), {pick('2', '3.5', 'x')})"
    return f"where({term()}, {pick('a', 'b', 'c')} * {term()}, {pick('a', 'b', 'c', 'x', '1')})"


@needs_numpy_2
@pytest.mark.filterwarnings("ignore:Bitwise inversion")
def test_random_expressions(rng: np.random.Generator) -> None:
    compared = 0
    count = int(os.environ.get("LOOPSMITH_PYTHON_EXPRESSIONS", "600"))
    for _ in range(count):
        variables: dict[str, Any] = {
            name: rng.choice(edge_values(DTYPES[rng.integers(12)]), 70) for name in "abc"
        }
        variables |= {"n": int(rng.integers(-5, 9)), "x": float(rng.normal()), "s": variables["c"][0]}
        text = random_expression(rng, int(rng.integers(1, 5)))
        note = f"{text} with { ({name: getattr(each, 'dtype', each) for name, each in variables.items()}) }"
        expected = outcome(eval, text, dict(vars(np)), variables)
        actual = outcome(ls.evaluate, text, variables)
        if expected is OverflowError:
            continue  # A number is not checked where it cannot matter, as in isnan(unsigned + -1).
        if isinstance(expected, type):
            assert isinstance(actual, type), note  # With several faults, either may be met first.
        else:
            assert not isinstance(actual, type), note
            assert_same(actual, expected, note=note)
            compared += 1
    assert compared > count / 2
