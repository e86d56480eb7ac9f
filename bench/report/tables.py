"""Markdown tables, as the benchmarks print them and as the pages hold them."""

import re
import statistics
from dataclasses import dataclass

MEAN = "Geometric mean"
SUMMARY = [MEAN, "Median", "Behind", "Least", "In"]
BEHIND = 0.95
Ratios = dict[str, float]


@dataclass
class Table:
    headings: list
    rows: list

    def column(self, heading):
        """Its cells, by the name of their row."""
        index = self.headings.index(heading)
        return {row[0]: row[index] for row in self.rows}

    def ratios(self):
        """The ratio to the fastest peer, by case."""
        return {name: float(cell[:-1]) for name, cell in self.column("Ratio").items() if cell and name != MEAN}

    def without(self, heading):
        kept = [index for index, each in enumerate(self.headings) if each != heading]
        return Table([self.headings[i] for i in kept], [[row[i] for i in kept] for row in self.rows])

    def __str__(self):
        widths = [max(3, *map(len, cells)) for cells in zip(self.headings, *self.rows)]
        rule = ["-" * widths[0]] + ["-" * (width - 1) + ":" for width in widths[1:]]

        def line(cells):
            padded = [cells[0].ljust(widths[0])] + [c.rjust(w) for c, w in zip(cells[1:], widths[1:])]
            return "| " + " | ".join(padded) + " |"

        return "\n".join(map(line, [self.headings, rule, *self.rows]))


def parse(text):
    """Every table in the text."""
    tables = []
    for block in re.findall(r"(?:^\|.*\|\n)+", text, re.MULTILINE):
        headings, _, *rows = ([cell.strip() for cell in line[1:-1].split("|")] for line in block.splitlines())
        tables.append(Table(headings, rows))
    return tables


def side_by_side(tables):
    """The ratios of several runs of one suite, given by heading."""
    columns = [table.column("Ratio") for table in tables.values()]
    return Table(["Case", *tables], [[name] + [column.get(name, "") for column in columns] for name in columns[0]])


def summarize(ratios: Ratios) -> list[str]:
    """The cells under the headings of SUMMARY."""
    worst = min(ratios, key=ratios.__getitem__)
    behind = sum(ratio < BEHIND for ratio in ratios.values())
    return [f"{statistics.geometric_mean(ratios.values()):.2f}x", f"{statistics.median(ratios.values()):.2f}x",
            f"{behind} of {len(ratios)}", f"{ratios[worst]:.2f}x", worst]
