"""Pipelines over a month: `low` in daily buckets, `high` in those of ten minutes."""

from bench.shapes.basics import over_a_month
from bench.workload import Shape, agg
from harness.probe import Json

SALES = {"sales": agg("sum", "price")}
PATH = {"buckets_path": "sales"}
BOTH = {"buckets_path": {"sales": "sales", "visits": "_count"}}
INSIDE: dict[str, Json] = {
    "derivative": PATH,
    "cumulative_sum": PATH,
    "serial_diff": {**PATH, "lag": 7},
    "moving_fn": {**PATH, "window": 12, "script": "MovingFunctions.unweightedAvg(values)"},
    "bucket_script": {**BOTH, "script": "params.sales / params.visits"},
    "bucket_selector": {**BOTH, "script": "params.sales > 33.3333 * params.visits"},
    "bucket_sort": {"sort": [{"_count": "desc"}, "_key"], "size": 10},
}
BESIDE = ("avg", "sum", "min", "max", "stats", "extended_stats", "percentiles")


def times(interval: str, children: Json) -> Json:
    # A dashboard sends its zone. In UTC, OpenSearch 3.5 fails on some of these requests.
    return agg("date_histogram", "@timestamp", SALES | children, fixed_interval=interval,
               time_zone="Asia/Tokyo")


def beside(interval: str, kind: str) -> Json:
    children = {"times": times(interval, {}), "value": {kind: {"buckets_path": "times>sales"}}}
    return {"filter": {"match_all": {}}, "aggs": children}


SHAPES: dict[str, Shape] = {
    f"{kind}_{level}": over_a_month(aggregation)
    for level, interval in (("low", "1d"), ("high", "10m"))
    for kind, aggregation in [
        *((kind, times(interval, {"value": {kind: body}})) for kind, body in INSIDE.items()),
        *((f"{name}_bucket", beside(interval, f"{name}_bucket")) for name in BESIDE)]}
