"""Service logs that are on the disk, and not in the page cache, when each request arrives."""

from bench.workload import Phase, Workload, phase
from bench.workloads import logs
from harness.answers import Rules

LINES = 200_000
SEED = 41  # Added to the start of the week, which seeds the lines.


def phases(scale: float) -> list[Phase]:
    return [phase("index", logs.lines(int(LINES * scale), logs.START + SEED, logs.SPAN))]


SHAPES = {name: logs.SHAPES[name] for name in (
    "term_keyword", "match", "filters_newest", "agg_terms_avg")}

WORKLOAD = Workload("cold", logs.PROPERTIES, phases, SHAPES, rules=Rules(ids=False), is_cold=True)
