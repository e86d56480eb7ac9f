"""What each suite runs. A suite yields the sections of the page, each as a name and a table."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator

from model import model
from tables import Table, parse, side_by_side

TIER_NAMES = {"avx512": "AVX-512", "avx2": "AVX2", "sse41": "SSE4.1", "ssse3": "SSSE3", "sse2": "SSE2"}


class Runner:
    def __init__(self, folder, quick, any_program):
        self.folder = folder
        self.quick = quick
        self.mca = os.environ.get("LLVM_MCA", "llvm-mca-19")
        probe = [folder / any_program, "--isa"]
        self.tiers = [tier for tier in TIER_NAMES
                      if subprocess.run([*probe, tier, "--help"], capture_output=True, check=False).returncode == 0]

    def output(self, program, *options):
        print(program, *options, file=sys.stderr)
        return subprocess.run([self.folder / program, *options], stdout=subprocess.PIPE, text=True, check=True).stdout

    def tables(self, program, *options, seconds=0.04):
        return parse(self.output(program, *options, "--seconds", str(seconds / 50 if self.quick else seconds)))

    def on_avx2(self, program, *options, **timing):
        """The first table on the avx2 tier, where that is not the best one, which the targets are for."""
        if "avx2" not in self.tiers[1:]:
            return None
        return self.tables(program, *options, "--isa", "avx2", **timing)[0].without("Target")

    def by_size(self, program, sizes, *options):
        """Ratios at each size. An odd width also starts one element past a cache line."""
        tables = {}
        for size in sizes:
            odd = int(size.split("x")[0]) % 2
            heading = size + (", unaligned" if odd else "")
            tables[heading] = self.tables(program, *options, "--size", size, "--offset", str(odd), seconds=0.02)[0]
        return side_by_side(tables)


def pixels(runner):
    throughput = ("--filter", "!fast,Scalar path,Compile,One pixel")
    yield "pixels", runner.tables("pixel_bench", *throughput)[0]
    yield "pixels-avx2", runner.on_avx2("pixel_bench", *throughput)
    for section, cases in (("fast", "fast"), ("scalar", "Scalar path"), ("compile", "Compile")):
        yield f"pixels-{section}", runner.tables("pixel_bench", "--filter", cases)[0]
    large = ["640x360"] if runner.quick else ["1920x1080", "3840x2160"]
    yield "pixels-sizes", runner.by_size("pixel_bench", ["16x16", "37x37", "255x255", *large], *throughput)

    # Blend2D and libyuv are in these runs too, so the ratio to the fastest peer is not that to these two.
    runs = {tier: runner.tables("pixel_bench", *throughput, "--isa", tier, seconds=0.02)[0] for tier in ("ssse3", "sse2")}
    columns = {}
    for tier, table in runs.items():
        ours = table.column("loopsmith")
        for peer in ("pixman", "Orc"):
            columns[f"{TIER_NAMES[tier]} to {peer}"] = {
                case: f"{float(ours[case]) / float(rate):.2f}x" for case, rate in table.column(peer).items() if rate}
        columns[f"{TIER_NAMES[tier]} to fastest"] = table.column("Ratio")
    rows = [[case] + [column.get(case, "") for column in columns.values()] for case in ours]
    yield "pixels-sse", Table(["Case", *columns], rows)


def arrays(runner):
    yield "arrays", runner.tables("arrays_bench")[0]
    yield "arrays-avx2", runner.on_avx2("arrays_bench")
    yield "arrays-sizes", runner.by_size("arrays_bench", ["256", "1001", "2073600"])
    yield from zip(("arrays-old-tiers", "arrays-scalar"), runner.tables("tiers_bench"))


def breadth(runner):
    yield "breadth", runner.tables("breadth_bench")[0]
    yield "breadth-avx2", runner.on_avx2("breadth_bench")
    large = "640x360" if runner.quick else "1920x1080"
    yield "breadth-sizes", runner.by_size("breadth_bench", ["16x16", "255x17", large])


def forms(runner: Runner) -> Iterator[tuple[str, Table | None]]:
    yield "forms", runner.tables("forms_bench")[0]
    yield "forms-avx2", runner.on_avx2("forms_bench")


def video(runner: Runner) -> Iterator[tuple[str, Table | None]]:
    names = ("video", "video-other", "video-first", "video-sweep")
    yield from zip(names, runner.tables("video_bench", seconds=0.1), strict=True)
    yield "video-avx2", runner.on_avx2("video_bench", "--filter", "!Other,First frame,Sweep", seconds=0.1)


def interfaces(runner):
    yield "calls", runner.tables("calls_bench")[0]
    yield from zip(("spans", "threads"), runner.tables("drawing_bench"))
    yield "sweep", runner.tables("sweep_bench", seconds=0.0002)[0]
    yield "sweep-avx2", runner.on_avx2("sweep_bench", seconds=0.0002)


def latency(runner):
    repetitions, seconds = (1, 0.005) if runner.quick else (5, 0.05)
    report = json.loads(runner.output(
        "latency_bench", "--benchmark_format=json", "--benchmark_enable_random_interleaving=true",
        f"--benchmark_repetitions={repetitions}", f"--benchmark_min_time={seconds}"))
    samples = [each for each in report["benchmarks"] if each["run_type"] == "iteration" and "error_message" not in each]

    def best(name):
        """In the benchmark's own unit, for one thread's iteration."""
        return min(s["real_time"] * s["threads"] for s in samples if (s["name"] + "/").startswith(name + "/"))

    def row(case, ours, peer, target):
        return [case, f"{best(ours):.1f}", f"{best(peer):.1f}", f"{best(peer) / best(ours):.2f}x", f"{target:.2f}x"]

    warm = [row(f"SrcOver, warm, {TIER_NAMES[tier]}", f"warm_compile/{tier}", "warm_compile/orc", 4)
            for tier in ("avx512", "avx2", "sse2") if tier in runner.tiers]
    cold = row("SrcOver, first request in a process", "cold_compile/loopsmith", "cold_compile/orc", 2)
    yield "compile", Table(["Case (us)", "loopsmith", "Orc", "Ratio", "Target"], [*warm, cold])

    times = {int(s["name"].split("/")[1]): best(s["name"]) for s in samples if s["name"].startswith("compile_by_size/")}
    yield "growth", Table(["Operations", "us", "ns for each"],
                          [[str(n), f"{time:.0f}", f"{1000 * time / n:.0f}"] for n, time in sorted(times.items())])

    hits = [row(f"Keys: {keys}, threads: {threads}",
                *(f"{name}/keys:{keys}/real_time/threads:{threads}" for name in ("hit", "mutex_and_map")), 1)
            for threads in (1, 2) for keys in (1, 256)]
    yield "hits", Table(["Case (ns)", "loopsmith", "Mutex and map", "Ratio", "Target"], hits)


# Each suite, and the programs that it runs. The first program of any suite takes the harness's options.
SUITES = {
    "pixels": (pixels, ["pixel_bench"]),
    "arrays": (arrays, ["arrays_bench", "tiers_bench"]),
    "breadth": (breadth, ["breadth_bench"]),
    "model": (model, ["breadth_bench", "clock_bench"]),
    "forms": (forms, ["forms_bench"]),
    "video": (video, ["video_bench"]),
    "interfaces": (interfaces, ["drawing_bench", "calls_bench", "sweep_bench"]),
    "latency": (latency, ["drawing_bench", "latency_bench"]),
}
