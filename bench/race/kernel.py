"""A whole kernel, written out as a text and as C++, and the simpler kernels that it shrinks to."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from values import Bounds, Input, Lane, UndefinedError, Value

LONGEST = 1 << 14  # No call has more elements.
CACHE_BYTES = 32 << 10
# The text's function, OpenMP's operator, and the C++ that folds v into r.
REDUCTIONS = {
    "sum": ("+", "{r} += {v}"),
    "min_of": ("min", "{r} = {v} < {r} ? {v} : {r}"),
    "max_of": ("max", "{r} = {v} > {r} ? {v} : {r}"),
}


@dataclass(frozen=True)
class Output:
    """An array with a value for each channel, or one of REDUCTIONS."""

    values: tuple[Value, ...]
    reduction: str = ""

    @property
    def lane(self) -> Lane:
        return self.values[0].lane

    @property
    def identity(self) -> str:
        if self.reduction == "sum":
            return "0"
        is_least = self.reduction == "min_of"
        if self.lane.is_float:
            return "__builtin_inf()" if is_least else "-__builtin_inf()"
        return f"{self.lane.name}({self.lane.limits[is_least] % 2**64}ull)"


def is_pointless(value: Value) -> bool:
    """An operation that always gives one number, or a value subtracted from itself."""
    low, high = value.bounds
    return bool(value.operands) and (low == high or (value.op == "sub" and len(set(value.operands)) == 1))


def type_name(lane: Lane, channels: int) -> str:
    return lane.name + (f"x{channels}" if channels > 1 else "")


@dataclass(frozen=True)
class Kernel:
    subject: str
    seed: int
    outputs: tuple[Output, ...]

    def values(self, backwards: bool = False) -> list[Value]:
        """Each once, after its operands."""
        roots = [value for output in self.outputs for value in output.values][:: -1 if backwards else 1]
        return list(dict.fromkeys(each for value in roots for each in value.walk(backwards)))

    @cached_property
    def inputs(self) -> list[Input]:
        return sorted({each.source for each in self.values() if each.source}, key=lambda each: each.name)

    def is_sensible(self) -> bool:
        """Whether C++ defines it for all the data, every output depends on an array, and no step is pointless."""
        try:
            for output in self.outputs:
                low, high = output.values[0].bounds
                may_overflow = not output.lane.holds((LONGEST * low, LONGEST * high))
                if output.reduction == "sum" and output.lane.is_signed and may_overflow:
                    return False
                reads = (each.source for each in output.values[0].walk() if each.source)
                if all(source.role != "in" for source in reads):
                    return False
            return not any(is_pointless(each) for each in self.values())
        except UndefinedError:
            return False

    def stored_bytes(self) -> int:
        """For one element."""
        return sum(each.lane.bits // 8 * len(each.values) for each in self.outputs if not each.reduction)

    def usual_count(self) -> int:
        """The largest power of two of elements whose arrays stay in the first-level cache."""
        size = self.stored_bytes() + sum(x.lane.bits // 8 * x.channels for x in self.inputs if x.role == "in")
        return min(1 << (CACHE_BYTES // size).bit_length() - 1, LONGEST)

    def argument_bounds(self) -> list[Bounds]:
        return [each.values[0].bounds for each in self.outputs] + [each.bounds for each in self.inputs]

    def _statements(self, dialect: str, backwards: bool = False) -> tuple[list[str], dict[Value, str]]:
        """The definitions, and what to write for each value. Constants and reads stay in place."""
        lines: list[str] = []
        names: dict[Value, str] = {}
        for value in self.values(backwards):
            names[value] = value.formula([names[each] for each in value.operands], dialect)
            if value.operands:
                lines.append(f"{value.lane.name} v{len(lines)} = {names[value]};")
                names[value] = f"v{len(lines) - 1}"
        return lines, names

    def text(self, dialect: str = "text", backwards: bool = False) -> str:
        """On one line. `backwards` computes the last operands and outputs first."""
        lines = []
        for index, output in enumerate(self.outputs):
            role = "result" if output.reduction else "out"
            lines.append(f"{role} {type_name(output.lane, len(output.values))} o{index};")
        for each in self.inputs:
            offsets = [int(value.number) for value in self.values() if value.source == each]
            shape = f" margins({max(-min(offsets), 0)}, {max(*offsets, 0)})" if any(offsets) else ""
            shape += f"[{each.entries}]" if each.entries else ""
            lines.append(f"{each.role} {type_name(each.lane, each.channels)} {each.name}{shape};")
        statements, names = self._statements(dialect, backwards)
        for index, output in list(enumerate(self.outputs))[:: -1 if backwards else 1]:
            function = output.reduction or ("combine" if len(output.values) > 1 else "")
            statements.append(f"o{index} = {function}({', '.join(names[each] for each in output.values)});")
        return " ".join(lines + statements)

    def cpp(self, name: str) -> str:
        """A function that takes the same slots as the text, around a loop written for the vectorizer."""
        body, names = self._statements("cpp")
        parameters = [(f"{each.lane.name}*", f"o{index}") for index, each in enumerate(self.outputs)]
        parameters += [(x.lane.name + ("" if x.role == "uniform" else " const*"), x.name) for x in self.inputs]
        parameters.append(("long", "n"))
        before, pragma, after = [], "", []
        for index, output in enumerate(self.outputs):
            if not output.reduction:
                stride = len(output.values)
                body += [f"o{index}[i * {stride} + {c}] = {names[v]};" for c, v in enumerate(output.values)]
                continue
            clause, fold = REDUCTIONS[output.reduction]
            before.append(f"{output.lane.name} r{index} = {output.identity};")
            body.append(fold.format(r=f"r{index}", v=names[output.values[0]]) + ";")
            after.append(f"*o{index} = r{index};")
            pragma += f" reduction({clause} : r{index})"
        # Without leave to reorder them, no compiler vectorizes a reduction of floats.
        reorders = any(each.reduction and each.lane.is_float for each in self.outputs)
        declared = ", ".join(f"{kind}{' __restrict' * kind.endswith('*')} {each}" for kind, each in parameters)
        passed = ", ".join(f"slot<{kind}>(slots[{index}])" for index, (kind, _) in enumerate(parameters))
        return "\n".join(
            [
                f"static inline void loop_{name}({declared}) {{",
                *before,
                f"#pragma omp simd{pragma}" if reorders else "",
                "for (long i = 0; i < n; ++i) {",
                *body,
                "}",
                *after,
                "}",
                f'extern "C" void {name}(const u64* slots) {{ loop_{name}({passed}); }}\n',
            ]
        )

    def _replaced(self, old: Value, new: Value) -> "Kernel":
        def rebuilt(value: Value) -> Value:
            return new if value == old else replace(value, operands=tuple(map(rebuilt, value.operands)))

        outputs = (replace(each, values=tuple(map(rebuilt, each.values))) for each in self.outputs)
        return replace(self, outputs=tuple(outputs))

    def simpler(self) -> Iterator["Kernel"]:
        """Without one output, with a single channel of one, or with a value replaced by a part of itself."""
        candidates = []
        for index, output in enumerate(self.outputs):
            others = self.outputs[:index] + self.outputs[index + 1 :]
            candidates.append(replace(self, outputs=others))
            candidates.append(replace(self, outputs=(*others, replace(output, values=output.values[:1]))))
        for value in self.values():
            parts = (each for each in value.operands if each.lane == value.lane and each.op != "constant")
            candidates += [self._replaced(value, part) for part in parts]
        size = len(self.values())
        return (x for x in dict.fromkeys(candidates) if 0 < len(x.values()) < size and x.is_sensible())
