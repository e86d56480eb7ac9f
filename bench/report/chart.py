"""Ratios as bars on a logarithmic axis, where a loss is as long as the same win."""

import math
from xml.sax.saxutils import escape

from tables import BEHIND, Ratios

COLOURS = ("#1f5fa8", "#f0a030")
TICKS = (0.5, 1, 2, 4, 8, 16, 32)
LEAST, MOST = 0.28, 40  # Bars end here; their labels stay true.
LABELS, PLOT, GAP = 265, 290, 35
ROW, BAR, HEADING, TOP = 21, 8, 48, 34
Panel = tuple[str, list[Ratios]]


def text(x: float, y: float, content: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}"{" " if style else ""}{style}>{escape(content)}</text>'


def panel(left: int, top: int, title: str, series: list[Ratios]) -> tuple[list[str], int]:
    """The shapes for one table, whose `series` each map cases to ratios, and the y at which they end."""

    def x_of(ratio: float) -> float:
        return left + LABELS + PLOT * math.log(min(max(ratio, LEAST), MOST) / LEAST, MOST / LEAST)

    first = top + HEADING
    bottom = first + ROW * len(series[0])
    shapes = [text(left, top + 22, title, 'font-size="13" font-weight="bold"')]
    for tick in TICKS:
        colour = "#222" if tick == 1 else "#e2e2e2"
        shapes.append(f'<path d="M{x_of(tick):.1f} {first - 3}V{bottom}" stroke="{colour}"/>')
        shapes.append(text(x_of(tick), first - 7, f"{tick}x", 'text-anchor="middle" fill="#666"'))
    for row, case in enumerate(series[0]):
        shapes.append(text(left + LABELS - 4, first + row * ROW + 13, case, 'text-anchor="end"'))
        for k, ratios in enumerate(series):
            if case not in ratios:
                continue
            ratio, y = ratios[case], first + row * ROW + k * (BAR + 1)
            start, end = sorted((x_of(1), x_of(ratio)))
            shapes.append(f'<path d="M{start:.1f} {y}H{end:.1f}v{BAR}H{start:.1f}z" fill="{COLOURS[k]}"/>')
            colour = "#c01818" if ratio < BEHIND else "#444"
            label = f"{ratio:.{2 if ratio < 10 else 1}f}"
            shapes.append(text(end + 3, y + BAR - 0.5, label, f'font-size="9" fill="{colour}"'))
    return shapes, bottom


def draw(legend: list[str], columns: list[list[Panel]]) -> str:
    """An SVG document. Each column is a list of (title, series), with a series for each name in the legend."""
    shapes, height = [], 0
    for k, name in enumerate(legend):
        shapes.append(f'<rect x="{14 + 90 * k}" y="14" width="14" height="10" fill="{COLOURS[k]}"/>')
        shapes.append(text(33 + 90 * k, 23, name))
    shapes.append(text(33 + 90 * len(legend), 23, f"Times the speed of the fastest peer. Red figures are under {BEHIND}x."))
    for index, panels in enumerate(columns):
        top = TOP
        for title, series in panels:
            more, top = panel(14 + index * (LABELS + PLOT + GAP), top, title, series)
            shapes += more
        height = max(height, top + 14)
    width = 14 + len(columns) * (LABELS + PLOT + GAP)
    opening = (f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
               f'height="{height}" font-family="Helvetica, Arial, sans-serif" font-size="11">')
    return "\n".join([opening, '<rect width="100%" height="100%" fill="#fff"/>', *shapes, "</svg>\n"])
