"""Shapes, strides, broadcasting, alignment, byte order and overlap."""

import tracemalloc
from typing import Any

import numpy as np
import pytest
from support import DTYPES, Array, assert_same, random_array, scattered

import loopsmith as ls

SHAPES = [
    (),
    (1,),
    (5,),
    (2500,),
    (3, 4),
    (700, 3),
    (3, 1100),
    (40, 50),
    (1, 9, 1),
    (4, 3, 2, 5),
    (50, 2, 3),
    (0, 3),
]


def broadcastable(rng: np.random.Generator, shape: tuple[int, ...]) -> tuple[int, ...]:
    own = tuple(1 if rng.random() < 0.25 else extent for extent in shape)
    return own[rng.integers(len(own) + 1) :] if rng.random() < 0.3 else own


@pytest.mark.parametrize("shape", [*SHAPES, (300, 7, 90), (200_001,)], ids=str)
def test_any_layout_gives_numpys_result(
    rng: np.random.Generator, threads: int, shape: tuple[int, ...]
) -> None:
    for _ in range(12):
        a, b, c = (
            random_array(rng, broadcastable(rng, shape), rng.choice(["i1", "i2", "f4", "f8"])) for _ in "abc"
        )
        expected = (a[None] * b[None] + c[None])[0]  # With an axis, NumPy 1 promotes as NumPy 2 does.
        variables = {"a": scattered(rng, a), "b": scattered(rng, b), "c": scattered(rng, c)}
        assert_same(ls.evaluate("a * b + c", variables), expected)
        out = scattered(rng, np.zeros(shape, "f8"))
        assert ls.evaluate("a * b + c", variables, out=out) is out
        assert_same(out.astype("f8"), np.broadcast_to(expected, shape).astype("f8"))


@pytest.mark.parametrize("shape", [*SHAPES[:-1], (300, 7, 90), (200_001,), (70_000, 3)], ids=str)
@pytest.mark.parametrize("name", ["sum", "prod", "min", "max"])
def test_reductions_along_any_axes(
    rng: np.random.Generator, threads: int, name: str, shape: tuple[int, ...]
) -> None:
    choices: list[Any] = [None, (), *range(-len(shape), len(shape))]
    choices += [(0, -1)] if len(shape) > 1 else []
    for axis in choices:
        dtype = DTYPES[rng.integers(12)]
        a = random_array(rng, shape, "f4" if dtype == "f2" and name == "sum" else dtype)
        if name == "prod" and dtype.kind == "f":
            a = np.asarray(np.copysign(1, a), dtype)
        if dtype.kind == "f" and rng.random() < 0.5:
            a.flat[rng.integers(a.size)] = np.nan
        with np.errstate(all="ignore"):
            expected = getattr(np, name)(a, axis=axis)
        assert_same(
            ls.evaluate(f"{name}(a, axis={axis})", {"a": scattered(rng, a)}), expected, note=f"{axis}"
        )


def test_reductions_of_nothing() -> None:
    variables = {"a": np.zeros((0, 3))}
    assert ls.evaluate("sum(a)", variables) == 0
    assert_same(ls.evaluate("prod(a, axis=0)", variables), np.ones(3))
    assert ls.evaluate("max(a, axis=1)", variables).shape == (0,)
    with pytest.raises(ValueError, match="no minimum or maximum"):
        ls.evaluate("max(a, axis=0)", variables)


def test_a_reduction_into_its_own_input() -> None:
    a = np.arange(12.0).reshape(3, 4)
    expected = a.sum(axis=0)
    ls.evaluate("sum(a, axis=0)", out=a[1])
    assert_same(a[1], expected)


def test_a_long_float32_sum_stays_accurate() -> None:
    a = np.broadcast_to(np.float32(0.1), 30_000_000)
    assert_same(ls.evaluate("sum(a)", {"a": a}), np.float32(30_000_000 * float(a[0])), ulps=1)


def test_a_float_sum_does_not_depend_on_the_threads(rng: np.random.Generator) -> None:
    variables = {"a": rng.normal(size=1_000_003)}
    before = ls.get_num_threads()
    sums = set()
    for count in (1, 2, 5):
        ls.set_num_threads(count)
        sums.add(float(ls.evaluate("sum(a)", variables)))
    ls.set_num_threads(before)
    assert len(sums) == 1


@pytest.mark.parametrize(
    ("read", "written"),
    [
        ("x", "x"),
        ("x[:-1]", "x[1:]"),
        ("x[1:]", "x[:-1]"),
        ("x[::-1]", "x"),
        ("x[::2]", "x[1::2]"),
        ("x[::2]", "x[:80000]"),
        ("x.reshape(400, 400).T", "x.reshape(400, 400)"),
        ("x[:400]", "x.reshape(400, 400)"),
        ("x[7:8].reshape(())", "x"),
        ("x.view('i4')[:160000]", "x"),
        ("x.view('i4')[::2]", "x"),
        ("x.view('>i8')", "x"),
    ],
)
def test_an_output_that_overlaps_an_input(threads: int, read: str, written: str) -> None:
    ours, theirs = np.arange(160_000, dtype="i8"), np.arange(160_000, dtype="i8")
    ls.evaluate("a * 3 + 1", {"a": eval(read, {"x": ours})}, out=eval(written, {"x": ours}))
    eval(written, {"x": theirs})[...] = eval(read, {"x": theirs}) * 3 + 1
    assert_same(ours, theirs)


def test_an_output_that_overlaps_itself_sees_the_old_input(threads: int) -> None:
    cell = np.array([5.0])
    a = np.lib.stride_tricks.as_strided(cell, (300_000,), (0,))
    ls.evaluate("a + 1", out=a)
    assert cell[0] == 6


def test_nothing_beside_the_output_is_written(rng: np.random.Generator, threads: int) -> None:
    canvas = np.zeros((300, 900), "u1")
    expected = canvas.copy()
    a = random_array(rng, (298, 299), "u1")
    expected[1:-1, 2:-1:3] = a + 1
    ls.evaluate("a + 1", out=canvas[1:-1, 2:-1:3])
    assert_same(canvas, expected)


def test_awkward_layouts_need_no_whole_array_temporary() -> None:
    base = np.ones((600, 1200), ">f8")
    variables = {"a": base[:, ::2].T, "b": np.ones(600, "i2"), "c": base[::-1, 1::2]}
    out = base[:, 1::2][::-1]  # It is `c`, and is interleaved with `a`.
    ls.evaluate("a * b + c", variables, out=out)
    tracemalloc.start()
    ls.evaluate("a * b + c", variables, out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < out.nbytes / 20
    assert np.all(out == 3)


@pytest.mark.parametrize(("order", "fortran"), [("K", True), ("A", True), ("F", True), ("C", False)])
def test_the_order_of_a_new_array(order: Any, fortran: bool) -> None:
    a = np.asfortranarray(np.arange(24.0).reshape(2, 3, 4))
    result = ls.evaluate("a + 1", order=order)
    assert_same(result, a + 1)
    assert (result.flags.f_contiguous, result.flags.c_contiguous, result.flags.owndata) == (
        fortran,
        not fortran,
        True,
    )


def test_a_mask_byte_other_than_one_is_true() -> None:
    mask: Array = np.array([0, 1, 2, 255], "u1").view("?")
    assert_same(ls.evaluate("mask * 5", {"mask": mask}), np.array([0, 5, 5, 5], "i8"))
