"""Inputs and comparisons that the tests share."""

from typing import Any

import numpy as np
import pytest
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]

DTYPES = [np.dtype(name) for name in ("?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8")]

HAS_NUMPY_2 = np.lib.NumpyVersion(np.__version__) >= "2.1.0"
needs_numpy_2 = pytest.mark.skipif(not HAS_NUMPY_2, reason="it compares with NumPy 2.1 or later")


def edge_values(dtype: np.dtype) -> Array:
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind == "f":
        limits = np.finfo(dtype)
        sizes = [0, 0.1, 0.5, 1, 1.5, 2, 2.5, 3, 7, 1000, limits.tiny, limits.tiny / 4, limits.max, np.inf]
        return np.array([*sizes, *(-size for size in sizes), np.nan], dtype)
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    numbers = [0, 1, 2, 3, 7, 8, 31, 32, 63, 64, 100, high // 2 + 1, high - 1, high, -1, -2, -7, low + 1, low]
    return np.array([number for number in numbers if number >= low], dtype)


def random_array(rng: np.random.Generator, shape: Any, dtype: DTypeLike) -> Array:
    """Small whole numbers, so that sums are exact in any order."""
    dtype = np.dtype(dtype)
    return np.asarray(
        rng.integers(0 if dtype.kind in "bu" else -9, 2 if dtype.kind == "b" else 10, shape), dtype
    )


def scattered(rng: np.random.Generator, values: Array) -> Array:
    """A copy with its axes in any order, gaps, negative strides, any alignment and either byte order."""
    dtype = values.dtype.newbyteorder() if rng.random() < 0.25 else values.dtype
    strides = [0] * values.ndim
    size = dtype.itemsize + int(rng.choice([0, 0, 0, 0, 1, dtype.itemsize]))
    offset = int(rng.integers(0, 8)) if rng.random() < 0.3 else 0
    for axis in rng.permutation(values.ndim) if rng.random() < 0.4 else reversed(range(values.ndim)):
        strides[axis] = size
        if rng.random() < 0.2:
            offset += size * max(values.shape[axis] - 1, 0)
            strides[axis] = -size
        size *= max(values.shape[axis], 1) + int(rng.choice([0, 0, 0, 3]))
    array = np.ndarray(values.shape, dtype, np.zeros(size + 8, "u1"), offset, strides)
    array[...] = values
    return array


def assert_same(actual: Any, expected: Any, ulps: float = 0, note: str = "") -> None:
    """Equal in type, shape and value. With `ulps`, floats may be that many units of the last place apart."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), note
    agree = actual == expected
    if expected.dtype.kind == "f":
        with np.errstate(all="ignore"):
            agree = agree | (np.isnan(actual) & np.isnan(expected))
            step = np.abs(expected) - np.nextafter(np.abs(expected), expected.dtype.type(-1))
            agree = agree | (np.isfinite(expected) & (np.abs(actual - expected) <= ulps * step.astype("f8")))
    assert np.all(agree), (
        f"{note}: {actual[~agree][:5]} for {expected[~agree][:5]} at {np.argwhere(~agree)[:5].tolist()}"
    )
