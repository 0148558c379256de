"""Queries that alter scores."""

import base64
import json
import math
import random

import pytest

PROPERTIES = {
    "text": {"type": "text"}, "tags": {"type": "keyword"}, "votes": {"type": "long"},
    "price": {"type": "double"}, "day": {"type": "date"}, "tick": {"type": "date_nanos"},
    "place": {"type": "geo_point"}, "needed": {"type": "integer"},
    "rank": {"type": "rank_feature"}, "topics": {"type": "rank_features"},
    "depth": {"type": "rank_feature", "positive_score_impact": False},
}
DOCUMENTS = {
    "a": {"text": "sea", "tags": ["x", "y"], "votes": 9, "price": 10, "day": "2024-01-01",
          "tick": "2024-01-01T00:00:00.000000001Z", "place": "0,0", "needed": 2, "rank": 8,
          "depth": 2, "topics": {"art": 2, "arts": 64}},
    "b": {"text": "sea", "tags": ["x"], "votes": [99, 999], "price": 30, "day": "2024-01-11",
          "tick": "2024-01-01T00:00:00.000000004Z", "place": "0,1", "needed": 2, "rank": 2,
          "depth": 8, "topics": {"art": 6}},
    "c": {"text": "net", "tags": ["y", "z"], "price": 20, "needed": 1},
}
DEGREE = "111.19508km"


@pytest.fixture
def shop(client):
    client.create("shop", PROPERTIES)
    client.load("shop", DOCUMENTS)
    return client


def scores(client, query, index="shop", **body):
    hits = client.search(index, {"query": query, **body})["hits"]["hits"]
    return {hit["_id"]: hit["_score"] for hit in hits}


def tagged(tag):
    return {"term": {"tags": tag}}


def fixed(score):
    return {"match_all": {"boost": score}}


def functions(*entries, **options):
    return {"function_score": {"functions": list(entries), **options}}


def votes(**options):
    return {"field_value_factor": {"field": "votes", **options}}


def script(source, **params):
    return {"script": {"source": source, "params": params}}


FILTERED = [{"filter": tagged("x"), "weight": 2}, {"filter": tagged("z"), "weight": 5},
            {"filter": {"ids": {"values": "a"}}, **votes(), "weight": 3}]
CASES = [
    (functions(votes(modifier="log1p", missing=0)), [1, 2, 0]),
    (functions(votes(modifier="sqrt", factor=4, missing=1)), [6, math.sqrt(396), 2]),
    *[(functions({kind: {"price": {"origin": 5, "offset": 5, "scale": 10}}}), [1, far, 0.5])
      for kind, far in [("gauss", 0.0625), ("exp", 0.25), ("linear", 0)]],
    (functions({"exp": {"day": {"origin": "2024-01-01", "scale": "5d"}}}), [1, 0.25, 1]),
    (functions({"exp": {"place": {"origin": "0,0", "scale": DEGREE}}}), [1, 0.5, 1]),
    *[(functions({"linear": {"votes": {"origin": 9, "scale": 1000}, "multi_value_mode": mode}}),
       [1, 1 - distance / 2000, 1])
      for mode, distance in [("min", 90), ("max", 990), ("avg", 540), ("sum", 1080)]],
    *[(functions(*FILTERED, score_mode=mode), [first, 1 if mode == "avg" else 2,
                                               1 if mode == "avg" else 5])
      for mode, first in [("multiply", 54), ("sum", 29), ("avg", 5.8), ("first", 2), ("max", 27),
                          ("min", 2)]],
    *[(functions({"weight": 5}, query=fixed(2), boost_mode=mode, max_boost=4), [score] * 3)
      for mode, score in [("multiply", 8), ("replace", 4), ("sum", 6), ("avg", 3), ("max", 4),
                          ("min", 2)]],
    (functions(votes(missing=1), min_score=9), [9, 99, None]),
    ({"boosting": {"positive": fixed(4), "negative": tagged("y"), "negative_boost": 0.25}},
     [1, 4, 1]),
    ({"distance_feature": {"field": "day", "origin": "2024-01-01T00:00:00.000Z", "pivot": "10d",
                           "boost": 2}}, [2, 1, None]),
    ({"distance_feature": {"field": "tick", "origin": DOCUMENTS["a"]["tick"], "pivot": "1nanos"}},
     [1, 0.25, None]),
    ({"distance_feature": {"field": "place", "origin": [1, 0], "pivot": DEGREE}}, [0.5, 1, None]),
    ({"rank_feature": {"field": "rank"}}, [8 / 12, 2 / 6, None]),
    ({"rank_feature": {"field": "rank", "log": {"scaling_factor": 1}}},
     [math.log(9), math.log(3), None]),
    ({"rank_feature": {"field": "depth", "sigmoid": {"pivot": 0.5, "exponent": 2}}},
     [0.5, 1 / 17, None]),
    ({"rank_feature": {"field": "topics.art", "linear": {}, "boost": 2}}, [4, 12, None]),
    ({"rank_feature": {"field": "topics.ar"}}, [None] * 3),
    ({"wrapper": {"query": base64.b64encode(json.dumps(fixed(3)).encode()).decode()}}, [3] * 3),
    (functions({"script_score": script("_score * doc['price'].value")}, query=fixed(2)),
     [40, 120, 80]),
    ({"script_score": {"query": fixed(2), **script("_score + doc['price'].value * params.k", k=2),
                       "boost": 0.5, "min_score": 12}}, [None, 31, 21]),
]


