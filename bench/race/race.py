"""Finds the kernels on which loopsmith is slow: races random ones against a C++ compiler with the same constants."""

import argparse
import functools
import json
import statistics
import subprocess
import sys
from pathlib import Path

from generate import SUBJECTS, generate
from kernel import Kernel
from simulate import TIERS, estimate
from track import PeerError, Track

BEHIND = 0.95
FAR_BEHIND = 0.8
Ratios = dict[Kernel, float]


def print_summary(ratios: Ratios) -> None:
    print(f"| Subject | Kernels | Geometric mean | Median | Under {BEHIND}x | Under {FAR_BEHIND}x | Least |")
    print("|---|" + "--:|" * 6)
    for subject in [*SUBJECTS, "all"]:
        if some := [ratio for kernel, ratio in ratios.items() if subject in (kernel.subject, "all")]:
            means = f"{statistics.geometric_mean(some):.2f}x | {statistics.median(some):.2f}x"
            losses = " | ".join(str(sum(each < limit for each in some)) for limit in (BEHIND, FAR_BEHIND))
            print(f"| {subject} | {len(some)} | {means} | {losses} | {min(some):.2f}x |")
    print()


def worst(ratios: Ratios, count: int) -> Ratios:
    slowest = sorted(ratios, key=ratios.__getitem__)[:count]
    return {kernel: ratios[kernel] for kernel in slowest if ratios[kernel] < BEHIND}


def print_kernels(ratios: Ratios) -> None:
    for kernel, ratio in ratios.items():
        print(f"{ratio:.2f}x, seed {kernel.seed}: {kernel.text()}")


def shrunk(track: Track, losses: Ratios) -> Ratios:
    """Each kernel is made simpler for as long as it keeps most of its loss."""
    smallest = {kernel: (kernel, ratio) for kernel, ratio in losses.items()}
    pending = list(losses)
    while pending:
        trials = [(first, each) for first in pending for each in smallest[first][0].simpler()]
        found: dict[Kernel, Ratios] = {}
        for (first, each), ratio in zip(trials, track.ratios([each for _, each in trials]), strict=True):
            if ratio < losses[first] + (1 - losses[first]) / 4:
                found.setdefault(first, {})[each] = ratio
        for first, ratios in found.items():
            smallest[first] = min(ratios.items(), key=lambda item: len(item[0].values()))
        pending = list(found)
    return dict(smallest.values())


def print_rivals(track: Track, ratios: Ratios, count: int) -> None:
    """Where loopsmith is behind itself. Each run is measured against the same C++."""
    race = functools.partial(track.ratios, list(ratios))
    rivals = {
        "another spelling": lambda: race(lambda kernel: kernel.text("respelled")),
        "another order of statements": lambda: race(lambda kernel: kernel.text(backwards=True)),
        "a lower tier": lambda: race(isa="sse41" if track.isa == "avx2" else "avx2"),
    }
    for factor in (1, 2, 4, 8):
        variables = {"LOOPSMITH_UNROLL": str(factor)}
        rivals[f"{factor} times the shortest step"] = functools.partial(race, variables=variables)
    for name, rival in rivals.items():
        relative = {kernel: ours / theirs for (kernel, ours), theirs in zip(ratios.items(), rival(), strict=True)}
        print(f"\nBehind {name}: {sum(each < BEHIND for each in relative.values())} of {len(relative)}")
        print_kernels(worst(relative, count))


def main() -> None:
    parser = argparse.ArgumentParser(prog="race", description=__doc__)
    parser.add_argument("program", type=Path, help="race_bench")
    parser.add_argument("count", type=int, nargs="?", default=500, help="of kernels")
    parser.add_argument("seed", type=int, nargs="?", default=1, help="of the first")
    parser.add_argument("--compiler", default="clang++-19")
    parser.add_argument("--work", type=Path, default=Path("build/race"), help="where the compiled C++ is kept")
    parser.add_argument("--isa", choices=["avx2"], default="", help="in place of the best tier, for both sides")
    parser.add_argument("--seconds", type=float, default=0.01, help="for each side of each race")
    parser.add_argument("--short", action="store_true", help="call with 1 to 200 elements that are not aligned")
    parser.add_argument("--show", type=int, default=10, metavar="N", help="print the N worst losses")
    parser.add_argument("--shrink", action="store_true", help="and shrink each to its smallest kernel")
    parser.add_argument("--rivals", action="store_true", help="also race loopsmith against itself")
    parser.add_argument("--simulate", choices=TIERS, help="compare the main loops under llvm-mca instead")
    parser.add_argument("--mca", default="llvm-mca-19")
    parser.add_argument("--json", action="store_true", help="print only the seed, subject and ratio of each kernel")
    options = parser.parse_intermixed_args()

    work = options.work.resolve()
    track = Track(options.program, options.compiler, work, options.seconds, options.isa, options.short)
    kernels = [generate(options.seed + index) for index in range(options.count)]
    if options.simulate:
        ratios = estimate(track, kernels, options.simulate, options.mca)
    else:
        ratios = dict(zip(kernels, track.ratios(kernels), strict=True))
    if options.json:
        print(json.dumps([{"seed": each.seed, "subject": each.subject, "ratio": ratios[each]} for each in kernels]))
        return
    print_summary(ratios)
    losses = worst(ratios, options.show)
    print_kernels(shrunk(track, losses) if options.shrink else losses)
    if options.rivals:
        print_rivals(track, ratios, options.show)


if __name__ == "__main__":
    try:
        main()
    except (subprocess.CalledProcessError, FileNotFoundError, PeerError) as error:
        sys.exit(f"race: {error}")
