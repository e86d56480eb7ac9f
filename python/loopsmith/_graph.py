"""Records operations of the kernel language, to be repeated into the library's Builder.

Nothing here promotes: the operands of a node have one type, and a Python number takes that type.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np

from . import _core
from ._arrays import DType, converted

BOOL, I8, I64, U64 = np.dtype("?"), np.dtype("i1"), np.dtype("i8"), np.dtype("u8")
F16, F32, F64 = np.dtype("f2"), np.dtype("f4"), np.dtype("f8")

DTYPES: dict[_core.Lane, DType] = {
    lane: BOOL if name == "bool" else np.dtype(f"{name[0]}{int(name[1:]) // 8}")
    for name, lane in _core.Lane.__members__.items()
}
LANES = {dtype: lane for lane, dtype in DTYPES.items()}

serials = itertools.count()


@dataclass(frozen=True)
class Operation:
    """A row of the library's operation table."""

    arity: int
    results: dict[DType, DType]  # The type of the result, for each type of operand that it takes.
    is_composite: bool


OPERATIONS = {
    name: Operation(arity, {DTYPES[lane]: DTYPES[result] for lane, result in results.items()}, is_composite)
    for name, (arity, results, is_composite) in _core.operations.items()
}


@dataclass(eq=False)
class Source:
    """One operand of the call that is being traced."""

    index: int
    dtype: DType  # In the machine's byte order.
    is_swapped: bool
    has_axes: bool
    is_table: bool = False


class Node:
    """An operation of the table, or one of these:

    constant   payload: the number
    input      payload: a Source, and the offsets of a neighbour along the last axes
    uniform    payload: a Source without axes, or a traced Python number
    position   payload: the axis
    table      payload: a Source; operand: the index
    lookup     payload: the entries, as bytes; operand: the index
    checked    payload: a message; operands: the value, and a mask of where it is an error
    cast, saturate, bit_cast
    """

    __slots__ = ("dtype", "op", "operands", "payload", "serial")

    def __init__(self, op: str, dtype: DType, operands: Sequence[Node] = (), payload: Any = None) -> None:
        self.op = op
        self.dtype = dtype
        self.operands = operands
        self.payload = payload
        self.serial = next(serials)

    def cast(self, dtype: DType) -> Node:
        if dtype == self.dtype:
            return self
        if self.op == "constant" and np.can_cast(self.dtype, dtype):
            return constant(self.payload, dtype)
        return Node("cast", dtype, (self,))

    def view(self, dtype: DType) -> Node:
        return self if dtype == self.dtype else Node("bit_cast", dtype, (self,))

    def bits(self) -> Node:
        return self.view(np.dtype(f"u{self.dtype.itemsize}"))

    def byte_swapped(self) -> Node:
        return operate("byte_swap", self.bits()).view(self.dtype)

    def equals(self, other: Node | float) -> Node:
        return operate("eq", self, other)

    def differs(self, other: Node | float) -> Node:
        return operate("ne", self, other)

    def __add__(self, other: Node | float) -> Node:
        return operate("add", self, other)

    def __sub__(self, other: Node | float) -> Node:
        return operate("sub", self, other)

    def __mul__(self, other: Node | float) -> Node:
        return operate("mul", self, other)

    def __and__(self, other: Node | int) -> Node:
        return operate("bit_and", self, other)

    def __or__(self, other: Node | int) -> Node:
        return operate("bit_or", self, other)

    def __xor__(self, other: Node | int) -> Node:
        return operate("bit_xor", self, other)

    def __invert__(self) -> Node:
        return self ^ (
            -1 if self.dtype.kind == "i" else 1 if self.dtype == BOOL else np.iinfo(self.dtype).max
        )

    def __lt__(self, other: Node | float) -> Node:
        return operate("lt", self, other)

    def __gt__(self, other: Node | float) -> Node:
        return operate("lt", other, self)


def constant(number: float, dtype: DType) -> Node:
    if dtype.kind in "iu" and not np.iinfo(dtype).min <= number <= np.iinfo(dtype).max:
        raise OverflowError(f"Python integer {number} out of bounds for {dtype}")
    return Node("constant", dtype, payload=converted(number, dtype).item())


def _nodes(operands: Sequence[Node | float]) -> list[Node]:
    dtype = next(each.dtype for each in operands if isinstance(each, Node))
    return [each if isinstance(each, Node) else constant(each, dtype) for each in operands]


def operate(name: str, *operands: Node | float) -> Node:
    nodes = _nodes(operands)
    dtype = nodes[-1].dtype
    result = OPERATIONS[name].results.get(dtype)
    if result is None:
        raise TypeError(f"{name} is not defined for {dtype}")
    return Node(name, result, nodes)


def select(mask: Node, then: Node | float, otherwise: Node | float) -> Node:
    return operate("select", mask, *_nodes((then, otherwise)))


class _Recorded(Protocol):
    serial: int

    @property
    def operands(self) -> Sequence[Any]: ...


_R = TypeVar("_R", bound=_Recorded)


def in_order(roots: Iterable[_R]) -> list[_R]:
    """All that `roots` depend on, with operands before their users. It does not recurse, so depth is free."""
    seen: dict[int, _R] = {}
    waiting = list(roots)
    while waiting:
        each = waiting.pop()
        if each.serial not in seen:
            seen[each.serial] = each
            waiting.extend(each.operands)
    return [seen[serial] for serial in sorted(seen)]


def padded(offsets: tuple[int, ...], axes: int) -> tuple[int, ...]:
    """Offsets along the last axes, as offsets along `axes` axes."""
    return (0,) * (axes - len(offsets)) + offsets


def shifted(root: Node, offsets: tuple[int, ...]) -> Node:
    """The same formula at a neighbouring position."""
    moved: dict[Node, Node] = {}
    for node in in_order([root]):
        payload = node.payload
        if node.op == "position":
            raise TypeError(
                "a value that depends on position() has no neighbours: add the offset to it instead"
            )
        if node.op == "input":
            source, own = payload
            axes = max(len(own), len(offsets))
            payload = (
                source,
                tuple(a + b for a, b in zip(padded(own, axes), padded(offsets, axes), strict=True)),
            )
        moved[node] = Node(node.op, node.dtype, [moved[each] for each in node.operands], payload)
    return moved[root]
