"""Dashboards over ten million samples of Kubernetes containers, in a time-series index."""

from random import Random

from bench import samples
from bench.samples import DATASET, DIMENSIONS, HOUR, SPAN, START
from bench.workload import Phase, Shape, Workload, agg, all_of, between, phase, summary, term
from harness.answers import Rules
from harness.probe import Json


def phases(scale: float) -> list[Phase]:
    return [phase("index", samples.operations(scale))]


def hours(r: Random, count: int, *filters: Json) -> Json:
    start = START + r.randrange(SPAN - count * HOUR)
    return all_of(between("@timestamp", start, start + count * HOUR),
                  term("data_stream.dataset", DATASET), *filters)


SHAPES: dict[str, Shape] = {
    "pods_over_time": lambda r: summary(hours(r, 11), by=agg(
        "date_histogram", "@timestamp", {"pods": agg("cardinality", "pod")}, fixed_interval="30m")),
}

WORKLOAD = Workload("metrics", samples.PROPERTIES, phases, SHAPES, rules=Rules(ids=False),
                    settings={"mode": "time_series", "routing_path": DIMENSIONS},
                    points_per_document=len(samples.METRICS))
