"""Aggregations of scripts, other scopes, ranges, addresses and places."""

from random import Random

from harness.probe import Json
from harness.scenario.feature import Feature
from harness.scenario.fields import LABELS, SERIAL, Field
from harness.scenario.queries import Queries

INTEGER = {"type": "integer"}
ALL = {"size": 1000, "order": {"_key": "asc"}}


def spot(r: Random, _: float = 0) -> list[float]:
    return [round(r.uniform(-180, 180), 4), round(r.uniform(-84, 84), 4)]


def address(r: Random, _: float = 0) -> str:
    return r.choice([f"10.{r.randrange(4)}.{r.randrange(9)}.1", f"2001:db8:{r.randrange(9)}::1"])


def span(r: Random, _: float) -> Json:
    start = r.randrange(-30, 60)
    return {"gte": start, "lte": start + r.randrange(25)}


def parcels(r: Random, _: float) -> list[Json]:
    return [{"kind": r.choice(LABELS[:4]), "mass": r.sample(range(30), r.randrange(3)),
             "seals": [{"code": r.randrange(5)} for _ in range(r.randrange(3))]}
            for _ in range(r.choice([0, 1, 2, 9]))]


FIELDS = [
    Field("spot", {"type": "geo_point"}, spot, array_share=0.2),
    Field("host", {"type": "ip"}, address, array_share=0.2),
    Field("stay", {"type": "integer_range"}, span, array_share=0.2),
    Field("seats", INTEGER, lambda r, _: r.randrange(40), array_share=0.2),
    Field("seen", {"type": "date"}, lambda r, _: 1_700_000_000_000 + r.randrange(9 * 10**9)),
    Field("parcels", {"type": "nested", "properties": {
        "kind": {"type": "keyword"}, "mass": INTEGER,
        "seals": {"type": "nested", "properties": {"code": INTEGER}}}}, parcels),
]


def scripted(q: Queries) -> Json:
    source = q.one_of({"script": f"doc['{SERIAL}'].value % 7"}, {"script": "doc['seats']"},
                      {"script": "doc['seats'].size() > 0 ? doc['seats'].value * 3 : null"},
                      {"field": "seats", "script": "_value % 5 - 2"})
    return q.one_of({"stats": source}, {"value_count": source}, {"terms": {**source, **ALL}},
                    {"histogram": {**source, "interval": 3}},
                    {"range": {**source, "ranges": [{"to": 2}, {"from": 1, "to": 20}]}})


def nested(q: Queries) -> Json:
    root = {"reverse_nested": {}, "aggs": {"sum": {"sum": {"field": SERIAL}}}}
    parcel = {"reverse_nested": {"path": "parcels"},
              "aggs": {"mass": {"stats": {"field": "parcels.mass"}}, "root": root}}
    seals: Json = {"nested": {"path": "parcels.seals"}, "aggs": {"codes": {
        "terms": {"field": "parcels.seals.code", **ALL}, "aggs": {"up": q.one_of(root, parcel)}}}}
    by: Json = q.one_of({"terms": {"field": "parcels.mass", **ALL}},
                        {"filter": {"term": {"parcels.kind": q.r.choice(LABELS[:4])}}})
    return q.one_of(seals, {"nested": {"path": "parcels"},
                            "aggs": {"by": {**by, "aggs": {"then": q.one_of(root, seals)}}}})


def places(q: Queries) -> Json:
    """Without `bounds`, by which OpenSearch keeps points and Elasticsearch keeps cells."""
    on = {"field": "spot"}
    rings = [{"to": 3000}, {"from": 2000, "to": q.r.randrange(2000, 9000)}, {"from": 9000}]
    return q.one_of(
        {"geohash_grid": {**on, "precision": q.r.randint(1, 12)}},
        {"geotile_grid": {**on, "precision": q.r.randint(0, 29)}},
        {"geo_distance": {**on, "origin": spot(q.r), "unit": "km", "ranges": rings,
                          **q.maybe(0.3, distance_type="plane"), **q.maybe(0.3, keyed=True)}},
        {"geo_bounds": {**on, **q.maybe(0.3, wrap_longitude=False)}})


def others(q: Queries) -> Json:
    """No `ip_prefix`, which OpenSearch lacks, nor clusters, which each engine finds its own way."""
    spans = [{"mask": "10.1.0.0/16"}, {"to": address(q.r)}, {"from": address(q.r), "key": "on"}]
    return q.one_of(
        {"ip_range": {"field": "host", "ranges": spans, **q.maybe(0.3, missing="10.1.1.1")}},
        {"histogram": {"field": "stay", "interval": q.r.randint(2, 20)}},
        {"auto_date_histogram": {"field": "seen", "buckets": q.r.choice([3, 10, 40, 200]),
                                 **q.maybe(0.4, time_zone="+05:30")}},
        {"adjacency_matrix": {"filters": {name: q.query(0) for name in "cab"}}})


def aggregation(q: Queries, _: Json) -> Json:
    made = q.r.choice([scripted, nested, places, others])(q)
    parent = q.one_of({"global": {}}, {"terms": {"field": "seats", **ALL}}, {"filter": q.query(0)})
    return {"aggs": {"it": q.one_of(made, {**parent, "aggs": {"it": made}})}}


FEATURE = Feature(fields=FIELDS, options=[aggregation])
