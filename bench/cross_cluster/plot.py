"""Draws the figures as an SVG: a panel for each thing that is varied, on logarithmic axes."""

import math
from collections.abc import Iterator

from bench.cross_cluster.cases import AXES, Axis
from bench.svg import GRID, Span, document, label, line, scaled
from harness.probe import Json

COLUMNS, PANEL_WIDTH, PANEL_HEIGHT = 3, 290, 230
LEFT, RIGHT, TOP, BOTTOM = 56, 266, 16, 184  # Of the lines, within a panel.
STYLES = {
    "OpenSearch false": 'stroke="#d55e00" stroke-dasharray="3 3"',
    "OpenSearch true": 'stroke="#0072b2" stroke-dasharray="3 3"',
    "Trawl unset": 'stroke="#b8dfc8" stroke-width="8"',
    "Trawl false": 'stroke="#d55e00" stroke-width="2"',
    "Trawl true": 'stroke="#0072b2" stroke-width="2"',
}


def panel(axis: Axis, rows: list[Json], times: Span) -> Iterator[str]:
    places = [scaled(value, (axis.values[0], axis.values[-1]), LEFT, RIGHT)
              for value in axis.values]
    for x, entry in zip(places, rows):
        yield line([(x, TOP), (x, BOTTOM)], GRID) + label(x, BOTTOM + 16, entry["name"])
    for seconds in (10.0 ** power for power in range(-4, 3)):
        if times[0] <= seconds <= times[1]:
            y = scaled(seconds, times, BOTTOM, TOP)
            text = f"{seconds:g} s" if seconds >= 1 else f"{seconds * 1000:g} ms"
            yield line([(LEFT, y), (RIGHT, y)], GRID) + label(LEFT - 6, y + 4, text, "end")
    yield label((LEFT + RIGHT) / 2, BOTTOM + 34, axis.title)
    for run, style in STYLES.items():
        yield line([(x, scaled(entry["runs"][run]["seconds"], times, BOTTOM, TOP))
                    for x, entry in zip(places, rows) if run in entry.get("runs", {})], style)


def legend() -> Iterator[str]:
    yield label(LEFT, 44, "Time of a search, by", "start")
    yield label(LEFT, 60, "ccs_minimize_roundtrips", "start")
    for at, (run, style) in enumerate(reversed(STYLES.items())):
        y = 84 + 20 * at
        yield line([(LEFT, y), (LEFT + 36, y)], style) + label(LEFT + 44, y + 4, run, "start")


def svg(report: Json) -> str:
    seconds = [run["seconds"] for rows in report["axes"].values() for entry in rows
               for run in entry.get("runs", {}).values()]
    times = min(seconds, default=1) / 1.3, max(seconds, default=1) * 1.3
    panels = [*(panel(axis, report["axes"][axis.title], times) for axis in AXES), legend()]
    width, height = COLUMNS * PANEL_WIDTH, math.ceil(len(panels) / COLUMNS) * PANEL_HEIGHT
    lines = []
    for at, parts in enumerate(panels):
        x, y = at % COLUMNS * PANEL_WIDTH, at // COLUMNS * PANEL_HEIGHT
        lines += [f'<g transform="translate({x} {y})">', *parts, "</g>"]
    return document(width, height, lines)
