"""Metrics beyond the simple ones. OpenSearch has no top_metrics, boxplot or string_stats."""

from random import Random

from harness.probe import Json
from harness.scenario.feature import Feature
from harness.scenario.fields import SERIAL, Field
from harness.scenario.queries import Queries

NUMBERS = ["draught", "load", "readings"]


def source(r: Random, names: list[str]) -> Json:
    return {"field": r.choice(names), **r.choice([{}, {}, {"missing": r.randint(1, 9)}])}


def top_hits(r: Random) -> Json:
    keys = [{name: r.choice(["asc", "desc"])}
            for name in r.sample(["draught", "load", "hold"], r.randint(0, 2))]
    return {"sort": [*keys, SERIAL], "from": r.choice([0, 0, 2]), "size": r.randint(1, 6),
            **r.choice([{}, {"_source": ["hold", "load"]}, {"docvalue_fields": ["readings"]}])}


def metric(r: Random) -> Json:
    values = source(r, NUMBERS)
    return r.choice([
        {"top_hits": top_hits(r)}, {"top_hits": top_hits(r)},
        {"extended_stats": {**values, "sigma": r.choice([1, 2.5])}},
        {"weighted_avg": {"value": values, "weight": source(r, NUMBERS[:2])}},
        {"median_absolute_deviation": values},
        {"percentile_ranks": {**values, "values": r.sample(range(60), 2),
                              **r.choice([{}, {"hdr": {}}])}},
        # Elasticsearch rounds an HDR rank to the nearest and OpenSearch up, which agree on these.
        {"percentiles": {**values, "percents": [0, 50, 100],
                         "hdr": {"number_of_significant_value_digits": r.randint(2, 4)}}},
        {"matrix_stats": {"fields": r.sample(NUMBERS, 2), "mode": r.choice(["avg", "min", "sum"])}},
    ])


def metrics(q: Queries, _: Json) -> Json:
    inner = metric(q.r)
    grouped = {"terms": {"field": "hold"}, "aggs": {"value": inner}}
    if "matrix_stats" in inner:  # OpenSearch fails on one without documents.
        return {"query": {"match_all": {}}, "aggs": {"metric": inner}}
    return {"aggs": {"metric": q.r.choice([inner, grouped])}}


FEATURE = Feature(
    fields=[
        Field("draught", {"type": "integer"}, lambda r, _: r.randint(1, 60), density=0.9),
        Field("load", {"type": "double"}, lambda r, _: r.randint(1, 5000) / 100, density=0.9),
        Field("readings", {"type": "long"}, lambda r, _: r.randint(1, 50), density=0.8,
              array_share=0.3),
        Field("hold", {"type": "keyword"}, lambda r, _: r.choice(["fore", "aft", "mid"]),
              density=0.9)],
    options=[metrics])
