"""The cycles that the compiler's cost model gives the breadth loops, beside llvm-mca's and measured ones."""

import re
import statistics
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tables import MEAN, Table

if TYPE_CHECKING:
    from suites import Runner

ITERATIONS = 100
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


def simulated(program: str, loops: list[Loop]) -> list[float]:
    """The cycles of a pass. Two lengths of run cancel the time that it takes to fill the pipeline."""
    text = ".intel_syntax noprefix\n" + "".join(f"# LLVM-MCA-BEGIN\n{each.instructions}# LLVM-MCA-END\n" for each in loops)

    def totals(iterations: int) -> list[int]:
        command = [program, "-mcpu=native", f"-iterations={iterations}", "-instruction-info=0", "-resource-pressure=0"]
        report = subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout
        return [int(total) for total in re.findall(r"Total Cycles: +(\d+)", report)]

    return [(long - short) / ITERATIONS for short, long in zip(totals(ITERATIONS), totals(2 * ITERATIONS), strict=True)]


def model(runner: "Runner") -> Iterator[tuple[str, Table]]:
    gigahertz = float(runner.output("clock_bench"))
    rates = runner.tables("breadth_bench", "--size", SIZE, seconds=0.02)[0].column("loopsmith")
    loops = [each for each in loops_in(runner.output("breadth_bench", "--listing")) if each.name in rates]
    rows, errors = [], []
    for loop, mca in zip(loops, simulated(runner.mca, loops), strict=True):
        measured = 1000 * gigahertz * loop.elements / float(rates[loop.name])
        errors.append([max(guess / measured, measured / guess) for guess in (loop.cycles, mca)])
        rows.append([loop.name, str(loop.elements), f"{measured:.1f}", f"{loop.cycles:.1f}", f"{mca:.1f}"])
    rows.append([f"{MEAN} of the factor of error", "", "",
                 *(f"{statistics.geometric_mean(column):.2f}x" for column in zip(*errors, strict=True))])
    yield "model", Table(["Case (cycles)", "Elements", "Measured", "Model", "llvm-mca"], rows)
