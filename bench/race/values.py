"""Typed expressions that mean the same as a kernel text and as C++."""

import itertools
import math
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

Number = int | float
Bounds = tuple[Number, Number]


class UndefinedError(Exception):
    """C++ would not define the value for some of the data, so nobody would write it."""


@dataclass(frozen=True)
class Lane:
    name: str

    @property
    def bits(self) -> int:
        return 8 if self.name == "bool" else int(self.name[1:])

    @property
    def is_float(self) -> bool:
        return self.name[0] == "f"

    @property
    def is_signed(self) -> bool:
        return self.name[0] == "i"

    @property
    def limits(self) -> Bounds:
        if self.is_float:
            return -1e30, 1e30
        if self.is_signed:
            return -(2 ** (self.bits - 1)), 2 ** (self.bits - 1) - 1
        return 0, 1 if self.name == "bool" else 2**self.bits - 1

    def holds(self, bounds: Bounds) -> bool:
        return self.limits[0] <= bounds[0] and bounds[1] <= self.limits[1]


BOOL = Lane("bool")


@dataclass(frozen=True)
class Input:
    """An array, a uniform or a table. `bounds` are those of its random data, which no compiler is told."""

    name: str
    role: str
    lane: Lane
    bounds: Bounds
    channels: int = 1
    entries: int = 0


def corners(function: Callable[..., Number]) -> Callable[..., Bounds]:
    """For a function that is monotonic in each operand."""

    def bounds(*operands: Bounds) -> Bounds:
        results = [function(*each) for each in itertools.product(*operands)]
        return min(results), max(results)

    return bounds


def quotient(a: Bounds, b: Bounds) -> Bounds:
    if b[0] <= 0:
        raise UndefinedError
    return corners(operator.truediv)(a, b)


def root(a: Bounds) -> Bounds:
    if a[0] < 0:
        raise UndefinedError
    return math.sqrt(a[0]), math.sqrt(a[1])


def any_bits(a: Bounds, b: Bounds) -> Bounds:
    top = 1 << max(int(abs(each)).bit_length() for each in (*a, *b))
    return -top if min(a[0], b[0]) < 0 else 0, top - 1


def common_bits(a: Bounds, b: Bounds) -> Bounds:
    ceilings = [high for low, high in (a, b) if low >= 0]
    return (0, min(ceilings)) if ceilings else any_bits(a, b)


def magnitude(a: Bounds) -> Bounds:
    return max(a[0], -a[1], 0), max(-a[0], a[1])


@dataclass(frozen=True)
class Operation:
    """Templates take the operands, the lane as T and its width as W."""

    text: str
    bounds: Callable[..., Bounds]
    respelled: str = ""  # Another text with the same meaning.
    cpp: str = ""  # If it differs from the text.


def comparison(sign: str, mirrored: str) -> Operation:
    return Operation(f"{{0}} {sign} {{1}}", lambda a, b: (0, 1), f"{{1}} {mirrored} {{0}}")


OPERATIONS = {
    "add": Operation("{0} + {1}", corners(operator.add), "{1} + {0}"),
    "sub": Operation("{0} - {1}", corners(operator.sub), "-{1} + {0}"),
    "mul": Operation("{0} * {1}", corners(operator.mul), "{1} * {0}", "product({0}, {1})"),
    "div": Operation("{0} / {1}", quotient),
    "rem": Operation("{0} % {1}", lambda a, b: (1 - b[1] if a[0] < 0 else 0, b[1] - 1), "{0} - {0} / {1} * {1}"),
    "shl": Operation("{0} << {1}", corners(operator.lshift), "{0} * ({T}(1) << {1})"),
    "shr": Operation("{0} >> {1}", corners(operator.rshift)),
    "and": Operation("{0} & {1}", common_bits, "{1} & {0}"),
    "or": Operation("{0} | {1}", any_bits, "{1} | {0}"),
    "xor": Operation("{0} ^ {1}", any_bits, "{1} ^ {0}"),
    "rotl": Operation(
        "rotl({0}, {1})", lambda a, b: (0, 2**64), "{0} << {1} | {0} >> ({W} - {1})", "{0} << {1} | {0} >> ({W} - {1})"
    ),
    "popcount": Operation("popcount({0})", lambda a: (0, 64), cpp="__builtin_popcountll({0})"),
    "min": Operation("min({0}, {1})", corners(min), "{0} < {1} ? {0} : {1}", "{0} < {1} ? {0} : {1}"),
    "max": Operation("max({0}, {1})", corners(max), "{0} > {1} ? {0} : {1}", "{0} > {1} ? {0} : {1}"),
    "abs": Operation("abs({0})", magnitude, cpp="magnitude({0})"),
    "sqrt": Operation("sqrt({0})", root, cpp="root({0})"),
    "floor": Operation("floor({0})", corners(math.floor), cpp="floored({0})"),
    "round": Operation("round({0})", corners(round), cpp="rounded({0})"),
    "lt": comparison("<", ">"),
    "ge": comparison(">=", "<="),
    "eq": comparison("==", "=="),
    "ne": comparison("!=", "!="),
    "select": Operation("{0} ? {1} : {2}", lambda m, a, b: (min(*a, *b), max(*a, *b)), "!{0} ? {2} : {1}"),
    "cast": Operation("{T}({0})", lambda a: a),
}

