#!/usr/bin/env python3
"""Estimates, with llvm-mca, the cycles for each element of NEON kernels, beside clang's loops and the peers' rows.

Prints a Markdown table. These are a simulator's figures for loops whose data is in the cache, not measurements.
"""

import argparse
import re
import statistics
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "report"))
from mca import cycles_of

ROOT = Path(__file__).resolve().parents[2]
# The compiler takes its table of costs from the processor's identification register.
CORES = {"neoverse-n1": 0x410FD0C0, "neoverse-v2": 0x410FD4F0}
FLAGS = ["-std=c++20", "-O3", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math", "-fopenmp-simd",
         "-mllvm", "-inline-threshold=100000"]  # So that every loop sees its constants.
PEER_ROWS = {
    "SrcOver": {"libyuv": "ARGBBlendRow_NEON"},
    "I420 to BGRA": {"libyuv": "I422ToARGBRow_NEON"},
    "NV12 to BGRA": {"libyuv": "NV12ToARGBRow_NEON"},
}
SIZES = {"b": 1, "h": 2, "s": 4, "w": 4, "d": 8, "x": 8, "q": 16, "z": 16}  # SVE registers of V2 have 16 bytes.


@dataclass
class Loop:
    instructions: list[str]
    elements: float


@dataclass
class Kernel:
    name: str
    function: str
    stored: int
    loaded: int
    loop: Loop


def run(*command: object, text: str | None = None) -> str:
    return subprocess.run([str(word) for word in command], input=text, stdout=subprocess.PIPE, text=True,
                          check=True).stdout


def kernels_of(listings: str) -> Iterator[Kernel]:
    for part in listings.split("@\t")[1:]:
        header, heading, code = part.split("\n", 2)
        name, function, stored, loaded = header.split("\t")
        count, elements = map(int, re.findall(r"loop of (\d+) .* for (\d+) elements", heading)[0])
        lines = [line.split("//")[0].strip() for line in code.split(".Lloop:\n")[1].splitlines()]
        body = [line for line in lines if line and not line.endswith(":")][:count]
        yield Kernel(name, function, int(stored), int(loaded), Loop(body, elements))


def bytes_moved(instruction: str) -> int:
    """By a load or store, unless it is of the stack."""
    mnemonic, operands = instruction.split(None, 1)
    if re.search(r"\[(sp|x29)\b", operands):
        return 0
    if scalable := re.match(r"{ z\d+\.([bhsd])", operands):
        count = int(mnemonic[2])
        return count * SIZES["z"] // SIZES[scalable[1]] * SIZES[mnemonic[-1]]
    if operands.startswith("{"):
        lanes = re.findall(r"v\d+\.(\d*)([bhsd])", operands)
        return sum((1 if mnemonic.endswith("r") else int(count or 1)) * SIZES[size] for count, size in lanes)
    if narrow := re.fullmatch(r"(?:ld|st)u?rs?([bhw])", mnemonic):
        return SIZES[narrow[1]]
    return SIZES[operands[0]] * (2 if "p" in mnemonic else 1)


def functions_of(tools: Path, binary: Path) -> dict[str, list[tuple[int, str]]]:
    functions: dict[str, list[tuple[int, str]]] = {}
    for line in run(tools / "llvm-objdump", "-d", "-C", "--no-show-raw-insn", "--mattr=+all", binary).splitlines():
        if start := re.match(r"[0-9a-f]+ <(?:void )?(?:\w+::)?([\w<>]+?)(?:\(.*)?>:", line):
            code = functions.setdefault(start[1], [])
        elif found := re.match(r"\s+([0-9a-f]+):\s+(.*?)(?:<|//|$)", line):
            code.append((int(found[1], 16), found[2].strip()))
    return functions


def is_straight(loop: Loop) -> bool:
    return not any(re.match(r"(b|b\.\w+|[ct]bn?z)\s", text) for text in loop.instructions[:-1])


