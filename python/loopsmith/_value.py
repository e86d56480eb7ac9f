"""What a traced function computes with."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _core, _ufuncs
from ._arrays import DType, as_array, native
from ._graph import BOOL, F16, F32, F64, I64, U64, Node, Source, constant, shifted
from ._promotion import Number, Operand, as_node, default_dtype, is_python_number

Axis = SupportsIndex | tuple[SupportsIndex, ...] | None


def operand_of(value: object) -> Operand:
    if isinstance(value, Value):
        return value._operand
    if isinstance(value, Reduction):
        value._refuse()
    if isinstance(value, float | int) and is_python_number(value):
        return value
    array = as_array(value)
    if array.ndim > 0:
        raise TypeError("an array must be an argument of the kernel, or a table that loopsmith.lookup reads")
    return constant(array.item(), native(array.dtype))


def node_of(value: object) -> Node:
    operand = operand_of(value)
    return as_node(operand, default_dtype(operand))


def apply(name: str, *values: object) -> Value:
    """NumPy's elementwise function of this name."""
    function = _ufuncs.find(name)
    if function is None:
        raise TypeError(f"loopsmith does not support the function {name}")
    return Value(function(*map(operand_of, values)))


def _operate(name: str, python: Callable[..., Any], *values: object) -> Value:
    """An operator, which among Python numbers has Python's meaning."""
    operands = [operand_of(value) for value in values]
    numbers = [each for each in operands if not isinstance(each, Node)]
    return Value(Number.computed(python, *numbers)) if len(numbers) == len(operands) else apply(name, *values)


def _unary(name: str, python: Callable[..., Any]) -> Callable[[Value], Value]:
    return lambda self: _operate(name, python, self)


def _binary(name: str, python: Callable[..., Any]) -> Callable[[Value, Any], Value]:
    return lambda self, other: _operate(name, python, self, other)


def _reflected(name: str, python: Callable[..., Any]) -> Callable[[Value, Any], Value]:
    return lambda self, other: _operate(name, python, other, self)


