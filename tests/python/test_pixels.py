"""Image operations on arrays and buffers, against formulas."""

from typing import Any

import numpy as np
import pytest
from support import Array, assert_same

import loopsmith as ls


def noise(rng: np.random.Generator, *shape: int) -> Array:
    return rng.integers(0, 256, shape, dtype="u1")


@pytest.mark.parametrize("dtype", ["u1", "u2", "f2", "f4"])
@pytest.mark.parametrize("channels", [(), (1,), (2,), (3,), (4,)], ids=str)
def test_an_area_filter_gives_the_mean(
    rng: np.random.Generator, dtype: str, channels: tuple[int, ...]
) -> None:
    top = 1 if dtype[0] == "f" else np.iinfo(dtype).max
    image = (rng.random((12, 20, *channels)) * top).astype(dtype)
    if channels in ((2,), (4,)):
        image[..., -1] = top
    small = ls.resize(image, (10, 3), filter="area")
    assert (small.dtype, small.shape) == (dtype, (3, 10, *channels))
    expected = image.astype("f8").reshape(3, 4, 10, 2, *channels).mean(axis=(1, 3))
    assert np.abs(small - expected).max() <= (1e-3 if top == 1 else 1)


def test_a_region_of_the_source(rng: np.random.Generator) -> None:
    image = noise(rng, 9, 9, 3)
    assert_same(ls.resize(image, (4, 2), region=(3, 5, 4, 2), filter="nearest"), image[5:7, 3:7])


def test_threads_change_no_pixel(rng: np.random.Generator) -> None:
    image, sprite = noise(rng, 500, 700, 4), noise(rng, 480, 640, 4)
    results = []
    before = ls.get_num_threads()
    for count in (1, 3):
        ls.set_num_threads(count)
        yuv = ls.convert(image, "nv12")
        drawn = ls.composite(image.copy(), sprite, (5, 7), blend="multiply")
        results.append([ls.resize(image, (901, 333)), *yuv.planes, ls.convert(yuv, "bgr8"), drawn])
    ls.set_num_threads(before)
    for one, several in zip(*results, strict=True):
        assert_same(one, several)


@pytest.mark.parametrize(
    "view", ["x[::-1]", "x[2:9, 3:8]", "x[:, ::2]", "x[..., ::-1]", "x.transpose(1, 0, 2)"]
)
def test_any_view_is_a_source_and_a_destination(rng: np.random.Generator, view: str) -> None:
    source = eval(view, {"x": noise(rng, 10, 14, 3)})
    canvas, expected = np.zeros((10, 14, 3), "u2"), np.zeros((10, 14, 3), "u2")
    out = eval(view, {"x": canvas})
    assert ls.convert(source, out=out) is out
    eval(view, {"x": expected})[...] = source.astype("u2") * 257
    assert_same(canvas, expected)


def test_the_other_byte_order(rng: np.random.Generator) -> None:
    image = rng.integers(0, 65536, (3, 4), dtype="u2")
    assert_same(ls.convert(image.astype(">u2")), image)
    assert_same(ls.convert(image, out=np.zeros((3, 4), ">u2")).astype("u2"), image)


def test_a_source_that_overlaps_the_destination(rng: np.random.Generator, threads: int) -> None:
    image = noise(rng, 600, 600, 3)
    expected = ls.resize(image[:300, :300], (600, 600))
    assert_same(ls.resize(image[:300, :300], out=image), expected)


def test_a_format_gives_the_result_its_shape(rng: np.random.Generator) -> None:
    image = noise(rng, 5, 6, 3)
    assert_same(ls.convert(image, "bgr8"), image[..., ::-1])
    assert_same(ls.convert(ls.Image(image, "bgr8"), "rgba8")[..., :3], image[..., ::-1])
    tensor = ls.convert(image, "rgb_f32_planar")
    assert_same(tensor, (image.transpose(2, 0, 1) / 255).astype("f4"), ulps=2)
    assert_same(ls.convert(ls.Image(tensor, "rgb_f32_planar"), "rgb8"), image)
    assert_same(ls.convert(np.array([[[255, 0, 255]]], "u1"), "rgb565"), np.array([[0xF81F]], "u2"))


