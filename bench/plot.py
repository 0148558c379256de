"""Draws a run's query ratios: a row for each workload, and a dot for each of its shapes."""

from collections.abc import Iterator

from bench.svg import GRID, Span, document, label, line, scaled
from harness.probe import Json

WIDTH, LEFT, RIGHT, TOP, ROW = 760, 110, 740, 44, 19
TICKS = (0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)


def workload_row(workload: Json, y: float, span: Span) -> Iterator[str]:
    yield label(LEFT - 10, y + 4, workload["name"], "end")
    for ratio in workload["ratios"]:
        yield (f'<circle cx="{scaled(ratio, span, LEFT, RIGHT):.1f}" cy="{y}" r="3.5" '
               'fill="#0072b2" fill-opacity="0.45"/>')
    x = scaled(workload["mean"], span, LEFT, RIGHT)
    yield line([(x, y - 8), (x, y + 8)], 'stroke="#d55e00" stroke-width="3"')


def svg(report: Json) -> str:
    workloads = sorted(report["workloads"], key=lambda workload: -float(workload["mean"]))
    ratios = [1, *(ratio for workload in workloads for ratio in workload["ratios"])]
    span, bottom = (min(ratios) / 1.1, max(ratios) * 1.1), TOP + ROW * len(workloads)
    parts = [label(WIDTH / 2, 20, "Times faster than OpenSearch: a dot for each query shape, "
                                  "a bar for the workload's geometric mean")]
    for tick in TICKS:
        if span[0] <= tick <= span[1]:
            x = scaled(tick, span, LEFT, RIGHT)
            parts += [line([(x, TOP - 12), (x, bottom)], 'stroke="#777"' if tick == 1 else GRID),
                      label(x, bottom + 16, f"{tick:g}")]
    for at, workload in enumerate(workloads):
        parts += workload_row(workload, TOP + ROW * at, span)
    return document(WIDTH, bottom + 28, parts)
