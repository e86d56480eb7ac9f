"""The data file, which holds every table, and the summary and the chart, which are made from those tables."""

import re
import textwrap
from pathlib import Path

import chart
from suites import SUITES
from tables import SUMMARY, Ratios, Table, parse, summarize

DOCS = Path(__file__).resolve().parents[2] / "docs"
PAGE, DATA, CHART = "benchmarks.md", "benchmark-data.md", "benchmarks.svg"
SUMMARIZED = ("pixels", "modes", "video", "breadth", "arrays", "forms")
CHART_COLUMNS = (("pixels", "video", "arrays", "forms"), ("breadth",))
INTRODUCTION = f"""# Benchmark data

`scripts/bench` generates this file from `bench/report/suites.py` and its measurements. [Benchmarks]({PAGE}) has
the summary, the machine and the method.

"Ratio" is loopsmith's speed over that of the fastest peer, and "Target" the ratio that the case aims for. M/s is
millions of pixels or elements in a second. A peer's cell is empty where it does not run the case."""
Tables = dict[str, Table]


def read_tables() -> Tables:
    text = (DOCS / DATA).read_text() if (DOCS / DATA).exists() else ""
    return {name: parse(table)[0] for name, table in re.findall(r"<!-- table (\S+) -->\s+((?:\|.*\n)+)", text)}


def data_file(tables: Tables) -> str:
    blocks = [INTRODUCTION]
    for key, suite in SUITES.items():
        if names := [name for name in suite.parts if name in tables]:
            blocks += [f"## {suite.title}", f"From `scripts/bench {key}`."]
        for name in names:
            title, method = suite.parts[name]
            lines = [textwrap.fill(line, 120, break_on_hyphens=False) for line in method.splitlines()]
            blocks += [f"### {title}", "\n".join(lines), f"<!-- table {name} -->", str(tables[name])]
    return "\n\n".join(blocks) + "\n"


def by_tier(tables: Tables, suite: str, best_tier: str) -> dict[str, Ratios]:
    names = {suite: best_tier, f"{suite}-avx2": "AVX2"}
    return {tier: tables[name].ratios() for name, tier in names.items() if name in tables}


def summary(tables: Tables, best_tier: str) -> Table:
    rows = []
    if "race" in tables:
        rows += [[f"{SUITES['race'].title}, first try, {run}", *cells] for run, *cells in tables["race"].without("Seeds").rows]
    rows += [[f"{SUITES[suite].title}, {tier}", *summarize(ratios)]
             for suite in SUMMARIZED for tier, ratios in by_tier(tables, suite, best_tier).items()]
    if "compile" in tables:
        rows.append(["Compile time, beside Orc", *summarize(tables["compile"].ratios())])
    return Table(["Set", *SUMMARY], rows)


def draw_chart(tables: Tables, best_tier: str) -> str:
    sets = {suite: by_tier(tables, suite, best_tier) for column in CHART_COLUMNS for suite in column}
    return chart.draw(list(max(sets.values(), key=len)), [
        [(SUITES[suite].title, list(sets[suite].values())) for suite in column if sets[suite]] for column in CHART_COLUMNS])


def with_block(page: str, name: str, content: object) -> str:
    found = re.search(rf"<!-- begin {name} -->\n(.*?)<!-- end {name} -->", page, re.DOTALL)
    if not found:
        raise LookupError(f"{PAGE} has no markers for the block '{name}'")
    return f"{page[:found.start(1)]}\n{content}\n\n{page[found.end(1):]}"


def write(folder: Path, tables: Tables, machine: str, best_tier: str) -> None:
    (folder / DATA).write_text(data_file(tables))
    page = with_block((DOCS / PAGE).read_text(), "machine", machine)
    (folder / PAGE).write_text(with_block(page, "summary", summary(tables, best_tier)))
    (folder / CHART).write_text(draw_chart(tables, best_tier))
