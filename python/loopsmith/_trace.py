"""Runs a function on stand-ins for its operands, and has the library compile what it recorded."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _core
from . import _formulas as formulas
from ._arrays import Array, DType, native
from ._graph import DTYPES, LANES, OPERATIONS, Node, Source, in_order, padded
from ._promotion import Number, is_python_number
from ._value import Reduction, Value, node_of, stored

# A rough cost of one element, from which a call decides how many threads it can keep busy.
_NANOSECONDS_PER_BYTE_MOVED = 0.015
_NANOSECONDS_PER_BYTE_COMPUTED = 0.003
_DIVISION_COST = 8
_COMPOSITE_COST = 30

_LONGEST_NAME = 127

_COMBINE = {
    _core.Fold.sum: formulas.add,
    _core.Fold.prod: formulas.multiply,
    _core.Fold.min: formulas.minimum,
    _core.Fold.max: formulas.maximum,
}


def compile_function(
    function: Callable[..., Any],
    operands: Sequence[Any],
    outs: Sequence[Array],
    casting: str,
    bake_numbers: bool,
    *,
    name: str,
    fast: bool = False,
) -> _core.Program:
    """`operands` are Python numbers and arrays. Only their types matter, unless `bake_numbers` is set."""
    trace = _Trace(operands, bake_numbers)
    returned = function(*trace.arguments)
    if returned is None or (isinstance(returned, tuple) and not returned):
        raise TypeError(f"{name} must return its results")
    results = returned if isinstance(returned, tuple) else (returned,)
    if outs and len(outs) != len(results):
        raise ValueError(f"out has {len(outs)} arrays, but there are {len(results)} results")
    outputs = [each if isinstance(each, Reduction) else node_of(each) for each in results]
    for i, out in enumerate(outs):
        outputs[i] = _for_out(outputs[i], out.dtype, casting)
    short_name = name.encode(errors="replace")[:_LONGEST_NAME].decode(errors="ignore")
    return _Lowering(trace, outputs).program(short_name, fast, isinstance(returned, tuple))


def _for_out(result: Node | Reduction, dtype: DType, casting: Any) -> Node | Reduction:
    if not np.can_cast(result.dtype, dtype, casting):
        raise TypeError(
            f"cannot cast the result from {result.dtype} to out's {dtype} with casting='{casting}'"
        )
    if isinstance(result, Reduction):
        return result
    value = result.cast(native(dtype))
    return value if dtype.isnative else value.bits().byte_swapped()


class _Trace:
    """The stand-ins for one call's operands."""

    def __init__(self, operands: Sequence[Any], bake_numbers: bool) -> None:
        self.count = len(operands)
        self.indices: dict[Source | Number, int] = {}
        self.arguments = [self._stand_in(i, each, bake_numbers) for i, each in enumerate(operands)]

    def _stand_in(self, index: int, operand: Any, bake_numbers: bool) -> Value | float:
        if is_python_number(operand):
            if bake_numbers:
                return operand  # type: ignore[no-any-return]
            number = Number(operand, None, ())
            self.indices[number] = index
            return Value(number)
        source = Source(index, native(operand.dtype), not operand.dtype.isnative, operand.ndim > 0)
        self.indices[source] = index
        op, payload = ("input", (source, ())) if source.has_axes else ("uniform", source)
        return Value(stored(source, lambda dtype: Node(op, dtype, payload=payload)), source)

    def index_of(self, operand: Source | Number) -> int:
        if operand not in self.indices:
            raise TypeError("a value was kept from the trace of another call")
        return self.indices[operand]

    def derive(self, used: Sequence[Number]) -> Callable[[list[Any]], list[Any] | None] | None:
        """Places the numbers that Python computes after the operands, and returns what computes them."""
        steps: list[tuple[Callable[..., Any], list[int], type]] = []
        for number in in_order(used):
            if number.function is not None:
                places = [self.index_of(each) for each in number.operands]
                self.indices[number] = self.count + len(steps)
                steps.append((number.function, places, type(number.example)))
        count = self.count

        def compute(values: list[Any]) -> list[Any] | None:
            for function, places, kind in steps:
                values.append(function(*[values[place] for place in places]))
                if type(values[-1]) is not kind:  # 2 ** n is an integer or a float.
                    return None
            return values[count:]

        return compute if steps else None


