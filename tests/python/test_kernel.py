"""Traced functions: baked parameters, neighbours, tables and reductions."""

import math
from typing import Any

import numpy as np
import pytest
from support import Array, assert_same, random_array, scattered

import loopsmith as ls
from loopsmith import Value, ops


def test_a_kernel_gives_what_its_function_gives_on_arrays(rng: np.random.Generator) -> None:
    def amplify(x: Any, bias: Any, *, gain: float = 2.0, limit: bool = True) -> Any:
        v = x.astype(np.float32) * gain + bias
        if limit:
            v = np.clip(v, -16384, 16383)
        return np.where(x == 0, 7, np.rint(v)).astype(np.int32)

    x = rng.integers(-32768, 32767, 1000, dtype="i2")
    compiled = ls.kernel(amplify)
    for baked in ({}, {"gain": 0.3}, {"limit": False}):
        assert_same(compiled(x, 1.5, **baked), amplify(x, 1.5, **baked))
    assert_same(compiled(bias=1.5, x=x, gain=3.0), amplify(x, 1.5, gain=3.0))


def test_it_is_traced_once_for_each_set_of_types_and_baked_values() -> None:
    traced = []

    @ls.kernel
    def scale(x: Value, offset: Any = 1, *, by: Any) -> Value:
        traced.append(by)
        return x * np.sum(by).item() + offset

    x = np.ones(3, "i4")
    for offset in (1, 2, 3):
        assert_same(scale(x, offset, by=2), x * 2 + offset)
    assert_same(scale(x[:1], by=2), np.array([3], "i4"))
    assert traced == [2]
    assert scale(x, by=2.0).dtype == "f8"
    weights = np.array([1, 2])
    assert scale(x, by=weights)[0] == 4
    weights[0] = 5
    assert scale(x, by=weights)[0] == 8
    assert scale(x, by=[5, 2])[0] == 8
    assert len(traced) == 5


def test_the_sign_of_a_baked_zero_counts() -> None:
    times = ls.kernel(lambda x, *, by: x * by)
    assert [bool(np.signbit(times(np.ones(1), by=zero))[0]) for zero in (0.0, -0.0)] == [False, True]


@pytest.mark.parametrize("shape", [(3, 3), (9, 40), (300, 1100), (2, 5, 6), (2, 9), (50, 3)], ids=str)
def test_neighbours_in_any_layout(rng: np.random.Generator, threads: int, shape: tuple[int, ...]) -> None:
    @ls.kernel
    def stencil(x: Value, w: Value) -> Value:
        return x.at(-1, 0) + 2 * x.at(1, 1) - x.at(-1) * w

    for _ in range(6):
        x, w = random_array(rng, shape, "f4"), random_array(rng, shape[-1], "f4")
        expected = x[..., :-2, 1:-1] + 2 * x[..., 2:, 2:] - x[..., 1:-1, :-2] * w[1:-1]
        assert_same(stencil(scattered(rng, x), scattered(rng, w)), expected)


