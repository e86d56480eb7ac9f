"""Finds the pixels of Pillow's images. Pillow is imported only by whoever made the image."""

from __future__ import annotations

import sys
from types import SimpleNamespace
from typing import Any

import numpy as np

from . import _core
from ._arrays import Array
from ._image import Image

# For each mode: the format in Pillow's own memory, if there is one, and that of the array that it makes.
_FORMATS = {
    "L": ("grey8", "grey8"),
    "LA": (None, "grey_alpha8"),
    "I;16": ("grey16", "grey16"),
    "F": ("grey_f32", "grey_f32"),
    "P": (None, "palette8"),
    "RGB": ("rgbx8", "rgb8"),
    "RGBX": ("rgbx8", "rgbx8"),
    "RGBA": ("rgba8", "rgba8"),
    "RGBa": ("rgba8_premul", "rgba8_premul"),
}


def owns(thing: object) -> bool:
    return "PIL.Image" in sys.modules and isinstance(thing, sys.modules["PIL.Image"].Image)


def _own_memory(image: Any, pixel_bytes: int) -> Array | None:
    """Pillow 11.2 and later share an image that lies in one block of their own, which holds up to 16 MiB."""
    count = image.width * image.height
    is_padded = sys.modules["PIL.Image"].core.get_alignment() != 1
    if not hasattr(image, "__arrow_c_array__") or image.readonly or is_padded or count == 0:
        return None
    try:
        capsule = image.__arrow_c_array__()[1]
        address, length = _core.arrow_elements(capsule)
    except ValueError:
        return None
    interface = {"version": 3, "typestr": "|u1", "shape": (count * pixel_bytes,), "data": (address, False)}
    return (
        np.asarray(SimpleNamespace(__array_interface__=interface, owner=capsule)) if length == count else None
    )


def image_of(image: Any, written: bool) -> tuple[Image, bool]:
    """Also says whether it is a copy."""
    if image.mode not in _FORMATS:
        raise TypeError(
            f"Pillow's mode {image.mode} is not supported: convert() it to one of {list(_FORMATS)}"
        )
    image.load()
    own, copied = _FORMATS[image.mode]
    memory = None if own is None else _own_memory(image, _core.Format.named(own).bytes)
    if memory is not None:
        return Image(memory, own, size=image.size), False
    pixels = np.array(image) if written else np.asarray(image)
    return Image(pixels, copied, palette=_palette_of(image) if image.mode == "P" else None), True


def _palette_of(image: Any) -> Array:
    # Pillow knows all the ways in which it records transparency.
    indices = image.crop((0, 0, 256, 1))
    indices.putdata(range(256))
    return np.asarray(indices.convert("RGBA")).reshape(256, 4)


def write_back(image: Any, copy: Image) -> None:
    image.paste(sys.modules["PIL.Image"].frombytes(image.mode, image.size, copy.planes[0]))


def new_like(image: Any, size: tuple[int, int]) -> Any:
    """A filter makes colours that a palette lacks, so those become RGBA."""
    result = sys.modules["PIL.Image"].new("RGBA" if image.mode == "P" else image.mode, size, None)
    result.info = {name: value for name, value in image.info.items() if name != "transparency"}
    return result