class _Lowering:
    """Repeats the recorded nodes into the library's Builder."""

    def __init__(self, trace: _Trace, outputs: Sequence[Node | Reduction]) -> None:
        self.trace = trace
        self.outputs = outputs
        self.roots = [each.node if isinstance(each, Reduction) else each for each in outputs]
        self.nodes = in_order(self.roots)
        self.inputs = [node for node in self.nodes if node.op == "input"]
        self.checks = [node for node in self.nodes if node.op == "checked"]
        self.axes = max((len(node.payload[1]) for node in self.inputs), default=0)

    def program(self, name: str, fast: bool, returns_tuple: bool) -> _core.Program:
        reduced = {each.axes for each in self.outputs if isinstance(each, Reduction)}
        if len(reduced) > 1:
            raise ValueError("the reductions of one kernel must be along the same axes")
        derive = self.trace.derive([node.payload for node in self.nodes if isinstance(node.payload, Number)])

        def build(folding: bool) -> _core.Loop:
            return _core.build(name, fast, lambda builder: self._describe(builder, folding))

        read = {node.payload[0] for node in self.inputs}
        arrays = [each for each in self.trace.indices if isinstance(each, Source) and each.has_axes]
        offsets = list(zip(*(padded(node.payload[1], self.axes) for node in self.inputs), strict=True))
        return _core.Program(
            elementwise=None if reduced == {None} else build(False),
            folding=build(True) if reduced else None,
            nanoseconds=self._nanoseconds(),
            outputs=[
                (each.dtype, each.node.dtype if isinstance(each, Reduction) else None)
                for each in self.outputs
            ],
            returns_tuple=returns_tuple,
            broadcast=[each.index for each in arrays if each in read or not each.is_table],
            reach_before=[max(0, -min(along)) for along in offsets],
            reach_after=[max(0, *along) for along in offsets],
            axes=next(iter(reduced), None),
            checks=[node.payload for node in self.checks],
            derive=derive,
        )

    def _nanoseconds(self) -> float:
        moved = sum(node.dtype.itemsize for node in (*self.inputs, *self.roots))
        computed = 0
        for node in self.nodes:
            if node.op in OPERATIONS and OPERATIONS[node.op].is_composite:
                computed += _COMPOSITE_COST * node.operands[0].dtype.itemsize
            elif node.operands:
                cost = _DIVISION_COST if node.op in ("div", "sqrt", "table", "lookup") else 1
                computed += cost * node.operands[-1].dtype.itemsize
        return moved * _NANOSECONDS_PER_BYTE_MOVED + computed * _NANOSECONDS_PER_BYTE_COMPUTED

    def _describe(self, builder: _core.Builder, folding: bool) -> None:
        emitter = _Emitter(builder, self.trace)
        emitter.declare_inputs(self.inputs, self.axes)
        emitter.emit(self.nodes)
        values = emitter.values
        for i, node in enumerate(self.checks):
            builder.check(i, values[node.operands[1]])
        for i, output in enumerate(self.outputs):
            if not isinstance(output, Reduction):
                builder.store(i, values[output])
            elif folding:
                builder.fold(i, output.fold, values[output.node])
            else:
                emitter.accumulate(i, output)
        # These come last, so that both loops agree on the arguments before them.
        for i, output in enumerate(self.outputs if folding else ()):
            if (
                isinstance(output, Reduction)
                and output.fold.name in ("min", "max")
                and output.dtype.kind == "f"
            ):
                builder.note_nan(i, values[output.node])


class _Emitter:
    def __init__(self, builder: _core.Builder, trace: _Trace) -> None:
        self.builder = builder
        self.trace = trace
        self.values: dict[Node, _core.Expr] = {}
        self.declared: dict[tuple[Any, ...], Any] = {}

    def declare_inputs(self, inputs: Sequence[Node], axes: int) -> None:
        """Neighbours along the last axis share one argument, and each other line of an array is its own."""
        lines: dict[tuple[Source, tuple[int, ...]], list[Node]] = {}
        for node in inputs:
            source, offsets = node.payload
            lines.setdefault((source, padded(offsets, axes)[:-1]), []).append(node)
        for (source, line), nodes in lines.items():
            taps = [padded(node.payload[1], 1)[-1] for node in nodes]
            values = self.builder.input(self.trace.index_of(source), LANES[nodes[0].dtype], [*line, 0], taps)
            self.values.update(zip(nodes, values, strict=True))

    def emit(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            if node not in self.values:
                self.values[node] = self._value_of(node, [self.values[each] for each in node.operands])

    def accumulate(self, output: int, reduction: Reduction) -> None:
        lane = LANES[reduction.node.dtype]

        def update(total: _core.Expr) -> _core.Expr:
            before = Node("total", DTYPES[lane])
            self.values[before] = total
            after = _COMBINE[reduction.fold](before, reduction.node)
            self.emit(in_order([after]))
            return self.values[after]

        self.builder.accumulate(output, reduction.fold, lane, update)

    def _once(self, kind: str, *arguments: Any) -> Any:
        key = (kind, *arguments)
        if key not in self.declared:
            self.declared[key] = getattr(self.builder, kind)(*arguments)
        return self.declared[key]

    def _value_of(self, node: Node, operands: list[_core.Expr]) -> Any:
        lane = LANES[node.dtype]
        match node.op:
            case "constant":
                return _core.constant(
                    lane, np.array(node.payload, node.dtype).view(f"u{node.dtype.itemsize}").item()
                )
            case "uniform":
                return self._once("uniform", self.trace.index_of(node.payload), lane)
            case "position":
                return self._once("position", node.payload)
            case "table":
                return self._once("table", self.trace.index_of(node.payload), lane).read(operands[0])
            case "lookup":
                return _core.lookup(lane, node.payload, operands[0])
            case "checked":
                return operands[0]
            case "cast" | "saturate" | "bit_cast":
                return getattr(_core, node.op)(lane, operands[0])
        return _core.operate(node.op, operands)
