"""Pipeline aggregations.

OpenSearch has no normalize, cumulative_cardinality or moving_percentiles. Left out too are
linearWeightedAvg, whose divisor Elasticsearch has changed, and holtWinters
(it needs a long window).
"""

from random import Random

from harness.probe import Json
from harness.scenario.feature import Feature
from harness.scenario.fields import Field
from harness.scenario.queries import Queries

METRICS: Json = {
    "total": {"sum": {"field": "cargo"}}, "spread": {"stats": {"field": "cargo"}},
    "heavy": {"filter": {"range": {"cargo": {"gte": 50}}},
              "aggs": {"least": {"min": {"field": "cargo"}}}}}
PATHS = ["total", "spread.max", "spread[min]", "_count", "heavy>_count", "heavy>least"]
FUNCTIONS = ["max(values)", "min(values)", "sum(values)", "unweightedAvg(values)",
             "stdDev(values, 20)", "ewma(values, 0.3)", "holt(values, 0.3, 0.2)"]
SIBLINGS = ["avg", "sum", "min", "max", "stats", "extended_stats", "percentiles"]


def gaps(r: Random) -> Json:
    return r.choice([{}, {"gap_policy": "skip"}, {"gap_policy": "insert_zeros"}])


def inside(r: Random) -> Json:
    one = {"buckets_path": r.choice(PATHS), **r.choice([{}, {}, {"format": "0.0"}])}
    two = {"buckets_path": {"a": r.choice(PATHS), "b": r.choice(PATHS)}, **gaps(r)}
    return r.choice([
        {"derivative": {**one, **gaps(r)}},
        {"cumulative_sum": one},
        {"serial_diff": {**one, **gaps(r), "lag": r.randint(1, 3)}},
        {"moving_fn": {**one, **gaps(r), "window": r.randint(1, 5), "shift": r.randint(0, 3),
                       "script": f"MovingFunctions.{r.choice(FUNCTIONS)}"}},
        {"bucket_script": {**two, "script": "params.a * 2 - params.b"}},
        {"bucket_selector": {**two, "script": "params.a >= params.b"}},
        {"bucket_sort": {"sort": [{r.choice(PATHS): r.choice(["asc", "desc"])}, "_key"],
                         "from": r.randint(0, 2), "size": r.randint(1, 9), **gaps(r)}},
    ])


def pipelines(q: Queries, _: Json) -> Json:
    r = q.r
    legs: Json = {"histogram": {"field": "leg", "interval": r.choice([1, 3, 10])},
                  "aggs": {**METRICS, "piped": inside(r)}}
    over = {f"{r.choice(SIBLINGS)}_bucket": {"buckets_path": f"legs>{r.choice(PATHS)}", **gaps(r)}}
    both: Json = {"legs": legs, "over": over}
    return {"aggs": r.choice([both, {"ports": {"terms": {"field": "harbour"}, "aggs": both}}])}


FEATURE = Feature(
    fields=[
        Field("leg", {"type": "integer"}, lambda r, _: r.randint(1, 60), density=0.9),
        Field("cargo", {"type": "long"}, lambda r, _: r.randint(1, 100), density=0.7),
        Field("harbour", {"type": "keyword"}, lambda r, _: r.choice(["cork", "oslo", "riga"]),
              density=0.9)],
    options=[pipelines])
