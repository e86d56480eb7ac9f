"""Seeded kernels of the sort that people write, with no thought for any compiler."""

import contextlib
import functools
import itertools
from dataclasses import dataclass
from random import Random

from kernel import Kernel, Output
from values import BOOL, Bounds, Input, Lane, Number, UndefinedError, Value, apply, cast


@dataclass(frozen=True)
class Subject:
    """The types that a field of work reads, computes in and writes. A type is listed once for each chance."""

    inputs: str
    work: str
    outputs: str
    neighbours: float  # The chance of a stencil,
    reduces: float  # and of reductions.
    mixes_bits: bool = False


SUBJECTS = {
    "pixels": Subject("u8 u8 u8 u8x3 u8x4 u8x4 u16 u8x2", "i32 i32 i32 u32 u16 f32", "u8 u8 u8 u16", 0.25, 0.1),
    "audio": Subject("i16 i16 i16x2 f32 f32 f32x2 i32", "f32 f32 i32", "i16 i16 f32 f32 i32", 0.3, 0.2),
    "columns": Subject("i32 i32 i64 f64 f32 u8 u16 u32", "i32 i64 f64 f64", "i32 i64 f64 bool bool u8", 0.05, 0.5),
    "tensors": Subject("f32 f32 f32 i8 u8 f32x3 f32x4 f64", "f32 f32 f32 i32 f64", "f32 f32 i8 u8 f64", 0.1, 0.25),
    "codes": Subject("u8 u8 u16 u32 u32 u64", "u8 u16 u32 u32 u64", "u8 u16 u32 u64", 0.1, 0.2, mixes_bits=True),
}
DATA_BOUNDS: dict[str, Bounds] = {"i32": (-(10**5), 10**5), "i64": (-(2**36), 2**36), "f32": (-1, 1), "f64": (-99, 99)}
DIVISORS = (2, 3, 4, 5, 7, 8, 9, 10, 16, 60, 100, 255, 256, 1000)
ARITHMETIC = "add add sub sub mul offset offset scale scale scale extreme clamp abs divide select select"
INTEGER_STEPS = f"{ARITHMETIC} shift shift rounding_shift mask remainder look_up"
FLOAT_STEPS = f"{ARITHMETIC} mul quotient sqrt floor polynomial mix"
BIT_STEPS = "add sub offset scale shift shift xor xor xor_shift xor_shift or mask mask rotate left select remainder "
BIT_STEPS += "popcount look_up"


def make_input(name: str, role: str, kind: str, entries: int = 0) -> Input:
    lane, _, channels = kind.partition("x")
    return Input(name, role, Lane(lane), DATA_BOUNDS.get(lane, Lane(lane).limits), int(channels or 1), entries)


