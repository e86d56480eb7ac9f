"""numexpr's interface."""

from __future__ import annotations

import functools
import inspect
import sys
import threading
import weakref
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from ._arrays import Array, as_array
from ._expression import Expression
from ._promotion import is_python_number

Order = Literal["K", "C", "F", "A"]
Casting = Literal["no", "equiv", "safe", "same_kind", "unsafe"]
Variables = Mapping[str, Any] | None

_cached = functools.lru_cache(maxsize=256)(Expression)
_this_thread = threading.local()


def _look_up(
    names: tuple[str, ...], local_dict: Variables, global_dict: Variables, depth: int
) -> tuple[Any, ...]:
    """The values of the variables. `depth` counts the frames up to the user's."""
    frame = sys._getframe(depth) if local_dict is None else None
    scope = frame.f_locals if frame else local_dict
    assert scope is not None
    values = []
    for name in names:
        try:
            value = scope[name]
        except KeyError:
            value = (sys._getframe(depth).f_globals if global_dict is None else global_dict)[name]
        values.append(value)
    # Before Python 3.13, a function's f_locals is a snapshot, which would keep its variables alive after
    # `del`. Unless the function holds it through locals(), only the frame, `scope` and the call refer to it.
    if (
        frame
        and type(scope) is dict
        and frame.f_code.co_flags & inspect.CO_OPTIMIZED
        and sys.getrefcount(scope) <= 3
    ):
        scope.clear()
    return tuple(values)


def _check_options(options: Mapping[str, object]) -> None:
    """numexpr's own switches, which have nothing to choose here."""
    for name in options:
        if name not in ("optimization", "truediv"):
            raise ValueError(f"unknown keyword argument '{name}'")


def evaluate(
    ex: str,
    local_dict: Variables = None,
    global_dict: Variables = None,
    out: Array | None = None,
    order: Order = "K",
    casting: Casting = "same_kind",
    sanitize: bool | None = None,
    _frame_depth: int = 3,
    disable_cache: bool = False,
    **kwargs: object,
) -> Array:
    """Evaluates an expression such as "where(a > 0, sqrt(a), b**2)" in one pass, as numexpr.evaluate does.

    Variables come from `local_dict`, then `global_dict`; each defaults to the caller's own. Types promote as
    in NumPy 2. The result goes into `out`, if `casting` allows the conversion, or else into a new array whose
    layout `order` gives. `sanitize`, `optimization` and `truediv` are accepted and change nothing: the text
    is always checked, and `/` is always true division.
    """
    if kwargs:
        _check_options(kwargs)
    expression = Expression(ex) if disable_cache or type(ex) is not str else _cached(ex)
    operands = _look_up(expression.names, local_dict, global_dict, _frame_depth - 1)
    if isinstance(out, tuple):  # As NumPy's functions take it.
        (out,) = out
    result: Array = expression.call(expression.trace, operands, out, order, casting)
    if not disable_cache:
        _this_thread.last = expression, None if out is None else weakref.ref(out), order, casting
    return result


def validate(
    ex: str,
    local_dict: Variables = None,
    global_dict: Variables = None,
    out: Array | None = None,
    order: Order = "K",
    casting: Casting = "safe",
    _frame_depth: int = 2,
    sanitize: bool | None = None,
    **kwargs: object,
) -> Exception | None:
    """Checks an expression and the types of its variables without evaluating it, and returns what is wrong.

    If that is None, `re_evaluate` runs it.
    """
    try:
        _check_options(kwargs)
        expression = _cached(ex) if type(ex) is str else Expression(ex)
        values = _look_up(expression.names, local_dict, global_dict, _frame_depth)
        operands = [each if is_python_number(each) else as_array(each) for each in values]
        expression.trace(operands, [] if out is None else [as_array(out)], casting, True)
        _this_thread.last = expression, None if out is None else weakref.ref(out), order, casting
    except Exception as error:
        return error
    return None


def re_evaluate(local_dict: Variables = None, global_dict: Variables = None, _frame_depth: int = 2) -> Array:
    """Repeats this thread's last `evaluate` or `validate`, with the variables as they are now."""
    if not hasattr(_this_thread, "last"):
        raise RuntimeError("there is nothing to repeat: call evaluate or validate first")
    expression, out, order, casting = _this_thread.last
    operands = _look_up(expression.names, local_dict, global_dict, _frame_depth)
    result: Array = expression.call(expression.trace, operands, out and out(), order, casting)
    return result


class NumExpr:
    """An expression that takes its variables as arguments: in alphabetical order, or in that of `signature`.

    `signature` lists each variable's name and type. An argument must convert safely to its type.
    """

    def __init__(
        self,
        ex: str,
        signature: Sequence[tuple[str, DTypeLike]] = (),
        sanitize: bool = True,
        **kwargs: object,
    ) -> None:
        _check_options(kwargs)
        self._signature = tuple(signature)
        self._expression = Expression(ex, {name: np.dtype(dtype) for name, dtype in signature})
        self.input_names = self._expression.names

    def __call__(
        self, *args: object, out: Array | None = None, order: Order = "K", casting: Casting = "same_kind"
    ) -> Array:
        if len(args) != len(self.input_names):
            raise ValueError(
                f"expected {len(self.input_names)} arguments, {self.input_names}, not {len(args)}"
            )
        result: Array = self._expression.call(self._expression.trace, args, out, order, casting)
        return result

    run = __call__

    def __reduce__(self) -> tuple[Any, ...]:
        return NumExpr, (self._expression.text, self._signature)
