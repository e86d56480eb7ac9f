"""NumPy's elementwise functions by name, on the operands of a trace."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from . import _formulas as formulas
from ._graph import BOOL, F16, F32, F64, I64, OPERATIONS, U64, Node, constant, operate, select
from ._promotion import (
    Number,
    Operand,
    Rule,
    as_node,
    common,
    default_dtype,
    dividing,
    floating,
    logical,
    numeric,
)

Function = Callable[..., Node]


@dataclass(frozen=True)
class _Promoting:
    """Converts the operands to the type that `rule` gives, and applies `formula`."""

    name: str
    arity: int
    rule: Rule
    formula: Function
    kinds: str = "biuf"

    def __call__(self, *operands: Operand) -> Node:
        if len(operands) != self.arity:
            raise TypeError(f"{self.name} takes {self.arity} operands, not {len(operands)}")
        dtype = self.rule(operands)
        if dtype.kind not in self.kinds:
            raise TypeError(f"{self.name} is not defined for {dtype}")
        nodes = [as_node(each, dtype) for each in operands]
        if dtype != F16 or self.formula is formulas.nextafter:
            return self.formula(*nodes)
        # Like NumPy, compute float16 in float32, and round after each operation.
        result = self.formula(*(node.cast(F32) for node in nodes))
        return result.cast(F16) if result.dtype == F32 else result


def _op(name: str) -> Function:
    return partial(operate, name)


def _floats_only(name: str, otherwise: bool | None = None) -> Function:
    """An operation that leaves an integer as it is, or that has a fixed answer for one."""

    def formula(x: Node) -> Node:
        if formulas.is_float(x):
            return operate(name, x)
        return x if otherwise is None else constant(otherwise, BOOL)

    return formula


def _comparison(name: str, python: Callable[[int, int], bool], formula: Function) -> Function:
    promoting = _Promoting(name, 2, numeric, formula)

    def compare(*operands: Operand) -> Node:
        dtypes = [default_dtype(each) for each in operands]
        if len(operands) != 2 or any(dtype.kind not in "iu" for dtype in dtypes):
            return promoting(*operands)
        # Integers compare by value, even if no integer type holds both.
        a, b = operands
        if not isinstance(a, Node) and not isinstance(b, Node):
            return as_node(Number.computed(python, a, b), BOOL)
        dtype = common(operands)
        if dtype == F64:
            assert isinstance(a, Node) and isinstance(b, Node)
            a_is_signed = a.dtype.kind == "i"
            if_negative = python(-1, 0) if a_is_signed else python(0, -1)
            signed = (a if a_is_signed else b).cast(I64)
            return select(signed < 0, if_negative, formula(a.cast(U64), b.cast(U64)))
        known = [each if isinstance(each, int) else 0 for each in operands]
        if any(not np.iinfo(dtype).min <= each <= np.iinfo(dtype).max for each in known):
            return constant(python(known[0], known[1]), BOOL)
        return promoting(*operands)

    return compare


def _where(condition: Operand, then: Operand, otherwise: Operand) -> Node:
    dtype = common((then, otherwise))
    return select(as_node(condition, BOOL), as_node(then, dtype), as_node(otherwise, dtype))


def _rounding(operands: Sequence[Operand]) -> np.dtype[np.generic]:
    dtype = common(operands)
    return F16 if dtype == BOOL else dtype


def language_function(name: str) -> Function:
    """A row of the library's table. Integers become floats for an operation that takes only those."""
    if name == "select":
        return _where
    row = OPERATIONS[name]
    takes_integers = any(dtype.kind != "f" for dtype in row.results)
    return _Promoting(name, row.arity, common if takes_integers else floating, _op(name))


