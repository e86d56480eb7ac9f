"""The element types that kernels have, and the few steps of a call that are left to NumPy."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
DType = np.dtype[Any]

# How hard NumPy tries to tell that two interleaved arrays are apart, before they count as overlapping.
_OVERLAP_EFFORT = 1000

_UNSUPPORTED = {
    "c": "complex numbers",
    "S": "strings",
    "U": "strings",
    "T": "strings",
    "M": "dates",
    "m": "time spans",
    "O": "Python objects",
    "V": "records",
}


def native(dtype: DType) -> DType:
    """The one spelling of `dtype` in this machine's byte order. Raises TypeError if kernels lack it."""
    if dtype.kind not in "biuf" or dtype.itemsize > 8:
        what = _UNSUPPORTED.get(dtype.kind, "numbers of this kind")
        raise TypeError(
            f"loopsmith does not support {what} (dtype {dtype}): "
            "it takes booleans, integers, and floats of up to 64 bits"
        )
    return np.dtype(f"{dtype.kind}{dtype.itemsize}")


def as_array(value: object) -> Array:
    """`value` as a plain array, without a copy if it is a buffer."""
    array = np.asarray(value)
    native(array.dtype)
    return array


def may_share_elements(a: Array, b: Array) -> bool:
    return np.may_share_memory(a, b, max_work=_OVERLAP_EFFORT)  # type: ignore[arg-type, unused-ignore]


def converted(value: object, dtype: DType) -> Array:
    """`value` as `dtype`, where overflow to infinity passes without a warning, as it does in a kernel."""
    with np.errstate(all="ignore"):
        return np.asarray(value, dtype)
