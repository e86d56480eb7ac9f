"""Resizing, conversion, blur and compositing.

An image is a NumPy array, a loopsmith.Image, a Pillow image or a PyAV frame. A function that makes one writes
into `out` if that is given. With `format`, it returns an array, or an Image for YUV. Otherwise the result is of
the source's kind and format.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np

from . import _core, _pillow, _pyav
from ._image import Image, Size, checked_size

Filter = Literal["nearest", "bilinear", "bicubic", "mitchell", "lanczos3", "area", "two_by_two"]


def _image_of(thing: Any, written: bool = False) -> tuple[Image, bool]:
    """Also says whether it is a copy."""
    if isinstance(thing, np.ndarray):
        return Image._plain(np.asarray(thing)), False
    if isinstance(thing, Image):
        return thing, False
    for peer in (_pillow, _pyav):
        if peer.owns(thing):
            found: tuple[Image, bool] = peer.image_of(thing, written)
            return found
    # A destination needs memory of its own: np.asarray would copy a list.
    return Image._plain(np.asarray(memoryview(thing) if written else thing)), False


def _write(destination: Any, operation: Callable[[_core.Pixels, Size], None]) -> Any:
    image, is_copy = _image_of(destination, written=True)
    if not all(plane.flags.writeable for plane in image.planes):
        raise ValueError("the destination is read-only")
    dense = image._dense()
    operation(dense._pixels(), image.size)
    if dense is not image:
        for plane, copy in zip(image.planes, dense.planes, strict=True):
            plane[...] = copy
    if is_copy:
        _pillow.write_back(destination, image)
    return destination


def _produce(
    source: Any,
    size: Sequence[int] | None,
    format: str | None,
    out: Any,
    operation: Callable[[_core.Pixels, _core.Pixels], None],
    may_scale: bool = False,
) -> Any:
    """Applies `operation` to `out` or a new image, and to the source."""
    image = _image_of(source)[0]
    pixels = image._dense()._pixels()
    wanted = checked_size(size) if size is not None else None if may_scale else image.size

    def run(destination: _core.Pixels, actual: Size) -> None:
        if wanted not in (None, actual):
            raise ValueError(f"the result has the size {wanted}, but out has {actual}")
        operation(destination, pixels)

    if out is not None:
        if format is not None and not isinstance(out, np.ndarray):
            raise TypeError("format describes an array: any other out has a format of its own")
        _write(out if format is None else Image(out, format), run)
        return out
    if wanted is None:
        raise TypeError("give either size=(width, height) or out")
    if format is not None:
        return _as_array_if_possible(_write(Image.empty(wanted, format), run))
    for peer in (_pillow, _pyav):
        if peer.owns(source):
            return _write(peer.new_like(source, wanted), run)
    if isinstance(source, Image):
        return _write(Image.empty(wanted, "rgba8" if source._palette else source._format), run)
    like = image.planes[0]
    return _write(np.empty((wanted[1], wanted[0], *like.shape[2:]), like.dtype.newbyteorder("=")), run)


def _as_array_if_possible(image: Image) -> Any:
    first = image.planes[0]
    if image._format.is_yuv:
        return image
    if len(image.planes) == 1:
        return first
    # Planes of RGB are alike, and a new image has them one after another.
    return np.lib.stride_tricks.as_strided(
        first, (len(image.planes), *first.shape), (first.nbytes, *first.strides)
    )


def resize(
    source: Any,
    size: Sequence[int] | None = None,
    *,
    filter: Filter = "bicubic",
    format: str | None = None,
    region: Sequence[float] | None = None,
    linear_light: bool = False,
    dither: bool = False,
    out: Any = None,
) -> Any:
    """Scales an image to `size`, which is (width, height), and converts it to `format` in the same pass.

    `region` is the part of the source to use, as (x, y, width, height). `linear_light` filters without the
    transfer curve. Colours are weighted by their alpha, and filters widen when they shrink.
    """
    return _produce(
        source,
        size,
        format,
        out,
        lambda to, pixels: _core.resize(to, pixels, filter, region, linear_light, dither),
        may_scale=True,
    )


def convert(source: Any, format: str | None = None, *, dither: bool = False, out: Any = None) -> Any:
    """Changes an image's format. A format without alpha receives the source as it looks over black."""
    return _produce(source, None, format, out, lambda to, pixels: _core.convert(to, pixels, dither))


def _pair(value: Any) -> tuple[Any, Any]:
    x, y = (value, value) if np.ndim(value) == 0 else value
    return x, y


def blur(
    source: Any, sigma: float | tuple[float, float], *, format: str | None = None, out: Any = None
) -> Any:
    """A Gaussian blur whose standard deviation is `sigma` pixels, or (across, down)."""
    return _produce(source, None, format, out, lambda to, pixels: _core.blur(to, pixels, *_pair(sigma)))


def box_blur(
    source: Any, radius: int | tuple[int, int], *, format: str | None = None, out: Any = None
) -> Any:
    """The mean of the pixels up to `radius` away, or (across, down)."""
    return _produce(source, None, format, out, lambda to, pixels: _core.box_blur(to, pixels, *_pair(radius)))


def _color(numbers: Sequence[float]) -> tuple[float, ...]:
    if len(numbers) not in (3, 4) or not all(0 <= each <= 1 for each in numbers):
        raise ValueError(f"a colour is red, green, blue and perhaps alpha, each from 0 to 1, not {numbers}")
    return (*numbers, 1.0)[:4]


def composite(
    destination: Any,
    source: Any,
    position: tuple[int, int] = (0, 0),
    *,
    blend: str = "src_over",
    opacity: float = 1.0,
    mask: Any = None,
    tint: Sequence[float] = (1.0, 1.0, 1.0),
    linear_light: bool = False,
    dither: bool = False,
) -> Any:
    """Draws an image, or a colour given as a tuple, onto `destination` in place, and returns that.

    `position` is the (x, y) of the top left corner of the source and of `mask`, a grey image of 8-bit coverage.
    `blend` is an operator or blend mode of W3C Compositing, such as "multiply".
    """
    drawn = _color(source) if isinstance(source, tuple) else _image_of(source)[0]._dense()._pixels()
    coverage = None if mask is None else _image_of(mask)[0]._dense()._pixels()
    options = (*position, blend, opacity, coverage, _color(tint), linear_light, dither)
    return _write(destination, lambda to, _: _core.composite(to, drawn, *options))
