"""Says which pixels an array or a buffer holds."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import Array, DType

Size = tuple[int, int]

_SAMPLE_TYPES = ("u1", "u2", "f2", "f4")


@functools.lru_cache(maxsize=256)
def _named(name: str) -> _core.Format:
    return _core.Format.named(name)


@functools.cache
def _interleaved(channels: int, dtype: DType) -> _core.Format:
    if dtype.str[1:] not in _SAMPLE_TYPES:
        raise TypeError(f"an image holds uint8, uint16, float16 or float32, not {dtype}")
    return _core.Format.interleaved(channels, 8 * dtype.itemsize, dtype.kind == "f")


def format_of(format: str | _core.Format, tags: Mapping[str, str]) -> _core.Format:
    described = _named(format) if isinstance(format, str) else format
    for tag, name in tags.items():
        described = described.tagged(tag, name)
    return described


def _guess(array: Array) -> _core.Format:
    if array.ndim not in (2, 3) or (array.ndim == 3 and not 1 <= array.shape[2] <= 4):
        raise ValueError(
            f"an image has rows, columns and up to 4 channels, not the shape {array.shape}; "
            "describe anything else with loopsmith.Image"
        )
    return _interleaved(1 if array.ndim == 2 else array.shape[2], array.dtype)


def checked_size(size: Sequence[int]) -> Size:
    if len(size) != 2 or min(size) < 0:
        raise ValueError(f"a size is (width, height), not {size}")
    return operator.index(size[0]), operator.index(size[1])


def _as_array(data: object) -> Array:
    return np.asarray(memoryview(data) if isinstance(data, bytes) else data)


def _row_bytes(plane: Array) -> int:
    return plane.itemsize * math.prod(map(int, plane.shape[1:]))


def _has_dense_rows(plane: Array) -> bool:
    return plane.dtype.isnative and (plane.flags.c_contiguous or plane[:1].flags.c_contiguous)


class Image:
    """Pixels in memory that stays the caller's. A plain array of grey, RGB or RGBA needs no Image.

    `data` is one of:
      - an array of rows, columns and perhaps channels, or of planes, rows and columns;
      - an array of rows in which planes follow one another, as OpenCV stores YUV;
      - a list with an array for each plane;
      - a buffer of bytes, with `size` as (width, height). `stride` gives the bytes from row to row.

    `format` is a name such as "bgra8" or "nv12". The tags are `matrix`, `range`, `siting`, `transfer` and
    `primaries`. `palette` has red, green, blue and alpha for each entry.
    """

    planes: list[Array]
    """An array for each plane, in the memory that was given."""
    size: Size

    def __init__(
        self,
        data: ArrayLike | Sequence[ArrayLike] | bytes | bytearray | memoryview,
        format: str | _core.Format | None = None,
        *,
        size: Sequence[int] | None = None,
        stride: int | None = None,
        palette: ArrayLike | None = None,
        **tags: str,
    ) -> None:
        is_list = isinstance(data, list | tuple)
        arrays = [_as_array(each) for each in data] if isinstance(data, list | tuple) else [_as_array(data)]
        if format is None and len(arrays) != 1:
            raise ValueError("an image with several planes needs a format")
        self._format = format_of(_guess(arrays[0]) if format is None else format, tags)
        self._palette = b"" if palette is None else _palette_bytes(palette)
        given = None if size is None else checked_size(size)
        if not is_list and arrays[0].ndim == 1:
            if given is None:
                raise ValueError("a flat buffer needs size=(width, height)")
            self._split(arrays[0], given, stride)
        elif stride is not None:
            raise ValueError("stride is for a flat buffer: an array has its own")
        else:
            self._take(arrays, given, may_split=not is_list)

    @classmethod
    def _plain(cls, array: Array) -> Image:
        """`Image(array)`, in a third of the time: most calls need this twice."""
        image = cls.__new__(cls)
        image._format, image._palette = _guess(array), b""
        image.planes, image.size = [array], (array.shape[1], array.shape[0])
        return image

    @classmethod
    def empty(cls, size: Sequence[int], format: str | _core.Format, **tags: str) -> Image:
        """New memory, in which the planes follow one another."""
        described = format_of(format, tags)
        size = checked_size(size)
        total = sum(rows * row_bytes for rows, row_bytes in described.planes(*size))
        return cls(np.empty(total, np.uint8), described, size=size)

    def __repr__(self) -> str:
        return f"<loopsmith.Image of {self.size[0]} x {self.size[1]} pixels in {len(self.planes)} plane(s)>"

    def _check_dtype(self, array: Array) -> None:
        if array.dtype.str[1:] != self._format.dtype:
            raise TypeError(f"this format is held in {np.dtype(self._format.dtype)}, not in {array.dtype}")

    def _take(self, arrays: list[Array], size: Size | None, may_split: bool) -> None:
        count = len(self._format.planes(1, 1))
        if may_split and count > 1 and arrays[0].ndim == 3:
            arrays = list(arrays[0])
        for array in arrays:
            self._check_dtype(array)
            if array.ndim not in (2, 3):
                raise ValueError(
                    f"a plane has rows, columns and perhaps channels, not the shape {array.shape}"
                )
        first = arrays[0] if arrays else np.empty((0, 0))
        if may_split and count > 1 and len(arrays) == 1:
            self._split_rows(first, size)
            return
        if len(arrays) != count:
            raise ValueError(f"this format has {count} plane(s), not {len(arrays)}")
        if size is not None and first.ndim == 3 and first[:1, :1].nbytes not in (0, self._format.bytes):
            raise ValueError(
                f"a pixel of this format has {self._format.bytes} bytes, unlike one of {first.shape}"
            )
        self.planes, self.size = arrays, size or (first.shape[1], first.shape[0])
        for plane, (rows, row_bytes) in zip(arrays, self._format.planes(*self.size), strict=True):
            # With a size given, the planes may have padding.
            if size is None and plane.size and (plane.shape[0], _row_bytes(plane)) != (rows, row_bytes):
                raise ValueError(
                    f"a plane of the shape {plane.shape} does not suit this format, "
                    f"which needs {rows} rows of {row_bytes // plane.itemsize} numbers"
                )

    def _split_rows(self, array: Array, size: Size | None) -> None:
        if size is None:
            width = array.shape[1]
            bytes_for_four_rows = sum(rows * row_bytes for rows, row_bytes in self._format.planes(width, 4))
            size = width, 4 * array.nbytes // max(bytes_for_four_rows, 1)
            if sum(rows * row_bytes for rows, row_bytes in self._format.planes(*size)) != array.nbytes:
                raise ValueError(f"the planes of this format do not fill an array of the shape {array.shape}")
        self._split(array, size, _row_bytes(array))

    def _split(self, array: Array, size: Size, stride: int | None) -> None:
        """Finds planes that follow one another. Each has room for as many pixels in a row as the first."""
        if array.dtype != np.uint8:
            self._check_dtype(array)
        if not array.flags.c_contiguous:
            raise ValueError("memory that is divided into rows or planes must be contiguous")
        shapes = self._format.planes(*size)
        strides = [row_bytes for _, row_bytes in shapes]
        if stride is not None:
            if stride < strides[0]:
                raise ValueError(f"a row takes {strides[0]} bytes, which is more than the stride of {stride}")
            room = self._format.planes(stride // max(self._format.bytes, 1), 1) if shapes[1:] else []
            strides = [stride] + [row_bytes for _, row_bytes in room[1:]]
        starts = [0]
        for (rows, _), each in zip(shapes, strides, strict=True):
            starts.append(starts[-1] + rows * each)
        needed = starts[-1] - (strides[-1] - shapes[-1][1])  # The last row needs no padding.
        if array.nbytes < needed:
            raise ValueError(f"this image takes {needed} bytes, but the buffer has {array.nbytes}")
        dtype = np.dtype(self._format.dtype) if array.dtype == np.uint8 else array.dtype
        self.size = size
        self.planes = [
            _plane(array, dtype, shape, start, each, size[0])
            for shape, start, each in zip(shapes, starts, strides, strict=False)
        ]

    def _dense(self) -> Image:
        """Itself, or a copy if the library cannot address its planes as they are."""
        if all(map(_has_dense_rows, self.planes)):
            return self
        planes = [np.ascontiguousarray(plane, plane.dtype.newbyteorder("=")) for plane in self.planes]
        copy = Image(planes, self._format, size=self.size)
        copy._palette = self._palette
        return copy

    def _pixels(self) -> _core.Pixels:
        """Of an image that is dense."""
        return _core.Pixels(self.planes, *self.size, self._format, self._palette)


def _plane(memory: Array, dtype: DType, shape: tuple[int, int], start: int, stride: int, width: int) -> Array:
    rows, numbers = shape[0], shape[1] // dtype.itemsize
    if rows == 0 or numbers == 0:
        return np.empty((rows, numbers), dtype)
    plane: Array = np.ndarray((rows, numbers), dtype, memory.data, start, (stride, dtype.itemsize))
    has_channels = start == 0 and numbers > width and numbers % width == 0
    return plane.reshape(rows, width, numbers // width) if has_channels else plane


def _palette_bytes(palette: Any) -> bytes:
    entries = np.asarray(palette)
    if entries.dtype != np.uint8 or entries.ndim != 2 or entries.shape[1] != 4:
        raise TypeError("a palette is an array of uint8 with red, green, blue and alpha in each row")
    return entries.tobytes()
