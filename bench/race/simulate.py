"""Main loops under llvm-mca, for processors that are not at hand. Its figures are estimates."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path

from kernel import Kernel
from track import Track

sys.path.append(str(Path(__file__).resolve().parents[1] / "report"))
from mca import cycles_of

TIERS = {"skylake": "avx2", "sapphirerapids": "avx512"}
SIZES = {"byte": 1, "word": 2, "dword": 4, "qword": 8, "xmmword": 16, "ymmword": 32, "zmmword": 64}
STRAIGHT_LOOP = re.compile(r"^(\.L\w+):.*\n((?:(?!\s+j|\.L).*\n)+\s+j\w+\s+\1\n)", re.MULTILINE)


def main_loop(code: str, kernel: Kernel) -> tuple[str, float] | None:
    """The loop without branches that stores the most, and the elements that those bytes stand for."""

    def elements(loop: str) -> float:
        stores = re.findall(r"^\s+(?!cmp|test)\w+\s+(\w+) ptr \[(?!rsp)", loop, re.MULTILINE)
        return sum(SIZES[size] for size in stores) / kernel.stored_bytes()

    loops = [found[2] for found in STRAIGHT_LOOP.finditer(re.sub(r" *#.*", "", code))]
    best = max(loops, key=elements, default="")
    return (best, elements(best)) if elements(best) else None


def estimate(track: Track, kernels: Sequence[Kernel], core: str, mca: str) -> dict[Kernel, float]:
    """The ratio to the compiler's loop, for the kernels that write an array and whose loops have no branch."""
    kernels = [each for each in kernels if each.stored_bytes()]
    files = track.compiled(kernels, f"-march={core}", "-mprefer-vector-width=512", "-S", "-masm=intel")
    texts = {path: path.read_text() for path in set(files)}
    listings = track.listings(kernels, TIERS[core], {"LOOPSMITH_TUNE": core})
    pairs = {}
    for index, (kernel, path, listing) in enumerate(zip(kernels, files, listings, strict=True)):
        function = texts[path].partition(f"\nk{index}:")[2].partition(".cfi_endproc")[0]
        if (ours := main_loop(listing, kernel)) and (theirs := main_loop(function, kernel)):
            pairs[kernel] = (ours, theirs)
    loops = [loop for pair in pairs.values() for loop in pair]
    cycles = cycles_of(mca, [text for text, _ in loops], f"-mcpu={core}", prefix=".intel_syntax noprefix\n")
    each = [time / elements for time, (_, elements) in zip(cycles, loops, strict=True)]
    return {kernel: theirs / ours for kernel, ours, theirs in zip(pairs, each[::2], each[1::2], strict=True)}
