"""Compiles kernels as C++, and has race_bench time them beside their texts."""

import hashlib
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from random import Random

from kernel import Kernel
from values import CPP_PRELUDE

# Like Precision::exact, these change no result. They let floating-point loops be vectorized.
FLAGS = ["-std=c++20", "-O3", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math", "-fopenmp-simd", "-w"]
BATCH = 50
LONGEST_SHORT_CALL = 200


class PeerError(Exception):
    """The C++ compiler gave a wrong result."""


def run(*command: object, text: str = "", variables: dict[str, str] | None = None) -> str:
    environment = os.environ | (variables or {})
    words = [str(word) for word in command]
    return subprocess.run(words, input=text, stdout=subprocess.PIPE, text=True, check=True, env=environment).stdout


@dataclass(frozen=True)
class Track:
    program: Path
    compiler: str
    work: Path
    seconds: float
    isa: str  # Empty for the best tier, and -march=native.
    is_short: bool = False

    def compiled(self, kernels: Sequence[Kernel], *options: str) -> list[Path]:
        """For each kernel, the file that has it as the function k0, k1 and so on. Files are kept for later runs."""

        def batch(first: int) -> list[Path]:
            some = kernels[first : first + BATCH]
            source = CPP_PRELUDE + "".join(each.cpp(f"k{first + i}") for i, each in enumerate(some))
            command = [self.compiler, *FLAGS, *options, "-x", "c++", "-"]
            path = self.work / hashlib.sha1(repr((command, source)).encode()).hexdigest()
            if not path.exists():
                run(*command, "-o", path.with_suffix(".part"), text=source)
                path.with_suffix(".part").rename(path)
            return [path] * len(some)

        self.work.mkdir(parents=True, exist_ok=True)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return [path for paths in pool.map(batch, range(0, len(kernels), BATCH)) for path in paths]

    def job(self, index: int, kernel: Kernel, library: object, text: str) -> str:
        random = Random(kernel.seed)
        extent = (random.randint(1, LONGEST_SHORT_CALL), random.randrange(16))
        numbers = [*(extent if self.is_short else (kernel.usual_count(), 0))]
        numbers += [float(each) for bounds in kernel.argument_bounds() for each in bounds]
        return f"{library}\tk{index} {' '.join(map(str, numbers))}\t{text}\n"

    def ratios(
        self,
        kernels: Sequence[Kernel],
        text: Callable[[Kernel], str] = Kernel.text,
        isa: str = "",
        variables: dict[str, str] | None = None,
    ) -> list[float]:
        """The speed of each text over that of its C++. Raises if their outputs differ."""
        march = "x86-64-v3" if self.isa == "avx2" else "native"
        options = [f"-march={march}", "-shared", "-fPIC", "-nostdlib", "-falign-loops=32"]
        tier = ["--isa", isa or self.isa] if isa or self.isa else []

        def race(some: Sequence[Kernel], *more: str) -> str:
            libraries = self.compiled(some, *options, *more)
            jobs = "".join(self.job(i, each, libraries[i], text(each)) for i, each in enumerate(some))
            return run(self.program, "--seconds", self.seconds, *tier, text=jobs, variables=variables)

        try:
            answers = race(kernels)
        except subprocess.CalledProcessError as error:
            if error.cmd[0] != str(self.program) or error.returncode < 0:
                raise
            # The answers stop at the kernel that failed. Compilers have faults too, so plain loops decide.
            kernel = kernels[len(error.stdout.splitlines())]
            print(f"race: seed {kernel.seed} failed: {text(kernel)}", file=sys.stderr)
            race([kernel], "-fno-tree-vectorize", "-fno-tree-slp-vectorize")
            raise PeerError(f"{self.compiler} vectorizes seed {kernel.seed} wrongly; choose other seeds") from error
        return [float(theirs) / float(ours) for ours, theirs in map(str.split, answers.splitlines())]

    def listings(self, kernels: Sequence[Kernel], isa: str, variables: dict[str, str]) -> list[str]:
        jobs = "".join(self.job(i, each, "", each.text()) for i, each in enumerate(kernels))
        return run(self.program, "--listing", "--isa", isa, text=jobs, variables=variables).split("@ k")[1:]
