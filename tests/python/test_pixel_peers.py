"""Images of Pillow and frames of PyAV, against those libraries' own results."""

import tracemalloc
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
import pytest
from support import Array, assert_same

import loopsmith as ls


@pytest.fixture
def pillow() -> Any:
    return pytest.importorskip("PIL.Image")


@pytest.fixture
def av() -> Any:
    return pytest.importorskip("av", minversion="17")


def smooth(width: int, height: int) -> Array:
    y, x = np.indices((height, width))
    return (128 + 70 * np.sin(np.dstack([x / 17, y / 13, (x + y) / 29]))).astype("u1")


def distance(a: Any, b: Any) -> float:
    return float(np.abs(np.asarray(a, "f8") - np.asarray(b, "f8")).max())


def bytes_allocated_by(call: Callable[[], object]) -> int:
    call()
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA", "F"])
@pytest.mark.parametrize(
    ("ours", "theirs"), [("bilinear", "BILINEAR"), ("bicubic", "BICUBIC"), ("lanczos3", "LANCZOS")]
)
def test_resize_agrees_with_pillow(pillow: Any, mode: str, ours: str, theirs: str) -> None:
    image = pillow.fromarray(smooth(120, 90)).convert(mode)
    for size in [(47, 31), (200, 101)]:
        result = ls.resize(image, size, filter=ours)
        assert (result.mode, result.size) == (mode, size)
        assert distance(result, image.resize(size, getattr(pillow.Resampling, theirs))) <= 2


def test_composite_agrees_with_pillow(pillow: Any, rng: np.random.Generator) -> None:
    pixels = rng.integers(100, 256, (2, 20, 30, 4), dtype="u1")
    before = pixels.copy()
    # fromarray shares the array's memory, which must not change.
    for canvas in (pillow.fromarray(pixels[0]), pillow.fromarray(pixels[0]).copy()):
        expected = pillow.alpha_composite(canvas, pillow.fromarray(pixels[1]))
        assert ls.composite(canvas, pillow.fromarray(pixels[1])) is canvas
        assert distance(canvas, expected) <= 2
    assert_same(pixels, before)


def test_a_palette_with_transparency(pillow: Any) -> None:
    image = pillow.fromarray(smooth(30, 20)).quantize(7)
    image.info["transparency"] = 3
    expected = np.asarray(image.convert("RGBA"))
    actual = ls.convert(image, "rgba8")
    assert_same(actual[..., 3], expected[..., 3])
    assert_same(actual[expected[..., 3] > 0], expected[expected[..., 3] > 0])
    assert ls.resize(image, (9, 9)).mode == "RGBA"


def test_an_image_in_several_blocks(pillow: Any) -> None:
    image = pillow.new("RGB", (2100, 2100), (1, 2, 3))
    ls.composite(image, np.full((1, 1, 3), 9, "u1"), (2099, 2099))
    assert (image.getpixel((0, 0)), image.getpixel((2099, 2099))) == ((1, 2, 3), (9, 9, 9))


def test_pillows_pixels_are_not_copied(pillow: Any) -> None:
    if not hasattr(pillow.Image, "__arrow_c_array__"):
        pytest.skip("it needs Pillow 11.2")
    image = pillow.fromarray(smooth(500, 400))
    assert bytes_allocated_by(lambda: ls.resize(image, (600, 300))) < 20_000


def test_a_mode_that_is_no_format(pillow: Any) -> None:
    with pytest.raises(TypeError, match="mode CMYK is not supported"):
        ls.resize(pillow.new("CMYK", (2, 2)), (1, 1))


@pytest.mark.parametrize(
    "name",
    "yuv420p yuvj422p yuv444p10le yuva420p nv12 nv21 p010le yuyv422 gbrp gbrap bgra 0rgb rgb48le gbrpf32le".split(),
)
def test_frames_agree_with_ffmpeg(av: Any, name: str) -> None:
    rgb = smooth(70, 38)
    # On several threads, FFmpeg's own result for some formats varies from run to run.
    frame = av.VideoFrame.from_ndarray(rgb, "rgb24").reformat(format=name, threads=1)
    tolerance = 8 if frame.format.name[0] in "ynp" else 1  # Chroma is subsampled.
    assert distance(ls.convert(frame, "rgb8"), rgb) <= tolerance
    written = ls.convert(rgb, out=av.VideoFrame(70, 38, name))
    assert distance(written.to_ndarray(format="rgb24", threads=1), rgb) <= tolerance


def test_a_frames_tags_count_and_carry_over(av: Any) -> None:
    planes = np.full((3, 8, 8), np.array([128, 100, 160])[:, None, None], "u1")
    frame = av.VideoFrame.from_ndarray(planes, "yuv444p")
    frame.colorspace, frame.color_range, frame.pts, frame.time_base = 1, 2, 42, Fraction(1, 25)
    small = ls.resize(frame, (3, 5))
    assert (small.format.name, small.width, small.height) == ("yuv444p", 3, 5)
    assert (small.pts, small.time_base) == (42, Fraction(1, 25))
    assert distance(ls.convert(small, "rgb8"), (178, 118, 76)) <= 1


def test_a_frames_pixels_are_not_copied(av: Any) -> None:
    frame = av.VideoFrame.from_ndarray(smooth(500, 400), "rgb24").reformat(format="yuv420p")
    assert bytes_allocated_by(lambda: ls.resize(frame, (600, 300))) < 20_000


def test_a_frame_format_that_is_not_supported(av: Any) -> None:
    with pytest.raises(TypeError, match="yuv420p10be are not supported"):
        ls.convert(av.VideoFrame(2, 2, "yuv420p10be"), "rgb8")
