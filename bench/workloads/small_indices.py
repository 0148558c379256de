"""A week of service logs, cut by time into hundreds of small indices."""

from random import Random

from bench.workload import Phase, Read, Shape, Workload, phase
from bench.workloads import logs
from harness.answers import Rules

INDICES, LINES_IN_AN_INDEX = 200, 500
SEED = 31  # Added to the start of the week, which seeds the lines.


def phases(scale: float) -> list[Phase]:
    size = max(1, int(LINES_IN_AN_INDEX * scale))
    return [phase("index", logs.lines(INDICES * size, logs.START + SEED, logs.SPAN), size)]


def in_one_index(shape: str) -> Shape:
    def draw(r: Random) -> Read:
        return Read("search", logs.SHAPES[shape](r), index=f"small_indices-{r.randrange(INDICES)}")

    return draw


SHAPES: dict[str, Shape] = {
    **{f"one_{name}": in_one_index(name) for name in ("match", "agg_terms")},
    **{f"all_{name}": logs.SHAPES[name]
       for name in ("term_keyword", "match_all", "filters_newest", "agg_terms")},
}

WORKLOAD = Workload("small_indices", logs.PROPERTIES, phases, SHAPES, rules=Rules(ids=False),
                    index_count=INDICES, peer_heap_gigabytes=4)