class Formula:
    """Grows one expression. The same seed gives the same formula for each channel of a record."""

    def __init__(self, seed: float, subject: Subject, inputs: list[Input], work: Lane, channel: int | None) -> None:
        self.random = Random(seed)
        self.subject = subject
        self.work = work
        self.channel = channel
        self.uniforms = itertools.count()
        self.unused = [leaf for each in inputs for leaf in self.leaves(each)]
        self.known = list(self.unused)

    def leaves(self, source: Input) -> list[Value]:
        """A channel of its own, all channels, or some neighbours. Several are often a weighted sum."""
        channels = range(source.channels) if self.channel is None else [self.channel % source.channels]
        offsets = [0]
        if len(channels) == 1 and self.random.random() < self.subject.neighbours:
            offsets = self.random.choice([[-1, 0], [-1, 1], [-1, 0, 1], [-1, 0, 1], [-2, -1, 0, 1, 2]])
        reads = [
            cast(self.work, Value("read", source.lane, number=offset, source=source, channel=channel))
            for channel in channels
            for offset in offsets
        ]
        if len(reads) > 3 or (len(reads) > 1 and self.random.random() < 0.5):
            terms = [apply("mul", each, self.factor()) for each in reads]
            return [functools.reduce(functools.partial(apply, "add"), terms)]
        return reads

    def take(self) -> Value:
        """A value that nothing uses yet, if there is one."""
        if self.unused:
            return self.unused.pop(self.random.randrange(len(self.unused)))
        return self.random.choice(self.known)

    def factor(self) -> Number:
        if self.work.is_float:
            return round(self.random.uniform(0.05, 3), 3)
        if self.subject.mixes_bits and self.random.random() < 0.6:
            return self.random.getrandbits(self.work.bits) | 1
        return self.random.randint(2, self.random.choice([4, 16, 255]))

    def inside(self, value: Value, low: float = 0.1, high: float = 0.9) -> Number:
        """A number that some of the data is above and some below."""
        least, most = value.bounds
        number = least + (most - least) * self.random.uniform(low, high)
        return float(f"{number:.3g}") if value.lane.is_float else int(number)

    def parameter(self, number: Number) -> Value | Number:
        """Sometimes it is given with each call."""
        if self.random.random() > 0.2:
            return number
        name = f"u{next(self.uniforms)}_{self.channel or 0}"
        return Value("read", self.work, source=Input(name, "uniform", self.work, (number, number)))

    def condition(self, value: Value) -> Value:
        op = self.random.choice(["lt", "ge"] if self.work.is_float else ["lt", "lt", "ge", "ge", "eq", "ne"])
        other = self.random.choice(self.known)
        limit = self.parameter(self.inside(value))
        test = apply(op, value, limit if self.random.random() < 0.7 or other == value else other)
        if self.random.random() >= 0.25:
            return test
        if other == value:
            above = apply("ge", value, self.inside(value, 0.1, 0.4))
            return apply("and", above, apply("lt", value, self.inside(value, 0.6)))
        return apply(self.random.choice(["and", "or"]), test, apply("lt", other, self.inside(other)))

    def look_up(self, index: Value) -> Value:
        entries = self.random.choice([16, 256, 256, 1024] if self.work.bits > 8 else [16, 256])
        kind = self.random.choice(["u8", self.work.name])
        table = make_input(f"t{entries}{kind}", "table", kind, entries)
        if index.bounds[0] < 0 or index.bounds[1] >= entries:
            index = apply("and", index, entries - 1)
        return cast(self.work, Value("read", table.lane, (index,), source=table))

    def step(self, kind: str, a: Value) -> Value:
        random = self.random
        count = random.randint(1, min(self.work.bits - 1, 40 if self.subject.mixes_bits else 8))
        match kind:
            case "add" | "sub" | "mul" | "xor" | "or":
                b = self.take()
                return apply(kind, a, self.factor() if b == a and kind != "mul" else b)
            case "abs":
                return apply("abs", apply("sub", a, self.take()) if self.unused else a)
            case "floor" | "popcount":
                return apply(kind, a)
            case "offset":
                return apply(random.choice(["add", "sub"]), a, self.parameter(self.factor()))
            case "scale":
                return apply("mul", a, self.parameter(self.factor()))
            case "extreme":
                other = self.take() if self.unused else self.parameter(self.inside(a))
                return apply(random.choice(["min", "max"]), a, other)
            case "clamp":
                return apply("min", apply("max", a, self.inside(a, 0.1, 0.4)), self.inside(a, 0.6, 0.9))
            case "divide" | "remainder":
                return apply("div" if kind == "divide" else "rem", a, random.choice(DIVISORS))
            case "select":
                test = self.condition(random.choice([a, *self.known]))
                changed = self.step(random.choice(["offset", "scale"]), a)
                return apply("select", test, random.choice([changed, 0, self.inside(a)]), a)
            case "shift" | "left" | "rotate":
                return apply({"shift": "shr", "left": "shl", "rotate": "rotl"}[kind], a, count)
            case "rounding_shift":
                return apply("shr", apply("add", a, 1 << (count - 1)), count)
            case "xor_shift":
                return apply("xor", a, apply("shr", a, count))
            case "mask":
                return apply("and", a, (2 << count) - 1)
            case "look_up":
                return self.look_up(a)
            case "quotient":
                return apply("div", a, apply("add", apply("abs", self.take()), self.factor()))
            case "sqrt":
                return apply("sqrt", apply("abs", a))
            case "polynomial":
                total = apply("mul", a, self.factor())
                for _ in range(random.randint(1, 3)):
                    total = apply("mul", apply("add", total, self.factor()), a)
                return total
            case _:
                return apply("add", a, apply("mul", apply("sub", self.take(), a), self.parameter(0.3)))

    def grow(self, steps: int) -> Value:
        kinds = FLOAT_STEPS if self.work.is_float else BIT_STEPS if self.subject.mixes_bits else INTEGER_STEPS
        while steps > 0 or len(self.unused) > 1:
            value = self.step(self.random.choice(kinds.split() if steps > 0 else ["add", "sub"]), self.take())
            self.unused.append(value)
            self.known.append(value)
            steps -= 1
        return self.take()

    def stored_as(self, lane: Lane, value: Value) -> Value:
        """Scaled to fill a narrow type, and clamped if it may not fit."""
        if lane == BOOL:
            return self.condition(value)
        if lane.is_float or self.subject.mixes_bits:
            return cast(lane, value)
        low, high = lane.limits
        scales, rounds, clamps = (self.random.random() < 0.5 for _ in range(3))
        excess = int(max(-value.bounds[0], value.bounds[1])).bit_length() - lane.bits
        if value.lane.is_float and scales:
            value = apply("mul", value, min(high, 1000))
        elif not value.lane.is_float and scales and excess > 0:
            value = apply("shr", value, excess)
        if lane.bits < 32 and (clamps or not lane.holds(value.bounds)):
            if value.lane.limits[0] < low:
                value = apply("max", value, low)
            if value.lane.limits[1] > high:
                value = apply("min", value, high)
        return cast(lane, apply("round", value) if value.lane.is_float and rounds else value)

    def reduced(self, value: Value) -> Output:
        kind = self.random.choice(["sum", "sum", "sum", "count", "min_of", "max_of"])
        if kind == "count":
            return Output((cast(Lane(self.random.choice(["u32", "i64"])), self.condition(value)),), "sum")
        if kind == "sum" and not value.lane.is_float:
            value = cast(Lane(value.lane.name[0] + str(max(value.lane.bits, self.random.choice([32, 64])))), value)
        return Output((value,), kind)


