"""Filtered terms, and tuples of terms.

Left out: rare_terms, which the peer approximates; significant terms, whose background there counts
deleted documents; and the samplers, whose ties depend on the order of segments.
"""

from harness.probe import Json
from harness.scenario.aggregations import EVERY_TERM
from harness.scenario.feature import Feature
from harness.scenario.fields import SERIAL, Field
from harness.scenario.queries import Queries

CHILD = {"aggs": {"last": {"max": {"field": SERIAL}}}}


def filtered(q: Queries, _: Json) -> Json:
    partition = {"include": {"partition": q.r.randrange(3), "num_partitions": 3}}
    choices: list[tuple[str, Json]] = [
        ("ticket", {"include": f"c{q.r.randrange(10)}.*", **q.maybe(0.5, exclude=".*[37]")}),
        ("ticket", {"exclude": "c.{1,2}"}), ("ticket", {"include": ["c1", "c20", "none"]}),
        ("ticket", partition), ("grade", partition), ("grade", {"exclude": [1, 2, -3]})]
    field, options = q.r.choice(choices)
    return {"aggs": {"t": {**CHILD, "terms": {
        "field": field, "shard_size": EVERY_TERM, **options,
        **q.maybe(0.5, collect_mode="breadth_first")}}}}


def composite(q: Queries, _: Json) -> Json:
    # Unlike Elasticsearch, the peer counts a repeated number twice, so these have one value.
    kinds: list[tuple[str, Json, object]] = [
        ("terms", {"field": "ticket"}, f"c{q.r.randrange(200)}"),
        ("terms", {"field": "floor"}, q.r.randint(-9, 9)),
        ("histogram", {"field": "floor", "interval": 2.5}, 2.5),
        ("date_histogram", {"field": "day", "calendar_interval": "week",
                            **q.maybe(0.5, time_zone="Europe/Berlin")}, 1_000_000_000)]
    sources, after = [], {}
    for n, (kind, body, value) in enumerate(q.r.sample(kinds, q.r.randint(1, 3))):
        sources.append({f"s{n}": {kind: {**body, "order": q.r.choice(["asc", "desc"]),
                                         **q.maybe(0.4, missing_bucket=True)}}})
        after[f"s{n}"] = value
    return {"aggs": {"c": {**CHILD, "composite": {
        "sources": sources, "size": q.r.choice([1, 5, 40]), **q.maybe(0.5, after=after)}}}}


def multi_terms(q: Queries, _: Json) -> Json:
    terms = [{"field": "ticket", **q.maybe(0.5, missing="none")}, {"field": "grade"}]
    order = q.r.choice([{"_key": "desc"}, {"_count": "desc"}, {"last": "asc"}])
    return {"aggs": {"m": {**CHILD, "multi_terms": {
        "terms": q.r.sample(terms, 2), "shard_size": EVERY_TERM, "order": order}}}}


FEATURE = Feature(
    fields=[Field("ticket", {"type": "keyword"}, lambda r, _: f"c{int(r.expovariate(0.02))}",
                  density=0.9, array_share=0.2),
            Field("grade", {"type": "long"}, lambda r, _: r.randint(-9, 9), density=0.8,
                  array_share=0.2),
            Field("floor", {"type": "long"}, lambda r, _: r.randint(-9, 9), density=0.8),
            Field("day", {"type": "date"}, lambda r, _: r.randrange(10**9, 5 * 10**9),
                  density=0.9)],
    options=[filtered, composite, multi_terms])
