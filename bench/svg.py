"""The parts that the benchmarks' plots are drawn from."""

import math
from collections.abc import Iterable

GRID = 'stroke="#e4e4e4"'
Span = tuple[float, float]


def scaled(value: float, span: Span, start: float, end: float) -> float:
    """Its place on a logarithmic axis."""
    return start + (end - start) * math.log(value / span[0]) / math.log(span[1] / span[0])


def line(points: list[tuple[float, float]], style: str) -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{path}" fill="none" stroke-linejoin="round" {style}/>'


def label(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{text}</text>'


def document(width: int, height: int, parts: Iterable[str]) -> str:
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
                      'font-family="sans-serif" font-size="12">',
                      f'<rect width="{width}" height="{height}" fill="white"/>', *parts,
                      "</svg>\n"])