class Value:
    """Stands for every element of an array while a kernel is traced.

    Operators and NumPy's functions record what happens to it, with the types that NumPy 2 would give.
    """

    __slots__ = ("_operand", "_source")

    def __init__(self, operand: Operand, source: Source | None = None) -> None:
        self._operand = operand
        self._source = source

    def __repr__(self) -> str:
        return f"<loopsmith.Value of {self.dtype}>"

    @property
    def dtype(self) -> DType:
        return default_dtype(self._operand)

    @property
    def real(self) -> Value:
        return self

    @property
    def imag(self) -> Value:
        return _full_like(self, 0)

    def at(self, *offsets: SupportsIndex) -> Value:
        """The neighbour at these offsets along the last axes: `x.at(-1, 0)` is one row up in a 2-D array.

        The kernel's result covers the positions at which all neighbours exist.
        """
        if not isinstance(self._operand, Node):
            return self
        return Value(shifted(self._operand, tuple(map(operator.index, offsets))))

    def __getitem__(self, index: Value | SupportsIndex) -> Value:
        """An entry of an argument, which makes that argument a table. See `lookup`."""
        return lookup(self, index)

    def astype(self, dtype: DTypeLike) -> Value:
        """Integers wrap. A float that does not fit an integer type is clamped, and NaN gives 0."""
        return Value(node_of(self).cast(native(np.dtype(dtype))))

    def saturate(self, dtype: DTypeLike) -> Value:
        """As `astype` to an integer type, but an integer that does not fit is clamped too."""
        return Value(Node("saturate", native(np.dtype(dtype)), (node_of(self),)))

    def view(self, dtype: DTypeLike) -> Value:
        """The same bits as another type of the same size."""
        return Value(node_of(self).view(native(np.dtype(dtype))))

    def clip(self, min: object = None, max: object = None) -> Value:
        """NaN stays NaN. A bound may be None, or a Python integer beyond the range of the type."""
        result = self
        for name, bound, is_beyond in (("maximum", min, operator.lt), ("minimum", max, operator.gt)):
            operand = None if bound is None else operand_of(bound)
            if operand is None:
                continue
            if result.dtype.kind in "iu" and not isinstance(operand, Node) and default_dtype(operand) == I64:
                limit = np.iinfo(result.dtype).min if name == "maximum" else np.iinfo(result.dtype).max
                bound = _operate(name, lambda n, end=limit, test=is_beyond: end if test(n, end) else n, bound)
            result = apply(name, result, bound)
        return result

    def round(self, decimals: int = 0) -> Value:
        """To the nearest whole number, with ties to even."""
        if decimals != 0:
            raise TypeError("loopsmith rounds to whole numbers only: scale the value before and after")
        return apply("round", self)

    def sum(self, axis: Axis = None, dtype: DTypeLike | None = None) -> Reduction:
        return Reduction(_core.Fold.sum, self._widened(dtype), axis)

    def prod(self, axis: Axis = None, dtype: DTypeLike | None = None) -> Reduction:
        return Reduction(_core.Fold.prod, self._widened(dtype), axis)

    def min(self, axis: Axis = None) -> Reduction:
        return Reduction(_core.Fold.min, node_of(self), axis)

    def max(self, axis: Axis = None) -> Reduction:
        return Reduction(_core.Fold.max, node_of(self), axis)

    def any(self, axis: Axis = None) -> Reduction:
        return self.astype(BOOL).max(axis)

    def all(self, axis: Axis = None) -> Reduction:
        return self.astype(BOOL).min(axis)

    def _widened(self, dtype: DTypeLike | None) -> Node:
        if dtype is None:
            dtype = {"f": self.dtype, "u": U64}.get(self.dtype.kind, I64)
        return node_of(self.astype(dtype))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: object, **options: object) -> Value:
        if method != "__call__" or options:
            raise TypeError(f"in a kernel, numpy.{ufunc.__name__} takes operands alone, and has no methods")
        return apply(ufunc.__name__, *inputs)

    def __array_function__(
        self, function: Callable[..., Any], _: object, args: Sequence[object], kwargs: Mapping[str, object]
    ) -> Value | Reduction:
        if function.__name__ not in ARRAY_FUNCTIONS:
            raise TypeError(f"loopsmith does not support the function {function.__name__}")
        return ARRAY_FUNCTIONS[function.__name__](*args, **kwargs)

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise TypeError(
            "this value is not known while the kernel is traced, so it cannot decide an `if` or become a "
            "Python number or an array: use numpy.where, & | ~, NumPy's functions and loopsmith.lookup, "
            "or make the parameter keyword-only, which bakes it"
        )

    __bool__ = __float__ = __int__ = __index__ = __iter__ = __array__ = _refuse

    __neg__ = _unary("negative", operator.neg)
    __pos__ = _unary("positive", operator.pos)
    __abs__ = _unary("absolute", operator.abs)
    __invert__ = _unary("invert", operator.invert)
    __add__, __radd__ = _binary("add", operator.add), _reflected("add", operator.add)
    __sub__, __rsub__ = _binary("subtract", operator.sub), _reflected("subtract", operator.sub)
    __mul__, __rmul__ = _binary("multiply", operator.mul), _reflected("multiply", operator.mul)
    __truediv__, __rtruediv__ = _binary("divide", operator.truediv), _reflected("divide", operator.truediv)
    __floordiv__ = _binary("floor_divide", operator.floordiv)
    __rfloordiv__ = _reflected("floor_divide", operator.floordiv)
    __mod__, __rmod__ = _binary("remainder", operator.mod), _reflected("remainder", operator.mod)
    __pow__, __rpow__ = _binary("power", operator.pow), _reflected("power", operator.pow)
    __and__, __rand__ = _binary("bitwise_and", operator.and_), _reflected("bitwise_and", operator.and_)
    __or__, __ror__ = _binary("bitwise_or", operator.or_), _reflected("bitwise_or", operator.or_)
    __xor__, __rxor__ = _binary("bitwise_xor", operator.xor), _reflected("bitwise_xor", operator.xor)
    __lshift__, __rlshift__ = (
        _binary("left_shift", operator.lshift),
        _reflected("left_shift", operator.lshift),
    )
    __rshift__ = _binary("right_shift", operator.rshift)
    __rrshift__ = _reflected("right_shift", operator.rshift)
    __lt__, __le__ = _binary("less", operator.lt), _binary("less_equal", operator.le)
    __gt__, __ge__ = _binary("greater", operator.gt), _binary("greater_equal", operator.ge)
    __eq__ = _binary("equal", operator.eq)  # type: ignore[assignment]
    __ne__ = _binary("not_equal", operator.ne)  # type: ignore[assignment]
    __hash__ = None  # type: ignore[assignment]