def test_neighbours_of_a_computed_value_in_an_image_with_channels(rng: np.random.Generator) -> None:
    @ls.kernel
    def box(image: Value) -> Value:
        wide = image.astype("u2")
        across = wide.at(0, -1, 0) + wide + wide.at(0, 1, 0)
        return (across.at(-1, 0, 0) + across + across.at(1, 0, 0)) // 9

    image = rng.integers(0, 256, (20, 31, 3), dtype="u1")
    windows = np.lib.stride_tricks.sliding_window_view(image, (3, 3), axis=(0, 1))
    assert_same(box(image), (windows.sum(axis=(3, 4)) // 9).astype("u2"))


def test_a_filter_with_more_taps_than_a_kernel_has_arguments(rng: np.random.Generator) -> None:
    fir = ls.kernel(lambda x, *, taps: sum(x.at(i) * tap for i, tap in enumerate(taps)))
    x, taps = random_array(rng, 3000, "f8"), random_array(rng, 101, "f8")
    assert_same(fir(x[::2], taps=taps), np.correlate(x[::2], taps))


def test_a_stencil_in_place_reads_the_old_values(rng: np.random.Generator, threads: int) -> None:
    x = random_array(rng, (400, 500), "f8")
    expected = x[:-2, 1:-1] + x[1:-1, :-2] + x[2:, 2:]
    ls.kernel(lambda x: x.at(-1, 0) + x.at(0, -1) + x.at(1, 1))(x, out=x[1:-1, 1:-1])
    assert_same(x[1:-1, 1:-1], expected)


def test_tables_are_arguments_or_baked_and_clamp_their_index(rng: np.random.Generator) -> None:
    table, index = rng.normal(size=37), rng.integers(-5, 45, (8, 50))
    expected = table[np.clip(index, 0, 36)]
    for _ in range(8):
        assert_same(ls.kernel(lambda i, t: t[i])(index, scattered(rng, table)), expected)
    assert_same(ls.kernel(lambda i, *, t: ls.lookup(t, i))(index, t=table.astype(">f8")), expected)
    assert_same(ls.kernel(lambda i, t: t[0] * i + t[1])(index, table), table[0] * index + table[1])
    assert_same(ls.kernel(lambda i, t: t[i])(index, table > 0), expected > 0)


def test_a_table_may_be_the_output() -> None:
    table = np.arange(5000)
    ls.kernel(lambda i, t: t[i])(table[::-1].copy(), table, out=table)
    assert_same(table, np.arange(5000)[::-1])


def test_position(threads: int) -> None:
    grid = ls.kernel(lambda x: x + ls.position(0) * 1000 + ls.position())
    for shape in [(500, 700), (90, 3)]:
        rows, columns = np.indices(shape)
        assert_same(grid(np.zeros(shape, "i8")), rows * 1000 + columns)
    assert ls.kernel(lambda x: x.at(-2) + ls.position())(np.zeros(4, "i8")).tolist() == [2, 3]


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_arrays_and_reductions_from_one_pass(
    rng: np.random.Generator, threads: int, axis: int | None
) -> None:
    def summary(x: Any) -> tuple[Any, ...]:
        y = x * x
        return (
            y,
            y.sum(axis),
            np.min(x, axis),
            np.any(y > 80, axis),
            np.count_nonzero(x, axis),
            (y < 81).all(axis),
        )

    x = random_array(rng, (300, 1000), "f8")
    for actual, expected in zip(ls.kernel(summary)(x), summary(x), strict=True):
        assert_same(actual, expected)
    assert isinstance(ls.kernel(lambda x: x.sum())(x), np.float64)


def test_several_outputs() -> None:
    swap = ls.kernel(lambda a, b: (b, a))
    a, b = np.arange(5000.0), -np.arange(5000.0)
    assert swap(a, b, out=(a, b))[0] is a
    assert (a[9], b[9]) == (-9, 9)
    with pytest.raises(ValueError, match="two arrays of out overlap"):
        swap(a, b, out=(a, a))
    with pytest.raises(ValueError, match="out has 1 arrays, but there are 2 results"):
        swap(a, b, out=a)


def test_a_kernel_that_calls_another() -> None:
    double = ls.kernel(lambda x, *, by=2: x * by)
    assert ls.kernel(lambda x: double(x) + double(x, by=3))(np.ones(2)).tolist() == [5, 5]


def test_the_languages_own_operations() -> None:
    a, b = np.array([200, 10], "u1"), np.array([100, 255], "u1")
    saturated, scaled, narrow = ls.kernel(
        lambda a, b: (ops.add_sat(a, b), ops.mul_norm(a, b), (a.astype("i2") - b).saturate("u1"))
    )(a, b)
    assert (saturated.tolist(), scaled.tolist(), narrow.tolist()) == ([255, 255], [78, 10], [100, 0])
    assert ls.kernel(lambda x: x.view("u4"))(np.ones(1, "f4"))[0] == 0x3F800000
    assert ls.evaluate("erf(x)", {"x": 0.5}) == pytest.approx(math.erf(0.5), rel=1e-15)
    assert "popcount" in dir(ops)
    assert not hasattr(ops, "dot_bytes")


def test_clip_takes_bounds_beyond_the_type() -> None:
    x: Array = np.array([0, 100, 255], "u1")
    assert_same(ls.kernel(lambda x, high: np.clip(x, -5, high))(x, 1000), x)
    assert ls.kernel(lambda x: x.clip(max=7))(x).tolist() == [0, 7, 7]


def test_fast_precision_fuses() -> None:
    if ls.isa() not in ("avx2", "avx512"):
        pytest.skip("it needs the FMA instructions of x86")
    exact, fast = (ls.kernel(precision=each)(lambda a, b: a * b + a) for each in ("exact", "fast"))
    assert "vfmadd" in fast.listing("f4", "f4")
    assert "vfmadd" not in exact.listing("f4", "f4")


def test_a_listing_shows_the_latest_code() -> None:
    if ls.isa() == "scalar":
        pytest.skip("this processor gets no machine code")

    @ls.kernel
    def root(x: Value) -> Any:
        return np.sqrt(x)

    with pytest.raises(ValueError, match="root has no code yet"):
        root.listing()
    root(np.ones(1))
    assert "root" in root.listing()
    assert root.listing() == root.listing(np.float64) != root.listing(np.float32)


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda x: x if x > 0 else -x, TypeError, "cannot decide an `if`"),
        (lambda x: math.sin(x), TypeError, "not known while the kernel is traced"),
        (lambda x: list(x), TypeError, "not known"),
        (lambda x: np.cumsum(x), TypeError, "does not support the function cumsum"),
        (lambda x: np.add.reduce(x), TypeError, "no methods"),
        (lambda x: x + np.ones(3), TypeError, "must be an argument"),
        (lambda x: (x + 1)[0], TypeError, "only an array that is an argument"),
        (lambda x: x[x], IndexError, "integer indices"),
        (lambda x: x[-1], IndexError, r"use at\(\)"),
        (lambda x: x[0], ValueError, r"a table needs one axis .* \(3, 3\)"),
        (lambda x: x.at(1, 0, 0), ValueError, "neighbours along 3 axes"),
        (lambda x: x.at(40_000), ls.Error, "margin"),
        (lambda x: x.view("u1"), ls.Error, "cannot make u8 of f64"),
        (lambda x: (x.sum(0), x.sum(1)), ValueError, "same axes"),
        (lambda x: x.astype(complex), TypeError, "complex"),
        (lambda x: None, TypeError, "must return its results"),
    ],
)
def test_errors_name_their_cause(function: Any, error: type[Exception], message: str) -> None:
    with pytest.raises(error, match=message):
        ls.kernel(function)(np.ones((3, 3)))


def test_a_value_kept_from_another_trace_is_refused() -> None:
    kept = []
    ls.kernel(lambda a, b: kept.append(b) or a)(np.ones(1), np.ones(1))
    with pytest.raises(TypeError, match="kept from the trace of another call"):
        ls.kernel(lambda a: a + kept[0])(np.ones(1))