def test_scores_and_their_explanations(shop):
    for query, expected in CASES:
        wanted = {key: score for key, score in zip("abc", expected) if score is not None}
        assert scores(shop, query) == pytest.approx(wanted, rel=1e-5), query
        assert shop.count("shop", query) == len(wanted), query
        for hit in shop.search("shop", {"query": query, "explain": True})["hits"]["hits"]:
            assert hit["_explanation"]["value"] == hit["_score"], query


def test_terms_set(shop):
    def matches(**options):
        return sorted(scores(shop, {"terms_set": {"tags": {"terms": ["x", "y"], **options}}}))

    assert matches(minimum_should_match_field="needed") == ["a", "c"]
    assert matches(minimum_should_match_field="votes") == []
    assert matches(minimum_should_match="100%") == ["a"]
    source = "Math.min(params.num_terms, doc['needed'].value)"
    assert matches(minimum_should_match_script={"source": source}) == ["a", "c"]


def test_pinned_documents_come_first_in_their_order(shop):
    organic = functions({"weight": 3e38}, query={"match": {"text": "sea"}})
    assert shop.ids("shop", {"query": {"pinned": {"ids": ["c", "z", "b"], "organic": organic}}}) \
        == ["c", "b", "a"]
    pins = [{"_index": "other", "_id": "c"}, {"_index": "shop", "_id": "b"}]
    assert shop.ids("shop", {"query": {"pinned": {"docs": pins, "organic": organic}}}) == ["b", "a"]


def test_a_seed_repeats_its_random_scores(client):
    client.load("dice", ({"n": n, "s": f"v{n}"} for n in range(400)))

    def roll(**options):
        return scores(client, functions({"random_score": options}), "dice", size=400)

    for field in ({}, {"field": "n"}, {"field": "s.keyword"}):
        first = roll(seed=7, **field)
        assert first == roll(seed=7, **field) != roll(seed="other", **field)
        assert 0 <= min(first.values()) and max(first.values()) < 1
        assert sum(first.values()) / 400 == pytest.approx(0.5, abs=0.06)