@pytest.mark.parametrize(
    ("tags", "rgb"),
    [
        ({}, (181, 115, 74)),
        ({"matrix": "bt709"}, (188, 119, 71)),
        ({"matrix": "bt709", "range": "full"}, (178, 118, 76)),
    ],
)
def test_yuv_in_each_of_its_forms(tags: dict[str, Any], rgb: tuple[int, ...]) -> None:
    y, u, v = np.full((4, 6), 128, "u1"), np.full((2, 3), 100, "u1"), np.full((2, 3), 160, "u1")
    flat = y.tobytes() + u.tobytes() + v.tobytes()
    padded = b"".join(
        np.pad(plane, ((0, 0), (0, extra))).tobytes() for plane, extra in ((y, 2), (u, 1), (v, 1))
    )
    for image in (
        ls.Image([y, u, v], "i420", **tags),
        ls.Image([y, np.dstack([u, v])], "nv12", **tags),
        ls.Image(flat, "i420", size=(6, 4), **tags),
        ls.Image(padded, "i420", size=(6, 4), stride=8, **tags),
        ls.Image(np.frombuffer(flat, "u1").reshape(6, 6), "i420", **tags),
    ):
        assert image.size == (6, 4)
        assert np.abs(ls.convert(image, "rgb8") - np.array(rgb)).max() <= 1


def test_a_resized_yuv_image_keeps_its_format_and_tags() -> None:
    image = ls.convert(
        np.full((9, 9, 3), (200, 40, 90), "u1"), out=ls.Image.empty((9, 9), "p010", matrix="bt2020")
    )
    small = ls.resize(image, (5, 3))
    assert [(plane.dtype, plane.shape) for plane in small.planes] == [("u2", (3, 5)), ("u2", (2, 6))]
    assert np.abs(ls.convert(small, "rgb8") - np.array([200, 40, 90])).max() <= 1


def test_a_buffer_is_written_in_place() -> None:
    memory = bytearray(14)
    ls.composite(ls.Image(memory, "bgr8", size=(2, 2), stride=8), (1.0, 0.2, 0.0))
    assert list(memory) == [0, 51, 255, 0, 51, 255, 0, 0, 0, 51, 255, 0, 51, 255]


def test_a_palette() -> None:
    palette = np.array([[1, 2, 3, 255], [9, 8, 7, 255]], "u1")
    indices = np.array([[1, 0, 1]], "u1")
    assert_same(ls.convert(ls.Image(indices, "palette8", palette=palette), "rgba8"), palette[indices])


def test_compositing_follows_the_formula(rng: np.random.Generator) -> None:
    canvas, sprite, mask = noise(rng, 8, 9, 3), noise(rng, 4, 5, 4), noise(rng, 4, 5)
    expected = canvas.astype("f8")
    below = expected[6:, :3]
    color, weight = (
        sprite[:2, 2:, :3] * (1, 0.5, 1),
        sprite[:2, 2:, 3:] / 255 * 0.8 * mask[:2, 2:, None] / 255,
    )
    below += (below * color / 255 - below) * weight
    assert (
        ls.composite(canvas, sprite, (-2, 6), blend="multiply", opacity=0.8, mask=mask, tint=(1, 0.5, 1))
        is canvas
    )
    assert np.abs(canvas - expected).max() <= 2


def filtered(image: Array, across: Array, down: Array) -> Array:
    """Where the weights lie wholly inside the image."""
    for axis, weights in enumerate((down, across)):
        image = np.lib.stride_tricks.sliding_window_view(image, len(weights), axis) @ weights / weights.sum()
    return image


def test_a_box_blur_gives_the_mean(rng: np.random.Generator, threads: int) -> None:
    image = noise(rng, 400, 600, 3)
    assert np.abs(ls.box_blur(image, (3, 1))[1:-1, 3:-3] - filtered(image, np.ones(7), np.ones(3))).max() <= 1
    assert_same(ls.box_blur(image, 2), ls.box_blur(image, (2, 2)))


