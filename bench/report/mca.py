"""Runs llvm-mca, which simulates a processor's pipeline."""

import re
import subprocess
from collections.abc import Sequence

ITERATIONS = 40


def name_of(program: str) -> str:
    """With its major version."""
    about = subprocess.run([program, "--version"], stdout=subprocess.PIPE, text=True, check=True).stdout
    return " ".join(["llvm-mca", *re.findall(r"LLVM version (\d+)", about)])


def cycles_of(program: object, loops: Sequence[str], *options: str, prefix: str = "") -> list[float]:
    """Of one pass of each loop. Two lengths of run cancel the time that it takes to fill the pipeline."""
    text = prefix + "".join(f"# LLVM-MCA-BEGIN\n{loop}\n# LLVM-MCA-END\n" for loop in loops)

    def totals(iterations: int) -> list[int]:
        command = [str(program), *options, f"-iterations={iterations}", "-instruction-info=0", "-resource-pressure=0"]
        report = subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout
        return [int(total) for total in re.findall(r"Total Cycles: +(\d+)", report)]

    return [(long - short) / ITERATIONS for short, long in zip(totals(ITERATIONS), totals(2 * ITERATIONS), strict=True)]