def attempt(random: Random, name: str, seed: int) -> Kernel:
    subject = SUBJECTS[name]
    kinds = [random.choice(subject.inputs.split())]
    for _ in range(random.choice([0, 0, 1, 1, 2])):
        kinds.append(kinds[0] if random.random() < 0.6 else random.choice(subject.inputs.split()))
    inputs = [make_input("abc"[index], "in", kind) for index, kind in enumerate(kinds)]
    # People compute in a type that holds their inputs.
    work = Lane(random.choice(subject.work.split()))
    if any(x.lane.bits > work.bits or (x.lane.is_float and not work.is_float) for x in inputs):
        raise UndefinedError
    lane = Lane(random.choice(subject.outputs.split()))
    steps, formula_seed = random.choice([1, 2, 2, 3, 3, 4, 5, 7]), random.random()
    reduces = random.random() < subject.reduces
    if not reduces and inputs[0].channels > 1 and random.random() < 0.6:
        formulas = [Formula(formula_seed, subject, inputs, work, c) for c in range(inputs[0].channels)]
        return Kernel(name, seed, (Output(tuple(each.stored_as(lane, each.grow(steps)) for each in formulas)),))
    formula = Formula(formula_seed, subject, inputs, work, None)
    values = [formula.grow(steps)]
    values += random.choices(formula.known, k=random.choice([0, 0, 1, 2] if reduces else [0, 0, 0, 0, 1]))
    outputs = [formula.reduced(each) if reduces else Output((formula.stored_as(lane, each),)) for each in values]
    if reduces and random.random() < 0.2:
        outputs.append(Output((formula.stored_as(lane, values[0]),)))
    return Kernel(name, seed, tuple(dict.fromkeys(outputs)))


def generate(seed: int) -> Kernel:
    random = Random(seed)
    name = random.choice(list(SUBJECTS))
    for _ in itertools.count():
        with contextlib.suppress(UndefinedError):
            if (kernel := attempt(random, name, seed)).is_sensible():
                break
    return kernel
