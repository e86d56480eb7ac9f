"""Describes the processor, and the peers that a build of the benchmarks uses."""

import re
import subprocess
from pathlib import Path

# A peer's library, the file that has its version, from a folder above the library, and the parts of that version.
PEERS = {
    "Blend2D": ("blend2d", "include/blend2d/**/api.h", r"BL_VERSION BL_MAKE_VERSION\((\d+), (\d+), (\d+)\)"),
    "pixman": ("pixman-1", "pkgconfig/pixman-1.pc", r"Version: (\S+)"),
    "Orc": ("orc-0.4", "pkgconfig/orc-0.4.pc", r"Version: (\S+)"),
    "FFmpeg": ("swscale", "include/**/libavutil/ffversion.h", r'FFMPEG_VERSION "n?([^"-]+)'),
    "zimg": ("zimg", "pkgconfig/zimg.pc", r"Version: (\S+)"),
    "OpenCV": ("opencv_core", "include/opencv*/opencv2/core/version.hpp",
               r"CV_VERSION_MAJOR +(\d+)\s.*MINOR +(\d+)\s.*REVISION +(\d+)"),
    "libyuv": ("yuv", "include/libyuv/version.h", r"LIBYUV_VERSION (\d+)"),
}


def first_line(*command: str) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.partition("\n")[0]
    except (OSError, subprocess.CalledProcessError):
        return ""


def found_path(build: Path, variable: str) -> str:
    """Empty if CMake found none."""
    found = re.search(rf"^{variable}:\w+=(/.*)$", (build / "CMakeCache.txt").read_text(), re.MULTILINE)
    return found[1] if found else ""


def clang_version(build: Path) -> str:
    return first_line(found_path(build, "LOOPSMITH_BENCH_CLANG"), "-dumpversion")


def version_near(library: Path, pattern: str, parts: str) -> str:
    for folder in library.parents:
        for file in folder.glob(pattern):
            if version := re.search(parts, file.read_text()):
                return ".".join(version.groups())
    return "of an unknown version"


def linked_peers(build: Path, program: str) -> list[str]:
    """With their versions. The link command tells which of several copies of a library is the one in use."""
    rule = re.search(rf"^build bin/{program}:.*", (build / "build.ninja").read_text(), re.MULTILINE)
    return [f"{name} {version_near(Path(path[1]), pattern, parts)}" for name, (library, pattern, parts) in PEERS.items()
            if rule and (path := re.search(rf" (/\S*/lib{re.escape(library)}\.(?:so|a))\b", rule[0]))]


def describe(build: Path, best_tier: str) -> str:
    cpu = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    caches = [f"{int(size) // 1024} KiB {level}"
              for level, name in (("L1", "LEVEL1_DCACHE_SIZE"), ("L2", "LEVEL2_CACHE_SIZE"))
              if (size := first_line("getconf", name)).isdigit()]
    hardware = [f"{cpu['model name']} (family {cpu['cpu family']}, model {cpu['model']})",
                f"best tier {best_tier}", f"{first_line('nproc')} logical cores", *caches]
    if "hypervisor" in cpu["flags"].split():
        hardware.append("in a virtual machine")
    compilers = {"g++": first_line(found_path(build, "LOOPSMITH_BENCH_GCC") or "g++", "-dumpfullversion"),
                 "clang": clang_version(build),
                 "Halide": first_line("dpkg-query", "--show", "--showformat=${source:Upstream-Version}", "libhalide14-0-dev")}
    lines = {"Hardware": hardware,
             "Compilers": [f"{name} {version}" for name, version in compilers.items() if version],
             "Compositing peers": linked_peers(build, "pixel_bench"),
             "Video peers": linked_peers(build, "video_bench")}
    return "\n".join(f"- {name}: {', '.join(facts)}." for name, facts in lines.items() if facts)
