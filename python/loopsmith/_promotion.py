"""NumPy 2's rules for the type of a result, whichever NumPy is installed.

An operand is a Node, whose type counts in full, or a Python number, which only says whether it is a boolean,
an integer or a float. No rule looks at a value.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ._arrays import DType, as_array, converted, native
from ._graph import BOOL, F16, F32, F64, I8, I64, Node, constant, serials


class Number:
    """A Python number that is given with each call, or that Python computes from such numbers."""

    __slots__ = ("example", "function", "operands", "serial")

    def __init__(
        self, example: float, function: Callable[..., Any] | None, operands: Sequence[Number]
    ) -> None:
        self.example = example  # Its value in the call that is being traced.
        self.function = function
        self.operands = operands
        self.serial = next(serials)

    @staticmethod
    def computed(function: Callable[..., Any], *operands: Number | float) -> Number:
        numbers = [each if isinstance(each, Number) else Number._fixed(each) for each in operands]
        example = function(*(each.example for each in numbers))
        if not is_python_number(example):
            as_array(example)  # Raises, as for the complex root of a negative number.
        return Number(example, function, numbers)

    @staticmethod
    def _fixed(value: float) -> Number:
        return Number(value, lambda: value, ())


Operand = Node | Number | float
Rule = Callable[[Sequence[Operand]], DType]


def is_python_number(value: object) -> bool:
    # Not isinstance: numpy.float64 derives from float.
    return type(value) in (bool, int, float)


def default_dtype(operand: Operand) -> DType:
    if isinstance(operand, Node):
        return operand.dtype
    example = operand.example if isinstance(operand, Number) else operand
    return BOOL if type(example) is bool else I64 if type(example) is int else F64


def as_node(operand: Operand, dtype: DType) -> Node:
    """Raises OverflowError for an integer constant that does not fit. A Number is checked at each call."""
    if isinstance(operand, Node):
        return operand.cast(dtype)
    if dtype == BOOL and default_dtype(operand) != BOOL:
        operand = Number.computed(bool, operand) if isinstance(operand, Number) else bool(operand)
    if not isinstance(operand, Number):
        return constant(operand, dtype)
    if dtype == F16:
        rounded = Number.computed(lambda number: converted(number, F16).item(), operand)
        return Node("uniform", F32, payload=rounded).cast(F16)
    return Node("uniform", dtype, payload=operand)


def _promote(dtypes: Sequence[DType]) -> DType:
    # Floats go first: int8 and uint8 each fit float16, though their common int16 does not.
    return native(functools.reduce(np.promote_types, sorted(dtypes, key=lambda dtype: dtype.kind != "f")))


def _rank(dtype: DType) -> int:
    return 0 if dtype == BOOL else 2 if dtype.kind == "f" else 1


def _counted(operands: Sequence[Operand]) -> list[DType]:
    """The types that have a say: a Python number's does only if it is of a higher kind than all others."""
    strong = [each.dtype for each in operands if isinstance(each, Node)]
    highest = max(map(_rank, strong), default=-1)
    return strong + [dtype for dtype in map(default_dtype, operands) if _rank(dtype) > highest]


def common(operands: Sequence[Operand]) -> DType:
    return _promote(_counted(operands))


def numeric(operands: Sequence[Operand]) -> DType:
    """For functions that have no form for booleans, and take them as integers."""
    dtype = common(operands)
    return I8 if dtype == BOOL else dtype


def floating(operands: Sequence[Operand]) -> DType:
    """The smallest float that holds each operand."""
    return _promote([F16, *_counted(operands)])


def dividing(operands: Sequence[Operand]) -> DType:
    dtype = common(operands)
    return dtype if dtype.kind == "f" else F64


def logical(_: Sequence[Operand]) -> DType:
    return BOOL
