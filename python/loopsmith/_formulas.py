"""NumPy's meaning of the functions that the kernel language lacks or defines otherwise.

The operands of each have been promoted to one type.
"""

from __future__ import annotations

import numpy as np

from ._graph import BOOL, Node, constant, operate, select


def is_float(x: Node) -> bool:
    return x.dtype.kind == "f"


def _quotient(a: Node, b: Node) -> Node:
    # The language refuses a divisor that is written as 0. One that comes to 0 gives 0, as in NumPy.
    return operate("div", a, b + 0)


def _signs_differ(remainder: Node, divisor: Node) -> Node:
    """Whether a division that truncates has gone one further up than one that rounds down."""
    return remainder.differs(0) & ((remainder < 0) ^ (divisor < 0))


def fmod(a: Node, b: Node) -> Node:
    if is_float(a):
        return operate("fmod", a, b)
    return select(b.equals(0), 0, a - _quotient(a, b) * b)


def remainder(a: Node, b: Node) -> Node:
    rest = fmod(a, b)
    if a.dtype.kind == "u":
        return rest
    floored = select(_signs_differ(rest, b), rest + b, rest)
    return operate("copysign", floored, b) if is_float(a) else floored


def floor_divide(a: Node, b: Node) -> Node:
    if a.dtype.kind == "u":
        return _quotient(a, b)
    rest = fmod(a, b)
    if not is_float(a):
        return _quotient(a, b) - _signs_differ(rest, b).cast(a.dtype)
    # floor(a / b) would be wrong where the quotient rounds up to a whole number, as in 1 // 0.1.
    nearly_whole = operate("div", a - rest, b) - _signs_differ(rest, b).cast(a.dtype)
    below = operate("floor", nearly_whole)
    whole = select(nearly_whole - below > 0.5, below + 1, below)
    ratio = operate("div", a, b)
    return select(b.equals(0), ratio, select(whole.equals(0), operate("copysign", 0, ratio), whole))


def _product_power(base: Node, exponent: int) -> Node:
    """By repeated squaring."""
    result = None
    while exponent:
        if exponent & 1:
            result = base if result is None else result * base
        base = base * base
        exponent >>= 1
    return constant(1, base.dtype) if result is None else result


def power(base: Node, exponent: Node) -> Node:
    known = exponent.payload if exponent.op == "constant" else None
    if is_float(base):
        return operate("sqrt", base) if known == 0.5 else operate("pow", base, exponent)

    message = "Integers to negative integer powers are not allowed."
    if known is not None:
        if known < 0:
            raise ValueError(message)
        return _product_power(base, known)
    result = constant(1, base.dtype)
    for bit in range(np.iinfo(base.dtype).max.bit_length()):
        result = result * select((exponent & (1 << bit)).differs(0), base, 1)
        base = base * base
    return (
        Node("checked", result.dtype, (result, exponent < 0), message) if result.dtype.kind == "i" else result
    )


def maximum(a: Node, b: Node) -> Node:
    if a.dtype == BOOL:
        return a | b
    return select(a.differs(a), a, operate("max", a, b))


def minimum(a: Node, b: Node) -> Node:
    if a.dtype == BOOL:
        return a & b
    return select(a.differs(a), a, operate("min", a, b))


def fmax(a: Node, b: Node) -> Node:
    return select(b.differs(b), a, operate("max", a, b)) if is_float(a) else maximum(a, b)


def fmin(a: Node, b: Node) -> Node:
    return select(b.differs(b), a, operate("min", a, b)) if is_float(a) else minimum(a, b)


def add(a: Node, b: Node) -> Node:
    return a | b if a.dtype == BOOL else a + b


def multiply(a: Node, b: Node) -> Node:
    return a & b if a.dtype == BOOL else a * b


def sign(x: Node) -> Node:
    return operate("sign", x) + 0  # The sum turns -0.0 into 0.0.


def signbit(x: Node) -> Node:
    return x.view(np.dtype(f"i{x.dtype.itemsize}")) < 0


def nextafter(x: Node, towards: Node) -> Node:
    """It takes float16 as it is, since a step of float32 would round back to `x`."""
    wide = np.promote_types(x.dtype, np.float32)
    a, b = x.cast(wide), towards.cast(wide)
    # The bits of a float, read as an integer, grow with its magnitude.
    bits = x.bits()
    stepped = select((a < b) ^ (a < 0), bits + 1, bits - 1)
    smallest = (towards.bits() & (1 << (8 * x.dtype.itemsize - 1))) | 1
    moved = select(a.equals(0), smallest, stepped).view(x.dtype)
    return select((a < b) | (a > b), moved, select(a.equals(b), towards, (a + b).cast(x.dtype)))