def test_a_gaussian_blur_in_place(rng: np.random.Generator, threads: int) -> None:
    image = noise(rng, 400, 600)
    across, down = (np.exp(-((np.arange(-12, 13) / sigma) ** 2) / 2) for sigma in (2.5, 1))
    expected = filtered(image, across, down)
    assert ls.blur(image, (2.5, 1), out=image) is image
    assert np.abs(image[12:-12, 12:-12] - expected).max() <= 2


def test_an_image_without_pixels() -> None:
    assert ls.convert(np.zeros((0, 5, 3), "u1"), "rgba8").shape[0] == 0
    assert ls.resize(np.zeros((4, 4), "u1"), (0, 3)).shape == (3, 0)


RGB = np.zeros((4, 4, 3), "u1")


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ls.resize(RGB.astype("f8"), (2, 2)), TypeError, "not float64"),
        (lambda: ls.resize(np.zeros((4, 4, 5), "u1"), (2, 2)), ValueError, "up to 4 channels"),
        (lambda: ls.resize(RGB), TypeError, "give either size"),
        (lambda: ls.resize(RGB, (2, -1)), ValueError, r"a size is \(width, height\)"),
        (lambda: ls.resize(RGB, (2, 2), out=RGB.copy()), ValueError, r"size \(2, 2\), but out has \(4, 4\)"),
        (lambda: ls.resize(RGB, (2, 2), filter="best"), ls.Error, "lanczos3"),
        (lambda: ls.blur(RGB, -1), ls.Error, "sigma"),
        (lambda: ls.convert(RGB, "rgb8", out=RGB.tolist()), TypeError, "format describes an array"),
        (lambda: ls.Image(RGB, "grey8", size=(4, 4)), ValueError, "has 1 bytes, unlike"),
        (lambda: ls.convert(RGB, "rgb9"), ls.Error, "rgba8"),
        (lambda: ls.convert(RGB, out=RGB[:2].copy()), ValueError, "but out has"),
        (lambda: ls.convert(RGB, out=np.broadcast_to(RGB, RGB.shape)), ValueError, "read-only"),
        (lambda: ls.convert(RGB, out=ls.Image(bytes(48), "rgb8", size=(4, 4))), ValueError, "read-only"),
        (lambda: ls.composite(RGB.tolist(), RGB), TypeError, "list"),
        (lambda: ls.composite(RGB.copy(), (255, 0, 0)), ValueError, "from 0 to 1"),
        (lambda: ls.composite(RGB.copy(), RGB, blend="burn"), ls.Error, "color_burn"),
        (lambda: ls.Image(RGB, "rgba8"), ValueError, "needs 4 rows of 16 numbers"),
        (lambda: ls.Image(RGB, "rgb16"), TypeError, "held in uint16, not in uint8"),
        (lambda: ls.Image(RGB, matrix="bt2100"), ValueError, "unknown matrix 'bt2100'; the names are bt601"),
        (lambda: ls.Image(RGB, gamma="2"), TypeError, "unknown tag 'gamma'"),
        (
            lambda: ls.Image(bytes(47), "rgb8", size=(4, 4)),
            ValueError,
            "takes 48 bytes, but the buffer has 47",
        ),
        (lambda: ls.Image(bytes(48), "rgb8", size=(4, 4), stride=11), ValueError, "more than the stride"),
        (lambda: ls.Image(bytes(48), "rgb8"), ValueError, "needs size"),
        (lambda: ls.Image([RGB[..., 0]] * 2, "i420"), ValueError, r"3 plane\(s\), not 2"),
        (lambda: ls.Image(np.zeros((7, 4), "u1"), "i420"), ValueError, "do not fill"),
        (lambda: ls.convert(ls.Image(RGB, "rgb8", size=(4, 5))), ValueError, "needs 5 rows of 12 bytes"),
    ],
)
def test_errors_name_their_cause(call: Any, error: type[Exception], message: str) -> None:
    with pytest.raises(error, match=message):
        call()
