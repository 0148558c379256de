"""Service logs in a hundred segments or more, which a limit on their size keeps from merging."""

from dataclasses import replace

from bench.workload import Phase, Workload, phase
from bench.workloads import logs
from harness.answers import Rules

BULKS, LINES_IN_A_BULK = 120, 1000
SEED = 37  # Added to the start of the week, which seeds the lines.


def phases(scale: float) -> list[Phase]:
    size = max(1, int(LINES_IN_A_BULK * scale))
    lines = logs.lines(BULKS * size, logs.START + SEED, logs.SPAN)
    return [replace(phase("index, each bulk with a refresh", lines, size), refreshes=True)]


SHAPES = {name: logs.SHAPES[name] for name in (
    "term_keyword", "match", "sort_keyword", "agg_terms_many", "agg_hours_terms")}

WORKLOAD = Workload("unmerged", logs.PROPERTIES, phases, SHAPES, rules=Rules(ids=False),
                    settings={"merge.policy.max_merged_segment": "1kb"}, rests=False)
