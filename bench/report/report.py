"""Runs built benchmarks and writes their results into docs/benchmarks.md and its chart. scripts/bench calls it."""

import argparse
import itertools
import re
import statistics
import subprocess
import sys
from pathlib import Path

import chart
from suites import SUITES, TIER_NAMES, Runner
from tables import MEAN, Page, Table

DOCS = Path(__file__).resolve().parents[2] / "docs"
HEADLINES = {"pixels": "Pixels", "arrays": "Arrays", "breadth": "Breadth", "forms": "Loop forms", "video": "Video"}
FIRST_LATER_KERNEL = "RGB to hue"  # From this one on, the breadth kernels were written to try the compiler untuned.


def first_line(*command):
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.partition("\n")[0]
    except (OSError, subprocess.CalledProcessError):
        return ""


def found_path(build: Path, variable: str) -> str:
    """Empty if CMake found none."""
    found = re.search(rf"^{variable}:\w+=(/.*)$", (build / "CMakeCache.txt").read_text(), re.MULTILINE)
    return found[1] if found else ""


def blend2d_version(build):
    """From the headers beside the package that CMake found; empty if it found none."""
    for prefix in Path(found_path(build, "blend2d_DIR")).parents:
        for header in prefix.glob("include/blend2d/**/api.h"):
            if version := re.search(r"BL_VERSION BL_MAKE_VERSION\((.*)\)", header.read_text()):
                return version[1].replace(", ", ".")
    return ""


def machine(runner, build):
    cpu = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    caches = [f"{int(size) // 1024} KiB {level}"
              for level, name in (("L1", "LEVEL1_DCACHE_SIZE"), ("L2", "LEVEL2_CACHE_SIZE"))
              if (size := first_line("getconf", name)).isdigit()]
    versions = {"g++": first_line("g++", "-dumpfullversion"),
                "clang": first_line(found_path(build, "LOOPSMITH_BENCH_CLANG"), "-dumpversion"),
                "pixman": first_line("pkg-config", "--modversion", "pixman-1"),
                "Orc": first_line("pkg-config", "--modversion", "orc-0.4"),
                "Blend2D": blend2d_version(build)}
    for peer, package in (("libyuv", "libyuv-dev"), ("Halide", "libhalide14-0-dev")):
        versions[peer] = first_line("dpkg-query", "--show", "--showformat=${source:Upstream-Version}", package)
    facts = [f"{cpu['model name']} (family {cpu['cpu family']}, model {cpu['model']})",
             f"best tier {TIER_NAMES[runner.tiers[0]]}", f"{first_line('nproc')} logical cores", *caches]
    if "hypervisor" in cpu["flags"].split():
        facts.append("in a virtual machine")
    software = [f"{name} {version}" for name, version in versions.items() if version]
    return f"- Hardware: {', '.join(facts)}.\n- Software: {', '.join(software)}."


def summarize(name, ratios):
    worst = min(ratios, key=ratios.get)
    behind = sum(ratio < 1 for ratio in ratios.values())
    return [name, f"{statistics.geometric_mean(ratios.values()):.2f}x", f"{statistics.median(ratios.values()):.2f}x",
            f"{behind} of {len(ratios)}", f"{ratios[worst]:.2f}x", worst]


def write_overview(page, tiers, chart_file):
    """The summary and the chart come from the page, so they also cover the suites that were not run."""
    legend = [TIER_NAMES[tiers[0]], "AVX2"]
    rows, panels, most_series = [], {}, 0
    for section, title in HEADLINES.items():
        tables = page.tables(section) + page.tables(section + "-avx2")
        most_series = max(most_series, len(tables))
        for tier, table in zip(legend, tables):
            ratios = table.ratios()
            rows.append(summarize(f"{title}, {tier}", ratios))
            if FIRST_LATER_KERNEL in ratios:
                first_set = dict(itertools.takewhile(lambda item: item[0] != FIRST_LATER_KERNEL, ratios.items()))
                rows.append(summarize(f"{title}, {tier}, first set", first_set))
        panels[section] = [(title, [table.ratios() for table in tables])] if tables else []
    page.replace("summary", Table(["Suite", MEAN, "Median", "Cases below 1x", "Least ratio", "In"], rows))
    chart_file.write_text(chart.draw(legend[:most_series], [
        panels["pixels"] + panels["arrays"] + panels["video"], panels["breadth"] + panels["forms"]]))


def main():
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("suites", nargs="*", help=", ".join(SUITES))
    parser.add_argument("--quick", action="store_true", help="take rough samples, and write to the build folder")
    parser.add_argument("--programs", action="store_true", help="only list the programs to build")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"no suite is named {unknown.pop()}; there are {', '.join(SUITES)}")
    chosen = [SUITES[name] for name in arguments.suites or SUITES]
    programs = [program for _, needed in chosen for program in needed]
    if arguments.programs:
        print(*programs, sep="\n")
        return

    runner = Runner(arguments.build / "bin", arguments.quick, programs[0])
    if "sse2" not in runner.tiers:
        sys.exit("bench: the comparisons need the sse2 tier or a later one")
    sections = {"machine": machine(runner, arguments.build)}
    for suite, _ in chosen:
        for name, table in suite(runner):
            sections[name] = table or "Not measured on this processor."
            print(f"\n{name}\n\n{sections[name]}\n", flush=True)

    # Nothing is written unless every suite succeeded.
    page = Page((DOCS / "benchmarks.md").read_text())
    for name, content in sections.items():
        page.replace(name, content)
    folder = arguments.build if arguments.quick else DOCS
    write_overview(page, runner.tiers, folder / "benchmarks.svg")
    (folder / "benchmarks.md").write_text(page.text)
    print(f"bench: wrote {folder / 'benchmarks.md'} and its chart", file=sys.stderr)


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(f"bench: {Path(error.cmd[0]).name} failed, so the page is unchanged")
