"""Generated listings on two shards, ranked by popularity, age and place as well as by words."""

import json
from datetime import datetime, timedelta, timezone
from random import Random

from bench.workload import Phase, Shape, Workload, match, phase, term
from bench.workloads.catalogue import COLOURS, MATERIALS, THINGS, TRAITS, product, sku
from harness.probe import Json

LISTINGS = 200_000
FIRST_DAY = datetime(2022, 1, 1, tzinfo=timezone.utc)
SPAN_DAYS = 1000

KEYWORD = {"type": "keyword"}
PROPERTIES = {
    "sku": KEYWORD, "category": KEYWORD, "colours": KEYWORD, "related": KEYWORD,
    "name": {"type": "text"}, "description": {"type": "text"},
    "price": {"type": "double"}, "views": {"type": "long"}, "colours_needed": {"type": "byte"},
    "listed": {"type": "date"}, "place": {"type": "geo_point"},
    "seller_rank": {"type": "rank_feature"}, "appeal": {"type": "rank_features"},
}


def day(share: float) -> str:
    return (FIRST_DAY + timedelta(days=share * SPAN_DAYS)).isoformat(timespec="seconds")


def place(r: Random) -> str:
    return f"{r.uniform(36, 60):.4f},{r.uniform(-9, 30):.4f}"


def listing(r: Random, number: int, count: int) -> str:
    made = product(r, number)
    source = {
        **{name: made[name] for name in PROPERTIES if name in made},
        "views": int(r.paretovariate(1.1) * 10), "colours_needed": r.randint(1, 3),
        "listed": day(number / count + r.random() / 100), "place": place(r),
        "seller_rank": round(r.lognormvariate(1, 1) + 0.01, 2),
        "appeal": {trait: round(r.uniform(0.1, 3), 2) for trait in TRAITS.many(r, 4)},
        **({"related": [sku(r.randrange(count)) for _ in range(200)]} if number < 100 else {}),
    }
    return f'{{"index":{{"_id":"{number}"}}}}\n{json.dumps(source)}\n'


def phases(scale: float) -> list[Phase]:
    r, count = Random(1), int(LISTINGS * scale)
    return [phase("index", (listing(r, number, count) for number in range(count)))]


def words(r: Random) -> Json:
    return match("description", f"{TRAITS.one(r)} {MATERIALS.one(r)} {THINGS.one(r)}")


def scored(query: Json, *functions: Json, **options: str) -> Json:
    return {"query": {"function_score": {"query": query, "functions": list(functions), **options}}}


def lifted(r: Random, signal: Json) -> Json:
    return {"query": {"bool": {"must": words(r), "should": signal}}}


def popularity(r: Random) -> Json:
    return {"field_value_factor": {"field": "views", "modifier": "log1p",
                                   "factor": r.randint(10, 20) / 10}}


def recency(r: Random) -> Json:
    return {"gauss": {"listed": {"origin": day(r.uniform(0.8, 1)), "scale": "60d"}}}


def named(name: str, query: Json) -> Json:
    return {"bool": {"must": query, "_name": name}}


SHAPES: dict[str, Shape] = {
    "by_popularity": lambda r: scored(words(r), popularity(r)),
    "by_recency": lambda r: scored(words(r), recency(r)),
    "near_price": lambda r: scored(
        {"match_all": {}}, {"exp": {"price": {"origin": r.randint(150, 600), "scale": 20}}}),
    "near_place": lambda r: scored(
        term("category", THINGS.one(r)),
        {"gauss": {"place": {"origin": place(r), "scale": "300km"}}}),
    "many_functions": lambda r: scored(
        words(r), popularity(r), recency(r),
        {"filter": term("colours", COLOURS.one(r)), "weight": 1.5}, score_mode="sum"),
    "script_score": lambda r: {"query": {"script_score": {"query": words(r), "script": {
        "source": "_score * Math.log(params.base + doc['views'].value)",
        "params": {"base": r.randint(2, 9)}}}}},
    "boosting": lambda r: {"query": {"boosting": {
        "positive": words(r), "negative": term("colours", COLOURS.one(r)), "negative_boost": 0.3}}},
    "rank_feature": lambda r: lifted(r, {"rank_feature": {"field": "seller_rank"}}),
    "rank_features": lambda r: {"query": {"bool": {"should": [
        {"rank_feature": {"field": f"appeal.{trait}", "linear": {}, "boost": r.randint(5, 20) / 10}}
        for trait in r.sample(list(TRAITS.values), 4)]}}},
    "distance_feature": lambda r: lifted(r, {"distance_feature": {
        "field": "listed", "origin": day(r.uniform(0.8, 1)), "pivot": "7d"}}),
    "terms_set": lambda r: {"query": {"terms_set": {"colours": {
        "terms": r.sample(list(COLOURS.values), 4),
        "minimum_should_match_field": "colours_needed"}}}},
    "terms_lookup": lambda r: {"query": {"terms": {"sku": {
        "index": "scoring", "id": str(r.randrange(100)), "path": "related"}}}},
    "named_queries": lambda r: {"query": {"bool": {"should": [
        named("words", words(r)), named("name", match("name", THINGS.one(r))),
        named("colour", term("colours", COLOURS.one(r)))]}}},
    "explain": lambda r: {"query": words(r), "explain": True},
}

WORKLOAD = Workload("scoring", PROPERTIES, phases, SHAPES, shards=2, unique_field="sku")
