"""Dashboards over ten million samples of Kubernetes containers, in a time-series index."""

from collections.abc import Callable
from random import Random

from bench import samples
from bench.samples import CLUSTERS, CONTAINERS, DATASET, DIMENSIONS, HOUR, NAMESPACES, SPAN, START
from bench.workload import (Alone, Equivalent, Phase, Shape, Workload, agg, all_of, between, phase,
                            summary, term)
from harness.answers import Rules, expect_equal
from harness.probe import Json


def phases(scale: float) -> list[Phase]:
    return [phase("index", samples.operations(scale))]


def hours(r: Random, count: int, *filters: Json) -> Json:
    start = START + r.randrange(SPAN - count * HOUR)
    return all_of(between("@timestamp", start, start + count * HOUR),
                  term("data_stream.dataset", DATASET), *filters)


def every(interval: str, **aggs: Json) -> Json:
    return agg("date_histogram", "@timestamp", aggs, fixed_interval=interval)


def each(dimension: str, size: int, **aggs: Json) -> Json:
    return agg("terms", dimension, aggs, size=size)


def cluster(r: Random) -> Json:
    return term("cluster", r.choice(CLUSTERS))


def namespace(r: Random) -> Json:
    return term("namespace", NAMESPACES.one(r))


def node(r: Random) -> Json:
    return term("node", r.choice(CONTAINERS).node)


def by_series(scope: Callable[[Random], Json], **aggs: Json) -> Shape:
    return lambda r: summary(hours(r, 1, scope(r)),
                             by={"time_series": {"keyed": False}, "aggs": aggs})


def check_series(ours: Json, theirs: Json) -> None:
    expect_equal("series", {
        "|".join(b["key"][name] for name in DIMENSIONS): [b["doc_count"], b["memory"]]
        for b in ours["buckets"]
    }, {"|".join(b["key"]): [b["doc_count"], b["memory"]] for b in theirs["buckets"]})


def memory_by_series(scope: Callable[[Random], Json]) -> Shape:
    tuples = {"multi_terms": {"terms": [{"field": name} for name in DIMENSIONS], "size": 10_000},
              "aggs": {"memory": MEMORY}}
    return Equivalent(by_series(scope, memory=MEMORY),
                      lambda r: summary(hours(r, 1, scope(r)), by=tuples), check_series)


PODS = agg("cardinality", "pod")
CPU = agg("avg", "cpu_usage")
MEMORY = agg("max", "memory_bytes")
# A series has one sample at a time, but the containers of a pod may tie, so only the time is shown.
LAST_SEEN = {"top_hits": {"size": 1, "sort": [{"@timestamp": "desc"}], "stored_fields": "_none_"}}

SHAPES: dict[str, Shape] = {
    "pods_over_time": lambda r: summary(hours(r, 11), by=every("30m", pods=PODS)),
    "inventory": lambda r: summary(hours(r, 3), pods=PODS, nodes=agg("cardinality", "node"),
                                   namespaces=agg("cardinality", "namespace")),
    "pods_by_namespace": lambda r: summary(
        hours(r, 6), by=each("namespace", 12, by=every("30m", pods=PODS))),
    "busy_pods_over_time": lambda r: summary(
        hours(r, 6, {"range": {"cpu_usage": {"gte": r.uniform(0.2, 0.5)}}}),
        by=every("30m", pods=PODS)),
    "sidecars_over_time": lambda r: summary(hours(r, 6), by={
        "filters": {"filters": {name: term("container", name) for name in samples.SIDECARS}},
        "aggs": {"by": every("30m", pods=PODS)}}),
    "cpu_over_time": lambda r: summary(hours(r, 11), by=every("10m", cpu=CPU)),
    "cpu_by_cluster": lambda r: summary(
        hours(r, 6), by=every("10m", by=each("cluster", 4, cpu=CPU))),
    "memory_by_node": lambda r: summary(
        hours(r, 3, cluster(r)), by=each("node", 30, by=every("5m", memory=MEMORY))),
    "namespace_overview": lambda r: summary(
        hours(r, 6, namespace(r)),
        by=every("10m", cpu=agg("stats", "cpu_usage"), memory=agg("sum", "memory_bytes"))),
    "largest_pods": lambda r: summary(hours(r, 3), by=agg(
        "terms", "pod", {"memory": MEMORY}, size=10, order={"memory": "desc"})),
    "one_node": lambda r: summary(
        hours(r, 11, node(r)),
        by=every("5m", cpu=CPU, memory=MEMORY)),
    "one_workload": lambda r: summary(
        hours(r, 6, {"prefix": {"pod": r.choice(CONTAINERS).pod.rsplit("-", 1)[0]}}),
        by=each("container", 3, by=every("15m", cpu=CPU))),
    "last_seen_by_node": lambda r: summary(hours(r, 6, cluster(r)),
                                           by=each("node", 30, last=LAST_SEEN)),
    "namespace_menu": lambda r: summary(hours(r, 11, cluster(r)), by=each("namespace", 20)),
    "time_series_low": memory_by_series(node),
    "time_series_high": memory_by_series(cluster),
    "counter_rate_low": Alone(by_series(node, sent=agg("rate", "sent_bytes"))),
    "counter_rate_high": Alone(by_series(cluster, sent=agg("rate", "sent_bytes"))),
}

WORKLOAD = Workload("metrics", samples.PROPERTIES, phases, SHAPES, rules=Rules(ids=False),
                    settings={"mode": "time_series", "routing_path": DIMENSIONS},
                    points_per_document=len(samples.METRICS))
