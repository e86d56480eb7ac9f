"""Interleaved timing: on a busy machine, only the best of many short turns says anything."""

import statistics
import time
from collections.abc import Callable, Mapping, Sequence

TURN_SECONDS = 0.002


def best_times(calls: Mapping[str, Callable[[], object]], seconds: float) -> dict[str, float]:
    """Seconds for one call of each, after they have taken turns for about `seconds`."""
    repeats = {}
    for name, call in calls.items():
        call()
        start = time.perf_counter()
        call()
        repeats[name] = max(1, int(TURN_SECONDS / (time.perf_counter() - start)))
    best = dict.fromkeys(calls, float("inf"))
    end = time.perf_counter() + seconds
    rounds = 0
    while rounds < 5 or time.perf_counter() < end:
        rounds += 1
        for name, call in calls.items():
            call()  # Brings back into the cache what the others have pushed out.
            start = time.perf_counter()
            for _ in range(repeats[name]):
                call()
            best[name] = min(best[name], (time.perf_counter() - start) / repeats[name])
    return best


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(title: str, *cells: str) -> None:
    print(f"\n## {title}\n")
    print_row(*cells)
    print("|---" + "|--:" * (len(cells) - 1) + "|")


def summary(ratios: Sequence[float]) -> str:
    mean, median = statistics.geometric_mean(ratios), statistics.median(ratios)
    return f"geometric mean {mean:.2f}x, median {median:.2f}x, lowest {min(ratios):.2f}x"