CPP_PRELUDE = """\
using u8 = unsigned char; using u16 = unsigned short; using u32 = unsigned; using u64 = unsigned long long;
using i8 = signed char; using i16 = short; using i32 = int; using i64 = long long;
using f32 = float; using f64 = double;
template <class T> static T product(T a, T b) { return T(a * b); }
static inline u16 product(u16 a, u16 b) { return u16(u32(a) * b); }
template <class T> static T magnitude(T a) { return a < 0 ? T(-a) : a; }
#define FLOATS(name, builtin) \\
  static inline f32 name(f32 a) { return builtin##f(a); } static inline f64 name(f64 a) { return builtin(a); }
FLOATS(magnitude, __builtin_fabs) FLOATS(root, __builtin_sqrt)
FLOATS(floored, __builtin_floor) FLOATS(rounded, __builtin_nearbyint)
template <class T> static T slot(const u64& bits) {
  T value; __builtin_memcpy(&value, &bits, sizeof value); return value; }
"""


@dataclass(frozen=True)
class Value:
    """One of OPERATIONS, a "constant", or a "read" of an input: at an offset, or at its operand in a table."""

    op: str
    lane: Lane
    operands: tuple["Value", ...] = ()
    number: Number = 0  # The constant or the offset.
    source: Input | None = None
    channel: int = 0

    @cached_property
    def bounds(self) -> Bounds:
        """Of its values on the data. Raises UndefinedError."""
        given = [each.bounds for each in self.operands]
        if self.source:
            if given and not 0 <= given[0][0] <= given[0][1] < self.source.entries:
                raise UndefinedError
            return self.source.bounds
        low, high = OPERATIONS[self.op].bounds(*given) if given else (self.number, self.number)
        if not self.lane.is_float:
            low, high = math.trunc(low), math.trunc(high)
        if self.lane.holds((low, high)):
            return low, high
        from_integers = bool(given) and not self.operands[0].lane.is_float
        if from_integers and (self.op == "cast" or not self.lane.is_signed):
            return self.lane.limits
        raise UndefinedError

    def walk(self, backwards: bool = False) -> Iterator["Value"]:
        """Itself, after all that it is made from. A value that is used twice comes twice."""
        for operand in self.operands[:: -1 if backwards else 1]:
            yield from operand.walk(backwards)
        yield self

    def formula(self, operands: list[str], dialect: str) -> str:
        """In "text", "respelled" or "cpp"."""
        if self.op == "constant":
            is_large = dialect == "cpp" and not self.lane.is_float and self.number >= 2**63
            return f"{self.lane.name}({self.number}{'ull' if is_large else ''})"
        if not self.source:
            operation = OPERATIONS[self.op]
            template = getattr(operation, dialect) or operation.text
            return template.format(*operands, T=self.lane.name, W=self.lane.bits)
        name, channels = self.source.name, self.source.channels
        if self.source.role != "in":
            return f"{name}[{operands[0]}]" if operands else name
        if dialect == "cpp":
            return f"{name}[(i + {self.number}) * {channels} + {self.channel}]"
        item = f"{name}.at({self.number})" if self.number else name
        return f"{item}[{self.channel}]" if channels > 1 else item


def apply(op: str, *operands: Value | Number) -> Value:
    """A number takes the lane of the last value."""
    lane = [each.lane for each in operands if isinstance(each, Value)][-1]
    typed = tuple(each if isinstance(each, Value) else Value("constant", lane, number=each) for each in operands)
    return Value(op, BOOL if op in ("lt", "ge", "eq", "ne") else lane, typed)


def cast(lane: Lane, value: Value) -> Value:
    return value if value.lane == lane else Value("cast", lane, (value,))
