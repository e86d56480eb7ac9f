"""The cycles that the compiler's cost model gives the breadth loops, beside llvm-mca's and measured ones."""

import re
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from mca import cycles_of, name_of
from tables import MEAN, Table

if TYPE_CHECKING:
    from suites import Runner

SIZE = "1024x1"  # One row, so that its arrays stay in the first-level cache.


@dataclass(frozen=True)
class Loop:
    name: str
    elements: int
    cycles: float
    instructions: str


def loops_in(listings: str) -> Iterator[Loop]:
    """Those that take the same time in every pass, as they have no branch inside."""
    for listing in re.split(r"^(?=kernel )", listings, flags=re.MULTILINE):
        heading = re.search(r"for (\d+) elements, about ([\d.]+) cycles", listing)
        body = re.search(r"^\.Lloop:\n(.*?\.Lloop\n)", listing, re.MULTILINE | re.DOTALL)
        if heading and body and len(re.findall(r"^\s+j", body[1], re.MULTILINE)) == 1:
            name = listing.partition("\n")[0].removeprefix("kernel ")
            yield Loop(name, int(heading[1]), float(heading[2]), body[1])


def model(runner: "Runner") -> Iterator[tuple[str, Table]]:
    gigahertz = float(runner.output("clock_bench"))
    rates = runner.tables("breadth_bench", "--size", SIZE, seconds=0.02)[0].column("loopsmith")
    loops = [each for each in loops_in(runner.output("breadth_bench", "--listing")) if each.name in rates]
    bodies = [each.instructions for each in loops]
    simulated = cycles_of(runner.mca, bodies, "-mcpu=native", prefix=".intel_syntax noprefix\n")
    rows, errors = [], []
    for loop, mca in zip(loops, simulated, strict=True):
        measured = 1000 * gigahertz * loop.elements / float(rates[loop.name])
        errors.append([max(guess / measured, measured / guess) for guess in (loop.cycles, mca)])
        rows.append([loop.name, str(loop.elements), f"{measured:.1f}", f"{loop.cycles:.1f}", f"{mca:.1f}"])
    rows.append([f"{MEAN} of the factor of error", "", "",
                 *(f"{statistics.geometric_mean(column):.2f}x" for column in zip(*errors, strict=True))])
    yield "model", Table(["Case (cycles)", "Elements", "Measured", "Model", name_of(runner.mca)], rows)
