"""loopsmith.resize against Pillow and OpenCV, on one thread. Each ratio is the peer's time over loopsmith's."""

import argparse
from functools import partial

import cv2
import numpy as np
import PIL
from PIL import Image
from timing import best_times, print_header, print_row, summary

import loopsmith

PILLOW = {
    "bilinear": Image.Resampling.BILINEAR,
    "bicubic": Image.Resampling.BICUBIC,
    "lanczos3": Image.Resampling.LANCZOS,
    "area": Image.Resampling.BOX,
}
# When it shrinks, OpenCV widens only its area filter, so its others then do less work and are no peers.
OPENCV = {"bilinear": cv2.INTER_LINEAR, "bicubic": cv2.INTER_CUBIC, "area": cv2.INTER_AREA}

JOBS = [
    ("RGB", (1280, 720), (1920, 1080), "bilinear"),
    ("RGB", (1280, 720), (1920, 1080), "bicubic"),
    ("RGBA", (1280, 720), (1920, 1080), "bicubic"),
    ("L", (1280, 720), (1920, 1080), "bilinear"),
    ("L", (1280, 720), (1920, 1080), "bicubic"),
    ("RGB", (1920, 1080), (854, 480), "area"),
    ("RGB", (1920, 1080), (960, 540), "area"),
    ("L", (1920, 1080), (854, 480), "area"),
    ("RGB", (500, 375), (224, 224), "area"),
    ("RGB", (500, 375), (224, 224), "bilinear"),
    ("RGB", (1920, 1080), (1280, 720), "bicubic"),
    ("RGB", (4000, 3000), (800, 600), "lanczos3"),
]


def picture(mode: str, size: tuple[int, int]) -> Image.Image:
    """Smooth, so that filters whose coefficients differ a little can still be checked against one another."""
    y, x = np.indices(size[::-1])
    rgb = (128 + 100 * np.sin(np.dstack([x / 57, y / 43, (x + y) / 99]))).astype(np.uint8)
    return Image.fromarray(rgb).convert(mode)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=0.5, help="for each row")
    seconds = parser.parse_args().seconds
    loopsmith.set_num_threads(1)
    cv2.setNumThreads(1)
    print(f"loopsmith on {loopsmith.isa()}; Pillow {PIL.__version__}, OpenCV {cv2.__version__}")
    print_header("Resizing, 1 thread", "Job", "loopsmith on an array, ms", "Pillow", "OpenCV")
    ratios: dict[str, list[float]] = {"Pillow": [], "OpenCV": []}
    for mode, before, after, name in JOBS:
        image = picture(mode, before)
        array = np.array(image)
        # Against each peer, loopsmith takes and returns that peer's kind of image.
        calls = {
            "ours for Pillow": partial(loopsmith.resize, image, after, filter=name),
            "Pillow": partial(image.resize, after, PILLOW[name]),
            "ours for OpenCV": partial(loopsmith.resize, array, after, filter=name),
        }
        if name == "area" or after > before:
            calls["OpenCV"] = partial(cv2.resize, array, after, interpolation=OPENCV[name])
        for call in calls.values():
            np.testing.assert_allclose(np.asarray(call()), np.asarray(calls["Pillow"](), int), atol=3)
        times = best_times(calls, seconds)
        cells = []
        for peer, seen in ratios.items():
            if peer in times:
                seen.append(times[peer] / times[f"ours for {peer}"])
            cells.append(f"{seen[-1]:.2f}x" if peer in times else "")
        job = "{} {}x{} to {}x{}, {}".format(mode, *before, *after, name)
        print_row(job, f"{times['ours for OpenCV'] * 1e3:.2f}", *cells)
    for peer, seen in ratios.items():
        print(f"\nAgainst {peer}: {summary(seen)}")


if __name__ == "__main__":
    main()
