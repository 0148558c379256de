"""The commonest aggregations. A metric is `low` alone, and `high` in each of 2,000 buckets."""

from random import Random

from bench.events import COUNTRIES, DAY_MILLIS, FIRST_MILLIS, PAGES, days
from bench.workload import Shape, agg, summary, term
from harness.probe import Json


def over_a_month(aggregation: Json) -> Shape:
    return lambda r: summary(days(r), by=aggregation)


def by_page(child: Json) -> Json:
    return agg("terms", "page", {"value": child}, size=2000)


def filters(r: Random, field: str, values: list[str]) -> Json:
    return summary(days(r), by={"filters": {"filters": {v: term(field, v) for v in values}}})


def steps(first: int, step: int, count: int) -> list[Json]:
    return [{"from": first + n * step, "to": first + (n + 1) * step} for n in range(count)]


PAIRS = {
    "terms": (agg("terms", "country"), agg("terms", "user", shard_size=200_000)),
    "histogram": (agg("histogram", "quantity", interval=2),
                  agg("histogram", "price", interval=0.25, min_doc_count=1)),
    "date_histogram": (agg("date_histogram", "@timestamp", calendar_interval="day"),
                       agg("date_histogram", "@timestamp", fixed_interval="10m")),
    "range": (agg("range", "price", ranges=steps(0, 25, 4)),
              agg("range", "price", ranges=steps(0, 1, 200))),
    "date_range": (agg("date_range", "@timestamp", ranges=steps(FIRST_MILLIS, 30 * DAY_MILLIS, 3)),
                   agg("date_range", "@timestamp", ranges=steps(FIRST_MILLIS, DAY_MILLIS, 90))),
    "filter": ({"filter": term("status", 404)}, by_page({"filter": term("status", 404)})),
    "missing": (agg("missing", "coupon"), by_page(agg("missing", "coupon"))),
    "cardinality": (agg("cardinality", "country"), agg("cardinality", "user")),
    **{kind: (agg(kind, "price"), by_page(agg(kind, "price")))
       for kind in ("min", "max", "sum", "avg", "stats", "value_count")},
    "percentiles": (agg("percentiles", "bytes", percents=[25, 50, 75]), agg(
        "terms", "country", {"value": agg("percentiles", "bytes", percents=[50])}, size=20)),
}

SHAPES: dict[str, Shape] = {
    **{f"{name}_{level}": over_a_month(aggregation)
       for name, pair in PAIRS.items() for level, aggregation in zip(("low", "high"), pair)},
    "filters_low": lambda r: filters(r, "country", r.sample(list(COUNTRIES.values), 4)),
    "filters_high": lambda r: filters(r, "page", r.sample(list(PAGES.values), 200)),
}
