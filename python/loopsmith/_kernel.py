"""The decorator that compiles a Python function of arrays."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, Literal, overload

import numpy as np

from . import _core
from ._arrays import Array, as_array
from ._promotion import is_python_number
from ._trace import compile_function
from ._value import Value

Precision = Literal["exact", "fast"]

# Sets of baked values that one kernel remembers. The machine code stays in the library's cache for longer.
_MOST_VARIANTS = 256


def _key_of(value: object) -> Hashable:
    """Equal only for values that trace alike, which 1, 1.0 and True, or 0.0 and -0.0, do not."""
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        return type(value), value.dtype, value.shape, value.tobytes()
    if isinstance(value, float):
        return float, value.hex()
    if isinstance(value, list | tuple):
        return type(value), *map(_key_of, value)
    if isinstance(value, dict):
        return dict, *map(_key_of, value.items())
    try:
        hash(value)
    except TypeError:
        raise TypeError(
            f"a baked parameter must be hashable, an array, a list or a dict, not {value!r}"
        ) from None
    return type(value), value


class Kernel:
    """A function that is compiled for each set of argument types and baked values. See `kernel`."""

    def __init__(self, function: Callable[..., Any], precision: Precision = "exact") -> None:
        if precision not in ("exact", "fast"):
            raise ValueError(f"precision must be 'exact' or 'fast', not {precision!r}")
        self._signature = inspect.signature(function)
        parameters = self._signature.parameters
        if "out" in parameters:
            raise TypeError(
                "a kernel returns its results, and `out=` is for its caller: rename the parameter"
            )
        functools.update_wrapper(self, function)
        self._function = function
        self._name: str = getattr(function, "__name__", "kernel")
        self._precision: Precision = precision
        kinds = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
        self._positional = sum(each.kind in kinds for each in parameters.values())
        self._variants: dict[Hashable, Callable[..., Any]] = {}
        self._unbaked = self._variant({})
        self._latest: _core.Program | None = None

    def __repr__(self) -> str:
        return f"<loopsmith.Kernel {self._name}{self._signature}>"

    def __call__(self, *args: object, out: Array | tuple[Array, ...] | None = None, **baked: object) -> Any:
        """Returns the function's results, in `out` if given. A result without axes is a NumPy scalar."""
        if len(args) < self._positional:
            args, baked = self._bind(args, baked)
        call, trace = self._variant(baked) if baked else self._unbaked
        try:
            results = call(trace, args, out, "K", "same_kind")
        except TypeError:
            if out is not None or not any(isinstance(each, Value) for each in args):
                raise
            # Another kernel is being traced, and this one becomes part of it.
            return self._function(*args, **baked)
        if out is not None:
            return results
        if type(results) is tuple:
            return tuple(each if each.ndim else each[()] for each in results)
        return results if results.ndim else results[()]

    def listing(self, *args: object, **baked: object) -> str:
        """The machine code for these arguments, where a dtype stands for an array; or else the latest."""
        if args or baked:
            args, baked = self._bind(args, baked)
            examples = [
                np.empty(0, each) if isinstance(each, np.dtype | type | str) else each for each in args
            ]
            self._trace(baked, [each if is_python_number(each) else as_array(each) for each in examples])
        if self._latest is None:
            raise ValueError(
                f"{self._name} has no code yet: call it, or give listing() arguments or their dtypes"
            )
        return self._latest.listing()

    def _variant(
        self, baked: Mapping[str, object]
    ) -> tuple[Callable[..., Any], Callable[..., _core.Program]]:
        """What calls the programs for these baked values, and what traces a new one."""
        key = tuple((name, _key_of(value)) for name, value in baked.items())
        call = self._variants.get(key)
        if call is None:
            if len(self._variants) >= _MOST_VARIANTS:
                self._variants = {}
            call = self._variants[key] = _core.Dispatcher().call
        return call, functools.partial(self._trace, baked)

    def _bind(
        self, args: Sequence[object], named: Mapping[str, object]
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        bound = self._signature.bind(*args, **named)
        bound.apply_defaults()
        return bound.args, bound.kwargs

    def _trace(
        self,
        baked: Mapping[str, object],
        operands: Sequence[Any],
        outs: Sequence[Array] = (),
        casting: str = "same_kind",
        bake_numbers: bool = False,
    ) -> _core.Program:
        function = functools.partial(self._function, **baked)
        fast = self._precision == "fast"
        self._latest = compile_function(
            function, operands, outs, casting, bake_numbers, name=self._name, fast=fast
        )
        return self._latest

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickle finds a function by its name, which the decorator has given to this object. With its true
        # path as its name it can be imported, and cloudpickle can still send one from __main__ by value.
        function = self._function
        if _named(getattr(function, "__module__", ""), getattr(function, "__qualname__", "")) is self:
            function.__qualname__ += ".__wrapped__"
        return _restore, (function, self._precision)


def _named(module: str, path: str) -> object:
    return functools.reduce(
        lambda scope, name: getattr(scope, name, None), path.split("."), sys.modules.get(module)
    )


@functools.lru_cache(maxsize=_MOST_VARIANTS)
def _restore(function: Callable[..., Any], precision: Precision) -> Kernel:
    """Cached, so that a worker traces a kernel once rather than for each task."""
    return Kernel(function, precision)


@overload
def kernel(function: Callable[..., Any], /, *, precision: Precision = "exact") -> Kernel: ...
@overload
def kernel(*, precision: Precision = "exact") -> Callable[[Callable[..., Any]], Kernel]: ...
def kernel(
    function: Callable[..., Any] | None = None, /, *, precision: Precision = "exact"
) -> Kernel | Callable[[Callable[..., Any]], Kernel]:
    """Compiles a function of arrays into one loop.

    Positional parameters are arrays, which broadcast, or numbers. Keyword-only parameters are baked: the
    function sees their real values, and each new value compiles anew. It runs only then, so what it reads
    from elsewhere is frozen. `precision="fast"` allows fused multiply-adds and shorter float32 functions.
    """
    return functools.partial(Kernel, precision=precision) if function is None else Kernel(function, precision)
