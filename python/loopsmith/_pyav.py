"""Finds the pixels and colour tags of PyAV's frames. PyAV is imported only by whoever made the frame."""

from __future__ import annotations

import functools
import re
import sys
from typing import Any

import numpy as np

from . import _core
from ._image import Image

# FFmpeg's names, without the "le" of little-endian ones, where the library's differ.
_NAMES = {
    "rgb24": "rgb8",
    "bgr24": "bgr8",
    "rgba": "rgba8",
    "bgra": "bgra8",
    "argb": "argb8",
    "abgr": "abgr8",
    "rgb0": "rgbx8",
    "bgr0": "bgrx8",
    "0rgb": "xrgb8",
    "0bgr": "xbgr8",
    "rgb48": "rgb16",
    "rgba64": "rgba16",
    "rgbf32": "rgb_f32",
    "rgbaf16": "rgba_f16",
    "rgbaf32": "rgba_f32",
    "gray": "grey8",
    "gray16": "grey16",
    "grayf32": "grey_f32",
    "ya8": "grey_alpha8",
    "pal8": "palette8_bgra",
    "yuyv422": "yuy2",
    "uyvy422": "uyvy",
    **{name: name for name in ("rgb565", "nv12", "nv21", "nv16", "nv24", "p010", "p016", "p210")},
}
_SHIFTS = {"410": (2, 2), "411": (2, 0), "420": (1, 1), "422": (1, 0), "440": (0, 1), "444": (0, 0)}

# By the code points of ITU-T H.273. A curve or primaries that are not here count as unstated.
_MATRICES = {**dict.fromkeys((0, 2, 3, 5, 6), "bt601"), 1: "bt709", 4: "fcc", 7: "smpte240", 9: "bt2020"}
_TRANSFERS = {4: "gamma22", 5: "gamma28", 8: "linear", 13: "srgb", 16: "pq", 18: "hlg"}
_TRANSFERS |= dict.fromkeys((1, 6, 14, 15), "bt1886")
_PRIMARIES = {1: "bt709", 5: "bt601_625", 6: "bt601_525", 7: "bt601_525", 9: "bt2020"}
_PRIMARIES |= {11: "dci_p3", 12: "display_p3"}
_FULL_RANGE = 2

_COPIED = ("pts", "time_base", "duration", "colorspace", "color_range", "color_trc", "color_primaries")


def owns(thing: object) -> bool:
    return "av" in sys.modules and isinstance(thing, sys.modules["av"].VideoFrame)


@functools.cache
def _format_named(name: str) -> _core.Format:
    stem = name.removesuffix("le")
    if stem in _NAMES:
        return _core.Format.named(_NAMES[stem])
    if (yuv := re.fullmatch(r"yuv([aj]?)(\d{3})p(\d*)", stem)) and yuv[2] in _SHIFTS:
        return _core.Format.planar_yuv(int(yuv[3] or 8), *_SHIFTS[yuv[2]], yuv[1] == "a")
    if rgb := re.fullmatch(r"gbr(a?)p(f?)(\d*)", stem):
        return _core.Format.planar_rgb(int(rgb[3] or 8), bool(rgb[1]), bool(rgb[2]))
    raise TypeError(f"frames of the format {name} are not supported: reformat() them first")


def _tags_of(frame: Any, is_yuv: bool) -> dict[str, str]:
    tags = {
        "transfer": _TRANSFERS.get(getattr(frame, "color_trc", 2), "unstated"),
        "primaries": _PRIMARIES.get(getattr(frame, "color_primaries", 2), "unstated"),
    }
    if is_yuv:
        matrix = getattr(frame, "colorspace", 2)
        if matrix not in _MATRICES:
            raise TypeError(f"frames with colorspace={matrix} are not supported")
        is_full = getattr(frame, "color_range", 0) == _FULL_RANGE or frame.format.name.startswith("yuvj")
        tags |= {"matrix": _MATRICES[matrix], "range": "full" if is_full else "limited"}
    return tags


def image_of(frame: Any, written: bool) -> tuple[Image, bool]:
    """Also says whether it is a copy, which it never is."""
    name = frame.format.name
    format = _format_named(name)
    if written and hasattr(frame, "make_writable"):
        frame.make_writable()  # A decoder may still predict from these pixels.
    planes = []
    for plane in frame.planes[: len(format.planes(1, 1))]:
        if plane.line_size < 0:
            raise ValueError("frames that are stored bottom-up are not supported: reformat() them first")
        planes.append(np.frombuffer(plane, format.dtype).reshape(plane.height, -1))
    if name.startswith("gbr"):
        planes[:3] = planes[2], planes[0], planes[1]
    palette = np.frombuffer(frame.planes[1], np.uint8).reshape(-1, 4) if name == "pal8" else None
    tags: dict[str, Any] = _tags_of(frame, format.is_yuv)
    return Image(planes, format, size=(frame.width, frame.height), palette=palette, **tags), False


def new_like(frame: Any, size: tuple[int, int]) -> Any:
    """A filter makes colours that a palette lacks, so those become RGBA."""
    result = sys.modules["av"].VideoFrame(*size, "rgba" if frame.format.name == "pal8" else frame.format.name)
    for name in _COPIED:
        if getattr(frame, name, None) is not None:
            setattr(result, name, getattr(frame, name))
    return result
