"""Queries that alter scores, and the parts of a hit that tell why it matched.

Left out: `random_score`, whose numbers are each engine's own.
"""

import base64
import json
from random import Random

from harness.probe import Json
from harness.scenario.feature import Feature
from harness.scenario.fields import Field, iso, moment, words
from harness.scenario.queries import Queries

TOPICS = ["sport", "sports", "news", "art"]
SKILLS = list("abcdef")


def point(r: Random) -> str:
    return f"{r.uniform(35, 60):.4f},{r.uniform(-10, 30):.4f}"


def decay(q: Queries) -> Json:
    r = q.r
    choices: list[tuple[str, Json]] = [
        ("votes", {"origin": r.randint(0, 300), "scale": 150, **q.maybe(0.4, offset=20)}),
        ("quality", {"origin": r.uniform(1, 9), "scale": 4.5}),
        ("published", {"origin": iso(moment(r, None)), "scale": "150d",
                       **q.maybe(0.4, offset="36h")}),
        ("venue", {"origin": point(r), "scale": "5000km", **q.maybe(0.4, offset="90km")})]
    field, options = r.choice(choices)
    return {r.choice(["gauss", "exp", "linear"]): {
        field: {**options, **q.maybe(0.4, decay=0.3)},
        **q.maybe(0.4, multi_value_mode=r.choice(["min", "max", "avg", "sum"]))}}


def value_factor(q: Queries) -> Json:
    modifier = q.r.choice("none log log1p log2p ln ln1p ln2p square sqrt reciprocal".split())
    return {"field_value_factor": {"field": q.r.choice(["votes", "quality"]), "missing": 2,
                                   "modifier": modifier, **q.maybe(0.5, factor=1.2)}}


def script(q: Queries) -> Json:
    source = q.r.choice(["_score * Math.log(2 + doc['quality'].value)",
                         "doc['votes'].size() == 0 ? 1 : doc['votes'].value / params.k"])
    return {"script": {"source": source, "params": {"k": q.r.randint(2, 9)}}}


def script_score(q: Queries) -> Json:
    return {"script_score": {"query": q.query(1), **script(q), **q.boost()}}


def function(q: Queries) -> Json:
    weight = {"weight": q.r.choice([0.25, 2, 7.5])}
    return q.r.choice([decay, value_factor])(q) | q.maybe(0.4, **weight) \
        if q.r.random() < 0.75 else weight


def function_score(q: Queries) -> Json:
    r = q.r
    functions = [function(q) | q.maybe(0.5, filter=q.query(0)) for _ in range(r.randint(0, 3))]
    boost_mode = r.choice(["multiply", "multiply", "replace", "sum", "avg", "max", "min"])
    # Only where the score owes nothing to statistics, which deleted documents change.
    least = q.maybe(0.5 * (boost_mode == "replace" and bool(functions)), min_score=0.6789)
    return {"function_score": {
        **q.maybe(0.8, query=q.query(1)),
        **({"functions": functions} if r.random() < 0.8 else value_factor(q)),
        "score_mode": r.choice(["multiply", "multiply", "sum", "avg", "first", "max", "min"]),
        "boost_mode": boost_mode, **least, **q.maybe(0.2, max_boost=3), **q.boost()}}


def boosting(q: Queries) -> Json:
    return {"boosting": {"positive": q.query(1), "negative": q.query(0),
                         "negative_boost": q.r.choice([0.2, 1.5]), **q.boost()}}


def terms_set(q: Queries) -> Json:
    field, terms = q.r.choice([("skills", q.r.sample(SKILLS, 4)), ("body", words(q.r, 5))])
    return {"terms_set": {field: {"terms": sorted(set(terms)),
                                  "minimum_should_match_field": "needed", **q.boost()}}}


def distance_feature(q: Queries) -> Json:
    return {"distance_feature": q.boost() | q.one_of(
        {"field": "published", "origin": iso(moment(q.r, None)), "pivot": "7d"},
        {"field": "venue", "origin": point(q.r), "pivot": "300km"})}


def rank_feature(q: Queries) -> Json:
    field = q.r.choice(["authority", "depth", f"topics.{q.r.choice(TOPICS)}"])
    curves: list[Json] = [{}, {"saturation": {"pivot": 8}}, {"linear": {}},
                          {"sigmoid": {"pivot": 7, "exponent": 0.6}}]
    curves += [{"log": {"scaling_factor": 4}}] * (field != "depth")
    return {"rank_feature": {"field": field, **q.r.choice(curves), **q.boost()}}


def wrapper(q: Queries) -> Json:
    return {"wrapper": {"query": base64.b64encode(json.dumps(q.query(1)).encode()).decode()}}


def named(q: Queries) -> Json:
    return {"bool": {"must": [q.query(1)], "_name": f"name-{q.r.randrange(10**9)}"}}


def explain(q: Queries, body: Json) -> Json:
    return {"explain": True, "query": Queries(q.r, q.schema, q.sources).query(2)}


def positive(r: Random, _: float) -> float:
    return round(r.lognormvariate(2, 1.5) + 0.01, 3)


FEATURE = Feature(
    fields=[
        Field("votes", {"type": "long"}, lambda r, _: r.randint(1, 400), density=0.9,
              array_share=0.2),
        Field("quality", {"type": "float"}, lambda r, _: r.randint(10, 99) / 10),
        Field("published", {"type": "date"}, lambda r, progress: iso(moment(r, progress)),
              density=0.9, array_share=0.1),
        # In every document, since OpenSearch refuses `[null]` for a point.
        Field("venue", {"type": "geo_point"}, lambda r, _: point(r)),
        Field("skills", {"type": "keyword"}, lambda r, _: r.choice(SKILLS), array_share=0.8),
        Field("needed", {"type": "integer"}, lambda r, _: r.randint(0, 3), density=0.9),
        Field("authority", {"type": "rank_feature"}, positive, density=0.8),
        Field("depth", {"type": "rank_feature", "positive_score_impact": False}, positive),
        Field("topics", {"type": "rank_features"},
              lambda r, _: {topic: positive(r, 0) for topic in r.sample(TOPICS, 2)}),
    ],
    queries=[function_score, function_score, function_score, boosting, terms_set,
             script_score, distance_feature, rank_feature, wrapper, named],
    options=[explain])
