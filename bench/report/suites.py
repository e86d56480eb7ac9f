"""What each suite runs. A suite yields its tables, each with a name, and SUITES describes them."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from machine import clang_version, found_path
from model import model
from tables import BEHIND, SUMMARY, Table, parse, side_by_side, summarize

TIER_NAMES = {"avx512": "AVX-512", "avx2": "AVX2", "sse41": "SSE4.1", "ssse3": "SSSE3", "sse2": "SSE2"}
RACE = Path(__file__).resolve().parents[1] / "race" / "race.py"
Results = Iterator[tuple[str, Table | None]]


class Runner:
    def __init__(self, build: Path, quick: bool, seed: int, any_program: str) -> None:
        self.build = build
        self.folder = build / "bin"
        self.quick = quick
        self.seed = seed
        self.mca = os.environ.get("LLVM_MCA", "llvm-mca-19")
        probe = [self.folder / any_program, "--isa"]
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

    def race(self, *options: str) -> list[dict]:
        """The seed, subject and ratio of each kernel. Short calls reuse the C++ that was compiled for long ones."""
        print("race.py", *options, file=sys.stderr)
        count, seconds = (20, 0.0002) if self.quick else (500, 0.01)
        command = [sys.executable, "-B", RACE, self.folder / "race_bench", count, self.seed, "--json", "--seconds", seconds,
                   "--compiler", found_path(self.build, "LOOPSMITH_BENCH_CLANG"),
                   "--work", self.build / f"race-{clang_version(self.build)}", *options]
        return json.loads(subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, text=True, check=True).stdout)


def race(runner: Runner) -> Results:
    tiers = {TIER_NAMES[runner.tiers[0]]: []}
    if "avx2" in runner.tiers[1:]:
        tiers["AVX2"] = ["--isa", "avx2"]
    runs = {tier + calls: runner.race(*isa, *short)
            for calls, short in (("", []), (", short calls", ["--short"])) for tier, isa in tiers.items()}
    yield "race", Table(["Run", "Seeds", *SUMMARY], [
        [name, f"{run[0]['seed']} to {run[-1]['seed']}", *summarize({f"seed {k['seed']}": k["ratio"] for k in run})]
        for name, run in runs.items()])

    rows = []
    for kernel in zip(*runs.values(), strict=True):
        losses = [f"{result['ratio']:.2f}x" if result["ratio"] < BEHIND else "" for result in kernel]
        if any(losses):
            rows.append([str(kernel[0]["seed"]), kernel[0]["subject"], *losses])
    yield "race-behind", Table(["Seed", "Subject", *runs], rows) if rows else None


def modes(runner: Runner) -> Results:
    yield "modes", runner.tables("modes_bench", seconds=0.01)[0]
    yield "modes-avx2", runner.on_avx2("modes_bench", seconds=0.01)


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


def forms(runner: Runner) -> Results:
    yield "forms", runner.tables("forms_bench")[0]
    yield "forms-avx2", runner.on_avx2("forms_bench")


def video(runner: Runner) -> Results:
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


@dataclass(frozen=True)
class Suite:
    title: str
    run: Callable[[Runner], Results]
    programs: list[str]  # The first takes the harness's options.
    parts: dict[str, tuple[str, str]]  # The title and the method of each table.
    needs: str = ""  # The CMake variable of a peer without which the suite is skipped.


ON_AVX2 = ("On AVX2", "The same cases, with loopsmith and the peers that allow it held to AVX2.")

SUITES = {
    "race": Suite("Generated kernels", race, ["race_bench"], needs="LOOPSMITH_BENCH_CLANG", parts={
        "race": ("All seeds", "Random kernels from `bench/race`, beside the same loops compiled by clang with the same "
                 "constants. The arrays stay in the first-level cache. A short call has 1 to 200 elements, at a random "
                 "offset from a cache line."),
        "race-behind": ("The seeds that are behind", "A cell is empty where the kernel is not behind. "
                        "`scripts/race 1 SEED` races one again, and prints it if it is behind."),
    }),
    "pixels": Suite("Compositing", pixels, ["pixel_bench"], {
        "pixels": ("On the best tier", "256x256 pixels through `Pipeline`. Where a case reads its destination, that is "
                   "restored between runs, outside the timing."),
        "pixels-avx2": ON_AVX2,
        "pixels-fast": ("With fast precision", "`Precision::fast`, against the same exact peers."),
        "pixels-sizes": ("By size", "Ratios on the best tier. Small images are drawn many at a time, so that no peer's "
                         "branches are learned. The largest leave the caches."),
        "pixels-sse": ("On SSSE3 and SSE2", '"Fastest" includes Blend2D and libyuv, held to the same tier. libyuv '
                       "converts YUV in plain C below SSSE3."),
        "pixels-scalar": ("On the scalar path", "Without generated code, beside the SSE2 tier. The ratio is to pixman."),
        "pixels-compile": ("Constructing a pipeline", "The time to construct a `Pipeline` for SrcOver, in turns with "
                           "Orc's compiler."),
    }),
    "modes": Suite("Every blend mode, 8x8 to 256x256", modes, ["modes_bench"], needs="blend2d_DIR", parts={
        "modes": ("On the best tier", "Each mode that Blend2D has too, through a prepared `Pipeline` and in one call of "
                  "`composite`. The few cases in which Blend2D gives opacity or a mask another meaning are left out."),
        "modes-avx2": ON_AVX2,
    }),
    "video": Suite("Video conversion and resizing", video, ["video_bench"], {
        "video": ("On the best tier", "The time of one frame through `px::resize` and its kin; 1080p unless stated. As "
                  "the peers do, the jobs treat `bgra` as premultiplied."),
        "video-avx2": ("On AVX2", "The same cases on AVX2. OpenCV is not held to it."),
        "video-other": ("Tone mapping, blurs and turns", "The time of one frame, on the best tier."),
        "video-first": ("From nothing to the first frame", "The time to set a job up, compiling included, and to run "
                        "it once."),
        "video-sweep": ("Random jobs", "Formats, sizes and filters are drawn from a seeded generator. The jobs with the "
                        "least ratios are named."),
    }),
    "breadth": Suite("Everyday kernels", breadth, ["breadth_bench"], {
        "breadth": ("On the best tier", "Kernels in plain arithmetic, mostly on `int` and `float`, none of them adapted "
                    "to loopsmith's compiler; 256x16 elements, with `exact` precision. \"Ratio\" is over the better "
                    'compiler with the parameters given at run time, and the "fixed" columns have them as constants.'
                    "\n\nEach kernel stands in `bench/breadth` beside a C++ loop that is written for the vectorizer: "
                    "`__restrict`, narrow types, pixels as words, a prebuilt table for gamma, and glibc's vector math "
                    "library. That library fuses multiplications with additions, which `exact` does not. A divisor "
                    "given at run time uses C++'s own `%`."),
        "breadth-avx2": ON_AVX2,
        "breadth-sizes": ("By size", "Ratios on the best tier, with the parameters given at run time."),
    }),
    "arrays": Suite("Array arithmetic", arrays, ["arrays_bench", "tiers_bench"], {
        "arrays": ("On the best tier", "4,096 elements."),
        "arrays-avx2": ON_AVX2,
        "arrays-sizes": ("By length", "Ratios on the best tier."),
        "arrays-old-tiers": ("On the oldest tiers", "The MMX and SSE tiers, beside C++ that is not vectorized."),
        "arrays-scalar": ("On the scalar path", "Without generated code, beside the SSE2 tier."),
    }),
    "forms": Suite("Audio, query and raster loops", forms, ["forms_bench"], {
        "forms": ("On the best tier", "Loops with rates, wide records, bit fields, inner loops, state and compaction, "
                  "from `bench/forms`. The peers are C++ loops that are written for speed, with intrinsics for the "
                  "bitmaps and the selection vector."),
        "forms-avx2": ON_AVX2,
    }),
    "interfaces": Suite("Interfaces", interfaces, ["drawing_bench", "calls_bench", "sweep_bench"], {
        "calls": ("Calling a kernel", """The time of one call of a kernel that scales, limits and rounds 16-bit samples. \