def main_loop(code: list[tuple[int, str]], kernel: Kernel) -> Loop | None:
    """The innermost loop, without branches if there is one, that moves the bytes of most elements at a time.

    None if there is no loop that calls no function, since a call cannot be simulated.
    """
    loops, previous = [], -1
    for end, instruction in code:
        jump = re.fullmatch(r"(?:b(?:\.\w+)?|[ct]bn?z)\s.*?0x([0-9a-f]+)", instruction)
        if not jump or not previous < int(jump[1], 16) <= end:
            continue
        body = [text for address, text in code if int(jump[1], 16) <= address <= end]
        if any(text.startswith("ret") for text in body):
            continue
        previous = end
        prefix, size = ("st", kernel.stored) if kernel.stored else ("ld", kernel.loaded)
        moved = sum(bytes_moved(text) for text in body if text.startswith(prefix))
        loops.append(Loop([re.sub(r"(?<=\s)0x[0-9a-f]+$", ".", text) for text in body], moved / size))
    loops = [loop for loop in loops if loop.elements and not any(text.startswith("bl\t") for text in loop.instructions)]
    return max(loops, key=lambda loop: (is_straight(loop), loop.elements), default=None)


def estimate(options: argparse.Namespace, core: str) -> dict[str, dict[str, float]]:
    """By kernel and then by contender."""
    clang = options.work / f"{core}.o"
    source = Path(__file__).with_name("loops.cpp")
    if not (options.reuse and clang.exists()):
        run(options.llvm / "clang++", "--no-default-config", "--target=aarch64-linux-gnu", "--gcc-toolchain=/usr",
            f"-mcpu={core}", *FLAGS, f"-I{ROOT}", f"-I{ROOT}/include", "-c", source, "-o", clang)
    functions = functions_of(options.llvm, clang)
    for peer in options.peers:
        functions |= functions_of(options.llvm, peer)

    loops: dict[tuple[str, str], Loop] = {}
    for kernel in kernels_of(run("qemu-aarch64", "-cpu", f"max,midr={CORES[core]}", options.program)):
        loops[kernel.name, "loopsmith"] = kernel.loop
        for who, function in {"clang": kernel.function, **PEER_ROWS.get(kernel.name, {})}.items():
            if function in functions and (loop := main_loop(functions[function], kernel)):
                loops[kernel.name, who] = loop
    results: dict[str, dict[str, float]] = {}
    bodies = ["\n".join(loop.instructions) for loop in loops.values()]
    simulated = cycles_of(options.llvm / "llvm-mca", bodies, "-mtriple=aarch64", f"-mcpu={core}")
    for ((name, who), loop), cycles in zip(loops.items(), simulated, strict=True):
        results.setdefault(name, {})[who] = cycles / loop.elements
        path = options.work / re.sub(r"[^\w.]+", "_", f"{name}.{core}.{who}.s")
        path.write_text(f"// {loop.elements:g} elements\n" + "\n".join(loop.instructions) + "\n")
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="estimate_listings, built for AArch64")
    parser.add_argument("--llvm", type=Path, default=Path("/usr/lib/llvm-19/bin"),
                        help="the folder with clang++, llvm-mca and llvm-objdump")
    parser.add_argument("--peers", type=Path, nargs="*", default=[], help="libyuv's row_neon64.cc, compiled")
    parser.add_argument("--work", type=Path, default=ROOT / "build/estimates", help="where each loop is left")
    parser.add_argument("--reuse", action="store_true", help="take clang's loops from the last run")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    by_core = [estimate(options, core) for core in CORES]

    print("| Kernel | Beside | N1: loopsmith | other | ratio | V2: loopsmith | other | ratio |\n|---|---|" + "--:|" * 6)
    for name, row in by_core[0].items():
        for who in [who for who in row if who != "loopsmith"] or ["no loop to simulate"]:
            cells = [f"{own:.2f} | {other:.2f} | {other / own:.2f}" if other else f"{own:.2f} | |"
                     for own, other in ((each[name]["loopsmith"], each[name].get(who)) for each in by_core)]
            print(f"| {name} | {who} | {' | '.join(cells)} |")
    for core, results in zip(CORES, by_core, strict=True):
        ratios = [row["clang"] / row["loopsmith"] for row in results.values() if "clang" in row]
        print(f"\n{core}: {statistics.geometric_mean(ratios):.2f}x clang by the geometric mean of {len(ratios)} rows, "
              f"of which {sum(ratio < 0.9 for ratio in ratios)} are under 0.9x.")


if __name__ == "__main__":
    main()
