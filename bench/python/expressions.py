"""loopsmith.evaluate against numexpr, NumPy and numba. Each ratio is the peer's time over loopsmith's."""

import argparse
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numba
import numexpr
import numpy as np
from timing import best_times, print_header, print_row, summary

import loopsmith

# a, b and c are float64; x, y and z float32; i and j int32; k int64.
PLAIN = [
    "2*a + 3*b",
    "a*b - 4.1*a > 2.5*b",
    "((0.25*a + 0.75)*a - 1.5)*a - 2",
    "(a + 2*b) / (1 + a + 4*b*b)",
    "x*y + z",
    "(x - y) / (x + y)",
    "(a > 0.2) & (b < 0.8) | (c > 0.9)",
    "(i << 3) ^ (j >> 2) ^ i*j",
]
OTHERS = [
    "0.25*a**3 + 0.75*a**2 - 1.5*a - 2",
    "sqrt(a**2 + b**2)",
    "where(a > 0.5, sqrt(a), b**2)",
    "where(x > y, x - y, z)",
    "i % 7 + k // 10",
    "sum(a*b)",
    "sin(a)**2 + cos(b)**2",
    "exp(-(a - b)**2 / 2) * c",
    "log(a + 1) * b",
    "arctan2(a, b)",
    "a**b",
    "tanh(x) * y",
]


def variables_of(size: int) -> dict[str, Any]:
    rng = np.random.default_rng(1)
    variables: dict[str, Any] = {name: rng.random(size) + 0.01 for name in "abc"}
    variables |= {name: rng.random(size, np.float32) + np.float32(0.01) for name in "xyz"}
    variables |= {name: rng.integers(-10_000, 10_000, size, np.int32) for name in "ij"}
    return variables | {"k": rng.integers(-(10**9), 10**9, size)}


def contenders(text: str, variables: dict[str, Any]) -> dict[str, Callable[[], Any]]:
    calls: dict[str, Callable[[], Any]] = {
        "loopsmith": partial(loopsmith.evaluate, text, variables),
        "numexpr": partial(numexpr.evaluate, text, variables),
        "NumPy": partial(eval, compile(text, "", "eval"), dict(vars(np)), variables),
    }
    for call in calls.values():
        np.testing.assert_allclose(call(), calls["NumPy"](), rtol=1e-5)
    return calls


def use_threads(count: int) -> None:
    loopsmith.set_num_threads(count)
    numexpr.set_num_threads(count)


def against_numexpr(threads: int, seconds: float) -> None:
    use_threads(threads)
    print_header(
        f"A million elements, {threads} thread(s)", "Expression", "loopsmith, µs", "numexpr", "NumPy"
    )
    variables = variables_of(1_000_000)
    ratios = []
    for text in PLAIN + OTHERS:
        times = best_times(contenders(text, variables), seconds)
        ours = times.pop("loopsmith")
        ratios.append(times["numexpr"] / ours)
        print_row(
            f"`{text}`".replace("|", "\\|"),
            f"{ours * 1e6:.0f}",
            *(f"{t / ours:.2f}x" for t in times.values()),
        )
    print(f"\nAgainst numexpr: {summary(ratios)}")


def by_size(threads: int, seconds: float) -> None:
    use_threads(threads)
    print_header(f"By size, {threads} thread(s)", "Elements", "`2*a + 3*b`, µs", "All 20 against numexpr")
    for size in (10**power for power in range(1, 8)):
        variables = variables_of(size)
        rows = []
        for text in PLAIN + OTHERS:
            calls = contenders(text, variables)
            del calls["NumPy"]
            rows.append(best_times(calls, seconds / 10))
        ratios = [times["numexpr"] / times["loopsmith"] for times in rows]
        print_row(f"{size:,}", f"{rows[0]['loopsmith'] * 1e6:.2f}", summary(ratios))


def against_numba(seconds: float) -> None:
    """numba gets its best form: an explicit loop into an array that exists, compiled for this processor."""
    use_threads(1)
    sizes = (10_000, 1_000_000)
    print_header(
        "Against numba, 1 thread", "Expression", *(f"{size:,}" for size in sizes), "First call, ms", "numba's"
    )
    ratios: dict[int, list[float]] = {size: [] for size in sizes}
    for text in PLAIN:
        names = loopsmith.NumExpr(text).input_names
        function = eval(f"lambda {', '.join(names)}: {text}")
        scope = {"element": numba.njit(function, inline="always", error_model="numpy")}
        elements = ", ".join(f"{name}[n]" for name in names)
        exec(
            f"def loop(out, {', '.join(names)}):\n for n in range(out.size): out[n] = element({elements})",
            scope,
        )
        theirs, ours = numba.njit(scope["loop"], error_model="numpy"), loopsmith.kernel(function)
        first = []
        for size in sizes:
            arrays = [variables_of(size)[name] for name in names]
            expected = function(*arrays)
            out = np.empty_like(expected)
            calls = {"loopsmith": partial(ours, *arrays, out=out), "numba": partial(theirs, out, *arrays)}
            for call in calls.values():
                out[...] = 0
                start = time.perf_counter()
                call()
                first.append(time.perf_counter() - start)
                np.testing.assert_allclose(out, expected, rtol=1e-5)
            times = best_times(calls, seconds / 2)
            ratios[size].append(times["numba"] / times["loopsmith"])
        cells = [f"{each[-1]:.2f}x" for each in ratios.values()] + [f"{each * 1e3:.1f}" for each in first[:2]]
        print_row(f"`{text}`".replace("|", "\\|"), *cells)
    for size in sizes:
        print(f"\n{size:,} elements: {summary(ratios[size])}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["million", "sizes", "numba"])
    parser.add_argument("--seconds", type=float, default=0.5, help="for each row")
    arguments = parser.parse_args()
    print(
        f"loopsmith on {loopsmith.isa()}; "
        + ", ".join(f"{m.__name__} {m.__version__}" for m in (numexpr, np, numba))
    )
    for threads in (1, 2):
        if arguments.only in (None, "million"):
            against_numexpr(threads, arguments.seconds)
        if arguments.only in (None, "sizes"):
            by_size(threads, arguments.seconds)
    if arguments.only in (None, "numba"):
        against_numba(arguments.seconds)


if __name__ == "__main__":
    main()