The ratio is that of the handle.

- Handle: `fn(out, in, bias, count)`.
- Pointer: `fn.pointer()` with `fn.context()`.
- Spans: `fn(out, in, bias)`, which checks lengths and overlap.
- Request: `ls::specialize(...)`, a cache hit, and then the call.
- Builder: a `DynamicFunction` from a `Builder`, with a list of slots.
- Text: a `DynamicFunction` from a `TextKernel`, through the checked `call`.
- C pointer and C checked: `ls_function_pointer` and `ls_call`.
- Scalar: the handle, on the scalar path."""),
        "spans": ("Short spans", "The time of one SrcOver call. The destination is not restored between runs."),
        "threads": ("Two threads", "`Pipeline::run_bands` beside `Pipeline::run`."),
        "sweep": ("Every format and mode", "Each format is drawn from and, if it can be written, onto, in all 28 modes, "
                  "with and without a mask. The other image is `bgra8_premul`, and the size is 256x16. pixman takes "
                  'part wherever it has the format and gives the mask the same meaning. "In" names the case that the '
                  "figure to its left comes from."),
        "sweep-avx2": ("Every format and mode on AVX2", ON_AVX2[1]),
    }),
    "latency": Suite("Compile and cache latency", latency, ["drawing_bench", "latency_bench"], {
        "compile": ("From a description to a function", "SrcOver as a small kernel of its own; a warm compile includes "
                    "freeing the result. This table and the next two come from Google Benchmark, with repetitions in "
                    "random order, and a figure is the mean of the best repetition."),
        "growth": ("By size of kernel", "A chain of float multiplications and additions with more live values than "
                   "there are registers. Each pair of operations has a constant of its own, so the graph has half as "
                   "many nodes again."),
        "hits": ("Cache hits", "The time of one `ls::specialize`, handle included, beside a lookup in a "
                 "`std::unordered_map` under a mutex."),
    }),
    "model": Suite("The cost model", model, ["breadth_bench", "clock_bench"], {
        "model": ("Cycles of one pass", 'For each everyday kernel whose loop has no branch inside. "Measured" is from a '
                  "row of 1,024 elements, and so includes a share of the call. The clock rate is that of a chain of "
                  "multiplications."),
    }),
}