_PROMOTING = [
    _Promoting("add", 2, common, formulas.add),
    _Promoting("subtract", 2, common, _op("sub"), "iuf"),
    _Promoting("multiply", 2, common, formulas.multiply),
    _Promoting("divide", 2, dividing, _op("div")),
    _Promoting("floor_divide", 2, numeric, formulas.floor_divide),
    _Promoting("remainder", 2, numeric, formulas.remainder),
    _Promoting("fmod", 2, numeric, formulas.fmod),
    _Promoting("power", 2, numeric, formulas.power),
    _Promoting("float_power", 2, lambda _: F64, formulas.power),
    _Promoting("square", 1, numeric, lambda x: x * x),
    _Promoting("reciprocal", 1, numeric, lambda x: operate("div", 1, x + 0 if x.dtype.kind != "f" else x)),
    _Promoting("negative", 1, common, _op("neg"), "iuf"),
    _Promoting("positive", 1, common, lambda x: x, "iuf"),
    _Promoting("conjugate", 1, numeric, lambda x: x),
    _Promoting("absolute", 1, common, lambda x: x if x.dtype.kind in "bu" else operate("abs", x)),
    _Promoting("fabs", 1, floating, _op("abs")),
    _Promoting("sign", 1, common, formulas.sign, "iuf"),
    _Promoting("signbit", 1, floating, formulas.signbit),
    _Promoting("nextafter", 2, floating, formulas.nextafter),
    _Promoting("maximum", 2, common, formulas.maximum),
    _Promoting("minimum", 2, common, formulas.minimum),
    _Promoting("fmax", 2, common, formulas.fmax),
    _Promoting("fmin", 2, common, formulas.fmin),
    _Promoting("floor", 1, common, _floats_only("floor")),
    _Promoting("ceil", 1, common, _floats_only("ceil")),
    _Promoting("trunc", 1, common, _floats_only("trunc")),
    _Promoting("round", 1, _rounding, _floats_only("round")),
    _Promoting("rint", 1, floating, _op("round")),
    _Promoting("isnan", 1, common, _floats_only("isnan", False)),
    _Promoting("isinf", 1, common, _floats_only("isinf", False)),
    _Promoting("isfinite", 1, common, _floats_only("isfinite", True)),
    _Promoting("deg2rad", 1, floating, lambda x: x * (math.pi / 180)),
    _Promoting("rad2deg", 1, floating, lambda x: x * (180 / math.pi)),
    _Promoting("bitwise_and", 2, common, _op("bit_and"), "biu"),
    _Promoting("bitwise_or", 2, common, _op("bit_or"), "biu"),
    _Promoting("bitwise_xor", 2, common, _op("bit_xor"), "biu"),
    _Promoting("invert", 1, common, operator.invert, "biu"),
    _Promoting("left_shift", 2, numeric, _op("shl"), "iu"),
    _Promoting("right_shift", 2, numeric, _op("shr"), "iu"),
    _Promoting("logical_and", 2, logical, _op("bit_and")),
    _Promoting("logical_or", 2, logical, _op("bit_or")),
    _Promoting("logical_xor", 2, logical, _op("bit_xor")),
    _Promoting("logical_not", 1, logical, operator.invert),
]

_FUNCTIONS: dict[str, Function] = {
    **{each.name: each for each in _PROMOTING},
    "where": _where,
    "equal": _comparison("equal", operator.eq, _op("eq")),
    "not_equal": _comparison("not_equal", operator.ne, _op("ne")),
    "less": _comparison("less", operator.lt, _op("lt")),
    "less_equal": _comparison("less_equal", operator.le, _op("le")),
    "greater": _comparison("greater", operator.gt, lambda a, b: operate("lt", b, a)),
    "greater_equal": _comparison("greater_equal", operator.ge, lambda a, b: operate("le", b, a)),
}

_ALIASES = {
    "abs": "absolute",
    "conj": "conjugate",
    "degrees": "rad2deg",
    "mod": "remainder",
    "pow": "power",
    "radians": "deg2rad",
    "true_divide": "divide",
}


def find(name: str) -> Function | None:
    """NumPy's function of this name, or else the library's. Its elementary functions have C's names."""
    name = _ALIASES.get(name, name)
    if name in _FUNCTIONS:
        return _FUNCTIONS[name]
    c_name = "a" + name.removeprefix("arc") if name.startswith("arc") else name
    return language_function(c_name) if c_name in OPERATIONS else None