class Reduction:
    """A value folded over all positions, or along some axes. A kernel can only return it."""

    __slots__ = ("axes", "dtype", "fold", "node")

    def __init__(self, fold: _core.Fold, node: Node, axis: Axis) -> None:
        if node.dtype == BOOL:
            fold = {_core.Fold.sum: _core.Fold.max, _core.Fold.prod: _core.Fold.min}.get(fold, fold)
        self.fold = fold
        self.dtype = node.dtype
        axes = axis if isinstance(axis, tuple) else (axis,)
        self.axes = None if axis is None else tuple(operator.index(each) for each in axes if each is not None)
        # A single total can afford more bits than the result has.
        is_one_sum = fold == _core.Fold.sum and axis is None and node.dtype.kind == "f"
        self.node = node.cast(F64 if is_one_sum else F32 if node.dtype == F16 else node.dtype)

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise RuntimeError("a reduction must come last: its result exists only once the loop has ended")

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = _refuse
    __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = __pow__ = __rpow__ = __neg__ = _refuse
    __lt__ = __le__ = __gt__ = __ge__ = __bool__ = __float__ = __array_ufunc__ = _refuse
    __eq__ = __ne__ = _refuse
    __hash__ = None  # type: ignore[assignment]


def lookup(table: Value | ArrayLike, index: Value | SupportsIndex) -> Value:
    """`table[index]` in a kernel, with the index clamped to the table.

    `table` has one axis. It is an argument of the kernel, or else an array, which is copied into the code.
    """
    position = node_of(index)
    if position.dtype.kind not in "iu":
        raise IndexError(f"a table takes integer indices, not {position.dtype}")
    if position.op == "constant" and position.payload < 0:
        raise IndexError("a table has no negative indices; for a neighbour, use at()")
    if not isinstance(table, Value):
        entries = as_array(table)
        if entries.ndim != 1 or entries.size == 0:
            raise ValueError(
                f"a table needs one axis and at least one entry, but has the shape {entries.shape}"
            )
        dtype = native(entries.dtype)
        return Value(Node("lookup", dtype, (position,), entries.astype(dtype).tobytes()))
    source = table._source
    if source is None or not source.has_axes:
        raise TypeError("only an array that is an argument of the kernel can be indexed")
    source.is_table = True
    return Value(stored(source, lambda dtype: Node("table", dtype, (position,), source)))


def stored(source: Source, read: Callable[[DType], Node]) -> Node:
    """What `read` takes from an operand's memory, in the machine's byte order."""
    if not source.is_swapped:
        return read(source.dtype)
    return read(np.dtype(f"u{source.dtype.itemsize}")).byte_swapped().view(source.dtype)


def position(axis: SupportsIndex = -1) -> Value:
    """In a kernel, the index of the element along one axis of the arguments, as an int64."""
    return Value(Node("position", I64, payload=operator.index(axis)))


def _full_like(like: object, fill_value: object, dtype: DTypeLike | None = None) -> Value:
    return _value(fill_value).astype(node_of(like).dtype if dtype is None else dtype)


def _value(value: object) -> Value:
    return Value(node_of(value))


def _method(name: str) -> Callable[..., Any]:
    return lambda a, *args, **kwargs: getattr(_value(a), name)(*args, **kwargs)


# NumPy's functions that are not ufuncs.
ARRAY_FUNCTIONS: dict[str, Callable[..., Value | Reduction]] = {
    **{name: _method(name) for name in ("sum", "prod", "min", "max", "any", "all", "round", "astype")},
    "amin": _method("min"),
    "amax": _method("max"),
    "around": _method("round"),
    "round_": _method("round"),
    "clip": lambda a, a_min=None, a_max=None, **bounds: _value(a).clip(
        **{"min": a_min, "max": a_max, **bounds}
    ),
    "count_nonzero": lambda a, axis=None: _value(a).astype(BOOL).sum(axis),
    "where": lambda condition, x, y: apply("where", condition, x, y),
    "copy": _value,
    "real": _value,
    "imag": lambda a: _value(a).imag,
    "full_like": _full_like,
    "zeros_like": lambda a, dtype=None: _full_like(a, 0, dtype),
    "ones_like": lambda a, dtype=None: _full_like(a, 1, dtype),
}
