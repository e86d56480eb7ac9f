"""Runs built benchmarks, and writes docs/benchmark-data.md and the figures of docs/benchmarks.md. scripts/bench calls it."""

import argparse
import subprocess
import sys
from pathlib import Path

import pages
from machine import describe, found_path
from suites import SUITES, TIER_NAMES, Runner, Suite


def with_peers(names: list[str], build: Path) -> dict[str, Suite]:
    chosen = {}
    for name in names:
        suite = SUITES[name]
        if suite.needs and not found_path(build, suite.needs):
            print(f"bench: skipping {name}, as CMake found no {suite.needs}", file=sys.stderr)
        else:
            chosen[name] = suite
    return chosen


def measure(chosen: dict[str, Suite], runner: Runner, folder: Path) -> list[str]:
    """Writes the pages after each suite. Returns the suites that failed, which keep their old tables."""
    best_tier = TIER_NAMES[runner.tiers[0]]
    machine = describe(runner.build, best_tier)
    tables, failed = pages.read_tables(), []
    for key, suite in chosen.items():
        try:
            results = {name: table for name, table in suite.run(runner) if table}
        except (subprocess.CalledProcessError, FileNotFoundError) as error:
            print(f"bench: {key}: {error}", file=sys.stderr)
            failed.append(key)
            continue
        for name, table in results.items():
            print(f"\n{name}\n\n{table}\n", flush=True)
        tables = {name: table for name, table in tables.items() if name not in suite.parts} | results
        pages.write(folder, tables, machine, best_tier)
    return failed


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("suites", nargs="*", help=", ".join(SUITES))
    parser.add_argument("--quick", action="store_true", help="take rough samples, and write to the build folder")
    parser.add_argument("--seed", type=int, default=990001, help="of the first generated kernel (default: %(default)s)")
    parser.add_argument("--programs", action="store_true", help="only list the programs to build")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"no suite is named {unknown.pop()}; there are {', '.join(SUITES)}")
    if not (arguments.build / "build.ninja").exists():
        parser.error(f"{arguments.build} is not a Ninja build folder")
    chosen = with_peers(arguments.suites or list(SUITES), arguments.build)
    programs = list(dict.fromkeys(program for suite in chosen.values() for program in suite.programs))
    if not programs:
        sys.exit("bench: no suite is left to run")
    if arguments.programs:
        print(*programs, sep="\n")
        return
    if missing := [program for program in programs if not (arguments.build / "bin" / program).exists()]:
        sys.exit(f"bench: first build {' '.join(missing)}")

    runner = Runner(arguments.build, arguments.quick, arguments.seed, programs[0])
    if "sse2" not in runner.tiers:
        sys.exit("bench: the comparisons need the sse2 tier or a later one")
    folder = arguments.build if arguments.quick else pages.DOCS
    if failed := measure(chosen, runner, folder):
        sys.exit(f"bench: these suites failed, and keep their old tables: {', '.join(failed)}")
    print(f"bench: wrote {pages.PAGE}, {pages.DATA} and {pages.CHART} in {folder}", file=sys.stderr)


if __name__ == "__main__":
    main()
