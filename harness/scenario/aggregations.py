"""Random trees of aggregations."""

from collections.abc import Callable

from harness.probe import Json
from harness.scenario.fields import FEW_VALUES, SERIAL, Field
from harness.scenario.queries import Queries

EVERY_TERM = 20_000  # As a shard_size, makes the counts from several shards exact.
FIXED_ZONES = ["UTC", "+05:30", "-08:00"]
ZONES = [*FIXED_ZONES, "America/New_York", "Europe/Berlin", "Australia/Lord_Howe"]


def is_date(field: Field) -> bool:
    return field.type in ("date", "date_nanos")


class Aggregations:
    def __init__(self, queries: Queries) -> None:
        self.r = queries.r
        self.queries = queries
        self.maybe = queries.maybe

    def path(self, accept: Callable[[Field], bool]) -> str:
        return self.queries.schema.pick(self.r, accept).path

    def small_number(self) -> str:
        return self.path(lambda field: field.small)

    def tree(self, depth: int = 3, fine: bool = True) -> Json:
        """`fine` allows hundreds of buckets, which only one level of a tree can afford."""
        return {f"a{n}": self.bucketing(depth, fine) if depth and self.r.random() < 0.65
                else self.metric() for n in range(self.r.choice([1, 1, 2]))}

    def bucketing(self, depth: int, fine: bool) -> Json:
        makers: list[Callable[[bool], Json]] = [
            self.terms, self.terms, self.histogram, self.date_histogram, self.range, self.filters,
            lambda _: {"filter": self.queries.query(1)}]
        if self.r.random() < 0.4:
            return self.r.choice(makers)(fine)
        result = self.r.choice(makers)(False)
        # Each shard builds the buckets under every term, however few terms are asked for.
        many_terms = "terms" in result and result["terms"]["field"] not in FEW_VALUES
        result["aggs"] = self.tree(0 if many_terms else depth - 1, fine and depth == 3)
        if "terms" in result and self.r.random() < 0.3:
            result["aggs"]["rank"] = {"max": {"field": SERIAL}}
            result["terms"]["order"] = {"rank": self.r.choice(["asc", "desc"])}
        return result

    def metric(self) -> Json:
        kind = self.r.choice(["min", "max", "sum", "avg", "stats", "value_count", "cardinality",
                              "percentiles"])
        if kind in ("value_count", "cardinality"):
            return {kind: {"field": self.path(lambda field: field.type != "text")}}
        if kind in ("min", "max") and self.r.random() < 0.4:
            return {kind: {"field": self.path(lambda field: field.type in ("date", "double"))}}
        options = {"percents": [5, 50, 99]} if kind == "percentiles" else self.maybe(0.2, missing=7)
        return {kind: {"field": self.small_number(), **options}}

    def terms(self, fine: bool) -> Json:
        few = self.r.random() < 0.4
        field = self.queries.schema.pick(
            self.r, lambda f: f.path in FEW_VALUES if few else f.type not in ("text", "date_nanos"))
        order = self.r.choice([{"_key": "asc"}, {"_key": "desc"}, {"_count": "desc"}])
        return {"terms": {
            "field": field.path, "size": self.r.choice([1, 3, 8, 300 if fine else 5]),
            "shard_size": EVERY_TERM, **self.maybe(0.4, order=order),
            **self.maybe(0.2 if field.type == "keyword" else 0, missing="none")}}

    def histogram(self, fine: bool) -> Json:
        return {"histogram": {
            "field": self.small_number(),
            "interval": self.r.choice([12.5, 20, 50] if fine else [100, 250]),
            **self.maybe(0.3, offset=self.r.choice([2.5, 7])),
            **self.r.choice([{}, {"min_doc_count": self.r.randint(1, 3)},
                             {"extended_bounds": {"min": -130, "max": 320}}])}}

    def date_histogram(self, fine: bool) -> Json:
        if self.r.random() < 0.3:
            options = {"fixed_interval": self.r.choice(["7d", "100h"] if fine else ["60d"]),
                       **self.maybe(0.5, time_zone=self.r.choice(FIXED_ZONES))}
        else:
            units = ["day", "week", "month"] if fine else ["quarter", "year"]
            options = {"calendar_interval": self.r.choice(units),
                       **self.maybe(0.7, time_zone=self.r.choice(ZONES))}
        sparse = self.maybe(1 if "day" in options.values() else 0.4, min_doc_count=1)
        return {"date_histogram": {"field": self.path(is_date), **options, **sparse}}

    def range(self, _: bool) -> Json:
        a, b, c, d = (edge / 2 for edge in sorted(self.r.sample(range(-20, 400), 4)))
        ranges = [{"to": a}, {"from": a, "to": c}, {"from": b, "to": d, "key": "overlap"},
                  {"from": d}]
        return {"range": {"field": self.small_number(), **self.maybe(0.3, keyed=True),
                          "ranges": self.r.sample(ranges, self.r.randint(1, 4))}}

    def filters(self, _: bool) -> Json:
        queries = [self.queries.query(1) for _ in range(self.r.randint(1, 3))]
        if self.r.random() < 0.3:
            return {"filters": {"filters": queries}}
        return {"filters": {"filters": {f"f{n}": query for n, query in enumerate(queries)},
                            **self.maybe(0.3, other_bucket_key="rest")}}
