"""Generated products, each with a few nested offers, and reviews that have nested votes."""

import json
from random import Random

from bench.workload import Phase, Shape, Workload, all_of, between, match, phase, term
from bench.workloads.catalogue import BRANDS, COLOURS, PROSE, THINGS, TRAITS
from harness.probe import Json

PRODUCTS = 100_000
KEYWORD, INTEGER = {"type": "keyword"}, {"type": "integer"}
PROPERTIES = {
    "number": INTEGER, "category": KEYWORD,
    "offers": {"type": "nested", "properties": {
        "seller": KEYWORD, "colour": KEYWORD, "price": {"type": "double"}, "place": INTEGER}},
    "reviews": {"type": "nested", "properties": {
        "text": {"type": "text"}, "stars": INTEGER,
        "votes": {"type": "nested", "properties": {"weight": INTEGER}}}},
}


def product(r: Random, number: int) -> Json:
    return {
        "number": number, "category": THINGS.one(r),
        "offers": [{"seller": BRANDS.one(r), "colour": COLOURS.one(r), "place": place,
                    "price": round(r.lognormvariate(3.5, 1), 2)}
                   for place in range(r.randint(1, 7))],
        "reviews": [{"text": " ".join(PROSE.many(r, r.randint(5, 20))), "stars": r.randint(1, 5),
                     "votes": [{"weight": r.randrange(100)} for _ in range(r.randrange(3))]}
                    for _ in range(r.randrange(5))],
    }


def phases(scale: float) -> list[Phase]:
    r = Random(1)
    return [phase("index", (
        f'{{"index":{{"_id":"{n}"}}}}\n{json.dumps(product(r, n), separators=(",", ":"))}\n'
        for n in range(int(PRODUCTS * scale))))]


def nested(path: str, query: Json, **options: Json | str) -> Json:
    return {"nested": {"path": path, "query": query, **options}}


def offer(r: Random) -> Json:
    low = r.randint(5, 80)
    return all_of(term("offers.colour", COLOURS.one(r)), between("offers.price", low, low + 10))


SHAPES: dict[str, Shape] = {
    "nested_filter": lambda r: {
        "query": all_of(term("category", THINGS.one(r)), nested("offers", offer(r)))},
    "nested_text": lambda r: {"query": nested(
        "reviews", match("reviews.text", f"{TRAITS.one(r)} {THINGS.one(r)}"),
        score_mode=r.choice(["avg", "max", "sum"]))},
    "nested_two_levels": lambda r: {"query": nested("reviews", all_of(
        term("reviews.stars", r.randint(1, 5)),
        nested("reviews.votes", between("reviews.votes.weight", r.randint(80, 98), 100))))},
    # OpenSearch skips true hits of a nested sort once it stops counting.
    "nested_sort": lambda r: {"track_total_hits": True, "sort": [
        {"offers.price": {"nested": {"path": "offers",
                                     "filter": term("offers.colour", COLOURS.one(r))}}},
        "number"]},
    "inner_hits": lambda r: {
        "query": nested("offers", offer(r), inner_hits={"sort": ["offers.price", "offers.place"]}),
        "sort": ["number"]},
}

WORKLOAD = Workload("nested", PROPERTIES, phases, SHAPES)
