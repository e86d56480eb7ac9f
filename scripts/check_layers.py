"""Checks the library's layers: includes run one way, and only a target's folder knows its processor."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Lowest first. A folder may include itself and those of earlier layers.
LAYERS = [
    ["cache", "specializer/ir"],
    ["specializer/language"],
    ["specializer/math"],
    ["specializer/optimizer", "specializer/scalar"],
    ["specializer/vector"],
    ["specializer/targets/x86", "specializer/targets/arm64"],
    ["specializer/targets"],
    ["specializer/service"],
    ["specializer/inspect", "specializer/text", "specializer/features"],
    ["specializer/assembler", "specializer/c"],
    ["specializer"],
]
# These are written as any user's code is, with their own folder and the public headers.
CLIENTS = ["kernels/audio", "kernels/numeric", "kernels/pixel", "specializer/cli"]
NEUTRAL = ["cache", "specializer/ir", "specializer/language", "specializer/math", "specializer/optimizer",
           "specializer/scalar", "specializer/vector"]

PROCESSOR_NAMES = re.compile(
    r"\b(?:Isa|Feature|Native)::(?!scalar\b)\w+|\bXbyak\b"
    r"|(?i:\b(?:x86\w*|arm64|aarch64|neon|mmx\w*|3dnow|s?sse[\d.]*|avx[\w-]*|vnni|vbmi|f16c|[xyz]mm\d*)\b)"
    r"|\bv?p(?:shuf|madd|mul[hlu]|sad|unpck|erm[bdqwti]|ternlog|dp[bw]|movm?[szm]|alignr|blend|cmp|ack[su]s)\w*")
INCLUDE = re.compile(r'^\s*#\s*include\s*"([^"]+)"')


def folder_of(path: str) -> str:
    """The innermost folder of those above that holds the path; empty if there is none."""
    known = [folder for layer in [*LAYERS, CLIENTS] for folder in layer if path.startswith(folder + "/")]
    return max(known, key=len, default="")


def may_include(folder: str, other: str) -> bool:
    depth = {each: number for number, layer in enumerate(LAYERS) for each in layer}
    return other == folder or (folder in depth and other in depth and depth[other] < depth[folder])


def faults_in(root: Path, path: Path) -> Iterator[str]:
    name = path.relative_to(root).as_posix()
    folder = folder_of(name)
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        if include := INCLUDE.match(line):
            beside = (path.parent / include[1]).resolve()
            header = beside.relative_to(root).as_posix() if beside.exists() else include[1]
            if not may_include(folder, folder_of(header)):
                yield f"{name}:{number}: {folder or 'this folder'} may not include {header}"
        elif folder in NEUTRAL and (word := PROCESSOR_NAMES.search(line)):
            yield f"{name}:{number}: '{word[0]}' belongs in a target's folder"


def main() -> int:
    root = Path(sys.argv[1]).resolve()
    files = [path for top in ("cache", "kernels", "specializer") for path in sorted((root / top).rglob("*"))
             if path.suffix in (".cpp", ".hpp", ".inc")]
    faults = [fault for path in files for fault in faults_in(root, path)]
    print(*faults, sep="\n", end="\n" if faults else "")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
