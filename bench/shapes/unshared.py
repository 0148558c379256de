"""Aggregations that OpenSearch lacks, or whose answer it may choose differently."""

from collections.abc import Callable

from bench.shapes.basics import by_page, over_a_month
from bench.shapes.metrics import by_top_page
from bench.shapes.pipeline import times
from bench.workload import Alone, Check, Equivalent, Shape, agg
from harness.answers import SKETCH_TOLERANCE, SUM_TOLERANCE, expect_equal
from harness.probe import Json


def pair(ours: Json, theirs: Json, check: Check) -> Shape:
    return Equivalent(over_a_month(ours), over_a_month(theirs), check)


def in_each_bucket(check: Check) -> Check:
    def check_buckets(ours: Json, theirs: Json) -> None:
        counts = [[[b["key"], b["doc_count"]] for b in side["buckets"]] for side in (ours, theirs)]
        expect_equal("buckets", counts[0], counts[1])
        for one, other in zip(ours["buckets"], theirs["buckets"]):
            check(one["value"], other["value"])
    return check_buckets


def metric(name: str, ours: Json, theirs: Json, check: Check,
           parent: Callable[[Json], Json]) -> dict[str, Shape]:
    return {f"{name}_low": pair(ours, theirs, check),
            f"{name}_high": pair(parent(ours), parent(theirs), in_each_bucket(check))}


def check_top(ours: Json, theirs: Json) -> None:
    expect_equal("top", ours["top"], [
        {"sort": hit["sort"], "metrics": {"price": hit["fields"]["price"][0]}}
        for hit in theirs["hits"]["hits"]], SUM_TOLERANCE)


def check_quartiles(ours: Json, theirs: Json) -> None:
    expect_equal("boxplot", [ours[key] for key in ("min", "q1", "q2", "q3", "max")],
                 list(theirs["values"].values()), SKETCH_TOLERANCE)


def check_networks(ours: Json, theirs: Json) -> None:
    expect_equal("networks",
                 {f"{b['key']}/{b['prefix_length']}": b["doc_count"] for b in ours["buckets"]},
                 {b["key"]: b["doc_count"] for b in theirs["buckets"] if b["doc_count"]})


def networks(length: int, addresses: list[str]) -> Shape:
    """The peer is told which networks there are."""
    masks = [{"mask": f"{address}/{length}"} for address in addresses]
    return pair(agg("ip_prefix", "client", prefix_length=length),
                agg("ip_range", "client", ranges=masks), check_networks)


def check_clusters(ours: Json, theirs: Json) -> None:
    """The peer's clusters depend on the order of documents, so only their total is compared."""
    totals = [sum(b["doc_count"] for b in side["buckets"]) for side in (ours, theirs)]
    expect_equal("documents", totals[0], totals[1])


def clusters(count: int) -> Shape:
    request = agg("variable_width_histogram", "price", buckets=count)
    return pair(request, request, check_clusters)


def check_value(ours: Json, theirs: Json) -> None:
    expect_equal("value", ours["value"], theirs["value"], SUM_TOLERANCE)


def rate(unit: str) -> Shape:
    """For a unit as long as the bucket, it is the sum."""
    ours, theirs = (agg("date_histogram", "@timestamp", {"value": child}, calendar_interval=unit,
                        time_zone="Asia/Tokyo")
                    for child in (agg("rate", "price", unit=unit), agg("sum", "price")))
    return pair(ours, theirs, in_each_bucket(check_value))


def sampled(child: Json) -> Json:
    return {"random_sampler": {"probability": 0.1}, "aggs": {"by": child}}


def following(interval: str, source: Json, kind: str, **options: object) -> Json:
    return times(interval, {"of": source, "value": {kind: {"buckets_path": "of", **options}}})


NEWEST = [{"serial": "desc"}]
FIRST_BYTES = (10, 81, 172, 203)
LETTERS = agg("string_stats", "user")
PIPELINES: list[tuple[str, Json, Json]] = [
    ("normalize", agg("avg", "price"), {"method": "percent_of_sum"}),
    ("cumulative_cardinality", agg("cardinality", "user"), {}),
    ("moving_percentiles", agg("percentiles", "bytes", percents=[50]), {"window": 7})]
ALONE = {
    "string_stats_low": LETTERS, "string_stats_high": by_page(LETTERS),
    "random_sampler_low": sampled(agg("avg", "price")),
    "random_sampler_high": sampled(by_page(agg("avg", "price"))),
    **{f"{kind}_{level}": following(interval, source, kind, **options)
       for level, interval in (("low", "1d"), ("high", "10m"))
       for kind, source, options in PIPELINES},
}

SHAPES: dict[str, Shape] = {
    **metric("top_metrics", {"top_metrics": {"metrics": {"field": "price"}, "sort": NEWEST}},
             {"top_hits": {"size": 1, "sort": NEWEST, "stored_fields": "_none_",
                           "docvalue_fields": ["price"]}}, check_top, by_page),
    **metric("boxplot", agg("boxplot", "price"),
             agg("percentiles", "price", percents=[0, 25, 50, 75, 100]), check_quartiles,
             lambda child: by_top_page(child, 10)),
    "ip_prefix_low": networks(8, [f"{a}.0.0.0" for a in FIRST_BYTES]),
    "ip_prefix_high": networks(16, [f"{a}.{b}.0.0" for a in FIRST_BYTES for b in range(64)]),
    "variable_width_histogram_low": clusters(10), "variable_width_histogram_high": clusters(200),
    "rate_low": rate("day"), "rate_high": rate("hour"),
    **{name: Alone(over_a_month(request)) for name, request in ALONE.items()},
}