def test_pruning_keeps_the_best_hits(client):
    r = random.Random(1)
    client.create("many", PROPERTIES)
    client.load("many", ({
        "text": " ".join(r.choices(["sea", "net", "cod", "kelp"], [9, 5, 2, 1], k=r.randint(1, 6))),
        "tags": r.choice("xyz"), "price": r.uniform(0, 1000), "day": n * 60_000,
        "place": [r.uniform(-20, 20), r.uniform(-60, 60)], "rank": r.paretovariate(1),
        "topics": {r.choice(["art", "news"]): r.paretovariate(1)},
        **({"votes": int(r.paretovariate(1))} if n % 7 else {})} for n in range(7000)))
    words = {"match": {"text": "net cod"}}
    entries = [
        votes(modifier="log1p", missing=3), votes(modifier="reciprocal", missing=0.5),
        {"gauss": {"price": {"origin": 300, "scale": 50}}, "weight": 3},
        {"linear": {"day": {"origin": 400_000_000, "scale": "9h"}}},
        {"exp": {"place": {"origin": [3, 40], "scale": "500km"}}},
        {"filter": tagged("x"), "weight": 0.5}, {"filter": tagged("y"), **votes(missing=1)}]
    queries = [{"rank_feature": {"field": "rank"}}, {"rank_feature": {"field": "topics.art"}},
               {"distance_feature": {"field": "day", "origin": 300_000_000, "pivot": "1h"}}]
    queries += [functions(*r.sample(entries, r.randint(1, 3)), query=r.choice([words, fixed(1)]),
                          score_mode=r.choice(["multiply", "sum", "avg", "first", "max", "min"]),
                          boost_mode=r.choice(["multiply", "replace", "sum", "avg", "max", "min"]))
                for _ in range(120)]
    # A failure is possible in every window, so this has no bound.
    queries.append(functions(votes(), query={"exists": {"field": "votes"}}, max_boost=1))
    for query in queries:
        for whole in (query, {"bool": {"should": [query, {"match": {"text": "kelp"}}]}},
                      {"bool": {"must": [query, {"match": {"text": "sea"}}]}}):
            # Sorting on a field first visits every match.
            every = scores(client, whole, "many", _source=False,
                           sort=[{"none": {"unmapped_type": "long"}}, "_score"])
            best = scores(client, whole, "many", _source=False, track_total_hits=False)
            assert list(best.items()) == list(every.items()), whole


def test_refusals(shop):
    for query, words in [
        (functions(votes()), "Missing value for field [votes]"),
        (functions(votes(modifier="ln", missing=0.5)), "must not produce negative scores"),
        (functions({"script_score": script("-1")}), "invalid score"),
        (functions(votes(modifier="cube")), "cube"),
        (functions({"field_value_factor": {"field": "tags"}}), "only numeric types"),
        (functions({"field_value_factor": {"field": "none"}}), "Unable to find a field mapper"),
        (functions({"gauss": {"price": {"origin": 1, "scale": 0}}}), "scale must be > 0"),
        (functions({"gauss": {"price": {"origin": 1, "scale": 1, "decay": 1}}}), "decay must"),
        (functions({"gauss": {"price": {"scale": 1}}}), "[origin] must be set"),
        (functions({"filter": tagged("x")}), "missing a function"),
        (functions({"weight": -1}), "[weight] cannot be negative"),
        (functions({"weight": 1}, weight=2), "not both"),
        ({"rank_feature": {"field": "price"}}, "only works on [rank_feature]"),
        ({"rank_feature": {"field": "depth", "log": {"scaling_factor": 2}}}, "negative score"),
        ({"term": {"rank": 8}}, "Queries on [rank_feature] fields are not supported"),
        ({"distance_feature": {"field": "price", "origin": 1, "pivot": "1d"}}, "Illegal data type"),
        ({"terms_set": {"tags": {"terms": ["x"]}}}, "requires one of"),
        ({"wrapper": {"query": "e30="}}, "empty clause"),
    ]:
        error = shop.error(400, "POST", "/shop/_search", {"query": query})
        assert words in json.dumps(error), query
    for source in ({"rank": 0}, {"rank": [1, 2]}, {"topics": {"a.b": 1}}, {"topics": 1}):
        assert shop.error(400, "POST", "/shop/_doc", source)["type"] == "document_parsing_exception"
