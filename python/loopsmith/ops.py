"""Every operation of the kernel language, for use in kernels: `ops.add_sat(a, b)`, `ops.erf(x)`.

The names come from the library's operation table, and have the library's meaning, not NumPy's: `ops.div`
truncates, and `ops.min` gives its second operand if either is NaN. Operands promote as in NumPy.
"""

from __future__ import annotations

from collections.abc import Callable

from ._graph import OPERATIONS
from ._ufuncs import language_function
from ._value import Value, operand_of


def __getattr__(name: str) -> Callable[..., Value]:
    if name not in OPERATIONS:
        raise AttributeError(f"the kernel language has no operation named {name}")
    function = language_function(name)
    return lambda *values: Value(function(*map(operand_of, values)))


def __dir__() -> list[str]:
    return sorted(OPERATIONS)
